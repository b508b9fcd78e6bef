//! What a replica fetches: the assets that its user requests, the colliders of the entities in view, and the
//! raster tiles of the land around the avatar.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::Arc;

use bytes::Bytes;
use dee_client_protocol::download::{Chunk, Fetch};
use dee_model::asset::Hash;
use dee_model::catalog::Catalog;
use dee_model::ids::EntityId;
use dee_model::mesh::{Mesh, Triangles};
use dee_model::space::Vector;
use dee_model::terrain::{DRAW_DISTANCE_M, RASTER_TILE_SIDE, RasterTile};
use dee_model::time::Time;

use crate::decoder::decode;
use crate::downloads::{DownloadError, Downloads, Outcome, Progress};
use crate::scene::Scene;

/// Subtracted from a collider's distance, so that it is fetched before any model. Walking is predicted only among
/// colliders that have arrived.
const COLLIDER_PRIORITY_M: f64 = 1e6;
/// The most that one game's colliders may take in a client, encoded.
const MAX_COLLIDER_BYTES: u64 = 256 << 20;
/// A tile that is this near to the avatar is fetched as a collider is. Further ones take turns with models.
const WALKABLE_TILE_M: f64 = 128.0;
/// How far the avatar goes before the tiles around it are looked at again.
const SURVEY_STEP_M: f64 = 32.0;

/// Work for the owner of a replica's disk cache.
#[derive(Debug)]
pub enum CacheRequest {
    /// Look up this collider or tile, and answer with [`Replica::cache_loaded`](crate::Replica::cache_loaded).
    Load(Hash),
    /// A download has ended. Its bytes match the hash.
    Store(Hash, Result<Bytes, DownloadError>),
}

#[derive(Debug, Default)]
pub(crate) struct Fetcher {
    downloads: Downloads,
    /// Every collider that has been requested, with its length in bytes and its distance in metres at the time.
    requested: BTreeMap<Hash, (u32, f64)>,
    colliders: BTreeMap<Hash, Arc<Triangles>>,
    /// Each tile that has been requested and has not arrived, with its length in bytes and its priority.
    awaited_tiles: BTreeMap<Hash, (u32, f64)>,
    /// Where the avatar was when tiles were last requested for the present terrain.
    surveyed_at: Option<Vector>,
    /// `None` if there is no cache.
    cache_requests: Option<VecDeque<CacheRequest>>,
}

impl Fetcher {
    pub(crate) fn use_cache(&mut self) {
        self.cache_requests.get_or_insert_default();
    }

    pub(crate) fn poll_cache_request(&mut self) -> Option<CacheRequest> {
        self.cache_requests.as_mut()?.pop_front()
    }

    pub(crate) fn poll_fetch(&mut self, now: Time) -> Option<Fetch> {
        self.downloads.poll(now)
    }

    pub(crate) fn progress(&self) -> Progress {
        self.downloads.progress()
    }

    pub(crate) fn awaits_colliders(&self) -> bool {
        self.requested.len() > self.colliders.len()
    }

    pub(crate) fn reconnected(&mut self) {
        self.downloads.reconnected();
    }

    pub(crate) fn cache_loaded(&mut self, scene: &mut Scene, hash: Hash, found: Option<&[u8]>) {
        let collider =
            self.requested.get(&hash).map(|&(length, metres)| (length, metres - COLLIDER_PRIORITY_M));
        match (found, collider.or(self.awaited_tiles.get(&hash).copied())) {
            (Some(bytes), _) => self.arrived(scene, hash, bytes),
            (None, Some((length, priority_m))) => self.fetch(scene, hash, length, priority_m),
            (None, None) => {}
        }
    }

    pub(crate) fn fetch(&mut self, scene: &mut Scene, hash: Hash, length: u32, distance_m: f64) {
        if let Some(outcome) = self.downloads.request(hash, length, distance_m) {
            self.finish(scene, outcome);
        }
    }

    pub(crate) fn chunk_arrived(&mut self, scene: &mut Scene, now: Time, chunk: &Chunk) {
        if let Some(outcome) = self.downloads.arrived(now, chunk) {
            self.finish(scene, outcome);
        }
    }

    /// Gives the scene a new catalog with the colliders that have already arrived, and requests the rest.
    pub(crate) fn install_catalog(
        &mut self,
        scene: &mut Scene,
        mut catalog: Arc<Catalog>,
        avatar_at: Option<Vector>,
    ) {
        self.terrain_changed();
        let Self { downloads, requested, colliders, awaited_tiles, .. } = self;
        let meshes = BTreeSet::from_iter(catalog.meshes().map(|mesh| mesh.hash));
        let tiles = catalog.rasters().flat_map(|raster| &raster.tiles).map(|tile| tile.hash);
        let assets = BTreeSet::from_iter(catalog.assets.values().map(|asset| asset.hash).chain(tiles));
        downloads.retain(|hash| meshes.contains(&hash) || assets.contains(&hash));
        awaited_tiles.retain(|hash, _| assets.contains(hash));
        requested.retain(|hash, _| meshes.contains(hash));
        colliders.retain(|hash, _| meshes.contains(hash));
        if !meshes.is_empty() {
            Arc::make_mut(&mut catalog)
                .meshes_mut()
                .for_each(|it| it.triangles = colliders.get(&it.hash).cloned());
        }
        scene.set_catalog(catalog);
        for id in Vec::from_iter(scene.view().iter().map(|(id, _)| id)) {
            self.request_colliders(scene, id, avatar_at);
        }
    }

    pub(crate) fn request_colliders(&mut self, scene: &mut Scene, id: EntityId, avatar_at: Option<Vector>) {
        let catalog = scene.catalog().clone();
        let Some(entity) = scene.entity(id) else { return };
        let Some(dynamic) = catalog.types.get(&entity.entity_type).and_then(|it| it.dynamic.as_ref()) else {
            return;
        };
        let pose = entity.motion().pose;
        for mesh @ &Mesh { hash, bytes, .. } in dynamic.shape.meshes() {
            let is_full =
                || self.requested.values().map(|it| u64::from(it.0)).sum::<u64>() > MAX_COLLIDER_BYTES;
            if self.requested.contains_key(&hash) || is_full() {
                continue;
            }
            let distance_m = avatar_at.map_or(0.0, |at| mesh.bounds(&pose).distance_squared(at).sqrt());
            self.requested.insert(hash, (bytes, distance_m));
            self.look_up(scene, hash);
        }
    }

    /// The avatar may have other land around it now.
    pub(crate) fn terrain_changed(&mut self) {
        self.surveyed_at = None;
    }

    /// Requests the missing tiles within sight of the avatar, and puts those that are awaited in order again.
    pub(crate) fn request_tiles(&mut self, scene: &mut Scene, avatar_at: Vector) {
        if self.surveyed_at.is_some_and(|at| (at - avatar_at).norm() < SURVEY_STEP_M) {
            return;
        }
        self.surveyed_at = Some(avatar_at);
        let Some(terrain) = scene.landscape().land().map(|land| land.terrain().clone()) else { return };
        // Tiles that are alike have one hash, and the nearest of them counts.
        let mut wanted = BTreeMap::<Hash, (u32, f64)>::new();
        for raster in terrain.rasters() {
            for (index, tile) in raster.tiles.iter().enumerate().filter(|(_, tile)| tile.pixels.is_none()) {
                let metres = raster.tile_bounds(index).distance_squared(avatar_at).sqrt();
                let priority_m = if metres < WALKABLE_TILE_M { metres - COLLIDER_PRIORITY_M } else { metres };
                if priority_m < wanted.get(&tile.hash).map_or(DRAW_DISTANCE_M + WALKABLE_TILE_M, |it| it.1) {
                    wanted.insert(tile.hash, (tile.bytes, priority_m));
                }
            }
        }
        for (&hash, &(length, priority_m)) in &wanted {
            match self.awaited_tiles.insert(hash, (length, priority_m)) {
                Some(_) => self.downloads.set_distance(hash, priority_m),
                None => self.look_up(scene, hash),
            }
        }
    }

    fn look_up(&mut self, scene: &mut Scene, hash: Hash) {
        match &mut self.cache_requests {
            Some(requests) => requests.push_back(CacheRequest::Load(hash)),
            None => self.cache_loaded(scene, hash, None),
        }
    }

    fn finish(&mut self, scene: &mut Scene, (hash, outcome): Outcome) {
        if let Ok(bytes) = &outcome {
            self.arrived(scene, hash, bytes);
        }
        if let Some(requests) = &mut self.cache_requests {
            requests.push_back(CacheRequest::Store(hash, outcome));
        }
    }

    /// A malformed collider or tile stays absent, so near it the avatar moves only as the server says.
    fn arrived(&mut self, scene: &mut Scene, hash: Hash, bytes: &[u8]) {
        if self.requested.contains_key(&hash) {
            self.collider_arrived(scene, hash, bytes);
        } else if self.awaited_tiles.contains_key(&hash)
            && let Ok(residuals) = decode::<Vec<i16>>(bytes)
            && residuals.len() <= RASTER_TILE_SIDE.pow(2) as usize
        {
            self.awaited_tiles.remove(&hash);
            scene.change_landscape(|landscape| landscape.set_tile(hash, RasterTile::pixels_from(&residuals)));
        }
    }

    fn collider_arrived(&mut self, scene: &mut Scene, hash: Hash, bytes: &[u8]) {
        let Some(triangles) = decode::<Triangles>(bytes).ok().filter(is_valid).map(Arc::new) else {
            return;
        };
        scene.set_collider(hash, &triangles);
        self.colliders.insert(hash, triangles);
    }
}

fn is_valid(Triangles { vertices, indices }: &Triangles) -> bool {
    vertices.as_flattened().iter().all(|coordinate| coordinate.is_finite())
        && indices.as_flattened().iter().all(|&corner| (corner as usize) < vertices.len())
}
