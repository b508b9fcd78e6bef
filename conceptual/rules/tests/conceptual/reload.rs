//! Reloading rules, types and placements under a running world.

use std::time::Duration;

use dee_cluster_protocol::message::{SceneryChange, ToConceptual, ToGateway, ToManager};
use dee_cluster_protocol::record::Action;
use dee_model::ids::ContentVersion;
use dee_model::space::Vector;
use dee_model::value::Value;
use serde_json::json;

use crate::rig::{HOME, Rig, assert_contains};

const BELL: &str = r#"
local PITCH = 1
local Bell = dee.class("Bell", { fields = {
  rung = { default = {} }, size = { default = 3, see = "all" }, wear = { default = 0 },
} })
function Bell:on_spawn() self:every(10, "ring") end
function Bell:ring() table.insert(self.rung, PITCH .. "@" .. math.tointeger(dee.now() % 100000)) end
Bell:verb("pull", { run = function(self) self:ring() end })
dee.entity("bell", { conceptual = "Bell", dynamic = { kind = "fixed", shape = { ball = 1 } } })
"#;
const WORLD: &str = r#"dee.place("bell", "bell", { at = { 5, 1, 5 }, fields = { size = 4 } })"#;

fn pitched(pitch: u32) -> String {
    BELL.replace("PITCH = 1", &format!("PITCH = {pitch}"))
}

#[test]
fn a_repeating_timer_stays_single_and_in_phase_and_runs_the_newest_code() {
    let mut rig = Rig::new(BELL, WORLD);
    for pitch in 2..=26 {
        rig.save("rules/game.lua", &pitched(pitch)).unwrap();
        rig.save("rules/game.lua", "dee.class(").unwrap_err();
        rig.advance(1.0);
    }
    rig.files.insert("rules/game.lua".into(), pitched(99));
    rig.now += Duration::from_secs(7200);
    rig.restart();
    rig.advance(10.0);
    assert_eq!(rig.eval("dee.find('bell').rung"), json!(["11@10", "21@20", "99@7225", "99@7230"]));
}

#[test]
fn a_session_and_a_waiting_request_carry_on_with_a_changed_constant() {
    let mut rig = Rig::new(BELL, WORLD);
    let bell = rig.id("bell");
    rig.join(1, "ada");
    rig.eval("dee.find('bell').body:locate('ring')");
    let mut record = rig.own(bell);
    rig.save("rules/game.lua", &pitched(2)).unwrap();
    rig.report_done(&mut record, 1, Vector::zeros());
    rig.act(1, bell, "pull", &[]).unwrap();
    assert_eq!(rig.eval("dee.find('bell').rung"), json!(["2@0", "2@0"]));
}

#[test]
fn broken_content_is_refused_whole_with_every_error_and_unchanged_content_makes_no_version() {
    let mut rig = Rig::new(BELL, WORLD);
    rig.files.insert("rules/a.lua".into(), "dee.entity('x', { conceptual = 'Bel' })".into());
    let errors = rig.save("rules/b.lua", "dee.class('Y', { feilds = {} })").unwrap_err();
    assert_contains(&errors, "rules/a.lua:1: ");
    assert_contains(&errors, "rules/b.lua:1: ");
    rig.files.retain(|path, _| !matches!(&**path, "rules/a.lua" | "rules/b.lua"));
    let change = rig.offer_folder(true, false).unwrap();
    assert_eq!((change.changed, change.version), (false, ContentVersion(1)));
}

#[test]
fn half_a_file_that_happens_to_load_cannot_drop_entities() {
    let mut rig = Rig::new(BELL, "");
    rig.eval("dee.spawn('bell', { name = 'b' })");
    let half = &BELL[..BELL.find("dee.entity").unwrap()];
    assert_contains(
        &rig.save("rules/game.lua", half).unwrap_err(),
        r#"the entity type "bell" is gone, but 1 of it exist"#,
    );
    assert_eq!(rig.eval("dee.find('b').size"), json!(3));
}

#[test]
fn fields_that_are_added_and_reordered_reach_clients_by_name_and_types_keep_their_numbers() {
    let mut rig = Rig::new(BELL, WORLD);
    let bell = rig.id("bell");
    rig.client(ToConceptual::Subscribe(vec![bell]));
    let before = rig.rules.catalog();
    rig.clear_sent();
    let reordered = BELL.replace("rung = {", "alloy = { default = 'tin', see = 'all' }, rung = {");
    rig.save("rules/game.lua", &format!("dee.entity('anvil', {{ extends = 'wall' }}) {reordered}")).unwrap();
    let [ToGateway::Catalog(after), ToGateway::Fields(updates)] = &rig.to_gateway[..] else { panic!() };
    assert!(before.types.iter().all(|(id, entity_type)| after.types[id].name == entity_type.name));
    assert_eq!(Value::record(updates[0].public.clone()).to_json(), json!({ "alloy": "tin", "size": 4 }));
}

#[test]
fn changing_a_rule_stores_the_same_however_many_entities_there_are() {
    let stored = [1, 5000].map(|count| {
        let mut rig = Rig::new(BELL, WORLD);
        rig.eval(&format!(
            "for _ = 1, {count} do dee.spawn('bell', {{ at = {{ 1, 1, 1 }}, fields = {{ wear = 1 }} }}) end"
        ));
        let before = rig.committed_bytes;
        let change = rig.save("rules/game.lua", &pitched(2)).unwrap();
        (change.entities, rig.committed_bytes - before)
    });
    assert_eq!(stored[0], stored[1]);
}

#[test]
fn editing_a_placement_applies_only_the_keys_that_changed() {
    let mut rig = Rig::new(BELL, &WORLD.replace("size = 4", "size = 4, wear = 1"));
    let bell = rig.id("bell");
    rig.eval("dee.find('bell').size = 9");
    rig.save("worlds/main.lua", &WORLD.replace("5, 1, 5", "8, 1, 5")).unwrap();
    rig.restart();
    assert_eq!(rig.eval("dee.find('bell').size, dee.find('bell').wear"), json!([9, 0]));
    assert_eq!((rig.id("bell"), rig.rules.stored_body(bell).unwrap().position.x), (bell, 8.0));
}

#[test]
fn an_entity_hears_when_its_fields_or_their_defaults_are_edited_and_only_then() {
    let lamp = |watts: u32| {
        format!(
            "local Lamp = dee.class('Lamp', {{ fields = {{ watts = {{ default = {watts} }}, heard = {{ default = {{}} }} }} }})
             function Lamp:on_fields_edited() assert(self.watts < 100) table.insert(self.heard, self.watts) end
             dee.entity('lamp', {{ conceptual = 'Lamp' }})"
        )
    };
    let world = |watts: u32| {
        format!("dee.place('a', 'lamp', {{ fields = {{ watts = {watts} }} }}) dee.place('b', 'lamp', {{}})")
    };
    let mut rig = Rig::new(&lamp(1), &world(5));
    let heard = "dee.find('a').heard, dee.find('b').heard";
    rig.save("rules/game.lua", &(lamp(1) + " -- no change")).unwrap();
    rig.save("worlds/main.lua", &world(6)).unwrap();
    rig.save("rules/game.lua", &lamp(2)).unwrap();
    rig.restart();
    assert_eq!(rig.eval(heard), json!([[6, 6], [2]]));
    rig.save("worlds/main.lua", &world(100)).unwrap();
    assert_eq!(rig.eval("dee.find('a').watts, #dee.find('a').heard"), json!([100, 2]));
}

#[test]
fn a_moved_placement_is_taken_from_its_owner_and_loaded_in_its_new_place() {
    let mut rig = Rig::new("", "dee.place('box', 'crate', { at = { 5, 1, 5 } })");
    let id = rig.id("box");
    let mut record = rig.own(id);
    rig.save("worlds/main.lua", "dee.place('box', 'crate', { at = { 9, 1, 5 } })").unwrap();
    assert_eq!(rig.requests(id)[0].action, Action::Withdraw);
    record.applied = 1;
    rig.save_body(&record, true);
    assert_eq!(rig.loads(id).pop().unwrap().pose.position.x, 9.0);
}

#[test]
fn adding_and_removing_lines_does_just_that_and_play_is_not_undone() {
    let (mut rig, second) = (Rig::new(BELL, WORLD), WORLD.replacen("bell", "second", 1));
    rig.eval("dee.find('bell'):destroy()");
    rig.save("worlds/main.lua", &format!("{} {second}", WORLD.replace("size = 4", "size = 5"))).unwrap();
    assert_eq!(rig.eval("#dee.all('Bell'), dee.all('Bell')[1].name"), json!([1, "second"]));
    rig.files.insert("rules/game.lua".into(), String::new());
    rig.save("worlds/main.lua", "").unwrap();
    rig.restart();
    assert_eq!(rig.eval("not dee.find('second')"), json!(true));
}

#[test]
fn a_failing_on_spawn_refuses_the_whole_reload() {
    let mut rig = Rig::new(BELL, WORLD);
    rig.files.insert(
        "rules/game.lua".into(),
        pitched(2).replace("self:every", "assert(self.size < 9) self:every"),
    );
    let errors = rig
        .save("worlds/main.lua", "dee.place('big', 'bell', { at = { 1, 1, 1 }, fields = { size = 9 } })")
        .unwrap_err();
    assert_contains(&errors, "rules/game.lua:6: ");
    rig.advance(10.0);
    assert_eq!(rig.eval("dee.find('bell').rung, not dee.find('big')"), json!([["1@10"], true]));
}

#[test]
fn a_changed_shape_or_kind_reaches_the_zones_that_it_now_touches() {
    let mut rig = Rig::new(BELL, WORLD);
    let (bell, far) = (rig.id("bell"), HOME.offset(3, 0));
    rig.open(far);
    rig.save("rules/game.lua", &BELL.replace("ball = 1", "ball = 150")).unwrap();
    assert!(
        rig.to_manager
            .iter()
            .any(|it| matches!(it, ToManager::Scenery(zones, SceneryChange::Put(_)) if *zones == [far]))
    );
    rig.save("rules/game.lua", &BELL.replace("fixed", "mobile")).unwrap();
    assert_eq!((rig.needed_zones(), rig.own(bell).entity), (vec![HOME], bell));
}

#[test]
fn the_zone_size_of_a_world_with_bodies_changes_only_at_a_restart() {
    Rig::new(BELL, "").save("game.toml", "[worlds.main]\nzone_size = 16").unwrap();
    let mut rig = Rig::new(BELL, WORLD);
    assert_contains(
        &rig.save("game.toml", "[worlds.main]\nzone_size = 16").unwrap_err(),
        "restart to change it",
    );
    rig.restart();
    assert_eq!(rig.rules.catalog().worlds[&HOME.world].zone_size, 16.0);
}

#[test]
fn a_stored_world_keeps_a_sheet_and_hotkeys_that_new_content_may_not_have() {
    let backup = include_bytes!("../store/fixtures/soft-errors.backup");
    let mut store = dee_store::Store::from_backup(&backup[..]).unwrap();
    let folder = dee_conceptual::stored_folder(&store.load().unwrap()).unwrap();
    let files =
        folder.files().map(|(path, bytes)| (path.to_owned(), String::from_utf8(bytes.to_vec()).unwrap()));
    let mut rig = Rig::with(files.collect(), store);
    rig.save("rules/more.lua", "dee.class('More')").unwrap();
    assert_eq!(rig.eval("dee.data.s.horse"), json!({ "price": 1.25, "locked": "FALSCH" }));

    for (path, refusal) in
        [("data/s.csv", "\"1.250\" is ambiguous"), ("rules/cart.lua", "both on the key \"P\"")]
    {
        let stored = rig.files[path].clone();
        assert_contains(&rig.save(path, &format!("{stored}\n")).unwrap_err(), refusal);
        rig.save(path, &stored).unwrap();
    }
    assert_contains(&rig.save("data/new.csv", "k,v\na,Err:502").unwrap_err(), "a formula that failed");
}

#[test]
fn a_large_world_follows_the_module_that_it_reads_through_changes_that_it_does_not() {
    let world = "for i = 1, require('size').count do dee.place('r' .. i, 'rock', { at = { i, 0, 0 } }) end";
    let mut rig = Rig::new("dee.entity('rock', { visual = {} })", "");
    rig.files.insert("worlds/main.lua".into(), world.into());
    for (path, text, touched, rocks) in [
        ("rules/size.lua", "return { count = 1000 }", 1000, 1000),
        ("rules/other.lua", "-- One.", 0, 1000),
        ("rules/other.lua", "-- Two.", 0, 1000),
        ("rules/size.lua", "return { count = 1002 }", 2, 1002),
        ("rules/other.lua", "-- Three.", 0, 1002),
        ("worlds/main.lua", "", 1002, 0),
    ] {
        assert_eq!(rig.save(path, text).unwrap().entities, touched, "{text}");
        assert_eq!(rig.eval("dee.count('rock')"), json!(rocks), "{text}");
    }
}
