//! The land: sculpting it, storing and sending its edits, and what stands on it.

use dee_admin_protocol::{AdminReply, RulesRequest};
use dee_cluster_protocol::message::{SceneryChange, ToConceptual, ToGateway, ToManager};
use dee_cluster_protocol::record::Action;
use dee_model::ids::{WorldId, ZoneId};
use dee_model::interface::built_in::EDIT;
use dee_model::space::{Angles, Vector};
use dee_model::terrain::{Area, PatchEdits, PatchId};
use dee_model::value::Value;
use dee_store::RowKind;
use serde_json::json;

use crate::rig::{HOME, Rig, assert_contains};

const SETTINGS: &str = "
[worlds.main.terrain]
seed = 7
heights = [0, 60]
[worlds.cave]
template = true
terrain = { seed = 1, heights = [10, 10] }
[worlds.plain]
";
const RULES: &str = r#"
dee.entity("gate", { dynamic = { kind = "hinge", shape = { box = { 2, 2, 0.2 } } } })
"#;
const HOME_AREA: Area = Area { world: WorldId::MAIN, x: 0, z: 0 };

fn hills(world: &str) -> Rig {
    Rig::with_settings(SETTINGS, RULES, world)
}

fn height(rig: &mut Rig, x: f64, z: f64) -> f64 {
    rig.number(&format!("dee.world('main'):height({x}, {z})"))
}

fn sculpt(rig: &mut Rig, keys: &str) {
    rig.eval(&format!("dee.world('main'):sculpt({{ {keys} }})"));
}

/// How far the centre of a named body is above the land.
fn clearance(rig: &mut Rig, name: &str) -> f64 {
    let at = rig.record(name).pose.position;
    at.y - height(rig, at.x, at.z)
}

#[track_caller]
fn assert_near(actual: f64, expected: f64) {
    assert!((actual - expected).abs() < 0.002, "{actual} is not {expected}");
}

fn sent_to_zones(rig: &Rig) -> Vec<(Vec<ZoneId>, PatchEdits)> {
    let sent = rig.to_manager.iter().filter_map(|message| match message {
        ToManager::Scenery(zones, SceneryChange::Land(_, edits)) => Some((zones.clone(), edits.clone())),
        _ => None,
    });
    sent.collect()
}

fn home_area(rig: &mut Rig) -> PatchEdits {
    rig.client(ToConceptual::WatchAreas(vec![HOME_AREA]));
    let Some(ToGateway::Areas(mut areas)) = rig.to_gateway.pop() else { panic!("the area is not answered") };
    areas.remove(0).1
}

#[test]
fn a_sculpt_is_read_back_at_once_and_outlasts_a_restart() {
    let mut rig = hills("");
    for x in [20.5, -1_000_000.5] {
        let (centre, beyond) = (height(&mut rig, x, 9.0), height(&mut rig, x + 9.0, 9.0));
        sculpt(&mut rig, &format!("at = {{ {x}, 500, 9 }}, radius = 8, raise = 3"));
        rig.restart();
        assert_near(height(&mut rig, x, 9.0), centre + 3.0);
        assert_eq!(height(&mut rig, x + 9.0, 9.0), beyond);
    }
    let centre = height(&mut rig, 100.0, 0.0);
    sculpt(&mut rig, "at = { 100, 0, 0 }, radius = 12, level = true");
    assert_near(height(&mut rig, 107.0, 3.0), centre);
    sculpt(&mut rig, "at = { 100, 0, 0 }, radius = 12, level = -5");
    assert_near(height(&mut rig, 107.0, 3.0), -5.0);
}

#[test]
fn a_sculpt_is_undone_with_its_transaction_and_untouched_land_has_no_rows() {
    let mut rig = hills("");
    let before = height(&mut rig, 5.0, 5.0);
    rig.refuses(
        "dee.world('main'):sculpt({ at = { 5, 0, 5 }, radius = 40, raise = 3 }) dee.refuse('no')",
        "no",
    );
    assert_eq!((height(&mut rig, 5.0, 5.0), home_area(&mut rig)), (before, Vec::new()));
    sculpt(&mut rig, "at = { 9, 0, 9 }, radius = 4, raise = 2");
    assert_eq!(rig.rows_of(RowKind::Patch), 1);
    sculpt(&mut rig, "at = { 9, 0, 9 }, radius = 4, raise = -2");
    assert_eq!(rig.rows_of(RowKind::Patch), 0);
}

#[test]
fn a_bad_sculpt_is_refused_by_name_and_an_endless_one_by_its_budget() {
    let mut rig = hills("");
    for (keys, reason) in [
        ("radius = 3, raise = 1", "needs \"at\""),
        ("at = { 0, 0, 0 }, radius = 129, raise = 1", "\"radius\" in sculpt's table must be a number from"),
        ("at = { 0, 0, 0 }, radius = 3", "exactly one of"),
        ("at = { 0, 0, 0 }, radius = 3, raise = 1, level = 2", "exactly one of"),
        ("at = { 0, 0, 0 }, radius = 3, level = false", "unless it is true"),
        ("at = { 0, 0, 0 }, radius = 3, paint = 'dirty'", "did you mean \"dirt\""),
    ] {
        rig.refuses(&format!("dee.world('main'):sculpt({{ {keys} }})"), reason);
    }
    rig.refuses("dee.world('plain'):sculpt({ at = { 0, 0, 0 }, radius = 3, raise = 1 })", "has no terrain");
    rig.refuses("dee.world('main'):height(1)", "height's z must be a number");
    let flat =
        "{ dee.world('plain'):height(3, 4), dee.world('plain').has_terrain, dee.world('main').has_terrain }";
    assert_eq!(rig.eval(flat), json!([0, false, true]));
    let endless =
        "for x = 0, 1e6, 300 do dee.world('main'):sculpt({ at = { x, 0, 0 }, radius = 128, raise = 1 }) end";
    rig.refuses(endless, "budget");
    assert_eq!(rig.rows_of(RowKind::Patch), 0);
}

#[test]
fn an_edit_goes_only_to_those_near_it_and_only_once_it_is_durable() {
    let mut rig = hills("");
    rig.open(HOME);
    rig.open(HOME.offset(9, 9));
    assert_eq!(home_area(&mut rig), []);
    rig.clear_sent();

    let lua = "local w = dee.world('main')
        w:sculpt({ at = { 9, 0, 9 }, radius = 4, raise = 2 }) w:sculpt({ at = { 41, 0, 9 }, radius = 4, paint = 'dirt' })
        w:sculpt({ at = { -900, 0, 9 }, radius = 4, raise = 2 })";
    rig.deliver_eval(lua);
    assert!(rig.to_manager.is_empty() && rig.to_gateway.is_empty());
    rig.settle();
    let [(zones, edits)] = &sent_to_zones(&rig)[..] else { panic!("one transaction's edits come together") };
    assert_eq!(zones, &[HOME]);
    assert_eq!(Vec::from_iter(edits.iter().map(|it| it.0)), [0, 1].map(|x| PatchId { x, z: 0 }));
    assert!(matches!(&rig.to_gateway[..], [ToGateway::Land(WorldId::MAIN, sent)] if sent == edits));

    rig.restart();
    rig.open(HOME);
    assert!(rig.to_manager.iter().any(|it| matches!(it, ToManager::ZoneContents(it) if it.land == *edits)));
    assert_eq!(home_area(&mut rig), *edits);
    rig.client(ToConceptual::UnwatchAreas(vec![HOME_AREA]));
    rig.clear_sent();
    sculpt(&mut rig, "at = { 9, 0, 9 }, radius = 4, raise = 2");
    assert!(rig.to_gateway.is_empty());
}

#[test]
fn edits_are_kept_while_a_world_has_no_terrain_and_sent_again_when_it_has() {
    let mut rig = hills("");
    sculpt(&mut rig, "at = { 9, 0, 9 }, radius = 4, raise = 2");
    let (raised, settings) = (height(&mut rig, 9.0, 9.0), rig.files["game.toml"].clone());
    rig.open(HOME);
    rig.save("game.toml", "avatar = 'player'").unwrap();
    assert_eq!((height(&mut rig, 9.0, 9.0), sent_to_zones(&rig).len()), (0.0, 0));
    rig.save("game.toml", &settings).unwrap();
    assert_eq!((height(&mut rig, 9.0, 9.0), sent_to_zones(&rig).len()), (raised, 1));
}

#[test]
fn each_instance_has_edits_of_its_own_which_go_with_it() {
    let mut rig = hills("");
    rig.eval("dee.instance('cave'):sculpt({ at = { 0, 0, 0 }, radius = 5, raise = 2 }) dee.instance('cave')");
    rig.restart();
    assert_eq!(
        rig.eval("{ dee.world('cave#1'):height(0, 0), dee.world('cave#2'):height(0, 0) }"),
        json!([12, 10])
    );
    rig.refuses("local w = dee.world('cave#1') w:destroy() w:height(0, 0)", "has been destroyed");
    assert_eq!(rig.eval("dee.world('cave#1'):height(0, 0)"), 12);
    rig.eval("dee.world('cave#1'):destroy()");
    assert_eq!(rig.rows_of(RowKind::Patch), 0);
}

#[test]
fn what_was_put_on_the_ground_follows_it_and_nothing_else_does() {
    let mut rig = hills(
        r#"dee.place("wall", "wall", { at = { 20, 0, 20 }, on_ground = true })
           dee.place("gate", "gate", { at = { 22, 0, 20 }, on_ground = true })
           dee.place("bridge", "wall", { at = { 20, 30, 24 } })"#,
    );
    rig.eval("dee.spawn('wall', { name = 'slab', at = { 18, 99, 20 }, on_ground = true, pitch = 90 })");
    let bridge = rig.record("bridge").pose;
    let check = |rig: &mut Rig| {
        for (name, half) in [("wall", 1.5), ("gate", 1.0), ("slab", 0.5)] {
            assert_near(clearance(rig, name), half);
        }
        assert_eq!(rig.record("bridge").pose, bridge);
    };
    check(&mut rig);
    sculpt(&mut rig, "at = { 20, 0, 20 }, radius = 10, raise = 4");
    check(&mut rig);
    rig.save("game.toml", &rig.files["game.toml"].replace("[0, 60]", "[30, 90]")).unwrap();
    check(&mut rig);
    rig.files.insert("game.toml".into(), rig.files["game.toml"].replace("seed = 7", "seed = 8"));
    rig.restart();
    check(&mut rig);
    rig.save("rules/base.lua", &rig.files["rules/base.lua"].replace("4, 3, 1", "4, 5, 1")).unwrap();
    assert_near(clearance(&mut rig, "wall"), 2.5);
}

#[test]
fn a_zone_s_move_decides_whether_scenery_still_follows_the_ground() {
    let mut rig = hills(r#"dee.place("wall", "wall", { at = { 20, 0, 20 }, on_ground = true })"#);
    let wall = rig.id("wall");
    rig.eval("dee.find('wall').body:move_to({ 20, 200, 20 })");
    let mut record = rig.own(wall);
    (record.applied, record.pose.position.y) = (1, 200.0);
    rig.save_body(&record, true);
    sculpt(&mut rig, "at = { 20, 0, 20 }, radius = 10, raise = 4");
    assert_eq!(rig.record("wall").pose.position.y, 200.0);

    rig.eval("dee.find('wall').body:move_to({ at = { 20, 0, 20 }, on_ground = true, roll = 0 })");
    assert!(matches!(rig.requests(wall).pop().unwrap().action, Action::MoveTo(to) if to.on_ground));
    let mut record = rig.loads(wall).pop().unwrap();
    (record.applied, record.pose.position.y) = (2, height(&mut rig, 20.0, 20.0) + 1.5);
    rig.save_body(&record, true);
    sculpt(&mut rig, "at = { 20, 0, 20 }, radius = 10, raise = 4");
    assert_near(clearance(&mut rig, "wall"), 1.5);
}

#[test]
fn stored_bodies_are_woken_by_a_change_to_the_land_under_them() {
    let mut rig = hills(r#"dee.place("crate", "crate", { at = { 20, 0, 20 }, on_ground = true })"#);
    let id = rig.id("crate");
    let put_to_sleep = |rig: &mut Rig| {
        let mut record = rig.own(id);
        record.asleep = true;
        rig.send(ToConceptual::Closed(vec![HOME]));
        rig.save_body(&record, true);
        rig.clear_sent();
    };
    put_to_sleep(&mut rig);
    sculpt(&mut rig, "at = { 50, 0, 50 }, radius = 5, raise = 4");
    sculpt(&mut rig, "at = { 20, 0, 20 }, radius = 5, paint = 'sand'");
    assert_eq!(rig.needed_zones(), []);
    sculpt(&mut rig, "at = { 20, 0, 20 }, radius = 5, raise = -4");
    assert_eq!(rig.needed_zones(), [HOME]);
    rig.restart();
    assert_eq!(rig.needed_zones(), [HOME]);

    put_to_sleep(&mut rig);
    rig.save("game.toml", &rig.files["game.toml"].replace("seed = 7", "seed = 7\nwater = 50")).unwrap();
    assert_eq!(rig.needed_zones(), [HOME]);
}

#[test]
fn a_spawn_point_on_the_ground_sinks_with_it() {
    let mut rig = hills("");
    sculpt(&mut rig, "at = { 0, 0, 0 }, radius = 9, raise = -6");
    let ada = rig.join(1, "ada");
    assert_near(rig.rules.stored_record(ada).unwrap().pose.position.y, height(&mut rig, 0.0, 0.0) + 1.0);
}

#[test]
fn a_placement_is_tilted_by_its_line_and_exported_as_it_stands() {
    let line = r#"dee.place("ramp", "wall", { at = { 5, 0, 5 }, on_ground = true, yaw = 90, pitch = 20 })"#;
    let mut rig = hills(line);
    let degrees = |rig: &mut Rig| {
        let Angles { yaw, pitch, roll } = Angles::of(rig.record("ramp").pose.rotation);
        [yaw, pitch, roll].map(|it| it.to_degrees().round())
    };
    assert_eq!(degrees(&mut rig), [90.0, 20.0, 0.0]);
    rig.save("worlds/main.lua", &line.replace("pitch = 20", "roll = 90")).unwrap();
    assert_eq!(degrees(&mut rig), [90.0, 0.0, 90.0]);
    assert_near(clearance(&mut rig, "ramp"), 2.0);

    sculpt(&mut rig, "at = { 5, 0, 5 }, radius = 9, raise = 1");
    let Ok(AdminReply::Files(files)) = rig.command(RulesRequest::ExportWorld("main".into())) else {
        panic!()
    };
    assert_contains(&files[0].text, "on_ground = true, yaw = 90, roll = 90 })");
    assert_contains(&files[0].text, "only the store has that");
    let id = rig.id("ramp");
    rig.save("worlds/main.lua", &files[0].text).unwrap();
    assert_eq!(rig.id("ramp"), id);
}

#[test]
fn a_designer_s_undo_takes_back_one_sculpt_and_keeps_those_made_since() {
    let mut rig = hills("");
    let (ada, before) = (rig.join(1, "ada"), height(&mut rig, 9.0, 9.0));
    let edit = |rig: &mut Rig, what: &str, stroke: &[(&str, Value)]| {
        let at = Value::Vector(Vector::new(9.0, 0.0, 9.0));
        rig.act(
            1,
            ada,
            EDIT,
            &[stroke, &[("do", what.into()), ("at", at), ("radius", Value::Integer(4))]].concat(),
        )
    };
    let raise = [("raise", Value::Integer(2))];
    assert_contains(&edit(&mut rig, "sculpt", &raise).unwrap_err(), "Only a designer");
    rig.eval("dee.account(dee.player('ada')):set_role('designer')");
    sculpt(&mut rig, "at = { 9, 0, 9 }, radius = 2, paint = 'sand'");
    edit(&mut rig, "sculpt", &raise).unwrap();
    edit(&mut rig, "sculpt", &[("paint", "dirt".into())]).unwrap();
    assert_near(height(&mut rig, 9.0, 9.0), before + 2.0);
    sculpt(&mut rig, "at = { 9, 0, 9 }, radius = 4, raise = 5");

    (0..2).for_each(|_| edit(&mut rig, "undo", &[]).unwrap());
    assert_near(height(&mut rig, 9.0, 9.0), before + 5.0);
    let painted = home_area(&mut rig)[0].1.painted.clone();
    assert_eq!(
        Vec::from_iter(painted.iter().map(|(name, samples)| (&**name, samples.len()))),
        [("sand", 13)]
    );
}
