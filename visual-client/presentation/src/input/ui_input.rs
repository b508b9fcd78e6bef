//! The player's input events since the last frame, in order. On a slow renderer there can be a whole typed sentence.

use bevy::ecs::system::SystemParam;
use bevy::input::ButtonState;
use bevy::input::keyboard::{Key, KeyboardInput};
use bevy::input::mouse::MouseScrollUnit;
use bevy::prelude::*;
use bevy::window::WindowEvent;

use crate::bindings::Control;
use crate::input::Click;

/// How far a stick must be pushed to choose something.
const STICK_PUSH: f32 = 0.6;

pub(super) enum UiInput {
    KeyPress(KeyPress),
    /// A button of the mouse has gone down here.
    Mouse(MouseButton, Vec2),
    /// The world has been clicked here.
    Click(Vec2),
    /// Notches, downward.
    Wheel(f32),
    /// The left stick has been pushed a new way, to the right and down.
    Stick(Vec2),
}

/// A key, or a button of a gamepad.
pub(super) struct KeyPress {
    pub(super) control: Control,
    /// What a key means on the player's keyboard.
    pub(super) key: Option<Key>,
    pub(super) text: String,
    pub(super) repeat: bool,
}

impl KeyPress {
    fn of_key(input: &KeyboardInput) -> Self {
        let text = input.text.as_deref().unwrap_or_default().to_owned();
        Self {
            control: Control::Key(input.key_code),
            key: Some(input.logical_key.clone()),
            text,
            repeat: input.repeat,
        }
    }

    fn of_pad(&button: &GamepadButton) -> Self {
        Self { control: Control::Pad(button), key: None, text: String::new(), repeat: false }
    }

    /// The key as a verb's `key` names it. Digits and non-Latin letters are named by their physical position.
    pub(super) fn name(&self) -> Option<String> {
        let code = String::from(self.control);
        let digit = code.strip_prefix("Digit").map(str::to_owned);
        match self.key.as_ref()? {
            _ if digit.is_some() => digit,
            Key::Character(letter) => Some(match code.strip_prefix("Key") {
                Some(latin) if !letter.is_ascii() => latin.to_owned(),
                _ => letter.to_uppercase(),
            }),
            named => Some(format!("{named:?}").trim_start_matches("Arrow").to_owned()),
        }
    }

    /// The list index that a digit key selects.
    pub(super) fn index(&self) -> Option<usize> {
        self.name()?.parse::<usize>().ok()?.checked_sub(1)
    }

    pub(super) fn direction(&self) -> Option<Vec2> {
        use GamepadButton::{DPadDown, DPadLeft, DPadRight, DPadUp};
        match self.control {
            Control::Key(KeyCode::ArrowUp) | Control::Pad(DPadUp) => Some(Vec2::NEG_Y),
            Control::Key(KeyCode::ArrowDown) | Control::Pad(DPadDown) => Some(Vec2::Y),
            Control::Key(KeyCode::ArrowLeft) | Control::Pad(DPadLeft) => Some(Vec2::NEG_X),
            Control::Key(KeyCode::ArrowRight) | Control::Pad(DPadRight) => Some(Vec2::X),
            _ => None,
        }
    }

    pub(super) fn confirms(&self) -> bool {
        !self.repeat && (self.key == Some(Key::Enter) || self.control == Control::Pad(GamepadButton::South))
    }

    pub(super) fn closes(&self) -> bool {
        !self.repeat
            && matches!(self.control, Control::Key(KeyCode::Escape) | Control::Pad(GamepadButton::East))
    }
}

#[derive(SystemParam)]
pub(super) struct InputReader<'w, 's> {
    events: MessageReader<'w, 's, WindowEvent>,
    clicks: MessageReader<'w, 's, Click>,
    pads: Query<'w, 's, &'static Gamepad>,
    pub(super) cursor: Local<'s, Option<Vec2>>,
    /// The eighth of a turn that the stick is pushed toward.
    octant: Local<'s, Option<i32>>,
}

impl InputReader<'_, '_> {
    pub(super) fn read(&mut self) -> Vec<UiInput> {
        let mut inputs = Vec::from_iter(self.clicks.read().map(|click| UiInput::Click(click.0)));
        for event in self.events.read() {
            match event {
                WindowEvent::CursorMoved(moved) => *self.cursor = Some(moved.position),
                WindowEvent::CursorLeft(_) => *self.cursor = None,
                WindowEvent::MouseButtonInput(input) if input.state == ButtonState::Pressed => {
                    inputs.extend(self.cursor.map(|at| UiInput::Mouse(input.button, at)));
                }
                WindowEvent::MouseWheel(wheel) => inputs.push(UiInput::Wheel(match wheel.unit {
                    MouseScrollUnit::Line => -wheel.y,
                    MouseScrollUnit::Pixel => -wheel.y / MouseScrollUnit::SCROLL_UNIT_CONVERSION_FACTOR,
                })),
                WindowEvent::KeyboardInput(input) if input.state == ButtonState::Pressed => {
                    inputs.push(UiInput::KeyPress(KeyPress::of_key(input)));
                }
                _ => {}
            }
        }
        let stick = self.pads.iter().map(Gamepad::left_stick).sum::<Vec2>() * Vec2::new(1.0, -1.0);
        let octant = (stick.to_angle() / std::f32::consts::FRAC_PI_4).round() as i32;
        let octant = (stick.length() > STICK_PUSH).then_some(octant.rem_euclid(8));
        if std::mem::replace(&mut *self.octant, octant) != octant && octant.is_some() {
            inputs.push(UiInput::Stick(stick.normalize()));
        }
        inputs.extend(
            self.pads.iter().flat_map(Gamepad::get_just_pressed).map(KeyPress::of_pad).map(UiInput::KeyPress),
        );
        inputs
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hotkeys_are_found_on_french_and_russian_keyboards() {
        let name = |code, key| {
            KeyPress { control: Control::Key(code), key: Some(key), text: String::new(), repeat: false }
                .name()
                .unwrap()
        };
        assert_eq!(name(KeyCode::KeyA, Key::Character("q".into())), "Q");
        assert_eq!(name(KeyCode::Digit1, Key::Character("&".into())), "1");
        assert_eq!(name(KeyCode::KeyQ, Key::Character("й".into())), "Q");
        assert_eq!(name(KeyCode::NumpadEnter, Key::Enter), "Enter");
        assert_eq!(name(KeyCode::ArrowUp, Key::ArrowUp), "Up");
    }
}
