//! The table of profiles, and its indexes.

use std::collections::{BTreeMap, BTreeSet};
use std::mem;

use dee_model::time::Time;

use crate::names::LookalikeIndex;
use crate::rows::{Identity, Profile, RowId, row_id, toggle};

#[derive(Default)]
pub(crate) struct Profiles {
    rows: BTreeMap<RowId, Profile>,
    by_number: BTreeSet<(u64, RowId)>,
    by_identity: BTreeMap<Identity, RowId>,
    lookalikes: LookalikeIndex,
    /// Names that others may not read: the rejected ones, and those that must be approved first.
    hidden: BTreeSet<String>,
    rejected: BTreeSet<String>,
    /// When each mute ends, or has ended.
    mutes: BTreeMap<String, Time>,
    changed: BTreeSet<RowId>,
    /// Accounts whose mute or hidden name may have changed.
    changed_restrictions: BTreeSet<String>,
}

impl Profiles {
    pub(crate) fn row(&self, id: RowId) -> Option<&Profile> {
        self.rows.get(&id)
    }

    pub(crate) fn get(&self, name: &str) -> Option<&Profile> {
        self.row(row_id(name))
    }

    pub(crate) fn linked_to(&self, identity: &Identity) -> Option<&Profile> {
        self.row(*self.by_identity.get(identity)?)
    }

    /// The profiles with this number or a later one, oldest first.
    pub(crate) fn starting_at(&self, number: u64) -> impl Iterator<Item = &Profile> {
        self.by_number.range((number, (0, 0))..).filter_map(|(_, id)| self.row(*id))
    }

    pub(crate) fn next_number(&self) -> u64 {
        self.by_number.last().map_or(0, |(last, _)| last.saturating_add(1))
    }

    pub(crate) fn names_like(&self, name: &str) -> impl Iterator<Item = &str> {
        self.lookalikes.like(name)
    }

    pub(crate) fn hidden_names(&self) -> &BTreeSet<String> {
        &self.hidden
    }

    pub(crate) fn rejected_names(&self) -> &BTreeSet<String> {
        &self.rejected
    }

    pub(crate) fn muted_until(&self, name: &str) -> Option<Time> {
        self.mutes.get(name).copied()
    }

    pub(crate) fn has_changes(&self) -> bool {
        !self.changed.is_empty()
    }

    pub(crate) fn take_changed(&mut self) -> Vec<String> {
        let changed = mem::take(&mut self.changed);
        changed.into_iter().filter_map(|id| Some(self.row(id)?.name.clone())).collect()
    }

    pub(crate) fn take_changed_restrictions(&mut self) -> BTreeSet<String> {
        mem::take(&mut self.changed_restrictions)
    }

    pub(crate) fn replace(&mut self, id: RowId, new: Option<Profile>) -> Option<Profile> {
        let old = self.rows.remove(&id);
        if let Some(old) = &old {
            self.index(id, old, false);
        }
        if let Some(new) = new {
            self.index(id, &new, true);
            self.rows.insert(id, new);
        }
        self.changed.insert(id);
        old
    }

    fn index(&mut self, id: RowId, profile: &Profile, present: bool) {
        let name = &profile.name;
        toggle(&mut self.by_number, (profile.number, id), present);
        self.lookalikes.set(name, present);
        for link in &profile.links {
            _ = if present {
                self.by_identity.insert(link.clone(), id)
            } else {
                self.by_identity.remove(link)
            };
        }
        if !profile.name_approved.unwrap_or(!profile.needs_approval) {
            toggle(&mut self.hidden, name.clone(), present);
            toggle(&mut self.rejected, name.clone(), present && profile.name_approved.is_some());
            self.changed_restrictions.insert(name.clone());
        }
        if profile.muted_until != Time::default() {
            _ = if present {
                self.mutes.insert(name.clone(), profile.muted_until)
            } else {
                self.mutes.remove(name)
            };
            self.changed_restrictions.insert(name.clone());
        }
    }
}
