//! Worlds as Lua sees them, and the making and destroying of instances.

use std::cell::RefCell;
use std::cmp::Reverse;
use std::rc::Rc;

use dee_model::ids::{EntityId, WorldId};
use dee_script::charge;
use dee_store::RowKind;
use mlua::{Lua, Value as LuaValue};

use super::bindings::Bindings;
use super::classes::Classes;
use super::context::{HandlerContext, SPAWN_COST};
use super::handles::{Handle, world_receiver as receiver};
use super::lifecycle::Lifecycle;
use super::lookups::note_family;
use super::options::{FAMILY, text_argument};
use super::placements::place_template;
use crate::state::{Read, RuleError, State};

pub(super) fn bind(
    bindings: &mut Bindings,
    context: &Rc<HandlerContext>,
    classes: &Rc<Classes>,
    lifecycle: &Rc<Lifecycle>,
) -> mlua::Result<()> {
    let instances = Rc::new(Instances {
        context: context.clone(),
        classes: classes.clone(),
        lifecycle: lifecycle.clone(),
        destroying: RefCell::default(),
    });
    bindings.dee.add("world", context, world)?;
    bindings.dee.add("instance", &instances, Instances::create)?;
    bindings.world.add("find", context, find)?;
    bindings.world.add("all", context, all)?;
    bindings.world.add("count", context, count)?;
    bindings.world.add("exists", context, exists)?;
    bindings
        .world
        .add("destroy", &instances, |instances, _, this| instances.destroy(receiver(&this, "destroy")?))
}

fn world(context: &HandlerContext, lua: &Lua, name: LuaValue) -> mlua::Result<Option<Handle>> {
    let name = text_argument(lua, &name, "a world's name")?;
    context.read(|state| {
        let world = state.schema().world_id(&name)?;
        state.reads.note(existence(world));
        Ok((!state.worlds.is_destroyed(world)).then_some(Handle::World(world)))
    })
}

fn find(
    context: &HandlerContext,
    lua: &Lua,
    (this, name): (LuaValue, LuaValue),
) -> mlua::Result<Option<Handle>> {
    let (world, name) = (receiver(&this, "find")?, text_argument(lua, &name, "the name to find")?);
    context.read(|state| {
        let found = state.locations.find(&state.entities, world, &name);
        state.reads.note_all(found.map(Read::Entity).into_iter().chain([Read::name(&name)]));
        Ok(found.filter(|_| !state.worlds.is_destroyed(world)).map(Handle::Entity))
    })
}

fn all(
    context: &HandlerContext,
    lua: &Lua,
    (this, family): (LuaValue, LuaValue),
) -> mlua::Result<mlua::Table> {
    let (world, family) = (receiver(&this, "all")?, text_argument(lua, &family, FAMILY)?);
    note_family(context, &family, Read::Worlds)?;
    context.list(lua, |state| state.locations.all_in(&state.entities, world, &family))
}

fn count(context: &HandlerContext, lua: &Lua, (this, family): (LuaValue, LuaValue)) -> mlua::Result<usize> {
    let (world, family) = (receiver(&this, "count")?, text_argument(lua, &family, FAMILY)?);
    note_family(context, &family, Read::Worlds)?;
    context.read(|state| state.locations.count(&state.entities, Some(world), &family))
}

fn exists(context: &HandlerContext, _: &Lua, this: LuaValue) -> mlua::Result<bool> {
    let world = receiver(&this, "exists")?;
    context.note([existence(world)])?;
    context.read(|state| Ok(state.worlds.exists(state.schema(), world)))
}

fn existence(world: WorldId) -> Read {
    Read::world_rows(world, RowKind::Instance)
}

struct Instances {
    context: Rc<HandlerContext>,
    classes: Rc<Classes>,
    lifecycle: Rc<Lifecycle>,
    destroying: RefCell<Vec<WorldId>>,
}

impl Instances {
    fn create(&self, lua: &Lua, template: LuaValue) -> mlua::Result<Handle> {
        self.context.count_spawn()?;
        let template = text_argument(lua, &template, "a template's name")?;
        self.context.atomically(|| {
            let world = self.context.write(|state| state.add_instance(&template))?;
            let placed = self.context.write(|state| place_template(state, world))?;
            placed.iter().try_for_each(|_| self.context.count_spawn())?;
            placed.into_iter().try_for_each(|id| self.lifecycle.on_spawn(id))?;
            Ok(Handle::World(world))
        })
    }

    /// Destroys an instance, with all that does not leave it.
    fn destroy(&self, world: WorldId) -> mlua::Result<()> {
        self.context.write(|state| match state.worlds.require(state.entities.schema(), world)?.serial() {
            Some(_) => Ok(()),
            None => Err(RuleError(format!(
                "only an instance can be destroyed, and \"{}\" is not one",
                state.schema().world_name(world)
            ))),
        })?;
        if self.destroying.borrow().contains(&world) {
            return Ok(());
        }
        self.destroying.borrow_mut().push(world);
        let result = self.context.atomically(|| {
            self.call_on_world_end(world)?;
            // Handlers may bring more in.
            while self.remove_entities(world)? {}
            self.context.write(|state| {
                state.remove_instance(world);
                Ok(())
            })
        });
        self.destroying.borrow_mut().pop();
        result
    }

    /// Gives what lies in a world the chance to save what it must, while all the rest is still there.
    fn call_on_world_end(&self, world: WorldId) -> mlua::Result<()> {
        let inside = self.context.read(|state| Ok(Vec::from_iter(state.locations.entities_in(world))))?;
        for id in inside {
            let is_loose =
                |state: &State| state.entities.get(id).is_some() && state.holdings.holder(id).is_none();
            if self.context.read(|state| Ok(is_loose(state)))? {
                self.classes.call_nested(id, "on_world_end", ())?;
            }
        }
        Ok(())
    }

    /// Evacuates or destroys what is in a world now, and says whether there was anything.
    fn remove_entities(&self, world: WorldId) -> mlua::Result<bool> {
        let must_go = |state: &State, id: EntityId| {
            state.locations.world_of(id) == world
                && state.holdings.holder(id).is_none()
                && !self.lifecycle.is_destroying(id)
        };
        let mut left = self.context.read(|state| {
            Ok(Vec::from_iter(state.locations.entities_in(world).filter(|id| must_go(state, *id))))
        })?;
        charge(left.len() as u64 * SPAWN_COST)?;
        // The youngest go first, so that their handlers still find what the template placed.
        left.sort_by_key(|id| Reverse(*id));
        left.iter().try_for_each(|id| self.lifecycle.empty_sensor(*id))?;
        self.context.write(|state| {
            // Carriers go first, so that those which leave take their riders along.
            let mut leaving = left.clone();
            leaving.sort_by_cached_key(|id| state.mounts.carriers(*id).count());
            leaving.into_iter().for_each(|id| _ = must_go(state, id) && state.evacuate(id));
            Ok(())
        })?;
        for &id in &left {
            if self.context.read(|state| Ok(must_go(state, id)))? {
                self.lifecycle.destroy(id)?;
            }
        }
        Ok(!left.is_empty())
    }
}
