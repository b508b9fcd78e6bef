//! Channels, which are only their members: one that has none takes no room.

use std::collections::BTreeMap;
use std::rc::Rc;

use dee_model::ids::EntityId;
use dee_store::RowKind;
use serde::{Deserialize, Serialize};

use super::entities::Entities;
use super::error::RuleError;
use super::table::{Row, RowId, Table};
use super::undo::UndoLog;
use crate::limits::MAX_CHANNELS_PER_AVATAR;

/// Keyed by the avatar, and a number.
#[derive(Serialize, Deserialize)]
pub(super) struct Membership {
    channel: Rc<str>,
}

impl Row for Membership {
    const KIND: RowKind = RowKind::Membership;
    /// Each channel's members, with the number of each one's row.
    type Index = BTreeMap<Rc<str>, BTreeMap<EntityId, u64>>;

    fn index(&self, channels: &mut Self::Index, (avatar, number): RowId, present: bool) {
        let (members, avatar) = (channels.entry(self.channel.clone()).or_default(), EntityId(avatar));
        _ = if present { members.insert(avatar, number) } else { members.remove(&avatar) };
        if members.is_empty() {
            channels.remove(&self.channel);
        }
    }
}

#[derive(Default)]
pub(crate) struct Channels {
    pub(super) table: Table<Membership>,
}

impl Channels {
    /// A channel's members, in order of id.
    pub(crate) fn members(&self, channel: &str) -> impl Iterator<Item = EntityId> {
        self.table.index().get(channel).into_iter().flat_map(BTreeMap::keys).copied()
    }

    pub(crate) fn is_member(&self, channel: &str, avatar: EntityId) -> bool {
        self.row_number(channel, avatar).is_some()
    }

    pub(crate) fn add(
        &mut self,
        undo: &mut UndoLog,
        entities: &Entities,
        channel: &str,
        avatar: EntityId,
    ) -> Result<(), RuleError> {
        if !entities.require(avatar)?.avatar {
            let entity = entities.describe(avatar);
            return Err(RuleError(format!("a channel's members are avatars, and {entity} is not one")));
        } else if self.is_member(channel, avatar) {
            return Ok(());
        } else if self.table.all_of(avatar).count() >= MAX_CHANNELS_PER_AVATAR {
            let avatar = entities.describe(avatar);
            return Err(RuleError(format!("{avatar} is at the limit of {MAX_CHANNELS_PER_AVATAR} channels")));
        }
        self.table.append(undo, avatar, Membership { channel: channel.into() });
        Ok(())
    }

    pub(crate) fn remove(&mut self, undo: &mut UndoLog, channel: &str, avatar: EntityId) {
        if let Some(number) = self.row_number(channel, avatar) {
            self.table.set(undo, (avatar.0, number), None);
        }
    }

    fn row_number(&self, channel: &str, avatar: EntityId) -> Option<u64> {
        self.table.index().get(channel)?.get(&avatar).copied()
    }
}
