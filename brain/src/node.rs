//! A brain node's core: a gateway whose clients are creatures, and a mind for each.
//!
//! ```text
//!   rules ── creatures, brains, fields, replies ──► gateway ──► mirror ──► senses ──► mind (Lua, paths)
//!   zones ── state ───────────────────────────────►    ▲                                 │
//!                                                      └────── inputs, verbs, shots ─────┘
//! ```
//!
//! Its creatures share the one mirror, so each costs only its own thoughts and steps. It keeps nothing that
//! matters: the rules deal a lost node's creatures to the others, where they start with empty memories.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::time::Duration;

use dee_admin_protocol::cluster::NodeReport;
use dee_client_protocol::message::{Act, FromClient, ToClient};
use dee_cluster_protocol::message::{Message, ToConceptual, ToGateway, ToManager};
use dee_cluster_protocol::role::{Core, Outbox};
use dee_gateway::{CreatureEvent, Gateway, Sight};
use dee_model::catalog::{Catalog, World};
use dee_model::ids::{EntityId, NodeId};
use dee_model::node::{Peer, Role};
use dee_model::space::{Bounds, Vector};
use dee_model::time::{TICKS_PER_ROUND, Tick, Time};
use dee_model::value::Value;
use dee_model::weapon::{Shot, Signal, SignalKind};
use dee_replica::{Event, Personal};

use crate::actions::{Deed, News};
use crate::agent::{Faculty, Mind};
use crate::senses::{Seen, Senses, speed_of};

/// The most lines that a node sends to the rules' log in a second.
const MAX_LINES_PER_SECOND: u64 = 100;

struct Creature {
    mind: Mind,
    personal: Personal,
    /// When its weapon can next fire.
    loaded_at: Time,
    is_walking: bool,
}

/// A brain node's core.
pub struct Brain {
    gateway: Gateway,
    faculty: Faculty,
    creatures: BTreeMap<EntityId, Creature>,
    seed: u64,
    rules: Option<NodeId>,
    next_round: Tick,
    /// Where the next round begins, so that the same creatures are not always the last to ask for paths.
    first: EntityId,
    /// When this second's count of log lines began, and the count.
    lines: (Time, u64),
}

impl Brain {
    /// A node with no links and no creatures.
    pub fn new(seed: u64) -> Self {
        let (gateway, faculty, creatures, rules, next_round, first, lines) = Default::default();
        Self { gateway, faculty, creatures, seed, rules, next_round, first, lines }
    }

    /// What it says of itself.
    pub fn report(&self) -> NodeReport {
        self.gateway.report()
    }

    fn take_events(&mut self, now: Time, out: &mut Outbox) {
        for (id, event) in Vec::from_iter(self.gateway.drain_creatures()) {
            match event {
                CreatureEvent::Joined => {
                    let mind = Mind::new(self.seed.rotate_left(32) ^ id.0);
                    let creature =
                        Creature { mind, personal: Personal::default(), loaded_at: now, is_walking: false };
                    self.creatures.insert(id, creature);
                }
                CreatureEvent::Left => _ = self.creatures.remove(&id),
                CreatureEvent::Told(message) => {
                    if let ToClient::Notice(number, _) = message {
                        self.gateway.creature_message(now, id, FromClient::Heard(number), out);
                    }
                    if let Some(creature) = self.creatures.get_mut(&id) {
                        creature.hear(now, message);
                    }
                }
            }
        }
    }

    fn round(&mut self, now: Time, out: &mut Outbox) {
        self.faculty.navigator.advance(now);
        let later = self.creatures.range(self.first..).chain(self.creatures.range(..self.first));
        let is_due =
            |creature: &Creature| creature.is_walking || !creature.mind.is_dormant(now, &self.faculty);
        let due: Vec<_> = later.filter(|(_, creature)| is_due(creature)).map(|(&id, _)| id).collect();
        let mut was_first_to_wait = false;
        for id in due {
            if !was_first_to_wait && self.faculty.navigator.is_spent() {
                (self.first, was_first_to_wait) = (id, true);
            }
            let creature = self.creatures.get_mut(&id).expect("only events remove creatures");
            let Some(view) = View::of(self.gateway.sight(now), now, id, &creature.personal) else { continue };
            let input = creature.mind.round(now, &mut self.faculty, &view, view.me.of.brain.as_deref());
            creature.is_walking = input != Default::default();
            self.gateway.set_input(id, input);
            for deed in std::mem::take(&mut creature.mind.will.deeds) {
                creature
                    .word(now, deed)
                    .into_iter()
                    .for_each(|said| self.gateway.creature_message(now, id, said, out));
            }
        }
    }

    fn send_log(&mut self, now: Time, out: &mut Outbox) {
        let Some(rules) = self.rules else { return };
        for line in self.faculty.log.drain(..) {
            let (since, count) = self.lines;
            self.lines =
                if now.since(since) < Duration::from_secs(1) { (since, count + 1) } else { (now, 1) };
            if self.lines.1 <= MAX_LINES_PER_SECOND {
                out.send(rules, ToConceptual::BrainLog(line.brain, line.text, line.is_error));
            } else if self.lines.1 == MAX_LINES_PER_SECOND + 1 {
                let text =
                    format!("more than {MAX_LINES_PER_SECOND} lines in a second; the rest are left out");
                out.send(rules, ToConceptual::BrainLog(line.brain, text, false));
            }
        }
    }
}

impl Creature {
    fn hear(&mut self, now: Time, message: ToClient) {
        let will = &mut self.mind.will;
        will.set_time(now);
        match message {
            ToClient::Reply(reply) => will.replied(reply.number, reply.refusal),
            ToClient::Notice(_, notice) => {
                News::of_line(&Event::from(notice)).into_iter().for_each(|it| will.hear(it))
            }
            ToClient::Signal(Signal { source, position, kind: SignalKind::Noise(tag, loudness), .. }) => {
                will.hear(News::Noise { position, loudness, tag, source });
            }
            ToClient::Held(held) => _ = self.personal.held.insert(held.entity, held),
            ToClient::Released(entity) => _ = self.personal.held.remove(&entity),
            ToClient::Armed(weapon) => self.personal.weapon = weapon,
            _ => {}
        }
    }

    /// A deed as a client would say it. A shot that the zone would refuse is not sent.
    fn word(&mut self, now: Time, deed: Deed) -> Option<FromClient> {
        Some(match deed {
            Deed::Act(number, it) => {
                FromClient::Act(Act { number, target: it.entity, verb: it.verb, args: it.args })
            }
            Deed::Emote(name) => FromClient::Emote(name),
            Deed::Fire(direction) => {
                let weapon = self
                    .personal
                    .weapon
                    .as_mut()
                    .filter(|it| it.rounds != Some(0) && now >= self.loaded_at)?;
                weapon.rounds = weapon.rounds.map(|rounds| rounds - 1);
                self.loaded_at = now + Duration::try_from_secs_f64(weapon.interval).unwrap_or_default();
                FromClient::Fire(Shot { direction, seen: now })
            }
        })
    }
}

impl Core for Brain {
    fn link_up(&mut self, now: Time, peer: &Peer, out: &mut Outbox) {
        if peer.role == Role::Conceptual {
            self.rules = Some(peer.id);
        }
        self.gateway.link_up(now, peer, out);
    }

    fn link_down(&mut self, now: Time, peer: NodeId, out: &mut Outbox) {
        self.rules.take_if(|rules| *rules == peer);
        self.gateway.link_down(now, peer, out);
    }

    fn receive(&mut self, now: Time, from: NodeId, message: Message, out: &mut Outbox) {
        if let Message::Gateway(ToGateway::SurveyMind(number, id)) = message {
            let mind = self.creatures.get(&id).map(|creature| creature.mind.view(id));
            return out.send(from, ToManager::Surveyed(number, NodeReport { mind, ..self.report() }));
        }
        if let Message::Gateway(ToGateway::Brains(files)) = &message
            && self.rules == Some(from)
            && let Err(error) = self.faculty.load(files, self.seed, false)
        {
            self.faculty.note("brains", error.to_string(), true);
        }
        self.gateway.receive(now, from, message, out);
    }

    fn wake(&mut self, now: Time, out: &mut Outbox) {
        self.take_events(now, out);
        if now.tick() >= self.next_round {
            // The gateway's own round, so that inputs leave as soon as they are chosen.
            self.next_round = Tick(now.tick().0.next_multiple_of(TICKS_PER_ROUND) + 1);
            self.round(now, out);
        }
        self.send_log(now, out);
        self.gateway.wake(now, out);
    }

    fn next_wake(&self) -> Option<Time> {
        let own = (!self.creatures.is_empty()).then(|| self.next_round.start());
        own.into_iter().chain(self.gateway.next_wake()).min()
    }
}

/// The gateway's mirror as one creature's senses.
struct View<'a> {
    sight: Sight<'a>,
    now: Time,
    me: dee_gateway::Seen<'a>,
    world: Cow<'a, World>,
    speed: f64,
    personal: &'a Personal,
}

impl<'a> View<'a> {
    fn of(sight: Sight<'a>, now: Time, creature: EntityId, personal: &'a Personal) -> Option<Self> {
        let me = sight.creature(creature)?;
        let (world, speed) = (sight.catalog().world(me.world)?, speed_of(me.of, me.overrides)?);
        Some(Self { sight, now, me, world, speed, personal })
    }

    fn get(&self, entity: EntityId) -> Option<dee_gateway::Seen<'a>> {
        if entity == self.me.entity { Some(self.me) } else { self.sight.get(self.me.entity, entity) }
    }
}

fn seen(body: dee_gateway::Seen<'_>) -> Seen<'_> {
    let dee_gateway::Seen { entity, entity_type, of, pose, motion, .. } = body;
    Seen { entity, entity_type, of, pose, resting: motion.resting, outward: body.outward() }
}

impl Senses for View<'_> {
    fn now(&self) -> Time {
        self.now
    }

    fn catalog(&self) -> &Catalog {
        self.sight.catalog()
    }

    fn world(&self) -> &World {
        &self.world
    }

    fn me(&self) -> EntityId {
        self.me.entity
    }

    fn position(&self) -> Vector {
        self.me.pose.position
    }

    fn speed(&self) -> f64 {
        self.speed
    }

    fn personal(&self) -> &Personal {
        self.personal
    }

    fn seen(&self, entity: EntityId) -> Option<Seen<'_>> {
        self.get(entity).map(seen)
    }

    fn bodies<'a>(&'a self, bounds: &Bounds, visit: &mut dyn FnMut(Seen<'a>)) {
        self.sight.visit_within(self.world.id, bounds, |body| visit(seen(body)));
    }

    fn fields(&self, entity: EntityId) -> Vec<(&str, &Value)> {
        self.get(entity).into_iter().flat_map(|body| body.fields()).collect()
    }
}
