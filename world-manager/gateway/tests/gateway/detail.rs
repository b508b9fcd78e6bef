//! How closely a client follows bodies, by their distance.

use std::collections::BTreeMap;
use std::sync::Arc;

use dee_client_protocol::input::InputPacket;
use dee_client_protocol::message::ToClient;
use dee_client_protocol::snapshot::{Acks, Snapshot};
use dee_client_protocol::templates::Templates;
use dee_cluster_protocol::message::{AppearedBody, ToGateway, ZoneState};
use dee_gateway::ClientOutput;
use dee_model::ids::{ConnectionId, EntityId, WorldId};
use dee_model::look::VisualState;
use dee_model::motion::Motion;
use dee_model::mount::{Mount, MountPoint};
use dee_model::space::{Pose, Vector};
use dee_model::wire;

use crate::harness::{Harness, RULES, WALKER, ZONE, catalog};

/// Bodies that circle at their distances from one client, which loses every seventh snapshot if `is_lossy`.
struct Circus {
    harness: Harness,
    distances_m: Vec<f64>,
    is_lossy: bool,
    acks: Option<Acks>,
    /// The client's latest motion of each body, and how many it has had.
    seen: BTreeMap<EntityId, (Motion, usize)>,
}

impl Circus {
    fn new(distances_m: Vec<f64>, is_lossy: bool) -> Self {
        let mut harness = Harness::new(catalog());
        harness.join(1);
        harness.put(1, WALKER, WorldId::MAIN, [0.0, 0.0]);
        (2..).zip(&distances_m).for_each(|(id, x)| harness.put(id, WALKER, WorldId::MAIN, [*x, 0.0]));
        harness.ticks(3);
        Self { harness, distances_m, is_lossy, acks: None, seen: BTreeMap::new() }
    }

    /// Returns each body's motion.
    fn round(&mut self, is_moving: bool) -> Vec<(EntityId, Motion)> {
        let (tick, harness) = (self.harness.now.tick(), &mut self.harness);
        let moved = Vec::from_iter((2..).zip(&self.distances_m).map(|(id, x)| {
            let (sin, cos) = (harness.now.seconds() % 1000.0 + id as f64).sin_cos();
            let still = Motion::at_rest(tick, Pose::new(Vector::new(x + sin, 0.0, cos), 0.0));
            let moving = Motion { velocity: Vector::new(cos, 0.0, -sin), resting: false, ..still };
            (EntityId(id), if is_moving { moving } else { still })
        }));
        harness.receive(ZONE, ToGateway::State(ZoneState { moved: moved.clone(), ..ZoneState::default() }));
        self.listen();
        moved
    }

    fn listen(&mut self) {
        let harness = &mut self.harness;
        harness.ticks(3);
        for (_, output) in harness.gateway.drain_clients() {
            let ClientOutput::Datagram(datagram) = output else { continue };
            let snapshot = Snapshot::decode(&datagram, harness.now.tick()).unwrap();
            assert_eq!(BTreeMap::from_iter(snapshot.motions.clone()).len(), snapshot.motions.len());
            if !(self.is_lossy && snapshot.sequence.is_multiple_of(7)) {
                self.acks = Some(Acks::with(self.acks, snapshot.sequence));
                for (id, motion) in snapshot.motions {
                    let (latest, count) = self.seen.entry(id).or_default();
                    (*latest, *count) = (motion, *count + 1);
                }
            }
        }
        let packet = InputPacket { acks: self.acks, ..InputPacket::default() };
        harness.gateway.client_datagram(harness.now, ConnectionId(1), &packet.encode(), &mut harness.out);
    }

    /// How many motions of each body arrive in 100 rounds, after as many more.
    fn counts(&mut self) -> Vec<usize> {
        (0..100).for_each(|_| _ = self.round(true));
        self.seen.values_mut().for_each(|(_, count)| *count = 0);
        (0..100).for_each(|_| _ = self.round(true));
        self.seen.values().map(|(_, count)| *count).collect()
    }
}

fn many() -> Vec<f64> {
    (0..45).map(|index| f64::from(index) + 2.0).collect()
}

#[test]
fn a_client_in_a_quiet_place_is_sent_every_motion() {
    assert_eq!(Circus::new(vec![3.0, 45.0], false).counts(), [100, 100]);
}

#[test]
fn in_a_busy_place_the_error_grows_with_distance_but_not_for_the_nearest() {
    let mut circus = Circus::new(many(), false);
    let counts = circus.counts();
    assert!(counts[0] == 100 && counts[44] < 10 && counts.iter().sum::<usize>() < 4500 / 3, "{counts:?}");
    for _ in 0..200 {
        for (index, (id, actual)) in circus.round(true).into_iter().enumerate() {
            let error_m = (circus.seen[&id].0.position_at(actual.tick.start()) - actual.pose.position).norm();
            let allowed_m = (0.02 * actual.pose.position.norm()).min(if index < 20 { 0.25 } else { 1.0 });
            assert!(error_m <= allowed_m, "{error_m} m at {}", actual.pose.position);
        }
    }
}

#[test]
fn the_end_of_every_motion_arrives_exactly_over_a_lossy_path() {
    for rounds in 100..107 {
        let mut circus = Circus::new(many(), true);
        (0..rounds).for_each(|_| _ = circus.round(true));
        let at_rest = circus.round(false);
        (0..10).for_each(|_| circus.listen());
        at_rest.into_iter().for_each(|(id, motion)| assert_eq!(circus.seen[&id].0, motion.quantised()));
    }
}

#[test]
fn a_client_that_has_fallen_behind_is_sent_each_body_once_in_a_snapshot_and_all_in_the_end() {
    let mut circus = Circus::new((0..600).map(|index| f64::from(index % 45) + 2.0).collect(), true);
    (0..60).for_each(|_| _ = circus.round(true));
    let at_rest = circus.round(false);
    (0..60).for_each(|_| circus.listen());
    at_rest.into_iter().for_each(|(id, motion)| assert_eq!(circus.seen[&id].0, motion.quantised()));
}

#[test]
fn a_riders_motions_are_left_to_its_carrier() {
    let mut circus = Circus::new(vec![3.0, 3.0], false);
    let mount = Some(Box::new(Mount { carrier: EntityId(2), point: MountPoint::Seat("top".to_owned()) }));
    circus.harness.offer(AppearedBody { mount, ..circus.harness.body(3, WALKER, [3.0, 0.0, 0.0]) });
    assert!(matches!(circus.counts()[..], [100, ..=5]));
}

#[test]
fn in_a_busy_place_news_that_repeats_is_short_and_all_of_it_arrives_in_order() {
    let mut circus = Circus::new(many(), false);
    circus.counts();
    circus.round(false);
    let harness = &mut circus.harness;
    let (mut templates, mut sent, mut heard, mut bytes) =
        (Templates::default(), Vec::new(), Vec::new(), [0, 0]);
    // The first half are alike. The rest have more lengths than there are templates, and some are too long for one.
    for number in 0..1200_usize {
        let padding = "x".repeat(if number < 600 { 100 } else { number % 300 * 4 });
        let look =
            Arc::new(VisualState { name: Some(format!("{padding}{number:04}")), ..VisualState::default() });
        let entity = EntityId(2 + number as u64 % 45);
        harness.receive(RULES, ToGateway::VisualState(vec![(entity, look.clone())]));
        sent.push(ToClient::VisualState(entity, look));
        harness.ticks(if number % 600 == 599 { 12 } else { 1 });
        for told in harness.sent_to_clients() {
            bytes[number / 600] += wire::encode(&told).len();
            match told {
                ToClient::Template(slot, template) => templates.define(slot, template),
                ToClient::Patched(patches) => {
                    let mut patches = &patches[..];
                    while let Some(message) = templates.read_patch(&mut patches) {
                        heard.push(wire::decode::<ToClient>(&message).unwrap());
                    }
                }
                other => heard.push(other),
            }
        }
    }
    assert!(heard == sent && bytes[0] < 600 * 16, "{bytes:?}");
}
