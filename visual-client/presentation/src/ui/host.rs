//! What passes between the interface and the host that paints it.

use glam::Vec2;
use serde::{Deserialize, Serialize};

use super::theme::Palette;
use super::view::ViewId;

/// What the player has done to a painted view. An id that has left the screen is ignored.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
#[serde(tag = "kind", rename_all = "camelCase")]
pub enum ViewEvent {
    /// A button has been clicked or tapped, or one that `holds` has gone down.
    Press { id: ViewId },
    /// A button that `holds` has come up, or the system has taken the pointer from a view that `drags`.
    Release { id: ViewId },
    /// A pointer has gone down on a view that `drags`, at this point in logical pixels. No `Press` follows.
    Grab { id: ViewId, at: [f32; 2] },
    /// That pointer has moved, and is over this solid view.
    Drag { at: [f32; 2], over: Option<ViewId> },
    /// That pointer has come up.
    Drop { at: [f32; 2], over: Option<ViewId> },
    /// The mouse is over this solid view, or a finger is down on it, or neither.
    Hover { id: Option<ViewId> },
    /// The host has moved the keyboard's focus to this button or field, or away from them all.
    Focus { id: Option<ViewId> },
    /// A field now has this text.
    Text { id: ViewId, text: String },
    /// An input method is composing this in the field that has the caret. What it commits comes as a key's text.
    Compose { text: String },
    /// Enter has been pressed in a field.
    Submit { id: ViewId },
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Rect {
    pub min: Vec2,
    pub max: Vec2,
}

/// Where the host has put the views that it last painted.
pub trait Layout {
    /// Of a solid view, in logical pixels, even if it is scrolled out of sight. It is not asked in every frame.
    fn rect(&self, id: ViewId) -> Option<Rect>;

    /// The solid view in front at a point, in logical pixels. A host whose views take the mouse by themselves has
    /// none to report.
    fn solid_at(&self, _point: Vec2) -> Option<ViewId> {
        None
    }
}

/// All but the layers that a host needs from the interface after a frame.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
#[serde(rename_all = "camelCase")]
pub struct UiStatus {
    /// Logical pixels to one of the interface's units.
    pub scale: f32,
    /// For the window or the tab.
    pub title: String,
    /// The button or field that has the keys. When it changes, the host focuses it and scrolls it into sight.
    pub focused: Option<ViewId>,
    /// Whether that is a field.
    pub typing: bool,
    /// A list to scroll down, in this frame only, and by how many units.
    pub scroll: Option<(ViewId, f32)>,
    /// Whether a screen is open.
    pub has_screen: bool,
    /// Whether the next key or mouse button will be bound to an action, so that the host passes it on as it
    /// is, wherever the cursor and the focus are.
    pub rebinding: bool,
    /// Whether the player has chosen to close the program.
    pub quit: bool,
    /// The language tag of the text, if it is known.
    pub locale: String,
    /// The views are already mirrored.
    pub right_to_left: bool,
    /// For whatever the host draws by itself.
    pub palette: Palette,
}

/// What the player has asked of their account. The host answers with [`Ui::account_answered`](super::Ui).
#[derive(Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
#[serde(tag = "kind", rename_all = "camelCase")]
pub enum AccountRequest {
    ChangePassword { old: String, new: String },
    LinkProvider { name: String },
}
