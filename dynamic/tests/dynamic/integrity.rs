//! What a client gains by a fast clock or a false claim, and whose gateway hears of it.

use dee_cluster_protocol::message::{InputRun, Message, ToDynamic, Violation};
use dee_cluster_protocol::record::Action;
use dee_cluster_protocol::role::{Core, Outbox};
use dee_geometry::{Character, Solid, SpatialIndex};
use dee_model::ids::{EntityId, NodeId, WorldId};
use dee_model::input::{Input, InputNumber, MovementState};
use dee_model::node::{Peer, Role};
use dee_model::space::Vector;

use crate::cluster::{Cluster, assert_near, v};
use crate::scenes::{block, fixed, person};

fn along(x: f64) -> Input {
    Input::toward(Vector::x() * x, 1.0)
}

/// A client that walks east and claims where it gets, as if the world had only ground.
struct Claimant {
    entity: EntityId,
    movement: MovementState,
    sent: InputNumber,
}

impl Claimant {
    /// It has already walked for long enough that its claims count.
    fn new(sample: f64) -> (Cluster, Self) {
        let mut cluster = Cluster::new(1);
        cluster.preload(Vector::zeros());
        cluster.change_catalog(|catalog| catalog.trusted_sample = Some(sample));
        cluster.spawn(&fixed(block(0.2, 3.0, 4.0)), v(20.0, 1.5, 9.0));
        let entity = cluster.player(v(2.0, 0.0, 9.0));
        let movement =
            cluster.gateway.players[&entity].player_state.expect("it is sent at rest too").movement;
        let mut claimant = Self { entity, movement, sent: InputNumber::default() };
        claimant.walk(&mut cluster, 45, Vector::zeros());
        (cluster, claimant)
    }

    fn walk(&mut self, cluster: &mut Cluster, rounds: usize, cheat: Vector) {
        let character =
            Character::new(self.entity, Solid::new(&person().shape), &person()).expect("it is one");
        let world = cluster.rules.catalog.worlds[&WorldId::MAIN].clone();
        for _ in 0..rounds {
            for _ in 0..3 {
                dee_geometry::step(
                    &mut self.movement,
                    along(1.0),
                    &character,
                    &world,
                    &SpatialIndex::default(),
                );
            }
            self.movement.position += cheat;
            let (first, inputs) = (self.sent.plus(1), [along(1.0); 3].into_iter().collect());
            let run = InputRun { entity: self.entity, first, inputs, claim: Some(Box::new(self.movement)) };
            cluster.gateway.outgoing.push((0, ToDynamic::Inputs(vec![run])));
            self.sent = self.sent.plus(3);
            cluster.run_ticks(3);
        }
        cluster.run_ticks(3);
    }
}

#[test]
fn a_fast_clock_gains_no_more_than_a_round_however_many_borders_it_crosses() {
    let mut cluster = Cluster::new(2);
    cluster.preload(Vector::zeros());
    let cheat = cluster.player(v(-0.6, 0.0, 9.0));
    cluster.run(3.0);
    cluster.gateway.players.entry(cheat).or_default().extra = 2;
    let (mut ticks, mut pressed) = (0, 0);
    while cluster.handoffs(cheat) < 20 {
        let room = cluster.gateway.players[&cheat].unapplied.len() < 60;
        cluster.gateway.press(cheat, room.then(|| along(if pressed / 6 % 2 == 0 { 1.0 } else { -1.0 })));
        pressed += usize::from(room);
        cluster.run_ticks(1);
        ticks += 1;
        assert!(cluster.gateway.players[&cheat].player_state.is_some_and(|it| it.applied.0 <= ticks + 3));
        assert!(ticks < 1000);
    }
}

#[test]
fn honest_claims_are_never_refuted_and_do_not_undo_a_knock() {
    for sample in [0.0, 0.5, 1.0] {
        let (mut cluster, mut client) = Claimant::new(sample);
        client.walk(&mut cluster, 10, Vector::zeros());
        assert_near(cluster.position(client.entity), client.movement.position, 1e-6);
        cluster.tell(client.entity, Action::SetVelocity(v(0.0, 0.0, 6.0)));
        client.walk(&mut cluster, 10, Vector::zeros());
        assert!(cluster.position(client.entity).z > 9.8);
        assert_eq!(cluster.gateway.caught, []);
    }
}

#[test]
fn walking_through_a_wall_is_taken_on_trust_unless_it_is_checked() {
    for (sample, passes) in [(0.0, true), (1.0, false)] {
        let (mut cluster, mut client) = Claimant::new(sample);
        client.walk(&mut cluster, 60, Vector::zeros());
        assert_eq!(cluster.position(client.entity).x > 20.0, passes);
        assert_eq!(
            cluster.gateway.caught,
            Vec::from_iter((!passes).then_some((client.entity, Violation::FalseMove)))
        );
    }
}

#[test]
fn a_sample_catches_a_client_that_keeps_straying() {
    let (mut cluster, mut client) = Claimant::new(0.2);
    client.walk(&mut cluster, 40, v(-0.1, 0.0, 0.1));
    assert_eq!(cluster.gateway.caught, [(client.entity, Violation::FalseMove)]);
    assert!(cluster.position(client.entity).z < client.movement.position.z - 0.05);
}

#[test]
fn a_leap_or_a_number_that_is_none_is_caught_whatever_the_sample() {
    for cheat in [v(0.0, 0.0, 5.0), v(0.0, 50.0, 0.0), v(f64::NAN, 0.0, 0.0)] {
        let (mut cluster, mut client) = Claimant::new(0.0);
        let honest = client.movement.position + v(0.2, 0.0, 0.0);
        client.walk(&mut cluster, 1, cheat);
        assert_near(cluster.position(client.entity), honest, 1e-6);
        assert_eq!(cluster.gateway.caught, [(client.entity, Violation::FalseMove)]);
    }
}

#[test]
fn a_late_run_from_an_old_gateway_does_not_leave_the_new_one_unsteered() {
    let mut cluster = Cluster::new(1);
    cluster.preload(Vector::zeros());
    let entity = cluster.player(v(2.0, 0.0, 9.0));
    let (old, out) = (NodeId(201), &mut Outbox::default());
    let late = InputRun { entity, first: InputNumber(1), inputs: Default::default(), claim: None };
    cluster.nodes[0].link_up(cluster.now, &Peer::new(old, "old", Role::Gateway), out);
    cluster.nodes[0].receive(cluster.now, old, Message::Dynamic(ToDynamic::Inputs(vec![late])), out);
    cluster.tell(entity, Action::Impulse(v(800.0, 0.0, 0.0)));
    cluster.run(2.0);
    let player_state = cluster.gateway.players[&entity].player_state.expect("it has been sent");
    assert!(player_state.movement.position.x > 3.0, "{player_state:?}");
}
