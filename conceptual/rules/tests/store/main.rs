//! The store: one suite for SQLite and PostgreSQL, and what is particular to each.

/// Makes a test for each database out of each function of a [`site::Site`].
macro_rules! on_both {
    ($($test:ident),* $(,)?) => {
        mod sqlite {
            $(#[test] fn $test() { super::$test(&crate::site::Site::sqlite()) })*
        }
        mod postgres {
            $(#[test] fn $test() { super::$test(&crate::site::Site::postgres()) })*
        }
    };
}

mod archive;
mod backups;
mod commits;
mod connections;
mod durability;
mod files;
mod leases;
mod relay;
mod site;
mod tombstones;
mod upgrades;

#[allow(dead_code, unreachable_pub, reason = "the whole-system tests use the rest")]
#[path = "../../../../tests/src/postgres.rs"]
mod postgres;
#[allow(dead_code, reason = "the tests of the rules use the rest")]
#[path = "../conceptual/rig.rs"]
mod rig;
