//! The inputs that the interface reads, in order. On a slow renderer one frame can hold a whole typed sentence.

use glam::Vec2;

use super::bindings::Control;
use super::buttons::{KeyCode, MouseButton, PadButton};

#[derive(Clone, Debug, PartialEq)]
pub enum UiInput {
    KeyPress(KeyPress),
    /// A button of the mouse has gone down here.
    Mouse(MouseButton, Vec2),
    /// The world has been clicked or tapped here.
    Click(Vec2),
    /// Notches, downward.
    Wheel(f32),
    /// The left stick has been pushed a new way, to the right and down.
    Stick(Vec2),
    /// The window has lost the focus, and will not hear of anything that is let go.
    FocusLost,
}

/// Which inputs the interface has captured.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Focus {
    /// Keys are being typed as text, so none of them is an action.
    pub typing: bool,
    /// A menu is open: the cursor is free, nothing is fired, and the gamepad belongs to the menu.
    pub menu: bool,
    /// The cursor is over the interface, so a press of the mouse does nothing in the world.
    pub hovering: bool,
}

/// A key, or a button of a gamepad or the mouse.
#[derive(Clone, Debug, PartialEq)]
pub struct KeyPress {
    pub control: Control,
    /// What a key means on the player's keyboard, as the W3C names it: "a", "Enter". It is empty for a button.
    pub key: String,
    pub text: String,
    pub repeat: bool,
}

impl KeyPress {
    pub fn of_button(control: Control) -> Self {
        Self { control, key: String::new(), text: String::new(), repeat: false }
    }

    /// The key as a verb's `key` names it. Digits and non-Latin letters are named by their physical position.
    pub fn name(&self) -> Option<String> {
        use KeyCode::{ControlLeft, ControlRight, ShiftLeft, ShiftRight};
        let code = match self.control {
            Control::Pad(_) => return None,
            Control::Mouse(_) | Control::Key(ControlLeft | ControlRight | ShiftLeft | ShiftRight) => {
                return Some(self.control.game_key());
            }
            Control::Key(code) => code,
        };
        let is_character = self.key.chars().count() == 1;
        Some(match (code.name().strip_prefix("Digit"), code.name().strip_prefix("Key")) {
            (Some(digit), _) => digit.to_owned(),
            (_, Some(latin)) if !self.key.is_ascii() => latin.to_owned(),
            _ if self.key == " " => "Space".to_owned(),
            // Many players make Caps Lock a Ctrl.
            _ if self.key == "Control" => "Ctrl".to_owned(),
            _ if is_character => self.key.to_uppercase(),
            _ => self.key.trim_start_matches("Arrow").to_owned(),
        })
    }

    /// The list index that a digit key selects.
    pub fn index(&self) -> Option<usize> {
        self.name()?.parse::<usize>().ok()?.checked_sub(1)
    }

    pub fn direction(&self) -> Option<Vec2> {
        use PadButton::{DPadDown, DPadLeft, DPadRight, DPadUp};
        match self.control {
            Control::Key(KeyCode::ArrowUp) | Control::Pad(DPadUp) => Some(Vec2::NEG_Y),
            Control::Key(KeyCode::ArrowDown) | Control::Pad(DPadDown) => Some(Vec2::Y),
            Control::Key(KeyCode::ArrowLeft) | Control::Pad(DPadLeft) => Some(Vec2::NEG_X),
            Control::Key(KeyCode::ArrowRight) | Control::Pad(DPadRight) => Some(Vec2::X),
            _ => None,
        }
    }

    pub fn confirms(&self) -> bool {
        !self.repeat && (self.key == "Enter" || self.control == Control::Pad(PadButton::South))
    }

    pub fn closes(&self) -> bool {
        !self.repeat && matches!(self.control, Control::Key(KeyCode::Escape) | Control::Pad(PadButton::East))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hotkeys_are_found_on_french_and_russian_keyboards() {
        let name = |code, key: &str| {
            KeyPress { control: Control::Key(code), key: key.into(), text: String::new(), repeat: false }
                .name()
                .unwrap()
        };
        assert_eq!(name(KeyCode::KeyA, "q"), "Q");
        assert_eq!(name(KeyCode::Digit1, "&"), "1");
        assert_eq!(name(KeyCode::KeyQ, "й"), "Q");
        assert_eq!(name(KeyCode::NumpadEnter, "Enter"), "Enter");
        assert_eq!(name(KeyCode::ArrowUp, "ArrowUp"), "Up");
        assert_eq!(name(KeyCode::Space, " "), "Space");
    }
}
