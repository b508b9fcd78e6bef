//! What is heard.

use dee_client_protocol::message::ToClient;
use dee_model::catalog::BodyKind;
use dee_model::ids::EntityId;
use dee_model::look::{Playback, Visual, VisualState};
use dee_model::space::Vector;
use dee_model::timeline::{Step, Timeline};
use dee_presentation::audio::{MAX_VOICES, Volumes};
use glam::Vec2;

use crate::files::wav;
use crate::rig::*;

fn with_sound(sound: Option<&str>) -> Rig {
    let mut rig =
        Rig::new(cube(BodyKind::Fixed, Visual { sound: sound.map(Into::into), ..Visual::default() }));
    rig.save("bell.wav", wav(2));
    rig
}

fn ring(rig: &mut Rig) {
    rig.show(THING, Vector::x() * 3.0);
    rig.pass(0.5);
    let timeline = Timeline::Step(Step::Sound("bell.wav".into(), 0.5), 0.0).into();
    let playing = vec![Playback { number: 1, began: rig.frame.now, timeline }];
    rig.set_visual_state(THING, VisualState { playing, ..VisualState::default() });
    rig.step();
}

#[test]
fn a_sound_plays_once_from_its_start_and_follows_its_entity() {
    let mut rig = with_sound(None);
    ring(&mut rig);
    let first = rig.audio.voices()[0];
    assert_eq!(
        (first.start_s, first.looped, (first.gains * 10.0).round()),
        (0.0, false, Vec2::new(1.0, 5.0))
    );
    rig.show(THING, Vector::x() * -3.0);
    rig.pass(1.0);
    let later = rig.audio.voices()[0];
    assert_eq!((later.key, later.gains.x), (first.key, first.gains.y));
    rig.pass(1.5);
    assert_eq!(rig.audio.voices(), []);
}

#[test]
fn a_sound_whose_file_is_late_begins_partway() {
    let mut rig = with_sound(None);
    rig.serves_files = false;
    ring(&mut rig);
    rig.pass(1.0);
    assert_eq!(rig.audio.voices(), []);
    rig.serves_files = true;
    rig.pass(0.25);
    assert!((rig.audio.voices()[0].start_s - 1.25).abs() < 0.01);
}

#[test]
fn only_the_loudest_loops_are_heard_each_as_its_own_voice() {
    let mut rig = with_sound(Some("bell.wav"));
    (5..50_u32).for_each(|n| rig.show(EntityId(n.into()), Vector::z() * f64::from(n)));
    rig.pass(0.5);
    let voices = rig.audio.voices().to_vec();
    assert_eq!(voices.len(), MAX_VOICES);
    assert!((voices[0].gains.length() - 0.8).abs() < 1e-3);
    assert!(voices.windows(2).all(|it| it[0].gains.x > it[1].gains.x && it[0].key != it[1].key));
    rig.tell(ToClient::Hide(EntityId(5)));
    rig.step();
    assert_eq!(rig.audio.voices()[..MAX_VOICES - 1], voices[1..]);
}

#[test]
fn music_follows_both_volumes_and_ends_with_the_world() {
    let mut rig = with_sound(None);
    rig.edit_atmosphere(|atmosphere| atmosphere.music = Some("bell.wav".into()));
    rig.volumes = Volumes { master: 0.5, music: 0.5 };
    rig.pass(0.5);
    assert_eq!(
        Vec::from_iter(rig.audio.voices().iter().map(|it| (it.looped, it.gains))),
        [(true, Vec2::splat(0.25))]
    );
    rig.leave();
    assert_eq!(rig.audio.voices(), []);
}
