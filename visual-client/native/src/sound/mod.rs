//! Decides what is heard in each frame: the world's music, and entities' sounds from where they are.

mod mixer;
mod output;

use std::hash::BuildHasher;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result};
use bevy::platform::hash::FixedHasher;
use bevy::prelude::*;
use dee_model::catalog::Catalog;
use dee_model::ids::EntityId;
use dee_model::space::Vector;

use self::mixer::{MAX_VOICES, Samples, VoiceRequest};
use self::output::{Recording, SharedMixer};
use crate::asset_cache::{AssetCache, LoadState};
use crate::frame::{ActiveConnection, Frame, narrow};
use crate::schedule::FrameStage;
use crate::settings::Settings;
use crate::shutdown::Shutdown;

/// The most that all sounds in use may unpack to: about 25 minutes.
const MAX_SOUND_BYTES: usize = 256 << 20;
/// Sounds up to this size are fetched before they are played, since they would be over before they had come.
const SHORT_SOUND_BYTES: u32 = 128 << 10;
/// The most of those.
const MAX_SHORT_SOUNDS: usize = 64;
/// A sound that could not begin within this of its time begins partway through.
const GRACE_S: f64 = 0.3;
/// How long a sound waits for its file.
const MAX_WAIT_S: f64 = 60.0;
/// Music is fetched as if it were this far away, and short sounds after it.
const MUSIC_M: f32 = 150.0;

/// A sound that plays once.
struct OneShot {
    key: u64,
    name: String,
    volume: f32,
    /// The second on the frame clock at which it began, or should have.
    began_s: f64,
    source: (EntityId, Vector),
}

#[derive(Resource)]
pub(crate) struct Sounds {
    cache: AssetCache<Samples, Samples>,
    one_shots: Vec<OneShot>,
    count: u64,
    requests: Vec<VoiceRequest>,
    /// Where the listener is, and what turns the world's directions into theirs.
    listener: (Vector, Quat),
    now_s: f64,
}

impl Sounds {
    /// Plays a sound once, from `late_s` into it, following an entity.
    pub(crate) fn play(&mut self, name: &str, volume: f32, late_s: f64, source: (EntityId, Vector)) {
        if self.gains(source.1) != Vec2::ZERO {
            self.count += 1;
            self.one_shots.truncate(2 * MAX_VOICES);
            self.one_shots.insert(
                0,
                OneShot { key: self.count, name: name.into(), volume, began_s: self.now_s - late_s, source },
            );
        }
    }

    /// Keeps an entity's loop going for this frame.
    pub(crate) fn play_loop(&mut self, name: &str, source: EntityId, position: Vector) {
        let gains = self.gains(position);
        if gains != Vec2::ZERO {
            // Each is at its own place in the loop, or a row of torches would sound as one.
            self.repeat(name, source.0, (position - self.listener.0).norm() as f32, gains);
        }
    }

    fn repeat(&mut self, name: &str, seed: u64, distance_m: f32, gains: Vec2) {
        if let LoadState::Ready(samples) = self.cache.request(name, distance_m) {
            let (key, seconds) = (FixedHasher.hash_one((name, seed)), (seed % 97) as f64 * 0.37);
            self.requests.push(VoiceRequest { key, samples: samples.clone(), seconds, looped: true, gains });
        }
    }

    fn gains(&self, position: Vector) -> Vec2 {
        mixer::gains(self.listener.1 * narrow(position - self.listener.0))
    }

    fn update_one_shots(&mut self, frame: &Frame) {
        let mut one_shots = std::mem::take(&mut self.one_shots);
        one_shots.retain_mut(|sound| {
            let (age_s, (id, position)) = (self.now_s - sound.began_s, &mut sound.source);
            *position =
                frame.bodies.iter().find(|body| body.id == *id).map_or(*position, |body| body.pose.position);
            let gains = self.gains(*position) * sound.volume;
            match self.cache.request(&sound.name, 0.0) {
                LoadState::Ready(samples) if age_s < samples.seconds() + GRACE_S => {
                    let seconds = if age_s > GRACE_S { age_s } else { 0.0 };
                    self.requests.push(VoiceRequest {
                        key: sound.key,
                        samples: samples.clone(),
                        seconds,
                        looped: false,
                        gains,
                    });
                    true
                }
                state => matches!(state, LoadState::Loading) && age_s < MAX_WAIT_S,
            }
        });
        self.one_shots = one_shots;
    }
}

#[derive(Resource)]
struct Output(SharedMixer, Option<Recording>);

/// Plays on the sound device if there is one, or else writes what would be heard to `file`, or else is silent.
pub(crate) fn start(app: &mut App, file: Option<&Path>, has_window: bool) -> Result<()> {
    let create =
        |file: &Path| Recording::create(file).with_context(|| format!("cannot write {}", file.display()));
    let output = Output(default(), file.map(create).transpose()?);
    if has_window && file.is_none() {
        // Where there is no device, ALSA says so in eight lines that read like faults.
        match dee_os::with_stderr_silenced(|| output.0.play()).unwrap_or_else(|error| Err(error.into())) {
            Ok(device) => drop(app.insert_non_send(device)),
            Err(error) => info!("there is no sound: {error:#}"),
        }
    }
    let cache =
        AssetCache::new(MAX_SOUND_BYTES, |_, bytes, _, reservation| Samples::decode(bytes, reservation));
    let (one_shots, requests, listener) = default();
    app.insert_resource(output)
        .insert_resource(Sounds { cache, one_shots, count: 0, requests, listener, now_s: 0.0 })
        .add_systems(Update, update_listener.after(FrameStage::Camera).before(FrameStage::Point))
        .add_systems(Update, mix.after(FrameStage::Draw).before(crate::stats::End));
    Ok(())
}

fn update_listener(
    (connection, frame, time): (Option<Res<ActiveConnection>>, Res<Frame>, Res<Time<Real>>),
    camera: Single<&Transform, With<Camera>>,
    mut sounds: ResMut<Sounds>,
    mut short: Local<(Arc<Catalog>, Vec<String>)>,
) {
    // The ears are the avatar's, however far back the camera is, but left and right are the picture's.
    let position = frame.avatar.map_or(frame.global(camera.translation), |avatar| avatar.pose.position);
    (sounds.listener, sounds.now_s) = ((position, camera.rotation.inverse()), time.elapsed_secs_f64());
    let Some(assets) = connection.as_ref().and_then(|connection| connection.assets()) else {
        return sounds.cache.clear();
    };
    sounds.cache.update(
        time.elapsed(),
        &frame.catalog,
        &|asset, metres| assets.request(asset, metres),
        |it| it,
    );
    if !Arc::ptr_eq(&short.0, &frame.catalog) {
        let is_sound =
            |name: &str| [".wav", ".ogg"].iter().any(|suffix| name.to_lowercase().ends_with(suffix));
        let assets = frame
            .catalog
            .assets
            .iter()
            .filter(|(name, asset)| is_sound(name) && asset.bytes <= SHORT_SOUND_BYTES);
        *short =
            (frame.catalog.clone(), assets.map(|(name, _)| name.clone()).take(MAX_SHORT_SOUNDS).collect());
    }
    for name in &short.1 {
        sounds.cache.request(name, 2.0 * MUSIC_M);
    }
}

fn mix(
    (frame, settings, shutdown): (Res<Frame>, Res<Settings>, Res<Shutdown>),
    mut sounds: ResMut<Sounds>,
    mut output: ResMut<Output>,
) {
    let music = frame.world.as_ref().and_then(|world| world.atmosphere.music.as_ref());
    if let Some(name) = music.filter(|_| settings.music * settings.volume > 0.0) {
        sounds.repeat(name, 0, MUSIC_M, Vec2::splat(settings.music));
    }
    sounds.update_one_shots(&frame);
    let mut requests = std::mem::take(&mut sounds.requests);
    requests.iter_mut().for_each(|request| request.gains *= settings.volume);
    let Output(mixer, recording) = &mut *output;
    let mut mixer = mixer.lock();
    if let Some(Err(error)) = recording.as_mut().map(|it| it.extend_to(sounds.now_s, &mut mixer)) {
        shutdown.end(Err(error.context("cannot record the sound")));
    }
    mixer.set(requests);
}
