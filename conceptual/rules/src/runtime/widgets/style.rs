//! Reads the keys that any widget may have.

use std::ops::RangeInclusive;

use dee_model::theme::{Frame, ThemeColor};
use dee_model::value::{Key, Value};
use dee_model::widget::{Align, Length, Paint, WidgetStyle};
use dee_script::describe;

use super::Reader;
use super::entries::{Entries, Mistake, Result};
use crate::runtime::options;
use crate::state::RuleError;

pub(super) const STYLE_KEYS: &[&str] = &[
    "size",
    "width",
    "height",
    "grow",
    "gap",
    "padding",
    "align",
    "justify",
    "wrap",
    "color",
    "background",
    "border",
    "radius",
    "frame",
    "text_size",
    "heading",
    "tooltip",
    "disabled",
];
const UNITS: RangeInclusive<f64> = 0.0..=10_000.0;
const TEXT_SIZES: RangeInclusive<f64> = 1.0..=500.0;
const ALIGNMENTS: [(&str, Align); 4] =
    [("start", Align::Start), ("center", Align::Center), ("end", Align::End), ("stretch", Align::Stretch)];

/// `size` is the size of the text if the widget `is_text`, and otherwise of both its sides.
pub(super) fn read(reader: &mut Reader, entries: &mut Entries, is_text: bool) -> Result<WidgetStyle> {
    let text_size = |value, what: &str| options::number(value, TEXT_SIZES, what).map(|it| it as f32);
    let (text_size_or, side) = if is_text {
        (entries.read("size", text_size)?, None)
    } else {
        (None, entries.read("size", length)?)
    };
    Ok(WidgetStyle {
        width: entries.read("width", length)?.or(side),
        height: entries.read("height", length)?.or(side),
        grow: entries.flag("grow")?,
        gap: entries.read("gap", units)?,
        padding: entries.read("padding", padding)?,
        align: entries.read("align", alignment)?,
        justify: entries.read("justify", alignment)?,
        wrap: entries.flag("wrap")?,
        color: entries.read("color", paint)?,
        background: entries.read("background", paint)?,
        border: entries.read("border", paint)?,
        radius: entries.read("radius", units)?,
        frame: entries.take("frame").map(|given| frame(reader, &given)).transpose()?,
        text_size: entries.read("text_size", text_size)?.or(text_size_or),
        heading: entries.flag("heading")?,
        tooltip: reader.optional_text(entries, "tooltip")?,
        disabled: entries.flag("disabled")?,
    })
}

fn units(value: Value, what: &str) -> std::result::Result<f32, RuleError> {
    options::number(value, UNITS, what).map(|units| units as f32)
}

fn length(value: Value, what: &str) -> std::result::Result<Length, RuleError> {
    let Value::Text(text) = &value else { return units(value, what).map(Length::Units) };
    let percent =
        text.strip_suffix('%').and_then(|it| it.parse().ok()).filter(|it| (0.0..=100.0).contains(it));
    percent.map(Length::Percent).ok_or_else(|| {
        RuleError(format!("{what} must be a number, or from \"0%\" to \"100%\", not {}", describe(&value)))
    })
}

fn padding(value: Value, what: &str) -> std::result::Result<[f32; 2], RuleError> {
    let Value::Table(pair) = &value else { return units(value, what).map(|both| [both; 2]) };
    let side =
        |index, name: &str| pair.get(&Key::Integer(index)).or_else(|| pair.get(&Key::Text(name.into())));
    match (side(1, "x"), side(2, "y"), pair.len()) {
        (Some(across), Some(down), 2) => Ok([units(across.clone(), what)?, units(down.clone(), what)?]),
        _ => {
            Err(RuleError(format!("{what} must be a number or {{ across, down }}, not {}", describe(&value))))
        }
    }
}

fn alignment(value: Value, what: &str) -> std::result::Result<Align, RuleError> {
    let name = options::text(value, what)?;
    ALIGNMENTS.iter().find(|(known, _)| *known == name).map(|(_, align)| *align).ok_or_else(|| {
        let hint = options::hint(&name, "it is one of", &ALIGNMENTS.map(|(known, _)| known));
        RuleError(format!("{what} cannot be {name:?}{hint}"))
    })
}

pub(super) fn paint(value: Value, what: &str) -> std::result::Result<Paint, RuleError> {
    let name = options::text(value, what)?;
    let themed = ThemeColor::ALL.iter().find(|(known, _)| *known == name).map(|(_, it)| Paint::Theme(*it));
    themed.or_else(|| dee_compiler::parse_color(&name).map(Paint::Color)).ok_or_else(|| {
        let hint = options::hint(&name, "the theme's are", &ThemeColor::ALL.map(|(known, _)| known));
        RuleError(format!("{what} must be a colour such as \"#8a5a2b\", or a theme's, not {name:?}{hint}"))
    })
}

fn frame(reader: &mut Reader, given: &mlua::Value) -> Result<Frame> {
    let mut entries = Entries::new(reader.lua, given, "a frame")?;
    let (image, slice, width) =
        (entries.take("image"), entries.read("slice", units)?, entries.read("width", units)?);
    entries.check_keys("frame", &[], &["image", "slice", "width"])?;
    let (image, slice) =
        image.zip(slice).ok_or_else(|| Mistake::new("a frame needs \"image\" and \"slice\""))?;
    Ok(Frame { image: reader.image(&image)?, slice, width: width.unwrap_or(slice) })
}
