//! Everything that is drawn or played, and the three sides that use it: the scene, the host and the renderer.

use std::mem;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use dee_model::asset::Hash;
use dee_model::catalog::{Catalog, EntityType, Shape};
use dee_model::ids::TypeId;

use super::cache::{AssetCache, LoadState, WantedFile};
use super::decode::{AssetKind, DecodeJob, Decoded, Outcome};
use super::material::Shader;
use super::memory::MemoryBudget;
use super::models::{Figure, Model};
use super::shapes::{ShapeMeshes, Shapes};
use super::sound::Sound;
use super::store::{AssetChange, AssetStore, Handle, MaterialId, Submesh};
use crate::sort;

/// The most that all models in use may unpack to, textures included.
const MAX_MODEL_BYTES: usize = 1 << 30;
/// The most that all sounds in use may unpack to: about 25 minutes.
const MAX_SOUND_BYTES: usize = 256 << 20;
/// The most warnings that wait for the host. Later ones are dropped.
const MAX_WARNINGS: usize = 256;

pub struct AssetLibrary {
    store: AssetStore,
    shapes: Shapes,
    models: AssetCache<Model>,
    sounds: AssetCache<Sound>,
    figures: AssetCache<Figure>,
    /// The interface's images and fonts, which the host decodes.
    files: AssetCache<Bytes>,
    model_budget: MemoryBudget,
    sound_budget: MemoryBudget,
    warnings: Vec<String>,
}

impl Default for AssetLibrary {
    fn default() -> Self {
        let mut store = AssetStore::default();
        Self {
            shapes: Shapes::new(&mut store),
            store,
            models: AssetCache::default(),
            sounds: AssetCache::default(),
            figures: AssetCache::default(),
            files: AssetCache::default(),
            model_budget: MemoryBudget::new(MAX_MODEL_BYTES),
            sound_budget: MemoryBudget::new(MAX_SOUND_BYTES),
            warnings: Vec::new(),
        }
    }
}

/// What the scene uses.
impl AssetLibrary {
    /// Follows the catalog and evicts what is unused. Call it once a frame, before asking for anything.
    ///
    /// It returns the names of the models that have arrived, changed or turned out to be broken.
    pub fn update(&mut self, now: Duration, catalog: &Arc<Catalog>) -> Vec<String> {
        self.models.update(now, catalog);
        self.sounds.update(now, catalog);
        self.sounds.take_changed();
        self.figures.update(now, catalog);
        self.figures.take_changed();
        self.files.update(now, catalog);
        self.files.take_changed();
        let room = MAX_WARNINGS - self.warnings.len();
        let failures = self.models.take_failures().into_iter().chain(self.sounds.take_failures());
        let failures = failures.chain(self.figures.take_failures()).chain(self.files.take_failures());
        let failures = failures.map(|(name, error)| format!("{name:?} cannot be used: {error}"));
        self.warnings.extend(failures.chain(self.shapes.take_warning()).take(room));
        self.models.take_changed()
    }

    /// Forgets the models, sounds and shapes of a world that has been left.
    pub fn clear(&mut self) {
        self.models.clear();
        self.sounds.clear();
        self.figures.clear();
        self.shapes.clear();
    }

    /// Call it every few seconds, at least, for as long as the model is needed. The nearest is fetched first.
    pub fn model(&mut self, name: &str, distance_m: f32) -> LoadState<Model> {
        self.models.request(name, distance_m)
    }

    /// Like [`Self::model`]. A sound that has changed has a new id.
    pub fn sound(&mut self, name: &str, distance_m: f32) -> LoadState<Sound> {
        self.sounds.request(name, distance_m)
    }

    /// Like [`Self::model`], for the interface, which comes before all else.
    pub(crate) fn figure(&mut self, name: &str) -> LoadState<Figure> {
        self.figures.request(name, 0.0)
    }

    /// Like [`Self::figure`].
    pub(crate) fn file(&mut self, name: &str) -> LoadState<Bytes> {
        self.files.request(name, 0.0)
    }

    pub fn is_loading_models(&self) -> bool {
        self.models.is_busy()
    }

    pub(crate) fn is_loading_for_interface(&self) -> bool {
        self.figures.is_busy() || self.files.is_busy()
    }

    /// How a type's shape is drawn, if it has one.
    pub fn shape_of_type(&mut self, id: TypeId, of: &EntityType) -> Option<Arc<ShapeMeshes>> {
        self.shapes.of_type(id, of, &mut self.store)
    }

    /// Call it when a type has changed.
    pub fn forget_type(&mut self, id: TypeId) {
        self.shapes.forget(id);
    }

    pub fn shape_of_part(&mut self, shape: &Shape) -> Arc<ShapeMeshes> {
        self.shapes.of_part(shape, false, &mut self.store)
    }

    /// A shape that is full of water.
    pub fn shape_of_pool(&mut self, shape: &Shape) -> Arc<ShapeMeshes> {
        self.shapes.of_part(shape, true, &mut self.store)
    }

    /// The one material of land, of water or of the sky.
    pub fn outdoor_material(&mut self, shader: Shader) -> Handle<MaterialId> {
        self.shapes.outdoor(shader, &mut self.store)
    }

    /// Shows a mesh's own colours, from both sides and through any fog.
    pub fn painted_sky_material(&self) -> Handle<MaterialId> {
        self.shapes.painted_sky()
    }

    /// A copy of a shape's submesh with the material for this opacity.
    pub fn faded(&mut self, submesh: Submesh, opacity: u8) -> Submesh {
        self.shapes.faded(submesh, opacity, &mut self.store)
    }

    /// Shows a mesh's own colours, in any light.
    pub fn unlit_material(&self) -> Handle<MaterialId> {
        self.shapes.unlit()
    }

    /// Draws only the far side, so that it shows round the edge of whatever is inside.
    pub fn outline_material(&self) -> Handle<MaterialId> {
        self.shapes.outline()
    }

    /// For adding meshes, materials and textures that are made in code.
    pub fn store(&mut self) -> &mut AssetStore {
        &mut self.store
    }
}

/// What a host calls in each frame.
impl AssetLibrary {
    /// The files to fetch, nearest first. A file is listed about ten times a second until it has been handed in,
    /// and may be wanted again later.
    pub fn take_wanted(&mut self) -> Vec<WantedFile> {
        let mut wanted = self.models.take_wanted();
        wanted.extend(self.sounds.take_wanted());
        wanted.extend(self.figures.take_wanted());
        wanted.extend(self.files.take_wanted());
        sort::by_rank(&mut wanted, |file| file.distance_m as f32);
        wanted
    }

    /// Hands in bytes that match their hash, or the reason that there are none. A file that is not wanted is ignored.
    pub fn file_arrived(&mut self, hash: Hash, outcome: Result<Bytes, String>) {
        self.models.file_arrived(hash, &outcome);
        self.sounds.file_arrived(hash, &outcome);
        self.figures.file_arrived(hash, &outcome);
        self.files.file_arrived(hash, &outcome);
    }

    /// The nearest model, or else sound, whose files have all come. Answer with [`Self::job_finished`].
    pub fn poll_job(&mut self) -> Option<DecodeJob> {
        while let Some(files) = self.files.poll_decodable() {
            self.files.finish(&files.version, || Ok(files.own));
        }
        if let Some(files) = self.figures.poll_decodable() {
            return Some(DecodeJob::new(AssetKind::Figure, files, self.model_budget.clone()));
        }
        if let Some(files) = self.models.poll_decodable() {
            return Some(DecodeJob::new(AssetKind::Model, files, self.model_budget.clone()));
        }
        Some(DecodeJob::new(AssetKind::Sound, self.sounds.poll_decodable()?, self.sound_budget.clone()))
    }

    pub fn job_finished(&mut self, Decoded { version, outcome }: Decoded) {
        let store = &mut self.store;
        match outcome {
            Outcome::Model(model) => self.models.finish(&version, || Ok(Model::install(*model?, store))),
            Outcome::Figure(model) => self.figures.finish(&version, || Ok(Figure::of_model(*model?))),
            Outcome::Sound(sound) => self.sounds.finish(&version, || Ok(Sound::install(sound?, store))),
        }
    }

    /// What a renderer must upload or free, in order. Take these after the frame's update, and before drawing it.
    pub fn take_changes(&mut self) -> Vec<AssetChange> {
        self.store.take_changes()
    }

    /// Sentences for a designer, on assets that cannot be used.
    pub fn take_warnings(&mut self) -> Vec<String> {
        mem::take(&mut self.warnings)
    }
}

#[cfg(test)]
mod tests {
    use dee_model::asset::Asset;

    use super::*;

    const HUNTER: &[u8] = include_bytes!("../../../../content/games/bunny-hunt/assets/hunter.glb");
    const BENCH: &[u8] = include_bytes!("../../../../content/games/bunny-hunt/assets/bench.glb");
    const SHOT: &[u8] = include_bytes!("../../../../content/games/bunny-hunt/assets/shot.wav");

    /// Acts as a host of a game whose one asset, called `thing`, has these bytes. Returns the changed models.
    fn serve(library: &mut AssetLibrary, second: u64, file: &'static [u8]) -> Vec<String> {
        let asset = Asset { hash: Hash::of(file), bytes: file.len() as u32, needs: Vec::new() };
        let catalog = Arc::new(Catalog { assets: [("thing".into(), asset)].into(), ..Catalog::default() });
        library.update(Duration::from_secs(second), &catalog);
        for wanted in library.take_wanted() {
            library.file_arrived(wanted.hash, Ok(file.into()));
        }
        while let Some(job) = library.poll_job() {
            library.job_finished(job.run());
        }
        library.update(Duration::from_secs(second), &catalog)
    }

    /// The numbers of meshes added and removed.
    fn mesh_changes(library: &mut AssetLibrary) -> (usize, usize) {
        let changes = library.take_changes();
        let added = changes.iter().filter(|change| matches!(change, AssetChange::AddMesh(..))).count();
        (added, changes.iter().filter(|change| matches!(change, AssetChange::RemoveMesh(_))).count())
    }

    #[test]
    fn a_changed_model_leaves_the_renderer_once_the_scene_has_let_go_of_it() {
        let mut library = AssetLibrary::default();
        library.model("thing", 0.0);
        assert!(library.is_loading_models());
        assert_eq!(serve(&mut library, 1, HUNTER), ["thing"]);
        let LoadState::Ready(hunter) = library.model("thing", 0.0) else { panic!("it has loaded") };
        assert!(hunter.skeleton.clip("idle").is_some() && !library.is_loading_models());
        let meshes = hunter.static_meshes.len() + hunter.posable_meshes.len();
        assert_eq!(mesh_changes(&mut library), (meshes, 0));

        assert_eq!(serve(&mut library, 2, BENCH), ["thing"]);
        assert!(matches!(mesh_changes(&mut library), (1.., 0)));
        drop(hunter);
        assert_eq!(mesh_changes(&mut library), (0, meshes));
    }

    #[test]
    fn a_file_of_the_wrong_kind_is_reported_once_and_still_serves_as_what_it_is() {
        let mut library = AssetLibrary::default();
        library.take_changes();
        library.model("thing", 0.0);
        library.sound("thing", 0.0);
        (1..3).for_each(|second| drop(serve(&mut library, second, SHOT)));
        assert!(matches!(library.model("thing", 0.0), LoadState::Failed));
        let [warning] = &library.take_warnings()[..] else { panic!("there is one warning") };
        assert!(warning.starts_with(r#""thing" cannot be used: it is not a glTF"#), "{warning}");
        let LoadState::Ready(sound) = library.sound("thing", 0.0) else { panic!("it has loaded") };
        let [AssetChange::AddSound(id, file)] = &library.take_changes()[..] else { panic!("it is added") };
        assert_eq!((*id, &file.bytes[..], sound.seconds()), (sound.id(), SHOT, 0.4));
    }
}
