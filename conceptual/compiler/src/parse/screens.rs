//! Screens: how they are declared. What `draw` returns is read by the rules, each time that it runs.

use dee_model::widget::Anchor;
use mlua::Function;

use crate::parse::context::MAX_LABEL_CHARS;
use crate::tree::location::SourceLocation;
use crate::tree::node::{NodeData, ValueNode};
use crate::tree::report::Report;

const ANCHORS: [(&str, Anchor); 9] = [
    ("top_left", Anchor::TopLeft),
    ("top", Anchor::Top),
    ("top_right", Anchor::TopRight),
    ("left", Anchor::Left),
    ("center", Anchor::Center),
    ("right", Anchor::Right),
    ("bottom_left", Anchor::BottomLeft),
    ("bottom", Anchor::Bottom),
    ("bottom_right", Anchor::BottomRight),
];

/// One `dee.screen`.
#[derive(Clone, Debug)]
pub struct ScreenDeclaration {
    pub name: String,
    pub origin: SourceLocation,
    pub title: Option<ScreenTitle>,
    pub anchor: Option<Anchor>,
    /// Whether the player may close it. One with an anchor never is.
    pub closable: bool,
    pub draw: Function,
}

#[derive(Clone, Debug)]
pub enum ScreenTitle {
    Text(String),
    /// What this returns, given the arguments of `draw`.
    Computed(Function),
}

impl ScreenDeclaration {
    /// Its Lua functions. Each takes the avatar first.
    pub(crate) fn functions(&self) -> impl Iterator<Item = &Function> {
        let title = if let Some(ScreenTitle::Computed(title)) = &self.title { Some(title) } else { None };
        title.into_iter().chain([&self.draw])
    }

    pub(crate) fn read(name: &str, node: &ValueNode, report: &Report) -> Option<Self> {
        node.keys(report, &["title", "anchor", "closable", "draw"])?;
        let anchor = node.given("anchor").and_then(|anchor| anchor.choice(report, &ANCHORS));
        if let Some(ValueNode { key_path, .. }) = node.given("closable").filter(|_| anchor.is_some()) {
            report.note(key_path, format!("{key_path} does not apply to a screen with an anchor"));
        }
        Some(Self {
            name: name.to_owned(),
            origin: node.key_path.origin().clone(),
            title: node.given("title").and_then(|title| match &title.data {
                NodeData::Function(function) => Some(ScreenTitle::Computed(function.clone())),
                _ => title.words(report, MAX_LABEL_CHARS).map(ScreenTitle::Text),
            }),
            anchor,
            closable: node.boolean_or(report, "closable", anchor.is_none()),
            draw: node.required(report, "draw")?.function(report)?,
        })
    }
}
