//! `dee.spawn` and `e:destroy`, with the handlers that run inside those calls.

use std::cell::RefCell;
use std::rc::Rc;

use dee_model::ids::EntityId;
use dee_model::space::Vector;
use mlua::{Lua, Value as LuaValue};

use super::bindings::Bindings;
use super::classes::Classes;
use super::context::{HandlerContext, SPAWN_COST};
use super::handles::{Handle, receiver};
use super::options::{self, Options};
use super::place;
use super::tables::FieldTables;
use super::timed_verbs::TimedVerbs;
use crate::state::{EntitySpec, SeatCall, State, exact_place};

pub(super) fn bind(bindings: &mut Bindings, lifecycle: &Rc<Lifecycle>) -> mlua::Result<()> {
    bindings.dee.add("spawn", lifecycle, Lifecycle::spawn_from_lua)?;
    bindings
        .entity
        .add("destroy", lifecycle, |lifecycle, _, this| lifecycle.destroy(receiver(&this, "destroy")?))
}

pub(crate) struct Lifecycle {
    context: Rc<HandlerContext>,
    classes: Rc<Classes>,
    tables: Rc<FieldTables>,
    timed_verbs: Rc<TimedVerbs>,
    /// Entities whose `on_destroy` is running.
    destroying: RefCell<Vec<EntityId>>,
}

impl Lifecycle {
    pub(super) fn new(
        context: &Rc<HandlerContext>,
        classes: &Rc<Classes>,
        tables: &Rc<FieldTables>,
        timed_verbs: &Rc<TimedVerbs>,
    ) -> Rc<Self> {
        Rc::new(Self {
            context: context.clone(),
            classes: classes.clone(),
            tables: tables.clone(),
            timed_verbs: timed_verbs.clone(),
            destroying: RefCell::default(),
        })
    }

    pub(super) fn is_destroying(&self, id: EntityId) -> bool {
        self.destroying.borrow().contains(&id)
    }

    fn spawn_from_lua(&self, lua: &Lua, (name, given): (LuaValue, LuaValue)) -> mlua::Result<Handle> {
        self.context.count_spawn()?;
        let (name, given) =
            (options::data(lua, &name, "dee.spawn")?, options::data(lua, &given, "dee.spawn")?);
        let spec = self.context.read(|state| {
            let entity_type = state.schema().type_named(&options::text(name, "the type to spawn")?)?;
            let mut given = Options::new(given, "dee.spawn's table", dee_compiler::options::SPAWN_KEYS)?;
            let holder = given.take("holder", options::entity)?;
            let place = match holder {
                None => place::at_in_world(state, &mut given, self.context.current_world(state))?,
                Some(_) if given.has("at") || given.has("world") => {
                    return Err("an entity that is spawned in a holder has no \"at\" or \"world\"".into());
                }
                Some(holder) => exact_place(state.locations.world_of(holder), Vector::zeros()),
            };
            let place = place::take_pose_keys(&mut given, place)?;
            Ok(EntitySpec {
                velocity: given.take("velocity", options::vector)?.unwrap_or_default(),
                name: given.take("name", options::text)?.map(Rc::from),
                fields: given.take("fields", options::named)?.unwrap_or_default(),
                holder,
                ..EntitySpec::new(entity_type, place)
            })
        })?;
        self.spawn(spec).map(Handle::Entity)
    }

    /// Makes an entity and calls its `on_spawn`.
    pub(crate) fn spawn(&self, spec: EntitySpec) -> mlua::Result<EntityId> {
        self.context.atomically(|| {
            let id = self.context.write(|state| state.spawn(spec))?;
            self.on_spawn(id).map(|()| id)
        })
    }

    /// Calls a new entity's `on_spawn`, and notes what that has made for it to hold.
    pub(crate) fn on_spawn(&self, id: EntityId) -> mlua::Result<()> {
        self.classes.call_nested(id, "on_spawn", ())?;
        self.context.write(|state| {
            if state.holdings.contents(id).next().is_some() {
                state.holdings.mark_initial(
                    &mut state.undo,
                    &state.entities,
                    state.holdings.with_contents(id).into_iter().filter(|held| *held > id),
                );
            }
            Ok(())
        })
    }

    /// Ends all that an entity is part of, calls `on_destroy`, destroys what it still holds, and removes it.
    pub(crate) fn destroy(&self, id: EntityId) -> mlua::Result<()> {
        self.destroy_after(id, || Ok(()))
    }

    /// Destroys an entity for a designer, who means the thing itself and not what players have put in it. Whatever
    /// of that its `on_destroy` leaves is released, and returned.
    pub(crate) fn destroy_sparing_contents(&self, id: EntityId) -> mlua::Result<Vec<EntityId>> {
        let mut spared = Vec::new();
        self.destroy_after(id, || {
            self.context.write(|state| state.release_contents(id)).map(|held| spared = held)
        })?;
        Ok(spared)
    }

    fn destroy_after(&self, id: EntityId, last_step: impl FnOnce() -> mlua::Result<()>) -> mlua::Result<()> {
        if self.is_destroying(id) {
            return Ok(());
        }
        self.context.write(|state| state.entities.require(id).map(drop))?;
        self.destroying.borrow_mut().push(id);
        let result = self.context.atomically(|| {
            self.empty_sensor(id)?;
            self.leave_seats(id)?;
            let busy = |state: &State| {
                state
                    .timed_actions
                    .on_target(id)
                    .map(|(actor, _)| actor)
                    .chain(state.timed_actions.get(id).map(|_| id))
                    .next()
            };
            while let Some(actor) = self.context.read(|state| Ok(busy(state)))? {
                self.timed_verbs.interrupt(actor)?;
            }
            self.classes.call_nested(id, "on_destroy", ())?;
            last_step()?;
            self.destroy_contents(id)?;
            self.tables.remove_entity(id)
        });
        self.destroying.borrow_mut().pop();
        result
    }

    /// Parts an entity from its riders and its carrier, and calls `on_stand` while both sides still exist.
    fn leave_seats(&self, id: EntityId) -> mlua::Result<()> {
        let next_call = |state: &mut State| {
            state.part_from_riders_and_carrier(id);
            let State { mounts, undo, .. } = state;
            Ok(mounts.take_stand(undo, id).or_else(|| mounts.take_stand_from(undo, id)))
        };
        while let Some(SeatCall { handler, rider, place }) = self.context.write(next_call)? {
            self.classes.call_nested(place.carrier, handler, (Handle::Entity(rider), place.seat))?;
        }
        Ok(())
    }

    /// Tells a sensor that everything has left it.
    pub(super) fn empty_sensor(&self, id: EntityId) -> mlua::Result<()> {
        while let Some(body) = self.context.read(|state| Ok(state.sensors.occupants(id).next()))? {
            self.context.write(|state| {
                Ok(state.sensors.set_inside(&mut state.undo, &mut state.entities, id, body, false))
            })?;
            self.classes.call_nested(id, "on_leave", Handle::Entity(body))?;
        }
        Ok(())
    }

    fn destroy_contents(&self, id: EntityId) -> mlua::Result<()> {
        while let Some(held) = self.context.read(|state| Ok(state.holdings.contents(id).next()))? {
            dee_script::charge(SPAWN_COST)?;
            if self.is_destroying(held) {
                // Its own `on_destroy` has led here, and it goes when that returns.
                self.context.write(|state| {
                    state.set_holder(held, None);
                    Ok(())
                })?;
            } else {
                self.destroy(held)?;
            }
        }
        Ok(())
    }
}
