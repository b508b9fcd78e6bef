//! Reads the `[theme]` of `game.toml`.

use dee_model::theme::{BuiltInPart, Frame, FramedPart, Theme, ThemeColor};

use crate::parse::context::{MAX_LABEL_CHARS, ParseContext};
use crate::tree::node::ValueNode;
use crate::tree::report::Report;

const KEYS: &[&str] = &[
    "font",
    "fonts",
    "heading_font",
    "colors",
    "radius",
    "border_width",
    "frames",
    "title_picture",
    "tagline",
    "hide",
];
const FRAMED_PARTS: [(&str, FramedPart); 4] = [
    ("panel", FramedPart::Panel),
    ("button", FramedPart::Button),
    ("slot", FramedPart::Slot),
    ("tooltip", FramedPart::Tooltip),
];
const BUILT_IN_PARTS: [(&str, BuiltInPart); 8] = [
    ("meters", BuiltInPart::Meters),
    ("hotbar", BuiltInPart::Hotbar),
    ("inventory", BuiltInPart::Inventory),
    ("log", BuiltInPart::Log),
    ("hints", BuiltInPart::Hints),
    ("nameplates", BuiltInPart::Nameplates),
    ("crosshair", BuiltInPart::Crosshair),
    ("wardrobe", BuiltInPart::Wardrobe),
];
const MAX_FONTS: usize = 8;
const MAX_RADIUS: f64 = 100.0;
const MAX_BORDER_WIDTH: f64 = 20.0;
const MAX_SLICE: f64 = 1024.0;

pub(crate) fn read_theme(node: &ValueNode, context: ParseContext<'_>) -> Option<Theme> {
    let report = context.report;
    node.keys(report, KEYS)?;
    let length = |key, most| Some(node.get(key)?.number(report, 0.0..=most)? as f32);
    let fonts = node.get("font").into_iter().chain(node.items(report, "fonts", MAX_FONTS));
    let hidden = node.items(report, "hide", BUILT_IN_PARTS.len()).into_iter();
    Some(Theme {
        fonts: fonts.filter_map(|font| context.font(font)).collect(),
        heading_font: node.get("heading_font").and_then(|font| context.font(font)),
        colors: parts(node.get("colors"), &ThemeColor::ALL, report)
            .filter_map(|(part, color)| Some((part, color.color(report)?)))
            .collect(),
        radius: length("radius", MAX_RADIUS),
        border_width: length("border_width", MAX_BORDER_WIDTH),
        frames: parts(node.get("frames"), &FRAMED_PARTS, report)
            .filter_map(|(part, frame)| Some((part, read_frame(frame, context)?)))
            .collect(),
        title_picture: node.get("title_picture").and_then(|picture| context.image(picture)),
        tagline: node.get("tagline").and_then(|tagline| tagline.words(report, MAX_LABEL_CHARS)),
        hidden: hidden.filter_map(|part| part.choice(report, &BUILT_IN_PARTS)).collect(),
    })
}

/// The entries of an optional table, each of whose keys must name one of `known`.
fn parts<'n, T: Copy>(
    table: Option<&'n ValueNode>,
    known: &'n [(&str, T)],
    report: &Report,
) -> impl Iterator<Item = (T, &'n ValueNode)> {
    let table = table.and_then(|table| table.keys(report, &Vec::from_iter(known.iter().map(|it| it.0))));
    known.iter().filter_map(move |(name, part)| Some((*part, table?.get(name)?)))
}

fn read_frame(node: &ValueNode, context: ParseContext<'_>) -> Option<Frame> {
    let report = context.report;
    node.keys(report, &["image", "slice", "width"])?;
    let image = node.required(report, "image").and_then(|image| context.image(image));
    let slice = node.required(report, "slice")?.number(report, 0.0..=MAX_SLICE)?;
    let width = node.number_or(report, "width", 0.0..=MAX_SLICE, slice);
    Some(Frame { image: image?, slice: slice as f32, width: width as f32 })
}
