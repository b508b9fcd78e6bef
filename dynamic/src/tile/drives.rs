//! Hinges and sliders: where a drive has got to, what stops it, and what it carries.
//!
//! Each tick's move is planned at the end of the one before, so that riders and neighbours know it in time.

use dee_cluster_protocol::record::{Event, KindState};
use dee_geometry::Category;
use dee_model::catalog::Kind;
use dee_model::ids::EntityId;
use dee_model::limits::MAX_SPEED_M_S;
use dee_model::space::{Pose, Rotation};
use dee_model::time::TICK_SECONDS;
use rustc_hash::FxHashMap;

use super::Tile;
use super::rest::TOUCH_M;
use crate::body::{State, report};
use crate::motion::drive_sweep::{RIDER_NORMAL_Y, Stroke};

/// Rapier turns a body by at most an eighth of a turn in a step.
const MAX_DEGREES_PER_S: f64 = 45.0 / TICK_SECONDS;

/// The pose of a hinge or slider at an offset from its home.
pub(super) fn driven_pose(kind: &Kind, home: &Pose, offset: f64) -> Pose {
    home.then(&match *kind {
        Kind::Hinge { axis, pivot } => {
            let rotation = Rotation::from_scaled_axis(axis * offset.to_radians());
            Pose { position: pivot - rotation * pivot, rotation }
        }
        Kind::Slider { axis } => Pose { position: axis * offset, rotation: Rotation::identity() },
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

impl Tile {
    pub(super) fn start_drive(&mut self, entity: EntityId) {
        let record = &mut self.body_mut(entity).record;
        if !matches!(record.state, KindState::Driven { .. }) {
            record.state =
                KindState::Driven { home: Box::new(record.pose), offset: 0.0, target: 0.0, rate: 0.0 };
        }
        self.plan_drive(entity);
    }

    pub(super) fn drive(&mut self, entity: EntityId, to: f64, seconds: f64) {
        let body = self.body_mut(entity);
        let KindState::Driven { offset, target, rate, .. } = &mut body.record.state else {
            unreachable!("a driven body has a drive")
        };
        let limit = if matches!(body.form.dynamic.kind, Kind::Hinge { .. }) {
            MAX_DEGREES_PER_S
        } else {
            MAX_SPEED_M_S
        };
        (*target, *rate) = (to, ((to - *offset) / seconds.max(TICK_SECONDS)).clamp(-limit, limit));
        if *rate == 0.0 && body.form.interest.arrive {
            report(&mut body.record, Event::Arrived);
        }
        self.plan_drive(entity);
    }

    pub(super) fn step_drives(&mut self) {
        for entity in self.drives.clone() {
            let body = self.body_mut(entity);
            let planned = match body.form.dynamic.kind {
                Kind::Hinge { .. } => body.record.spin.norm().to_degrees() * TICK_SECONDS,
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
                    if body.form.interest.arrive {
                        report(&mut body.record, Event::Arrived);
                    }
                    self.unsaved.insert(entity);
                }
            }
            self.plan_drive(entity);
        }
    }

    /// Puts a driven body at its offset, with the velocity of its next tick.
    fn plan_drive(&mut self, entity: EntityId) {
        let body = &self.bodies[&entity];
        let KindState::Driven { ref home, offset, target, rate } = body.record.state else { return };
        let kind = &body.form.dynamic.kind;
        let pose = driven_pose(kind, home, offset);
        let whole = next_offset(offset, target, rate);
        let pose_at = |share: f64| driven_pose(kind, home, offset + (whole - offset) * share);
        let (form, joined) = (&*body.form, self.joints.group_of(entity));
        let stroke = Stroke { entity, form, pose_at, joined, world: &self.world, index: &self.index };
        let share = if rate == 0.0 { 0.0 } else { stroke.allowed_share() };
        let mut state = State::still(pose);
        if share > 0.0 {
            let next = pose_at(share);
            state.velocity = (next.position - pose.position) / TICK_SECONDS;
            if matches!(kind, Kind::Hinge { .. }) {
                state.spin = (next.rotation / pose.rotation).scaled_axis() / TICK_SECONDS;
            }
        }
        let asleep = rate == 0.0;
        if asleep {
            self.drives.swap_remove(&entity)
        } else {
            self.drives.insert(entity)
        };
        // A new plan is judged afresh for whether it is safe.
        self.set_held(entity, false);
        if std::mem::replace(&mut self.body_mut(entity).record.asleep, asleep) != asleep {
            self.unsaved.insert(entity);
        }
        self.pin(entity, &state);
        self.note_platform(entity);
    }

    pub(super) fn note_platform(&mut self, entity: EntityId) {
        let body = &self.bodies[&entity];
        if body.form.category == Category::Driven {
            if body.record.asleep {
                self.platforms.swap_remove(&entity)
            } else {
                self.platforms.insert(entity)
            };
        }
    }

    /// The rigid bodies that are stacked on moving platforms, each with its platform.
    pub(super) fn find_riders(&self) -> FxHashMap<EntityId, EntityId> {
        let mut riders = FxHashMap::default();
        for &platform in &self.platforms {
            let mut below = vec![platform];
            while let Some(under) = below.pop().and_then(|under| self.index.get(under)) {
                let reach = under.solid.bounds(&under.pose).grown(TOUCH_M);
                self.index.visit(&reach, &[Category::Mobile], |entity, rider| {
                    let rests = || rider.solid.gap(&rider.pose, &under.solid, &under.pose, TOUCH_M);
                    if !riders.contains_key(&entity)
                        && rests().is_some_and(|gap| gap.normal.y >= RIDER_NORMAL_Y)
                    {
                        riders.insert(entity, platform);
                        below.push(entity);
                    }
                });
            }
        }
        riders
    }
}
