//! What the player's actions make the avatar do: walk, jump and fire.

use dee_model::input::Input as Movement;
use dee_model::time::{Tick, Time};
use dee_replica::Replica;

use crate::camera::Camera;
use crate::frame::Frame;
use crate::input::{Action, Actions, Input};
use crate::scene;
use crate::transform::widen;

const CREEP_THROTTLE: f32 = 0.3;

#[derive(Default)]
pub(crate) struct Walker {
    /// The tick in which a jump was last begun. It lasts until the next, so that a brief tap is not missed.
    jump_tick: Option<Tick>,
}

impl Walker {
    pub(crate) fn update(&mut self, replica: &mut Replica, now: Time, actions: &Actions, camera: &Camera) {
        self.jump_tick =
            Some(now.tick()).filter(|&tick| actions.pressed(Action::Jump) || self.jump_tick == Some(tick));
        let throttle = actions.walk.length() * if actions.held(Action::Creep) { CREEP_THROTTLE } else { 1.0 };
        let walking = Movement::toward(widen(camera.along_ground(actions.walk)), throttle.into());
        let movement = Movement { jump: actions.held(Action::Jump) || self.jump_tick.is_some(), ..walking };
        replica.set_input(if camera.is_flying() { Movement::default() } else { movement });
    }
}

pub(crate) fn can_fire(frame: &Frame, camera: &Camera) -> bool {
    frame.armed && !camera.is_flying()
}

pub(crate) fn fire(replica: &mut Replica, now: Time, frame: &Frame, input: &Input, camera: &Camera) {
    let is_firing = can_fire(frame, camera) && input.actions().held(Action::Fire);
    let ray = input.aim().at.filter(|_| is_firing).and_then(|at| camera.ray(frame, at));
    if let (Some(avatar), Some(ray)) = (frame.avatar, ray) {
        replica.fire(now, scene::aim(frame, &avatar, ray));
    }
}
