//! Making and cutting joints. The scene's `JointSet` then brings rapier into line with the records.

use dee_cluster_protocol::record::{Join, Joint, JointKind};
use dee_model::ids::EntityId;
use dee_model::space::{Pose, Vector};
use dee_model::time::Time;

use crate::body::Body;
use crate::refusal::Refusal;
use crate::scene::{Scene, joint_end};

/// The most joints that one body may ask for.
const MAX_JOINTS: usize = 32;

/// How far past its length `move_to` may stretch a joint.
const STRETCH_M: f64 = 0.1;

fn end_pose(scene: &Scene, entity: EntityId) -> Option<Pose> {
    joint_end(&scene.bodies, &scene.scenery, entity).map(|(pose, _)| pose)
}

/// How far away the other end may be of any of a body's joints whose other end is not in the scene.
pub(crate) fn missing_span_m(scene: &Scene, body: &Body) -> f64 {
    let missing = body.record.joints.iter().filter(|joint| end_pose(scene, joint.other).is_none());
    let spans = missing.map(|joint| match joint.kind {
        JointKind::Spring { .. } => f64::INFINITY,
        _ => joint.length + joint.anchor.norm() + joint.other_anchor.norm(),
    });
    spans.fold(0.0, f64::max).min(scene.world.zone_size / 2.0)
}

/// Whether a body has just been joined to one whose ghost has yet to arrive.
pub(crate) fn awaits_partner(scene: &Scene, entity: EntityId, now: Time) -> bool {
    scene.joints.awaited_partner(entity, now).is_some_and(|partner| end_pose(scene, partner).is_none())
}

/// Joins an owned body to another, whose pose is `other`.
pub(crate) fn join(
    scene: &mut Scene,
    entity: EntityId,
    join: &Join,
    other: &Pose,
    now: Time,
) -> Result<(), Refusal> {
    let record = &scene.bodies[entity].record;
    if record.joints.iter().filter(|joint| !joint.mirror && joint.other != join.other).count() >= MAX_JOINTS {
        return Err(Refusal::TooManyJoints { limit: MAX_JOINTS });
    }
    let at = record.pose.position + record.pose.rotation * join.anchor;
    let locked = matches!(join.kind, JointKind::Hinge { .. } | JointKind::Weld);
    let same_point = other.rotation.inverse() * (at - other.position);
    let other_anchor = join.other_anchor.unwrap_or(if locked { same_point } else { Vector::zeros() });
    let apart = (other_anchor - same_point).norm();
    let length = if locked { 0.0 } else { join.length.unwrap_or(apart) };
    let limit = scene.world.zone_size / 2.0;
    if apart.max(length) > limit {
        return Err(Refusal::JointTooLong { limit_m: limit });
    }
    let turn = other.rotation.inverse() * record.pose.rotation;
    let joint = Joint {
        other: join.other,
        kind: join.kind,
        anchor: join.anchor,
        other_anchor,
        turn,
        length,
        mirror: false,
    };
    edit(scene, join.other, |joints| joints.retain(|joint| joint.other != entity));
    edit(scene, entity, |joints| {
        joints.retain(|joint| joint.other != join.other);
        joints.push(joint);
    });
    scene.joints.await_partner(entity, join.other, now);
    scene.sync_joints();
    scene.wake_with_contacts(entity);
    Ok(())
}

/// Cuts a body's joint to `other`, or all its joints. False if one is in a record that has yet to be handed here.
pub(crate) fn unjoin(scene: &mut Scene, entity: EntityId, other: Option<EntityId>) -> bool {
    let named = |partner: EntityId| other.is_none_or(|other| other == partner);
    let mut partners: Vec<_> = scene.joints.askers_of(entity).filter(|asker| named(*asker)).collect();
    if partners.iter().any(|asker| !scene.bodies[*asker].is_owned()) && scene.bodies.contains(entity) {
        return false;
    }
    if let Some(body) = scene.bodies.get(entity) {
        partners.extend(body.record.joints.iter().map(|joint| joint.other).filter(|partner| named(*partner)));
    }
    for partner in partners {
        edit(scene, partner, |joints| joints.retain(|joint| joint.other != entity));
    }
    edit(scene, entity, |joints| joints.retain(|joint| !named(joint.other)));
    scene.sync_joints();
    true
}

/// Cuts every joint to something that has been destroyed.
pub(crate) fn cut_all_to(scene: &mut Scene, gone: EntityId) {
    if scene.joints.involves(gone) {
        for holder in scene.joints.holders().clone() {
            edit(scene, holder, |joints| joints.retain(|joint| joint.other != gone));
        }
    }
}

/// Changes the joints of a body, if the tile owns it.
fn edit(scene: &mut Scene, entity: EntityId, change: impl FnOnce(&mut Vec<Joint>)) {
    let Some(body) = scene.bodies.owned_mut(entity) else { return };
    let before = body.record.joints.clone();
    change(&mut body.record.joints);
    if body.record.joints != before {
        body.ghost_holders.iter_mut().for_each(|holder| holder.last_sent = None);
        scene.joints.note_edited(entity);
        scene.dirty.save(entity);
        if body.is_mobile() { scene.wake(entity) } else { scene.mark_for_review(entity) }
    }
}

/// Whether a body's joints would reach it at a pose.
pub(crate) fn allow_pose(scene: &Scene, body: &Body, pose: &Pose) -> bool {
    body.record.joints.iter().all(|joint| {
        let Some(other) = end_pose(scene, joint.other) else { return true };
        let (mine, theirs) = if joint.mirror {
            (joint.other_anchor, joint.anchor)
        } else {
            (joint.anchor, joint.other_anchor)
        };
        let apart = (pose.position + pose.rotation * mine - other.position - other.rotation * theirs).norm();
        let elastic = matches!(joint.kind, JointKind::Spring { .. });
        apart <= if elastic { scene.world.zone_size / 2.0 } else { joint.length + STRETCH_M }
    })
}
