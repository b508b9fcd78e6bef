//! Packs the sounds and the voices that play them for `page/audio`.

use dee_presentation::assets::AssetChange;
use dee_presentation::audio::Voice;
use serde::Serialize;
use tsify::Tsify;

use crate::span::Span;

/// The largest whole number that JavaScript holds exactly.
const MAX_SAFE_INTEGER: u64 = (1 << 53) - 1;

/// What is heard in one frame.
#[derive(Serialize, Tsify)]
pub struct Mix {
    added: Vec<SoundData>,
    /// To be applied after the additions.
    removed: Vec<u32>,
    voices: Vec<VoiceData>,
}

#[derive(Serialize, Tsify)]
#[serde(rename_all = "camelCase")]
pub(crate) struct SoundData {
    id: u32,
    name: String,
    /// WAV or Ogg Vorbis.
    file: Span,
    /// The length that its memory was counted by.
    frames: f64,
    frames_per_s: u32,
}

#[derive(Serialize, Tsify)]
#[serde(rename_all = "camelCase")]
pub(crate) struct VoiceData {
    /// Identifies the voice from one frame to the next.
    key: f64,
    sound: u32,
    /// How far into the sound to begin, if it has not begun.
    start_s: f64,
    looped: bool,
    /// Left and right.
    gains: [f32; 2],
}

#[derive(Default)]
pub(crate) struct Audio {
    unsent: Vec<AssetChange>,
    /// What the spans of the last [`Mix`] point into.
    sent: Vec<AssetChange>,
}

impl Audio {
    /// Takes out the changes that are to sounds.
    pub(crate) fn claim(&mut self, changes: &mut Vec<AssetChange>) {
        let is_sound = |it: &mut _| matches!(it, AssetChange::AddSound(..) | AssetChange::RemoveSound(_));
        self.unsent.extend(changes.extract_if(.., is_sound));
    }

    pub(crate) fn pack(&mut self, voices: &[Voice]) -> Mix {
        self.sent = std::mem::take(&mut self.unsent);
        let voices = voices.iter().map(|voice| VoiceData {
            key: (voice.key & MAX_SAFE_INTEGER) as f64,
            sound: voice.sound.0,
            start_s: voice.start_s,
            looped: voice.looped,
            gains: voice.gains.into(),
        });
        let mut mix = Mix { added: Vec::new(), removed: Vec::new(), voices: voices.collect() };
        for change in &self.sent {
            match change {
                AssetChange::AddSound(id, file) => mix.added.push(SoundData {
                    id: id.0,
                    name: file.name.clone(),
                    file: Span::of(&file.bytes),
                    frames: file.frames as f64,
                    frames_per_s: file.frames_per_s,
                }),
                AssetChange::RemoveSound(id) => mix.removed.push(id.0),
                _ => {}
            }
        }
        mix
    }
}
