//! Group commit: the changes that are not yet durable, and the messages that wait for them.

use std::collections::BTreeSet;
use std::mem;
use std::time::Duration;

use dee_cluster_protocol::message::Message;
use dee_cluster_protocol::role::Outbox;
use dee_model::ids::{EntityId, NodeId, Term};
use dee_model::time::Time;
use dee_model::value::Value;
use dee_store::{Changes, Commit, EntityRow, RowKey, RowKind};

use super::backlog::Backlog;
use crate::state::State;

/// How long changes that nothing waits for, such as a moving body's position, wait to be grouped.
const ROUTINE_DELAY: Duration = Duration::from_millis(250);

/// The rules wait for the store once they have done this many instructions' work that it has not been given. A script
/// pays at least one for every two bytes that it writes, so a commit is at most 25 MB and one more transaction.
const MAX_UNCOMMITTED_WORK: u64 = 12_500_000;

/// Buffers are used again, or made as large as the last, up to these sizes. Growing one afresh copies all that is in it.
const MAX_SPARE_MESSAGES: usize = 2048;
const MAX_RESERVED_BYTES: usize = 256 << 10;

type Messages = Vec<(NodeId, Message)>;

/// A commit that the shell is writing.
struct InFlight {
    urgent: bool,
    messages: Messages,
}

#[derive(Default)]
pub(crate) struct Journal {
    changes: Changes,
    /// Rows to be stored as they are when the commit is taken.
    dirty: BTreeSet<RowKey>,
    /// Whether a message could depend on what has changed.
    urgent: bool,
    routine_deadline: Option<Time>,
    held: Messages,
    /// Messages that follow the field updates of the transactions that they report.
    replies: Messages,
    in_flight: Option<InFlight>,
    /// An empty buffer, which becomes `held` at the next commit.
    spare: Messages,
    /// The term that the store has once the last commit taken is durable.
    stored_term: Term,
    /// Likewise, the time.
    stored_time: Time,
    uncommitted_work: u64,
    /// Whether the next commit erases an account.
    needs_purge: bool,
}

impl Journal {
    pub(crate) fn new(stored_term: Term) -> Self {
        Self { stored_term, ..Self::default() }
    }

    pub(crate) fn changes(&mut self) -> &mut Changes {
        self.urgent = true;
        &mut self.changes
    }

    pub(crate) fn mark(&mut self, key: RowKey) {
        self.urgent = true;
        self.dirty.insert(key);
    }

    /// Marks a row whose change nothing waits for.
    pub(crate) fn mark_routine(&mut self, key: RowKey, now: Time) {
        self.routine_deadline.get_or_insert(now + ROUTINE_DELAY);
        self.dirty.insert(key);
    }

    /// Has everything so far committed at once, before any later message leaves.
    pub(crate) fn make_urgent(&mut self) {
        self.urgent = true;
    }

    pub(crate) fn request_purge(&mut self) {
        self.needs_purge = true;
    }

    pub(crate) fn take_purge_request(&mut self) -> bool {
        std::mem::take(&mut self.needs_purge)
    }

    /// Holds later messages until the store has seen this time.
    pub(crate) fn note_time(&mut self, now: Time) {
        self.urgent |= now > self.stored_time;
    }

    pub(crate) fn add_work(&mut self, instructions: u64) {
        self.uncommitted_work += if self.urgent { instructions } else { 0 };
    }

    /// Whether the next commit is large enough already.
    pub(crate) fn is_full(&self) -> bool {
        self.uncommitted_work >= MAX_UNCOMMITTED_WORK
    }

    /// Sends a message once everything before it is durable.
    pub(crate) fn send(&mut self, to: NodeId, message: impl Into<Message>) {
        self.held.push((to, message.into()));
    }

    /// Likewise, but after whatever else the same transactions cause to be sent.
    pub(crate) fn reply(&mut self, to: NodeId, message: impl Into<Message>) {
        self.replies.push((to, message.into()));
    }

    pub(crate) fn queue_replies(&mut self) {
        if self.held.is_empty() {
            mem::swap(&mut self.held, &mut self.replies);
        } else {
            self.held.append(&mut self.replies);
        }
    }

    /// Drops what was meant for a link that has closed, so that it does not arrive on the next.
    pub(crate) fn forget(&mut self, peer: NodeId) {
        let unconfirmed = self.in_flight.iter_mut().map(|in_flight| &mut in_flight.messages);
        for messages in unconfirmed.chain([&mut self.held, &mut self.replies]) {
            messages.retain(|(to, _)| *to != peer);
        }
    }

    pub(crate) fn has_free_messages(&self) -> bool {
        !self.urgent && self.held.len() + self.replies.len() > 0
    }

    /// Sends what waits for no new commit, or puts it behind the one in flight.
    pub(crate) fn release(&mut self, out: &mut Outbox) {
        match &mut self.in_flight {
            _ if self.urgent => {}
            Some(in_flight) if in_flight.urgent => in_flight.messages.append(&mut self.held),
            _ => self.held.drain(..).for_each(|(to, message)| out.send(to, message)),
        }
    }

    pub(crate) fn committed(&mut self, out: &mut Outbox) {
        self.spare = self.in_flight.take().expect("`committed` follows `take_commit`").messages;
        self.spare.drain(..).for_each(|(to, message)| out.send(to, message));
        self.spare.shrink_to(MAX_SPARE_MESSAGES);
    }

    /// Closes the group of transactions so far. `store_session_row` writes the rows that are not in the state.
    pub(crate) fn take_commit(
        &mut self,
        state: &State,
        backlog: &mut Backlog,
        term: Term,
        store_session_row: impl Fn(RowKey, &mut Changes),
    ) -> Commit {
        let mut changes = mem::take(&mut self.changes);

        for key @ RowKey(kind, first, second) in mem::take(&mut self.dirty) {
            let id = EntityId(first);
            match kind {
                RowKind::Entity => changes.put(key, entity_row(state, id)),
                RowKind::Body => match state.entities.body(id) {
                    Some(body) => changes.put_bytes(key, |row| body.write_row(row)),
                    None => changes.put(key, None::<()>),
                },
                RowKind::Request => changes.put(key, state.requests.get(id, second)),
                RowKind::Timer => changes.put(key, state.timers.get(first)),
                RowKind::Account | RowKind::Notice => store_session_row(key, &mut changes),
                RowKind::Numbering
                | RowKind::Version
                | RowKind::Folder
                | RowKind::Placement
                | RowKind::Blob
                | RowKind::LiveContent => {
                    unreachable!("a change of content writes its own rows")
                }
                _ => state.save_row(key, &mut changes),
            }
        }
        backlog.store(&mut changes);
        changes.put(RowKey(RowKind::Clock, 0, 0), Some(state.now));

        (self.stored_time, self.uncommitted_work) = (state.now, 0);
        let urgent = mem::take(&mut self.urgent) || !self.held.is_empty();
        let messages = mem::replace(&mut self.held, mem::take(&mut self.spare));
        self.in_flight = Some(InFlight { urgent, messages });
        self.changes = Changes::with_capacity(changes.bytes().next_power_of_two().min(MAX_RESERVED_BYTES));
        self.routine_deadline = None;

        Commit { follows: mem::replace(&mut self.stored_term, term), term, changes }
    }

    pub(crate) fn is_idle(&self) -> bool {
        let unconfirmed = self.in_flight.as_ref().is_some_and(|in_flight| in_flight.urgent);
        !self.urgent && !unconfirmed && self.held.is_empty() && self.replies.is_empty()
    }

    pub(crate) fn deadline(&self) -> Option<Time> {
        self.routine_deadline.filter(|_| self.in_flight.is_none())
    }

    pub(crate) fn is_due(&self, now: Time) -> bool {
        self.in_flight.is_none()
            && (self.urgent || self.routine_deadline.is_some_and(|deadline| deadline <= now))
    }
}

fn entity_row(state: &State, id: EntityId) -> Option<EntityRow<Vec<(&str, &Value)>>> {
    let (entity, blueprint) = (state.entities.get(id), state.entities.blueprint(id));
    // A field that the class does not declare is one that a rollback has hidden.
    let saved =
        |name: &str| blueprint.and_then(|blueprint| blueprint.slot(name)).is_none_or(|slot| slot.field.save);
    let fields = entity.map(|entity| entity.fields.iter().map(|(name, value)| (&**name, value)));
    Some(EntityRow {
        entity_type: state.entities.type_of(id)?,
        world: entity.map(|entity| entity.home).unwrap_or_default(),
        name: state.entities.name_of(id).map(|name| name.to_string()),
        fields: fields.map(|fields| fields.filter(|(name, _)| saved(name)).collect()),
    })
}
