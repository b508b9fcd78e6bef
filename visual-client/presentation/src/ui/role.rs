//! What a view means, which decides how a host takes input on it and how a screen reader speaks of it.

use serde::Serialize;

use super::style::is_default;

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
#[serde(tag = "kind", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum Role {
    #[default]
    Plain,
    /// A screen reader skips it, and all that is in it.
    Decoration,
    /// Without a `name`, it is named by the text in it.
    Button {
        #[serde(default, skip_serializing_if = "Option::is_none")]
        name: Option<String>,
        /// For one of a set of options, whether it is the one in force.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        chosen: Option<bool>,
        /// It can still be pressed, and then says why it is not on offer.
        #[serde(default, skip_serializing_if = "is_default")]
        unavailable: bool,
        /// It acts for as long as it is down, so the host reports both the press and the release.
        #[serde(default, skip_serializing_if = "is_default")]
        holds: bool,
    },
    /// Text to type, which the host draws.
    Field(Field),
    /// The left and right arrows move it while it has the focus.
    Slider {
        name: String,
        value: f64,
        min: f64,
        max: f64,
    },
    Image {
        name: String,
    },
    Tooltip,
    Heading,
    /// An open screen.
    Dialog {
        name: String,
    },
    /// Related things, such as one setting's buttons.
    Group {
        name: String,
    },
    /// A column that scrolls, whose children are its items.
    List,
    /// A column of messages, the newest last. Unless it clips, it scrolls, and follows its end while it is there.
    Log,
    Meter {
        name: String,
        /// From 0 to 1.
        share: f32,
    },
    /// Spoken as soon as it appears.
    Alert,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
#[serde(rename_all = "camelCase")]
pub struct Field {
    pub name: String,
    pub value: String,
    /// Shown while it is empty.
    pub hint: String,
    pub max_chars: u32,
    pub purpose: FieldPurpose,
    /// Whether the whole value is selected, so that typing replaces it.
    pub selected: bool,
    /// With more than one, Enter types a line feed.
    pub lines: u8,
    /// How many characters of the value come before the caret, in a host that does not edit it by itself.
    pub caret: u32,
    /// What an input method is composing at the caret.
    pub composing: String,
}

/// Chooses the system's keyboard, and tells a password manager what to fill in.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
#[serde(rename_all = "kebab-case")]
pub enum FieldPurpose {
    #[default]
    Text,
    Chat,
    /// A number that cannot be negative, since a phone's keypad may have no minus sign.
    Decimal,
    Username,
    CurrentPassword,
    NewPassword,
}

impl FieldPurpose {
    pub fn is_secret(self) -> bool {
        matches!(self, Self::CurrentPassword | Self::NewPassword)
    }
}
