//! A brain node's core: a gateway whose clients are creatures, and an agent for each.
//!
//! ```text
//!   rules ── creatures, brains, fields, replies ──► gateway ──► mirror ──► senses ──► agent (Lua, paths)
//!   zones ── state ───────────────────────────────►    ▲                                 │
//!                                                      └────── inputs, verbs, shots ─────┘
//! ```
//!
//! Its creatures share the one mirror, so each costs only its own thoughts and steps. It keeps nothing that
//! matters: the rules reassign a lost node's creatures to the others, where they start with empty memories. So
//! does one that wakes from being dormant. A retired creature watches no zone, which lets those round it unload.

use std::collections::BTreeMap;
use std::time::Duration;

use dee_admin_protocol::cluster::NodeReport;
use dee_client_protocol::message::{Act, FromClient, ToClient};
use dee_cluster_protocol::message::{Message, ToConceptual, ToGateway, ToManager};
use dee_cluster_protocol::role::{Core, Outbox};
use dee_gateway::{CreatureEvent, Gateway};
use dee_model::ids::{EntityId, NodeId};
use dee_model::input::Input;
use dee_model::node::{Peer, Role};
use dee_model::time::{TICKS_PER_ROUND, Tick, Time};
use dee_model::weapon::{Shot, Signal, SignalKind};
use dee_replica::{Event, Personal};

use crate::actions::Command;
use crate::agent::{Agent, AgentResources};
use crate::creature_senses::CreatureSenses;
use crate::events::BrainEvent;
use crate::log::LogThrottle;
use crate::script_host::ScriptHost;

struct Creature {
    agent: Agent,
    personal: Personal,
    /// When its weapon can next fire.
    loaded_at: Time,
    is_walking: bool,
}

/// A brain node's core.
pub struct Brain {
    gateway: Gateway,
    resources: AgentResources,
    creatures: BTreeMap<EntityId, Creature>,
    scripts: ScriptHost,
    seed: u64,
    rules: Option<NodeId>,
    next_round: Tick,
    /// Where the next round begins, so that the same creatures are not always the last to ask for paths.
    first: EntityId,
    log_throttle: LogThrottle,
    /// Counts the creatures that have left, so that one that wakes does not repeat the choices of its last waking.
    departures: u64,
}

impl Brain {
    pub fn new(seed: u64) -> Self {
        let (gateway, resources, creatures, scripts, rules, next_round, first, log_throttle) =
            Default::default();
        Self {
            gateway,
            resources,
            creatures,
            scripts,
            seed,
            rules,
            next_round,
            first,
            log_throttle,
            departures: 0,
        }
    }

    /// Has players' scripts charged for the processor time that this reads, where their instructions take longer than
    /// usual. Without it only instructions count, so a run repeats exactly.
    pub fn set_stopwatch(&mut self, stopwatch: fn() -> Duration) {
        self.scripts.set_stopwatch(stopwatch);
    }

    pub fn report(&self) -> NodeReport {
        self.gateway.report()
    }

    fn take_events(&mut self, now: Time, out: &mut Outbox) {
        for (id, event) in Vec::from_iter(self.gateway.drain_creatures()) {
            match event {
                CreatureEvent::Joined => {
                    let agent = Agent::new((self.seed ^ self.departures).rotate_left(32) ^ id.0);
                    let creature =
                        Creature { agent, personal: Personal::default(), loaded_at: now, is_walking: false };
                    self.creatures.insert(id, creature);
                }
                CreatureEvent::Left => self.departures += u64::from(self.creatures.remove(&id).is_some()),
                CreatureEvent::Message(message) => {
                    if let ToClient::Notice(number, _) = message {
                        self.gateway.creature_message(now, id, FromClient::AckNotices(number), out);
                    }
                    if let Some(creature) = self.creatures.get_mut(&id) {
                        creature.receive(now, message);
                    }
                }
            }
        }
    }

    fn round(&mut self, now: Time, out: &mut Outbox) {
        self.resources.navigator.advance(now);
        let later = self.creatures.range(self.first..).chain(self.creatures.range(..self.first));
        let is_due =
            |creature: &Creature| creature.is_walking || !creature.agent.is_idle(now, &self.resources);
        let due: Vec<_> = later.filter(|(_, creature)| is_due(creature)).map(|(&id, _)| id).collect();
        let mut was_first_to_wait = false;
        for id in due {
            if !was_first_to_wait && self.resources.navigator.is_spent() {
                (self.first, was_first_to_wait) = (id, true);
            }
            let creature = self.creatures.get_mut(&id).expect("only events remove creatures");
            let Some(senses) =
                CreatureSenses::of(self.gateway.creature_view(now), now, id, &creature.personal)
            else {
                continue;
            };
            let input = creature.agent.round(now, &mut self.resources, &senses, senses.brain());
            creature.is_walking = input != Input { modes: input.modes, ..Input::default() };
            self.gateway.set_input(id, input);
            for command in Vec::from_iter(creature.agent.actions_mut().drain_commands()) {
                if let Some(message) = creature.message_for(now, command) {
                    self.gateway.creature_message(now, id, message, out);
                }
            }
        }
    }

    fn send_log(&mut self, now: Time, out: &mut Outbox) {
        let Some(rules) = self.rules else { return };
        for line in
            self.resources.log.take().into_iter().filter_map(|line| self.log_throttle.filter(now, line))
        {
            out.send(rules, ToConceptual::BrainLog(line.brain, line.text, line.is_error));
        }
    }
}

impl Creature {
    fn receive(&mut self, now: Time, message: ToClient) {
        let actions = self.agent.actions_mut();
        actions.set_time(now);
        match message {
            ToClient::Reply(reply) => actions.replied(reply.number, reply.refusal),
            ToClient::Notice(_, notice) => {
                BrainEvent::from_line(&Event::from(notice)).into_iter().for_each(|it| actions.push_event(it))
            }
            ToClient::Signal(Signal { source, position, kind: SignalKind::Noise(tag, loudness), .. }) => {
                actions.push_event(BrainEvent::Noise { position, loudness, tag, source });
            }
            ToClient::Held(held) => _ = self.personal.held.insert(held.entity, held),
            ToClient::Released(entity) => _ = self.personal.held.remove(&entity),
            ToClient::Armed(weapon) => self.personal.weapon = weapon,
            _ => {}
        }
    }

    /// A command as a client would send it. A shot that the zone would refuse is not sent.
    fn message_for(&mut self, now: Time, command: Command) -> Option<FromClient> {
        Some(match command {
            Command::Act(number, it) => {
                FromClient::Act(Act { number, target: it.entity, verb: it.verb, args: it.args })
            }
            Command::Press(entity, verb) => FromClient::Press(entity, verb),
            Command::Emote(name) => FromClient::Emote(name),
            Command::Fire(direction) => {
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
            self.scripts.forget_jobs();
        }
        self.gateway.link_up(now, peer, out);
    }

    fn link_down(&mut self, now: Time, peer: NodeId, out: &mut Outbox) {
        if self.rules.take_if(|rules| *rules == peer).is_some() {
            self.scripts.forget_jobs();
        }
        self.gateway.link_down(now, peer, out);
    }

    fn receive(&mut self, now: Time, from: NodeId, message: Message, out: &mut Outbox) {
        if let Message::Gateway(ToGateway::BrainStatusRequest(number, id)) = message {
            let mind = self.creatures.get(&id).map(|creature| creature.agent.view(id));
            return out.send(from, ToManager::StatusReport(number, NodeReport { mind, ..self.report() }));
        }
        if let Message::Gateway(ToGateway::Brains(files)) = &message
            && self.rules == Some(from)
        {
            self.scripts.set_libraries(files);
            if let Err(error) = self.resources.brains.load(files, self.seed, false) {
                self.resources.log.error("brains", error.to_string());
            }
        }
        match message {
            Message::Gateway(ToGateway::RunScript(job)) if self.rules == Some(from) => {
                self.scripts.push(*job)
            }
            message => self.gateway.receive(now, from, message, out),
        }
    }

    fn wake(&mut self, now: Time, out: &mut Outbox) {
        self.take_events(now, out);
        let is_round_due = now.tick() >= self.next_round;
        if is_round_due {
            // The gateway's own round, so that inputs leave as soon as they are chosen.
            self.next_round = Tick(now.tick().0.next_multiple_of(TICKS_PER_ROUND) + 1);
            self.round(now, out);
        }
        self.send_log(now, out);
        self.gateway.wake(now, out);
        // What a round has to send leaves when this returns, so it must not wait for a script.
        if (!is_round_due || self.creatures.is_empty())
            && let Some(rules) = self.rules
            && let Some((owner, outcome)) = self.scripts.run_next(now)
        {
            out.send(rules, ToConceptual::ScriptDone(owner, Box::new(outcome)));
        }
    }

    fn next_wake(&self) -> Option<Time> {
        let own = (!self.creatures.is_empty()).then(|| self.next_round.start());
        [own, self.gateway.next_wake(), self.scripts.next_due()].into_iter().flatten().min()
    }
}
