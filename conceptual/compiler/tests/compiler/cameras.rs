//! Cameras' settings and timelines, and the timelines that drive several actors.

use dee_compiler::{Content, Play, apply_camera_change, parse_camera_timeline, parse_play, parse_timeline};
use dee_model::camera::{CameraMode, CameraSettings, CameraStep, CameraTarget};
use dee_model::ids::EntityId;
use dee_model::space::Vector;
use dee_model::timeline::{Ease, Step, Timeline};
use dee_model::value::Value;

use crate::{assert_each_refused, eval, load};

/// A Lua value, in which "@1" stands for the entity of that id.
fn value(content: &Content, source: &str) -> Value {
    fn with_entities(value: &Value) -> Value {
        match value {
            Value::Text(text) if text.starts_with('@') => Value::Entity(EntityId(text[1..].parse().unwrap())),
            Value::Table(table) => {
                Value::Table(table.iter().map(|(key, value)| (key.clone(), with_entities(value))).collect())
            }
            other => other.clone(),
        }
    }
    with_entities(&eval(content, source).unwrap())
}

fn play(source: &str) -> Result<Play, String> {
    let content = load(&[]);
    parse_play(&value(&content, source), &|_| None, &content.assets).map_err(|why| why.to_string())
}

/// When each step that is not a wait starts.
fn starts(timeline: &Timeline) -> Vec<f64> {
    timeline.steps().into_iter().filter(|(.., step)| **step != Step::Wait).map(|(start, ..)| start).collect()
}

#[test]
fn settings_are_laid_over_each_other_and_false_takes_one_away() {
    let content = load(&[("rules/a.lua", "dee.entity('hero', { visual = { camera = { mode = 'top' } } })")]);
    assert_eq!(content.types["hero"].entity_type.visual.as_ref().unwrap().camera.mode, Some(CameraMode::Top));
    let set = |source, current| apply_camera_change(&value(&content, source), current).unwrap();
    let first = set("{ mode = 'side', fov = 30, locked = true }", CameraSettings::default());
    let expected = CameraSettings { mode: None, distance: Some(9.0), fov: Some(30.0), locked: Some(false) };
    assert_eq!(set("{ mode = false, distance = 9, locked = false }", first), expected);
    assert_each_refused(
        "dee.entity('e', { visual = { camera = { @ } } })",
        &[
            ("mode = 'chace'", "did you mean \"chase\"?"),
            ("fov = 180", "from 10 to 120"),
            ("zoom = 1", "no key"),
        ],
    );
}

#[test]
fn a_cameras_steps_are_not_a_looks() {
    let content = load(&[]);
    let source = "{ { to = '@1', offset = { 0, 2, 0 }, look_at = { 1, 2, 3 }, seconds = 2 }, { fade = 1 } }";
    let to = Some(CameraTarget::Entity(EntityId(1), Vector::y() * 2.0));
    let glide = CameraStep::Move { to, look_at: Some(CameraTarget::Position(Vector::new(1.0, 2.0, 3.0))) };
    let step = |step, seconds| Timeline::Step(Step::Camera(step, Ease::Smooth), seconds);
    assert_eq!(
        parse_camera_timeline(&value(&content, source), &content.assets).unwrap(),
        Timeline::Sequence(vec![step(glide, 2.0), step(CameraStep::Fade([0, 0, 0, 255]), 0.5)])
    );
    assert!(parse_timeline(&value(&content, "{ shake = 1 }"), None, &content.assets).is_err());
    for wrong in ["'wave'", "{ say = 'Hi' }", "{ to = 3 }", "{ fade = 2 }", "{ shake = 1, fade = 1 }"] {
        assert!(parse_camera_timeline(&value(&content, wrong), &content.assets).is_err(), "{wrong}");
    }
}

#[test]
fn a_play_gives_each_look_and_camera_its_own_steps_at_their_times() {
    let play = play(
        "{ { actor = '@1', move = { 0, 0, -1 }, seconds = 1 }, { wait = 2 },
           { together = { { actor = '@2', clip = 'hit' }, { actor = '@1', shake = 0.2 } } },
           { actor = '@2', { scale = 2, seconds = 1 }, { actor = '@1', say = 'Ha', seconds = 3 } } }",
    )
    .unwrap();
    let parts =
        |parts: &[(EntityId, Timeline)]| Vec::from_iter(parts.iter().map(|(id, it)| (id.0, starts(it))));
    assert_eq!(parts(&play.looks), [(1, vec![0.0, 5.0]), (2, vec![3.0, 4.0])]);
    assert_eq!(parts(&play.cameras), [(1, vec![3.0])]);
    assert_eq!(play.seconds, 8.0);
    assert!(play.looks.iter().chain(&play.cameras).all(|(_, part)| part.seconds() == 8.0));
}

#[test]
fn a_step_of_a_play_needs_an_actor() {
    assert_eq!(play("{ { wait = 1 }, { scale = 2 } }").unwrap_err(), "timeline[2] needs \"actor\"");
    assert!(play("{ actor = 3, scale = 2 }").unwrap_err().contains("must be an entity"));
}
