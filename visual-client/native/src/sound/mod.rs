//! Plays the voices that the presentation asks for.

mod bank;
mod mixer;
mod output;

use std::path::Path;

use anyhow::{Context, Result};
use bevy::prelude::*;

pub(crate) use self::bank::SoundBank;
use self::mixer::VoiceRequest;
use self::output::{Recording, SharedMixer};
use crate::host::Presenter;
use crate::schedule::FrameStage;
use crate::shutdown::Shutdown;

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
    app.insert_resource(output)
        .init_resource::<SoundBank>()
        .add_systems(Update, mix.in_set(FrameStage::Draw));
    Ok(())
}

fn mix(
    (presenter, time, shutdown): (Res<Presenter>, Res<Time<Real>>, Res<Shutdown>),
    mut bank: ResMut<SoundBank>,
    mut output: ResMut<Output>,
) {
    bank.collect_decoded();
    let requests = presenter.audio().voices().iter().filter_map(|voice| {
        let samples = bank.samples(voice.sound)?;
        Some(VoiceRequest {
            key: voice.key,
            samples,
            seconds: voice.start_s,
            looped: voice.looped,
            gains: voice.gains,
        })
    });
    let Output(mixer, recording) = &mut *output;
    let mut mixer = mixer.lock();
    if let Some(Err(error)) = recording.as_mut().map(|it| it.extend_to(time.elapsed_secs_f64(), &mut mixer)) {
        shutdown.end(Err(error.context("cannot record the sound")));
    }
    mixer.set(requests);
}
