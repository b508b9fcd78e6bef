//! Which store a command means: the one that it is given, or the one that a data folder last ran on.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::Args;
use dee_operator::DataFolder;
use dee_store::{PostgresUrl, StoreLocation};

/// In a data folder whose world is in PostgreSQL. Only its owner can read it.
const REMEMBERED: &str = "store.url";

/// Where a world is kept, if not in its data folder.
#[derive(Args, Clone, Default)]
pub(crate) struct StoreArgs {
    /// A PostgreSQL database, as postgres://USER:PASSWORD@HOST/DATABASE [default: the one that the data folder
    /// last ran on, or else SQLite in that folder]
    // It is parsed later, since clap would print a bad value, password and all.
    #[arg(long = "store", value_name = "URL", env = "DEE_STORE", hide_env_values = true)]
    store_url: Option<String>,
    /// A file that holds that URL, which keeps its password off the command line
    #[arg(long, value_name = "FILE", env = "DEE_STORE_FILE", conflicts_with = "store_url")]
    store_file: Option<PathBuf>,
}

impl StoreArgs {
    /// Nothing if there is neither an option nor a folder.
    pub(crate) fn locate(&self, data: Option<&DataFolder>) -> Result<Option<StoreLocation>> {
        let remembered = data.map(|data| data.path().join(REMEMBERED)).filter(|path| path.exists());
        let url = match (&self.store_url, self.store_file.as_ref().or(remembered.as_ref())) {
            (Some(url), _) => url.parse()?,
            (None, Some(path)) => read_url(path).with_context(|| path.display().to_string())?,
            (None, None) => return Ok(data.map(|data| StoreLocation::File(data.store()))),
        };
        Ok(Some(StoreLocation::Postgres(url)))
    }
}

fn read_url(path: &Path) -> Result<PostgresUrl> {
    Ok(fs::read_to_string(path)?.trim().parse()?)
}

/// Makes a store the one that later commands on this folder mean.
pub(crate) fn remember(data: &DataFolder, location: &StoreLocation) -> Result<()> {
    let StoreLocation::Postgres(url) = location else { return Ok(()) };
    let line = format!("{}\n", url.with_password());
    if fs::read_to_string(data.path().join(REMEMBERED)).is_ok_and(|known| known == line) {
        return Ok(());
    }
    data.write(REMEMBERED, &line)
}
