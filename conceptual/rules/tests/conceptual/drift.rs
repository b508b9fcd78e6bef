//! Drift: numbers that change steadily, at no cost until they are read.

use dee_cluster_protocol::role::Core;
use serde_json::json;

use crate::rig::Rig;

const RULES: &str = r#"
dee.class("Tank", { fields = {
  water = { default = 50, min = 0, max = 100 }, eggs = { type = "integer", default = 0, max = 9.5 },
  label = { default = "" }, level = { default = 1, one_of = { 1, 2 } }, unset = { type = "number" },
} })
dee.entity("tank", { conceptual = "Tank" })
"#;

fn rig() -> Rig {
    Rig::new(RULES, "dee.place('tank', 'tank', {})")
}

fn on_tank(rig: &mut Rig, lua: &str) -> serde_json::Value {
    rig.eval(&format!("local tank = dee.find('tank') {lua}"))
}

#[test]
fn a_drifting_field_wakes_nothing_and_stores_nothing() {
    let mut rig = rig();
    on_tank(&mut rig, "tank:drift('water', -0.5)");
    let before = rig.committed_bytes;
    assert_eq!(rig.rules.next_wake(), None);
    rig.advance(10.0);
    assert_eq!((rig.committed_bytes, on_tank(&mut rig, "return tank.water")), (before, json!(45)));
}

#[test]
fn a_write_keeps_the_rate_and_a_bound_stores_no_debt() {
    let mut rig = rig();
    on_tank(&mut rig, "tank:drift('water', -1)");
    rig.advance(500.0);
    on_tank(&mut rig, "assert(tank.water == 0) tank.water = tank.water + 30");
    rig.restart();
    rig.advance(10.0);
    rig.refuses("dee.find('tank'):drift('water', 5) error('no')", "no");
    rig.advance(5.0);
    on_tank(&mut rig, "tank:drift('water', 0)");
    rig.advance(5.0);
    assert_eq!(on_tank(&mut rig, "return tank.water"), json!(15));
}

#[test]
fn an_integer_stays_whole_and_frequent_writes_do_not_hold_it_still() {
    let mut rig = rig();
    on_tank(&mut rig, "tank:drift('eggs', 0.25)");
    for _ in 0..9 {
        rig.advance(1.0);
        on_tank(&mut rig, "tank.eggs = tank.eggs");
    }
    assert_eq!(on_tank(&mut rig, "return tostring(tank.eggs)"), json!("2"));
    rig.advance(100.0);
    assert_eq!(on_tank(&mut rig, "return tank.eggs"), json!(9));
}

#[test]
fn a_drift_follows_its_field_through_a_migration_and_new_bounds() {
    let mut rig = rig();
    on_tank(&mut rig, "tank:drift('water', 1)");
    rig.advance(10.0);
    let migrating =
        "{ version = 2, migrate = { [2] = function(old) old.water = old.water * 2 return old end }, fields";
    let rules = RULES.replace("{ fields", migrating).replace("max = 100", "max = 200");
    rig.save("rules/game.lua", &rules).unwrap();
    rig.advance(10.0);
    rig.save("rules/game.lua", &rules.replace("water = { default", "oil = { was = 'water', default"))
        .unwrap();
    rig.advance(10.0);
    assert_eq!(on_tank(&mut rig, "return tank.oil"), json!(140));
    rig.advance(100.0);
    assert_eq!(on_tank(&mut rig, "return tank.oil"), json!(200));
}

#[test]
fn what_cannot_drift_is_refused_by_name() {
    let mut rig = rig();
    for (args, reason) in [
        ("'label', 1", "Tank.label cannot drift, since it is not a number"),
        ("'level', 1", "one_of"),
        ("'unset', 1", "it is nil"),
        ("'watr', 1", "did you mean \"water\"?"),
        ("'water', 0/0", "drift"),
        ("'water', 1e30", "a drift's rate"),
    ] {
        rig.refuses(&format!("dee.find('tank'):drift({args})"), reason);
    }
}
