//! Where a shot is aimed, and the flight of every shot, which each client draws for itself.

use dee_model::catalog::BodyKind;
use dee_model::ids::{EntityId, TypeId};
use dee_model::space::{Pose, Rotation, Vector};
use dee_model::time::Time;
use dee_model::timeline::Emitter;
use dee_model::weapon::{Signal, SignalKind};
use dee_replica::Event;

use super::sprites::Sprites;
use crate::audio::Audio;
use crate::color::Color;
use crate::frame::{Body, Frame};

/// The most shots that are drawn at once. Past it, a new one is only heard.
const MAX_FLIGHTS: usize = 256;
/// With nothing under the crosshair, a shot goes toward the point this far along it.
const AIM_M: f64 = 200.0;
/// A streak covers this much of the flight.
const STREAK_S: f64 = 0.05;
/// The projectile itself is not drawn until it is clear of its shooter.
const MUZZLE_M: f64 = 0.5;
const STREAK_WIDTH_M: f32 = 0.09;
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

#[derive(Default)]
pub(super) struct Shots {
    flights: Vec<Flight>,
    count: u64,
}

/// Whether a shot from `shooter` stops at a body.
fn stops(frame: &Frame, body: &Body, shooter: EntityId) -> bool {
    body.id != shooter
        && !matches!(frame.kind_of(body), None | Some(BodyKind::Sensor | BodyKind::Projectile { .. }))
}

/// The way for the avatar to fire, to hit what is on a ray from the camera.
pub fn aim(frame: &Frame, avatar: &Body, (eye, direction): (Vector, Vector)) -> Vector {
    // What is between the camera and the avatar is not being aimed at.
    let from = eye + direction * (avatar.pose.position - eye).dot(&direction).max(0.0);
    let hit = frame.first_solid((from, direction), AIM_M, |body| stops(frame, body, avatar.id));
    from + direction * hit.map_or(AIM_M, |metres| metres + 0.05) - avatar.pose.position
}

impl Shots {
    /// Starts this frame's shots and takes all on. Their projectiles join the frame's extras.
    pub(super) fn update(&mut self, frame: &mut Frame, sprites: &mut Sprites, audio: &mut Audio) {
        for event in &frame.events {
            if let Event::Signal(signal) = event {
                self.launch(signal, audio);
            }
        }
        self.flights.retain_mut(|flight| flight.fly(frame, sprites, audio));
    }

    fn launch(&mut self, signal: &Signal, audio: &mut Audio) {
        let SignalKind::Shot { projectile, velocity, sound } = signal.kind.clone() else { return };
        self.count += 1;
        let id = EntityId(u64::MAX - self.count);
        let (shooter, from, began) = (signal.source, signal.position, signal.time);
        if self.flights.len() < MAX_FLIGHTS && velocity.norm().is_normal() {
            self.flights.push(Flight {
                id,
                shooter,
                projectile,
                from,
                velocity,
                began,
                sound,
                flown_m: None,
            });
        } else if let Some(sound) = sound {
            audio.play(&sound, 1.0, 0.0, (shooter, from));
        }
    }
}

impl Flight {
    /// Draws it as it is in this frame. Returns whether it is still in the air, or has yet to leave.
    fn fly(&mut self, frame: &mut Frame, sprites: &mut Sprites, audio: &mut Audio) -> bool {
        let Some(entity_type) = frame.catalog.types.get(&self.projectile) else { return false };
        let Some(BodyKind::Projectile { lifetime }) = entity_type.dynamic.as_ref().map(|it| it.kind) else {
            return false;
        };
        let age_s = frame.now.seconds_after(self.began);
        if age_s < 0.0 {
            return age_s > -lifetime.max(1.0);
        }
        if let Some(sound) = self.sound.take() {
            audio.play(&sound, 1.0, 0.0, (self.shooter, self.from));
        }
        let (tail, head, has_hit) = self.advance(age_s.min(lifetime), frame);
        let color = entity_type.visual.as_ref().and_then(|visual| visual.look.color).unwrap_or(SPARK);
        sprites.streak(tail, head, STREAK_WIDTH_M, Color::from_u8_array(color).mix(Color::WHITE, 0.4));
        if has_hit {
            let sparks = sparks(color);
            sprites.emit_burst(&sparks, &Pose { position: head, ..Pose::default() }, sparks.count);
        } else if (head - self.from).norm() > MUZZLE_M {
            let rotation = Rotation::rotation_between(&-Vector::z(), &self.velocity).unwrap_or_default();
            let (id, entity_type, pose) = (self.id, self.projectile, Pose { position: head, rotation });
            frame.extras.push(Body { id, entity_type, pose, revision: 0, reach_m: 0.0 });
        }
        !has_hit && age_s < lifetime
    }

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

fn sparks(color: [u8; 4]) -> Emitter {
    let (spread, offset) = (std::f64::consts::PI, Vector::zeros());
    Emitter { color, count: 8, size: 0.07, speed: 3.0, lifetime: 0.35, gravity: 9.0, spread, offset }
}
