//! Channels, which are only their members: one that has none takes no room.

use std::collections::BTreeMap;
use std::rc::Rc;

use dee_model::ids::EntityId;
use serde::{Deserialize, Serialize};

use super::State;
use super::ledger::{Entry, EntryKey};
use crate::limits::MAX_CHANNELS_PER_AVATAR;

/// Each channel's members, with the number of each one's row.
pub(super) type Channels = BTreeMap<Rc<str>, BTreeMap<EntityId, u64>>;

/// One avatar's place in one channel.
#[derive(Serialize, Deserialize)]
pub(crate) struct Membership {
    channel: Rc<str>,
}

impl Entry for Membership {
    fn index(&self, state: &mut State, (avatar, number): EntryKey, present: bool) {
        let members = state.channels.entry(self.channel.clone()).or_default();
        _ = if present {
            members.insert(EntityId(avatar), number)
        } else {
            members.remove(&EntityId(avatar))
        };
        if members.is_empty() {
            state.channels.remove(&self.channel);
        }
    }
}

impl State {
    /// A channel's members, in order of id.
    pub(crate) fn members(&self, channel: &str) -> impl Iterator<Item = EntityId> {
        self.channels.get(channel).into_iter().flat_map(BTreeMap::keys).copied()
    }

    pub(crate) fn is_member(&self, channel: &str, avatar: EntityId) -> bool {
        self.membership(channel, avatar).is_some()
    }

    fn membership(&self, channel: &str, avatar: EntityId) -> Option<u64> {
        self.channels.get(channel)?.get(&avatar).copied()
    }

    pub(crate) fn add_member(&mut self, channel: &str, avatar: EntityId) -> Result<(), String> {
        if self.is_member(channel, avatar) {
            return Ok(());
        } else if self.entries::<Membership>(avatar.0).count() >= MAX_CHANNELS_PER_AVATAR {
            let avatar = self.describe(avatar);
            return Err(format!("{avatar} is at the limit of {MAX_CHANNELS_PER_AVATAR} channels"));
        }
        self.append(avatar.0, Membership { channel: channel.into() });
        Ok(())
    }

    pub(crate) fn remove_member(&mut self, channel: &str, avatar: EntityId) {
        if let Some(number) = self.membership(channel, avatar) {
            self.enter::<Membership>((avatar.0, number), None);
        }
    }
}
