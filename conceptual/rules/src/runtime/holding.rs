//! `e:put_in`, `e:contents` and `e:drop`.

use std::rc::Rc;

use dee_model::ids::EntityId;
use dee_model::interface::Range;
use dee_model::value::Value;
use dee_script::charge;
use dee_store::RowKind;
use mlua::{Lua, Value as LuaValue};

use super::bindings::Bindings;
use super::context::{HandlerContext, REQUEST_COST};
use super::handles::receiver;
use super::timed_verbs::TimedVerbs;
use super::{options, place};
use crate::state::{Read, RuleError, State};

pub(super) fn bind(
    bindings: &mut Bindings,
    context: &Rc<HandlerContext>,
    timed_verbs: &Rc<TimedVerbs>,
) -> mlua::Result<()> {
    let api = Rc::new(HoldingApi { context: context.clone(), timed_verbs: timed_verbs.clone() });
    bindings.entity.add("put_in", &api, HoldingApi::put_in)?;
    bindings.entity.add("contents", &api, HoldingApi::contents)?;
    bindings.entity.add("drop", &api, HoldingApi::drop_at)
}

struct HoldingApi {
    context: Rc<HandlerContext>,
    timed_verbs: Rc<TimedVerbs>,
}

impl HoldingApi {
    fn put_in(&self, lua: &Lua, (this, holder): (LuaValue, LuaValue)) -> mlua::Result<()> {
        let (id, holder) = (receiver(&this, "put_in")?, options::data(lua, &holder, "put_in")?);
        self.change_holder(id, |state| state.put_in(id, options::entity(holder, "a holder")?))
    }

    fn contents(&self, lua: &Lua, this: LuaValue) -> mlua::Result<mlua::Table> {
        let id = receiver(&this, "contents")?;
        self.context.list(lua, |state| {
            state.entities.require(id)?;
            let contents = Vec::from_iter(state.holdings.contents(id));
            let holders = contents.iter().map(|held| Read::Rows(*held, RowKind::Holder));
            state.reads.note_all(holders.chain([Read::Contents(id)]));
            Ok(contents)
        })
    }

    fn drop_at(&self, lua: &Lua, (this, at): (LuaValue, LuaValue)) -> mlua::Result<()> {
        let (id, at) = (receiver(&this, "drop")?, options::data(lua, &at, "drop")?);
        self.change_holder(id, |state| {
            let world = state.locations.world_of(id);
            let place = match at {
                Value::Nil => state.place_beside(id).or_else(|_| state.spawn_point(world))?,
                at => place::resolve(state, at, world, "the place to drop it")?,
            };
            state.drop_at(id, place)
        })
    }

    /// Changes an entity's holder, and interrupts the timed verbs that cannot go on after that.
    fn change_holder(
        &self,
        id: EntityId,
        change: impl FnOnce(&mut State) -> Result<(), RuleError>,
    ) -> mlua::Result<()> {
        self.context.count_request()?;
        self.context.atomically(|| {
            let moved =
                self.context.write(|state| change(state).map(|()| state.holdings.with_contents(id)))?;
            charge(moved.len() as u64 * REQUEST_COST)?;
            let stopped = self.context.read(|state| {
                Ok(Vec::from_iter(moved.iter().flat_map(|id| interrupted_by_move(state, *id))))
            })?;
            stopped.into_iter().try_for_each(|actor| self.timed_verbs.interrupt(actor))
        })
    }
}

/// The actors that have lost their reach of an entity that has changed hands, and the entity if it is held.
fn interrupted_by_move(state: &State, id: EntityId) -> impl Iterator<Item = EntityId> {
    let lost = state.timed_actions.on_target(id).filter(move |(actor, action)| {
        match state.entities.verb(id, &action.verb).map(|it| it.range) {
            Some(Range::Holder) => !state.holdings.holders(id).any(|holder| holder == *actor),
            Some(Range::Within(_)) => state.holdings.holder(id).is_some(),
            _ => false,
        }
    });
    lost.map(|(actor, _)| actor).chain(state.timed_actions.get(id).and(state.holdings.holder(id)).map(|_| id))
}
