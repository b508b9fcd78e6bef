//! What a player can do with a key or button, and which ones do it.

use std::collections::BTreeMap;
use std::fmt;

use dee_model::tr;
use serde::{Deserialize, Serialize};

use super::buttons::{KeyCode, MouseButton, PadButton};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    Forward,
    Back,
    Left,
    Right,
    TurnLeft,
    TurnRight,
    Jump,
    Descend,
    Creep,
    Fire,
    Use,
    Chat,
    Emotes,
    Menu,
    View,
    ZoomIn,
    ZoomOut,
    Network,
    Zones,
    Edit,
}

impl Action {
    /// Every action, with what a player calls it and the controls that it has at first.
    pub const ALL: [(Self, &str, &[Control]); 20] = {
        use Control::{Key, Mouse, Pad};
        use KeyCode::*;
        use PadButton as Button;
        [
            (Self::Forward, tr!("Forward"), &[Key(KeyW), Key(ArrowUp)]),
            (Self::Back, tr!("Back"), &[Key(KeyS), Key(ArrowDown)]),
            (Self::Left, tr!("Left"), &[Key(KeyA)]),
            (Self::Right, tr!("Right"), &[Key(KeyD)]),
            (Self::TurnLeft, tr!("Turn left"), &[Key(ArrowLeft)]),
            (Self::TurnRight, tr!("Turn right"), &[Key(ArrowRight)]),
            (Self::Jump, tr!("Jump, rise"), &[Key(Space), Pad(Button::South)]),
            (Self::Descend, tr!("Dive, sink"), &[Key(KeyC), Key(KeyZ), Pad(Button::East)]),
            (Self::Creep, tr!("Creep"), &[Key(ShiftLeft), Key(ShiftRight), Pad(Button::LeftThumb)]),
            (Self::Fire, tr!("Fire"), &[Mouse(MouseButton::Left), Pad(Button::RightTrigger2)]),
            (Self::Use, tr!("Use"), &[Key(KeyE), Pad(Button::West)]),
            (Self::Chat, tr!("Chat"), &[Key(Enter)]),
            (Self::Emotes, tr!("Emotes"), &[Key(KeyG), Pad(Button::North)]),
            (Self::Menu, tr!("Menu"), &[Key(Escape), Pad(Button::Start)]),
            (Self::View, tr!("Change view"), &[Key(KeyV), Pad(Button::RightThumb)]),
            (Self::ZoomIn, tr!("Zoom in"), &[Key(Equal), Pad(Button::RightTrigger)]),
            (Self::ZoomOut, tr!("Zoom out"), &[Key(Minus), Pad(Button::LeftTrigger)]),
            (Self::Network, tr!("Network figures"), &[Key(F2)]),
            (Self::Zones, tr!("Zones"), &[Key(F3)]),
            (Self::Edit, tr!("Edit mode"), &[Key(F4)]),
        ]
    };
}

/// A key, by its place on the keyboard, or a button.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub enum Control {
    Key(KeyCode),
    Mouse(MouseButton),
    Pad(PadButton),
}

impl Control {
    pub fn is_on_pad(self) -> bool {
        matches!(self, Self::Pad(_))
    }

    /// What a game's `key` calls it, on a US keyboard.
    pub fn game_key(self) -> String {
        match self {
            Self::Key(KeyCode::ShiftLeft | KeyCode::ShiftRight) => "Shift".to_owned(),
            Self::Key(KeyCode::ControlLeft | KeyCode::ControlRight) => "Ctrl".to_owned(),
            _ => ["Key", "Digit", "Arrow"].iter().fold(self.into(), |name: String, it| name.replace(it, "")),
        }
    }
}

impl From<Control> for String {
    fn from(control: Control) -> Self {
        match control {
            Control::Key(key) => key.name().to_owned(),
            Control::Mouse(button) => format!("Mouse{}", button.name()),
            Control::Pad(button) => format!("Pad{}", button.name()),
        }
    }
}

#[derive(Debug, PartialEq, thiserror::Error)]
#[error("there is no key or button called {0:?}; names are like KeyW, Space, MouseLeft and PadSouth")]
pub struct UnknownControl(String);

impl TryFrom<String> for Control {
    type Error = UnknownControl;

    fn try_from(name: String) -> Result<Self, UnknownControl> {
        (KeyCode::from_name(&name).map(Self::Key))
            .or_else(|| MouseButton::from_name(name.strip_prefix("Mouse")?).map(Self::Mouse))
            .or_else(|| PadButton::from_name(name.strip_prefix("Pad")?).map(Self::Pad))
            .ok_or(UnknownControl(name))
    }
}

/// As a player would call it.
impl fmt::Display for Control {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let name = String::from(*self);
        let name = name.trim_start_matches("Key").trim_start_matches("Digit");
        for (at, letter) in name.char_indices() {
            let gap = if at > 0 && letter.is_uppercase() { " " } else { "" };
            write!(out, "{gap}{letter}")?;
        }
        Ok(())
    }
}

/// The actions whose controls the player has changed.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Bindings(BTreeMap<Action, Vec<Control>>);

impl Bindings {
    pub fn of(&self, action: Action) -> &[Control] {
        self.0.get(&action).map_or(Action::ALL[action as usize].2, Vec::as_slice)
    }

    /// Makes this the action's one control on the gamepad, or on keyboard and mouse, and takes it from any
    /// other action.
    pub fn bind(&mut self, action: Action, control: Control) {
        // That name stands for many keys.
        if control == Control::Key(KeyCode::Unidentified) {
            return;
        }
        for (other, ..) in Action::ALL {
            let replaced = |old: Control| other == action && old.is_on_pad() == control.is_on_pad();
            let kept = self.of(other).iter().copied().filter(|&old| old != control && !replaced(old));
            let controls = Vec::from_iter((other == action).then_some(control).into_iter().chain(kept));
            if controls != self.of(other) {
                self.0.insert(other, controls);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_action_finds_its_own_defaults() {
        for (index, (action, ..)) in Action::ALL.into_iter().enumerate() {
            assert_eq!(action as usize, index);
        }
    }

    #[test]
    fn a_rebound_key_leaves_its_old_action_and_spares_the_gamepad() {
        let mut keys = Bindings::default();
        keys.bind(Action::Jump, Control::Key(KeyCode::KeyW));
        assert_eq!(keys.of(Action::Jump), [Control::Key(KeyCode::KeyW), Control::Pad(PadButton::South)]);
        assert_eq!(keys.of(Action::Forward), [Control::Key(KeyCode::ArrowUp)]);
    }

    #[test]
    fn a_browser_and_the_settings_file_mean_the_same_controls() {
        let saved = |name: &str| Control::try_from(name.to_owned()).ok();
        assert_eq!(KeyCode::from_dom("MetaLeft").map(Control::Key), saved("SuperLeft"));
        assert_eq!(MouseButton::from_dom(2).map(Control::Mouse), saved("MouseRight"));
        assert_eq!(PadButton::from_standard(7).map(Control::Pad), saved("PadRightTrigger2"));
        assert_eq!(PadButton::from_standard(12).map(Control::Pad), saved("PadDPadUp"));
        assert_eq!((PadButton::from_standard(17), KeyCode::from_dom("")), (None, None));
    }
}
