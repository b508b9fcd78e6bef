//! What a gateway adds to a verb: poses, and how long its key was held.

use dee_client_protocol::message::{Act, FromClient, Reply};
use dee_cluster_protocol::message::{AppearedBody, ReachInfo, ToConceptual, ToGateway};
use dee_model::ids::{ConnectionId, EntityId, WorldId};
use dee_model::interface::{Range, Verb};
use dee_model::mount::{Mount, MountPoint};
use dee_model::space::{Pose, Vector};

use crate::harness::{Harness, RULES, WALKER, WALL, catalog};

/// Client 1 at the origin, and entity 2 three metres along x. Both have the held verb "draw".
fn with_bow() -> Harness {
    let draw = Verb {
        name: "draw".to_owned(),
        label: String::new(),
        range: Range::Any,
        through: false,
        hidden: false,
        timed: false,
        exclusive: false,
        key: None,
        aim: false,
        hold: true,
        args: Vec::new(),
        offers: Vec::new(),
    };
    let mut catalog = catalog();
    catalog.types.get_mut(&WALKER).unwrap().verbs = [draw].into();
    let mut harness = Harness::new(catalog);
    harness.join(1);
    harness.put(1, WALKER, WorldId::MAIN, [0.0, 0.0]);
    harness.put(2, WALKER, WorldId::MAIN, [3.0, 0.0]);
    harness.ticks(3);
    harness.sent_to_rules();
    harness
}

fn press(harness: &mut Harness, target: u64, verb: &str) {
    harness.client_sends(1, FromClient::Press(EntityId(target), verb.to_owned()));
}

/// Uses a verb, and leaves it unanswered.
fn act(harness: &mut Harness, target: u64, verb: &str) -> ReachInfo {
    let act = Act { number: 1, target: EntityId(target), verb: verb.to_owned(), args: Vec::new() };
    harness.client_sends(1, FromClient::Act(act));
    let Some(ToConceptual::Act(_, _, info)) = harness.sent_to_rules().pop() else { panic!("no verb") };
    info
}

/// The ticks for which a verb is said to have been held.
fn held_ticks(harness: &mut Harness, target: u64, verb: &str) -> Option<f64> {
    let held = act(harness, target, verb).held;
    harness.receive(RULES, ToGateway::Reply(ConnectionId(1), Reply { number: 1, refusal: None }));
    held.map(|seconds| (seconds * 60.0).round())
}

#[test]
fn a_press_is_timed_from_when_it_last_came_and_serves_one_use_of_its_own_verb() {
    let mut harness = with_bow();
    press(&mut harness, 1, "draw");
    press(&mut harness, 1, "wave");
    harness.ticks(30);
    press(&mut harness, 1, "draw");
    harness.ticks(45);
    let uses = [(2, "draw"), (1, "wave"), (1, "draw"), (1, "draw")];
    assert_eq!(
        uses.map(|(target, verb)| held_ticks(&mut harness, target, verb)),
        [None, None, Some(45.0), None]
    );
}

#[test]
fn only_the_last_eight_presses_are_kept_and_a_flood_of_them_is_not_timed() {
    let mut harness = with_bow();
    (1..=9).for_each(|target| press(&mut harness, target, "draw"));
    harness.ticks(6);
    assert_eq!(
        [1, 2, 9].map(|target| held_ticks(&mut harness, target, "draw")),
        [None, Some(6.0), Some(6.0)]
    );
    (0..100).for_each(|_| press(&mut harness, 3, "draw"));
    assert_eq!(held_ticks(&mut harness, 3, "draw"), None);
}

#[test]
fn a_waiting_verb_is_measured_again_but_keeps_its_poses_and_its_time() {
    let mut harness = with_bow();
    press(&mut harness, 2, "draw");
    harness.ticks(30);
    let first = act(&mut harness, 2, "draw");
    assert_eq!([first.actor, first.target].map(|pose| pose.unwrap().position.x), [0.0, 3.0]);
    harness.put(1, WALKER, WorldId::MAIN, [-2.0, 0.0]);
    harness.ticks(30);
    harness.link_rules();
    harness.receive(RULES, ToGateway::Admit(ConnectionId(1), EntityId(1)));
    let later = Vec::from_iter(harness.sent_to_rules().into_iter().filter_map(|message| match message {
        ToConceptual::ReachUpdated(_, _, info) | ToConceptual::Act(_, _, info) => Some(info),
        _ => None,
    }));
    assert_eq!(later.len(), 2);
    for info in later {
        assert_eq!(info.reach.unwrap().distance, 4.5);
        assert_eq!(ReachInfo { reach: first.reach, ..info }, first);
    }
}

#[test]
fn a_seated_actor_has_its_own_pose_and_sees_past_what_it_sits_on() {
    let mut harness = with_bow();
    harness.put(5, WALL, WorldId::MAIN, [0.0, 0.0]);
    harness.put(2, WALKER, WorldId::MAIN, [1.0, -1.0]);
    let mount = Mount { carrier: EntityId(5), point: MountPoint::Seat("ledge".to_owned()) };
    for mount in [None, Some(Box::new(mount))] {
        let mut body = AppearedBody { mount: mount.clone(), ..harness.body(1, WALKER, [0.0; 3]) };
        body.motion.pose = Pose::new(Vector::new(1.0, 0.0, 1.0), 0.5);
        (body.motion.resting, body.motion.velocity) = (false, Vector::x() * 7.0);
        harness.offer(body);
        let info = act(&mut harness, 2, "draw");
        let actor = info.actor.unwrap();
        assert_eq!((actor.position, actor.velocity), (Vector::new(1.0, 0.0, 1.0), Vector::x() * 7.0));
        assert!((actor.yaw - 0.5).abs() < 1e-9);
        assert_eq!(info.reach.unwrap().in_sight, mount.is_some());
    }
}
