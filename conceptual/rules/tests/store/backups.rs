//! Backups: of a live world, between the two databases, and when the file is not whole.

use std::sync::atomic::{AtomicU64, Ordering};

use dee_store::{STORE_FORMAT, Store, StoreError, check_backup};
use serde_json::json;

use crate::rig::{Rig, assert_contains};
use crate::site::{COUNT_ALL, Site, backup_of, chests};

on_both!(
    a_backup_of_a_live_world_is_of_one_moment_and_holds_all_that_was_confirmed,
    a_restore_over_a_world_is_refused_and_changes_nothing,
    a_store_that_was_only_ever_opened_has_nothing_to_back_up_and_takes_a_restore,
    a_backup_that_turns_out_to_be_damaged_at_its_end_restores_nothing,
);

fn a_backup_of_a_live_world_is_of_one_moment_and_holds_all_that_was_confirmed(site: &Site) {
    let (confirmed, mut snapshots) = (AtomicU64::new(0), Vec::new());
    site.fill();
    std::thread::scope(|scope| {
        let writer = scope.spawn(|| {
            let mut rig = site.chests();
            rig.store.fold_after(30_000);
            for count in 13..120 {
                rig.eval(COUNT_ALL);
                confirmed.store(count, Ordering::SeqCst);
            }
        });
        while !writer.is_finished() {
            snapshots.push((confirmed.load(Ordering::SeqCst), site.backup()));
            snapshots.dedup_by_key(|(confirmed, _)| *confirmed);
        }
    });
    for (confirmed, snapshot) in snapshots.iter().step_by(snapshots.len().div_ceil(20)) {
        let copy = Site::sqlite();
        copy.location().restore(&snapshot[..]).unwrap();
        let counts = "local t = {} for i, c in ipairs(dee.all('Chest')) do t[i] = c.count end return t";
        let counts = copy.chests().eval(counts);
        assert_eq!(counts, json!(vec![&counts[0]; 600]));
        assert!(counts[0].as_f64().unwrap() >= *confirmed as f64);
    }
}

fn a_restore_over_a_world_is_refused_and_changes_nothing(site: &Site) {
    let other = small_backup();
    let running = site.chests();
    let before = site.snapshot();
    assert!(matches!(site.location().restore(&other[..]), Err(StoreError::InUse)));
    drop(running);
    assert!(matches!(site.location().restore(&other[..]), Err(StoreError::Occupied)));
    assert!(site.snapshot() == before);
}

fn a_store_that_was_only_ever_opened_has_nothing_to_back_up_and_takes_a_restore(site: &Site) {
    for _ in 0..2 {
        assert!(matches!(site.location().back_up(Vec::new()), Err(StoreError::Empty)));
        site.open();
    }
    let world = backup_of(&mut chests(Store::in_memory().unwrap()).store);
    site.location().restore(&world[..]).unwrap();
    assert!(site.backup() == world);
    assert!(matches!(site.location().restore(&world[..]), Err(StoreError::Occupied)));
}

fn a_backup_that_turns_out_to_be_damaged_at_its_end_restores_nothing(site: &Site) {
    let mut rig = chests(Store::in_memory().unwrap());
    rig.eval("for i = 1, 5000 do dee.spawn('chest', {}) end");
    let mut backup = backup_of(&mut rig.store);
    *backup.last_mut().unwrap() ^= 1;
    for _ in 0..2 {
        assert_contains(&site.location().restore(&backup[..]).unwrap_err().to_string(), "fails its checksum");
        assert_eq!(site.open().load().unwrap().row_count(), 0);
    }
}

#[test]
fn a_world_goes_from_sqlite_to_postgres_and_back_unchanged() {
    let sites = [Site::sqlite(), Site::postgres(), Site::sqlite()];
    sites[0].chests().eval("for i = 1, 9000 do dee.spawn('chest', {}) end");
    for (moves, pair) in (1..).zip(sites.windows(2)) {
        let backup = pair[0].backup();
        pair[1].location().restore(&backup[..]).unwrap();
        assert!(pair[1].backup() == backup);
        let play = format!("{COUNT_ALL} return {{ #dee.all('Chest'), dee.find('c9').count }}");
        assert_eq!(pair[1].chests().eval(&play), json!([9600, moves]));
    }
}

fn small_backup() -> Vec<u8> {
    backup_of(&mut Rig::new("", "dee.place('box', 'crate', { at = { 1, 1, 1 } })").store)
}

/// Changes a backup, and mends its checksum.
fn altered(mut backup: Vec<u8>, at: usize, byte: u8) -> Vec<u8> {
    backup.truncate(backup.len() - 4);
    backup[at] = byte;
    backup.extend(crc32fast::hash(&backup).to_le_bytes());
    backup
}

#[test]
fn a_backup_that_is_cut_anywhere_is_refused_as_truncated() {
    let backup = small_backup();
    for length in 0..backup.len() {
        assert_contains(&check_backup(&backup[..length]).unwrap_err().to_string(), "the backup is truncated");
    }
}

#[test]
fn a_backup_with_any_byte_changed_or_added_is_refused() {
    let backup = small_backup();
    for at in 0..=backup.len() {
        let mut harmed = backup.clone();
        match harmed.get_mut(at) {
            Some(byte) => *byte ^= 0x80,
            None => harmed.push(b'\n'),
        }
        assert!(matches!(check_backup(&harmed[..]), Err(StoreError::BadBackup(_))), "byte {at}");
    }
    assert_contains(&check_backup(&b"SQLite format 3"[..]).unwrap_err().to_string(), "not a DEE backup");
}

#[test]
fn a_backup_of_an_unknown_format_or_with_rows_out_of_order_is_refused() {
    let newer = check_backup(&altered(small_backup(), 8, 200)[..]).unwrap_err().to_string();
    assert_contains(&newer, &format!("has format 200 and this release of DEE reads format {STORE_FORMAT}"));
    let older = check_backup(&altered(small_backup(), 8, 1)[..]).unwrap_err().to_string();
    assert_contains(&older, "has format 1, which no release of DEE wrote");
    let first_rows_kind = 29;
    assert_contains(
        &check_backup(&altered(small_backup(), first_rows_kind, 9)[..]).unwrap_err().to_string(),
        "malformed",
    );
}
