//! Vehicles, mounts and modes are predicted, and riders are drawn on their carriers.

use std::collections::VecDeque;
use std::sync::Arc;

use dee_client_protocol::message::{FromClient, ShownEntity, ToClient};
use dee_geometry::vehicle::{self, Vehicle};
use dee_geometry::{Solid, SpatialIndex};
use dee_model::body::{Facing, Medium, Mode, Modes, VolumeEffect};
use dee_model::catalog::{BodyKind, Catalog, Dynamic, EntityType, Setting, Shape, World};
use dee_model::ids::{EntityId, TypeId, WorldId};
use dee_model::input::{Control, Controls, Input, InputNumber, MovementState, PlayerState};
use dee_model::motion::Motion;
use dee_model::mount::{Mount, MountPoint, Seat};
use dee_model::space::{Pose, Vector, yaw_of};
use dee_model::vehicle::{Handling, Wheel};
use dee_replica::Detail;

use crate::rig::{AVATAR, OTHER, PLAYER, Rig, STANDING, WALL, catalog};

const CART: TypeId = TypeId(4);
const HORSE: TypeId = TypeId(5);
const POOL: TypeId = TypeId(6);
const CARRIER: EntityId = EntityId(9);
const PARKED: Vector = Vector::new(0.0, 0.7, 0.0);
const SEAT: Vector = Vector::new(0.0, 1.2, -0.5);

fn game() -> Catalog {
    let seat = |name: &str, at, steers| Seat { name: name.to_owned(), pose: Pose::new(at, 0.0), steers };
    let seats = Arc::from([seat("back", Vector::new(0.0, 1.2, 0.8), false), seat("driver", SEAT, true)]);
    let corners = [(-0.8, -1.0), (0.8, -1.0), (-0.8, 1.0), (0.8, 1.0)];
    let wheels = corners.map(|(x, z)| Wheel { at: Vector::new(x, -0.3, z), radius: 0.4, steers: false });
    let cart =
        Dynamic::new(BodyKind::Vehicle(Handling::DEFAULT), Shape::Box { size: Vector::new(1.6, 0.6, 3.0) });
    let mut game = catalog();
    let player = game.types.get_mut(&PLAYER).unwrap().dynamic.as_mut().unwrap();
    let horse = Dynamic { seats: Arc::clone(&seats), ..player.with(&[Setting::Speed(8.0)]) };
    let mode = |name: &str, settings| Mode {
        name: name.to_owned(),
        key: None,
        toggle: false,
        shape: None,
        settings,
        allowed: true,
    };
    player.modes = [mode("sprint", vec![Setting::Speed(8.0)]), mode("soar", vec![Setting::Fly(true)])].into();
    let pool = Dynamic {
        effect: VolumeEffect { medium: Some(Medium::Water), ..VolumeEffect::default() },
        ..Dynamic::new(BodyKind::Sensor, Shape::Box { size: Vector::repeat(10.0) })
    };
    for (id, dynamic) in
        [(CART, Dynamic { seats, wheels: wheels.into(), ..cart }), (HORSE, horse), (POOL, pool)]
    {
        game.types.insert(id, EntityType { dynamic: Some(dynamic), ..EntityType::default() });
    }
    game
}

fn still_at(position: Vector) -> MovementState {
    MovementState { position, grounded: true, ..MovementState::default() }
}

fn standing() -> Rig {
    let mut rig = Rig::new(Detail::Full);
    rig.tell(ToClient::Catalog(Arc::new(game())));
    rig.send(Some(PlayerState { movement: still_at(STANDING), ..PlayerState::default() }), &[]);
    rig.pass(3);
    rig
}

fn show(rig: &mut Rig, entity: EntityId, overrides: Vec<Setting>, mount: Option<Mount>) {
    let (motion, mount) = (rig.resting_at(STANDING), mount.map(Box::new));
    let (fields, visual_state) = (Vec::new(), None);
    rig.tell(ToClient::Show(ShownEntity {
        entity,
        entity_type: PLAYER,
        overrides,
        motion,
        fields,
        visual_state,
        mount,
    }));
}

fn seat(rig: &mut Rig, rider: EntityId, seat: &str) {
    show(rig, rider, Vec::new(), Some(Mount { carrier: CARRIER, point: MountPoint::Seat(seat.to_owned()) }));
}

fn steering(movement: MovementState, applied: usize) -> Option<PlayerState> {
    let applied = InputNumber::default().plus(applied);
    Some(PlayerState { applied, movement, control: Control::Steers(CARRIER), relocations: 1 })
}

fn driving(entity_type: TypeId, at: Vector) -> Rig {
    let mut rig = standing();
    rig.show(CARRIER, entity_type, rig.resting_at(at));
    seat(&mut rig, AVATAR, "driver");
    rig.send(steering(still_at(at), 0), &[]);
    rig
}

fn controls(throttle: f64, turn: f64) -> Input {
    Input { controls: Controls::new(throttle, turn, 0.0), ..Input::default() }
}

fn drawn_on_carrier(rig: &Rig, rider: EntityId) -> Vector {
    let carrier = rig.replica.drawn(CARRIER, rig.now()).unwrap();
    carrier.rotation.inverse() * (rig.drawn(rider) - carrier.position)
}

/// The zone's cart is shoved once, so the client must go on from a snapshot and still agree to the last bit.
#[test]
fn a_driver_agrees_exactly_with_a_distant_zone_and_then_falls_silent() {
    let (mut rig, dynamic) = (driving(CART, PARKED), game().types[&CART].dynamic.clone().unwrap());
    let cart = Vehicle::new(CARRIER, Solid::new(&dynamic.shape), &dynamic).unwrap();
    let (world, index) = (World::new(WorldId::MAIN, "main"), SpatialIndex::default());
    let (mut movement, mut applied, mut on_their_way) = (still_at(PARKED), 0, VecDeque::new());
    rig.replica.take_prediction_errors();
    for round in 0..200 {
        rig.replica.set_input(if round < 100 {
            controls(1.0, (f64::from(round) / 9.0).sin())
        } else {
            Input::default()
        });
        for packet in rig.pass(3) {
            for &input in &packet.inputs[applied + 1 - usize::from(packet.first.0)..] {
                vehicle::step(&mut movement, input, &cart, &world, &index);
                applied += 1;
            }
        }
        if round == 50 {
            (movement.momentum.y, movement.attitude.rates.x) = (3.0, 1.0);
        }
        on_their_way.push_back(steering(movement, applied));
        if on_their_way.len() > 3 {
            rig.send(on_their_way.pop_front().unwrap(), &[]);
        }
        assert!((drawn_on_carrier(&rig, AVATAR) - SEAT).norm() < 1e-9);
    }
    let errors = rig.replica.take_prediction_errors();
    assert_eq!((errors.len(), errors.iter().filter(|&&metres| metres > 0.0).count()), (197, 1));
    assert_eq!((rig.replica.corrections().count, rig.replica.steered()), (1, Some((CARRIER, movement))));
    assert!(movement.position.norm() > 30.0);
    assert_eq!(
        rig.replica.movement().unwrap().position,
        movement.pose().then(&Pose::new(SEAT, 0.0)).position
    );
    rig.pass(3);
    rig.replica.set_input(Input { modes: Modes(1), ..Input::default().aiming(Vector::x()) });
    assert_eq!(rig.pass(30), []);
}

#[test]
fn a_correction_turns_a_vehicle_gradually() {
    let mut rig = driving(CART, PARKED);
    rig.send(steering(MovementState { yaw: 0.5, ..still_at(PARKED) }, 0), &[]);
    let mut yaw_after = |ticks| {
        rig.pass(ticks);
        yaw_of(rig.replica.drawn(CARRIER, rig.now()).unwrap().rotation)
    };
    assert!(
        yaw_after(0).abs() < 1e-6 && (0.1..0.4).contains(&yaw_after(4)) && (yaw_after(8) - 0.5).abs() < 1e-4
    );
}

#[test]
fn a_mount_is_predicted_from_either_kind_of_input() {
    for input in [controls(1.0, 0.0), Input::toward(-Vector::z(), 1.0)] {
        let mut rig = driving(HORSE, STANDING);
        rig.replica.set_input(input);
        rig.pass(30);
        assert!((rig.replica.steered().unwrap().1.position.z + 4.0).abs() < 1e-6);
        assert!(rig.replica.is_drawn_specially(CARRIER) && rig.drawn(AVATAR).z < -4.3);
    }
}

#[test]
fn a_passenger_sends_nothing_and_is_drawn_in_its_seat_with_what_it_carries() {
    let mut rig = standing();
    let (velocity, spin) = (Vector::x() * 15.0, Vector::y());
    rig.show(CARRIER, CART, Motion { velocity, spin, resting: false, ..rig.resting_at(PARKED) });
    seat(&mut rig, AVATAR, "back");
    let point = MountPoint::Attached { offset: Vector::y(), yaw: 0.0, bone: None };
    show(&mut rig, OTHER, Vec::new(), Some(Mount { carrier: AVATAR, point }));
    let carried = PlayerState { control: Control::Carried, relocations: 1, ..PlayerState::default() };
    rig.send(Some(carried), &[]);
    rig.replica.set_input(Input::toward(Vector::x(), 1.0));
    assert!(rig.pass(60).iter().all(|packet| packet.inputs.is_empty()));
    assert!(rig.drawn(AVATAR).x > 10.0 && rig.replica.is_drawn_specially(OTHER));
    assert!((drawn_on_carrier(&rig, AVATAR) - Vector::new(0.0, 1.2, 0.8)).norm() < 1e-9);
    assert!((drawn_on_carrier(&rig, OTHER) - Vector::new(0.0, 2.2, 0.8)).norm() < 1e-9);
    assert_eq!(rig.replica.corrections().count, 0);
}

#[test]
fn a_move_by_the_rules_and_the_fall_after_it_are_not_corrections_but_a_knock_is() {
    let mut rig = standing();
    let mut counts = Vec::new();
    for (y, grounded, z) in [(3.0, false, 9.0), (2.0, false, 9.0), (0.9, true, 9.0), (0.9, true, 9.5)] {
        let movement = MovementState { grounded, ..still_at(Vector::new(0.0, y, z)) };
        rig.send(Some(PlayerState { movement, relocations: 1, ..PlayerState::default() }), &[]);
        counts.push(rig.replica.corrections().count);
    }
    assert_eq!(counts, [0, 0, 0, 1]);
}

#[test]
fn a_mode_is_predicted_and_holding_it_still_sends_one_input() {
    let mut rig = standing();
    rig.replica.set_input(Input { modes: Modes(1), ..Input::default() });
    assert_eq!(rig.pass(30).last().unwrap().inputs.len(), 1);
    assert_eq!(rig.replica.stance(AVATAR).modes, Modes(1));
    rig.replica.set_input(Input { modes: Modes(1), ..Input::toward(Vector::x(), 1.0) });
    rig.pass(30);
    assert!((rig.replica.movement().unwrap().position.x - 4.0).abs() < 1e-6);
}

#[test]
fn one_who_hovers_or_floats_stops_sending() {
    let (mut flier, mut swimmer) = (standing(), standing());
    flier.replica.set_input(Input { modes: Modes(2), jump: true, ..Input::default() });
    flier.pass(30);
    flier.replica.set_input(Input { modes: Modes(2), ..Input::default() });
    swimmer.show(OTHER, POOL, swimmer.resting_at(Vector::y() * -3.0));
    swimmer.replica.set_input(Input::toward(Vector::x(), 1.0));
    swimmer.pass(3);
    swimmer.replica.set_input(Input::default());
    for rig in [&mut flier, &mut swimmer] {
        assert!(rig.pass(200).last().unwrap().inputs.len() < 110);
        assert!(rig.replica.movement().unwrap().position.y > 1.2);
    }
    assert_eq!(swimmer.replica.stance(AVATAR).medium, Some(Medium::Water));
}

#[test]
fn looking_about_is_sent_only_for_an_avatar_that_faces_its_aim() {
    let mut rig = standing();
    rig.replica.set_input(Input::default().aiming(Vector::x()));
    assert_eq!(rig.pass(9), []);
    show(&mut rig, AVATAR, vec![Setting::Face(Facing::Aim)], None);
    assert_eq!(rig.pass(9).last().unwrap().inputs.len(), 1);
    assert!((rig.replica.movement().unwrap().yaw.to_degrees() - 270.0).abs() < 0.01);
}

#[test]
fn a_wall_stops_a_predicted_vehicle_and_its_own_passenger_does_not() {
    let mut rig = driving(CART, PARKED);
    show(
        &mut rig,
        OTHER,
        vec![Setting::Solid(true)],
        Some(Mount { carrier: CARRIER, point: MountPoint::Seat("back".into()) }),
    );
    rig.show(EntityId(3), WALL, rig.resting_at(Vector::new(0.0, 1.5, -10.0)));
    rig.replica.set_input(controls(1.0, 0.0));
    rig.pass(110);
    assert!((rig.replica.steered().unwrap().1.position.z + 4.5).abs() < 0.01);
}

#[test]
fn a_press_goes_before_its_verb() {
    let mut rig = standing();
    rig.replica.press(AVATAR, "shoot");
    rig.replica.act(AVATAR, "shoot", Vec::new());
    assert!(
        matches!(&rig.said()[..], [FromClient::Press(AVATAR, verb), FromClient::Act(_)] if verb == "shoot")
    );
}
