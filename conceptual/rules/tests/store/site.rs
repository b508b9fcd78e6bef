//! A place for a store in either database, and the small world that these tests keep there.

use std::fs;
use std::path::PathBuf;

use dee_model::ids::Term;
use dee_store::{Commit, Store, StoreError, StoreLocation, StoredWorld};
use rusqlite::Connection;
use tempfile::TempDir;

use crate::postgres::Postgres;
use crate::rig::{Rig, game};

const CHEST: &str = r#"
dee.class("Chest", { fields = { count = { default = 0 }, bag = { default = {} } } }).nothing = function() end
dee.entity("chest", { conceptual = "Chest" })
"#;
pub(crate) const COUNT_ALL: &str = "for _, c in ipairs(dee.all('Chest')) do c.count = c.count + 1 end";

pub(crate) enum Site {
    Sqlite(TempDir),
    Postgres(Postgres),
}

impl Site {
    pub(crate) fn sqlite() -> Self {
        Self::Sqlite(TempDir::new().unwrap())
    }

    pub(crate) fn postgres() -> Self {
        Self::Postgres(Postgres::start())
    }

    pub(crate) fn path(&self) -> PathBuf {
        let Self::Sqlite(folder) = self else { panic!("PostgreSQL has no file") };
        folder.path().join("world.sqlite")
    }

    pub(crate) fn location(&self) -> StoreLocation {
        match self {
            Self::Sqlite(_) => StoreLocation::File(self.path()),
            Self::Postgres(server) => at(&server.url()),
        }
    }

    #[track_caller]
    pub(crate) fn open(&self) -> Store {
        Store::open_at(&self.location()).unwrap()
    }

    #[track_caller]
    pub(crate) fn snapshot(&self) -> StoredWorld {
        self.location().snapshot().unwrap()
    }

    #[track_caller]
    pub(crate) fn backup(&self) -> Vec<u8> {
        let mut bytes = Vec::new();
        self.location().back_up(&mut bytes).unwrap();
        bytes
    }

    /// Why the rules cannot start on it.
    #[track_caller]
    pub(crate) fn refusal(&self) -> StoreError {
        Store::open_at(&self.location()).and_then(|mut store| store.load()).map(drop).unwrap_err()
    }

    /// Starts the rules on it, with 600 chests named c1, c2 and so on.
    pub(crate) fn chests(&self) -> Rig {
        chests(self.open())
    }

    /// Leaves a stopped world that has both folded rows and a log.
    pub(crate) fn fill(&self) {
        let mut rig = self.chests();
        rig.store.fold_after(0);
        (0..4).for_each(|_| _ = rig.eval(COUNT_ALL));
        rig.store.fold_after(usize::MAX);
        (0..8).for_each(|_| _ = rig.eval(COUNT_ALL));
        assert!(self.number("SELECT count(*) FROM state") > 600);
    }

    /// Runs SQL behind the store's back.
    #[track_caller]
    pub(crate) fn run(&self, sql: &str) {
        match self {
            Self::Sqlite(_) => Connection::open(self.path()).unwrap().execute_batch(sql).unwrap(),
            Self::Postgres(server) => _ = server.sql(&format!("SET search_path = dee; {sql}")),
        }
    }

    #[track_caller]
    pub(crate) fn number(&self, sql: &str) -> i64 {
        match self {
            Self::Sqlite(_) => {
                Connection::open(self.path()).unwrap().query_row(sql, [], |row| row.get(0)).unwrap()
            }
            Self::Postgres(server) => server.sql(&format!("SET search_path = dee; {sql}")).parse().unwrap(),
        }
    }

    /// Whichever of two is for this database.
    pub(crate) fn pick<T>(&self, sqlite: T, postgres: T) -> T {
        if matches!(self, Self::Sqlite(_)) { sqlite } else { postgres }
    }

    pub(crate) fn clear(&self) {
        match self {
            Self::Sqlite(_) => fs::remove_file(self.path()).unwrap(),
            Self::Postgres(_) => self.run("DROP SCHEMA dee CASCADE"),
        }
    }
}

#[track_caller]
pub(crate) fn at(url: &str) -> StoreLocation {
    StoreLocation::Postgres(url.parse().unwrap())
}

pub(crate) fn chests(store: Store) -> Rig {
    Rig::with(game(CHEST, "for i = 1, 600 do dee.place('c' .. i, 'chest', {}) end"), store)
}

/// A commit that changes nothing but the term.
pub(crate) fn next_term(follows: Term) -> Commit {
    Commit::from_log(follows, Term(follows.0 + 1), Vec::new())
}

pub(crate) fn backup_of(store: &mut Store) -> Vec<u8> {
    let mut bytes = Vec::new();
    store.back_up(&mut bytes).unwrap();
    bytes
}
