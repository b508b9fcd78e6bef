//! What parsing needs wherever a declaration may name an asset, and the keys that looks, parts and steps share.

use dee_model::color::Color;
use dee_model::space::Vector;

use crate::assets::Assets;
use crate::error::InvalidValue;
use crate::tree::node::{NodeData, ValueNode};
use crate::tree::report::Report;

/// The longest side of any shape, and the furthest that a part, pivot or anchor is from its body's centre.
pub(crate) const MAX_SIZE_M: f64 = 1e6;
pub(crate) const WHITE: Color = [u8::MAX; 4];
pub(crate) const MAX_LIGHT_STRENGTH: f64 = 1000.0;
/// The longest label, title, choice or name of a clip, bone or part.
pub(crate) const MAX_LABEL_CHARS: usize = 256;
/// The longest paragraph or spoken line.
pub(crate) const MAX_TEXT_CHARS: usize = 4096;
pub(crate) const SCALE: std::ops::RangeInclusive<f64> = 1e-4..=1e4;

/// What reading a look takes.
#[derive(Clone, Copy)]
pub(crate) struct ParseContext<'a> {
    pub(crate) assets: &'a Assets,
    pub(crate) report: &'a Report,
    /// The model whose clips are meant, if that is known.
    pub(crate) animated: Option<&'a str>,
}

impl<'a> ParseContext<'a> {
    pub(crate) fn new(assets: &'a Assets, report: &'a Report) -> Self {
        Self { assets, report, animated: None }
    }

    /// The name of a model that exists.
    pub(crate) fn model(&self, node: &ValueNode) -> Option<String> {
        self.asset(node, Assets::model_named)
    }

    /// The name of a sound that exists.
    pub(crate) fn sound(&self, node: &ValueNode) -> Option<String> {
        self.asset(node, Assets::sound_named)
    }

    /// The name of a picture that exists.
    pub(crate) fn image(&self, node: &ValueNode) -> Option<String> {
        self.asset(node, Assets::image_named)
    }

    /// The name of a font that exists.
    pub(crate) fn font(&self, node: &ValueNode) -> Option<String> {
        self.asset(node, Assets::font_named)
    }

    fn asset(&self, node: &ValueNode, find: fn(&Assets, &str) -> Result<(), InvalidValue>) -> Option<String> {
        let name = node.text(self.report)?;
        match find(self.assets, name) {
            Ok(()) => {
                self.report.uses_asset(name, &node.key_path);
                Some(name.to_owned())
            }
            Err(why) => self.report.error(&node.key_path, format!("{}: {why}", node.key_path)),
        }
    }

    pub(crate) fn scale(&self, node: &ValueNode) -> Option<Vector> {
        match &node.data {
            NodeData::Plain(value) if value.number().is_some() => {
                node.number(self.report, SCALE).map(Vector::repeat)
            }
            _ => node.numbers::<3>(self.report, "x, y, z", SCALE).map(Vector::from),
        }
    }

    pub(crate) fn label(&self, table: &ValueNode, key: &str) -> Option<String> {
        table.given(key)?.words(self.report, MAX_LABEL_CHARS)
    }

    pub(crate) fn color(&self, table: &ValueNode) -> Option<Color> {
        table.given("color")?.color(self.report)
    }

    pub(crate) fn offset(&self, table: &ValueNode) -> Vector {
        table.given("offset").and_then(|offset| offset.vector(self.report, MAX_SIZE_M)).unwrap_or_default()
    }

    pub(crate) fn yaw(&self, table: &ValueNode) -> f64 {
        table.given("yaw").and_then(|yaw| yaw.radians(self.report)).unwrap_or(0.0)
    }
}

/// "Pick up" for `pick_up`.
pub(crate) fn label_for(name: &str) -> String {
    let mut letters = name.chars().map(|letter| if letter == '_' { ' ' } else { letter });
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}
