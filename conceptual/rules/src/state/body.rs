//! The rules' side of a body: its last stored record, and what is on its way to it.

use dee_cluster_protocol::record::{Action, BodyRecord, Place};
use dee_model::ids::{EntityId, WorldId};
use dee_model::space::{Vector, in_range};
use serde::{Deserialize, Serialize};

use super::callback::Callback;
use crate::spatial::IndexEntries;

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Body {
    /// It has no events: they are handled in the commit that stores it.
    pub(crate) record: BodyRecord,
    /// False for an avatar whose player has quit, and for an entity that is held.
    pub(crate) present: bool,
    pub(crate) reposition: Option<Box<Reposition>>,
    #[serde(skip)]
    pub(crate) index_entries: IndexEntries,
}

impl Body {
    pub(crate) fn new(record: BodyRecord) -> Box<Self> {
        Box::new(Self { record, present: true, reposition: None, index_entries: IndexEntries::default() })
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
    /// Where it starts afresh, before the other two are applied.
    #[serde(default)]
    pub(crate) place: Option<Place>,
}

impl Reposition {
    /// This change combined with an earlier one that has not been made yet.
    pub(super) fn after(self, earlier: Option<Self>) -> Self {
        let earlier = earlier.filter(|_| self.place.is_none()).unwrap_or_default();
        Self {
            position: self.position.or(earlier.position),
            yaw_radians: self.yaw_radians.or(earlier.yaw_radians),
            place: self.place.or(earlier.place),
        }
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

/// Whether a record has a usable pose, and names only known worlds.
pub(super) fn is_in_bounds(record: &BodyRecord, is_known: impl Fn(WorldId) -> bool) -> bool {
    let arrival = record.arrival.as_deref();
    let next_world = arrival.and_then(|arrival| arrival.pending_move.as_ref()).map(|it| it.world);
    let mut worlds = [record.world].into_iter().chain(arrival.map(|it| it.place.world)).chain(next_world);
    // A body that has left the world stops a little beyond its edge.
    in_range(record.pose.position / 2.0) && record.pose.rotation.coords.norm() < 2.0 && worlds.all(is_known)
}

/// This very position, whether or not it is free.
pub(crate) fn exact_place(world: WorldId, position: Vector) -> Place {
    Place { world, position, yaw: None, nearest_free: false, anchor: None }
}
