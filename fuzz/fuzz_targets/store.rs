//! Reads each input as a backup file, as the rows inside one whose checksum is right, and as an entry in a
//! store's log. The rules are then started on whatever is accepted, which decodes every row.

#![no_main]

use dee_conceptual::{Commit, Conceptual, Format, Store, StoreError, Stored};
use dee_fuzz::{NOW, Sample, game, sow};
use dee_protocol::ids::Term;

/// Where a backup has the length of its rows.
const LENGTH_AT: usize = 20;

libfuzzer_sys::fuzz_target!(init: sow("store", seeds()), |bytes: &[u8]| {
    for file in [bytes, &sealed(bytes)] {
        if let Ok(stored) = Stored::read_backup(file, Format::CURRENT) {
            assert_eq!(backup(&stored), file);
        }
    }
    match replayed(bytes) {
        Ok(stored) => check_world(stored),
        Err(StoreError::Damaged(_)) => {}
        Err(other) => panic!("damage is reported as something else: {other}"),
    }
});

/// A backup of these rows, with the right header and checksum.
fn sealed(rows: &[u8]) -> Vec<u8> {
    let header = &backup(&Stored::default())[..LENGTH_AT];
    let mut file = [header, &(rows.len() as u64).to_le_bytes(), rows].concat();
    file.extend(crc32fast::hash(&file).to_le_bytes());
    file
}

fn backup(stored: &Stored) -> Vec<u8> {
    let mut file = Vec::new();
    stored.write_backup(&mut file).unwrap();
    file
}

fn replayed(entry: &[u8]) -> Result<Stored, StoreError> {
    let mut store = Store::in_memory()?;
    store.commit(&Commit::from_log(Term(0), Term(1), entry.to_vec()))?;
    store.load()
}

/// Whatever loads can be backed up, and the rules either start on it or say why not.
fn check_world(stored: Stored) {
    let file = backup(&stored);
    assert_eq!(Stored::read_backup(&file[..], Format::CURRENT).unwrap(), stored);
    assert!(Stored::read_backup(&file[..file.len() - 1], Format::CURRENT).is_err());
    if let Err(mistakes) = Conceptual::start(game(), stored, NOW, 1) {
        assert!(!mistakes.is_empty());
    }
}

fn seeds() -> Vec<Vec<u8>> {
    let (mut log, mut seeds) = (Vec::new(), Vec::new());
    for commit in Sample::play().commits {
        log.extend(commit.log_entry());
        seeds.push(log.clone());
    }
    let stored = replayed(&log).unwrap();
    let file = backup(&stored);
    let rows = file[LENGTH_AT + 8..file.len() - 4].to_vec();
    Stored::read_backup(&sealed(&rows)[..], Format::CURRENT).expect("`sealed` writes today's layout");
    assert!(Conceptual::start(game(), stored, NOW, 1).is_ok());
    seeds.extend([file, rows]);
    seeds
}
