//! What the replica knows, copied out once a frame so that its thread never waits for the renderer.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use dee_client_protocol::message::Overlay;
use dee_geometry::terrain::Land;
use dee_model::body::{Medium, Stance};
use dee_model::catalog::{self, BodyKind, Catalog, EntityType, Setting, Shape};
use dee_model::ids::{EntityId, TypeId};
use dee_model::input::Control;
use dee_model::look::Visual;
use dee_model::mount::{MAX_MOUNT_DEPTH, Mount};
use dee_model::sky::{DayClock, WorldLook};
use dee_model::space::{Bounds, Pose, Vector};
use dee_model::time::Time;
use dee_model::value::Value;
use dee_model::weapon::{Signal, SignalKind};
use dee_replica::{ConnectionState, Event, Replica};
use glam::Vec3;
use rustc_hash::FxHashMap;

use crate::transform::{Transform, narrow, widen};

/// The origin moves in whole steps of this, so that repeating patterns stay where they are.
const ORIGIN_STEP_M: f64 = 64.0;
/// A world whose day stands still at this hour, as it does by default, has its sun where its atmosphere says.
const USUAL_HOUR: f64 = 9.0;

/// An entity in view, where it is drawn this frame.
#[derive(Clone, Copy)]
pub struct Body {
    pub id: EntityId,
    pub entity_type: TypeId,
    pub pose: Pose,
    pub stance: Stance,
    /// Changes whenever anything but its pose and its stance does.
    pub revision: u64,
    /// The furthest that any of its shape is from its position.
    pub reach_m: f64,
}

impl Body {
    /// One of a frame's [extras](Frame::extras).
    pub fn extra(id: EntityId, entity_type: TypeId, pose: Pose) -> Self {
        Self { id, entity_type, pose, stance: Stance::default(), revision: 0, reach_m: 0.0 }
    }

    pub fn is_extra(&self) -> bool {
        self.revision == 0
    }

    fn is_near_ray(&self, from: Vector, direction: Vector, max_m: f64) -> bool {
        let offset = self.pose.position - from;
        let aside = offset - direction * offset.dot(&direction).clamp(0.0, max_m);
        aside.norm_squared() <= self.reach_m * self.reach_m
    }
}

#[derive(Default)]
pub struct Frame {
    /// The time since the client started.
    pub elapsed: Duration,
    /// The time since the last frame.
    pub delta_s: f32,
    /// What has happened since the last frame.
    pub events: Vec<Event>,
    pub connection: ConnectionState,
    pub name: String,
    /// The instant on the cluster clock that is being drawn.
    pub now: Time,
    pub catalog: Arc<Catalog>,
    pub world: Option<catalog::World>,
    pub world_look: WorldLook,
    pub land: Option<Land>,
    /// Where the land differs from the last frame's.
    pub land_changes: Vec<Bounds>,
    pub bodies: Vec<Body>,
    /// What each of `bodies` that is seated or attached is on.
    pub mounts: FxHashMap<EntityId, Mount>,
    /// What this client alone draws in this frame, as if it were entities: shots in flight, and previews.
    pub extras: Vec<Body>,
    pub avatar: Option<Body>,
    /// What the avatar's inputs move.
    pub control: Control,
    /// The vehicle or the mount that the avatar steers.
    pub steered: Option<Body>,
    pub avatar_fields: BTreeMap<String, Value>,
    /// Whether the avatar has something to fire.
    pub armed: bool,
    pub overlay: Option<Overlay>,
    /// The point of the world that the renderer, which has only 32 bits, takes as zero.
    pub origin: Vector,
    /// The box round what is drawn of each entity, in its own frame.
    pub extents: FxHashMap<EntityId, (Vec3, Vec3)>,
    /// The last emote of each entity in view that has made one, and when that began.
    pub emotes: FxHashMap<EntityId, (String, Time)>,
    /// Those of `bodies` that may have a name, a bar or speech over them. Most scenery has none.
    pub tagged: Vec<Body>,
    /// Those of `bodies` that are sensors full of water.
    pub pools: Vec<Body>,
    types: FxHashMap<TypeId, TypeSummary>,
}

/// What every frame needs of each entity's type.
struct TypeSummary {
    /// That of its shape, if it has one.
    reach_m: Option<f64>,
    may_have_tag: bool,
    is_sensor: bool,
}

impl TypeSummary {
    fn of(entity_type: &EntityType) -> Self {
        let may_have_tag = |it: &Visual| it.tag || !it.hud.is_empty() || !it.emotes.is_empty();
        Self {
            reach_m: reach_m(entity_type),
            may_have_tag: entity_type.visual.as_ref().is_some_and(may_have_tag),
            is_sensor: entity_type.dynamic.as_ref().is_some_and(|it| it.kind == BodyKind::Sensor),
        }
    }
}

impl Frame {
    /// Starts a frame, whether or not there is a replica to [read](Self::read).
    pub fn begin(&mut self, elapsed: Duration) {
        self.delta_s = elapsed.saturating_sub(self.elapsed).as_secs_f32();
        self.elapsed = elapsed;
        self.events.clear();
        self.extras.clear();
        self.land_changes.clear();
    }

    /// Drops everything of the world that has been left.
    pub fn forget(&mut self) {
        *self = Self { elapsed: self.elapsed, delta_s: self.delta_s, ..Self::default() };
    }

    /// Takes the replica's events, and copies what is in its view. `now` is on the replica's clock.
    pub fn read(&mut self, replica: &mut Replica, now: Time, connection: ConnectionState) {
        self.connection = connection;
        self.events.extend(std::iter::from_fn(|| replica.poll_event()));
        replica.name().clone_into(&mut self.name);
        if !Arc::ptr_eq(&self.catalog, replica.catalog()) {
            self.catalog = replica.catalog().clone();
            self.types = self.catalog.types.iter().map(|(&id, it)| (id, TypeSummary::of(it))).collect();
        }
        self.now = replica.render_time(now);
        self.armed = replica.personal().weapon.is_some();
        self.read_land(replica);
        self.world = replica.world().cloned();
        if self.world_look != *replica.world_look() {
            self.world_look = replica.world_look().clone();
        }
        if self.overlay.as_ref() != replica.overlay() {
            self.overlay = replica.overlay().cloned();
        }
        self.read_bodies(replica, now);
        for event in &self.events {
            if let Event::Signal(Signal { source, time, kind: SignalKind::Emote(name), .. }) = event {
                self.emotes.insert(*source, (name.clone(), *time));
            }
        }
        self.emotes.retain(|id, _| replica.entity(*id).is_some());
        if let Some(fields) = replica.avatar().and_then(|id| replica.fields(id, now)) {
            self.avatar_fields = fields.into_iter().collect();
        }
        if let Some(avatar) = self.avatar {
            self.follow(avatar.pose.position);
        }
    }

    /// Call it while `world` is still the last frame's.
    fn read_land(&mut self, replica: &Replica) {
        const EVERYWHERE: Bounds = Bounds {
            min: Vector::new(f64::NEG_INFINITY, f64::NEG_INFINITY, f64::NEG_INFINITY),
            max: Vector::new(f64::INFINITY, f64::INFINITY, f64::INFINITY),
        };
        let is_same_world = self.world.as_ref().map(|it| it.id) == replica.world().map(|it| it.id);
        let seen = self.land.as_ref().filter(|_| is_same_world).map(Land::revision);
        if seen != replica.land().map(Land::revision) || !is_same_world {
            let changes = seen.and_then(|revision| replica.land_changes(revision));
            self.land_changes.extend(changes.unwrap_or_else(|| vec![EVERYWHERE]));
            self.land = replica.land().cloned();
        }
    }

    fn read_bodies(&mut self, replica: &Replica, now: Time) {
        let avatar = replica.avatar();
        self.bodies.clear();
        self.tagged.clear();
        self.pools.clear();
        self.mounts
            .retain(|&id, mount| replica.entity(id).is_some_and(|it| it.mount.as_ref() == Some(mount)));
        self.bodies.extend(replica.entities().filter_map(|(id, entity)| {
            let is_special = Some(id) == avatar || replica.is_drawn_specially(id);
            let pose = if is_special { replica.drawn(id, now)? } else { entity.pose_at(self.now) };
            let drawn =
                || self.extents.get(&id).map_or(0.0, |(min, max)| min.abs().max(max.abs()).length().into());
            let summary = self.types.get(&entity.entity_type)?;
            let reach_m = summary.reach_m.unwrap_or_else(drawn);
            let stance = if is_special { replica.stance(id) } else { entity.stance_at(self.now) };
            let revision = entity.revision;
            let body = Body { id, entity_type: entity.entity_type, pose, stance, revision, reach_m };
            if let Some(mount) = &entity.mount {
                self.mounts.entry(id).or_insert_with(|| mount.clone());
            }
            if summary.is_sensor && is_water(entity, &self.catalog) {
                self.pools.push(body);
            }
            if summary.may_have_tag || entity.visual_state.is_some() {
                self.tagged.push(body);
            }
            Some(body)
        }));
        self.avatar = avatar.and_then(|id| self.body(id)).copied();
        self.control = replica.control();
        self.steered = if let Control::Steers(id) = self.control { self.body(id).copied() } else { None };
    }

    /// Searches every body in view.
    pub fn body(&self, id: EntityId) -> Option<&Body> {
        self.bodies.iter().find(|body| body.id == id)
    }

    pub fn type_of(&self, body: &Body) -> Option<&EntityType> {
        self.catalog.types.get(&body.entity_type)
    }

    pub fn kind_of(&self, body: &Body) -> Option<BodyKind> {
        Some(self.type_of(body)?.dynamic.as_ref()?.kind)
    }

    pub fn is_avatar(&self, id: EntityId) -> bool {
        self.avatar.is_some_and(|avatar| avatar.id == id)
    }

    /// A body's collision shape in the modes that it is in.
    pub fn shape_of(&self, body: &Body) -> Option<&Shape> {
        Some(self.type_of(body)?.dynamic.as_ref()?.shape_in(body.stance.modes))
    }

    /// What an entity is on, then what that is on, and so on.
    pub fn carriers_of(&self, id: EntityId) -> impl Iterator<Item = EntityId> {
        let carrier = |id: &EntityId| self.mounts.get(id).map(|mount| mount.carrier);
        std::iter::successors(carrier(&id), carrier).take(MAX_MOUNT_DEPTH)
    }

    /// Whether two entities are the same, or move as one because of seats and attachments.
    pub fn rides_with(&self, one: EntityId, other: EntityId) -> bool {
        let lowest = |id| self.carriers_of(id).last().unwrap_or(id);
        lowest(one) == lowest(other)
    }

    /// The height of the land or of the flat floor, if the world has either.
    pub fn ground_height(&self, x: f64, z: f64) -> Option<f64> {
        let floor = || self.world.as_ref().is_some_and(|world| world.ground).then_some(0.0);
        self.land.as_ref().map(|land| land.height(x, z)).or_else(floor)
    }

    /// How far along a ray it meets the land or the flat floor.
    pub fn cast_at_ground(&self, (from, direction): (Vector, Vector), max_m: f64) -> Option<f64> {
        match &self.land {
            Some(land) => land.cast_ray(from, direction, max_m).map(|(metres, _)| metres),
            None if self.world.as_ref()?.ground => {
                Some(from.y / -direction.y).filter(|metres| (0.0..max_m).contains(metres))
            }
            None => None,
        }
    }

    /// The time of day, if that decides where the sun is.
    pub fn hour(&self) -> Option<f64> {
        let (world, told) = (self.world.as_ref()?, self.world_look.clock);
        let clock = if told == DayClock::default() {
            DayClock { at: self.now, hour: world.start_hour }
        } else {
            told
        };
        (world.day_length.is_some() || clock.hour != USUAL_HOUR)
            .then(|| clock.hour(self.now, world.day_length))
    }

    /// How far the world's look has blended from its previous one, from 0 to 1.
    pub fn look_share(&self) -> f32 {
        let WorldLook { began, seconds, .. } = self.world_look;
        if seconds > 0.0 { (self.now.seconds_after(began) / seconds).clamp(0.0, 1.0) as f32 } else { 1.0 }
    }

    /// Keeps the origin near a position.
    fn follow(&mut self, position: Vector) {
        if (position - self.origin).amax() > ORIGIN_STEP_M {
            self.origin = position.map(|metres| (metres / ORIGIN_STEP_M).round() * ORIGIN_STEP_M);
        }
    }

    /// A position in the world, as the renderer has it.
    pub fn local(&self, position: Vector) -> Vec3 {
        narrow(position - self.origin)
    }

    /// A position of the renderer's, in the world.
    pub fn global(&self, position: Vec3) -> Vector {
        widen(position) + self.origin
    }

    pub fn transform(&self, pose: &Pose) -> Transform {
        Transform::from_pose(&Pose { position: pose.position - self.origin, ..*pose })
    }

    /// The point just over the middle of what is drawn of a body.
    pub fn top_of(&self, body: &Body) -> Vector {
        let Some(&(min, max)) = self.extents.get(&body.id) else { return body.pose.position };
        let half = body.pose.rotation.to_rotation_matrix().matrix().abs() * widen(max - min) / 2.0;
        body.pose.position + body.pose.rotation * widen(min.midpoint(max)) + Vector::y() * half.y
    }

    /// How far along a ray it meets what is seen of a body: as much of its shape as is in the box round what is
    /// drawn, or that whole box if it has no shape.
    pub fn cast_ray(&self, body: &Body, from: Vector, direction: Vector, max_m: f64) -> Option<f64> {
        const MARGIN_M: f32 = 0.02;
        if !body.is_near_ray(from, direction, max_m) {
            return None;
        }
        let cast = |shape: &Shape, pose: &Pose| dee_geometry::cast_ray(shape, pose, from, direction, max_m);
        let solid = solid_of(self.type_of(body)?).map(|shape| cast(shape, &body.pose));
        let drawn = self.extents.get(&body.id).map(|&(min, max)| {
            let pose = body.pose.then(&Pose { position: widen(min.midpoint(max)), ..Pose::default() });
            cast(&Shape::Box { size: widen(max - min + MARGIN_M) }, &pose)
        });
        solid.into_iter().chain(drawn).reduce(|a, b| Some(a?.max(b?)))?
    }

    /// How far along a ray it meets the ground or a body that `stops` it, and which body that is.
    pub fn first_hit(
        &self,
        ray: (Vector, Vector),
        max_m: f64,
        stops: impl Fn(&Body) -> bool,
    ) -> Option<(f64, Option<Body>)> {
        self.first_met(ray, max_m, |body, max_m| {
            self.cast_ray(body, ray.0, ray.1, max_m).filter(|_| stops(body))
        })
    }

    /// Like [`Self::first_hit`], against bodies' collision shapes and not what is drawn.
    pub fn first_solid(
        &self,
        ray: (Vector, Vector),
        max_m: f64,
        stops: impl Fn(&Body) -> bool,
    ) -> Option<f64> {
        let cast = |body: &Body, max_m| {
            let body = Some(body).filter(|body| body.is_near_ray(ray.0, ray.1, max_m) && stops(body))?;
            dee_geometry::cast_ray(self.shape_of(body)?, &body.pose, ray.0, ray.1, max_m)
        };
        self.first_met(ray, max_m, cast).map(|(metres, _)| metres)
    }

    fn first_met(
        &self,
        ray: (Vector, Vector),
        max_m: f64,
        cast: impl Fn(&Body, f64) -> Option<f64>,
    ) -> Option<(f64, Option<Body>)> {
        let ground_m = self.cast_at_ground(ray, max_m);
        self.bodies.iter().fold(ground_m.map(|metres| (metres, None)), |first, body| {
            cast(body, first.map_or(max_m, |(metres, _)| metres))
                .map(|metres| (metres, Some(*body)))
                .or(first)
        })
    }
}

/// Whether a sensor is full of water, by its type or by a setting of its own.
fn is_water(entity: &dee_replica::Entity, catalog: &Catalog) -> bool {
    let own = entity.overrides.iter().rev().find_map(|setting| match setting {
        Setting::Medium(medium) => Some(*medium),
        _ => None,
    });
    let declared = || catalog.types.get(&entity.entity_type)?.dynamic.as_ref()?.effect.medium;
    own.unwrap_or_else(declared) == Some(Medium::Water)
}

/// The shape that rays meet. A model is taken to fill its body's shape.
fn solid_of(entity_type: &EntityType) -> Option<&Shape> {
    entity_type.drawn_shape().or(entity_type.shape())
}

fn reach_m(entity_type: &EntityType) -> Option<f64> {
    entity_type.drawn_shape().into_iter().chain(entity_type.shape()).map(Shape::reach).reduce(f64::max)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn creeping_1000_km_from_the_origin_is_drawn_in_even_steps() {
        let (mut frame, step) = (Frame::default(), Vector::new(0.1 / 60.0, 0.0, 0.0));
        let mut position = Vector::new(1e6, 1.0, -1e6);
        for _ in 0..60_000 {
            frame.follow(position);
            let drawn = frame.local(position + step) - frame.local(position);
            assert!(drawn.distance(narrow(step)) < 1e-5, "{drawn} at {position}");
            position += step;
        }
    }
}
