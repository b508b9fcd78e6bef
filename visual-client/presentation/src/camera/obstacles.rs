//! What keeps the camera from going where it would: walls, hills and the ground.

use dee_model::catalog::{BodyKind, EntityType};
use dee_model::space::{Pose, Vector};
use glam::{Quat, Vec3};

use crate::frame::{Body, Frame};
use crate::transform::widen;

/// How far the camera keeps from walls and the ground: more than its near plane reaches.
pub(super) const CLEARANCE_M: f32 = 0.2;

/// The height of the flat ground, or of the highest land that a camera's near plane could touch, if there is either.
pub(crate) fn floor_under(frame: &Frame, at: Vector) -> Option<f64> {
    let Some(land) = &frame.land else { return frame.world.as_ref()?.ground.then_some(0.0) };
    let aside = f64::from(CLEARANCE_M);
    let corners = [(-aside, -aside), (-aside, aside), (aside, -aside), (aside, aside), (0.0, 0.0)];
    corners.into_iter().map(|(x, z)| land.height(at.x + x, at.z + z)).reduce(f64::max)
}

/// How far the camera can back away from `head`, judged by rays to its middle and its four corners.
pub(super) fn room_behind(frame: &Frame, head: Vector, rotation: Quat, wanted_m: f32) -> f32 {
    let back = widen(rotation * Vec3::Z).normalize();
    let mut room_m = f64::from(wanted_m + CLEARANCE_M);
    if frame.world.as_ref().is_some_and(|world| world.ground) && back.y < 0.0 {
        room_m = room_m.min((head.y - f64::from(CLEARANCE_M)).max(0.0) / -back.y);
    }
    let below_head = head - Vector::y() * f64::from(CLEARANCE_M);
    if let Some((metres, _)) = frame.land.as_ref().and_then(|land| land.cast_ray(below_head, back, room_m)) {
        room_m = metres;
    }
    let corners = [(0.0, 0.0), (-1.0, -1.0), (-1.0, 1.0), (1.0, -1.0), (1.0, 1.0)]
        .map(|(x, y)| head + widen(rotation * Vec3::new(x, y, 0.0) * CLEARANCE_M * 0.6));
    let is_near = |body: &Body| (body.pose.position - head).norm() < body.reach_m + f64::from(wanted_m) + 1.0;
    for body in frame.bodies.iter().filter(|body| is_near(body) && stops_camera(frame, body)) {
        for from in corners {
            room_m = frame.cast_ray(body, from, back, room_m).unwrap_or(room_m);
        }
    }
    (room_m as f32 - CLEARANCE_M).max(0.0)
}

/// Loose things and posts pass through the picture, since a camera that dodged them would never be still.
fn stops_camera(frame: &Frame, body: &Body) -> bool {
    const POST_WIDTH_M: f64 = 0.6;
    let is_wide = |entity_type: &EntityType| {
        let bounds = entity_type.bounds(&Pose::default());
        (bounds.max - bounds.min).xz().max() > POST_WIDTH_M
    };
    matches!(frame.kind_of(body), Some(BodyKind::Fixed | BodyKind::Hinge { .. } | BodyKind::Slider { .. }))
        && frame.type_of(body).is_some_and(|it| it.visual.is_some() && is_wide(it))
}
