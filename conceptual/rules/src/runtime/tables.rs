//! Table fields as Lua sees them: empty tables whose metamethods read and edit the stored ones.

use std::cell::RefCell;
use std::ops::Bound;
use std::rc::Rc;

use dee_model::ids::EntityId;
use dee_model::table::{self, Edit, length};
use dee_model::value::{Key, Table, Value};
use dee_script::{charge, key_to_lua, read_only_vector, to_key, to_lua, to_value};
use mlua::{Function, Lua, Value as LuaValue, Variadic};

use super::bindings::function;
use super::context::{ACCESS_COST, HandlerContext};
use super::proxies::{Anchor, Proxies, Proxy};
use crate::limits::MAX_TABLES_TOUCHED;
use crate::state::{Read, State};

/// The instructions that an edit, making a proxy, and moving one item of a list, count as.
const EDIT_COST: u64 = 60;
const PROXY_COST: u64 = 100;
const SHIFT_COST: u64 = 4;

/// A stored value on its way to Lua. A table is not copied.
fn shallow(value: &Value) -> Option<Value> {
    (!matches!(value, Value::Table(_))).then(|| value.clone())
}

pub(super) struct FieldTables {
    context: Rc<HandlerContext>,
    proxies: RefCell<Proxies>,
    metatable: mlua::Table,
}

impl FieldTables {
    pub(super) fn new(lua: &Lua, context: &Rc<HandlerContext>) -> mlua::Result<Rc<Self>> {
        let metatable = lua.create_table()?;
        let tables = Rc::new(Self { context: context.clone(), proxies: RefCell::default(), metatable });
        let (metatable, next) = (&tables.metatable, function(lua, &tables, Self::next)?);
        let sort: Function = lua.globals().get::<mlua::Table>("table")?.get("sort")?;
        metatable.set("__index", function(lua, &tables, Self::get)?)?;
        metatable.set("__newindex", function(lua, &tables, Self::set)?)?;
        metatable
            .set("__len", function(lua, &tables, |tables, _, this| tables.length(tables.proxy(&this)?))?)?;
        metatable.set("__next", &next)?;
        metatable.set("__pairs", lua.create_function(move |_, this: LuaValue| Ok((next.clone(), this)))?)?;
        metatable.set("__insert", function(lua, &tables, Self::insert)?)?;
        metatable.set("__remove", function(lua, &tables, Self::remove)?)?;
        metatable
            .set("__sort", function(lua, &tables, move |tables, lua, args| tables.sort(lua, &sort, args))?)?;
        metatable.set("__metatable", "field")?;
        Ok(tables)
    }

    pub(super) fn clear(&self) {
        self.proxies.borrow_mut().clear();
    }

    /// Destroys an entity in the state, leaving each proxy of its fields with a copy.
    pub(super) fn remove_entity(&self, id: EntityId) -> mlua::Result<()> {
        let proxies = self.proxies.borrow().of_fields(id, None);
        let destroy = |state: &mut State| {
            state.destroy(id);
            Ok(())
        };
        self.replacing(proxies, || self.context.write(destroy))
    }

    /// Puts a field's name before an error about a value that was meant for it.
    pub(super) fn with_field_name(&self, id: EntityId, slot: usize, error: mlua::Error) -> mlua::Error {
        let name = |state: &State| state.entities.blueprint(id).map(|it| it.field_title(&it.slots[slot]));
        match (self.context.read(|state| Ok(name(state))), error) {
            (Ok(Some(name)), mlua::Error::RuntimeError(reason)) => {
                mlua::Error::runtime(format!("{name}: {reason}"))
            }
            (_, error) => error,
        }
    }

    pub(super) fn read_field(&self, lua: &Lua, id: EntityId, slot: usize) -> mlua::Result<LuaValue> {
        let value = self.context.read(|state| {
            let value = state.entities.read(id, slot)?;
            state.reads.note(Read::Field(id, slot));
            if let Value::Drift(drift) = value
                && drift.exact(state.now) != if drift.rate < 0.0 { drift.min } else { drift.max }
            {
                state.reads.note(Read::Clock);
            }
            Ok(shallow(&value.at(state.now)))
        })?;
        self.wrap(lua, value, || Anchor::Field(id, slot))
    }

    /// Whether a value is the very table that a field holds, as in `self.bag = self.bag or {}`.
    pub(super) fn is_field(&self, value: &LuaValue, id: EntityId, slot: usize) -> bool {
        self.is_at(value, || Anchor::Field(id, slot))
    }

    pub(super) fn write_field(&self, id: EntityId, slot: usize, value: Value) -> mlua::Result<()> {
        let replaced = self.proxies.borrow().of_fields(id, Some(slot));
        self.replacing(replaced, || {
            self.context
                .write(|state| state.entities.write(&mut state.undo, state.now, id, slot, Some(value)))
        })
    }

    /// Makes a change that takes these proxies' tables away, leaving each with a copy.
    fn replacing(&self, proxies: Vec<Proxy>, change: impl FnOnce() -> mlua::Result<()>) -> mlua::Result<()> {
        let copies = proxies.iter().map(|proxy| self.copy(*proxy)).collect::<mlua::Result<Vec<_>>>()?;
        change()?;
        for (proxy, copy) in proxies.into_iter().zip(copies) {
            self.proxies.borrow_mut().detach(proxy, copy);
        }
        Ok(())
    }

    /// The data behind a Lua table, if it is a proxy.
    pub(super) fn copy_of(&self, table: &mlua::Table) -> mlua::Result<Option<Value>> {
        let proxy = self.proxies.borrow().identify(table);
        proxy.map(|proxy| self.copy(proxy).map(Value::Table)).transpose()
    }

    fn copy(&self, proxy: Proxy) -> mlua::Result<Table> {
        let copy = self.with_table(proxy, Table::clone)?;
        charge(table::entries_bytes(&copy) as u64)?;
        Ok(copy)
    }

    fn is_at(&self, value: &LuaValue, anchor: impl FnOnce() -> Anchor) -> bool {
        value.as_table().is_some_and(|table| self.proxies.borrow().at(&anchor()) == Some(table))
    }

    fn proxy(&self, this: &mlua::Table) -> mlua::Result<Proxy> {
        let stale = || mlua::Error::runtime("this table belongs to an earlier handler; read the field again");
        self.proxies.borrow().identify(this).ok_or_else(stale)
    }

    fn with_table<R>(&self, proxy: Proxy, read: impl FnOnce(&Table) -> R) -> mlua::Result<R> {
        self.context.read(|state| Ok(read(self.proxies.borrow().table(state, proxy))))
    }

    fn length(&self, proxy: Proxy) -> mlua::Result<i64> {
        self.with_table(proxy, length)
    }

    /// A [`shallow`] value in Lua.
    fn wrap(
        &self,
        lua: &Lua,
        value: Option<Value>,
        anchor: impl FnOnce() -> Anchor,
    ) -> mlua::Result<LuaValue> {
        let anchor = match value {
            Some(Value::Vector(vector)) => return read_only_vector(lua, vector),
            Some(value) => return to_lua(lua, &value),
            None => anchor(),
        };
        let mut proxies = self.proxies.borrow_mut();
        if let Some(table) = proxies.at(&anchor) {
            return Ok(LuaValue::Table(table.clone()));
        } else if proxies.len() >= MAX_TABLES_TOUCHED {
            let message =
                format!("the handler is over its budget of {MAX_TABLES_TOUCHED} stored tables touched");
            return Err(mlua::Error::runtime(message));
        }
        charge(PROXY_COST)?;
        let table = lua.create_table()?;
        table.set_metatable(Some(self.metatable.clone()))?;
        proxies.add(table.clone(), anchor);
        Ok(LuaValue::Table(table))
    }

    fn item(&self, lua: &Lua, proxy: Proxy, key: Key) -> mlua::Result<LuaValue> {
        let value = self.with_table(proxy, |table| shallow(table.get(&key).unwrap_or(&Value::Nil)))?;
        self.wrap(lua, value, || Anchor::Child(proxy, key))
    }

    fn get(&self, lua: &Lua, (this, key): (mlua::Table, LuaValue)) -> mlua::Result<LuaValue> {
        // What could not be stored as a key is simply not there.
        to_key(lua, &key).map_or(Ok(LuaValue::Nil), |key| self.item(lua, self.proxy(&this)?, key))
    }

    fn next(&self, lua: &Lua, (this, key): (mlua::Table, LuaValue)) -> mlua::Result<(LuaValue, LuaValue)> {
        let proxy = self.proxy(&this)?;
        let after = if key.is_nil() { Bound::Unbounded } else { Bound::Excluded(to_key(lua, &key)?) };
        let entry = self.with_table(proxy, |table| {
            table.range((after, Bound::Unbounded)).next().map(|(key, value)| (key.clone(), shallow(value)))
        })?;
        let Some((key, value)) = entry else { return Ok((LuaValue::Nil, LuaValue::Nil)) };
        Ok((key_to_lua(lua, &key)?, self.wrap(lua, value, || Anchor::Child(proxy, key))?))
    }

    fn set(&self, lua: &Lua, (this, key, value): (mlua::Table, LuaValue, LuaValue)) -> mlua::Result<()> {
        let proxy = self.proxy(&this)?;
        let key = to_key(lua, &key).map_err(|error| self.with_table_name(proxy, error))?;
        if self.is_at(&value, || Anchor::Child(proxy, key.clone())) {
            return Ok(());
        }
        let value = to_value(lua, &value).map_err(|error| self.with_table_name(proxy, error))?;
        let replaced = self.proxies.borrow().child(proxy, &key);
        self.replacing(Vec::from_iter(replaced), || self.edit(proxy, Edit::Set(key, value)))
    }

    fn with_table_name(&self, proxy: Proxy, error: mlua::Error) -> mlua::Error {
        let proxies = self.proxies.borrow();
        match *proxies.anchor(proxies.locate(proxy).0) {
            Anchor::Field(id, slot) => self.with_field_name(id, slot, error),
            _ => error,
        }
    }

    fn edit(&self, proxy: Proxy, edit: Edit) -> mlua::Result<()> {
        let mut proxies = self.proxies.borrow_mut();
        let (root, path) = proxies.locate(proxy);
        // The undo log keeps all of this, so paying for it also bounds a transaction's memory.
        let kept_bytes = edit.bytes() + path.iter().map(table::key_bytes).sum::<usize>();
        charge(EDIT_COST + kept_bytes as u64 / 2)?;
        if let Anchor::Field(id, slot) = *proxies.anchor(root) {
            charge(self.context.read(|state| Ok(state.entities.unwritten_bytes(id, slot)))? as u64)?;
            return self.context.write(|state| state.entities.edit(&mut state.undo, id, slot, path, edit));
        }
        table::check_depth(&path, &edit)
            .map_err(|reason| mlua::Error::runtime(format!("this table {reason}")))?;
        proxies.edit_detached(root, &path, edit);
        Ok(())
    }

    fn insert(&self, lua: &Lua, (this, args): (mlua::Table, Variadic<LuaValue>)) -> mlua::Result<()> {
        let proxy = self.proxy(&this)?;
        let last = self.length(proxy)? + 1;
        let (at, value) = match &args[..] {
            [value] => (last, value),
            [position, value] => (position_in(lua, position, 1..=last, "insert")?, value),
            _ => return Err(mlua::Error::runtime("wrong number of arguments to 'insert'")),
        };
        let value = to_value(lua, value).map_err(|error| self.with_table_name(proxy, error))?;
        charge(((last - at) as u64).saturating_mul(SHIFT_COST))?;
        self.edit(proxy, Edit::Insert { at, last, value })?;
        self.proxies.borrow_mut().renumber(proxy, at, last, |index| index + 1);
        Ok(())
    }

    fn remove(&self, lua: &Lua, (this, position): (mlua::Table, LuaValue)) -> mlua::Result<LuaValue> {
        let proxy = self.proxy(&this)?;
        let last = self.length(proxy)?;
        let at = if position.is_nil() {
            last
        } else {
            position_in(lua, &position, last.min(1)..=last + 1, "remove")?
        };
        let item = self.item(lua, proxy, Key::Integer(at))?;
        if at > last || (last == 0 && item.is_nil()) {
            return Ok(item);
        }
        charge(((last - at) as u64).saturating_mul(SHIFT_COST))?;
        let removed = self.proxies.borrow().child(proxy, &Key::Integer(at));
        self.replacing(Vec::from_iter(removed), || self.edit(proxy, Edit::Remove { at, last }))?;
        self.proxies.borrow_mut().renumber(proxy, at, last, |index| index - 1);
        Ok(item)
    }

    /// Sorts the items in a plain list, and then stores the new order as one edit.
    fn sort(&self, lua: &Lua, sort: &Function, (this, less): (mlua::Table, LuaValue)) -> mlua::Result<()> {
        let proxy = self.proxy(&this)?;
        let (last, items) = (self.length(proxy)?, lua.create_table()?);
        for index in 1..=last {
            charge(ACCESS_COST)?;
            items.raw_set(index, self.item(lua, proxy, Key::Integer(index))?)?;
        }
        sort.call::<()>((&items, less))?;
        let (mut sorted, mut moves) = (self.copy(proxy)?, rustc_hash::FxHashMap::default());
        for index in 1..=last {
            let item: LuaValue = items.raw_get(index)?;
            Edit::Set(Key::Integer(index), to_value(lua, &item)?).apply(&mut sorted);
            let proxies = self.proxies.borrow();
            let anchor = item.as_table().and_then(|item| proxies.identify(item)).map(|it| proxies.anchor(it));
            if let Some(Anchor::Child(_, Key::Integer(from))) = anchor {
                moves.insert(*from, index);
            }
        }
        self.edit(proxy, Edit::Replace(sorted))?;
        self.proxies
            .borrow_mut()
            .renumber(proxy, 1, last.max(1), |from| moves.get(&from).copied().unwrap_or(from));
        Ok(())
    }
}

fn position_in(
    lua: &Lua,
    position: &LuaValue,
    range: std::ops::RangeInclusive<i64>,
    call: &str,
) -> mlua::Result<i64> {
    let position = lua.coerce_integer(position.clone())?.filter(|position| range.contains(position));
    position
        .ok_or_else(|| mlua::Error::runtime(format!("bad argument #2 to '{call}' (position out of bounds)")))
}
