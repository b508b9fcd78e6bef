//! Everything that a handler can change, held in Rust.
//!
//! [`State`] is a list of stores. Each logs its changes to the [`UndoLog`], and a transaction ends either by undoing
//! those steps or by handing them on, to be stored and acted on. `State`'s own methods are the operations that span
//! stores: spawning, destroying, restoring and undoing, and in `moving`, all that changes where a body is.
//!
//! A new store with a table needs a field here, and a line in each of `table`, `table_mut` and `destroy`.

mod body;
mod body_row;
mod callback;
mod cameras;
mod channels;
mod cooldowns;
mod entities;
mod entity;
mod error;
mod holdings;
mod indexes;
mod lands;
mod locations;
mod looks;
mod mounts;
mod moving;
mod names;
mod open_screens;
mod pages;
mod reads;
mod requests;
mod scatters;
mod schema;
mod screens;
mod script_calls;
mod sensors;
mod service_requests;
mod sets;
mod skies;
mod stored_record;
mod table;
mod tags;
mod timed_actions;
mod timers;
mod tombstones;
mod undo;
mod worlds;

use std::rc::Rc;

use dee_accounts::{AccountReader, AccountWriter, Accounts, Profile, Row as AccountRow};
use dee_model::catalog::World;
use dee_model::ids::{EntityId, WorldId};
use dee_model::time::Time;
use dee_model::wire;
use dee_store::{Changes, RowKey, RowKind};

pub(crate) use self::body::{
    Body, PendingRequest, Reposition, exact_place, rotation_of, stays_in_place, turned_to,
};
pub(crate) use self::callback::{Callback, Timer};
use self::cameras::Cameras;
use self::channels::Channels;
use self::cooldowns::Cooldowns;
pub(crate) use self::entities::Entities;
pub(crate) use self::entity::{Entity, EntitySpec, WrittenFields};
pub(crate) use self::error::RuleError;
use self::holdings::Holdings;
use self::lands::Lands;
pub(crate) use self::lands::patch_of;
use self::locations::Locations;
use self::looks::Looks;
use self::mounts::Mounts;
pub(crate) use self::mounts::SeatCall;
pub(crate) use self::open_screens::OpenScreen;
use self::open_screens::OpenScreens;
pub(crate) use self::reads::Read;
use self::reads::ReadLog;
use self::requests::BodyRequests;
use self::scatters::Scatters;
pub(crate) use self::scatters::{Origin, ScatterId, ScatterLine, TILE_CELLS, tile_and_bit};
pub(crate) use self::schema::{Blueprint, FieldLayout, Layout, Schema, Slot};
pub(crate) use self::screens::OpenDialog;
use self::screens::Screens;
pub(crate) use self::script_calls::ScriptCall;
use self::script_calls::ScriptCalls;
use self::sensors::Sensors;
pub(crate) use self::service_requests::PendingServiceRequest;
use self::service_requests::ServiceRequests;
use self::skies::Skies;
pub(crate) use self::stored_record::StoredRecord;
use self::table::AnyTable;
use self::tags::{PlayerLocales, Teams};
use self::timed_actions::TimedActions;
pub(crate) use self::timed_actions::{Participants, TimedAction, VerbPoses};
use self::timers::Timers;
use self::tombstones::{Roots, TombstoneCollector};
pub(crate) use self::undo::Step;
use self::undo::{OldRow, UndoLog};
use self::worlds::Worlds;

#[derive(Default)]
pub(crate) struct State {
    pub(crate) now: Time,
    pub(crate) undo: UndoLog,
    /// What `dee.log` has printed since it was last collected. It is not undone.
    pub(crate) printed: Vec<String>,
    pub(crate) reads: ReadLog,
    pub(crate) entities: Entities,
    pub(crate) worlds: Worlds,
    pub(crate) lands: Lands,
    pub(crate) skies: Skies,
    pub(crate) scatters: Scatters,
    pub(crate) mounts: Mounts,
    pub(crate) locations: Locations,
    pub(crate) holdings: Holdings,
    pub(crate) timers: Timers,
    pub(crate) requests: BodyRequests,
    pub(crate) sensors: Sensors,
    pub(crate) timed_actions: TimedActions,
    pub(crate) cooldowns: Cooldowns,
    pub(crate) looks: Looks,
    pub(crate) screens: Screens,
    pub(crate) open_screens: OpenScreens,
    pub(crate) cameras: Cameras,
    pub(crate) teams: Teams,
    pub(crate) locales: PlayerLocales,
    pub(crate) services: ServiceRequests,
    pub(crate) script_calls: ScriptCalls,
    pub(crate) channels: Channels,
    pub(crate) accounts: Accounts,
    collector: TombstoneCollector,
}

impl State {
    pub(crate) fn schema(&self) -> &Rc<Schema> {
        self.entities.schema()
    }

    pub(crate) fn accounts(&self) -> AccountReader<'_, Entities> {
        self.accounts.reader(&self.entities, self.now)
    }

    pub(crate) fn accounts_mut(&mut self) -> AccountWriter<'_, Entities, UndoLog> {
        self.accounts.writer(&self.entities, self.now, &mut self.undo)
    }

    /// The settings of a world that exists. An instance has its template's, with that one's id and name.
    pub(crate) fn world_settings(&self, world: WorldId) -> Result<&World, RuleError> {
        self.worlds.require(self.schema(), world)?;
        Ok(self.schema().catalog.worlds.get(&world.declared()).ok_or("the world has been removed")?)
    }

    /// What players read as an entity's name, for a script.
    pub(crate) fn read_label(&self, id: EntityId) -> Result<Option<String>, RuleError> {
        self.reads.note_all([Read::Entity(id), Read::Rows(id, RowKind::Look)]);
        self.reads.note_all(self.entities.account_of(id).map(|_| Read::Account(id)));
        self.looks.shown_name(&self.entities, self.accounts(), id)
    }

    // Spawning and destroying.

    /// Makes an instance with nothing in it, and starts its day.
    pub(crate) fn add_instance(&mut self, template: &str) -> Result<WorldId, RuleError> {
        let schema = self.schema().clone();
        let world = self.worlds.add_instance(&mut self.undo, &schema, template)?;
        self.skies.follow_settings(
            &mut self.undo,
            world,
            &schema.catalog.worlds[&world.declared()],
            self.now,
        );
        Ok(world)
    }

    /// Removes an instance that is empty, with all that is kept about it.
    pub(crate) fn remove_instance(&mut self, world: WorldId) {
        let undo = &mut self.undo;
        self.lands.remove_world(undo, world);
        self.scatters.remove_world(undo, &mut self.lands, world);
        self.skies.table.remove_all_under(undo, world.0);
        self.worlds.remove_instance(undo, world);
    }

    /// Makes an entity, without calling its `on_spawn`.
    pub(crate) fn spawn(&mut self, new: EntitySpec) -> Result<EntityId, RuleError> {
        let (schema, id) = (self.schema().clone(), self.entities.next_id());
        let blueprint = schema.blueprint(new.entity_type).expect("a type is found by name first");
        let world = self.worlds.require(&schema, new.place.world)?;
        if let Some(name) = new.name.as_deref().filter(|_| !new.avatar) {
            self.entities.check_new_name(world, name)?;
        }
        let mut entity = Entity::new(new.entity_type, world, new.name.clone(), Vec::new());
        entity.avatar = new.avatar;
        entity.body = blueprint.declared.has_body().then(|| self.new_body(&new, id));
        self.entities.set_last_id(id);
        self.insert(id, Box::new(entity));
        self.undo.push(Step::Spawned(id));
        new.holder.into_iter().try_for_each(|holder| self.put_in(id, holder))?;
        for (name, value) in new.fields {
            let slot = blueprint.slot_index(&name).ok_or_else(|| blueprint.no_such_field(&name))?;
            self.entities.write(&mut self.undo, self.now, id, slot, Some(value))?;
        }
        Ok(id)
    }

    /// Removes an entity, with all that it holds and all that is kept about it, without calling its `on_destroy`.
    pub(crate) fn destroy(&mut self, id: EntityId) {
        Vec::from_iter(self.holdings.contents(id)).into_iter().for_each(|held| self.destroy(held));
        self.part_from_riders_and_carrier(id);
        let undo = &mut self.undo;
        self.mounts.forget_carrier(undo, id);
        self.scatters.release(undo, &self.entities, &mut self.lands, id);
        self.timed_actions.remove_all_on(undo, id);
        self.holdings.table.remove_all_of(undo, id);
        self.looks.looks.remove_all_of(undo, id);
        self.looks.timelines.remove_all_of(undo, id);
        self.timed_actions.table.remove_all_of(undo, id);
        self.cooldowns.table.remove_all_of(undo, id);
        self.screens.dialogs.remove_all_of(undo, id);
        self.screens.panels.remove_all_of(undo, id);
        self.open_screens.remove_all_with(undo, id);
        self.cameras.settings.remove_all_of(undo, id);
        self.cameras.playbacks.remove_all_of(undo, id);
        self.teams.table.remove_all_of(undo, id);
        self.locales.table.remove_all_of(undo, id);
        self.channels.table.remove_all_of(undo, id);
        self.timers.cancel(undo, id, None);
        self.requests.remove_all_of(undo, id);
        let entity = self.remove(id);
        self.entities.add_tombstone(id, &entity);
        self.undo.push(Step::Destroyed(id, entity));
    }

    /// Follows a transaction that has succeeded, and returns the destroyed entities whose rows are no longer needed.
    /// None goes while `calls_waiting`: the arguments of handlers such as `on_leave` are not in the state.
    pub(crate) fn collect_tombstones(&mut self, steps: &[Step], calls_waiting: bool) -> Vec<EntityId> {
        let Self { entities, timers, requests, timed_actions, screens, services, collector, .. } = self;
        let roots = Roots { entities, timers, requests, timed_actions, screens, services };
        let unreferenced = collector.collect(&roots, steps, calls_waiting);
        unreferenced.iter().for_each(|id| entities.remove_tombstone(*id));
        unreferenced
    }

    fn insert(&mut self, id: EntityId, entity: Box<Entity>) {
        self.entities.insert(id, entity);
        self.body_changed(id);
    }

    fn remove(&mut self, id: EntityId) -> Box<Entity> {
        let entity = self.entities.remove(id);
        self.locations.remove(id, entity.entity_type);
        entity
    }

    pub(crate) fn update_location(&mut self, id: EntityId) {
        self.locations.update(&self.entities, &self.holdings, id);
    }

    fn body_changed(&mut self, id: EntityId) {
        self.update_location(id);
        self.entities.update_online(id);
    }

    // Undoing.

    /// Takes back every step after the first `kept`.
    pub(crate) fn undo_to(&mut self, kept: usize) {
        while self.undo.len() > kept
            && let Some(step) = self.undo.pop()
        {
            self.undo_step(step);
        }
    }

    fn undo_step(&mut self, step: Step) {
        let entities = &mut self.entities;
        match step {
            Step::Spawned(id) => {
                entities.set_last_id(EntityId(id.0 - 1));
                self.remove(id);
            }
            Step::Destroyed(id, entity) => {
                entities.remove_tombstone(id);
                self.insert(id, entity);
            }
            Step::Wrote { entity, slot, old } => _ = entities.replace_field(entity, slot, old),
            Step::Edited { entity, slot, change } => {
                _ = entities.apply_edit(entity, slot, &change.path, change.undo)
            }
            Step::Rewrote(id, fields) => _ = entities.replace_fields(id, fields),
            Step::BodyReplaced(id, body) => {
                entities.replace_body(id, body);
                self.body_changed(id);
            }
            Step::Repositioned(id, old) => {
                entities.body_mut(id).expect("it had a body").reposition = old;
                self.body_changed(id);
            }
            Step::Presence(id, present) => {
                entities.body_mut(id).expect("it had a body").present = present;
                self.body_changed(id);
            }
            Step::HomeChanged(id, world) => {
                entities.replace_home(id, world);
                self.update_location(id);
            }
            Step::Row(key, old) => self.undo_row(key, old),
            Step::Timer(number, old) => _ = self.timers.replace(number, old.map(|old| *old)),
            Step::Request(id, number, old) => _ = self.requests.replace(id, number, old.map(|old| *old)),
            Step::Occupancy { sensor, body, was_inside } => {
                _ = self.sensors.replace(entities, sensor, body, was_inside)
            }
            Step::Told(..) | Step::Placed(..) | Step::Reshaped(..) | Step::CalledScript(_) => {}
        }
    }

    fn undo_row(&mut self, RowKey(kind, first, second): RowKey, old: OldRow) {
        match self.table_mut(kind) {
            Some((table, _)) => table.undo((first, second), old),
            None if kind == RowKind::Entity => {
                _ = self.entities.replace_name(EntityId(first), old.into_row())
            }
            None => self.accounts.put(old.into_row().expect("an account's row is always logged")),
        }
        if kind == RowKind::Holder {
            self.update_location(EntityId(first));
        }
    }

    // Storing and restoring. A restore gives `None` for a row that is malformed or refers to what is not there.

    /// The row that is due first: a timed verb to end, or a timeline or a cooldown to forget.
    pub(crate) fn next_due_row(&self) -> Option<(Time, RowKey)> {
        let (actions, cooldowns) = (&self.timed_actions.table, &self.cooldowns.table);
        [actions.next_due(), self.looks.timelines.next_due(), cooldowns.next_due()]
            .into_iter()
            .flatten()
            .min()
    }

    /// Writes a row of a table or of the accounts, as it is now.
    pub(crate) fn save_row(&self, key @ RowKey(kind, first, second): RowKey, to: &mut Changes) {
        match kind {
            RowKind::Profile => to.put(key, self.accounts.profile_row((first, second))),
            RowKind::Token => to.put(key, self.accounts.token_row((first, second))),
            RowKind::LogRecord => to.put(key, self.accounts.log_row((first, second))),
            _ => self.table(kind).expect("other kinds are not saved here").save(key, to),
        }
    }

    pub(crate) fn restore_row(&mut self, RowKey(kind, first, second): RowKey, bytes: &[u8]) -> Option<()> {
        let id = (first, second);
        match kind {
            RowKind::Profile => {
                let profile = wire::decode::<Profile>(bytes).ok().filter(|profile| profile.is_valid(id))?;
                self.accounts.put(AccountRow::Profile(id, Some(profile)));
            }
            RowKind::Token => self.accounts.put(AccountRow::Token(id, Some(wire::decode(bytes).ok()?))),
            RowKind::LogRecord => self.accounts.put(AccountRow::Log(id, Some(wire::decode(bytes).ok()?))),
            RowKind::Holder => {
                self.holdings.restore(&self.entities, id, bytes)?;
                self.update_location(EntityId(first));
            }
            _ => self.table_mut(kind).and_then(|(table, entities)| table.restore(entities, id, bytes))?,
        }
        Some(())
    }

    /// Adds an entity from the store, or only its tombstone. Its id is later than any so far.
    pub(crate) fn restore_entity(&mut self, id: EntityId, entity: Entity, exists: bool) {
        self.entities.set_last_id(id);
        if exists {
            self.insert(id, Box::new(entity));
        } else {
            self.entities.add_tombstone(id, &entity);
            self.collector.enqueue(id);
        }
    }

    /// Marks a stored entity as its account's avatar.
    pub(crate) fn restore_avatar(&mut self, id: EntityId) -> Option<()> {
        self.entities.get(id)?;
        let mut entity = self.remove(id);
        entity.avatar = true;
        self.insert(id, entity);
        Some(())
    }

    pub(crate) fn restore_body(&mut self, id: EntityId, body: Box<Body>) -> Option<()> {
        self.entities.get(id)?;
        self.sensors.restore(id, &body);
        self.entities.replace_body(id, Some(body));
        self.body_changed(id);
        Some(())
    }

    fn table(&self, kind: RowKind) -> Option<&dyn AnyTable> {
        Some(match kind {
            RowKind::Holder => &self.holdings.table,
            RowKind::Look => &self.looks.looks,
            RowKind::Playback => &self.looks.timelines,
            RowKind::TimedVerb => &self.timed_actions.table,
            RowKind::Cooldown => &self.cooldowns.table,
            RowKind::Dialog => &self.screens.dialogs,
            RowKind::Panel => &self.screens.panels,
            RowKind::Membership => &self.channels.table,
            RowKind::Instance => &self.worlds.table,
            RowKind::Patch => &self.lands.table,
            RowKind::Sky => &self.skies.table,
            RowKind::ScatterLine => &self.scatters.lines,
            RowKind::ScatterTile => &self.scatters.tiles,
            RowKind::Scattered => &self.scatters.origins,
            RowKind::Mount => &self.mounts.table,
            RowKind::HeardSeat => &self.mounts.heard,
            RowKind::Screen => &self.open_screens.table,
            RowKind::Camera => &self.cameras.settings,
            RowKind::CameraPlayback => &self.cameras.playbacks,
            RowKind::Team => &self.teams.table,
            RowKind::Locale => &self.locales.table,
            RowKind::ServiceRequest => &self.services.table,
            _ => return None,
        })
    }

    fn table_mut(&mut self, kind: RowKind) -> Option<(&mut dyn AnyTable, &Entities)> {
        let table: &mut dyn AnyTable = match kind {
            RowKind::Holder => &mut self.holdings.table,
            RowKind::Look => &mut self.looks.looks,
            RowKind::Playback => &mut self.looks.timelines,
            RowKind::TimedVerb => &mut self.timed_actions.table,
            RowKind::Cooldown => &mut self.cooldowns.table,
            RowKind::Dialog => &mut self.screens.dialogs,
            RowKind::Panel => &mut self.screens.panels,
            RowKind::Membership => &mut self.channels.table,
            RowKind::Instance => &mut self.worlds.table,
            RowKind::Patch => &mut self.lands.table,
            RowKind::Sky => &mut self.skies.table,
            RowKind::ScatterLine => &mut self.scatters.lines,
            RowKind::ScatterTile => &mut self.scatters.tiles,
            RowKind::Scattered => &mut self.scatters.origins,
            RowKind::Mount => &mut self.mounts.table,
            RowKind::HeardSeat => &mut self.mounts.heard,
            RowKind::Screen => &mut self.open_screens.table,
            RowKind::Camera => &mut self.cameras.settings,
            RowKind::CameraPlayback => &mut self.cameras.playbacks,
            RowKind::Team => &mut self.teams.table,
            RowKind::Locale => &mut self.locales.table,
            RowKind::ServiceRequest => &mut self.services.table,
            _ => return None,
        };
        Some((table, &self.entities))
    }
}
