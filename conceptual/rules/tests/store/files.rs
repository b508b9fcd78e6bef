//! What can happen to a SQLite file.

use std::fs;

use dee_store::{Store, StoreError};

use crate::rig::assert_contains;
use crate::site::{COUNT_ALL, Site};

#[test]
fn a_file_that_is_cut_short_emptied_or_overwritten_is_refused_and_left_alone() {
    let site = Site::sqlite();
    site.fill();
    let whole = fs::read(site.path()).unwrap();
    for harmed in [&whole[..whole.len() / 2], &[], &[b'x'; 9000]] {
        fs::write(site.path(), harmed).unwrap();
        assert!(matches!(site.refusal(), StoreError::Damaged(_)));
        assert_eq!(fs::read(site.path()).unwrap(), harmed);
    }
}

#[test]
fn a_page_that_is_zeroed_is_refused_unless_it_was_not_in_use() {
    let site = Site::sqlite();
    site.fill();
    let (world, whole) = (site.snapshot(), fs::read(site.path()).unwrap());
    let mut refusals = 0;
    for start in (0..whole.len()).step_by(4096) {
        let mut harmed = whole.clone();
        harmed[start..start + 4096].fill(0);
        fs::write(site.path(), harmed).unwrap();
        match Store::open(&site.path()).and_then(|mut store| store.load()) {
            Ok(loaded) => assert!(loaded == world, "the page at {start}"),
            Err(StoreError::Damaged(_)) => refusals += 1,
            Err(other) => panic!("the page at {start}: {other}"),
        }
    }
    assert!(refusals > 20, "{refusals}");
}

#[test]
fn a_write_ahead_log_whose_file_is_gone_does_not_start_a_new_world() {
    let site = Site::sqlite();
    fs::write(site.path().with_extension("sqlite-wal"), "the last commits").unwrap();
    assert_contains(&site.refusal().to_string(), "world.sqlite-wal is not");
    assert!(!site.path().exists());
}

#[test]
fn a_first_start_that_was_killed_does_not_spoil_the_next() {
    let site = Site::sqlite();
    fs::write(site.path().with_extension("sqlite.new"), "half made").unwrap();
    assert_eq!(site.open().load().unwrap().row_count(), 0);
}

#[test]
fn commits_lost_to_a_damaged_write_ahead_log_are_not_lost_silently() {
    let (live, crashed) = (Site::sqlite(), Site::sqlite());
    let mut rig = live.chests();
    (0..20).for_each(|_| _ = rig.eval(COUNT_ALL));
    for extension in ["sqlite", "sqlite-wal", "sqlite.lock"] {
        fs::copy(live.path().with_extension(extension), crashed.path().with_extension(extension)).unwrap();
    }
    assert!(crashed.snapshot() == live.snapshot());
    let log = crashed.path().with_extension("sqlite-wal");
    let mut harmed = fs::read(&log).unwrap();
    let middle = harmed.len() / 2;
    harmed[middle] ^= 1;
    fs::write(&log, &harmed).unwrap();
    for error in [crashed.refusal(), crashed.location().snapshot().map(drop).unwrap_err(), crashed.refusal()]
    {
        assert_contains(&error.to_string(), "commits are missing; to go on without them, delete");
    }
    assert!(fs::read(&log).unwrap() == harmed);
    fs::remove_file(crashed.path().with_extension("sqlite.lock")).unwrap();
    assert!(crashed.chests().eval("dee.find('c1').count").as_f64().unwrap() < 20.0);
}

#[test]
fn a_store_that_was_closed_may_be_swapped_for_an_older_copy() {
    let site = Site::sqlite();
    site.fill();
    let (world, older) = (site.snapshot(), fs::read(site.path()).unwrap());
    site.fill();
    fs::write(site.path(), older).unwrap();
    assert!(site.open().load().unwrap() == world);
}

/// What this thread has read from files, cached or not.
#[cfg(target_os = "linux")]
fn bytes_read() -> usize {
    let counters = fs::read_to_string("/proc/thread-self/io").unwrap();
    counters.lines().find_map(|line| line.strip_prefix("rchar: ")).unwrap().parse().unwrap()
}

#[test]
#[cfg(target_os = "linux")]
fn large_rows_that_nothing_touches_are_not_read_by_a_fold() {
    let site = Site::sqlite();
    let mut rig = site.chests();
    rig.store.fold_after(0);
    for number in 0..3 {
        rig.save(&format!("assets/{number}.bin"), &number.to_string().repeat(3 << 20)).unwrap();
        rig.eval("dee.spawn('chest', {}).bag = { ('x'):rep(3 << 20) }");
    }
    let (before, folded) = (bytes_read(), site.number("SELECT folded FROM header"));
    (0..4).for_each(|_| _ = rig.eval("for i = 1, 600 do dee.find('c' .. i).count = dee.random(9) end"));
    let read = bytes_read() - before;
    assert!(read < 1 << 20 && site.number("SELECT folded FROM header") > folded, "{read}");
}

#[test]
fn a_large_row_that_is_replaced_or_shrinks_leaves_nothing_behind() {
    let site = Site::sqlite();
    let mut rig = site.chests();
    rig.store.fold_after(0);
    let mut large_rows_after = |bytes: usize| {
        rig.eval(&format!("dee.find('c1').bag = {{ ('x'):rep({bytes}) }}"));
        (0..4).for_each(|_| _ = rig.eval(COUNT_ALL));
        site.number("SELECT count(*) FROM large")
    };
    let others = large_rows_after(1);
    assert_eq!([5000, 6000, 1].map(large_rows_after), [others + 1, others + 1, others]);
}
