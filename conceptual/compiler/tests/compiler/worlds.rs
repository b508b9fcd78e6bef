//! `game.toml`, worlds, placements and joints.

use dee_cluster_protocol::record::JointKind;
use dee_model::catalog::World;
use dee_model::ids::WorldId;
use dee_model::space::Vector;
use dee_model::value::Value;

use crate::{load, mistakes};

const TYPES: (&str, &str) = (
    "rules/a.lua",
    "dee.class('Box', { fields = { coins = { default = 0, min = 0 } } })
     dee.entity('bank', { conceptual = 'Box' })
     dee.entity('post', { dynamic = { kind = 'fixed', shape = { ball = 1 } } })
     dee.entity('crate', { conceptual = 'Box', dynamic = { kind = 'mobile', shape = { ball = 5 } } })",
);

#[test]
fn an_empty_game_toml_is_a_game_with_the_default_world() {
    let content = load(&[]);
    assert_eq!(content.worlds.values().collect::<Vec<_>>(), [&World::new(WorldId::MAIN, "main")]);
    assert_eq!(content.avatar, None);
}

#[test]
fn each_world_has_its_own_settings_and_names() {
    let place = "dee.place('box', 'crate', { at = { 1, 2, 3 }, yaw = 180, fields = { coins = 4 } })";
    let content = load(&[
        ("game.toml", "[worlds.moon]\ngravity = [0, -1.6, 0]\nground = false\ntemplate = false"),
        TYPES,
        ("worlds/main.lua", "dee.place('box', 'bank')"),
        ("worlds/moon.lua", place),
        ("worlds/cave.lua", place),
    ]);
    assert_eq!(content.worlds.keys().collect::<Vec<_>>(), ["main", "moon", "cave"]);
    assert_eq!((content.worlds["moon"].gravity.y, content.worlds["moon"].ground), (-1.6, false));
    let [_, main, moon] = Vec::from_iter(content.placements.iter())[..] else {
        panic!("{:?}", content.placements)
    };
    assert_eq!((main.world.as_str(), main.at), ("main", None));
    assert_eq!((moon.at, moon.yaw_radians), (Some(Vector::new(1.0, 2.0, 3.0)), std::f64::consts::PI));
    assert_eq!(moon.fields["coins"], Value::Integer(4));
}

#[test]
fn a_wrong_setting_is_refused_on_its_line() {
    let cases = [
        ("titel = 'x'", r#"2: game.toml has no key "titel"; did you mean "title"?"#),
        ("title = 'x", "2: this is not valid TOML"),
        ("avatar = 'crat'", r#"2: there is no entity type "crat"; did you mean "crate"?"#),
        ("avatar = 'crate'", r#"2: the avatar "crate" must have a body whose dynamic.kind is "character""#),
        ("packages = ['doors']", r#"2: the package "doors" is neither bundled nor a folder"#),
        ("[worlds.main]\nzone_size = 0", "3: worlds.main.zone_size must be a number from 8 to 1024, not 0"),
        (
            "[worlds.main]\nzone_size = '64'",
            r#"3: worlds.main.zone_size must be a number from 8 to 1024, not "64""#,
        ),
        ("[worlds.main]\nspawn = [\n0,\nnan,\n0]", "5: worlds.main.spawn[2] must be a number from"),
        ("[worlds.main]\ngravity = [0, -9,81, 0]", "3: worlds.main.gravity must be a list of 3 numbers"),
        ("[worlds.main]\ntemplate = true", r#"3: "main" cannot be a template"#),
        (
            "[worlds.main]\nfog = { from = 30, to = 20 }",
            "3: worlds.main.fog.from must be a number from 0 to 20",
        ),
        (
            "[worlds.main]\nmusic = 'theme.mp3'",
            r#"3: worlds.main.music: "theme.mp3" is not a sound that can be used"#,
        ),
        ("[trusted_movement]\nsample = 10", "3: trusted_movement.sample must be a number from 0 to 1"),
    ];
    for (settings, expected) in cases {
        let found = mistakes(&[("game.toml", &format!("# A game\n{settings}\n")), TYPES]);
        assert!(found.len() == 1 && found[0].starts_with(&format!("game.toml:{expected}")), "{found:#?}");
    }
}

#[test]
fn a_wrong_placement_is_refused_by_name() {
    let joint = |keys: &str| {
        format!("dee.place('b', 'crate', {{ at = {{ 0, 0, 0 }}, joints = {{ {{ {keys} }} }} }})")
    };
    let cases = [
        (
            "dee.place('post', 'bank')".to_owned(),
            r#""post" is placed twice; it is first placed at worlds/main.lua:1"#,
        ),
        ("dee.place('b', 'crate')".to_owned(), r#"b needs "at""#),
        ("dee.place('b', 'crate', { at = { 0, 0 / 0, 0 } })".to_owned(), "b.at[2] must be a number from"),
        ("dee.place('b', 'crate', { at = { 1e30, 0, 0 } })".to_owned(), "not 1e30"),
        (
            "dee.place('b', 'bank', { fields = { coins = -1 } })".to_owned(),
            "b.fields.coins must be at least 0",
        ),
        ("dee.place('b', 'bank', { feilds = {} })".to_owned(), r#"did you mean "fields"?"#),
        ("while true do end".to_owned(), "the script has spent its budget"),
        (joint("to = 'pots', kind = 'rope'"), r#"did you mean "post"?"#),
        (joint("to = 'b', kind = 'weld'"), "cannot be joined to itself"),
        (joint("to = 'far', kind = 'rope'"), "more than half a zone (32 m) away"),
        (joint("to = 'post', kind = 'weld', length = 2"), "does not apply to this kind of joint"),
    ];
    for (line, expected) in cases {
        let world = format!(
            "dee.place('post', 'post', {{ at = {{ 0, 9, 0 }} }}) dee.place('far', 'post', {{ at = {{ 40, 0, 0 }} }})\n{line}"
        );
        let found = mistakes(&[TYPES, ("worlds/main.lua", &world)]);
        assert!(
            found.len() == 1 && found[0].starts_with("worlds/main.lua:2: ") && found[0].contains(expected),
            "{found:#?}"
        );
    }
}

#[test]
fn a_body_must_fit_the_zones_of_the_world_it_is_placed_in() {
    let files = [
        ("game.toml", "[worlds.tiny]\nzone_size = 8"),
        TYPES,
        ("worlds/tiny.lua", "dee.place('b', 'crate', { at = { 0, 0, 0 } })"),
    ];
    assert_eq!(
        mistakes(&files),
        ["worlds/tiny.lua:1: b is 10 m across, but a body that moves may be at most one zone (8 m)"]
    );
}

#[test]
fn a_joint_may_name_a_later_placement() {
    let world = "dee.place('bob', 'crate', { at = { 0, 0, 0 }, joints = {
                   { to = 'post', kind = 'spring', length = 2, stiffness = 50, anchor = { 0, 1, 0 } },
                   { to = 'post', kind = 'hinge', axis = { 0, 0, 2 } } } })
                 dee.place('post', 'post', { at = { 0, 9, 0 } })";
    let content = load(&[TYPES, ("worlds/main.lua", world)]);
    let [(to, spring), (_, hinge)] = &content.placements.iter().next().unwrap().joints[..] else {
        panic!("two joints")
    };
    assert_eq!((to.as_str(), spring.kind), ("post", JointKind::Spring { stiffness: 50.0, damping: 10.0 }));
    assert_eq!(
        (spring.anchor, spring.length, hinge.kind),
        (Vector::y(), Some(2.0), JointKind::Hinge { axis: Vector::z() })
    );
}

#[test]
fn scenery_scattered_at_random_stays_put_when_another_file_changes() {
    let world =
        ("worlds/main.lua", "dee.place('post', 'post', { at = { dee.random(), 0, math.random(1e6) } })");
    assert_eq!(
        load(&[TYPES, world]).placements,
        load(&[TYPES, world, ("rules/b.lua", "dee.random()")]).placements
    );
}

#[test]
fn an_options_table_may_be_reused_between_placements() {
    let world = "local options = { at = { 0, 0, 0 } } for x = 1, 2 do options.at[1] = x dee.place('p' .. x, 'post', options) end";
    let content = load(&[TYPES, ("worlds/main.lua", world)]);
    assert_eq!(
        content.placements.iter().map(|placement| placement.at.unwrap().x).collect::<Vec<_>>(),
        [1.0, 2.0]
    );
}
