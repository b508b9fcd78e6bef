//! Finds the bytes that a model refers to: in itself, in a data URI or in another asset.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use gltf::Document;
use gltf::buffer::{Buffer, Source, View};
use imagesize::ImageType;
use percent_encoding::percent_decode_str;

use super::error::{ModelError, damaged};
use super::limits::{MAX_DATA_BYTES, MAX_IMAGE_SIDE};

/// What a URI leads to.
pub(super) enum Location {
    Inline { media_type: String, bytes: Vec<u8> },
    Asset(String),
}

impl Location {
    /// Follows a URI that was found in the asset called `model`.
    pub(super) fn of(model: &str, uri: &str) -> Result<Self, ModelError> {
        let Ok(uri) = percent_decode_str(uri).decode_utf8() else {
            return damaged("a URI's escapes are not UTF-8".to_owned());
        };
        if let Some(data) = uri.strip_prefix("data:") {
            return Self::inline(data);
        }
        let outside = || ModelError::Outside(uri.chars().take(200).collect());
        if uri.starts_with('/') || uri.split('/').next().is_some_and(|first| first.contains(':')) {
            return Err(outside());
        }
        let mut path: Vec<&str> = model.split('/').collect();
        path.pop();
        for segment in uri.split('/') {
            match segment {
                "" | "." => {}
                ".." => drop(path.pop().ok_or_else(outside)?),
                name => path.push(name),
            }
        }
        Ok(Self::Asset(path.join("/")))
    }

    fn inline(data: &str) -> Result<Self, ModelError> {
        let Some((media_type, text)) = data.split_once(";base64,") else {
            return damaged("a data URI is not in base64".to_owned());
        };
        match STANDARD.decode(text) {
            Ok(bytes) => Ok(Self::Inline { media_type: media_type.to_owned(), bytes }),
            Err(error) => damaged(format!("a data URI cannot be decoded ({error})")),
        }
    }
}

/// A model's buffers, each at least as long as it claims.
pub(super) struct Buffers(Vec<Vec<u8>>);

impl Buffers {
    pub(super) fn load<B: AsRef<[u8]>>(
        model: &str,
        document: &Document,
        mut blob: Option<Vec<u8>>,
        lookup: &mut impl FnMut(&str) -> Option<B>,
    ) -> Result<Self, ModelError> {
        const MEDIA_TYPES: [&str; 2] = ["application/octet-stream", "application/gltf-buffer"];
        let (mut buffers, mut total_bytes) = (Vec::new(), 0);
        for buffer in document.buffers() {
            let mut label = format!("its buffer {}", buffer.index());
            let bytes = match buffer.source() {
                Source::Bin => blob.take().ok_or_else(|| ModelError::Truncated(label.clone()))?,
                Source::Uri(uri) => match Location::of(model, uri)? {
                    Location::Inline { media_type, bytes } if MEDIA_TYPES.contains(&&*media_type) => bytes,
                    Location::Inline { .. } => return damaged(format!("{label} is not {}", MEDIA_TYPES[0])),
                    Location::Asset(name) => {
                        label = format!("its buffer {name:?}");
                        let found = lookup(&name).ok_or(ModelError::MissingFile { name, role: "buffer" })?;
                        found.as_ref().to_vec()
                    }
                },
            };
            total_bytes += bytes.len();
            if total_bytes > MAX_DATA_BYTES {
                return Err(ModelError::TooLarge { what: "bytes in its buffers", limit: MAX_DATA_BYTES });
            }
            if bytes.len() < buffer.length() {
                return Err(ModelError::Truncated(label));
            }
            buffers.push(bytes);
        }
        Ok(Self(buffers))
    }

    pub(super) fn get(&self, buffer: &Buffer) -> Option<&[u8]> {
        self.0.get(buffer.index()).map(Vec::as_slice)
    }

    pub(super) fn view(&self, view: &View) -> Result<&[u8], ModelError> {
        let bytes =
            self.get(&view.buffer()).and_then(|bytes| bytes.get(view.offset()..)?.get(..view.length()));
        bytes.map_or_else(|| damaged(format!("buffer view {} runs past its buffer", view.index())), Ok)
    }
}

/// The width and height of a PNG or JPEG image, if a client can afford to decode it.
pub fn image_size(bytes: &[u8]) -> Result<(usize, usize), ModelError> {
    let last_marker: &[u8] = match imagesize::image_type(bytes) {
        Ok(ImageType::Png) => b"IEND",
        Ok(ImageType::Jpeg) => &[0xff, 0xd9],
        _ => return Err(ModelError::NotImage),
    };
    let whole = bytes.windows(last_marker.len()).rev().any(|window| window == last_marker);
    let size = imagesize::blob_size(bytes).ok().filter(|_| whole).ok_or(ModelError::NotImage)?;
    if [size.width, size.height].iter().all(|side| (1..=MAX_IMAGE_SIDE).contains(side)) {
        Ok((size.width, size.height))
    } else {
        Err(ModelError::ImageSize(size.width, size.height))
    }
}
