//! The avatar moves at once, and ends where its zone says.

use dee_client_protocol::message::{ShownEntity, ToClient};
use dee_model::catalog::Setting;
use dee_model::input::{Input, InputNumber, MovementState, PlayerState};
use dee_model::limits::MAX_UNAPPLIED_INPUTS;
use dee_model::motion::Motion;
use dee_model::space::Vector;
use dee_replica::Detail;

use crate::rig::{AVATAR, LIFT, OTHER, PLAYER, Rig, STANDING, WALL};

/// Just short of where input numbers wrap.
const FIRST: InputNumber = InputNumber(u16::MAX - 4);

fn standing_at(position: Vector, applied: InputNumber) -> Option<PlayerState> {
    Some(PlayerState {
        applied,
        movement: MovementState { position, grounded: true, ..MovementState::default() },
        ..PlayerState::default()
    })
}

fn standing(detail: Detail) -> Rig {
    let mut rig = Rig::new(detail);
    rig.send(standing_at(STANDING, FIRST), &[]);
    rig.pass(3);
    rig
}

fn walking_east(detail: Detail) -> Rig {
    let mut rig = standing(detail);
    rig.replica.set_input(Input::toward(Vector::x(), 1.0));
    rig
}

fn predicted(rig: &Rig) -> Vector {
    rig.replica.movement().unwrap().position
}

#[test]
fn a_player_who_stands_still_sends_nothing() {
    assert_eq!(standing(Detail::Full).pass(60), []);
}

#[test]
fn each_round_repeats_every_input_that_is_not_yet_applied() {
    for detail in [Detail::Full, Detail::Light] {
        let mut rig = walking_east(detail);
        let sent = |rig: &mut Rig, ticks| {
            rig.pass(ticks).iter().map(|it| (it.first, it.inputs.len())).collect::<Vec<_>>()
        };
        assert_eq!(sent(&mut rig, 9), [3, 6, 9].map(|count| (FIRST.plus(1), count)));
        rig.send(standing_at(STANDING, FIRST.plus(7)), &[]);
        assert_eq!(sent(&mut rig, 3), [(FIRST.plus(8), 5)]);
    }
}

#[test]
fn steering_that_agrees_corrects_nothing() {
    let mut rig = walking_east(Detail::Full);
    rig.pass(6);
    let movement = rig.replica.movement().unwrap();
    rig.pass(9);
    rig.send(Some(PlayerState { applied: FIRST.plus(6), movement, ..PlayerState::default() }), &[]);
    assert_eq!(rig.replica.corrections().count, 0);
    assert!((predicted(&rig) - STANDING - Vector::x()).norm() < 1e-6);
}

#[test]
fn a_knock_is_replayed_under_later_inputs_and_drawn_gradually() {
    let mut rig = walking_east(Detail::Full);
    rig.pass(15);
    let before = rig.drawn(AVATAR);
    rig.send(standing_at(STANDING + Vector::z(), FIRST), &[]);
    assert!((predicted(&rig) - Vector::new(1.0, 0.9, 1.0)).norm() < 1e-3);
    assert!((rig.drawn(AVATAR) - before).norm() < 1e-3);
    rig.pass(4);
    assert!((0.2..0.8).contains(&rig.drawn(AVATAR).z));
    rig.pass(8);
    assert!((rig.drawn(AVATAR).z - 1.0).abs() < 1e-3);
}

#[test]
fn steering_that_arrives_out_of_order_is_ignored() {
    let mut rig = walking_east(Detail::Full);
    let late = rig.snapshot(standing_at(STANDING, FIRST), &[]);
    rig.pass(6);
    rig.send(standing_at(STANDING + Vector::z(), FIRST.plus(6)), &[]);
    rig.deliver(&late);
    assert_eq!(rig.pass(3)[0].first, FIRST.plus(7));
}

#[test]
fn a_body_reloaded_from_the_store_is_steered_on_from_its_own_number() {
    let mut rig = walking_east(Detail::Full);
    rig.pass(6);
    rig.send(standing_at(STANDING, InputNumber(1000)), &[]);
    let packet = &rig.pass(3)[0];
    assert_eq!((packet.first, packet.inputs.len()), (InputNumber(1001), 3));
}

#[test]
fn an_avatar_whose_zone_is_silent_stops() {
    let mut rig = walking_east(Detail::Full);
    assert_eq!(rig.pass(300).last().unwrap().inputs.len(), MAX_UNAPPLIED_INPUTS);
    assert!((predicted(&rig).x - 8.0).abs() < 1e-6);
}

#[test]
fn a_wall_stops_the_prediction_for_as_long_as_it_is_in_view() {
    let mut rig = walking_east(Detail::Full);
    rig.show(OTHER, WALL, rig.resting_at(Vector::new(2.0, 1.5, 0.0)));
    rig.pass(60);
    assert!((predicted(&rig).x - 1.1).abs() < 0.03);
    rig.tell(ToClient::Hide(OTHER));
    rig.pass(30);
    assert!(predicted(&rig).x > 3.0);
}

#[test]
fn the_avatars_own_speed_is_predicted() {
    let mut rig = walking_east(Detail::Full);
    let (overrides, motion) = (vec![Setting::Speed(8.0)], rig.resting_at(STANDING));
    rig.tell(ToClient::Show(ShownEntity {
        entity: AVATAR,
        entity_type: PLAYER,
        overrides,
        motion,
        fields: Vec::new(),
        visual_state: None,
        mount: None,
    }));
    rig.pass(15);
    assert!((predicted(&rig).x - 2.0).abs() < 1e-6);
}

#[test]
fn a_rider_is_drawn_on_its_lift_between_steerings() {
    const ABOVE: Vector = Vector::new(0.0, 1.0, 0.0);
    let mut rig = standing(Detail::Full);
    let rising = Motion { velocity: Vector::y() * 2.0, resting: false, ..rig.resting_at(Vector::y() * 5.0) };
    rig.show(OTHER, LIFT, rising);
    for round in 0..20 {
        let told_of = rig.tick().start();
        rig.pass(1);
        rig.send(standing_at(rising.position_at(told_of) + ABOVE, FIRST), &[]);
        for _ in 0..5 {
            rig.pass(1);
            assert!(round == 0 || (rig.drawn(AVATAR) - rig.drawn(OTHER) - ABOVE).norm() < 0.01);
        }
    }
    assert!(rig.drawn(AVATAR).y > 9.5);
}
