//! Group commit: the changes that are not yet durable, and the messages that wait for them.

use std::collections::BTreeSet;
use std::mem;
use std::time::Duration;

use dee_cluster_protocol::message::Message;
use dee_cluster_protocol::role::Outbox;
use dee_model::ids::{EntityId, NodeId, Term};
use dee_model::time::Time;
use dee_model::value::Value;

use crate::Conceptual;
use crate::state::State;
use dee_store::{Changes, Commit, EntityRow, Kind, RowKey};

/// How long changes that nothing waits for, such as a moving body's position, wait to be grouped.
const ROUTINE_DELAY: Duration = Duration::from_millis(250);

/// The rules wait for the store once they have done this many instructions' work that it has not been given. A script
/// pays at least one for every two bytes that it writes, so a commit is at most 25 MB and one more transaction.
const MAX_UNCOMMITTED_WORK: u64 = 12_500_000;

type Messages = Vec<(NodeId, Message)>;

/// A commit that the shell is writing.
struct Flight {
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
    flight: Option<Flight>,
    /// The term that the store has once the last commit taken is durable.
    stored_term: Term,
    /// Likewise, the time.
    stored_time: Time,
    uncommitted_work: u64,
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
    pub(crate) fn hurry(&mut self) {
        self.urgent = true;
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

    pub(crate) fn gather(&mut self) {
        self.held.append(&mut self.replies);
    }

    /// Drops what was meant for a link that has closed, so that it does not arrive on the next.
    pub(crate) fn forget(&mut self, peer: NodeId) {
        let flying = self.flight.iter_mut().map(|flight| &mut flight.messages);
        for messages in flying.chain([&mut self.held, &mut self.replies]) {
            messages.retain(|(to, _)| *to != peer);
        }
    }

    pub(crate) fn has_free_messages(&self) -> bool {
        !self.urgent && self.held.len() + self.replies.len() > 0
    }

    /// Sends what waits for no new commit, or puts it behind the one in flight.
    pub(crate) fn release(&mut self, out: &mut Outbox) {
        match &mut self.flight {
            _ if self.urgent => {}
            Some(flight) if flight.urgent => flight.messages.append(&mut self.held),
            _ => self.held.drain(..).for_each(|(to, message)| out.send(to, message)),
        }
    }

    pub(crate) fn landed(&mut self, out: &mut Outbox) {
        let flight = self.flight.take().expect("`committed` follows `take_commit`");
        flight.messages.into_iter().for_each(|(to, message)| out.send(to, message));
    }

    pub(crate) fn is_idle(&self) -> bool {
        let flying = self.flight.as_ref().is_some_and(|flight| flight.urgent);
        !self.urgent && !flying && self.held.is_empty() && self.replies.is_empty()
    }

    pub(crate) fn deadline(&self) -> Option<Time> {
        self.routine_deadline.filter(|_| self.flight.is_none())
    }

    pub(crate) fn is_due(&self, now: Time) -> bool {
        self.flight.is_none()
            && (self.urgent || self.routine_deadline.is_some_and(|deadline| deadline <= now))
    }
}

impl Conceptual {
    /// Closes the group of transactions so far.
    pub(crate) fn seal(&mut self) -> Commit {
        let mut changes = mem::take(&mut self.journal.changes);
        self.archive.commit_taken(&self.history);
        let state = self.state.borrow();
        for key @ RowKey(kind, first, second) in mem::take(&mut self.journal.dirty) {
            let id = EntityId(first);
            match kind {
                Kind::Entity => changes.put(key, entity_row(&state, id)),
                Kind::Body => changes.put(key, state.body(id)),
                Kind::Request => changes.put(key, state.requests.get(&(id, second))),
                Kind::Timer => changes.put(key, state.timers.get(first)),
                Kind::Account => changes.put(key, self.sessions.account(id)),
                Kind::Notice => changes.put(key, self.sessions.notice(id, second)),
                Kind::Numbering
                | Kind::Version
                | Kind::Folder
                | Kind::Placement
                | Kind::Blob
                | Kind::LiveContent => {
                    unreachable!("a change of content writes its own rows")
                }
                _ => state.store_entry(key, &mut changes),
            }
        }
        self.backlog.store(&mut changes);
        changes.put(RowKey(Kind::Clock, 0, 0), Some(state.now));
        let journal = &mut self.journal;
        (journal.stored_time, journal.uncommitted_work) = (state.now, 0);
        let urgent = mem::take(&mut journal.urgent) || !journal.held.is_empty();
        journal.flight = Some(Flight { urgent, messages: mem::take(&mut journal.held) });
        journal.routine_deadline = None;
        let term = self.custody.term;
        Commit { follows: mem::replace(&mut journal.stored_term, term), term, changes }
    }
}

fn entity_row(state: &State, id: EntityId) -> Option<EntityRow<Vec<(&str, &Value)>>> {
    let (entity, blueprint) = (state.get(id), state.blueprint(id));
    // A field that the class does not declare is one that a rollback has hidden.
    let saved =
        |name: &str| blueprint.and_then(|blueprint| blueprint.slot(name)).is_none_or(|slot| slot.field.save);
    let fields = entity.map(|entity| entity.fields.iter().map(|(name, value)| (&**name, value)));
    Some(EntityRow {
        entity_type: state.type_of(id)?,
        world: entity.map(|entity| entity.home).unwrap_or_default(),
        name: state.name_of(id).map(|name| name.to_string()),
        fields: fields.map(|fields| fields.filter(|(name, _)| saved(name)).collect()),
    })
}
