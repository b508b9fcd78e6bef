//! Assets, colliders and rasters' tiles, each fetched once from the rules and kept for every client that asks.

use std::collections::BTreeMap;
use std::sync::Arc;

use bytes::Bytes;
use dee_client_protocol::download::Fetch;
use dee_cluster_protocol::message::ToConceptual;
use dee_cluster_protocol::role::Outbox;
use dee_model::asset::{Hash, MAX_ASSET_BYTES};
use dee_model::catalog::Catalog;
use dee_model::ids::NodeId;
use dee_model::mesh::Mesh;
use dee_model::terrain::RasterTile;
use dee_model::time::Tick;
use dee_model::wire;

/// Past this, the least recently used asset is dropped, and fetched again if it is wanted.
const MAX_CACHE_BYTES: u64 = 256 << 20;
/// What the rules may have been asked for and not yet have sent. Past it, further assets wait.
const MAX_REQUESTED_BYTES: u64 = MAX_ASSET_BYTES as u64;

#[derive(Debug)]
enum AssetSource {
    Rules,
    Requested,
    /// It is a collider, whose triangles came in the catalog.
    Collider(Mesh),
    /// It is a tile of a heightmap or a material map, whose pixels came in the catalog.
    Tile(Option<Arc<[u16]>>),
}

#[derive(Debug)]
struct CacheEntry {
    length: u32,
    source: AssetSource,
    /// Its bytes, and when they were last used. They are empty if the rules no longer have them.
    cached: Option<(Bytes, Tick)>,
}

#[derive(Debug, Default)]
pub(crate) struct AssetCache {
    entries: BTreeMap<Hash, CacheEntry>,
    cached_bytes: u64,
    requested_bytes: u64,
}

impl AssetCache {
    /// An asset's length in bytes, if the catalog has it.
    pub(crate) fn length(&self, hash: Hash) -> Option<u32> {
        self.entries.get(&hash).map(|entry| entry.length)
    }

    pub(crate) fn set_catalog(&mut self, catalog: &Catalog) {
        let mut before = std::mem::take(&mut self.entries);
        let files = catalog.assets.values().map(|asset| (asset.hash, asset.bytes, AssetSource::Rules));
        let colliders =
            catalog.meshes().map(|mesh| (mesh.hash, mesh.bytes, AssetSource::Collider(mesh.clone())));
        let tiles = catalog.rasters().flat_map(|raster| &raster.tiles);
        let tiles = tiles.map(|tile| (tile.hash, tile.bytes, AssetSource::Tile(tile.pixels.clone())));
        for (hash, length, source) in files.chain(colliders).chain(tiles) {
            let cached =
                before.remove(&hash).and_then(|old| old.cached).filter(|(bytes, _)| !bytes.is_empty());
            self.entries.entry(hash).or_insert(CacheEntry { length, source, cached });
        }
        let cached = self.entries.values().filter_map(|entry| entry.cached.as_ref());
        self.cached_bytes = cached.map(|(bytes, _)| bytes.len() as u64).sum();
        self.requested_bytes = 0;
    }

    /// The rules have gone, and will not answer.
    pub(crate) fn forget_requests(&mut self) {
        let requested =
            self.entries.values_mut().filter(|entry| matches!(entry.source, AssetSource::Requested));
        requested.for_each(|entry| entry.source = AssetSource::Rules);
        self.requested_bytes = 0;
    }

    pub(crate) fn store(&mut self, tick: Tick, hash: Hash, bytes: Bytes) {
        let Some(entry) = self.entries.get_mut(&hash).filter(|entry| entry.cached.is_none()) else {
            return;
        };
        if matches!(entry.source, AssetSource::Requested) {
            entry.source = AssetSource::Rules;
            self.requested_bytes -= u64::from(entry.length);
        }
        self.cached_bytes += bytes.len() as u64;
        entry.cached = Some((bytes, tick + 1));
        while self.cached_bytes > MAX_CACHE_BYTES {
            let cached = self.entries.values_mut().map(|entry| &mut entry.cached).filter(|it| it.is_some());
            let stalest = cached.min_by_key(|cached| cached.as_ref().map(|(_, used)| *used));
            self.cached_bytes -= stalest.and_then(Option::take).expect("bytes are cached").0.len() as u64;
        }
    }

    /// The bytes that answer a fetch, or nothing until the rules have sent them.
    pub(crate) fn read(
        &mut self,
        tick: Tick,
        fetch: Fetch,
        rules: Option<NodeId>,
        out: &mut Outbox,
    ) -> Option<Bytes> {
        let Some(entry) = self.entries.get_mut(&fetch.hash) else { return Some(Bytes::new()) };
        match (&mut entry.cached, &entry.source, rules) {
            (Some((bytes, used)), ..) => {
                *used = tick;
                let within = |offset: u32| bytes.len().min(offset as usize);
                return Some(
                    bytes.slice(within(fetch.offset)..within(fetch.offset.saturating_add(fetch.bytes))),
                );
            }
            (None, AssetSource::Collider(mesh), _) => {
                let bytes = mesh.triangles.as_ref().map(wire::encode).unwrap_or_default();
                self.store(tick, fetch.hash, bytes);
            }
            (None, AssetSource::Tile(pixels), _) => {
                let bytes = pixels.as_deref().map(RasterTile::encode).unwrap_or_default();
                self.store(tick, fetch.hash, bytes);
            }
            (None, AssetSource::Rules, Some(rules)) if self.requested_bytes < MAX_REQUESTED_BYTES => {
                entry.source = AssetSource::Requested;
                self.requested_bytes += u64::from(entry.length);
                out.send(rules, ToConceptual::Asset(fetch.hash));
            }
            _ => {}
        }
        None
    }
}
