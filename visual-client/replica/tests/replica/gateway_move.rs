//! A move to another gateway, as the client sees it.

use dee_client_protocol::message::{FromClient, ShownEntity, ToClient};
use dee_model::ids::{EntityId, WorldId};
use dee_model::input::{Input, MovementState, PlayerState};
use dee_model::space::Vector;
use dee_model::wire;
use dee_replica::{Detail, Disconnect, GatewayMove, MoveStep, TransportEvent};

use crate::rig::{AVATAR, OTHER, PLAYER, Rig, STANDING};

/// A walking client, with a verb unanswered, whose second connection has opened.
fn moving() -> (Rig, GatewayMove) {
    let mut rig = Rig::new(Detail::Full);
    let movement = MovementState { position: STANDING, grounded: true, ..MovementState::default() };
    rig.send(Some(PlayerState { movement, ..PlayerState::default() }), &[]);
    rig.show(OTHER, PLAYER, rig.resting_at(Vector::new(9.0, 0.9, 0.0)));
    rig.replica.set_input(Input::toward(Vector::x(), 1.0));
    rig.replica.act(AVATAR, "wave", Vec::new());
    rig.said();
    rig.pass(6);
    rig.tell(ToClient::Move("192.0.2.2:7777".to_owned()));
    let (mut gateway_move, _) = GatewayMove::begin(rig.now(), &mut rig.replica).unwrap();
    let step = gateway_move.handle_event(rig.now(), &mut rig.replica, TransportEvent::Connected);
    let MoveStep::Send(greeting) = step else { panic!("{step:?}") };
    assert!(matches!(wire::decode(&greeting).unwrap(), FromClient::Arrive(hello, _) if hello.resuming));
    (rig, gateway_move)
}

fn tell(rig: &mut Rig, gateway_move: &mut GatewayMove, message: &ToClient) -> MoveStep {
    gateway_move.handle_event(rig.now(), &mut rig.replica, TransportEvent::Message(&wire::encode(message)))
}

#[test]
fn a_move_keeps_the_prediction_and_sends_unanswered_verbs_and_unapplied_inputs_again() {
    let (mut rig, mut gateway_move) = moving();
    let motion = rig.resting_at(STANDING);
    let (overrides, fields, visual_state, mount) = Default::default();
    let own =
        ShownEntity { entity: AVATAR, entity_type: PLAYER, overrides, motion, fields, visual_state, mount };
    let stranger = ShownEntity { entity: EntityId(3), ..own.clone() };
    for message in [ToClient::World(WorldId::MAIN), ToClient::Show(own), ToClient::Show(stranger)] {
        assert_eq!(tell(&mut rig, &mut gateway_move, &message), MoveStep::Wait);
    }
    let in_view = |rig: &Rig| [OTHER, EntityId(3)].map(|id| rig.replica.entity(id).is_some());
    assert_eq!(in_view(&rig), [true, false]);
    let before = rig.drawn(AVATAR);
    assert_eq!(tell(&mut rig, &mut gateway_move, &ToClient::Arrived), MoveStep::Switch);
    assert_eq!((in_view(&rig), rig.drawn(AVATAR)), ([false, true], before));
    assert!(before.x > 0.3 && matches!(&rig.said()[..], [FromClient::Act(act)] if act.number == 1));
    let packet = rig.pass(1).remove(0);
    assert_eq!((packet.acks, packet.inputs.len()), (None, 7));
}

#[test]
fn a_move_that_is_refused_or_takes_too_long_leaves_the_client_where_it_was() {
    let (mut rig, mut gateway_move) = moving();
    let refused = TransportEvent::Closed(Disconnect::Refused("no".to_owned()));
    assert_eq!(gateway_move.handle_event(rig.now(), &mut rig.replica, refused), MoveStep::Abandon);
    assert!(rig.replica.is_admitted() && !gateway_move.has_lapsed(rig.now(), &rig.replica));
    rig.stall(300);
    assert_eq!(tell(&mut rig, &mut gateway_move, &ToClient::Arrived), MoveStep::Abandon);
    assert!(rig.replica.entity(OTHER).is_some());
}
