//! The gap between two convex pieces, which every sweep and overlap is built on.

use dee_model::space::{Pose, Vector};
use parry3d::math;
use parry3d::query::contact;
use parry3d::shape::{Ball, Cuboid, Cylinder, Segment, Shape, Triangle};

use crate::convex::{Convex, ConvexPiece};
use crate::gap::Gap;
use crate::precision;

/// A sweep ignores whatever it would enter by less than this, such as the edge of the next floor tile.
pub(crate) const GRAZE_M: f64 = 0.002;
const CONVERGED_M: f64 = 1e-4;
const MAX_ADVANCES: usize = 24;
/// Parry's normals are noisy between shapes that touch, so it is given one that is smaller by this much.
const ROUNDING_M: f64 = 0.01;

pub(crate) fn between(first: &ConvexPiece, second: &ConvexPiece, within_m: f64) -> Option<Gap> {
    if let (Convex::Round { half_length, radius }, Convex::Triangle(triangle)) = (&first.shape, &second.shape)
    {
        let (centre, half) = (first.pose.position - second.pose.position, axis_of(first) * *half_length);
        let gap = triangle.gap_to_round([centre - half, centre + half], *radius, within_m)?;
        return (gap.distance <= within_m).then(|| Gap { point: gap.point + second.pose.position, ..gap });
    } else if let (Convex::Triangle(_), Convex::Round { .. }) = (&first.shape, &second.shape) {
        return between(second, first, within_m).map(Gap::reversed);
    }
    let (first_reach, second_reach) = (first.shape.reach_m(), second.shape.reach_m());
    let apart = (first.pose.position - second.pose.position).norm();
    if apart - first_reach - second_reach > within_m {
        return None;
    }
    let gap = if first_reach <= second_reach {
        small_to_large(first, second, within_m)
    } else {
        small_to_large(second, first, within_m).map(Gap::reversed)
    };
    gap.filter(|gap| gap.distance <= within_m)
}

/// Newton's method on the gap, which never oversteps because the gap between convex pieces is convex along a line.
pub(crate) fn time_of_impact(
    mut mover: ConvexPiece,
    fixed: &ConvexPiece,
    travel: Vector,
) -> Option<(f64, Gap)> {
    let (start, length) = (mover.pose.position, travel.norm());
    let mut fraction = 0.0;
    for advances in 1.. {
        let gap = between(&mover, fixed, length * (1.0 - fraction))?;
        let closing = -gap.normal.dot(&travel);
        if closing <= length * 1e-4 {
            return None;
        }
        let room = gap.distance + GRAZE_M;
        if room <= CONVERGED_M || advances == MAX_ADVANCES {
            return Some(((fraction + gap.distance / closing).clamp(0.0, 1.0), gap));
        }
        fraction += room / closing;
        if fraction > 1.0 {
            break;
        }
        mover.pose.position = start + travel * fraction;
    }
    None
}

/// The direction of a piece's own y.
#[inline]
fn axis_of(piece: &ConvexPiece) -> Vector {
    if piece.pose.rotation.w == 1.0 { Vector::y() } else { piece.pose.rotation * Vector::y() }
}

fn small_to_large(small: &ConvexPiece, large: &ConvexPiece, within_m: f64) -> Option<Gap> {
    let exact = round_to_box(small, large).or_else(|| round_to_box(large, small).map(Gap::reversed));
    exact.or_else(|| by_parry(small, large, within_m))
}

/// The usual case of a character beside a wall, in 64 bits. `None` if the capsule's line is in the box.
fn round_to_box(round: &ConvexPiece, block: &ConvexPiece) -> Option<Gap> {
    let (Convex::Round { half_length, radius }, Convex::Box { half }) = (round.shape, block.shape) else {
        return None;
    };
    let into_box = block.pose.rotation.inverse();
    let centre = into_box * (round.pose.position - block.pose.position);
    let axis = into_box * axis_of(round);
    let outside = |along: f64| {
        let point = centre + axis * along;
        point - point.sup(&-half).inf(&half)
    };
    // The distance is convex along the line, and quadratic between the places where the line passes a
    // face's plane. So its slope is straight between them, and the least is found in one pass.
    let slope = |along: f64| outside(along).dot(&axis);
    let (mut low, mut high) = (-half_length, half_length);
    for index in (0..3).filter(|&index| axis[index] != 0.0) {
        for face in [-half[index], half[index]] {
            let along = (face - centre[index]) / axis[index];
            if low < along && along < high {
                *(if slope(along) < 0.0 { &mut low } else { &mut high }) = along;
            }
        }
    }
    let along = match (slope(low), slope(high)) {
        (at_low, _) if at_low >= 0.0 => low,
        (_, at_high) if at_high <= 0.0 => high,
        (at_low, at_high) => low + (high - low) * at_low / (at_low - at_high),
    };
    let offset = outside(along);
    let length = offset.norm();
    (length > 1e-9).then(|| Gap {
        distance: length - radius,
        normal: block.pose.rotation * (offset / length),
        point: block.pose.position + block.pose.rotation * (centre + axis * along - offset),
    })
}

fn by_parry(small: &ConvexPiece, large: &ConvexPiece, within_m: f64) -> Option<Gap> {
    let origin = small.pose.position;
    let large = cropped(large, origin, small.shape.reach_m() * 3.0 + within_m.max(0.0));
    with_inner_shape(&small.shape, ROUNDING_M, |small_core, small_skin| {
        with_inner_shape(
            &large.shape,
            if small_skin > 0.0 { 0.0 } else { ROUNDING_M },
            |large_core, large_skin| {
                let poses = [&small.pose, &large.pose].map(|pose| precision::narrow_pose(pose, origin));
                let skins = small_skin + large_skin;
                let reach = (within_m + skins).max(0.0) as f32;
                let found = contact(&poses[0], small_core, &poses[1], large_core, reach).ok()??;
                // Cores whose lines cross have no one direction between them.
                let normal = precision::widen(found.normal2).try_normalize(0.5).filter(|n| n.x.is_finite());
                let normal = normal.unwrap_or_else(Vector::x);
                Some(Gap {
                    distance: f64::from(found.dist) - skins,
                    normal,
                    point: origin + precision::widen(found.point2) + normal * large_skin,
                })
            },
        )
    })
}

/// A box without those parts that are far from `near`, since 32 bits cannot place both ends of a long one.
fn cropped<'a>(piece: &ConvexPiece<'a>, near: Vector, keep_m: f64) -> ConvexPiece<'a> {
    let Convex::Box { half } = piece.shape else { return *piece };
    let nearest = (piece.pose.rotation.inverse() * (near - piece.pose.position)).sup(&-half).inf(&half);
    let (min, max) = (nearest.add_scalar(-keep_m).sup(&-half), nearest.add_scalar(keep_m).inf(&half));
    let position = piece.pose.position + piece.pose.rotation * ((min + max) / 2.0);
    ConvexPiece { shape: Convex::Box { half: (max - min) / 2.0 }, pose: Pose { position, ..piece.pose } }
}

/// Calls `query` with a smaller shape, and the thickness of the skin that makes it up to `shape`.
fn with_inner_shape<T>(shape: &Convex, rounding_m: f64, query: impl FnOnce(&dyn Shape, f64) -> T) -> T {
    match *shape {
        Convex::Round { half_length: 0.0, radius } => query(&Ball::new(radius as f32), 0.0),
        Convex::Round { half_length, radius } => {
            let end = math::Vector::Y * half_length as f32;
            query(&Segment::new(-end, end), radius)
        }
        Convex::Box { half } => {
            let skin = rounding_m.min(half.min() / 2.0);
            query(&Cuboid::new(precision::narrow(half.add_scalar(-skin))), skin)
        }
        Convex::Cylinder { half_height, radius } => {
            let skin = rounding_m.min(half_height.min(radius) / 2.0);
            query(&Cylinder::new((half_height - skin) as f32, (radius - skin) as f32), skin)
        }
        Convex::Hull(hull) => query(&*hull.shape, 0.0),
        Convex::Triangle(triangle) => {
            let [a, b, c] = triangle.corners.map(precision::narrow);
            query(&Triangle::new(a, b, c), 0.0)
        }
    }
}
