//! Leases: one holder for each role, and what happens when it ends, falls silent or loses its database.

use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use dee_store::{Lease, LeaseRole, PostgresUrl, Store, StoreError, StoreLocation};
use serde_json::json;

use crate::postgres::Postgres;
use crate::relay::Relay;
use crate::rig::assert_contains;
use crate::site::{COUNT_ALL, chests, next_term};

const PATIENCE: Duration = Duration::from_secs(60);

/// A process that wants a role.
struct Candidate {
    won: Receiver<Lease>,
    lost: Receiver<StoreError>,
}

impl Candidate {
    fn start(url: &PostgresUrl, role: LeaseRole) -> Self {
        let (url, (win, won), (lose, lost)) = (url.clone(), mpsc::channel(), mpsc::channel());
        std::thread::spawn(move || {
            _ = win.send(Lease::acquire(&url, role, move |error| _ = lose.send(error)).unwrap());
        });
        Self { won, lost }
    }

    #[track_caller]
    fn wins(&self) -> Lease {
        self.won.recv_timeout(PATIENCE).unwrap()
    }

    #[track_caller]
    fn loses(&self) {
        assert!(matches!(self.lost.recv_timeout(PATIENCE), Ok(StoreError::Unreachable(_))));
    }
}

fn start() -> (Postgres, PostgresUrl) {
    let server = Postgres::start();
    let url = server.url().parse().unwrap();
    (server, url)
}

/// Waits until one session has been queueing for a lock for this long.
fn until_one_has_waited(server: &Postgres, seconds: u32) {
    let sql = format!("SELECT count(*) FROM pg_locks WHERE now() - waitstart > '{seconds} s'");
    assert!((0..600).any(|_| server.sql(&format!("SELECT pg_sleep(0.1); {sql}")) == "1"));
}

#[test]
fn a_standby_waits_for_as_long_as_the_holder_lives_and_no_longer() {
    let (server, url) = start();
    let holder = Candidate::start(&url, LeaseRole::Manager);
    let lease = holder.wins();
    let standby = Candidate::start(&url, LeaseRole::Manager);
    let _other_role = Candidate::start(&url, LeaseRole::Conceptual).wins();
    let other_world = server.create_database("other").parse().unwrap();
    let _other_world = Candidate::start(&other_world, LeaseRole::Manager).wins();
    until_one_has_waited(&server, 3);
    assert!(standby.won.try_recv().is_err());
    drop(lease);
    let _lease = standby.wins();
    assert!(holder.lost.recv().is_err(), "giving a lease up is no loss");
}

#[test]
fn rules_that_are_cut_off_are_told_and_replaced_and_their_last_commit_never_lands() {
    let (server, url) = start();
    let relay = Relay::to(&server);
    let old = Candidate::start(&relay.url, LeaseRole::Conceptual);
    let _old_lease = old.wins();
    let mut rig = chests(Store::open_at(&StoreLocation::Postgres(relay.url.clone())).unwrap());
    rig.eval(COUNT_ALL);
    relay.hold(true);
    let (mut old_store, commit) = (rig.store, next_term(rig.term));
    let in_flight = std::thread::spawn(move || old_store.commit(&commit));

    let _new_lease = Candidate::start(&url, LeaseRole::Conceptual).wins();
    let mut store = Store::open_at(&StoreLocation::Postgres(url)).unwrap();
    let loaded = store.load().unwrap();
    old.loses();
    relay.hold(false);
    assert!(matches!(in_flight.join().unwrap(), Err(StoreError::Unreachable(_))));
    assert!(store.load().unwrap() == loaded);
    assert_eq!(chests(store).eval("dee.find('c1').count"), json!(1));
}

#[test]
fn a_predecessor_that_is_stuck_inside_a_transaction_does_not_block_its_successor() {
    let (server, url) = start();
    let location = StoreLocation::Postgres(url.clone());
    let rig = chests(Store::open_at(&location).unwrap());
    server.sql(
        "CREATE FUNCTION stall() RETURNS trigger AS 'BEGIN PERFORM pg_sleep(600); END' LANGUAGE plpgsql;
         CREATE TRIGGER stall AFTER UPDATE ON dee.header EXECUTE FUNCTION stall()",
    );
    let (before, mut old_store, commit) = (location.snapshot().unwrap(), rig.store, next_term(rig.term));
    let in_flight = std::thread::spawn(move || old_store.commit(&commit));
    while server.sql("SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'PgSleep'") == "0" {
        assert!(!in_flight.is_finished());
    }
    let _lease = Candidate::start(&url, LeaseRole::Conceptual).wins();
    assert!(Store::open_at(&location).unwrap().load().unwrap() == before);
    assert!(matches!(in_flight.join().unwrap(), Err(StoreError::Unreachable(_))));
}

#[test]
fn a_database_restart_ends_the_holder_and_the_standby_takes_over() {
    let (mut server, url) = start();
    let holder = Candidate::start(&url, LeaseRole::Manager);
    let _lease = holder.wins();
    server.stop();
    holder.loses();
    let standby = Candidate::start(&url, LeaseRole::Manager);
    server.start_again();
    let _lease = standby.wins();
}

#[test]
fn a_wrong_password_is_a_refusal_and_not_a_wait() {
    let (server, _) = start();
    let url = server.url().replace("hush%40", "loud").parse().unwrap();
    let error = Lease::acquire(&url, LeaseRole::Manager, drop).unwrap_err().to_string();
    assert_contains(&error, "password authentication failed");
}

#[test]
fn a_second_server_on_one_database_is_refused_also_after_a_database_restart() {
    let (mut server, url) = start();
    let first = Lease::whole_world(&url).unwrap();
    server.restart();
    let held = "SELECT pg_sleep(0.1); SELECT count(*) FROM pg_locks WHERE locktype = 'advisory'";
    assert!((0..600).any(|_| server.sql(held) == "1"));
    assert!(matches!(Lease::whole_world(&url), Err(StoreError::InUse)));
    drop(first);
    let by_hand = Candidate::start(&url, LeaseRole::Conceptual).wins();
    assert!(matches!(Lease::whole_world(&url), Err(StoreError::InUse)));
    drop(by_hand);
    assert!(Lease::whole_world(&url).is_ok());
}
