//! What a replica fetches: the assets that its user requests, and the colliders of the entities in view.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::Arc;

use bytes::Bytes;
use dee_client_protocol::download::{Chunk, Fetch};
use dee_model::asset::Hash;
use dee_model::catalog::Catalog;
use dee_model::ids::EntityId;
use dee_model::mesh::{Mesh, Triangles};
use dee_model::space::Vector;
use dee_model::time::Time;

use crate::decoder::decode;
use crate::downloads::{DownloadError, Downloads, Outcome, Progress};
use crate::scene::Scene;

/// Subtracted from a collider's distance, so that it is fetched before any model. Walking is predicted only among
/// colliders that have arrived.
const COLLIDER_PRIORITY_M: f64 = 1e6;
/// The most that one game's colliders may take in a client, encoded.
const MAX_COLLIDER_BYTES: u64 = 256 << 20;

/// Work for the owner of a replica's disk cache.
#[derive(Debug)]
pub enum CacheRequest {
    /// Look up this collider, and answer with [`Replica::cache_loaded`](crate::Replica::cache_loaded).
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
        match (found, self.requested.get(&hash)) {
            (Some(bytes), Some(_)) => self.collider_arrived(scene, hash, bytes),
            (None, Some(&(length, distance_m))) => {
                self.fetch(scene, hash, length, distance_m - COLLIDER_PRIORITY_M)
            }
            (_, None) => {}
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
        let Self { downloads, requested, colliders, .. } = self;
        let meshes = BTreeSet::from_iter(catalog.meshes().map(|mesh| mesh.hash));
        let assets = BTreeSet::from_iter(catalog.assets.values().map(|asset| asset.hash));
        downloads.retain(|hash| meshes.contains(&hash) || assets.contains(&hash));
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
            match &mut self.cache_requests {
                Some(requests) => requests.push_back(CacheRequest::Load(hash)),
                None => self.cache_loaded(scene, hash, None),
            }
        }
    }

    fn finish(&mut self, scene: &mut Scene, (hash, outcome): Outcome) {
        if let (Ok(bytes), true) = (&outcome, self.requested.contains_key(&hash)) {
            self.collider_arrived(scene, hash, bytes);
        }
        if let Some(requests) = &mut self.cache_requests {
            requests.push_back(CacheRequest::Store(hash, outcome));
        }
    }

    /// A malformed collider stays absent, so near it the avatar moves only as the server says.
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
