//! Making, finding and destroying entities, in one world and in several.

use dee_admin_protocol::{AdminReply, RulesRequest};
use dee_cluster_protocol::record::Action;
use dee_model::ids::WorldId;
use dee_model::wire;
use dee_store::{Commit, Store};
use serde_json::json;

use crate::rig::{Rig, assert_contains, game};

const PETS: &str = r#"
local Pet = dee.class("Pet", { fields = { friend = { type = "string" }, age = { default = 0 }, diary = { default = {} } } })
function Pet:on_spawn()
  if self.age < 0 then error("unborn") end
  if self.friend then table.insert(dee.find(self.friend).diary, "met " .. self.name) end
end
function Pet:on_destroy()
  if self.friend then table.insert(dee.find(self.friend).diary, "lost " .. self.name) end
  self:destroy()
end
dee.class("Cat", { extends = "Pet" })
dee.entity("pet", { conceptual = "Pet" })
dee.entity("cat", { conceptual = "Cat" })
"#;
const FRIENDS: &str =
    r#"dee.place("tom", "cat", { fields = { friend = "rex" } }) dee.place("rex", "pet", {})"#;

#[test]
fn placements_spawn_once_after_they_all_exist_and_stay_destroyed() {
    let mut rig = Rig::new(PETS, FRIENDS);
    rig.restart();
    rig.eval("dee.find('tom'):destroy()");
    rig.restart();
    assert_eq!(
        rig.eval("dee.find('rex').diary, dee.find('tom') == nil"),
        json!([["met tom", "lost tom"], true])
    );
}

#[test]
fn a_destroyed_entity_answers_only_five_things_even_after_a_restart() {
    let mut rig = Rig::new(PETS, FRIENDS);
    rig.eval("dee.find('rex').diary.tom = dee.find('tom') dee.find('tom'):destroy()");
    rig.restart();
    let tom = "local tom = dee.find('rex').diary.tom";
    let answers = rig.eval(&format!("{tom} return tom.id, tom.name, tom.type, tom:is('Pet'), tom:exists()"));
    assert_eq!(answers, json!([1, "tom", "cat", true, false]));
    for other in ["return tom.age", "tom.age = 1", "tom:destroy()", "tom:after(1, 'on_spawn')"] {
        rig.refuses(&format!("{tom} {other}"), r#"cat "tom" has been destroyed"#);
    }
}

#[test]
fn ids_are_never_reused_and_lists_are_in_their_order() {
    let mut rig = Rig::new(PETS, FRIENDS);
    rig.eval("dee.spawn('cat') dee.spawn('pet'):destroy()");
    rig.restart();
    assert_eq!(
        rig.eval("dee.spawn('pet') return dee.all('Pet')"),
        json!([{ "id": 1 }, { "id": 2 }, { "id": 3 }, { "id": 5 }])
    );
    assert_eq!(rig.eval("#dee.all('Cat'), #dee.all('pet'), dee.find('rex'):is('cat')"), json!([2, 2, false]));
}

#[test]
fn a_spawn_that_fails_under_pcall_leaves_nothing() {
    let mut rig = Rig::new(PETS, FRIENDS);
    assert_eq!(rig.eval("pcall(dee.spawn, 'pet', { name = 'x', fields = { age = -1 } }) return #dee.all('Pet'), not dee.find('x')"), json!([2, true]));
}

#[test]
fn mistakes_in_calls_name_the_nearest_valid_thing() {
    let mut rig = Rig::new(PETS, FRIENDS);
    for (lua, reason) in [
        ("dee.spawn('cta')", "there is no entity type \"cta\""),
        ("dee.spawn('cat', { feilds = {} })", "did you mean \"fields\"?"),
        ("dee.spawn('cat', { name = 'rex' })", "the name \"rex\" is taken"),
        ("dee.spawn('cat', { world = 'mian' })", "there is no world \"mian\""),
        ("dee.spawn('cat', { colour = 1 })", "its keys are at, yaw, velocity, world, name, fields"),
        ("dee.all('Pets')", "did you mean \"Pet\"?"),
        ("dee.find('rex').destroy()", "call it with a colon"),
        ("dee.find('rex'):tell('hi')", "is not one"),
        ("dee.find('rex').body:locate()", "has no body"),
        ("dee.find('rex'):put_in('tom')", "a holder must be an entity"),
    ] {
        rig.refuses(lua, reason);
    }
}

#[test]
fn a_stored_entity_in_a_world_that_never_was_is_damage_and_not_a_panic() {
    let mut rig = Rig::new(PETS, FRIENDS);
    let row = wire::encode(&(0, WorldId(9), "tom", [(); 0]));
    let header = [&[0, 3][..], &1u64.to_le_bytes(), &[0; 8], &(row.len() as u32).to_le_bytes()].concat();
    rig.store.commit(&Commit::from_log(rig.term, rig.term, [&header, &row[..]].concat())).unwrap();
    assert_contains(&rig.try_restart().unwrap_err()[0].message, "damaged (Entity 1 does not fit");
}

#[test]
fn a_player_cannot_shadow_a_named_entity() {
    let mut rig = Rig::new(PETS, FRIENDS);
    rig.join(1, "rex");
    rig.restart();
    assert_eq!(
        rig.eval("dee.find('rex').type, dee.player('rex').type, dee.player('rex').name"),
        json!(["pet", "player", "rex"])
    );
}

#[test]
fn inspect_finds_by_name_account_id_and_type() {
    let mut rig = Rig::new(PETS, FRIENDS);
    rig.join(1, "ada");
    let mut names = |command| match rig.command(command) {
        Ok(AdminReply::Entities(views)) => {
            views.into_iter().map(|view| (view.name.unwrap(), view.body.is_some())).collect()
        }
        other => vec![(format!("{other:?}"), false)],
    };
    assert_eq!(names(RulesRequest::Inspect("ada".into())), [("ada".into(), true)]);
    assert_eq!(names(RulesRequest::Inspect("#2".into())), [("rex".into(), false)]);
    assert_eq!(
        names(RulesRequest::InspectType("Pet".into())),
        [("tom".into(), false), ("rex".into(), false)]
    );
    assert_contains(&names(RulesRequest::Inspect("zed".into()))[0].0, "there is no entity or player named");
}

#[test]
fn find_looks_in_the_acting_entitys_world_and_then_in_main() {
    let mut files = game(PETS, FRIENDS);
    let cave = r#"dee.place("bat", "cat", { fields = { friend = "rex" } }) dee.place("rex", "pet", {})
                  dee.place("mole", "cat", { fields = { friend = "tom" } })"#;
    files.insert("worlds/cave.lua".into(), cave.into());
    let mut rig = Rig::with(files, Store::in_memory().unwrap());
    let diaries = rig.eval("dee.find('rex').diary, dee.world('cave'):find('rex').diary, dee.find('tom').diary, not dee.find('bat')");
    assert_eq!(diaries, json!([["met tom"], ["met bat"], ["met mole"], true]));
    assert_eq!(
        rig.eval("#dee.world('cave'):all('Pet'), dee.find('tom').world == dee.world('main')"),
        json!([3, true])
    );
}

#[test]
fn a_world_added_while_running_takes_spawns_and_moves() {
    let mut rig = Rig::new("", r#"dee.place("box", "crate", { at = { 1, 1, 1 } })"#);
    rig.save("worlds/cave.lua", r#"dee.place("rock", "wall", { at = { 5, 0, 5 } })"#).unwrap();
    let id = rig.id("box");
    let mut record = rig.own(id);
    assert_eq!(
        rig.eval("dee.spawn('crate', { at = dee.world('cave'):find('rock') }).world.name"),
        json!("cave")
    );
    rig.eval("dee.find('box').body:move_to({ at = { 2, 1, 2 }, world = 'cave' })");
    let Action::MoveTo(place) = rig.requests(id)[0].action else { panic!() };
    assert_eq!((place.world, place.nearest_free), (WorldId(1), false));
    (record.world, record.applied) = (place.world, 1);
    rig.save_body(&record, true);
    assert_eq!(rig.eval("dee.find('box').world.name"), json!("cave"));
    rig.files.remove("worlds/cave.lua");
    assert_contains(
        &rig.offer_folder(true, false).unwrap_err(),
        "the world \"cave\" is gone, but crate \"box\" is in it",
    );
}
