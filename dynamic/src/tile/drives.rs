//! Hinges and sliders: where a drive has got to, what stops it, and what it carries.
//!
//! Each tick's move is planned at the end of the one before, so that riders and neighbours know it in time.

use dee_geometry::Class;
use dee_protocol::catalog::Kind;
use dee_protocol::ids::EntityId;
use dee_protocol::limits::MAX_SPEED_M_S;
use dee_protocol::record::{Event, KindState};
use dee_protocol::space::{Pose, Rotation, Vector};
use dee_protocol::time::TICK_SECONDS;
use rustc_hash::FxHashMap;

use super::Tile;
use super::rest::TOUCH_M;
use crate::body::{Body, State, report};

/// A body whose contact's normal is at least this near to straight up is carried, and is no obstacle.
const RIDER_NORMAL_Y: f64 = 0.6;
/// How far a drive may press into something before it waits.
const SQUEEZE_M: f64 = 0.004;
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
            let planned = body.record.velocity != Vector::zeros() || body.record.spin != Vector::zeros();
            if body.held {
                continue;
            }
            if let KindState::Driven { offset, target, rate, .. } = &mut body.record.state
                && planned
            {
                *offset = next_offset(*offset, *target, *rate);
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
        let next = driven_pose(kind, home, next_offset(offset, target, rate));
        let mut state = State::still(pose);
        if rate != 0.0 && !self.is_obstructed(body, &pose, &next) {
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

    fn is_obstructed(&self, body: &Body, pose: &Pose, next: &Pose) -> bool {
        let (solid, entity) = (&body.form.solid, body.record.entity);
        let mut obstructed = false;
        self.index.visit(&solid.bounds(next), Class::LOOSE, |other, obstacle| {
            if obstructed
                || !obstacle.layers.meets(body.form.dynamic.layers)
                || self.joints.group_of(entity).contains(&other)
            {
                return;
            }
            let Some(then) = obstacle.solid.gap(&obstacle.pose, solid, next, -SQUEEZE_M) else { return };
            let now = obstacle
                .solid
                .gap(&obstacle.pose, solid, pose, solid.reach_m() + MAX_SPEED_M_S * TICK_SECONDS)
                .unwrap_or(then);
            // What is moving away as fast as the drive closes on it, such as a rider by a rail, is no obstacle.
            let closing_m =
                now.distance - then.distance - obstacle.velocity.dot(&then.normal).max(0.0) * TICK_SECONDS;
            obstructed = closing_m > 1e-5 && now.normal.y < RIDER_NORMAL_Y;
        });
        obstructed
    }

    pub(super) fn note_platform(&mut self, entity: EntityId) {
        let body = &self.bodies[&entity];
        if body.form.class == Class::Driven {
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
                self.index.visit(&reach, &[Class::Mobile], |entity, rider| {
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
