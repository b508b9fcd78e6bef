//! Sends the calls of players' scripts to brain nodes, charges their owners, and calls the methods that take the answers.
//!
//! A call changes nothing by itself, so one that is lost with a node, or with the rules, can simply be made again.

use std::collections::{BTreeMap, VecDeque};
use std::mem;

use dee_admin_protocol::accounts::ScriptOwner;
use dee_cluster_protocol::message::ToGateway;
use dee_cluster_protocol::scripts::{ScriptJob, ScriptOutcome};
use dee_model::ids::{EntityId, NodeId};
use dee_model::time::Time;
use dee_model::value::{Key, Value};

use crate::plain::without_markers;
use crate::state::{ScriptCall, State};
use crate::transaction::Transactions;

#[derive(Default)]
pub(crate) struct ScriptRunner {
    nodes: Vec<NodeId>,
    /// The node that has each owner's call.
    sent: BTreeMap<EntityId, NodeId>,
    /// By owner. A call with no outcome was lost.
    answers: VecDeque<(EntityId, Option<ScriptOutcome>)>,
}

impl ScriptRunner {
    pub(crate) fn add_brain_node(&mut self, node: NodeId) {
        self.nodes.push(node);
    }

    pub(crate) fn link_down(&mut self, peer: NodeId) {
        self.nodes.retain(|node| *node != peer);
        self.answers
            .extend(self.sent.extract_if(.., |_, node| *node == peer).map(|(owner, _)| (owner, None)));
    }

    pub(crate) fn receive(&mut self, from: NodeId, owner: EntityId, outcome: ScriptOutcome) {
        if self.sent.get(&owner) == Some(&from) {
            self.sent.remove(&owner);
            self.answers.push_back((owner, Some(outcome)));
        }
    }

    /// Without a brain node, calls wait for one.
    pub(crate) fn next_due(&self, tx: &Transactions) -> Option<Time> {
        if !self.answers.is_empty() {
            return Some(tx.now());
        }
        tx.state.borrow().script_calls.next_unsent().filter(|_| !self.nodes.is_empty())
    }

    /// Sends one call or, if none is due, gives one answer to its method.
    pub(crate) fn step(&mut self, tx: &mut Transactions) {
        let is_call_due = tx.state.borrow().script_calls.next_unsent().is_some_and(|due| due <= tx.now());
        if is_call_due && !self.nodes.is_empty() {
            self.send_next(tx);
        } else if let Some((owner, outcome)) = self.answers.pop_front() {
            answer(tx, owner, outcome);
        }
    }

    fn send_next(&mut self, tx: &mut Transactions) {
        let (now, seed) = (tx.now(), tx.next_seed());
        let mut state = tx.state.borrow_mut();
        let Some((call, rank)) = state.script_calls.take_unsent(now) else { return };
        let (owner, library) = (call.owner, mem::take(&mut call.library));
        let (source, input) = (mem::take(&mut call.source), mem::take(&mut call.input));
        // An owner keeps to one node, which then has its Lua state ready.
        let node = self.nodes[(owner.0 % self.nodes.len() as u64) as usize];
        self.sent.insert(owner, node);
        let job = ScriptJob { owner, library, source, input, seed, rank };
        tx.journal.send(node, ToGateway::RunScript(Box::new(job)));
    }
}

/// The owners who have lately made a call, the costliest first.
pub(crate) fn owners(state: &State) -> Vec<ScriptOwner> {
    let describe = |(owner, instructions, budget_left): (EntityId, u64, f64)| {
        state.entities.get(owner)?;
        let account = state.entities.account_of(owner).map(str::to_owned);
        Some(ScriptOwner { id: owner.0, account, instructions, budget_left })
    };
    state.script_calls.costliest(state.now).into_iter().filter_map(describe).collect()
}

fn answer(tx: &mut Transactions, owner: EntityId, outcome: Option<ScriptOutcome>) {
    let (now, mut state) = (tx.now(), tx.state.borrow_mut());
    let Some(ScriptCall { fee, listener: (id, mut callback), .. }) = state.script_calls.finish(owner) else {
        return;
    };
    let reply = match outcome {
        Some(outcome) => {
            let is_exhausted = state.script_calls.charge(now, owner, outcome.cost.saturating_add(fee));
            reply(outcome, is_exhausted)
        }
        None => Value::record([("status", "lost".into()), ("printed", Value::list([]))]),
    };
    let exists = state.entities.get(id).is_some();
    drop(state);
    if exists {
        callback.args.insert(0, reply);
        _ = tx.call_method(id, &callback.method, &callback.args);
    }
}

/// What the method is given: `{ status, value, line, reason, printed, instructions, exhausted }`.
fn reply(outcome: ScriptOutcome, is_exhausted: bool) -> Value {
    let mut entries = match outcome.result {
        Ok(value) => vec![("status", "ok".into()), ("value", value)],
        Err(failure) => vec![
            ("status", if failure.over_limit { "stopped" } else { "error" }.into()),
            ("line", if failure.line == 0 { Value::Nil } else { Value::Integer(failure.line.into()) }),
            ("reason", Value::Text(failure.reason)),
        ],
    };
    entries.push(("printed", Value::list(outcome.printed.into_iter().map(Value::Text))));
    entries.push(("instructions", Value::Integer(outcome.cost as i64)));
    entries.push(("exhausted", Value::Boolean(is_exhausted)));
    as_outside_data(Value::record(entries))
}

/// A script is no more able than a client to write one of the engine's messages, or to name an entity.
fn as_outside_data(value: Value) -> Value {
    let entry = |(key, value)| match key {
        Key::Text(text) => Some((Key::Text(without_markers(text)), as_outside_data(value))),
        Key::Entity(_) => None,
        key => Some((key, as_outside_data(value))),
    };
    match value {
        Value::Text(text) => Value::Text(without_markers(text)),
        Value::Table(table) => Value::Table(table.into_iter().filter_map(entry).collect()),
        Value::Entity(_) | Value::Drift(_) => Value::Boolean(false),
        plain => plain,
    }
}
