//! What a host reports of its devices. Positions are in logical pixels from the viewport's top left corner.

use glam::Vec2;

use super::bindings::Action;
use super::buttons::{KeyCode, MouseButton, PadButton};

/// A wheel that reports pixels turns one notch in this many.
pub const WHEEL_PIXELS_PER_NOTCH: f32 = 100.0;

#[derive(Clone, Debug, PartialEq)]
pub enum InputEvent {
    Key {
        code: KeyCode,
        /// What it means on the player's keyboard, as the W3C names it: "a", "Enter", "ArrowUp".
        key: String,
        /// What it types. A host with text fields of its own leaves this empty.
        text: String,
        pressed: bool,
        repeat: bool,
    },
    CursorMoved(Vec2),
    CursorLeft,
    /// How far the mouse itself has moved. It counts only while the cursor is locked.
    MouseMotion(Vec2),
    /// At the place of the last [`Self::CursorMoved`].
    MouseButton {
        button: MouseButton,
        pressed: bool,
    },
    /// Downward.
    Wheel {
        notches: f32,
    },
    /// A finger that came down on the world, and not on the interface.
    Touch {
        id: u32,
        phase: TouchPhase,
        at: Vec2,
    },
    /// A button on the screen that stands for an action.
    ScreenButton {
        action: Action,
        pressed: bool,
    },
    /// From 0 to 1. A host that polls may repeat a value.
    PadButton {
        pad: u32,
        button: PadButton,
        value: f32,
    },
    /// From -1 to 1, to the right and up.
    PadAxis {
        pad: u32,
        axis: PadAxis,
        value: f32,
    },
    PadDisconnected(u32),
    /// The player has this at hand, by signs that only the host sees: a phone's screen, or a tap on a button.
    DeviceUsed(Device),
    /// The host has locked or freed the cursor. A browser may refuse to lock it, and frees it at Escape.
    CursorLocked(bool),
    /// Whether the window has the keyboard. When it loses it, everything that is held is released.
    Focused(bool),
    /// The size of the viewport.
    Resized(Vec2),
    /// How far a phone's notch and rounded corners reach into the viewport. The host paints the interface within.
    Inset(Insets),
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Insets {
    pub top_left: Vec2,
    pub bottom_right: Vec2,
}

impl Insets {
    /// The size of what they leave of a viewport.
    pub fn shrink(self, viewport: Vec2) -> Vec2 {
        (viewport - self.top_left - self.bottom_right).max(Vec2::ZERO)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Device {
    /// With a mouse.
    #[default]
    Keyboard,
    Pad,
    Touch,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TouchPhase {
    Started,
    Moved,
    Ended,
    /// The system has taken the touch, so it is no tap.
    Cancelled,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PadAxis {
    LeftX,
    LeftY,
    RightX,
    RightY,
}

impl InputEvent {
    /// One number that is not finite would spoil the camera for good.
    pub(super) fn is_finite(&self) -> bool {
        match *self {
            Self::CursorMoved(at) | Self::MouseMotion(at) | Self::Touch { at, .. } | Self::Resized(at) => {
                at.is_finite()
            }
            Self::Wheel { notches: value } | Self::PadButton { value, .. } | Self::PadAxis { value, .. } => {
                value.is_finite()
            }
            Self::Inset(insets) => (insets.top_left + insets.bottom_right).is_finite(),
            _ => true,
        }
    }
}
