//! What the replica knows, copied out once a frame so that its thread never waits for the renderer.

use std::collections::BTreeMap;
use std::sync::Arc;

use bevy::prelude::*;
use dee_protocol::catalog::{self, Catalog, EntityType, Kind};
use dee_protocol::client::Overlay;
use dee_protocol::ids::{EntityId, TypeId};
use dee_protocol::space::{Pose, Vector};
use dee_protocol::value::Value;
use dee_replica::{Driver, LinkState};

/// The origin moves in whole steps of this, so that repeating patterns stay where they are.
const ORIGIN_STEP_M: f64 = 64.0;

/// The connection to the world.
#[derive(Resource, Deref)]
pub(crate) struct Link(pub(crate) Arc<Driver>);

/// Something that the replica has to tell the player.
#[derive(Message, Deref)]
pub(crate) struct News(dee_replica::Event);

/// An entity in view, where it is drawn this frame.
#[derive(Clone, Copy)]
pub(crate) struct Body {
    pub(crate) id: EntityId,
    pub(crate) entity_type: TypeId,
    pub(crate) pose: Pose,
}

#[derive(Resource, Default)]
pub(crate) struct Frame {
    pub(crate) link: LinkState,
    pub(crate) name: String,
    pub(crate) catalog: Arc<Catalog>,
    pub(crate) world: Option<catalog::World>,
    pub(crate) bodies: Vec<Body>,
    pub(crate) avatar: Option<Body>,
    pub(crate) avatar_fields: BTreeMap<String, Value>,
    pub(crate) overlay: Option<Overlay>,
    /// The point of the world that the renderer, which has only 32 bits, takes as zero.
    origin: Vector,
}

impl Frame {
    pub(crate) fn type_of(&self, body: &Body) -> Option<&EntityType> {
        self.catalog.types.get(&body.entity_type)
    }

    pub(crate) fn kind_of(&self, body: &Body) -> Option<Kind> {
        Some(self.type_of(body)?.dynamic.as_ref()?.kind)
    }

    pub(crate) fn is_avatar(&self, id: EntityId) -> bool {
        self.avatar.is_some_and(|avatar| avatar.id == id)
    }

    /// A position in the world, as the renderer has it.
    pub(crate) fn local(&self, position: Vector) -> Vec3 {
        narrow(position - self.origin)
    }

    /// A position of the renderer's, in the world.
    pub(crate) fn global(&self, position: Vec3) -> Vector {
        widen(position) + self.origin
    }

    pub(crate) fn transform(&self, pose: &Pose) -> Transform {
        transform(&Pose { position: pose.position - self.origin, ..*pose })
    }

    /// How far along a ray it meets a body's drawn shape.
    pub(crate) fn cast_ray(&self, body: &Body, from: Vector, direction: Vector, max_m: f64) -> Option<f64> {
        let shape = self.type_of(body)?.drawn_shape()?;
        let offset = body.pose.position - from;
        let passes_at = (offset - direction * offset.dot(&direction).clamp(0.0, max_m)).norm();
        if passes_at > shape.reach() {
            return None;
        }
        dee_geometry::cast_ray(shape, &body.pose, from, direction, max_m)
    }
}

pub(crate) fn narrow(vector: Vector) -> Vec3 {
    Vec3::from_array(vector.cast().into())
}

pub(crate) fn widen(vector: Vec3) -> Vector {
    vector.as_dvec3().to_array().into()
}

/// A pose that is near zero, such as that of a part within its body.
pub(crate) fn transform(pose: &Pose) -> Transform {
    let rotation = Quat::from_array(pose.rotation.coords.cast().into());
    Transform::from_translation(narrow(pose.position)).with_rotation(rotation)
}

pub(crate) fn plugin(app: &mut App) {
    app.init_resource::<Frame>().add_message::<News>().add_systems(PreUpdate, read_replica);
}

fn read_replica(link: Res<Link>, frame: ResMut<Frame>, mut news: MessageWriter<News>) {
    let frame = frame.into_inner();
    frame.link = link.state();
    link.with(|replica, now| {
        news.write_batch(std::iter::from_fn(|| replica.poll_event()).map(News));
        replica.name().clone_into(&mut frame.name);
        frame.catalog = replica.catalog().clone();
        frame.world = replica.world().cloned();
        frame.overlay = replica.overlay().cloned();
        frame.bodies.clear();
        frame.bodies.extend(replica.entities().filter_map(|(id, entity)| {
            Some(Body { id, entity_type: entity.entity_type, pose: replica.drawn(id, now)? })
        }));
        let avatar = replica.avatar();
        frame.avatar = frame.bodies.iter().find(|body| Some(body.id) == avatar).copied();
        if let Some(entity) = avatar.and_then(|id| replica.entity(id)) {
            frame.avatar_fields.clone_from(&entity.fields);
        }
    });
    if let Some(Body { pose, .. }) = frame.avatar
        && (pose.position - frame.origin).amax() > ORIGIN_STEP_M
    {
        frame.origin = pose.position.map(|metres| (metres / ORIGIN_STEP_M).round() * ORIGIN_STEP_M);
    }
}
