//! Boats, submarines and aircraft.

use dee_model::body::Medium;
use dee_model::catalog::Dynamic;
use dee_model::input::Input;
use dee_model::space::Vector;
use dee_model::vehicle::{Handling, Propulsion};

use super::{Course, ahead, assert_near, controls, declared, slope};
use crate::walking::v;

/// A sea at 0 that is 20 m deep, with a beach 60 m ahead.
fn at_sea(moves: Propulsion, beach_degrees: f64) -> Course {
    let bed = |ahead: f64| ((ahead - 60.0) * slope(beach_degrees)).max(-20.0);
    Course::new(moves, v(0.0, 1.0, 0.0)).shaped(Some(0.0), bed)
}

/// A block of water 40 m square, from the ground up to 10 m.
fn in_a_tank(moves: Propulsion, current: Vector) -> Course {
    let mut course = Course::new(moves, v(0.0, 5.0, 0.0));
    course.add_sensor(v(40.0, 10.0, 40.0), v(0.0, 5.0, 0.0), Some(Medium::Water), current);
    course
}

#[test]
fn a_boat_floats_on_the_sea_and_in_a_sensor_and_drifts_with_a_current() {
    for (mut boat, level) in
        [(at_sea(Propulsion::Boat, 20.0), 0.0), (in_a_tank(Propulsion::Boat, Vector::zeros()), 10.0)]
    {
        boat.rest_within(6.0);
        assert_near(boat.at().y, level + 0.09, 0.01);
        boat.run(ahead(), 2.0);
        assert_near(boat.speed(), 12.0, 0.01);
    }
    let mut drifting = in_a_tank(Propulsion::Boat, v(0.0, 0.0, 1.0));
    drifting.run(Input::default(), 6.0);
    assert!(drifting.at().z > 3.0, "{}", drifting.at());
}

#[test]
fn a_boat_turns_at_its_rate_and_glides_to_a_stop() {
    let mut boat = at_sea(Propulsion::Boat, 20.0);
    boat.run(ahead(), 3.0);
    let states = boat.run(controls(1.0, 1.0, 0.0), 1.9);
    assert_near((states[113].yaw - states[53].yaw).to_degrees(), 90.0, 0.2);
    assert!(boat.movement.attitude.roll > 0.05);
    boat.rest_within(6.0);
}

#[test]
fn a_boat_does_not_move_on_dry_land() {
    for moves in [Propulsion::Boat, Propulsion::Submarine] {
        let mut boat = Course::new(moves, v(0.0, 1.0, 0.0));
        boat.run(controls(1.0, 1.0, 1.0), 3.0);
        assert!(
            (boat.at() - v(0.0, 0.3, 0.0)).norm() < 0.01 && boat.movement.yaw == 0.0,
            "{:?}",
            boat.movement
        );
        boat.rest_within(0.1);
    }
}

#[test]
fn a_beach_stops_a_boat_and_it_backs_off() {
    for moves in [Propulsion::Boat, Propulsion::Submarine] {
        for degrees in [2.0, 10.0, 30.0, 70.0] {
            let mut boat = at_sea(moves, degrees);
            boat.run(ahead(), 14.0);
            assert!((-61.0..-56.0).contains(&boat.at().z), "{moves:?} {degrees}: {}", boat.at());
            boat.rest_within(4.0);
            boat.run(controls(-1.0, 0.0, 0.0), 9.0);
            assert!(boat.at().z > -45.0, "{moves:?} {degrees}: {}", boat.at());
        }
    }
}

#[test]
fn a_submarine_dives_keeps_its_depth_and_rises_only_to_the_surface() {
    let mut submarine = at_sea(Propulsion::Submarine, 45.0);
    submarine.run(controls(0.0, 0.0, -1.0), 2.0);
    submarine.rest_within(3.0);
    assert!((-14.0..-6.0).contains(&submarine.at().y), "{}", submarine.at());
    submarine.run(controls(0.0, 0.0, -1.0), 4.0);
    assert_near(submarine.at().y, -19.7, 0.01);
    let states = submarine.run(controls(0.0, 0.0, 1.0), 8.0);
    assert!(states.iter().all(|it| it.position.y < 0.0));
    assert_near(submarine.at().y, -0.09, 0.01);
    submarine.rest_within(1.0);
}

#[test]
fn a_submarine_stays_in_its_water() {
    for lift in [0.0, 1.0] {
        let mut submarine = in_a_tank(Propulsion::Submarine, Vector::zeros());
        submarine.run(controls(1.0, 0.1, lift), 8.0);
        assert!(submarine.at().xz().amax() <= 20.0 && submarine.at().y > 4.9, "{}", submarine.at());
    }
}

#[test]
fn an_aircraft_climbs_keeps_its_height_while_flown_and_otherwise_sinks_gently() {
    let mut aircraft = Course::new(Propulsion::Air, v(0.0, 0.3, 0.0));
    aircraft.run(controls(0.0, 0.0, 1.0), 2.0);
    assert_near(aircraft.movement.momentum.y, 6.0, 0.01);
    aircraft.run(ahead(), 3.0);
    let height = aircraft.at().y;
    aircraft.run(controls(1.0, -1.0, 0.0), 2.0);
    assert!(height > 9.0 && aircraft.at().y == height && aircraft.movement.attitude.roll < -0.3);
    assert_near(aircraft.speed(), 15.0, 0.01);
    assert!(aircraft.run(Input::default(), 15.0).iter().all(|it| it.momentum.y > -1.0));
    aircraft.rest_within(1.0);
    assert_near(aircraft.at().y, 0.3, 0.01);
}

#[test]
fn an_aircraft_hovers_without_gravity_and_floats_on_the_sea() {
    let airship =
        Dynamic { gravity: 0.0, ..declared(Handling { moves: Propulsion::Air, ..Handling::DEFAULT }) };
    Course::of(&airship, v(0.0, 30.0, 0.0)).rest_within(0.0);

    let mut seaplane = at_sea(Propulsion::Air, 20.0);
    seaplane.run(controls(0.0, 0.0, -1.0), 3.0);
    seaplane.rest_within(3.0);
    assert_near(seaplane.at().y, 0.09, 0.02);
    seaplane.run(Input { jump: true, ..Input::default() }, 1.0);
    assert!(seaplane.at().y > 2.0);
}
