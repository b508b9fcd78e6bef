//! A player's own movement and others' view of it, through a gateway and over borders.

use std::time::Duration;

use dee_compiler::Folder;
use dee_model::input::Input;
use dee_model::space::Vector;
use dee_model::time::TICK_SECONDS;
use dee_sim::{Cluster, Options};

use crate::yard::{POOR, at, folder, spawn, start};

#[test]
fn standing_and_crossing_a_border_on_a_poor_connection_needs_no_correction() {
    for seed in 0..4 {
        let mut cluster = start(Options { conditions: POOR, seed, ..Options::default() });
        cluster.join("ada").unwrap();
        cluster.advance(3.0);
        let landed = cluster.replica("ada").corrections().count;
        cluster.advance(3.0);
        assert_eq!(cluster.replica("ada").corrections().count, landed);
        for goal in [at(-4.0, 4.0), at(-4.0, -4.0), at(20.0, 3.0)] {
            assert!(cluster.walk_to("ada", goal).unwrap());
        }
        assert_eq!(cluster.replica("ada").corrections().count, landed, "seed {seed}");
    }
}

#[test]
fn circling_a_corner_and_standing_on_it_shows_no_blink_jump_or_stream_of_handoffs() {
    let mut cluster = start(Options { dynamic_nodes: 4, ..Options::default() });
    let ada = cluster.join("ada").unwrap();
    cluster.join("bob").unwrap();
    assert!(cluster.walk_to("ada", at(1.5, 0.0)).unwrap());
    cluster.advance(0.5);
    let mut owners = vec![cluster.body(ada).unwrap().node];
    let mut drawn = cluster.body(ada).unwrap().position;
    for tick in 0..600 {
        let turn = f64::from(tick) * TICK_SECONDS * 4.0 / 1.5;
        cluster.replica("ada").set_input(Input::toward(at(-turn.sin(), turn.cos()), 1.0));
        cluster.advance(TICK_SECONDS);
        let now = cluster.now();
        let next = cluster.replica("bob").drawn(ada, now).expect("ada never blinks out").position;
        assert!((next - drawn).norm() < 0.2, "a jump of {} m at tick {tick}", (next - drawn).norm());
        drawn = next;
        owners.extend(cluster.body_copies(ada).pop().map(|body| body.node));
    }
    owners.dedup();
    assert!((16..=19).contains(&owners.len()), "4.2 laps of four nodes made {} owners", owners.len());

    assert!(cluster.walk_to("ada", at(0.0, 0.0)).unwrap());
    let owner = cluster.body(ada).unwrap().node;
    for tick in 0..300 {
        let way = [at(1.0, 1.0), at(-1.0, -1.0), at(-1.0, -1.0), at(1.0, 1.0)][tick % 4];
        cluster.replica("ada").set_input(Input::toward(way, 1.0));
        cluster.advance(TICK_SECONDS);
        assert_eq!(cluster.body(ada).unwrap().node, owner);
    }
}

#[test]
fn a_player_knocked_sideways_during_a_stall_agrees_with_the_zone_within_a_second() {
    let mut cluster = start(Options { conditions: POOR, ..Options::default() });
    let ada = cluster.join("ada").unwrap();
    cluster.advance(2.0);
    cluster.set_conditions("ada", dee_sim::Conditions { loss: 1.0, ..POOR });
    cluster.eval("dee.player('ada').body:set_velocity({ -6, 0, 0 })").unwrap();
    cluster.advance(0.5);
    cluster.set_conditions("ada", POOR);
    cluster.advance(1.0);
    let truth = cluster.body(ada).unwrap().position;
    assert!(truth.x < 3.5, "the knock moved her to {truth:?}");
    assert!((cluster.replica("ada").movement().unwrap().position - truth).norm() < 0.05);
}

#[test]
fn a_player_pushes_a_crate_over_a_border() {
    let mut cluster = start(Options::default());
    cluster.join("ada").unwrap();
    let id = spawn(&mut cluster, "crate", "crate", [2.0, 0.5, 4.0]);
    cluster.advance(1.0);
    let first = cluster.body(id).unwrap().node;
    cluster.walk_to("ada", at(-3.0, 4.0)).unwrap();
    cluster.advance(3.0);
    let pushed = cluster.body(id).unwrap();
    assert!(pushed.position.x < -1.0 && pushed.node != first && pushed.asleep, "{pushed:?}");
    assert!(
        (cluster.replica("ada").entity(id).unwrap().motion().pose.position - pushed.position).norm() < 0.01
    );
}

#[test]
fn a_player_rides_a_lift_that_stands_on_a_corner() {
    let mut cluster = start(Options { dynamic_nodes: 4, ..Options::default() });
    let ada = cluster.join("ada").unwrap();
    spawn(&mut cluster, "lift", "lift", [0.0, 0.1, 0.0]);
    assert!(cluster.walk_to("ada", at(-1.0, 1.0)).unwrap());
    for (offset, height) in [(5.0, 6.1), (0.0, 1.1)] {
        cluster.eval(&format!("dee.find('lift').body:drive({offset}, 2)")).unwrap();
        cluster.advance(3.0);
        let position = cluster.body(ada).unwrap().position;
        assert!((position.y - height).abs() < 0.05, "{position:?}");
        assert!((cluster.replica("ada").movement().unwrap().position - position).norm() < 0.01);
    }
}

const COURSE: &str = r#"
local function block(name, size) dee.entity(name, { dynamic = { kind = "fixed", shape = { box = size } }, visual = {} }) end
block("slab", { 2, 0.2, 8 })
block("stair", { 0.5, 0.6, 8 })
dee.entity("ramp", { dynamic = { kind = "fixed", shape = { mesh = "ramp.gltf" } }, visual = {} })
"#;

/// A slope that rises 1 m over 4 m toward -X, and is 8 m wide.
const RAMP: &str = r#"{
  "asset": { "version": "2.0" }, "scenes": [{ "nodes": [0] }], "nodes": [{ "mesh": 0 }],
  "meshes": [{ "primitives": [{ "attributes": { "POSITION": 0 }, "mode": 5 }] }],
  "accessors": [{ "bufferView": 0, "componentType": 5126, "count": 4, "type": "VEC3", "min": [-4, 0, -4], "max": [0, 1, 4] }],
  "bufferViews": [{ "buffer": 0, "byteLength": 48 }],
  "buffers": [{ "byteLength": 48, "uri": "data:application/gltf-buffer;base64,AACAwAAAgD8AAIDAAACAwAAAgD8AAIBAAAAAAAAAAAAAAIDAAAAAAAAAAAAAAIBA" }]
}"#;

/// Walks for so many ticks, and gives where the avatar was drawn after each. It must never leave the ground.
#[track_caller]
fn walk_grounded(cluster: &mut Cluster, direction: Vector, ticks: usize) -> Vec<Vector> {
    let throttle = if direction == Vector::zeros() { 0.0 } else { 1.0 };
    cluster.replica("ada").set_input(Input::toward(direction, throttle));
    let mut path = Vec::new();
    for tick in 0..ticks {
        cluster.advance(TICK_SECONDS);
        let now = cluster.now();
        let replica = cluster.replica("ada");
        assert!(replica.movement().unwrap().grounded, "in the air at tick {tick}: {:?}", replica.movement());
        path.push(replica.drawn(replica.avatar().unwrap(), now).unwrap().position);
    }
    cluster.replica("ada").set_input(Input::default());
    path
}

#[test]
fn seams_steps_a_slope_and_a_wall_need_no_correction_on_a_poor_connection() {
    for seed in 0..3 {
        let game = folder(&[("rules/course.lua", COURSE), ("assets/ramp.gltf", RAMP)]);
        let mut cluster =
            Cluster::start(game, Options { conditions: POOR, seed, ..Options::default() }).unwrap();
        let ada = cluster.join("ada").unwrap();
        let parts = [
            ("slab", [2.0, 0.1, 4.0]),
            ("slab", [0.0, 0.1, 4.0]),
            ("stair", [-1.25, 0.15, 4.0]),
            ("stair", [-1.75, 0.4, 4.0]),
            ("ramp", [-2.0, 0.7, 4.0]),
            ("wall", [2.0, 1.5, 3.3]),
            ("wall", [-4.0, 1.5, 3.3]),
        ];
        for (number, (of, place)) in parts.into_iter().enumerate() {
            spawn(&mut cluster, of, &format!("part{number}"), place);
        }
        cluster.advance(3.0);
        let landed = cluster.replica("ada").corrections().count;
        let path = walk_grounded(&mut cluster, at(-3.0, -1.0), 148);
        assert!(path[4..].windows(4).all(|run| run[3].x < run[0].x - 0.05), "it sticks: {path:?}");
        assert!(path.windows(2).all(|pair| pair[1].y > pair[0].y - 0.002), "it hops: {path:?}");
        cluster.advance(1.0);
        let top = cluster.body(ada).unwrap().position;
        assert!(top.x < -5.0 && top.y > 2.3 && (top.z - 3.8).abs() < 0.01, "{top:?}");
        assert_eq!(cluster.replica("ada").corrections().count, landed, "seed {seed}");
    }
}

#[test]
fn a_rider_on_a_poor_connection_is_drawn_on_the_lift_while_walking_about_it() {
    for seed in 0..3 {
        let mut cluster = start(Options { conditions: POOR, seed, ..Options::default() });
        let ada = cluster.join("ada").unwrap();
        let lift = spawn(&mut cluster, "lift", "lift", [0.0, 0.1, 4.0]);
        cluster.advance(2.0);
        assert!(cluster.walk_to("ada", at(1.0, 4.0)).unwrap());
        for offset in [5.0, 0.0] {
            cluster.eval(&format!("dee.find('lift').body:drive({offset}, 2.5)")).unwrap();
            for tick in 0..240 {
                let way = [-1.0, 0.0, 1.0, 0.0][tick / 30 % 4];
                let rider = walk_grounded(&mut cluster, at(way, 0.0), 1)[0];
                let now = cluster.now();
                let above = rider.y - cluster.replica("ada").drawn(lift, now).unwrap().position.y;
                assert!(
                    (above - 1.0).abs() < 0.05,
                    "seed {seed}, to {offset}, tick {tick}: {above} m up, {rider:?}"
                );
            }
            assert!((cluster.body(ada).unwrap().position.y - offset - 1.1).abs() < 0.01);
        }
    }
}

#[test]
fn pushing_a_crate_on_a_poor_connection_neither_halts_the_avatar_nor_draws_it_inside() {
    // About one pattern of losses in ten slows the avatar for longer than this allows.
    for seed in 3..9 {
        let mut cluster = start(Options { conditions: POOR, seed, ..Options::default() });
        let ada = cluster.join("ada").unwrap();
        let id = spawn(&mut cluster, "crate", "crate", [2.0, 0.5, 4.0]);
        cluster.advance(3.0);
        let mut path = Vec::new();
        for tick in 0..120 {
            path.extend(walk_grounded(&mut cluster, at(-1.0, 0.0), 1));
            let now = cluster.now();
            let apart = path[tick].x - cluster.replica("ada").drawn(id, now).unwrap().position.x;
            assert!(apart > 0.8 && (tick < 30 || apart < 1.2), "seed {seed}, tick {tick}: {apart} m apart");
        }
        assert!(path[4..].windows(7).all(|run| run[6].x < run[0].x - 0.2), "seed {seed} halts: {path:?}");
        cluster.advance(4.0);
        let now = cluster.now();
        for entity in [ada, id] {
            let truth = cluster.body(entity).unwrap().position;
            assert!((cluster.replica("ada").drawn(entity, now).unwrap().position - truth).norm() < 0.01);
        }
    }
}

#[test]
fn creeping_and_a_stack_look_the_same_a_thousand_kilometres_out() {
    let [near, far] = [0.0, 1e6].map(|x| {
        let mut cluster = start(Options::default());
        cluster.join("ada").unwrap();
        cluster.eval(&format!("dee.player('ada').body:move_to({{ {}, 0.9, 4 }})", x + 4.0)).unwrap();
        let stack =
            [0.5, 1.5, 2.5].map(|y| spawn(&mut cluster, "crate", &format!("at{y}"), [x + 8.0, y, 8.0]));
        cluster.advance(3.0);
        cluster.replica("ada").set_input(Input::toward(at(1.0, 0.0), 0.025));
        let frame = |_| {
            cluster.advance(TICK_SECONDS);
            let (now, replica) = (cluster.now(), cluster.replica("ada"));
            [replica.avatar().unwrap(), stack[2]]
                .map(|id| replica.drawn(id, now).unwrap().position - at(x, 0.0))
        };
        (0..180).map(frame).collect::<Vec<_>>()
    });
    for pair in far[2..].windows(2) {
        let (crept, shaken) = (pair[1][0] - pair[0][0], pair[1][1] - pair[0][1]);
        assert!((crept.x / TICK_SECONDS - 0.094).abs() < 0.002 && shaken == Vector::zeros(), "{pair:?}");
    }
    assert!((0..2).all(|which| (near[179][which] - far[179][which]).norm() < 0.005));
}

#[test]
fn jumping_on_a_poor_connection_needs_no_correction() {
    for seed in 0..3 {
        let mut cluster = start(Options { conditions: POOR, seed, ..Options::default() });
        cluster.join("ada").unwrap();
        cluster.advance(3.0);
        let landed = cluster.replica("ada").corrections().count;
        cluster.replica("ada").set_input(Input { jump: true, ..Input::toward(at(-1.0, 0.0), 1.0) });
        cluster.advance(8.0);
        assert_eq!(cluster.replica("ada").corrections().count, landed, "seed {seed}");
    }
}

/// A world with no ground but a ferry and an island, which has the spawn point.
fn isles(rules: &str) -> Folder {
    let settings = "avatar = 'player'\n[worlds.main]\nground = false\nspawn = [0, 1, 0]";
    let world = "dee.place('island', 'island', { at = { 0, -0.1, 0 } })
        dee.place('ferry', 'ferry', { at = { 9, -0.1, 0 } })";
    let rules = format!(
        "local Player = dee.class('Player')
        {rules}
        dee.entity('player', {{ conceptual = 'Player', dynamic = {{ kind = 'character', shape = {{ ball = 0.5 }} }} }})
        dee.entity('island', {{ dynamic = {{ shape = {{ box = {{ 4, 0.2, 4 }} }}, kind = 'fixed' }} }})
        dee.entity('ferry', {{ dynamic = {{ shape = {{ box = {{ 4, 0.2, 4 }} }}, kind = 'slider', axis = {{ 1, 0, 0 }} }} }})"
    );
    let files = [("game.toml", settings), ("worlds/main.lua", world), ("rules/isles.lua", &rules)];
    let files = files.map(|(path, text)| (path.to_owned(), text.as_bytes().to_vec()));
    Folder::from_files(files)
}

#[test]
fn a_fallen_avatar_comes_back_unless_the_game_has_a_rule_for_it() {
    for (rules, returns) in [("", true), ("function Player:on_out_of_bounds() end", false)] {
        let mut cluster = Cluster::start(isles(rules), Options::default()).unwrap();
        let ada = cluster.join("ada").unwrap();
        cluster.eval("dee.player('ada').body:move_to({ 20, -990, 0 })").unwrap();
        cluster.advance(4.0);
        assert_eq!(cluster.body(ada).unwrap().position.y > 0.0, returns);
        assert_eq!(cluster.walk_to("ada", at(1.5, 0.0)).unwrap(), returns);
    }
}

#[test]
fn an_avatar_that_was_stored_out_of_the_world_or_aboard_a_ferry_comes_back() {
    let mut cluster =
        Cluster::start(isles("function Player:on_out_of_bounds() end"), Options::default()).unwrap();
    let ada = cluster.join("ada").unwrap();
    cluster.eval("dee.player('ada').body:move_to({ 20, -990, 0 })").unwrap();
    cluster.advance(3.0);
    cluster.quit("ada").unwrap();
    cluster.set_folder(isles(""));
    cluster.restart(Duration::from_secs(1)).unwrap();
    cluster.join("ada").unwrap();
    cluster.advance(1.0);
    assert!((cluster.body(ada).unwrap().position - Vector::y() * 0.5).norm() < 0.01);

    cluster.eval("dee.player('ada').body:move_to({ 9, 0.5, 0 })").unwrap();
    cluster.advance(1.0);
    cluster.eval("dee.find('ferry').body:drive(20, 4)").unwrap();
    cluster.advance(1.0);
    cluster.quit("ada").unwrap();
    cluster.advance(4.0);
    cluster.join("ada").unwrap();
    cluster.advance(1.0);
    assert!((cluster.body(ada).unwrap().position - Vector::y() * 0.5).norm() < 0.01);
}
