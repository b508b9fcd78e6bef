//! Where the mix goes: to the sound device, or into a WAV file.

use std::fs::File;
use std::io::BufWriter;
use std::num::NonZero;
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use anyhow::Result;
use rodio::{ChannelCount, DeviceSinkBuilder, MixerDeviceSink, SampleRate, Source};

use super::mixer::{FRAMES_PER_S, Mixer};

const BLOCK_FRAMES: usize = 256;

/// The mixer, which the device's thread also uses.
#[derive(Clone, Default)]
pub(super) struct SharedMixer(Arc<Mutex<Mixer>>);

impl SharedMixer {
    pub(super) fn lock(&self) -> MutexGuard<'_, Mixer> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Plays on the default device for as long as the result is kept.
    pub(super) fn play(&self) -> Result<MixerDeviceSink> {
        let mut sink = DeviceSinkBuilder::from_default_device()?.open_sink_or_fallback()?;
        sink.log_on_drop(false);
        sink.mixer().add(Stream { mixer: self.clone(), block: [[0.0; 2]; BLOCK_FRAMES], next: 0 });
        Ok(sink)
    }
}

struct Stream {
    mixer: SharedMixer,
    block: [[f32; 2]; BLOCK_FRAMES],
    next: usize,
}

impl Iterator for Stream {
    type Item = f32;

    fn next(&mut self) -> Option<f32> {
        if self.next == 0 {
            self.mixer.lock().mix(&mut self.block);
        }
        let sample = self.block.as_flattened()[self.next];
        self.next = (self.next + 1) % (2 * BLOCK_FRAMES);
        Some(sample)
    }
}

impl Source for Stream {
    fn current_span_len(&self) -> Option<usize> {
        None
    }

    fn channels(&self) -> ChannelCount {
        const { NonZero::new(2).unwrap() }
    }

    fn sample_rate(&self) -> SampleRate {
        const { NonZero::new(FRAMES_PER_S).unwrap() }
    }

    fn total_duration(&self) -> Option<Duration> {
        None
    }
}

pub(super) struct Recording(hound::WavWriter<BufWriter<File>>);

impl Recording {
    pub(super) fn create(path: &Path) -> Result<Self> {
        let sample_format = hound::SampleFormat::Int;
        let spec =
            hound::WavSpec { channels: 2, sample_rate: FRAMES_PER_S, bits_per_sample: 16, sample_format };
        Ok(Self(hound::WavWriter::create(path, spec)?))
    }

    /// Mixes until the file is so long, and leaves it whole.
    pub(super) fn extend_to(&mut self, seconds: f64, mixer: &mut Mixer) -> Result<()> {
        /// A WAV file's length has 32 bits.
        const MAX_SECONDS: f64 = 6.0 * 3600.0;
        let wanted = (seconds.min(MAX_SECONDS) * f64::from(FRAMES_PER_S)) as u32;
        let mut frames = vec![[0.0; 2]; wanted.saturating_sub(self.0.duration()) as usize];
        mixer.mix(&mut frames);
        frames
            .as_flattened()
            .iter()
            .try_for_each(|sample| self.0.write_sample((sample * 32_767.0) as i16))?;
        Ok(self.0.flush()?)
    }
}
