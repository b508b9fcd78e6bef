//! Hinges and sliders: where a drive has got to, what stops it, and what it carries.
//!
//! Each tick's move is planned at the end of the one before, so that riders and neighbours know it in time.

use dee_cluster_protocol::record::{Event, KindState};
use dee_geometry::Category;
use dee_model::catalog::BodyKind;
use dee_model::ids::EntityId;
use dee_model::limits::MAX_SPEED_M_S;
use dee_model::space::{Pose, Rotation};
use dee_model::time::TICK_SECONDS;
use rustc_hash::FxHashMap;

use super::drive_sweep::{DriveSweep, RIDER_NORMAL_Y};
use crate::body::{BodyState, push_event};
use crate::scene::{Scene, TOUCH_M};

/// Rapier turns a body by at most an eighth of a turn in a step.
const MAX_DEGREES_PER_S: f64 = 45.0 / TICK_SECONDS;

/// The pose of a hinge or slider at an offset from its home.
pub(crate) fn driven_pose(kind: &BodyKind, home: &Pose, offset: f64) -> Pose {
    home.then(&match *kind {
        BodyKind::Hinge { axis, pivot } => {
            let rotation = Rotation::from_scaled_axis(axis * offset.to_radians());
            Pose { position: pivot - rotation * pivot, rotation }
        }
        BodyKind::Slider { axis } => Pose { position: axis * offset, rotation: Rotation::identity() },
        _ => Pose::default(),
    })
}

/// The offset that a drive reaches in one more tick. Rounding must not leave it a tick short.
fn next_offset(offset: f64, target: f64, rate: f64) -> f64 {
    let step = rate.abs() * TICK_SECONDS;
    if (target - offset).abs() <= step * (1.0 + 1e-6) {
        target
    } else {
        offset + step.copysign(target - offset)
    }
}

pub(crate) fn start(scene: &mut Scene, entity: EntityId) {
    let record = &mut scene.bodies[entity].record;
    if !matches!(record.state, KindState::Driven { .. }) {
        record.state = KindState::Driven { home: Box::new(record.pose), offset: 0.0, target: 0.0, rate: 0.0 };
    }
    plan_move(scene, entity);
}

/// Starts a move to the offset `to`.
pub(crate) fn set_target(scene: &mut Scene, entity: EntityId, to: f64, seconds: f64) {
    let body = &mut scene.bodies[entity];
    let KindState::Driven { offset, target, rate, .. } = &mut body.record.state else {
        unreachable!("a driven body has a drive")
    };
    let limit = if matches!(body.def.dynamic.kind, BodyKind::Hinge { .. }) {
        MAX_DEGREES_PER_S
    } else {
        MAX_SPEED_M_S
    };
    (*target, *rate) = (to, ((to - *offset) / seconds.max(TICK_SECONDS)).clamp(-limit, limit));
    if *rate == 0.0 && body.def.interest.arrive {
        push_event(&mut body.record, Event::Arrived);
    }
    plan_move(scene, entity);
}

pub(crate) fn step(scene: &mut Scene) {
    for entity in scene.active.drives.clone() {
        let body = &mut scene.bodies[entity];
        let planned = match body.def.dynamic.kind {
            BodyKind::Hinge { .. } => body.record.spin.norm().to_degrees() * TICK_SECONDS,
            _ => body.record.velocity.norm() * TICK_SECONDS,
        };
        if body.held {
            continue;
        }
        if let KindState::Driven { offset, target, rate, .. } = &mut body.record.state
            && planned > 0.0
        {
            let whole = next_offset(*offset, *target, *rate);
            let cut_short = planned < 0.95 * (whole - *offset).abs();
            *offset = if cut_short { *offset + planned.copysign(whole - *offset) } else { whole };
            if offset == target {
                *rate = 0.0;
                if body.def.interest.arrive {
                    push_event(&mut body.record, Event::Arrived);
                }
                scene.dirty.save(entity);
            }
        }
        plan_move(scene, entity);
    }
}

/// Puts a driven body at its offset, with the velocity of its next tick.
fn plan_move(scene: &mut Scene, entity: EntityId) {
    let body = &scene.bodies[entity];
    let KindState::Driven { ref home, offset, target, rate } = body.record.state else { return };
    let kind = &body.def.dynamic.kind;
    let pose = driven_pose(kind, home, offset);
    let whole = next_offset(offset, target, rate);
    let pose_at = |share: f64| driven_pose(kind, home, offset + (whole - offset) * share);
    let (def, joined) = (&*body.def, scene.joints.group_of(entity));
    let sweep = DriveSweep { entity, def, pose_at, joined, world: &scene.world, index: &scene.index };
    let share = if rate == 0.0 { 0.0 } else { sweep.allowed_share() };
    let mut state = BodyState::still(pose);
    if share > 0.0 {
        let next = pose_at(share);
        state.velocity = (next.position - pose.position) / TICK_SECONDS;
        if matches!(kind, BodyKind::Hinge { .. }) {
            state.spin = (next.rotation / pose.rotation).scaled_axis() / TICK_SECONDS;
        }
    }
    let asleep = rate == 0.0;
    if asleep {
        scene.active.drives.swap_remove(&entity)
    } else {
        scene.active.drives.insert(entity)
    };
    // A new plan is judged afresh for whether it is safe.
    scene.set_held(entity, false);
    if std::mem::replace(&mut scene.bodies[entity].record.asleep, asleep) != asleep {
        scene.dirty.save(entity);
    }
    scene.set_kinematic(entity, &state);
    update_platform(scene, entity);
}

/// Keeps a hinge, a slider or a vehicle, or its ghost, in the set of platforms while it is awake.
pub(crate) fn update_platform(scene: &mut Scene, entity: EntityId) {
    let body = &scene.bodies[entity];
    if matches!(body.def.category, Category::Driven | Category::Vehicle) && !body.is_rider() {
        if body.record.asleep {
            scene.active.platforms.swap_remove(&entity)
        } else {
            scene.active.platforms.insert(entity)
        };
    }
}

/// The rigid bodies that are stacked on moving platforms, each with its platform.
pub(crate) fn find_riders(scene: &Scene) -> FxHashMap<EntityId, EntityId> {
    let mut riders = FxHashMap::default();
    for &platform in scene.active.platforms.iter().filter(|_| scene.index.has(Category::Mobile)) {
        let mut below = vec![platform];
        while let Some(under) = below.pop().and_then(|under| scene.index.get(under)) {
            let reach = under.solid.bounds(&under.pose).grown(TOUCH_M);
            scene.index.visit(&reach, &[Category::Mobile], |entity, rider| {
                let rests = || rider.solid.gap(&rider.pose, &under.solid, &under.pose, TOUCH_M);
                if !riders.contains_key(&entity) && rests().is_some_and(|gap| gap.normal.y >= RIDER_NORMAL_Y)
                {
                    riders.insert(entity, platform);
                    below.push(entity);
                }
            });
        }
    }
    riders
}
