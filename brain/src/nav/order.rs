//! What a walk is for, and the route that each kind of order takes.

use std::f64::consts::TAU;

use dee_geometry::Category;
use dee_model::ids::EntityId;
use dee_model::space::{Vector, yawed};
use rand::RngExt;
use rand_pcg::Pcg32;

use super::goal::Goal;
use super::mover::Mover;
use super::navigator::OutOfBudget;
use super::query::{NavPoint, NavQuery};
use super::search::{self, Finish, HORIZON_M, Route};
use super::tile::horizontal;
use crate::senses::Senses;

const FLEE_M: f64 = 12.0;
/// How far something that is in deep water, and does not mean to be, looks for the shore.
const SHORE_SEARCH_M: f64 = 24.0;
/// One straight walk is preferred to an earlier one only if it gets this much further.
const FURTHER_M: f64 = 0.04;

/// Somewhere to go.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Target {
    /// Up to an entity, wherever it goes. One that does not block the way is walked onto.
    Entity(EntityId),
    /// To a point. Its height only chooses between floors, except for what flies and for a submarine.
    Position(Vector),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Destination {
    To(Target),
    InRange {
        entity: EntityId,
        metres: f64,
        through: bool,
    },
    AwayFrom(Vector),
    /// Anywhere within this many metres.
    Wander(f64),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct MoveOrder {
    pub(crate) destination: Destination,
    /// Whether it takes to deep water as readily as to land. Otherwise it swims only to a goal that has no dry way.
    pub(crate) swims: bool,
}

pub(super) struct OutOfView;

impl From<Destination> for MoveOrder {
    fn from(destination: Destination) -> Self {
        Self { destination, swims: false }
    }
}

impl MoveOrder {
    /// Fleeing and wandering have none.
    pub(super) fn goal<'a>(
        self,
        senses: &'a dyn Senses,
        mover: &Mover,
    ) -> Result<Option<Goal<'a>>, OutOfView> {
        Ok(Some(match self.destination {
            Destination::To(Target::Position(point)) => Goal::Point(above_ground(senses, mover, point)),
            Destination::To(Target::Entity(entity)) => {
                let target = senses.seen(entity).ok_or(OutOfView)?;
                match target.class() {
                    Some(class) if Category::MATERIAL.contains(&class) => Goal::Beside(target),
                    _ => Goal::Point(above_ground(senses, mover, target.pose.position)),
                }
            }
            Destination::InRange { entity, metres, through } => {
                Goal::InRange { target: senses.seen(entity).ok_or(OutOfView)?, metres, through }
            }
            Destination::AwayFrom(_) | Destination::Wander(_) => return Ok(None),
        }))
    }

    pub(super) fn plan(
        self,
        query: &mut NavQuery<'_>,
        goal: Option<Goal<'_>>,
        random: &mut Pcg32,
    ) -> Result<Route, OutOfBudget> {
        let here = query.mover.position;
        if query.mover.is_airborne() {
            let end = goal.map_or_else(|| self.end_of_flight(query, random), |goal| goal.anchor(here));
            return Ok(Route { corners: [end].into(), finish: Finish::AtGoal, tiles: Vec::new() });
        }
        query.navigator.check_budget()?;
        query.allow_swimming(self.swims);
        let Some(start) = query.locate_walker()? else {
            // It stands on something that the mesh does not know, such as a lift in motion.
            let corners = goal.map(|goal| goal.anchor(here)).into_iter().collect();
            return Ok(Route { corners, finish: Finish::Short, tiles: Vec::new() });
        };
        let end = match (goal, self.destination) {
            (Some(goal), _) => return search::route(query, start, &goal),
            (None, Destination::AwayFrom(threat)) => {
                let away = away_from(threat, here, random);
                let ways =
                    [0.0, 0.5, -0.5, 1.0, -1.0, 1.6, -1.6, 2.2, -2.2].map(|turn| yawed(turn) * away * FLEE_M);
                furthest(query, start, &ways, threat)?
            }
            (None, Destination::Wander(_)) if !self.swims && query.is_water(start)? => {
                shore(query, start, random)?
            }
            (None, Destination::Wander(metres)) => {
                let metres = stroll_m(metres, random);
                furthest(query, start, &[(); 2].map(|()| random_direction(random) * metres), here)?
            }
            (None, _) => start,
        };
        Route::along(query, &[start, end], Finish::AtGoal)
    }

    /// Where fleeing or wandering takes something that flies. It keeps its height above the ground.
    fn end_of_flight(self, query: &NavQuery<'_>, random: &mut Pcg32) -> Vector {
        let (senses, here) = (query.senses, query.mover.position);
        let end = match self.destination {
            Destination::AwayFrom(threat) => here + away_from(threat, here, random) * FLEE_M,
            Destination::Wander(metres) => here + random_direction(random) * stroll_m(metres, random),
            _ => here,
        };
        let surface = |at: Vector| senses.surface_height(at.x, at.z).unwrap_or(0.0);
        end + Vector::y() * (surface(end) - surface(here))
    }
}

/// A point where the mover's centre can be, since a designer who gives a point on hills seldom knows their height.
fn above_ground(senses: &dyn Senses, mover: &Mover, point: Vector) -> Vector {
    let half_m = mover.size.height_m() / 2.0;
    let y = match senses.land() {
        _ if mover.is_airborne() => {
            senses.surface_height(point.x, point.z).map_or(point.y, |top| point.y.max(top + half_m))
        }
        Some(land) if mover.chooses_height() => {
            point.y.max(land.height(point.x, point.z) + half_m).min(land.sea_level().unwrap_or(f64::MAX))
        }
        Some(_) => senses.surface_height(point.x, point.z).map_or(point.y, |top| point.y.max(top)),
        None => point.y,
    };
    Vector::new(point.x, y, point.z)
}

fn stroll_m(most_m: f64, random: &mut Pcg32) -> f64 {
    most_m.min(HORIZON_M) * random.random_range(0.3..=1.0)
}

fn random_direction(random: &mut Pcg32) -> Vector {
    yawed(random.random_range(0.0..TAU)) * Vector::z()
}

fn away_from(threat: Vector, here: Vector, random: &mut Pcg32) -> Vector {
    horizontal(here - threat).try_normalize(1e-6).unwrap_or_else(|| random_direction(random))
}

/// Of the ends of several straight walks, the first that is about the furthest from a point.
fn furthest(
    query: &mut NavQuery<'_>,
    start: NavPoint,
    ways: &[Vector],
    from: Vector,
) -> Result<NavPoint, OutOfBudget> {
    let mut best = start;
    for way in ways {
        let end = query.trace(start, start.point + way)?;
        if horizontal(end.point - from).norm() > horizontal(best.point - from).norm() + FURTHER_M {
            best = end;
        }
    }
    Ok(best)
}

/// The end of the shortest of several straight swims that reaches dry ground or, failing that, the shallowest.
fn shore(query: &mut NavQuery<'_>, start: NavPoint, random: &mut Pcg32) -> Result<NavPoint, OutOfBudget> {
    let (first, mut shallowest) = (random_direction(random), (f64::MIN, start));
    for metres in [SHORE_SEARCH_M / 8.0, SHORE_SEARCH_M / 3.0, SHORE_SEARCH_M] {
        for eighths in 0..8 {
            let end =
                query.trace(start, start.point + yawed(f64::from(eighths) * TAU / 8.0) * first * metres)?;
            if !query.is_water(end)? {
                return Ok(end);
            }
            let bed = query.senses.ground_height(end.point.x, end.point.z).unwrap_or(0.0);
            if bed >= shallowest.0 {
                shallowest = (bed, end);
            }
        }
    }
    Ok(shallowest.1)
}
