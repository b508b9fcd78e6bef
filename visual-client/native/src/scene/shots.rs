//! Firing at what the player aims at, and the flight of every shot, which each client draws for itself.

use bevy::prelude::*;
use dee_model::catalog::BodyKind;
use dee_model::ids::{EntityId, TypeId};
use dee_model::space::{Pose, Rotation, Vector};
use dee_model::time::Time;
use dee_model::timeline::Emitter;
use dee_model::weapon::{Signal, SignalKind};
use dee_replica::Event;

use super::sprites::Sprites;
use crate::bindings::Action;
use crate::camera::Orbit;
use crate::frame::{ActiveConnection, Body, Frame, ReplicaEvent, widen};
use crate::input::{Actions, Aim};
use crate::sound::Sounds;

/// The most shots that are drawn at once. Past it, a new one is only heard.
const MAX_FLIGHTS: usize = 256;
/// With nothing under the crosshair, a shot goes toward the point this far along it.
const AIM_M: f64 = 200.0;
/// A streak covers this much of the flight.
const STREAK_S: f64 = 0.05;
/// The projectile itself is not drawn until it is clear of its shooter.
const MUZZLE_M: f64 = 0.5;
const SPARK: [u8; 4] = [255, 214, 130, 255];

struct Flight {
    /// One that no entity has.
    id: EntityId,
    shooter: EntityId,
    projectile: TypeId,
    from: Vector,
    velocity: Vector,
    began: Time,
    sound: Option<String>,
    /// How far it has been drawn. `None` until it has left.
    flown_m: Option<f64>,
}

#[derive(Resource, Default)]
pub(super) struct Flights {
    flights: Vec<Flight>,
    count: u64,
    /// The ends of this frame's streaks, and whether each has hit something.
    streaks: Vec<(Vector, Vector, [u8; 4], bool)>,
}

/// Whether a shot from `shooter` stops at a body.
fn stops(frame: &Frame, body: &Body, shooter: EntityId) -> bool {
    body.id != shooter
        && !matches!(frame.kind_of(body), None | Some(BodyKind::Sensor | BodyKind::Projectile { .. }))
}

pub(super) fn fire(
    connection: If<Res<ActiveConnection>>,
    (frame, actions, aim, orbit): (Res<Frame>, Res<Actions>, Res<Aim>, Res<Orbit>),
    camera: Single<(&Camera, &Transform)>,
) {
    let is_firing = frame.armed && actions.held(Action::Fire) && orbit.flying.is_none();
    let (Some(avatar), Some(at), true) = (frame.avatar, aim.at, is_firing) else { return };
    let Ok(ray) = camera.0.viewport_to_world(&(*camera.1).into(), at) else { return };
    let (eye, direction) = (frame.global(ray.origin), widen(*ray.direction).normalize());
    // What is between the camera and the avatar is not being aimed at.
    let from = eye + direction * (avatar.pose.position - eye).dot(&direction).max(0.0);
    let hit = frame.first_solid((from, direction), AIM_M, |body| stops(&frame, body, avatar.id));
    let target = from + direction * hit.map_or(AIM_M, |metres| metres + 0.05);
    connection.with(|replica, now| replica.fire(now, target - avatar.pose.position));
}

pub(super) fn fly(
    mut events: MessageReader<ReplicaEvent>,
    mut frame: ResMut<Frame>,
    flights: ResMut<Flights>,
    mut sounds: ResMut<Sounds>,
) {
    let Flights { flights, count, streaks } = flights.into_inner();
    for event in events.read() {
        let Event::Signal(Signal { source, position, time, kind, .. }) = &**event else { continue };
        let SignalKind::Shot { projectile, velocity, sound } = kind.clone() else { continue };
        *count += 1;
        let (id, shooter, from, began) = (EntityId(u64::MAX - *count), *source, *position, *time);
        if flights.len() < MAX_FLIGHTS && velocity.norm().is_normal() {
            flights.push(Flight { id, shooter, projectile, from, velocity, began, sound, flown_m: None });
        } else if let Some(sound) = sound {
            sounds.play(&sound, 1.0, 0.0, (shooter, from));
        }
    }
    let mut bodies = Vec::new();
    flights.retain_mut(|flight| {
        let Some(entity_type) = frame.catalog.types.get(&flight.projectile) else { return false };
        let Some(BodyKind::Projectile { lifetime }) = entity_type.dynamic.as_ref().map(|it| it.kind) else {
            return false;
        };
        let age_s = frame.now.seconds_after(flight.began);
        if age_s < 0.0 {
            return age_s > -lifetime.max(1.0);
        }
        if let Some(sound) = flight.sound.take() {
            sounds.play(&sound, 1.0, 0.0, (flight.shooter, flight.from));
        }
        let (tail, head, has_hit) = flight.advance(age_s.min(lifetime), &frame);
        let color = entity_type.visual.as_ref().and_then(|visual| visual.look.color).unwrap_or(SPARK);
        streaks.push((tail, head, color, has_hit));
        if !has_hit && (head - flight.from).norm() > MUZZLE_M {
            let rotation = Rotation::rotation_between(&-Vector::z(), &flight.velocity).unwrap_or_default();
            let pose = Pose { position: head, rotation };
            bodies.push(Body {
                id: flight.id,
                entity_type: flight.projectile,
                pose,
                revision: 0,
                reach_m: 0.0,
            });
        }
        !has_hit && age_s < lifetime
    });
    frame.extras.extend(bodies);
}

impl Flight {
    /// Takes it on to this age. Returns the ends of its streak, and whether it has hit something.
    fn advance(&mut self, age_s: f64, frame: &Frame) -> (Vector, Vector, bool) {
        let (speed, direction) = (self.velocity.norm(), self.velocity.normalize());
        let (start_m, end_m) = (self.flown_m.unwrap_or(0.0), speed * age_s);
        let ray = (self.from + direction * start_m, direction);
        let hit = frame.first_solid(ray, (end_m - start_m).max(0.0), |body| stops(frame, body, self.shooter));
        let head_m = hit.map_or(end_m, |metres| start_m + metres);
        self.flown_m = Some(head_m);
        let tail_m = (head_m - speed * STREAK_S).min(start_m).max(MUZZLE_M.min(head_m));
        (self.from + direction * tail_m, self.from + direction * head_m, hit.is_some())
    }
}

pub(super) fn trace(mut flights: ResMut<Flights>, mut sprites: ResMut<Sprites>) {
    for (tail, head, color, has_hit) in flights.streaks.drain(..) {
        sprites.streak(tail, head, 0.09, Srgba::from_u8_array(color).mix(&Srgba::WHITE, 0.4));
        if has_hit {
            let (count, spread, offset) = (8, std::f64::consts::PI, Vector::zeros());
            let sparks = Emitter {
                color,
                count,
                size: 0.07,
                speed: 3.0,
                lifetime: 0.35,
                gravity: 9.0,
                spread,
                offset,
            };
            sprites.emit_burst(&sparks, &Pose { position: head, ..default() }, count);
        }
    }
}
