//! The store on disk: what survives, and what is refused.

use std::fs;
use std::path::{Path, PathBuf};

use dee_conceptual::{Conceptual, Store, StoreError};
use dee_protocol::role::{Core, Outbox, Peer, Role};
use rusqlite::Connection;
use serde_json::json;
use tempfile::TempDir;

use crate::fields::CHEST;
use crate::rig::{MANAGER, Rig, folder, game};

fn chests(path: &Path) -> Rig {
    Rig::with(
        game(CHEST, "for i = 1, 600 do dee.place('c' .. i, 'chest', {}) end"),
        Store::open(path).unwrap(),
    )
}

fn path() -> (TempDir, PathBuf) {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("world.db");
    (folder, path)
}

fn refusal(path: &Path) -> StoreError {
    Store::open(path).and_then(|mut store| store.load()).unwrap_err()
}

#[test]
fn a_fold_that_is_cut_short_at_any_slice_applies_each_change_once() {
    for commits in 0..8 {
        let (_folder, path) = path();
        let mut rig = chests(&path);
        rig.eval("for _, c in ipairs(dee.all('Chest')) do c.bag = { list = {} } end");
        rig.restart();
        rig.eval("for _, c in ipairs(dee.all('Chest')) do table.insert(c.bag.list, 1, 'once') end");
        rig.store.fold_after(0);
        (0..commits).for_each(|_| _ = rig.eval("table.insert(dee.find('c1').bag.list, 'more')"));
        drop(rig);
        let count = "local n = 0 for _, c in ipairs(dee.all('Chest')) do n = n + #c.bag.list end return n";
        assert_eq!(chests(&path).eval(count), json!(600 + commits));
    }
}

#[test]
fn the_log_does_not_grow_without_end() {
    let (_folder, path) = path();
    let mut rig = chests(&path);
    rig.store.fold_after(20_000);
    (0..60).for_each(|_| _ = rig.eval("for _, c in ipairs(dee.all('Chest')) do c.count = c.count + 1 end"));
    let entries: i64 =
        Connection::open(&path).unwrap().query_row("SELECT count(*) FROM log", [], |row| row.get(0)).unwrap();
    assert!(entries < 10, "{entries}");
}

#[test]
fn a_second_start_on_one_file_is_refused() {
    let (_folder, path) = path();
    let first = chests(&path);
    assert!(matches!(refusal(&path), StoreError::InUse));
    drop(first);
    assert!(Store::open(&path).is_ok());
}

#[test]
fn a_newer_foreign_or_damaged_store_is_refused() {
    for (harm, expected) in [
        ("PRAGMA user_version = 2", "has format 2 and this release of DEE reads format 1"),
        ("PRAGMA application_id = 0", "not a DEE store"),
        (
            "UPDATE state SET data = zeroblob(length(data)) WHERE kind = 3 AND first = 7",
            "damaged (Entity 7 fails its checksum)",
        ),
        ("UPDATE log SET data = zeroblob(length(data))", "fails its checksum"),
        ("DELETE FROM log WHERE entry = (SELECT min(entry) FROM log)", "is missing"),
    ] {
        let (_folder, path) = path();
        drop(chests(&path));
        chests(&path).eval("dee.find('c1').gold = 1");
        Connection::open(&path).unwrap().execute_batch(harm).unwrap();
        crate::rig::assert_says(&refusal(&path).to_string(), expected);
    }
}

#[test]
fn a_file_that_is_cut_short_or_overwritten_is_refused_and_left_alone() {
    let (_folder, path) = path();
    drop(chests(&path));
    let whole = fs::read(&path).unwrap();
    for harmed in [whole[..whole.len() / 2].to_vec(), vec![b'x'; 9000]] {
        fs::write(&path, &harmed).unwrap();
        assert!(matches!(refusal(&path), StoreError::Damaged(_)));
        assert_eq!(fs::read(&path).unwrap(), harmed);
    }
}

#[test]
fn rules_that_have_been_replaced_cannot_commit() {
    let mut rig = Rig::new(CHEST, "");
    let mut stale = Conceptual::start(folder(&rig.files), rig.store.load().unwrap(), rig.now, 1).unwrap();
    rig.restart();
    stale.link_up(rig.now, &Peer::new(MANAGER, "manager", Role::Manager), &mut Outbox::default());
    assert!(matches!(rig.store.commit(&stale.take_commit().unwrap()), Err(StoreError::Fenced { .. })));
}
