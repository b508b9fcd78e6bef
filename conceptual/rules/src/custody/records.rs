//! Changes to the stored record of a body that no node owns.

use dee_cluster_protocol::record::{Arrival, BodyRecord, KindState, Place};
use dee_model::space::{Pose, Vector, yawed};

use crate::state::Reposition;

pub(super) fn move_record(record: &mut BodyRecord, reseat: Reposition) {
    reseat.place.into_iter().for_each(|place| set_down(record, place));
    let edited = |pose: Pose| Pose {
        position: reseat.position.unwrap_or(pose.position),
        rotation: reseat.yaw_radians.map_or(pose.rotation, yawed),
    };
    record.pose = if let KindState::Driven { home, .. } = &mut record.state {
        // A door that stands open is as far open in its new place.
        let back = home.rotation.inverse();
        let driven = Pose {
            position: back * (record.pose.position - home.position),
            rotation: back * record.pose.rotation,
        };
        **home = edited(**home);
        home.then(&driven)
    } else {
        edited(record.pose)
    };
    record.epoch = record.epoch.handed_off();
    (record.velocity, record.spin, record.asleep) = (Vector::zeros(), Vector::zeros(), false);
}

/// Starts a body afresh at a place, upright and joined to nothing.
fn set_down(record: &mut BodyRecord, place: Place) {
    (record.world, record.pose) = (place.world, Pose::new(place.position, place.yaw.unwrap_or(0.0)));
    record.arrival = place.nearest_free.then(|| Box::new(Arrival { place, pending_move: None }));
    record.joints.clear();
    record.touching.clear();
    record.state = match record.state {
        // Its client's inputs go on counting.
        KindState::Character { input, .. } => {
            KindState::Character { input, momentum: Vector::zeros(), grounded: false }
        }
        _ => KindState::None,
    };
}
