//! A shape made ready for queries.

use std::sync::Arc;

use dee_model::catalog::Shape;
use dee_model::space::{Bounds, Pose, Vector};
use parry3d::shape::{Ball, Capsule, Cuboid, Cylinder};

use crate::convex::{Convex, ConvexPiece, Part};
use crate::distance::between;
use crate::gap::Gap;
use crate::precision;
use crate::queries::{RaySegment, project};

/// How many sides a round shape has once it is made of triangles.
const FACETS: u32 = 12;

/// A shape made ready for queries. Clones are cheap, so make one for each entity type.
///
/// A mesh or hull whose triangles have yet to be fetched is absent from it, and meets nothing.
#[derive(Clone, Debug)]
pub struct Solid(Arc<Prepared>);

#[derive(Debug)]
struct Prepared {
    shape: Shape,
    parts: Vec<(Pose, Part)>,
    reach_m: f64,
    upright: Bounds,
}

impl Solid {
    pub fn new(shape: &Shape) -> Self {
        let mut parts = Vec::new();
        Part::each(shape, &Pose::default(), &mut |part, pose| parts.push((*pose, part)));
        let upright = shape.bounds(&Pose::default());
        Self(Arc::new(Prepared { shape: shape.clone(), parts, reach_m: shape.reach(), upright }))
    }

    pub fn shape(&self) -> &Shape {
        &self.0.shape
    }

    /// The furthest that any of it is from its body's position.
    #[inline]
    pub fn reach_m(&self) -> f64 {
        self.0.reach_m
    }

    /// The shortest side of the box round it, and at least a millimetre.
    #[inline]
    pub fn thickness_m(&self) -> f64 {
        (self.0.upright.max - self.0.upright.min).min().max(0.001)
    }

    /// The sum of its parts' volumes. A mesh counts as its hull.
    pub fn volume_m3(&self) -> f64 {
        self.0.parts.iter().filter_map(|(_, part)| part.convex()).map(|shape| shape.volume_m3()).sum()
    }

    /// Whether any part of it is a surface of triangles.
    pub fn has_mesh(&self) -> bool {
        self.0.parts.iter().any(|(_, part)| matches!(part, Part::Surface(_)))
    }

    /// Whether a point is inside it. Only a closed mesh has an inside.
    pub fn contains(&self, pose: &Pose, point: Vector) -> bool {
        self.parts(pose).any(|(at, part)| {
            let local = at.rotation.inverse() * (point - at.position);
            match part {
                Part::Surface(collider) => collider.encloses(local),
                _ => part.convex().is_some_and(|shape| (project(&shape, local) - local).norm() < 1e-9),
            }
        })
    }

    /// Whether a ray straight up from a point hits a back face of a mesh, as it does from under terrain.
    pub fn has_backface_above(&self, pose: &Pose, point: Vector) -> bool {
        self.parts(pose).any(|(at, part)| {
            let (Part::Surface(collider), inward) = (part, at.rotation.inverse()) else { return false };
            collider.hits_backface(inward * (point - at.position), inward * Vector::y()) == Some(true)
        })
    }

    /// A box round it at `pose`.
    #[inline]
    pub fn bounds(&self, pose: &Pose) -> Bounds {
        if pose.rotation.w == 1.0 { self.upright_bounds(pose.position) } else { self.0.shape.bounds(pose) }
    }

    /// A box round it when it is not turned.
    #[inline]
    pub fn upright_bounds(&self, position: Vector) -> Bounds {
        Bounds { min: position + self.0.upright.min, max: position + self.0.upright.max }
    }

    /// Whether turning it about y changes the space that it takes.
    pub fn shows_yaw(&self) -> bool {
        !matches!(self.0.shape, Shape::Ball { .. } | Shape::Capsule { .. } | Shape::Cylinder { .. })
    }

    /// The narrowest gap, or the deepest overlap, between this and another, if it is at most `within_m`.
    /// The normal points toward this one.
    pub fn gap(&self, pose: &Pose, other: &Self, other_pose: &Pose, within_m: f64) -> Option<Gap> {
        let margin_m = within_m.max(0.0);
        let inside_mesh = self.mesh_penetration(pose, other, other_pose);
        let inside_mesh =
            inside_mesh.or_else(|| other.mesh_penetration(other_pose, self, pose).map(Gap::reversed));
        let mut least = inside_mesh.filter(|gap| gap.distance <= within_m);
        self.pieces(pose, &other.bounds(other_pose).grown(margin_m), |mine| {
            other.pieces(other_pose, &mine.bounds().grown(margin_m), |theirs| {
                let gap = between(&mine, &theirs, least.map_or(within_m, |least| least.distance));
                least = gap.filter(|gap| least.is_none_or(|least| gap.distance < least.distance)).or(least);
            });
        });
        least
    }

    /// As [`cast_ray`](crate::cast_ray).
    pub fn cast_ray(&self, pose: &Pose, origin: Vector, unit_direction: Vector, max_m: f64) -> Option<f64> {
        let ray = RaySegment { origin, direction: unit_direction, max_m };
        self.parts(pose)
            .filter_map(|(pose, part)| Some(ray.cast_at_part(part, &pose)?.0))
            .min_by(f64::total_cmp)
    }

    /// The penetration, if this shape's centre is inside a closed mesh, where it may touch no triangle.
    pub(crate) fn mesh_penetration(&self, pose: &Pose, other: &Self, other_pose: &Pose) -> Option<Gap> {
        other.parts(other_pose).find_map(|(at, part)| {
            let Part::Surface(collider) = part else { return None };
            let mut convex = self.parts(pose).filter(|(_, part)| !matches!(part, Part::Surface(_)));
            convex.find_map(|(pose, part)| {
                let piece = ConvexPiece { shape: part.convex()?, pose };
                let centre = at.rotation.inverse() * (piece.centre() - at.position);
                let way_out =
                    collider.encloses(centre).then(|| at.rotation * (collider.project(centre) - centre))?;
                let (normal, bounds) = (way_out.try_normalize(1e-9)?, piece.bounds());
                let distance = -way_out.norm() - (bounds.max - bounds.min).dot(&normal.abs()) / 2.0;
                Some(Gap { distance, normal, point: piece.centre() + way_out })
            })
        })
    }

    /// Visits its surface as triangles in world space, anticlockwise from outside. Those of a model that are
    /// not near `within` are left out.
    pub fn triangles(&self, pose: &Pose, within: &Bounds, mut visit: impl FnMut([Vector; 3])) {
        self.pieces(pose, within, |ConvexPiece { shape, pose }| {
            let (corners, faces) = match shape {
                Convex::Triangle(triangle) => return visit(triangle.corners.map(|at| pose.position + at)),
                Convex::Hull(hull) => hull.shape.to_trimesh(),
                Convex::Box { half } => Cuboid::new(precision::narrow(half)).to_trimesh(),
                Convex::Round { half_length: 0.0, radius } => {
                    Ball::new(radius as f32).to_trimesh(FACETS, FACETS)
                }
                Convex::Round { half_length, radius } => {
                    Capsule::new_y(half_length as f32, radius as f32).to_trimesh(FACETS, FACETS)
                }
                Convex::Cylinder { half_height, radius } => {
                    Cylinder::new(half_height as f32, radius as f32).to_trimesh(FACETS)
                }
            };
            let centre = ConvexPiece { shape, pose }.centre();
            for face in faces {
                let [a, b, c] =
                    face.map(|at| pose.position + pose.rotation * precision::widen(corners[at as usize]));
                visit(if (b - a).cross(&(c - a)).dot(&(a - centre)) < 0.0 { [a, c, b] } else { [a, b, c] });
            }
        });
    }

    #[inline]
    fn parts(&self, pose: &Pose) -> impl Iterator<Item = (Pose, &Part)> {
        let compound = matches!(self.0.shape, Shape::Compound(_));
        self.0.parts.iter().map(move |(inner, part)| (if compound { pose.then(inner) } else { *pose }, part))
    }

    /// Visits its convex pieces, leaving out triangles that are not near a box.
    #[inline]
    pub(crate) fn pieces<'a>(&'a self, pose: &Pose, near: &Bounds, mut visit: impl FnMut(ConvexPiece<'a>)) {
        self.parts(pose).for_each(|(pose, part)| part.pieces(&pose, near, &mut visit));
    }

    /// Its pieces when it is what is being swept. A mesh is swept as its hull.
    #[inline]
    pub(crate) fn moving_pieces(&self, pose: &Pose) -> impl Iterator<Item = ConvexPiece<'_>> {
        self.parts(pose).filter_map(|(pose, part)| Some(ConvexPiece { shape: part.convex()?, pose }))
    }
}
