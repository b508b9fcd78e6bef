//! The slow part of loading an asset, which a host can run on any thread.

use std::panic::{self, AssertUnwindSafe};

use super::cache::{AssetFiles, Version};
use super::error::AssetError;
use super::memory::MemoryBudget;
use super::mesh::Mesh;
use super::models::{self, ImportedModel};
use super::sound::{self, ImportedSound};
use super::texture::Texture;

/// A renderer's own slow work on a model, which is best done with the rest of the job.
pub trait Preparer {
    /// May decode the pixels. An error, which gives the cause, makes the model broken.
    fn prepare_texture(&self, _texture: &mut Texture) -> Result<(), String> {
        Ok(())
    }

    /// May add tangents to a mesh whose material has a normal map on the first or second coordinates.
    fn prepare_normal_mapped(&self, _mesh: &mut Mesh, _on_second_uvs: bool) {}
}

/// Leaves everything as the file has it.
pub(super) struct Unprepared;

impl Preparer for Unprepared {}

#[derive(Clone, Copy)]
pub(super) enum AssetKind {
    Model,
    Figure,
    Sound,
}

pub struct DecodeJob {
    kind: AssetKind,
    files: AssetFiles,
    budget: MemoryBudget,
}

/// The result of a [`DecodeJob`].
pub struct Decoded {
    pub(super) version: Version,
    pub(super) outcome: Outcome,
}

pub(super) enum Outcome {
    Model(Result<Box<ImportedModel>, AssetError>),
    Figure(Result<Box<ImportedModel>, AssetError>),
    Sound(Result<ImportedSound, AssetError>),
}

impl DecodeJob {
    pub(super) fn new(kind: AssetKind, files: AssetFiles, budget: MemoryBudget) -> Self {
        Self { kind, files, budget }
    }

    /// The size of its files, from which a host that runs jobs between frames can tell how many to run.
    pub fn file_bytes(&self) -> usize {
        self.files.total_bytes()
    }

    /// Leaves images encoded.
    pub fn run(self) -> Decoded {
        self.run_with(&Unprepared)
    }

    pub fn run_with(self, preparer: &dyn Preparer) -> Decoded {
        let Self { kind, files, budget } = self;
        let (name, bytes, reservation) = (&files.version.name, &files.own, budget.reserve());
        let outcome = match kind {
            AssetKind::Model | AssetKind::Figure => {
                let lookup = |name: &str| files.needed.get(name).cloned();
                let import = || models::import(name, bytes, &lookup, reservation, preparer).map(Box::new);
                // The decoders of images are not proof against every bad file.
                let model = panic::catch_unwind(AssertUnwindSafe(import)).unwrap_or(Err(AssetError::Damaged));
                if matches!(kind, AssetKind::Model) { Outcome::Model(model) } else { Outcome::Figure(model) }
            }
            AssetKind::Sound => Outcome::Sound(sound::import(name, bytes, reservation)),
        };
        Decoded { version: files.version, outcome }
    }
}
