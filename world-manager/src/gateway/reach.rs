//! How far a verb's target is from its actor, and whether anything stands between them.

use dee_geometry::{cast_ray, nearest_point};
use dee_protocol::catalog::Kind;
use dee_protocol::ids::{EntityId, WorldId};
use dee_protocol::message::Reach;
use dee_protocol::space::{Bounds, Vector};
use dee_protocol::time::Time;

use super::mirror::Mirror;

/// A wall this close behind the target's surface does not hide it, so that a switch may be set flush.
const FLUSH_M: f64 = 0.02;

/// The actor's reach to the target, if both have bodies here in one world.
pub(super) fn measure(
    mirror: &Mirror,
    now: Time,
    actor: Option<EntityId>,
    target: EntityId,
) -> Option<Reach> {
    let (from, body) = (mirror.get(actor?)?, mirror.get(target)?);
    if from.world != body.world {
        return None;
    }
    let (eye, pose) = (from.motion.position_at(now), body.motion.pose_at(now));
    let nearest =
        mirror.type_of(body)?.shape().map_or(pose.position, |shape| nearest_point(shape, &pose, eye));
    let in_sight =
        [nearest, pose.position].iter().any(|point| is_clear(mirror, now, body.world, eye, *point, target));
    Some(Reach { distance: (nearest - eye).norm(), in_sight })
}

/// Only walls and doors block sight: a crowd or a loose crate in front of a lever should not disable it.
fn is_clear(mirror: &Mirror, now: Time, world: WorldId, from: Vector, to: Vector, target: EntityId) -> bool {
    let length = (to - from).norm();
    if length <= FLUSH_M {
        return true;
    }
    let path = Bounds::point(from).union(Bounds::point(to));
    let near =
        mirror.near(world, &path).filter(|(entity, body)| *entity != target && body.bounds.overlaps(&path));
    let mut solids = near.filter_map(|(_, body)| Some((mirror.type_of(body)?.dynamic.as_ref()?, body)));
    !solids.any(|(dynamic, body)| {
        matches!(dynamic.kind, Kind::Fixed | Kind::Hinge { .. } | Kind::Slider { .. })
            && cast_ray(
                &dynamic.shape,
                &body.motion.pose_at(now),
                from,
                (to - from) / length,
                length - FLUSH_M,
            )
            .is_some()
    })
}
