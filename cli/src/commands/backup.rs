//! `dee backup` and `dee restore`, which go straight to the store, whether or not its world is running.

use std::fs::{self, File};
use std::io::{Read, Seek};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::Args;
use dee_operator::{DataFolder, FolderLock};
use dee_store::{BACKUP_MAGIC, StoreLocation, check_backup};
use serde_json::json;
use tempfile::NamedTempFile;

use crate::output::{self, Output};
use crate::store::{self, StoreArgs};

#[derive(Args)]
pub(crate) struct BackupArgs {
    /// The backup
    file: PathBuf,
    /// The world's data folder
    #[arg(long, value_name = "DIR", env = "DEE_DATA")]
    data: Option<PathBuf>,
    #[command(flatten)]
    store: StoreArgs,
}

impl BackupArgs {
    fn find(&self) -> Result<(Option<DataFolder>, StoreLocation)> {
        let data = self.data.as_deref().map(DataFolder::at);
        let location = self.store.locate(data.as_ref())?;
        Ok((data, location.context("say which world, with --data DIR or --store URL")?))
    }

    fn report(&self, output: Output, text: &str, location: &StoreLocation, rows: usize) {
        let file = self.file.display().to_string();
        let json = json!({ "file": file, "store": location.to_string(), "rows": rows });
        output.report(&json, format_args!("{text} ({})", output::count(rows, "row")));
    }
}

pub(crate) fn backup(args: &BackupArgs, output: Output) -> Result<()> {
    let ((_, location), file) = (args.find()?, args.file.display());
    let rows = write_atomically(&args.file, &location)
        .with_context(|| format!("cannot back up {location} to {file}"))?;
    args.report(output, &format!("Backed up {location} to {file}"), &location, rows);
    Ok(())
}

pub(crate) fn restore(args: &BackupArgs, output: Output) -> Result<()> {
    let ((data, location), file) = (args.find()?, args.file.display());
    let backup = open(&args.file).with_context(|| format!("cannot restore from {file}"))?;
    let _no_server = data.as_ref().map(|data| data.lock(FolderLock::Supervisor)).transpose()?;
    let rows = location.restore(backup).with_context(|| format!("cannot restore into {location}"))?;
    data.iter().try_for_each(|data| store::remember(data, &location))?;
    args.report(output, &format!("Restored {file} into {location}"), &location, rows);
    Ok(())
}

/// A file is checked first, so that a bad one leaves no data folder behind. A pipe can be read only once.
fn open(path: &Path) -> Result<File> {
    let mut file = File::open(path)?;
    if file.metadata()?.is_file() {
        check_backup(&file)?;
        file.rewind()?;
    }
    Ok(file)
}

/// Writes by renaming, so that an earlier backup stays until this one is on the disk.
fn write_atomically(path: &Path, location: &StoreLocation) -> Result<usize> {
    if let Ok(existing) = fs::metadata(path) {
        ensure!(existing.is_file(), "it is not a file");
        let mut start = Vec::new();
        File::open(path)?.take(BACKUP_MAGIC.len() as u64).read_to_end(&mut start)?;
        ensure!(BACKUP_MAGIC.starts_with(&start), "it exists and is not a backup; pick another name");
    }
    let folder = std::path::absolute(path)?.with_file_name("");
    let folder_handle = File::open(&folder)?;
    let draft = NamedTempFile::with_prefix_in(".dee-backup-", &folder)?;
    let rows = location.back_up(draft.as_file())?;
    draft.as_file().sync_all()?;
    draft.persist(path).map_err(|failed| failed.error)?;
    folder_handle.sync_all()?;
    Ok(rows)
}
