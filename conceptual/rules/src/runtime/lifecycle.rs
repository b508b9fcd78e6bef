//! Making and destroying entities, with the handlers that run inside those calls.

use std::rc::Rc;

use dee_cluster_protocol::record::{Arrival, BodyRecord, Place};
use dee_model::ids::{EntityId, TypeId, WorldId};
use dee_model::space::{Pose, Vector};
use dee_model::value::Value;
use mlua::{IntoLuaMulti, Lua, MultiValue, Value as LuaValue};

use super::options::{self, Options};
use super::{Handle, Runtime, SPAWN_COST, Scope, arguments, place};
use crate::state::{Body, Entity, State};

/// What a new entity starts with.
pub(crate) struct Birth {
    pub(crate) entity_type: TypeId,
    pub(crate) place: Place,
    pub(crate) velocity: Vector,
    pub(crate) name: Option<Rc<str>>,
    pub(crate) avatar: bool,
    pub(crate) fields: Vec<(String, Value)>,
    pub(crate) holder: Option<EntityId>,
}

impl Birth {
    pub(crate) fn new(entity_type: TypeId, place: Place) -> Self {
        Self {
            entity_type,
            place,
            velocity: Vector::zeros(),
            name: None,
            avatar: false,
            fields: Vec::new(),
            holder: None,
        }
    }

    pub(crate) fn body(&self, id: EntityId) -> Box<Body> {
        let pose = Pose::new(self.place.position, self.place.yaw.unwrap_or(0.0));
        let mut record = BodyRecord::new(id, self.entity_type, self.place.world, pose);
        record.velocity = self.velocity;
        record.arrival =
            self.place.nearest_free.then(|| Box::new(Arrival { place: self.place, pending_move: None }));
        let mut body = Body::new(record);
        body.present = self.holder.is_none();
        body
    }
}

/// Makes an entity, without calling its `on_spawn`.
pub(crate) fn create(state: &mut State, birth: Birth) -> Result<EntityId, String> {
    let schema = state.schema.clone();
    let blueprint = schema.blueprint(birth.entity_type).expect("a type is found by name first");
    let mut entity =
        Entity::new(birth.entity_type, state.standing(birth.place.world)?, birth.name.clone(), Vec::new());
    entity.avatar = birth.avatar;
    entity.body = blueprint.declared.has_body().then(|| birth.body(state.next_id()));
    let id = state.spawn(entity)?;
    birth.holder.into_iter().try_for_each(|holder| state.put_in(id, holder))?;
    for (name, value) in birth.fields {
        let slot = blueprint.slot_index(&name).ok_or_else(|| blueprint.no_such_field(&name))?;
        state.write(id, slot, Some(value))?;
    }
    Ok(id)
}

/// Takes what play has put in an entity out of it: into its own holder, or else into the world beside it, or else
/// to a spawn point.
pub(crate) fn let_out(state: &mut State, id: EntityId) -> Result<Vec<EntityId>, String> {
    let goods = Vec::from_iter(state.contents(id).filter(|held| !state.is_stock(*held)));
    let world = Some(state.world_of(id)).filter(|world| state.has_world(*world));
    let beside = world.and_then(|_| place::beside(state, id).ok());
    // The entity is about to go, so it cannot be an anchor.
    let place = beside.map(|place| Place { anchor: None, ..place });
    let place = place.map_or_else(|| place::spawn_point(state, world.unwrap_or(WorldId::MAIN)), Ok)?;
    for held in &goods {
        match state.holder(id) {
            Some(holder) => state.put_in(*held, holder)?,
            None => state.drop_at(*held, place)?,
        }
    }
    Ok(goods)
}

impl Runtime {
    pub(super) fn spawn(&self, lua: &Lua, (name, given): (LuaValue, LuaValue)) -> mlua::Result<Handle> {
        self.count_spawn()?;
        let (name, given) =
            (options::data(lua, &name, "dee.spawn")?, options::data(lua, &given, "dee.spawn")?);
        let birth = self.read(|state| {
            let entity_type = state.schema.type_named(&options::text(name, "the type to spawn")?)?;
            let keys = ["at", "yaw", "velocity", "world", "name", "fields", "holder"];
            let mut given = Options::new(given, "dee.spawn's table", &keys)?;
            let holder = given.take("holder", options::entity)?;
            let mut place = match holder {
                None => place::at_in_world(state, &mut given, self.here(state))?,
                Some(_) if given.has("at") || given.has("world") => {
                    return Err("an entity that is spawned in a holder has no \"at\" or \"world\"".to_owned());
                }
                Some(holder) => place::exactly(state.world_of(holder), Vector::zeros()),
            };
            place.yaw = place::take_yaw(&mut given)?.or(place.yaw);
            Ok(Birth {
                velocity: given.take("velocity", options::vector)?.unwrap_or_default(),
                name: given.take("name", options::text)?.map(Rc::from),
                fields: given.take("fields", options::named)?.unwrap_or_default(),
                holder,
                ..Birth::new(entity_type, place)
            })
        })?;
        self.bear(birth).map(Handle::Entity)
    }

    /// Makes an entity and calls its `on_spawn`.
    pub(crate) fn bear(&self, birth: Birth) -> mlua::Result<EntityId> {
        self.atomically(|| {
            let id = self.write(|state| create(state, birth))?;
            self.on_spawn(id).map(|()| id)
        })
    }

    /// Calls a new entity's `on_spawn`, and notes what that has made for it to hold.
    pub(super) fn on_spawn(&self, id: EntityId) -> mlua::Result<()> {
        self.call_nested(id, "on_spawn", ())?;
        self.write(|state| {
            if state.contents(id).next().is_some() {
                state.stock(state.with_contents(id).into_iter().filter(|held| *held > id));
            }
            Ok(())
        })
    }

    /// Ends all that an entity is part of, calls `on_destroy`, destroys what it still holds, and removes it.
    pub(crate) fn destroy(&self, id: EntityId) -> mlua::Result<()> {
        self.destroy_after(id, || Ok(()))
    }

    /// Destroys an entity for a designer, who means the thing itself and not what players have put in it. Whatever
    /// of that its `on_destroy` leaves is let out, and returned.
    pub(crate) fn dismantle(&self, id: EntityId) -> mlua::Result<Vec<EntityId>> {
        let mut spared = Vec::new();
        self.destroy_after(id, || self.write(|state| let_out(state, id)).map(|held| spared = held))?;
        Ok(spared)
    }

    fn destroy_after(&self, id: EntityId, last_step: impl FnOnce() -> mlua::Result<()>) -> mlua::Result<()> {
        if self.dying.borrow().contains(&id) {
            return Ok(());
        }
        self.write(|state| state.living(id).map(drop))?;
        self.dying.borrow_mut().push(id);
        let result = self.atomically(|| {
            self.empty_sensor(id)?;
            let busy = |state: &State| {
                state.doers(id).map(|(actor, _)| actor).chain(state.doing(id).map(|_| id)).next()
            };
            while let Some(actor) = self.read(|state| Ok(busy(state)))? {
                self.interrupt(actor)?;
            }
            self.call_nested(id, "on_destroy", ())?;
            last_step()?;
            self.destroy_contents(id)?;
            let tables = self.proxies.borrow().of_fields(id, None);
            self.replacing(tables, || {
                self.write(|state| {
                    state.destroy(id);
                    Ok(())
                })
            })
        });
        self.dying.borrow_mut().pop();
        result
    }

    /// Tells a sensor that everything has left it.
    pub(super) fn empty_sensor(&self, id: EntityId) -> mlua::Result<()> {
        while let Some(body) = self.read(|state| Ok(state.inside(id).next()))? {
            self.write(|state| Ok(state.set_inside(id, body, false)))?;
            self.call_nested(id, "on_leave", Handle::Entity(body))?;
        }
        Ok(())
    }

    fn destroy_contents(&self, id: EntityId) -> mlua::Result<()> {
        while let Some(held) = self.read(|state| Ok(state.contents(id).next()))? {
            dee_script::charge(SPAWN_COST)?;
            if self.dying.borrow().contains(&held) {
                // Its own `on_destroy` has led here, and it goes when that returns.
                self.write(|state| {
                    state.set_holder(held, None);
                    Ok(())
                })?;
            } else {
                self.destroy(held)?;
            }
        }
        Ok(())
    }

    /// Calls a method that was named earlier, which a reload may since have removed.
    pub(crate) fn call_saved(
        &self,
        lua: &Lua,
        id: EntityId,
        method: &str,
        args: &[Value],
    ) -> mlua::Result<()> {
        match self.method(id, method)? {
            Some(function) => dee_script::call(
                lua,
                &function,
                (Handle::Entity(id), MultiValue::from_vec(arguments(lua, args)?)),
            ),
            None => self.read(|state| state.check_method(id, method)),
        }
    }

    /// Calls one of an entity's handlers, if its class has it.
    pub(crate) fn call(&self, id: EntityId, handler: &str, args: impl IntoLuaMulti) -> mlua::Result<()> {
        self.method(id, handler)?
            .map_or(Ok(()), |method| dee_script::call(&self.lua(), &method, (Handle::Entity(id), args)))
    }

    /// Calls a handler from inside another, with its own entity as the acting one.
    pub(super) fn call_nested(
        &self,
        id: EntityId,
        handler: &str,
        args: impl IntoLuaMulti,
    ) -> mlua::Result<()> {
        self.acting_as(id, || self.call(id, handler, args))
    }

    pub(super) fn acting_as(
        &self,
        id: EntityId,
        call: impl FnOnce() -> mlua::Result<()>,
    ) -> mlua::Result<()> {
        let Scope { acting, nesting, .. } = self.scope.get();
        self.scope.update(|scope| Scope { acting: Some(id), nesting: nesting + 1, ..scope });
        let result = self.check_budget().and_then(|()| call());
        self.scope.update(|scope| Scope { acting, nesting, ..scope });
        result
    }

    /// Undoes a call that fails halfway, since the script may catch the error and go on.
    pub(super) fn atomically<R>(&self, call: impl FnOnce() -> mlua::Result<R>) -> mlua::Result<R> {
        let mark = self.write(|state| Ok(state.steps.len()))?;
        call().inspect_err(|_| {
            _ = self.write(|state| {
                state.undo_to(mark);
                Ok(())
            });
        })
    }
}
