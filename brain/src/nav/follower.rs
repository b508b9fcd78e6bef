//! Walks one character along a route, and finds another when the world or the target moves, or it is stuck.

use std::f64::consts::{FRAC_PI_2, TAU};
use std::time::Duration;

use dee_geometry::Category;
use dee_model::ids::{EntityId, WorldId};
use dee_model::input::Input;
use dee_model::space::{Vector, yawed};
use dee_model::time::{TICK_SECONDS, TICKS_PER_ROUND, Time};
use rand::RngExt;
use rand_pcg::Pcg32;

use super::goal::Goal;
use super::navigator::{NEAR_M, Navigator, OutOfBudget, RECHECK_AFTER};
use super::query::{NavPoint, NavQuery};
use super::search::{self, Finish, HORIZON_M, Route};
use super::size::WalkerSize;
use super::tile::horizontal;
use crate::senses::Senses;

/// How long one input lasts.
const ROUND_SECONDS: f64 = TICKS_PER_ROUND as f64 * TICK_SECONDS;
const FLEE_M: f64 = 12.0;
/// How near the last corner counts as on it.
const ARRIVAL_M: f64 = 0.04;
/// A walker that gets no nearer to its next corner for this long is stuck.
const STUCK_AFTER: Duration = Duration::from_millis(700);
const DODGE_TIME: Duration = Duration::from_millis(300);
/// How often it may get stuck in one place before it gives up.
const MAX_TIMES_STUCK: u8 = 4;
/// How long after giving up it does not try the same again, since finding that there is no way is costly.
const RETRY_DELAY: Duration = Duration::from_secs(1);
/// Getting stuck again within this distance counts as the same place.
const SAME_PLACE_M: f64 = 3.0;
/// A move between rounds that is this much longer than twice its pace allows was not walking.
const TELEPORT_M: f64 = 0.4;

/// Somewhere to go.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Target {
    /// Up to an entity, wherever it goes. One that does not block the way is walked onto.
    Entity(EntityId),
    /// To a point. Its height only chooses between floors.
    Position(Vector),
}

/// What a walk is for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum MoveOrder {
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

#[derive(Debug)]
struct Walk {
    order: MoveOrder,
    route: Option<Route>,
    /// Where the goal was when the route was found; nothing if another is wanted.
    planned_for: Option<Vector>,
    checked: Time,
    /// The nearest that it has been to the next corner, and when.
    progress: (f64, Time),
    /// How often it has been stuck, and where last.
    times_stuck: (u8, Vector),
    dodge: Option<(Time, Input)>,
    was: Option<(WorldId, Vector, Time)>,
}

enum StepOutcome {
    Go(Input),
    Arrived,
    GaveUp,
}

#[derive(Debug, Default)]
pub(crate) struct PathFollower {
    walk: Option<Walk>,
    arrived: bool,
    failed: Option<(MoveOrder, Time)>,
}

impl PathFollower {
    /// Sets off, unless it is already on that way.
    pub(crate) fn start(&mut self, now: Time, order: MoveOrder) {
        self.arrived = false;
        if self.failed.is_some_and(|(failed, when)| failed == order && now.since(when) < RETRY_DELAY) {
            self.walk = None;
        } else if let Some(walk) = &mut self.walk {
            // It keeps walking until the new route is found, and one that is stuck stays so.
            if std::mem::replace(&mut walk.order, order) != order {
                walk.planned_for = None;
            }
        } else {
            self.walk = Some(Walk {
                order,
                route: None,
                planned_for: None,
                checked: now,
                progress: (f64::MAX, now),
                times_stuck: (0, Vector::zeros()),
                dodge: None,
                was: None,
            });
        }
    }

    pub(crate) fn stop(&mut self) {
        (self.walk, self.arrived) = (None, false);
    }

    pub(crate) fn is_moving(&self) -> bool {
        self.walk.is_some()
    }

    /// Whether it has a route, and so may have taken steps.
    pub(crate) fn has_route(&self) -> bool {
        self.walk.as_ref().is_some_and(|walk| walk.route.is_some())
    }

    /// Whether the last walk ended where it was meant to.
    pub(crate) fn has_arrived(&self) -> bool {
        self.arrived
    }

    /// The input for this round.
    pub(crate) fn step(
        &mut self,
        senses: &dyn Senses,
        navigator: &mut Navigator,
        random: &mut Pcg32,
    ) -> Input {
        let (Some(walk), now) = (&mut self.walk, navigator.now()) else { return Input::default() };
        let Some(size) = senses.seen(senses.me()).and_then(|me| WalkerSize::of(&me)) else {
            return Input::default();
        };
        match walk.step(&mut NavQuery::new(navigator, senses, size), random) {
            StepOutcome::Go(input) => return input,
            StepOutcome::Arrived => self.arrived = true,
            StepOutcome::GaveUp => self.failed = Some((walk.order, now)),
        }
        self.walk = None;
        Input::default()
    }
}

impl Walk {
    fn step(&mut self, query: &mut NavQuery<'_>, random: &mut Pcg32) -> StepOutcome {
        let (senses, now, here) = (query.senses, query.navigator.now(), query.senses.position());
        match self.was.replace((senses.world().id, here, now)) {
            Some((world, ..)) if world != senses.world().id => return StepOutcome::GaveUp,
            Some((_, was, when))
                if horizontal(here - was).norm()
                    > TELEPORT_M + 2.0 * senses.speed() * now.seconds_after(when) =>
            {
                (self.route, self.planned_for) = (None, None)
            }
            _ => {}
        }
        let goal = match self.goal(senses) {
            Ok(Some(goal)) if goal.is_met(senses, query.size, here) => return StepOutcome::Arrived,
            Ok(goal) => goal,
            Err(OutOfView) => return StepOutcome::GaveUp,
        };
        if let Some((_, input)) = self.dodge.filter(|(until, _)| now < *until) {
            return StepOutcome::Go(input);
        }
        let anchor = goal.map_or(here, |goal| goal.anchor(here));
        if now.since(self.checked) >= RECHECK_AFTER.0 {
            self.checked = now;
            if self.is_outdated(query, goal.map(|_| anchor)) {
                self.planned_for = None;
            }
        }
        if self.planned_for.is_none()
            && let Ok(route) = self.plan(query, goal, random)
        {
            // A new route is no progress, or a walker after a moving target would never know that it is stuck.
            let was_walking =
                self.dodge.take().is_none() && self.route.as_ref().is_some_and(|old| !old.corners.is_empty());
            let to_corner_m = route.corners.front().map_or(0.0, |corner| horizontal(corner - here).norm());
            self.progress = (to_corner_m, if was_walking { self.progress.1 } else { now });
            (self.route, self.planned_for) = (Some(route), Some(anchor));
        }
        self.follow(query, goal, random)
    }

    fn goal<'a>(&self, senses: &'a dyn Senses) -> Result<Option<Goal<'a>>, OutOfView> {
        Ok(Some(match self.order {
            MoveOrder::To(Target::Position(point)) => Goal::Point(point),
            MoveOrder::To(Target::Entity(entity)) => {
                let target = senses.seen(entity).ok_or(OutOfView)?;
                match target.class() {
                    Some(class) if Category::MATERIAL.contains(&class) => Goal::Beside(target),
                    _ => Goal::Point(target.pose.position),
                }
            }
            MoveOrder::InRange { entity, metres, through } => {
                Goal::InRange { target: senses.seen(entity).ok_or(OutOfView)?, metres, through }
            }
            MoveOrder::AwayFrom(_) | MoveOrder::Wander(_) => return Ok(None),
        }))
    }

    /// Whether the goal has moved, a tile ahead has changed, or the route was only a guess.
    fn is_outdated(&self, query: &mut NavQuery<'_>, anchor: Option<Vector>) -> bool {
        let (Some(route), Some(planned_for), here) = (&self.route, self.planned_for, query.senses.position())
        else {
            return true;
        };
        let size = query.size;
        let is_near =
            |coord| size.bake_bounds(size.corner_of(coord)).distance_squared(here) < NEAR_M * NEAR_M;
        let mut near = route.tiles.iter().filter(|(coord, _)| is_near(*coord));
        route.tiles.is_empty()
            || anchor.is_some_and(|anchor| (anchor - planned_for).norm() > 0.3 + (anchor - here).norm() / 8.0)
            || near.any(|&(coord, was)| query.fingerprint(coord).is_ok_and(|is| is != was))
    }

    fn plan(
        &self,
        query: &mut NavQuery<'_>,
        goal: Option<Goal<'_>>,
        random: &mut Pcg32,
    ) -> Result<Route, OutOfBudget> {
        query.navigator.check_budget()?;
        let here = query.senses.position();
        let Some(start) = query.locate_walker()? else {
            // It stands on something that the mesh does not know, such as a lift in motion.
            let corners = goal.map(|goal| goal.anchor(here)).into_iter().collect();
            return Ok(Route { corners, finish: Finish::Short, tiles: Vec::new() });
        };
        let end = match (goal, self.order) {
            (Some(goal), _) => return search::route(query, start, &goal),
            (None, MoveOrder::AwayFrom(threat)) => {
                let away =
                    horizontal(here - threat).try_normalize(1e-6).unwrap_or_else(|| random_direction(random));
                let ways =
                    [0.0, 0.5, -0.5, 1.0, -1.0, 1.6, -1.6, 2.2, -2.2].map(|turn| yawed(turn) * away * FLEE_M);
                furthest(query, start, &ways, threat)?
            }
            (None, MoveOrder::Wander(metres)) => {
                let metres = metres.min(HORIZON_M) * random.random_range(0.3..=1.0);
                furthest(query, start, &[(); 2].map(|()| random_direction(random) * metres), here)?
            }
            (None, _) => start,
        };
        Route::along(query, &[start, end], Finish::AtGoal)
    }

    fn follow(
        &mut self,
        query: &mut NavQuery<'_>,
        goal: Option<Goal<'_>>,
        random: &mut Pcg32,
    ) -> StepOutcome {
        let (now, here) = (query.navigator.now(), query.senses.position());
        let stride_m = query.senses.speed() * ROUND_SECONDS;
        let Some(route) = &mut self.route else { return StepOutcome::Go(Input::default()) };
        while let Some(corner) = route.corners.front()
            && horizontal(corner - here).norm()
                < if route.corners.len() > 1 { ARRIVAL_M.max(stride_m / 2.0) } else { ARRIVAL_M }
        {
            route.corners.pop_front();
            self.progress = (f64::MAX, now);
        }
        let Some(way) = route.corners.front().map(|corner| horizontal(corner - here)) else {
            let has_moved =
                goal.zip(self.planned_for).is_some_and(|(goal, was)| (goal.anchor(here) - was).norm() > 0.1);
            return match route.finish {
                Finish::AtGoal if self.planned_for.is_some() && !has_moved => StepOutcome::Arrived,
                Finish::Short if self.planned_for.is_some() && !has_moved => StepOutcome::GaveUp,
                _ => {
                    self.planned_for = None;
                    StepOutcome::Go(Input::default())
                }
            };
        };
        if way.norm() < self.progress.0 - stride_m {
            self.progress = (way.norm(), now);
        } else if now.since(self.progress.1) > STUCK_AFTER {
            return self.unstick(query, way, random);
        }
        StepOutcome::Go(Input::toward(way, (way.norm() / stride_m).min(1.0)))
    }

    /// Steps aside, and then finds a new route. At a door it only waits, in case that opens.
    fn unstick(&mut self, query: &mut NavQuery<'_>, way: Vector, random: &mut Pcg32) -> StepOutcome {
        let (now, here) = (query.navigator.now(), query.senses.position());
        let is_same_place = (here - self.times_stuck.1).norm() < SAME_PLACE_M;
        self.times_stuck = (if is_same_place { self.times_stuck.0 + 1 } else { 1 }, here);
        if self.times_stuck.0 > MAX_TIMES_STUCK {
            return StepOutcome::GaveUp;
        }
        let (ahead, mut is_obstructed) = (here + way.cap_magnitude(query.size.radius_m() / 2.0), false);
        _ = query.visit_near(ahead, 0.0, |_, it| {
            is_obstructed |= it.obstructed && horizontal(it.nearest(ahead) - ahead).norm() < ARRIVAL_M
        });
        let aside = yawed(if random.random() { FRAC_PI_2 } else { -FRAC_PI_2 }) * way;
        let input = Input { jump: self.times_stuck.0 > 2, ..Input::toward(aside, 0.7) };
        let input = if is_obstructed { Input::default() } else { input };
        (self.dodge, self.planned_for) = (Some((now + DODGE_TIME, input)), None);
        StepOutcome::Go(input)
    }
}

struct OutOfView;

fn random_direction(random: &mut Pcg32) -> Vector {
    yawed(random.random_range(0.0..TAU)) * Vector::z()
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
        if horizontal(end.point - from).norm() > horizontal(best.point - from).norm() + ARRIVAL_M {
            best = end;
        }
    }
    Ok(best)
}
