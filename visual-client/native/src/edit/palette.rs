//! Edit mode's two panels: the types that can be placed, and the keys.

use bevy::input::mouse::AccumulatedMouseScroll;
use bevy::prelude::*;
use bevy::ui::RelativeCursorPosition;
use dee_model::catalog::{BodyKind, Catalog};
use dee_model::ids::TypeId;

use super::editor::Editor;
use super::placement::{Placement, SNAPS};
use crate::camera::Orbit;
use crate::frame::Frame;
use crate::schedule::FrameStage;
use crate::theme;

const ROW_HEIGHT: f32 = 24.0;
const CHOSEN: Color = Color::srgb(0.22, 0.35, 0.58);
const KEYS: [(&str, &str); 9] = [
    ("Click", "pick up, put down"),
    ("R  T", "turn"),
    ("C", "copy"),
    ("X", "delete"),
    ("Q", "let go"),
    ("B", "bring yourself"),
    ("Space  Shift", "up, down"),
    ("Ctrl Z", "undo"),
    ("Ctrl S", "export"),
];

#[derive(Component)]
pub(super) struct Panel;

/// The row of a type.
#[derive(Component)]
struct TypeRow(TypeId);

#[derive(Clone, Default, PartialEq)]
struct PaletteContent {
    /// Those that are scrolled into view.
    types: Vec<(TypeId, String)>,
    heading: String,
    chosen: Option<TypeId>,
    snap: usize,
    notice: String,
}

pub(super) fn plugin(app: &mut App) {
    app.add_systems(Update, (choose, draw).chain().in_set(FrameStage::Draw));
}

fn placeable(catalog: &Catalog) -> Vec<(TypeId, String)> {
    let types =
        catalog.types.iter().filter(|(_, it)| match it.dynamic.as_ref().map(|dynamic| dynamic.kind) {
            Some(kind) => !matches!(kind, BodyKind::Projectile { .. }),
            None => it.visual.is_some(),
        });
    let mut types = Vec::from_iter(types.map(|(&id, it)| (id, it.name.clone())));
    types.sort_by(|a, b| a.1.cmp(&b.1));
    types
}

fn choose(rows: Query<(&TypeRow, &Interaction), Changed<Interaction>>, mut editor: ResMut<Editor>) {
    for (&TypeRow(entity_type), _) in
        rows.iter().filter(|(_, interaction)| **interaction == Interaction::Pressed)
    {
        let yaw_degrees = editor.held.map_or(0.0, |held| held.yaw_degrees);
        editor.held = Some(Placement { entity_type, entity: None, yaw_degrees });
    }
}

fn draw(
    mut commands: Commands,
    (frame, editor, orbit): (Res<Frame>, Res<Editor>, Res<Orbit>),
    (scroll, scale, camera): (Res<AccumulatedMouseScroll>, Res<UiScale>, Single<&Camera>),
    panels: Query<(Entity, &RelativeCursorPosition), With<Panel>>,
    mut drawn: Local<(Option<PaletteContent>, usize)>,
) {
    let (drawn, first) = &mut *drawn;
    let content = orbit.flying.map(|_| {
        let all = placeable(&frame.catalog);
        let height = camera.logical_viewport_size().unwrap_or_default().y / scale.0;
        let count = ((height - 150.0) / ROW_HEIGHT).max(3.0) as usize;
        if scroll.delta.y != 0.0 && panels.iter().any(|(_, cursor)| cursor.cursor_over) {
            *first = first.saturating_add_signed(if scroll.delta.y < 0.0 { 4 } else { -4 });
        }
        *first = (*first).min(all.len().saturating_sub(count));
        let more = if all.len() > count { ", scroll for more" } else { "" };
        PaletteContent {
            heading: format!("{} types{more}", all.len()),
            types: all.into_iter().skip(*first).take(count).collect(),
            chosen: editor.held.map(|held| held.entity_type),
            snap: editor.snap,
            notice: editor.notice.clone(),
        }
    });
    if content != *drawn {
        panels.iter().for_each(|(panel, _)| commands.entity(panel).despawn());
        content
            .iter()
            .for_each(|content| (spawn_types(&mut commands, content), spawn_keys(&mut commands, content)).0);
        *drawn = content;
    }
}

fn panel(node: Node) -> impl Bundle {
    (Panel, theme::panel(node), Interaction::None, RelativeCursorPosition::default(), GlobalZIndex(2))
}

fn spawn_types(commands: &mut Commands, content: &PaletteContent) {
    let node = Node {
        left: px(theme::MARGIN),
        top: px(theme::MARGIN),
        width: px(220),
        row_gap: px(0),
        ..theme::card()
    };
    let mut panel = commands.spawn(panel(node));
    panel.with_child(theme::text("Edit mode", theme::TITLE, theme::ACCENT));
    panel.with_child(theme::text(content.heading.clone(), theme::SMALL, theme::MUTED));
    for (id, name) in &content.types {
        let node = Node {
            height: px(ROW_HEIGHT),
            padding: UiRect::horizontal(px(8)),
            border_radius: BorderRadius::all(px(4)),
            overflow: Overflow::clip(),
            ..theme::row(0.0)
        };
        let shade = BackgroundColor(if content.chosen == Some(*id) { CHOSEN } else { Color::NONE });
        let text = (theme::text(name.clone(), theme::BODY, theme::INK), TextLayout::no_wrap());
        panel.with_child((TypeRow(*id), node, shade, Interaction::None, children![text]));
    }
}

fn spawn_keys(commands: &mut Commands, content: &PaletteContent) {
    let node =
        Node { right: px(theme::MARGIN), bottom: px(theme::MARGIN), max_width: px(260), ..theme::card() };
    let mut panel = commands.spawn(panel(node));
    let (metres, degrees) = SNAPS[content.snap];
    let snap = format!("snap: {metres} m, {degrees}°");
    for (key, effect) in KEYS.into_iter().chain([("Tab", &*snap)]) {
        let effect = theme::text(effect.to_owned(), theme::SMALL, theme::MUTED);
        panel.with_child((theme::row(8.0), children![theme::key(key.to_owned(), theme::INK), effect]));
    }
    if !content.notice.is_empty() {
        panel.with_child(theme::text(content.notice.clone(), theme::SMALL, theme::ACCENT));
    }
}
