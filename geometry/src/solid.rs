//! A shape made ready for queries: a list of convex pieces.

use std::sync::Arc;

use dee_protocol::catalog::Shape;
use dee_protocol::space::{Bounds, Pose, Vector};

use crate::gap::{Gap, between};
use crate::narrow::for_each_convex;

/// A shape made ready for queries. Clones are cheap, so make one for each entity type.
#[derive(Clone, Debug)]
pub struct Solid(Arc<Prepared>);

#[derive(Debug)]
struct Prepared {
    shape: Shape,
    pieces: Vec<Piece>,
    reach_m: f64,
    upright: Bounds,
}

/// A convex part of a shape, and where it is.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Piece {
    pub(crate) form: Form,
    pub(crate) pose: Pose,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Form {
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
}

impl Form {
    pub(crate) fn of(convex: &Shape) -> Self {
        match *convex {
            Shape::Box { size } => Self::Box { half: size / 2.0 },
            Shape::Ball { radius } => Self::Round { half_length: 0.0, radius },
            Shape::Capsule { radius, height } => {
                Self::Round { half_length: (height / 2.0 - radius).max(0.0), radius }
            }
            Shape::Cylinder { radius, height } => Self::Cylinder { half_height: height / 2.0, radius },
            Shape::Compound(_) => unreachable!("compounds are taken apart first"),
        }
    }

    pub(crate) fn reach_m(&self) -> f64 {
        match *self {
            Self::Round { half_length, radius } => half_length + radius,
            Self::Box { half } => half.norm(),
            Self::Cylinder { half_height, radius } => half_height.hypot(radius),
        }
    }
}

impl Solid {
    /// Prepares a shape.
    pub fn new(shape: &Shape) -> Self {
        let mut pieces = Vec::new();
        for_each_convex(shape, &Pose::default(), &mut |part, pose| {
            pieces.push(Piece { form: Form::of(part), pose: *pose });
        });
        let upright = shape.bounds(&Pose::default());
        Self(Arc::new(Prepared { shape: shape.clone(), pieces, reach_m: shape.reach(), upright }))
    }

    /// The shape that it was made from.
    pub fn shape(&self) -> &Shape {
        &self.0.shape
    }

    /// The furthest that any of it is from its body's position.
    pub fn reach_m(&self) -> f64 {
        self.0.reach_m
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
        matches!(self.0.shape, Shape::Box { .. } | Shape::Compound(_))
    }

    /// The narrowest gap, or the deepest overlap, between this and another, if it is at most `within_m`.
    /// The normal points toward this one.
    pub fn gap(&self, pose: &Pose, other: &Self, other_pose: &Pose, within_m: f64) -> Option<Gap> {
        let gaps = self.pieces(pose).flat_map(|mine| {
            other.pieces(other_pose).filter_map(move |theirs| between(&mine, &theirs, within_m))
        });
        gaps.min_by(|a, b| a.distance.total_cmp(&b.distance))
    }

    pub(crate) fn pieces(&self, pose: &Pose) -> impl Iterator<Item = Piece> {
        let compound = matches!(self.0.shape, Shape::Compound(_));
        let pieces = self.0.pieces.iter();
        pieces
            .map(move |piece| Piece { pose: if compound { pose.then(&piece.pose) } else { *pose }, ..*piece })
    }
}
