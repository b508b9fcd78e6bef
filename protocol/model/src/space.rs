//! Positions, poses and boxes in 64-bit world space. Y is up, and yaw 0 faces -Z.
//!
//! Whatever is predicted takes its sines from `libm`, which gives a browser and a server the same bits.

use nalgebra::{Quaternion, Unit, UnitQuaternion, Vector3};
use serde::{Deserialize, Serialize};

use crate::limits::MAX_COORDINATE_M;

/// A position, direction or velocity in metres.
pub type Vector = Vector3<f64>;
pub type Rotation = UnitQuaternion<f64>;

/// The orientation turned anticlockwise, seen from above, from facing -Z.
pub fn yawed(radians: f64) -> Rotation {
    let (sin, cos) = libm::sincos(radians / 2.0);
    Rotation::new_unchecked(Quaternion::new(cos, 0.0, sin, 0.0))
}

/// The turn about an axis by as many radians as the axis is long.
pub fn turned(scaled_axis: Vector) -> Rotation {
    let Some((axis, radians)) = Unit::try_new_and_get(scaled_axis, f64::EPSILON) else {
        return Rotation::identity();
    };
    let (sin, cos) = libm::sincos(radians / 2.0);
    Rotation::new_unchecked(Quaternion::from_parts(cos, *axis * sin))
}

/// The yaw, in radians, of something that faces along `direction`.
pub fn yaw_toward(direction: Vector) -> f64 {
    libm::atan2(-direction.x, -direction.z)
}

/// The yaw of an orientation, in radians.
pub fn yaw_of(rotation: Rotation) -> f64 {
    yaw_toward(rotation * -Vector::z())
}

/// An orientation in radians: a roll, then a pitch, then a yaw.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Angles {
    pub yaw: f64,
    /// Positive lifts the nose, which points along -z.
    pub pitch: f64,
    /// Positive lifts the right side, at +x.
    pub roll: f64,
}

impl Angles {
    pub fn of(rotation: Rotation) -> Self {
        let (nose, right, up) = (rotation * -Vector::z(), rotation * Vector::x(), rotation * Vector::y());
        let level = libm::hypot(nose.x, nose.z);
        let pitch = libm::atan2(nose.y, level);
        if level < 1e-9 {
            // With the nose straight up or down, a roll is the same turn as a yaw.
            return Self { yaw: libm::atan2(-right.z, right.x), pitch, roll: 0.0 };
        }
        Self { yaw: yaw_toward(nose), pitch, roll: libm::atan2(right.y, up.y) }
    }

    #[inline]
    pub fn rotation(self) -> Rotation {
        if (self.pitch, self.roll) == (0.0, 0.0) {
            return yawed(self.yaw);
        }
        yawed(self.yaw) * turned(Vector::x() * self.pitch) * turned(Vector::z() * self.roll)
    }
}

/// Whether every coordinate is a number within the world's limit. NaN is not.
#[inline]
pub fn in_range(vector: Vector) -> bool {
    vector.iter().all(|coordinate| coordinate.abs() <= MAX_COORDINATE_M)
}

/// Where something is and which way it is turned.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Pose {
    /// The centre of its shape.
    pub position: Vector,
    pub rotation: Rotation,
}

impl Pose {
    /// An upright pose.
    pub fn new(position: Vector, yaw_radians: f64) -> Self {
        Self { position, rotation: yawed(yaw_radians) }
    }

    /// Composes poses: the world pose of something at `inner` relative to this.
    pub fn then(&self, inner: &Self) -> Self {
        Self {
            position: self.position + self.rotation * inner.position,
            rotation: self.rotation * inner.rotation,
        }
    }
}

/// An axis-aligned box.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bounds {
    pub min: Vector,
    pub max: Vector,
}

impl Bounds {
    /// The box with this centre and these half extents.
    #[inline]
    pub fn around(centre: Vector, half: Vector) -> Self {
        Self { min: centre - half, max: centre + half }
    }

    #[inline]
    pub fn point(position: Vector) -> Self {
        Self { min: position, max: position }
    }

    /// This box with every face moved outward.
    #[inline]
    pub fn grown(self, metres: f64) -> Self {
        Self { min: self.min.add_scalar(-metres), max: self.max.add_scalar(metres) }
    }

    #[inline]
    pub fn union(self, other: Self) -> Self {
        Self { min: self.min.inf(&other.min), max: self.max.sup(&other.max) }
    }

    #[inline]
    pub fn overlaps(&self, other: &Self) -> bool {
        (0..3).all(|axis| self.min[axis] <= other.max[axis] && other.min[axis] <= self.max[axis])
    }

    /// The squared distance from `point` to the nearest point of the box.
    #[inline]
    pub fn distance_squared(&self, point: Vector) -> f64 {
        (point.sup(&self.min).inf(&self.max) - point).norm_squared()
    }
}
