//! The browser client's files. They are compiled in already compressed, as `NAME.br` and `NAME.gz`.

use std::collections::HashMap;
use std::io::Read;
use std::path::PathBuf;
use std::sync::Mutex;

use axum::body::Bytes;
use axum::http::{HeaderMap, header};
use axum::response::{AppendHeaders, IntoResponse, Response};
use flate2::read::GzDecoder;
use include_dir::{Dir, include_dir};

use crate::problem::{Problem, Result};
use crate::sync::lock;

static FILES: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/../../visual-client/web/dist");
pub(super) const PAGE: &str = "index.html";
const STAMP: &str = "stamp";
/// The smallest comes first. Browsers ask for brotli only over HTTPS and on loopback.
const ENCODINGS: [(&str, &str); 2] = [("br", "br"), ("gzip", "gz")];

pub struct Bundle {
    /// A folder to read at each request instead, while working on the page.
    folder: Option<PathBuf>,
    /// Compiled-in files, for callers that accept no compression.
    decompressed: Mutex<HashMap<String, Bytes>>,
}

impl Bundle {
    pub fn new(folder: Option<PathBuf>) -> Self {
        Self { folder, decompressed: Mutex::default() }
    }

    /// Identifies this build of the page.
    pub(super) fn stamp(&self) -> String {
        String::from_utf8_lossy(&self.read(STAMP).unwrap_or_default()).trim().to_owned()
    }

    pub(super) fn respond(&self, name: &str, request: &HeaderMap) -> Result<Response> {
        let accepted = ENCODINGS.into_iter().filter(|(encoding, _)| accepts(request, encoding));
        let (encoding, bytes) = accepted
            .filter_map(|(encoding, suffix)| Some((Some(encoding), self.read(&format!("{name}.{suffix}"))?)))
            .next()
            .or_else(|| Some((None, self.read(name).or_else(|| self.decompress(name))?)))
            .ok_or_else(|| Problem::not_found("the page has no such file"))?;
        // Every other name has the hash of its content in it.
        let is_immutable = self.folder.is_none() && name.contains('-');
        let headers = [
            (header::CONTENT_TYPE, crate::media_type::of(name)),
            (
                header::CACHE_CONTROL,
                if is_immutable { "public, max-age=31536000, immutable" } else { "no-cache" },
            ),
            (header::VARY, "Accept-Encoding"),
            (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
            (header::REFERRER_POLICY, "same-origin"),
        ];
        let encoding = AppendHeaders(encoding.map(|encoding| (header::CONTENT_ENCODING, encoding)));
        Ok((headers, encoding, bytes).into_response())
    }

    fn read(&self, name: &str) -> Option<Bytes> {
        let is_plain = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._-".contains(&byte));
        match &self.folder {
            _ if !is_plain => None,
            Some(folder) => std::fs::read(folder.join(name)).ok().map(Bytes::from),
            None => FILES.get_file(name).map(|file| Bytes::from_static(file.contents())),
        }
    }

    fn decompress(&self, name: &str) -> Option<Bytes> {
        let mut decompressed = lock(&self.decompressed);
        if let Some(bytes) = decompressed.get(name).filter(|_| self.folder.is_none()) {
            return Some(bytes.clone());
        }
        let mut bytes = Vec::new();
        GzDecoder::new(&self.read(&format!("{name}.gz"))?[..]).read_to_end(&mut bytes).ok()?;
        Some(decompressed.entry(name.to_owned()).insert_entry(bytes.into()).get().clone())
    }
}

/// Whether `Accept-Encoding` names an encoding, with a weight above zero.
fn accepts(request: &HeaderMap, encoding: &str) -> bool {
    let lists = request.get_all(header::ACCEPT_ENCODING).iter().filter_map(|list| list.to_str().ok());
    lists.flat_map(|list| list.split(',')).any(|entry| {
        let (name, weight) = entry.split_once(';').unwrap_or((entry, ""));
        let weight = weight.split_once('=').and_then(|(_, weight)| weight.trim().parse::<f32>().ok());
        name.trim().eq_ignore_ascii_case(encoding) && weight != Some(0.0)
    })
}
