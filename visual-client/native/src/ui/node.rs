//! A view's style and text, as Bevy's components.

use bevy::prelude::*;
use dee_presentation::ui::style::{self, Length, Rgba, Style};
use dee_presentation::ui::view::{self, TextAlign};

use super::fonts;

/// The brightness, in sRGB, that is taken to be behind a translucent colour.
const BACKDROP: f32 = 0.65;

pub(super) fn color(Rgba(rgba): Rgba) -> Color {
    let [red, green, blue, alpha] = as_in_browser(rgba);
    Color::srgba_u8(red, green, blue, alpha)
}

/// Bevy blends in linear light, where far more shows through a dark panel than it does in a browser. This gives a
/// colour the alpha that looks the same.
pub(super) fn as_in_browser([red, green, blue, alpha]: [u8; 4]) -> [u8; 4] {
    let own = (0.3 * f32::from(red) + 0.6 * f32::from(green) + 0.1 * f32::from(blue)) / 255.0;
    if matches!(alpha, 0 | u8::MAX) || (own - BACKDROP).abs() < 0.05 {
        return [red, green, blue, alpha];
    }
    let blended = BACKDROP + (own - BACKDROP) * f32::from(alpha) / 255.0;
    let [own, backdrop, blended] = [own, BACKDROP, blended].map(Srgba::gamma_function);
    [red, green, blue, ((blended - backdrop) / (own - backdrop) * 255.0).round() as u8]
}

fn length(length: Length) -> Val {
    match length {
        Length::Auto => Val::Auto,
        Length::Units(units) => px(units),
        Length::Percent(share) => percent(share),
    }
}

fn sides([top, right, bottom, left]: [f32; 4]) -> UiRect {
    UiRect::px(left, right, top, bottom)
}

pub(super) fn layout(style: &Style, scrolls: bool) -> Node {
    let [left, top] = style.position.map_or([Val::Auto; 2], |position| position.point.map(px));
    Node {
        display: if style.hidden { Display::None } else { Display::Flex },
        position_type: if style.position.is_some() { PositionType::Absolute } else { PositionType::Relative },
        left,
        top,
        overflow: match () {
            () if scrolls => Overflow::scroll_y(),
            () if style.clips => Overflow::clip(),
            () => Overflow::visible(),
        },
        flex_direction: match style.flex_direction {
            style::FlexDirection::Row => FlexDirection::Row,
            style::FlexDirection::RowReverse => FlexDirection::RowReverse,
            style::FlexDirection::Column => FlexDirection::Column,
        },
        flex_wrap: if style.wraps { FlexWrap::Wrap } else { FlexWrap::NoWrap },
        align_items: match style.align_items {
            style::AlignItems::Stretch => AlignItems::Stretch,
            style::AlignItems::FlexStart => AlignItems::FlexStart,
            style::AlignItems::Center => AlignItems::Center,
            style::AlignItems::FlexEnd => AlignItems::FlexEnd,
        },
        justify_content: match style.justify_content {
            style::JustifyContent::FlexStart => JustifyContent::FlexStart,
            style::JustifyContent::Center => JustifyContent::Center,
            style::JustifyContent::FlexEnd => JustifyContent::FlexEnd,
            style::JustifyContent::SpaceBetween => JustifyContent::SpaceBetween,
        },
        row_gap: px(style.gap),
        column_gap: px(style.gap),
        flex_grow: style.flex_grow,
        flex_shrink: if style.rigid { 0.0 } else { 1.0 },
        flex_basis: length(style.flex_basis),
        width: length(style.width),
        height: length(style.height),
        min_width: length(style.min_width),
        min_height: length(style.min_height),
        max_width: length(style.max_width),
        max_height: length(style.max_height),
        aspect_ratio: Some(style.aspect_ratio).filter(|ratio| *ratio > 0.0),
        padding: sides(style.padding),
        margin: sides(style.margin),
        border: UiRect::all(px(style.border_width)),
        border_radius: BorderRadius::all(px(style.border_radius)),
        ..default()
    }
}

/// The parts of a style that do not move its neighbours.
pub(super) fn appearance(style: &Style) -> impl Bundle {
    let [x, y] = style.position.map_or([0.0; 2], |position| position.anchor.map(|share| share * -100.0));
    let rotation = Rot2::radians(style.position.map_or(0.0, |position| position.turn));
    (
        BackgroundColor(color(style.background_color)),
        BorderColor::all(color(style.border_color)),
        UiTransform { rotation, ..UiTransform::from_translation(Val2::percent(x, y)) },
    )
}

pub(super) fn text(text: &view::Text) -> impl Bundle {
    let justify = match text.align {
        TextAlign::Left => Justify::Left,
        TextAlign::Center => Justify::Center,
        TextAlign::Right => Justify::Right,
    };
    let breaks = if text.wraps { LineBreak::WordOrCharacter } else { LineBreak::NoWrap };
    (
        Text::new(text.words.clone()),
        fonts::font(text.size, text.heading),
        TextColor(color(text.color)),
        TextLayout::new(justify, breaks),
    )
}

pub(super) fn shadow(text: &view::Text) -> TextShadow {
    TextShadow { offset: Vec2::ONE, color: Color::BLACK.with_alpha(0.8 * color(text.color).alpha()) }
}
