//! Drives one client by a brain, or walks it by a path. It has no socket or clock.

use std::cell::{OnceCell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;

use dee_model::brains::BrainFiles;
use dee_model::catalog::{Catalog, World};
use dee_model::ids::EntityId;
use dee_model::input::Input;
use dee_model::space::{Bounds, Vector};
use dee_model::time::{TICKS_PER_ROUND, Time};
use dee_model::value::Value;
use dee_model::weapon::{Signal, SignalKind};
use dee_replica::{Entity, Event, Personal, Replica};

use crate::actions::{Deed, News};
use crate::agent::{Faculty, LogLine, Mind};
use crate::coverage::{Coverage, VerbName};
use crate::lua::BrainError;
use crate::nav::{Aim, Target};
use crate::senses::{Seen, Senses, speed_of};

/// How often it notes which types are in view.
const ROUNDS_PER_STOCKTAKING: u64 = 10;

/// The player at a replica's controls. The replica must have full detail.
pub struct Autopilot {
    faculty: Rc<RefCell<Faculty>>,
    coverage: Rc<RefCell<Coverage>>,
    mind: Mind,
    seed: u64,
    brain: Option<String>,
    /// For the replica's number of each unanswered verb, the mind's own number and when it was used.
    asked: BTreeMap<u64, (u64, Time, Option<VerbName>)>,
    /// Where the avatar was in the last round, to tell which noises reach it.
    whereabouts: Option<(EntityId, Vector)>,
    input: Input,
    round: u64,
}

impl Autopilot {
    /// One that does nothing until it is given a brain or somewhere to go.
    pub fn new(seed: u64) -> Self {
        Self {
            faculty: Rc::default(),
            coverage: Rc::default(),
            mind: Mind::new(seed),
            seed,
            brain: None,
            asked: BTreeMap::new(),
            whereabouts: None,
            input: Input::default(),
            round: 0,
        }
    }

    /// Another with the same brain, which shares this one's Lua, `me.band`, navmesh and log.
    pub fn sibling(&self, seed: u64) -> Self {
        let (faculty, coverage) = (Rc::clone(&self.faculty), Rc::clone(&self.coverage));
        Self { faculty, coverage, brain: self.brain.clone(), ..Self::new(seed) }
    }

    /// Takes the game's brains, in place of any that it had.
    pub fn load(&mut self, files: &BrainFiles) -> Result<(), BrainError> {
        self.faculty.borrow_mut().load(files, self.seed, true)
    }

    /// Plays by one of the brains that have been loaded.
    pub fn set_brain(&mut self, name: &str) -> Result<(), BrainError> {
        if self.faculty.borrow().library.is_none() {
            self.load(&BrainFiles::default())?;
        }
        self.faculty.borrow().library.as_ref().map(|library| library.psyche(name)).transpose()?;
        self.brain = Some(name.to_owned());
        Ok(())
    }

    /// Sets off by a path round obstacles, or stops.
    pub fn go_to(&mut self, target: Option<Target>) {
        self.mind.will.legs = Default::default();
        self.mind.will.go(target.map(Aim::To));
    }

    /// Whether it is on its way somewhere.
    pub fn is_moving(&self) -> bool {
        self.mind.will.legs.is_moving()
    }

    /// Whether its last walk ended where it was meant to.
    pub fn has_arrived(&self) -> bool {
        self.mind.will.legs.has_arrived()
    }

    /// What its brain has logged, errors included, since this was last called.
    pub fn take_log(&mut self) -> Vec<LogLine> {
        std::mem::take(&mut self.faculty.borrow_mut().log)
    }

    /// The verbs that it has used so far, and those that it has not.
    pub fn coverage(&self) -> Coverage {
        self.coverage.borrow().clone()
    }

    /// The replica's number of each verb that awaits its reply, and when that was used.
    pub(crate) fn unanswered(&self) -> impl Iterator<Item = (u64, Time)> {
        self.asked.iter().map(|(&number, &(_, when, _))| (number, when))
    }

    /// Takes one of the replica's events.
    pub fn hear(&mut self, event: &Event) {
        let will = &mut self.mind.will;
        match event {
            Event::Reply(reply) => {
                let Some((number, _, verb)) = self.asked.remove(&reply.number) else { return };
                verb.into_iter()
                    .for_each(|verb| self.coverage.borrow_mut().count(verb, reply.refusal.is_none()));
                will.replied(number, reply.refusal.clone());
            }
            &Event::Signal(Signal {
                source, position, kind: SignalKind::Noise(ref tag, loudness), ..
            }) if self
                .whereabouts
                .is_some_and(|(me, at)| me != source && (at - position).norm() <= loudness) =>
            {
                will.hear(News::Noise { position, loudness, tag: tag.clone(), source });
            }
            _ => News::of_line(event).into_iter().for_each(|news| will.hear(news)),
        }
    }

    /// Thinks and steers, once in each round. It leaves the replica's input alone except while it walks.
    pub fn advance(&mut self, now: Time, replica: &mut Replica) {
        let round = now.tick().0 / TICKS_PER_ROUND;
        if std::mem::replace(&mut self.round, round) == round {
            return;
        }
        let Some(view) = View::of(now, replica) else { return };
        self.whereabouts = Some((view.me, view.position));
        if self.brain.is_some() && round.wrapping_add(self.seed).is_multiple_of(ROUNDS_PER_STOCKTAKING) {
            self.coverage.borrow_mut().learn(replica);
        }
        let mut faculty = self.faculty.borrow_mut();
        faculty.navigator.advance(now);
        let input = self.mind.round(now, &mut faculty, &view, self.brain.as_deref());
        if std::mem::replace(&mut self.input, input) != input || self.is_moving() {
            replica.set_input(input);
        }
        for deed in self.mind.will.deeds.drain(..) {
            match deed {
                Deed::Act(number, action) => {
                    let verb = VerbName::of(replica, action.entity, &action.verb);
                    self.asked
                        .insert(replica.act(action.entity, &action.verb, action.args), (number, now, verb));
                }
                Deed::Fire(direction) => _ = replica.fire(now, direction),
                Deed::Emote(name) => _ = replica.emote(now, &name),
            }
        }
    }
}

/// A replica as a brain's senses.
struct View<'a> {
    replica: &'a Replica,
    now: Time,
    /// Others are taken to be where they would be drawn, since that is where shots at them are judged.
    drawn: Time,
    world: &'a World,
    me: EntityId,
    position: Vector,
    speed: f64,
    /// Listed only in a round that looks about.
    bodies: OnceCell<Vec<(Bounds, Seen<'a>)>>,
}

impl<'a> View<'a> {
    fn of(now: Time, replica: &'a Replica) -> Option<Self> {
        let me = replica.avatar().filter(|_| replica.is_admitted() && !replica.awaits_colliders())?;
        Some(Self {
            replica,
            now: replica.cluster_time(now),
            drawn: replica.render_time(now),
            world: replica.world()?,
            me,
            position: replica.walker()?.position,
            speed: speed_of(replica.type_of(me)?, &replica.entity(me)?.overrides)?,
            bodies: OnceCell::new(),
        })
    }

    fn see(&self, id: EntityId, entity: &'a Entity) -> Option<Seen<'a>> {
        let motion = entity.motion();
        Some(Seen {
            entity: id,
            entity_type: entity.entity_type,
            of: self.replica.catalog().types.get(&entity.entity_type)?,
            pose: if motion.resting { motion.pose } else { entity.pose_at(self.drawn) },
            resting: motion.resting,
            outward: entity.outward.as_deref(),
        })
    }
}

impl Senses for View<'_> {
    fn now(&self) -> Time {
        self.now
    }

    fn catalog(&self) -> &Catalog {
        self.replica.catalog()
    }

    fn world(&self) -> &World {
        self.world
    }

    fn me(&self) -> EntityId {
        self.me
    }

    fn position(&self) -> Vector {
        self.position
    }

    fn speed(&self) -> f64 {
        self.speed
    }

    fn personal(&self) -> &Personal {
        self.replica.personal()
    }

    fn seen(&self, entity: EntityId) -> Option<Seen<'_>> {
        self.see(entity, self.replica.entity(entity)?)
    }

    fn bodies<'a>(&'a self, bounds: &Bounds, visit: &mut dyn FnMut(Seen<'a>)) {
        let bodies = self.bodies.get_or_init(|| {
            let seen = self.replica.entities().filter_map(|(id, entity)| self.see(id, entity));
            seen.map(|seen| (seen.of.bounds(&seen.pose), seen)).collect()
        });
        bodies.iter().filter(|(own, _)| own.overlaps(bounds)).for_each(|(_, seen)| visit(*seen));
    }

    fn fields(&self, entity: EntityId) -> Vec<(&str, &Value)> {
        let fields = self.replica.entity(entity).into_iter().flat_map(|entity| &entity.fields);
        fields.map(|(name, value)| (name.as_str(), value)).collect()
    }
}
