//! How every gateway comes by the same key for the players' certificate, which also gives QUIC's reset key.
//!
//! The key is kept where the world is. The rules give it to the manager as they join, and a gateway asks the manager.

use std::time::Duration;

use anyhow::{Context, Result};
use dee_operator::{Access, DataFolder, keys};
use dee_store::StoreLocation;
use dee_transport::KeySeed;

use super::process::NodeProcess;

const RETRY_DELAY: Duration = Duration::from_millis(100);

/// The key of a world whose store this process has open. A database that has none takes the data folder's.
pub(super) fn stored(data: Option<&DataFolder>, store: &StoreLocation) -> Result<KeySeed> {
    let own = data.map_or_else(|| Ok(KeySeed::random()), keys::players_key)?;
    match store {
        StoreLocation::File(_) => Ok(own),
        StoreLocation::Postgres(url) => {
            dee_store::players_key(url, &own.to_hex(), KeySeed::from_hex).with_context(|| store.to_string())
        }
    }
}

/// Asks the manager until it has the key.
pub(super) fn fetch(node: &NodeProcess<'_>, access: &Access) -> Result<KeySeed> {
    let mut announced = false;
    loop {
        let (_, welcome) = node.find_manager(access, &access.command_credentials())?;
        if let Some(key) = welcome.players_key {
            return Ok(key);
        }
        if !std::mem::replace(&mut announced, true) {
            tracing::info!("waiting for the rules, which have the players' key");
        }
        std::thread::sleep(RETRY_DELAY);
    }
}
