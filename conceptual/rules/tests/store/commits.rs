//! What survives in either database, and what either refuses.

use dee_admin_protocol::{RequestId, RulesRequest};
use dee_cluster_protocol::message::ToConceptual;
use dee_cluster_protocol::role::{Core, Outbox};
use dee_conceptual::Conceptual;
use dee_model::node::{Peer, Role};
use dee_model::value::Value;
use dee_model::wire;
use dee_store::{Commit, Store, StoreError};
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64Mcg;
use serde_json::json;

use crate::rig::{MANAGER, Rig, assert_contains, folder};
use crate::site::{COUNT_ALL, Site, chests, next_term};

on_both!(
    a_fold_that_is_cut_short_at_any_slice_applies_each_change_once,
    folding_never_changes_what_is_loaded,
    the_log_does_not_grow_without_end,
    a_world_of_many_batches_is_folded_and_loaded_whole,
    a_second_start_on_one_store_is_refused,
    rules_that_have_been_replaced_cannot_commit,
    a_commit_that_fails_halfway_leaves_nothing,
    a_damaged_store_is_refused,
    another_programs_tables_are_refused_and_left_alone,
    a_huge_commit_is_stored_in_small_entries_all_or_none_and_does_not_stay_in_the_log,
    a_small_commit_does_not_rewrite_every_large_entity_that_was_edited,
);

fn a_fold_that_is_cut_short_at_any_slice_applies_each_change_once(site: &Site) {
    site.fill();
    for commits in 0..16 {
        let mut rig = site.chests();
        rig.eval("for _, c in ipairs(dee.all('Chest')) do table.insert(c.bag, 1, 'once') end");
        rig.store.fold_after(0);
        (0..commits).for_each(|_| _ = rig.eval("table.insert(dee.find('c1').bag, 'more')"));
    }
    let count = "local n = 0 for _, c in ipairs(dee.all('Chest')) do n = n + #c.bag end return n";
    assert_eq!(site.chests().eval(count), json!(600 * 16 + (0..16).sum::<i32>()));
}

fn folding_never_changes_what_is_loaded(site: &Site) {
    let (mut folding, mut logging) = (site.chests(), chests(Store::in_memory().unwrap()));
    folding.store.fold_after(0);
    let mut random = Pcg64Mcg::seed_from_u64(5);
    for step in 0..120 {
        let deed = [
            "c.count = c.count + 1",
            "table.insert(c.bag, 'gem')",
            "c.bag = {}",
            "c:destroy() dee.spawn('chest', {})",
            "c:after(100, 'nothing')",
            "c:cancel('nothing')",
        ][random.random_range(0..6)];
        let (first, stride) = (random.random_range(1..20), random.random_range(2..200));
        let lua = format!(
            "local all = dee.all('Chest') for i = {first}, #all, {stride} do local c = all[i] {deed} end"
        );
        for rig in [&mut folding, &mut logging] {
            rig.eval(&lua);
            if step % 25 == 0 {
                rig.restart();
            }
        }
        assert!(site.snapshot() == logging.store.load().unwrap(), "step {step}: {lua}");
    }
    assert!(site.number("SELECT folded FROM header") > 60);
}

#[test]
fn writes_and_edits_of_one_entity_are_loaded_as_they_were_made() {
    let mut rig = chests(Store::in_memory().unwrap());
    let mut random = Pcg64Mcg::seed_from_u64(9);
    for step in 0..200 {
        let deed = ["c.count = c.count + 1", "table.insert(c.bag, c.count)", "c.bag = { 'new', c.count }"];
        let lua = format!(
            "local c = dee.find('c1') {} return {{ c.count, c.bag }}",
            deed[random.random_range(0..3)]
        );
        let expected = rig.eval(&lua);
        if step % 10 == 9 {
            rig.restart();
            assert_eq!(rig.eval("{ dee.find('c1').count, dee.find('c1').bag }"), expected, "step {step}");
        }
    }
}

fn the_log_does_not_grow_without_end(site: &Site) {
    let mut rig = site.chests();
    rig.store.fold_after(20_000);
    (0..60).for_each(|_| _ = rig.eval(COUNT_ALL));
    let entries = site.number("SELECT count(*) FROM log");
    assert!(entries < 10, "{entries}");
}

fn a_world_of_many_batches_is_folded_and_loaded_whole(site: &Site) {
    let mut rig = site.chests();
    rig.eval("for i = 1, 9000 do dee.spawn('chest', {}) end");
    rig.store.fold_after(0);
    (0..8).for_each(|_| _ = rig.eval(COUNT_ALL));
    drop(rig);
    assert!(site.number("SELECT count(*) FROM state") > 9600);
    let sum = "local n = 0 for _, c in ipairs(dee.all('Chest')) do n = n + c.count end return n";
    assert_eq!(site.chests().eval(sum), json!(9600 * 8));
}

fn a_second_start_on_one_store_is_refused(site: &Site) {
    let mut first = site.chests();
    assert!(matches!(site.refusal(), StoreError::InUse));
    first.eval(COUNT_ALL);
    drop(first);
    assert_eq!(site.chests().eval("dee.find('c1').count"), json!(1));
}

fn rules_that_have_been_replaced_cannot_commit(site: &Site) {
    let mut rig = site.chests();
    let old_term = rig.term;
    let mut stale = Conceptual::start(folder(&rig.files), rig.store.load().unwrap(), rig.now, 1).unwrap();
    rig.restart();
    stale.link_up(rig.now, &Peer::new(MANAGER, "manager", Role::Manager), &mut Outbox::default());
    let entries = site.number("SELECT count(*) FROM log");
    for commit in [stale.take_commit().unwrap(), Commit::from_log(old_term, old_term, Vec::new())] {
        assert!(matches!(rig.store.commit(&commit), Err(StoreError::Fenced { .. })));
    }
    assert_eq!(site.number("SELECT count(*) FROM log"), entries);
}

fn a_commit_that_fails_halfway_leaves_nothing(site: &Site) {
    let mut rig = site.chests();
    let (before, entries) = (site.snapshot(), site.number("SELECT count(*) FROM log"));
    site.run(site.pick(
        "CREATE TRIGGER jam BEFORE UPDATE ON header BEGIN SELECT raise(ABORT, 'jammed'); END",
        "CREATE FUNCTION jam() RETURNS trigger AS 'BEGIN RAISE disk_full; END' LANGUAGE plpgsql;
         CREATE TRIGGER jam BEFORE UPDATE ON header EXECUTE FUNCTION jam()",
    ));
    let error = rig.store.commit(&next_term(rig.term)).unwrap_err();
    assert_contains(&error.to_string(), site.pick("jammed", "the disk is full"));
    assert!(rig.store.load().unwrap() == before);
    assert_eq!(site.number("SELECT count(*) FROM log"), entries);
}

fn a_damaged_store_is_refused(site: &Site) {
    let other_data = "data = (SELECT data FROM state WHERE kind = 3 AND first = 9)";
    for (harm, expected) in [
        (
            &*format!("UPDATE state SET {other_data} WHERE kind = 3 AND first = 7"),
            "Entity 7 fails its checksum",
        ),
        ("UPDATE state SET folded = folded + 1 WHERE kind = 3 AND first = 7", "Entity 7 fails its checksum"),
        ("DELETE FROM state WHERE kind = 3 AND first = 7", "the log does not fit entity 7"),
        (&format!("UPDATE log SET {other_data}"), "fails its checksum"),
        ("DELETE FROM log WHERE entry = (SELECT min(entry) FROM log)", "is missing"),
        ("DELETE FROM log WHERE entry = (SELECT max(entry) - 1 FROM log)", "is missing"),
        ("UPDATE header SET folded = folded + 1000", "does not fit its log"),
        ("DELETE FROM header", ""),
        ("DROP TABLE log", "log"),
    ] {
        site.fill();
        site.run(harm);
        for error in [site.refusal(), site.location().back_up(Vec::new()).unwrap_err()] {
            assert!(matches!(error, StoreError::Damaged(_)), "{harm}: {error}");
            assert_contains(&error.to_string(), expected);
        }
        site.clear();
    }
}

fn another_programs_tables_are_refused_and_left_alone(site: &Site) {
    site.run(
        site.pick("CREATE TABLE songs (title text)", "CREATE SCHEMA dee; CREATE TABLE songs (title text)"),
    );
    assert!(matches!(site.refusal(), StoreError::Foreign));
    let tables = site.pick("sqlite_schema", "pg_tables WHERE schemaname = 'dee'");
    assert_eq!(site.number(&format!("SELECT count(*) FROM {tables}")), 1);
}

/// Gives the first few chests a megabyte each.
fn stuff(rig: &mut Rig, chests: usize) {
    for chest in 1..=chests {
        let lua = format!("dee.find('c{chest}').bag = {{ ('x'):rep(1 << 20) }}");
        rig.deliver(
            MANAGER,
            ToConceptual::Command(
                RequestId { caller: MANAGER, number: 1 },
                RulesRequest::Eval(lua).by("ada"),
            ),
        );
    }
}

fn a_huge_commit_is_stored_in_small_entries_all_or_none_and_does_not_stay_in_the_log(site: &Site) {
    let mut rig = site.chests();
    let before = site.snapshot();
    // A field of a new entity is logged before its row is, and here a whole fold lies between them.
    let entity = |operation: u8, id: u64, payload: Vec<u8>| {
        [&[operation, 3][..], &id.to_le_bytes(), &[0; 8], &(payload.len() as u32).to_le_bytes(), &payload]
            .concat()
    };
    let write = |id, bytes| {
        entity(2, id, wire::encode(&("bag", Value::list([Value::Text("x".repeat(bytes))]))).into())
    };
    let (chest, first) =
        (*rig.rules.catalog().types.iter().find(|(_, it)| it.name == "chest").unwrap().0, rig.id("c1").0);
    let mut changes = vec![write(601, 1)];
    changes.extend((first..first + 40).map(|id| write(id, 1 << 20)));
    changes.push(entity(0, 601, wire::encode(&(chest, 0, "late", [(); 0])).into()));
    let commit = Commit::from_log(rig.term, rig.term, changes.concat());

    let ninth = site.number("SELECT max(entry) FROM log") + 9;
    site.run(&site.pick(
        format!("CREATE TRIGGER jam BEFORE INSERT ON log WHEN new.entry = {ninth} BEGIN SELECT raise(ABORT, 'jam'); END"),
        format!("ALTER TABLE log ADD CONSTRAINT jam CHECK (entry <> {ninth})"),
    ));
    assert_contains(&rig.store.commit(&commit).unwrap_err().to_string(), "jam");
    assert!(site.snapshot() == before);

    site.run(site.pick("DROP TRIGGER jam", "ALTER TABLE log DROP CONSTRAINT jam"));
    rig.store.commit(&commit).unwrap();
    assert!(site.number("SELECT max(length(data)) FROM log") <= 4 << 20);
    assert!(site.number("SELECT sum(length(data)) FROM log") < 12 << 20);
    rig.restart();
    let lua = "{ #dee.find('c1').bag[1], #dee.find('c40').bag[1], #dee.find('late').bag }";
    assert_eq!(rig.eval(lua), json!([1 << 20, 1 << 20, 0]));
}

fn a_small_commit_does_not_rewrite_every_large_entity_that_was_edited(site: &Site) {
    let mut rig = site.chests();
    rig.store.fold_after(0);
    stuff(&mut rig, 8);
    rig.settle();
    rig.store.fold_after(usize::MAX);
    rig.eval("for i = 1, 8 do dee.find('c' .. i).count = 1 end");
    let rewritten = format!(
        "SELECT count(*) FROM state WHERE kind = 3 AND first <= 8 AND folded >= {}",
        site.number("SELECT max(entry) FROM log")
    );
    rig.store.fold_after(0);
    for commits in 1..=8 {
        rig.store.commit(&Commit::from_log(rig.term, rig.term, Vec::new())).unwrap();
        assert_eq!(site.number(&rewritten), commits);
    }
}

#[test]
fn a_logged_edit_that_no_script_could_make_is_damage() {
    for (at, last, fits) in [(1, 1, true), (5, 2, false), (1, i64::MAX, false), (i64::MIN, 1, false)] {
        let mut rig = chests(Store::in_memory().unwrap());
        rig.eval("dee.find('c1').bag = { 'gem' }");
        let removal = rmp_serde::to_vec(&json!(["bag", [], { "r": [at, last] }])).unwrap();
        let (edit, entity, length) = (3, 3, removal.len() as u32);
        let id = rig.id("c1").0.to_le_bytes();
        let entry = [&[edit, entity][..], &id, &[0; 8], &length.to_le_bytes(), &removal].concat();
        rig.store.commit(&Commit::from_log(rig.term, rig.term, entry)).unwrap();
        assert_eq!(matches!(rig.store.load(), Err(StoreError::Damaged(_))), !fits, "{at}, {last}");
    }
}
