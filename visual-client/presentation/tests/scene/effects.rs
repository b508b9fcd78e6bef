//! Timelines, particles, shots and lights.

use dee_client_protocol::message::ToClient;
use dee_model::catalog::BodyKind;
use dee_model::ids::{EntityId, TypeId, WorldId};
use dee_model::look::{Light, Look, Playback, Visual, VisualState};
use dee_model::space::Vector;
use dee_model::timeline::{Ease, Emitter, Step, Timeline};
use dee_model::weapon::{Signal, SignalKind};
use dee_presentation::draw_list::Paint;
use dee_presentation::quality::Quality;

use crate::rig::*;

fn signal(rig: &mut Rig, source: EntityId, kind: SignalKind) {
    let (world, position, time) = (WorldId::MAIN, Vector::y(), rig.frame.now);
    rig.tell(ToClient::Signal(Signal { source, world, position, time, kind }));
}

fn rise() -> Timeline {
    Timeline::Step(Step::Move(Vector::y() * 2.0, Ease::Linear), 1.0)
}

#[test]
fn a_timeline_moves_and_tints_an_entity_and_is_then_undone() {
    let mut rig = Rig::new(cube(BodyKind::Fixed, looking(colored(RED))));
    rig.show(THING, AHEAD);
    rig.step();
    let timeline = Timeline::Together(vec![rise(), Timeline::Step(Step::Tint(BLUE, Ease::Linear), 0.1)]);
    let playing = vec![Playback { number: 1, began: rig.frame.now, timeline: timeline.into() }];
    rig.set_visual_state(THING, VisualState { playing, ..VisualState::default() });
    rig.pass(0.5);
    assert_near(place(rig.mesh()), [0.0, 1.0, -5.0]);
    assert_eq!(rig.mesh().paint, Paint { glow: 77, ..Paint::tinted(BLUE) });
    rig.pass(1.0);
    assert_eq!((place(rig.mesh()).y, rig.mesh().paint, rig.changes()), (0.0, Paint::tinted(RED), 0));
}

#[test]
fn an_emote_plays_if_the_type_has_it() {
    let visual = Visual { emotes: [("hop".into(), rise())].into(), ..Visual::default() };
    let mut rig = Rig::new(cube(BodyKind::Fixed, visual));
    rig.show(THING, AHEAD);
    rig.step();
    for (name, height_m) in [("fly", 0.0), ("hop", 1.0)] {
        signal(&mut rig, THING, SignalKind::Emote(name.into()));
        rig.pass(0.5);
        assert_near(place(rig.mesh()), [0.0, height_m, -5.0]);
    }
}

#[test]
fn steady_particles_keep_within_the_budget_and_end_with_their_entity() {
    let (color, offset) = (RED, Vector::zeros());
    let emitter =
        Emitter { color, count: 40, size: 0.1, speed: 1.0, lifetime: 1.0, gravity: 0.0, spread: 0.0, offset };
    let mut rig = Rig::new(cube(BodyKind::Fixed, Visual { particles: Some(emitter), ..Visual::default() }));
    rig.quality = Quality::Lowest;
    rig.show(THING, AHEAD);
    rig.pass(2.0);
    assert!((25..55).contains(&rig.list().sprites.len()));
    assert!(rig.list().sprites.iter().all(|it| it.centre.z == -5.0 && (0.0..1.1).contains(&it.centre.y)));
    (10..30).for_each(|id| rig.show(EntityId(id), AHEAD));
    rig.pass(2.0);
    assert!((100..=150).contains(&rig.list().sprites.len()));
    (2..30).for_each(|id| rig.tell(ToClient::Hide(EntityId(id))));
    rig.pass(1.1);
    assert_eq!(rig.list().sprites, []);
}

#[test]
fn a_character_has_a_spot_under_it_only_when_there_are_no_shadows() {
    let mut rig = Rig::new(cube(CHARACTER, Visual::default()));
    rig.show(THING, AHEAD + Vector::y() * 0.5);
    rig.step();
    assert_eq!(rig.list().sprites, []);
    rig.quality = Quality::Lowest;
    rig.step();
    assert_near(rig.list().sprites[0].centre, [0.0, 0.02, -5.0]);
}

#[test]
fn a_shot_flies_until_it_meets_a_wall_and_leaves_sparks() {
    const BULLET: TypeId = TypeId(3);
    let mut rig = Rig::new(cube(BodyKind::Fixed, looking(colored(RED))));
    let bullet = cube(BodyKind::Projectile { lifetime: 5.0 }, looking(colored(BLUE)));
    rig.edit_catalog(|catalog| drop(catalog.types.insert(BULLET, bullet)));
    rig.show(THING, AHEAD + Vector::y());
    rig.step();
    signal(
        &mut rig,
        AVATAR,
        SignalKind::Shot { projectile: BULLET, velocity: -Vector::z() * 10.0, sound: None },
    );
    rig.pass(0.3);
    let bullet = rig.meshes().into_iter().find(|mesh| mesh.paint == Paint::tinted(BLUE)).unwrap();
    assert_near(place(bullet), [0.0, 1.0, -3.0]);
    assert_eq!(rig.list().sprites.len(), 1, "its streak");
    rig.pass(0.2);
    assert_eq!((rig.mesh().paint, rig.list().sprites.len()), (Paint::tinted(RED), 8));
    assert!(rig.list().sprites.iter().all(|spark| (spark.centre.z + 4.5).abs() < 0.3));
}

#[test]
fn the_nearest_lights_shine_and_the_lowest_quality_has_none_by_day() {
    let light = Light { color: [255; 4], range: 10.0, strength: 1.0, offset: Vector::y(), flicker: 0.0 };
    let mut rig = Rig::new(cube(BodyKind::Fixed, looking(Look { light: Some(light), ..Look::default() })));
    (1..=10_u32).for_each(|n| rig.show(EntityId(u64::from(n) + 10), Vector::x() * f64::from(n)));
    rig.quality = Quality::Low;
    rig.step();
    let lights = &rig.list().lights;
    assert_eq!(Vec::from_iter(lights.iter().map(|light| light.position.x)), [1.0, 2.0, 3.0, 4.0, 5.0, 6.0]);
    assert_near(lights[0].color, [2.2 * 2.2; 3]);
    assert!(lights[5].color.x < lights[0].color.x * 0.7, "the last fades");
    rig.quality = Quality::Lowest;
    rig.step();
    assert_eq!(rig.list().lights, []);
    rig.edit_atmosphere(|atmosphere| atmosphere.sun = Some(([255; 4], 0.1)));
    rig.step();
    assert_eq!(rig.list().lights.len(), 3);
}
