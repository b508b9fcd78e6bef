//! Mixes sounds into stereo, each as loud as its distance allows and from its own side.

use std::io::Cursor;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use bevy::platform::collections::HashMap;
use bevy::prelude::*;
use rodio::{Decoder, Source};

use crate::memory::Reservation;

pub(super) const FRAMES_PER_S: u32 = 44_100;
/// The most sounds that are heard at once. The quietest are left out.
pub(super) const MAX_VOICES: usize = 32;
/// A sound is at its full volume this near, and half of it twice as far away.
const NEAR_M: f32 = 4.0;
/// By here it has faded to nothing.
const MAX_AUDIBLE_M: f32 = 60.0;
/// How far a gain moves to its target in one frame of sound. A sudden change would click.
const GAIN_SMOOTHING: f32 = 0.004;

/// A decoded sound.
pub(crate) struct Samples {
    /// Left and right.
    frames: Vec<[i16; 2]>,
    frames_per_s: f64,
    _reservation: Reservation,
}

impl Samples {
    /// Reads a WAV or Ogg Vorbis file.
    pub(crate) fn decode(bytes: Vec<u8>, mut reservation: Reservation) -> Result<Self> {
        const BLOCK_FRAMES: usize = 16_384;
        let mut decoder = Decoder::new(Cursor::new(bytes)).context("it is not a WAV or Ogg Vorbis file")?;
        let (channels, frames_per_s) =
            (usize::from(decoder.channels().get()), decoder.sample_rate().get().into());
        ensure!(channels <= 2, "it has {channels} channels; save it as mono or stereo");
        let mut frames = Vec::new();
        loop {
            let block = Vec::from_iter(decoder.by_ref().take(BLOCK_FRAMES * channels));
            reservation.grow(block.len() / channels * size_of::<[i16; 2]>())?;
            let sides = |frame: &[f32]| [frame[0], frame[channels - 1]].map(|it| (it * 32_767.0) as i16);
            frames.extend(block.chunks_exact(channels).map(sides));
            if block.len() < BLOCK_FRAMES * channels {
                break;
            }
        }
        ensure!(!frames.is_empty(), "it has no sound in it");
        frames.shrink_to_fit();
        Ok(Self { frames, frames_per_s, _reservation: reservation })
    }

    pub(super) fn seconds(&self) -> f64 {
        self.frames.len() as f64 / self.frames_per_s
    }

    /// The sample at a fractional frame, interpolated.
    fn at(&self, place: f64, looped: bool) -> Vec2 {
        let frame = |index: usize| {
            let frame = self.frames.get(if looped { index % self.frames.len() } else { index });
            frame.map_or(Vec2::ZERO, |&[left, right]| Vec2::new(left.into(), right.into()) / 32_767.0)
        };
        frame(place as usize).lerp(frame(place as usize + 1), place.fract() as f32)
    }
}

/// How loud, to the left and the right, something is at this offset from the listener, with x to their right.
pub(super) fn gains(offset: Vec3) -> Vec2 {
    let distance_m = offset.length();
    let loudness = (NEAR_M / distance_m).min(1.0) * (2.0 - 2.0 * distance_m / MAX_AUDIBLE_M).clamp(0.0, 1.0);
    // The far ear always hears a little, and what is very near is in both.
    let side = 0.8 * offset.x / distance_m.max(1.5);
    Vec2::new(1.0 - side, 1.0 + side).normalize() * loudness
}

/// A sound that should be heard now.
pub(super) struct VoiceRequest {
    /// Identifies the voice from one frame to the next.
    pub(super) key: u64,
    pub(super) samples: Arc<Samples>,
    /// How far into it to begin, if it has not begun.
    pub(super) seconds: f64,
    pub(super) looped: bool,
    pub(super) gains: Vec2,
}

struct Voice {
    samples: Arc<Samples>,
    place: f64,
    looped: bool,
    gains: Vec2,
    /// `None` once it is no longer requested.
    target: Option<Vec2>,
}

#[derive(Default)]
pub(super) struct Mixer(HashMap<u64, Voice>);

impl Mixer {
    /// Makes these the sounds that play. Any other fades out.
    pub(super) fn set(&mut self, mut requests: Vec<VoiceRequest>) {
        requests.retain(|request| request.gains.max_element() > 0.0);
        requests.sort_by(|a, b| b.gains.length_squared().total_cmp(&a.gains.length_squared()));
        // If the device has stopped asking for sound, nothing has faded.
        self.0.retain(|_, voice| voice.target.take().is_some() || voice.gains.max_element() > 1e-3);
        if self.0.len() > 2 * MAX_VOICES {
            self.0.clear();
        }
        for VoiceRequest { key, samples, seconds, looped, gains } in requests.into_iter().take(MAX_VOICES) {
            let place = seconds * samples.frames_per_s;
            let first = if looped || seconds > 0.0 { Vec2::ZERO } else { gains };
            let new = Voice { samples: samples.clone(), place, looped, gains: first, target: None };
            let voice = self.0.entry(key).or_insert(new);
            (voice.samples, voice.target) = (samples, Some(gains));
        }
    }

    pub(super) fn mix(&mut self, frames: &mut [[f32; 2]]) {
        frames.fill([0.0; 2]);
        for voice in self.0.values_mut() {
            let step = voice.samples.frames_per_s / f64::from(FRAMES_PER_S);
            for frame in frames.iter_mut() {
                voice.gains = voice.gains.lerp(voice.target.unwrap_or_default(), GAIN_SMOOTHING);
                *frame =
                    (Vec2::from(*frame) + voice.samples.at(voice.place, voice.looped) * voice.gains).into();
                voice.place += step;
            }
        }
        // Many loud sounds together are squeezed rather than cut off.
        frames.as_flattened_mut().iter_mut().for_each(|sample| *sample = sample.tanh());
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::memory::MemoryBudget;
    use crate::sound::output::Recording;

    /// A WAV file at 8 kHz of half a second at one level and half a second at another.
    fn two_levels(levels: [f32; 2]) -> Vec<u8> {
        let spec = hound::WavSpec {
            channels: 1,
            sample_rate: 8000,
            bits_per_sample: 16,
            sample_format: hound::SampleFormat::Int,
        };
        let mut file = Cursor::new(Vec::new());
        let mut writer = hound::WavWriter::new(&mut file, spec).unwrap();
        (0..8000).for_each(|frame| writer.write_sample((levels[frame / 4000] * 32_767.0) as i16).unwrap());
        writer.finalize().unwrap();
        file.into_inner()
    }

    fn request(offset: Vec3) -> VoiceRequest {
        let samples =
            Samples::decode(two_levels([0.1, -0.1]), MemoryBudget::new(1 << 20).reserve()).unwrap().into();
        VoiceRequest { key: 1, samples, seconds: 0.0, looped: false, gains: gains(offset) }
    }

    /// Mixes to a file, and reads back what it has a quarter of a second into each of four half seconds.
    fn heard(halves: [Option<Vec<VoiceRequest>>; 4]) -> [Vec2; 4] {
        let file = tempfile::NamedTempFile::new().unwrap();
        let (mut mixer, mut recording) = (Mixer::default(), Recording::create(file.path()).unwrap());
        for (half, requests) in (1..).zip(halves) {
            requests.into_iter().for_each(|requests| mixer.set(requests));
            recording.extend_to(f64::from(half) / 2.0, &mut mixer).unwrap();
        }
        let samples =
            Vec::from_iter(hound::WavReader::open(file.path()).unwrap().into_samples::<i16>().flatten());
        assert_eq!(samples.len(), 2 * 2 * FRAMES_PER_S as usize);
        [1, 3, 5, 7].map(|quarter| {
            let at = 2 * (quarter * FRAMES_PER_S as usize / 4);
            (Vec2::new(samples[at].into(), samples[at + 1].into()) / 327.67).round()
        })
    }

    #[test]
    fn a_sound_comes_from_its_side_and_fades_with_distance() {
        let first = |offset| heard([Some(vec![request(offset)]), None, None, None])[0];
        assert_eq!(first(Vec3::X * 3.0), Vec2::new(1.0, 10.0));
        assert_eq!(first(Vec3::X * -3.0), Vec2::new(10.0, 1.0));
        assert_eq!(first(Vec3::Z * -4.0), Vec2::splat(7.0));
        assert_eq!(first(Vec3::Z * -14.0), Vec2::splat(2.0));
        assert_eq!(first(Vec3::Z * -61.0), Vec2::ZERO);
    }

    #[test]
    fn a_sound_plays_once_at_its_own_rate_and_a_latecomer_hears_the_rest() {
        let left = |request| heard([Some(vec![request]), None, None, None]).map(|sides| sides.x);
        assert_eq!(left(request(Vec3::ZERO)), [7.0, -7.0, 0.0, 0.0]);
        assert_eq!(left(VoiceRequest { seconds: 0.5, ..request(Vec3::ZERO) }), [-7.0, 0.0, 0.0, 0.0]);
    }

    #[test]
    fn a_loop_goes_round_without_restarting_until_it_is_no_longer_requested() {
        let looped = || Some(vec![VoiceRequest { looped: true, ..request(Vec3::ZERO) }]);
        assert_eq!(
            heard([looped(), looped(), looped(), Some(Vec::new())]).map(|it| it.x),
            [7.0, -7.0, 7.0, 0.0]
        );
    }

    #[test]
    fn a_sound_that_is_broken_or_too_large_is_refused_with_the_cause() {
        let cause = |bytes, room| {
            Samples::decode(bytes, MemoryBudget::new(room).reserve()).err().unwrap().to_string()
        };
        assert_eq!(cause(b"RIFF nonsense".to_vec(), 1 << 20), "it is not a WAV or Ogg Vorbis file");
        assert!(cause(two_levels([0.0; 2]), 1000).contains("use fewer or smaller ones"));
    }
}
