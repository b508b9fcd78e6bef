//! What a client has in view, and where it draws it.

use std::collections::VecDeque;

use dee_client_protocol::message::ToClient;
use dee_model::ids::WorldId;
use dee_model::motion::Motion;
use dee_model::space::{Pose, Vector, yawed};
use dee_model::time::TICK_SECONDS;
use dee_model::value::Value;
use dee_replica::Detail;
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

use crate::rig::{OTHER, PLAYER, Rig};

fn seeing_another() -> Rig {
    let mut rig = Rig::new(Detail::Full);
    rig.show(OTHER, PLAYER, rig.resting_at(Vector::zeros()));
    rig
}

#[test]
fn a_late_snapshot_does_not_undo_a_newer_one() {
    let mut rig = seeing_another();
    rig.pass(3);
    let late = rig.snapshot(None, &[(OTHER, rig.resting_at(Vector::x()))]);
    rig.pass(3);
    rig.send(None, &[(OTHER, rig.resting_at(Vector::z()))]);
    rig.deliver(&late);
    rig.pass(30);
    assert_eq!(rig.drawn(OTHER), Vector::z());
}

#[test]
fn a_snapshot_that_overtakes_a_show_is_not_acknowledged_and_revives_nothing() {
    let mut rig = seeing_another();
    rig.tell(ToClient::Hide(OTHER));
    rig.send(None, &[(OTHER, rig.resting_at(Vector::x()))]);
    assert!(rig.replica.entity(OTHER).is_none());
    assert_eq!(rig.pass(6), []);
    rig.send(None, &[]);
    let acks = rig.pass(6)[0].acks.unwrap();
    assert_eq!([acks.has(rig.sequence - 1), acks.has(rig.sequence)], [Some(false), Some(true)]);
}

#[test]
fn a_light_replica_acknowledges_everything_and_keeps_nothing() {
    let mut rig = Rig::new(Detail::Light);
    rig.send(None, &[(OTHER, rig.resting_at(Vector::x()))]);
    assert_eq!(rig.pass(3)[0].acks.unwrap().has(rig.sequence), Some(true));
    assert_eq!(rig.replica.entities().count(), 0);
}

#[test]
fn fields_are_merged_cleared_by_nil_and_replaced_when_whole() {
    let mut rig = seeing_another();
    let mut set = |whole, fields: &[(&str, Value)]| {
        let fields = fields.iter().map(|(name, value)| (name.to_string(), value.clone())).collect();
        rig.tell(ToClient::Fields { entity: OTHER, whole, fields });
        rig.replica.entity(OTHER).unwrap().fields.keys().cloned().collect::<Vec<_>>()
    };
    assert_eq!(set(false, &[("a", "1".into()), ("b", "2".into())]), ["a", "b"]);
    assert_eq!(set(false, &[("a", Value::Nil), ("c", "3".into())]), ["b", "c"]);
    assert_eq!(set(true, &[("d", "4".into())]), ["d"]);
}

#[test]
fn nothing_follows_a_player_into_another_world() {
    let mut rig = seeing_another();
    rig.tell(ToClient::World(WorldId::MAIN));
    assert!(rig.replica.entity(OTHER).is_some());
    rig.tell(ToClient::World(WorldId(1)));
    assert_eq!(rig.replica.entities().count(), 0);
}

#[test]
fn a_body_sent_far_away_is_never_drawn_in_between() {
    let mut rig = seeing_another();
    rig.pass(30);
    let far = Vector::x() * 30.0;
    rig.send(None, &[(OTHER, rig.resting_at(far))]);
    for _ in 0..30 {
        assert!([Vector::zeros(), far].contains(&rig.drawn(OTHER)));
        rig.pass(1);
    }
    assert_eq!(rig.drawn(OTHER), far);
}

#[test]
fn no_datagram_makes_a_replica_panic() {
    let (mut rig, mut random) = (seeing_another(), StdRng::seed_from_u64(1));
    let motion = Motion { velocity: Vector::x(), resting: false, ..rig.resting_at(Vector::z()) };
    let mut refused = 0;
    for _ in 0..5000 {
        let mut datagram = rig.snapshot(Some(Default::default()), &[(OTHER, motion)]);
        let place = random.random_range(0..datagram.len());
        datagram[place] = random.random();
        refused += usize::from(rig.replica.receive_datagram(rig.now(), &datagram).is_err());
        rig.pass(1);
        assert!(rig.drawn(OTHER).norm().is_finite());
    }
    assert!(refused > 0);
}

/// Watches someone who walks at 4 m/s and turns every two seconds, told of only when extrapolation would
/// mislead. Returns the errors in rising order, and the longest step drawn in one tick.
fn watch_a_wanderer(loss: f64) -> (Vec<f64>, f64) {
    const ACK_ROUNDS: u32 = 4;
    let (mut rig, mut random) = (seeing_another(), StdRng::seed_from_u64(2));
    let mut actual = Motion { resting: false, ..rig.resting_at(Vector::zeros()) };
    let (mut sent, mut resend_in, mut past) = (actual, None, VecDeque::new());
    let (mut errors, mut longest_step_m, mut last_drawn) = (Vec::new(), 0.0_f64, Vector::zeros());
    for step in 0..12_000 {
        rig.pass(1);
        if actual.tick.ends_round() {
            resend_in = resend_in.map(|rounds: u32| rounds - 1);
            if sent.diverges_from(&actual, 0.9) {
                (sent, resend_in) = (actual.quantised(), Some(0));
            }
            let motions = Vec::from_iter((resend_in == Some(0)).then_some((OTHER, sent)));
            let lost = random.random_bool(loss);
            if !motions.is_empty() {
                resend_in = lost.then_some(ACK_ROUNDS);
            }
            if !lost {
                rig.send(None, &motions);
            }
        }
        if step % 121 == 0 {
            actual.velocity = yawed(random.random_range(0.0..6.3)) * Vector::x() * 4.0;
        }
        let position = actual.pose.position + actual.velocity * TICK_SECONDS;
        actual = Motion { tick: rig.tick(), pose: Pose::new(position, 0.0), ..actual };
        past.push_back(actual);
        let (time, drawn) = (rig.replica.render_time(rig.now()), rig.drawn(OTHER));
        if let Some(then) =
            past.iter().rev().find(|then| then.tick.start() >= time && then.tick <= time.tick() + 1)
        {
            errors.push((then.position_at(time) - drawn).norm());
        }
        longest_step_m = longest_step_m.max((drawn - std::mem::replace(&mut last_drawn, drawn)).norm());
    }
    errors.sort_by(f64::total_cmp);
    (errors, longest_step_m)
}

#[test]
fn a_wanderer_is_drawn_where_it_was_without_jumps() {
    let (errors, longest_step_m) = watch_a_wanderer(0.0);
    assert!(errors.len() > 11_000);
    assert!(errors[errors.len() * 99 / 100] < 0.1, "{}", errors[errors.len() * 99 / 100]);
    assert!(longest_step_m < 0.1, "{longest_step_m}");
}

#[test]
fn a_lost_turn_is_made_up_smoothly() {
    let (errors, longest_step_m) = watch_a_wanderer(0.05);
    assert!(errors[errors.len() * 99 / 100] < 0.5, "{}", errors[errors.len() * 99 / 100]);
    assert!(longest_step_m < 0.25, "{longest_step_m}");
}
