//! Reads each input as both kinds of datagram, and as a motion inside a reliable message.

#![no_main]

use dee_client_protocol::input::InputPacket;
use dee_client_protocol::limits::MAX_DATAGRAM_BYTES;
use dee_client_protocol::snapshot::{Acks, Snapshot, SnapshotWriter};
use dee_fuzz::{NOW, sow};
use dee_model::body::{Medium, Modes, Stance};
use dee_model::ids::EntityId;
use dee_model::input::{Attitude, Control, Controls, Input, InputNumber, MovementState, PlayerState};
use dee_model::limits::{MAX_COORDINATE_M, MAX_SPEED_M_S, MAX_UNAPPLIED_INPUTS};
use dee_model::motion::Motion;
use dee_model::space::{Pose, Rotation, Vector};
use dee_model::wire;

libfuzzer_sys::fuzz_target!(init: sow("datagrams", seeds()), |bytes: &[u8]| {
    if let Ok(packet) = InputPacket::decode(bytes) {
        check_inputs(packet);
    }
    let head = Snapshot::decode_head(bytes, NOW.tick());
    if let Ok(snapshot) = Snapshot::decode(bytes, NOW.tick()) {
        assert_eq!(head, Ok(Snapshot { motions: Vec::new(), ..snapshot.clone() }));
        assert!(snapshot.motions.len() <= bytes.len());
        check_snapshot(&snapshot);
    }
    if let Ok(motion) = wire::decode::<Motion>(bytes) {
        check_motion(&motion, &wire::decode(&wire::encode(&motion)).unwrap());
    }
});

fn check_inputs(mut packet: InputPacket) {
    assert!(packet.inputs.len() <= MAX_UNAPPLIED_INPUTS);
    assert!(packet.inputs.iter().all(|input| input.direction().norm() <= 1.0 + 1e-9));
    assert!(packet.inputs.iter().flat_map(|input| input.controls.fractions()).all(|it| it.abs() <= 1.0));
    if let Some(acks) = packet.acks {
        assert_eq!(acks.has(acks.latest), Some(true));
        assert_eq!(Acks::with(Some(acks), acks.latest), acks);
    }
    let datagram = packet.encode();
    assert!(datagram.len() <= MAX_DATAGRAM_BYTES);
    // Standing still has no heading.
    packet.inputs.iter_mut().filter(|input| input.throttle == 0).for_each(|input| input.heading = 0);
    let again = InputPacket::decode(&datagram).unwrap();
    if again.inputs.len() < packet.inputs.len() {
        assert!(datagram.len() > MAX_DATAGRAM_BYTES * 9 / 10);
        packet.inputs.truncate(again.inputs.len());
        packet.claim = None;
    }
    assert_eq!(again, packet);
}

fn check_snapshot(Snapshot { sequence, tick, player_state, motions }: &Snapshot) {
    let near = player_state.map_or(Vector::zeros(), |player_state| player_state.movement.position);
    let mut writer = SnapshotWriter::new(*sequence, *tick, near, player_state.as_ref());
    let fitted =
        motions.iter().take_while(|(entity, motion)| writer.push(*entity, motion, usize::MAX)).count();
    let datagram = writer.finish();
    let again = Snapshot::decode(&datagram, NOW.tick()).unwrap();
    assert_eq!((again.sequence, again.tick, again.motions.len()), (*sequence, *tick, fitted));
    let exact =
        |it: PlayerState| (it.applied, it.control, it.relocations, it.movement.stance, it.movement.held);
    assert_eq!(again.player_state.map(exact), player_state.map(exact));
    assert!(player_state.is_none_or(|it| (it.movement.pose().rotation.norm() - 1.0).abs() < 1e-6));
    if near.amax() > MAX_COORDINATE_M {
        return;
    }
    assert_eq!(
        again.player_state.map(|it| it.movement.position),
        player_state.map(|it| it.movement.position)
    );
    assert!(datagram.len() <= MAX_DATAGRAM_BYTES || !motions.iter().all(|(_, motion)| is_legal(motion)));
    for ((entity, motion), (entity_again, motion_again)) in motions.iter().zip(&again.motions) {
        assert!(entity == entity_again && motion.tick <= *tick);
        check_motion(motion, motion_again);
    }
}

/// Whether a zone could have sent it.
fn is_legal(motion: &Motion) -> bool {
    motion.pose.position.amax() <= MAX_COORDINATE_M
        && motion.velocity.amax().max(motion.spin.amax()) <= MAX_SPEED_M_S
}

/// Any motion can be drawn, and a legal one is the same after a second trip.
fn check_motion(motion: &Motion, again: &Motion) {
    let Pose { position, rotation } = motion.pose_at(NOW);
    assert!(position.iter().all(|part| part.is_finite()) && (rotation.norm() - 1.0).abs() < 1e-6);
    if is_legal(motion) {
        let pose = Pose { rotation: motion.pose.rotation, ..again.pose };
        assert_eq!(*motion, Motion { pose, ..*again });
        assert!(motion.pose.rotation.angle_to(&again.pose.rotation) < 0.01);
    }
}

fn seeds() -> Vec<bytes::Bytes> {
    let (tick, position) = (NOW.tick(), Vector::new(1e6, 2.0, -35.5));
    let resting = Motion::at_rest(tick, Pose::new(position, 1.0));
    let pose = Pose { position, rotation: Rotation::from_euler_angles(0.3, 1.0, -2.0) };
    let (velocity, spin) = (Vector::new(4.0, -9.0, 0.0), Vector::new(0.0, 1.0, 3.0));
    let stance = Stance { modes: Modes(3), medium: Some(Medium::Water) };
    let tumbling = Motion { tick, pose, velocity, spin, resting: false, stance };
    let movement =
        MovementState { position, yaw: 2.0, momentum: velocity, grounded: true, ..Default::default() };
    let walker = PlayerState { applied: InputNumber(40), movement, ..Default::default() };
    let movement =
        MovementState { stance, attitude: Attitude { pitch: 0.2, roll: -0.1, rates: spin }, ..movement };
    let driver = PlayerState { movement, control: Control::Steers(EntityId(7)), relocations: 2, ..walker };
    let mut snapshot = SnapshotWriter::new(9, tick, position, Some(&walker));
    snapshot.push(EntityId(7), &resting, usize::MAX);
    snapshot.push(EntityId(1 << 40), &tumbling, usize::MAX);
    let walking = Input::toward(velocity, 1.0);
    let driving = Input { modes: Modes(1), controls: Controls::new(1.0, -0.5, 0.0), ..walking.aiming(spin) };
    let inputs = [walking, walking, Input { jump: true, ..walking }, driving, Input::default()][..].into();
    let packet = InputPacket {
        acks: Some(Acks { latest: 9, earlier: 5 }),
        first: InputNumber(41),
        inputs,
        claim: Some(Default::default()),
    };
    let driven = SnapshotWriter::new(9, tick, position, Some(&driver)).finish();
    vec![snapshot.finish(), driven, packet.encode(), InputPacket::default().encode(), wire::encode(&tumbling)]
}
