//! The flight of every shot, which each client draws for itself.

use dee_model::catalog::BodyKind;
use dee_model::ids::{EntityId, TypeId};
use dee_model::space::{Pose, Vector};
use dee_model::time::Time;
use dee_model::timeline::Emitter;
use dee_model::weapon::{Signal, SignalKind};
use dee_replica::Event;

use super::movement::pointing_along;
use super::sprites::Sprites;
use crate::audio::Audio;
use crate::color::Color;
use crate::frame::{Body, Frame};

/// The most shots that are drawn at once. Past it, a new one is only heard.
const MAX_FLIGHTS: usize = 256;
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
    /// How many seconds of it have been drawn.
    flown_s: f64,
}

#[derive(Default)]
pub(super) struct Shots {
    flights: Vec<Flight>,
    count: u64,
}

/// Whether a shot from `shooter` stops at a body.
fn stops(frame: &Frame, body: &Body, shooter: EntityId) -> bool {
    !matches!(frame.kind_of(body), None | Some(BodyKind::Sensor | BodyKind::Projectile { .. }))
        && !frame.rides_with(body.id, shooter)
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
            self.flights.push(Flight { id, shooter, projectile, from, velocity, began, sound, flown_s: 0.0 });
        } else if let Some(sound) = sound {
            audio.play(&sound, 1.0, 0.0, (shooter, from));
        }
    }
}

impl Flight {
    /// Draws it as it is in this frame. Returns whether it is still in the air, or has yet to leave.
    fn fly(&mut self, frame: &mut Frame, sprites: &mut Sprites, audio: &mut Audio) -> bool {
        let Some(entity_type) = frame.catalog.types.get(&self.projectile) else { return false };
        let Some(dynamic) = &entity_type.dynamic else { return false };
        let BodyKind::Projectile { lifetime } = dynamic.kind else { return false };
        let gravity = frame.world.as_ref().map_or(Vector::zeros(), |world| world.gravity * dynamic.gravity);
        let age_s = frame.now.seconds_after(self.began);
        if age_s < 0.0 {
            return age_s > -lifetime.max(1.0);
        }
        if let Some(sound) = self.sound.take() {
            audio.play(&sound, 1.0, 0.0, (self.shooter, self.from));
        }
        let (tail, head, has_hit) = self.advance(age_s.min(lifetime), gravity, frame);
        let color = entity_type.visual.as_ref().and_then(|visual| visual.look.color).unwrap_or(SPARK);
        sprites.streak(tail, head, STREAK_WIDTH_M, Color::from_u8_array(color).mix(Color::WHITE, 0.4));
        if has_hit {
            let sparks = sparks(color);
            sprites.emit_burst(&sparks, &Pose { position: head, ..Pose::default() }, sparks.count);
        } else if (head - self.from).norm() > MUZZLE_M {
            let pose = Pose { position: head, rotation: pointing_along(self.velocity + gravity * age_s) };
            frame.extras.push(Body::extra(self.id, self.projectile, pose));
        }
        !has_hit && age_s < lifetime
    }

    /// Takes it on to this age. Returns the ends of its streak, and whether it has hit something.
    fn advance(&mut self, age_s: f64, gravity: Vector, frame: &Frame) -> (Vector, Vector, bool) {
        let at = |seconds: f64| self.from + (self.velocity + gravity * seconds / 2.0) * seconds;
        let (start_s, end_s) = (self.flown_s, age_s.max(self.flown_s));
        let (start, chord) = (at(start_s), at(end_s) - at(start_s));
        let hit = chord.try_normalize(0.0).and_then(|direction| {
            frame.first_solid((start, direction), chord.norm(), |body| stops(frame, body, self.shooter))
        });
        let share = hit.map_or(1.0, |metres| metres / chord.norm());
        let head_s = start_s + (end_s - start_s) * share;
        let tail = at((head_s - STREAK_S).min(start_s).max(head_s.min(MUZZLE_M / self.velocity.norm())));
        self.flown_s = head_s;
        (tail, start + chord * share, hit.is_some())
    }
}

fn sparks(color: [u8; 4]) -> Emitter {
    let (spread, offset) = (std::f64::consts::PI, Vector::zeros());
    Emitter { color, count: 8, size: 0.07, speed: 3.0, lifetime: 0.35, gravity: 9.0, spread, offset }
}
