//! What the player's actions make the avatar do: walk, swim, fly, drive and fire.

mod aim;
mod situation;

use dee_model::body::Modes;
use dee_model::input::{Controls, Input as Movement};
use dee_model::time::{Tick, Time};
use dee_replica::Replica;

pub(crate) use self::aim::aimed_direction;
pub(crate) use self::situation::{Situation, Travel};
use crate::camera::Camera;
use crate::frame::Frame;
use crate::input::{Action, Input};
use crate::picking::Picker;
use crate::transform::widen;

const CREEP_THROTTLE: f32 = 0.3;

#[derive(Default)]
pub(crate) struct Walker {
    /// The tick in which a jump was last begun. It lasts until the next, so that a brief tap is not missed.
    jump_tick: Option<Tick>,
}

/// What the avatar's movement is worked out from.
#[derive(Clone, Copy)]
pub(crate) struct Intent<'a> {
    pub(crate) input: &'a Input,
    pub(crate) picker: Picker<'a>,
    pub(crate) situation: &'a Situation,
    /// The modes that the player holds.
    pub(crate) modes: Modes,
}

impl Walker {
    pub(crate) fn update(&mut self, replica: &mut Replica, now: Time, intent: Intent) {
        let Intent { input, picker, situation, modes } = intent;
        let actions = input.actions();
        self.jump_tick =
            Some(now.tick()).filter(|&tick| actions.pressed(Action::Jump) || self.jump_tick == Some(tick));
        let pace = if actions.held(Action::Creep) { CREEP_THROTTLE } else { 1.0 };
        let lift =
            if situation.has_lift() { actions.axis(Action::Descend, Action::Jump).into() } else { 0.0 };
        let movement = match situation.travel {
            _ if picker.is_editing() => Movement { modes, ..Movement::default() },
            Travel::Carried => Movement::default(),
            Travel::Driving(_) => Movement {
                controls: Controls::new((actions.drive.y * pace).into(), (-actions.drive.x).into(), lift),
                ..Movement::default()
            },
            Travel::Walking | Travel::Swimming | Travel::Climbing | Travel::Flying => {
                let way = widen(picker.camera.along_ground(actions.walk));
                let walking = Movement {
                    jump: actions.held(Action::Jump) || self.jump_tick.is_some(),
                    modes,
                    controls: Controls::new(0.0, 0.0, lift),
                    ..Movement::toward(way, (actions.walk.length() * pace).into())
                };
                if situation.faces_aim { walking.aiming(aim::facing(picker, input)) } else { walking }
            }
        };
        replica.set_input(movement);
    }
}

pub(crate) fn can_fire(frame: &Frame, camera: &Camera) -> bool {
    frame.armed && !camera.is_flying()
}

pub(crate) fn fire(replica: &mut Replica, now: Time, picker: Picker, input: &Input) {
    let is_firing = can_fire(picker.frame, picker.camera) && input.actions().held(Action::Fire);
    let at = input.aim().at.filter(|_| is_firing);
    if let Some(direction) = at.and_then(|at| aim::direction_at(picker, at)) {
        replica.fire(now, direction);
    }
}
