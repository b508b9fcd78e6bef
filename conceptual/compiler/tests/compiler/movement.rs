//! Characters' keys and modes, sensors' effects, vehicles, seats, and aimed or held verbs.

use dee_compiler::{Content, parse_setting};
use dee_model::body::{Facing, Locomotion, Medium, VolumeEffect};
use dee_model::catalog::{BodyKind, Dynamic, Setting, Shape};
use dee_model::look::StateCondition;
use dee_model::space::{Pose, Vector};
use dee_model::value::Value;
use dee_model::vehicle::{Handling, Propulsion, Wheel};

use crate::{assert_each_refused, load, mistakes};

const RUNNER: &str = "
    dee.entity('runner', {
      dynamic = {
        kind = 'character', shape = { capsule = { 0.4, 1.8 } },
        step = 0.5, slope = 40, gravity = 0.5, air_jumps = 2, swim = 3, climb = 1, face = 'aim',
        modes = {
          sprint = { key = 'shift', speed = 8, jump = 6 },
          crouch = { key = 'Ctrl', speed = 1.5, shape = { capsule = { 0.4, 1 } } },
          soar = { key = 'x', toggle = true, fly = true, allowed = false },
        },
      },
    })";

fn body<'a>(content: &'a Content, name: &str) -> &'a Dynamic {
    content.types[name].entity_type.dynamic.as_ref().unwrap()
}

#[test]
fn a_character_reads_its_keys_and_puts_modes_with_a_shape_last() {
    let content = load(&[("rules/a.lua", RUNNER)]);
    let runner = body(&content, "runner");
    let locomotion = Locomotion {
        step: 0.5,
        slope: 40.0,
        air_jumps: 2,
        swim: 3.0,
        climb: 1.0,
        fly: false,
        face: Facing::Aim,
    };
    assert_eq!((runner.locomotion, runner.gravity), (locomotion, 0.5));
    let modes =
        runner.modes.iter().map(|it| (it.name.as_str(), it.key.as_deref().unwrap(), it.toggle, it.allowed));
    assert_eq!(
        modes.collect::<Vec<_>>(),
        [("soar", "X", true, false), ("sprint", "Shift", false, true), ("crouch", "Ctrl", false, true)]
    );
    assert_eq!(runner.modes[0].settings, [Setting::Fly(true)]);
    assert_eq!(runner.modes[2].shape, Some(Shape::Capsule { radius: 0.4, height: 1.0 }));
}

#[test]
fn modes_and_seats_are_inherited_key_by_key() {
    let source = "
        dee.entity('horse', { extends = 'runner', dynamic = {
          modes = { sprint = { speed = 14 }, crouch = false, amble = { speed = 1 } },
          seats = { saddle = { at = { 0, 1.5, 0 }, steers = true }, rump = { at = { 0, 1.5, 1 } } } } })
        dee.entity('mule', { extends = 'horse', dynamic = { modes = false, seats = { saddle = { yaw = 180 }, rump = false } } })
        dee.entity('statue', { extends = 'horse', dynamic = { kind = 'fixed' } })";
    let content = load(&[("rules/a.lua", RUNNER), ("rules/b.lua", source)]);
    let [horse, mule, statue] = ["horse", "mule", "statue"].map(|name| body(&content, name));
    assert_eq!(Vec::from_iter(horse.modes.iter().map(|mode| &mode.name)), ["amble", "soar", "sprint"]);
    let sprint = &horse.modes[2];
    assert_eq!(sprint.key.as_deref(), Some("Shift"));
    assert_eq!(sprint.settings, [Setting::Speed(14.0), Setting::Jump(6.0)]);
    let [saddle] = &mule.seats[..] else { panic!("{:?}", mule.seats) };
    assert_eq!((saddle.pose, saddle.steers), (Pose::new(Vector::y() * 1.5, std::f64::consts::PI), true));
    assert!(mule.modes.is_empty() && statue.modes.is_empty());
    assert_eq!(
        Vec::from_iter(statue.seats.iter().map(|it| (&*it.name, it.steers))),
        [("rump", false), ("saddle", false)]
    );
}

#[test]
fn a_vehicle_on_wheels_has_one_at_each_lower_corner_unless_it_lists_them() {
    let source = "
        dee.entity('cart', { dynamic = { kind = 'vehicle', shape = { box = { 2, 1, 3 } } } })
        dee.entity('bike', { extends = 'cart', dynamic = { wheels = { { at = { 0, -1, 0 }, radius = 1, steers = true } } } })
        dee.entity('boat', { extends = 'cart', dynamic = { moves = 'boat', mass = 9, speed = 8, acceleration = 7, turn = 6 } })";
    let content = load(&[("rules/a.lua", source)]);
    let [cart, bike, boat] = ["cart", "bike", "boat"].map(|name| body(&content, name));
    assert_eq!(cart.kind, BodyKind::Vehicle(Handling::DEFAULT));
    assert_eq!(
        Vec::from_iter(cart.wheels.iter().map(|wheel| (wheel.at.into(), wheel.steers))),
        [
            ([-1.0, -0.5, -1.5], true),
            ([1.0, -0.5, -1.5], true),
            ([-1.0, -0.5, 1.5], false),
            ([1.0, -0.5, 1.5], false)
        ]
    );
    assert!((cart.wheels[0].radius - 0.4).abs() < 1e-9);
    assert_eq!(bike.wheels[..], [Wheel { at: -Vector::y(), radius: 1.0, steers: true }]);
    let handling = Handling { moves: Propulsion::Boat, mass: 9.0, speed: 8.0, acceleration: 7.0, turn: 6.0 };
    assert_eq!((boat.kind, boat.wheels.len()), (BodyKind::Vehicle(handling), 0));
}

#[test]
fn sensors_have_effects_and_only_a_projectile_is_weightless_by_default() {
    let source = "
        dee.entity('river', { dynamic = { kind = 'sensor', shape = { ball = 1 }, medium = 'water', push = { 2, 0, 0 } } })
        dee.entity('gust', { extends = 'river', dynamic = { medium = false } })
        dee.entity('bullet', { dynamic = { kind = 'projectile', shape = { ball = 1 } } })
        dee.entity('arrow', { extends = 'bullet', dynamic = { gravity = 0.5 } })";
    let content = load(&[("rules/a.lua", source)]);
    let [river, gust, bullet, arrow] = ["river", "gust", "bullet", "arrow"].map(|name| body(&content, name));
    assert_eq!(river.effect, VolumeEffect { medium: Some(Medium::Water), push: Vector::x() * 2.0 });
    assert_eq!(gust.effect, VolumeEffect { medium: None, ..river.effect });
    assert_eq!((bullet.gravity, arrow.gravity), (0.0, 0.5));
    assert_eq!(parse_setting(gust, "medium", &"ladder".into()), Ok(Setting::Medium(Some(Medium::Ladder))));
    assert_eq!(
        parse_setting(arrow, "gravty", &Value::Integer(1)).unwrap_err(),
        r#"a projectile body has no key "gravty" to set; did you mean "gravity"?"#
    );
}

#[test]
fn a_wrong_key_of_a_character_or_a_mode_is_refused_by_name() {
    let nine_modes = format!(
        "modes = {{ {} }}",
        "abcdefghi".chars().map(|it| format!("{it} = {{}},")).collect::<String>()
    );
    assert_each_refused(
        "dee.entity('a', { dynamic = { kind = 'character', shape = { ball = 1 }, @ } })",
        &[
            ("air_jumps = 1.5", "a.dynamic.air_jumps must be a whole number"),
            ("slope = 91", "a.dynamic.slope must be a number from 0 to 90"),
            ("face = 'aimm'", r#"did you mean "aim"?"#),
            ("medium = 'water'", r#"a.dynamic.medium does not apply to the kind "character""#),
            ("wheels = {}", r#"a.dynamic.wheels does not apply to the kind "character""#),
            ("modes = { { speed = 1 } }", "a.dynamic.modes takes only entries of the form name = value"),
            ("modes = { run = 8 }", "a.dynamic.modes.run must be a table, not 8"),
            ("modes = { run = { sped = 8 } }", r#"has no key "sped"; did you mean "speed"?"#),
            ("modes = { run = { key = 'Shfit' } }", r#"not "Shfit"; did you mean "Shift"?"#),
            ("modes = { swim = {} }", r#""swim" is one of the engine's own modes"#),
            ("modes = { sit = {} }", r#""sit" is one of the engine's own modes"#),
            ("modes = { huge = { shape = { ball = 40 } } }", "a body that moves may be at most one zone"),
            (&nine_modes, "a.dynamic.modes may have at most 8 entries, not 9"),
        ],
    );
}

#[test]
fn a_wrong_key_of_a_vehicle_or_a_seat_is_refused_by_name() {
    assert_each_refused(
        "local at = { 0, 0, 0 } dee.entity('a', { dynamic = { shape = { ball = 1 }, @ } })",
        &[
            ("kind = 'vehicle', moves = 'wheel'", r#"did you mean "wheels"?"#),
            ("kind = 'vehicle', turn = -1", "a.dynamic.turn must be a number from 0"),
            ("kind = 'vehicle', modes = {}", r#"a.dynamic.modes does not apply to the kind "vehicle""#),
            ("kind = 'vehicle', wheels = { { radius = 1 } }", r#"a.dynamic.wheels[1] needs "at""#),
            (
                "kind = 'vehicle', wheels = { { at = at, radius = 0 } }",
                "wheels[1].radius must be a number from",
            ),
            ("kind = 'fixed', seats = { s = { at = at, steer = true } }", r#"did you mean "steers"?"#),
            (
                "kind = 'fixed', seats = { s = { at = { 0, 99, 0 } } }",
                "s.at[2] must be a number from -64 to 64",
            ),
            ("kind = 'fixed', seats = { s = { at = at, steers = true } }", r#"whose kind is "vehicle" or"#),
            (
                "kind = 'vehicle', seats = { a = { at = at, steers = true }, b = { at = at, steers = true } }",
                r#"a.dynamic.seats.b steers, and so does "a"; only one seat may"#,
            ),
        ],
    );
}

#[test]
fn a_state_may_follow_a_mode_and_have_its_own_gaits() {
    let template =
        format!("dee.entity('a', {{ extends = 'runner', visual = {{ states = {{ @ }} }} }}) {RUNNER}");
    let states =
        "{ mode = 'crouch', gaits = { sneak = 1.5, squat = 0 } }, { mode = 'swim' }, { mode = 'sit' }";
    let content = load(&[("rules/a.lua", &template.replace('@', states))]);
    let state = &content.types["a"].entity_type.visual.as_ref().unwrap().states[0];
    assert_eq!(state.when, StateCondition::Mode("crouch".to_owned()));
    assert_eq!(state.gaits, [("squat".to_owned(), 0.0), ("sneak".to_owned(), 1.5)]);
    assert_each_refused(
        &template,
        &[
            ("{ mode = 'sprnt' }", r#"the type has no mode "sprnt"; did you mean "sprint"?"#),
            ("{ mode = 'sprint', is = 1 }", "takes mode or is, not both"),
        ],
    );
}

#[test]
fn a_verb_may_be_aimed_and_held() {
    let template = "local A = dee.class('A') A:verb('v', { run = print, @ }) function A:on_mode() end \
                    dee.entity('a', { conceptual = 'A', always_awake = true }) dee.entity('b', { extends = 'a' })";
    let content =
        load(&[("rules/a.lua", &template.replace('@', "key = 'mouseleft', aim = true, hold = true"))]);
    let declared = &content.types["b"].entity_type;
    let verb = &declared.verbs[0];
    assert_eq!(
        (verb.key.as_deref(), verb.aim, verb.hold, verb.args.len()),
        (Some("MouseLeft"), true, true, 0)
    );
    assert!(declared.always_awake && declared.interest.mode);
    // The names are reserved only where the engine supplies them.
    load(&[(
        "rules/a.lua",
        &template.replace('@', "args = { aim = { default = 1 }, held = { default = 1 } }"),
    )]);
    assert_each_refused(
        template,
        &[("hold = true, args = { held = { default = 1 } }", "A:v.args.held is supplied by hold = true")],
    );
}

#[test]
fn a_key_that_two_share_is_a_mistake_that_a_stored_world_may_keep() {
    let source = "dee.class('A'):verb('dash', { key = 'Shift', run = print })
                  dee.entity('a', { conceptual = 'A', extends = 'runner', dynamic = { modes = {
                    glide = { key = 'X' } } } })";
    let files = [("rules/a.lua", RUNNER), ("rules/b.lua", source)];
    assert_eq!(
        mistakes(&files),
        [
            r#"rules/a.lua:7: the mode "sprint" and the verb "dash" of a are both on the key "Shift"; give one of them another"#,
            r#"rules/a.lua:9: the modes "glide" and "soar" of a are both on the key "X"; give one of them another"#,
        ]
    );
    let content = load(&files);
    assert_eq!(content.soft_errors(|path| path == "rules/b.lua").len(), 2);
    assert_eq!(content.soft_errors(|path| path == "rules/other.lua"), []);
}

#[test]
fn the_lints_know_the_new_requests_and_handlers() {
    let template = "local A = dee.class('A') function A:on_hit() end function A:go(other) @ end \
                    dee.entity('a', { conceptual = 'A', dynamic = { kind = 'character', shape = { ball = 1 }, \
                    modes = { sprint = {} }, seats = { saddle = { at = { 0, 1, 0 } } } } })";
    let right = "self.body:sit(other, 'saddle', 'go') self.body:allow('sprint', false) self.body:stand() \
                 self.body:attach(other, { bone = 'hand' }) self.body:detach({ velocity = {} }) self.body:carrier() \
                 self.body:overlap({ radius = 2, arc = 90, sight = true }, 'go') self.body:set({ fly = true }) \
                 self.world:sculpt({ at = {}, radius = 2, raise = 1 }) self.world.look:set({ weather = {} }) \
                 self.body:move_to({ at = {}, on_ground = true, pitch = 1, roll = self.world:height(0, 0) })";
    assert_eq!(mistakes(&[("rules/a.lua", &template.replace('@', right))]), [""; 0]);
    assert_each_refused(
        template,
        &[
            ("self.body:sit(other, 'sadle')", r#"there is no seat "sadle"; did you mean "saddle"?"#),
            ("self.body:allow('sprnt', true)", r#"there is no mode "sprnt"; did you mean "sprint"?"#),
            ("self.body:stand('og')", r#"A has no method "og""#),
            ("self.body:carier()", r#"did you mean "carrier"?"#),
            ("self.body:attach(other, { ofset = {} })", r#"did you mean "offset"?"#),
            ("self.body:set({ turn = 1 })", r#"this body has no key "turn""#),
            ("self.world:sculpt({ rase = 1 })", r#"a sculpt has no key "rase"; did you mean "raise"?"#),
            ("self.world.look:set({ skye = '#fff' })", r#"did you mean "sky"?"#),
            ("end function A:on_stad()", r#"did you mean the handler "on_stand"?"#),
        ],
    );
}
