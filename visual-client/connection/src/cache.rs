//! Assets on disk. Each file is named by its hash and by nothing that a server says, so none can be written
//! outside the folder, and one that has been damaged is noticed.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use dee_model::asset::Hash;
use tempfile::NamedTempFile;

/// Past this, the assets that have gone unused for longest are deleted, down to three quarters of it.
const MAX_CACHE_BYTES: u64 = 2 << 30;

/// A folder of assets, which every server and every running client shares.
#[derive(Debug)]
pub struct DiskCache {
    folder: PathBuf,
    limit_bytes: u64,
    bytes: u64,
}

impl DiskCache {
    pub fn open(folder: &Path) -> io::Result<Self> {
        Self::with_limit(folder, MAX_CACHE_BYTES)
    }

    pub fn with_limit(folder: &Path, limit_bytes: u64) -> io::Result<Self> {
        fs::create_dir_all(folder)?;
        let mut cache = Self { folder: folder.to_owned(), limit_bytes, bytes: 0 };
        cache.bytes = cache.files()?.iter().map(|(_, bytes, _)| bytes).sum();
        Ok(cache)
    }

    /// The asset's file, which may not exist.
    pub fn path(&self, hash: Hash) -> PathBuf {
        self.folder.join(hash.to_string())
    }

    /// The asset's bytes, if its file exists and matches the hash.
    pub fn read(&self, hash: Hash) -> Option<Vec<u8>> {
        let bytes = fs::read(self.path(hash)).ok().filter(|bytes| Hash::of(bytes) == hash)?;
        // Only the order of deletion depends on this.
        _ = File::open(self.path(hash)).and_then(|file| file.set_modified(SystemTime::now()));
        Some(bytes)
    }

    pub fn write(&mut self, hash: Hash, bytes: &[u8]) -> io::Result<()> {
        if self.bytes + bytes.len() as u64 > self.limit_bytes {
            self.trim((self.limit_bytes / 4 * 3).saturating_sub(bytes.len() as u64))?;
        }
        let mut file = NamedTempFile::new_in(&self.folder)?;
        file.write_all(bytes)?;
        file.persist(self.path(hash))?;
        self.bytes += bytes.len() as u64;
        Ok(())
    }

    fn trim(&mut self, to_bytes: u64) -> io::Result<()> {
        let mut files = self.files()?;
        files.sort();
        self.bytes = files.iter().map(|(_, bytes, _)| bytes).sum();
        for (_, bytes, path) in files {
            if self.bytes > to_bytes && fs::remove_file(path).is_ok() {
                self.bytes -= bytes;
            }
        }
        Ok(())
    }

    /// The assets here, each with when it was last used. Any other file in the folder is left alone.
    fn files(&self) -> io::Result<Vec<(SystemTime, u64, PathBuf)>> {
        let is_hash =
            |name: &[u8]| name.len() == 2 * size_of::<Hash>() && name.iter().all(u8::is_ascii_hexdigit);
        let assets =
            fs::read_dir(&self.folder)?.flatten().filter(|it| is_hash(it.file_name().as_encoded_bytes()));
        let described = assets.filter_map(|entry| {
            let metadata = entry.metadata().ok()?;
            Some((metadata.modified().ok()?, metadata.len(), entry.path()))
        });
        Ok(described.collect())
    }
}
