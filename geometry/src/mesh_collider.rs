//! A model's triangles made ready for queries, once for each hash however many shapes and tiles use them.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, OnceLock, PoisonError, Weak};

use dee_model::asset::Hash;
use dee_model::mesh::{Mesh, Triangles};
use dee_model::space::{Bounds, Pose, Vector, in_range};
use parry3d::bounding_volume::Aabb;
use parry3d::math;
use parry3d::query::{PointQuery, Ray, RayCast};
use parry3d::shape::{ConvexPolyhedron, TriMesh, TriMeshFlags};
use parry3d::transformation::try_convex_hull;

use crate::precision;

/// Twice the least area of a triangle that has a direction, in square metres.
const DEGENERATE_AREA_M2: f32 = 1e-10;
/// A hull that is thinner than this, for its width, is flat.
const FLAT: f32 = 1e-5;

/// The colliders that are in use, each with the triangles that it was last asked for by.
type Cache = BTreeMap<Hash, (Weak<Triangles>, Arc<MeshCollider>)>;

#[derive(Debug)]
pub(crate) struct MeshCollider {
    pub(crate) surface: Arc<TriMesh>,
    hull: OnceLock<Option<Hull>>,
}

#[derive(Debug)]
pub(crate) struct Hull {
    pub(crate) shape: Arc<ConvexPolyhedron>,
    /// A point inside it.
    pub(crate) centre: Vector,
    pub(crate) reach_m: f64,
    pub(crate) volume_m3: f64,
}

impl Hull {
    /// `None` if the points lie in one plane.
    pub(crate) fn enclosing(points: &[math::Vector]) -> Option<Self> {
        let (points, faces) = try_convex_hull(points).ok()?;
        let centre = points.iter().sum::<math::Vector>() / points.len() as f32;
        let corners = faces.iter().map(|face| face.map(|corner| points[corner as usize] - centre));
        let volume = corners.map(|[a, b, c]| a.dot(b.cross(c))).sum::<f32>() / 6.0;
        let furthest =
            |from: math::Vector| points.iter().map(|point| point.distance(from)).fold(0.0, f32::max);
        let (solid, reach_m) =
            (volume > FLAT * furthest(centre).powi(3), furthest(math::Vector::ZERO).into());
        let shape = solid.then(|| ConvexPolyhedron::from_convex_mesh(points, &faces))??;
        Some(Self {
            shape: Arc::new(shape),
            centre: precision::widen(centre),
            reach_m,
            volume_m3: volume.into(),
        })
    }
}

/// The triangles that have three corners in range, and an area.
pub(crate) fn valid_triangles(vertices: &[[f32; 3]], indices: &[[u32; 3]]) -> Vec<[u32; 3]> {
    let corner = |index: u32| {
        let corner = math::Vector::from(*vertices.get(index as usize)?);
        in_range(precision::widen(corner)).then_some(corner)
    };
    let valid = |triangle: &[u32; 3]| match triangle.map(corner) {
        [Some(a), Some(b), Some(c)] => (b - a).cross(c - a).length() > DEGENERATE_AREA_M2,
        _ => false,
    };
    indices.iter().copied().filter(valid).collect()
}

impl MeshCollider {
    /// `None` if the mesh's triangles have yet to be fetched, or none of them is valid.
    pub(crate) fn of(mesh: &Mesh) -> Option<Arc<Self>> {
        // This cache cannot affect results: what is built depends on nothing but the triangles.
        static CACHE: Mutex<Cache> = Mutex::new(BTreeMap::new());
        let cache = || CACHE.lock().unwrap_or_else(PoisonError::into_inner);
        let triangles = mesh.triangles.as_ref()?;
        if let Some((user, collider)) = cache().get_mut(&mesh.hash) {
            *user = Arc::downgrade(triangles);
            return Some(collider.clone());
        }
        let collider = Arc::new(Self::build(triangles)?);
        let mut cache = cache();
        cache.retain(|_, (user, collider)| user.strong_count() > 0 || Arc::strong_count(collider) > 1);
        cache.insert(mesh.hash, (Arc::downgrade(triangles), collider.clone()));
        Some(collider)
    }

    fn build(Triangles { vertices, indices }: &Triangles) -> Option<Self> {
        // A body that slides over the edge between two triangles must not be tripped by it.
        let flags = TriMeshFlags::FIX_INTERNAL_EDGES_TWO_SIDED | TriMeshFlags::DELETE_DUPLICATE_TRIANGLES;
        let corners = vertices.iter().map(|&corner| corner.into()).collect();
        let surface = TriMesh::with_flags(corners, valid_triangles(vertices, indices), flags).ok()?;
        Some(Self { surface: Arc::new(surface), hull: OnceLock::new() })
    }

    pub(crate) fn hull(&self) -> Option<&Hull> {
        self.hull.get_or_init(|| Hull::enclosing(self.surface.vertices())).as_ref()
    }

    /// Visits, in world space and always in one order, the triangles whose boxes may overlap `near`.
    pub(crate) fn triangles(&self, pose: &Pose, near: &Bounds, mut visit: impl FnMut([Vector; 3])) {
        const ROUNDING_M: f64 = 0.001;
        let turn = pose.rotation.to_rotation_matrix();
        // A zone's bounds have no top or bottom.
        let whole = Bounds::point(Vector::zeros()).grown(f64::from(f32::MAX).sqrt());
        let (min, max) =
            ((near.min - pose.position).sup(&whole.min), (near.max - pose.position).inf(&whole.max));
        let centre = turn.inverse() * ((min + max) / 2.0);
        let half = (turn.inverse().matrix().abs() * ((max - min) / 2.0)).add_scalar(ROUNDING_M);
        let local = Aabb::new(precision::narrow(centre - half), precision::narrow(centre + half));
        for index in self.surface.bvh().intersect_aabb(&local) {
            let triangle = self.surface.triangle(index);
            visit(
                [triangle.a, triangle.b, triangle.c]
                    .map(|corner| pose.position + turn * precision::widen(corner)),
            );
        }
    }

    /// The point of the surface that is nearest to one in the model's frame.
    pub(crate) fn project(&self, point: Vector) -> Vector {
        precision::widen(self.surface.project_local_point(precision::narrow(point), false).point)
    }

    /// Whether the first triangle along a ray in the model's frame is met from behind, if there is one.
    pub(crate) fn hits_backface(&self, origin: Vector, direction: Vector) -> Option<bool> {
        // Askew, so as not to run along the edges of a model that is built on a grid.
        let direction = precision::narrow(direction) + math::Vector::new(0.013, 0.017, 0.007);
        let ray = Ray::new(precision::narrow(origin), direction);
        let hit = self.surface.cast_local_ray_and_get_normal(&ray, f32::MAX, false)?;
        Some(self.surface.is_backface(hit.feature))
    }

    /// Whether a point in the model's frame has only the backs of triangles round it. The underside may be
    /// open, as that of a rock or a wall often is.
    pub(crate) fn encloses(&self, point: Vector) -> bool {
        let (x, y, z) = (Vector::x(), Vector::y(), Vector::z());
        self.surface.local_aabb().contains_local_point(precision::narrow(point))
            && [y, x, -x, z, -z]
                .into_iter()
                .all(|direction| self.hits_backface(point, direction) == Some(true))
            && self.hits_backface(point, -y) != Some(false)
    }
}
