//! What the camera does while the avatar is carried: it backs away from a large carrier, and swings in behind a
//! vehicle that is being driven. A chase camera swings in behind the avatar itself.

use std::f32::consts::{PI, TAU};

use dee_model::catalog::BodyKind;
use dee_model::ids::EntityId;
use dee_model::space::{Pose, yaw_of};

use crate::avatar::Situation;
use crate::frame::Frame;

/// How much further back the camera goes for each metre that a carrier reaches beyond a person's size.
const ROOM_PER_REACH: f32 = 2.0;
const PERSON_REACH_M: f32 = 1.0;
const MAX_EXTRA_M: f32 = 60.0;
const BACK_AWAY_RATE: f32 = 3.0;
const SWING_RATE: f32 = 2.5;
const CHASE_RATE: f32 = 1.5;
/// How long the camera stays where the player has turned it.
const LOOK_HOLD_S: f32 = 1.5;
/// How long it swings after the driver has sat down or the vehicle has stopped. Then a driver can look round at ease.
const SETTLE_S: f32 = 2.0;
const MOVING_M_PER_S: f32 = 0.5;
const TURNING_RADIANS_PER_S: f32 = 0.1;

#[derive(Default)]
pub(super) struct Ride {
    /// The carrier, as it was in the last frame.
    last: Option<(EntityId, Pose)>,
    extra_m: f32,
    /// How much longer the player's own turning holds.
    look_hold_s: f32,
    /// How much longer it swings, if the vehicle stays still.
    settle_s: f32,
}

impl Ride {
    pub(super) fn note_look(&mut self) {
        (self.look_hold_s, self.settle_s) = (LOOK_HOLD_S, 0.0);
    }

    /// How much further back the camera should be than the player has put it.
    pub(super) fn extra_m(&self) -> f32 {
        self.extra_m
    }

    /// Returns how far to the left a camera with this yaw should turn. In the avatar's head it turns with the carrier.
    pub(super) fn follow(&mut self, frame: &Frame, situation: &Situation, yaw: f32, is_in_head: bool) -> f32 {
        let (seconds, carrier) = (frame.delta_s, situation.carrier.and_then(|id| frame.body(id)));
        let travels = carrier.filter(|body| {
            matches!(frame.kind_of(body), Some(BodyKind::Vehicle(_) | BodyKind::Character { .. }))
        });
        let wanted_m = travels.map_or(0.0, |body| (body.reach_m as f32 - PERSON_REACH_M) * ROOM_PER_REACH);
        self.extra_m += (wanted_m.clamp(0.0, MAX_EXTRA_M) - self.extra_m) * share(BACK_AWAY_RATE, seconds);
        self.look_hold_s = (self.look_hold_s - seconds).max(0.0);
        self.settle_s = (self.settle_s - seconds).max(0.0);

        let last = std::mem::replace(&mut self.last, carrier.map(|body| (body.id, body.pose)));
        let Some(carrier) = carrier else { return 0.0 };
        let heading = yaw_of(carrier.pose.rotation) as f32;
        let before = last.filter(|(id, _)| *id == carrier.id).map(|(_, pose)| pose);
        let turned = before.map_or(0.0, |pose| shortest(heading - yaw_of(pose.rotation) as f32));
        let moved_m = before.map(|pose| (carrier.pose.position - pose.position).xz().norm() as f32);
        if moved_m.is_none_or(|it| it > MOVING_M_PER_S * seconds)
            || turned.abs() > TURNING_RADIANS_PER_S * seconds
        {
            self.settle_s = SETTLE_S;
        }
        // A mount goes where the camera faces, so a camera that turned with it would spin.
        let is_steered_by_camera = situation.moved.is_some() && !situation.is_driving();
        let carried = if is_in_head && !is_steered_by_camera { turned } else { 0.0 };
        let swings = situation.is_driving() && self.look_hold_s == 0.0 && self.settle_s > 0.0;
        carried + if swings { shortest(heading - yaw - carried) * share(SWING_RATE, seconds) } else { 0.0 }
    }

    /// Returns how far to the left a chase camera with this yaw should turn.
    pub(super) fn chase(&self, frame: &Frame, situation: &Situation, yaw: f32, is_walking: bool) -> f32 {
        // An avatar that faces its aim turns with the camera, and a driver's camera follows the vehicle.
        let swings = self.look_hold_s == 0.0 && !situation.faces_aim && !situation.is_driving();
        let Some(avatar) = frame.avatar.filter(|_| swings) else { return 0.0 };
        let apart = shortest(yaw_of(avatar.pose.rotation) as f32 - yaw);
        // The keys go by the camera, so it trails as if on a leash. Otherwise walking toward it would spin it round.
        (if is_walking { apart.sin() } else { apart }) * share(CHASE_RATE, frame.delta_s)
    }
}

/// The share of the way that something eases in this time.
fn share(rate: f32, seconds: f32) -> f32 {
    1.0 - (-rate * seconds).exp()
}

/// The same turn, from -π to π.
fn shortest(radians: f32) -> f32 {
    (radians + PI).rem_euclid(TAU) - PI
}
