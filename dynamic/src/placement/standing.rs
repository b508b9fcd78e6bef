//! Where a rider is put when it leaves its carrier.

use dee_geometry::surroundings;
use dee_model::space::{Bounds, Pose, Vector, yaw_of, yawed};

use super::tester::PositionTester;
use crate::body::Body;
use crate::scene::Scene;
use crate::tiling::swept;

/// The space that is left between a rider and its carrier.
const GAP_M: f64 = 0.15;
/// A side that is further from the seat than this belongs to something large, such as a ship or a house, on which
/// the rider had better stay.
const MAX_STRIDE_M: f64 = 4.0;
/// How far down a rider is put on the floor or in the water. From any higher, it falls.
const MAX_DROP_M: f64 = 4.0;

/// A free spot beside a seated rider's carrier, which no wall parts from the seat. One with something to stand on or
/// swim in is preferred, and then the side that the seat is nearer to.
pub(crate) fn spot_beside_carrier(scene: &Scene, rider: &Body) -> Option<Vector> {
    let carrier = rider.record.mount.as_ref()?.carrier;
    let (def, pose) = match scene.bodies.get(carrier) {
        Some(body) => (&body.def, body.record.pose),
        None => scene.scenery.get(carrier).and_then(|copy| Some((copy.def.as_ref()?, copy.scenery.pose)))?,
    };
    let (tester, seat) = (PositionTester::for_body(scene, rider), rider.position());
    let heading = yawed(yaw_of(pose.rotation));
    let in_heading =
        |pose: Pose| Pose { position: Vector::zeros(), rotation: heading.inverse() * pose.rotation };
    let hull = def.solid.bounds(&in_heading(def.shape_pose(&pose)));
    let own = rider.def.solid.bounds(&in_heading(rider.def.shape_pose(&rider.record.pose)));
    let clear = Bounds { min: hull.min - own.max, max: hull.max - own.min }.grown(GAP_M);
    let at = heading.inverse() * (seat - pose.position);
    let (near, far) = if at.x > 0.0 { (clear.max.x, clear.min.x) } else { (clear.min.x, clear.max.x) };
    let sides = [(near, at.z), (far, at.z), (at.x, clear.max.z), (at.x, clear.min.z)];
    let mut in_the_air = None;
    for side in sides.map(|(x, z)| pose.position + heading * Vector::new(x, at.y, z)) {
        let start = tester.above_ground(side);
        if (start - seat).norm() > MAX_STRIDE_M
            || !tester.is_free(start)
            || tester.is_walled_off(seat, start, carrier)
        {
            continue;
        }
        let water = surroundings(&swept(&tester.bounds(start), Vector::y() * -MAX_DROP_M), &scene.index);
        let to_water_m = water.water_level.map(|level| (start.y - level).max(0.0));
        let drops = tester.drop_m(start, MAX_DROP_M).into_iter().chain(to_water_m);
        match drops.min_by(f64::total_cmp) {
            Some(metres) => return Some(start - Vector::y() * metres),
            None => in_the_air = in_the_air.or(Some(start)),
        }
    }
    in_the_air
}

/// The first free position along the path of a rider that is thrown from inside its carrier.
pub(crate) fn spot_along_throw(scene: &Scene, rider: &Body, velocity: Vector) -> Option<Vector> {
    const SAMPLES: u32 = 32;
    let carrier = rider.record.mount.as_ref()?.carrier;
    let span_m = 2.0 * (scene.index.get(carrier)?.solid.reach_m() + rider.def.solid.reach_m());
    let stride = velocity.try_normalize(1e-6)? * span_m.min(MAX_STRIDE_M) / f64::from(SAMPLES);
    let (tester, from) = (PositionTester::for_body(scene, rider), rider.position());
    let mut path = (0..=SAMPLES).map(|sample| from + stride * f64::from(sample));
    path.find(|position| tester.is_free(*position)).filter(|spot| !tester.is_walled_off(from, *spot, carrier))
}
