//! Every client that has said who it is, by slot, by connection and by avatar.

use dee_model::ids::{ConnectionId, EntityId, NodeId};
use rustc_hash::FxHashMap;
use slab::Slab;

use crate::client::Client;
use crate::slot::ClientSlot;

#[derive(Debug, Default)]
pub(crate) struct Clients {
    all: Slab<Client>,
    by_connection: FxHashMap<ConnectionId, ClientSlot>,
    by_avatar: FxHashMap<EntityId, ClientSlot>,
}

impl Clients {
    pub(crate) fn len(&self) -> usize {
        self.all.len()
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.by_connection.is_empty()
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &Client> {
        self.all.iter().map(|(_, client)| client)
    }

    pub(crate) fn iter_mut(&mut self) -> impl Iterator<Item = &mut Client> {
        self.all.iter_mut().map(|(_, client)| client)
    }

    /// The client in this slot or the next that has one, which then becomes the slot after it.
    pub(crate) fn next_from(&mut self, slot: &mut usize) -> Option<&mut Client> {
        let found = (*slot..self.all.capacity()).find(|slot| self.all.contains(*slot))?;
        *slot = found + 1;
        self.all.get_mut(found)
    }

    /// The clients that steer an avatar.
    pub(crate) fn with_avatars(&self) -> impl Iterator<Item = &Client> {
        self.by_avatar.values().map(|slot| &self.all[*slot])
    }

    pub(crate) fn add(&mut self, make: impl FnOnce(ClientSlot) -> Client) -> &mut Client {
        let slot = ClientSlot::next_in(&self.all);
        let client = self.all.vacant_entry().insert(make(slot));
        self.by_connection.insert(client.connection(), slot);
        client
    }

    /// Makes a connection the one that steers this avatar, in place of any other.
    pub(crate) fn bind_avatar(&mut self, connection: ConnectionId, avatar: EntityId) {
        if let Some(&slot) = self.by_connection.get(&connection) {
            self.by_avatar.insert(avatar, slot);
        }
    }

    pub(crate) fn remove(&mut self, connection: ConnectionId) -> Option<Client> {
        let slot = self.by_connection.remove(&connection)?;
        let client = self.all.remove(slot.index());
        if let Some(avatar) = client.avatar().filter(|avatar| self.by_avatar.get(avatar) == Some(&slot)) {
            self.by_avatar.remove(&avatar);
        }
        Some(client)
    }

    pub(crate) fn by_slot(&mut self, slot: ClientSlot) -> &mut Client {
        &mut self.all[slot]
    }

    pub(crate) fn by_connection(&mut self, connection: ConnectionId) -> Option<&mut Client> {
        Some(&mut self.all[*self.by_connection.get(&connection)?])
    }

    pub(crate) fn by_avatar(&self, avatar: EntityId) -> Option<&Client> {
        Some(&self.all[*self.by_avatar.get(&avatar)?])
    }

    pub(crate) fn by_avatar_mut(&mut self, avatar: EntityId) -> Option<&mut Client> {
        Some(&mut self.all[*self.by_avatar.get(&avatar)?])
    }

    /// An avatar's client, if its inputs go to this node. What any other node says of the avatar is out of date.
    pub(crate) fn owned_by(&mut self, node: NodeId, avatar: EntityId) -> Option<&mut Client> {
        self.by_avatar_mut(avatar).filter(|client| client.inputs().owner() == Some(node))
    }
}
