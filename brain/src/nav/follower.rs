//! Walks one character along a route, and finds another when the world or the target moves, or it is stuck.

use std::f64::consts::{FRAC_PI_2, TAU};
use std::time::Duration;

use dee_geometry::Class;
use dee_model::ids::{EntityId, WorldId};
use dee_model::input::Input;
use dee_model::space::{Vector, yawed};
use dee_model::time::{TICK_SECONDS, TICKS_PER_ROUND, Time};
use rand::RngExt;
use rand_pcg::Pcg32;

use super::goal::Goal;
use super::query::{Mesh, Spot};
use super::search::{self, Finish, HORIZON_M, Route};
use super::tile::level;
use super::{FRESH_FOR, Later, NEAR_M, Navigator, Size};
use crate::senses::Senses;

/// How long one input lasts.
const ROUND_SECONDS: f64 = TICKS_PER_ROUND as f64 * TICK_SECONDS;
const FLEE_M: f64 = 12.0;
/// How near the last corner counts as on it.
const THERE_M: f64 = 0.04;
/// A walker that gets no nearer to its next corner for this long is stuck.
const STUCK_AFTER: Duration = Duration::from_millis(700);
const DODGE_FOR: Duration = Duration::from_millis(300);
/// How often it may get stuck in one place before it gives up.
const MAX_STUMBLES: u8 = 4;
/// How long after giving up it does not try the same again, since finding that there is no way is dear.
const SULK_FOR: Duration = Duration::from_secs(1);
/// Getting stuck again within this distance counts as the same place.
const SAME_PLACE_M: f64 = 3.0;
/// A move between rounds that is this much longer than twice its pace allows was not walking.
const LEAP_M: f64 = 0.4;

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
pub(crate) enum Aim {
    To(Target),
    InRange {
        entity: EntityId,
        metres: f64,
        through: bool,
    },
    AwayFrom(Vector),
    /// Anywhere within this many metres.
    Stroll(f64),
}

#[derive(Debug)]
struct Walk {
    aim: Aim,
    route: Option<Route>,
    /// Where the goal was when the route was found; nothing if another is wanted.
    planned_for: Option<Vector>,
    checked: Time,
    /// The nearest that it has been to the next corner, and when.
    progress: (f64, Time),
    /// How often it has been stuck, and where last.
    stumbles: (u8, Vector),
    dodge: Option<(Time, Input)>,
    was: Option<(WorldId, Vector, Time)>,
}

enum Stride {
    Go(Input),
    Arrived,
    GaveUp,
}

#[derive(Debug, Default)]
pub(crate) struct Legs {
    walk: Option<Walk>,
    arrived: bool,
    failed: Option<(Aim, Time)>,
}

impl Legs {
    /// Sets off, unless it is already on that way.
    pub(crate) fn head(&mut self, now: Time, aim: Aim) {
        self.arrived = false;
        if self.failed.is_some_and(|(failed, when)| failed == aim && now.since(when) < SULK_FOR) {
            self.walk = None;
        } else if let Some(walk) = &mut self.walk {
            // It keeps walking until the new route is found, and one that is stuck stays so.
            if std::mem::replace(&mut walk.aim, aim) != aim {
                walk.planned_for = None;
            }
        } else {
            self.walk = Some(Walk {
                aim,
                route: None,
                planned_for: None,
                checked: now,
                progress: (f64::MAX, now),
                stumbles: (0, Vector::zeros()),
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
    pub(crate) fn has_set_out(&self) -> bool {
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
        let (Some(walk), now) = (&mut self.walk, navigator.now) else { return Input::default() };
        let Some(size) = senses.seen(senses.me()).and_then(|me| Size::of(&me)) else {
            return Input::default();
        };
        match walk.step(&mut Mesh::new(navigator, senses, size), random) {
            Stride::Go(input) => return input,
            Stride::Arrived => self.arrived = true,
            Stride::GaveUp => self.failed = Some((walk.aim, now)),
        }
        self.walk = None;
        Input::default()
    }
}

impl Walk {
    fn step(&mut self, mesh: &mut Mesh<'_>, random: &mut Pcg32) -> Stride {
        let (senses, now, here) = (mesh.senses, mesh.navigator.now, mesh.senses.position());
        match self.was.replace((senses.world().id, here, now)) {
            Some((world, ..)) if world != senses.world().id => return Stride::GaveUp,
            Some((_, was, when))
                if level(here - was).norm() > LEAP_M + 2.0 * senses.speed() * now.seconds_after(when) =>
            {
                (self.route, self.planned_for) = (None, None)
            }
            _ => {}
        }
        let goal = match self.goal(senses) {
            Ok(Some(goal)) if goal.is_met(senses, mesh.size, here) => return Stride::Arrived,
            Ok(goal) => goal,
            Err(OutOfView) => return Stride::GaveUp,
        };
        if let Some((_, input)) = self.dodge.filter(|(until, _)| now < *until) {
            return Stride::Go(input);
        }
        let anchor = goal.map_or(here, |goal| goal.anchor(here));
        if now.since(self.checked) >= FRESH_FOR.0 {
            self.checked = now;
            if self.is_outdated(mesh, goal.map(|_| anchor)) {
                self.planned_for = None;
            }
        }
        if self.planned_for.is_none()
            && let Ok(route) = self.plan(mesh, goal, random)
        {
            // A new route is no progress, or a walker after a moving target would never know that it is stuck.
            let was_walking =
                self.dodge.take().is_none() && self.route.as_ref().is_some_and(|old| !old.corners.is_empty());
            let to_corner_m = route.corners.front().map_or(0.0, |corner| level(corner - here).norm());
            self.progress = (to_corner_m, if was_walking { self.progress.1 } else { now });
            (self.route, self.planned_for) = (Some(route), Some(anchor));
        }
        self.follow(mesh, goal, random)
    }

    fn goal<'a>(&self, senses: &'a dyn Senses) -> Result<Option<Goal<'a>>, OutOfView> {
        Ok(Some(match self.aim {
            Aim::To(Target::Position(point)) => Goal::Point(point),
            Aim::To(Target::Entity(entity)) => {
                let target = senses.seen(entity).ok_or(OutOfView)?;
                match target.class() {
                    Some(class) if Class::MATERIAL.contains(&class) => Goal::Beside(target),
                    _ => Goal::Point(target.pose.position),
                }
            }
            Aim::InRange { entity, metres, through } => {
                Goal::InRange { target: senses.seen(entity).ok_or(OutOfView)?, metres, through }
            }
            Aim::AwayFrom(_) | Aim::Stroll(_) => return Ok(None),
        }))
    }

    /// Whether the goal has moved, a tile ahead has changed, or the route was only a guess.
    fn is_outdated(&self, mesh: &mut Mesh<'_>, anchor: Option<Vector>) -> bool {
        let (Some(route), Some(planned_for), here) = (&self.route, self.planned_for, mesh.senses.position())
        else {
            return true;
        };
        let size = mesh.size;
        let is_near =
            |square| size.space_round(size.corner_of(square)).distance_squared(here) < NEAR_M * NEAR_M;
        let mut near = route.tiles.iter().filter(|(square, _)| is_near(*square));
        route.tiles.is_empty()
            || anchor.is_some_and(|anchor| (anchor - planned_for).norm() > 0.3 + (anchor - here).norm() / 8.0)
            || near.any(|&(square, was)| mesh.fingerprint(square).is_ok_and(|is| is != was))
    }

    fn plan(&self, mesh: &mut Mesh<'_>, goal: Option<Goal<'_>>, random: &mut Pcg32) -> Result<Route, Later> {
        mesh.navigator.can_work()?;
        let here = mesh.senses.position();
        let Some(start) = mesh.underfoot()? else {
            // It stands on something that the mesh does not know, such as a lift in motion.
            let corners = goal.map(|goal| goal.anchor(here)).into_iter().collect();
            return Ok(Route { corners, finish: Finish::Short, tiles: Vec::new() });
        };
        let end = match (goal, self.aim) {
            (Some(goal), _) => return search::route(mesh, start, &goal),
            (None, Aim::AwayFrom(threat)) => {
                let away = level(here - threat).try_normalize(1e-6).unwrap_or_else(|| any_way(random));
                let ways =
                    [0.0, 0.5, -0.5, 1.0, -1.0, 1.6, -1.6, 2.2, -2.2].map(|turn| yawed(turn) * away * FLEE_M);
                furthest(mesh, start, &ways, threat)?
            }
            (None, Aim::Stroll(metres)) => {
                let metres = metres.min(HORIZON_M) * random.random_range(0.3..=1.0);
                furthest(mesh, start, &[(); 2].map(|()| any_way(random) * metres), here)?
            }
            (None, _) => start,
        };
        Route::along(mesh, &[start, end], Finish::AtGoal)
    }

    fn follow(&mut self, mesh: &mut Mesh<'_>, goal: Option<Goal<'_>>, random: &mut Pcg32) -> Stride {
        let (now, here) = (mesh.navigator.now, mesh.senses.position());
        let stride_m = mesh.senses.speed() * ROUND_SECONDS;
        let Some(route) = &mut self.route else { return Stride::Go(Input::default()) };
        while let Some(corner) = route.corners.front()
            && level(corner - here).norm()
                < if route.corners.len() > 1 { THERE_M.max(stride_m / 2.0) } else { THERE_M }
        {
            route.corners.pop_front();
            self.progress = (f64::MAX, now);
        }
        let Some(way) = route.corners.front().map(|corner| level(corner - here)) else {
            let has_moved =
                goal.zip(self.planned_for).is_some_and(|(goal, was)| (goal.anchor(here) - was).norm() > 0.1);
            return match route.finish {
                Finish::AtGoal if self.planned_for.is_some() && !has_moved => Stride::Arrived,
                Finish::Short if self.planned_for.is_some() && !has_moved => Stride::GaveUp,
                _ => {
                    self.planned_for = None;
                    Stride::Go(Input::default())
                }
            };
        };
        if way.norm() < self.progress.0 - stride_m {
            self.progress = (way.norm(), now);
        } else if now.since(self.progress.1) > STUCK_AFTER {
            return self.stumble(mesh, way, random);
        }
        Stride::Go(Input::toward(way, (way.norm() / stride_m).min(1.0)))
    }

    /// Steps aside, and then finds a new route. At a door it only waits, in case that opens.
    fn stumble(&mut self, mesh: &mut Mesh<'_>, way: Vector, random: &mut Pcg32) -> Stride {
        let (now, here) = (mesh.navigator.now, mesh.senses.position());
        let is_same_place = (here - self.stumbles.1).norm() < SAME_PLACE_M;
        self.stumbles = (if is_same_place { self.stumbles.0 + 1 } else { 1 }, here);
        if self.stumbles.0 > MAX_STUMBLES {
            return Stride::GaveUp;
        }
        let (ahead, mut is_barred) = (here + way.cap_magnitude(mesh.size.radius_m() / 2.0), false);
        _ = mesh.round(ahead, 0.0, |_, it| {
            is_barred |= it.barred && level(it.nearest(ahead) - ahead).norm() < THERE_M
        });
        let aside = yawed(if random.random() { FRAC_PI_2 } else { -FRAC_PI_2 }) * way;
        let input = Input { jump: self.stumbles.0 > 2, ..Input::toward(aside, 0.7) };
        let input = if is_barred { Input::default() } else { input };
        (self.dodge, self.planned_for) = (Some((now + DODGE_FOR, input)), None);
        Stride::Go(input)
    }
}

struct OutOfView;

fn any_way(random: &mut Pcg32) -> Vector {
    yawed(random.random_range(0.0..TAU)) * Vector::z()
}

/// Of the ends of several straight walks, the first that is about the furthest from a point.
fn furthest(mesh: &mut Mesh<'_>, start: Spot, ways: &[Vector], from: Vector) -> Result<Spot, Later> {
    let mut best = start;
    for way in ways {
        let end = mesh.trace(start, start.point + way)?;
        if level(end.point - from).norm() > level(best.point - from).norm() + THERE_M {
            best = end;
        }
    }
    Ok(best)
}
