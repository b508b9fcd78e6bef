//! Flattens a model's tree of nodes into one list of triangles.

use dee_model::limits::MAX_COORDINATE_M;
use gltf::mesh::Mode;
use gltf::{Document, Node, Primitive};
use nalgebra::{Matrix4, Point3};

use super::contents::Model;
use super::error::{ModelError, damaged};
use super::files::Buffers;
use super::limits::{MAX_DEPTH, MAX_PARTS, MAX_TRIANGLES};
use super::skins::{self, Influence};

const TOO_MANY_TRIANGLES: ModelError = ModelError::TooLarge { what: "triangles", limit: MAX_TRIANGLES };
const TOO_MANY_PARTS: ModelError = ModelError::TooLarge { what: "nodes and primitives", limit: MAX_PARTS };

/// One primitive's triangles, with only the vertices that they use.
struct PrimitiveMesh {
    vertices: Vec<[f32; 3]>,
    triangles: Vec<[u32; 3]>,
    /// One for each vertex, or none.
    influences: Vec<Influence>,
}

/// The default scene's vertices, triangles, box and node names.
pub(super) fn flatten(document: &Document, buffers: &Buffers) -> Result<Model, ModelError> {
    check_tree(document)?;
    let Some(scene) = document.default_scene().or_else(|| document.scenes().next()) else {
        return damaged("it has no scene".to_owned());
    };
    let meshes = read_meshes(document, buffers)?;
    let mut model = Model { scene: scene.index(), ..Model::default() };
    let mut waiting: Vec<(Node, Matrix4<f64>)> =
        scene.nodes().map(|node| (node, Matrix4::identity())).collect();
    let (mut placed, mut drawn) = (vec![None; document.nodes().len()], Vec::new());
    while let Some((node, outer)) = waiting.pop() {
        let transform = outer * Matrix4::from(node.transform().matrix()).cast::<f64>();
        if !transform.iter().all(|number| number.abs() <= MAX_COORDINATE_M) {
            return Err(ModelError::NotFinite(format!("the transform of node {}", node.index())));
        }
        model.bones.extend(node.name().map(str::to_owned));
        waiting.extend(node.children().map(|child| (child, transform)));
        placed[node.index()] = Some(transform);
        drawn.extend(node.mesh().map(|mesh| (node, mesh.index(), transform)));
    }
    let skins = Vec::from_iter(document.skins().map(|skin| skins::joints_at_rest(&skin, &placed, buffers)));
    for (node, mesh, transform) in drawn {
        let joints = node.skin().map_or(&[][..], |skin| &skins[skin.index()]);
        meshes[mesh].iter().try_for_each(|part| add(&mut model, part, (&transform, joints), &node))?;
    }
    model.bones.sort_unstable();
    model.bones.dedup();
    let corner = |pick: fn(f32, f32) -> f32| {
        [0, 1, 2].map(|axis| model.vertices.iter().map(|at| at[axis]).reduce(pick).map_or(0.0, f64::from))
    };
    (model.min, model.max) = (corner(f32::min), corner(f32::max));
    Ok(model)
}

/// Checks that the nodes are trees of bounded depth, and that all scenes together are of bounded size.
fn check_tree(document: &Document) -> Result<(), ModelError> {
    let count = document.nodes().len();
    let primitives: usize = document.meshes().map(|mesh| mesh.primitives().len()).sum();
    if count.max(primitives) > MAX_PARTS {
        return Err(TOO_MANY_PARTS);
    }
    let mut parents = vec![None; count];
    for node in document.nodes() {
        for child in node.children() {
            if parents[child.index()].replace(node.index()).is_some() {
                return damaged(format!("node {} has two parents, or is inside itself", child.index()));
            }
        }
    }
    for node in 0..count {
        let ancestors = || std::iter::successors(parents[node], |&above| parents[above]);
        if let Some(far) = ancestors().nth(MAX_DEPTH) {
            return match ancestors().skip(MAX_DEPTH + 1).take(count).any(|above| above == far) {
                true => damaged(format!("node {far} is inside itself")),
                false => Err(ModelError::TooLarge { what: "levels of nodes", limit: MAX_DEPTH }),
            };
        }
    }
    let mut waiting: Vec<Node> = document.scenes().flat_map(|scene| scene.nodes()).take(MAX_PARTS).collect();
    let mut parts = document.scenes().len();
    while let Some(node) = waiting.pop().filter(|_| parts <= MAX_PARTS) {
        parts += 1 + node.mesh().map_or(0, |mesh| mesh.primitives().len());
        waiting.extend(node.children());
    }
    if parts > MAX_PARTS { Err(TOO_MANY_PARTS) } else { Ok(()) }
}

/// Every mesh, since the renderer loads them all.
fn read_meshes(document: &Document, buffers: &Buffers) -> Result<Vec<Vec<PrimitiveMesh>>, ModelError> {
    let mut room = MAX_TRIANGLES;
    let mut read_mesh = |mesh: gltf::Mesh| {
        mesh.primitives()
            .map(|primitive| read_primitive(&primitive, mesh.index(), buffers, &mut room))
            .collect()
    };
    document.meshes().map(&mut read_mesh).collect()
}

fn read_primitive(
    primitive: &Primitive,
    mesh: usize,
    buffers: &Buffers,
    room: &mut usize,
) -> Result<PrimitiveMesh, ModelError> {
    let reader = primitive.reader(|buffer| buffers.get(&buffer));
    let listed = primitive.indices().or(primitive.get(&gltf::Semantic::Positions));
    let triangles = corners(primitive.mode(), listed.map_or(0, |accessor| accessor.count()));
    *room = room.checked_sub(triangles.len()).ok_or(TOO_MANY_TRIANGLES)?;
    let positions: Vec<[f32; 3]> = reader.read_positions().into_iter().flatten().collect();
    if !positions.as_flattened().iter().all(|number| number.is_finite()) {
        return Err(ModelError::NotFinite(format!("a vertex of mesh {mesh}")));
    }
    let indices: Vec<u32> = match reader.read_indices() {
        Some(indices) => indices.into_u32().collect(),
        None => (0..positions.len() as u32).collect(),
    };
    if let Some(index) = indices.iter().find(|&&index| index as usize >= positions.len()) {
        return damaged(format!("mesh {mesh} uses vertex {index}, and has only {}", positions.len()));
    }
    let given = skins::influences(primitive, buffers);
    let (mut vertices, mut influences, mut places) = (Vec::new(), Vec::new(), vec![None; positions.len()]);
    let mut place_of = |corner: usize| {
        let index = indices[corner] as usize;
        *places[index].get_or_insert_with(|| {
            vertices.push(positions[index]);
            influences.extend(given.get(index));
            vertices.len() as u32 - 1
        })
    };
    let triangles = triangles.map(|triangle| triangle.map(&mut place_of)).collect();
    Ok(PrimitiveMesh { vertices, triangles, influences })
}

/// The triangles of a primitive that has so many indices, each as three places among those indices.
pub fn corners(mode: Mode, indices: usize) -> impl ExactSizeIterator<Item = [usize; 3]> {
    let count = match mode {
        Mode::Triangles => indices / 3,
        Mode::TriangleStrip | Mode::TriangleFan => indices.saturating_sub(2),
        Mode::Points | Mode::Lines | Mode::LineLoop | Mode::LineStrip => 0,
    };
    (0..count).map(move |nth| corners_of(mode, nth))
}

fn corners_of(mode: Mode, nth: usize) -> [usize; 3] {
    match mode {
        Mode::TriangleStrip => [nth, nth + 1 + nth % 2, nth + 2 - nth % 2],
        Mode::TriangleFan => [nth + 1, nth + 2, 0],
        _ => [3 * nth, 3 * nth + 1, 3 * nth + 2],
    }
}

/// A skinned mesh goes where its joints put it, and the format ignores its own node's transform.
fn add(
    model: &mut Model,
    part: &PrimitiveMesh,
    (transform, joints): (&Matrix4<f64>, &[Matrix4<f64>]),
    node: &Node,
) -> Result<(), ModelError> {
    if model.triangles.len() + part.triangles.len() > MAX_TRIANGLES {
        return Err(TOO_MANY_TRIANGLES);
    }
    let first = model.vertices.len() as u32;
    for (index, vertex) in part.vertices.iter().enumerate() {
        let skinned = part.influences.get(index).and_then(|influence| influence.blend(joints));
        let placed =
            (skinned.unwrap_or(*transform) * Point3::from(*vertex).cast::<f64>().to_homogeneous()).xyz();
        if !dee_model::space::in_range(placed) {
            return Err(ModelError::NotFinite(format!("a vertex of node {}", node.index())));
        }
        model.vertices.push(placed.cast::<f32>().into());
    }
    let mirrored = transform.fixed_view::<3, 3>(0, 0).into_owned().determinant() < 0.0;
    let wound = part.triangles.iter().map(|&[a, b, c]| if mirrored { [a, c, b] } else { [a, b, c] });
    model.triangles.extend(wound.map(|triangle| triangle.map(|corner| first + corner)));
    Ok(())
}
