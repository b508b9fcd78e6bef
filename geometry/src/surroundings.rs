//! What the sea and sensors do to whatever is in them.

use dee_model::body::Medium;
use dee_model::catalog::Shape;
use dee_model::space::{Bounds, Pose, Rotation, Vector};
use smallvec::SmallVec;

use crate::convex::{Convex, ConvexPiece};
use crate::distance::between;
use crate::index::{Category, Obstacle, SpatialIndex};
use crate::terrain::Land;

/// What a body is in, other than still air.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Surroundings {
    /// The height of the surface of the water that it reaches into, if any.
    pub water_level: Option<f64>,
    /// The sum of the accelerations of the sensors that it touches.
    pub push: Vector,
    pub ladder: bool,
}

/// What a body with this box is in. Water must be above or below the middle of the box, and other sensors need
/// only touch it.
#[inline]
pub fn surroundings(bounds: &Bounds, index: &SpatialIndex) -> Surroundings {
    let water_level = index.land().and_then(Land::sea_level).filter(|level| *level > bounds.min.y);
    let mut found = Surroundings { water_level, ..Surroundings::default() };
    if index.has_effects() {
        add_sensors(&mut found, bounds, index);
    }
    found
}

fn add_sensors(found: &mut Surroundings, bounds: &Bounds, index: &SpatialIndex) {
    // Pushes are summed in order of id, so that rounding does not depend on how the index was built.
    let mut sensors = SmallVec::<[_; 4]>::new();
    index.visit(bounds, &[Category::Sensor], |entity, sensor| {
        if !sensor.effect.is_none() {
            sensors.insert(sensors.partition_point(|(other, _)| *other < entity), (entity, sensor));
        }
    });
    for (_, sensor) in sensors {
        let is_inside = if sensor.effect.medium == Some(Medium::Water) {
            let level = surface(sensor, bounds);
            found.water_level = found.water_level.into_iter().chain(level).reduce(f64::max);
            level.is_some()
        } else {
            touches(sensor, bounds)
        };
        if is_inside {
            found.push += sensor.effect.push;
            found.ladder |= sensor.effect.medium == Some(Medium::Ladder);
        }
    }
}

/// The top of a sensor over the middle of a box, if the box is in it there.
fn surface(sensor: &Obstacle, bounds: &Bounds) -> Option<f64> {
    const SKIN_M: f64 = 0.001;
    let (own, middle) = (sensor.solid.bounds(&sensor.pose), (bounds.min + bounds.max) / 2.0);
    let at = |y: f64| Vector::new(middle.x, y, middle.z);
    let length_m = own.max.y + 1.0 - bounds.min.y;
    let below_top_m = sensor.solid.cast_ray(&sensor.pose, at(own.max.y + 1.0), -Vector::y(), length_m)? - 1.0;
    // The ray is cast in 32 bits, and a level top should give one exact height everywhere.
    let level = if below_top_m < SKIN_M { own.max.y } else { own.max.y - below_top_m };
    (bounds.max.y >= level - SKIN_M || sensor.solid.contains(&sensor.pose, at(bounds.max.y))).then_some(level)
}

/// The sensor's own box is known to overlap this one.
fn touches(sensor: &Obstacle, bounds: &Bounds) -> bool {
    if sensor.pose.rotation.w == 1.0 && matches!(sensor.solid.shape(), Shape::Box { .. }) {
        return true;
    }
    let pose = Pose { position: (bounds.min + bounds.max) / 2.0, rotation: Rotation::identity() };
    let half = ((bounds.max - bounds.min) / 2.0).sup(&Vector::repeat(0.001));
    let body = ConvexPiece { shape: Convex::Box { half }, pose };
    let mut touches = sensor.solid.contains(&sensor.pose, pose.position);
    sensor
        .solid
        .pieces(&sensor.pose, bounds, |piece| touches = touches || between(&body, &piece, 0.0).is_some());
    touches
}
