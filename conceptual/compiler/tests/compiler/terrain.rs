//! A world's terrain, what is scattered and placed on it, and its sky.

use dee_compiler::options::WORLD_LOOK_KEYS;
use dee_compiler::{atmosphere_value, parse_atmosphere};
use dee_geometry::terrain::Land;
use dee_model::sky::Weather;
use dee_model::space::Vector;
use dee_model::terrain::{Clumps, HeightSource, LandFilter};
use dee_model::value::Value;

use crate::{load, mistakes};

const HILLS: &str = "[worlds.main.terrain]\nseed = 7\nheights = [10, 200]\n";
const TYPES: (&str, &str) = (
    "rules/a.lua",
    "dee.entity('tree', { dynamic = { kind = 'fixed', shape = { ball = 1 } } }) dee.entity('idea')",
);

#[test]
fn terrain_replaces_the_ground_and_has_materials_by_default() {
    let content = load(&[("game.toml", &format!("{HILLS}scale = 300\nwater = 20"))]);
    let world = &content.worlds["main"];
    let terrain = world.terrain.as_ref().unwrap();
    assert!(!world.ground);
    assert_eq!(terrain.source, HeightSource::Noise { seed: 7, scale: 300.0 });
    assert_eq!((terrain.heights, terrain.sea.unwrap().level), ((10.0, 200.0), 20.0));
    let material = |height, slope| {
        let mut suited =
            terrain.materials.iter().filter(|it| it.suits.is_some_and(|it| it.admits(height, slope)));
        suited.next_back().unwrap().name.as_str()
    };
    assert_eq!(
        [material(20.5, 5.0), material(60.0, 5.0), material(60.0, 50.0), material(190.0, 5.0)],
        ["sand", "grass", "rock", "snow"]
    );
    assert_eq!(terrain.materials.last().map(|it| (&*it.name, it.suits)), Some(("dirt", None)));
}

#[test]
fn a_later_material_with_no_bounds_is_only_for_painting() {
    let materials = "materials = [{ name = 'ash', color = '#333' }, { name = 'rock', min_slope = 20 }, { name = 'dirt' }]";
    let content = load(&[("game.toml", &format!("{HILLS}{materials}"))]);
    let terrain = content.worlds["main"].terrain.as_ref().unwrap();
    let steep = LandFilter { min_slope: Some(20.0), ..LandFilter::default() };
    assert_eq!(
        Vec::from_iter(terrain.materials.iter().map(|it| it.suits)),
        [Some(LandFilter::default()), Some(steep), None]
    );
}

#[test]
fn the_spawn_point_and_dee_height_follow_the_land() {
    let world = "dee.place('oak', 'tree', { at = { 30.5, dee.height(30.5, -1e6), -1e6 } })
                 dee.place('elm', 'tree', { at = { 1, 99, 2 }, on_ground = true, pitch = 90, roll = -90 })";
    let content =
        load(&[("game.toml", HILLS), TYPES, ("worlds/main.lua", world), ("worlds/flat.lua", world)]);
    let land = Land::of(&content.worlds["main"]).unwrap();
    assert_eq!(content.worlds["main"].spawn, Vector::new(0.0, land.height(0.0, 0.0) + 1.0, 0.0));
    let [flat, _, oak, elm] = Vec::from_iter(content.placements.iter())[..] else {
        panic!("{:?}", content.placements)
    };
    assert_eq!((flat.at.unwrap().y, oak.at.unwrap().y), (0.0, land.height(30.5, -1e6)));
    assert!(oak.at.unwrap().y >= 10.0 && !oak.on_ground && elm.on_ground);
    assert_eq!((elm.pitch_radians.to_degrees(), elm.roll_radians.to_degrees()), (90.0, -90.0));

    let settings = format!("[worlds.main]\nspawn = {{ at = [500, 0, 40], on_ground = true }}\n{HILLS}");
    let spawn = load(&[("game.toml", &settings)]).worlds["main"].spawn;
    assert_eq!(spawn, Vector::new(500.0, land.height(500.0, 40.0) + 1.0, 40.0));
}

#[test]
fn a_wrong_key_of_the_terrain_or_the_sky_is_refused_on_its_line() {
    let cases = [
        ("terrain.hieghts = [0, 1]", r#"has no key "hieghts"; did you mean "heights"?"#),
        ("terrain.heights = [50, 0]", "heights must be the lowest height and then the highest"),
        ("terrain.heights = [0, 1e5]", "heights[2] must be a number from -900 to 9000"),
        ("terrain.seed = 'x'", r#"worlds.main.terrain.seed must be a whole number, not "x""#),
        ("terrain.size = [0, 10]", "size[1] must be a number from 1 to"),
        ("terrain.water = true", "water must be a number from"),
        ("terrain.materials = [{ name = 'ash' }]", r#"materials[1] needs "color""#),
        (
            "terrain.materials = [{ name = 'rock' }, { name = 'rock' }]",
            r#"there is already a material "rock""#,
        ),
        ("terrain.materials = [{ name = 'rock', above = 9, below = 2 }]", "which no land can suit"),
        ("terrain = 'land.png'", "worlds.main.terrain must be a table"),
        ("spawn = { on_ground = true }", r#"worlds.main.spawn needs "at""#),
        ("day_length = 0", "day_length must be a number from 1 to"),
        ("start_hour = 25", "start_hour must be a number from 0 to 24"),
        ("weather = { rain = 2 }", "weather.rain must be a number from 0 to 1"),
    ];
    for (line, expected) in cases {
        let found = mistakes(&[("game.toml", &format!("[worlds.main]\n{line}"))]);
        assert!(
            found.len() == 1 && found[0].starts_with("game.toml:2: ") && found[0].contains(expected),
            "{found:#?}"
        );
    }
}

#[test]
fn scatters_are_in_order_of_name_and_take_any_two_corners() {
    let world = "dee.scatter('woods', 'tree', { spacing = 8, seed = 3, above = 5, max_slope = 30, clumps = { cover = 0.2 } })
                 dee.scatter('orchard', 'tree', { spacing = 4, area = { { 50, 0, -20 }, { -10, 20 } } })";
    let content = load(&[TYPES, ("worlds/main.lua", world)]);
    let [orchard, woods] = &content.worlds["main"].scatters[..] else { panic!("two scatters") };
    assert_eq!(orchard.area, Some([(-10.0, -20.0), (50.0, 20.0)]));
    assert_eq!((woods.spacing, woods.seed, woods.clumps), (8.0, 3, Some(Clumps { size: 100.0, cover: 0.2 })));
    assert_eq!(woods.filter, LandFilter { above: Some(5.0), max_slope: Some(30.0), ..LandFilter::default() });
}

#[test]
fn a_wrong_scatter_is_refused_by_name() {
    let cases = [
        (
            "dee.scatter('first', 'tree', { spacing = 50 })",
            "scattered twice; it is first at worlds/main.lua:1",
        ),
        ("dee.scatter('s', 'tre', { spacing = 50 })", r#"did you mean "tree"?"#),
        ("dee.scatter('s', 'idea', { spacing = 50 })", "has no dynamic or visual representative"),
        ("dee.scatter('s', 'tree')", r#"s needs "spacing""#),
        ("dee.scatter('s', 'tree', { spacing = 0 })", "s.spacing must be a number from 0.5"),
        ("dee.scatter('s', 'tree', { spacing = 50, max_slop = 1 })", r#"did you mean "max_slope"?"#),
        ("dee.scatter('s', 'tree', { spacing = 50, area = { 10, 10 } })", "s.area must be two corners"),
        (
            "dee.scatter('s', 'tree', { spacing = 50, area = { { 0, 0, 0 }, { 9, 9, 0 } } })",
            "differ in both x and z",
        ),
        ("dee.scatter('s', 'tree', { spacing = 2 })", "s is too dense"),
        ("dee.height(0 / 0, 0)", "dee.height needs x and z"),
    ];
    let check = |line: &str| {
        let world = format!("dee.scatter('first', 'tree', {{ spacing = 50 }})\n{line}");
        mistakes(&[("game.toml", "worlds.main.view_distance = 400"), TYPES, ("worlds/main.lua", &world)])
    };
    for (line, expected) in cases {
        let found = check(line);
        assert!(
            found.len() == 1 && found[0].starts_with("worlds/main.lua:2: ") && found[0].contains(expected),
            "{found:#?}"
        );
    }
    assert_eq!(
        check("dee.scatter('s', 'tree', { spacing = 2, area = { { 0, 0 }, { 100, 100 } } })"),
        [""; 0]
    );

    let in_space = ("worlds/main.lua", "dee.scatter('s', 'tree', { spacing = 9 })");
    assert!(
        mistakes(&[("game.toml", "worlds.main.ground = false"), TYPES, in_space])[0]
            .contains("neither ground nor")
    );
    assert!(
        mistakes(&[("rules/a.lua", "dee.scatter('s', 'tree')")])[0].contains("belongs in a file in worlds/")
    );
    assert!(
        mistakes(&[("rules/a.lua", "dee.height(0, 0)")])[0].contains("only while a file in worlds/ loads")
    );
}

#[test]
fn a_worlds_look_reads_back_as_it_can_be_set() {
    let settings = "[worlds.main]\nday_length = 600\nstart_hour = 18\nsky = '#123'\nhorizon = '#45678980'
                    ground_color = '#0f0'\nfog = { to = 40 }\nambient = { strength = 0.5 }
                    sun = { direction = [0, -2, 0], color = '#f80' }\nweather = { rain = 0.5, wind = [3, 0, 0] }";
    let content = load(&[("game.toml", settings)]);
    let world = &content.worlds["main"];
    assert_eq!((world.day_length, world.start_hour), (Some(600.0), 18.0));
    assert_eq!(
        world.atmosphere.weather,
        Some(Weather { rain: 0.5, wind: Vector::x() * 3.0, ..Weather::default() })
    );

    let set = |keys: Vec<(&str, Value)>| parse_atmosphere(&Value::record(keys), &content.assets, world);
    let keys = WORLD_LOOK_KEYS.iter().map(|key| (*key, atmosphere_value(&world.atmosphere, key)));
    assert_eq!(
        set(keys.filter(|(_, value)| *value != Value::Nil).collect()).as_ref(),
        Ok(&*world.atmosphere)
    );

    let dusk = set(vec![("sun", Value::record([("strength", Value::Number(0.1))]))]).unwrap();
    assert_eq!((dusk.sun, dusk.sky), (Some(([0xff, 0x88, 0, 0xff], 0.1)), None));
    assert_eq!(set(vec![("music", Value::Boolean(false))]).unwrap().music.as_deref(), Some(""));
    assert_eq!(
        set(vec![("skye", "#fff".into())]).unwrap_err(),
        r#"look has no key "skye"; did you mean "sky"?"#
    );
}
