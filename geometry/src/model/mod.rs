//! Reads a glTF model: its triangles for a collider, and what `dee check` and a client need to know of it.
//!
//! The `gltf` crate panics on several kinds of bad file. One that [`read`] accepts has none of those faults, and
//! takes a bounded amount of memory to draw.

mod contents;
mod error;
mod files;
mod limits;
mod normalise;
mod scene;
mod skins;
mod validate;

use std::collections::BTreeSet;

pub use contents::{Clip, Model, Texture};
pub use error::ModelError;
pub use files::image_size;
use files::{Buffers, Location};
use gltf::Document;
use gltf::image::Source;
use limits::{MAX_DATA_BYTES, MAX_PIXELS};
pub use scene::corners;
pub use skins::Influence;

/// A model with all that is needed to draw it. Nothing that the `gltf` crate offers panics on its document.
pub struct Opened {
    pub model: Model,
    pub document: Document,
    buffers: Buffers,
    images: Vec<Option<Image>>,
}

/// A texture, and its PNG or JPEG.
type Image = (Texture, Vec<u8>);

impl Opened {
    /// A buffer's bytes, as the `gltf` crate's readers ask for them.
    pub fn buffer(&self, buffer: &gltf::Buffer) -> Option<&[u8]> {
        self.buffers.get(buffer)
    }

    /// The joints that each vertex of a primitive follows. It is empty if they follow none.
    pub fn influences(&self, primitive: &gltf::Primitive) -> Vec<Influence> {
        skins::influences(primitive, &self.buffers)
    }

    /// The size and the PNG or JPEG of the image of this number, if a texture uses it.
    pub fn image(&self, index: usize) -> Option<(&Texture, &[u8])> {
        self.images.get(index)?.as_ref().map(|(texture, bytes)| (texture, bytes.as_slice()))
    }
}

/// Reads the `.glb` or `.gltf` asset called `name`. `lookup` gives the bytes of another asset by its name.
pub fn read<B: AsRef<[u8]>>(
    name: &str,
    bytes: &[u8],
    lookup: impl FnMut(&str) -> Option<B>,
) -> Result<Model, ModelError> {
    open(name, bytes, lookup).map(|opened| opened.model)
}

/// As [`read`], keeping what is needed to draw it.
pub fn open<B: AsRef<[u8]>>(
    name: &str,
    bytes: &[u8],
    mut lookup: impl FnMut(&str) -> Option<B>,
) -> Result<Opened, ModelError> {
    let (document, blob) = validate::parse(bytes)?;
    let buffers = Buffers::load(name, &document, blob, &mut lookup)?;
    validate::check_data(&document, &buffers)?;
    let images = read_images(name, &document, &buffers, &mut lookup)?;
    let model = Model {
        needs: files_named(name, &document)?,
        clips: document.animations().map(|clip| read_clip(&clip, &buffers)).collect::<Result<_, _>>()?,
        textures: images.iter().flatten().map(|(texture, _)| texture.clone()).collect(),
        ..scene::flatten(&document, &buffers)?
    };
    Ok(Opened { model, document, buffers, images })
}

/// The names of the other assets that [`read`] would ask for, sorted.
pub fn needs(name: &str, bytes: &[u8]) -> Result<Vec<String>, ModelError> {
    files_named(name, &validate::parse(bytes)?.0)
}

fn files_named(model: &str, document: &Document) -> Result<Vec<String>, ModelError> {
    let root = document.as_json();
    let images: BTreeSet<usize> = root.textures.iter().map(|texture| texture.source.value()).collect();
    let images = images.into_iter().map(|index| &root.images[index]);
    let images = images.filter(|image| image.buffer_view.is_none()).map(|image| &image.uri);
    let mut names = BTreeSet::new();
    for uri in root.buffers.iter().map(|buffer| &buffer.uri).chain(images).flatten() {
        if let Location::Asset(name) = Location::of(model, uri)? {
            names.insert(name);
        }
    }
    Ok(names.into_iter().collect())
}

fn read_clip(clip: &gltf::Animation, buffers: &Buffers) -> Result<Clip, ModelError> {
    let mut seconds = 0.0_f32;
    for channel in clip.channels() {
        for time in channel.reader(|buffer| buffers.get(&buffer)).read_inputs().into_iter().flatten() {
            if !time.is_finite() {
                return Err(ModelError::NotFinite(format!("a key frame of animation {}", clip.index())));
            }
            seconds = seconds.max(time);
        }
    }
    Ok(Clip { name: clip.name().unwrap_or_default().to_owned(), seconds: seconds.into() })
}

/// The images that textures use.
fn read_images<B: AsRef<[u8]>>(
    model: &str,
    document: &Document,
    buffers: &Buffers,
    lookup: &mut impl FnMut(&str) -> Option<B>,
) -> Result<Vec<Option<Image>>, ModelError> {
    let mut images = vec![None; document.images().len()];
    let (mut pixels, mut total_bytes) = (0, 0);
    for image in document.textures().map(|texture| texture.source()) {
        if let unread @ None = &mut images[image.index()] {
            let (texture, bytes) = unread.insert(read_image(model, &image, buffers, lookup)?);
            (pixels, total_bytes) = (pixels + texture.width * texture.height, total_bytes + bytes.len());
        }
        if pixels > MAX_PIXELS {
            return Err(ModelError::TooLarge { what: "pixels in its textures", limit: MAX_PIXELS });
        } else if total_bytes > MAX_DATA_BYTES {
            return Err(ModelError::TooLarge { what: "bytes in its textures", limit: MAX_DATA_BYTES });
        }
    }
    Ok(images)
}

fn read_image<B: AsRef<[u8]>>(
    model: &str,
    image: &gltf::Image,
    buffers: &Buffers,
    lookup: &mut impl FnMut(&str) -> Option<B>,
) -> Result<Image, ModelError> {
    let measure = |name: String, bytes: &[u8]| match image_size(bytes) {
        Ok((width, height)) => Ok((Texture { name, width, height }, bytes.to_vec())),
        Err(cause) => Err(ModelError::InImage { name, cause: Box::new(cause) }),
    };
    let inner = format!("image {}", image.index());
    match image.source() {
        Source::View { view, .. } => measure(inner, buffers.view(&view)?),
        Source::Uri { uri, .. } => match Location::of(model, uri)? {
            Location::Inline { bytes, .. } => measure(inner, &bytes),
            Location::Asset(name) => match lookup(&name) {
                Some(bytes) => measure(name, bytes.as_ref()),
                None => Err(ModelError::MissingFile { name, role: "texture" }),
            },
        },
    }
}
