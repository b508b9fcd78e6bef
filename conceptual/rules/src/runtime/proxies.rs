//! Which stored table each Lua proxy stands for.
//!
//! A proxy is anchored to a field or to a key of another proxy, and follows its table when a list shifts.
//! When its table is overwritten or removed it is given a copy to keep, so that a local variable goes on
//! working as it would with plain tables.

use std::collections::BTreeMap;
use std::mem;

use dee_model::ids::EntityId;
use dee_model::table::{self, Edit};
use dee_model::value::{Key, Table, Value};
use rustc_hash::FxHashMap;

use crate::state::State;

/// A proxy's place in [`Proxies`].
pub(super) type Proxy = usize;

#[derive(Clone, PartialEq)]
pub(super) enum Anchor {
    Field(EntityId, usize),
    Child(Proxy, Key),
    Detached(Value),
}

struct ProxyEntry {
    lua: mlua::Table,
    anchor: Anchor,
    children: BTreeMap<Key, Proxy>,
}

#[derive(Default)]
pub(super) struct Proxies {
    entries: Vec<ProxyEntry>,
    by_address: FxHashMap<usize, Proxy>,
    fields: BTreeMap<(EntityId, usize), Proxy>,
}

impl Proxies {
    pub(super) fn clear(&mut self) {
        if !self.entries.is_empty() {
            *self = Self::default();
        }
    }

    pub(super) fn len(&self) -> usize {
        self.entries.len()
    }

    pub(super) fn identify(&self, lua: &mlua::Table) -> Option<Proxy> {
        self.by_address.get(&lua.to_pointer().addr()).copied()
    }

    pub(super) fn anchor(&self, proxy: Proxy) -> &Anchor {
        &self.entries[proxy].anchor
    }

    /// The proxy that is anchored there already, so that reading a table twice gives equal values.
    pub(super) fn at(&self, anchor: &Anchor) -> Option<&mlua::Table> {
        let proxy = match anchor {
            Anchor::Field(entity, slot) => self.fields.get(&(*entity, *slot)),
            Anchor::Child(parent, key) => self.entries[*parent].children.get(key),
            Anchor::Detached(_) => None,
        };
        proxy.map(|proxy| &self.entries[*proxy].lua)
    }

    pub(super) fn add(&mut self, lua: mlua::Table, anchor: Anchor) {
        let proxy = self.entries.len();
        match &anchor {
            Anchor::Field(entity, slot) => _ = self.fields.insert((*entity, *slot), proxy),
            Anchor::Child(parent, key) => _ = self.entries[*parent].children.insert(key.clone(), proxy),
            Anchor::Detached(_) => {}
        }
        self.by_address.insert(lua.to_pointer().addr(), proxy);
        self.entries.push(ProxyEntry { lua, anchor, children: BTreeMap::new() });
    }

    /// A proxy's table. A test's proxy reads as empty once another transaction has removed it.
    pub(super) fn table<'a>(&'a self, state: &'a State, proxy: Proxy) -> &'a Table {
        static EMPTY: Table = Table::new();
        let value = match &self.entries[proxy].anchor {
            Anchor::Field(entity, slot) => state.entities.read(*entity, *slot).ok(),
            Anchor::Child(parent, key) => self.table(state, *parent).get(key),
            Anchor::Detached(value) => Some(value),
        };
        if let Some(Value::Table(table)) = value { table } else { &EMPTY }
    }

    /// The outermost proxy that holds this one, and the keys that lead down from it.
    pub(super) fn locate(&self, mut proxy: Proxy) -> (Proxy, Vec<Key>) {
        let mut path = Vec::new();
        while let Anchor::Child(parent, key) = &self.entries[proxy].anchor {
            path.push(key.clone());
            proxy = *parent;
        }
        path.reverse();
        (proxy, path)
    }

    /// Changes a table inside one that no field holds any more.
    pub(super) fn edit_detached(&mut self, root: Proxy, path: &[Key], edit: Edit) {
        if let Anchor::Detached(value) = &mut self.entries[root].anchor
            && let Some(table) = table::descend_mut(value, path)
        {
            edit.apply(table);
        }
    }

    /// The proxies of an entity's fields, or of one of them.
    pub(super) fn of_fields(&self, entity: EntityId, slot: Option<usize>) -> Vec<Proxy> {
        let slots = (entity, slot.unwrap_or(0))..=(entity, slot.unwrap_or(usize::MAX));
        self.fields.range(slots).map(|(_, proxy)| *proxy).collect()
    }

    pub(super) fn child(&self, parent: Proxy, key: &Key) -> Option<Proxy> {
        self.entries[parent].children.get(key).copied()
    }

    /// Gives a proxy a table of its own.
    pub(super) fn detach(&mut self, proxy: Proxy, copy: Table) {
        match mem::replace(&mut self.entries[proxy].anchor, Anchor::Detached(Value::Table(copy))) {
            Anchor::Field(entity, slot) => _ = self.fields.remove(&(entity, slot)),
            Anchor::Child(parent, key) => _ = self.entries[parent].children.remove(&key),
            Anchor::Detached(_) => {}
        }
    }

    /// Makes the proxies of a list's items from `first` to `last` follow them to their new places.
    pub(super) fn renumber(&mut self, list: Proxy, first: i64, last: i64, moved_to: impl Fn(i64) -> i64) {
        let range = Key::Integer(first)..=Key::Integer(last);
        let moving: Vec<_> = self.entries[list].children.extract_if(range, |_, _| true).collect();
        for (key, child) in moving {
            let key = if let Key::Integer(index) = key { Key::Integer(moved_to(index)) } else { key };
            self.entries[child].anchor = Anchor::Child(list, key.clone());
            self.entries[list].children.insert(key, child);
        }
    }
}
