//! Which entity the player means: the one under the cursor, or the nearest that has verbs.

use dee_model::catalog::EntityType;
use dee_model::ids::EntityId;
use dee_model::interface::Range;
use dee_model::space::Vector;
use glam::Vec2;

use crate::camera::{Camera, DISTANCE_RANGE_M};
use crate::frame::{Body, Frame};
use crate::input::{Device, Input};

/// How near something must be for the interact key to offer it: the range that a verb has by default.
const REACH_M: f64 = 3.0;
const FURTHEST_POINTED_M: f64 = 1000.0;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Candidates {
    hovered: Option<EntityId>,
    in_reach: Option<EntityId>,
    carrier: Option<EntityId>,
    /// Whether the player points with the crosshair. Unlike a cursor, that is never over something by accident.
    is_aimed: bool,
}

impl Candidates {
    /// `carrier` is what the avatar sits on. It is always near and in sight, so it is never lit up.
    pub fn find(picker: Picker, input: &Input, carrier: Option<EntityId>) -> Self {
        let (aim, focus) = (input.aim(), input.focus());
        let hovered = aim.at.filter(|_| !focus.hovering).and_then(|at| picker.under(at, false));
        let has_verbs = |id: &EntityId| {
            picker
                .frame
                .body(*id)
                .and_then(|body| picker.frame.type_of(body))
                .is_some_and(has_verbs_for_others)
        };
        let (hovered, carrier) = (hovered.filter(|&id| Some(id) != carrier), carrier.filter(has_verbs));
        // A rider must be able to reach the verb that gets them off, whatever they stop beside.
        let in_reach = if carrier.is_some() { None } else { picker.in_reach() };
        // A gamepad cannot click, so its crosshair is a rider's only way to anything else.
        let is_aimed = aim.centred && (carrier.is_none() || input.device() == Device::Pad);
        Self { hovered, in_reach, carrier, is_aimed }
    }

    /// What the avatar sits on, if that has verbs. The interact key then opens it.
    pub fn carrier(&self) -> Option<EntityId> {
        self.carrier
    }

    /// What is under the cursor or the crosshair.
    pub fn hovered(&self) -> Option<EntityId> {
        self.hovered
    }

    /// What a hotkey acts on.
    pub fn targeted(&self) -> Option<EntityId> {
        self.hovered.or(self.in_reach)
    }

    /// What the interact key opens.
    pub fn usable(&self) -> Option<EntityId> {
        if self.is_aimed { self.targeted() } else { self.in_reach }
    }
}

/// Converts between points on the screen and things in the world.
#[derive(Clone, Copy)]
pub struct Picker<'a> {
    pub frame: &'a Frame,
    pub camera: &'a Camera,
}

fn has_verbs_for_others(entity_type: &EntityType) -> bool {
    let mut verbs = entity_type.verbs.iter().filter(|verb| !verb.hidden || verb.key.is_some());
    verbs.any(|verb| matches!(verb.range, Range::Within(_) | Range::Any))
}

fn is_opaque(entity_type: &EntityType) -> bool {
    entity_type.visual.as_ref().is_some_and(|it| it.look.color.is_none_or(|color| color[3] == u8::MAX))
}

impl Picker<'_> {
    /// The entity at a point of the screen, if it has verbs or visible fields. One behind the avatar can be picked.
    pub fn under(&self, cursor: Vec2, or_avatar: bool) -> Option<EntityId> {
        let (frame, ray) = (self.frame, self.camera.ray(self.frame, cursor)?);
        let avatar = frame.avatar?;
        let answers = |body: &Body| {
            body.entity_type == avatar.entity_type
                || frame.type_of(body).is_some_and(|it| it.has_visible_fields || has_verbs_for_others(it))
        };
        let stops = |body: &Body| {
            body.id != avatar.id && (answers(body) || frame.type_of(body).is_some_and(is_opaque))
        };
        // Following the ray over land beyond every entity would only take time.
        let in_view_m = frame.world.as_ref()?.view_distance * 2.0 + f64::from(DISTANCE_RANGE_M.1);
        let hit = frame.first_hit(ray, in_view_m.min(FURTHEST_POINTED_M), stops);
        let is_on_avatar = || {
            let reach_m = hit.map_or(FURTHEST_POINTED_M, |(metres, _)| metres);
            or_avatar
                && !self.camera.is_inside_avatar()
                && frame.cast_ray(&avatar, ray.0, ray.1, reach_m).is_some()
        };
        hit.and_then(|(_, body)| body)
            .filter(answers)
            .or(is_on_avatar().then_some(avatar))
            .map(|body| body.id)
    }

    /// The point of the ground, or of something that stands on it, at a point of the screen.
    pub fn place_under(&self, cursor: Vec2) -> Option<Vector> {
        let (frame, ray) = (self.frame, self.camera.ray(self.frame, cursor)?);
        let stops = |body: &Body| frame.type_of(body).is_some_and(|it| it.is_scenery() && is_opaque(it));
        Some(ray.0 + ray.1 * frame.first_hit(ray, FURTHEST_POINTED_M, stops)?.0)
    }

    /// The nearest entity with verbs, if one is within reach. Players come last, since they crowd round things.
    fn in_reach(&self) -> Option<EntityId> {
        let (frame, avatar) = (self.frame, self.frame.avatar?);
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

    pub fn eye(&self) -> Vector {
        self.camera.eye(self.frame)
    }

    /// Where a point of the world is drawn, if it is in front of the camera.
    pub fn project(&self, point: Vector) -> Option<Vec2> {
        self.camera.project(self.frame, point)
    }

    /// The size of the viewport.
    pub fn screen(&self) -> Vec2 {
        self.camera.viewport()
    }

    pub fn is_inside_avatar(&self) -> bool {
        self.camera.is_inside_avatar()
    }

    pub fn is_editing(&self) -> bool {
        self.camera.is_flying()
    }
}
