//! Seats and attachments: one body, the rider, moving with another, its carrier.

use serde::{Deserialize, Serialize};

use crate::catalog::Dynamic;
use crate::ids::EntityId;
use crate::space::{Pose, Vector};

pub const MAX_SEATS: usize = 32;
/// The most bodies that one carrier holds directly, in seats and attached.
pub const MAX_RIDERS: usize = 64;
/// The most carriers under one rider, such as a lamp on a knight on a horse on a ferry.
pub const MAX_MOUNT_DEPTH: usize = 4;
/// The furthest that a seat or an attachment may be from its carrier's position, along any axis.
pub const MAX_MOUNT_OFFSET_M: f64 = 64.0;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Seat {
    pub name: String,
    /// Its rider's pose, in the carrier's frame.
    pub pose: Pose,
    /// Whether its rider controls the carrier.
    pub steers: bool,
}

/// What a rider is on. It is stored, so a new field goes last, with `#[serde(default)]`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Mount {
    pub carrier: EntityId,
    pub point: MountPoint,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum MountPoint {
    /// The carrier's seat of this name.
    Seat(String),
    Attached {
        /// In the carrier's frame.
        offset: Vector,
        /// In radians.
        yaw: f64,
        /// The node of the carrier's model that it is drawn on. Its body keeps to the offset.
        bone: Option<String>,
    },
}

impl Mount {
    /// Its seat, if it has one and the carrier still declares it.
    pub fn seat<'a>(&self, carrier: Option<&'a Dynamic>) -> Option<&'a Seat> {
        let MountPoint::Seat(name) = &self.point else { return None };
        carrier?.seats.iter().find(|seat| seat.name == *name)
    }

    /// The rider's pose in the carrier's frame. In a seat that a reload has removed, that is the carrier's own.
    pub fn local_pose(&self, carrier: Option<&Dynamic>) -> Pose {
        match self.point {
            MountPoint::Seat(_) => self.seat(carrier).map(|seat| seat.pose).unwrap_or_default(),
            MountPoint::Attached { offset, yaw, .. } => Pose::new(offset, yaw),
        }
    }

    pub fn steers(&self, carrier: Option<&Dynamic>) -> bool {
        self.seat(carrier).is_some_and(|seat| seat.steers)
    }
}
