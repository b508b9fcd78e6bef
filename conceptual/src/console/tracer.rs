//! Remembers the latest transactions, and records those of traced entities line by line.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::rc::Rc;
use std::time::Duration;

use bytes::Bytes;
use dee_protocol::client::Notice;
use dee_protocol::console::{Local, Moment, Recording, Refusal, RefusalKind, Transaction};
use dee_protocol::ids::EntityId;
use dee_protocol::time::Time;
use dee_script::{Frame, Glimpse, MAX_RECORDED_LINES, describe};
use smallvec::SmallVec;

use super::editing::text_file;
use super::missing;
use crate::Conceptual;
use crate::runtime::Failure;
use crate::state::{State, Step};

/// The transactions that are remembered, of all entities together.
const KEPT_TRANSACTIONS: usize = 16_384;
/// How many of its entities a transaction is remembered under, and how many of its steps are looked at for them.
const NOTED_ENTITIES: usize = 4;
const NOTED_STEPS: usize = 16;
const LISTED_TRANSACTIONS: usize = 50;

const MAX_TRACED: usize = 16;
/// A trace that someone has forgotten ends by itself.
const TRACE_LIFETIME: Duration = Duration::from_secs(900);
/// Recording is slow, so once a second has had this many lines the rest of it runs unrecorded.
const LINES_PER_SECOND: usize = 4000;
const KEPT_RECORDINGS: usize = 50;
const MAX_EFFECTS: usize = 200;

#[derive(Clone)]
struct Run {
    number: u64,
    time: Time,
    handler: Rc<str>,
    failure: Option<Box<str>>,
    entities: SmallVec<[EntityId; NOTED_ENTITIES]>,
}

struct Tape {
    run: Run,
    steps: Vec<Moment>,
    effects: Vec<String>,
    files: Vec<(String, Bytes)>,
}

#[derive(Default)]
pub(crate) struct Tracer {
    /// The actor of the verb that is about to run.
    pub(crate) actor: Option<EntityId>,
    latest: VecDeque<Run>,
    /// Until when each is traced.
    traced: BTreeMap<EntityId, Time>,
    tapes: VecDeque<Tape>,
    /// The second in which lines were last recorded, and how many.
    spent: (u64, usize),
}

impl Run {
    fn view(&self, recorded: bool) -> Transaction {
        let (handler, failure) = (self.handler.to_string(), self.failure.as_deref().map(str::to_owned));
        Transaction { number: self.number, time: self.time.seconds(), handler, failure, recorded }
    }
}

impl Tracer {
    pub(super) fn follows(&self, id: EntityId, now: Time) -> bool {
        self.traced.get(&id).is_some_and(|until| now < *until)
    }

    /// Whether the handler that is about to run is to be recorded.
    pub(crate) fn wants(&self, acting: Option<EntityId>, now: Time) -> bool {
        !self.traced.is_empty()
            && acting.into_iter().chain(self.actor).any(|id| self.follows(id, now))
            && (self.spent.0 != now.seconds() as u64 || self.spent.1 < LINES_PER_SECOND)
    }

    pub(super) fn transactions_of(&self, id: EntityId) -> Vec<Transaction> {
        let latest =
            self.latest.iter().rev().filter(|run| run.entities.contains(&id)).take(LISTED_TRANSACTIONS);
        let mut all: BTreeMap<_, _> = latest.map(|run| (run.number, run.view(false))).collect();
        let tapes = self.tapes.iter().filter(|tape| tape.run.entities.contains(&id));
        all.extend(tapes.map(|tape| (tape.run.number, tape.run.view(true))));
        all.into_values().rev().collect()
    }

    pub(super) fn recording(&self, number: u64) -> Result<Recording, Refusal> {
        let tape = self.tapes.iter().find(|tape| tape.run.number == number);
        let tape = tape.ok_or_else(|| {
            missing(format!("there is no recording {number}; only the last {KEPT_RECORDINGS} are kept"))
        })?;
        Ok(Recording {
            transaction: tape.run.view(true),
            steps: tape.steps.iter().take(MAX_RECORDED_LINES).cloned().collect(),
            cut_short: tape.steps.len() > MAX_RECORDED_LINES,
            effects: tape.effects.clone(),
            files: tape.files.iter().map(|(path, bytes)| text_file(path, bytes)).collect(),
        })
    }
}

pub(crate) fn locals(state: &State, locals: &[(String, Glimpse)]) -> Vec<Local> {
    let local = |(name, glimpse): &(String, Glimpse)| Local {
        name: name.clone(),
        value: match glimpse {
            Glimpse::Entity(id) => state.describe_with_id(*id),
            Glimpse::Text(text) => text.clone(),
        },
    };
    locals.iter().map(local).collect()
}

fn entity_of(step: &Step) -> Option<EntityId> {
    match *step {
        Step::Wrote { entity, .. } | Step::Edited { entity, .. } => Some(entity),
        Step::Spawned(id) | Step::Destroyed(id, _) | Step::Request(id, ..) | Step::Told(id, _) => Some(id),
        _ => None,
    }
}

/// What a step of a transaction that has just ended did. A field has the value that it ended with.
fn effect(state: &State, step: &Step) -> Option<String> {
    Some(match step {
        Step::Spawned(id) => format!("made {}", state.describe_with_id(*id)),
        Step::Destroyed(id, _) => format!("destroyed {}", state.describe_with_id(*id)),
        Step::Wrote { entity, slot, .. } | Step::Edited { entity, slot, .. } => {
            let (name, value) =
                (&state.blueprint(*entity)?.slots[*slot].name, state.read(*entity, *slot).ok()?);
            format!("set {name} of {} to {}", state.describe(*entity), describe(&value.at(state.now)))
        }
        Step::Timer(number, _) => {
            let timer = state.timers.get(*number)?;
            let (method, seconds) = (&timer.callback.method, timer.due.seconds_after(state.now));
            format!("set a timer for {method} of {}, in {seconds} s", state.describe(timer.entity))
        }
        Step::Request(id, ..) => format!("made a request of the body of {}", state.describe(*id)),
        Step::Told(id, notice) => {
            let (Notice::Tell(text) | Notice::Published { text, .. }) = &**notice;
            format!("told {} {}", state.describe(*id), describe(&text.as_str().into()))
        }
        _ => return None,
    })
}

impl Conceptual {
    pub(super) fn trace(&mut self, id: EntityId, on: bool) -> Result<(), Refusal> {
        let (state, traced) = (self.state.borrow(), &mut self.profile.tracer.traced);
        state.existing(id)?;
        traced.retain(|other, until| *other != id && state.now < *until && state.get(*other).is_some());
        if on && traced.len() >= MAX_TRACED {
            return Err(Refusal::new(
                RefusalKind::Conflict,
                format!("at most {MAX_TRACED} entities can be traced at once"),
            ));
        }
        traced.extend(on.then_some((id, state.now + TRACE_LIFETIME)));
        Ok(())
    }

    /// Notes a handler that has just run, while its steps are still there.
    pub(crate) fn note_run(
        &mut self,
        handler: Rc<str>,
        acting: Option<EntityId>,
        failure: Option<&Failure>,
        lines: Option<Vec<Frame>>,
    ) {
        let (state, tracer) = (self.state.borrow(), &mut self.profile.tracer);
        let mut entities = SmallVec::new();
        let touched = state.steps.iter().take(NOTED_STEPS).filter_map(entity_of);
        for id in acting.into_iter().chain(tracer.actor.take()).chain(touched) {
            if entities.len() < NOTED_ENTITIES && !entities.contains(&id) {
                entities.push(id);
            }
        }
        let failure = failure.map(|failure| match failure {
            Failure::Fault(fault) => fault.diagnostic.to_string().into(),
            refusal => refusal.to_string().into(),
        });
        // Numbers follow the clock, so that one from before a restart finds nothing after it.
        let number = tracer.latest.back().map_or(0, |last| last.number + 1).max(state.now.0);
        let run = Run { number, time: state.now, handler, failure, entities };
        if let Some(lines) = lines {
            let second = state.now.seconds() as u64;
            tracer.spent =
                (second, lines.len() + 1 + if tracer.spent.0 == second { tracer.spent.1 } else { 0 });
            let paths: BTreeSet<_> = lines.iter().map(|frame| &frame.file).collect();
            let files = paths
                .into_iter()
                .filter_map(|path| Some((path.clone(), self.history.live().get(path)?.clone())));
            let moment = |it: &Frame| Moment {
                file: it.file.clone(),
                line: it.line,
                depth: it.depth,
                locals: locals(&state, &it.locals),
            };
            let effects: indexmap::IndexSet<_> =
                state.steps.iter().take(MAX_EFFECTS).filter_map(|step| effect(&state, step)).collect();
            let (files, steps) = (files.collect(), lines.iter().map(moment).collect());
            tracer.tapes.push_back(Tape {
                run: run.clone(),
                steps,
                effects: effects.into_iter().collect(),
                files,
            });
            tracer.tapes.drain(..tracer.tapes.len().saturating_sub(KEPT_RECORDINGS));
        }
        if tracer.latest.len() == KEPT_TRANSACTIONS {
            tracer.latest.pop_front();
        }
        tracer.latest.push_back(run);
    }
}
