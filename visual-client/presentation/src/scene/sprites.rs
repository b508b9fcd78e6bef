//! Particles, the streaks of shots and the spots under characters, which are all soft discs.

use std::f32::consts::TAU;

use dee_model::space::{Pose, Vector};
use dee_model::timeline::{Emitter, MAX_PARTICLES};
use glam::{FloatExt, Vec2, Vec3, Vec4};
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg32;

use crate::color::Color;
use crate::draw_list::Sprite;
use crate::frame::Frame;
use crate::transform::{Transform, narrow, widen};

/// The most spots and streaks in one frame.
const MAX_MARKS: usize = 1024;

struct Particle {
    position: Vector,
    velocity: Vec3,
    age_s: f32,
    /// In linear light.
    color: Vec4,
    emitter: Emitter,
}

/// What a disc is stretched along.
enum Spread {
    /// It faces the camera, and has this radius.
    Facing(f32),
    /// It lies on ground that has this normal, and has this radius.
    Flat(Vec3, f32),
    /// It reaches this far each way, and has this half width.
    Along(Vec3, f32),
}

pub(super) struct Sprites {
    particles: Vec<Particle>,
    max_particles: usize,
    /// What is drawn in this frame only.
    marks: Vec<(Vector, Spread, Vec4)>,
    random: Pcg32,
}

impl Default for Sprites {
    fn default() -> Self {
        Self { particles: Vec::new(), max_particles: 0, marks: Vec::new(), random: Pcg32::seed_from_u64(0) }
    }
}

impl Sprites {
    pub(super) fn set_max_particles(&mut self, max_particles: usize) {
        self.max_particles = max_particles;
    }

    pub(super) fn emit_burst(&mut self, emitter: &Emitter, pose: &Pose, count: u32) {
        let room = self.max_particles.saturating_sub(self.particles.len());
        let color = Color::from_u8_array(emitter.color).to_linear();
        for _ in 0..room.min(count.min(MAX_PARTICLES) as usize) {
            let [up, round, pace]: [f32; 3] = self.random.random();
            let rise = 1.0.lerp(emitter.spread.cos() as f32, up);
            let level = Vec2::from_angle(round * TAU) * (1.0 - rise * rise).max(0.0).sqrt();
            let velocity = Vec3::new(level.x, rise, level.y) * emitter.speed as f32 * 0.6.lerp(1.0, pace);
            let position = pose.position + pose.rotation * emitter.offset;
            self.particles.push(Particle { position, velocity, age_s: 0.0, color, emitter: *emitter });
        }
    }

    /// Gives off what a steady emitter does in so many seconds, leaving some room for bursts.
    pub(super) fn emit_continuous(&mut self, emitter: &Emitter, pose: &Pose, seconds: f32) {
        if self.particles.len() < self.max_particles * 3 / 4 {
            let due = emitter.count as f32 * (seconds / emitter.lifetime as f32).min(1.0);
            let (count, first) = ((due + self.random.random::<f32>()) as u32, self.particles.len());
            if count == 0 {
                return;
            }
            self.emit_burst(emitter, pose, count);
            // They left at different moments, which shows when frames are slow.
            for particle in &mut self.particles[first..] {
                particle.fly(self.random.random::<f32>() * seconds.min(emitter.lifetime as f32));
            }
        }
    }

    /// One that is on the land follows its slope.
    pub(super) fn blob_shadow(&mut self, frame: &Frame, mut floor: Vector, width_m: f32) {
        /// The foot of a round shape is above a slope that it stands on.
        const ON_LAND_M: f64 = 0.3;
        let mut normal = Vector::y();
        if let Some(land) = &frame.land
            && floor.y < land.height(floor.x, floor.z) + ON_LAND_M
        {
            (floor.y, normal) = (land.height(floor.x, floor.z) + 0.02, land.normal(floor.x, floor.z));
        }
        let spread = Spread::Flat(narrow(normal), width_m / 2.0);
        self.mark(floor + Vector::y() * 0.03, spread, Color::BLACK.with_alpha(0.35));
    }

    /// A bright ring that lies on the ground.
    pub(super) fn ring(&mut self, frame: &Frame, centre: Vector, radius_m: f64) {
        const DASHES: u8 = 64;
        let width_m = (0.08 + radius_m * 0.025) as f32;
        let point = |turns: f32| {
            let out = Vec2::from_angle(turns * TAU).as_dvec2() * radius_m;
            let (x, z) = (centre.x + out.x, centre.z + out.y);
            Vector::new(x, frame.ground_height(x, z).unwrap_or(centre.y) + f64::from(width_m), z)
        };
        for dash in (0..DASHES).map(f32::from) {
            let [tail, head] = [dash, dash + 1.5].map(|dashes| point(dashes / f32::from(DASHES)));
            self.streak(tail, head, width_m, Color::rgb(1.0, 0.9, 0.35));
        }
    }

    pub(super) fn streak(&mut self, tail: Vector, head: Vector, width_m: f32, color: Color) {
        self.mark((tail + head) / 2.0, Spread::Along(narrow(head - tail) / 2.0, width_m / 2.0), color);
    }

    /// Lists this frame's sprites, and takes the particles on to the next.
    pub(super) fn draw(&mut self, frame: &Frame, camera: &Transform, sprites: &mut Vec<Sprite>) {
        let (right, up) = (camera.right(), camera.up());
        let all = self.marks.drain(..).chain(self.particles.iter().map(Particle::mark));
        sprites.clear();
        sprites.extend(all.map(|(centre, spread, color)| {
            let centre = frame.local(centre);
            let half_sides = match spread {
                Spread::Facing(radius) => [right * radius, up * radius],
                Spread::Flat(normal, radius) => {
                    [normal.cross(Vec3::Z) * radius, Vec3::X.cross(normal) * radius]
                }
                Spread::Along(half, radius) => {
                    [half, half.cross(centre - camera.translation).normalize_or_zero() * radius]
                }
            };
            Sprite { centre, half_sides, color }
        }));
        self.particles.retain_mut(|particle| {
            particle.fly(frame.delta_s);
            f64::from(particle.age_s) < particle.emitter.lifetime
        });
    }

    fn mark(&mut self, centre: Vector, spread: Spread, color: Color) {
        if self.marks.len() < MAX_MARKS {
            self.marks.push((centre, spread, color.to_linear()));
        }
    }
}

impl Particle {
    fn fly(&mut self, seconds: f32) {
        let fall = Vec3::NEG_Y * self.emitter.gravity as f32 * seconds;
        self.position += widen((self.velocity + fall / 2.0) * seconds);
        self.velocity += fall;
        self.age_s += seconds;
    }

    fn mark(&self) -> (Vector, Spread, Vec4) {
        let left = (2.0 - 2.0 * self.age_s / self.emitter.lifetime as f32).clamp(0.0, 1.0);
        // The disc's edge is faint, so it is drawn a little larger than it is meant to seem.
        let radius = self.emitter.size as f32 * 0.65 * 0.5.lerp(1.0, left);
        (self.position, Spread::Facing(radius), self.color.with_w(self.color.w * left))
    }
}
