//! The open store that the rules load from and commit to.

use std::collections::BTreeMap;
use std::io::{Read, Write};
use std::ops::RangeInclusive;
use std::path::Path;

use bytes::Bytes;
use dee_model::asset::Hash;
use dee_model::ids::Term;
use dee_model::wire;

use crate::archive::VersionRow;
use crate::commit::Commit;
use crate::database::{Access, Database, Initializer, Result, transact};
use crate::fold::FoldScheduler;
use crate::format::STORE_FORMAT;
use crate::location::StoreLocation;
use crate::sqlite::Sqlite;
use crate::stored::StoredWorld;
use crate::{archive, backup, fold, format, upgrade};

/// A world's store, which one process has open at a time.
pub struct Store {
    database: Box<dyn Database>,
    folding: FoldScheduler,
}

impl Store {
    /// Opens the SQLite file at `path`, making it if there is none.
    pub fn open(path: &Path) -> Result<Self> {
        Self::open_at(&StoreLocation::File(path.to_owned()))
    }

    /// Opens a store, making it if there is none. One that an earlier release wrote is upgraded in one transaction.
    pub fn open_at(location: &StoreLocation) -> Result<Self> {
        let mut database = location.open_exclusive(&mut make_empty)?;
        let format = format::check(database.format()?)?;
        if format < STORE_FORMAT {
            tracing::info!("upgrading the store from format {format} to {STORE_FORMAT}");
            transact(&mut *database, Access::Write, |database| {
                if format == upgrade::REWRITTEN_FORMAT {
                    database.upgrade_tables()?;
                    fold::fold_all(database)?;
                }
                upgrade::upgrade_rows(database, format)
            })?;
        }
        Ok(Self { database, folding: FoldScheduler::default() })
    }

    /// A store that lasts as long as this value.
    pub fn in_memory() -> Result<Self> {
        Self::in_memory_with(&mut make_empty)
    }

    /// A store in memory that holds what a backup does.
    pub fn from_backup(mut from: impl Read) -> Result<Self> {
        Self::in_memory_with(&mut |database| backup::restore(database, &mut from).map(drop))
    }

    fn in_memory_with(initialize: Initializer) -> Result<Self> {
        Ok(Self { database: Box::new(Sqlite::in_memory(initialize)?), folding: FoldScheduler::default() })
    }

    /// Folds the log whenever it is this long, in place of the default.
    pub fn fold_after(&mut self, bytes: usize) {
        self.folding.set_threshold(bytes);
    }

    /// Reads what the rules start from, and writes nothing.
    pub fn load(&mut self) -> Result<StoredWorld> {
        let (stored, log_bytes) = transact(&mut *self.database, Access::Read, StoredWorld::read)?;
        self.folding.restart(log_bytes);
        Ok(stored)
    }

    /// As [`StoreLocation::back_up`].
    pub fn back_up(&mut self, to: impl Write) -> Result<usize> {
        transact(&mut *self.database, Access::Read, |database| backup::write(database, to))
    }

    /// Makes a commit of any size durable, and folds a slice of the log that is in proportion to it.
    pub fn commit(&mut self, commit: &Commit) -> Result<()> {
        if commit.is_one_statement() && !self.folding.is_due(commit.bytes()) {
            // Nearly every commit takes this path, which is one round trip to PostgreSQL.
            return commit.write_to(&mut *self.database).map(|logged| self.folding.count(logged));
        }
        let backlog = self.folding.backlog();
        transact(&mut *self.database, Access::Write, |database| {
            let logged = commit.write_to(database)?;
            self.folding.count(logged);
            self.folding.advance(database, logged)
        })
        .inspect_err(|_| self.folding.restart(backlog))
    }

    /// Removes the earlier values of rows, from the log and as far as possible from the disk.
    pub fn purge(&mut self) -> Result<()> {
        let backlog = self.folding.backlog();
        #[expect(clippy::redundant_closure, reason = "the function alone is not general over lifetimes")]
        let folded = transact(&mut *self.database, Access::Write, |database| fold::fold_all(database));
        self.folding.restart(if folded.is_ok() { 0 } else { backlog });
        folded.and_then(|()| self.database.overwrite_free_space())
    }

    /// Visits content versions from the last of a range back, for as long as `visit` returns true.
    pub fn read_versions(
        &mut self,
        versions: RangeInclusive<u64>,
        mut visit: impl FnMut(&mut Self, u64, VersionRow) -> Result<bool>,
    ) -> Result<()> {
        /// Few, since one version may list 10,000 files.
        const AT_ONCE: usize = 64;
        let mut numbers = versions.rev().peekable();
        while numbers.peek().is_some() {
            let keys = numbers.by_ref().take(AT_ONCE).map(VersionRow::key).collect();
            for (key, row) in archive::read_rows(&mut *self.database, keys)?.into_iter().rev() {
                if !visit(
                    self,
                    key.1,
                    wire::decode(&row).map_err(|_| archive::damaged(key, "is malformed"))?,
                )? {
                    return Ok(());
                }
            }
        }
        Ok(())
    }

    pub fn read_blobs(&mut self, hashes: impl Iterator<Item = Hash>) -> Result<BTreeMap<Hash, Bytes>> {
        archive::read_blobs(&mut *self.database, hashes)
    }
}

fn make_empty(database: &mut dyn Database) -> Result<()> {
    database.reset(STORE_FORMAT, Term::default())
}
