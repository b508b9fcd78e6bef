//! Where a walk may end: on a point, beside a body, or within a verb's range of it.

use dee_model::space::Vector;

use super::query::{Mesh, Spot};
use super::tile::level;
use super::{Later, Size};
use crate::senses::{Seen, Senses};

/// How near to a point counts as on it.
const ON_POINT_M: f64 = 0.08;
/// How far inside a verb's range a walker stops, since the gateway measures a slightly different position.
const RANGE_MARGIN_M: f64 = 0.15;
/// The furthest round a goal that places to stand are looked for.
const MAX_SURROUNDS_M: f64 = 4.0;
/// A metre further from the goal is as bad as this many more of walking.
const SHORTFALL_COST: f64 = 2.0;

#[derive(Clone, Copy)]
pub(super) enum Goal<'a> {
    Point(Vector),
    Beside(Seen<'a>),
    InRange { target: Seen<'a>, metres: f64, through: bool },
}

/// A place where a walk may end, and what ending there costs, in metres.
pub(super) type Ending = (Spot, f64);

impl Goal<'_> {
    /// The point to head for. For a large body that is its near side.
    pub(super) fn anchor(&self, from: Vector) -> Vector {
        match self {
            Self::Point(point) => *point,
            Self::Beside(target) | Self::InRange { target, .. } => match target.of.shape() {
                Some(shape) if shape.reach() > MAX_SURROUNDS_M => target.nearest_point(from),
                _ => target.pose.position,
            },
        }
    }

    /// Whether a walker whose centre is here has arrived.
    pub(super) fn is_met(&self, senses: &dyn Senses, size: Size, centre: Vector) -> bool {
        self.is_met_within(senses, size, centre, size.radius_m() + ON_POINT_M)
    }

    fn is_met_within(&self, senses: &dyn Senses, size: Size, centre: Vector, beside_m: f64) -> bool {
        match *self {
            Self::Point(point) => {
                level(point - centre).norm() < ON_POINT_M && (point.y - centre.y).abs() < size.height_m()
            }
            Self::Beside(target) => {
                let gap = target.nearest_point(centre) - centre;
                level(gap).norm() < beside_m
                    && gap.y.abs() < size.height_m()
                    && target.is_in_sight(senses, centre)
            }
            Self::InRange { target, metres, through } => {
                (target.nearest_point(centre) - centre).norm() <= metres - RANGE_MARGIN_M.min(metres / 4.0)
                    && (through || target.is_in_sight(senses, centre))
            }
        }
    }

    pub(super) fn endings(&self, mesh: &mut Mesh<'_>) -> Result<Vec<Ending>, Later> {
        let (senses, size) = (mesh.senses, mesh.size);
        let (target, metres) = match *self {
            Self::Point(point) => return endings_at(mesh, point),
            Self::Beside(target) => (target, elbow_room_m(size)),
            Self::InRange { target, metres, .. } => (target, metres),
        };
        let (anchor, up) = (self.anchor(senses.position()), Vector::y() * size.height_m() / 2.0);
        let extent_m = target.of.shape().map_or(0.0, |shape| shape.reach());
        let mut endings = Vec::new();
        mesh.round(anchor, extent_m.min(MAX_SURROUNDS_M) + metres.min(MAX_SURROUNDS_M), |patch, polygon| {
            let surface = target.nearest_point(polygon.nearest(anchor) + up);
            let point = polygon.nearest(surface);
            if self.is_met_within(senses, size, point + up, elbow_room_m(size)) {
                endings.push((Spot { patch, point }, SHORTFALL_COST * level(surface - point).norm()));
            }
        })?;
        Ok(endings)
    }
}

/// How far from a body the centre of a walker beside it may be, given how coarsely the mesh follows it.
fn elbow_room_m(size: Size) -> f64 {
    size.radius_m() + 3.0 * size.cell_m()
}

/// The polygon under a point or, if the point is too near something for that, those next to it. The point's height
/// only chooses between floors.
fn endings_at(mesh: &mut Mesh<'_>, goal: Vector) -> Result<Vec<Ending>, Later> {
    let (senses, size, mut near) = (mesh.senses, mesh.size, Vec::new());
    mesh.round(goal, elbow_room_m(size), |patch, polygon| {
        let point = polygon.nearest(goal);
        let (aside_m, centre) = (level(goal - point).norm(), point + Vector::y() * size.height_m() / 2.0);
        let off_floor_m = ((goal.y - centre.y).abs() - size.height_m() / 2.0).max(0.0);
        if aside_m < elbow_room_m(size) && senses.is_clear(centre, centre + level(goal - point), None) {
            near.push((Spot { patch, point }, aside_m, off_floor_m, polygon.barred));
        }
    })?;
    let least_m = near.iter().map(|(_, _, off_floor_m, _)| *off_floor_m).fold(f64::MAX, f64::min);
    near.retain(|(_, _, off_floor_m, _)| *off_floor_m < least_m + size.height_m() / 4.0);
    if near.iter().any(|&(_, aside_m, _, barred)| aside_m < ON_POINT_M && !barred) {
        near.retain(|(_, aside_m, ..)| *aside_m < ON_POINT_M);
    }
    Ok(near.into_iter().map(|(spot, aside_m, ..)| (spot, SHORTFALL_COST * aside_m)).collect())
}
