//! Runs players' scripts for the rules, one call at a time, within a share of this node's core.
//!
//! No two owners' scripts share a Lua state. The states are only a cache, since a call leaves nothing in one.

use std::collections::BTreeMap;
use std::time::Duration;

use dee_cluster_protocol::scripts::{
    MAX_SCRIPT_BYTES, MAX_SCRIPT_DEPTH, ScriptFailure, ScriptJob, ScriptOutcome, fits_script,
};
use dee_model::brains::BrainFiles;
use dee_model::ids::EntityId;
use dee_model::time::Time;
use dee_model::value::Value;
use dee_script::{ScriptError, UntrustedSandbox, work_done};

const NANOSECONDS_PER_INSTRUCTION: u64 = 5;
/// Scripts take at most one part in this many of the node's time, and creatures have the rest.
const TIME_SHARE: u64 = 5;
/// How far scripts may run ahead of that share.
const BURST: Duration = Duration::from_millis(25);
/// A call counts as at least this much of the share, which also bounds the answers that the rules must handle.
const MIN_CALL_COST: u64 = 40_000;
const NEW_SANDBOX_COST: u64 = 200_000;
const MAX_SANDBOXES: usize = 256;

struct CachedSandbox {
    sandbox: UntrustedSandbox,
    last_used: Time,
}

#[derive(Default)]
pub(crate) struct ScriptHost {
    /// The brain files, by path.
    libraries: BTreeMap<String, String>,
    /// By rank and owner. The rules send one job for an owner at a time.
    waiting: BTreeMap<(Time, EntityId), ScriptJob>,
    /// By owner and library.
    sandboxes: BTreeMap<(EntityId, String), CachedSandbox>,
    /// When the calls so far will have been paid for from the share.
    paid_at: Time,
    stopwatch: Option<fn() -> Duration>,
}

impl ScriptHost {
    pub(crate) fn set_stopwatch(&mut self, stopwatch: fn() -> Duration) {
        self.stopwatch = Some(stopwatch);
    }

    pub(crate) fn set_libraries(&mut self, brains: &BrainFiles) {
        self.libraries = brains.files.iter().cloned().collect();
        self.sandboxes.clear();
    }

    pub(crate) fn push(&mut self, job: ScriptJob) {
        self.waiting.insert((job.rank, job.owner), job);
    }

    /// The rules count these as lost when the link goes.
    pub(crate) fn forget_jobs(&mut self) {
        self.waiting.clear();
    }

    pub(crate) fn next_due(&self) -> Option<Time> {
        (!self.waiting.is_empty()).then(|| self.paid_at - BURST)
    }

    /// Runs the next job, if one is due, and gives its owner and outcome.
    pub(crate) fn run_next(&mut self, now: Time) -> Option<(EntityId, ScriptOutcome)> {
        self.next_due().filter(|due| *due <= now)?;
        let (_, job) = self.waiting.pop_first()?;
        let key = (job.owner, job.library.clone());
        let (sandbox, setup_cost) = match self.sandboxes.remove(&key) {
            Some(cached) => (Ok(cached.sandbox), 0),
            None => (self.new_sandbox(&job.library), NEW_SANDBOX_COST),
        };
        let outcome = match sandbox {
            Ok(sandbox) => {
                let outcome = self.call(&sandbox, &job);
                self.cache(key, CachedSandbox { sandbox, last_used: now });
                outcome
            }
            Err(reason) => ScriptOutcome { result: Err(failure(reason)), printed: Vec::new(), cost: 0 },
        };
        let cost = setup_cost + outcome.cost.max(MIN_CALL_COST);
        self.paid_at =
            self.paid_at.max(now) + Duration::from_nanos(cost * NANOSECONDS_PER_INSTRUCTION * TIME_SHARE);
        Some((job.owner, outcome))
    }

    fn new_sandbox(&self, library: &str) -> Result<UntrustedSandbox, String> {
        let source = self.libraries.get(library).ok_or_else(|| format!("the game has no {library}"))?;
        UntrustedSandbox::new(source)
            .map_err(|error| format!("{library} is not a library for scripts: {}", error.diagnostic))
    }

    fn call(&self, sandbox: &UntrustedSandbox, job: &ScriptJob) -> ScriptOutcome {
        let read_meters = || (work_done(), self.stopwatch.map(|read| read()).unwrap_or_default());
        let before = read_meters();
        let result =
            sandbox.call(&job.source, &job.input, job.seed).map_err(script_failure).and_then(sendable);
        let after = read_meters();
        let time_cost = after.1.saturating_sub(before.1).as_nanos() as u64 / NANOSECONDS_PER_INSTRUCTION;
        ScriptOutcome { result, printed: sandbox.take_printed(), cost: time_cost.max(after.0 - before.0) }
    }

    fn cache(&mut self, key: (EntityId, String), cached: CachedSandbox) {
        if self.sandboxes.len() >= MAX_SANDBOXES
            && let Some((oldest, _)) = self.sandboxes.iter().min_by_key(|(_, it)| it.last_used)
        {
            self.sandboxes.remove(&oldest.clone());
        }
        self.sandboxes.insert(key, cached);
    }
}

fn failure(reason: String) -> ScriptFailure {
    ScriptFailure { line: 0, reason, over_limit: false }
}

fn script_failure(error: ScriptError) -> ScriptFailure {
    let ScriptError { diagnostic, over_budget, .. } = error;
    ScriptFailure { line: diagnostic.line, reason: diagnostic.message, over_limit: over_budget }
}

fn sendable(value: Value) -> Result<Value, ScriptFailure> {
    if fits_script(&value) {
        return Ok(value);
    }
    Err(failure(format!("its result is over {MAX_SCRIPT_BYTES} bytes or {MAX_SCRIPT_DEPTH} tables deep")))
}
