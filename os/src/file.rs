//! Files and standard error.

use std::fs::{File, OpenOptions};
use std::io;
use std::os::unix::fs::{FileExt, OpenOptionsExt};
use std::path::Path;

use nix::sys::resource::{Resource, getrlimit, setrlimit};
use nix::unistd::{dup, dup2_stderr};

/// Creates or empties a file that only its owner can read.
pub fn create_private(path: &Path) -> io::Result<File> {
    OpenOptions::new().write(true).create(true).truncate(true).mode(0o600).open(path)
}

/// Writes over the start of a file, in one call.
pub fn overwrite(file: &File, bytes: &[u8]) -> io::Result<()> {
    file.write_all_at(bytes, 0)
}

/// Runs something with standard error redirected to `/dev/null`.
pub fn with_stderr_silenced<T>(run: impl FnOnce() -> T) -> io::Result<T> {
    let saved = dup(io::stderr())?;
    dup2_stderr(File::options().write(true).open("/dev/null")?)?;
    let outcome = run();
    dup2_stderr(saved)?;
    Ok(outcome)
}

/// Raises this process's limit on open files as far as it may, and returns the limit.
pub fn raise_open_file_limit() -> io::Result<u64> {
    let (soft, hard) = getrlimit(Resource::RLIMIT_NOFILE)?;
    Ok(setrlimit(Resource::RLIMIT_NOFILE, hard, hard).map_or(soft, |()| hard))
}
