//! Saved data follows its class, all of it or none.

use dee_model::ids::ContentVersion;
use serde_json::json;

use crate::rig::{Rig, assert_contains};

pub(crate) const PURSES: &str =
    "dee.place('a', 'purse', {}) dee.place('b', 'purse', {}) dee.place('c', 'purse', {})";

pub(crate) fn purse(class: &str) -> String {
    format!("dee.class('Purse', {{\n{class}\n}})\ndee.entity('purse', {{ conceptual = 'Purse' }})")
}

/// The first follows its default, and the others hold 20 and 30.
pub(crate) fn purses() -> Rig {
    let mut rig = Rig::new(&purse("fields = { gold = { default = 1 } }"), PURSES);
    rig.eval("dee.find('b').gold = 20 dee.find('c').gold = 30");
    rig
}

pub(crate) fn read(rig: &mut Rig, field: &str) -> serde_json::Value {
    rig.eval(&format!("dee.find('a').{field}, dee.find('b').{field}, dee.find('c').{field}"))
}

#[test]
fn a_new_default_rebalances_whatever_has_only_been_read() {
    let mut rig = Rig::new(&purse("fields = { gold = { default = { 1 } } }"), PURSES);
    rig.eval("dee.find('b').gold[1] = dee.find('a').gold[1]");
    rig.save("rules/game.lua", &purse("fields = { gold = { default = { 2 } } }")).unwrap();
    assert_eq!(read(&mut rig, "gold[1]"), json!([2, 1, 2]));
}

#[test]
fn was_and_migrate_work_alike_while_running_and_at_start_up() {
    let renamed = "fields = { coins = { default = 5, was = 'gold' } }";
    let migrated = "version = 3, fields = { coins = { default = 5 } }, migrate = {
        [2] = function(old) return { pence = old.gold * 100 } end, [3] = function(old) return { coins = old.pence + 1 } end }";
    let untouched =
        "version = 2, fields = { gold = { default = 5 } }, migrate = { [2] = function(old) return old end }";
    for (class, field, expected) in [
        (renamed, "coins", [5, 20, 30]),
        (migrated, "coins", [101, 2001, 3001]),
        (untouched, "gold", [5, 20, 30]),
    ] {
        for live in [true, false] {
            let mut rig = purses();
            rig.files.insert("rules/game.lua".into(), purse(class));
            if live {
                rig.offer_folder(false, false).unwrap();
            }
            rig.restart();
            rig.save("rules/other.lua", "").unwrap();
            rig.restart();
            assert_eq!(read(&mut rig, field), json!(expected), "{class}");
        }
    }
}

#[test]
fn content_that_would_lose_or_misread_data_is_refused_and_nothing_changes() {
    let migrate = |body| {
        format!(
            "version = 2, fields = {{ gold = {{ default = 1 }} }}, migrate = {{ [2] = function(old) {body} end }}"
        )
    };
    for (class, reason) in [
        (
            "fields = {}".to_owned(),
            "rules/game.lua:1: Purse has no field \"gold\", so its saved data would be dropped",
        ),
        ("fields = { gold = { default = 'none' } }".to_owned(), "(in purse \"b\" and 1 more)"),
        ("fields = { gold = { default = 1, max = 25 } }".to_owned(), "Purse.gold must be at most 25"),
        (
            migrate("assert(old.gold < 25, 'too rich') return { gold = 0 }"),
            "rules/game.lua:2: too rich (in the migration of Purse to version 2, for purse \"c\")",
        ),
        (migrate("while old.gold > 25 do end return { gold = 0 }"), "rules/game.lua:2: "),
        ("version = 2, fields = { gold = { default = 1 } }".to_owned(), "version 2 needs migrate[2]"),
        (migrate("old.gold = 0"), "must return the new table"),
        (migrate("return { glod = old.gold }"), "no field \"glod\""),
        (migrate("dee.spawn('purse') return old"), "read-only"),
    ] {
        let mut rig = purses();
        let good = rig.files.clone();
        assert_contains(&rig.save("rules/game.lua", &purse(&class)).unwrap_err(), reason);
        assert_eq!(read(&mut rig, "gold"), json!([1, 20, 30]));
        assert_contains(&rig.try_restart().unwrap_err()[0].to_string(), reason);
        rig.files = good;
        rig.restart();
        assert_eq!(
            (read(&mut rig, "gold"), rig.rules.catalog().version),
            (json!([1, 20, 30]), ContentVersion(1))
        );
    }
}

#[test]
fn a_dry_run_counts_the_entities_and_changes_nothing() {
    let mut rig = purses();
    for (class, entities, change) in [
        (
            "fields = { gold = { default = 2 } }",
            1,
            "purse: the default of gold goes from 1 to 2, for 1 entities",
        ),
        ("fields = { coins = { default = 1, was = 'gold' } }", 2, "purse: gold is renamed coins"),
    ] {
        rig.files.insert("rules/game.lua".into(), purse(class));
        let outcome = rig.offer_folder(true, true).unwrap();
        assert_eq!((outcome.version, outcome.entities), (ContentVersion(1), entities));
        assert_eq!(outcome.changes, ["rules/game.lua is changed", change]);
        assert_eq!(read(&mut rig, "gold"), json!([1, 20, 30]));
    }
}

#[test]
fn a_parents_migration_leaves_a_subclasss_fields_alone() {
    let child = "dee.class('Wallet', { extends = 'Purse', fields = { cards = { default = 0 } } }) dee.entity('wallet', { conceptual = 'Wallet' })";
    let mut rig = purses();
    rig.save("rules/wallet.lua", child).unwrap();
    rig.eval("dee.spawn('wallet', { name = 'w', fields = { gold = 2, cards = 3 } })");
    let class = "version = 2, fields = { pence = { default = 0 } }, migrate = { [2] = function(old) return { pence = old.gold * 100 } end }";
    rig.save("rules/game.lua", &purse(class)).unwrap();
    assert_eq!(rig.eval("dee.find('w').pence, dee.find('w').cards"), json!([200, 3]));
}

#[test]
fn a_table_that_becomes_saved_is_stored_before_its_next_edit() {
    let mut rig = Rig::new(&purse("fields = { bag = { default = {}, save = false } }"), PURSES);
    rig.eval("dee.find('a').bag.inner = { 1 }");
    rig.save("rules/game.lua", &purse("fields = { bag = { default = {} } }")).unwrap();
    rig.eval("dee.find('a').bag.inner[2] = 2");
    rig.restart();
    assert_eq!(rig.eval("dee.find('a').bag.inner"), json!([1, 2]));
}
