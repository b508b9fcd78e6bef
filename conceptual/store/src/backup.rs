//! A world as one file, which is the same whichever database it came from. It is written and read a row at a time.
//!
//! ```text
//! backup   "DEE\0back"   format: u32   term: u64   length: u64   rows   checksum: u32
//! ```
//!
//! Numbers are little-endian. `rows` is `length` bytes: a put (see `change`) for each row, in order of key.
//! The checksum is the CRC-32 of everything before it. Only what is in `rows` varies with the format.

use std::io::{self, BufReader, BufWriter, Read, Write};

use bytes::{Buf, BufMut};
use crc32fast::Hasher;
use dee_model::ids::Term;

use crate::change::Operation;
use crate::database::{ALL_KINDS, BEFORE_ALL, Database, KeyColumns, Result, Row, RowWriter, columns};
use crate::error::StoreError;
use crate::format::STORE_FORMAT;
use crate::log::LogOverlay;
use crate::{change, format, upgrade};

/// What every backup begins with.
pub const BACKUP_MAGIC: &[u8] = b"DEE\0back";
const HEADER_BYTES: u64 = 28;
const CHECKSUM_BYTES: u64 = 4;
const BUFFER_BYTES: usize = 256 << 10;

/// Writes the store in the format that it has, so a backup from before an upgrade suits the earlier release too.
pub(super) fn write(database: &mut dyn Database, to: impl Write) -> Result<usize> {
    let (format, header) = (format::check(database.format()?)?, database.header()?);
    let log = LogOverlay::read(database, &header)?;
    // The first pass finds the length, and any damage, before a byte is written.
    let (mut count, mut length) = (0, 0);
    log.scan(database, ALL_KINDS, &mut |_, row| {
        (count, length) = (count + 1, length + change::HEADER_BYTES + row.len());
        Ok(())
    })?;
    if count == 0 {
        return Err(StoreError::Empty);
    }
    let mut start = BACKUP_MAGIC.to_vec();
    start.put_u32_le(format);
    start.put_u64_le(header.term.0);
    start.put_u64_le(length as u64);
    let (mut to, mut hasher) = (BufWriter::with_capacity(BUFFER_BYTES, to), Hasher::new());
    let unwritable = |error: io::Error| StoreError::BadBackup(format!("cannot write the backup: {error}"));
    let mut put = |bytes: &[u8]| {
        hasher.update(bytes);
        to.write_all(bytes).map_err(unwritable)
    };
    put(&start)?;
    log.scan(database, ALL_KINDS, &mut |key, row| {
        put(&change::header(Operation::Put, key, row.len())).and_then(|()| put(row))
    })?;
    to.write_all(&hasher.finalize().to_le_bytes()).and_then(|()| to.flush()).map_err(unwritable)?;
    Ok(count)
}

/// Makes a backup all that a database holds, in today's format. The caller undoes it on an error.
pub(super) fn restore(database: &mut dyn Database, from: impl Read) -> Result<usize> {
    let (backup, mut writer) = (BackupReader::open(from)?, RowWriter::default());
    let format = backup.format;
    database.reset(format, backup.term)?;
    let count = backup.read_rows(|key, row| writer.put(database, Row::new(key, 0, row)))?;
    writer.flush(database)?;
    if format < STORE_FORMAT {
        upgrade::upgrade_rows(database, format)?;
    }
    Ok(count)
}

/// Reads a backup through, to find whether it is whole and of a format that this release restores.
pub fn check_backup(from: impl Read) -> std::result::Result<(), StoreError> {
    BackupReader::open(from)?.read_rows(|_, _| Ok(())).map(drop)
}

fn refuse<T>(why: &str) -> Result<T> {
    Err(StoreError::BadBackup(why.to_owned()))
}

struct BackupReader<R> {
    from: BufReader<R>,
    hasher: Hasher,
    position: u64,
    /// Where the rows end.
    end: u64,
    format: u32,
    term: Term,
}

impl<R: Read> BackupReader<R> {
    fn open(from: R) -> Result<Self> {
        let (from, hasher) = (BufReader::with_capacity(BUFFER_BYTES, from), Hasher::new());
        let mut reader = Self { from, hasher, position: 0, end: 0, format: 0, term: Term::default() };
        let header = reader.up_to(HEADER_BYTES)?;
        if !BACKUP_MAGIC.starts_with(&header[..header.len().min(BACKUP_MAGIC.len())]) {
            return refuse("it is not a DEE backup");
        } else if reader.position < HEADER_BYTES {
            return refuse("the backup is truncated: it ends inside its header");
        }
        let mut fields = &header[BACKUP_MAGIC.len()..];
        (reader.format, reader.term) = (fields.get_u32_le(), Term(fields.get_u64_le()));
        reader.end = fields.get_u64_le().saturating_add(HEADER_BYTES);
        Ok(reader)
    }

    /// Visits each row, and counts them. What was visited is to be trusted only if this succeeds.
    fn read_rows(mut self, mut visit: impl FnMut(KeyColumns, Vec<u8>) -> Result<()>) -> Result<usize> {
        let (format, mut previous, mut count) = (format::check(self.format), BEFORE_ALL, 0);
        let mut malformed = false;
        while format.is_ok() && !malformed && self.position < self.end {
            match self.next_row()? {
                Some((key, row)) if key > previous => {
                    visit(key, row)?;
                    (previous, count) = (key, count + 1);
                }
                _ => malformed = true,
            }
        }
        // Truncation or a changed byte would explain the other faults, so they are looked for first.
        self.check_frame()?;
        format?;
        if malformed { refuse("the backup is damaged: its rows are malformed") } else { Ok(count) }
    }

    fn next_row(&mut self) -> Result<Option<(KeyColumns, Vec<u8>)>> {
        let header = self.up_to((change::HEADER_BYTES as u64).min(self.end - self.position))?;
        let Some((Operation::Put, key, length)) = change::take_header(&mut &header[..]) else {
            return Ok(None);
        };
        if length as u64 > self.end - self.position {
            return Ok(None);
        }
        let row = self.up_to(length as u64)?;
        Ok((row.len() == length).then_some((columns(key), row)))
    }

    fn check_frame(mut self) -> Result<()> {
        while !self.up_to((self.end - self.position).min(BUFFER_BYTES as u64))?.is_empty() {}
        let checksum = self.hasher.clone().finalize().to_le_bytes();
        // The extra byte is there only if something follows the backup.
        let end = self.up_to(CHECKSUM_BYTES + 1)?;
        let (has, needs) = (self.position, self.end.saturating_add(CHECKSUM_BYTES));
        if has < needs {
            return refuse(&format!("the backup is truncated: it has {has} of its {needs} bytes"));
        } else if end != checksum {
            return refuse("the backup is damaged: it fails its checksum");
        }
        Ok(())
    }

    /// Fewer bytes only at the end of the file. A length that is damaged reserves no more than a buffer.
    fn up_to(&mut self, count: u64) -> Result<Vec<u8>> {
        let mut bytes = Vec::with_capacity(count.min(BUFFER_BYTES as u64) as usize);
        let outcome = self.from.by_ref().take(count).read_to_end(&mut bytes);
        outcome.map_err(|error| StoreError::BadBackup(error.to_string()))?;
        self.hasher.update(&bytes);
        self.position += bytes.len() as u64;
        Ok(bytes)
    }
}
