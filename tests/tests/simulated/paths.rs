//! Creatures and players that walk by paths, through the whole engine.

use dee_compiler::Folder;
use dee_model::space::Vector;
use dee_sim::{Cluster, Options, Target};

use crate::warren::{WALKER, files, position, start};
use crate::yard::spawn;

/// Runs `scene`, and then makes the creature "walker" with a goal.
fn set_off(cluster: &mut Cluster, scene: &str, [x, y, z]: [f64; 3], goal: [f64; 3]) {
    let [gx, gy, gz] = goal;
    let walker = format!(
        "dee.spawn('critter', {{ name = 'walker', at = {{ {x}, {y}, {z} }}, fields = {{ goal = {{ {gx}, {gy}, {gz} }} }} }})"
    );
    cluster.eval(&format!("{scene}\n{walker}")).unwrap();
}

/// How far the walker goes on its way to the goal, which it must reach in time.
#[track_caller]
fn walk(cluster: &mut Cluster, goal: [f64; 3], seconds: f64) -> f64 {
    let id = cluster.find("walker").unwrap();
    let (mut last, mut walked_m) = (cluster.body(id).unwrap().position, 0.0);
    let arrived = cluster.advance_until(seconds, |cluster| {
        let at = cluster.body(id).unwrap().position;
        walked_m += (at - std::mem::replace(&mut last, at)).norm();
        (at - Vector::from(goal)).norm() < 0.2
    });
    assert!(arrived, "it got only to {last:?}, after {walked_m} m");
    assert_eq!(cluster.take_script_errors(), [""; 0]);
    walked_m
}

/// A room 4 m square round (10, 10), with its north side left to the caller.
const PEN: &str = "dee.spawn('panel', { at = { 10, 1.5, 12 } })
    dee.spawn('panel', { at = { 8, 1.5, 10 }, yaw = 90 })
    dee.spawn('panel', { at = { 12, 1.5, 10 }, yaw = 90 })";

#[test]
fn a_path_goes_round_a_wall_across_a_zone_border_and_is_nearly_the_shortest() {
    for origin in [0.0, 1_024_000.0] {
        let (mut cluster, goal) = (start(WALKER), [origin + 3.0, 0.9, -5.0]);
        let wall = format!("dee.spawn('wall', {{ at = {{ {} , 1.5, 0 }} }})", origin + 8.0);
        set_off(&mut cluster, &wall, [origin + 3.0, 0.9, 5.0], goal);
        let walked_m = walk(&mut cluster, goal, 6.0);
        assert!((14.2..15.8).contains(&walked_m), "it walked {walked_m} m");
        cluster.advance(1.0);
        assert!(
            (position(&mut cluster, "walker") - Vector::from(goal)).norm() < 0.1,
            "it did not stop there"
        );
    }
}

#[test]
fn a_wall_placed_mid_walk_is_walked_round_without_being_touched() {
    let (mut cluster, goal) = (start(WALKER), [10.0, 0.9, 40.0]);
    set_off(&mut cluster, "", [10.0, 0.9, 5.0], goal);
    assert!(cluster.advance_until(5.0, |cluster| position(cluster, "walker").z > 15.0));
    spawn(&mut cluster, "wall", "wall", [12.0, 1.5, 25.0]);
    assert!(cluster.advance_until(5.0, |cluster| position(cluster, "walker").z > 24.0));
    assert!(position(&mut cluster, "walker").x < 3.0, "it walked up to the wall");
    walk(&mut cluster, goal, 6.0);
}

#[test]
fn a_walker_that_is_shut_out_waits_nearby_until_the_wall_is_moved() {
    let (mut cluster, goal) = (start(WALKER), [10.0, 0.9, 10.0]);
    let pen = format!("{PEN} dee.spawn('panel', {{ name = 'north', at = {{ 10, 1.5, 8 }} }})");
    set_off(&mut cluster, &pen, [10.0, 0.9, 25.0], goal);
    cluster.advance(6.0);
    let waiting = position(&mut cluster, "walker");
    assert!((2.4..3.0).contains(&(waiting - Vector::from(goal)).norm()), "it is at {waiting:?}");
    cluster.eval("dee.find('north').body:move_to({ 30, 1.5, 8 })").unwrap();
    walk(&mut cluster, goal, 6.0);
}

#[test]
fn a_walker_waits_at_the_only_door_and_goes_through_when_it_opens() {
    let (mut cluster, goal) = (start(WALKER), [10.0, 0.9, 11.0]);
    let pen = format!(
        "{PEN} dee.spawn('door', {{ name = 'door', at = {{ 10, 1.5, 8 }} }})
        for _, x in ipairs({{ 7, 13 }}) do dee.spawn('panel', {{ at = {{ x, 1.5, 8 }} }}) end"
    );
    set_off(&mut cluster, &pen, [10.0, 0.9, 16.0], goal);
    cluster.advance(8.0);
    let waiting = position(&mut cluster, "walker");
    assert!((waiting - Vector::new(10.0, 0.9, 7.5)).norm() < 1.0, "it is at {waiting:?}");
    cluster.eval("dee.find('door').body:drive(3, 0.5)").unwrap();
    walk(&mut cluster, goal, 5.0);
}

#[test]
fn a_closed_door_and_a_boulder_are_walked_round_where_there_is_a_way() {
    let (mut cluster, goal) = (start(WALKER), [10.0, 0.9, 30.0]);
    let scene = "dee.spawn('door', { at = { 10, 1.5, 14 } }) dee.spawn('boulder', { at = { 10, 1, 24 } })";
    set_off(&mut cluster, scene, [10.0, 0.9, 5.0], goal);
    assert!(walk(&mut cluster, goal, 7.0) < 28.0);
}

#[test]
fn a_gap_a_metre_wide_is_found_wherever_it_lies_on_the_grid() {
    for step in 0..6 {
        let x = 20.0 + f64::from(step) * 0.021;
        let (mut cluster, goal) = (start(WALKER), [x + 2.0, 0.9, 23.0]);
        let walls = format!(
            "for _, side in ipairs({{ -10.5, 10.5 }}) do dee.spawn('wall', {{ at = {{ {x} + side, 1.5, 20 }} }}) end"
        );
        set_off(&mut cluster, &walls, [x + 2.0, 0.9, 17.0], goal);
        assert!(walk(&mut cluster, goal, 4.0) < 9.0, "at {x}");
    }
}

#[test]
fn stairs_lead_to_the_floor_above_the_start_and_down_again() {
    let (mut cluster, above) = (start(WALKER), [10.0, 3.9, 10.0]);
    let stairs = "dee.spawn('deck', { at = { 10, 2.875, 10 } })
        for step = 1, 11 do dee.spawn('tread', { at = { 10, step * 0.25 - 0.125, 17.6 - step * 0.4 } }) end";
    set_off(&mut cluster, stairs, [10.0, 0.9, 10.0], above);
    walk(&mut cluster, above, 8.0);
    cluster.eval("dee.find('walker').goal = { 10, 0, 10 }").unwrap();
    walk(&mut cluster, [10.0, 0.9, 10.0], 8.0);
}

#[test]
fn a_walker_on_top_of_something_drops_off_it() {
    let (mut cluster, goal) = (start(WALKER), [10.0, 0.9, 20.0]);
    set_off(&mut cluster, "dee.spawn('deck', { at = { 10, 2.5, 10 } })", [10.0, 3.6, 10.0], goal);
    walk(&mut cluster, goal, 5.0);
}

#[test]
fn a_thin_pole_in_the_open_does_not_close_the_ground_round_it() {
    let mut cluster = start(WALKER);
    let scene = "for number = 0, 11 do
            local x = number * 15.2
            dee.spawn('pole', { at = { x, 1.5, 9 + number * 0.45 } })
            dee.spawn('critter', { name = 'w' .. number, at = { x, 0.9, 8 }, fields = { goal = { x, 0.9, 14.5 } } })
        end";
    cluster.eval(scene).unwrap();
    cluster.advance(3.0);
    for number in 0..12 {
        let at = position(&mut cluster, &format!("w{number}"));
        assert!((at.z - 14.5).abs() < 0.1, "w{number} is at {at:?}");
    }
}

#[test]
fn a_wall_a_hundred_metres_long_is_walked_round() {
    let (mut cluster, goal) = (start(WALKER), [0.0, 0.9, 14.0]);
    set_off(
        &mut cluster,
        "for x = -40, 40, 20 do dee.spawn('wall', { at = { x, 1.5, 10 } }) end",
        [0.0, 0.9, 6.0],
        goal,
    );
    assert!(walk(&mut cluster, goal, 25.0) < 105.0);
}

#[test]
fn going_to_an_entity_ends_beside_it_on_its_own_side_of_a_wall() {
    let mut cluster =
        start("dee.brain('critter', { think = function(me) me:go_to(me:nearby('snack', 20)[1]) end })");
    spawn(&mut cluster, "panel", "panel", [10.0, 1.5, 12.0]);
    spawn(&mut cluster, "snack", "snack", [10.0, 0.25, 12.35]);
    spawn(&mut cluster, "critter", "walker", [10.0, 0.9, 8.0]);
    cluster.advance(4.0);
    let at = position(&mut cluster, "walker");
    assert!(at.z > 12.3 && (at.xz() - Vector::new(10.0, 0.0, 12.35).xz()).norm() < 1.0, "it is at {at:?}");
}

#[test]
fn a_walker_whose_goal_keeps_moving_still_gets_unstuck() {
    let mut cluster = start(
        "dee.brain('critter', { interval = 0.2, think = function(me) me:go_to({ 10, 1, 20 + dee.random() }) end })",
    );
    set_off(&mut cluster, "dee.spawn('post', { at = { 10, 0.9, 15 } })", [10.0, 0.9, 10.0], [0.0; 3]);
    walk(&mut cluster, [10.0, 0.9, 20.5], 6.0);
}

#[test]
fn a_goal_far_out_of_view_is_reached_in_stages() {
    let (mut cluster, goal) = (start(WALKER), [20.0, 0.9, 220.0]);
    set_off(&mut cluster, "dee.spawn('wall', { at = { 20, 1.5, 150 } })", [20.0, 0.9, 10.0], goal);
    assert!(walk(&mut cluster, goal, 50.0) < 225.0);
}

#[test]
fn a_walker_stuck_on_something_that_the_mesh_lacks_steps_round_it() {
    let (mut cluster, goal) = (start(WALKER), [10.0, 0.9, 20.0]);
    set_off(&mut cluster, "dee.spawn('post', { at = { 10, 0.9, 15 } })", [10.0, 0.9, 10.0], goal);
    walk(&mut cluster, goal, 6.0);
}

#[test]
fn walkers_cross_a_field_of_walls_at_every_angle() {
    let mut cluster = start(WALKER);
    let field = "for x = 0, 7 do for z = 0, 7 do
            dee.spawn('panel', { at = { x * 6 - 21, dee.random() * 1.5, z * 6 - 21 }, yaw = dee.random(360) })
        end end
        for number = 1, 20 do
            local x = number * 2 - 21
            dee.spawn('critter', { name = 'w' .. number, at = { x, 0.9, -26 }, fields = { goal = { -x, 0.9, 26 } } })
        end";
    cluster.eval(field).unwrap();
    cluster.advance(18.0);
    for number in 1..=20 {
        let (at, x) = (position(&mut cluster, &format!("w{number}")), f64::from(number * 2 - 21));
        assert!((at - Vector::new(-x, 0.9, 26.0)).norm() < 0.2, "w{number} is at {at:?}");
    }
}

/// A model of a wall 20 m long and a floor at y = 0, as one mesh.
fn level_model() -> (String, Vec<u8>) {
    let quads: [[[f32; 3]; 4]; 2] = [
        [[-15.0, 0.0, -15.0], [-15.0, 0.0, 15.0], [15.0, 0.0, 15.0], [15.0, 0.0, -15.0]],
        [[-15.0, 0.0, -4.0], [5.0, 0.0, -4.0], [5.0, 3.0, -4.0], [-15.0, 3.0, -4.0]],
    ];
    let corners = quads.iter().flat_map(|quad| [0, 1, 2, 0, 2, 3].map(|corner| quad[corner]));
    let bytes: Vec<u8> = corners.flatten().flat_map(f32::to_le_bytes).collect();
    let model = serde_json::json!({
        "asset": { "version": "2.0" },
        "scenes": [{ "nodes": [0] }],
        "nodes": [{ "mesh": 0 }],
        "meshes": [{ "primitives": [{ "attributes": { "POSITION": 0 } }] }],
        "accessors": [{
            "bufferView": 0, "componentType": 5126, "count": 12, "type": "VEC3", "min": [-15, 0, -15], "max": [15, 3, 15]
        }],
        "bufferViews": [{ "buffer": 0, "byteLength": bytes.len() }],
        "buffers": [{ "uri": "level.bin", "byteLength": bytes.len() }],
    });
    (model.to_string(), bytes)
}

#[test]
fn creatures_and_players_find_their_way_over_a_mesh_with_no_ground_under_it() {
    let (model, buffer) = level_model();
    let rules = "dee.entity('level', { dynamic = { kind = 'fixed', shape = { mesh = 'level.gltf' } }, visual = { color = '#888888' } })";
    let more = [
        ("game.toml", b"avatar = 'player'\n[worlds.main]\nground = false".to_vec()),
        ("worlds/main.lua", b"dee.place('level', 'level', { at = { 0, 0, 0 } })".to_vec()),
        ("assets/level.gltf", model.into_bytes()),
        ("assets/level.bin", buffer),
    ];
    let files = files(WALKER, rules).into_iter().map(|(path, text)| (path, text.into_bytes()));
    let folder = Folder::from_files(files.chain(more.map(|(path, bytes)| (path.to_owned(), bytes))));
    let (mut cluster, goal) = (Cluster::start(folder, Options::default()).unwrap(), [-10.0, 0.9, -8.0]);
    set_off(&mut cluster, "", [-10.0, 1.0, 0.0], goal);
    assert!(walk(&mut cluster, goal, 9.0) > 30.0);

    cluster.join("ada").unwrap();
    assert!(cluster.go_to("ada", Target::Position(goal.into())).unwrap());
    assert!(!cluster.go_to("ada", Target::Position(Vector::new(-10.0, 0.9, -30.0))).unwrap());
    assert!(position(&mut cluster, "ada").y > 0.8, "it walked off the edge");
}
