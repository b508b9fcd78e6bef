//! Which keys and buttons are down, and where the gamepads' sticks are.

use std::f32::consts::FRAC_PI_4;

use glam::Vec2;

use super::bindings::{Action, Control};
use super::buttons::{KeyCode, MouseButton, PadButton};
use super::event::PadAxis;

/// Any further gamepads are ignored.
const MAX_PADS: usize = 8;
/// A trigger is pressed at the first and released at the second, so that it does not chatter.
const PRESS_VALUE: f32 = 0.75;
const RELEASE_VALUE: f32 = 0.65;
/// A worn stick may come to rest anywhere within this.
const DEAD_ZONE: f32 = 0.125;
/// How far a stick must be pushed to choose something in a menu.
const STICK_PUSH: f32 = 0.6;
const SHORTCUT_MODIFIERS: [KeyCode; 4] =
    [KeyCode::ControlLeft, KeyCode::ControlRight, KeyCode::SuperLeft, KeyCode::SuperRight];

/// A set of buttons. One that goes down and up between two frames still counts as pressed in the second.
struct Buttons<T> {
    down: Vec<T>,
    pressed_since_frame: Vec<T>,
    just_pressed: Vec<T>,
}

impl<T> Default for Buttons<T> {
    fn default() -> Self {
        Self { down: Vec::new(), pressed_since_frame: Vec::new(), just_pressed: Vec::new() }
    }
}

impl<T: Copy + PartialEq> Buttons<T> {
    fn set(&mut self, button: T, is_down: bool) {
        if !is_down {
            self.down.retain(|&other| other != button);
        } else if !self.down.contains(&button) {
            self.down.push(button);
            self.tap(button);
        }
    }

    fn tap(&mut self, button: T) {
        if !self.pressed_since_frame.contains(&button) {
            self.pressed_since_frame.push(button);
        }
    }

    fn begin_frame(&mut self) {
        self.just_pressed = std::mem::take(&mut self.pressed_since_frame);
    }
}

#[derive(Default)]
struct Pad {
    id: u32,
    down: Vec<PadButton>,
    /// The left and the right.
    sticks: [Vec2; 2],
}

#[derive(Default)]
pub(super) struct Devices {
    /// Each gamepad keeps its own buttons that are down.
    controls: Buttons<Control>,
    screen_buttons: Buttons<Action>,
    pads: Vec<Pad>,
    /// The eighth of a turn that the left stick is pushed toward.
    octant: Option<i32>,
    /// The keys that went down while Ctrl or Command was.
    shortcuts: Buttons<KeyCode>,
    /// The controls whose present press is one of the game's keys, and so no action.
    claimed: Vec<Control>,
}

impl Devices {
    pub(super) fn set_key(&mut self, key: KeyCode, is_down: bool) {
        self.controls.set(Control::Key(key), is_down);
        if is_down && self.is_modifier_down() {
            self.shortcuts.tap(key);
        }
        // macOS reports no release of a key that came up while Command was down.
        if !is_down && matches!(key, KeyCode::SuperLeft | KeyCode::SuperRight) {
            self.controls.down.retain(|control| !matches!(control, Control::Key(_)));
        }
    }

    pub(super) fn set_mouse_button(&mut self, button: MouseButton, is_down: bool) {
        self.controls.set(Control::Mouse(button), is_down);
    }

    pub(super) fn set_screen_button(&mut self, action: Action, is_down: bool) {
        self.screen_buttons.set(action, is_down);
    }

    pub(super) fn tap_screen_button(&mut self, action: Action) {
        self.screen_buttons.tap(action);
    }

    /// Says whether this has pressed it.
    pub(super) fn set_pad_button(&mut self, pad: u32, button: PadButton, value: f32) -> bool {
        let Some(pad) = self.pad(pad) else { return false };
        if value <= RELEASE_VALUE {
            pad.down.retain(|&other| other != button);
        }
        let presses = value >= PRESS_VALUE && !pad.down.contains(&button);
        if presses {
            pad.down.push(button);
            self.controls.tap(Control::Pad(button));
        }
        presses
    }

    pub(super) fn set_pad_axis(&mut self, pad: u32, axis: PadAxis, value: f32) {
        let Some(Pad { sticks: [left, right], .. }) = self.pad(pad) else { return };
        *match axis {
            PadAxis::LeftX => &mut left.x,
            PadAxis::LeftY => &mut left.y,
            PadAxis::RightX => &mut right.x,
            PadAxis::RightY => &mut right.y,
        } = value.clamp(-1.0, 1.0);
    }

    pub(super) fn disconnect_pad(&mut self, id: u32) {
        self.pads.retain(|pad| pad.id != id);
    }

    fn pad(&mut self, id: u32) -> Option<&mut Pad> {
        if self.pads.len() < MAX_PADS && self.pads.iter().all(|pad| pad.id != id) {
            self.pads.push(Pad { id, ..Pad::default() });
        }
        self.pads.iter_mut().find(|pad| pad.id == id)
    }

    pub(super) fn begin_frame(&mut self) {
        self.controls.begin_frame();
        self.screen_buttons.begin_frame();
        self.shortcuts.begin_frame();
    }

    pub(super) fn claim(&mut self, control: Control) {
        self.claimed.push(control);
    }

    pub(super) fn is_claimed(&self, control: Control) -> bool {
        self.claimed.contains(&control)
    }

    /// A claim lasts through the frame in which its control comes up.
    pub(super) fn end_frame(&mut self) {
        let mut claimed = std::mem::take(&mut self.claimed);
        claimed.retain(|&control| self.is_down(control));
        self.claimed = claimed;
    }

    pub(super) fn is_down(&self, control: Control) -> bool {
        match control {
            Control::Pad(button) => self.pads.iter().any(|pad| pad.down.contains(&button)),
            _ => self.controls.down.contains(&control),
        }
    }

    pub(super) fn just_pressed(&self) -> &[Control] {
        &self.controls.just_pressed
    }

    pub(super) fn is_down_on_screen(&self, action: Action) -> bool {
        self.screen_buttons.down.contains(&action)
    }

    pub(super) fn is_just_pressed_on_screen(&self, action: Action) -> bool {
        self.screen_buttons.just_pressed.contains(&action)
    }

    pub(super) fn has_shortcut_modifier(&self) -> bool {
        self.is_modifier_down() || !self.shortcuts.just_pressed.is_empty()
    }

    pub(super) fn is_shortcut(&self, key: KeyCode) -> bool {
        self.shortcuts.just_pressed.contains(&key)
    }

    fn is_modifier_down(&self) -> bool {
        SHORTCUT_MODIFIERS.into_iter().any(|key| self.is_down(Control::Key(key)))
    }

    /// The left and the right, of all gamepads together, to the right and up.
    pub(super) fn sticks(&self) -> [Vec2; 2] {
        [0, 1].map(|side| self.pads.iter().map(|pad| without_dead_zone(pad.sticks[side])).sum())
    }

    /// The way that the left stick is pushed, to the right and down, if that is a new way.
    pub(super) fn poll_stick_push(&mut self) -> Option<Vec2> {
        let stick = self.pads.iter().map(|pad| pad.sticks[0]).sum::<Vec2>() * Vec2::new(1.0, -1.0);
        let octant = (stick.to_angle() / FRAC_PI_4).round() as i32;
        let octant = (stick.length() > STICK_PUSH).then_some(octant.rem_euclid(8));
        (std::mem::replace(&mut self.octant, octant) != octant && octant.is_some()).then(|| stick.normalize())
    }
}

pub(super) fn without_dead_zone(stick: Vec2) -> Vec2 {
    stick.normalize_or_zero() * ((stick.length() - DEAD_ZONE) / (1.0 - DEAD_ZONE)).clamp(0.0, 1.0)
}
