//! Sees each request to an outside service through: hands out its attempts, backs off between them, and calls the
//! method that takes its answer.
//!
//! Only the request is stored. It goes in the commit that has its answer's effects, so that happens once, and a
//! restart before then makes the attempts afresh, under the same key.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::mem;
use std::time::Duration;

use dee_model::service::{ServiceCall, ServiceOutcome};
use dee_model::time::Time;
use dee_model::value::Value;
use rustc_hash::FxHashMap;

use crate::json;
use crate::limits::MAX_SERVICE_CALLS_IN_FLIGHT;
use crate::plain::without_markers;
use crate::runtime::Failure;
use crate::state::PendingServiceRequest;
use crate::transaction::{Handler, Transactions};

/// The wait after a first attempt. It doubles with each that follows, up to the longest.
const FIRST_BACKOFF: Duration = Duration::from_secs(1);
const MAX_BACKOFF: Duration = Duration::from_secs(60);
/// The longest `Retry-After` that is honoured.
const MAX_RETRY_AFTER: Duration = Duration::from_secs(3600);

/// One service's requests, by number, so that a slow service holds up no other.
#[derive(Default)]
struct ServiceQueue {
    ready: VecDeque<u64>,
    in_flight: BTreeSet<u64>,
}

#[derive(Default)]
pub(crate) struct ServiceRunner {
    /// How many attempts have been made at each request that is known here.
    attempts: FxHashMap<u64, u32>,
    /// Requests that wait for the next commit, and for the one that is being written.
    uncommitted: Vec<u64>,
    committing: Vec<u64>,
    queues: BTreeMap<String, ServiceQueue>,
    retries: BTreeSet<(Time, u64)>,
    answers: VecDeque<(u64, ServiceOutcome)>,
}

impl ServiceRunner {
    /// Stored requests wait for the first commit too, which fences out the process that this one replaces.
    pub(crate) fn restore(tx: &mut Transactions) -> Self {
        tx.state.borrow().services.iter().for_each(|(number, _)| tx.effects.services.push(number));
        Self::default()
    }

    pub(crate) fn apply_effects(&mut self, tx: &mut Transactions) {
        while let Some(number) = tx.effects.services.pop() {
            if tx.state.borrow().services.get(number).is_some() && !self.attempts.contains_key(&number) {
                self.attempts.insert(number, 0);
                self.uncommitted.push(number);
            }
        }
    }

    pub(crate) fn commit_taken(&mut self) {
        self.committing.append(&mut self.uncommitted);
    }

    pub(crate) fn commit_durable(&mut self, tx: &Transactions) {
        mem::take(&mut self.committing).into_iter().for_each(|number| self.enqueue(tx, number));
    }

    fn enqueue(&mut self, tx: &Transactions, number: u64) {
        if let Some(pending) = tx.state.borrow().services.get(number) {
            self.queues.entry(pending.request.service.clone()).or_default().ready.push_back(number);
        }
    }

    /// The attempts that can be made now.
    pub(crate) fn take_calls(&mut self, tx: &Transactions) -> Vec<ServiceCall> {
        let (state, mut calls) = (tx.state.borrow(), Vec::new());
        for (name, queue) in &mut self.queues {
            while queue.in_flight.len() < MAX_SERVICE_CALLS_IN_FLIGHT
                && let Some(id) = queue.ready.pop_front()
            {
                let Some((service, pending)) = state.schema().services.get(name).zip(state.services.get(id))
                else {
                    let reason = format!("the game no longer has the service \"{name}\"");
                    self.answers.push_back((id, ServiceOutcome::Failed(reason)));
                    continue;
                };
                queue.in_flight.insert(id);
                *self.attempts.entry(id).or_default() += 1;
                calls.push(ServiceCall { id, service: service.clone(), request: pending.request.clone() });
            }
        }
        calls
    }

    /// Takes an attempt's outcome, and either plans another or queues the answer.
    pub(crate) fn attempted(&mut self, tx: &mut Transactions, number: u64, outcome: ServiceOutcome) {
        let mut queues = self.queues.iter_mut();
        let Some(name) = queues.find_map(|(name, it)| it.in_flight.remove(&number).then_some(name)) else {
            return;
        };
        let allowed = tx.state.borrow().schema().services.get(name).map_or(0, |service| service.attempts);
        let made = self.attempts[&number];
        let least_wait = match outcome {
            ServiceOutcome::Replied { status: 408 | 429 | 500.., retry_after, .. } => {
                Some(retry_after.unwrap_or_default().min(MAX_RETRY_AFTER))
            }
            ServiceOutcome::Unreachable(_) => Some(Duration::ZERO),
            ServiceOutcome::Replied { .. } | ServiceOutcome::Failed(_) => None,
        };
        let Some(least_wait) = least_wait.filter(|_| made < allowed) else {
            return self.answers.push_back((number, outcome));
        };
        // The jitter keeps requests that failed together from coming back together.
        let jitter = 1.0 - (tx.next_seed() % 256) as f64 / 1024.0;
        let backoff = FIRST_BACKOFF.saturating_mul(2u32.saturating_pow(made - 1)).min(MAX_BACKOFF);
        self.retries.insert((tx.now() + backoff.mul_f64(jitter).max(least_wait), number));
    }

    pub(crate) fn next_due(&self, now: Time) -> Option<Time> {
        if self.answers.is_empty() { self.retries.first().map(|(due, _)| *due) } else { Some(now) }
    }

    /// Gives one answer to its method, or readies one request for its next attempt.
    pub(crate) fn step(&mut self, tx: &mut Transactions) {
        let Some((number, outcome)) = self.answers.pop_front() else {
            return self.retries.pop_first().into_iter().for_each(|(_, number)| self.enqueue(tx, number));
        };
        self.attempts.remove(&number);
        // It is removed first, so that it stays answered if its method fails.
        let pending = tx.change(|state| state.services.take(&mut state.undo, number));
        let Some(PendingServiceRequest { listener: Some((id, mut callback)), actor, .. }) = pending else {
            return;
        };
        if tx.state.borrow().entities.get(id).is_none() {
            return;
        }
        callback.args.insert(0, answer(outcome));
        let result = tx.run(Handler::Method(id, &callback.method), |runtime, lua| {
            let call = || runtime.classes.call_saved(lua, id, &callback.method, &callback.args);
            runtime.context.for_actor(actor, call)
        });
        if let (Err(Failure::Refused(reason)), Some(actor)) = (result, actor) {
            tx.tell(actor, &reason);
        }
    }
}

/// What a script is given: `{ ok, status, json, reason }`.
fn answer(outcome: ServiceOutcome) -> Value {
    let (status, json, reason) = match outcome {
        ServiceOutcome::Replied { status, json, .. } => {
            let reason = (!(200..300).contains(&status)).then(|| format!("the service answered {status}"));
            (Value::Integer(status.into()), json.map_or(Value::Nil, json::to_value), reason)
        }
        ServiceOutcome::Unreachable(reason) | ServiceOutcome::Failed(reason) => {
            (Value::Nil, Value::Nil, Some(without_markers(reason)))
        }
    };
    let ok = Value::Boolean(reason.is_none());
    let reason = reason.map_or(Value::Nil, Value::Text);
    Value::record([("ok", ok), ("status", status), ("json", json), ("reason", reason)])
}
