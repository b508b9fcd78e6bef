//! Reads each input as a backup file, as the rows inside one whose checksum is right, and as an entry in a
//! store's log. The rules are then started on whatever is accepted, which decodes every row.

#![no_main]

use dee_conceptual::Conceptual;
use dee_fuzz::{NOW, Sample, game, sow};
use dee_model::ids::Term;
use dee_store::{Commit, STORE_FORMAT, Store, StoreError, check_backup};

const HEADER_BYTES: usize = 28;

libfuzzer_sys::fuzz_target!(init: sow("store", seeds()), |bytes: &[u8]| {
    let current = sealed(STORE_FORMAT, bytes);
    if check_backup(&current[..]).is_ok() && !bytes.is_empty() {
        assert_eq!(backup(&mut Store::from_backup(&current[..]).unwrap()).unwrap(), current);
    }
    for file in [bytes, &sealed(STORE_FORMAT - 1, bytes)] {
        _ = Store::from_backup(file).map(check_world);
    }
    check_world(replayed(bytes));
});

/// A backup of these rows, with the right header and checksum.
fn sealed(format: u32, rows: &[u8]) -> Vec<u8> {
    let (term, length) = (1u64.to_le_bytes(), (rows.len() as u64).to_le_bytes());
    let mut file = [dee_store::BACKUP_MAGIC, &format.to_le_bytes(), &term, &length, rows].concat();
    file.extend(crc32fast::hash(&file).to_le_bytes());
    file
}

fn backup(store: &mut Store) -> Result<Vec<u8>, StoreError> {
    let mut file = Vec::new();
    store.back_up(&mut file)?;
    Ok(file)
}

fn replayed(entry: &[u8]) -> Store {
    let mut store = Store::in_memory().unwrap();
    store.commit(&Commit::from_log(Term(0), Term(1), entry.to_vec())).unwrap();
    store
}

/// A store is damaged or can be backed up, and the rules either start on it or say why not.
fn check_world(mut store: Store) {
    let (file, stored) = match backup(&mut store).and_then(|file| Ok((file, store.load()?))) {
        Ok(world) => world,
        Err(StoreError::Damaged(_) | StoreError::Empty) => return,
        Err(other) => panic!("damage is reported as something else: {other}"),
    };
    assert_eq!(Store::from_backup(&file[..]).unwrap().load().unwrap(), stored);
    assert!(check_backup(&file[..file.len() - 1]).is_err());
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
    let mut store = replayed(&log);
    let file = backup(&mut store).unwrap();
    let rows = file[HEADER_BYTES..file.len() - 4].to_vec();
    check_backup(&sealed(STORE_FORMAT, &rows)[..]).expect("`sealed` writes today's layout");
    assert!(Conceptual::start(game(), store.load().unwrap(), NOW, 1).is_ok());
    seeds.extend([file, rows]);
    seeds
}
