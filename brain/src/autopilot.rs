//! Drives one client by a brain, or walks it by a path. It has no socket or clock.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use dee_model::body::Modes;
use dee_model::brains::BrainFiles;
use dee_model::ids::EntityId;
use dee_model::input::{Control, Controls, Input};
use dee_model::space::Vector;
use dee_model::time::{TICKS_PER_ROUND, Time};
use dee_model::value::Value;
use dee_model::weapon::{Signal, SignalKind};
use dee_replica::{Event, Replica};

use crate::actions::{ActionQueue, Command};
use crate::agent::{Agent, AgentResources};
use crate::coverage::{Coverage, VerbName};
use crate::events::BrainEvent;
use crate::held::{UnknownMode, check_mode, input_along};
use crate::log::LogLine;
use crate::lua::BrainError;
use crate::nav::{Destination, Target};
use crate::replica_senses::ReplicaSenses;
use crate::senses::Senses;

/// How often coverage is told which types are in view.
const ROUNDS_PER_COVERAGE_SCAN: u64 = 10;

/// The player at a replica's controls. The replica must have full detail.
pub struct Autopilot {
    resources: Rc<RefCell<AgentResources>>,
    coverage: Rc<RefCell<Coverage>>,
    agent: Agent,
    seed: u64,
    brain: Option<String>,
    /// For the replica's number of each unanswered verb, the agent's own number and when it was used.
    pending: BTreeMap<u64, (u64, Time, Option<VerbName>)>,
    /// Where the avatar was in the last round, to tell which noises reach it.
    last_position: Option<(EntityId, Vector)>,
    /// Its modes and its aim go into every input.
    held: Input,
    input: Input,
    /// The last round in which it steered, unless it has been asked for something since.
    round: Option<u64>,
}

impl Autopilot {
    /// One that does nothing until it is given a brain or somewhere to go.
    pub fn new(seed: u64) -> Self {
        Self {
            resources: Rc::default(),
            coverage: Rc::default(),
            agent: Agent::new(seed),
            seed,
            brain: None,
            pending: BTreeMap::new(),
            last_position: None,
            held: Input::default(),
            input: Input::default(),
            round: None,
        }
    }

    /// Another with the same brain, which shares this one's Lua, `me.band`, navmesh and log.
    pub fn sibling(&self, seed: u64) -> Self {
        let (resources, coverage) = (Rc::clone(&self.resources), Rc::clone(&self.coverage));
        Self { resources, coverage, brain: self.brain.clone(), ..Self::new(seed) }
    }

    /// Takes the game's brains, in place of any that it had.
    pub fn load(&mut self, files: &BrainFiles) -> Result<(), BrainError> {
        self.resources.borrow_mut().brains.load(files, self.seed, true)
    }

    /// Plays by one of the brains that have been loaded.
    pub fn set_brain(&mut self, name: &str) -> Result<(), BrainError> {
        if self.resources.borrow().brains.library().is_none() {
            self.load(&BrainFiles::default())?;
        }
        self.resources.borrow().brains.library().map(|library| library.instantiate(name)).transpose()?;
        self.brain = Some(name.to_owned());
        Ok(())
    }

    /// Sets off by a path round obstacles, or stops. It rides or drives whatever the avatar steers.
    pub fn go_to(&mut self, target: Option<Target>) {
        self.agent.actions_mut().restart(target.map(|target| Destination::To(target).into()));
    }

    /// Keeps pressing along a direction, whose y is lift, or stops. It ends any walk.
    pub fn move_along(&mut self, direction: Option<Vector>) {
        self.actions_now().press(direction.map(input_along));
    }

    /// Keeps a vehicle's controls so, or lets them go. It ends any walk.
    pub fn steer(&mut self, controls: Option<Controls>) {
        self.actions_now().press(controls.map(|controls| Input { controls, ..Input::default() }));
    }

    pub fn jump(&mut self) {
        self.actions_now().held_mut().jump();
    }

    /// Holds a mode of the avatar or of its mount, or lets it go.
    pub fn set_mode(&mut self, replica: &Replica, name: &str, held: bool) -> Result<(), UnknownMode> {
        if !self.agent.actions().held().is_holding(name) {
            let own = replica.avatar().and_then(|avatar| replica.type_of(avatar));
            let steered =
                if let Control::Steers(it) = replica.control() { replica.type_of(it) } else { None };
            check_mode(own, steered, name)?;
        }
        self.actions_now().held_mut().set_mode(name, held);
        Ok(())
    }

    /// Sets what the avatar faces, if it faces its aim, and what [`Self::aimed`] aims at.
    pub fn aim(&mut self, target: Option<Target>) {
        self.actions_now().held_mut().set_aim(target);
    }

    /// Puts this input's modes and aim into every input, for a caller that keeps those itself.
    pub fn set_held(&mut self, held: Input) {
        (self.held, self.round) = (held, None);
    }

    /// A verb's arguments, with the aim if the verb takes one.
    pub fn aimed(
        &self,
        now: Time,
        replica: &Replica,
        entity: EntityId,
        verb: &str,
        mut args: Vec<(String, Value)>,
    ) -> Vec<(String, Value)> {
        if let Some(senses) = ReplicaSenses::of(now, replica) {
            self.agent.actions().held().add_aim(&senses, entity, verb, &mut args);
        }
        args
    }

    /// An input of the caller's own, with the held modes and the aim.
    pub fn with_held(&self, now: Time, replica: &Replica, input: Input) -> Input {
        let senses = ReplicaSenses::of(now, replica);
        senses.map_or(input, |senses| self.agent.actions().held().laid_over(&senses, input))
    }

    /// The actions, for a change that must not wait for the next round.
    fn actions_now(&mut self) -> &mut ActionQueue {
        self.round = None;
        self.agent.actions_mut()
    }

    /// Whether it is on its way somewhere.
    pub fn is_moving(&self) -> bool {
        self.agent.actions().is_moving()
    }

    /// Whether its last walk ended where it was meant to.
    pub fn has_arrived(&self) -> bool {
        self.agent.actions().has_arrived()
    }

    /// What its brain has logged, errors included, since this was last called.
    pub fn take_log(&mut self) -> Vec<LogLine> {
        self.resources.borrow_mut().log.take()
    }

    /// The verbs that it has used so far, and those that it has not.
    pub fn coverage(&self) -> Coverage {
        self.coverage.borrow().clone()
    }

    /// The replica's number of each verb that awaits its reply, and when that was used.
    pub(crate) fn unanswered(&self) -> impl Iterator<Item = (u64, Time)> {
        self.pending.iter().map(|(&number, &(_, when, _))| (number, when))
    }

    /// Takes one of the replica's events.
    pub fn hear(&mut self, event: &Event) {
        let actions = self.agent.actions_mut();
        match event {
            Event::Reply(reply) => {
                let Some((number, _, verb)) = self.pending.remove(&reply.number) else { return };
                verb.into_iter()
                    .for_each(|verb| self.coverage.borrow_mut().count(verb, reply.refusal.is_none()));
                actions.replied(number, reply.refusal.clone());
            }
            &Event::Signal(Signal {
                source, position, kind: SignalKind::Noise(ref tag, loudness), ..
            }) if self
                .last_position
                .is_some_and(|(me, at)| me != source && (at - position).norm() <= loudness) =>
            {
                actions.push_event(BrainEvent::Noise { position, loudness, tag: tag.clone(), source });
            }
            _ => BrainEvent::from_line(event).into_iter().for_each(|line| actions.push_event(line)),
        }
    }

    /// Thinks and steers, once in each round. It leaves the replica's input alone except while it moves, or when what it holds changes.
    pub fn advance(&mut self, now: Time, replica: &mut Replica) {
        let round = now.tick().0 / TICKS_PER_ROUND;
        if self.round.replace(round) == Some(round) {
            return;
        }
        let Some(senses) = ReplicaSenses::of(now, replica) else { return };
        self.last_position = Some((senses.me(), senses.position()));
        if self.brain.is_some() && round.wrapping_add(self.seed).is_multiple_of(ROUNDS_PER_COVERAGE_SCAN) {
            self.coverage.borrow_mut().scan(replica);
        }
        let mut resources = self.resources.borrow_mut();
        resources.navigator.advance(now);
        let input = self.agent.round(now, &mut resources, &senses, self.brain.as_deref());
        let modes = Modes(input.modes.0 | self.held.modes.0);
        let input = Input { modes, aim: self.held.aim.or(input.aim), ..input };
        if std::mem::replace(&mut self.input, input) != input || self.is_moving() {
            replica.set_input(input);
        }
        for command in self.agent.actions_mut().drain_commands() {
            match command {
                Command::Act(number, action) => {
                    let verb = VerbName::of(replica, action.entity, &action.verb);
                    self.pending
                        .insert(replica.act(action.entity, &action.verb, action.args), (number, now, verb));
                }
                Command::Press(entity, verb) => replica.press(entity, &verb),
                Command::Fire(direction) => _ = replica.fire(now, direction),
                Command::Emote(name) => _ = replica.emote(now, &name),
            }
        }
    }
}
