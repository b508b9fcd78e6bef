//! A description of part of the interface, cheap enough to make afresh in every frame.

use std::hash::{BuildHasher, Hash};

use dee_model::theme::FramedPart;
use glam::Vec2;
use rustc_hash::FxBuildHasher;
use serde::{Deserialize, Serialize};

use super::picture::Picture;
use super::role::Role;
use super::style::Length::{Percent, Units};
use super::style::{AlignItems, FlexDirection, JustifyContent, Position, Rgba, Style, is_default};
use super::ui_action::UiAction;

/// Names a view for as long as it stays on screen, and is then never used again.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
pub struct ViewId(pub u32);

#[derive(Clone, Default, PartialEq, Serialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
pub struct View {
    /// A view keeps its id only while it keeps its kind of role, and while it has text or has none.
    pub id: ViewId,
    pub style: Style,
    #[serde(default, skip_serializing_if = "is_default")]
    pub role: Role,
    /// Whether it stops the mouse and touches. They pass through any other view, to what is behind.
    #[serde(default, skip_serializing_if = "is_default")]
    pub solid: bool,
    /// Whether it follows a pointer that goes down on it, as a slider or a slot does.
    #[serde(default, skip_serializing_if = "is_default")]
    pub drags: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub picture: Option<Picture>,
    /// A view with text has no children and no picture.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub text: Option<Text>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub children: Vec<View>,
    #[serde(skip)]
    pub(super) press: Option<UiAction>,
    /// Tells it from its siblings. Without one, its index does.
    #[serde(skip)]
    pub(super) key: Option<u64>,
    /// Buttons are counted in order of this, and then in the order that they are painted.
    #[serde(skip)]
    pub(super) rank: usize,
    /// Whether it is the picture of a key, which a touch screen leaves out.
    #[serde(skip)]
    pub(super) needs_keys: bool,
    #[serde(skip)]
    pub(super) tooltip: Option<String>,
    /// Which of the theme's frames and borders it takes.
    #[serde(skip)]
    pub(super) part: Option<FramedPart>,
    /// Whether the theme leaves its corners alone.
    #[serde(skip)]
    pub(super) keeps_radius: bool,
    /// Whether it is laid out from the left in every language.
    #[serde(skip)]
    pub(super) keeps_direction: bool,
}

/// Lines are 1.2 times the size apart.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify), serde(rename = "ViewText"))]
pub struct Text {
    pub words: String,
    pub size: f32,
    pub color: Rgba,
    pub align: TextAlign,
    /// Whether the theme's font for headings is tried first.
    pub heading: bool,
    /// Whether it has a dark drop shadow, since it may have nothing but the world behind it.
    pub shadow: bool,
    /// Whether it is broken to fit, between words or else within one. A line feed always breaks it.
    pub wraps: bool,
    /// It is cut to one line of so many characters, once it has been translated.
    #[serde(skip)]
    pub(super) line_chars: Option<usize>,
    /// It wraps if it is wider than this, once it has been translated.
    #[serde(skip)]
    pub(super) max_width: Option<f32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
#[serde(rename_all = "kebab-case")]
pub enum TextAlign {
    Left,
    Center,
    Right,
}

/// The words are translated when the frame is finished, so pass what a player typed through
/// [`verbatim`](super::labels::verbatim).
pub fn text(words: impl Into<String>, size: f32, color: Rgba) -> View {
    let (words, align, line_chars, max_width) = (words.into(), TextAlign::Left, None, None);
    let (heading, shadow, wraps) = (false, false, true);
    let text = Text { words, size, color, align, heading, shadow, wraps, line_chars, max_width };
    View { text: Some(text), ..View::default() }
}

/// Things side by side.
pub fn row(gap: f32) -> View {
    View::default().styled(|style| (style.align_items, style.gap) = (AlignItems::Center, gap))
}

/// Things one under another.
pub fn column(gap: f32) -> View {
    View::default().styled(|style| (style.flex_direction, style.gap) = (FlexDirection::Column, gap))
}

/// An empty placeholder, which keeps its siblings' indices the same while an optional view is absent.
pub fn nothing() -> View {
    View::default().styled(|style| style.hidden = true)
}

impl View {
    /// This view and all that are shown within it, each before its children.
    pub fn shown(&self) -> impl Iterator<Item = &Self> {
        let mut stack = vec![self];
        std::iter::from_fn(move || {
            let view = std::iter::from_fn(|| stack.pop()).find(|view| !view.style.hidden)?;
            stack.extend(view.children.iter().rev());
            Some(view)
        })
    }

    pub fn scrolls(&self) -> bool {
        matches!(self.role, Role::List | Role::Log) && !self.style.clips
    }

    pub fn styled(mut self, change: impl FnOnce(&mut Style)) -> Self {
        change(&mut self.style);
        self
    }

    pub fn child(mut self, child: Self) -> Self {
        self.children.push(child);
        self
    }

    pub fn children(mut self, children: impl IntoIterator<Item = Self>) -> Self {
        self.children.extend(children);
        self
    }

    pub fn maybe(self, child: Option<Self>) -> Self {
        self.child(child.unwrap_or_else(nothing))
    }

    pub fn hidden(self, hidden: bool) -> Self {
        if hidden { nothing() } else { self }
    }

    /// Makes it a button, unless it is a field or a slider.
    pub fn on(mut self, press: UiAction) -> Self {
        if !matches!(self.role, Role::Field(_) | Role::Slider { .. }) {
            let holds = matches!(press, UiAction::Hold(_) | UiAction::Charge(_));
            self.role = Role::Button { name: None, chosen: None, unavailable: false, holds };
        }
        Self { press: Some(press), ..self.solid() }
    }

    /// Names a button whose text would not tell a screen reader what it does.
    pub fn named(mut self, words: impl Into<String>) -> Self {
        if let Role::Button { name, .. } = &mut self.role {
            *name = Some(words.into());
        }
        self
    }

    pub(super) fn chosen(mut self, is_chosen: bool) -> Self {
        if let Role::Button { chosen, .. } = &mut self.role {
            *chosen = Some(is_chosen);
        }
        self
    }

    pub(super) fn unavailable(mut self, is_unavailable: bool) -> Self {
        if let Role::Button { unavailable, .. } = &mut self.role {
            *unavailable = is_unavailable;
        }
        self
    }

    pub fn role(self, role: Role) -> Self {
        Self { role, ..self }
    }

    pub fn solid(self) -> Self {
        Self { solid: true, ..self }
    }

    /// When the key changes it is a new view, and so forgets how far it was scrolled.
    pub fn keyed(self, key: impl Hash) -> Self {
        Self { key: Some(FxBuildHasher.hash_one(key)), ..self }
    }

    pub fn filled(self, color: Rgba, radius: f32) -> Self {
        self.styled(|style| (style.background_color, style.border_radius) = (color, radius))
    }

    pub fn edged(self, color: Rgba, width: f32) -> Self {
        self.styled(|style| (style.border_color, style.border_width) = (color, width))
    }

    pub fn padded(self, across: f32, down: f32) -> Self {
        self.styled(|style| style.padding = [down, across, down, across])
    }

    pub fn sized(self, width: f32, height: f32) -> Self {
        self.rigid().styled(|style| (style.width, style.height) = (Units(width), Units(height)))
    }

    pub fn wide(self, width: f32) -> Self {
        self.styled(|style| (style.width, style.max_width) = (Units(width), Percent(100.0)))
    }

    /// Wraps a text that would be much wider than this. Under a `max_width`, Bevy gives it one line's height.
    pub fn at_most(mut self, width: f32) -> Self {
        self.text.iter_mut().for_each(|text| text.max_width = Some(width));
        self
    }

    /// Cuts a text to one line of at most so many characters.
    pub fn cut(mut self, max_chars: usize) -> Self {
        self.text.iter_mut().for_each(|text| text.line_chars = Some(max_chars));
        self
    }

    pub(super) fn in_heading_font(mut self) -> Self {
        self.text.iter_mut().for_each(|text| text.heading = true);
        self
    }

    pub(super) fn shadowed(mut self) -> Self {
        self.text.iter_mut().for_each(|text| text.shadow = true);
        self
    }

    pub(super) fn pictured(self, picture: Option<Picture>) -> Self {
        Self { picture, ..self }
    }

    pub(super) fn framed_as(self, part: FramedPart) -> Self {
        Self { part: Some(part), ..self }
    }

    /// A circle or a pill, in every theme.
    pub(super) fn round(self) -> Self {
        Self { keeps_radius: true, part: None, ..self }
    }

    pub(super) fn unmirrored(self) -> Self {
        Self { keeps_direction: true, ..self }
    }

    /// Changes it and all that is within it.
    pub(super) fn visit(&mut self, change: &mut dyn FnMut(&mut Self)) {
        change(self);
        self.children.iter_mut().for_each(|child| child.visit(change));
    }

    /// Takes whatever room its neighbours leave.
    pub fn growing(self) -> Self {
        self.styled(|style| {
            (style.flex_grow, style.flex_basis, style.min_width) = (1.0, Units(0.0), Units(0.0))
        })
    }

    /// Is not squeezed by its neighbours.
    pub fn rigid(self) -> Self {
        self.styled(|style| style.rigid = true)
    }

    pub fn flowing(self) -> Self {
        self.styled(|style| style.wraps = true)
    }

    pub fn clipped(self) -> Self {
        self.styled(|style| style.clips = true)
    }

    pub fn aligned(self, across: AlignItems) -> Self {
        self.styled(|style| style.align_items = across)
    }

    pub fn justified(self, along: JustifyContent) -> Self {
        self.styled(|style| style.justify_content = along)
    }

    /// Puts its lines, or its children, in the middle.
    pub fn centred(mut self) -> Self {
        self.text.iter_mut().for_each(|text| text.align = TextAlign::Center);
        self.aligned(AlignItems::Center).justified(JustifyContent::Center)
    }

    pub fn unbroken(mut self) -> Self {
        self.text.iter_mut().for_each(|text| text.wraps = false);
        self.rigid()
    }

    /// Leaves the flow, and has its `anchor` at this point of its parent.
    pub fn at(self, point: Vec2, anchor: Vec2) -> Self {
        let position = Position { point: point.into(), anchor: anchor.into(), turn: 0.0 };
        self.styled(|style| style.position = Some(position))
    }

    /// Leaves the flow, and covers its parent.
    pub fn covering(self) -> Self {
        self.at(Vec2::ZERO, Vec2::ZERO)
            .styled(|style| (style.width, style.height) = (Percent(100.0), Percent(100.0)))
    }
}
