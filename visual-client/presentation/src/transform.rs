//! Where something is drawn, in the 32 bits that a renderer has.

use std::ops::Mul;

use dee_model::space::{Pose, Vector};
use glam::{Affine3A, Quat, Vec3};

/// Scales, then rotates, then translates. Forward is -Z and up is +Y.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Transform {
    pub translation: Vec3,
    pub rotation: Quat,
    pub scale: Vec3,
}

impl Transform {
    pub const IDENTITY: Self = Self { translation: Vec3::ZERO, rotation: Quat::IDENTITY, scale: Vec3::ONE };

    pub const fn from_translation(translation: Vec3) -> Self {
        Self { translation, ..Self::IDENTITY }
    }

    pub const fn from_rotation(rotation: Quat) -> Self {
        Self { rotation, ..Self::IDENTITY }
    }

    pub const fn from_scale(scale: Vec3) -> Self {
        Self { scale, ..Self::IDENTITY }
    }

    /// For a pose that is near zero, such as that of a part within its body.
    pub fn from_pose(pose: &Pose) -> Self {
        let rotation = Quat::from_array(pose.rotation.coords.cast().into());
        Self::from_translation(narrow(pose.position)).with_rotation(rotation)
    }

    pub const fn with_rotation(self, rotation: Quat) -> Self {
        Self { rotation, ..self }
    }

    pub const fn with_scale(self, scale: Vec3) -> Self {
        Self { scale, ..self }
    }

    pub fn compute_affine(&self) -> Affine3A {
        Affine3A::from_scale_rotation_translation(self.scale, self.rotation, self.translation)
    }

    pub fn transform_point(&self, point: Vec3) -> Vec3 {
        self.rotation * (self.scale * point) + self.translation
    }

    pub fn forward(&self) -> Vec3 {
        self.rotation * Vec3::NEG_Z
    }

    pub fn right(&self) -> Vec3 {
        self.rotation * Vec3::X
    }

    pub fn up(&self) -> Vec3 {
        self.rotation * Vec3::Y
    }
}

impl Default for Transform {
    fn default() -> Self {
        Self::IDENTITY
    }
}

/// Applies the right side first. Scales multiply axis by axis, so the result never shears.
impl Mul for Transform {
    type Output = Self;

    fn mul(self, inner: Self) -> Self {
        Self {
            translation: self.transform_point(inner.translation),
            rotation: self.rotation * inner.rotation,
            scale: self.scale * inner.scale,
        }
    }
}

pub fn narrow(vector: Vector) -> Vec3 {
    Vec3::from_array(vector.cast().into())
}

pub fn widen(vector: Vec3) -> Vector {
    vector.as_dvec3().to_array().into()
}
