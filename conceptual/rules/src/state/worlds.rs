//! Which worlds exist: those that the game declares, and the instances that have been made of its templates.

use std::collections::BTreeSet;

use dee_model::ids::WorldId;
use dee_script::did_you_mean;
use dee_store::RowKind;
use serde::{Deserialize, Serialize};

use super::entities::Entities;
use super::error::RuleError;
use super::schema::Schema;
use super::sets::toggle;
use super::table::{Row, RowId, Table};
use super::undo::UndoLog;
use crate::limits::MAX_INSTANCES;

/// Keyed by an instance, it says that the instance exists. Keyed by a template, it has the serial number of the
/// latest instance. No number is used twice, so a name in a field cannot come to mean another world.
#[derive(Serialize, Deserialize)]
pub(super) struct Instance {
    serial: u64,
}

impl Row for Instance {
    const KIND: RowKind = RowKind::Instance;
    type Index = BTreeSet<WorldId>;

    fn index(&self, instances: &mut Self::Index, (world, _): RowId, present: bool) {
        if WorldId(world).serial().is_some() {
            toggle(instances, WorldId(world), present);
        }
    }

    fn is_valid(&self, entities: &Entities, (world, _): RowId) -> bool {
        entities.schema().has_numbered(WorldId(world))
    }
}

#[derive(Default)]
pub(crate) struct Worlds {
    pub(super) table: Table<Instance>,
}

impl Worlds {
    /// Whether entities can be in a world.
    pub(crate) fn exists(&self, schema: &Schema, world: WorldId) -> bool {
        let declared = schema.catalog.worlds.get(&world.declared());
        declared.is_some_and(|declared| declared.template == world.serial().is_some())
            && !self.is_destroyed(world)
    }

    pub(crate) fn is_destroyed(&self, world: WorldId) -> bool {
        world.serial().is_some() && !self.table.index().contains(&world)
    }

    pub(crate) fn instances(&self) -> impl Iterator<Item = WorldId> {
        self.table.index().iter().copied()
    }

    pub(crate) fn named(&self, schema: &Schema, name: &str) -> Result<WorldId, RuleError> {
        self.require(schema, schema.world_id(name)?)
    }

    pub(crate) fn require(&self, schema: &Schema, world: WorldId) -> Result<WorldId, RuleError> {
        if self.is_destroyed(world) {
            return Err(RuleError(format!("the world \"{}\" has been destroyed", schema.world_name(world))));
        }
        Ok(world)
    }

    /// Makes an instance with nothing in it.
    pub(crate) fn add_instance(
        &mut self,
        undo: &mut UndoLog,
        schema: &Schema,
        template: &str,
    ) -> Result<WorldId, RuleError> {
        let worlds = schema.catalog.worlds.values();
        let template = match worlds.clone().find(|world| world.name == template) {
            Some(world) if world.template => world.id,
            Some(_) => {
                return Err(RuleError(format!(
                    "the world \"{template}\" is not a template; give it template = true in game.toml"
                )));
            }
            None => {
                let hint = did_you_mean(template, worlds.filter(|it| it.template).map(|it| &*it.name));
                return Err(RuleError(format!("there is no template world \"{template}\"{hint}")));
            }
        };
        if self.table.index().len() >= MAX_INSTANCES {
            return Err(RuleError(format!(
                "there are {MAX_INSTANCES} instances, which is the limit; destroy those that are done with"
            )));
        }
        let serial = self.table.get((template.0, 0)).map_or(1, |latest| latest.serial + 1);
        self.table.set(undo, (template.0, 0), Some(Instance { serial }));
        self.table.set(undo, (template.instance(serial).0, 0), Some(Instance { serial }));
        Ok(template.instance(serial))
    }

    pub(crate) fn remove_instance(&mut self, undo: &mut UndoLog, world: WorldId) {
        self.table.set(undo, (world.0, 0), None);
    }
}
