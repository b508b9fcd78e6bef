//! What the camera sees, and the cascades of the sun's shadows that cover it.

use dee_presentation::draw_list::Camera;
use glam::{Affine3A, Mat3A, Mat4, Vec2, Vec3, Vec3A, Vec4};

/// Beyond the sky, which is the furthest thing drawn.
const FAR_M: f32 = 1e5;
/// The atlas has two rows of two.
pub(super) const MAX_CASCADES: usize = 4;
/// How far the sharpest shadows reach, if there are several cascades.
const FIRST_CASCADE_M: f32 = 14.0;
/// How much nearer the sun than the shadows' reach something can be, and still cast one.
const CASTER_REACH_M: f32 = 100.0;
/// Beyond this share of the way from its centre to its edge, the shader blends a cascade with the next.
const UNBLENDED_SHARE: f32 = 0.9;
/// Within this share, not even the filter of that blend reaches a caster.
const EXCLUSIVE_SHARE: f32 = 0.85;
/// How far behind a caster a surface may be, and still be lit.
const BIAS_M: f32 = 0.02;

/// A box whose sides are parallel to the axes.
#[derive(Clone, Copy, Default)]
pub(super) struct Extent {
    pub(super) centre: Vec3A,
    pub(super) half: Vec3A,
}

impl Extent {
    /// The least box round this one once it has been moved.
    pub(super) fn transformed(self, by: &Affine3A) -> Self {
        Self { centre: by.transform_point3a(self.centre), half: by.matrix3.abs() * self.half }
    }
}

pub(super) struct Frustum {
    pub(super) clip_from_world: Mat4,
    pub(super) eye: Vec3A,
    /// The normals of its four sides, which point inward and pass through the eye.
    sides: [Vec3A; 4],
}

impl Frustum {
    pub(super) fn new(camera: &Camera, aspect: f32) -> Self {
        let (eye, rotation) = (camera.transform.translation, camera.transform.rotation);
        let lens = Mat4::perspective_rh_gl(camera.vertical_fov_radians, aspect, camera.near_m, FAR_M);
        let Vec2 { x, y } = half_view(camera, aspect);
        let sides = [[1.0, 0.0, -x], [-1.0, 0.0, -x], [0.0, 1.0, -y], [0.0, -1.0, -y]];
        Self {
            clip_from_world: lens * Mat4::from_quat(rotation.inverse()) * Mat4::from_translation(-eye),
            eye: eye.into(),
            sides: sides.map(|normal| rotation * Vec3A::from(normal)),
        }
    }

    /// It may be true of a box just outside a corner.
    pub(super) fn touches(&self, extent: Extent) -> bool {
        let offset = extent.centre - self.eye;
        self.sides.iter().all(|side| side.dot(offset) + side.abs().dot(extent.half) >= 0.0)
    }
}

/// Half the width and height of what is seen one metre away.
fn half_view(camera: &Camera, aspect: f32) -> Vec2 {
    Vec2::new(aspect, 1.0) * (camera.vertical_fov_radians / 2.0).tan()
}

/// Nested squares of the sun's view, the smallest first.
pub(super) struct Cascades {
    /// Gives metres across and up the sun's view, and depth from 0 to 1.
    pub(super) sun_from_world: Affine3A,
    /// For each, its centre, one over its half side, and the side of a texel.
    pub(super) squares: [Vec4; MAX_CASCADES],
    /// As a share of the range of depths.
    pub(super) bias: f32,
    count: usize,
}

impl Cascades {
    /// `budget` is the number of cascades, how far they reach in metres, and the side of each in texels.
    pub(super) fn new(camera: &Camera, aspect: f32, to_sun: Vec3, budget: (usize, f32, usize)) -> Self {
        let (count, reach_m, side) = (budget.0.min(MAX_CASCADES), budget.1, budget.2 as f32);
        let (eye, forward) = (camera.transform.translation, camera.transform.rotation * Vec3::NEG_Z);
        let (up, across) = to_sun.any_orthonormal_pair();
        let across = if across.cross(up).dot(to_sun) > 0.0 { across } else { -across };
        let depth_m = 2.0 * reach_m + CASTER_REACH_M;
        let sun_from_world = Affine3A {
            matrix3: Mat3A::from_cols(across.into(), up.into(), (to_sun / -depth_m).into()).transpose(),
            translation: Vec3A::Z * (eye.dot(to_sun) + reach_m + CASTER_REACH_M) / depth_m,
        };
        // The least ball round what is seen within one metre. It is the same whichever way the camera turns, and a
        // square moves by whole texels, so the edges of shadows do not crawl.
        let (sin, cos) = half_view(camera, aspect).length().atan().sin_cos();
        let (ahead, radius) = if sin > cos { (cos, sin) } else { (0.5 / cos, 0.5 / cos) };
        let mut squares = [Vec4::ZERO; MAX_CASCADES];
        for (square, index) in squares.iter_mut().zip(0..count) {
            let nearness = (count - 1 - index) as f32 / (count - 1).max(1) as f32;
            let far_m = reach_m * (FIRST_CASCADE_M / reach_m).powf(nearness);
            let half_m = far_m * radius / UNBLENDED_SHARE;
            let texel_m = 2.0 * half_m / side;
            let centre = sun_from_world.transform_point3(eye + forward * far_m * ahead).truncate();
            *square = ((centre / texel_m).round() * texel_m).extend(1.0 / half_m).extend(texel_m);
        }
        Self { sun_from_world, squares, bias: BIAS_M / depth_m, count }
    }

    /// Calls `found` with each cascade that needs the shadow of something.
    pub(super) fn needing(&self, extent: Extent, mut found: impl FnMut(usize)) {
        let Extent { centre, half } = extent.transformed(&self.sun_from_world);
        for (index, square) in self.squares[..self.count].iter().enumerate() {
            let offset = (centre.truncate() - Vec2::new(square.x, square.y)).abs();
            if (offset - half.truncate()).max_element() * square.z < 1.0 {
                found(index);
            }
            if (offset + half.truncate()).max_element() * square.z < EXCLUSIVE_SHARE {
                break;
            }
        }
    }
}
