//! Keeping assets on disk.

use bytes::Bytes;
use dee_connection::DiskCache;
use dee_model::asset::Hash;

fn asset(fill: u8, length: usize) -> (Hash, Bytes) {
    let bytes = Bytes::from(vec![fill; length]);
    (Hash::of(&bytes), bytes)
}

#[test]
fn a_damaged_file_in_the_cache_counts_as_missing() {
    let (folder, (hash, bytes)) = (tempfile::tempdir().unwrap(), asset(1, 100));
    let mut cache = DiskCache::open(folder.path()).unwrap();
    cache.write(hash, &bytes).unwrap();
    assert_eq!(cache.path(hash).parent(), Some(folder.path()));
    assert_eq!(cache.read(hash).unwrap(), bytes);
    std::fs::write(cache.path(hash), &bytes[1..]).unwrap();
    assert_eq!(cache.read(hash), None);
}

#[test]
fn a_server_cannot_fill_the_disk_and_trimming_spares_other_files() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("notes.txt"), [0; 5000]).unwrap();
    let mut cache = DiskCache::with_limit(folder.path(), 4000).unwrap();
    let assets = Vec::from_iter((0..20).map(|fill| asset(fill, 1000)));
    assets.iter().for_each(|(hash, bytes)| cache.write(*hash, bytes).unwrap());
    assert!(assets.iter().filter(|(hash, _)| cache.read(*hash).is_some()).count() <= 4);
    assert!(cache.read(assets[19].0).is_some() && folder.path().join("notes.txt").exists());
}
