//! Which entity the player means: the one under the cursor, or the nearest that has verbs.

use bevy::ecs::system::SystemParam;
use bevy::prelude::*;
use bevy::window::{CursorIcon, SystemCursorIcon};
use dee_model::catalog::EntityType;
use dee_model::ids::EntityId;
use dee_model::interface::Range;
use dee_model::space::Vector;

use super::game_ui::{GameUi, Modal};
use super::painter::UiTree;
use crate::camera::Orbit;
use crate::frame::{Body, Frame, widen};
use crate::highlight::Pointed;
use crate::input::{Aim, Focus};

/// How near something must be for the interact key to offer it: the range that a verb has by default.
const REACH_M: f64 = 3.0;
const FURTHEST_POINTED_M: f64 = 1000.0;

#[derive(Resource, Default)]
pub(super) struct Candidates {
    hovered: Option<EntityId>,
    in_reach: Option<EntityId>,
    /// Whether the player points with the crosshair. Unlike a cursor, that is never over something by accident.
    is_aimed: bool,
}

impl Candidates {
    /// What a hotkey acts on.
    pub(super) fn targeted(&self) -> Option<EntityId> {
        self.hovered.or(self.in_reach)
    }

    /// What the interact key opens.
    pub(super) fn usable(&self) -> Option<EntityId> {
        if self.is_aimed { self.targeted() } else { self.in_reach }
    }
}

/// Converts between points on the screen and things in the world.
#[derive(SystemParam)]
pub(super) struct Picker<'w, 's> {
    pub(super) frame: Res<'w, Frame>,
    camera: Single<'w, 's, (&'static Camera, &'static Transform)>,
    scale: Res<'w, UiScale>,
    orbit: Res<'w, Orbit>,
}

fn has_verbs_for_others(entity_type: &EntityType) -> bool {
    let mut verbs = entity_type.verbs.iter().filter(|verb| !verb.hidden || verb.key.is_some());
    verbs.any(|verb| matches!(verb.range, Range::Within(_) | Range::Any))
}

fn is_opaque(entity_type: &EntityType) -> bool {
    entity_type.visual.as_ref().is_some_and(|it| it.look.color.is_none_or(|color| color[3] == u8::MAX))
}

impl Picker<'_, '_> {
    fn ray(&self, cursor: Vec2) -> Option<(Vector, Vector)> {
        let ray = self.camera.0.viewport_to_world(&(*self.camera.1).into(), cursor).ok()?;
        Some((self.frame.global(ray.origin), widen(*ray.direction).normalize()))
    }

    /// The entity at a point of the screen, if it has verbs or visible fields. One behind the avatar can be picked.
    pub(super) fn under(&self, cursor: Vec2, or_avatar: bool) -> Option<EntityId> {
        let (frame, ray) = (&self.frame, self.ray(cursor)?);
        let avatar = frame.avatar?;
        let answers = |body: &Body| {
            body.entity_type == avatar.entity_type
                || frame.type_of(body).is_some_and(|it| it.has_visible_fields || has_verbs_for_others(it))
        };
        let stops = |body: &Body| {
            body.id != avatar.id && (answers(body) || frame.type_of(body).is_some_and(is_opaque))
        };
        let hit = frame.first_hit(ray, FURTHEST_POINTED_M, stops);
        let is_on_avatar = || {
            let reach_m = hit.map_or(FURTHEST_POINTED_M, |(metres, _)| metres);
            or_avatar
                && !self.orbit.is_inside_avatar()
                && frame.cast_ray(&avatar, ray.0, ray.1, reach_m).is_some()
        };
        hit.and_then(|(_, body)| body)
            .filter(answers)
            .or(is_on_avatar().then_some(avatar))
            .map(|body| body.id)
    }

    /// The point of the ground, or of something that stands on it, at a point of the screen.
    pub(super) fn place_under(&self, cursor: Vec2) -> Option<Vector> {
        let (frame, ray) = (&self.frame, self.ray(cursor)?);
        let stops = |body: &Body| frame.type_of(body).is_some_and(|it| it.is_scenery() && is_opaque(it));
        Some(ray.0 + ray.1 * frame.first_hit(ray, FURTHEST_POINTED_M, stops)?.0)
    }

    /// The nearest entity with verbs, if one is within reach. Players come last, since they crowd round things.
    fn in_reach(&self) -> Option<EntityId> {
        let (frame, avatar) = (&self.frame, self.frame.avatar?);
        let from = avatar.pose.position;
        let is_near = |body: &&Body| (body.pose.position - from).norm() <= REACH_M + body.reach_m;
        let near =
            frame.bodies.iter().filter(is_near).filter(|body| body.id != avatar.id).filter_map(|body| {
                let shape = frame.type_of(body).filter(|it| has_verbs_for_others(it))?.drawn_shape()?;
                let distance_m = (dee_geometry::nearest_point(shape, &body.pose, from) - from).norm();
                let rank = distance_m + if body.entity_type == avatar.entity_type { REACH_M } else { 0.0 };
                (distance_m <= REACH_M).then_some((rank, body.id))
            });
        near.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, id)| id)
    }

    pub(super) fn eye(&self) -> Vector {
        self.frame.global(self.camera.1.translation)
    }

    /// Where a point of the world is drawn, in the interface's units, if it is in front of the camera.
    pub(super) fn project(&self, point: Vector) -> Option<Vec2> {
        let pixels = self.camera.0.world_to_viewport(&(*self.camera.1).into(), self.frame.local(point));
        pixels.ok().map(|at| self.in_ui(at))
    }

    pub(super) fn in_ui(&self, pixels: Vec2) -> Vec2 {
        pixels / self.scale.0
    }

    /// The size of the screen, in the interface's units.
    pub(super) fn screen(&self) -> Vec2 {
        self.in_ui(self.camera.0.logical_viewport_size().unwrap_or_default())
    }

    pub(super) fn is_inside_avatar(&self) -> bool {
        self.orbit.is_inside_avatar()
    }

    pub(super) fn is_editing(&self) -> bool {
        self.orbit.flying.is_some()
    }
}

pub(super) fn point(
    mut commands: Commands,
    picker: Picker,
    (game_ui, tree, aim, focus): (Res<GameUi>, Res<UiTree>, Res<Aim>, Res<Focus>),
    window: Query<(Entity, Option<&CursorIcon>), With<Window>>,
    (mut pointed, mut candidates): (ResMut<Pointed>, ResMut<Candidates>),
) {
    let is_free = game_ui.modal.is_none() && !picker.is_editing();
    let hovered = aim.at.filter(|_| is_free && !focus.hovering).and_then(|at| picker.under(at, false));
    let in_reach = is_free.then(|| picker.in_reach()).flatten();
    *candidates = Candidates { hovered, in_reach, is_aimed: aim.centred };
    pointed.0 = match &game_ui.modal {
        Some(Modal::Pie(pie)) => pie.target,
        _ => candidates.targeted(),
    };
    let Ok((window, icon)) = window.single() else { return };
    let wanted = CursorIcon::from(match () {
        () if focus.hovering && tree.focused_action.is_some() => SystemCursorIcon::Pointer,
        () if focus.hovering => SystemCursorIcon::Default,
        () if game_ui.is_picking() || (picker.frame.armed && !focus.menu) => SystemCursorIcon::Crosshair,
        () if hovered.is_some() => SystemCursorIcon::Pointer,
        () => SystemCursorIcon::Default,
    });
    if icon != Some(&wanted) {
        commands.entity(window).insert(wanted);
    }
}
