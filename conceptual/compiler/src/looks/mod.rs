//! Reads all that clients draw and play: visuals, looks, timelines, dialogues and panels. A declaration and a
//! running handler's argument go through the same readers.

mod look;
mod panels;
mod timelines;
mod visual;

use crate::error::InvalidValue;
use dee_model::color::Color;
use dee_model::space::Vector;

pub use self::look::apply_look_change;
pub(super) use self::look::{KEYS as LOOK_KEYS, LIGHT_KEYS, PART_KEYS};
pub(super) use self::panels::{DIALOG_KEYS, PANEL_KEYS};
pub use self::panels::{parse_dialog, parse_panel};
pub(super) use self::timelines::{EMITTER_KEYS, step_keys};
pub use self::timelines::{parse_sound, parse_speech, parse_timeline};
pub(super) use self::visual::{check_fields, check_keys};
use super::assets::Assets;
use super::node::{Data, Node};
use super::report::Report;
use super::shapes::MAX_SIZE_M;

pub(super) const WHITE: Color = [u8::MAX; 4];
pub(super) const MAX_LIGHT_STRENGTH: f64 = 1000.0;
/// The longest label, title, choice or name of a clip, bone or part.
const MAX_LABEL_CHARS: usize = 256;
/// The longest paragraph or spoken line.
const MAX_TEXT_CHARS: usize = 4096;
const SCALE: std::ops::RangeInclusive<f64> = 1e-4..=1e4;

/// What reading a look takes.
#[derive(Clone, Copy)]
pub(super) struct Reader<'a> {
    pub(super) assets: &'a Assets,
    pub(super) report: &'a Report,
    /// The model whose clips are meant, if that is known.
    pub(super) animated: Option<&'a str>,
}

impl<'a> Reader<'a> {
    pub(super) fn new(assets: &'a Assets, report: &'a Report) -> Self {
        Self { assets, report, animated: None }
    }

    /// The name of a model that exists.
    pub(super) fn model(&self, node: &Node) -> Option<String> {
        self.asset(node, Assets::model_named)
    }

    /// The name of a sound that exists.
    pub(super) fn sound(&self, node: &Node) -> Option<String> {
        self.asset(node, Assets::sound_named)
    }

    fn asset(&self, node: &Node, find: fn(&Assets, &str) -> Result<(), InvalidValue>) -> Option<String> {
        let name = node.text(self.report)?;
        match find(self.assets, name) {
            Ok(()) => {
                self.report.uses_asset(name, &node.spot);
                Some(name.to_owned())
            }
            Err(why) => self.report.error(&node.spot, format!("{}: {why}", node.spot)),
        }
    }

    pub(super) fn scale(&self, node: &Node) -> Option<Vector> {
        match &node.data {
            Data::Plain(value) if value.number().is_some() => {
                node.number(self.report, SCALE).map(Vector::repeat)
            }
            _ => node.numbers::<3>(self.report, "x, y, z", SCALE).map(Vector::from),
        }
    }

    fn label(&self, table: &Node, key: &str) -> Option<String> {
        table.given(key)?.words(self.report, MAX_LABEL_CHARS)
    }

    fn color(&self, table: &Node) -> Option<Color> {
        table.given("color")?.color(self.report)
    }

    fn offset(&self, table: &Node) -> Vector {
        table.given("offset").and_then(|offset| offset.vector(self.report, MAX_SIZE_M)).unwrap_or_default()
    }

    fn yaw(&self, table: &Node) -> f64 {
        table.given("yaw").and_then(|yaw| yaw.radians(self.report)).unwrap_or(0.0)
    }
}
