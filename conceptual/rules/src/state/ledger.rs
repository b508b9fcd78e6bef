//! Ledgers: tables of rows that only some entities need, so that the rest pay nothing for them.
//!
//! A change to one is undone with its transaction, and otherwise stored under its [`RowKind`].

use std::collections::{BTreeMap, BTreeSet};

use dee_model::ids::EntityId;
use dee_model::time::Time;
use dee_model::wire;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{State, Step};
use crate::accounts::Roster;
use dee_store::{Changes, RowKey, RowKind};

/// A row's place in its ledger.
pub(crate) type EntryKey = (u64, u64);

/// A row of a ledger.
pub(crate) trait Entry: Serialize + DeserializeOwned + 'static {
    /// Whether its key begins with an entity, which takes it along when it is destroyed.
    const OF_ENTITY: bool = true;

    /// Adds it to the indexes that are kept of its ledger, or takes it out of them.
    fn index(&self, _state: &mut State, _key: EntryKey, _present: bool) {}

    /// Follows any change at this key, an undone or a restored one too.
    fn changed(_state: &mut State, _key: EntryKey) {}

    /// When the rules must next look at it.
    fn due(&self) -> Option<Time> {
        None
    }

    /// Whether one from the store refers only to what is there.
    fn fits(&self, _state: &State, _key: EntryKey) -> bool {
        true
    }
}

/// An entry that [`Ledgers`] has a table for.
pub(crate) trait Kept: Entry {
    const KIND: RowKind;
    fn rows(ledgers: &Ledgers) -> &BTreeMap<EntryKey, Self>;
    fn rows_mut(ledgers: &mut Ledgers) -> &mut BTreeMap<EntryKey, Self>;
}

macro_rules! ledgers {
    ($($field:ident: $entry:ty => $kind:ident,)*) => {
        #[derive(Default)]
        pub(crate) struct Ledgers {
            $($field: BTreeMap<EntryKey, $entry>,)*
            agenda: BTreeSet<(Time, RowKey)>,
            roster: Roster,
        }

        $(impl Kept for $entry {
            const KIND: RowKind = RowKind::$kind;
            fn rows(ledgers: &Ledgers) -> &BTreeMap<EntryKey, Self> {
                &ledgers.$field
            }
            fn rows_mut(ledgers: &mut Ledgers) -> &mut BTreeMap<EntryKey, Self> {
                &mut ledgers.$field
            }
        })*

        impl State {
            /// Logs a ledger's row as it is now.
            pub(crate) fn store_entry(&self, key @ RowKey(kind, first, second): RowKey, to: &mut Changes) {
                match kind {
                    $(RowKind::$kind => to.put(key, self.entry::<$entry>((first, second))),)*
                    _ => unreachable!("no ledger has rows of the kind {kind:?}"),
                }
            }

            /// Takes in a ledger's row from the store; nothing if it is malformed or does not fit.
            pub(crate) fn restore_entry(&mut self, RowKey(kind, first, second): RowKey, row: &[u8]) -> Option<()> {
                match kind {
                    $(RowKind::$kind => self.restore_as::<$entry>((first, second), row),)*
                    _ => None,
                }
            }

            /// Removes an entity's rows from every ledger.
            pub(super) fn strike_off(&mut self, id: EntityId) {
                $(if <$entry>::OF_ENTITY {
                    self.strike::<$entry>(id.0);
                })*
            }
        }
    };
}

ledgers! {
    holders: super::holding::Held => Holder,
    looks: dee_model::look::Look => Look,
    playings: super::looks::Played => Playback,
    doings: super::doings::Doing => TimedVerb,
    cooldowns: super::doings::Cooldowns => Cooldown,
    questions: super::screens::Question => Dialog,
    panels: super::screens::Shown => Panel,
    memberships: super::channels::Membership => Membership,
    instances: super::instances::Instance => Instance,
    profiles: crate::accounts::Profile => Profile,
    tokens: crate::accounts::Token => Token,
    records: crate::accounts::Line => LogRecord,
}

impl State {
    pub(crate) fn entry<E: Kept>(&self, key: EntryKey) -> Option<&E> {
        E::rows(&self.ledgers).get(&key)
    }

    /// The row of a ledger that has at most one for each entity.
    pub(crate) fn entry_of<E: Kept>(&self, id: EntityId) -> Option<&E> {
        self.entry((id.0, 0))
    }

    pub(crate) fn roster(&self) -> &Roster {
        &self.ledgers.roster
    }

    pub(crate) fn roster_mut(&mut self) -> &mut Roster {
        &mut self.ledgers.roster
    }

    /// A whole ledger.
    pub(crate) fn ledger<E: Kept>(&self) -> &BTreeMap<EntryKey, E> {
        E::rows(&self.ledgers)
    }

    /// The rows whose keys begin with `first`, each with the rest of its key.
    pub(crate) fn entries<E: Kept>(&self, first: u64) -> impl DoubleEndedIterator<Item = (u64, &E)> {
        self.ledger().range((first, 0)..=(first, u64::MAX)).map(|((_, second), entry)| (*second, entry))
    }

    /// Adds a row after those whose keys begin with `first`.
    pub(crate) fn append<E: Kept>(&mut self, first: u64, entry: E) {
        let second = self.entries::<E>(first).next_back().map_or(0, |(last, _)| last + 1);
        self.enter((first, second), Some(entry));
    }

    /// Replaces a row or, given nothing, removes it.
    pub(crate) fn enter<E: Kept>(&mut self, key: EntryKey, entry: Option<E>) {
        if entry.is_some() || self.entry::<E>(key).is_some() {
            let old = self.swap_entry(key, entry);
            let undo = Box::new(move |state: &mut Self| _ = state.swap_entry(key, old));
            self.steps.push(Step::Entered(RowKey(E::KIND, key.0, key.1), undo));
        }
    }

    /// Removes the rows whose keys begin with `first`.
    pub(crate) fn strike<E: Kept>(&mut self, first: u64) {
        while let Some(second) = { self.entries::<E>(first).next().map(|(second, _)| second) } {
            self.enter::<E>((first, second), None);
        }
    }

    /// Removes a row outside any transaction. Storing that is for the caller.
    pub(crate) fn expire<E: Kept>(&mut self, key: EntryKey) {
        self.swap_entry::<E>(key, None);
    }

    /// The row that is due first, and when.
    pub(crate) fn next_on_agenda(&self) -> Option<(Time, RowKey)> {
        self.ledgers.agenda.first().copied()
    }

    /// Takes a row that has to wait off the agenda, or puts it back.
    pub(crate) fn schedule<E: Kept>(&mut self, key: EntryKey, scheduled: bool) {
        if let Some(due) = self.entry::<E>(key).and_then(Entry::due) {
            toggle(&mut self.ledgers.agenda, (due, RowKey(E::KIND, key.0, key.1)), scheduled);
        }
    }

    fn restore_as<E: Kept>(&mut self, key: EntryKey, row: &[u8]) -> Option<()> {
        let orphan = E::OF_ENTITY && self.get(EntityId(key.0)).is_none();
        let entry = wire::decode::<E>(row).ok().filter(|entry| !orphan && entry.fits(self, key))?;
        self.swap_entry(key, Some(entry));
        Some(())
    }

    fn swap_entry<E: Kept>(&mut self, key: EntryKey, new: Option<E>) -> Option<E> {
        let appointment = |entry: &E| entry.due().map(|due| (due, RowKey(E::KIND, key.0, key.1)));
        let old = E::rows_mut(&mut self.ledgers).remove(&key);
        if let Some(old) = &old {
            appointment(old).map(|appointment| self.ledgers.agenda.remove(&appointment));
            old.index(self, key, false);
        }
        if let Some(new) = new {
            self.ledgers.agenda.extend(appointment(&new));
            new.index(self, key, true);
            E::rows_mut(&mut self.ledgers).insert(key, new);
        }
        E::changed(self, key);
        old
    }
}

/// Puts an item into an index, or takes it out.
pub(crate) fn toggle<T: Ord>(index: &mut BTreeSet<T>, item: T, present: bool) {
    _ = if present { index.insert(item) } else { index.remove(&item) };
}

/// The entities that an index of pairs has with `first`, in order.
pub(super) fn paired(
    index: &BTreeSet<(EntityId, EntityId)>,
    first: EntityId,
) -> impl Iterator<Item = EntityId> {
    index.range((first, EntityId(0))..=(first, EntityId(u64::MAX))).map(|(_, second)| *second)
}
