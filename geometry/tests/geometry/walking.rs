//! The movement function, each case at the origin and 1,000 km from it.

use dee_geometry::{Character, Obstacle, STEP_HEIGHT_M, Solid, SpatialIndex, step};
use dee_model::body::{Medium, VolumeEffect};
use dee_model::catalog::{BodyKind, Dynamic, Shape, World};
use dee_model::ids::{EntityId, WorldId};
use dee_model::input::{Input, MovementState};
use dee_model::space::{Pose, Rotation, Vector};
use proptest::prelude::*;

use crate::meshes::model_of;

pub(crate) const CAPSULE: Shape = Shape::Capsule { radius: 0.4, height: 1.8 };

pub(crate) fn v(x: f64, y: f64, z: f64) -> Vector {
    Vector::new(x, y, z)
}

pub(crate) fn person(shape: &Shape) -> Dynamic {
    Dynamic::new(BodyKind::Character { speed: 4.0, jump: 5.0, solid: false }, shape.clone())
}

pub(crate) fn character(dynamic: &Dynamic) -> Character {
    Character::new(EntityId(0), Solid::new(&dynamic.shape), dynamic).expect("it is a character")
}

pub(crate) struct Scene {
    pub(crate) origin: Vector,
    pub(crate) world: World,
    pub(crate) index: SpatialIndex,
    pub(crate) character: Character,
    pub(crate) movement: MovementState,
    obstacles: u64,
    /// Whether its boxes are made of triangles.
    meshed: bool,
}

/// A character of each shape, 1.8 m tall, standing at each origin, among boxes and among meshes of them.
pub(crate) fn scenes() -> impl Iterator<Item = Scene> {
    let shapes =
        [CAPSULE, Shape::Box { size: v(0.8, 1.8, 0.8) }, Shape::Cylinder { radius: 0.4, height: 1.8 }];
    let plain = |shape: Shape| [0.0, 1e6].map(|far| Scene::new(&shape, v(far, 0.0, -far)));
    let meshed = shapes.clone().into_iter().flat_map(plain).map(|scene| Scene { meshed: true, ..scene });
    shapes.into_iter().flat_map(plain).chain(meshed)
}

impl Scene {
    pub(crate) fn new(shape: &Shape, origin: Vector) -> Self {
        Self::with(&person(shape), origin)
    }

    /// `dynamic` is 1.8 m tall.
    pub(crate) fn with(dynamic: &Dynamic, origin: Vector) -> Self {
        Self {
            origin,
            world: World::new(WorldId::MAIN, "main"),
            index: SpatialIndex::default(),
            character: character(dynamic),
            movement: MovementState {
                position: origin + v(0.0, 0.9, 0.0),
                grounded: true,
                ..MovementState::default()
            },
            obstacles: 0,
            meshed: false,
        }
    }

    fn add_turned(&mut self, size: Vector, at: Vector, rotation: Rotation) -> EntityId {
        let block = Shape::Box { size };
        let mesh = || Shape::Mesh(Box::new(model_of(&block, &Pose::default()).mesh().expect("it has faces")));
        self.add_shape(if self.meshed { mesh() } else { block.clone() }, at, rotation)
    }

    pub(crate) fn add_shape(&mut self, shape: Shape, at: Vector, rotation: Rotation) -> EntityId {
        self.add_body(Dynamic::new(BodyKind::Fixed, shape), at, rotation)
    }

    pub(crate) fn add_sensor(
        &mut self,
        size: Vector,
        at: Vector,
        medium: Option<Medium>,
        push: Vector,
    ) -> EntityId {
        let effect = VolumeEffect { medium, push };
        let dynamic = Dynamic { effect, ..Dynamic::new(BodyKind::Sensor, Shape::Box { size }) };
        self.add_body(dynamic, at, Rotation::identity())
    }

    pub(crate) fn add_body(&mut self, dynamic: Dynamic, at: Vector, rotation: Rotation) -> EntityId {
        self.obstacles += 1;
        let pose = Pose { position: self.origin + at, rotation };
        self.index
            .insert(EntityId(self.obstacles), Obstacle::new(Solid::new(&dynamic.shape), &dynamic, pose));
        EntityId(self.obstacles)
    }

    pub(crate) fn add(&mut self, size: Vector, at: Vector) -> EntityId {
        self.add_turned(size, at, Rotation::identity())
    }

    /// A ramp that rises along x from x = 2.
    pub(crate) fn add_ramp(&mut self, degrees: f64) {
        let rotation = Rotation::from_axis_angle(&Vector::z_axis(), degrees.to_radians());
        self.add_turned(v(40.0, 1.0, 10.0), v(2.0, 0.0, 0.0) + rotation * v(15.0, -0.5, 0.0), rotation);
    }

    pub(crate) fn feet(&self) -> Vector {
        let shape = self.character.solid_in(self.movement.stance.modes).upright_bounds(Vector::zeros());
        self.movement.position - self.origin + v(0.0, shape.min.y, 0.0)
    }

    pub(crate) fn step(&mut self, input: Input) {
        step(&mut self.movement, input, &self.character, &self.world, &self.index);
    }

    /// Gives the highest that its feet were.
    pub(crate) fn hold(&mut self, input: Input, ticks: usize) -> f64 {
        let heights = (0..ticks).map(|_| {
            self.step(input);
            self.feet().y
        });
        heights.fold(f64::NEG_INFINITY, f64::max)
    }

    pub(crate) fn is_at_rest(&self) -> bool {
        self.character.is_at_rest(&self.movement, &self.world, &self.index)
    }

    #[track_caller]
    pub(crate) fn walk_grounded(&mut self, direction: Vector, ticks: usize) {
        for tick in 0..ticks {
            self.step(Input::toward(direction, 1.0));
            assert!(
                self.movement.grounded,
                "in the air at tick {tick}, at {:?}, as {:?}",
                self.feet(),
                self.character
            );
        }
    }

    #[track_caller]
    pub(crate) fn assert_at(&self, feet: Vector, tolerance: f64) {
        assert!(
            (self.feet() - feet).norm() <= tolerance,
            "at {:?}, not {feet:?}, meshed: {}, as {:?}",
            self.feet(),
            self.meshed,
            self.character
        );
    }

    #[track_caller]
    pub(crate) fn assert_stays_still(&mut self) {
        (0..3).for_each(|_| self.step(Input::default()));
        let before = self.movement;
        self.step(Input::default());
        assert_eq!(self.movement, before);
    }
}

#[test]
fn walking_starts_and_stops_at_once_and_creeps_exactly() {
    for mut scene in scenes() {
        scene.walk_grounded(Vector::x(), 60);
        scene.assert_stays_still();
        scene.assert_at(v(4.0, 0.0, 0.0), 1e-6);
        (0..600).for_each(|_| scene.step(Input { heading: 0, throttle: 6, ..Input::default() }));
        scene.assert_at(v(4.0, 0.0, -40.0 * 6.0 / 255.0), 1e-6);
    }
}

#[test]
fn a_jump_rises_as_its_speed_says_and_is_stopped_by_a_ceiling() {
    for (mut scene, ceiling) in scenes().zip([false, true].into_iter().cycle()) {
        if ceiling {
            scene.add(v(4.0, 1.0, 4.0), v(0.0, 2.8, 0.0));
        }
        scene.step(Input { jump: true, ..Input::default() });
        let heights = (0..70).map(|_| {
            scene.step(Input::default());
            scene.feet().y
        });
        let peak = heights.fold(0.0, f64::max);
        assert!((peak - if ceiling { 0.5 } else { 25.0 / 2.0 / 9.81 }).abs() < 0.05, "{peak}");
        assert!(scene.movement.grounded);
    }
}

#[test]
fn sliding_along_a_wall_of_many_blocks_does_not_stick() {
    for mut scene in scenes() {
        for block in 0..12 {
            scene.add(v(1.0, 3.0, 1.0), v(1.0, 1.5, f64::from(block)));
        }
        scene.walk_grounded(v(1.0, 0.0, 1.0), 180);
        scene.assert_at(v(0.1, 0.0, 12.0 / 2f64.sqrt()), 0.03);
        scene.assert_stays_still();
    }
}

#[test]
fn crossing_floor_seams_does_not_hop_or_slow() {
    for mut scene in scenes() {
        scene.world.ground = false;
        for tile in 0..10 {
            scene.add(v(1.0, 1.0, 4.0), v(f64::from(tile), -0.5, 0.0));
        }
        for tick in 1..=120 {
            scene.walk_grounded(Vector::x(), 1);
            scene.assert_at(v(f64::from(tick) / 15.0, 0.0, 0.0), 0.001);
        }
    }
}

#[test]
fn stairs_are_climbed_and_descended_without_leaving_the_ground() {
    for mut scene in scenes() {
        for stair in 1..=6 {
            let height = f64::from(stair) * 0.25;
            scene.add(v(20.0, height, 4.0), v(11.0 + f64::from(stair) * 0.4, height / 2.0, 0.0));
        }
        scene.walk_grounded(Vector::x(), 90);
        scene.assert_at(v(6.0, 1.5, 0.0), 0.05);
        scene.walk_grounded(-Vector::x(), 90);
        scene.assert_at(Vector::zeros(), 0.05);
    }
}

/// A character of a shape and speed, standing at the origin.
fn runner(shape: &Shape, speed: f64, meshed: bool) -> Scene {
    let dynamic = Dynamic::new(BodyKind::Character { speed, jump: 5.0, solid: false }, shape.clone());
    let character = Character::new(EntityId(0), Solid::new(shape), &dynamic).expect("it is a character");
    let mut scene = Scene { character, meshed, ..Scene::new(shape, Vector::zeros()) };
    scene.movement.position.y = scene.character.depth_m();
    scene
}

#[test]
fn walkers_of_any_speed_and_size_do_not_stick_on_stairs_or_climb_walls() {
    let capsule = |radius, height| Shape::Capsule { radius, height };
    let shapes = [
        CAPSULE,
        capsule(0.05, 0.2),
        capsule(1.0, 4.0),
        Shape::Box { size: v(0.8, 1.8, 0.8) },
        Shape::Cylinder { radius: 0.4, height: 1.8 },
    ];
    let mut faults = Vec::new();
    for (shape, meshed) in shapes.iter().flat_map(|shape| [(shape, false), (shape, true)]) {
        for speed in [0.7, 4.0, 7.0, 12.0, 100.0, 400.0] {
            for (rise, tread) in [(0.18, 0.28), (0.25, 0.25), (0.34, 0.34), (0.35, 0.6), (0.5, 1.5)] {
                let mut scene = runner(shape, speed, meshed);
                for stair in (0..5).map(f64::from) {
                    scene.add(v(40.0, rise, 8.0), v(21.13 + stair * tread, (stair + 0.5) * rise, 0.0));
                }
                let top = 2.0 + 5.0 * tread;
                for _ in 0..(1.25 * top / speed * 60.0).ceil() as u32 {
                    scene.step(Input::toward(Vector::x(), 1.0));
                }
                let feet = scene.movement.position - Vector::y() * scene.character.depth_m();
                let right = match rise <= STEP_HEIGHT_M {
                    true => feet.x >= top && (feet.y - 5.0 * rise).abs() < 0.01,
                    false => feet.y < 0.01,
                };
                faults.extend(
                    (!right).then(|| format!("{shape:?} {meshed} at {speed} on {rise}/{tread}: {feet:?}")),
                );
            }
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn a_ledge_is_climbed_only_up_to_the_step_height() {
    for (height, climbed) in
        [(0.05, true), (STEP_HEIGHT_M, true), (STEP_HEIGHT_M + 0.03, false), (1.0, false)]
    {
        for mut scene in scenes() {
            scene.add(v(10.0, height, 4.0), v(6.0, height / 2.0, 0.0));
            scene.walk_grounded(Vector::x(), 60);
            scene.assert_at(if climbed { v(4.0, height, 0.0) } else { v(0.6, 0.0, 0.0) }, 0.03);
        }
    }
}

#[test]
fn a_slope_is_walked_and_stood_on_and_a_cliff_is_not() {
    for mut scene in scenes() {
        scene.add_ramp(40.0);
        scene.walk_grounded(Vector::x(), 120);
        assert!(scene.feet().x > 7.9 && scene.feet().y > 4.9, "{:?}", scene.feet());
        scene.assert_stays_still();
        scene.walk_grounded(-Vector::x(), 120);
        scene.assert_at(Vector::zeros(), 0.1);
    }
    for mut scene in scenes() {
        scene.add_ramp(60.0);
        (0..240).for_each(|_| scene.step(Input { jump: true, ..Input::toward(Vector::x(), 1.0) }));
        assert!(scene.feet().y < 1.6, "{:?} as {:?}", scene.feet(), scene.character);
    }
}

#[test]
fn a_turntable_carries_whoever_stands_on_it() {
    for mut scene in scenes() {
        let (table, centre) = (scene.add(v(8.0, 0.2, 8.0), v(2.0, -0.05, 0.0)), v(2.0, -0.05, 0.0));
        scene.movement.position.y += 0.05;
        let spin = Vector::y() * std::f64::consts::FRAC_PI_2;
        for tick in 0..60 {
            let rotation = Rotation::from_scaled_axis(spin * f64::from(tick) / 60.0);
            scene.index.set_motion(
                table,
                Pose { position: scene.origin + centre, rotation },
                Vector::zeros(),
                spin,
            );
            scene.step(Input::default());
        }
        scene.assert_at(v(2.0, 0.05, 2.0), 0.002);
    }
}

#[test]
fn a_small_ball_that_spins_underfoot_does_not_fling_a_character() {
    let mut scene = Scene::new(&CAPSULE, Vector::zeros());
    let dynamic = Dynamic::new(BodyKind::Mobile { mass: 1.0, ccd: false }, Shape::Ball { radius: 0.1 });
    let ball = Obstacle::new(Solid::new(&dynamic.shape), &dynamic, Pose::new(v(0.0, 0.1, 0.0), 0.0));
    scene.index.insert(EntityId(1), Obstacle { spin: Vector::x() * 20.0, ..ball });
    scene.movement.position.y += 0.2;
    scene.step(Input::default());
    scene.assert_at(v(0.0, 0.2, 0.0), 0.01);
}

#[test]
fn a_hard_knock_does_not_pass_a_thin_wall() {
    for mut scene in scenes() {
        scene.add(v(0.02, 3.0, 4.0), v(3.0, 1.5, 0.0));
        scene.movement.momentum.x = 390.0;
        (0..10).for_each(|_| scene.step(Input::default()));
        scene.assert_at(v(2.59, 0.0, 0.0), 0.01);
        scene.assert_stays_still();
    }
}

#[test]
fn a_character_inside_a_wall_or_the_ground_gets_out_the_short_way() {
    for mut scene in scenes() {
        scene.add(v(2.0, 9.0, 9.0), v(0.8, 2.0, 0.0));
        scene.movement.position.y = -3.0;
        (0..10).for_each(|_| scene.step(Input::default()));
        scene.assert_at(v(-0.6, 0.0, 0.0), 0.01);
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 48, rng_seed: prop::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn no_inputs_get_a_character_into_or_out_of_a_cluttered_room(
        clutter in prop::collection::vec((1.5..4.0, -4.0..4.0, 0.1..2.0, -1.5..1.5, -1.5..1.5), 8),
        inputs in prop::collection::vec((any::<u16>(), any::<bool>()), 30),
        meshed in any::<bool>(),
    ) {
        let mut scene = Scene { meshed, ..Scene::new(&CAPSULE, Vector::zeros()) };
        for (x, z) in [(5.0, 0.0), (-5.0, 0.0), (0.0, 5.0), (0.0, -5.0)] {
            scene.add(if z == 0.0 { v(0.05, 40.0, 10.0) } else { v(10.0, 40.0, 0.05) }, v(x, 20.0, z));
        }
        for (x, z, height, yaw, roll) in clutter {
            scene.add_turned(v(1.0, height, 1.0), v(x + 0.3, height / 2.0, z), Rotation::from_euler_angles(0.0, yaw, roll));
        }
        let solid = Solid::new(&CAPSULE);
        for (heading, jump) in inputs.into_iter().flat_map(|input| [input; 20]) {
            scene.step(Input { heading, throttle: 255, jump, ..Input::default() });
            prop_assert!(scene.feet().xz().amax() < 4.6 && scene.feet().y >= -1e-9);
            for obstacle in (1..=scene.obstacles).filter_map(|id| scene.index.get(EntityId(id))) {
                let overlap = solid.gap(&Pose::new(scene.movement.position, 0.0), &obstacle.solid, &obstacle.pose, -0.01);
                prop_assert_eq!(overlap, None);
            }
        }
    }
}
