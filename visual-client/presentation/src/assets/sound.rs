//! A sound file, which the host decodes and plays. Its header tells how long it is and how much memory it will take.

use bytes::Bytes;

use super::error::AssetError;
use super::memory::Reservation;
use super::store::{AssetStore, Handle, SoundId};

/// Two channels of 16 bits.
const FRAME_BYTES: u64 = 4;

/// A WAV or Ogg Vorbis file in mono or stereo.
#[derive(Clone, Debug)]
pub struct SoundFile {
    pub name: String,
    pub bytes: Bytes,
    /// The length that its header claims, and that its memory was counted by. Keep no more than this.
    pub frames: u64,
    pub frames_per_s: u32,
}

/// A sound that the host has been given.
pub struct Sound {
    handle: Handle<SoundId>,
    seconds: f64,
    _reservation: Reservation,
}

impl Sound {
    pub fn id(&self) -> SoundId {
        self.handle.id()
    }

    pub fn seconds(&self) -> f64 {
        self.seconds
    }

    pub(super) fn install(imported: ImportedSound, store: &mut AssetStore) -> Self {
        let ImportedSound { file, seconds, reservation } = imported;
        Self { handle: store.add_sound(file), seconds, _reservation: reservation }
    }
}

pub(super) struct ImportedSound {
    file: SoundFile,
    seconds: f64,
    reservation: Reservation,
}

pub(super) fn import(
    name: &str,
    bytes: &Bytes,
    mut reservation: Reservation,
) -> Result<ImportedSound, AssetError> {
    let header = wav_header(bytes).or_else(|| vorbis_header(bytes));
    let Header { channels, frames_per_s, frames } =
        header.filter(|it| it.channels > 0 && it.frames_per_s > 0).ok_or(AssetError::NotSound)?;
    if channels > 2 {
        return Err(AssetError::TooManyChannels(channels));
    } else if frames == 0 {
        return Err(AssetError::EmptySound);
    }
    reservation.grow(frames.saturating_mul(FRAME_BYTES).try_into().unwrap_or(usize::MAX))?;
    let file = SoundFile { name: name.to_owned(), bytes: bytes.clone(), frames, frames_per_s };
    Ok(ImportedSound { file, seconds: frames as f64 / f64::from(frames_per_s), reservation })
}

struct Header {
    channels: u16,
    frames_per_s: u32,
    frames: u64,
}

fn field<const N: usize>(bytes: &[u8], at: usize) -> Option<[u8; N]> {
    bytes.get(at..)?.first_chunk().copied()
}

fn wav_header(bytes: &[u8]) -> Option<Header> {
    let mut chunks = bytes.strip_prefix(b"RIFF")?.get(4..)?.strip_prefix(b"WAVE")?;
    let mut format = None;
    loop {
        let (length, rest) = (u32::from_le_bytes(field(chunks, 4)?) as usize, chunks.get(8..)?);
        // A file that was written as a stream claims more than it has.
        let body = rest.get(..length).unwrap_or(rest);
        if chunks.starts_with(b"fmt ") {
            format = Some(body);
        } else if chunks.starts_with(b"data") {
            let frame_bytes = u16::from_le_bytes(field(format?, 12)?);
            return Some(Header {
                channels: u16::from_le_bytes(field(format?, 2)?),
                frames_per_s: u32::from_le_bytes(field(format?, 4)?),
                frames: body.len().checked_div(frame_bytes.into())? as u64,
            });
        }
        chunks = rest.get(body.len().next_multiple_of(2)..)?;
    }
}

fn vorbis_header(bytes: &[u8]) -> Option<Header> {
    let (_, first, mut rest) = ogg_page(bytes)?;
    let identification = first.strip_prefix(b"\x01vorbis")?;
    let (mut earlier_streams, mut frames) = (0_u64, 0);
    while let Some((position, body, next)) = ogg_page(rest) {
        if body.starts_with(b"\x01vorbis") {
            earlier_streams = earlier_streams.saturating_add(frames);
        }
        // A page on which no packet ends has the position -1.
        (frames, rest) = (position.try_into().unwrap_or(frames), next);
    }
    Some(Header {
        channels: (*identification.get(4)?).into(),
        frames_per_s: u32::from_le_bytes(field(identification, 5)?),
        frames: earlier_streams.saturating_add(frames),
    })
}

/// The number of frames by the end of a page, its body, and what follows it.
fn ogg_page(bytes: &[u8]) -> Option<(i64, &[u8], &[u8])> {
    let (&segments, rest) = bytes.strip_prefix(b"OggS")?.get(22..)?.split_first()?;
    let (lengths, rest) = rest.split_at_checked(segments.into())?;
    let (body, rest) = rest.split_at_checked(lengths.iter().map(|&length| usize::from(length)).sum())?;
    Some((i64::from_le_bytes(field(bytes, 6)?), body, rest))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::assets::memory::MemoryBudget;

    /// Silence of 16 bits at 8 kHz, after a chunk of an odd length.
    fn wav(channels: u16, frames: u32) -> Vec<u8> {
        let data_bytes = frames * 2 * u32::from(channels);
        let format = [1, channels, 8000, 0, 0, 0, 2 * channels, 16].map(u16::to_le_bytes).concat();
        let start = b"RIFF\0\0\0\0WAVELIST\x01\0\0\0a\0fmt \x10\0\0\0";
        [&start[..], &format, b"data", &data_bytes.to_le_bytes(), &vec![0; data_bytes as usize]].concat()
    }

    /// The pages of a stereo stream at 8 kHz, with these positions and no audio.
    fn ogg(positions: &[i64]) -> Vec<u8> {
        let page = |position: i64, body: &[u8]| {
            [&b"OggS\0\0"[..], &position.to_le_bytes(), &[0; 12], &[1, body.len() as u8], body].concat()
        };
        let pages = positions.iter().flat_map(|&position| page(position, b"OggS"));
        page(0, b"\x01vorbis\0\0\0\0\x02\x40\x1f\0\0").into_iter().chain(pages).collect()
    }

    fn seconds(bytes: &[u8]) -> Result<f64, String> {
        let imported = import("sound", &bytes.to_vec().into(), MemoryBudget::new(1 << 20).reserve());
        imported.map(|sound| sound.seconds).map_err(|error| error.to_string())
    }

    #[test]
    fn the_length_is_read_from_the_header() {
        assert_eq!(seconds(&wav(2, 4000)), Ok(0.5));
        assert_eq!(seconds(&ogg(&[4000, 12_000, -1])), Ok(1.5));
        assert_eq!(seconds(&[ogg(&[4000]), ogg(&[12_000])].concat()), Ok(2.0));
    }

    #[test]
    fn a_sound_that_is_broken_or_too_large_is_refused_with_the_cause() {
        assert_eq!(seconds(b"RIFF nonsense").unwrap_err(), "it is not a WAV or Ogg Vorbis file");
        assert_eq!(seconds(&wav(6, 10)).unwrap_err(), "it has 6 channels; save it as mono or stereo");
        assert_eq!(seconds(&wav(1, 0)).unwrap_err(), "it has no sound in it");
        assert!(seconds(&ogg(&[i64::MAX])).unwrap_err().contains("use fewer or smaller ones"));
    }

    #[test]
    fn a_file_that_is_cut_short_anywhere_is_shorter_or_refused() {
        for whole in [wav(1, 8), ogg(&[4, 8])] {
            assert_eq!(seconds(&whole), Ok(0.001));
            assert!((0..whole.len()).all(|end| seconds(&whole[..end]).unwrap_or(0.0) < 0.001));
        }
    }
}
