//! Keeps the decoded samples of each of the asset library's sounds.

use std::sync::Arc;

use anyhow::{Context, Result, anyhow};
use bevy::platform::collections::HashMap;
use bevy::prelude::*;
use dee_presentation::assets::{SoundFile, SoundId};

use super::mixer::Samples;
use crate::worker::Worker;

#[derive(Resource)]
pub(crate) struct SoundBank {
    /// A sound has no samples while it is being decoded, or if it is broken.
    sounds: HashMap<SoundId, Option<Arc<Samples>>>,
    decoder: Worker<(SoundId, SoundFile), (SoundId, Result<Samples>)>,
}

impl Default for SoundBank {
    fn default() -> Self {
        Self { sounds: default(), decoder: Worker::start(|(id, file)| (id, decode(&file))) }
    }
}

impl SoundBank {
    pub(crate) fn add(&mut self, id: SoundId, file: SoundFile) {
        self.sounds.insert(id, None);
        self.decoder.send((id, file));
    }

    pub(crate) fn remove(&mut self, id: SoundId) {
        self.sounds.remove(&id);
    }

    pub(super) fn collect_decoded(&mut self) {
        for (id, outcome) in self.decoder.finished() {
            if let Some(samples) = self.sounds.get_mut(&id) {
                *samples = outcome.inspect_err(|error| warn!("{error:#}")).ok().map(Arc::new);
            }
        }
    }

    pub(super) fn samples(&self, id: SoundId) -> Option<Arc<Samples>> {
        self.sounds.get(&id)?.clone()
    }
}

fn decode(file: &SoundFile) -> Result<Samples> {
    // The decoders are not proof against every bad file.
    let outcome = std::panic::catch_unwind(|| Samples::decode(file));
    outcome
        .unwrap_or_else(|_| Err(anyhow!("it is damaged")))
        .with_context(|| format!("{:?} cannot be used", file.name))
}
