//! Turns keys, the mouse, gamepads and fingers into [`Actions`], which is all that the rest of the client reads of them.
//!
//! In each frame the interface first takes its [`UiInput`]s and says what it has captured. [`Input::update`] then
//! gives the rest to the world.

mod actions;
mod bindings;
mod buttons;
mod devices;
mod event;
mod gestures;
mod mouse;
mod touch;
mod ui_input;

use glam::Vec2;

pub use self::actions::Actions;
pub use self::bindings::{Action, Bindings, Control, UnknownControl};
pub use self::buttons::{KeyCode, MouseButton, PadButton};
use self::devices::Devices;
pub use self::event::{Device, InputEvent, Insets, PadAxis, TouchPhase, WHEEL_PIXELS_PER_NOTCH};
pub use self::gestures::{Gestures, InputContext};
use self::mouse::Mouse;
pub use self::touch::ThumbStick;
use self::touch::Touches;
pub use self::ui_input::{Focus, KeyPress, UiInput};

/// More than this between two frames means that frames have stopped, so the rest are dropped.
const MAX_UI_INPUTS: usize = 1024;

/// Where on the screen the player is pointing.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Aim {
    pub at: Option<Vec2>,
    /// Whether that is the middle of the screen, with no cursor to mark it.
    pub centred: bool,
}

#[derive(Default)]
pub struct Input {
    devices: Devices,
    mouse: Mouse,
    touches: Touches,
    viewport: Vec2,
    insets: Insets,
    is_unfocused: bool,
    device: Device,
    ui_inputs: Vec<UiInput>,
    focus: Focus,
    actions: Actions,
    gestures: Gestures,
    aim: Aim,
}

impl Input {
    pub fn handle(&mut self, event: InputEvent) {
        match event {
            _ if !event.is_finite() => {}
            InputEvent::Key { code, key, text, pressed, repeat } => {
                self.devices.set_key(code, pressed);
                if pressed {
                    self.tell_ui(UiInput::KeyPress(KeyPress {
                        control: Control::Key(code),
                        key,
                        text,
                        repeat,
                    }));
                    // A phone's own keyboard sends keys too.
                    if self.device != Device::Touch || !self.focus.typing {
                        self.device = Device::Keyboard;
                    }
                }
            }
            InputEvent::CursorMoved(at) => self.mouse.move_cursor(at),
            InputEvent::CursorLeft => self.mouse.leave(),
            InputEvent::MouseMotion(pixels) => self.mouse.move_locked(pixels),
            InputEvent::MouseButton { button, pressed } => {
                self.devices.set_mouse_button(button, pressed);
                self.mouse.set_button(button, pressed);
                if pressed {
                    self.device = Device::Keyboard;
                    self.cursor().into_iter().for_each(|at| self.tell_ui(UiInput::Mouse(button, at)));
                }
            }
            InputEvent::Wheel { notches } => {
                self.mouse.turn_wheel(notches);
                self.tell_ui(UiInput::Wheel(notches));
            }
            InputEvent::Touch { id, phase, at } => {
                self.device = Device::Touch;
                self.touches.handle(id, phase, at, self.viewport);
            }
            InputEvent::ScreenButton { action, pressed } => self.devices.set_screen_button(action, pressed),
            // Unlike a keyboard, a gamepad is heard by every window.
            InputEvent::PadButton { .. } | InputEvent::PadAxis { .. } if self.is_unfocused => {}
            InputEvent::PadButton { pad, button, value } => {
                if self.devices.set_pad_button(pad, button, value) {
                    self.device = Device::Pad;
                    self.tell_ui(UiInput::KeyPress(KeyPress::of_button(Control::Pad(button))));
                }
            }
            InputEvent::PadAxis { pad, axis, value } => self.devices.set_pad_axis(pad, axis, value),
            InputEvent::PadDisconnected(pad) => self.devices.disconnect_pad(pad),
            InputEvent::DeviceUsed(device) => self.device = device,
            InputEvent::CursorLocked(is_locked) => self.mouse.set_locked(is_locked),
            InputEvent::Focused(is_focused) => {
                self.is_unfocused = !is_focused;
                if !is_focused {
                    self.release_all();
                }
            }
            InputEvent::Resized(size) => self.viewport = size.max(Vec2::ZERO),
            InputEvent::Inset(insets) => self.insets = insets,
        }
    }

    /// The window that has taken the focus will hear the releases, and this one will not.
    fn release_all(&mut self) {
        self.devices = Devices::default();
        self.touches = Touches::default();
        self.mouse.release();
        self.tell_ui(UiInput::FocusLost);
    }

    /// Makes this press of a control one of the game's keys, in place of whatever action it is bound to.
    pub(crate) fn claim(&mut self, control: Control) {
        self.devices.claim(control);
    }

    fn tell_ui(&mut self, input: UiInput) {
        if self.ui_inputs.len() < MAX_UI_INPUTS {
            self.ui_inputs.push(input);
        }
    }

    /// What has come since the last call, in order. A click comes a frame late, once it is known to be no shot.
    pub fn take_ui_inputs(&mut self) -> Vec<UiInput> {
        self.devices
            .poll_stick_push()
            .into_iter()
            .for_each(|direction| self.tell_ui(UiInput::Stick(direction)));
        std::mem::take(&mut self.ui_inputs)
    }

    /// Lets a key that went down while the interface had it walk after all, if it is still down at the next update.
    pub fn resume_walking(&mut self) {
        self.actions.resume_walking();
    }

    pub fn update(&mut self, context: &InputContext) {
        let InputContext { focus, can_fire, .. } = *context;
        let middle = self.viewport / 2.0;
        self.focus = focus;
        self.gestures = Gestures::default();
        self.mouse.update(context, &self.devices, middle, &mut self.gestures);
        let mut taps = self.touches.update(context.elapsed, &mut self.gestures);
        let shot = if can_fire && !focus.menu { taps.drain(..).next_back() } else { None };
        self.gestures.clicks.extend(taps);
        if shot.is_some() {
            self.devices.tap_screen_button(Action::Fire);
        }

        self.devices.begin_frame();
        self.actions.update(&self.devices, self.touches.walk(), context);
        self.devices.end_frame();
        if !focus.menu && self.devices.sticks() != [Vec2::ZERO; 2] && self.devices.just_pressed().is_empty() {
            self.device = Device::Pad;
        }

        let tap = shot.or(self.gestures.clicks.last().copied());
        let centred = match self.device {
            Device::Keyboard => self.mouse.is_locked(),
            Device::Pad => true,
            Device::Touch => can_fire || context.aims || context.is_first_person,
        };
        let at = match self.device {
            Device::Touch => tap.or(centred.then_some(middle)),
            _ if centred => Some(middle),
            _ => self.cursor(),
        };
        self.aim = Aim { at, centred };
        self.gestures.clicks.clone().into_iter().for_each(|at| self.tell_ui(UiInput::Click(at)));
    }

    pub fn actions(&self) -> &Actions {
        &self.actions
    }

    pub fn gestures(&self) -> &Gestures {
        &self.gestures
    }

    pub fn aim(&self) -> Aim {
        self.aim
    }

    /// Where the player points or, if that is at the interface or nowhere, the middle of the screen.
    pub(crate) fn aim_in_world(&self) -> Vec2 {
        self.aim.at.filter(|_| !self.focus.hovering).unwrap_or(self.viewport / 2.0)
    }

    pub(crate) fn is_down(&self, control: Control) -> bool {
        self.devices.is_down(control)
    }

    /// Whether the latest press of the right button of the mouse was a click, and not a drag.
    pub(crate) fn has_right_clicked(&self) -> bool {
        self.mouse.has_right_clicked()
    }

    /// Whether Ctrl is down as one of the game's keys.
    pub(crate) fn is_ctrl_claimed(&self) -> bool {
        [KeyCode::ControlLeft, KeyCode::ControlRight]
            .iter()
            .any(|&it| self.devices.is_claimed(Control::Key(it)))
    }

    /// What the interface had captured at the last update.
    pub fn focus(&self) -> Focus {
        self.focus
    }

    /// The one that was last used.
    pub fn device(&self) -> Device {
        self.device
    }

    /// Where the mouse is, if it is over the viewport.
    pub fn cursor(&self) -> Option<Vec2> {
        self.mouse.cursor()
    }

    pub fn thumb_stick(&self) -> Option<ThumbStick> {
        self.touches.thumb_stick()
    }

    pub fn insets(&self) -> Insets {
        self.insets
    }

    pub fn viewport(&self) -> Vec2 {
        self.viewport
    }

    /// The keys that went down in this frame, unless they were typed as text, and whether each had Ctrl or Command.
    pub fn pressed_keys(&self) -> impl Iterator<Item = (KeyCode, bool)> {
        self.devices.just_pressed().iter().filter_map(|control| match control {
            Control::Key(key) if !self.focus.typing => Some((*key, self.devices.is_shortcut(*key))),
            _ => None,
        })
    }

    /// Whether Ctrl or Command has been down at any time in this frame.
    pub fn has_shortcut_modifier(&self) -> bool {
        self.devices.has_shortcut_modifier()
    }

    /// Whether a locked cursor would be of use: the mouse is at hand, and no menu or other window needs it.
    pub fn can_lock_cursor(&self) -> bool {
        !self.is_unfocused && !self.focus.menu && !self.focus.typing && self.device != Device::Touch
    }
}
