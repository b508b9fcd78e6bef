//! Reads a glTF model: its triangles for a collider, and what `dee check` and a client need to know of it.
//!
//! The `gltf` crate panics on several kinds of bad file. One that [`read`] accepts has none of those faults, and
//! takes a bounded amount of memory to draw.

mod error;
mod files;
mod plain;
mod scene;
mod skins;
mod vetting;

use std::collections::BTreeSet;

use dee_model::mesh::{Mesh, Triangles};
use gltf::Document;
use gltf::image::Source;
use rustc_hash::FxHashMap;

pub use error::ModelError;
pub use files::image_size;
use files::{Buffers, Location};
pub use scene::corners;
pub use skins::Influence;

use crate::collider::{Hull, sound_triangles};

/// The most triangles in a model, counting a mesh each time that it is used.
pub const MAX_TRIANGLES: usize = 2_000_000;
/// The most triangles in a mesh collider, which every node and client near it must hold.
pub const MAX_COLLIDER_TRIANGLES: usize = 500_000;
/// The most nodes and primitives in a model's scenes.
pub const MAX_PARTS: usize = 65_536;
/// How deeply nodes may nest.
pub const MAX_DEPTH: usize = 128;
/// The most that a model's buffers or its images may hold, or its meshes and clips unpack to.
pub const MAX_DATA_BYTES: usize = 256 << 20;
/// The longest side of an image.
pub const MAX_IMAGE_SIDE: usize = 8192;
/// The most pixels in all of a model's textures.
pub const MAX_PIXELS: usize = 128 << 20;

/// A model's default scene at rest, on its skins: without morphing or instancing by extension.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Model {
    /// Positions, measured from the model's origin.
    pub vertices: Vec<[f32; 3]>,
    /// Places in `vertices`, anticlockwise from outside, also for mirrored nodes.
    pub triangles: Vec<[u32; 3]>,
    /// The least corner of the box round the triangles; zero if there are none.
    pub min: [f64; 3],
    /// The greatest corner.
    pub max: [f64; 3],
    /// The names of the other assets that it is made from, sorted.
    pub needs: Vec<String>,
    /// Its animations, in the file's order.
    pub clips: Vec<Clip>,
    /// The names of the scene's nodes, any of which a part may be attached to.
    pub bones: Vec<String>,
    /// Its textures.
    pub textures: Vec<Texture>,
    /// The number of the scene that was read, which is the one to draw.
    pub scene: usize,
}

/// An animation.
#[derive(Clone, Debug, PartialEq)]
pub struct Clip {
    /// Its name; empty if it has none.
    pub name: String,
    /// The time of its last key frame.
    pub seconds: f64,
}

/// A texture.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Texture {
    /// Its asset's name or, if it is inside the model, such as `image 0`.
    pub name: String,
    /// In pixels.
    pub width: usize,
    /// In pixels.
    pub height: usize,
}

/// A model with all that is needed to draw it. Nothing that the `gltf` crate offers panics on its document.
pub struct Opened {
    /// What was found in it.
    pub model: Model,
    /// The file's own description.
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

impl Model {
    /// Its triangles, as a collider.
    pub fn mesh(&self) -> Result<Mesh, ModelError> {
        let indices = sound_triangles(&self.vertices, &self.triangles);
        if indices.is_empty() {
            return Err(ModelError::NotSolid("it has no triangles to collide with; give it faces"));
        } else if indices.len() > MAX_COLLIDER_TRIANGLES {
            return Err(ModelError::TooLarge {
                what: "triangles to collide with",
                limit: MAX_COLLIDER_TRIANGLES,
            });
        }
        // Files repeat a vertex for each normal and colour that it has.
        let (mut vertices, mut places) = (Vec::new(), FxHashMap::default());
        let mut place_of = |corner: u32| {
            let vertex = self.vertices[corner as usize];
            *places.entry(vertex.map(|metres| (metres + 0.0).to_bits())).or_insert_with(|| {
                vertices.push(vertex);
                vertices.len() as u32 - 1
            })
        };
        let indices = indices.into_iter().map(|triangle| triangle.map(&mut place_of)).collect();
        Ok(Mesh::new(Triangles { vertices, indices }))
    }

    /// Its convex hull, as a collider.
    pub fn hull(&self) -> Result<Mesh, ModelError> {
        let points: Vec<_> = self.vertices.iter().map(|&vertex| vertex.into()).collect();
        let flat = ModelError::NotSolid("it is flat, so it has no hull; use `mesh` instead");
        let (points, indices) = Hull::round(&points).ok_or(flat)?.shape.to_trimesh();
        Ok(Mesh::new(Triangles { vertices: points.into_iter().map(Into::into).collect(), indices }))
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
    let (document, blob) = vetting::parse(bytes)?;
    let buffers = Buffers::load(name, &document, blob, &mut lookup)?;
    vetting::check_data(&document, &buffers)?;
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
    files_named(name, &vetting::parse(bytes)?.0)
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
