//! Worlds as Lua sees them, and the making and destroying of instances.

use std::cmp::Reverse;
use std::rc::Rc;

use dee_model::ids::{EntityId, WorldId};
use dee_script::charge;
use mlua::{Lua, Value as LuaValue};

use super::calls::text;
use super::handles::needs_colon;
use super::members::Methods;
use super::placements::furnish;
use super::{Handle, Runtime, SPAWN_COST};

pub(super) fn install(lua: &Lua, runtime: &Rc<Runtime>, dee: &mlua::Table) -> mlua::Result<()> {
    dee.set("world", runtime.function(lua, Runtime::world)?)?;
    dee.set("instance", runtime.function(lua, Runtime::instance)?)
}

fn world(this: &LuaValue, method: &str) -> mlua::Result<WorldId> {
    if let Some(Handle::World(id)) = Handle::of(this) { Ok(id) } else { Err(needs_colon("world", method)) }
}

pub(super) fn methods(lua: &Lua, runtime: &Rc<Runtime>) -> mlua::Result<Methods> {
    let find = |runtime: &Runtime, lua: &Lua, (this, name): (LuaValue, LuaValue)| {
        let (world, name) = (world(&this, "find")?, text(lua, &name, "the name to find")?);
        runtime
            .read(|state| Ok(state.find(world, &name).filter(|_| !state.is_razed(world)).map(Handle::Entity)))
    };
    let all = |runtime: &Runtime, lua: &Lua, (this, family): (LuaValue, LuaValue)| {
        let (world, family) = (world(&this, "all")?, text(lua, &family, "the name of a type or class")?);
        runtime.list(lua, |state| state.all_in(world, &family))
    };
    let count = |runtime: &Runtime, lua: &Lua, (this, family): (LuaValue, LuaValue)| {
        let (world, family) = (world(&this, "count")?, text(lua, &family, "the name of a type or class")?);
        runtime.read(|state| state.count(Some(world), &family))
    };
    let exists = |runtime: &Runtime, _: &Lua, this: LuaValue| {
        let world = world(&this, "exists")?;
        runtime.read(|state| Ok(state.has_world(world)))
    };
    Ok(vec![
        ("find", runtime.function(lua, find)?),
        ("all", runtime.function(lua, all)?),
        ("count", runtime.function(lua, count)?),
        ("exists", runtime.function(lua, exists)?),
        ("destroy", runtime.function(lua, |runtime, _, this| runtime.raze(world(&this, "destroy")?))?),
    ])
}

impl Runtime {
    fn world(&self, lua: &Lua, name: LuaValue) -> mlua::Result<Option<Handle>> {
        let name = text(lua, &name, "a world's name")?;
        self.read(|state| Ok(state.standing(state.world_once_named(&name)?).ok().map(Handle::World)))
    }

    fn instance(&self, lua: &Lua, template: LuaValue) -> mlua::Result<Handle> {
        self.count_spawn()?;
        let template = text(lua, &template, "a template's name")?;
        self.atomically(|| {
            let world = self.write(|state| state.open_instance(&template))?;
            let placed = self.write(|state| furnish(state, world))?;
            placed.iter().try_for_each(|_| self.count_spawn())?;
            placed.into_iter().try_for_each(|id| self.on_spawn(id))?;
            Ok(Handle::World(world))
        })
    }

    /// Destroys an instance, with all that does not leave it.
    fn raze(&self, world: WorldId) -> mlua::Result<()> {
        self.write(|state| match state.standing(world)?.serial() {
            Some(_) => Ok(()),
            None => Err(format!(
                "only an instance can be destroyed, and \"{}\" is not one",
                state.schema.world_name(world)
            )),
        })?;
        if self.razing.borrow().contains(&world) {
            return Ok(());
        }
        self.razing.borrow_mut().push(world);
        let result = self.atomically(|| {
            self.announce_end(world)?;
            // Handlers may bring more in.
            while self.clear_out(world)? {}
            self.write(|state| {
                state.close_instance(world);
                Ok(())
            })
        });
        self.razing.borrow_mut().pop();
        result
    }

    /// Gives what lies in a world the chance to save what it must, while all the rest is still there.
    fn announce_end(&self, world: WorldId) -> mlua::Result<()> {
        let residents = self.read(|state| Ok(Vec::from_iter(state.residents(world))))?;
        for id in residents {
            let is_loose =
                |state: &crate::state::State| state.get(id).is_some() && state.holder(id).is_none();
            if self.read(|state| Ok(is_loose(state)))? {
                self.call_nested(id, "on_world_end", ())?;
            }
        }
        Ok(())
    }

    /// Gets rid of what is in a world now, and says whether there was anything.
    fn clear_out(&self, world: WorldId) -> mlua::Result<bool> {
        let goes = |state: &crate::state::State, id: EntityId| {
            state.world_of(id) == world && state.holder(id).is_none() && !self.dying.borrow().contains(&id)
        };
        let mut left =
            self.read(|state| Ok(Vec::from_iter(state.residents(world).filter(|id| goes(state, *id)))))?;
        charge(left.len() as u64 * SPAWN_COST)?;
        // The youngest go first, so that their handlers still find what the template placed.
        left.sort_by_key(|id| Reverse(*id));
        left.iter().try_for_each(|id| self.empty_sensor(*id))?;
        for &id in &left {
            self.write(|state| Ok(goes(state, id) && state.evacuate(id)))?;
        }
        for &id in &left {
            if self.read(|state| Ok(goes(state, id)))? {
                self.destroy(id)?;
            }
        }
        Ok(!left.is_empty())
    }
}
