//! The length of a sound, from its file's headers.

use hound::WavReader;

use crate::assets::error::AssetError;
use crate::source::kinds::stem;

/// What begins every page of an Ogg file.
const OGG_PAGE: &[u8] = b"OggS";
/// The flag of a stream's last page.
const OGG_END: u8 = 4;

/// A sound's length in seconds, or why it cannot be played and what to do.
pub(crate) fn seconds(name: &str, bytes: &[u8]) -> Result<f64, AssetError> {
    if stem(name, "ogg").is_some() {
        return ogg_seconds(bytes).ok_or(AssetError::NotOggVorbis);
    }
    let wav = WavReader::new(bytes).map_err(|error| AssetError::NotPcmWav(error.to_string()))?;
    let (spec, samples, frames) = (wav.spec(), wav.len() as usize, wav.duration());
    if wav.into_inner().len() < samples * usize::from(spec.bits_per_sample / 8) {
        return Err(AssetError::Truncated);
    }
    Ok(f64::from(frames) / f64::from(spec.sample_rate.max(1)))
}

/// The first packet gives the sample rate, and the last page the number of samples.
fn ogg_seconds(bytes: &[u8]) -> Option<f64> {
    let (mut rest, mut rate) = (bytes, None);
    loop {
        let (header, after) =
            rest.split_first_chunk::<27>().filter(|(header, _)| header.starts_with(OGG_PAGE))?;
        let (lengths, after) = after.split_at_checked(header[26].into())?;
        let (body, after) =
            after.split_at_checked(lengths.iter().map(|length| usize::from(*length)).sum())?;
        if rate.is_none() {
            rate = Some(u32::from_le_bytes(*body.strip_prefix(b"\x01vorbis")?.get(5..)?.first_chunk()?));
        }
        if header[5] & OGG_END != 0 {
            let samples = u64::from_le_bytes(*header[6..].first_chunk()?);
            return Some(samples as f64 / f64::from(rate?.max(1)));
        }
        rest = after;
    }
}
