//! Turns a record into a body in the scene.

use std::sync::Arc;

use dee_cluster_protocol::record::{BodyRecord, KindState};
use dee_geometry::Category;
use dee_model::ids::EntityId;
use dee_model::limits::MAX_SPEED_M_S;
use dee_model::space::{Vector, yaw_of, yawed};

use crate::body::{Body, BodyDef, BodyState, modes, out_of_bounds};
use crate::context::NodeContext;
use crate::motion::{characters, drives, projectiles, vehicles};
use crate::scene::Scene;

/// Puts an owned body in the scene. A ghost of it becomes the body, and keeps its contacts.
pub(crate) fn spawn_body(cx: &mut NodeContext, scene: &mut Scene, mut record: BodyRecord, def: Arc<BodyDef>) {
    let entity = record.entity;
    let capped = |rate: Vector, most: f64| {
        if rate.norm().is_finite() { rate.cap_magnitude(most) } else { Vector::zeros() }
    };
    let most_spin = def.max_spin_radians_s();
    (record.velocity, record.spin) = (capped(record.velocity, MAX_SPEED_M_S), capped(record.spin, most_spin));
    let spent = def.category == Category::Projectile || out_of_bounds(record.pose.position);
    let inert = scene.parked.contains(entity) || (record.asleep && spent && record.mount.is_none());
    let tilted = (record.pose.rotation.i, record.pose.rotation.k) != (0.0, 0.0);
    if tilted && def.is_character() && record.mount.is_none() {
        record.pose.rotation = yawed(yaw_of(record.pose.rotation));
    }
    modes::renumber(&mut record, &def);
    if modes::report(&mut record, &def) {
        scene.dirty.save(entity);
    }
    let differs = |ghost: &Body| !ghost.def.behaves_as(&def) || ghost.record.mount != record.mount;
    if scene.bodies.get(entity).is_some_and(|ghost| inert || differs(ghost)) {
        scene.remove(entity);
    }
    if record.weapon.is_some() {
        cx.note_armed(scene.site.tile);
    }
    let state = BodyState::of(&record);
    if let Some(body) = scene.bodies.get_mut(entity) {
        let in_place = BodyState::of(&body.record) == state;
        (body.record, body.ghost, body.interior) = (record, None, None);
        body.pending.moved |= !in_place;
        scene.regions.set(entity, None);
        scene.reshape(entity);
    } else {
        scene.insert(record, def, inert);
    }
    scene.joints.note_added(entity, &scene.bodies[entity].record.joints);
    cx.body_tiles.insert(entity, scene.site.tile);
    scene.bodies[entity].pending.appear = true;
    start(scene, entity, &state);
}

/// Sets an owned body going as its kind does, or leaves it asleep.
fn start(scene: &mut Scene, entity: EntityId, state: &BodyState) {
    let body = &mut scene.bodies[entity];
    let (category, asleep, passive) = (body.def.category, body.record.asleep, body.inert || body.is_rider());
    scene.leave_dormancy(entity);
    scene.set_state(entity, state);
    match category {
        Category::Character | Category::SolidCharacter => characters::start(scene, entity),
        _ if passive => {}
        Category::Vehicle => vehicles::start(scene, entity),
        Category::Driven => drives::start(scene, entity),
        Category::Projectile => projectiles::start(scene, entity),
        _ => {
            scene.bodies[entity].record.state = KindState::None;
            if asleep { scene.make_dormant(entity, state.pose) } else { scene.wake(entity) }
        }
    }
    if asleep {
        // Being loaded disturbs nothing.
        scene.bodies[entity].pending.moved = false;
    }
}
