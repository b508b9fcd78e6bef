//! Holding: who holds what, who is told of it, and what becomes of the body.

use dee_client_protocol::message::ToClient;
use dee_cluster_protocol::message::ToGateway;
use dee_cluster_protocol::record::{Action, Event};
use dee_model::ids::EntityId;
use serde_json::json;

use crate::rig::Rig;

const RULES: &str = r#"
local Item = dee.class("Item", { fields = {
  secret = { default = 1, see = "owner" }, private = { default = 2 }, spills = { default = false }, log = { default = {} },
} })
function Item:on_destroy()
  table.insert(dee.find("mat").log, self.name)
  if self.spills then for _, item in ipairs(self:contents()) do item:drop() end end
end
function Item:on_enter(other) table.insert(self.log, "enter") end
function Item:on_leave(other) table.insert(self.log, "leave") end
Item:verb("take", { run = function(self, actor) self:put_in(actor) end })
Item:verb("use", { range = "holder", run = function(self) self.secret = self.secret + 1 end })
dee.entity("item", { extends = "crate", conceptual = "Item" })
dee.entity("idea", { conceptual = "Item" })
dee.entity("mat", { conceptual = "Item", dynamic = { kind = "sensor", shape = { box = { 4, 4, 4 } } } })
"#;
const PLACES: &str = r#"
for index, name in ipairs({ "bag", "box", "gem" }) do dee.place(name, "item", { at = { index * 2, 1, 5 } }) end
dee.place("mat", "mat", { at = { 5, 1, 5 } })
"#;
const NAMES: &str = "local bag, box, gem = dee.find('bag'), dee.find('box'), dee.find('gem')";

fn rig() -> Rig {
    Rig::new(RULES, PLACES)
}

/// What a connection has been told since the last call: true for held, and false for released.
fn news(rig: &mut Rig, connection: u64) -> Vec<(EntityId, bool)> {
    let news = rig.take_client_messages(connection).into_iter().filter_map(|message| match message {
        ToClient::Held(held) => Some((held.entity, true)),
        ToClient::Released(entity) => Some((entity, false)),
        _ => None,
    });
    news.collect()
}

#[test]
fn a_cycle_or_too_deep_a_nest_is_an_error() {
    let mut rig = rig();
    rig.join(1, "ada");
    rig.eval(&format!("{NAMES} gem:put_in(box) box:put_in(bag)"));
    for (lua, reason) in [
        ("bag:put_in(gem)", "cycle"),
        ("bag:put_in(bag)", "cycle"),
        ("bag:drop()", "nothing holds it"),
        ("dee.player('ada'):put_in(bag)", "avatar"),
        ("gem.body:impulse({ 0, 1, 0 })", "is held"),
        ("gem.holder = bag", "cannot be set"),
        ("dee.spawn('item', { holder = bag, at = { 0, 0, 0 } })", "in a holder"),
        ("for _ = 1, 31 do gem = dee.spawn('idea', { holder = gem }) end", "at most 32"),
        ("for _ = 1, 31 do local it = dee.spawn('idea') bag:put_in(it) bag = it end", "at most 32"),
    ] {
        rig.refuses(&format!("{NAMES} {lua}"), reason);
    }
}

#[test]
fn an_owner_is_told_of_all_that_it_holds_at_any_depth_and_nobody_else_is() {
    let mut rig = rig();
    let [bag, gem] = ["bag", "gem"].map(|name| rig.id(name));
    rig.join(1, "ada");
    rig.join(2, "bob");
    rig.eval(&format!("{NAMES} gem:put_in(bag)"));
    rig.act(1, bag, "take", &[]).unwrap();
    assert_eq!((news(&mut rig, 1), news(&mut rig, 2)), (vec![(bag, true), (gem, true)], vec![]));

    assert!(rig.act(2, gem, "use", &[]).is_err());
    rig.act(1, gem, "use", &[]).unwrap();
    let [ToClient::Held(held)] = &rig.take_client_messages(1)[..] else { panic!() };
    assert_eq!((held.holder, held.fields.len(), held.fields[0].1.to_json()), (bag, 1, json!(2)));

    rig.eval(&format!("{NAMES} bag:put_in(dee.player('bob')) gem:put_in(box)"));
    assert_eq!((news(&mut rig, 1), news(&mut rig, 2)), (vec![(bag, false), (gem, false)], vec![(bag, true)]));
    rig.restart();
    rig.join(3, "bob");
    assert_eq!(news(&mut rig, 3), [(bag, true)]);
    rig.eval("dee.find('bag'):destroy()");
    assert_eq!(news(&mut rig, 3), [(bag, false)]);
}

#[test]
fn of_two_players_who_take_one_item_in_one_tick_the_second_is_refused() {
    let mut rig = rig();
    let (gem, ada, _) = (rig.id("gem"), rig.join(1, "ada"), rig.join(2, "bob"));
    assert_eq!(rig.act(1, gem, "take", &[]), Ok(()));
    assert_eq!(rig.act(2, gem, "take", &[]), Err("It is not there any more.".into()));
    assert_eq!(rig.eval("dee.find('gem').holder.id"), json!(ada));
}

#[test]
fn a_failed_transaction_leaves_every_holder_and_body_as_it_was() {
    let mut rig = rig();
    let bag = rig.id("bag");
    rig.eval(&format!("{NAMES} gem:put_in(box)"));
    rig.own(bag);
    rig.clear_sent();
    rig.refuses(
        &format!("{NAMES} bag:put_in(gem) gem:drop() box:put_in(bag) gem:destroy() error('no')"),
        "no",
    );
    assert!(
        rig.to_manager.is_empty() && !rig.to_gateway.iter().any(|it| matches!(it, ToGateway::Client(..)))
    );
    let state = format!(
        "{NAMES} return {{ gem.holder == box, #box:contents(), #gem:contents(), bag.holder == nil }}"
    );
    assert_eq!(rig.eval(&state), json!([true, 1, 0, true]));
}

#[test]
fn destroying_a_holder_destroys_what_it_does_not_spill() {
    let mut rig = rig();
    rig.eval(&format!("{NAMES} gem:put_in(box) box:put_in(bag) box.spills = true bag:destroy()"));
    rig.restart();
    assert_eq!(
        rig.eval("{ dee.find('mat').log, dee.find('gem').holder == nil }"),
        json!([["bag", "box"], true])
    );
}

#[test]
fn a_late_save_cannot_put_a_held_body_back_in_a_sensor() {
    let mut rig = rig();
    let [gem, mat] = ["gem", "mat"].map(|name| rig.id(name));
    let mut record = rig.own(gem);
    rig.report(&mut record, Event::Entered(mat));
    rig.eval(&format!("{NAMES} gem:put_in(bag)"));
    rig.save_body(&record, false);
    assert_eq!(rig.eval("dee.find('mat').log"), json!(["enter", "leave"]));
    assert_eq!(rig.requests(gem).pop().unwrap().action, Action::Withdraw);
}

#[test]
fn a_drop_outlives_the_loss_of_the_node_that_had_the_body() {
    let mut rig = rig();
    let gem = rig.id("gem");
    let before = rig.own(gem);
    rig.eval(&format!("{NAMES} gem:put_in(bag) gem:drop({{ 9, 1, 9 }}) gem.body:impulse({{ 0, 1, 0 }})"));
    rig.restart();
    let after = rig.own(gem);
    assert!(after.epoch > before.epoch && after.pose.position.x == 9.0);
    let actions: Vec<_> = rig.requests(gem).into_iter().map(|request| request.action).collect();
    assert!(matches!(actions[..], [Action::Impulse(_)]), "{actions:?}");
}
