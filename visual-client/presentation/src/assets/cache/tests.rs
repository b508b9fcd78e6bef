use super::*;
use crate::assets::memory::{MemoryBudget, Reservation};

/// A cache of texts, each of which is its own file followed by the file called `tail`, with a budget of 8 bytes.
struct Rig {
    cache: AssetCache<(String, Reservation)>,
    catalog: Arc<Catalog>,
    server: BTreeMap<Hash, Bytes>,
    budget: MemoryBudget,
}

impl Rig {
    fn new() -> Self {
        let (cache, catalog, server) = Default::default();
        Self { cache, catalog, server, budget: MemoryBudget::new(8) }
    }

    fn save(&mut self, name: &str, bytes: &'static [u8], needs: &[&str]) -> &mut Asset {
        let needs = needs.iter().map(|&name| name.into()).collect();
        let asset = Asset { hash: Hash::of(bytes), bytes: bytes.len() as u32, needs };
        self.server.insert(asset.hash, bytes.into());
        Arc::make_mut(&mut self.catalog).assets.entry(name.into()).insert_entry(asset).into_mut()
    }

    fn now(&mut self, name: &str) -> String {
        match self.cache.request(name, 0.0) {
            LoadState::Ready(text) => text.0.clone(),
            LoadState::Loading => "(coming)".into(),
            LoadState::Failed => "(broken)".into(),
        }
    }

    /// Lets one interval pass, and answers for the files that are then wanted.
    fn fetch(&mut self) -> Vec<WantedFile> {
        self.cache.update(self.cache.now + POLL_INTERVAL, &self.catalog);
        let wanted = self.cache.take_wanted();
        for &WantedFile { hash, .. } in &wanted {
            self.cache.file_arrived(hash, &self.server.get(&hash).cloned().ok_or("it has gone".into()));
        }
        wanted
    }

    fn decode(&mut self, files: AssetFiles) {
        let bytes = [&files.own[..], files.needed.get("tail").map_or(&[], |tail| tail)].concat();
        let mut reservation = self.budget.reserve();
        self.cache.finish(&files.version, || {
            reservation.grow(bytes.len())?;
            Ok((String::from_utf8(bytes).map_err(|_| AssetError::Damaged)?, reservation))
        });
    }

    fn after(&mut self, wait: Duration, name: &str) -> String {
        let end = self.cache.now + wait;
        while self.cache.now <= end {
            self.cache.request(name, 0.0);
            self.fetch();
            while let Some(files) = self.cache.poll_decodable() {
                self.decode(files);
            }
        }
        self.now(name)
    }
}

#[test]
fn an_asset_is_replaced_when_it_or_a_file_that_it_needs_changes() {
    let mut rig = Rig::new();
    rig.save("hat", b"a", &["tail"]);
    rig.save("tail", b"1", &[]);
    assert_eq!(rig.now("hat"), "(coming)");
    assert_eq!(rig.after(POLL_INTERVAL, "hat"), "a1");
    rig.save("tail", b"2", &[]);
    assert_eq!(rig.after(POLL_INTERVAL, "hat"), "a2");
    rig.save("hat", b"\xff", &[]);
    assert_eq!(rig.after(POLL_INTERVAL, "hat"), "(broken)");
    rig.save("hat", b"b", &[]);
    assert_eq!(rig.after(POLL_INTERVAL, "hat"), "b", "only the files that it lists can be read");
    assert_eq!(rig.after(POLL_INTERVAL, "../hat"), "(broken)");
    assert!(rig.cache.files.is_empty(), "no file is kept once it has been decoded");
}

#[test]
fn an_asset_that_does_not_fit_is_loaded_once_another_has_been_evicted() {
    let mut rig = Rig::new();
    rig.save("first", b"aaaaaa", &[]);
    rig.save("second", b"bbbbbb", &[]);
    assert_eq!(rig.after(POLL_INTERVAL, "first"), "aaaaaa");
    assert_eq!(rig.after(POLL_INTERVAL, "second"), "(broken)");
    assert_eq!(rig.after(EVICT_AFTER + POLL_INTERVAL, "second"), "bbbbbb");
    assert_eq!(rig.now("first"), "(coming)");
}

#[test]
fn a_version_that_changed_while_it_was_decoded_is_never_shown() {
    let mut rig = Rig::new();
    rig.save("hat", b"a", &[]);
    rig.now("hat");
    rig.fetch();
    let old = rig.cache.poll_decodable().unwrap();
    rig.save("hat", b"b", &[]);
    rig.fetch();
    rig.decode(old);
    assert_eq!(rig.now("hat"), "(coming)");
    assert_eq!(rig.after(POLL_INTERVAL, "hat"), "b");
}

#[test]
fn a_file_that_cannot_be_fetched_is_named_with_the_cause() {
    let mut rig = Rig::new();
    rig.save("hat", b"a", &["tail"]);
    rig.save("tail", b"1", &[]).hash = Hash::default();
    assert_eq!(rig.after(POLL_INTERVAL, "hat"), "(broken)");
    let [(name, error)] = &rig.cache.take_failures()[..] else { panic!("it fails once") };
    assert_eq!(format!("{name}: {error}"), r#"hat: "tail" could not be fetched: it has gone"#);
}

#[test]
fn the_nearest_are_fetched_first_and_only_as_many_as_fit_in_memory() {
    let mut rig = Rig::new();
    for (name, distance_m) in [("far", 30.0), ("near", 10.0), ("middle", 20.0)] {
        rig.save(name, name.as_bytes(), &[]).bytes = MAX_FILE_BYTES as u32 / 2;
        rig.cache.request(name, distance_m);
    }
    let distances = |wanted: Vec<WantedFile>| Vec::from_iter(wanted.iter().map(|file| file.distance_m));
    assert_eq!(distances(rig.fetch()), [10.0, 20.0]);
    assert!(rig.fetch().is_empty());
    let nearest = rig.cache.poll_decodable().unwrap();
    rig.decode(nearest);
    assert_eq!(distances(rig.fetch()), [30.0]);
}
