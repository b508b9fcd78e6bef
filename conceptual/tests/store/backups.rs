//! Backups: of a live world, between the two databases, and when the file is not whole.

use std::sync::atomic::{AtomicU64, Ordering};

use dee_conceptual::{Format, Store, StoreError, Stored};
use serde_json::json;

use crate::rig::{Rig, assert_says};
use crate::site::{COUNT_ALL, Site, backup_of, chests};

on_both!(
    a_backup_of_a_live_world_is_of_one_moment_and_holds_all_that_was_confirmed,
    a_restore_over_a_world_is_refused_and_changes_nothing,
    a_store_that_was_only_ever_opened_has_nothing_to_back_up_and_takes_a_restore,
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
            snapshots.push((confirmed.load(Ordering::SeqCst), site.snapshot()));
            snapshots.dedup_by_key(|(confirmed, _)| *confirmed);
        }
    });
    for (confirmed, snapshot) in snapshots.iter().step_by(snapshots.len().div_ceil(20)) {
        let copy = Site::sqlite();
        copy.location().restore(snapshot).unwrap();
        let counts = "local t = {} for i, c in ipairs(dee.all('Chest')) do t[i] = c.count end return t";
        let counts = copy.chests().eval(counts);
        assert_eq!(counts, json!(vec![&counts[0]; 600]));
        assert!(counts[0].as_f64().unwrap() >= *confirmed as f64);
    }
}

fn a_restore_over_a_world_is_refused_and_changes_nothing(site: &Site) {
    let other = Rig::new("", "").store.load().unwrap();
    let running = site.chests();
    let before = site.snapshot();
    assert!(matches!(site.location().restore(&other), Err(StoreError::InUse)));
    drop(running);
    assert!(matches!(site.location().restore(&other), Err(StoreError::Occupied)));
    assert!(site.snapshot() == before);
}

fn a_store_that_was_only_ever_opened_has_nothing_to_back_up_and_takes_a_restore(site: &Site) {
    for _ in 0..2 {
        assert!(matches!(site.location().snapshot(), Err(StoreError::Empty)));
        site.open();
    }
    let world = chests(Store::in_memory().unwrap()).store.load().unwrap();
    site.location().restore(&world).unwrap();
    assert!(site.snapshot() == world);
    assert!(matches!(site.location().restore(&world), Err(StoreError::Occupied)));
}

#[test]
fn a_world_goes_from_sqlite_to_postgres_and_back_unchanged() {
    let sites = [Site::sqlite(), Site::postgres(), Site::sqlite()];
    sites[0].chests().eval("for i = 1, 9000 do dee.spawn('chest', {}) end");
    for (moves, pair) in (1..).zip(sites.windows(2)) {
        let backup = backup_of(&pair[0].snapshot());
        pair[1].location().restore(&read(&backup).unwrap()).unwrap();
        assert!(backup_of(&pair[1].snapshot()) == backup);
        let play = format!("{COUNT_ALL} return {{ #dee.all('Chest'), dee.find('c9').count }}");
        assert_eq!(pair[1].chests().eval(&play), json!([9600, moves]));
    }
}

fn read(backup: &[u8]) -> Result<Stored, StoreError> {
    Stored::read_backup(backup, Format::CURRENT)
}

fn small_backup() -> Vec<u8> {
    backup_of(&Rig::new("", "dee.place('box', 'crate', { at = { 1, 1, 1 } })").store.load().unwrap())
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
        assert_says(&read(&backup[..length]).unwrap_err().to_string(), "the backup is truncated");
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
        assert!(matches!(read(&harmed), Err(StoreError::BadBackup(_))), "byte {at}");
    }
    assert_says(&read(b"SQLite format 3").unwrap_err().to_string(), "not a DEE backup");
}

#[test]
fn a_backup_from_a_newer_release_or_with_rows_out_of_order_is_refused() {
    let known = Format::CURRENT.number();
    let newer = read(&altered(small_backup(), 8, 200)).unwrap_err().to_string();
    assert_says(&newer, &format!("has format 200 and this release of DEE reads format {known}"));
    let first_rows_kind = 29;
    assert_says(&read(&altered(small_backup(), first_rows_kind, 9)).unwrap_err().to_string(), "malformed");
}
