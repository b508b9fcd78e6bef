//! No commit is confirmed until it is as durable as the PostgreSQL server was set up to make it.

use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use dee_model::ids::Term;
use dee_store::{Commit, Lease, LeaseRole, Store, StoreError};
use serde_json::json;

use crate::postgres::Postgres;
use crate::rig::assert_contains;
use crate::site::{COUNT_ALL, at, chests, next_term};

const WAITING: &str = "FROM pg_stat_activity WHERE wait_event = 'SyncRep'";
const COUNT: &str = "dee.find('c1').count";

#[track_caller]
fn until(what: &str, holds: impl Fn() -> bool) {
    let started = Instant::now();
    while !holds() {
        assert!(started.elapsed() < Duration::from_secs(60), "gave up waiting until {what}");
        thread::sleep(Duration::from_millis(20));
    }
}

fn reload(server: &Postgres, name: &str, value: &str) {
    server.sql(&format!("ALTER SYSTEM SET {name} = '{value}'"));
    server.sql("SELECT pg_reload_conf()");
    until("the server has reloaded", || server.sql(&format!("SHOW {name}")) == value);
}

/// A primary and its synchronous standby.
fn pair() -> (Postgres, Postgres) {
    let primary = Postgres::start();
    let standby = primary.standby();
    reload(&primary, "synchronous_standby_names", "*");
    until("the standby is synchronous", || {
        primary.sql("SELECT sync_state FROM pg_stat_replication") == "sync"
    });
    (primary, standby)
}

/// Starts some work, which must come to wait for the standby.
#[track_caller]
fn held_up<T: Send + 'static>(
    primary: &Postgres,
    work: impl FnOnce() -> T + Send + 'static,
) -> JoinHandle<T> {
    let work = thread::spawn(work);
    until("it waits for the standby", || {
        assert!(!work.is_finished(), "it was confirmed without the standby");
        primary.sql(&format!("SELECT count(*) {WAITING}")) == "1"
    });
    work
}

#[test]
fn a_reload_that_turns_synchronous_commit_off_loses_no_confirmed_commit() {
    let mut server = Postgres::start();
    let mut rig = chests(Store::open_at(&at(&server.url())).unwrap());
    reload(&server, "wal_writer_delay", "10s");
    reload(&server, "synchronous_commit", "off");
    (0..20).for_each(|_| _ = rig.eval(&format!("{COUNT} = {COUNT} + 1")));
    server.crash();
    server.start_again();
    assert_eq!(chests(Store::open_at(&at(&server.url())).unwrap()).eval(COUNT), json!(20));
}

#[test]
fn a_commit_waits_for_the_standby_though_synchronous_commit_is_local() {
    let (mut primary, mut standby) = pair();
    reload(&primary, "synchronous_commit", "local");
    let rig = chests(Store::open_at(&at(&primary.url())).unwrap());
    standby.stop();
    let (mut store, commit) = (rig.store, next_term(rig.term));
    let in_flight = held_up(&primary, move || store.commit(&commit));
    standby.start_again();
    in_flight.join().unwrap().unwrap();
    primary.crash();
    standby.sql("SELECT pg_promote()");
    assert_eq!(standby.sql("SELECT term FROM dee.header"), (rig.term.0 + 1).to_string());
}

#[test]
fn a_cancelled_wait_for_the_standby_is_no_confirmation() {
    let (primary, mut standby) = pair();
    let mut term = chests(Store::open_at(&at(&primary.url())).unwrap()).term;
    standby.stop();
    // A commit is one statement, or a transaction if it raises the term.
    for (raise, ending) in [(0, "pg_cancel_backend"), (1, "pg_cancel_backend"), (0, "pg_terminate_backend")] {
        let mut store = Store::open_at(&at(&primary.url())).unwrap();
        let commit = Commit::from_log(term, Term(term.0 + raise), Vec::new());
        term.0 += raise;
        let in_flight = held_up(&primary, move || (store.commit(&commit), store.load().map(drop)));
        primary.sql(&format!("SELECT {ending}(pid) {WAITING}"));
        let (outcome, later) = in_flight.join().unwrap();
        assert!(matches!((&outcome, later), (Err(StoreError::Unreachable(_)), Err(_))), "{outcome:?}");
        if ending == "pg_cancel_backend" {
            assert_contains(&outcome.unwrap_err().to_string(), "synchronous standby was cancelled");
        }
    }
}

#[test]
fn new_rules_tell_nobody_of_a_commit_that_only_the_primary_has() {
    let (mut primary, mut standby) = pair();
    let url = primary.url();
    let (go, told_to_go) = std::sync::mpsc::channel();
    let (started, has_started) = std::sync::mpsc::channel();
    let old = thread::spawn({
        let url = url.clone();
        move || {
            let mut rig = chests(Store::open_at(&at(&url)).unwrap());
            started.send(()).unwrap();
            told_to_go.recv().unwrap();
            rig.eval(COUNT_ALL)
        }
    });
    has_started.recv().unwrap();
    standby.stop();
    let old = held_up(&primary, move || go.send(()).map(|()| old.join().is_err()));

    // Taking the lease ends the old session, whose commit then shows on the primary.
    let _lease = Lease::acquire(&url.parse().unwrap(), LeaseRole::Conceptual, drop).unwrap();
    assert!(old.join().unwrap().unwrap(), "the old rules confirmed it");
    let new = held_up(&primary, move || chests(Store::open_at(&at(&url)).unwrap()).eval(COUNT));
    standby.start_again();
    assert_eq!(new.join().unwrap(), json!(1));
    primary.crash();
    standby.sql("SELECT pg_promote()");
    assert_eq!(chests(Store::open_at(&at(&standby.url())).unwrap()).eval(COUNT), json!(1));
}
