//! The version of what stores and backups hold.

use crate::database::Result;
use crate::error::StoreError;

/// The format of the stores and backups that this release writes. Any change to how a row is encoded raises it.
pub const STORE_FORMAT: u32 = 5;
const OLDEST_FORMAT: u32 = 2;

/// Refuses a format that this release can neither use nor upgrade.
pub(super) fn check(found: u32) -> Result<u32> {
    match found {
        0 => Err(StoreError::Damaged("it has no format".to_owned())),
        OLDEST_FORMAT..=STORE_FORMAT => Ok(found),
        1..OLDEST_FORMAT => Err(StoreError::Older { found, oldest: OLDEST_FORMAT }),
        _ => Err(StoreError::Newer { found, known: STORE_FORMAT }),
    }
}
