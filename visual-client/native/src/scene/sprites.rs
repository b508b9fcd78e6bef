//! Particles, the streaks of shots and the spots under characters, which are all one mesh of soft discs.

use std::f32::consts::TAU;

use bevy::asset::RenderAssetUsages;
use bevy::camera::visibility::NoFrustumCulling;
use bevy::light::NotShadowCaster;
use bevy::mesh::{Indices, PrimitiveTopology};
use bevy::prelude::*;
use dee_model::space::{Pose, Vector};
use dee_model::timeline::{Emitter, MAX_PARTICLES};
use rand::rngs::SmallRng;
use rand::{RngExt, SeedableRng};

use crate::frame::{Frame, narrow, widen};
use crate::models::AssetStores;
use crate::quality::Quality;
use crate::surface::tag;
use crate::textures;

/// The most spots and streaks in one frame.
const MAX_MARKS: usize = 1024;

struct Particle {
    position: Vector,
    velocity: Vec3,
    age_s: f32,
    emitter: Emitter,
}

/// What a disc is stretched along.
enum Spread {
    /// It faces the camera, and has this radius.
    Facing(f32),
    /// It lies on the ground, and has this radius.
    Flat(f32),
    /// It reaches this far each way, and has this half width.
    Along(Vec3, f32),
}

#[derive(Resource)]
pub(super) struct Sprites {
    particles: Vec<Particle>,
    max_particles: usize,
    /// What is drawn in this frame only.
    marks: Vec<(Vector, Spread, Srgba)>,
    random: SmallRng,
}

#[derive(Component)]
pub(super) struct SpriteMesh;

impl Sprites {
    pub(super) fn emit_burst(&mut self, emitter: &Emitter, pose: &Pose, count: u32) {
        let room = self.max_particles.saturating_sub(self.particles.len());
        for _ in 0..room.min(count.min(MAX_PARTICLES) as usize) {
            let [up, round, pace]: [f32; 3] = self.random.random();
            let rise = 1.0.lerp(emitter.spread.cos() as f32, up);
            let level = Vec2::from_angle(round * TAU) * (1.0 - rise * rise).max(0.0).sqrt();
            let velocity = Vec3::new(level.x, rise, level.y) * emitter.speed as f32 * 0.6.lerp(1.0, pace);
            let position = pose.position + pose.rotation * emitter.offset;
            self.particles.push(Particle { position, velocity, age_s: 0.0, emitter: *emitter });
        }
    }

    /// Gives off what a steady emitter does in so many seconds, leaving some room for bursts.
    pub(super) fn emit_continuous(&mut self, emitter: &Emitter, pose: &Pose, seconds: f32) {
        if self.particles.len() < self.max_particles * 3 / 4 {
            let due = emitter.count as f32 * (seconds / emitter.lifetime as f32).min(1.0);
            let (count, first) = ((due + self.random.random::<f32>()) as u32, self.particles.len());
            self.emit_burst(emitter, pose, count);
            // They left at different moments, which shows when frames are slow.
            for particle in &mut self.particles[first..] {
                particle.fly(self.random.random::<f32>() * seconds.min(emitter.lifetime as f32));
            }
        }
    }

    pub(super) fn blob_shadow(&mut self, floor: Vector, width_m: f32) {
        self.mark(floor + Vector::y() * 0.03, Spread::Flat(width_m / 2.0), Srgba::BLACK.with_alpha(0.35));
    }

    pub(super) fn streak(&mut self, tail: Vector, head: Vector, width_m: f32, color: Srgba) {
        self.mark((tail + head) / 2.0, Spread::Along(narrow(head - tail) / 2.0, width_m / 2.0), color);
    }

    fn mark(&mut self, centre: Vector, spread: Spread, color: Srgba) {
        if self.marks.len() < MAX_MARKS {
            self.marks.push((centre, spread, color));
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

    fn mark(&self) -> (Vector, Spread, Srgba) {
        let left = (2.0 - 2.0 * self.age_s / self.emitter.lifetime as f32).clamp(0.0, 1.0);
        let color = Srgba::from_u8_array(self.emitter.color);
        // The disc's edge is faint, so it is drawn a little larger than it is meant to seem.
        let radius = self.emitter.size as f32 * 0.65 * 0.5.lerp(1.0, left);
        (self.position, Spread::Facing(radius), color.with_alpha(color.alpha * left))
    }
}

pub(super) fn start(mut commands: Commands, mut stores: AssetStores) {
    let random = SmallRng::seed_from_u64(0);
    commands.insert_resource(Sprites { particles: Vec::new(), max_particles: 0, marks: Vec::new(), random });
    let spot = Some(stores.images.add(textures::spot()));
    let material = stores.material(StandardMaterial {
        base_color_texture: spot,
        alpha_mode: AlphaMode::Blend,
        unlit: true,
        cull_mode: None,
        ..default()
    });
    let mesh = Mesh3d(stores.meshes.add(discs(&[default()])));
    commands.spawn((
        SpriteMesh,
        mesh,
        MeshMaterial3d(material),
        tag(Srgba::WHITE, 0.0),
        NoFrustumCulling,
        NotShadowCaster,
    ));
}

type IsSpriteMesh = (With<SpriteMesh>, Without<Camera>);

pub(super) fn draw(
    (frame, quality, time): (Res<Frame>, Res<Quality>, Res<Time<Real>>),
    camera: Single<&Transform, With<Camera>>,
    sheet: Single<(&Mesh3d, &mut Transform, &mut Visibility), IsSpriteMesh>,
    (mut sprites, mut meshes): (ResMut<Sprites>, ResMut<Assets<Mesh>>),
) {
    let Sprites { particles, marks, max_particles, .. } = &mut *sprites;
    *max_particles = quality.budget().particles;
    let all = marks.drain(..).chain(particles.iter().map(Particle::mark));
    let quads = Vec::from_iter(all.map(|(centre, spread, color)| {
        let centre = frame.local(centre) - camera.translation;
        let sides = match spread {
            Spread::Facing(radius) => [camera.right() * radius, camera.up() * radius],
            Spread::Flat(radius) => [Vec3::X * radius, Vec3::Z * radius],
            Spread::Along(half, radius) => [half, half.cross(centre).normalize_or_zero() * radius],
        };
        (centre, sides, color)
    }));
    particles.iter_mut().for_each(|particle| particle.fly(time.delta_secs()));
    particles.retain(|particle| f64::from(particle.age_s) < particle.emitter.lifetime);

    let (mesh, mut transform, mut visibility) = sheet.into_inner();
    visibility.set_if_neq(if quads.is_empty() { Visibility::Hidden } else { Visibility::Inherited });
    if !quads.is_empty() {
        // Being at the camera, it is drawn after everything else that is seen through.
        transform.translation = camera.translation;
        _ = meshes.insert(mesh, discs(&quads));
    }
}

fn discs(quads: &[(Vec3, [Vec3; 2], Srgba)]) -> Mesh {
    const CORNERS: [Vec2; 4] = [Vec2::NEG_ONE, Vec2::new(1.0, -1.0), Vec2::ONE, Vec2::new(-1.0, 1.0)];
    let positions =
        quads.iter().flat_map(|&(centre, [u, v], _)| CORNERS.map(|at| centre + u * at.x + v * at.y));
    let colors = quads.iter().flat_map(|quad| [LinearRgba::from(quad.2).to_f32_array(); 4]);
    let indices = (0..quads.len() as u32).flat_map(|quad| [0, 1, 2, 0, 2, 3].map(|corner| quad * 4 + corner));
    Mesh::new(PrimitiveTopology::TriangleList, RenderAssetUsages::RENDER_WORLD)
        .with_inserted_attribute(Mesh::ATTRIBUTE_POSITION, Vec::from_iter(positions))
        .with_inserted_attribute(Mesh::ATTRIBUTE_NORMAL, vec![Vec3::Y; quads.len() * 4])
        .with_inserted_attribute(Mesh::ATTRIBUTE_UV_0, CORNERS.map(|at| at / 2.0 + 0.5).repeat(quads.len()))
        .with_inserted_attribute(Mesh::ATTRIBUTE_COLOR, Vec::from_iter(colors))
        .with_inserted_indices(Indices::U32(indices.collect()))
}
