//! The durable copy of a world: a log that commits append to, and the rows that it is folded into.
//!
//! Only `sqlite` and `postgres` know SQL. The rest asks either for a header, a log and rows.

pub mod archive;
mod backup;
mod change;
mod commit;
mod database;
mod error;
mod fold;
mod format;
mod location;
mod lock_file;
mod log;
mod postgres;
mod sqlite;
mod store;
mod stored;
mod upgrade;

pub use backup::{BACKUP_MAGIC, check_backup};
pub use change::{Changes, EntityRow, RowKey, RowKind};
pub use commit::Commit;
pub use error::StoreError;
pub use format::STORE_FORMAT;
pub use location::StoreLocation;
pub use postgres::lease::{Lease, LeaseRole};
pub use postgres::players_key::players_key;
pub use postgres::url::PostgresUrl;
pub use store::Store;
pub use stored::StoredWorld;
