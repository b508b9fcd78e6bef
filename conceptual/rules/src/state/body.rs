//! The rules' side of a body: its last stored record, and what is on its way to it.

use dee_cluster_protocol::record::{Action, Arrival, BodyRecord, KindState, Place};
use dee_model::catalog::{BodyKind, EntityType};
use dee_model::ids::{EntityId, WorldId};
use dee_model::space::{Angles, Pose, Rotation, Vector, in_range};
use serde::{Deserialize, Serialize};

use super::callback::Callback;
use super::stored_record::StoredRecord;
use crate::spatial::IndexEntries;

#[derive(Debug)]
pub(crate) struct Body {
    pub(crate) record: StoredRecord,
    /// False for an avatar whose player has quit, and for an entity that is held.
    pub(crate) present: bool,
    pub(crate) reposition: Option<Box<Reposition>>,
    /// Whether it stays in place, has been put down on the ground, and so follows the ground when that changes.
    pub(crate) on_ground: bool,
    pub(crate) index_entries: IndexEntries,
}

impl Body {
    pub(crate) fn new(record: BodyRecord) -> Box<Self> {
        let (record, index_entries) = (StoredRecord::new(record), IndexEntries::default());
        Box::new(Self { record, present: true, reposition: None, on_ground: false, index_entries })
    }

    /// Its last saved pose or, for a door, where that is when shut.
    pub(crate) fn home_pose(&self) -> Pose {
        if let KindState::Driven { home, .. } = &self.record.state { **home } else { self.record.pose }
    }

    /// Where it has been dropped or sent, until it has been put there.
    pub(crate) fn destination(&self) -> Option<Place> {
        self.reposition.as_ref()?.place
    }

    /// The world that it is in, or is on its way to.
    pub(super) fn world(&self) -> WorldId {
        let pending_move = self.record.arrival.as_ref().and_then(|arrival| arrival.pending_move.as_ref());
        let sent_to = self.destination().map(|place| place.world);
        sent_to.or(pending_move.map(|pending_move| pending_move.world)).unwrap_or(self.record.world)
    }
}

/// A drop or an edit to a placement, to be made to the record once no node owns the body. It cannot be refused.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Reposition {
    pub(crate) position: Option<Vector>,
    pub(crate) yaw_radians: Option<f64>,
    /// Where it starts afresh, before the rest is applied.
    #[serde(default)]
    pub(crate) place: Option<Place>,
    /// The pitch and the roll that go with the yaw, in radians.
    #[serde(default)]
    pub(crate) tilt_radians: (f64, f64),
    /// Whether it then rests on the ground. Without this, it does if it did before.
    #[serde(default)]
    pub(crate) on_ground: Option<bool>,
}

impl Reposition {
    /// This change combined with an earlier one that has not been made yet.
    pub(super) fn after(self, earlier: Option<Self>) -> Self {
        let earlier = earlier.filter(|_| self.place.is_none()).unwrap_or_default();
        Self {
            position: self.position.or(earlier.position),
            yaw_radians: self.yaw_radians.or(earlier.yaw_radians),
            place: self.place.or(earlier.place),
            tilt_radians: if self.yaw_radians.is_some() { self.tilt_radians } else { earlier.tilt_radians },
            on_ground: self.on_ground.or(earlier.on_ground),
        }
    }

    pub(crate) fn rotation(&self) -> Option<Rotation> {
        let (pitch, roll) = self.tilt_radians;
        self.yaw_radians.map(|yaw| Angles { yaw, pitch, roll }.rotation())
    }
}

/// A request that has not been applied, or has not been answered.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct PendingRequest {
    pub(crate) action: Action,
    /// The method that takes the answer.
    pub(crate) callback: Option<Callback>,
    /// The actor whose verb made it, who is told if that method refuses.
    #[serde(default)]
    pub(crate) actor: Option<EntityId>,
}

impl PendingRequest {
    pub(crate) fn unanswered(action: Action) -> Self {
        Self { action, callback: None, actor: None }
    }
}

/// Where a record says that its body is, and is going.
pub(super) type Whereabouts<'a> = (WorldId, &'a Pose, Option<&'a Arrival>);

/// Whether a record has a usable pose, and names only known worlds.
pub(super) fn is_in_bounds((world, pose, arrival): Whereabouts, is_known: impl Fn(WorldId) -> bool) -> bool {
    let next_world = arrival.and_then(|arrival| arrival.pending_move.as_ref()).map(|it| it.world);
    let mut worlds = [world].into_iter().chain(arrival.map(|it| it.place.world)).chain(next_world);
    // A body that has left the world stops a little beyond its edge.
    in_range(pose.position / 2.0) && pose.rotation.coords.norm() < 2.0 && worlds.all(is_known)
}

/// This very position, whether or not it is free.
pub(crate) fn exact_place(world: WorldId, position: Vector) -> Place {
    Place { world, position, ..Place::default() }
}

/// The orientation that a place gives, if it gives one.
pub(crate) fn rotation_of(place: &Place) -> Option<Rotation> {
    let [yaw, pitch, roll] = [place.yaw, place.pitch, place.roll].map(Option::unwrap_or_default);
    place.yaw.or(place.pitch).or(place.roll).map(|_| Angles { yaw, pitch, roll }.rotation())
}

/// A place that is turned this way.
pub(crate) fn turned_to(place: Place, Angles { yaw, pitch, roll }: Angles) -> Place {
    let [pitch, roll] = [pitch, roll].map(|angle| (angle != 0.0).then_some(angle));
    Place { yaw: Some(yaw), pitch, roll, ..place }
}

/// Whether nothing but the rules can move a type's bodies from where they are put: scenery, hinges and sliders.
pub(crate) fn stays_in_place(entity_type: &EntityType) -> bool {
    let kind = entity_type.dynamic.as_ref().map(|dynamic| dynamic.kind);
    entity_type.is_scenery() || matches!(kind, Some(BodyKind::Hinge { .. } | BodyKind::Slider { .. }))
}
