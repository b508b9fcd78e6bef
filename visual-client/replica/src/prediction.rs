//! Client-side prediction of the avatar: numbered inputs, the states that they should lead to, and reconciliation.
//!
//! The avatar is drawn ahead of the zone and everything else behind it. So that a rider does not float over
//! its lift or sink into it, it is drawn in its place on the lift as drawn.

use std::collections::VecDeque;

use dee_client_protocol::input::InputPacket;
use dee_client_protocol::snapshot::Acks;
use dee_model::catalog::World;
use dee_model::ids::EntityId;
use dee_model::input::{Input, MovementState, PlayerState};
use dee_model::limits::MAX_UNAPPLIED_INPUTS;
use dee_model::space::{Pose, Vector};
use dee_model::time::{TICK_SECONDS, Tick, Time};

use crate::collision::{CollisionWorld, StepResult};
use crate::pushing::PushOffset;
use crate::track::{ErrorSmoothing, TELEPORT_M};
use crate::view::View;

/// Steering is rounded on its way, so it never agrees exactly.
const TOLERANCE_M: f64 = 0.002;
const TOLERANCE_M_S: f64 = 0.01;
const TOLERANCE_RADIANS: f64 = 0.01;

/// How often, and how far, the server has corrected the predicted avatar.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Corrections {
    pub count: u64,
    /// The furthest that one has moved it.
    pub largest_m: f64,
}

/// The times and surroundings that a predicted step uses.
pub(crate) struct StepContext<'a> {
    pub(crate) now: Time,
    pub(crate) cluster_time: Time,
    pub(crate) render_time: Time,
    pub(crate) world: Option<&'a World>,
    pub(crate) view: &'a View,
    pub(crate) collision: &'a mut CollisionWorld,
}

#[derive(Debug)]
pub(crate) struct Prediction {
    /// The last input seen applied, and the state after it.
    confirmed: PlayerState,
    /// The tick of the snapshot that said so.
    confirmed_tick: Tick,
    /// Each later input, and the state that it should lead to.
    pending: VecDeque<(Input, MovementState)>,
    /// When the zone is expected to reach the last of those states.
    zone_tick: Tick,
    /// The movable body that it then stands on, and where that then is.
    platform: Option<(EntityId, Pose)>,
    /// Whether the platform is predicted to have sunk into a floor and left the avatar there. Most lifts stop short
    /// of that, but the client learns so too late, so the avatar stays on the lift while it is drawn above the floor.
    set_down: bool,
    /// The last step and its tick on the local clock. It is drawn spread over that tick.
    last_step: (Vector, Tick),
    correction: ErrorSmoothing,
    /// Steps to take before every step that lacked a collider is sure to have been corrected.
    unverified_steps: usize,
    /// The bodies that it has lately pushed.
    push_offsets: Vec<PushOffset>,
}

impl Prediction {
    pub(crate) fn new(player_state: PlayerState, tick: Tick) -> Self {
        Self {
            confirmed: player_state,
            confirmed_tick: tick,
            pending: VecDeque::new(),
            zone_tick: tick,
            platform: None,
            set_down: false,
            last_step: Default::default(),
            correction: ErrorSmoothing::default(),
            unverified_steps: 0,
            push_offsets: Vec::new(),
        }
    }

    pub(crate) fn movement(&self) -> MovementState {
        self.pending.back().map_or(self.confirmed.movement, |&(_, movement)| movement)
    }

    pub(crate) fn is_settled(&self) -> bool {
        self.pending.is_empty()
    }

    /// Takes one step, unless there is nothing to do or the zone is too far behind.
    pub(crate) fn step(&mut self, input: Input, context: &mut StepContext) {
        let before = self.movement();
        let weightless = context.world.is_some_and(|world| world.gravity == Vector::zeros());
        let at_rest = (before.grounded || weightless) && before.momentum == Vector::zeros();
        if (at_rest && input.throttle == 0 && !input.jump) || self.pending.len() == MAX_UNAPPLIED_INPUTS {
            return context.collision.release_pushed();
        }
        // A rider keeps to the time at which its place on the platform is known.
        if !self.platform.is_some_and(|(id, _)| context.collision.is_moving(id)) {
            self.zone_tick = self.zone_tick.max(context.cluster_time.tick());
        }
        let drawn_before = self.carried(context.view, context.render_time);
        // News that its platform has started or stopped leaves a rider in its place on it.
        let revised = self.platform.and_then(|(id, _)| context.collision.platform(id, self.zone_tick));
        let position = revised.map_or(before.position, |(_, pose)| self.position_on(&pose));
        let step = self.step_from(MovementState { position, ..before }, input, context);
        self.pending.push_back((input, step.movement));
        self.unverified_steps = if step.lacks_collider {
            2 * MAX_UNAPPLIED_INPUTS
        } else {
            self.unverified_steps.saturating_sub(1)
        };
        self.set_down = step.set_down;
        self.zone_tick = self.zone_tick + 1;
        self.last_step = (step.walked, context.now.tick());
        self.update_push_offsets(context);
        let left = std::mem::replace(&mut self.platform, step.platform);
        if left.map(|(id, _)| id) != step.platform.map(|(id, _)| id) {
            let gap = drawn_before + step.walked - self.carried(context.view, context.render_time);
            self.correction.add_error(context.now, gap);
        }
    }

    fn step_from(&self, from: MovementState, input: Input, context: &mut StepContext) -> StepResult {
        let step = context.collision.step(from, input, self.zone_tick, context.world);
        let left = self.platform.filter(|_| step.platform.is_none() && step.movement.grounded);
        match left.and_then(|(id, _)| context.collision.sinking_under(id, step.movement.position)) {
            Some(platform) => StepResult { platform: Some(platform), set_down: true, ..step },
            None => step,
        }
    }

    /// Checks the prediction against the zone's state, and replays the pending inputs if they differ.
    /// Returns how far that moved the avatar, if it was wrong.
    pub(crate) fn reconcile(
        &mut self,
        tick: Tick,
        player_state: PlayerState,
        context: &mut StepContext,
    ) -> Option<f64> {
        if tick < self.confirmed_tick {
            return None;
        }
        let before = self.carried(context.view, context.render_time);
        let applied = usize::try_from(player_state.applied.after(self.confirmed.applied)).ok();
        // Any other number means that the body was reloaded from the store: count on from there.
        let applied = applied.filter(|&applied| applied <= self.pending.len()).unwrap_or(self.pending.len());
        let expected =
            self.pending.drain(..applied).next_back().map_or(self.confirmed.movement, |(_, to)| to);
        self.confirmed_tick = tick;
        self.confirmed = player_state;
        if agree(&expected, &player_state.movement) {
            self.confirmed.movement = expected;
            return None;
        }
        self.replay(context);
        let gap = before - self.carried(context.view, context.render_time);
        self.correction.add_error(context.now, gap);
        self.update_push_offsets(context);
        if gap.norm() >= TELEPORT_M {
            self.last_step = Default::default();
        }
        Some(gap.norm())
    }

    fn replay(&mut self, context: &mut StepContext) {
        // A gateway sends in the tick after the one that it tells of.
        self.zone_tick = Tick(self.confirmed_tick.0.saturating_sub(1));
        let mut movement = self.confirmed.movement;
        context.collision.release_pushed();
        let standing = context.collision.step(movement, Input::default(), self.zone_tick, context.world);
        self.platform = standing.platform.and_then(|(id, _)| context.collision.platform(id, self.zone_tick));
        // The rider's last snapshot can be older or newer than the platform's.
        if let Some((_, pose)) = self.platform.as_mut().filter(|_| movement.grounded) {
            pose.position.y -= standing.walked.y;
        }
        self.set_down = false;
        for place in 0..self.pending.len() {
            let step = self.step_from(movement, self.pending[place].0, context);
            (movement, self.pending[place].1) = (step.movement, step.movement);
            (self.platform, self.set_down) = (step.platform, step.set_down);
            self.zone_tick = self.zone_tick + 1;
        }
    }

    fn update_push_offsets(&mut self, context: &StepContext) {
        let pushed = context.collision.pushed().and_then(|it| Some((it, context.view.get(it.id)?)));
        self.push_offsets.retain(|offset| {
            offset.at(context.now) != Vector::zeros() && pushed.is_none_or(|(it, _)| it.id != offset.id)
        });
        if let Some((pushed, entity)) = pushed {
            let gap = pushed.pose.position - entity.pose_at(context.render_time).position;
            // It shares the avatar's correction, since the two were put right together.
            let gap = gap + self.correction.at(context.now);
            self.push_offsets.push(PushOffset {
                id: pushed.id,
                gap: Vector::new(gap.x, 0.0, gap.z),
                since: context.now,
            });
        }
    }

    /// Where to draw another entity whose track has it at `pose`: further on, if the avatar is pushing it.
    pub(crate) fn drawn_other(&self, id: EntityId, pose: Pose, now: Time) -> Pose {
        let offset = self.push_offsets.iter().find(|offset| offset.id == id);
        offset.map_or(pose, |offset| Pose { position: pose.position + offset.at(now), ..pose })
    }

    /// Where the last input leads, for a client that is trusted. `None` while a missing collider may have made it wrong.
    pub(crate) fn claim(&self) -> Option<MovementState> {
        self.pending.back().map(|&(_, movement)| movement).filter(|_| self.unverified_steps == 0)
    }

    /// The predicted position, moved with its platform to where that is drawn.
    fn carried(&self, view: &View, render_time: Time) -> Vector {
        let platform = self.platform.and_then(|(id, _)| view.get(id));
        platform.map_or(self.movement().position, |platform| self.position_on(&platform.pose_at(render_time)))
    }

    /// The predicted position, if its platform is at this pose.
    fn position_on(&self, pose: &Pose) -> Vector {
        let position = self.movement().position;
        let Some((_, taken)) = self.platform.filter(|(_, taken)| taken != pose) else { return position };
        let carried = pose.position
            + pose.rotation * taken.rotation.inverse_transform_vector(&(position - taken.position));
        if self.set_down && carried.y < position.y { position } else { carried }
    }

    pub(crate) fn drawn(&self, now: Time, view: &View, render_time: Time) -> Pose {
        let (last_step, tick) = self.last_step;
        let to_come = (1.0 - now.seconds_after(tick.start()) / TICK_SECONDS).clamp(0.0, 1.0);
        let position = self.carried(view, render_time) - last_step * to_come + self.correction.at(now);
        Pose::new(position, self.movement().yaw)
    }

    pub(crate) fn packet(&self, acks: Option<Acks>) -> InputPacket {
        let inputs = self.pending.iter().map(|&(input, _)| input).collect();
        InputPacket { acks, first: self.confirmed.applied.plus(1), inputs, claim: None }
    }
}

fn agree(predicted: &MovementState, actual: &MovementState) -> bool {
    (predicted.position - actual.position).norm() <= TOLERANCE_M
        && (predicted.momentum - actual.momentum).norm() <= TOLERANCE_M_S
        && predicted.grounded == actual.grounded
        && ((predicted.yaw - actual.yaw) / 2.0).sin().abs() <= TOLERANCE_RADIANS / 2.0
}
