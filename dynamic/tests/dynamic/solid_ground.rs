//! Nothing is placed through a wall or under the ground, pushed through a solid, or left in the air.

use dee_cluster_protocol::record::{Action, JointKind, Place};
use dee_model::catalog::{BodyKind, Dynamic, Shape};
use dee_model::ids::EntityId;
use dee_model::input::Input;
use dee_model::limits::FLOOR_OF_THE_WORLD_M;
use dee_model::mesh::{Mesh, Triangles};
use dee_model::space::Vector;

use crate::cluster::{Cluster, assert_near, v};
use crate::scenes::{ball, block, cube, exactly, fixed, joint, mobile, person, slider};

fn loaded() -> Cluster {
    let mut cluster = Cluster::new(2);
    cluster.preload(Vector::zeros());
    cluster
}

fn without_ground(mut cluster: Cluster) -> Cluster {
    cluster.change_catalog(|catalog| catalog.worlds.values_mut().for_each(|world| world.ground = false));
    cluster
}

/// A square of two triangles that face up, 96 m across.
pub(crate) fn terrain(height: f32) -> Dynamic {
    let vertices = [(-48.0, -48.0), (-48.0, 48.0), (48.0, -48.0), (48.0, 48.0)].map(|(x, z)| [x, height, z]);
    let triangles = Triangles { vertices: vertices.into(), indices: vec![[0, 1, 2], [2, 1, 3]] };
    fixed(Shape::Mesh(Box::new(Mesh::new(triangles))))
}

impl Cluster {
    /// Four walls 10 cm thick and a roof, round a square whose inside is `side` across.
    pub(crate) fn room(&mut self, centre: Vector, side: f64, height: f64) {
        let (out, long) = (side / 2.0 + 0.05, side + 0.2);
        for sign in [-1.0, 1.0] {
            self.spawn(&fixed(block(0.1, height, long)), centre + v(sign * out, height / 2.0, 0.0));
            self.spawn(&fixed(block(long, height, 0.1)), centre + v(0.0, height / 2.0, sign * out));
        }
        self.spawn(&fixed(block(long, 0.1, long)), centre + v(0.0, height + 0.05, 0.0));
    }

    pub(crate) fn redefine(&mut self, from: &Dynamic, to: Dynamic) {
        let id = self.declare(from, Default::default());
        self.change_catalog(|catalog| catalog.types.get_mut(&id).expect("it is declared").dynamic = Some(to));
    }
}

#[test]
fn a_lift_waits_for_a_rider_or_a_stack_that_meets_a_ceiling_at_any_speed() {
    type SpawnLoad = fn(&mut Cluster) -> EntityId;
    let loads: [(SpawnLoad, f64); 3] = [
        (|cluster| cluster.player(v(-0.5, 0.2, 9.0)), 1.8),
        (|cluster| cluster.spawn(&cube(), v(-0.5, 0.7, 9.0)), 1.0),
        (|cluster| cluster.stack(v(0.0, 0.2, 9.0), 3)[0], 3.0),
    ];
    for ((load, height), seconds) in loads.into_iter().flat_map(|it| [(it, 20.0), (it, 3.0), (it, 0.0)]) {
        let mut cluster = loaded();
        let lift = cluster.spawn(&slider(block(3.0, 0.2, 3.0), Vector::y()), v(0.3, 0.1, 9.0));
        let ceiling = cluster.spawn(&fixed(block(8.0, 0.1, 8.0)), v(0.0, 5.05, 9.0));
        let rider = load(&mut cluster);
        cluster.run(2.0);
        cluster.tell(lift, Action::Drive { target: 6.0, seconds });
        cluster.run(seconds + 2.0);
        let (floor, at) = (cluster.position(lift).y + 0.1, cluster.position(rider).y);
        assert!(at > floor && at < 5.0, "{height} m in {seconds} s: {floor}, {at}");
        // A stack that is slammed into a ceiling bursts.
        assert!(
            (floor + height - 5.0).abs() < 0.25 || (height, seconds) == (3.0, 0.0),
            "{height} m: {floor}"
        );
        cluster.rules.destroy(ceiling);
        cluster.run_until(seconds + 1.0, |cluster| cluster.position(lift).y > 6.09);
    }
}

#[test]
fn a_door_that_is_slammed_does_not_pass_through_whoever_is_in_its_way() {
    for blocker in [person(), cube()] {
        let mut cluster = loaded();
        let door = cluster.spawn(&slider(block(0.1, 3.0, 3.0), Vector::x()), v(5.0, 1.5, 9.0));
        let blocker = cluster.spawn(&blocker, v(8.0, 0.9, 9.0));
        cluster.run(2.0);
        cluster.tell(door, Action::Drive { target: 6.0, seconds: 0.0 });
        cluster.run(1.0);
        assert!((7.0..7.6).contains(&cluster.position(door).x), "{}", cluster.position(door));
        assert!((cluster.position(blocker).x - 8.0).abs() < 0.05);
    }
}

#[test]
fn a_slider_does_not_drag_what_is_welded_to_it_through_a_wall() {
    let mut cluster = loaded();
    let crane = cluster.spawn(&slider(block(1.0, 0.2, 1.0), Vector::x()), v(5.0, 4.0, 9.0));
    let cargo = cluster.spawn(&cube(), v(5.0, 2.0, 9.0));
    cluster.spawn(&fixed(block(0.1, 3.0, 6.0)), v(8.0, 1.5, 9.0));
    cluster.tell(cargo, joint(crane, JointKind::Weld, Vector::zeros()));
    cluster.tell(crane, Action::Drive { target: 8.0, seconds: 4.0 });
    cluster.run(6.0);
    assert!((7.0..7.8).contains(&cluster.position(cargo).x), "{}", cluster.position(cargo));
}

#[test]
fn a_fast_ball_does_not_pass_a_door_that_has_been_shut() {
    let mut cluster = loaded();
    let door = cluster.spawn(&slider(block(0.1, 3.0, 3.0), Vector::z()), v(12.0, 1.5, 6.0));
    cluster.tell(door, Action::Drive { target: 3.0, seconds: 0.5 });
    cluster.run(1.0);
    let balls = [(30.0, 8.0), (47.0, 9.0), (390.0, 10.0)]
        .map(|(speed, z)| cluster.throw(&ball(0.05, 1.0), v(9.3, 1.5, z), v(speed, 0.0, 0.0)));
    cluster.run(1.0);
    assert!(cluster.positions(&balls).iter().all(|at| at.x < 12.0), "{:?}", cluster.positions(&balls));
}

#[test]
fn a_sleeping_rider_is_not_left_in_the_air_by_a_mount_on_either_node() {
    for x in [5.0, 0.2] {
        let mut cluster = loaded();
        let horse =
            Dynamic::new(BodyKind::Character { speed: 4.0, jump: 5.0, solid: true }, block(2.0, 1.2, 2.0));
        let horse = cluster.spawn(&horse, v(x, 0.6, 9.0));
        let rider = cluster.player(v(x - 0.6, 1.3, 9.0));
        cluster.run_until(3.0, |cluster| cluster.all_asleep(&[horse, rider]));
        cluster.gateway.press(horse, Some(Input::toward(Vector::x(), 1.0)));
        cluster.run(3.0);
        let (rider, horse) = (cluster.position(rider), cluster.position(horse));
        assert!(horse.x > 10.0 && (rider.y < 1.0 || (rider - horse).x.abs() < 1.4), "{rider} {horse}");
    }
}

#[test]
fn a_sleeping_rider_goes_up_on_a_crate_on_a_very_slow_lift() {
    let mut cluster = loaded();
    let lift = cluster.spawn(&slider(block(3.0, 0.2, 3.0), Vector::y()), v(9.0, 0.1, 9.0));
    cluster.spawn(&cube(), v(9.0, 0.7, 9.0));
    let rider = cluster.player(v(9.0, 1.2, 9.0));
    cluster.run(3.0);
    cluster.tell(lift, Action::Drive { target: 0.5, seconds: 10.0 });
    cluster.run(11.0);
    assert_near(cluster.position(rider), v(9.0, 2.6, 9.0), 0.05);
}

#[test]
fn a_free_spot_is_on_this_side_of_the_walls_even_when_the_room_is_full() {
    let gem = mobile(block(0.3, 0.3, 0.3), 1.0);
    // In one zone, on a corner of four, and where no zone is loaded.
    for centre in [v(9.0, 0.0, 9.0), v(0.1, 0.0, -0.2), v(3200.3, 0.0, 9.0)] {
        let mut cluster = Cluster::new(4);
        cluster.room(centre, 1.0, 2.2);
        let mut bodies = vec![cluster.spawn(&person(), centre + v(0.0, 0.9, 0.0))];
        for body in [&gem; 12].into_iter().chain([&person(), &cube()]) {
            cluster.run(0.2);
            bodies.push(cluster.spawn_near(body, centre + v(0.0, 0.9, 0.0)));
        }
        cluster.run(3.0);
        for at in cluster.positions(&bodies) {
            assert!((at - centre).xz().amax() < 0.5 && at.y < 2.2, "{at} is outside {centre}");
        }
        let visitor = cluster.spawn(&cube(), centre + v(5.0, 0.5, 0.0));
        let visit = Place { nearest_free: true, ..exactly(centre + v(0.0, 0.9, 0.0)) };
        assert!(cluster.ask(visitor, Action::MoveTo(visit)).refusal.is_some());
    }
}

#[test]
fn a_body_with_no_room_takes_its_place_once_there_is_some() {
    let mut cluster = loaded();
    cluster.room(v(9.0, 0.0, 9.0), 1.2, 1.9);
    let occupant = cluster.player(v(9.0, 0.0, 9.0));
    let dropped = cluster.spawn_near(&cube(), v(9.0, 0.9, 9.0));
    cluster.run(2.0);
    assert_near(cluster.position(dropped), v(9.0, 0.9, 9.0), 1e-6);
    cluster.tell(occupant, Action::MoveTo(exactly(v(20.0, 0.9, 9.0))));
    cluster.run(3.0);
    assert_near(cluster.position(dropped), v(9.0, 0.5, 9.0), 0.02);
}

#[test]
fn a_free_spot_is_not_over_the_edge_of_an_island() {
    let mut cluster = without_ground(loaded());
    cluster.spawn(&fixed(block(3.0, 1.0, 3.0)), v(9.0, -0.5, 9.0));
    let crowd: Vec<_> = (0..30).map(|_| cluster.spawn_near(&person(), v(10.3, 1.0, 10.3))).collect();
    cluster.run(2.0);
    assert!(cluster.positions(&crowd).iter().all(|at| at.y > 0.8));
}

#[test]
fn what_starts_under_the_ground_is_lifted_to_its_surface() {
    let slab = |thickness: f64| (fixed(block(96.0, thickness, 96.0)), 5.0 - thickness / 2.0);
    let floors = [(terrain(5.0), 0.0), slab(0.2), slab(10.0)];
    for ((floor, y), depth) in floors.iter().flat_map(|floor| [(floor, 0.5), (floor, 3.0), (floor, 40.0)]) {
        let mut cluster = without_ground(Cluster::new(2));
        cluster.spawn(floor, v(0.0, *y, 0.0));
        let at = |x: f64| v(x, 5.0 - depth, 9.0);
        let bodies = [
            (cluster.spawn(&cube(), at(0.1)), 5.5),
            (cluster.spawn(&person(), at(4.0)), 5.9),
            (cluster.spawn_near(&cube(), at(8.0)), 5.5),
            (cluster.spawn_near(&person(), at(12.0)), 5.9),
        ];
        cluster.run(2.0);
        for (body, height) in bodies {
            let at = cluster.position(body);
            assert!(
                (at.y - height).abs() < 0.03,
                "{body} is at {at}, from {depth} m under {:?}",
                floor.shape
            );
        }
        if depth < 32.0 {
            assert!(cluster.ask(bodies[0].0, Action::MoveTo(exactly(at(20.0)))).refusal.is_some());
        }
    }
}

#[test]
fn a_roof_is_not_taken_for_the_ground() {
    let mut cluster = without_ground(loaded());
    cluster.spawn(&terrain(0.0), Vector::zeros());
    cluster.spawn(&terrain(3.0), Vector::zeros());
    let bodies = [cluster.spawn(&cube(), v(5.0, 2.0, 9.0)), cluster.spawn_near(&person(), v(9.0, 1.0, 9.0))];
    cluster.run(2.0);
    cluster.restart();
    cluster.preload(Vector::zeros());
    assert!(cluster.positions(&bodies).iter().all(|at| (0.4..1.0).contains(&at.y)));
}

#[test]
fn bodies_follow_ground_that_is_raised_or_lowered_while_they_are_loaded_or_stored() {
    for (ground, stored, height) in (0..8).map(|bits| (bits & 1 > 0, bits & 2 > 0, [9.0, 2.0][bits >> 2])) {
        let mut cluster = if ground { loaded() } else { without_ground(loaded()) };
        cluster.spawn(&terrain(5.0), Vector::zeros());
        let (cargo, walker) =
            (cluster.spawn(&cube(), v(0.1, 5.5, 9.0)), cluster.spawn(&person(), v(9.0, 5.9, 9.0)));
        cluster.run(2.0);
        if stored {
            cluster.restart();
        }
        cluster.redefine(&terrain(5.0), terrain(height));
        cluster.preload(Vector::zeros());
        cluster.run(2.0);
        assert_near(cluster.position(cargo), v(0.1, f64::from(height) + 0.5, 9.0), 0.05);
        assert_near(cluster.position(walker), v(9.0, f64::from(height) + 0.9, 9.0), 0.05);
    }
}

#[test]
fn a_character_whose_ferry_left_while_it_was_stored_is_out_of_the_world_at_once() {
    let mut cluster = without_ground(loaded());
    let ferry = cluster.spawn(&slider(block(4.0, 0.2, 4.0), Vector::x()), v(9.0, -0.1, 9.0));
    let rider = cluster.spawn(&person(), v(9.0, 0.9, 9.0));
    cluster.run(1.0);
    cluster.tell(rider, Action::Withdraw);
    cluster.tell(ferry, Action::Drive { target: 10.0, seconds: 1.0 });
    cluster.run(2.0);
    cluster.ask(rider, Action::Locate);
    assert!(cluster.position(rider).y <= FLOOR_OF_THE_WORLD_M);
}

#[test]
fn a_small_ball_rolls_on_as_a_large_one_does_and_over_borders() {
    let mut faults = Vec::new();
    for radius in [0.001, 0.005, 0.01, 0.021, 0.05, 0.11, 0.5] {
        let mut cluster = loaded();
        let rolled = cluster.throw(&ball(radius, 1.0), v(-25.0, radius, 9.0), v(14.0, 0.0, 0.0));
        cluster.run(4.0);
        assert!(cluster.handoffs(rolled) > 0);
        let velocity = cluster.velocity(rolled);
        faults.extend(((velocity - v(10.0, 0.0, 0.0)).norm() > 0.3).then_some((radius, velocity)));
    }
    assert_eq!(faults, []);
}

#[test]
fn a_small_ball_that_rolls_fast_does_not_pass_a_thin_wall() {
    let mut cluster = loaded();
    cluster.spawn(&fixed(block(0.02, 20.0, 8.0)), v(28.0, 10.0, 9.0));
    let balls = [(0.005, 8.0), (0.021, 9.0), (0.05, 10.0)]
        .map(|(radius, z)| cluster.throw(&ball(radius, 1.0), v(5.0, radius, z), v(14.0, 0.0, 0.0)));
    cluster.run(5.0);
    assert!(cluster.positions(&balls).iter().all(|at| at.x < 28.0), "{:?}", cluster.positions(&balls));
}

#[test]
fn a_client_that_sends_few_inputs_falls_as_fast_as_any() {
    let fall = |every: u64, x: f64| {
        let mut cluster = loaded();
        let faller = cluster.player(v(x, 0.0, 9.0));
        cluster.tell(faller, Action::MoveTo(exactly(v(x, 30.0, 9.0))));
        let ticks = (0..600_u64).find(|tick| {
            // It weaves, so that near a border it keeps changing owner.
            let way = Vector::x() * if ((tick / every + 6) / 12).is_multiple_of(2) { 1.0 } else { -1.0 };
            cluster.gateway.press(faller, tick.is_multiple_of(every).then(|| Input::toward(way, 1.0)));
            cluster.run_ticks(1);
            cluster.position(faller).y < 1.0
        });
        ticks.expect("it lands")
    };
    let honest = fall(1, 9.0);
    for (every, x) in [(2, 9.0), (5, 9.0), (12, 9.0), (16, 9.0), (2, 0.0)] {
        let ticks = fall(every, x);
        assert!(ticks.abs_diff(honest) <= 3, "one input in {every} ticks took {ticks}, not {honest}");
    }
}
