//! Brings the asset library its files, runs its decode jobs, and passes what it makes to the renderer and the mixer.

use std::path::PathBuf;

use bevy::platform::collections::HashSet;
use bevy::prelude::*;
use dee_connection::AssetState;
use dee_model::asset::{Asset, Hash};
use dee_presentation::assets::{AssetChange, DecodeJob, Decoded, WantedFile};

use crate::host::{ActiveConnection, Presenter};
use crate::render::{GpuPreparer, Uploader};
use crate::schedule::FrameStage;
use crate::sound::SoundBank;
use crate::ui::Login;
use crate::worker::Worker;

type ReadFile = (Hash, std::io::Result<Vec<u8>>);

#[derive(Resource)]
struct AssetLoader {
    reader: Worker<(Hash, PathBuf), ReadFile>,
    reading: HashSet<Hash>,
    decoder: Worker<DecodeJob, Decoded>,
}

pub(crate) fn plugin(app: &mut App) {
    app.insert_resource(AssetLoader {
        reader: Worker::start(|(hash, path)| (hash, std::fs::read(path))),
        reading: default(),
        decoder: Worker::start(|job| job.run_with(&GpuPreparer)),
    });
    app.add_systems(Update, receive.in_set(FrameStage::Input))
        .add_systems(Update, (request, deliver).after(FrameStage::Present).before(FrameStage::Draw));
}

fn receive(mut presenter: ResMut<Presenter>, loader: ResMut<AssetLoader>) {
    let (library, AssetLoader { reader, reading, decoder }) = (presenter.assets_mut(), loader.into_inner());
    for (hash, outcome) in reader.finished() {
        reading.remove(&hash);
        let unreadable = |error| format!("it cannot be read from the cache: {error}");
        library.file_arrived(hash, outcome.map(Into::into).map_err(unreadable));
    }
    while let Some(job) = library.poll_job() {
        decoder.send(job);
    }
    decoder.finished().for_each(|decoded| library.job_finished(decoded));
}

fn request(
    mut presenter: ResMut<Presenter>,
    mut loader: ResMut<AssetLoader>,
    (connection, login): (Option<Res<ActiveConnection>>, Res<Login>),
) {
    let library = presenter.assets_mut();
    for WantedFile { hash, bytes, distance_m } in library.take_wanted() {
        let state = match connection.as_ref().and_then(|connection| connection.assets()) {
            Some(downloads) => downloads.request(&Asset { hash, bytes, needs: Vec::new() }, distance_m),
            None => login.title_file(hash).map_or(AssetState::Fetching, AssetState::Ready),
        };
        match state {
            AssetState::Ready(path) if loader.reading.insert(hash) => loader.reader.send((hash, path)),
            AssetState::Failed(cause) => library.file_arrived(hash, Err(cause.to_string())),
            AssetState::Ready(_) | AssetState::Fetching => {}
        }
    }
}

fn deliver(mut presenter: ResMut<Presenter>, mut uploader: Uploader, mut sounds: ResMut<SoundBank>) {
    let library = presenter.assets_mut();
    library.take_warnings().iter().for_each(|warning| warn!("{warning}"));
    for change in library.take_changes() {
        match change {
            AssetChange::AddMesh(id, mesh) => uploader.add_mesh(id, *mesh),
            AssetChange::AddMaterial(id, material) => uploader.add_material(id, &material),
            AssetChange::AddTexture(id, texture) => uploader.add_texture(id, texture),
            AssetChange::AddSound(id, file) => sounds.add(id, file),
            AssetChange::RemoveMesh(id) => uploader.remove_mesh(id),
            AssetChange::RemoveMaterial(id) => uploader.remove_material(id),
            AssetChange::RemoveTexture(id) => uploader.remove_texture(id),
            AssetChange::RemoveSound(id) => sounds.remove(id),
        }
    }
}
