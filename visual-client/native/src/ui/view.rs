//! A description of part of the interface, cheap enough to make afresh in every frame.

use bevy::prelude::*;

use super::labels;
use super::ui_action::UiAction;

/// The longest that any one text is drawn, whoever wrote it.
const MAX_TEXT_CHARS: usize = 4000;

#[derive(Clone, Default)]
pub(super) struct View {
    pub(super) style: Style,
    /// What a click on it does.
    pub(super) press: Option<UiAction>,
    pub(super) children: Vec<Self>,
}

#[derive(Clone, Default, PartialEq)]
pub(super) struct Style {
    pub(super) node: Node,
    pub(super) fill: Option<Color>,
    pub(super) edge: Option<Color>,
    /// The point of it that is at its position, from (0, 0) at the top left to (1, 1).
    pub(super) anchor: Vec2,
    pub(super) label: Option<Label>,
    pub(super) role: ViewRole,
    /// When this changes, its nodes are made anew, and so forget how far they were scrolled.
    pub(super) key: String,
}

#[derive(Clone, PartialEq)]
pub(super) struct Label {
    pub(super) text: String,
    pub(super) size: f32,
    pub(super) color: Color,
    pub(super) centred: bool,
    pub(super) wraps: bool,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum ViewRole {
    #[default]
    Plain,
    /// The mouse does not reach the world through it.
    Solid,
    Scroller,
    /// Shows how far the scroller before it has gone.
    Thumb,
}

pub(super) fn text(text: impl AsRef<str>, size: f32, color: Color) -> View {
    let text = labels::shortened(text.as_ref(), MAX_TEXT_CHARS);
    let label = Label { text, size, color, centred: false, wraps: true };
    View { style: Style { label: Some(label), ..default() }, ..default() }
}

/// Things side by side.
pub(super) fn row(gap: f32) -> View {
    View::default().with_layout(|node| {
        (node.align_items, node.column_gap, node.row_gap) = (AlignItems::Center, px(gap), px(gap))
    })
}

/// Things one under another.
pub(super) fn column(gap: f32) -> View {
    View::default().with_layout(|node| (node.flex_direction, node.row_gap) = (FlexDirection::Column, px(gap)))
}

/// An empty placeholder, which keeps its siblings' indices the same while an optional view is absent.
pub(super) fn nothing() -> View {
    View::default().hidden(true)
}

impl View {
    pub(super) fn with_layout(mut self, change: impl FnOnce(&mut Node)) -> Self {
        change(&mut self.style.node);
        self
    }

    pub(super) fn child(self, child: Self) -> Self {
        self.children([child])
    }

    pub(super) fn children(mut self, children: impl IntoIterator<Item = Self>) -> Self {
        self.children.extend(children);
        self
    }

    pub(super) fn maybe(self, child: Option<Self>) -> Self {
        self.child(child.unwrap_or_else(nothing))
    }

    pub(super) fn hidden(self, hidden: bool) -> Self {
        self.with_layout(|node| node.display = if hidden { Display::None } else { Display::Flex })
    }

    pub(super) fn on(self, press: UiAction) -> Self {
        Self { press: Some(press), ..self }
    }

    pub(super) fn role(mut self, role: ViewRole) -> Self {
        self.style.role = role;
        self
    }

    pub(super) fn keyed(mut self, key: &str) -> Self {
        key.clone_into(&mut self.style.key);
        self
    }

    pub(super) fn filled(mut self, color: Color, radius: f32) -> Self {
        self.style.fill = Some(color);
        self.with_layout(|node| node.border_radius = BorderRadius::all(px(radius)))
    }

    pub(super) fn edged(mut self, color: Color, width: f32) -> Self {
        self.style.edge = Some(color);
        self.with_layout(|node| node.border = UiRect::all(px(width)))
    }

    pub(super) fn padded(self, across: f32, down: f32) -> Self {
        self.with_layout(|node| node.padding = UiRect::axes(px(across), px(down)))
    }

    pub(super) fn sized(self, width: f32, height: f32) -> Self {
        self.rigid().with_layout(|node| (node.width, node.height) = (px(width), px(height)))
    }

    pub(super) fn wide(self, width: f32) -> Self {
        self.with_layout(|node| (node.width, node.max_width) = (px(width), percent(100)))
    }

    /// Wraps a text that would be much wider than this. Under a `max_width`, Bevy gives it one line's height.
    pub(super) fn at_most(self, width: f32) -> Self {
        const LETTER_EMS: f32 = 0.55;
        let is_long = |label: &Label| label.text.chars().count() as f32 * label.size * LETTER_EMS > width;
        if self.style.label.as_ref().is_some_and(is_long) {
            column(0.0).rigid().with_layout(|node| node.width = px(width)).child(self)
        } else {
            self.unbroken()
        }
    }

    /// Takes whatever room its neighbours leave.
    pub(super) fn growing(self) -> Self {
        self.with_layout(|node| (node.flex_grow, node.flex_basis, node.min_width) = (1.0, px(0), px(0)))
    }

    /// Is not squeezed by its neighbours.
    pub(super) fn rigid(self) -> Self {
        self.with_layout(|node| node.flex_shrink = 0.0)
    }

    pub(super) fn flowing(self) -> Self {
        self.with_layout(|node| node.flex_wrap = FlexWrap::Wrap)
    }

    pub(super) fn clipped(self) -> Self {
        self.with_layout(|node| node.overflow = Overflow::clip())
    }

    /// Puts its lines, or its children, in the middle.
    pub(super) fn centred(mut self) -> Self {
        self.style.label.iter_mut().for_each(|label| label.centred = true);
        self.with_layout(|node| {
            (node.align_items, node.justify_content) = (AlignItems::Center, JustifyContent::Center)
        })
    }

    pub(super) fn unbroken(mut self) -> Self {
        self.style.label.iter_mut().for_each(|label| label.wraps = false);
        self.rigid()
    }

    /// Leaves the flow, and has its `anchor` at this point of its parent.
    pub(super) fn at(mut self, point: Vec2, anchor: Vec2) -> Self {
        self.style.anchor = anchor;
        self.with_layout(|node| {
            (node.position_type, node.left, node.top) = (PositionType::Absolute, px(point.x), px(point.y));
        })
    }

    /// Leaves the flow, and covers its parent.
    pub(super) fn covering(self) -> Self {
        self.at(Vec2::ZERO, Vec2::ZERO)
            .with_layout(|node| (node.width, node.height) = (percent(100), percent(100)))
    }
}
