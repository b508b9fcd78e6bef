//! A game's `[theme]`: the fonts, colours and frames of its screens and of the built-in ones.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::asset::Asset;
use crate::color::Color;
use crate::locale::{Language, Locales};

/// What is absent is the engine's own.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Theme {
    /// Font assets. A character is drawn with the first that has it.
    pub fonts: Vec<String>,
    /// The font asset that titles and headings try before those.
    pub heading_font: Option<String>,
    /// The colours that are left out are worked out from those that are given, so that text stays legible.
    pub colors: BTreeMap<ThemeColor, Color>,
    /// The radius of corners.
    pub radius: Option<f32>,
    /// The width of borders.
    pub border_width: Option<f32>,
    pub frames: BTreeMap<FramedPart, Frame>,
    /// The image behind the title screen.
    pub title_picture: Option<String>,
    /// A line under the game's title there.
    pub tagline: Option<String>,
    pub hidden: Vec<BuiltInPart>,
}

impl Theme {
    /// The names of the assets that it uses.
    pub fn assets(&self) -> impl Iterator<Item = &String> {
        let frames = self.frames.values().map(|frame| &frame.image);
        self.fonts.iter().chain(&self.heading_font).chain(&self.title_picture).chain(frames)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum ThemeColor {
    Text,
    /// Secondary text.
    Muted,
    Accent,
    Good,
    Bad,
    /// Behind a window.
    Panel,
    /// Behind a row of a list.
    Stripe,
    /// Behind typed text, a slot, and the empty part of a bar.
    Well,
    Border,
    Button,
    ButtonText,
    /// Behind what is chosen.
    Chosen,
}

impl ThemeColor {
    /// Each with its name.
    pub const ALL: [(&str, Self); 12] = [
        ("text", Self::Text),
        ("muted", Self::Muted),
        ("accent", Self::Accent),
        ("good", Self::Good),
        ("bad", Self::Bad),
        ("panel", Self::Panel),
        ("stripe", Self::Stripe),
        ("well", Self::Well),
        ("border", Self::Border),
        ("button", Self::Button),
        ("button_text", Self::ButtonText),
        ("chosen", Self::Chosen),
    ];
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum FramedPart {
    Panel,
    Button,
    Slot,
    Tooltip,
}

/// A nine-slice image: its corners keep their size, and its edges and middle stretch.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Frame {
    pub image: String,
    /// The size of a corner in the image, in pixels.
    pub slice: f32,
    /// The size that a corner is drawn at.
    pub width: f32,
}

/// A part of the built-in interface that a game may hide, to draw its own or do without.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum BuiltInPart {
    /// The avatar's `hud` meters and its weapon's rounds.
    Meters,
    /// The row of keys for verbs.
    Hotbar,
    /// The list of what the avatar holds.
    Inventory,
    /// Recent messages and chat.
    Log,
    /// The reminders of keys.
    Hints,
    Nameplates,
    Crosshair,
    Wardrobe,
}

/// What a client may know of a game before it has signed in.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct TitleScreen {
    pub title: String,
    pub theme: Arc<Theme>,
    /// The theme's assets, which anyone may fetch.
    pub assets: BTreeMap<String, Asset>,
    pub locales: Locales,
    pub language: Language,
    pub guests: bool,
    /// The name and the label of each OpenID Connect provider.
    pub providers: Vec<(String, String)>,
    /// Where the gateway serves its pages, which is where signing in with a provider begins.
    pub page_url: Option<String>,
}
