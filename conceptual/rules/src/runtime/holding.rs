//! `e:put_in`, `e:contents` and `e:drop`.

use std::rc::Rc;

use dee_model::ids::EntityId;
use dee_model::value::Value;
use dee_script::charge;
use mlua::{Lua, Value as LuaValue};

use super::handles::receiver;
use super::members::Methods;
use super::{REQUEST_COST, Runtime, options, place};
use crate::state::State;
use dee_compiler::Range;

pub(super) fn methods(lua: &Lua, runtime: &Rc<Runtime>) -> mlua::Result<Methods> {
    Ok(vec![
        ("put_in", runtime.function(lua, Runtime::put_in)?),
        ("contents", runtime.function(lua, Runtime::contents)?),
        ("drop", runtime.function(lua, Runtime::drop_at)?),
    ])
}

impl Runtime {
    fn put_in(&self, lua: &Lua, (this, holder): (LuaValue, LuaValue)) -> mlua::Result<()> {
        let (id, holder) = (receiver(&this, "put_in")?, options::data(lua, &holder, "put_in")?);
        self.hand_over(id, |state| state.put_in(id, options::entity(holder, "a holder")?))
    }

    fn contents(&self, lua: &Lua, this: LuaValue) -> mlua::Result<mlua::Table> {
        let id = receiver(&this, "contents")?;
        self.list(lua, |state| state.living(id).map(|_| state.contents(id).collect()))
    }

    fn drop_at(&self, lua: &Lua, (this, at): (LuaValue, LuaValue)) -> mlua::Result<()> {
        let (id, at) = (receiver(&this, "drop")?, options::data(lua, &at, "drop")?);
        self.hand_over(id, |state| {
            let world = state.world_of(id);
            let place = match at {
                Value::Nil => place::beside(state, id).or_else(|_| place::spawn_point(state, world))?,
                at => place::resolve(state, at, world, "the place to drop it")?,
            };
            state.drop_at(id, place)
        })
    }

    /// Changes an entity's holder, and interrupts the timed verbs that cannot go on after that.
    fn hand_over(
        &self,
        id: EntityId,
        change: impl FnOnce(&mut State) -> Result<(), String>,
    ) -> mlua::Result<()> {
        self.count_request()?;
        self.atomically(|| {
            let moved = self.write(|state| change(state).map(|()| state.with_contents(id)))?;
            charge(moved.len() as u64 * REQUEST_COST)?;
            let stopped =
                self.read(|state| Ok(Vec::from_iter(moved.iter().flat_map(|id| cut_off(state, *id)))))?;
            stopped.into_iter().try_for_each(|actor| self.interrupt(actor))
        })
    }
}

/// The actors that have lost their reach of an entity that has changed hands, and the entity if it is held.
fn cut_off(state: &State, id: EntityId) -> impl Iterator<Item = EntityId> {
    let lost =
        state.doers(id).filter(move |(actor, doing)| match state.verb(id, &doing.verb).map(|it| it.range) {
            Some(Range::Holder) => !state.holders(id).any(|holder| holder == *actor),
            Some(Range::Metres(_)) => state.holder(id).is_some(),
            _ => false,
        });
    lost.map(|(actor, _)| actor).chain(state.doing(id).and(state.holder(id)).map(|_| id))
}
