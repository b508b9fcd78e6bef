//! What a creature is doing between thoughts: walking, waiting for replies, and working through its queue.

use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

use dee_admin_protocol::debugging::OptionView;
use dee_client_protocol::limits::MAX_VERBS_IN_FLIGHT;
use dee_model::ids::EntityId;
use dee_model::input::Input;
use dee_model::interface::{Range, built_in};
use dee_model::space::Vector;
use dee_model::time::Time;
use dee_model::value::Value;
use rand::SeedableRng;
use rand_pcg::Pcg32;

use crate::events::BrainEvent;
use crate::held::HeldInput;
use crate::nav::{Destination, MoveOrder, Navigator, PathFollower};
use crate::senses::Senses;

/// The most actions in a queue.
pub(crate) const MAX_QUEUED: usize = 32;
/// A shot, an emote or a press is dropped once a round has this many commands.
const MAX_COMMANDS: usize = 32;
/// Events that no handler has had yet. Past this, the oldest is dropped.
const MAX_EVENTS: usize = 32;
/// How long a verb that was refused is left out of its options.
const REFUSAL_COOLDOWN: Duration = Duration::from_secs(15);
/// How long after it stops its position is taken to have reached the gateway, which measures a verb's range.
const SETTLE_TIME: Duration = Duration::from_millis(250);
/// How long after a timed verb's reply the news that it is busy may come.
const BUSY_LAG: Duration = Duration::from_millis(400);
const REPLY_TIMEOUT: Duration = Duration::from_secs(30);

/// One use of a verb.
#[derive(Clone, Debug)]
pub(crate) struct Action {
    pub(crate) entity: EntityId,
    pub(crate) verb: String,
    pub(crate) args: Vec<(String, Value)>,
}

/// Something to send. An action has a number, rising from 1, for its reply.
#[derive(Debug)]
pub(crate) enum Command {
    Act(u64, Action),
    /// The key of an entity's held verb goes down.
    Press(EntityId, String),
    Fire(Vector),
    Emote(String),
}

/// How far the first action in the queue has got.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Stage {
    Due,
    Walking,
    Settling(Time),
    AwaitingReply(u64),
    /// The verb was accepted. A timed one lasts while the creature is busy, and at least until this time.
    Running(Time),
}

#[derive(Debug)]
pub(crate) struct ActionQueue {
    follower: PathFollower,
    /// What it presses, in place of following a path.
    pressed: Option<Input>,
    held: HeldInput,
    commands: Vec<Command>,
    events: VecDeque<BrainEvent>,
    /// The best of the offers that it last scored, for an operator to see.
    options: Vec<OptionView>,
    queue: VecDeque<Action>,
    stage: Stage,
    random: Pcg32,
    last_number: u64,
    pending: BTreeMap<u64, (Time, EntityId, String)>,
    cooldowns: BTreeMap<(EntityId, String), Time>,
    now: Time,
}

impl ActionQueue {
    pub(crate) fn new(seed: u64) -> Self {
        Self {
            follower: PathFollower::default(),
            pressed: None,
            held: HeldInput::default(),
            commands: Vec::new(),
            events: VecDeque::new(),
            options: Vec::new(),
            queue: VecDeque::new(),
            stage: Stage::Due,
            random: Pcg32::seed_from_u64(seed),
            last_number: 0,
            pending: BTreeMap::new(),
            cooldowns: BTreeMap::new(),
            now: Time::default(),
        }
    }

    pub(crate) fn set_time(&mut self, now: Time) {
        self.now = now;
    }

    /// Whether it is going nowhere and has nothing queued.
    pub(crate) fn is_idle(&self) -> bool {
        !self.is_moving() && self.queue.is_empty()
    }

    pub(crate) fn is_moving(&self) -> bool {
        self.follower.is_moving() || self.pressed.is_some()
    }

    pub(crate) fn held(&self) -> &HeldInput {
        &self.held
    }

    pub(crate) fn held_mut(&mut self) -> &mut HeldInput {
        &mut self.held
    }

    /// Whether its last walk ended where it was meant to.
    pub(crate) fn has_arrived(&self) -> bool {
        self.follower.has_arrived()
    }

    pub(crate) fn len(&self) -> usize {
        self.queue.len()
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &Action> {
        self.queue.iter()
    }

    pub(crate) fn push(&mut self, action: Action) {
        self.queue.push_back(action);
    }

    pub(crate) fn options(&self) -> &[OptionView] {
        &self.options
    }

    pub(crate) fn set_options(&mut self, options: Vec<OptionView>) {
        self.options = options;
    }

    /// Queues a shot, an emote or a press.
    pub(crate) fn send(&mut self, command: Command) {
        if self.commands.len() < MAX_COMMANDS {
            self.commands.push(command);
        }
    }

    pub(crate) fn drain_commands(&mut self) -> impl Iterator<Item = Command> {
        self.commands.drain(..)
    }

    pub(crate) fn event_count(&self) -> usize {
        self.events.len()
    }

    pub(crate) fn pop_event(&mut self) -> Option<BrainEvent> {
        self.events.pop_front()
    }

    pub(crate) fn clear_events(&mut self) {
        self.events.clear();
    }

    pub(crate) fn push_event(&mut self, event: BrainEvent) {
        if self.events.len() == MAX_EVENTS {
            self.events.pop_front();
        }
        self.events.push_back(event);
    }

    /// Sets off, or stops, in place of whatever was queued.
    pub(crate) fn go(&mut self, order: Option<MoveOrder>) {
        self.queue.clear();
        (self.stage, self.pressed) = (Stage::Due, None);
        match order {
            Some(order) => self.follower.start(self.now, order),
            None => self.follower.stop(),
        }
    }

    /// Keeps giving this input, or stops, in place of any walk and of whatever was queued.
    pub(crate) fn press(&mut self, input: Option<Input>) {
        self.go(None);
        self.pressed = input.filter(|input| *input != Input::default());
    }

    /// As [`Self::go`], but it forgets its present route and any recent failure first.
    pub(crate) fn restart(&mut self, order: Option<MoveOrder>) {
        self.follower = PathFollower::default();
        self.go(order);
    }

    /// Uses a verb at once, unless too many await replies. Returns its number.
    pub(crate) fn act(&mut self, action: Action) -> Option<u64> {
        self.pending.retain(|_, (when, ..)| self.now.since(*when) < REPLY_TIMEOUT);
        if self.pending.len() >= MAX_VERBS_IN_FLIGHT {
            self.finish_verb(
                action.entity,
                action.verb,
                Some("too many verbs are waiting for replies".to_owned()),
            );
            return None;
        }
        self.last_number += 1;
        self.pending.insert(self.last_number, (self.now, action.entity, action.verb.clone()));
        self.commands.push(Command::Act(self.last_number, action));
        Some(self.last_number)
    }

    /// As [`Self::act`], with the aim if the verb takes one.
    pub(crate) fn act_aimed(&mut self, senses: &dyn Senses, mut action: Action) -> Option<u64> {
        self.held.add_aim(senses, action.entity, &action.verb, &mut action.args);
        self.act(action)
    }

    /// Gives up the timed verb that it is in, or has just asked for.
    pub(crate) fn cancel(&mut self, senses: &dyn Senses) {
        let is_timed = |(_, entity, verb): &(Time, EntityId, String)| is_timed(senses, *entity, verb);
        if senses.busy().is_some()
            || matches!(self.stage, Stage::Running(_))
            || self.pending.values().any(is_timed)
        {
            self.act(Action { entity: senses.me(), verb: built_in::CANCEL.to_owned(), args: Vec::new() });
        }
    }

    pub(crate) fn replied(&mut self, number: u64, refusal: Option<String>) {
        if self.stage == Stage::AwaitingReply(number) {
            match refusal {
                None => self.stage = Stage::Running(self.now + BUSY_LAG),
                Some(_) => self.pop_action(),
            }
        }
        if let Some((_, entity, verb)) = self.pending.remove(&number) {
            self.finish_verb(entity, verb, refusal);
        }
    }

    pub(crate) fn is_on_cooldown(&self, entity: EntityId, verb: &str) -> bool {
        let mut of_entity =
            self.cooldowns.range((entity, String::new())..).take_while(|((it, _), _)| *it == entity);
        of_entity.any(|((_, refused), until)| refused == verb && self.now < *until)
    }

    /// Moves the queue on, and gives this round's input.
    pub(crate) fn step(&mut self, senses: &dyn Senses, navigator: &mut Navigator) -> Input {
        let mut input = self.step_queue(senses, navigator);
        input = self.pressed.unwrap_or(input);
        input.jump |= self.held.step_jump(self.now);
        self.held.laid_over(senses, input)
    }

    fn step_queue(&mut self, senses: &dyn Senses, navigator: &mut Navigator) -> Input {
        if self.stage == Stage::Due {
            self.start_action(senses);
        }
        let was_walking = self.follower.has_route();
        let input = self.follower.step(senses, self.held.modes(senses), navigator, &mut self.random);
        let Some(action) = self.queue.front() else { return input };
        match self.stage {
            Stage::Walking if self.follower.has_arrived() => {
                self.stage = Stage::Settling(if was_walking { self.now + SETTLE_TIME } else { self.now });
                // The least of steps turns it to face what it is about to use.
                let way = senses.seen(action.entity).map(|seen| seen.pose.position - senses.position());
                return way.map_or(input, |way| Input { throttle: 1, ..Input::toward(way, 1.0) });
            }
            Stage::Walking if !self.follower.is_moving() => {
                self.finish_verb(
                    action.entity,
                    action.verb.clone(),
                    Some("there is no way to it".to_owned()),
                );
                self.pop_action();
            }
            Stage::Settling(until) if self.now >= until => match self.act_aimed(senses, action.clone()) {
                Some(number) => self.stage = Stage::AwaitingReply(number),
                None => self.pop_action(),
            },
            Stage::AwaitingReply(number)
                if self
                    .pending
                    .get(&number)
                    .is_none_or(|(when, ..)| self.now.since(*when) > REPLY_TIMEOUT) =>
            {
                self.pop_action();
            }
            Stage::Running(_) if !is_timed(senses, action.entity, &action.verb) => self.pop_action(),
            Stage::Running(_) if senses.busy().is_some() => self.stage = Stage::Running(self.now),
            Stage::Running(until) if self.now >= until => self.pop_action(),
            _ => {}
        }
        input
    }

    fn start_action(&mut self, senses: &dyn Senses) {
        let Some(Action { entity, verb, .. }) = self.queue.front() else { return };
        self.pressed = None;
        let verb =
            senses.seen(*entity).filter(|_| *entity != senses.me()).and_then(|seen| seen.of.verb(verb));
        if let Some((Range::Within(metres), through)) = verb.map(|verb| (verb.range, verb.through)) {
            self.follower.start(self.now, Destination::InRange { entity: *entity, metres, through }.into());
            self.stage = Stage::Walking;
        } else {
            self.follower.stop();
            self.stage = Stage::Settling(self.now);
        }
    }

    fn pop_action(&mut self) {
        self.queue.pop_front();
        self.stage = Stage::Due;
    }

    fn finish_verb(&mut self, entity: EntityId, verb: String, refusal: Option<String>) {
        if [built_in::CANCEL, built_in::ANSWER].contains(&verb.as_str()) {
            return;
        }
        if refusal.is_some() {
            self.cooldowns.retain(|_, until| self.now < *until);
            self.cooldowns.insert((entity, verb.clone()), self.now + REFUSAL_COOLDOWN);
        }
        self.push_event(BrainEvent::Reply { entity, verb, refusal });
    }
}

/// A verb of something that is out of view is assumed to be timed.
fn is_timed(senses: &dyn Senses, entity: EntityId, verb: &str) -> bool {
    senses.type_of(entity).is_none_or(|of| of.verb(verb).is_some_and(|verb| verb.timed))
}
