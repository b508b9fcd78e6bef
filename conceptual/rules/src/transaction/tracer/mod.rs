//! Remembers the latest transactions, and keeps those of traced entities, line by line.

mod effects;

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::rc::Rc;
use std::time::Duration;

use bytes::Bytes;
use dee_admin_protocol::debugging::{LocalVariable, RecordedStep, Recording, TransactionSummary};
use dee_admin_protocol::{AdminError, AdminErrorKind};
use dee_model::ids::EntityId;
use dee_model::time::Time;
use dee_script::{Frame, MAX_RECORDED_LINES, ValuePreview};
use smallvec::SmallVec;

use self::effects::{effects, entities_of};
use crate::admin_errors::{missing, text_file};
use crate::runtime::Failure;
use crate::state::State;

/// The transactions that are remembered of all entities together, and the most ids that those may hold.
const KEPT_TRANSACTIONS: usize = 16_384;
const KEPT_IDS: usize = 8 * KEPT_TRANSACTIONS;
/// How many of those are listed for one entity.
const LISTED_TRANSACTIONS: usize = 50;

const MAX_TRACED: usize = 16;
/// A trace that someone has forgotten ends by itself.
const TRACE_LIFETIME: Duration = Duration::from_secs(900);
/// What each trace keeps, so that a busy entity does not push out a quiet one's.
const TRANSACTIONS_PER_TRACE: usize = 500;
const LINES_PER_TRACE: usize = 20_000;
const CALLERS_PER_TRACE: usize = 256;
/// Recording is slow, so once a second has had this many lines the rest of it runs unrecorded.
const LINES_PER_SECOND: usize = 4000;

#[derive(Clone)]
struct HandlerRun {
    number: u64,
    time: Time,
    handler: Rc<str>,
    failure: Option<Box<str>>,
}

struct LineRecording {
    steps: Vec<RecordedStep>,
    effects: Vec<String>,
    files: Vec<(String, Bytes)>,
}

/// One entity's transactions since it was traced. They stay after the trace ends, until its place is needed.
#[derive(Default)]
struct Trace {
    until: Time,
    runs: VecDeque<(HandlerRun, Option<Rc<LineRecording>>)>,
    lines: usize,
    /// The other entities whose handlers have involved it.
    callers: BTreeSet<EntityId>,
}

/// The lines that have been recorded in one second.
#[derive(Default)]
struct LineBudget {
    second: u64,
    spent: usize,
}

#[derive(Default)]
pub(crate) struct Tracer {
    /// The actor of the verb that is about to run.
    actor: Option<EntityId>,
    /// The live content's files, which recordings quote.
    sources: BTreeMap<String, Bytes>,
    /// Each with its entities, in order of id.
    latest: VecDeque<(HandlerRun, SmallVec<[EntityId; 4]>)>,
    ids_in_latest: usize,
    last_number: u64,
    traces: BTreeMap<EntityId, Trace>,
    /// Only its end shows whom a handler involves, so any is recorded while a trace lasts. Those that are unlikely to
    /// matter have a budget of their own, which a busy world can use up without harm to the others.
    likely: LineBudget,
    unlikely: LineBudget,
}

impl HandlerRun {
    fn view(&self, recorded: bool) -> TransactionSummary {
        let (handler, failure) = (self.handler.to_string(), self.failure.as_deref().map(str::to_owned));
        TransactionSummary { number: self.number, time: self.time.seconds(), handler, failure, recorded }
    }
}

impl Trace {
    fn push(&mut self, run: HandlerRun, recording: Option<Rc<LineRecording>>) {
        let lines =
            |recording: Option<&Rc<LineRecording>>| recording.map_or(0, |recording| recording.steps.len());
        self.lines += lines(recording.as_ref());
        self.runs.push_back((run, recording));
        if self.runs.len() > TRANSACTIONS_PER_TRACE {
            self.lines -= lines(self.runs.pop_front().and_then(|(_, recording)| recording).as_ref());
        }
        let mut oldest = self.runs.iter_mut();
        while self.lines > LINES_PER_TRACE
            && let Some((_, recording)) = oldest.next()
        {
            self.lines -= lines(recording.take().as_ref());
        }
    }
}

impl LineBudget {
    fn spent_at(&self, now: Time) -> usize {
        if self.second == now.seconds() as u64 { self.spent } else { 0 }
    }

    fn spend(&mut self, lines: usize, now: Time) {
        *self = Self { second: now.seconds() as u64, spent: self.spent_at(now) + lines + 1 };
    }
}

impl Tracer {
    pub(crate) fn set_sources(&mut self, sources: BTreeMap<String, Bytes>) {
        self.sources = sources;
    }

    /// Names the actor of the verb that is about to run.
    pub(crate) fn set_actor(&mut self, actor: EntityId) {
        self.actor = Some(actor);
    }

    pub(crate) fn is_tracing(&self, id: EntityId, now: Time) -> bool {
        self.traces.get(&id).is_some_and(|trace| now < trace.until)
    }

    fn running(&self, now: Time) -> impl Iterator<Item = (EntityId, &Trace)> {
        self.traces.iter().filter(move |(_, trace)| now < trace.until).map(|(id, trace)| (*id, trace))
    }

    fn is_likely(&self, acting: Option<EntityId>, now: Time) -> bool {
        acting.is_none_or(|acting| {
            self.running(now)
                .any(|(id, trace)| id == acting || Some(id) == self.actor || trace.callers.contains(&acting))
        })
    }

    /// Whether the handler that is about to run is to be recorded.
    pub(crate) fn wants(&self, acting: Option<EntityId>, now: Time) -> bool {
        let budget = || if self.is_likely(acting, now) { &self.likely } else { &self.unlikely };
        self.running(now).next().is_some() && budget().spent_at(now) < LINES_PER_SECOND
    }

    pub(crate) fn transactions_of(&self, id: EntityId) -> Vec<TransactionSummary> {
        let latest = self.latest.iter().rev().filter(|(_, entities)| entities.binary_search(&id).is_ok());
        let mut all: BTreeMap<_, _> =
            latest.take(LISTED_TRANSACTIONS).map(|(run, _)| (run.number, run.view(false))).collect();
        let listed = all.keys().copied().collect::<BTreeSet<_>>();
        for (traced, trace) in &self.traces {
            let runs = trace.runs.iter().filter(|(run, recording)| {
                if listed.contains(&run.number) { recording.is_some() } else { *traced == id }
            });
            all.extend(runs.map(|(run, recording)| (run.number, run.view(recording.is_some()))));
        }
        all.into_values().rev().collect()
    }

    pub(crate) fn recording(&self, number: u64) -> Result<Recording, AdminError> {
        let mut runs = self.traces.values().flat_map(|trace| &trace.runs);
        let found = runs
            .find_map(|(run, recording)| Some((run, recording.as_ref().filter(|_| run.number == number)?)));
        let (run, recording) = found.ok_or_else(|| {
            missing(format!("there is no recording {number}; a trace keeps only its latest, until a restart"))
        })?;
        Ok(Recording {
            transaction: run.view(true),
            steps: recording.steps.iter().take(MAX_RECORDED_LINES).cloned().collect(),
            cut_short: recording.steps.len() > MAX_RECORDED_LINES,
            effects: recording.effects.clone(),
            files: recording.files.iter().map(|(path, bytes)| text_file(path, bytes)).collect(),
        })
    }

    pub(crate) fn start(&mut self, id: EntityId, state: &State) -> Result<(), AdminError> {
        if self.traces.len() >= MAX_TRACED && !self.traces.contains_key(&id) {
            let ended = self
                .traces
                .iter()
                .filter(|(id, it)| it.until <= state.now || state.entities.get(**id).is_none());
            let oldest = ended.min_by_key(|(_, trace)| trace.until).map(|(id, _)| *id).ok_or_else(|| {
                AdminError::new(
                    AdminErrorKind::Conflict,
                    format!("at most {MAX_TRACED} entities can be traced at once"),
                )
            })?;
            self.traces.remove(&oldest);
        }
        self.traces.entry(id).or_default().until = state.now + TRACE_LIFETIME;
        Ok(())
    }

    pub(crate) fn stop(&mut self, id: EntityId, now: Time) {
        self.traces.entry(id).and_modify(|trace| trace.until = trace.until.min(now));
    }

    /// Notes a handler that has just run, while its steps are still there.
    pub(crate) fn record(
        &mut self,
        state: &State,
        handler: Rc<str>,
        acting: Option<EntityId>,
        failure: Option<&Failure>,
        lines: Option<Vec<Frame>>,
    ) {
        let now = state.now;
        if let Some(lines) = &lines {
            let budget = if self.is_likely(acting, now) { &mut self.likely } else { &mut self.unlikely };
            budget.spend(lines.len(), now);
        }
        let changed = state.undo.iter().flat_map(|step| entities_of(state, step));
        let called = entities_in(lines.as_deref().unwrap_or_default(), failure.is_some());
        let mut entities = SmallVec::<[EntityId; 4]>::new();
        for id in acting.into_iter().chain(self.actor.take()).chain(changed).chain(called) {
            // Most steps repeat the last one's entity, and the usual transaction then needs no allocation.
            if !entities.iter().rev().take(4).any(|other| *other == id) {
                entities.push(id);
            }
        }
        if entities.is_empty() {
            return;
        }
        entities.sort_unstable();
        entities.dedup();
        entities.shrink_to_fit();
        let failure = failure.map(|failure| match failure {
            Failure::Fault(fault) => fault.diagnostic.to_string().into(),
            refusal => refusal.to_string().into(),
        });
        // Numbers follow the clock, so that one from before a restart finds nothing after it.
        self.last_number = (self.last_number + 1).max(now.0);
        let run = HandlerRun { number: self.last_number, time: now, handler, failure };
        let running = self.running(now).map(|(id, _)| id);
        let traced = Vec::from_iter(running.filter(|id| entities.binary_search(id).is_ok()));
        let recording = lines.filter(|_| !traced.is_empty()).map(|lines| {
            let paths: BTreeSet<_> = lines.iter().map(|frame| &frame.file).collect();
            let files =
                paths.into_iter().filter_map(|path| Some((path.clone(), self.sources.get(path)?.clone())));
            let moment = |it: &Frame| RecordedStep {
                file: it.file.clone(),
                line: it.line,
                depth: it.depth,
                locals: locals(state, &it.locals),
            };
            let effects = effects(state, |id| traced.contains(&id));
            Rc::new(LineRecording {
                steps: lines.iter().map(moment).collect(),
                effects,
                files: files.collect(),
            })
        });
        for (_, trace) in self.traces.iter_mut().filter(|(id, _)| traced.contains(id)) {
            trace.push(run.clone(), recording.clone());
            trace.callers.extend(acting.filter(|_| trace.callers.len() < CALLERS_PER_TRACE));
        }
        self.remember(run, entities);
    }

    fn remember(&mut self, run: HandlerRun, entities: SmallVec<[EntityId; 4]>) {
        self.ids_in_latest += entities.len();
        self.latest.push_back((run, entities));
        while self.latest.len() > KEPT_TRANSACTIONS || self.ids_in_latest > KEPT_IDS {
            self.ids_in_latest -= self.latest.pop_front().map_or(0, |(_, entities)| entities.len());
        }
    }
}

pub(crate) fn locals(state: &State, locals: &[(String, ValuePreview)]) -> Vec<LocalVariable> {
    let local = |(name, glimpse): &(String, ValuePreview)| LocalVariable {
        name: name.clone(),
        value: match glimpse {
            ValuePreview::Entity(id) => state.entities.describe_with_id(*id),
            ValuePreview::Text(text) => text.clone(),
        },
    };
    locals.iter().map(local).collect()
}

/// The entities whose methods a recorded handler ran. One that failed has no steps left to show what it changed, so
/// every entity that it had in hand counts.
fn entities_in(lines: &[Frame], failed: bool) -> impl Iterator<Item = EntityId> {
    lines.iter().flat_map(|frame| &frame.locals).filter_map(move |(name, glimpse)| match glimpse {
        ValuePreview::Entity(id) if failed || name == "self" => Some(*id),
        _ => None,
    })
}
