//! Typed fields, and tables that are changed in place.

use dee_cluster_protocol::message::{ToConceptual, ToGateway};
use dee_cluster_protocol::role::{Core, Outbox};
use dee_model::ids::NodeId;
use dee_model::node::{Peer, Role};
use dee_model::value::Value;
use serde_json::json;

use crate::rig::Rig;

pub(crate) const CHEST: &str = r#"
dee.class("Chest", { fields = {
  gold = { default = 5, min = 0, max = 60, see = "all" }, heat = { default = 0, min = 0, max = 9, clamp = true },
  count = { type = "integer", default = 0 }, label = { default = "old", max_length = 5 }, owner = { type = "entity" },
  home = { type = "vector" }, bag = { default = { tools = { "saw" } } }, scratch = { default = {}, save = false },
} })
dee.entity("chest", { conceptual = "Chest" })
"#;

fn chests() -> Rig {
    Rig::new(CHEST, r#"dee.place("a", "chest", {}) dee.place("b", "chest", { fields = { gold = 7 } })"#)
}

#[test]
fn a_bad_write_is_refused_by_name() {
    let mut rig = chests();
    for (write, reason) in [
        ("a.gol = 1", r#"eval:1: Chest has no field "gol"; did you mean "gold"?"#),
        ("return a.gol", r#"did you mean "gold"?"#),
        ("a.gold = 'x'", "Chest.gold"),
        ("a.gold = 61", "Chest.gold must be at most 60"),
        ("a.gold = 0/0", "Chest.gold: NaN"),
        ("a.gold = nil", "Chest.gold has a default"),
        ("a.count = 1.5", "Chest.count"),
        ("a.label = 'too long'", "Chest.label"),
        ("a.owner = 3", "Chest.owner"),
        ("a.bag.f = print", "Chest.bag: a function"),
        ("a.bag[0.5] = 1", "Chest.bag"),
        ("a.id = 3", "it is the engine's"),
        ("a.home = { 1, 2, 3 } a.home.x = 2", "cannot be changed in part"),
        ("local t = a.bag for _ = 1, 40 do t.t = {} t = t.t end", "Chest.bag would be nested"),
    ] {
        rig.refuses(&format!("local a = dee.find('a') {write}"), reason);
    }
    assert_eq!(
        rig.eval("local a = dee.find('a') a.heat = 50 return a.gold, a.heat, dee.find('b').gold"),
        json!([5, 9, 7])
    );
}

#[test]
fn each_entity_has_its_own_copy_of_a_default_and_assigning_copies() {
    let mut rig = chests();
    rig.eval("local a, b = dee.find('a'), dee.find('b') table.insert(a.bag.tools, 'axe') b.scratch = a.bag a.bag.tools[1] = 'awl'");
    let tools = rig.eval("dee.find('a').bag.tools, dee.find('b').bag.tools, dee.find('b').scratch.tools");
    assert_eq!(tools, json!([["awl", "axe"], ["saw"], ["saw", "axe"]]));
}

#[test]
fn only_saved_fields_survive_a_restart() {
    let mut rig = chests();
    rig.eval("local a = dee.find('a') a.owner = dee.find('b') a.bag[a.owner] = { n = 1 } a.scratch.x = 1");
    rig.eval("local a = dee.find('a') a.bag[a.owner].n = 2 a.scratch.y = 1");
    rig.restart();
    assert_eq!(
        rig.eval(
            "local a = dee.find('a') return a.owner.name, a.bag[dee.find('b')].n, next(a.scratch) == nil"
        ),
        json!(["b", 2, true])
    );
}

#[test]
fn a_table_in_a_local_variable_behaves_as_a_plain_one_would() {
    let script = r#"
      t.list = { { n = 3 }, { n = 1 }, { n = 2 } }
      local three = t.list[1]
      table.insert(t.list, 1, { n = 9 })
      three.moved = true
      table.sort(t.list, function(x, y) return x.n < y.n end)
      three.sorted = true
      local one = table.remove(t.list, 1)
      one.n = 100
      t.list[1], t.list[3] = t.list[3], t.list[1]
      local old = t.tools
      t.tools = { "b", "a", "c" }
      t.tools = t.tools or {}
      table.sort(t.tools)
      local seen = 0
      for index in ipairs(t.list) do seen = seen + index end
      t.gone = { x = 1, y = 2, z = 3 }
      for key in pairs(t.gone) do t.gone[key] = nil end
      return { t.list, one, old, table.concat(t.tools), #t.list, seen, next(t.gone) == nil, type(t.list),
        select(2, table.unpack(t.tools)), t.list == t.list, t[0.5] == nil, table.remove(t.gone) == nil }"#;
    let mut rig = chests();
    let plain = rig.eval(&format!("local t = {{ tools = {{ 'saw' }} }} {script}"));
    assert_eq!(rig.eval(&format!("local t = dee.find('a').bag {script}")), plain);
    rig.restart();
    assert_eq!(rig.eval("dee.find('a').bag.list"), plain[0]);
}

#[test]
fn the_deepest_table_that_is_accepted_can_be_read_back() {
    let mut rig = chests();
    rig.refuses(
        "local a = dee.find('a') for _ = 1, 40 do a.bag = { a.bag } end",
        "Chest.bag: tables may nest",
    );
    rig.eval("local a = dee.find('a') while pcall(function() a.bag = { [a] = a.bag } end) do end");
    let before = rig.eval("dee.find('a').bag");
    rig.restart();
    assert_eq!(rig.eval("dee.find('a').bag"), before);
}

#[test]
fn a_table_outlives_the_entity_that_it_was_read_from() {
    let mut rig = chests();
    assert_eq!(
        rig.eval("local a = dee.find('a') local tools = a.bag.tools a:destroy() return tools"),
        json!(["saw"])
    );
}

#[test]
fn handles_are_equal_and_work_as_keys_in_plain_tables() {
    let lua = "local seen = { [dee.find('a')] = 1 } return seen[dee.all('Chest')[1]], dee.find('a') == dee.find('a'), dee.find('a') == dee.find('b')";
    assert_eq!(chests().eval(lua), json!([1, true, false]));
}

#[test]
fn one_change_inside_a_large_table_stores_only_that_change() {
    let mut rig = chests();
    rig.eval("local bag = dee.find('a').bag for i = 1, 20000 do bag[i] = i end");
    let before = rig.committed_bytes;
    rig.eval("local bag = dee.find('a').bag bag[777] = 0 table.remove(bag, 1)");
    assert!(rig.committed_bytes - before < 250);
    rig.restart();
    assert_eq!(
        rig.eval("local bag = dee.find('a').bag return #bag, bag[776], bag[777]"),
        json!([19999, 0, 778])
    );
}

#[test]
fn a_gateway_hears_only_visible_fields_of_what_it_subscribes_to() {
    let mut rig = chests();
    let (a, ada) = (rig.id("a"), rig.join(1, "ada"));
    rig.clear_sent();
    rig.client(ToConceptual::Subscribe(vec![a, ada]));
    rig.eval("dee.find('a').count = 1 dee.find('b').gold = 1 dee.player('ada').coins = 3");
    rig.client(ToConceptual::Unsubscribe(vec![a]));
    rig.eval("dee.find('a').gold = 1");
    let updates = rig
        .to_gateway
        .iter()
        .flat_map(|it| if let ToGateway::Fields(updates) = it { &updates[..] } else { &[] });
    let json = |fields: &[(String, Value)]| Value::record(fields.to_vec()).to_json();
    let updates: Vec<_> =
        updates.map(|it| (it.entity, it.owner, it.whole, json(&it.public), json(&it.private))).collect();
    let expected = [
        (a, None, true, json!({ "gold": 5 }), json!({})),
        (ada, Some(ada), true, json!({ "score": 0 }), json!({ "coins": 100 })),
        (ada, Some(ada), false, json!({}), json!({ "coins": 3 })),
    ];
    assert_eq!(updates, expected);
}

#[test]
fn each_gateway_has_subscriptions_of_its_own_which_end_with_its_link() {
    let mut rig = chests();
    let (a, nodes) = (rig.id("a"), [3, 4, 5].map(NodeId));
    let link = |rig: &mut Rig, node| {
        rig.rules.link_up(rig.now, &Peer::new(node, "gateway", Role::Gateway), &mut Outbox::default())
    };
    let hearers = |rig: &mut Rig| {
        rig.settle();
        rig.to_brains.clear();
        rig.eval("local a = dee.find('a') a.gold = a.gold + 1");
        Vec::from_iter(rig.to_brains.iter().map(|(node, _)| node.0))
    };
    for node in nodes {
        link(&mut rig, node);
        rig.deliver(node, ToConceptual::Subscribe(vec![a, a]));
    }
    assert_eq!(hearers(&mut rig), [3, 4, 5]);
    rig.deliver(nodes[0], ToConceptual::Unsubscribe(vec![a]));
    assert_eq!(hearers(&mut rig), [4, 5]);
    rig.rules.link_down(rig.now, nodes[1], &mut Outbox::default());
    link(&mut rig, nodes[1]);
    assert_eq!(hearers(&mut rig), [5]);
}

#[test]
fn a_stored_table_is_drained_with_next_within_one_budget() {
    let rules = "dee.class('Set', { fields = { members = { default = {} } } }) dee.entity('set', { conceptual = 'Set' })";
    let mut rig = Rig::new(rules, "dee.place('set', 'set')");
    rig.eval("local all = {} for n = 1, 20000 do all['k' .. n] = true end dee.find('set').members = all");
    let drain = "local set, n = dee.find('set').members, 0 while next(set) do set[next(set)], n = nil, n + 1 end return n";
    assert_eq!(rig.eval(drain), json!(20000));
}
