//! Widgets: the tree that a screen's `draw` gives, and that a client lays out as flexbox.
//!
//! Lengths are in the interface's units, in which body text is 15 high. Every text may be [translated](crate::text).

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::color::Color;
use crate::ids::EntityId;
use crate::interface::Argument;
use crate::space::Vector;
use crate::theme::Frame;
use crate::value::Value;

/// The most widgets on one screen.
pub const MAX_WIDGETS: usize = 2000;
/// How deeply widgets may nest.
pub const MAX_WIDGET_DEPTH: usize = 16;
/// What a text that follows a field has in the place of its value.
pub const FIELD_PLACEHOLDER: &str = "{value}";
/// The argument that is given what was dragged onto a slot.
pub const DRAGGED_ARGUMENT: &str = "dragged";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Widget {
    pub kind: WidgetKind,
    pub style: Option<Box<WidgetStyle>>,
    pub children: Vec<Widget>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum WidgetKind {
    Row,
    #[default]
    Column,
    /// Its children in rows of so many cells of equal width.
    Grid(u16),
    /// A column that scrolls.
    Scroll,
    /// One child at a time. Each has the title at its place.
    Tabs(Vec<String>),
    /// Its children on top of each other, the last in front.
    Stack,
    /// With a field, its value takes the place of [`FIELD_PLACEHOLDER`], or else follows the text.
    Text(String, Option<FieldBinding>),
    /// The asset of this name.
    Image(String),
    /// A picture of the model asset of this name or, failing that, of the entity type.
    Model(String),
    Meter(Box<MeterWidget>),
    /// The world from above, with north up, to so many metres around the avatar.
    Minimap(f32, Vec<Mark>),
    /// A strip that shows which way the camera faces.
    Compass(Vec<Mark>),
    /// Its children, if it has any, are drawn in place of its label, which still names it.
    Button(String, Call),
    Input(Box<InputWidget>),
    /// Its children are drawn within it, and under the pointer while it is dragged.
    Slot(Box<Slot>),
}

/// The keys that any widget may have. What is absent is the theme's, or follows from the content.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct WidgetStyle {
    pub width: Option<Length>,
    pub height: Option<Length>,
    /// Whether it takes the room that its neighbours leave.
    pub grow: bool,
    pub gap: Option<f32>,
    /// Across and down.
    pub padding: Option<[f32; 2]>,
    /// Where its children go across its direction, or a text's lines.
    pub align: Option<Align>,
    /// Where its children go along its direction.
    pub justify: Option<Align>,
    /// Whether a row goes on to another line when it is full.
    pub wrap: bool,
    /// The colour of its text or its bar, or an image's tint.
    pub color: Option<Paint>,
    pub background: Option<Paint>,
    pub border: Option<Paint>,
    pub radius: Option<f32>,
    pub frame: Option<Frame>,
    pub text_size: Option<f32>,
    /// Whether its text is in the theme's font for headings.
    pub heading: bool,
    pub tooltip: Option<String>,
    /// Whether it is dimmed, and cannot be used.
    pub disabled: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Length {
    Units(f32),
    /// Of its parent.
    Percent(f32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Align {
    Start,
    Center,
    End,
    /// Across, the children fill it. Along, the room is shared out between them.
    Stretch,
}

/// A colour, or one of the theme's, with which a package's screens suit every game.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Paint {
    Color(Color),
    Theme(crate::theme::ThemeColor),
}

/// A visible field, which the client follows with no redraw.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FieldBinding {
    pub entity: EntityId,
    pub field: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Amount {
    /// A number, which may drift.
    Given(Value),
    Field(FieldBinding),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct MeterWidget {
    pub value: Amount,
    pub max: Amount,
    pub label: Option<String>,
}

/// Something that a minimap or a compass points out.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Mark {
    pub target: MarkTarget,
    pub color: Option<Paint>,
    pub image: Option<String>,
    pub label: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum MarkTarget {
    Position(Vector),
    /// While it is in view.
    Entity(EntityId),
    /// Everything in view of this type or class.
    Every(String),
}

/// A verb with some of its arguments filled in. Using it is checked like any other use of that verb.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Call {
    pub target: EntityId,
    pub verb: String,
    pub args: Vec<(String, Value)>,
    /// The verb's other arguments. Each is taken from the screen's nearest input of that name. The player is asked
    /// for any that is then still missing and has no default.
    pub open_args: Vec<Argument>,
}

/// A control whose value stays in the client until a [`Call`] takes it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct InputWidget {
    /// The argument that it fills.
    pub name: String,
    pub label: Option<String>,
    pub control: InputControl,
    /// What it holds until the player changes it, and again whenever this changes.
    pub value: Value,
    /// What is used when the player presses Enter in it, lets go of it, or chooses.
    pub call: Option<Call>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum InputControl {
    /// Typed text, which is read as a number for an argument that is one.
    Text {
        placeholder: Option<String>,
        max_length: u32,
        lines: u8,
    },
    Slider {
        min: f64,
        max: f64,
        step: f64,
    },
    /// Each option's label and value.
    Choice(Vec<(String, Value)>),
}

/// A place that things are dragged from and onto.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Slot {
    /// What dragging it carries. It cannot be dragged if this is nil.
    pub holds: Value,
    /// What it is called when it is read out.
    pub label: String,
    /// A slot can be dropped only onto another of the same group.
    pub group: Option<String>,
    /// What is used when another is dropped onto it, with what that holds as [`DRAGGED_ARGUMENT`].
    pub on_drop: Option<Call>,
    /// What is used when it is pressed and not dragged.
    pub on_press: Option<Call>,
}

/// A screen as it was last drawn for one player.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Screen {
    pub title: Option<String>,
    /// With one, it is part of the HUD: it takes no focus, and the player cannot close it.
    pub anchor: Option<Anchor>,
    /// Whether the player may close it, with [`CLOSE`](crate::interface::built_in::CLOSE).
    pub closable: bool,
    /// Rises in the order in which screens were opened. The latest is in front.
    pub order: u64,
    pub root: Arc<Widget>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Anchor {
    TopLeft,
    Top,
    TopRight,
    Left,
    Center,
    Right,
    BottomLeft,
    Bottom,
    BottomRight,
}

impl Widget {
    /// This widget and all within it, each before its children.
    pub fn descendants(&self) -> impl Iterator<Item = &Self> {
        let mut stack = vec![self];
        std::iter::from_fn(move || {
            let widget = stack.pop()?;
            stack.extend(widget.children.iter().rev());
            Some(widget)
        })
    }

    /// The verbs that it can use itself.
    pub fn calls(&self) -> impl Iterator<Item = &Call> {
        let calls = match &self.kind {
            WidgetKind::Button(_, call) => [Some(call), None],
            WidgetKind::Input(input) => [input.call.as_ref(), None],
            WidgetKind::Slot(slot) => [slot.on_drop.as_ref(), slot.on_press.as_ref()],
            _ => [None, None],
        };
        calls.into_iter().flatten()
    }
}
