//! Entities as plain data.

use dee_model::catalog::{BodyKind, EntityType};
use dee_model::ids::EntityId;
use dee_model::mount::MountPoint;
use dee_model::space::{Angles, Pose, yaw_of};
use dee_model::time::Time;
use dee_replica::Replica;
use dee_web_core::Core;
use serde::Serialize;
use tsify::{Ts, Tsify};
use wasm_bindgen::prelude::*;

use crate::interface::Verb;
use crate::value::{Values, entity_id, to_css, to_values};

/// An entity in view, as it was when it was read.
#[derive(Serialize, Tsify)]
#[tsify(hashmap_as_object, missing_as_null)]
pub struct Entity {
    id: u64,
    /// The name of its entity type.
    #[serde(rename = "type")]
    type_name: String,
    /// What players read as its name.
    label: String,
    /// The fields that this player may see.
    #[tsify(type = "Values")]
    fields: Values,
    /// The centre of its shape: predicted for the avatar, and interpolated for the others.
    #[tsify(type = "Vector")]
    position: [f64; 3],
    /// In radians, anticlockwise from -Z as seen from above.
    yaw: f64,
    /// The size of the box around its shape, before it is turned.
    #[tsify(type = "Vector")]
    size: [f64; 3],
    /// The kind of its body, if it has one.
    body: Option<Body>,
    /// Its look's colour, as CSS writes it.
    color: Option<String>,
    /// The name of its look's model, which is an asset.
    model: Option<String>,
}

#[derive(Serialize, Tsify)]
#[serde(rename_all = "lowercase")]
pub enum Body {
    Fixed,
    Mobile,
    Character,
    Hinge,
    Slider,
    Sensor,
    Projectile,
    Vehicle,
}

/// How an entity in view is tilted, how it is moving, and what it is on.
#[derive(Serialize, Tsify)]
#[tsify(missing_as_null)]
pub struct Posture {
    /// In radians. Positive lifts its nose.
    pitch: f64,
    /// In radians. Positive lifts its right side.
    roll: f64,
    /// The names of the modes that it is in, with `swim` or `climb` last.
    modes: Vec<String>,
    /// The id of what it sits on or is attached to.
    carrier: Option<u64>,
    /// The name of its seat on that.
    seat: Option<String>,
}

/// An entity that the avatar holds, directly or not.
#[derive(Serialize, Tsify)]
#[tsify(hashmap_as_object, missing_as_null)]
pub struct HeldEntity {
    id: u64,
    #[serde(rename = "type")]
    type_name: String,
    label: String,
    #[tsify(type = "Values")]
    fields: Values,
    /// The avatar, or something else that it holds.
    holder: u64,
}

fn body_of(entity_type: &EntityType) -> Option<Body> {
    Some(match entity_type.dynamic.as_ref()?.kind {
        BodyKind::Fixed => Body::Fixed,
        BodyKind::Mobile { .. } => Body::Mobile,
        BodyKind::Character { .. } => Body::Character,
        BodyKind::Hinge { .. } => Body::Hinge,
        BodyKind::Slider { .. } => Body::Slider,
        BodyKind::Sensor => Body::Sensor,
        BodyKind::Projectile { .. } => Body::Projectile,
        BodyKind::Vehicle(_) => Body::Vehicle,
    })
}

fn read(replica: &Replica, id: EntityId, now: Time) -> Option<Entity> {
    let (pose, entity_type) = (replica.drawn(id, now)?, replica.type_of(id)?);
    let (bounds, look) = (entity_type.bounds(&Pose::default()), replica.look(id, now).unwrap_or_default());
    Some(Entity {
        id: id.0,
        type_name: entity_type.name.clone(),
        label: replica.label(id).unwrap_or_else(|| entity_type.label()),
        fields: to_values(&replica.fields(id, now)?),
        position: pose.position.into(),
        yaw: yaw_of(pose.rotation),
        size: (bounds.max - bounds.min).into(),
        body: body_of(entity_type),
        color: look.color.map(to_css),
        model: look.model,
    })
}

#[wasm_bindgen]
pub fn entity(core: &mut Core, now_ms: f64, id: f64) -> Result<Option<Ts<Entity>>, JsError> {
    let (replica, now) = core.replica_at(now_ms);
    Ok(read(replica, entity_id(id), now).map(|entity| entity.into_ts()).transpose()?)
}

#[wasm_bindgen]
pub fn posture(core: &mut Core, now_ms: f64, id: f64) -> Result<Option<Ts<Posture>>, JsError> {
    let ((replica, now), id) = (core.replica_at(now_ms), entity_id(id));
    let (Some(entity), Some(pose)) = (replica.entity(id), replica.drawn(id, now)) else { return Ok(None) };
    let (Angles { pitch, roll, .. }, mount) = (Angles::of(pose.rotation), entity.mount.as_ref());
    let modes = replica.type_of(id).and_then(|it| it.dynamic.as_ref()).map_or(&[][..], |it| &it.modes);
    let posture = Posture {
        pitch,
        roll,
        modes: replica.stance(id).names(modes).map(str::to_owned).collect(),
        carrier: mount.map(|mount| mount.carrier.0),
        seat: mount
            .and_then(|it| if let MountPoint::Seat(name) = &it.point { Some(name.clone()) } else { None }),
    };
    Ok(Some(posture.into_ts()?))
}

/// The entities in view, in order of id. With a name, only those that are or descend from that type or class.
#[wasm_bindgen]
pub fn entities(core: &mut Core, now_ms: f64, kind: Option<String>) -> Result<Vec<Ts<Entity>>, JsError> {
    let (replica, now) = core.replica_at(now_ms);
    let is_wanted =
        |id: &EntityId| kind.as_ref().is_none_or(|kind| replica.type_of(*id).is_some_and(|it| it.is(kind)));
    let mut ids = Vec::from_iter(replica.entities().map(|(id, _)| id).filter(is_wanted));
    ids.sort_unstable();
    ids.into_iter().filter_map(|id| read(replica, id, now)).map(|entity| Ok(entity.into_ts()?)).collect()
}

#[wasm_bindgen]
pub fn held(core: &mut Core, now_ms: f64) -> Result<Vec<Ts<HeldEntity>>, JsError> {
    let (replica, now) = core.replica_at(now_ms);
    let read = replica.personal().held.iter().filter_map(|(&id, held)| {
        Some(HeldEntity {
            id: id.0,
            type_name: replica.type_of(id)?.name.clone(),
            label: replica.label(id)?,
            fields: to_values(&replica.fields(id, now)?),
            holder: held.holder.0,
        })
    });
    read.map(|held| Ok(held.into_ts()?)).collect()
}

/// Every verb that the type of an entity in view or held declares.
#[wasm_bindgen]
pub fn verbs(core: &Core, id: f64) -> Result<Vec<Ts<Verb>>, JsError> {
    let verbs = core.replica().type_of(entity_id(id)).into_iter().flat_map(|it| it.verbs.iter());
    verbs.map(|verb| Ok(Verb::new(verb, &core.replica().personal().language).into_ts()?)).collect()
}
