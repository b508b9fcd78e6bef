//! The interface's font, colours and building blocks.

use bevy::prelude::*;

pub(crate) const INK: Color = Color::srgb(0.96, 0.96, 0.94);
pub(crate) const MUTED: Color = Color::srgb(0.68, 0.72, 0.78);
pub(crate) const ACCENT: Color = Color::srgb(1.0, 0.82, 0.38);
pub(crate) const GOOD: Color = Color::srgb(0.42, 0.86, 0.52);
pub(crate) const BAD: Color = Color::srgb(1.0, 0.58, 0.52);
pub(crate) const DIM: Color = Color::srgb(0.5, 0.54, 0.61);
pub(crate) const PANEL: Color = Color::srgba(0.05, 0.07, 0.11, 0.995);
/// Behind what stays on screen during play.
pub(crate) const GLASS: Color = Color::srgba(0.04, 0.06, 0.1, 0.95);
pub(crate) const RIM: Color = Color::srgb(0.25, 0.3, 0.41);
/// Behind a row of a list.
pub(crate) const STRIPE: Color = Color::srgb(0.1, 0.13, 0.19);
/// Behind typed text, and the empty part of a bar.
pub(crate) const WELL: Color = Color::srgb(0.02, 0.03, 0.05);
pub(crate) const BUTTON: Color = Color::srgb(0.16, 0.23, 0.37);
pub(crate) const CHOSEN: Color = Color::srgb(0.17, 0.42, 0.72);
pub(crate) const KEY: Color = Color::srgb(0.27, 0.3, 0.38);

pub(crate) const TITLE: f32 = 19.0;
pub(crate) const BODY: f32 = 15.0;
pub(crate) const SMALL: f32 = 13.0;
/// The gap between a panel and the edge of the screen.
pub(crate) const MARGIN: f32 = 14.0;

pub(crate) fn plugin(app: &mut App) {
    // Bevy's own font has only ASCII.
    let font = Font::from_bytes(dejavu::sans::regular().to_vec());
    let mut fonts = app.world_mut().resource_mut::<Assets<Font>>();
    fonts.insert(AssetId::default(), font).expect("the default id is always valid");
    app.add_systems(PreUpdate, fit_to_screen);
}

/// Shrinks the interface in a small window, as far as it can be read, and enlarges it in a great one.
fn fit_to_screen(camera: Single<&Camera>, mut scale: ResMut<UiScale>) {
    let size = camera.logical_viewport_size().unwrap_or_default();
    let room = |least: Vec2| (size / least).min_element();
    let fitted = room(Vec2::new(900.0, 560.0)).clamp(0.75, 1.0).max(room(Vec2::new(1400.0, 800.0)));
    if scale.0 != fitted {
        scale.0 = fitted;
    }
}

pub(crate) fn text(text: impl Into<String>, size: f32, color: Color) -> impl Bundle {
    (Text::new(text), TextFont::from_font_size(size), TextColor(color))
}

pub(crate) fn panel(node: Node) -> impl Bundle {
    (Node { border_radius: BorderRadius::all(px(8)), ..node }, BackgroundColor(PANEL))
}

/// The layout of a panel that is a column of rows, placed by its own edges.
pub(crate) fn card() -> Node {
    Node {
        position_type: PositionType::Absolute,
        flex_direction: FlexDirection::Column,
        padding: UiRect::axes(px(14), px(11)),
        row_gap: px(4),
        ..default()
    }
}

/// A row of things side by side.
pub(crate) fn row(gap: f32) -> Node {
    Node { align_items: AlignItems::Center, column_gap: px(gap), ..default() }
}

/// The picture of a key.
pub(crate) fn key(name: String, color: Color) -> impl Bundle {
    let node = Node {
        padding: UiRect::axes(px(6), px(2)),
        border_radius: BorderRadius::all(px(4)),
        flex_shrink: 0.0,
        ..default()
    };
    (node, BackgroundColor(KEY), children![text(name, SMALL, color)])
}

pub(crate) fn dot(color: Color) -> impl Bundle {
    let node = Node {
        width: px(10),
        height: px(10),
        flex_shrink: 0.0,
        border_radius: BorderRadius::MAX,
        ..default()
    };
    (node, BackgroundColor(color))
}

/// A colour of the game's.
pub(crate) fn color([red, green, blue, _]: [u8; 4]) -> Color {
    Color::srgb_u8(red, green, blue)
}
