//! Instances: private copies of a template world.

use dee_cluster_protocol::message::ToConceptual;
use dee_cluster_protocol::role::Core;
use dee_model::ids::WorldId;
use serde_json::json;

use crate::rig::{Rig, assert_contains};

const RULES: &str = r#"
local Bell = dee.class("Bell", { fields = { pitch = { default = 1 }, twin = { type = "entity" }, ends = { default = false } } })
function Bell:on_spawn() self.twin = dee.find("twin") end
function Bell:on_destroy() if self.ends then self.world:destroy() end end
function Bell:ring() end
dee.entity("bell", { extends = "crate", conceptual = "Bell" })
"#;
const TOWER: &str =
    "dee.place('bell', 'bell', { at = { 1, 1, 1 } }) dee.place('twin', 'crate', { at = { 3, 1, 1 } })";

fn rig() -> Rig {
    let mut rig = Rig::new(RULES, "dee.place('twin', 'wall', { at = { 9, 1, 9 } })");
    rig.files.insert("game.toml".into(), "avatar = 'player'\n[worlds.tower]\ntemplate = true".into());
    rig.save("worlds/tower.lua", TOWER).unwrap();
    rig
}

#[test]
fn each_instance_has_its_own_placements_and_the_template_has_none() {
    let mut rig = rig();
    assert_eq!(rig.eval("dee.count('Bell')"), 0);
    rig.eval("dee.instance('tower'):find('bell').pitch = 5 dee.instance('tower')");
    rig.restart();
    let lua = "local w = dee.world('tower#2') local bell = w:find('bell')
        return { bell.pitch, bell.twin == w:find('twin'), w.template, w:count('crate'), #w:all('Bell'),
          dee.world('main'):count('crate'), dee.find('bell') == nil, dee.instance('tower').name }";
    assert_eq!(rig.eval(lua), json!([1, true, "tower", 2, 1, 0, true, "tower#3"]));
}

#[test]
fn a_destroyed_instance_leaves_only_its_entities_tombstones_and_asks_for_no_zone() {
    let mut rig = rig();
    rig.eval("dee.instance('tower'):destroy()");
    let rows = rig.rows();
    rig.eval("local bell = dee.instance('tower'):find('bell') bell:every(1, 'ring') bell.look:say('Dong')");
    assert!(rig.needed_zones().iter().any(|zone| zone.world.serial() == Some(2)));
    rig.eval("dee.world('tower#2'):find('bell').ends = true dee.world('tower#2'):find('bell'):destroy()");
    rig.clear_sent();
    rig.send(ToConceptual::CallRoll);
    rig.send(ToConceptual::RollDone(rig.term));
    assert_eq!((rig.needed_zones(), rig.rules.next_wake()), (vec![], None));
    assert_eq!(rig.rows(), rows + 2);
    rig.restart();
    assert_eq!(rig.eval("{ dee.world('tower#2') == nil, dee.count('crate') }"), json!([true, 0]));
}

#[test]
fn a_failed_transaction_neither_makes_nor_destroys_one() {
    let mut rig = rig();
    let ada = rig.join(1, "ada");
    rig.eval("dee.instance('tower')");
    let mut record = rig.own(ada);
    record.world = rig.rules.catalog().world_named("tower#1").unwrap();
    rig.save_body(&record, false);
    rig.refuses("dee.world('tower#1'):destroy() dee.instance('tower') error('no')", "no");
    let lua =
        "{ dee.player('ada').world.name, #dee.world('tower#1'):all('crate'), dee.world('tower#2') == nil }";
    assert_eq!(rig.eval(lua), json!(["tower#1", 2, true]));

    rig.eval("dee.world('tower#1'):destroy()");
    rig.restart();
    assert_eq!(rig.own(ada).world, WorldId::MAIN);
}

#[test]
fn an_edit_to_a_template_reaches_its_instances_but_revives_nothing() {
    let mut rig = rig();
    rig.eval("dee.instance('tower') dee.instance('tower'):find('bell'):destroy()");
    let edited =
        TOWER.replace("{ 1, 1, 1 }", "{ 1, 1, 1 }, fields = { pitch = 7 }").replace("'twin'", "'rope'");
    rig.save("worlds/tower.lua", &edited).unwrap();
    rig.save("rules/more.lua", "").unwrap();
    rig.files.insert("worlds/tower.lua".into(), edited + " dee.place('stair', 'wall', { at = { 9, 1, 9 } })");
    rig.restart();
    let lua = "local a, b = dee.world('tower#1'), dee.world('tower#2')
        return { a:find('bell').pitch, b:find('bell') == nil, a:find('twin') == nil, b:find('rope').type, dee.count('wall') }";
    assert_eq!(rig.eval(lua), json!([7, true, true, "crate", 3]));
}

#[test]
fn a_template_cannot_go_or_change_kind_under_its_instances() {
    let mut rig = rig();
    rig.eval("dee.instance('tower')");
    assert_contains(&rig.save("game.toml", "").unwrap_err(), "its instance \"tower#1\" exists");
    rig.eval("dee.world('tower#1'):destroy()");
    rig.save("game.toml", "").unwrap();
    rig.eval("dee.spawn('crate', { world = 'tower' })");
    assert_contains(
        &rig.save("game.toml", "[worlds.tower]\ntemplate = true").unwrap_err(),
        "is now a template",
    );
}

#[test]
fn mistakes_are_named() {
    let mut rig = rig();
    for (lua, reason) in [
        ("dee.instance('towr')", "did you mean \"tower\"?"),
        ("dee.instance('main')", "is not a template"),
        ("dee.world('main'):destroy()", "only an instance"),
        ("dee.spawn('crate', { world = 'tower' })", "exists only as instances"),
        (
            "local w = dee.instance('tower') w:destroy() dee.spawn('crate', { world = w })",
            "has been destroyed",
        ),
        ("dee.world('main#1')", "there is no world"),
    ] {
        rig.refuses(lua, reason);
    }
}
