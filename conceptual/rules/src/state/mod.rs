//! Everything that a handler can change, held in Rust.
//!
//! [`State`] is a list of stores. Each logs its changes to the [`UndoLog`], and a transaction ends either by undoing
//! those steps or by handing them on, to be stored and acted on. `State`'s own methods are the operations that span
//! stores: spawning, destroying, moving, restoring and undoing.
//!
//! A new store with a table needs a field here, and a line in each of `table`, `table_mut` and `destroy`.

mod body;
mod callback;
mod channels;
mod cooldowns;
mod entities;
mod entity;
mod error;
mod holdings;
mod indexes;
mod locations;
mod looks;
mod names;
mod pages;
mod requests;
mod schema;
mod screens;
mod sensors;
mod sets;
mod table;
mod timed_actions;
mod timers;
mod tombstones;
mod undo;
mod worlds;

use std::mem;
use std::rc::Rc;

use dee_accounts::{AccountReader, AccountWriter, Accounts, Profile, Row as AccountRow};
use dee_cluster_protocol::record::{Action, Place};
use dee_model::ids::{EntityId, WorldId};
use dee_model::space::Vector;
use dee_model::time::Time;
use dee_model::wire;
use dee_store::{Changes, RowKey, RowKind};

pub(crate) use self::body::{Body, PendingRequest, Reposition, exact_place};
pub(crate) use self::callback::{Callback, Timer};
use self::channels::Channels;
use self::cooldowns::Cooldowns;
pub(crate) use self::entities::Entities;
pub(crate) use self::entity::{Entity, EntitySpec, WrittenFields};
pub(crate) use self::error::RuleError;
use self::holdings::Holdings;
use self::locations::Locations;
use self::looks::Looks;
use self::requests::BodyRequests;
pub(crate) use self::schema::{Blueprint, FieldLayout, Layout, Schema, Slot};
pub(crate) use self::screens::OpenDialog;
use self::screens::Screens;
use self::sensors::Sensors;
use self::table::AnyTable;
use self::timed_actions::TimedActions;
pub(crate) use self::timed_actions::{Participants, TimedAction};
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
    pub(crate) entities: Entities,
    pub(crate) worlds: Worlds,
    pub(crate) locations: Locations,
    pub(crate) holdings: Holdings,
    pub(crate) timers: Timers,
    pub(crate) requests: BodyRequests,
    pub(crate) sensors: Sensors,
    pub(crate) timed_actions: TimedActions,
    pub(crate) cooldowns: Cooldowns,
    pub(crate) looks: Looks,
    pub(crate) screens: Screens,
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

    // Spawning and destroying.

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
        entity.body = blueprint.declared.has_body().then(|| new.body(id));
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
        let undo = &mut self.undo;
        self.timed_actions.remove_all_on(undo, id);
        self.holdings.table.remove_all_of(undo, id);
        self.looks.looks.remove_all_of(undo, id);
        self.looks.timelines.remove_all_of(undo, id);
        self.timed_actions.table.remove_all_of(undo, id);
        self.cooldowns.table.remove_all_of(undo, id);
        self.screens.dialogs.remove_all_of(undo, id);
        self.screens.panels.remove_all_of(undo, id);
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
        let Self { entities, timers, requests, timed_actions, screens, collector, .. } = self;
        let roots = Roots { entities, timers, requests, timed_actions, screens };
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

    // Moving: into and out of holders, worlds and zones. No zone can refuse any of these.

    pub(crate) fn put_in(&mut self, id: EntityId, holder: EntityId) -> Result<(), RuleError> {
        self.entities.require(holder)?;
        self.holdings.check_nesting(&self.entities, id, holder)?;
        if self.entities.require(id)?.avatar {
            let avatar = self.entities.describe(id);
            return Err(RuleError(format!("{avatar} is a player's avatar, so nothing can hold it")));
        }
        match (self.holdings.holder(id), self.entities.body(id)) {
            (Some(old), _) if old == holder => return Ok(()),
            (None, Some(body)) if body.present => {
                self.requests.withdraw(&mut self.undo, id, body);
                self.set_present(id, false);
            }
            _ => {}
        }
        self.set_holder(id, Some(holder));
        Ok(())
    }

    /// Puts a held entity back into the world.
    pub(crate) fn drop_at(&mut self, id: EntityId, place: Place) -> Result<(), RuleError> {
        self.entities.require(id)?;
        if self.holdings.holder(id).is_none() {
            let entity = self.entities.describe(id);
            return Err(RuleError(format!("{entity} cannot be dropped, as nothing holds it")));
        }
        self.set_holder(id, None);
        self.teleport(id, place);
        self.set_present(id, true);
        Ok(())
    }

    /// Takes what play has put in an entity out of it: into its own holder, or else into the world beside it, or
    /// else to a spawn point.
    pub(crate) fn release_contents(&mut self, id: EntityId) -> Result<Vec<EntityId>, RuleError> {
        let contents = self.holdings.contents(id);
        let released = Vec::from_iter(contents.filter(|it| !self.holdings.is_initial(&self.entities, *it)));
        let world = Some(self.locations.world_of(id)).filter(|it| self.worlds.exists(self.schema(), *it));
        let place = match world.and_then(|_| self.place_beside(id).ok()) {
            // The entity is about to go, so it cannot be an anchor.
            Some(place) => Place { anchor: None, ..place },
            None => self.schema().spawn_point(world.unwrap_or(WorldId::MAIN))?,
        };
        for held in &released {
            match self.holdings.holder(id) {
                Some(holder) => self.put_in(*held, holder)?,
                None => self.drop_at(*held, place)?,
            }
        }
        Ok(released)
    }

    /// Leaves the entity's body as it is, for the caller to see to.
    pub(crate) fn set_holder(&mut self, id: EntityId, holder: Option<EntityId>) {
        self.holdings.set_holder(&mut self.undo, id, holder);
        self.update_location(id);
    }

    /// The nearest free spot to an entity or, if it is held, to its outermost holder.
    pub(crate) fn place_beside(&self, id: EntityId) -> Result<Place, RuleError> {
        self.entities.require(id)?;
        let id = self.holdings.outermost(id);
        let body = self.entities.require_body(id)?;
        let (world, position) = (body.record.world, body.record.pose.position);
        let here = Place { anchor: Some((id, Vector::zeros())), ..exact_place(world, position) };
        let place = Place { yaw: None, nearest_free: true, ..body.destination().unwrap_or(here) };
        self.worlds.require(self.schema(), place.world).map(|_| place)
    }

    /// Whether an entity's body has been picked up or sent away, whatever a zone may still say of it.
    pub(crate) fn is_withdrawn(&self, id: EntityId) -> bool {
        self.holdings.holder(id).is_some() || self.entities.body(id).and_then(Body::destination).is_some()
    }

    /// An entity with no body only changes world.
    pub(crate) fn teleport(&mut self, id: EntityId, place: Place) {
        if self.entities.body(id).is_some() {
            self.reposition(id, Reposition { place: Some(place), ..Reposition::default() });
        } else if self.entities.get(id).is_some_and(|entity| entity.home != place.world) {
            self.undo.push(Step::HomeChanged(id, self.entities.replace_home(id, place.world)));
            self.update_location(id);
        }
    }

    /// Gets an entity out of an instance that is being destroyed, and says whether it could. One that was on its way
    /// to another world goes there, and any other avatar goes to the spawn point of "main".
    pub(crate) fn evacuate(&mut self, id: EntityId) -> bool {
        let is_avatar = self.entities.get(id).is_some_and(|entity| entity.avatar);
        let home = || self.schema().spawn_point(WorldId::MAIN).ok().filter(|_| is_avatar);
        let Some(place) = self.destination_in_other_world(id).or_else(home) else { return false };
        if let Some(body) = self.entities.body(id) {
            self.requests.withdraw(&mut self.undo, id, body);
        }
        self.teleport(id, Place { nearest_free: true, ..place });
        true
    }

    fn destination_in_other_world(&self, id: EntityId) -> Option<Place> {
        let record = &self.entities.body(id)?.record;
        let moves = self.requests.after(id, record.applied).filter_map(|request| match request.action {
            Action::MoveTo(place) => Some(place),
            _ => None,
        });
        let place = moves.last().or(record.arrival.as_ref().map(|arrival| arrival.place))?;
        let is_other = place.world != self.locations.world_of(id);
        (is_other && self.worlds.exists(self.schema(), place.world)).then_some(place)
    }

    pub(crate) fn reposition(&mut self, id: EntityId, change: Reposition) {
        let Some(body) = self.entities.body_mut(id) else { return };
        let combined = change.after(body.reposition.as_deref().copied());
        self.undo.push(Step::Repositioned(id, body.reposition.replace(Box::new(combined))));
        self.body_changed(id);
    }

    pub(crate) fn set_present(&mut self, id: EntityId, present: bool) {
        let Some(body) = self.entities.body_mut(id) else { return };
        self.undo.push(Step::Presence(id, mem::replace(&mut body.present, present)));
        self.body_changed(id);
    }

    pub(crate) fn set_body(&mut self, id: EntityId, body: Option<Box<Body>>) {
        self.requests.remove_all_of(&mut self.undo, id);
        self.undo.push(Step::BodyReplaced(id, self.entities.replace_body(id, body)));
        self.body_changed(id);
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
            Step::Told(..) | Step::Placed(..) => {}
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
            _ => return None,
        };
        Some((table, &self.entities))
    }
}
