//! Characters' modes: their shapes, their events, and what survives a handoff or a reload.

use dee_cluster_protocol::message::{InputRun, ToDynamic};
use dee_cluster_protocol::record::{Action, Event, Probe, SpatialQuery};
use dee_model::body::{Mode, ModeId, Modes};
use dee_model::catalog::{Dynamic, Setting, Shape};
use dee_model::ids::EntityId;
use dee_model::input::{Controls, Input, InputNumber};
use dee_model::space::Vector;

use crate::cluster::{Cluster, v};
use crate::outdoors::loaded;
use crate::scenes::person;

const SPRINT: Modes = Modes(1);
const CROUCH: Modes = Modes(2);
const SOAR: Modes = Modes(4);

fn mode(name: &str, settings: Vec<Setting>, shape: Option<Shape>) -> Mode {
    Mode { name: name.to_owned(), key: None, toggle: false, shape, settings, allowed: true }
}

fn athlete(cluster: &mut Cluster, x: f64) -> EntityId {
    let modes = [
        mode("sprint", vec![Setting::Speed(8.0)], None),
        mode("crouch", vec![Setting::Speed(1.5)], Some(Shape::Capsule { radius: 0.4, height: 1.0 })),
        mode("soar", vec![Setting::Fly(true)], None),
    ];
    let entity = cluster.listener(&Dynamic { modes: modes.into(), ..person() }, v(x, 0.9, 9.0));
    cluster.gateway.press(entity, None);
    cluster.watch();
    cluster.run(0.5);
    entity
}

fn east(modes: Modes) -> Option<Input> {
    Some(Input { modes, ..Input::toward(Vector::x(), 1.0) })
}

fn changes(cluster: &Cluster, entity: EntityId) -> Vec<(&str, bool)> {
    let events = cluster.rules.events_of(entity).into_iter();
    events
        .filter_map(|it| if let Event::Mode(name, on) = it { Some((name.as_str(), *on)) } else { None })
        .collect()
}

#[test]
fn a_mode_is_reported_once_across_a_border_and_ends_on_withdrawal() {
    let mut cluster = loaded(2);
    let runner = athlete(&mut cluster, -4.0);
    cluster.gateway.press(runner, east(SPRINT));
    cluster.run(1.5);
    assert!(cluster.position(runner).x > 6.0 && cluster.handoffs(runner) == 1);
    assert_eq!(cluster.gateway.seen[&runner].motion.stance.modes, SPRINT);
    cluster.gateway.press(runner, east(CROUCH));
    cluster.run(0.5);
    cluster.tell(runner, Action::Withdraw);
    assert_eq!(
        changes(&cluster, runner),
        [("sprint", true), ("sprint", false), ("crouch", true), ("crouch", false)]
    );
}

#[test]
fn a_ray_passes_over_a_character_who_crouches() {
    let mut cluster = loaded(2);
    let (target, asker) = (athlete(&mut cluster, 1.0), cluster.spawn(&person(), v(-9.0, 0.9, 9.0)));
    for (modes, hits) in [(Modes(0), true), (CROUCH, false), (Modes(0), true)] {
        cluster.gateway.press(target, Some(Input { modes, ..Input::default() }));
        cluster.run(0.3);
        // The asker's site has a ghost of it, and the other site has the body.
        let probe = Probe::Ray { direction: Vector::x(), max_m: 20.0 };
        let found =
            cluster.ask(asker, Action::Query(SpatialQuery { from: Some(v(-8.0, 1.2, 9.0)), probe })).found;
        assert_eq!(found.first().and_then(|hit| hit.entity), hits.then_some(target));
    }
}

#[test]
fn a_hovering_character_sleeps_and_stays_in_its_mode_when_a_reload_renumbers_them() {
    let mut cluster = loaded(1);
    let flier = athlete(&mut cluster, 9.0);
    cluster.gateway.press(
        flier,
        Some(Input { modes: SOAR, controls: Controls::new(0.0, 0.0, 1.0), ..Input::default() }),
    );
    cluster.run(1.0);
    cluster.gateway.press(flier, None);
    cluster.run_until(3.0, |cluster| cluster.all_asleep(&[flier]));
    let height = cluster.position(flier).y;
    assert!(height > 3.0);
    cluster.change_catalog(|catalog| {
        let types = catalog.types.values_mut().filter_map(|it| it.dynamic.as_mut());
        types.for_each(|dynamic| dynamic.modes = dynamic.modes[2..].into());
    });
    cluster.run(1.0);
    cluster.restart();
    cluster.tell(flier, Action::SetVelocity(Vector::zeros()));
    cluster.run(1.0);
    assert_eq!((cluster.position(flier).y, changes(&cluster, flier)), (height, vec![("soar", true)]));
}

#[test]
fn forbidding_one_mode_leaves_another_forbidden() {
    let mut cluster = loaded(1);
    let runner = athlete(&mut cluster, 2.0);
    for name in ["sprint", "soar"] {
        cluster.tell(runner, Action::Set(vec![Setting::Allow(ModeId::of(name), false)]));
    }
    cluster.gateway.press(runner, east(SPRINT));
    cluster.run(2.0);
    assert!(cluster.position(runner).x < 10.1);
    assert_eq!(changes(&cluster, runner), []);
}

#[test]
fn a_trusted_claim_gains_no_mode() {
    let mut cluster = loaded(1);
    cluster.change_catalog(|catalog| catalog.trusted_sample = Some(0.0));
    let cheat = athlete(&mut cluster, 2.0);
    cluster.tell(cheat, Action::Set(vec![Setting::Allow(ModeId::of("soar"), false)]));
    let mut claim = cluster.player_state(cheat).movement;
    (claim.stance.modes, claim.held.modes) = (SOAR, SOAR);
    for round in 0..100 {
        let modes = if round < 70 { Modes(0) } else { SOAR };
        claim.position.x += 0.2;
        let (first, inputs) = (InputNumber(round * 3 + 1), east(modes).into_iter().cycle().take(3).collect());
        let run = InputRun { entity: cheat, first, inputs, claim: Some(Box::new(claim)) };
        cluster.gateway.outgoing.push((0, ToDynamic::Inputs(vec![run])));
        cluster.run_ticks(3);
        assert_eq!(cluster.player_state(cheat).movement.stance.modes, Modes(0));
    }
    assert!(cluster.position(cheat).x > 21.0);
}
