//! A world as one file, which is the same whichever database it came from.
//!
//! ```text
//! backup   "DEE\0back"   format: u32   term: u64   length: u64   rows   checksum: u32
//! ```
//!
//! Numbers are little-endian. `rows` is `length` bytes: a put (see `change`) for each row, in order of key.
//! The checksum is the CRC-32 of everything before it. Only what is in `rows` varies with the format.

use std::io::{self, Read, Write};

use bytes::{Buf, BufMut};
use dee_protocol::ids::Term;

use super::change::{self, Changes, Operation};
use super::database::{BEFORE_ALL, columns};
use super::format::{self, Format};
use super::{StoreError, Stored};

const MAGIC: &[u8] = b"DEE\0back";
const HEADER_BYTES: usize = 28;
const CHECKSUM_BYTES: usize = 4;

impl Stored {
    /// What every backup begins with.
    pub const BACKUP_MAGIC: &[u8] = MAGIC;

    /// Writes a backup of this world.
    pub fn write_backup(&self, mut to: impl Write) -> io::Result<()> {
        let mut header = MAGIC.to_vec();
        header.put_u32_le(Format::CURRENT.number());
        header.put_u64_le(self.term.0);
        header.put_u64_le(self.rows.0.len() as u64);
        to.write_all(&header)?;
        to.write_all(&self.rows.0)?;
        to.write_all(&checksum(&header, &self.rows.0))
    }

    /// Reads and checks a whole backup, and brings it up to a format.
    pub fn read_backup(mut from: impl Read, format: Format) -> Result<Self, StoreError> {
        let mut read = |count: u64| {
            let mut bytes = Vec::new();
            let outcome = from.by_ref().take(count).read_to_end(&mut bytes);
            outcome.map(|_| bytes).map_err(|error| StoreError::BadBackup(error.to_string()))
        };
        let refuse = |why: &str| Err(StoreError::BadBackup(why.to_owned()));
        let header = read(HEADER_BYTES as u64)?;
        if !MAGIC.starts_with(&header[..header.len().min(MAGIC.len())]) {
            return refuse("it is not a DEE backup");
        } else if header.len() < HEADER_BYTES {
            return refuse("the backup is truncated: it ends inside its header");
        }
        let mut fields = &header[MAGIC.len()..];
        let (found, term, length) = (fields.get_u32_le(), Term(fields.get_u64_le()), fields.get_u64_le());
        let rows = read(length)?;
        // The extra byte is there only if something follows the backup.
        let end = read(CHECKSUM_BYTES as u64 + 1)?;
        if end.len() < CHECKSUM_BYTES {
            let frame = (HEADER_BYTES + CHECKSUM_BYTES) as u64;
            let (has, needs) = (header.len() + rows.len() + end.len(), length.saturating_add(frame));
            return refuse(&format!("the backup is truncated: it has {has} of its {needs} bytes"));
        } else if end != checksum(&header, &rows) {
            return refuse("the backup is damaged: it fails its checksum");
        }
        let upgrades = format.upgrades_from(found)?;
        if !are_puts_in_order(&rows) {
            return refuse("the backup is damaged: its rows are malformed");
        }
        format::upgrade(Self { term, rows: Changes(rows) }, upgrades)
    }
}

fn checksum(header: &[u8], rows: &[u8]) -> [u8; CHECKSUM_BYTES] {
    let mut hasher = crc32fast::Hasher::new();
    hasher.update(header);
    hasher.update(rows);
    hasher.finalize().to_le_bytes()
}

fn are_puts_in_order(mut rows: &[u8]) -> bool {
    let mut previous = BEFORE_ALL;
    while !rows.is_empty() {
        match change::take(&mut rows) {
            Some((Operation::Put, key, _)) if columns(key) > previous => previous = columns(key),
            _ => return false,
        }
    }
    true
}
