//! The checks that the `gltf` crate leaves out, and without which its readers panic or allocate without end.

use std::borrow::Cow;

use gltf::accessor::{DataType, Dimensions};
use gltf::animation::Property;
use gltf::buffer::View;
use gltf::json::camera::Type as CameraType;
use gltf::json::validation::Checked;
use gltf::json::{self, Root};
use gltf::{Accessor, Document, Glb, Primitive, Semantic};

use super::error::{ModelError, damaged};
use super::files::Buffers;
use super::limits::MAX_DATA_BYTES;
use super::normalise;

/// The extensions that the client's renderer lets a model require.
const EXTENSIONS: [&str; 6] = [
    "KHR_lights_punctual",
    "KHR_materials_emissive_strength",
    "KHR_materials_ior",
    "KHR_materials_transmission",
    "KHR_materials_unlit",
    "KHR_texture_transform",
];
/// What the renderer keeps of one vertex of one morph target.
const MORPH_BYTES: usize = 48;

/// The document, with every index in range, and the binary chunk if there is one.
pub(super) fn parse(bytes: &[u8]) -> Result<(Document, Option<Vec<u8>>), ModelError> {
    const HEADER_BYTES: u32 = 12;
    let truncated = || ModelError::Truncated("the file".to_owned());
    if bytes.starts_with(b"glTF") {
        let length = bytes.get(8..).and_then(<[u8]>::first_chunk).ok_or_else(truncated)?;
        if u32::from_le_bytes(*length) < HEADER_BYTES {
            return damaged("its header gives too short a length".to_owned());
        }
    }
    let refusal = |error| {
        use gltf::binary::Error::{ChunkLength, Io, Length};
        match error {
            gltf::Error::Binary(Io(_) | Length { .. } | ChunkLength { .. }) => truncated(),
            gltf::Error::Deserialize(error) if error.is_eof() => truncated(),
            other => ModelError::NotGltf(other.to_string()),
        }
    };
    let glb = bytes.starts_with(b"glTF").then(|| Glb::from_slice(bytes)).transpose().map_err(refusal)?;
    let text = glb.as_ref().map_or(bytes, |glb| &glb.json);
    let mut json = serde_json::from_slice(text).map_err(|error| refusal(error.into()))?;
    normalise::simplify(&mut json);
    let mut root: Root = serde_json::from_value(json).map_err(|error| refusal(error.into()))?;
    let blob = glb.and_then(|glb| glb.bin).map(Cow::into_owned);
    // Which extensions the crate accepts depends on the features that other crates ask of it.
    if let Some(lacking) = root.extensions_required.drain(..).find(|name| !EXTENSIONS.contains(&&**name)) {
        return Err(ModelError::Extension(lacking));
    }
    check_references(&root)?;
    match Document::from_json(root) {
        Ok(document) => Ok((document, blob)),
        Err(gltf::Error::Validation(faults)) if !faults.is_empty() => {
            damaged(format!("{}: {}", faults[0].0, faults[0].1.to_string().to_lowercase()))
        }
        Err(other) => damaged(other.to_string()),
    }
}

fn check_references(root: &Root) -> Result<(), ModelError> {
    let each = |sort: &str, fault: &str, first_bad: Option<usize>| {
        first_bad.map_or(Ok(()), |index| damaged(format!("{sort} {index} {fault}")))
    };
    let lacks_accessor = |mesh: &json::Mesh| {
        let mut attributes = mesh.primitives.iter().flat_map(|primitive| primitive.attributes.values());
        attributes.any(|index| root.get(*index).is_none())
    };
    each("mesh", "uses an accessor that does not exist", root.meshes.iter().position(lacks_accessor))?;
    let lacks_target = |clip: &json::Animation| {
        let mut targets = clip.channels.iter().map(|channel| &channel.target);
        targets.any(|target| root.get(target.node).is_none() || matches!(target.path, Checked::Invalid))
    };
    each("animation", "moves something that does not exist", root.animations.iter().position(lacks_target))?;
    let lacks_source =
        |image: &json::Image| image.buffer_view.map_or(image.uri.is_none(), |_| image.mime_type.is_none());
    each("image", "has no URI, or no media type", root.images.iter().position(lacks_source))?;
    let lacks_lens = |camera: &json::Camera| match camera.type_ {
        Checked::Valid(CameraType::Perspective) => camera.perspective.is_none(),
        _ => camera.orthographic.is_none(),
    };
    each("camera", "has no projection", root.cameras.iter().position(lacks_lens))
}

/// Checks that every accessor lies inside its buffer and is of the type that its use calls for.
pub(super) fn check_data(document: &Document, buffers: &Buffers) -> Result<(), ModelError> {
    document.views().try_for_each(|view| buffers.view(&view).map(drop))?;
    document.accessors().try_for_each(|accessor| check_accessor(&accessor))?;
    // Accessors may share bytes and be used many times, so a small file can unpack to any size.
    let mut unpacked = Unpacked::default();
    for primitive in document.meshes().flat_map(|mesh| mesh.primitives()) {
        check_primitive(&primitive, &mut unpacked)?;
    }
    for channel in document.animations().flat_map(|clip| clip.channels()) {
        check_channel(&channel, &mut unpacked)?;
    }
    for skin in document.skins() {
        if let Some(matrices) = skin.inverse_bind_matrices() {
            unpacked.take(&matrices, Dimensions::Mat4, &[DataType::F32])?;
            if matrices.count() < skin.joints().len() {
                return damaged(format!("skin {} has more joints than matrices", skin.index()));
            }
        }
    }
    Ok(())
}

fn check_accessor(accessor: &Accessor) -> Result<(), ModelError> {
    let fits = |view: View, offset: usize, count: usize, size: usize| {
        let stride = view.stride().unwrap_or(size);
        let last = count.checked_sub(1).and_then(|last| last.checked_mul(stride)?.checked_add(offset));
        stride >= size && last.is_some_and(|last| last.saturating_add(size) <= view.length())
    };
    let (count, size) = (accessor.count(), accessor.size());
    let dense = count > 0 && accessor.view().is_none_or(|view| fits(view, accessor.offset(), count, size));
    let sparse = accessor.sparse().is_none_or(|sparse| {
        let (indices, values) = (sparse.indices(), sparse.values());
        fits(indices.view(), indices.offset(), sparse.count(), indices.index_type().size())
            && fits(values.view(), values.offset(), sparse.count(), size)
    });
    if dense && sparse {
        Ok(())
    } else {
        damaged(format!("accessor {} is empty, or runs past its buffer view", accessor.index()))
    }
}

fn check_primitive(primitive: &Primitive, unpacked: &mut Unpacked) -> Result<(), ModelError> {
    use DataType::{F32, U8, U16, U32};
    let vertices = primitive.get(&Semantic::Positions).map_or(0, |positions| positions.count());
    let one_for_each_vertex = |accessor: &Accessor| match accessor.count() == vertices {
        true => Ok(()),
        false => damaged(format!("accessor {} does not have one value for each vertex", accessor.index())),
    };
    for (semantic, accessor) in primitive.attributes() {
        one_for_each_vertex(&accessor)?;
        match semantic {
            Semantic::Positions | Semantic::Normals => unpacked.take(&accessor, Dimensions::Vec3, &[F32])?,
            Semantic::Joints(_) => unpacked.take(&accessor, Dimensions::Vec4, &[U8, U16])?,
            Semantic::Tangents => unpacked.take(&accessor, Dimensions::Vec4, &[F32])?,
            Semantic::TexCoords(_) => unpacked.take(&accessor, Dimensions::Vec2, &[F32, U8, U16])?,
            Semantic::Colors(_) if accessor.dimensions() == Dimensions::Vec3 => {
                unpacked.take(&accessor, Dimensions::Vec3, &[F32, U8, U16])?;
            }
            Semantic::Colors(_) | Semantic::Weights(_) => {
                unpacked.take(&accessor, Dimensions::Vec4, &[F32, U8, U16])?;
            }
            #[allow(unreachable_patterns, reason = "a feature that other crates ask for adds a variant")]
            _ => unpacked.add(vertices, accessor.dimensions().multiplicity() * size_of::<f32>())?,
        }
    }
    if let Some(indices) = primitive.indices() {
        unpacked.take(&indices, Dimensions::Scalar, &[U8, U16, U32])?;
        // The renderer gives each corner a vertex of its own when it has to work normals out.
        if primitive.get(&Semantic::Normals).is_none() {
            unpacked.add(indices.count(), primitive.attributes().len() * size_of::<[f32; 4]>())?;
        }
    }
    for target in primitive.morph_targets() {
        unpacked.add(vertices, MORPH_BYTES)?;
        for accessor in [target.positions(), target.normals(), target.tangents()].into_iter().flatten() {
            one_for_each_vertex(&accessor)?;
            unpacked.take(&accessor, Dimensions::Vec3, &[F32])?;
        }
    }
    Ok(())
}

fn check_channel(channel: &gltf::animation::Channel, unpacked: &mut Unpacked) -> Result<(), ModelError> {
    use DataType::{F32, I8, I16, U8, U16};
    let (times, values) = (channel.sampler().input(), channel.sampler().output());
    unpacked.take(&times, Dimensions::Scalar, &[F32])?;
    match channel.target().property() {
        Property::Translation | Property::Scale => unpacked.take(&values, Dimensions::Vec3, &[F32])?,
        Property::Rotation => unpacked.take(&values, Dimensions::Vec4, &[F32, I8, I16, U8, U16])?,
        Property::MorphTargetWeights => {
            unpacked.take(&values, Dimensions::Scalar, &[F32, I8, I16, U8, U16])?
        }
    }
    match values.count() % times.count() {
        0 => Ok(()),
        _ => damaged(format!("accessor {} does not have values for each key frame", values.index())),
    }
}

/// The bytes that a model's data takes once it is read.
#[derive(Default)]
struct Unpacked(usize);

impl Unpacked {
    fn add(&mut self, count: usize, each_bytes: usize) -> Result<(), ModelError> {
        self.0 = self.0.saturating_add(count.saturating_mul(each_bytes));
        match self.0 <= MAX_DATA_BYTES {
            true => Ok(()),
            false => Err(ModelError::TooLarge { what: "bytes of meshes and clips", limit: MAX_DATA_BYTES }),
        }
    }

    fn take(&mut self, accessor: &Accessor, shape: Dimensions, types: &[DataType]) -> Result<(), ModelError> {
        if accessor.dimensions() != shape || !types.contains(&accessor.data_type()) {
            return damaged(format!("accessor {} is of the wrong type for its use", accessor.index()));
        }
        self.add(accessor.count(), shape.multiplicity() * size_of::<f32>())
    }
}
