//! What a replica fetches: the assets that its user wants, and the colliders of what is in view.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::Arc;

use bytes::Bytes;
use dee_client_protocol::download::Chunk;
use dee_model::asset::Hash;
use dee_model::catalog::Catalog;
use dee_model::ids::EntityId;
use dee_model::mesh::{Mesh, Triangles};
use dee_model::time::Time;
use dee_model::wire;

use crate::Replica;
use crate::collision::Solids;
use crate::downloads::{Downloads, Outcome, Progress};

/// Colliders come before any look, since walking is predicted only among those that have arrived.
const COLLIDERS_AHEAD_M: f64 = 1e6;
/// The most that one game's colliders may take in a client, encoded.
const MAX_COLLIDER_BYTES: u64 = 256 << 20;

/// Work for whoever keeps a replica's cache.
#[derive(Debug)]
pub enum CacheRequest {
    /// Look for this collider, and say what was found with [`Replica::supply`].
    Load(Hash),
    /// This has arrived and matches its hash, or cannot be had for this reason.
    Store(Hash, Result<Bytes, String>),
}

#[derive(Debug, Default)]
pub(crate) struct Fetching {
    pub(crate) downloads: Downloads,
    /// Every collider that has been asked for, with its length and how near it was.
    asked: BTreeMap<Hash, (u32, f64)>,
    colliders: BTreeMap<Hash, Arc<Triangles>>,
    /// Present if someone keeps a cache.
    errands: Option<VecDeque<CacheRequest>>,
}

impl Replica {
    /// From now on, [`Self::poll_cache_request`] must be called: colliders are looked for in a cache first.
    pub fn use_cache(&mut self) {
        self.fetching.errands.get_or_insert_default();
    }

    /// The next thing for the cache's keeper to do.
    pub fn poll_cache_request(&mut self) -> Option<CacheRequest> {
        self.fetching.errands.as_mut()?.pop_front()
    }

    /// Answers an [`CacheRequest::Load`]. The bytes must match the hash.
    pub fn supply(&mut self, hash: Hash, found: Option<&[u8]>) {
        match (found, self.fetching.asked.get(&hash)) {
            (Some(bytes), Some(_)) => self.collider_arrived(hash, bytes),
            (None, Some(&(length, distance_m))) => self.fetch(hash, length, distance_m - COLLIDERS_AHEAD_M),
            (_, None) => {}
        }
    }

    /// Fetches an asset, or changes how near it is. It comes as an [`CacheRequest::Store`].
    pub fn fetch(&mut self, hash: Hash, length: u32, distance_m: f64) {
        if let Some(outcome) = self.fetching.downloads.want(hash, length, distance_m) {
            self.fetched(outcome);
        }
    }

    /// How far fetching has got.
    pub fn progress(&self) -> Progress {
        self.fetching.downloads.progress()
    }

    /// Whether a collider of something that has been in view has yet to arrive.
    pub fn awaits_colliders(&self) -> bool {
        self.fetching.asked.len() > self.fetching.colliders.len()
    }

    pub(crate) fn chunk_arrived(&mut self, now: Time, chunk: &Chunk) {
        if let Some(outcome) = self.fetching.downloads.arrived(now, chunk) {
            self.fetched(outcome);
        }
    }

    fn fetched(&mut self, (hash, outcome): Outcome) {
        if let (Ok(bytes), true) = (&outcome, self.fetching.asked.contains_key(&hash)) {
            self.collider_arrived(hash, bytes);
        }
        self.fetching
            .errands
            .iter_mut()
            .for_each(|queue| queue.push_back(CacheRequest::Store(hash, outcome.clone())));
    }

    /// A collider that makes no sense stays absent, and the zone's word is taken near it.
    fn collider_arrived(&mut self, hash: Hash, bytes: &[u8]) {
        let Some(triangles) = wire::decode::<Triangles>(bytes).ok().filter(is_sound).map(Arc::new) else {
            return;
        };
        let meshes = Arc::make_mut(&mut self.catalog).meshes_mut();
        meshes.filter(|mesh| mesh.hash == hash).for_each(|mesh| mesh.triangles = Some(triangles.clone()));
        self.fetching.colliders.insert(hash, triangles);
        self.solids = Solids::of(&self.view, &self.catalog, self.avatar);
    }

    /// Takes a new catalog, with the colliders that are here already.
    pub(crate) fn set_catalog(&mut self, mut catalog: Arc<Catalog>) {
        let Fetching { downloads, asked, colliders, .. } = &mut self.fetching;
        let meshes = BTreeSet::from_iter(catalog.meshes().map(|mesh| mesh.hash));
        let assets = BTreeSet::from_iter(catalog.assets.values().map(|asset| asset.hash));
        downloads.retain(|hash| meshes.contains(&hash) || assets.contains(&hash));
        asked.retain(|hash, _| meshes.contains(hash));
        colliders.retain(|hash, _| meshes.contains(hash));
        if !meshes.is_empty() {
            Arc::make_mut(&mut catalog)
                .meshes_mut()
                .for_each(|it| it.triangles = colliders.get(&it.hash).cloned());
        }
        self.catalog = catalog;
        self.solids = Solids::of(&self.view, &self.catalog, self.avatar);
        Vec::from_iter(self.view.entities.keys().copied()).into_iter().for_each(|id| self.need_colliders(id));
    }

    pub(crate) fn need_colliders(&mut self, id: EntityId) {
        let catalog = self.catalog.clone();
        let Some(entity) = self.view.entities.get(&id) else { return };
        let Some(dynamic) = catalog.types.get(&entity.entity_type).and_then(|it| it.dynamic.as_ref()) else {
            return;
        };
        let (pose, here) = (entity.motion().pose, self.walker().map(|walker| walker.position));
        for mesh @ &Mesh { hash, bytes, .. } in dynamic.shape.meshes() {
            let Fetching { asked, errands, .. } = &mut self.fetching;
            let too_much = || asked.values().map(|it| u64::from(it.0)).sum::<u64>() > MAX_COLLIDER_BYTES;
            if asked.contains_key(&hash) || too_much() {
                continue;
            }
            let distance_m = here.map_or(0.0, |here| mesh.bounds(&pose).distance_squared(here).sqrt());
            asked.insert(hash, (bytes, distance_m));
            match errands {
                Some(errands) => errands.push_back(CacheRequest::Load(hash)),
                None => self.supply(hash, None),
            }
        }
    }
}

fn is_sound(Triangles { vertices, indices }: &Triangles) -> bool {
    vertices.as_flattened().iter().all(|coordinate| coordinate.is_finite())
        && indices.as_flattened().iter().all(|&corner| (corner as usize) < vertices.len())
}
