//! Firing: rate, rounds, rewinding, borders, and the signals that gateways get.

use std::time::Duration;

use dee_cluster_protocol::message::{ToDynamic, Violation};
use dee_cluster_protocol::record::{Action, Event};
use dee_dynamic::Settings;
use dee_model::catalog::{BodyKind, Dynamic, HandledEvents, Shape};
use dee_model::ids::EntityId;
use dee_model::input::Input;
use dee_model::space::Vector;
use dee_model::time::Time;
use dee_model::weapon::{Shot, SignalKind, Weapon};

use crate::cluster::{Cluster, assert_near, v};
use crate::scenes::{block, cube, fixed, person};

fn loaded() -> Cluster {
    let mut cluster = Cluster::with(2, Duration::from_millis(5), Settings::default());
    cluster.preload(Vector::zeros());
    cluster
}

impl Cluster {
    fn gun(&mut self, interval: f64, rounds: Option<u32>) -> Weapon {
        let bullet = Dynamic::new(BodyKind::Projectile { lifetime: 1.0 }, Shape::Ball { radius: 0.02 });
        let projectile = self.declare(&bullet, HandledEvents::default());
        Weapon { projectile, speed: 300.0, interval, rounds, loudness: 20.0, sound: None }
    }

    /// An armed player whose class handles `on_fire`.
    fn gunner(&mut self, at: Vector, interval: f64, rounds: Option<u32>) -> EntityId {
        let (gunner, gun) = (self.listener(&person(), at), self.gun(interval, rounds));
        self.gateway.press(gunner, None);
        self.watch();
        self.tell(gunner, Action::Arm(Some(Box::new(gun))));
        self.run(0.5);
        gunner
    }

    fn fire_as_of(&mut self, gunner: EntityId, direction: Vector, seen: Time) {
        let node = self.gateway.seen[&gunner].node;
        self.gateway.outgoing.push((node, ToDynamic::Fire(gunner, Shot { direction, seen })));
    }

    fn fire(&mut self, gunner: EntityId, direction: Vector) {
        self.fire_as_of(gunner, direction, self.now);
    }

    fn fired(&self, gunner: EntityId) -> usize {
        self.count_events(gunner, |event| *event == Event::Fired)
    }

    /// What every shot so far has struck, and where.
    fn struck(&self) -> Vec<(Option<EntityId>, Vector)> {
        let strike = |(_, event): &(EntityId, Event)| match event {
            Event::Struck { contact, .. } => Some((contact.other, contact.position)),
            _ => None,
        };
        self.rules.events.iter().filter_map(strike).collect()
    }
}

#[test]
fn a_shot_strikes_a_thin_wall_once_on_either_side_of_a_border_and_never_its_shooter() {
    for wall_x in [-5.0, -0.01, 0.0, 0.03, 4.5, 31.99, 40.0, 150.0] {
        let mut cluster = loaded();
        let gunner = cluster.gunner(v(-20.0, 0.9, 9.0), 0.5, None);
        let wall = cluster.spawn(&fixed(block(0.02, 3.0, 4.0)), v(wall_x, 1.5, 9.0));
        cluster.spawn(&fixed(block(0.02, 3.0, 4.0)), v(wall_x + 1.0, 1.5, 9.0));
        cluster.fire(gunner, Vector::x());
        cluster.run(1.5);
        let [(other, position)] = cluster.struck()[..] else { panic!("{wall_x}: {:?}", cluster.struck()) };
        assert_eq!(other, Some(wall));
        assert_near(position, v(wall_x - 0.01, 0.9, 9.0), 0.005);
    }
}

#[test]
fn a_miss_from_a_class_that_does_not_listen_reaches_only_gateways() {
    let mut cluster = loaded();
    let (gunner, gun) = (cluster.player(v(5.0, 0.0, 9.0)), cluster.gun(0.1, None));
    cluster.tell(gunner, Action::Arm(Some(Box::new(gun))));
    cluster.run(0.5);
    let saves = cluster.rules.saves;
    cluster.fire(gunner, Vector::y());
    cluster.gateway.outgoing.push((0, ToDynamic::Emote(gunner, "wave".to_owned())));
    cluster.run(1.5);
    assert_eq!(cluster.rules.saves, saves);
    cluster.tell(gunner, Action::Noise("cough".to_owned(), 3.0));
    cluster.run(0.1);
    let heard: Vec<_> = cluster.gateway.signals.iter().map(|signal| signal.kind.clone()).collect();
    let [SignalKind::Emote(_), SignalKind::Shot { velocity, .. }, shot, cough] = &heard[..] else {
        panic!("{heard:?}")
    };
    assert_eq!((*velocity, shot), (v(0.0, 300.0, 0.0), &SignalKind::Noise("shot".to_owned(), 20.0)));
    assert_eq!(cough, &SignalKind::Noise("cough".to_owned(), 3.0));
}

#[test]
fn a_runner_is_hit_where_the_shooter_saw_him_but_not_too_long_ago() {
    // On the shooter's node, just over the border, and deep in the other node.
    for x in [-8.0, 1.0, 20.0] {
        for (ticks_ago, claimed_ticks_ago, hits) in [(18, 18, true), (18, 0, false), (45, 45, false)] {
            let mut cluster = loaded();
            let (gunner, runner) =
                (cluster.gunner(v(-9.5, 0.9, 9.0), 0.5, None), cluster.player(v(x, 0.0, 5.0)));
            cluster.gateway.press(runner, Some(Input::toward(Vector::z(), 1.0)));
            cluster.run_until(2.0, |cluster| cluster.position(runner).z > 8.7);
            cluster.run_ticks(ticks_ago);
            let seen = cluster.now - Duration::from_secs(claimed_ticks_ago) / 60;
            cluster.fire_as_of(gunner, Vector::x(), seen);
            cluster.run(0.5);
            let victims: Vec<_> = cluster.struck().into_iter().map(|(other, _)| other).collect();
            assert_eq!(victims, Vec::from_iter(hits.then_some(Some(runner))), "{x}, {ticks_ago}");
        }
    }
}

#[test]
fn a_crate_that_has_just_been_knocked_away_still_shields_what_was_behind_it() {
    let mut cluster = loaded();
    let (gunner, cover) =
        (cluster.gunner(v(-9.0, 0.9, 9.0), 0.5, None), cluster.spawn(&cube(), v(6.0, 0.5, 9.0)));
    cluster.spawn(&person(), v(8.0, 0.9, 9.0));
    cluster.run(2.0);
    let seen = cluster.now - Duration::from_millis(100);
    cluster.tell(cover, Action::SetVelocity(v(0.0, 0.0, 10.0)));
    cluster.run(0.25);
    cluster.fire_as_of(gunner, Vector::x(), seen);
    cluster.run(0.5);
    assert_eq!(cluster.struck().pop().and_then(|(other, _)| other), Some(cover));
}

#[test]
fn firing_every_tick_while_crossing_borders_gains_no_shots() {
    for forged in [false, true] {
        let mut cluster = loaded();
        let gunner = cluster.gunner(v(-0.5, 0.9, 9.0), 0.25, None);
        cluster.run(3.0);
        for tick in 0..300 {
            let way = if tick / 20 % 2 == 0 { 1.0 } else { -1.0 };
            cluster.gateway.press(gunner, Some(Input::toward(Vector::x() * way, 1.0)));
            let seen = if forged { cluster.now + Duration::from_secs(tick) } else { cluster.now };
            cluster.fire_as_of(gunner, Vector::y(), seen);
            cluster.run_ticks(1);
        }
        assert!(cluster.handoffs(gunner) >= 10);
        assert!((18..=20).contains(&cluster.fired(gunner)), "{}", cluster.fired(gunner));
    }
}

#[test]
fn shots_that_the_network_bunches_or_a_handoff_overtakes_are_all_fired() {
    let mut cluster = loaded();
    let gunner = cluster.gunner(v(-0.5, 0.9, 9.0), 0.1, Some(40));
    for burst in 0..10 {
        cluster.gateway.press(gunner, Some(Input::toward(Vector::x() * [1.0, -1.0][burst % 2], 1.0)));
        cluster.run_ticks(18);
        for ago_ms in [200, 100, 0] {
            cluster.fire_as_of(gunner, -Vector::y(), cluster.now - Duration::from_millis(ago_ms));
        }
    }
    cluster.run(0.5);
    assert!(cluster.handoffs(gunner) >= 8);
    assert_eq!((cluster.fired(gunner), cluster.struck().len()), (30, 30));
    assert_eq!(cluster.gateway.players[&gunner].weapon.as_ref().and_then(|gun| gun.rounds), Some(10));
    assert_eq!(cluster.gateway.caught, []);
}

#[test]
fn a_restart_refunds_neither_rounds_nor_the_wait() {
    let mut cluster = loaded();
    let gunner = cluster.gunner(v(5.0, 0.9, 9.0), 2.0, Some(2));
    for (wait_s, fired) in [(0.0, 1), (0.0, 1), (2.0, 2), (2.0, 2)] {
        cluster.run(wait_s);
        cluster.fire(gunner, Vector::y());
        cluster.run(0.5);
        assert_eq!(cluster.fired(gunner), fired);
        cluster.restart();
        cluster.preload(Vector::zeros());
        cluster.watch();
    }
}

#[test]
fn firing_with_no_weapon_is_reported_once_the_client_must_know() {
    let mut cluster = loaded();
    let gunner = cluster.gunner(v(5.0, 0.9, 9.0), 0.1, None);
    cluster.tell(gunner, Action::Arm(None));
    for (wait_s, caught) in [(0.0, vec![]), (3.0, vec![(gunner, Violation::FalseShot)])] {
        cluster.run(wait_s);
        cluster.fire(gunner, -Vector::y());
        cluster.run(0.2);
        assert_eq!((cluster.fired(gunner), &cluster.gateway.caught), (0, &caught));
    }
    assert_eq!(cluster.gateway.players[&gunner].weapon, None);
}

#[test]
fn a_weapon_that_cannot_work_is_refused_by_name() {
    let mut cluster = loaded();
    let (gunner, thing) = (cluster.player(v(5.0, 0.0, 9.0)), cluster.spawn(&cube(), v(9.0, 0.5, 9.0)));
    let (gun, projectile) = (cluster.gun(0.1, None), cluster.declare(&cube(), HandledEvents::default()));
    let cases = [
        (thing, gun.clone(), "only a character"),
        (gunner, Weapon { speed: f64::NAN, ..gun.clone() }, "speed must be"),
        (gunner, Weapon { interval: 1e30, ..gun.clone() }, "interval must be"),
        (gunner, Weapon { projectile, ..gun }, "\"projectile\""),
    ];
    for (body, weapon, reason) in cases {
        let refusal = cluster.ask(body, Action::Arm(Some(Box::new(weapon)))).refusal.expect(reason);
        assert!(refusal.contains(reason), "{refusal}");
    }
}
