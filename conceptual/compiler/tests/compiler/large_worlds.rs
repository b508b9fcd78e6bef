//! Worlds with very many placements, which a load keeps from the last unless something that they follow has changed.

use std::rc::Rc;

use dee_compiler::{Content, pause};
use dee_model::value::Value;

use crate::{folder, load, load_folder, mistakes};

const GAME: [(&str, &str); 6] = [
    ("game.toml", "[worlds.main.terrain]\nseed = 1"),
    ("data/sizes.csv", "name,metres\nstep,2\nrise,3"),
    ("rules/other.lua", "-- a comment"),
    (
        "rules/rock.lua",
        "dee.class('Rock', { fields = { ore = { default = 0, max = 9 } } })
         dee.entity('rock', { conceptual = 'Rock', visual = {} })
         SHIFT = 10",
    ),
    (
        "rules/lib/grid.lua",
        "local width = 4 return { round = math.floor, z = function(i) return i // width end }",
    ),
    (
        "worlds/main.lua",
        "local grid = require('lib.grid')
         local first = dee.rows(dee.data.sizes)()
         for i = 1, 1000 do
           local x = grid.round(i * dee.data.sizes[first].metres + SHIFT + 0.5) + (EXTRA or 0)
           dee.place('r' .. i, 'rock', { at = { x, dee.height(x, 0), grid.z(i) }, fields = { ore = 5 } })
         end
         dee.scatter('pebbles', 'rock', { spacing = 50 })",
    ),
];

/// Runs something on the game with one text in it replaced.
fn edited<T>(from: &str, to: &str, run: impl FnOnce(&[(&str, &str)]) -> T) -> T {
    assert_eq!(GAME.iter().filter(|(_, text)| text.contains(from)).count(), 1, "{from}");
    let texts = GAME.map(|(path, text)| (path, text.replace(from, to)));
    run(&texts.each_ref().map(|(path, text)| (*path, text.as_str())))
}

fn is_shared(a: &Content, b: &Content) -> bool {
    Rc::ptr_eq(&a.placements.of("main"), &b.placements.of("main"))
}

#[test]
fn a_world_is_kept_through_changes_that_it_cannot_read() {
    let first = load(&GAME);
    for (from, to) in
        [("a comment", "another"), ("default = 0", "default = 1"), ("visual = {}", "visual = { tag = true }")]
    {
        let next = edited(from, to, load);
        assert!(is_shared(&first, &next), "{to}");
        assert_eq!(next.worlds["main"].scatters, first.worlds["main"].scatters);
    }
    assert_eq!(edited("SHIFT = 10", "SHIFT = ", mistakes).len(), 1);
    assert!(is_shared(&first, &load(&GAME)), "a refused load forgets nothing");
}

#[test]
fn a_world_is_run_again_when_anything_that_it_reads_has_changed() {
    for (from, to) in [
        ("i = 1, 1000", "i = 1, 1001"),
        ("seed = 1", "seed = 2"),
        ("step,2", "step,4"),
        ("step,2\nrise,3", "rise,3\nstep,2"),
        ("SHIFT = 10", "SHIFT = 11"),
        ("-- a comment", "EXTRA = 1"),
        ("-- a comment", "require('lib.grid').round = math.ceil"),
        ("width = 4", "width = 5"),
        ("i // width", "i % width"),
    ] {
        let first = load(&GAME);
        assert!(edited(from, to, load).placements != first.placements, "{to}");
    }
}

#[test]
fn a_kept_world_is_still_checked_against_its_types() {
    for (from, to, why) in [
        ("max = 9", "max = 4", "must be at most 4"),
        ("ore = { default", "tin = { default", "has no field \"ore\""),
        ("entity('rock'", "entity('stone'", "there is no entity type \"rock\""),
    ] {
        load(&GAME);
        assert!(edited(from, to, mistakes)[0].contains(why), "{to}");
    }
    load(&GAME);
    let clamped = edited("max = 9", "max = 4, clamp = true", load);
    assert_eq!(clamped.placements.of("main")[0].fields["ore"], Value::Integer(4));
}

#[test]
fn a_world_that_does_more_than_place_is_never_kept() {
    for more in ["dee.entity('post', {})", "MADE = true", "grid.made = true", "require('oth' .. 'er')"] {
        let [first, second] = [(); 2].map(|()| edited("local first", &format!("{more} local first"), load));
        assert!(!is_shared(&first, &second), "{more}");
    }
}

#[test]
fn a_world_may_have_200_000_placements_but_not_endless_ones() {
    let place = |last: &str| {
        let world = format!("for i = 1, {last} do dee.place('r' .. i, 'rock', {{ at = {{ i, 0, 0 }} }}) end");
        dee_compiler::load(&folder(&[GAME[3], ("worlds/main.lua", &world)]), &|_, _| Ok(()))
    };
    assert_eq!(place("200000").unwrap().placements.iter().count(), 200_000);
    assert!(place("math.huge").err().unwrap()[0].message.contains("at most 250000 placements"));
}

#[test]
fn a_new_heightmap_is_read_in_many_steps() {
    let heights = Vec::from_iter((0..600 * 600_u32).flat_map(|pixel| (pixel as u16).to_le_bytes()));
    let settings = b"worlds.main.terrain.heightmap = 'land.r16'".to_vec();
    let game = dee_compiler::Folder::from_files([("game.toml", settings), ("assets/land.r16", heights)]);
    let steps = || {
        let mut load = Box::pin(dee_compiler::load_in_steps(&game, &|_, _| Ok(())));
        (0..).take_while(|_| pause::step(load.as_mut()).is_none()).count()
    };
    let (first, again) = (steps(), steps());
    assert!(first >= again + 600 / 32 + 9, "{first} and {again}");
    let content = load_folder(&game);
    let pixels = Vec::from_iter((0..600 * 600_u32).map(|pixel| pixel as u16));
    let whole = dee_model::terrain::Raster::new(600, 600, (599.0, 599.0), &pixels);
    assert_eq!(content.worlds["main"].terrain.as_ref().unwrap().rasters().next(), Some(&whole));
}
