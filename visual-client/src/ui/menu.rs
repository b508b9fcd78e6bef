//! The menu of one entity: its visible fields and its verbs, with the reason for each that is not on offer.

use std::time::Duration;

use bevy::prelude::*;
use dee_protocol::client::MenuEntry;
use dee_protocol::ids::EntityId;
use dee_replica::Event;

use crate::Stage;
use crate::frame::{Body, Link, News};
use crate::input::Click;
use crate::ui::pointing::Sight;
use crate::ui::{theme, words};

/// An open menu is asked for again this often, so that walking up to something brings its verbs on offer.
const REFRESH: Duration = Duration::from_millis(500);
const WIDTH: f32 = 250.0;
const ROW: Color = Color::srgb(0.15, 0.21, 0.33);
const ROW_HOVERED: Color = Color::srgb(0.22, 0.35, 0.58);
const DIGITS: [KeyCode; 9] = {
    use KeyCode::*;
    [Digit1, Digit2, Digit3, Digit4, Digit5, Digit6, Digit7, Digit8, Digit9]
};

#[derive(Resource, Default)]
pub(crate) struct Menu(Option<Open>);

struct Open {
    target: EntityId,
    /// The point that it opened beside.
    at: Vec2,
    asked: Option<Duration>,
    content: Content,
}

#[derive(Clone, Default, PartialEq)]
struct Content {
    title: String,
    fields: Vec<(String, String)>,
    /// Nothing until the rules have answered.
    verbs: Option<Vec<MenuEntry>>,
}

#[derive(Component)]
struct Panel;

/// The row of the verb at this index.
#[derive(Component)]
struct Row {
    index: usize,
    on_offer: bool,
}

impl Menu {
    pub(crate) fn target(&self) -> Option<EntityId> {
        self.0.as_ref().map(|open| open.target)
    }

    fn open(&mut self, body: Option<Body>, at: Vec2) {
        self.0 = body.map(|body| Open { target: body.id, at, asked: None, content: default() });
    }

    /// Uses a verb and closes, unless it is not on offer.
    fn choose(&mut self, index: usize, link: &Link) {
        let Some(open) = &self.0 else { return };
        let entry = open.content.verbs.as_ref().and_then(|verbs| verbs.get(index));
        if let Some(MenuEntry { verb, refusal: None, .. }) = entry {
            link.with(|replica, _| replica.act(open.target, verb, Vec::new()));
            self.0 = None;
        }
    }
}

pub(crate) fn plugin(app: &mut App) {
    let systems = (click, press_keys, refresh, draw, keep_on_screen, shade_rows);
    app.init_resource::<Menu>()
        .add_systems(Startup, spawn)
        .add_systems(Update, systems.chain().run_if(resource_exists::<Link>).in_set(Stage::Point));
}

fn spawn(mut commands: Commands) {
    let node = Node { width: px(WIDTH), row_gap: px(6), display: Display::None, ..theme::card() };
    commands.spawn((Panel, theme::panel(node), Interaction::None, GlobalZIndex(1)));
}

fn click(
    mut clicks: MessageReader<Click>,
    sight: Sight,
    link: Res<Link>,
    mut menu: ResMut<Menu>,
    panel: Single<&Interaction, With<Panel>>,
    rows: Query<(&Row, &Interaction)>,
) {
    let Some(&Click(at)) = clicks.read().last() else { return };
    if let Some((row, _)) = rows.iter().find(|(_, interaction)| **interaction != Interaction::None) {
        menu.choose(row.index, &link);
    } else if **panel == Interaction::None {
        menu.open(sight.under(at), sight.in_ui(at));
    }
}

fn press_keys(keys: Res<ButtonInput<KeyCode>>, sight: Sight, link: Res<Link>, mut menu: ResMut<Menu>) {
    if let Some(index) = DIGITS.iter().position(|&key| keys.just_pressed(key)) {
        menu.choose(index, &link);
    } else if menu.0.is_some() && keys.any_just_pressed([KeyCode::Escape, KeyCode::KeyE]) {
        menu.0 = None;
    } else if keys.just_pressed(KeyCode::KeyE) {
        let body = sight.at_hand();
        menu.open(body, body.and_then(|body| sight.above(&body)).unwrap_or(sight.screen() / 2.0));
    }
}

fn refresh(
    mut news: MessageReader<News>,
    sight: Sight,
    link: Res<Link>,
    time: Res<Time<Real>>,
    mut menu: ResMut<Menu>,
) {
    let target = menu.target();
    let answers = news.read().filter_map(|news| match &**news {
        Event::Menu(id, verbs) if Some(*id) == target => Some(verbs.clone()),
        _ => None,
    });
    let answer = answers.last();
    let body = sight.frame.bodies.iter().find(|body| Some(body.id) == target);
    let (Some(open), Some(body)) = (&mut menu.0, body) else {
        menu.0 = None;
        return;
    };
    open.content.title = words::name_of(&sight.frame, body);
    open.content.verbs = answer.or(open.content.verbs.take());
    link.with(|replica, _| {
        open.content.fields = replica.entity(body.id).map(|it| words::fields(&it.fields)).unwrap_or_default();
        if open.asked.is_none_or(|asked| time.elapsed() >= asked + REFRESH) {
            open.asked = Some(time.elapsed());
            replica.ask_menu(body.id);
        }
    });
}

fn draw(
    mut commands: Commands,
    menu: Res<Menu>,
    panel: Single<Entity, With<Panel>>,
    mut drawn: Local<Option<Content>>,
) {
    let content = menu.0.as_ref().map(|open| &open.content);
    if content == drawn.as_ref() {
        return;
    }
    *drawn = content.cloned();
    let mut panel = commands.entity(*panel);
    panel.despawn_children();
    let Some(content) = content else { return };
    panel.with_child(theme::text(content.title.clone(), theme::TITLE, theme::ACCENT));
    for (name, value) in &content.fields {
        panel.with_child(theme::field(name, value));
    }
    match content.verbs.as_deref() {
        None => panel.with_child(theme::text("…", theme::SMALL, theme::MUTED)),
        Some([]) => panel.with_child(theme::text("Nothing to do here.", theme::SMALL, theme::MUTED)),
        Some(verbs) => panel.with_children(|panel| {
            verbs.iter().enumerate().for_each(|(index, entry)| spawn_row(panel, index, entry));
        }),
    };
}

fn spawn_row(panel: &mut ChildSpawnerCommands, index: usize, entry: &MenuEntry) {
    let on_offer = entry.refusal.is_none();
    let color = if on_offer { theme::INK } else { theme::MUTED.darker(0.15) };
    let node =
        Node { padding: UiRect::all(px(8)), border_radius: BorderRadius::all(px(6)), ..theme::row(10.0) };
    let mut row = panel.spawn((Row { index, on_offer }, node, Interaction::None, BackgroundColor::DEFAULT));
    if index < DIGITS.len() {
        row.with_child(theme::key((index + 1).to_string(), color));
    }
    row.with_children(|row| {
        let mut lines = row.spawn(Node { flex_direction: FlexDirection::Column, ..default() });
        lines.with_child(theme::text(entry.label.clone(), theme::BODY, color));
        if let Some(reason) = &entry.refusal {
            lines.with_child(theme::text(reason.clone(), theme::SMALL, theme::BAD));
        }
    });
}

fn keep_on_screen(menu: Res<Menu>, sight: Sight, panel: Single<(&mut Node, &ComputedNode), With<Panel>>) {
    const BESIDE: Vec2 = Vec2::new(28.0, -28.0);
    let (mut node, computed) = panel.into_inner();
    let mut placed = Node { display: Display::None, ..node.clone() };
    if let Some(open) = &menu.0 {
        let size = Vec2::new(WIDTH, computed.size().y * computed.inverse_scale_factor());
        let at = sight.fitted(open.at + BESIDE, size);
        placed = Node { display: Display::Flex, left: px(at.x), top: px(at.y), ..placed };
    }
    node.set_if_neq(placed);
}

fn shade_rows(mut rows: Query<(&Row, &Interaction, &mut BackgroundColor)>) {
    for (row, interaction, mut background) in &mut rows {
        background.set_if_neq(BackgroundColor(match interaction {
            _ if !row.on_offer => Color::NONE,
            Interaction::None => ROW,
            Interaction::Hovered | Interaction::Pressed => ROW_HOVERED,
        }));
    }
}
