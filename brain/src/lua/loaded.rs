//! The brains that are loaded now.

use dee_model::brains::BrainFiles;

use super::library::{BrainError, BrainLibrary};

#[derive(Default)]
pub(crate) struct LoadedBrains {
    library: Option<BrainLibrary>,
    files: BrainFiles,
    generation: u64,
}

impl LoadedBrains {
    /// Replaces the brains, unless they are the same or cannot be loaded.
    pub(crate) fn load(&mut self, files: &BrainFiles, seed: u64, for_bots: bool) -> Result<(), BrainError> {
        if self.library.is_none() || self.files != *files {
            self.library = Some(BrainLibrary::load(files, seed, for_bots)?);
            (self.files, self.generation) = (files.clone(), self.generation + 1);
        }
        Ok(())
    }

    pub(crate) fn library(&self) -> Option<&BrainLibrary> {
        self.library.as_ref()
    }

    /// Counts loads, so that an agent can tell that its own library has been replaced.
    pub(crate) fn generation(&self) -> u64 {
        self.generation
    }
}
