//! What is packed comes back, and what is not ours is refused without a panic.

use bytes::BytesMut;
use dee_client_protocol::CLIENT_PROTOCOL_VERSION;
use dee_client_protocol::input::InputPacket;
use dee_client_protocol::limits::{MAX_CLIENT_MESSAGE_BYTES, MAX_DATAGRAM_BYTES};
use dee_client_protocol::message::{Act, FromClient};
use dee_client_protocol::snapshot::{Acks, Precision, SharedMotion, Snapshot, SnapshotWriter};
use dee_client_protocol::templates::{Templates, differences, write_patch};
use dee_model::body::{Medium, Modes, Stance};
use dee_model::ids::EntityId;
use dee_model::input::{
    Attitude, Control, Controls, HeldKeys, Input, InputNumber, MovementState, PlayerState,
};
use dee_model::limits::{MAX_UNAPPLIED_INPUTS, MAX_VALUE_DEPTH};
use dee_model::motion::Motion;
use dee_model::space::{Pose, Rotation, Vector, yaw_toward, yawed};
use dee_model::time::Tick;
use dee_model::value::Value;
use dee_model::wire::{self, WireError};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

const NOW: Tick = Tick(113_607_360_000);

fn vector(limit: f64) -> impl Strategy<Value = Vector> {
    [-limit..limit, -limit..limit, -limit..limit].prop_map(Vector::from)
}

fn motion() -> impl Strategy<Value = Motion> {
    let rotation = prop_oneof![(-7.0..7.0).prop_map(yawed), vector(3.0).prop_map(Rotation::from_scaled_axis)];
    (0..100_000u64, vector(1e8), rotation, vector(400.0), vector(50.0), any::<bool>()).prop_map(
        |(age, position, rotation, velocity, spin, resting)| {
            let still = Motion::at_rest(Tick(NOW.0 - age), Pose { position, rotation });
            if resting { still } else { Motion { velocity, spin, resting, ..still } }
        },
    )
}

fn input() -> impl Strategy<Value = Input> {
    (vector(1.0), 0.0..=1.0, any::<bool>())
        .prop_map(|(way, throttle, jump)| Input { jump, ..Input::toward(way, throttle) })
}

/// An input that uses every part that one can have.
fn full_input() -> impl Strategy<Value = Input> {
    (any::<(u16, bool, u16)>(), 1..=u8::MAX, 1..=u8::MAX, any::<(i8, i8)>(), 1..=i8::MAX).prop_map(
        |((heading, jump, aim), pace, modes, (throttle, turn), lift)| Input {
            heading,
            throttle: pace,
            jump,
            modes: Modes(modes),
            aim: Some(aim),
            controls: Controls { throttle, turn, lift },
        },
    )
}

fn in_modes(movement: MovementState) -> MovementState {
    let stance = Stance { modes: Modes(5), medium: Some(Medium::Ladder) };
    MovementState { stance, held: HeldKeys { modes: Modes(129), jump: true, air_jumps: 200 }, ..movement }
}

fn sent(player_state: &PlayerState) -> PlayerState {
    let datagram = SnapshotWriter::new(0, NOW, player_state.movement.position, Some(player_state)).finish();
    Snapshot::decode(&datagram, NOW).unwrap().player_state.unwrap()
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn a_motion_arrives_within_two_millimetres_anywhere(motion in motion(), near in vector(1e8)) {
        let mut writer = SnapshotWriter::new(7, NOW, near, None);
        prop_assert!(writer.push(EntityId(1 << 40), &motion, MAX_DATAGRAM_BYTES));
        let snapshot = Snapshot::decode(&writer.finish(), NOW + 32_000).unwrap();
        prop_assert_eq!(snapshot.tick, NOW);
        prop_assert_eq!(&snapshot.motions, &[(EntityId(1 << 40), motion.quantised())]);
        prop_assert_eq!(wire::decode::<Motion>(&wire::encode(&motion)).unwrap(), motion.quantised());
        let got = motion.quantised();
        prop_assert!((got.pose.position - motion.pose.position).norm() < 0.002);
        prop_assert!((got.velocity - motion.velocity).norm() < 0.007);
        let tolerance = if motion.resting { 2e-4 } else { 7e-3 };
        prop_assert!(got.pose.rotation.angle_to(&motion.pose.rotation) < tolerance);
    }

    #[test]
    fn walkers_arrive_exactly_in_few_bytes_or_coarsely_within_three_centimetres(
        walkers in prop::collection::vec((vector(60.0), vector(6.0), 0..40u64, any::<[bool; 3]>()), 20),
        near in vector(1e6),
    ) {
        let mut writer = SnapshotWriter::new(7, NOW, near, None);
        let sent = Vec::from_iter((1..).zip(walkers).map(|(id, (offset, velocity, age, [resting, level, coarse]))| {
            let (position, yaw) = (near + offset.component_mul(&Vector::new(1.0, f64::from(!level), 1.0)), yaw_toward(velocity));
            let still = Motion::at_rest(Tick(NOW.0 - age), Pose::new(position, yaw));
            let motion = if resting { still } else { Motion { velocity, resting, ..still } };
            let precision = if coarse { Precision::Coarse } else { Precision::Fine };
            writer.push_shared(EntityId(id * 40), &SharedMotion::new(&motion), precision, usize::MAX);
            (EntityId(id * 40), motion.quantised(), coarse && !resting)
        }));
        let datagram = writer.finish();
        prop_assert!(datagram.len() < 15 * sent.len());
        for ((id, motion, coarse), (got_id, got)) in sent.into_iter().zip(Snapshot::decode(&datagram, NOW).unwrap().motions) {
            let allowed_m = if coarse { 0.032 } else { 0.0 };
            prop_assert!((got.pose.position - motion.pose.position).amax() <= allowed_m);
            // The next test has these.
            if coarse && motion.velocity.y == 0.0 {
                continue;
            }
            prop_assert_eq!((got_id, Motion { pose: Pose { position: motion.pose.position, ..got.pose }, ..got }), (id, motion));
        }
    }

    #[test]
    fn walkers_on_the_level_take_eight_bytes_coarsely_and_arrive_exactly_if_finely(
        walkers in prop::collection::vec((vector(60.0), -3.0..3.0f64), 40), speed in 0.1..7.9f64,
    ) {
        let motions = Vec::from_iter(walkers.into_iter().map(|(at, yaw)| {
            let velocity = Motion { velocity: yawed(yaw) * Vector::new(0.0, 0.0, -speed), ..Motion::default() }.quantised().velocity;
            let pose = Pose::new(Vector::new(at.x, 0.0, at.z), yaw_toward(velocity));
            Motion { tick: Tick(NOW.0 - 1), pose, velocity, ..Motion::default() }.quantised()
        }));
        let sent = |precision| {
            let mut writer = SnapshotWriter::new(7, NOW, Vector::zeros(), None);
            motions.iter().for_each(|it| _ = writer.push_shared(EntityId(9), &SharedMotion::new(it), precision, usize::MAX));
            let datagram = writer.finish();
            (datagram.len(), Vec::from_iter(Snapshot::decode(&datagram, NOW).unwrap().motions.into_iter().map(|it| it.1)))
        };
        prop_assert_eq!(&sent(Precision::Fine).1, &motions);
        let (bytes, coarse) = sent(Precision::Coarse);
        prop_assert!(bytes <= 8 * motions.len() && coarse.len() == motions.len());
        for (got, motion) in coarse.iter().zip(&motions) {
            prop_assert!((got.pose.position - motion.pose.position).norm() < 0.03);
            prop_assert!((got.velocity - motion.velocity).norm() < 0.01);
            prop_assert!(got.pose.rotation.angle_to(&motion.pose.rotation) < 0.013);
        }
    }

    #[test]
    fn a_patch_gives_back_its_message_though_that_is_longer_or_shorter_than_the_template(
        tail in prop::collection::vec(any::<u8>(), 0..300),
        heads in [prop::collection::vec(any::<u8>(), 0..16), prop::collection::vec(any::<u8>(), 0..16)],
        changes in prop::collection::vec(any::<(prop::sample::Index, u8)>(), 0..20),
    ) {
        let [template, mut message] = heads.map(|head| [head, tail.clone()].concat());
        for (index, byte) in changes.into_iter().filter(|_| !tail.is_empty()) {
            *index.get_mut(&mut message) = byte;
        }
        let (mut templates, mut patches) = (Templates::default(), Vec::new());
        templates.define(3, template.clone().into());
        (0..2).for_each(|_| write_patch(3, &template, &message, &mut patches));
        prop_assert!(patches.len() / 2 <= 12 + 2 * differences(&template, &message).unwrap());
        let mut unread = &patches[..];
        let read = Vec::from_iter(std::iter::from_fn(|| templates.read_patch(&mut unread)));
        prop_assert_eq!(read, [message.clone(), message]);
    }

    #[test]
    fn a_snapshot_never_outgrows_a_datagram(motions in prop::collection::vec(motion(), 60)) {
        let mut writer = SnapshotWriter::new(0, NOW, Vector::zeros(), None);
        let pushed = motions.iter().filter(|motion| writer.push(EntityId(u64::MAX >> 2), motion, usize::MAX)).count();
        let datagram = writer.finish();
        prop_assert!(datagram.len() <= MAX_DATAGRAM_BYTES && pushed < motions.len());
        prop_assert_eq!(Snapshot::decode(&datagram, NOW).unwrap().motions.len(), pushed);
    }

    #[test]
    fn steering_is_finer_than_a_correction(position in vector(1e8), momentum in vector(50.0), applied: u16) {
        let movement = MovementState { position, momentum, yaw: 1.0, grounded: true, ..MovementState::default() };
        let player_state = PlayerState { applied: InputNumber(applied), movement, ..PlayerState::default() };
        let datagram = SnapshotWriter::new(0, NOW, position, Some(&player_state)).finish();
        let got = Snapshot::decode(&datagram, NOW).unwrap().player_state.unwrap();
        prop_assert_eq!(got.applied, player_state.applied);
        prop_assert!((got.movement.position - position).norm() < 0.0003 && (got.movement.momentum - momentum).norm() < 0.001);
    }

    #[test]
    fn inputs_arrive_exactly(inputs in prop::collection::vec(input(), 0..=MAX_UNAPPLIED_INPUTS), first: u16) {
        let acks = Some(Acks { latest: first, earlier: !first });
        let packet = InputPacket { acks, first: InputNumber(first), inputs: inputs.into(), claim: None };
        prop_assert!(packet.encode().len() <= MAX_DATAGRAM_BYTES);
        prop_assert_eq!(InputPacket::decode(&packet.encode()), Ok(packet));
    }

    #[test]
    fn the_oldest_inputs_that_fit_are_sent_and_a_claim_only_with_the_last(
        inputs in prop::collection::vec(full_input(), 0..=MAX_UNAPPLIED_INPUTS),
    ) {
        let (acks, far) = (Some(Acks { latest: 1, earlier: 1 }), Vector::repeat(-1e8));
        let claim = Some(in_modes(MovementState { position: far, momentum: far, ..MovementState::default() }));
        let packet = InputPacket { acks, first: InputNumber(1), inputs: inputs.as_slice().into(), claim };
        prop_assert!(packet.encode().len() <= MAX_DATAGRAM_BYTES);
        let got = InputPacket::decode(&packet.encode()).unwrap();
        prop_assert!(inputs.starts_with(&got.inputs) && got.inputs.len() >= inputs.len().min(90));
        prop_assert_eq!(got.claim, claim.filter(|_| got.inputs.len() == inputs.len()));
    }

    #[test]
    fn a_vehicles_state_arrives_finely_and_then_exactly(
        position in vector(1e8), momentum in vector(400.0), angles in vector(1.5), rates in vector(20.0),
    ) {
        let attitude = Attitude { pitch: angles.x, roll: angles.z, rates };
        let movement = MovementState { position, momentum, yaw: angles.y, attitude, ..MovementState::default() };
        let got = sent(&PlayerState { movement, control: Control::Steers(EntityId(1 << 40)), ..PlayerState::default() });
        prop_assert_eq!(got.control, Control::Steers(EntityId(1 << 40)));
        prop_assert!((got.movement.momentum - momentum).norm() + (got.movement.attitude.rates - rates).norm() < 2e-4);
        prop_assert!(got.movement.pose().rotation.angle_to(&movement.pose().rotation) < 1e-5);
        prop_assert_eq!(sent(&got), got);
    }

    #[test]
    fn noise_is_refused_or_is_within_the_limits(noise in prop::collection::vec(any::<u8>(), 0..200)) {
        prop_assert!(InputPacket::decode(&noise).map_or(true, |packet| packet.inputs.len() <= MAX_UNAPPLIED_INPUTS));
        let mut templates = Templates::default();
        (0..=u8::MAX).for_each(|slot| templates.define(slot, vec![slot; slot.into()].into()));
        prop_assert!(templates.read_patch(&mut &noise[..]).is_none_or(|message| message.len() <= 255 + 15));
        let motions = Snapshot::decode(&noise, NOW).map(|snapshot| snapshot.motions).unwrap_or_default();
        prop_assert!(motions.iter().all(|(_, motion)| motion.pose.rotation.coords.iter().all(|part| part.is_finite())));
    }

    #[test]
    fn acks_name_exactly_the_snapshots_taken_in_across_the_wrap(taken in prop::collection::vec(0..16u16, 1..20)) {
        let sequence = |offset: u16| 65_530u16.wrapping_add(offset);
        let acks = taken.iter().fold(None, |acks, offset| Some(Acks::with(acks, sequence(*offset)))).unwrap();
        for offset in 0..20 {
            let expected = (offset <= *taken.iter().max().unwrap()).then(|| taken.contains(&offset));
            prop_assert_eq!(acks.has(sequence(offset)), expected);
        }
    }
}

#[test]
fn modes_control_and_relocations_arrive() {
    for control in [Control::Itself, Control::Carried, Control::Steers(EntityId(3))] {
        for (movement, relocations) in
            [(in_modes(MovementState::default()), 0), (MovementState::default(), 255)]
        {
            let player_state = PlayerState { applied: InputNumber(7), movement, control, relocations };
            assert_eq!(sent(&player_state), player_state);
        }
    }
}

#[test]
fn a_plain_walker_pays_one_bit_for_what_it_does_not_use() {
    let inputs = (0..80).map(|heading| Input { heading, throttle: 255, ..Input::default() }).collect();
    assert_eq!(
        InputPacket { inputs, ..InputPacket::default() }.encode().len(),
        (19 + 80 * 35_usize).div_ceil(8)
    );
    let standing = SnapshotWriter::new(0, NOW, Vector::zeros(), Some(&PlayerState::default())).finish();
    assert_eq!(standing.len(), 10);
}

#[test]
fn a_steady_walker_needs_no_new_motion_and_a_turn_does() {
    let walking = Motion { tick: NOW, velocity: Vector::new(4.0, 0.0, 0.0), ..Motion::default() };
    let later = Motion { tick: NOW + 60, pose: Pose::new(Vector::new(4.0, 0.0, 0.0), 0.0), ..walking };
    assert!(!walking.quantised().diverges_from(&later, 0.9));
    assert!(walking.diverges_from(&Motion { velocity: Vector::new(0.0, 0.0, 4.0), ..later }, 0.9));
    assert!(walking.diverges_from(&Motion::at_rest(later.tick, later.pose), 0.9));
}

#[test]
fn every_tick_starts_inside_itself() {
    for tick in (0..120).map(|ticks| NOW + ticks) {
        assert_eq!(tick.start().tick(), tick);
        assert_eq!((tick.start() - std::time::Duration::from_micros(1)).tick() + 1, tick);
    }
}

#[test]
fn another_version_is_refused_with_both_named() {
    let mut theirs = wire::preamble(CLIENT_PROTOCOL_VERSION);
    wire::check_preamble(theirs, CLIENT_PROTOCOL_VERSION).unwrap();
    theirs[7] = 99;
    let message = wire::check_preamble(theirs, CLIENT_PROTOCOL_VERSION).unwrap_err().to_string();
    assert!(
        message.contains("version 99") && message.contains(&format!("version {CLIENT_PROTOCOL_VERSION}")),
        "{message}"
    );
    assert!(matches!(wire::check_preamble(*b"GET / HT", CLIENT_PROTOCOL_VERSION), Err(WireError::NotDee)));
}

#[test]
fn an_oversized_frame_is_refused_from_its_length_alone() {
    let mut stream = BytesMut::from(&u32::MAX.to_be_bytes()[..]);
    assert!(matches!(
        wire::take_frame(&mut stream, MAX_CLIENT_MESSAGE_BYTES),
        Err(WireError::TooLong { .. })
    ));
}

#[test]
fn nesting_is_accepted_to_its_limit_and_refused_far_past_it() {
    let act = |depth: usize| {
        let value = (0..depth).fold(Value::Integer(1), |inner, _| Value::list([inner]));
        FromClient::Act(Act {
            number: 1,
            target: EntityId(1),
            verb: "v".into(),
            args: vec![("a".into(), value)],
        })
    };
    assert_eq!(
        wire::decode::<FromClient>(&wire::encode(&act(MAX_VALUE_DEPTH))).unwrap(),
        act(MAX_VALUE_DEPTH)
    );
    assert!(wire::decode::<FromClient>(&wire::encode(&act(200))).is_err());
}

#[test]
fn values_print_as_plain_json() {
    let value = Value::record([
        ("at", Value::Vector(Vector::new(1.0, 0.5, -2.0))),
        ("list", Value::list([Value::Number(3.0), Value::Entity(EntityId(7))])),
        ("none", Value::list([])),
    ]);
    assert_eq!(value.to_json().to_string(), r#"{"at":[1,0.5,-2],"list":[3,{"id":7}],"none":{}}"#);
}

#[test]
fn a_claim_that_is_beyond_any_world_is_malformed() {
    let vast = Vector::new(0.0, 1e30, 0.0);
    for claim in [
        MovementState { position: vast, ..MovementState::default() },
        MovementState { momentum: vast, ..MovementState::default() },
    ] {
        let packet = InputPacket { claim: Some(claim), ..InputPacket::default() };
        assert!(InputPacket::decode(&packet.encode()).is_err());
    }
}
