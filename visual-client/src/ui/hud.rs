//! What is always on screen: the player's own fields, the connection, lines from the rules and the controls.

use std::time::Duration;

use bevy::prelude::*;
use dee_protocol::client::Reply;
use dee_replica::{Event, LinkState};

use crate::Stage;
use crate::frame::{Frame, News};
use crate::ui::theme::{self, MARGIN};
use crate::ui::words;

/// The most lines on screen. Another pushes the oldest off.
const MAX_LINES: usize = 5;
const MAX_LINE_CHARS: usize = 400;
const CONTROLS: [(&str, &str); 6] = [
    ("W A S D", "walk"),
    ("Space", "jump"),
    ("Drag", "look"),
    ("Wheel", "zoom"),
    ("Click", "use"),
    ("F3", "zones"),
];

#[derive(Component)]
struct PlayerCard;

#[derive(Component)]
struct Connection;

#[derive(Component)]
struct Lines;

/// When a line goes.
#[derive(Component)]
struct Expiry(Duration);

pub(crate) fn plugin(app: &mut App) {
    let systems = (draw_player, draw_connection, name_window, (add_lines, expire_lines).chain());
    app.add_systems(Startup, spawn).add_systems(Update, systems.in_set(Stage::Draw));
}

fn spawn(mut commands: Commands) {
    let player =
        Node { left: px(MARGIN), top: px(MARGIN), min_width: px(150), max_width: px(300), ..theme::card() };
    commands.spawn((PlayerCard, theme::panel(player)));
    let pill = || Node { padding: UiRect::axes(px(12), px(6)), ..theme::row(8.0) };
    let corner = Node { position_type: PositionType::Absolute, right: px(MARGIN), top: px(MARGIN), ..pill() };
    commands.spawn((Connection, theme::panel(Node { max_width: percent(55), ..corner })));

    let column = || Node {
        flex_direction: FlexDirection::Column,
        align_items: AlignItems::Center,
        row_gap: px(6),
        ..default()
    };
    let foot =
        Node { position_type: PositionType::Absolute, bottom: px(MARGIN), width: percent(100), ..column() };
    commands.spawn(foot).with_children(|foot| {
        foot.spawn((Lines, Node { width: percent(70), margin: UiRect::bottom(px(6)), ..column() }));
        foot.spawn(theme::panel(Node { column_gap: px(16), ..pill() })).with_children(|hint| {
            for (key, effect) in CONTROLS {
                let effect = theme::text(effect, theme::SMALL, theme::MUTED);
                hint.spawn((theme::row(6.0), children![theme::key(key.to_owned(), theme::INK), effect]));
            }
        });
    });
}

fn draw_player(
    mut commands: Commands,
    frame: Res<Frame>,
    card: Single<Entity, With<PlayerCard>>,
    mut drawn: Local<(String, Vec<(String, String)>)>,
) {
    let content = (frame.name.clone(), words::fields(&frame.avatar_fields));
    if content != *drawn {
        let mut card = commands.entity(*card);
        card.despawn_children().with_child(theme::text(content.0.clone(), theme::TITLE, theme::ACCENT));
        for (name, value) in &content.1 {
            card.with_child(theme::field(name, value));
        }
        *drawn = content;
    }
}

fn draw_connection(
    mut commands: Commands,
    frame: Res<Frame>,
    pill: Single<Entity, With<Connection>>,
    mut drawn: Local<String>,
) {
    let (color, line) = match (&frame.link, &frame.world) {
        (LinkState::Connected, Some(_)) if frame.avatar.is_some() => (theme::GOOD, place(&frame)),
        (LinkState::Connected | LinkState::Connecting, _) => {
            (theme::ACCENT, "Entering the world…".to_owned())
        }
        (LinkState::Reconnecting, _) => (theme::ACCENT, "Connection lost. Reconnecting…".to_owned()),
        (LinkState::Ended(reason), _) => (theme::BAD, format!("Disconnected: {reason}")),
    };
    if line != *drawn {
        let text = theme::text(line.clone(), theme::BODY, theme::INK);
        commands.entity(*pill).despawn_children().with_child(theme::dot(color)).with_child(text);
        *drawn = line;
    }
}

/// The game's title, and the world's name if there are several.
fn place(frame: &Frame) -> String {
    let title = if frame.catalog.title.is_empty() { "DEE" } else { &frame.catalog.title };
    match &frame.world {
        Some(world) if frame.catalog.worlds.len() > 1 => format!("{title} · {}", words::title(&world.name)),
        _ => title.to_owned(),
    }
}

fn name_window(frame: Res<Frame>, mut window: Single<&mut Window>) {
    let title = format!("{} · {}", place(&frame), frame.name);
    if window.title != title {
        window.title = title;
    }
}

fn add_lines(
    mut commands: Commands,
    mut news: MessageReader<News>,
    lines: Single<Entity, With<Lines>>,
    time: Res<Time<Real>>,
) {
    let fresh = news.read().filter_map(|news| match &**news {
        Event::Told(line) => Some((line, theme::INK)),
        Event::Reply(Reply { refusal: Some(reason), .. }) => Some((reason, theme::BAD)),
        _ => None,
    });
    for (line, color) in fresh {
        let line = words::shortened(line.clone(), MAX_LINE_CHARS);
        let time_to_read = Duration::from_secs(7) + Duration::from_millis(50) * line.chars().count() as u32;
        commands.entity(*lines).with_child((
            Expiry(time.elapsed() + time_to_read),
            theme::panel(Node { padding: UiRect::axes(px(14), px(7)), ..default() }),
            children![theme::text(line, theme::BODY + 1.0, color)],
        ));
    }
}

fn expire_lines(
    mut commands: Commands,
    lines: Single<&Children, With<Lines>>,
    expiries: Query<&Expiry>,
    time: Res<Time<Real>>,
) {
    for (newer, line) in lines.iter().rev().enumerate() {
        if newer >= MAX_LINES || expiries.get(line).is_ok_and(|expiry| expiry.0 <= time.elapsed()) {
            commands.entity(line).despawn();
        }
    }
}
