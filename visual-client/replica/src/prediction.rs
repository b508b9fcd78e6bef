//! Client-side prediction of the avatar, or of what it steers: numbered inputs, the states that they should lead
//! to, and reconciliation.
//!
//! The avatar is drawn ahead of the zone and everything else behind it. So that a rider does not float over
//! its lift or sink into it, it is drawn in its place on the lift as drawn.

use std::collections::VecDeque;

use dee_client_protocol::input::InputPacket;
use dee_client_protocol::snapshot::Acks;
use dee_geometry::vehicle::angular_velocity;
use dee_model::catalog::{Catalog, World};
use dee_model::ids::EntityId;
use dee_model::input::{Control, Controls, Input, InputNumber, MovementState, PlayerState};
use dee_model::limits::MAX_UNAPPLIED_INPUTS;
use dee_model::space::{Pose, Vector, turned};
use dee_model::time::{TICK_SECONDS, Tick, Time};

use crate::collision::{CollisionWorld, StepResult};
use crate::corrections::Verdict;
use crate::pushing::PushOffset;
use crate::track::{ErrorSmoothing, TELEPORT_M};
use crate::view::View;

/// Steering is rounded on its way, so it never agrees exactly.
const TOLERANCE_M: f64 = 0.002;
const TOLERANCE_M_S: f64 = 0.01;
const TOLERANCE_RADIANS: f64 = 0.01;

/// The times and surroundings that a predicted step uses.
pub(crate) struct StepContext<'a> {
    pub(crate) now: Time,
    pub(crate) cluster_time: Time,
    pub(crate) render_time: Time,
    pub(crate) avatar: EntityId,
    pub(crate) catalog: &'a Catalog,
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
    /// The aim of the last input.
    last_aim: Option<u16>,
    correction: ErrorSmoothing,
    /// The same for the orientation of what the avatar steers, as a turn about an axis.
    turn_correction: ErrorSmoothing,
    /// After the rules have moved the avatar its zone steps it unbidden, until it rests or this input arrives.
    settling_until: Option<InputNumber>,
    /// Whether a step since the last replay went nowhere for want of a collider.
    has_guessed: bool,
    /// Whether the zone has found that idle inputs change nothing. A client that has something nearby a little out of
    /// place could otherwise go on predicting a move, and being corrected, for ever.
    is_zone_still: bool,
    /// Steps to take before every step that lacked a collider is sure to have been corrected.
    unverified_steps: usize,
    /// The bodies that it has lately pushed or steered.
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
            last_aim: None,
            correction: ErrorSmoothing::default(),
            turn_correction: ErrorSmoothing::default(),
            settling_until: (!has_landed(&player_state.movement)).then(|| player_state.applied.plus(1)),
            has_guessed: false,
            is_zone_still: false,
            unverified_steps: 0,
            push_offsets: Vec::new(),
        }
    }

    pub(crate) fn control(&self) -> Control {
        self.confirmed.control
    }

    /// The state of what the avatar steers, if anything, and otherwise its own.
    pub(crate) fn movement(&self) -> MovementState {
        self.pending.back().map_or(self.confirmed.movement, |&(_, movement)| movement)
    }

    pub(crate) fn is_settled(&self) -> bool {
        self.pending.is_empty()
    }

    /// Takes one step, unless there is nothing to do or the zone is too far behind.
    pub(crate) fn step(&mut self, input: Input, context: &mut StepContext) {
        self.choose_mover(context);
        let (before, input) =
            (self.movement(), context.collision.mover().map_or(input, |it| it.heeded(input)));
        let is_idle = self.is_passive(input)
            && (self.is_zone_still || context.collision.is_at_rest(&before, context.world));
        self.is_zone_still &= is_idle;
        if is_idle || self.control() == Control::Carried || self.pending.len() == MAX_UNAPPLIED_INPUTS {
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
        (self.set_down, self.last_aim) = (step.set_down, input.aim);
        self.zone_tick = self.zone_tick + 1;
        self.last_step = (step.walked, context.now.tick());
        self.update_push_offsets(context);
        let left = std::mem::replace(&mut self.platform, step.platform);
        if left.map(|(id, _)| id) != step.platform.map(|(id, _)| id) {
            let gap = drawn_before + step.walked - self.carried(context.view, context.render_time);
            self.correction.add_error(context.now, gap);
        }
    }

    fn choose_mover(&self, context: &mut StepContext) {
        let id = if let Control::Steers(carrier) = self.control() { carrier } else { context.avatar };
        context.collision.choose_mover(id, id != context.avatar, context.view, context.catalog);
    }

    /// Whether an input asks for nothing that the last one has not done.
    fn is_passive(&self, input: Input) -> bool {
        let held = self.movement().held;
        (input.throttle, input.jump, input.controls) == (0, false, Controls::default())
            && (input.modes, false) == (held.modes, held.jump)
            && (input.aim.is_none() || input.aim == self.last_aim)
    }

    fn step_from(&mut self, from: MovementState, input: Input, context: &mut StepContext) -> StepResult {
        let step = context.collision.step(from, input, self.zone_tick, context.world);
        self.has_guessed |= step.lacks_collider;
        let left = self.platform.filter(|_| step.platform.is_none() && step.movement.grounded);
        match left.and_then(|(id, _)| context.collision.sinking_under(id, &step.movement)) {
            Some(platform) => StepResult { platform: Some(platform), set_down: true, ..step },
            None => step,
        }
    }

    /// Checks the prediction against the zone's state, and replays the pending inputs if they differ.
    pub(crate) fn reconcile(
        &mut self,
        tick: Tick,
        actual: PlayerState,
        context: &mut StepContext,
    ) -> Verdict {
        if tick < self.confirmed_tick {
            return Verdict::Unjudged;
        }
        let (before, control_before) = (self.undamped_pose(context), self.control());
        let applied = usize::try_from(actual.applied.after(self.confirmed.applied)).ok();
        // Any other number means that the body was reloaded from the store: count on from there.
        let applied = applied.filter(|&applied| applied <= self.pending.len()).unwrap_or(self.pending.len());
        let expected =
            self.pending.drain(..applied).next_back().map_or(self.confirmed.movement, |(_, to)| to);
        let is_relocated =
            (actual.control, actual.relocations) != (control_before, self.confirmed.relocations);
        let is_judged = !(is_relocated || self.has_guessed || actual.control == Control::Carried)
            && self.settling_until.is_none();
        if is_relocated {
            (self.settling_until, self.last_aim) = (Some(actual.applied.plus(self.pending.len() + 1)), None);
        }
        self.settling_until
            .take_if(|input| actual.applied.after(*input) >= 0 || has_landed(&actual.movement));
        let is_idle =
            |(input, _): &(Input, _)| Input { aim: None, ..*input } == Input::idle(&actual.movement);
        self.is_zone_still = (applied > 0 || self.is_zone_still)
            && (actual.movement.momentum, actual.movement.attitude.rates) == Default::default()
            && agree(&self.confirmed.movement, &actual.movement)
            && self.pending.iter().all(is_idle);
        (self.confirmed_tick, self.confirmed) = (tick, actual);
        self.choose_mover(context);
        let agrees = !is_relocated && agree(&expected, &actual.movement);
        // A vehicle's state arrives exactly, and the least difference in it would grow.
        let is_exact = context.collision.mover().is_some_and(|mover| mover.is_vehicle());
        if agrees && !self.has_guessed && (!is_exact || expected == actual.movement) {
            self.confirmed.movement = expected;
            return if is_judged { Verdict::Agreed } else { Verdict::Unjudged };
        }
        self.replay(context);
        let before = if actual.control == control_before {
            before
        } else {
            self.change_over(control_before, before, context)
        };
        let gap_m = self.smooth_from(before, context);
        match (is_judged, agrees) {
            (false, _) => Verdict::Unjudged,
            (true, true) => Verdict::Agreed,
            (true, false) => Verdict::Corrected(gap_m),
        }
    }

    /// Lets the carrier that was steered until now fall back to its track from where it was drawn. Returns where
    /// the body that is predicted from now on was drawn.
    fn change_over(&mut self, control_before: Control, drawn: Pose, context: &StepContext) -> Pose {
        let tracked = |control| match control {
            Control::Steers(id) => Some((id, context.view.get(id)?.pose_at(context.render_time))),
            _ => None,
        };
        if let Some((id, pose)) = tracked(control_before) {
            self.push_offsets.push(PushOffset {
                id,
                gap: drawn.position - pose.position,
                since: context.now,
            });
        }
        (self.correction, self.turn_correction, self.last_step) = Default::default();
        tracked(self.control()).map_or_else(|| self.undamped_pose(context), |(_, pose)| pose)
    }

    /// Has the prediction drawn as moving from `before` to where it is now. Returns how far that is.
    fn smooth_from(&mut self, before: Pose, context: &StepContext) -> f64 {
        let after = self.undamped_pose(context);
        let gap = before.position - after.position;
        self.correction.add_error(context.now, gap);
        if matches!(self.control(), Control::Steers(_)) && gap.norm() < TELEPORT_M {
            self.turn_correction
                .add_error(context.now, (before.rotation * after.rotation.inverse()).scaled_axis());
        }
        self.update_push_offsets(context);
        if gap.norm() >= TELEPORT_M {
            self.last_step = Default::default();
        }
        gap.norm()
    }

    /// Where it is drawn at the end of its last step, without the corrections that are still fading.
    fn undamped_pose(&self, context: &StepContext) -> Pose {
        Pose { position: self.carried(context.view, context.render_time), ..self.movement().pose() }
    }

    fn replay(&mut self, context: &mut StepContext) {
        // A gateway sends in the tick after the one that it tells of.
        self.zone_tick = Tick(self.confirmed_tick.0.saturating_sub(1));
        let mut movement = self.confirmed.movement;
        context.collision.release_pushed();
        (self.platform, self.has_guessed) = (None, false);
        if self.control() == Control::Carried {
            return self.pending.iter_mut().for_each(|(_, to)| *to = movement);
        }
        let standing =
            context.collision.step(movement, Input::idle(&movement), self.zone_tick, context.world);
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

    /// Whether an entity is drawn away from its track because the avatar has lately pushed or steered it.
    pub(crate) fn has_offset(&self, id: EntityId) -> bool {
        self.push_offsets.iter().any(|offset| offset.id == id)
    }

    /// Where to draw another entity whose track has it at `pose`: further on, if the avatar is pushing it.
    pub(crate) fn drawn_other(&self, id: EntityId, pose: Pose, now: Time) -> Pose {
        let offset = self.push_offsets.iter().rfind(|offset| offset.id == id);
        offset.map_or(pose, |offset| Pose { position: pose.position + offset.at(now), ..pose })
    }

    /// Where the last input leads, for a client that is trusted. `None` while a missing collider may have made it wrong,
    /// and for anything but the avatar.
    pub(crate) fn claim(&self) -> Option<MovementState> {
        let is_sure = self.unverified_steps == 0 && self.control() == Control::Itself;
        self.pending.back().map(|&(_, movement)| movement).filter(|_| is_sure)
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
        let movement = self.movement();
        let turn = self.turn_correction.at(now) - angular_velocity(&movement) * (TICK_SECONDS * to_come);
        Pose { position, rotation: turned(turn) * movement.pose().rotation }
    }

    pub(crate) fn packet(&self, acks: Option<Acks>) -> InputPacket {
        let inputs = self.pending.iter().map(|&(input, _)| input).collect();
        InputPacket { acks, first: self.confirmed.applied.plus(1), inputs, claim: None }
    }
}

fn has_landed(movement: &MovementState) -> bool {
    movement.momentum == Vector::zeros() && movement.grounded
}

fn agree(predicted: &MovementState, actual: &MovementState) -> bool {
    let is_near = |mine: f64, theirs: f64| ((mine - theirs) / 2.0).sin().abs() <= TOLERANCE_RADIANS / 2.0;
    (predicted.position - actual.position).norm() <= TOLERANCE_M
        && (predicted.momentum - actual.momentum).norm() <= TOLERANCE_M_S
        && (predicted.grounded, predicted.stance, predicted.held)
            == (actual.grounded, actual.stance, actual.held)
        && is_near(predicted.yaw, actual.yaw)
        && is_near(predicted.attitude.pitch, actual.attitude.pitch)
        && is_near(predicted.attitude.roll, actual.attitude.roll)
}
