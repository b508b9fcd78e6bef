//! Who is in which seat, and what is attached to what. The rules decide that, and zones make it true of the bodies.

use std::iter;

use dee_cluster_protocol::record::Action;
use dee_model::ids::EntityId;
use dee_model::mount::{MAX_MOUNT_DEPTH, MAX_RIDERS, Mount, MountPoint};
use dee_store::RowKind;
use serde::{Deserialize, Serialize};

use super::entities::Entities;
use super::error::RuleError;
use super::requests::BodyRequests;
use super::sets::{Pairs, paired_with, toggle};
use super::table::{Row, RowId, Table};
use super::undo::UndoLog;

/// Keyed by the rider.
impl Row for Mount {
    const KIND: RowKind = RowKind::Mount;
    /// Each carrier and its riders.
    type Index = Pairs;

    fn index(&self, riders: &mut Pairs, (rider, _): RowId, present: bool) {
        toggle(riders, (self.carrier, EntityId(rider)), present);
    }

    fn is_valid(&self, entities: &Entities, (rider, _): RowId) -> bool {
        entities.body(EntityId(rider)).and(entities.body(self.carrier)).is_some()
    }
}

/// A seat whose carrier has had `on_sit` for a rider, and not yet `on_stand`. It is keyed by the rider, which may have
/// been destroyed.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct HeardSeat {
    pub(crate) carrier: EntityId,
    pub(crate) seat: String,
}

impl Row for HeardSeat {
    const KIND: RowKind = RowKind::HeardSeat;
    /// Each carrier and the riders that it has heard of.
    type Index = Pairs;

    fn index(&self, riders: &mut Pairs, (rider, _): RowId, present: bool) {
        toggle(riders, (self.carrier, EntityId(rider)), present);
    }

    fn is_valid(&self, entities: &Entities, _: RowId) -> bool {
        entities.get(self.carrier).is_some()
    }
}

/// A call of `on_sit` or of `on_stand`.
pub(crate) struct SeatCall {
    pub(crate) handler: &'static str,
    pub(crate) rider: EntityId,
    pub(crate) place: HeardSeat,
}

#[derive(Default)]
pub(crate) struct Mounts {
    pub(super) table: Table<Mount>,
    pub(super) heard: Table<HeardSeat>,
}

impl Mounts {
    pub(crate) fn get(&self, rider: EntityId) -> Option<&Mount> {
        self.table.of(rider)
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = (EntityId, &Mount)> {
        self.table.iter()
    }

    /// What is directly on a carrier, in order of id.
    pub(crate) fn riders(&self, carrier: EntityId) -> impl Iterator<Item = EntityId> {
        paired_with(self.table.index(), carrier)
    }

    /// A rider's carrier, that one's carrier, and so on.
    pub(crate) fn carriers(&self, rider: EntityId) -> impl Iterator<Item = EntityId> {
        let carrier = |id: &EntityId| self.get(*id).map(|mount| mount.carrier);
        // The bound keeps a cycle in a damaged store from being followed for ever.
        iter::successors(carrier(&rider), carrier).take(MAX_MOUNT_DEPTH)
    }

    /// The name of the seat that a rider is in.
    pub(crate) fn seat_of(&self, rider: EntityId) -> Option<&str> {
        if let MountPoint::Seat(name) = &self.get(rider)?.point { Some(name) } else { None }
    }

    pub(crate) fn rider_in(&self, carrier: EntityId, seat: &str) -> Option<EntityId> {
        self.riders(carrier).find(|rider| self.seat_of(*rider) == Some(seat))
    }

    /// Refuses a cycle, and too many riders or carriers.
    pub(crate) fn check_nesting(
        &self,
        entities: &Entities,
        rider: EntityId,
        carrier: EntityId,
    ) -> Result<(), RuleError> {
        let under = || iter::once(carrier).chain(self.carriers(carrier));
        let reason = if under().any(|it| it == rider) {
            "that is a cycle, as it would carry itself".to_owned()
        } else if under().count() + self.levels_on(rider, MAX_MOUNT_DEPTH) > MAX_MOUNT_DEPTH {
            format!("a body may have at most {MAX_MOUNT_DEPTH} carriers under it")
        } else if self.riders(carrier).filter(|other| *other != rider).count() >= MAX_RIDERS {
            format!("a body may carry at most {MAX_RIDERS} others")
        } else {
            return Ok(());
        };
        Err(RuleError(format!(
            "{} cannot go on {}: {reason}",
            entities.describe(rider),
            entities.describe(carrier)
        )))
    }

    /// How high riders are stacked on a carrier, counting no further than `most`.
    fn levels_on(&self, carrier: EntityId, most: usize) -> usize {
        let riders = self.riders(carrier).filter(|_| most > 0);
        riders.map(|rider| 1 + self.levels_on(rider, most - 1)).max().unwrap_or(0)
    }

    /// Records what a rider is on. The caller asks the same of its body.
    pub(crate) fn set(&mut self, undo: &mut UndoLog, rider: EntityId, mount: Option<Mount>) {
        self.table.set(undo, (rider.0, 0), mount);
    }

    /// Takes a rider off whatever it is on, and asks its body to get off.
    pub(crate) fn unmount(
        &mut self,
        undo: &mut UndoLog,
        entities: &Entities,
        requests: &mut BodyRequests,
        rider: EntityId,
    ) {
        if self.get(rider).is_some() {
            self.set(undo, rider, None);
            if let Some(body) = entities.body(rider) {
                requests.add_unlimited(undo, rider, body, Action::Dismount(None));
            }
        }
    }

    /// The next call that a change to a rider's seat needs, which is then counted as made. A carrier hears who has
    /// left before it hears who has come.
    pub(crate) fn take_call_for(&mut self, undo: &mut UndoLog, rider: EntityId) -> Option<SeatCall> {
        if self.heard.of(rider).is_some() {
            return self.take_stand(undo, rider);
        }
        let place = self.seat_and_carrier(rider)?;
        self.take_stand_from(undo, place.carrier).or_else(|| {
            self.heard.set(undo, (rider.0, 0), Some(place.clone()));
            Some(SeatCall { handler: "on_sit", rider, place })
        })
    }

    /// The `on_stand` that is owed for a rider, if one is.
    pub(crate) fn take_stand(&mut self, undo: &mut UndoLog, rider: EntityId) -> Option<SeatCall> {
        let place = self.heard.of(rider).filter(|_| self.has_left(rider))?.clone();
        self.heard.set(undo, (rider.0, 0), None);
        Some(SeatCall { handler: "on_stand", rider, place })
    }

    /// An `on_stand` that a carrier is owed, if it is owed any.
    pub(crate) fn take_stand_from(&mut self, undo: &mut UndoLog, carrier: EntityId) -> Option<SeatCall> {
        let rider = paired_with(self.heard.index(), carrier).find(|rider| self.has_left(*rider))?;
        self.take_stand(undo, rider)
    }

    fn has_left(&self, rider: EntityId) -> bool {
        self.heard.of(rider) != self.seat_and_carrier(rider).as_ref()
    }

    fn seat_and_carrier(&self, rider: EntityId) -> Option<HeardSeat> {
        Some(HeardSeat { carrier: self.get(rider)?.carrier, seat: self.seat_of(rider)?.to_owned() })
    }

    /// Forgets what a carrier that is being destroyed has heard.
    pub(super) fn forget_carrier(&mut self, undo: &mut UndoLog, carrier: EntityId) {
        for rider in Vec::from_iter(paired_with(self.heard.index(), carrier)) {
            self.heard.set(undo, (rider.0, 0), None);
        }
    }
}
