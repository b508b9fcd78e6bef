//! What a designer can ask for, by a key or by a button of the palette.

use dee_model::ids::TypeId;
use dee_model::tr;

use super::brush::Brush;
use crate::input::KeyCode;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EditCommand {
    /// Begins or ends edit mode.
    Toggle,
    /// Takes a new entity of this type in hand.
    Choose(TypeId),
    /// Takes a brush in hand.
    Sculpt(Brush),
    /// Takes the brush that paints, or else gives it the next material.
    NextPaint,
    LargerBrush,
    SmallerBrush,
    TurnRight,
    TurnLeft,
    Copy,
    Delete,
    LetGo,
    /// Brings the avatar to the cursor or, if that is not on the world, to the next place that is clicked.
    Bring,
    Undo,
    Export,
    NextSnap,
}

impl EditCommand {
    /// Those that the palette has buttons for, with their keys and labels.
    pub const ALL: [(Self, &str, &str); 9] = [
        (Self::TurnRight, "R", tr!("Turn right")),
        (Self::TurnLeft, "T", tr!("Turn left")),
        (Self::Copy, "C", tr!("Copy")),
        (Self::Delete, "X", tr!("Delete")),
        (Self::LetGo, "Q", tr!("Let go")),
        (Self::Bring, "B", tr!("Bring yourself")),
        (Self::Undo, "Ctrl Z", tr!("Undo")),
        (Self::Export, "Ctrl S", tr!("Export")),
        (Self::NextSnap, "Tab", tr!("Snap")),
    ];

    /// `is_modified` is whether Ctrl or Command is down.
    pub fn of_key(key: KeyCode, is_modified: bool) -> Option<Self> {
        Some(match (key, is_modified) {
            (KeyCode::KeyZ, true) => Self::Undo,
            (KeyCode::KeyS, true) => Self::Export,
            (KeyCode::KeyC, _) => Self::Copy,
            (KeyCode::Delete | KeyCode::KeyX, _) => Self::Delete,
            // With a modifier, the rest are the browser's or the desktop's.
            (_, true) => return None,
            (KeyCode::KeyR, _) => Self::TurnRight,
            (KeyCode::KeyT, _) => Self::TurnLeft,
            (KeyCode::KeyQ, _) => Self::LetGo,
            (KeyCode::KeyB, _) => Self::Bring,
            (KeyCode::Tab, _) => Self::NextSnap,
            (KeyCode::Digit1, _) => Self::Sculpt(Brush::Raise),
            (KeyCode::Digit2, _) => Self::Sculpt(Brush::Lower),
            (KeyCode::Digit3, _) => Self::Sculpt(Brush::Level),
            (KeyCode::Digit4, _) => Self::NextPaint,
            (KeyCode::BracketLeft, _) => Self::SmallerBrush,
            (KeyCode::BracketRight, _) => Self::LargerBrush,
            _ => return None,
        })
    }
}
