//! One walk, ride or drive along a route. It finds another when the world or the target moves, or it is stuck.

use std::f64::consts::FRAC_PI_2;
use std::time::Duration;

use dee_model::ids::WorldId;
use dee_model::input::{Control, Controls, Input};
use dee_model::space::{Vector, yawed};
use dee_model::time::{TICK_SECONDS, TICKS_PER_ROUND, Time};
use rand::RngExt;
use rand_pcg::Pcg32;

use super::altitude::{Climb, climb};
use super::driving::Driver;
use super::goal::Goal;
use super::mover::{Gait, Mover};
use super::navigator::{NEAR_M, RECHECK_AFTER};
use super::order::{MoveOrder, OutOfView};
use super::query::NavQuery;
use super::search::{Finish, Route};
use super::size::WalkerSize;
use super::tile::horizontal;

/// How long one input lasts.
const ROUND_SECONDS: f64 = TICKS_PER_ROUND as f64 * TICK_SECONDS;
/// How near the last corner counts as on it.
const ARRIVAL_M: f64 = 0.04;
/// A walker that gets no nearer to its next corner for this long is stuck.
const STUCK_AFTER: Duration = Duration::from_millis(700);
/// Whatever has to turn or to climb first is stuck if it gets no nearer for the first time, or if it moves less than
/// [`STALL_M`] in the second.
const MANOEUVRE_TIMES: (Duration, Duration) = (Duration::from_secs(12), Duration::from_millis(1500));
const STALL_M: f64 = 0.25;
/// How long a character steps aside, and how long a vehicle backs off.
const DODGE_TIMES: (Duration, Duration) = (Duration::from_millis(300), Duration::from_millis(1400));
/// How often it may get stuck in one place before it gives up.
const MAX_TIMES_STUCK: u8 = 4;
/// Getting stuck again within this distance counts as the same place.
const SAME_PLACE_M: f64 = 3.0;
/// A move between rounds that is this much longer than twice its pace allows was not walking.
const TELEPORT_M: f64 = 0.4;
/// A vehicle that has reached its goal has arrived once it is this slow, or has braked for this long.
const STOPPED: (f64, Duration) = (0.3, Duration::from_secs(4));
/// How long before the end of a stage the next is planned, so that it need not slow down.
const NEXT_STAGE_S: f64 = 1.5;
/// How near a swimmer is to something under the water when it dives for it.
const DIVE_FROM_M: f64 = 3.0;

#[derive(Debug)]
pub(super) struct Walk {
    order: MoveOrder,
    route: Option<Route>,
    /// Where the goal was when the route was found; nothing if another is wanted.
    planned_for: Option<Vector>,
    checked: Time,
    /// The nearest that it has been to the next corner, and when.
    progress: (f64, Time),
    /// Where it was when it last moved at all, and when.
    moved: (Vector, Time),
    /// How often it has been stuck, and where last.
    times_stuck: (u8, Vector),
    dodge: Option<(Time, Input)>,
    was: Option<(WorldId, WalkerSize, Vector, Time)>,
    driver: Driver,
    /// Since when a vehicle has been braking at its goal.
    braking_since: Option<Time>,
}

pub(super) enum StepOutcome {
    Go(Input),
    Arrived,
    GaveUp,
}

impl Walk {
    pub(super) fn new(now: Time, order: MoveOrder) -> Self {
        Self {
            order,
            route: None,
            planned_for: None,
            checked: now,
            progress: (f64::MAX, now),
            moved: (Vector::zeros(), now),
            times_stuck: (0, Vector::zeros()),
            dodge: None,
            was: None,
            driver: Driver::default(),
            braking_since: None,
        }
    }

    pub(super) fn order(&self) -> MoveOrder {
        self.order
    }

    /// It keeps walking until the new route is found, and one that is stuck stays so.
    pub(super) fn redirect(&mut self, order: MoveOrder) {
        if std::mem::replace(&mut self.order, order) != order {
            (self.planned_for, self.braking_since) = (None, None);
        }
    }

    pub(super) fn has_route(&self) -> bool {
        self.route.is_some()
    }

    pub(super) fn step(&mut self, query: &mut NavQuery<'_>, random: &mut Pcg32) -> StepOutcome {
        let (senses, mover, now) = (query.senses, query.mover, query.navigator.now());
        let here = mover.position;
        if let Some((world, size, was, when)) = self.was.replace((senses.world().id, mover.size, here, now)) {
            let most_m =
                TELEPORT_M + 2.0 * mover.speed.max(mover.momentum.xz().norm()) * now.seconds_after(when);
            if world != senses.world().id {
                return StepOutcome::GaveUp;
            } else if size != mover.size || horizontal(here - was).norm() > most_m {
                (self.route, self.planned_for) = (None, None);
            }
        }
        let goal = match self.order.goal(senses, &mover) {
            _ if self.braking_since.is_some() => return self.arrive(now, &mover),
            Ok(Some(goal)) if goal.is_met(senses, &mover) => return self.arrive(now, &mover),
            Ok(goal) if senses.control() != Control::Carried => goal,
            Ok(_) | Err(OutOfView) => return StepOutcome::GaveUp,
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
            && let Ok(route) = self.order.plan(query, goal, random)
        {
            // A new route is no progress, or a walker after a moving target would never know that it is stuck.
            let was_walking =
                self.dodge.take().is_none() && self.route.as_ref().is_some_and(|old| !old.corners.is_empty());
            let to_corner_m = route.corners.front().map_or(0.0, |corner| horizontal(corner - here).norm());
            self.progress = (to_corner_m, if was_walking { self.progress.1 } else { now });
            self.moved = if was_walking { self.moved } else { (here, now) };
            (self.route, self.planned_for) = (Some(route), Some(anchor));
        }
        self.follow(query, goal, random)
    }

    fn arrive(&mut self, now: Time, mover: &Mover) -> StepOutcome {
        let is_rolling = mover.propulsion().is_some() && mover.momentum.xz().norm() > STOPPED.0;
        if is_rolling && now.since(*self.braking_since.get_or_insert(now)) < STOPPED.1 {
            StepOutcome::Go(Input::default())
        } else {
            StepOutcome::Arrived
        }
    }

    /// Whether the goal has moved, a tile ahead has changed, a stage is nearly over, or the route was only a guess.
    fn is_outdated(&self, query: &mut NavQuery<'_>, anchor: Option<Vector>) -> bool {
        let (Some(route), Some(planned_for)) = (&self.route, self.planned_for) else { return true };
        let Mover { size, position: here, speed, .. } = query.mover;
        let near_m = NEAR_M.max(2.0 * query.mover.momentum.xz().norm());
        let is_near =
            |coord| size.bake_bounds(size.corner_of(coord)).distance_squared(here) < near_m * near_m;
        let mut near = route.tiles.iter().filter(|(coord, _)| is_near(*coord));
        let ends_soon = |end: &Vector| horizontal(end - here).norm() < speed * NEXT_STAGE_S;
        route.tiles.is_empty() && !query.mover.is_airborne()
            || route.finish == Finish::AtHorizon && route.corners.back().is_some_and(ends_soon)
            || anchor.is_some_and(|anchor| (anchor - planned_for).norm() > 0.3 + (anchor - here).norm() / 8.0)
            || near.any(|&(coord, was)| query.fingerprint(coord).is_ok_and(|is| is != was))
    }

    fn follow(
        &mut self,
        query: &mut NavQuery<'_>,
        goal: Option<Goal<'_>>,
        random: &mut Pcg32,
    ) -> StepOutcome {
        let (now, mover) = (query.navigator.now(), query.mover);
        let (here, stride_m) = (mover.position, mover.speed * ROUND_SECONDS);
        let Some(route) = &mut self.route else { return StepOutcome::Go(Input::default()) };
        let goal_y = goal.map(|goal| goal.anchor(here).y);
        let is_entity = goal.is_some_and(|goal| !matches!(goal, Goal::Point(_)));
        let dives =
            mover.is_swimming && is_entity && goal_y.is_some_and(|y| y < here.y - mover.size.radius_m());
        // It stays on the last corner while it rises or sinks to the goal.
        let kept = usize::from(
            route.finish == Finish::AtGoal && goal.is_some() && (dives || mover.chooses_height()),
        );
        while route.corners.len() > kept
            && horizontal(route.corners[0] - here).norm() < passing_m(&mover, route.corners.len() == 1)
        {
            route.corners.pop_front();
            self.progress = (f64::MAX, now);
        }
        let Some(&corner) = route.corners.front() else {
            let has_moved =
                goal.zip(self.planned_for).is_some_and(|(goal, was)| (goal.anchor(here) - was).norm() > 0.1);
            return match route.finish {
                Finish::AtGoal if self.planned_for.is_some() && !has_moved => self.arrive(now, &mover),
                Finish::Short if self.planned_for.is_some() && !has_moved => StepOutcome::GaveUp,
                _ => {
                    self.planned_for = None;
                    StepOutcome::Go(Input::default())
                }
            };
        };
        let way = horizontal(corner - here);
        let Climb { lift, pace } = match goal_y {
            _ if mover.is_airborne() => climb(query.senses, &mover, way, goal_y.unwrap_or(corner.y)),
            _ if mover.chooses_height() => climb(query.senses, &mover, way, goal_y.unwrap_or(here.y)),
            _ if dives && route.corners.len() == 1 && way.norm() < DIVE_FROM_M => {
                Climb { lift: -1.0, pace: 1.0 }
            }
            _ => Climb { lift: 0.0, pace: 1.0 },
        };
        let mut input = match mover.gait {
            Gait::Drives(_) if way.norm() < passing_m(&mover, true) => Input::default(),
            Gait::Drives(handling) => self.driver.steer(&mover, handling, &route.corners, mover.speed * pace),
            Gait::Walks | Gait::Flies => Input::toward(way, (way.norm() / stride_m).min(pace)),
        };
        input.controls.lift = Controls::new(0.0, 0.0, lift).lift;
        match self.is_stuck(now, &mover, way.norm(), mover.gait != Gait::Walks || dives) {
            true => self.unstick(query, way, random),
            false => StepOutcome::Go(input),
        }
    }

    fn is_stuck(&mut self, now: Time, mover: &Mover, to_corner_m: f64, must_manoeuvre: bool) -> bool {
        if to_corner_m < self.progress.0 - mover.speed * ROUND_SECONDS {
            self.progress = (to_corner_m, now);
        }
        if (mover.position - self.moved.0).norm() > STALL_M {
            self.moved = (mover.position, now);
        }
        match must_manoeuvre {
            true => {
                now.since(self.progress.1) > MANOEUVRE_TIMES.0 || now.since(self.moved.1) > MANOEUVRE_TIMES.1
            }
            false => now.since(self.progress.1) > STUCK_AFTER,
        }
    }

    /// Steps aside or backs off, and then finds a new route. At a door a character only waits, in case that opens.
    fn unstick(&mut self, query: &mut NavQuery<'_>, way: Vector, random: &mut Pcg32) -> StepOutcome {
        let (now, mover) = (query.navigator.now(), query.mover);
        let here = mover.position;
        let is_same_place =
            (here - self.times_stuck.1).norm() < SAME_PLACE_M.max(3.0 * mover.size.radius_m());
        self.times_stuck = (if is_same_place { self.times_stuck.0 + 1 } else { 1 }, here);
        if self.times_stuck.0 > MAX_TIMES_STUCK {
            return StepOutcome::GaveUp;
        }
        let side = if random.random() { 1.0 } else { -1.0 };
        let (duration, input) = if mover.propulsion().is_some() {
            (DODGE_TIMES.1, self.driver.back_off(side))
        } else if !mover.is_airborne() && is_at_door(query, way) {
            (DODGE_TIMES.0, Input::default())
        } else {
            let aside = Input::toward(yawed(side * FRAC_PI_2) * way, 0.7);
            (DODGE_TIMES.0, Input { jump: self.times_stuck.0 > 2, ..aside })
        };
        (self.dodge, self.planned_for) = (Some((now + duration, input)), None);
        StepOutcome::Go(input)
    }
}

/// How near a corner counts as past it. A vehicle starts its turn early.
fn passing_m(mover: &Mover, is_last: bool) -> f64 {
    match (mover.gait, is_last) {
        (Gait::Drives(_), true) => mover.tolerance_m() * 0.7,
        (Gait::Drives(_), false) => (mover.tolerance_m() * 0.7).max(mover.momentum.xz().norm() * 0.2),
        (_, true) => ARRIVAL_M,
        (_, false) => ARRIVAL_M.max(mover.speed * ROUND_SECONDS / 2.0),
    }
}

/// Whether a door or a loose body is just ahead.
fn is_at_door(query: &mut NavQuery<'_>, way: Vector) -> bool {
    let (ahead, mut is_obstructed) =
        (query.mover.position + way.cap_magnitude(query.size.radius_m() / 2.0), false);
    _ = query.visit_near(ahead, 0.0, |_, it| {
        is_obstructed |= it.obstructed && horizontal(it.nearest(ahead) - ahead).norm() < ARRIVAL_M
    });
    is_obstructed
}
