//! Entity types: representatives, inheritance, shapes and layers.

use dee_compiler::parse_setting;
use dee_model::catalog::{BodyKind, Setting, Shape};
use dee_model::ids::{ContentVersion, TypeId, WorldId};
use dee_model::space::{Pose, Vector};
use dee_model::value::Value;

use crate::{assert_each_refused, load};

#[test]
fn a_type_inherits_key_by_key() {
    let source = "
        dee.entity('safe', { extends = 'crate', fields = { b = 20 }, dynamic = { mass = 99 } })
        dee.entity('statue', { extends = 'safe', dynamic = { kind = 'fixed' }, visual = false })
        dee.entity('crate', { conceptual = 'Box', fields = { a = 10 }, visual = { color = '#f008' },
                              dynamic = { kind = 'mobile', shape = { ball = 1 }, mass = 5, friction = 0.1 } })
        local Box = dee.class('Box', { fields = { a = { default = 1 }, b = { default = 2 }, c = { default = 3 } } })
        function Box:on_contact() end";
    let content = load(&[("rules/a.lua", source)]);
    let (safe, statue) = (&content.types["safe"], &content.types["statue"]);
    let body = safe.entity_type.dynamic.as_ref().unwrap();
    assert_eq!(
        (body.kind, &body.shape, body.friction),
        (BodyKind::Mobile { mass: 99.0, ccd: false }, &Shape::Ball { radius: 1.0 }, 0.1)
    );
    assert_eq!(safe.entity_type.visual.as_ref().unwrap().look.color, Some([255, 0, 0, 136]));
    assert_eq!(safe.defaults, [10, 20, 3].map(Value::Integer));
    assert!(safe.entity_type.interest.contact && !safe.entity_type.interest.sensor);
    assert_eq!(
        (statue.entity_type.dynamic.as_ref().unwrap().kind, &statue.entity_type.visual),
        (BodyKind::Fixed, &None)
    );
    assert!(statue.is("crate") && statue.is("Box") && !safe.is("statue"));
}

#[test]
fn every_kind_reads_its_own_keys() {
    let (x, up) = (Vector::x(), Vector::y());
    let cases = [
        ("kind = 'fixed'", BodyKind::Fixed),
        ("kind = 'mobile', mass = 3, ccd = true", BodyKind::Mobile { mass: 3.0, ccd: true }),
        (
            "kind = 'character', speed = 6, jump = 0, solid = true",
            BodyKind::Character { speed: 6.0, jump: 0.0, solid: true },
        ),
        ("kind = 'hinge', pivot = { -1, 0, 0 }", BodyKind::Hinge { axis: up, pivot: -x }),
        ("kind = 'slider', axis = { 5, 0, 0 }", BodyKind::Slider { axis: x }),
        ("kind = 'sensor'", BodyKind::Sensor),
        ("kind = 'projectile', lifetime = 2", BodyKind::Projectile { lifetime: 2.0 }),
    ];
    for (keys, kind) in cases {
        let content = load(&[(
            "rules/a.lua",
            &format!("dee.entity('a', {{ dynamic = {{ shape = {{ ball = 1 }}, {keys} }} }})"),
        )]);
        assert_eq!(content.types["a"].entity_type.dynamic.as_ref().unwrap().kind, kind);
    }
}

#[test]
fn the_catalog_holds_every_type() {
    let source = "dee.class('Bank') dee.entity('bank', { conceptual = 'Bank' })
        dee.entity('sign', { visual = { shape = { compound = {
          { cylinder = { 0.1, 2 } }, { box = { 1, 2, 3 }, at = { 0, 1, 0 }, yaw = 90 } } } } })";
    let content = load(&[("rules/a.lua", source)]);
    let number = |name: &str| TypeId(if content.types[name].has_body() { 7 } else { 8 });
    let catalog = content.catalog(ContentVersion(4), number, |_| WorldId::MAIN);
    let parts = vec![
        (Pose::default(), Shape::Cylinder { radius: 0.1, height: 2.0 }),
        (Pose::new(Vector::y(), 90_f64.to_radians()), Shape::Box { size: Vector::new(1.0, 2.0, 3.0) }),
    ];
    assert_eq!(catalog.types.len(), 2);
    assert_eq!(catalog.types[&TypeId(7)].drawn_shape(), Some(&Shape::Compound(parts)));
}

#[test]
fn two_bodies_meet_unless_either_ignores_the_others_layer() {
    let source = "dee.entity('wall', { dynamic = { kind = 'fixed', shape = { ball = 1 } } })
        dee.entity('ghost', { extends = 'wall', dynamic = { layer = 'spirit', ignores = { 'default' } } })
        dee.entity('ward', { extends = 'wall', dynamic = { layer = 'magic' } })";
    let content = load(&[("rules/a.lua", source)]);
    let [wall, ghost, ward] = ["wall", "ghost", "ward"]
        .map(|name| content.types[name].entity_type.dynamic.as_ref().unwrap().layers);
    assert!(!wall.meets(ghost) && !ghost.meets(wall) && ghost.meets(ward) && ward.meets(wall));
}

#[test]
fn nan_infinity_and_absurd_bodies_are_refused_by_name() {
    assert_each_refused(
        "dee.entity('base', { dynamic = { kind = 'mobile', shape = { ball = 1 } } }) dee.entity('a', { extends = 'base', dynamic = { @ } })",
        &[
            ("mass = 0 / 0", "a.dynamic.mass must be a number from 0.000001 to 1000000000, not NaN"),
            ("mass = math.huge", "not infinity"),
            ("mass = 1e30", "not 1e30"),
            ("mass = 0", "a.dynamic.mass must be"),
            ("restitution = 2", "a.dynamic.restitution must be a number from 0 to 1"),
            ("shape = { box = { 1, -1, 1 } }", "a.dynamic.shape.box[2] must be a number from 0.001"),
            ("shape = { box = { 1, 1 } }", "must be a list of 3 numbers (width, height, depth)"),
            ("shape = { box = { 65, 1, 1 } }", "a body that moves may be at most one zone (64 m)"),
            ("shape = { capsule = { 1, 1 } }", "at least twice that"),
            ("shape = { ball = 1, box = { 1, 1, 1 } }", "needs exactly one of"),
            ("shape = { bal = 1 }", r#"did you mean "ball"?"#),
            ("shape = { compound = {} }", "from 1 to 256 parts"),
            (
                "shape = { mesh = 'level.glb' }",
                r#"a.dynamic.shape.mesh: there is no model "level.glb" in assets/"#,
            ),
            ("kind = 'moble'", r#"did you mean "mobile"?"#),
            ("kind = 'slider', axis = { 0, 0, 0 }", "must be a direction"),
            ("speed = 3", r#"a.dynamic.speed does not apply to the kind "mobile""#),
            ("ignores = { 'defualt' }", r#"there is no layer "defualt"; did you mean "default"?"#),
        ],
    );
}

#[test]
fn a_wrong_type_is_refused_by_name() {
    assert_each_refused(
        "dee.class('Door', { fields = { open = { default = false } } }) dee.entity('a', { @ })",
        &[
            (
                "conceptual = 'Door', fields = { opn = true }",
                r#"Door has no field "opn"; did you mean "open"?"#,
            ),
            ("conceptual = 'Door', fields = { open = 1 }", "a.fields.open must be a boolean, not 1"),
            ("fields = { open = true }", "the type has no conceptual class"),
            ("extends = 'a'", "cycle: a extends a"),
            ("dynamic = { kind = 'fixed' }", r#"a.dynamic needs "shape""#),
            ("dynamic = 'fixed'", "a.dynamic must be a table"),
            ("visual = { shape = { ball = 1 }, colour = '#fff' }", r#"did you mean "color"?"#),
            ("visual = { shape = { ball = 1 }, color = 'red' }", "must be a colour such as"),
            ("visual = { model = 'a.glb' }", r#"a.visual.model: there is no model "a.glb""#),
            ("brain = 'grazer'", r#"there is no brain "grazer""#),
        ],
    );
}

#[test]
fn a_running_script_is_held_to_the_same_bounds() {
    let content = load(&[(
        "rules/a.lua",
        "dee.entity('a', { dynamic = { kind = 'character', shape = { ball = 1 } } })",
    )]);
    let body = content.types["a"].entity_type.dynamic.as_ref().unwrap();
    assert_eq!(parse_setting(body, "speed", &Value::Integer(6)), Ok(Setting::Speed(6.0)));
    assert_eq!(
        parse_setting(body, "speed", &Value::Number(1e30)).unwrap_err(),
        "speed must be a number from 0 to 400, not 1e30"
    );
    assert_eq!(
        parse_setting(body, "mass", &Value::Integer(1)).unwrap_err(),
        r#"a character body has no key "mass" to set"#
    );
}
