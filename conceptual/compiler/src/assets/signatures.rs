//! Checks from their headers that fonts and pictures are of a kind that both clients can draw.

use crate::assets::error::AssetError;
use crate::source::kinds::{FONT_EXTENSIONS, IMAGE_EXTENSIONS, has_extension};

/// The tables that a browser and the native client both need of a font, besides one of outlines.
const FONT_TABLES: [&str; 5] = ["cmap", "head", "hhea", "hmtx", "maxp"];
const OUTLINE_TABLES: [&str; 3] = ["glyf", "CFF ", "CFF2"];

/// Passes a file that is neither a font nor a picture.
pub(crate) fn check(name: &str, bytes: &[u8]) -> Result<(), AssetError> {
    match bytes {
        _ if has_extension(name, FONT_EXTENSIONS) => check_font(bytes),
        [0x89, b'P', b'N', b'G', ..] | [0xff, 0xd8, 0xff, ..] => Ok(()),
        _ if has_extension(name, IMAGE_EXTENSIONS) => Err(AssetError::NotAPicture),
        _ => Ok(()),
    }
}

fn check_font(bytes: &[u8]) -> Result<(), AssetError> {
    let (header, rest) = bytes.split_first_chunk::<12>().ok_or(AssetError::NotAFont)?;
    match &header[..4] {
        b"\0\x01\0\0" | b"OTTO" | b"true" => {}
        b"wOFF" | b"wOF2" => return Err(AssetError::WrappedFont("a WOFF font")),
        b"ttcf" => return Err(AssetError::WrappedFont("a collection of fonts")),
        _ => return Err(AssetError::NotAFont),
    }
    // Each table has a record of four words: its tag, checksum, offset and length.
    let count = usize::from(u16::from_be_bytes([header[4], header[5]]));
    let words = rest.get(..count * 16).ok_or(AssetError::Truncated)?.as_chunks::<4>().0;
    let tables = words.as_chunks::<4>().0;
    let number = |word: [u8; 4]| u64::from(u32::from_be_bytes(word));
    if tables.iter().any(|&[.., offset, length]| number(offset) + number(length) > bytes.len() as u64) {
        return Err(AssetError::Truncated);
    }
    let has = |tag: &&str| tables.iter().any(|table| table[0] == tag.as_bytes());
    match FONT_TABLES.iter().find(|tag| !has(tag)) {
        Some(tag) => Err(AssetError::FontLacks(tag)),
        None if !OUTLINE_TABLES.iter().any(has) => Err(AssetError::BitmapFont),
        None => Ok(()),
    }
}
