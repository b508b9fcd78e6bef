//! Which entity the player means: the one under the cursor, or the nearest that has verbs.

use bevy::ecs::system::SystemParam;
use bevy::prelude::*;
use bevy::window::{CursorIcon, SystemCursorIcon};
use dee_protocol::ids::EntityId;

use crate::Stage;
use crate::frame::{Body, Frame, widen};
use crate::ui::menu::Menu;
use crate::ui::{theme, words};

/// How near something must be for the interact key to offer it: the range that a verb has by default.
const AT_HAND_M: f64 = 3.0;

/// The entity that is lit up, because a click or the interact key would open its menu, or has.
#[derive(Resource, Default)]
pub(crate) struct Pointed(pub(crate) Option<EntityId>);

/// The name that floats by that entity.
#[derive(Component)]
struct Tag;

/// Goes between the screen and the world.
#[derive(SystemParam)]
pub(crate) struct Sight<'w, 's> {
    pub(crate) frame: Res<'w, Frame>,
    camera: Single<'w, 's, (&'static Camera, &'static Transform)>,
    scale: Res<'w, UiScale>,
}

impl Sight<'_, '_> {
    /// The entity at a point of the screen, if it has anything to show.
    pub(crate) fn under(&self, cursor: Vec2) -> Option<Body> {
        let (frame, (camera, &transform)) = (&self.frame, *self.camera);
        let ray = camera.viewport_to_world(&transform.into(), cursor).ok()?;
        let (from, direction) = (frame.global(ray.origin), widen(*ray.direction).normalize());
        let answers = |body: &Body| {
            let has_fields = |fields: bool| fields && !frame.is_avatar(body.id);
            frame.type_of(body).is_some_and(|it| !it.verbs.is_empty() || has_fields(it.has_visible_fields))
        };
        let is_opaque = |body: &Body| {
            let visual = frame.type_of(body).and_then(|entity_type| entity_type.visual.as_ref());
            visual.is_some_and(|visual| visual.look.color.is_none_or(|color| color[3] == u8::MAX))
                && !frame.is_avatar(body.id)
        };
        let solid = frame.bodies.iter().filter(|body| answers(body) || is_opaque(body));
        let hits = solid.filter_map(|body| Some((frame.cast_ray(body, from, direction, 1e5)?, *body)));
        nearest(hits).filter(answers)
    }

    /// The nearest entity with verbs, other than the avatar, if one is within reach.
    pub(crate) fn at_hand(&self) -> Option<Body> {
        let from = self.frame.avatar?.pose.position;
        nearest(self.frame.bodies.iter().filter(|body| !self.frame.is_avatar(body.id)).filter_map(|body| {
            let shape = self.frame.type_of(body).filter(|it| !it.verbs.is_empty())?.drawn_shape()?;
            // Other players often have verbs that only they can use.
            if body.entity_type == self.frame.avatar?.entity_type {
                return None;
            }
            let distance_m = (dee_geometry::nearest_point(shape, &body.pose, from) - from).norm();
            (distance_m <= AT_HAND_M).then_some((distance_m, *body))
        }))
    }

    /// The point just above an entity, in the interface's units, if it is in front of the camera.
    pub(crate) fn above(&self, body: &Body) -> Option<Vec2> {
        let (camera, &transform) = *self.camera;
        let mut top = body.pose.position;
        top.y = self.frame.type_of(body)?.bounds(&body.pose).max.y.min(top.y + 1.0);
        camera.world_to_viewport(&transform.into(), self.frame.local(top)).ok().map(|at| self.in_ui(at))
    }

    pub(crate) fn in_ui(&self, pixels: Vec2) -> Vec2 {
        pixels / self.scale.0
    }

    /// The nearest place to `corner` at which a panel of this size is all on screen.
    pub(crate) fn fitted(&self, corner: Vec2, size: Vec2) -> Vec2 {
        corner.min(self.screen() - size - theme::MARGIN).max(Vec2::splat(theme::MARGIN))
    }

    /// The size of the screen, in the interface's units.
    pub(crate) fn screen(&self) -> Vec2 {
        self.in_ui(self.camera.0.logical_viewport_size().unwrap_or_default())
    }
}

fn nearest(bodies: impl Iterator<Item = (f64, Body)>) -> Option<Body> {
    bodies.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, body)| body)
}

pub(crate) fn plugin(app: &mut App) {
    app.init_resource::<Pointed>()
        .add_systems(Startup, spawn_tag)
        .add_systems(Update, point.in_set(Stage::Point));
}

fn spawn_tag(mut commands: Commands) {
    commands.spawn((
        Tag,
        theme::text("", theme::BODY, theme::INK),
        theme::panel(Node {
            position_type: PositionType::Absolute,
            padding: UiRect::axes(px(10), px(5)),
            ..default()
        }),
        TextLayout::no_wrap(),
        Visibility::Hidden,
    ));
}

fn point(
    mut commands: Commands,
    sight: Sight,
    menu: Res<Menu>,
    window: Option<Single<(Entity, &Window, Option<&CursorIcon>)>>,
    tag: Single<(&mut Text, &mut Node, &ComputedNode, &mut Visibility), With<Tag>>,
    mut pointed: ResMut<Pointed>,
) {
    let hovered = window.as_ref().and_then(|window| sight.under(window.1.cursor_position()?));
    if let Some((window, _, icon)) = window.map(Single::into_inner) {
        let wanted =
            CursorIcon::from(hovered.map_or(SystemCursorIcon::Default, |_| SystemCursorIcon::Pointer));
        if icon != Some(&wanted) {
            commands.entity(window).insert(wanted);
        }
    }
    let at_hand = sight.at_hand();
    let tagged = hovered.or(at_hand).filter(|_| menu.target().is_none());
    pointed.0 = menu.target().or(tagged.map(|body| body.id));

    let (mut text, mut node, computed, mut visibility) = tag.into_inner();
    let place = tagged.and_then(|body| sight.above(&body));
    visibility.set_if_neq(if place.is_some() { Visibility::Visible } else { Visibility::Hidden });
    if let (Some(body), Some(place)) = (tagged, place) {
        let how = if at_hand.is_some_and(|near| near.id == body.id) { "click or E" } else { "click" };
        text.set_if_neq(Text(format!("{}  ·  {how}", words::name_of(&sight.frame, &body))));
        let size = computed.size() * computed.inverse_scale_factor();
        let corner = sight.fitted(place - size * Vec2::new(0.5, 1.3), size);
        (node.left, node.top) = (px(corner.x), px(corner.y));
    }
}
