//! What passes between the interface and the rest of the presentation.

use dee_model::theme::BuiltInPart;
use dee_model::time::Time;
use glam::Vec2;

use super::screen::Screen;
use crate::avatar::Situation;
use crate::edit::{EditCommand, Palette};
use crate::input::{Action, Aim, Control, Device, Input, Insets, ThumbStick};
use crate::picking::{Candidates, Picker};

#[derive(Clone, Copy)]
pub struct UiContext<'a> {
    /// On the replica's clock.
    pub now: Time,
    pub picker: Picker<'a>,
    pub candidates: &'a Candidates,
    pub(crate) situation: &'a Situation,
    pub input: &'a Input,
    pub aim: Aim,
    pub device: Device,
    pub insets: Insets,
    pub thumb_stick: Option<ThumbStick>,
    /// Present in edit mode.
    pub palette: Option<&'a Palette>,
}

impl UiContext<'_> {
    pub(super) fn screen(&self) -> Screen {
        Screen::new(self.insets.shrink(self.picker.screen()), self.device)
    }

    /// Whether the game's theme leaves out a part of the built-in interface.
    pub(super) fn hides(&self, part: BuiltInPart) -> bool {
        self.picker.frame.catalog.theme.hidden.contains(&part)
    }

    /// A point of the viewport in logical pixels, in the interface's units.
    pub(super) fn in_units(&self, pixels: Vec2) -> Vec2 {
        (pixels - self.insets.top_left) / self.screen().scale
    }
}

/// What a button asks of another part of the presentation.
#[derive(Clone, Debug, PartialEq)]
pub enum UiRequest {
    /// An on-screen button for an action has gone down or come up.
    Button {
        action: Action,
        pressed: bool,
    },
    /// This press of a control is one of the game's keys, and not the action that it is bound to.
    Claim(Control),
    Edit(EditCommand),
}
