//! The key of the players' certificate, for a world whose hosts share nothing but the database.
//!
//! It has a table of its own, so that it is in no backup.

use crate::database::Result;
use crate::error::StoreError;
use crate::postgres::session::{Session, values};
use crate::postgres::url::PostgresUrl;

const EXISTS: &str = "SELECT FROM pg_tables WHERE schemaname = 'dee' AND tablename = 'players_key'";
const CREATE: &str = "CREATE TABLE dee.players_key (
    single boolean PRIMARY KEY DEFAULT true CHECK (single), seed text NOT NULL
)";
/// It writes even where there is a key, so that one which an earlier process left unconfirmed becomes durable.
const KEEP: &str = "INSERT INTO dee.players_key (seed) VALUES ($1)
    ON CONFLICT (single) DO UPDATE SET single = true RETURNING seed";

/// The players' key that the database holds, which is `fresh` if it held none. The caller has the store open.
pub fn players_key<K>(url: &PostgresUrl, fresh: &str, parse: impl FnOnce(&str) -> Option<K>) -> Result<K> {
    let mut session = Session::open(url)?;
    if session.query(EXISTS, values![])?.is_empty() {
        session.run(CREATE)?;
    }
    let rows = session.query(KEEP, values![fresh.to_owned()])?;
    let seed = rows.first().and_then(|row| parse(row.try_get(0).ok()?));
    seed.ok_or_else(|| {
        StoreError::Other("dee.players_key holds no key; delete its row to have a new one made".to_owned())
    })
}
