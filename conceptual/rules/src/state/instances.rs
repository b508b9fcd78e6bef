//! Which worlds exist: those that the game declares, and the instances that have been made of its templates.

use dee_cluster_protocol::record::{Action, Place};
use dee_model::ids::{EntityId, WorldId};
use dee_script::did_you_mean;
use serde::{Deserialize, Serialize};

use super::State;
use super::ledger::{Entry, EntryKey, toggle};
use crate::limits::MAX_INSTANCES;
use crate::runtime::spawn_point;

/// Under an instance's number, says that it exists. Under a template's, it has the serial number of the latest
/// instance. None is used twice, so a name in a field cannot come to mean another world.
#[derive(Serialize, Deserialize)]
pub(crate) struct Instance {
    serial: u64,
}

impl Entry for Instance {
    const OF_ENTITY: bool = false;

    fn index(&self, state: &mut State, (world, _): EntryKey, present: bool) {
        if WorldId(world).serial().is_some() {
            toggle(&mut state.instances, WorldId(world), present);
        }
    }

    fn fits(&self, state: &State, (world, _): EntryKey) -> bool {
        state.schema.has_numbered(WorldId(world))
    }
}

impl State {
    /// Whether entities can be in a world.
    pub(crate) fn has_world(&self, world: WorldId) -> bool {
        let declared = self.schema.catalog.worlds.get(&world.declared());
        declared.is_some_and(|declared| declared.template == world.serial().is_some())
            && !self.is_razed(world)
    }

    /// Whether a world is an instance that has been destroyed.
    pub(crate) fn is_razed(&self, world: WorldId) -> bool {
        world.serial().is_some() && !self.instances.contains(&world)
    }

    pub(crate) fn instances(&self) -> impl Iterator<Item = WorldId> {
        self.instances.iter().copied()
    }

    /// The world of this name, which may be an instance that has been destroyed.
    pub(crate) fn world_once_named(&self, name: &str) -> Result<WorldId, String> {
        let catalog = &self.schema.catalog;
        match catalog.world_named(name).map(|id| (id, catalog.worlds[&id.declared()].template)) {
            Some((id, template)) if template == id.serial().is_some() => Ok(id),
            Some((_, true)) => Err(format!(
                "the world \"{name}\" is a template, so it exists only as instances; dee.instance(\"{name}\") makes one"
            )),
            _ => {
                let hint = did_you_mean(name, catalog.worlds.values().map(|world| &*world.name));
                Err(format!("there is no world \"{name}\"{hint}"))
            }
        }
    }

    pub(crate) fn world_named(&self, name: &str) -> Result<WorldId, String> {
        self.world_once_named(name).and_then(|world| self.standing(world))
    }

    /// A world that a script needs to exist.
    pub(crate) fn standing(&self, world: WorldId) -> Result<WorldId, String> {
        let razed = || format!("the world \"{}\" has been destroyed", self.schema.world_name(world));
        if self.is_razed(world) { Err(razed()) } else { Ok(world) }
    }

    /// Makes an instance with nothing in it.
    pub(crate) fn open_instance(&mut self, template: &str) -> Result<WorldId, String> {
        let worlds = self.schema.catalog.worlds.values();
        let template = match worlds.clone().find(|world| world.name == template) {
            Some(world) if world.template => world.id,
            Some(_) => {
                return Err(format!(
                    "the world \"{template}\" is not a template; give it template = true in game.toml"
                ));
            }
            None => {
                let hint = did_you_mean(template, worlds.filter(|it| it.template).map(|it| &*it.name));
                return Err(format!("there is no template world \"{template}\"{hint}"));
            }
        };
        if self.instances.len() >= MAX_INSTANCES {
            return Err(format!(
                "there are {MAX_INSTANCES} instances, which is the limit; destroy those that are done with"
            ));
        }
        let serial = self.entry((template.0, 0)).map_or(1, |Instance { serial }| serial + 1);
        self.enter((template.0, 0), Some(Instance { serial }));
        self.enter((template.instance(serial).0, 0), Some(Instance { serial }));
        Ok(template.instance(serial))
    }

    pub(crate) fn close_instance(&mut self, world: WorldId) {
        self.enter::<Instance>((world.0, 0), None);
    }

    /// Gets an entity out of an instance that is going, and says whether it could. One that was on its way to
    /// another world goes there, and any other avatar to the spawn point of "main".
    pub(crate) fn evacuate(&mut self, id: EntityId) -> bool {
        let home =
            || spawn_point(self, WorldId::MAIN).ok().filter(|_| self.get(id).is_some_and(|it| it.avatar));
        let Some(place) = self.way_out(id).or_else(home) else { return false };
        self.withdraw(id);
        self.set_down(id, Place { nearest_free: true, ..place });
        true
    }

    fn way_out(&self, id: EntityId) -> Option<Place> {
        let record = &self.body(id)?.record;
        let asked = self.requests_after(id, record.applied).filter_map(|request| match request.action {
            Action::MoveTo(place) => Some(place),
            _ => None,
        });
        let place = asked.last().or(record.arrival.as_ref().map(|arrival| arrival.place))?;
        (place.world != self.world_of(id) && self.has_world(place.world)).then_some(place)
    }
}
