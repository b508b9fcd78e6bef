//! One creature or bot from round to round: when it thinks, and what becomes of a thought that fails.

use std::time::Duration;

use dee_admin_protocol::debugging::MindView;
use dee_model::brains::BrainFiles;
use dee_model::ids::EntityId;
use dee_model::input::Input;
use dee_model::time::Time;

use crate::actions::{News, Will};
use crate::lua::{BrainError, Library, MAX_MEMORY_BYTES, Psyche};
use crate::nav::Navigator;
use crate::senses::Senses;

/// How long a creature does not think after it has spent a whole budget, so that it cannot slow the others.
const REST_AFTER_OVERRUN: Duration = Duration::from_secs(2);
/// How long its brain's other creatures wait then, in case they are all about to do the same.
const BRAIN_REST: Duration = Duration::from_millis(40);
/// A memory is weighed less often as it grows, at about this much a thought, so that weighing stays cheap.
const BYTES_WEIGHED_PER_THOUGHT: usize = 16 << 10;
/// Lines that may wait to be taken. Past it, they are dropped.
const MAX_WAITING_LINES: usize = 1000;

/// Something that a brain has logged, or an error in it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LogLine {
    /// The brain's name.
    pub brain: String,
    /// An error has its file and line, and then its traceback on further lines.
    pub text: String,
    /// Whether it is an error.
    pub is_error: bool,
}

/// What all the minds on one thread share.
#[derive(Default)]
pub(crate) struct Faculty {
    pub(crate) navigator: Navigator,
    pub(crate) log: Vec<LogLine>,
    pub(crate) library: Option<Library>,
    files: BrainFiles,
    /// Counts libraries, so that a mind can tell that its own has been replaced.
    generation: u64,
}

impl Faculty {
    /// Replaces the brains, unless they are the same or cannot be loaded.
    pub(crate) fn load(&mut self, files: &BrainFiles, seed: u64, for_bots: bool) -> Result<(), BrainError> {
        if self.library.is_none() || self.files != *files {
            self.library = Some(Library::load(files, seed, for_bots)?);
            (self.files, self.generation) = (files.clone(), self.generation + 1);
        }
        Ok(())
    }

    pub(crate) fn note(&mut self, brain: &str, text: String, is_error: bool) {
        if self.log.len() < MAX_WAITING_LINES {
            self.log.push(LogLine { brain: brain.to_owned(), text, is_error });
        }
    }
}

pub(crate) struct Mind {
    pub(crate) will: Will,
    psyche: Option<Psyche>,
    /// The library's generation and the brain's name that `psyche` was made for.
    made_for: (u64, String),
    seed: u64,
    thoughts_until_weighing: usize,
    next_thought: Time,
    resting_until: Time,
}

impl Mind {
    pub(crate) fn new(seed: u64) -> Self {
        let (made_for, next_thought, resting_until) = Default::default();
        Self {
            will: Will::new(seed),
            psyche: None,
            made_for,
            seed,
            thoughts_until_weighing: 0,
            next_thought,
            resting_until,
        }
    }

    /// What it has in mind, for an operator.
    pub(crate) fn view(&self, entity: EntityId) -> MindView {
        MindView {
            entity,
            brain: self.made_for.1.clone(),
            state: self.psyche.as_ref().and_then(Psyche::state),
            queue: self.will.queue.iter().map(|action| (action.entity, action.verb.clone())).collect(),
            options: self.will.options.clone(),
        }
    }

    /// Whether a round could be passed over with no change.
    pub(crate) fn is_dormant(&self, now: Time, faculty: &Faculty) -> bool {
        self.will.is_idle()
            && self.will.news.is_empty()
            && now < self.next_thought
            && self.made_for.0 == faculty.generation
    }

    /// Thinks with this brain, if it is time to, and gives the round's input. `now` is on the navigator's clock.
    pub(crate) fn round(
        &mut self,
        now: Time,
        faculty: &mut Faculty,
        senses: &dyn Senses,
        brain: Option<&str>,
    ) -> Input {
        self.will.set_time(now);
        match brain {
            Some(brain) => self.ponder(now, faculty, senses, brain),
            None => self.will.news.clear(),
        }
        self.will.step(senses, &mut faculty.navigator)
    }

    fn ponder(&mut self, now: Time, faculty: &mut Faculty, senses: &dyn Senses, brain: &str) {
        if self.made_for.0 != faculty.generation || self.made_for.1 != brain {
            self.renew(now, faculty, brain);
        }
        for _ in 0..self.will.news.len() {
            if self.may_think(now) {
                let news = self.will.news.pop_front();
                self.think(now, faculty, senses, news);
            }
        }
        if now >= self.next_thought && self.may_think(now) {
            self.think(now, faculty, senses, None);
        }
    }

    /// Starts afresh, since old notes may not suit new code. What it was doing goes on until it thinks otherwise.
    fn renew(&mut self, now: Time, faculty: &mut Faculty, brain: &str) {
        self.made_for = (faculty.generation, brain.to_owned());
        let psyche = faculty.library.as_ref().map(|library| library.psyche(brain)).transpose();
        self.psyche = psyche.unwrap_or_else(|error| {
            faculty.note(brain, error.to_string(), true);
            None
        });
        // Each has its own phase, so that a herd does not think in one round.
        let phase = (self.seed.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 40) as f64 / (1 << 24) as f64;
        let interval = self.psyche.as_ref().map_or(Duration::ZERO, |psyche| psyche.brain.interval);
        (self.next_thought, self.resting_until) =
            (now + interval.min(Duration::from_millis(500)).mul_f64(phase), now);
    }

    fn may_think(&self, now: Time) -> bool {
        let is_rested =
            |psyche: &Psyche| psyche.brain.overran.get().is_none_or(|then| now.since(then) >= BRAIN_REST);
        now >= self.resting_until && self.psyche.as_ref().is_some_and(is_rested)
    }

    fn think(&mut self, now: Time, faculty: &mut Faculty, senses: &dyn Senses, news: Option<News>) {
        let (Some(library), Some(psyche)) = (&faculty.library, &self.psyche) else { return };
        if news.is_none() {
            // It keeps its phase, unless it has fallen a whole interval behind.
            let next = self.next_thought + psyche.brain.interval;
            self.next_thought = if next > now { next } else { now + psyche.brain.interval };
        }
        let outcome = library.think(psyche, senses, &mut self.will, news);
        let weight = (self.thoughts_until_weighing == 0).then(|| library.weigh_notes(psyche));
        self.thoughts_until_weighing = match weight {
            Some(bytes) => bytes.unwrap_or(0) / BYTES_WEIGHED_PER_THOUGHT,
            None => self.thoughts_until_weighing - 1,
        };
        for line in library.take_lines() {
            faculty.note(&psyche.brain.name, line, false);
        }
        if let Some(Err(notes)) = weight {
            let message =
                format!("me.{notes} has grown past {} MiB, and has been emptied", MAX_MEMORY_BYTES >> 20);
            faculty.note(&psyche.brain.name, psyche.brain.blame(message), true);
        }
        if let Err(lapse) = outcome {
            if lapse.over_budget {
                self.resting_until = now + REST_AFTER_OVERRUN;
                psyche.brain.overran.set(Some(now));
            }
            faculty.note(&psyche.brain.name, lapse.text, true);
        }
    }
}
