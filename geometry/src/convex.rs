//! Decomposes shapes into parts, and parts into the convex pieces on which queries run.

use std::f64::consts::PI;
use std::sync::Arc;

use dee_model::catalog::Shape;
use dee_model::space::{Bounds, Pose, Rotation, Vector};

use crate::mesh_collider::{Hull, MeshCollider};
use crate::precision::widen;
use crate::triangle::Triangle;

/// A convex piece of a shape, and where it is.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ConvexPiece<'a> {
    pub(crate) shape: Convex<'a>,
    pub(crate) pose: Pose,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Convex<'a> {
    /// Everything within `radius` of a line along y: a capsule or, with no length, a ball.
    Round {
        half_length: f64,
        radius: f64,
    },
    Box {
        half: Vector,
    },
    Cylinder {
        half_height: f64,
        radius: f64,
    },
    Hull(&'a Hull),
    /// Its piece's rotation is always the identity.
    Triangle(Triangle),
}

impl Convex<'_> {
    pub(crate) fn reach_m(&self) -> f64 {
        match *self {
            Self::Round { half_length, radius } => half_length + radius,
            Self::Box { half } => half.norm(),
            Self::Cylinder { half_height, radius } => (half_height * half_height + radius * radius).sqrt(),
            Self::Hull(hull) => hull.reach_m,
            Self::Triangle(triangle) => triangle.reach_m,
        }
    }

    pub(crate) fn volume_m3(&self) -> f64 {
        match *self {
            Self::Round { half_length, radius } => {
                PI * radius * radius * (2.0 * half_length + radius * 4.0 / 3.0)
            }
            Self::Box { half } => 8.0 * half.product(),
            Self::Cylinder { half_height, radius } => PI * radius * radius * 2.0 * half_height,
            Self::Hull(hull) => hull.volume_m3,
            Self::Triangle(_) => 0.0,
        }
    }

    /// Of a face or an edge that is square to the direction, this gives the middle.
    #[inline]
    fn support(&self, direction: Vector) -> Vector {
        let end = |half: f64, along: f64| if along == 0.0 { 0.0 } else { half.copysign(along) };
        let further = |a: Vector, b: Vector| if b.dot(&direction) > a.dot(&direction) { b } else { a };
        match *self {
            Self::Round { half_length, radius } => {
                direction * radius + Vector::y() * end(half_length, direction.y)
            }
            Self::Box { half } => half.zip_map(&direction, end),
            Self::Cylinder { half_height, radius } => {
                let outward = Vector::new(direction.x, 0.0, direction.z).try_normalize(1e-12);
                outward.unwrap_or_default() * radius + Vector::y() * end(half_height, direction.y)
            }
            Self::Hull(hull) => {
                hull.shape.points().iter().map(|point| widen(*point)).fold(hull.centre, further)
            }
            Self::Triangle(Triangle { corners: [a, b, c], .. }) => further(further(a, b), c),
        }
    }
}

impl ConvexPiece<'_> {
    /// A box round it, which may be loose.
    pub(crate) fn bounds(&self) -> Bounds {
        let Pose { position, rotation } = self.pose;
        let half = match self.shape {
            Convex::Triangle(Triangle { corners: [a, b, c], .. }) => {
                return Bounds { min: position + a.inf(&b).inf(&c), max: position + a.sup(&b).sup(&c) };
            }
            Convex::Hull(hull) => return Bounds::point(position).grown(hull.reach_m),
            Convex::Round { half_length, radius } => Vector::new(radius, half_length + radius, radius),
            Convex::Cylinder { half_height, radius } => Vector::new(radius, half_height, radius),
            Convex::Box { half } => half,
        };
        let turned = || rotation.to_rotation_matrix().matrix().abs() * half;
        Bounds::around(position, if rotation.w == 1.0 { half } else { turned() })
    }

    /// Its furthest point along a unit direction.
    #[inline]
    pub(crate) fn support(&self, direction: Vector) -> Vector {
        let Pose { position, rotation } = self.pose;
        if rotation.w == 1.0 {
            position + self.shape.support(direction)
        } else {
            position + rotation * self.shape.support(rotation.inverse() * direction)
        }
    }

    /// A point inside it.
    pub(crate) fn centre(&self) -> Vector {
        match self.shape {
            Convex::Hull(hull) => self.pose.position + self.pose.rotation * hull.centre,
            _ => self.pose.position,
        }
    }
}

/// A shape that is not a compound.
#[derive(Debug)]
pub(crate) enum Part {
    Primitive(Convex<'static>),
    /// Its collider has a hull.
    Hull(Arc<MeshCollider>),
    Surface(Arc<MeshCollider>),
}

impl Part {
    /// Visits every part of a shape, with its pose. A model whose triangles are not to hand has none.
    pub(crate) fn each(shape: &Shape, pose: &Pose, visit: &mut dyn FnMut(Self, &Pose)) {
        let part = match *shape {
            Shape::Box { size } => Self::Primitive(Convex::Box { half: size / 2.0 }),
            Shape::Ball { radius } => Self::Primitive(Convex::Round { half_length: 0.0, radius }),
            Shape::Capsule { radius, height } => {
                Self::Primitive(Convex::Round { half_length: (height / 2.0 - radius).max(0.0), radius })
            }
            Shape::Cylinder { radius, height } => {
                Self::Primitive(Convex::Cylinder { half_height: height / 2.0, radius })
            }
            Shape::Mesh(ref mesh) | Shape::Hull(ref mesh) => match MeshCollider::of(mesh) {
                Some(it) if matches!(shape, Shape::Hull(_)) && it.hull().is_some() => Self::Hull(it),
                Some(it) => Self::Surface(it),
                None => return,
            },
            Shape::Compound(ref parts) => {
                return parts.iter().for_each(|(inner, part)| Self::each(part, &pose.then(inner), visit));
            }
        };
        visit(part, pose);
    }

    /// The part as one convex piece, which for a surface is its hull. `None` for a surface that is flat.
    #[inline]
    pub(crate) fn convex(&self) -> Option<Convex<'_>> {
        match self {
            Self::Primitive(shape) => Some(*shape),
            Self::Hull(collider) | Self::Surface(collider) => collider.hull().map(Convex::Hull),
        }
    }

    /// Visits its pieces, leaving out triangles that are not near a box.
    #[inline]
    pub(crate) fn pieces<'a>(&'a self, pose: &Pose, near: &Bounds, visit: &mut impl FnMut(ConvexPiece<'a>)) {
        match self {
            Self::Surface(collider) => collider.triangles(pose, near, |corners| {
                let (triangle, position) = Triangle::new(corners);
                let pose = Pose { position, rotation: Rotation::identity() };
                visit(ConvexPiece { shape: Convex::Triangle(triangle), pose });
            }),
            _ => self.convex().into_iter().for_each(|shape| visit(ConvexPiece { shape, pose: *pose })),
        }
    }
}
