//! Shapes against the land: where one rests on it, and where one that moves meets it.

use dee_model::space::{Bounds, Pose, Rotation, Vector};
use smallvec::SmallVec;

use super::facet::Facet;
use super::land::Land;
use super::ray::MAX_RAY_M;
use crate::convex::{Convex, ConvexPiece};
use crate::distance::{GRAZE_M, time_of_impact};
use crate::gap::Gap;
use crate::solid::Solid;
use crate::triangle::Triangle;

/// A piece that covers more than the square of this is rested by its box, on a grid with this many gaps each way.
const MAX_EXACT_SIDE: u32 = 64;
/// A long sweep is made in legs of this length, so that it looks only at the land along its path.
const LEG_M: f64 = 2.0;
/// Of two contacts that are this close the earlier facet's counts, so that rounding does not choose between them.
const TIE_M: f64 = 1e-7;

/// Where a shape touches the land if it is moved straight down, or straight up out of it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Rest {
    /// Negative if it must rise.
    pub(crate) drop_m: f64,
    pub(crate) normal: Vector,
}

impl Rest {
    const NOWHERE: Self = Self { drop_m: f64::INFINITY, normal: Vector::new(0.0, 1.0, 0.0) };

    fn first(self, other: Self) -> Self {
        if other.drop_m + TIE_M < self.drop_m { other } else { self }
    }
}

impl Land {
    /// How far a solid can drop straight down until it touches; negative if it must rise. A mesh counts as its hull.
    pub fn clearance(&self, solid: &Solid, pose: &Pose) -> f64 {
        self.rest(solid, pose).drop_m
    }

    pub(crate) fn rest(&self, solid: &Solid, pose: &Pose) -> Rest {
        let rests = solid.moving_pieces(pose).map(|piece| self.rest_piece(&piece));
        let rest = rests.fold(Rest::NOWHERE, Rest::first);
        if rest.drop_m.is_finite() {
            return rest;
        }
        // A flat mesh has no hull, and nor has one that is yet to be fetched.
        let facet = self.facet(pose.position.x, pose.position.z);
        let drop_m = solid.bounds(pose).min.y - facet.height(pose.position.x, pose.position.z);
        Rest { drop_m, normal: facet.normal() }
    }

    fn rest_piece(&self, piece: &ConvexPiece) -> Rest {
        let bounds = piece.bounds();
        let size = bounds.max - bounds.min;
        if (size.x + 1.0) * (size.z + 1.0) > f64::from(MAX_EXACT_SIDE * MAX_EXACT_SIDE) {
            return self.rest_roughly(&bounds, piece.support(-Vector::y()).y);
        }
        // A piece meets a facet no sooner than it meets the facet's plane, which is quick to find. So edges need
        // trying only where the plane is met first, and outside the facet.
        let (mut rest, mut doubtful) = (Rest::NOWHERE, SmallVec::<[(f64, Facet); 8]>::new());
        self.facets(&bounds, &mut |facet| {
            let normal = facet.normal();
            let nearest = piece.support(-normal);
            let drop_m = facet.drop_from(nearest);
            if drop_m + TIE_M < rest.drop_m {
                if facet.covers(nearest) {
                    rest = Rest { drop_m, normal };
                } else {
                    doubtful.push((drop_m.max(bounds.min.y - facet.height_range().1), *facet));
                }
            }
        });
        for (least_m, facet) in &doubtful {
            if least_m + TIE_M < rest.drop_m {
                let most_m = rest.drop_m.min(bounds.max.y - facet.height_range().0);
                rest = rest.first(rest_on_edges(piece, facet, *least_m, most_m));
            }
        }
        rest
    }

    fn rest_roughly(&self, bounds: &Bounds, bottom: f64) -> Rest {
        let (gap, mut rest) = ((bounds.max - bounds.min) / f64::from(MAX_EXACT_SIDE), Rest::NOWHERE);
        for row in 0..=MAX_EXACT_SIDE {
            for column in 0..=MAX_EXACT_SIDE {
                let (x, z) =
                    (bounds.min.x + gap.x * f64::from(column), bounds.min.z + gap.z * f64::from(row));
                rest.drop_m = rest.drop_m.min(bottom - self.height(x, z));
            }
        }
        rest
    }

    /// The share of a move that a piece makes before it meets the land, and the contact. The land is solid only from
    /// above, so whatever is under it is free to come out.
    pub(crate) fn sweep_piece(&self, piece: &ConvexPiece, travel: Vector) -> Option<(f64, Gap)> {
        let (start, centre) = (piece.bounds(), piece.centre());
        let ceiling = self.whole_height_range().1;
        if start.min.y + travel.y.min(0.0) > ceiling {
            return None;
        }
        let under = self.facet(centre.x, centre.z);
        if under.drop_from(centre) < 0.0 && under.normal().dot(&travel) < 0.0 {
            let point = Vector::new(centre.x, under.height(centre.x, centre.z), centre.z);
            return Some((0.0, Gap { distance: 0.0, normal: under.normal(), point }));
        }
        // Most of a character's sweeps are straight up or down, and those need no search along a path.
        if travel.x == 0.0 && travel.z == 0.0 && is_upright_round(piece) {
            let Rest { drop_m, normal } = if travel.y < 0.0 { self.rest_piece(piece) } else { Rest::NOWHERE };
            if drop_m >= -travel.y {
                return None;
            } else if (drop_m + travel.y) * normal.y < -GRAZE_M {
                let point = piece.support(-normal) - Vector::y() * drop_m.max(0.0);
                return Some((drop_m.max(0.0) / -travel.y, Gap { distance: 0.0, normal, point }));
            }
        }
        let legs = (travel.xz().norm() / LEG_M) as u32 as f64 + 1.0;
        let (length_m, mut first) = (travel.norm(), None::<(f64, Gap)>);
        for leg in (0..legs.min(MAX_RAY_M / LEG_M) as u32).map(f64::from) {
            if first.is_some_and(|(fraction, _)| fraction <= leg / legs) {
                break;
            }
            let (from, to) = (travel * (leg / legs), travel * ((leg + 1.0) / legs));
            let path = Bounds { min: start.min + from.inf(&to), max: start.max + from.sup(&to) };
            if path.min.y > ceiling {
                continue;
            }
            self.facets(&path, &mut |facet| {
                if facet.height_range().1 >= path.min.y
                    && let Some(hit) = sweep_to_facet(piece, facet, travel)
                    && first.is_none_or(|(fraction, _)| (fraction - hit.0) * length_m > TIE_M)
                {
                    first = Some(hit);
                }
            });
        }
        first
    }
}

/// Whether it is a ball or a standing capsule, so that only a ball at its foot can touch the land.
fn is_upright_round(piece: &ConvexPiece) -> bool {
    let Convex::Round { half_length, .. } = piece.shape else { return false };
    half_length == 0.0 || (piece.pose.rotation.i == 0.0 && piece.pose.rotation.k == 0.0)
}

fn piece_of(facet: &Facet) -> ConvexPiece<'static> {
    let (triangle, position) = Triangle::new(facet.corners());
    ConvexPiece { shape: Convex::Triangle(triangle), pose: Pose { position, rotation: Rotation::identity() } }
}

fn sweep_to_facet(piece: &ConvexPiece, facet: &Facet, travel: Vector) -> Option<(f64, Gap)> {
    let normal = facet.normal();
    let (closing, nearest) = (-normal.dot(&travel), piece.support(-normal));
    let distance = facet.drop_from(nearest) * normal.y;
    if closing <= travel.norm() * 1e-4 || distance - closing > -GRAZE_M {
        return None;
    }
    let fraction = (distance / closing).max(0.0);
    let point = nearest + travel * fraction;
    if distance > -2.0 * GRAZE_M && facet.covers(point) {
        return Some((fraction, Gap { distance: distance.min(0.0), normal, point }));
    }
    time_of_impact(*piece, &piece_of(facet), travel).filter(|(_, gap)| gap.normal.y > -0.01)
}

/// Where a piece rests on a facet's edges, if that is after a drop of between `least_m` and about `most_m`.
fn rest_on_edges(piece: &ConvexPiece, facet: &Facet, least_m: f64, most_m: f64) -> Rest {
    let Pose { position, rotation } = piece.pose;
    if let Convex::Round { half_length, radius } = piece.shape
        && is_upright_round(piece)
    {
        let [a, b, c] = facet.corners().map(|corner| corner - position + Vector::y() * half_length);
        return [(a, b), (b, c), (c, a)]
            .into_iter()
            .fold(Rest::NOWHERE, |rest, (from, to)| rest.first(rest_ball_on_edge(radius, from, to)));
    }
    const MARGIN_M: f64 = 0.05;
    let (from_m, length_m) = (least_m - MARGIN_M, most_m - least_m + 2.0 * MARGIN_M);
    let above = ConvexPiece { pose: Pose { position: position - Vector::y() * from_m, rotation }, ..*piece };
    // A face that is nearly parallel to the facet can seem to touch it from the start.
    time_of_impact(above, &piece_of(facet), Vector::y() * -length_m).map_or(
        Rest::NOWHERE,
        |(fraction, gap)| Rest { drop_m: (from_m + length_m * fraction).max(least_m), normal: gap.normal },
    )
}

/// The edge's ends are measured from the ball's centre.
fn rest_ball_on_edge(radius: f64, from: Vector, to: Vector) -> Rest {
    let span = to - from;
    let run_squared = span.x * span.x + span.z * span.z;
    let aside = from.x * span.z - from.z * span.x;
    // The vertical plane through the edge cuts a circle from the ball.
    let circle_squared = radius * radius - aside * aside / run_squared;
    if circle_squared <= 0.0 {
        return Rest::NOWHERE;
    }
    let abreast = -(from.x * span.x + from.z * span.z) / run_squared;
    let uphill = span.y * (circle_squared / (run_squared * span.norm_squared())).sqrt();
    let point = from + span * (abreast + uphill).clamp(0.0, 1.0);
    let depth_squared = radius * radius - point.x * point.x - point.z * point.z;
    if depth_squared <= 0.0 {
        return Rest::NOWHERE;
    }
    let depth = depth_squared.sqrt();
    Rest { drop_m: -depth - point.y, normal: Vector::new(-point.x, depth, -point.z) / radius }
}
