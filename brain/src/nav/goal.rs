//! Where a walk may end: on a point, beside a body, or within a verb's range of it.

use dee_model::space::Vector;

use super::mover::{Mover, ON_POINT_M};
use super::navigator::OutOfBudget;
use super::query::{NavPoint, NavQuery};
use super::size::WalkerSize;
use super::tile::horizontal;
use crate::senses::{SensedBody, Senses};

/// How near to the height of a point something that flies or dives must come.
const AT_HEIGHT_M: f64 = 0.3;
/// How far inside a verb's range a walker stops, since the gateway measures a slightly different position.
const RANGE_MARGIN_M: f64 = 0.15;
/// The furthest round a goal that places to stand are looked for.
const MAX_SEARCH_RADIUS_M: f64 = 4.0;
/// A metre further from the goal is as bad as this many more of walking.
const SHORTFALL_COST: f64 = 2.0;

#[derive(Clone, Copy)]
pub(super) enum Goal<'a> {
    Point(Vector),
    Beside(SensedBody<'a>),
    InRange { target: SensedBody<'a>, metres: f64, through: bool },
}

/// A place where a walk may end, and what ending there costs, in metres.
pub(super) type Endpoint = (NavPoint, f64);

impl Goal<'_> {
    /// The point to head for. For a large body that is its near side.
    pub(super) fn anchor(&self, from: Vector) -> Vector {
        match self {
            Self::Point(point) => *point,
            Self::Beside(target) | Self::InRange { target, .. } => match target.of.shape() {
                Some(shape) if shape.reach() > MAX_SEARCH_RADIUS_M => target.nearest_point(from),
                _ => target.pose.position,
            },
        }
    }

    pub(super) fn is_met(&self, senses: &dyn Senses, mover: &Mover) -> bool {
        self.is_met_within(
            senses,
            mover,
            mover.position,
            mover.size.radius_m() + mover.tolerance_m().min(1.0),
        )
    }

    /// Whether a mover whose centre was here would have arrived.
    fn is_met_within(&self, senses: &dyn Senses, mover: &Mover, centre: Vector, beside_m: f64) -> bool {
        let height_m = match mover.chooses_height() {
            true => AT_HEIGHT_M.max(mover.tolerance_m()),
            false => mover.size.height_m(),
        };
        match *self {
            Self::Point(point) => {
                horizontal(point - centre).norm() < mover.tolerance_m()
                    && (point.y - centre.y).abs() < height_m
            }
            Self::Beside(target) => {
                let gap = target.nearest_point(centre) - centre;
                horizontal(gap).norm() < beside_m
                    && gap.y.abs() < height_m.max(mover.size.height_m())
                    && target.is_in_sight(senses, centre)
            }
            Self::InRange { target, metres, through } => {
                // A verb's range is measured from its actor, who may be in a saddle.
                let centre = centre + (senses.position() - mover.position);
                (target.nearest_point(centre) - centre).norm() <= metres - RANGE_MARGIN_M.min(metres / 4.0)
                    && (through || target.is_in_sight(senses, centre))
            }
        }
    }

    pub(super) fn endpoints(&self, query: &mut NavQuery<'_>) -> Result<Vec<Endpoint>, OutOfBudget> {
        let (senses, mover, size) = (query.senses, query.mover, query.size);
        let (target, metres) = match *self {
            Self::Point(point) => return endpoints_at(query, point),
            Self::Beside(target) => (target, clearance_m(size)),
            Self::InRange { target, metres, .. } => (target, metres),
        };
        let (anchor, up) = (self.anchor(mover.position), Vector::y() * size.height_m() / 2.0);
        let extent_m = target.of.shape().map_or(0.0, |shape| shape.reach());
        let mut endpoints = Vec::new();
        query.visit_near(
            anchor,
            extent_m.min(MAX_SEARCH_RADIUS_M) + metres.min(MAX_SEARCH_RADIUS_M),
            |polygon_ref, polygon| {
                let surface = target.nearest_point(polygon.nearest(anchor) + up);
                let point = polygon.nearest(surface);
                let dives = polygon.water || mover.chooses_height();
                let centre = point + up
                    - Vector::y() * if dives { (point.y + up.y - surface.y).max(0.0) } else { 0.0 };
                if self.is_met_within(senses, &mover, centre, clearance_m(size)) {
                    endpoints.push((
                        NavPoint { polygon_ref, point },
                        SHORTFALL_COST * horizontal(surface - point).norm(),
                    ));
                }
            },
        )?;
        Ok(endpoints)
    }
}

/// How far from a body the centre of a walker beside it may be, given how coarsely the mesh follows it.
fn clearance_m(size: WalkerSize) -> f64 {
    size.radius_m() + 3.0 * size.cell_m()
}

/// The polygon under a point or, if the point is too near something for that, those next to it. The point's height
/// only chooses between floors.
fn endpoints_at(query: &mut NavQuery<'_>, goal: Vector) -> Result<Vec<Endpoint>, OutOfBudget> {
    let (senses, size, mut near) = (query.senses, query.size, Vec::new());
    query.visit_near(goal, clearance_m(size), |polygon_ref, polygon| {
        let point = polygon.nearest(goal);
        let (aside_m, centre) =
            (horizontal(goal - point).norm(), point + Vector::y() * size.height_m() / 2.0);
        let off_floor_m = ((goal.y - centre.y).abs() - size.height_m() / 2.0).max(0.0);
        if aside_m < clearance_m(size) && senses.is_clear(centre, centre + horizontal(goal - point), None) {
            near.push((NavPoint { polygon_ref, point }, aside_m, off_floor_m, polygon.obstructed));
        }
    })?;
    let least_m = near.iter().map(|(_, _, off_floor_m, _)| *off_floor_m).fold(f64::MAX, f64::min);
    near.retain(|(_, _, off_floor_m, _)| *off_floor_m < least_m + size.height_m() / 4.0);
    if near.iter().any(|&(_, aside_m, _, obstructed)| aside_m < ON_POINT_M && !obstructed) {
        near.retain(|(_, aside_m, ..)| *aside_m < ON_POINT_M);
    }
    Ok(near.into_iter().map(|(spot, aside_m, ..)| (spot, SHORTFALL_COST * aside_m)).collect())
}
