//! The step function of vehicles: wheels, and what all kinds share.

use std::sync::Arc;

use dee_geometry::terrain::Land;
use dee_geometry::vehicle::{DriveResult, Impact, Vehicle, angular_velocity, collide, mount_input, step};
use dee_geometry::{Character, Obstacle, Solid, SpatialIndex};
use dee_model::body::{Medium, VolumeEffect};
use dee_model::catalog::{BodyKind, Dynamic, Shape, World};
use dee_model::color::Color;
use dee_model::ids::{EntityId, WorldId};
use dee_model::input::{Attitude, Controls, Input, MovementState};
use dee_model::sky::Sea;
use dee_model::space::{Angles, Pose, Vector, turned};
use dee_model::terrain::{HeightSource, Material, Raster, Terrain};
use dee_model::time::TICK_SECONDS;
use dee_model::vehicle::{Handling, Propulsion, Wheel};

use crate::walking::{CAPSULE, v};

mod craft;

/// How high the centre of a vehicle on wheels is above the ground.
const RIDE_HEIGHT_M: f64 = 0.7;

fn declared(handling: Handling) -> Dynamic {
    let corners = [(-0.8, -1.0), (0.8, -1.0), (-0.8, 1.0), (0.8, 1.0)];
    let wheels = corners.map(|(x, z)| Wheel { at: v(x, -0.3, z), radius: 0.4, steers: z < 0.0 });
    let dynamic = Dynamic::new(BodyKind::Vehicle(handling), Shape::Box { size: v(1.6, 0.6, 3.0) });
    if handling.moves == Propulsion::Wheels { Dynamic { wheels: wheels.into(), ..dynamic } } else { dynamic }
}

fn controls(throttle: f64, turn: f64, lift: f64) -> Input {
    Input { controls: Controls::new(throttle, turn, lift), ..Input::default() }
}

fn ahead() -> Input {
    controls(1.0, 0.0, 0.0)
}

/// A vehicle that faces -z, and its surroundings.
struct Course {
    world: World,
    index: SpatialIndex,
    vehicle: Vehicle,
    movement: MovementState,
    bodies: u64,
}

impl Course {
    fn of(dynamic: &Dynamic, position: Vector) -> Self {
        Self {
            world: World::new(WorldId::MAIN, "main"),
            index: SpatialIndex::default(),
            vehicle: Vehicle::new(EntityId(0), Solid::new(&dynamic.shape), dynamic).expect("it is a vehicle"),
            movement: MovementState { position, ..MovementState::default() },
            bodies: 0,
        }
    }

    fn new(moves: Propulsion, position: Vector) -> Self {
        Self::of(&declared(Handling { moves, ..Handling::DEFAULT }), position)
    }

    fn cart() -> Self {
        Self::new(Propulsion::Wheels, v(0.0, RIDE_HEIGHT_M, 0.0))
    }

    fn over(mut self, source: HeightSource, heights: (f64, f64), sea: Option<f64>) -> Self {
        let materials = vec![Material { name: "grass".to_owned(), color: Color::default(), suits: None }];
        let sea = sea.map(|level| Sea { level, color: Color::default() });
        self.world.terrain = Some(Arc::new(Terrain { source, heights, sea, materials, material_map: None }));
        self.world.ground = false;
        self.index.set_land(Land::of(&self.world));
        self
    }

    /// Land whose height depends on how far ahead of the origin it is, up to 128 m.
    fn shaped(self, sea: Option<f64>, height: impl Fn(f64) -> f64) -> Self {
        let pixel = |row: i32| ((height(f64::from(128 - row)).clamp(-32.0, 32.0) + 32.0) * 1023.98) as u16;
        let pixels = Vec::from_iter((0..257).flat_map(|row| [pixel(row); 2]));
        self.over(HeightSource::Heightmap(Raster::new(2, 257, (256.0, 256.0), &pixels)), (-32.0, 32.0), sea)
    }

    fn add_body(&mut self, dynamic: &Dynamic, pose: Pose) -> EntityId {
        self.bodies += 1;
        self.index.insert(EntityId(self.bodies), Obstacle::new(Solid::new(&dynamic.shape), dynamic, pose));
        EntityId(self.bodies)
    }

    fn add(&mut self, kind: BodyKind, size: Vector, at: Vector) -> EntityId {
        self.add_body(&Dynamic::new(kind, Shape::Box { size }), Pose::new(at, 0.0))
    }

    fn add_sensor(&mut self, size: Vector, at: Vector, medium: Option<Medium>, push: Vector) {
        let sensor = Dynamic::new(BodyKind::Sensor, Shape::Box { size });
        self.add_body(&Dynamic { effect: VolumeEffect { medium, push }, ..sensor }, Pose::new(at, 0.0));
    }

    fn step(&mut self, input: Input) -> DriveResult {
        step(&mut self.movement, input, &self.vehicle, &self.world, &self.index)
    }

    /// Returns the state after each step.
    fn run(&mut self, input: Input, seconds: f64) -> Vec<MovementState> {
        let one = |_| {
            self.step(input);
            self.movement
        };
        (0..(seconds / TICK_SECONDS).round() as usize).map(one).collect()
    }

    #[track_caller]
    fn rest_within(&mut self, seconds: f64) {
        self.run(Input::default(), seconds);
        assert!(self.vehicle.is_at_rest(&self.movement, &self.world, &self.index), "{:?}", self.movement);
    }

    fn at(&self) -> Vector {
        self.movement.position
    }

    fn speed(&self) -> f64 {
        self.movement.momentum.norm()
    }
}

#[track_caller]
fn assert_near(actual: f64, expected: f64, tolerance: f64) {
    assert!((actual - expected).abs() <= tolerance, "{actual} is not within {tolerance} of {expected}");
}

fn slope(degrees: f64) -> f64 {
    degrees.to_radians().tan()
}

#[test]
fn acceleration_is_constant_up_to_the_top_speed_and_it_brakes_by_itself() {
    let mut cart = Course::cart();
    for (seconds, speed) in [(1.0, 6.0), (1.0, 12.0), (3.0, 15.0)] {
        cart.run(ahead(), seconds);
        assert_near(cart.speed(), speed, 0.01);
    }
    assert_eq!(cart.at().x, 0.0);
    assert_near(cart.at().y, RIDE_HEIGHT_M, 0.001);
    assert_near(cart.at().z, -56.4, 0.1);
    cart.rest_within(2.6);
    cart.run(controls(-1.0, 0.0, 0.0), 2.0);
    assert_near(cart.movement.momentum.z, 6.0, 0.01);
}

#[test]
fn it_turns_left_at_its_rate_without_losing_speed_and_only_while_it_moves() {
    let mut cart = Course::cart();
    cart.run(controls(0.0, 1.0, 0.0), 1.0);
    assert_eq!(cart.movement.yaw, 0.0);
    cart.run(ahead(), 3.0);
    let states = cart.run(controls(1.0, 1.0, 0.0), 1.5);
    assert_near((states[89].yaw - states[29].yaw).to_degrees(), 90.0, 0.1);
    assert!(states.iter().all(|it| angular_velocity(it).y.to_degrees() < 90.01));
    assert!(cart.at().x < -10.0);
    assert_near(cart.speed(), 15.0, 0.01);

    let mut reversing = Course::cart();
    reversing.run(controls(-1.0, 1.0, 0.0), 1.0);
    assert!(reversing.movement.yaw < -0.5 && reversing.at().x < 0.0);
}

#[test]
fn it_lies_on_a_slope_and_holds_still_there() {
    for (yaw, pitch, roll) in [(0.0, 30.0, 0.0), (90.0_f64, 0.0, 30.0), (180.0, -30.0, 0.0)] {
        let mut cart = Course::cart().shaped(None, |ahead| ahead * slope(30.0));
        cart.movement.yaw = yaw.to_radians();
        cart.rest_within(3.0);
        assert_near(cart.movement.attitude.pitch.to_degrees(), pitch, 0.5);
        assert_near(cart.movement.attitude.roll.to_degrees(), roll, 0.5);
        assert!(cart.at().xz().norm() < 0.5 && cart.movement.grounded, "{}", cart.at());
    }
}

#[test]
fn even_a_weak_engine_climbs_a_hill_and_none_climbs_a_cliff() {
    let weak = declared(Handling { acceleration: 1.5, ..Handling::DEFAULT });
    let mut cart = Course::of(&weak, v(0.0, 0.7, 0.0)).shaped(None, |it| (it - 3.0).max(0.0) * slope(35.0));
    cart.run(ahead(), 10.0);
    assert!(cart.at().y > 15.0, "{}", cart.at());

    for (degrees, yaw) in [(52.0, 0.0), (60.0, 0.5), (85.0, 0.0), (88.0, 0.9)] {
        let mut cart = Course::cart().shaped(None, |ahead| (ahead - 25.0).max(0.0) * slope(degrees));
        cart.movement.yaw = yaw;
        let highest = cart.run(ahead(), 8.0).iter().fold(0.0, |most, it| it.position.y.max(most));
        assert!(highest < 1.5 && cart.at().z > -25.0, "{degrees}: {highest} {}", cart.at());
        cart.run(controls(-1.0, 0.0, 0.0), 3.0);
        assert!(cart.at().z > -21.0, "{degrees}: {}", cart.at());
    }
}

#[test]
fn it_jumps_off_a_crest_and_lands_on_its_wheels() {
    let mut cart = Course::cart().shaped(None, |ahead| (3.0 - (ahead - 40.0).abs() * 0.3).max(0.0));
    let states = cart.run(ahead(), 7.0);
    assert!(states.iter().filter(|it| !it.grounded).count() > 40);
    let heights = || states.iter().map(|it| it.position.y);
    let (lowest, highest) = (heights().fold(f64::MAX, f64::min), heights().fold(0.0, f64::max));
    assert!(lowest > 0.29 && highest > 3.2 + RIDE_HEIGHT_M, "{lowest} {highest}");
    assert_near(cart.speed(), 15.0, 0.05);
    cart.rest_within(3.0);
}

#[test]
fn it_rights_itself_and_rises_out_of_the_ground() {
    for (y, pitch, roll) in
        [(1.0, 0.0, 3.1), (2.0, 1.57, 0.0), (1.0, 0.3, -1.6), (0.3, 0.0, 0.0), (-5.0, 0.0, 0.0)]
    {
        for mut cart in [Course::cart(), Course::cart().shaped(None, |_| 0.0)] {
            cart.movement.position.y = y;
            cart.movement.attitude = Attitude { pitch, roll, ..Attitude::default() };
            assert!(cart.run(Input::default(), 2.0).iter().all(|it| it.position.y < 2.01));
            cart.rest_within(2.0);
            assert_near(cart.at().y, RIDE_HEIGHT_M, 0.01);
            assert_eq!(cart.movement.attitude, Attitude::default());
        }
    }
}

#[test]
fn it_takes_kerbs_and_ramps_and_gets_off_a_rock() {
    let mut cart = Course::cart();
    cart.add(BodyKind::Fixed, v(10.0, 0.3, 10.0), v(0.0, 0.15, -8.0));
    let ramp = Pose { position: v(0.0, 0.0, -30.0), rotation: turned(Vector::x() * 0.3) };
    cart.add_body(&Dynamic::new(BodyKind::Fixed, Shape::Box { size: v(6.0, 0.2, 20.0) }), ramp);
    cart.run(ahead(), 1.7);
    assert_near(cart.at().y, RIDE_HEIGHT_M + 0.3, 0.02);
    assert!(cart.run(ahead(), 4.0).iter().any(|it| it.position.y > 4.0) && cart.at().z < -55.0);

    let mut stranded = Course::new(Propulsion::Wheels, v(0.0, 2.5, 0.0));
    let rock = stranded.add(BodyKind::Fixed, v(0.6, 1.5, 0.6), v(0.0, 0.75, 0.0));
    stranded.rest_within(2.0);
    assert_eq!(stranded.step(Input::default()).support, Some(rock));
    stranded.run(ahead(), 2.0);
    assert!(stranded.at().z < -5.0, "{}", stranded.at());
}

#[test]
fn nothing_goes_through_a_thin_wall_at_any_speed_and_anywhere() {
    for moves in [Propulsion::Wheels, Propulsion::Air] {
        let fast = declared(Handling { moves, speed: 400.0, acceleration: 400.0, ..Handling::DEFAULT });
        let ends = [0.0, 1e6].map(|far| {
            let mut course = Course::of(&fast, v(far, RIDE_HEIGHT_M, far));
            let wall = course.add(BodyKind::Fixed, v(400.0, 10.0, 0.05), v(far, 5.0, far - 300.0));
            let impacts = Vec::from_iter((0..120).flat_map(|_| course.step(ahead()).impacts));
            assert_eq!((impacts[0].other, impacts[0].velocity.z.round()), (wall, -400.0));
            course.run(controls(1.0, 1.0, 0.0), 0.5);
            assert!(course.at().z - far > -299.3);
            course.at() - v(far, 0.0, far)
        });
        assert!((ends[0] - ends[1]).norm() < 0.01, "{ends:?}");
    }
}

#[test]
fn it_cannot_turn_through_the_walls_of_an_alley() {
    let mut cart = Course::cart();
    for x in [-1.1, 1.1] {
        cart.add(BodyKind::Fixed, v(0.1, 3.0, 200.0), v(x, 1.5, 0.0));
    }
    let states = cart.run(controls(1.0, 1.0, 0.0), 5.0);
    assert!(states.iter().all(|it| it.position.x.abs() < 0.3 && it.yaw.abs() < 0.25), "{:?}", cart.movement);
}

#[test]
fn a_crate_is_reported_and_another_vehicle_is_also_in_the_way() {
    let mut cart = Course::cart();
    let loose = cart.add(BodyKind::Mobile { mass: 20.0, ccd: false }, v(1.0, 1.0, 1.0), v(0.0, 0.5, -25.0));
    let parked = cart.add_body(&declared(Handling::DEFAULT), Pose::new(v(0.0, RIDE_HEIGHT_M, -40.0), 0.0));
    let impacts = Vec::from_iter((0..300).flat_map(|_| cart.step(ahead()).impacts));
    assert_eq!((impacts[0].other, impacts[impacts.len() - 1].other), (loose, parked));
    assert!((impacts[0].normal - Vector::z()).norm() < 1e-3 && (impacts[0].point.z + 24.5).abs() < 0.01);
    assert_near(cart.at().z, -37.0, 0.01);
    assert_near(cart.speed(), 15.0, 0.01);
}

#[test]
fn a_collision_keeps_momentum_and_parts_the_two() {
    let impact = Impact {
        other: EntityId(1),
        point: Vector::zeros(),
        normal: Vector::z(),
        velocity: v(1.0, 0.0, -10.0),
    };
    let (own, other) = collide(&impact, 600.0, 200.0, Vector::zeros());
    assert!((own * 600.0 + other * 200.0).norm() < 1e-9 && own.x == 0.0);
    assert_near((impact.velocity + own - other).z, 2.0, 1e-9);
    assert_eq!(collide(&impact, 600.0, 200.0, v(0.0, 0.0, -11.0)), Default::default());
}

#[test]
fn it_rides_a_platform_that_starts_and_stops() {
    let mut cart = Course::new(Propulsion::Wheels, v(0.0, 5.0 + RIDE_HEIGHT_M, 0.0));
    let mut at = v(0.0, 4.9, 0.0);
    let ferry = cart.add(BodyKind::Slider { axis: Vector::x() }, v(4.0, 0.2, 6.0), at);
    for tick in 0..300 {
        let velocity = if tick < 240 { v(2.0, 1.0, -2.0) } else { Vector::zeros() };
        cart.index.set_motion(ferry, Pose::new(at, 0.0), velocity, Vector::zeros());
        assert_eq!(cart.step(Input::default()).support, Some(ferry));
        at += velocity * TICK_SECONDS;
        assert!((cart.at() - at - v(0.0, 0.8, 0.0)).norm() < 0.15, "{tick}: {}", cart.at() - at);
    }
    cart.rest_within(1.0);
}

#[test]
fn deep_water_bogs_it_down_and_it_can_crawl_out() {
    let mut cart = Course::cart().shaped(Some(-0.5), |ahead| ((20.0 - ahead) * 0.2).clamp(-3.0, 0.0));
    cart.run(ahead(), 6.0);
    assert!(cart.speed() < 1.6 && cart.at().z > -40.0, "{:?}", cart.movement);
    cart.run(controls(-1.0, 0.0, 0.0), 25.0);
    assert!(cart.at().z > -20.0, "{}", cart.at());
}

#[test]
fn it_feels_a_jump_pad_and_its_own_gravity() {
    let mut cart = Course::cart();
    cart.add_sensor(v(4.0, 0.2, 4.0), v(0.0, 0.1, 0.0), None, v(0.0, 60.0, 0.0));
    assert!(cart.run(Input::default(), 1.0).iter().any(|it| it.position.y > 1.8));

    let mut light = Course::of(&Dynamic { gravity: 0.5, ..declared(Handling::DEFAULT) }, v(0.0, 50.0, 0.0));
    light.run(Input::default(), 1.0);
    assert_near(light.movement.momentum.y, -4.905, 0.01);
}

#[test]
fn a_walkers_input_takes_it_along_any_heading_even_from_against_a_wall() {
    for direction in [v(1.0, 0.0, 0.0), v(0.0, 0.0, 1.0), v(-1.0, 0.0, 1.0)] {
        let mut cart = Course::cart();
        cart.add(BodyKind::Fixed, v(400.0, 3.0, 1.0), v(0.0, 1.5, -2.05));
        cart.run(Input::toward(direction, 1.0), 7.0);
        assert!((cart.movement.momentum - direction.normalize() * 15.0).norm() < 0.3, "{:?}", cart.movement);
    }
}

#[test]
fn a_drivers_controls_steer_a_mount() {
    let dynamic = Dynamic::new(BodyKind::Character { speed: 8.0, jump: 5.0, solid: false }, CAPSULE);
    let horse = Character::new(EntityId(0), Solid::new(&CAPSULE), &dynamic).expect("it is a character");
    let (world, index) = (World::new(WorldId::MAIN, "main"), SpatialIndex::default());
    let mut movement =
        MovementState { position: v(0.0, 0.9, 0.0), grounded: true, ..MovementState::default() };
    for input in [[controls(0.0, 1.0, 0.0); 45], [ahead(); 45]].into_iter().flatten() {
        let input = mount_input(input, &movement);
        dee_geometry::step(&mut movement, input, &horse, &world, &index);
    }
    assert!((movement.position - v(-6.0, 0.9, 0.0)).norm() < 0.05, "{}", movement.position);
    let walking = Input::toward(Vector::x(), 1.0);
    assert_eq!(mount_input(walking, &movement), walking);
}

/// Each stop is somewhere new, on slopes of every kind.
#[test]
fn over_rough_land_it_stays_above_ground_comes_to_rest_and_survives_a_record() {
    for (seed, moves) in
        (0..12).zip([Propulsion::Wheels, Propulsion::Wheels, Propulsion::Air].into_iter().cycle())
    {
        let source = HeightSource::Noise { seed, scale: 120.0 };
        let mut course = Course::new(moves, v(1e6, 0.0, -1e6)).over(source, (0.0, 40.0), None);
        let land = course.index.land().cloned().expect("it has land");
        for leg in 0..8 {
            for _ in 0..240 {
                let mut twin = course.movement;
                let Angles { yaw, pitch, roll } = Angles::of(twin.pose().rotation);
                (twin.yaw, twin.attitude.pitch, twin.attitude.roll) = (yaw, pitch, roll);
                let input = controls(1.0, f64::from(leg % 3 - 1) * 0.3, 0.0);
                step(&mut twin, input, &course.vehicle, &course.world, &course.index);
                course.step(input);
                assert_eq!(twin, course.movement);
                assert!(course.at().y > land.height(course.at().x, course.at().z), "{seed}: {twin:?}");
            }
            course.rest_within(if moves == Propulsion::Air { 45.0 } else { 8.0 });
        }
    }
}
