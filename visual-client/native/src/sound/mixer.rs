//! Mixes sounds into stereo.

use std::io::Cursor;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use bevy::platform::collections::HashMap;
use bevy::prelude::*;
use dee_presentation::assets::SoundFile;
use dee_presentation::audio::MAX_VOICES;
use rodio::{Decoder, Source};

pub(super) const FRAMES_PER_S: u32 = 44_100;
/// How far a gain moves to its target in one frame of sound. A sudden change would click.
const GAIN_SMOOTHING: f32 = 0.004;

/// A decoded sound.
pub(super) struct Samples {
    /// Left and right.
    frames: Vec<[i16; 2]>,
    frames_per_s: f64,
}

impl Samples {
    pub(super) fn decode(file: &SoundFile) -> Result<Self> {
        let mut decoder =
            Decoder::new(Cursor::new(file.bytes.clone())).context("it is not a WAV or Ogg Vorbis file")?;
        let (is_mono, frames_per_s) = (decoder.channels().get() == 1, decoder.sample_rate().get().into());
        let next_frame = || {
            let left = decoder.next()?;
            Some([left, if is_mono { left } else { decoder.next()? }].map(|it| (it * 32_767.0) as i16))
        };
        let mut frames = Vec::from_iter(std::iter::from_fn(next_frame).take(file.frames as usize));
        ensure!(!frames.is_empty(), "it has no sound in it");
        frames.shrink_to_fit();
        Ok(Self { frames, frames_per_s })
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
    pub(super) fn set(&mut self, requests: impl IntoIterator<Item = VoiceRequest>) {
        // If the device has stopped asking for sound, nothing has faded.
        self.0.retain(|_, voice| voice.target.take().is_some() || voice.gains.max_element() > 1e-3);
        if self.0.len() > 2 * MAX_VOICES {
            self.0.clear();
        }
        for VoiceRequest { key, samples, seconds, looped, gains } in requests {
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

    fn decode(bytes: Vec<u8>, frames: u64) -> Result<Samples> {
        Samples::decode(&SoundFile {
            name: "sound.wav".into(),
            bytes: bytes.into(),
            frames,
            frames_per_s: 8000,
        })
    }

    fn request() -> VoiceRequest {
        let samples = decode(two_levels([0.1, -0.1]), 8000).unwrap().into();
        VoiceRequest { key: 1, samples, seconds: 0.0, looped: false, gains: Vec2::new(0.7, 0.2) }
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
    fn each_side_has_its_own_gain() {
        assert_eq!(heard([Some(vec![request()]), None, None, None])[0], Vec2::new(7.0, 2.0));
    }

    #[test]
    fn a_sound_plays_once_at_its_own_rate_and_a_latecomer_hears_the_rest() {
        let left = |request| heard([Some(vec![request]), None, None, None]).map(|sides| sides.x);
        assert_eq!(left(request()), [7.0, -7.0, 0.0, 0.0]);
        assert_eq!(left(VoiceRequest { seconds: 0.5, ..request() }), [-7.0, 0.0, 0.0, 0.0]);
    }

    #[test]
    fn a_loop_goes_round_without_restarting_until_it_is_no_longer_requested() {
        let looped = || Some(vec![VoiceRequest { looped: true, ..request() }]);
        assert_eq!(
            heard([looped(), looped(), looped(), Some(Vec::new())]).map(|it| it.x),
            [7.0, -7.0, 7.0, 0.0]
        );
    }

    #[test]
    fn a_broken_sound_is_refused_and_no_sound_is_kept_beyond_its_counted_length() {
        let cause = decode(b"RIFF nonsense".to_vec(), 1).err().unwrap();
        assert_eq!(cause.to_string(), "it is not a WAV or Ogg Vorbis file");
        assert_eq!(decode(two_levels([0.0; 2]), 1000).unwrap().frames.len(), 1000);
    }
}
