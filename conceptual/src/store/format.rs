//! The version of what stores and backups hold, and the path from each older one to today's.

use super::{StoreError, Stored};

/// Rewrites a whole world from one format into the next.
pub type Upgrade = fn(Stored) -> Result<Stored, StoreError>;

/// A format, as the upgrades that lead to it from format 1.
#[derive(Clone, Copy)]
pub struct Format(pub &'static [Upgrade]);

impl Format {
    /// What this release writes. Any change to how a row is encoded adds an upgrade here.
    ///
    /// Format 2 only adds kinds of row and trailing fields, so the rows of format 1 do as they are.
    pub const CURRENT: Self = Self(&[Ok]);

    /// The number that stores and backups are marked with.
    pub fn number(self) -> u32 {
        self.0.len() as u32 + 1
    }

    /// The upgrades that a world of another format needs.
    pub(super) fn upgrades_from(self, found: u32) -> Result<&'static [Upgrade], StoreError> {
        let done = found.checked_sub(1).ok_or_else(|| StoreError::Damaged("it has no format".to_owned()))?;
        self.0.get(done as usize..).ok_or(StoreError::Newer { found, known: self.number() })
    }
}

pub(super) fn upgrade(stored: Stored, upgrades: &[Upgrade]) -> Result<Stored, StoreError> {
    upgrades.iter().try_fold(stored, |stored, upgrade| upgrade(stored))
}
