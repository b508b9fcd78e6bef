//! What a creature is doing between thoughts: walking, waiting for replies, and working through its queue.

use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

use dee_admin_protocol::debugging::OptionView;
use dee_model::ids::EntityId;
use dee_model::input::Input;
use dee_model::interface::{Range, built_in};
use dee_model::limits::MAX_VERBS_IN_FLIGHT;
use dee_model::space::Vector;
use dee_model::time::Time;
use dee_model::value::Value;
use dee_replica::Event;
use rand::SeedableRng;
use rand_pcg::Pcg32;

use crate::nav::{Aim, Legs, Navigator};
use crate::senses::Senses;

/// The most actions in a queue.
pub(crate) const MAX_QUEUED: usize = 32;
/// What it has heard and not yet thought about. Past this, the oldest is forgotten.
const MAX_UNHEEDED: usize = 32;
/// How long a verb that was refused is left out of its options.
const SHUNNED_FOR: Duration = Duration::from_secs(15);
/// How long after it stops its position has reached the gateway, which measures a verb's range.
const SETTLE_FOR: Duration = Duration::from_millis(250);
/// How long after a timed verb's reply the news that it is busy may come.
const BUSY_LAG: Duration = Duration::from_millis(400);
const REPLY_PATIENCE: Duration = Duration::from_secs(30);

/// One use of a verb.
#[derive(Clone, Debug)]
pub(crate) struct Action {
    pub(crate) entity: EntityId,
    pub(crate) verb: String,
    pub(crate) args: Vec<(String, Value)>,
}

/// Something to send. An action has a number, rising from 1, for its reply.
#[derive(Debug)]
pub(crate) enum Deed {
    Act(u64, Action),
    Fire(Vector),
    Emote(String),
}

/// Something for one of a brain's handlers.
#[derive(Debug)]
pub(crate) enum News {
    Noise { position: Vector, loudness: f64, tag: String, source: EntityId },
    Reply { entity: EntityId, verb: String, refusal: Option<String> },
    Message(String),
}

impl News {
    /// A line that it is told, or that is said aloud or on a channel, as a player would read it.
    pub(crate) fn of_line(event: &Event) -> Option<Self> {
        match event {
            Event::Told(line) => Some(Self::Message(line.clone())),
            Event::Chat(chat) => Some(Self::Message(chat.to_string())),
            _ => None,
        }
    }
}

/// How far the first action in the queue has got.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Stage {
    Due,
    Walking,
    Settling(Time),
    Asked(u64),
    /// Until it is no longer busy, but at least until then.
    Doing(Time),
}

#[derive(Debug)]
pub(crate) struct Will {
    pub(crate) legs: Legs,
    pub(crate) deeds: Vec<Deed>,
    pub(crate) news: VecDeque<News>,
    /// The best of what it last scored.
    pub(crate) options: Vec<OptionView>,
    pub(crate) queue: VecDeque<Action>,
    stage: Stage,
    random: Pcg32,
    last_number: u64,
    asked: BTreeMap<u64, (Time, EntityId, String)>,
    shunned: BTreeMap<(EntityId, String), Time>,
    now: Time,
}

impl Will {
    pub(crate) fn new(seed: u64) -> Self {
        Self {
            legs: Legs::default(),
            deeds: Vec::new(),
            news: VecDeque::new(),
            options: Vec::new(),
            queue: VecDeque::new(),
            stage: Stage::Due,
            random: Pcg32::seed_from_u64(seed),
            last_number: 0,
            asked: BTreeMap::new(),
            shunned: BTreeMap::new(),
            now: Time::default(),
        }
    }

    pub(crate) fn set_time(&mut self, now: Time) {
        self.now = now;
    }

    /// Whether it is going nowhere and has nothing queued.
    pub(crate) fn is_idle(&self) -> bool {
        !self.legs.is_moving() && self.queue.is_empty()
    }

    pub(crate) fn hear(&mut self, news: News) {
        if self.news.len() == MAX_UNHEEDED {
            self.news.pop_front();
        }
        self.news.push_back(news);
    }

    /// Sets off, or stops, in place of whatever was queued.
    pub(crate) fn go(&mut self, aim: Option<Aim>) {
        self.queue.clear();
        self.stage = Stage::Due;
        match aim {
            Some(aim) => self.legs.head(self.now, aim),
            None => self.legs.stop(),
        }
    }

    /// Uses a verb at once, unless too many await replies. Returns its number.
    pub(crate) fn act(&mut self, action: Action) -> Option<u64> {
        self.asked.retain(|_, (when, ..)| self.now.since(*when) < REPLY_PATIENCE);
        if self.asked.len() >= MAX_VERBS_IN_FLIGHT {
            self.conclude(
                action.entity,
                action.verb,
                Some("too many verbs are waiting for replies".to_owned()),
            );
            return None;
        }
        self.last_number += 1;
        self.asked.insert(self.last_number, (self.now, action.entity, action.verb.clone()));
        self.deeds.push(Deed::Act(self.last_number, action));
        Some(self.last_number)
    }

    /// Gives up the timed verb that it is in, or has just asked for.
    pub(crate) fn cancel(&mut self, senses: &dyn Senses) {
        let is_timed = |(_, entity, verb): &(Time, EntityId, String)| is_timed(senses, *entity, verb);
        if senses.busy().is_some()
            || matches!(self.stage, Stage::Doing(_))
            || self.asked.values().any(is_timed)
        {
            self.act(Action { entity: senses.me(), verb: built_in::CANCEL.to_owned(), args: Vec::new() });
        }
    }

    pub(crate) fn replied(&mut self, number: u64, refusal: Option<String>) {
        if self.stage == Stage::Asked(number) {
            match refusal {
                None => self.stage = Stage::Doing(self.now + BUSY_LAG),
                Some(_) => self.next(),
            }
        }
        if let Some((_, entity, verb)) = self.asked.remove(&number) {
            self.conclude(entity, verb, refusal);
        }
    }

    pub(crate) fn shuns(&self, entity: EntityId, verb: &str) -> bool {
        let mut of_entity =
            self.shunned.range((entity, String::new())..).take_while(|((it, _), _)| *it == entity);
        of_entity.any(|((_, shunned), until)| shunned == verb && self.now < *until)
    }

    /// Moves the queue on, and gives this round's input.
    pub(crate) fn step(&mut self, senses: &dyn Senses, navigator: &mut Navigator) -> Input {
        if self.stage == Stage::Due {
            self.begin(senses);
        }
        let was_walking = self.legs.has_set_out();
        let input = self.legs.step(senses, navigator, &mut self.random);
        let Some(action) = self.queue.front() else { return input };
        match self.stage {
            Stage::Walking if self.legs.has_arrived() => {
                self.stage = Stage::Settling(if was_walking { self.now + SETTLE_FOR } else { self.now });
                // The least of steps turns it to face what it is about to use.
                let way = senses.seen(action.entity).map(|seen| seen.pose.position - senses.position());
                return way.map_or(input, |way| Input { throttle: 1, ..Input::toward(way, 1.0) });
            }
            Stage::Walking if !self.legs.is_moving() => {
                self.conclude(action.entity, action.verb.clone(), Some("there is no way to it".to_owned()));
                self.next();
            }
            Stage::Settling(until) if self.now >= until => match self.act(action.clone()) {
                Some(number) => self.stage = Stage::Asked(number),
                None => self.next(),
            },
            Stage::Asked(number)
                if self
                    .asked
                    .get(&number)
                    .is_none_or(|(when, ..)| self.now.since(*when) > REPLY_PATIENCE) =>
            {
                self.next();
            }
            Stage::Doing(_) if !is_timed(senses, action.entity, &action.verb) => self.next(),
            Stage::Doing(_) if senses.busy().is_some() => self.stage = Stage::Doing(self.now),
            Stage::Doing(until) if self.now >= until => self.next(),
            _ => {}
        }
        input
    }

    fn begin(&mut self, senses: &dyn Senses) {
        let Some(Action { entity, verb, .. }) = self.queue.front() else { return };
        let verb =
            senses.seen(*entity).filter(|_| *entity != senses.me()).and_then(|seen| seen.of.verb(verb));
        if let Some((Range::Within(metres), through)) = verb.map(|verb| (verb.range, verb.through)) {
            self.legs.head(self.now, Aim::InRange { entity: *entity, metres, through });
            self.stage = Stage::Walking;
        } else {
            self.legs.stop();
            self.stage = Stage::Settling(self.now);
        }
    }

    fn next(&mut self) {
        self.queue.pop_front();
        self.stage = Stage::Due;
    }

    fn conclude(&mut self, entity: EntityId, verb: String, refusal: Option<String>) {
        if [built_in::CANCEL, built_in::ANSWER].contains(&verb.as_str()) {
            return;
        }
        if refusal.is_some() {
            self.shunned.retain(|_, until| self.now < *until);
            self.shunned.insert((entity, verb.clone()), self.now + SHUNNED_FOR);
        }
        self.hear(News::Reply { entity, verb, refusal });
    }
}

/// A verb of something that is out of view may be.
fn is_timed(senses: &dyn Senses, entity: EntityId, verb: &str) -> bool {
    senses.type_of(entity).is_none_or(|of| of.verb(verb).is_some_and(|verb| verb.timed))
}
