//! Visuals, looks, timelines, dialogues and panels.

use dee_compiler::{self as content, Content};
use dee_model::ids::EntityId;
use dee_model::look::{FieldTest, Look, StateCondition};
use dee_model::timeline::Step;
use dee_model::value::Value;

use crate::assets::{game, triangle, wav};
use crate::{assert_each_refused, eval, load_folder};

const RULES: &str = "
    local Door = dee.class('Door', { fields = { open = { default = false, see = 'all' } } })
    Door:verb('knock', { key = 'k', args = { times = { default = 1 } }, run = print, duration = print })
    dee.entity('door', { conceptual = 'Door', visual = {
      model = 'a.gltf', light = {}, gaits = { run = 5, idle = 0 }, parts = { knob = 'a.gltf' },
      states = { { field = 'open', is = true, look = { light = false }, play = 'wave' } },
      hud = { { field = 'open' } },
    } })
    dee.entity('dark_door', { extends = 'door', visual = { light = false, scale = 2 } })";

fn content() -> Content {
    let (model, buffer) = triangle("a.bin", 1.0);
    load_folder(&game(RULES, &[("a.gltf", &model), ("a.bin", &buffer), ("creak.wav", &wav())]))
}

#[test]
fn a_visual_is_inherited_key_by_key() {
    let content = content();
    let door = &content.types["dark_door"].entity_type;
    let visual = door.visual.as_ref().unwrap();
    assert_eq!((visual.look.model.as_deref(), visual.look.light), (Some("a.gltf"), None));
    assert_eq!(visual.gaits, [("idle".to_owned(), 0.0), ("run".to_owned(), 5.0)]);
    let state = &visual.states[0];
    assert_eq!(
        (&state.when, state.look.light.unwrap().strength),
        (&StateCondition::Field("open".to_owned(), FieldTest::Is(Value::Boolean(true))), 0.0)
    );
    assert_eq!((state.play.as_ref().unwrap().seconds(), &*visual.hud[0].label), (2.0, "Open"));
    assert_eq!((door.verbs[0].key.as_deref(), door.verbs[0].timed), (Some("K"), true));
    assert_eq!(door.lineage, ["door", "Door"]);
}

#[test]
fn a_timeline_takes_the_lengths_of_its_clips_and_sounds() {
    let content = content();
    let source = "{ { sound = 'creak.wav' }, { together = { { clip = 'wave', speed = 2 }, { turn = 90, seconds = 3 } } }, 'wave' }";
    let timeline = content::parse_timeline(&eval(&content, source).unwrap(), None, &content.assets).unwrap();
    let times: Vec<_> = timeline.steps().iter().map(|(start, seconds, _)| (*start, *seconds)).collect();
    assert_eq!(times, [(0.0, 0.5), (0.5, 1.0), (0.5, 3.0), (3.5, 2.0)]);
    assert!(matches!(timeline.steps()[2].2, Step::Turn(turn, _) if turn.y == 90_f64.to_radians()));
}

#[test]
fn a_look_merges_part_by_part_and_false_undoes() {
    let content = content();
    let visual = content.types["door"].entity_type.visual.as_ref();
    let set = |look: &Look, source| {
        content::apply_look_change(&eval(&content, source).unwrap(), look, visual, &content.assets)
    };
    let look =
        set(&Look::default(), "{ color = '#f00', label = 'Gate', parts = { a = 'a.gltf', b = 'a.gltf' } }")
            .unwrap();
    let look = set(&look, "{ color = false, parts = { a = false, knob = false } }").unwrap();
    assert_eq!((look.color, look.label.as_deref()), (None, Some("Gate")));
    let parts: Vec<_> = look.parts.iter().map(|(name, part)| (&**name, part.is_some())).collect();
    assert_eq!(parts, [("b", true), ("knob", false)]);
    assert_eq!(set(&look, "{ parts = false, label = false }"), Ok(Look::default()));
    assert_eq!(
        set(&look, "{ model = 'b.gltf' }").unwrap_err(),
        r#"look.model: there is no model "b.gltf" in assets/; did you mean "a.gltf"?"#
    );
}

#[test]
fn a_panels_buttons_are_checked_against_their_verbs() {
    let content = content();
    let find = |_, name: &str| {
        Ok(content.classes["Door"]
            .verbs
            .get(name)
            .ok_or(content::InvalidValue::new("no such verb"))?
            .interface())
    };
    let panel = |args| {
        let entity = Value::Entity(EntityId(1));
        let button = Value::record([
            ("entity", entity),
            ("verb", "knock".into()),
            ("args", eval(&content, args).unwrap()),
        ]);
        let row = Value::record([("detail", Value::Number(12.0)), ("buttons", Value::list([button]))]);
        content::parse_panel(&Value::record([("rows", Value::list(["Plain".into(), row]))]), &find)
    };
    let rows = panel("{ times = 2 }").unwrap().rows;
    assert_eq!(
        (&*rows[0].text, rows[1].detail.as_deref(), &*rows[1].buttons[0].label),
        ("Plain", Some("12"), "Knock")
    );
    assert_eq!(
        panel("{ time = 2 }").unwrap_err(),
        r#"panel.rows[2].buttons[1]: knock has no argument "time"; did you mean "times"?"#
    );
    assert_eq!(
        content::parse_dialog(&eval(&content, "{ choices = {} }").unwrap()).unwrap_err(),
        r#"dialog needs "text""#
    );
}

#[test]
fn a_wrong_visual_is_refused_by_name() {
    assert_each_refused(
        "dee.class('A', { fields = { secret = { default = 0 }, open = { default = false, see = 'all' } } }) \
         local function many(n) local all = {} for i = 1, n do all[i] = 'x' end return all end \
         dee.entity('a', { conceptual = 'A', visual = { @ } })",
        &[
            ("states = { { field = 'secret' } }", r#"clients are not shown A.secret; give it see = "all""#),
            ("states = { { field = 'opn' } }", r#"A has no field "opn"; did you mean "open"?"#),
            ("states = { { field = 'open', is = 1 } }", "is must be a boolean, not 1"),
            ("hud = { { field = 'open', max = 5 } }", r#"needs a number, but the type of "open" is boolean"#),
            ("shape = { mesh = 'a.glb' }", "to draw a model, use `model`"),
            ("model = 'a.fbx'", "export it as .glb or .gltf"),
            ("scale = 0", "a.visual.scale must be a number from"),
            ("parts = { hat = { bone = 'head' } }", "needs exactly one of model, shape"),
            ("particles = { count = 1e6 }", "count must be a number from 0 to 200"),
            ("emotes = { a = { mvoe = { 0, 1, 0 } } }", r#"did you mean "move"?"#),
            ("emotes = { a = { wait = 1, say = 'Hi' } }", "use { together = { ... } }"),
            ("emotes = { a = { wait = 1, ease = 'linear' } }", r#"ease does not apply to "wait""#),
            ("emotes = { a = { turn = 0/0 } }", "turn must be a number"),
            ("emotes = { a = many(257) }", "at most 256 steps, not 257"),
            ("emotes = { a = {{{{{{{{ 'x' }}}}}}}} }", "nest at most 8 deep"),
        ],
    );
}
