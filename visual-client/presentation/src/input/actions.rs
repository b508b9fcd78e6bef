//! Which actions the keys and buttons that are down amount to.

use glam::Vec2;

use super::bindings::{Action, Control};
use super::devices::Devices;
use super::gestures::InputContext;

/// How fast keys turn the camera, as a share of the fastest turn.
const KEY_TURN: f32 = 0.6;

/// What the player is doing this frame.
#[derive(Default)]
pub struct Actions {
    held: Vec<Action>,
    pressed: Vec<Action>,
    /// To the right and forward, no longer than 1.
    pub walk: Vec2,
    /// To the right and forward, each from -1 to 1, so that turning costs a driver no speed.
    pub drive: Vec2,
    /// To the right and up, as a share of the fastest turn.
    pub look: Vec2,
}

impl Actions {
    /// A tap that begins and ends within a frame counts for that frame.
    pub fn held(&self, action: Action) -> bool {
        self.held.contains(&action)
    }

    /// Whether it began this frame.
    pub fn pressed(&self, action: Action) -> bool {
        self.pressed.contains(&action)
    }

    pub fn axis(&self, less: Action, more: Action) -> f32 {
        f32::from(self.held(more)) - f32::from(self.held(less))
    }

    pub(super) fn resume_walking(&mut self) {
        self.held = vec![Action::Forward, Action::Back, Action::Left, Action::Right];
    }

    pub(super) fn update(&mut self, devices: &Devices, thumb_stick: Vec2, context: &InputContext) {
        let InputContext { bindings, focus, is_driving, .. } = *context;
        let was_held = std::mem::take(&mut self.held);
        self.pressed.clear();
        for (action, ..) in Action::ALL {
            let was_held = was_held.contains(&action);
            let counts = |control: &&Control| match control {
                _ if devices.is_claimed(**control) => false,
                Control::Key(_) => !focus.typing,
                Control::Mouse(_) => !focus.menu && (!focus.hovering || was_held),
                Control::Pad(_) => {
                    !focus.menu || !matches!(action, Action::Jump | Action::Descend | Action::Fire)
                }
            };
            let mut controls = bindings.of(action).iter().filter(counts);
            let is_pressed = devices.is_just_pressed_on_screen(action)
                || controls.clone().any(|control| devices.just_pressed().contains(control));
            if is_pressed {
                self.pressed.push(action);
            }
            // Only a press starts an action, so the click that closes a menu does not go on to fire.
            let is_down =
                devices.is_down_on_screen(action) || controls.any(|&control| devices.is_down(control));
            if is_pressed || (was_held && is_down) {
                self.held.push(action);
            }
        }
        let [left, right] = if focus.menu { [Vec2::ZERO; 2] } else { devices.sticks() };
        let thumb_stick = if focus.typing { Vec2::ZERO } else { thumb_stick };
        let keys =
            Vec2::new(self.axis(Action::Left, Action::Right), self.axis(Action::Back, Action::Forward));
        self.walk = (keys + left + thumb_stick).clamp_length_max(1.0);
        let turn_keys = Vec2::X * self.axis(Action::TurnLeft, Action::TurnRight);
        self.drive =
            (keys + turn_keys + squared(left) + squared(thumb_stick)).clamp(Vec2::NEG_ONE, Vec2::ONE);
        self.look = right * right.length() + if is_driving { Vec2::ZERO } else { turn_keys * KEY_TURN };
    }
}

/// Stretches the circle that a stick moves in to the square round it.
fn squared(stick: Vec2) -> Vec2 {
    stick * stick.length() / stick.abs().max_element().max(f32::EPSILON)
}
