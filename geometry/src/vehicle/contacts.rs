//! Moves a vehicle by its velocity, among bodies and over the land.
//!
//! Its shape is swept against bodies. Against the land, which has no thin parts and is nearly always near, a few
//! points of its underside are enough, and cost far less.

use dee_model::catalog::World;
use dee_model::ids::EntityId;
use dee_model::input::MovementState;
use dee_model::space::{Bounds, Pose, Rotation, Vector};
use dee_model::time::TICK_SECONDS;
use smallvec::SmallVec;

use super::chassis::Vehicle;
use super::footing::DRIVABLE_NORMAL_Y;
use crate::index::{Category, Obstacle, SpatialIndex};
use crate::sweep::{SweepHit, Sweeper};
use crate::terrain::Land;

const RESTITUTION: f64 = 0.2;
/// The longest move between looks at the land. A cliff's face is at least a metre wide.
const SUBSTEP_M: f64 = 0.5;
const MAX_SLIDES: usize = 4;
/// How far a vehicle moves in one step to get out of something.
const RECOVERY_M: f64 = 0.25;
/// If it is still this far into something after that, it has no room to turn.
const WEDGED_M: f64 = 0.03;
/// How far it may be in the land: more than rounding moves it, so that one which is parked stays still.
const LAND_SKIN_M: f64 = 0.001;
/// Rising slower than this into something overhead is no impact.
const PRESSING_M_S: f64 = 1.0;
const NEGLIGIBLE_M: f64 = 1e-6;

/// What a vehicle touched in one step.
#[derive(Clone, Debug, Default)]
pub struct DriveResult {
    /// The body that it stands on, if it is not the ground.
    pub support: Option<EntityId>,
    /// The bodies that it ran into, in order of id. Scenery and driven bodies have stopped it. Against any other it
    /// has kept its velocity, and [`collide`] says what each should gain.
    pub impacts: SmallVec<[Impact; 2]>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Impact {
    pub other: EntityId,
    pub point: Vector,
    /// The unit normal, toward the vehicle.
    pub normal: Vector,
    /// The vehicle's velocity just before.
    pub velocity: Vector,
}

/// The velocities that a vehicle and the body that it hit each gain. They are zero if the two are not closing.
pub fn collide(
    impact: &Impact,
    own_mass_kg: f64,
    other_mass_kg: f64,
    other_velocity: Vector,
) -> (Vector, Vector) {
    let closing = (other_velocity - impact.velocity).dot(&impact.normal).max(0.0);
    let impulse = impact.normal * ((1.0 + RESTITUTION) * closing / (1.0 / own_mass_kg + 1.0 / other_mass_kg));
    (impulse / own_mass_kg, -impulse / other_mass_kg)
}

/// Moves a vehicle for a tick. It has already turned from how it was `before`.
pub(super) fn advance(
    movement: &mut MovementState,
    before: &MovementState,
    vehicle: &Vehicle,
    world: &World,
    index: &SpatialIndex,
) -> DriveResult {
    let (start, travel) = (movement.position, movement.momentum * TICK_SECONDS);
    let near = Bounds::point(start).grown(vehicle.solid.reach_m() + travel.norm() + RECOVERY_M);
    let (mut walls, mut loose) = (SmallVec::<[_; 4]>::new(), SmallVec::<[_; 4]>::new());
    index.visit(&near, Category::MATERIAL, |other, obstacle| match obstacle.category {
        _ if !vehicle.meets(other, obstacle) => {}
        Category::Fixed | Category::Driven | Category::Vehicle => walls.push((other, obstacle)),
        _ => loose.push((other, obstacle)),
    });
    let sweeper_among = |bodies, pose: Pose| sweeper(vehicle, &pose, travel.norm(), bodies, world);
    let mut pose = movement.pose();
    let mut sweeper = sweeper_among(&walls[..], pose);
    if !sweeper.is_open() && !get_clear(movement, &sweeper) {
        (movement.position, movement.yaw, movement.attitude.rates.y) = (start, before.yaw, 0.0);
        pose = movement.pose();
        sweeper = sweeper_among(&walls[..], pose);
        get_clear(movement, &sweeper);
    }
    let mut mover =
        Mover { movement, vehicle, index, rotation: pose.rotation, result: DriveResult::default() };
    let substeps = if index.land().is_some() { (travel.norm() / SUBSTEP_M).ceil().max(1.0) } else { 1.0 };
    for _ in 0..substeps as u32 {
        let from = mover.movement.position;
        mover.slide(&sweeper, TICK_SECONDS / substeps);
        match index.land() {
            Some(land) => mover.keep_above(land, from),
            None if world.ground => mover.keep_above_flat_ground(),
            None => {}
        }
    }
    let moved = mover.movement.position - start;
    for body in loose.chunks(1).filter(|_| moved != Vector::zeros()) {
        // Whatever is on its deck is carried, and whatever is under it is driven on.
        let hit = sweeper_among(body, pose).sweep(start, moved);
        if let Some(hit) = hit.filter(|hit| hit.normal.y.abs() < DRIVABLE_NORMAL_Y) {
            mover.report(&hit);
        }
    }
    mover.result.impacts.sort_unstable_by_key(|impact| impact.other);
    mover.result
}

/// A sweeper for those of `bodies` that the vehicle could reach from `pose`.
fn sweeper<'a>(
    vehicle: &'a Vehicle,
    pose: &Pose,
    travel_m: f64,
    bodies: &[(EntityId, &'a Obstacle)],
    world: &World,
) -> Sweeper<'a> {
    let mut sweeper = Sweeper::new(&vehicle.solid, pose.rotation, world, None);
    if !bodies.is_empty() {
        let near = vehicle.solid.bounds(pose).grown(travel_m + RECOVERY_M);
        bodies.iter().for_each(|&(other, obstacle)| sweeper.add(other, obstacle, &near));
    }
    sweeper
}

/// Moves out of whatever the vehicle has turned into, or has moved into it. Says whether that was enough.
fn get_clear(movement: &mut MovementState, sweeper: &Sweeper) -> bool {
    let Some(overlap) = sweeper.overlap(movement.position) else { return true };
    // There is no way out through the ground, so whatever is on top has to give way.
    if movement.grounded && overlap.normal.y <= -DRIVABLE_NORMAL_Y {
        return true;
    }
    let way_out = overlap.normal * (-overlap.distance).min(RECOVERY_M);
    movement.position += way_out * sweeper.sweep(movement.position, way_out).map_or(1.0, |hit| hit.fraction);
    sweeper.overlap(movement.position).is_none_or(|overlap| overlap.distance > -WEDGED_M)
}

/// The direction out of a slope that is too steep to drive on. Sliding by the slope's own normal would climb it.
fn wall_normal(normal: Vector) -> Option<Vector> {
    Vector::new(normal.x, 0.0, normal.z)
        .try_normalize(1e-6)
        .filter(|_| (0.0..DRIVABLE_NORMAL_Y).contains(&normal.y))
}

/// What is left of a motion that meets a surface.
fn deflected(mut motion: Vector, normal: Vector) -> Vector {
    if let Some(wall) = wall_normal(normal) {
        motion -= wall * wall.dot(&motion).min(0.0);
    } else if normal.y > 0.0 && motion.dot(&normal) < 0.0 {
        // Landing on a slope does not send it down that slope.
        let level = Vector::new(motion.x, 0.0, motion.z);
        motion.y = motion.y.max((-level.dot(&normal) / normal.y).min(0.0));
    }
    motion - normal * normal.dot(&motion).min(0.0)
}

struct Mover<'a> {
    movement: &'a mut MovementState,
    vehicle: &'a Vehicle,
    index: &'a SpatialIndex,
    rotation: Rotation,
    result: DriveResult,
}

impl Mover<'_> {
    /// Moves for so long, going on along each body that it meets.
    fn slide(&mut self, sweeper: &Sweeper, seconds: f64) {
        let wanted = self.movement.momentum * seconds;
        let mut travel = wanted;
        for _ in 0..MAX_SLIDES {
            if travel.norm() < NEGLIGIBLE_M || travel.dot(&wanted) <= 0.0 {
                return;
            }
            let Some(hit) = sweeper.sweep(self.movement.position, travel) else {
                self.movement.position += travel;
                return;
            };
            self.movement.position += travel * hit.fraction;
            // Its springs press it against whatever lies on top of it. As an impact, or a slope to slide along, that
            // would keep both awake.
            let is_load = hit.normal.y <= -DRIVABLE_NORMAL_Y && self.movement.momentum.y < PRESSING_M_S;
            let hit = if is_load { SweepHit { normal: -Vector::y(), ..hit } } else { hit };
            travel = deflected(travel * (1.0 - hit.fraction), hit.normal);
            let (is_floor, other) =
                (hit.normal.y >= DRIVABLE_NORMAL_Y, hit.other.and_then(|it| self.index.get(it)));
            if is_floor {
                self.result.support = hit.other;
            } else if !is_load {
                self.report(&hit);
            }
            if is_floor || is_load || other.is_none_or(|other| other.category != Category::Vehicle) {
                self.meet(hit.normal, other.map_or(Vector::zeros(), |other| other.velocity));
            }
        }
    }

    /// Takes the velocity into a surface away. The surface has a velocity of its own.
    fn meet(&mut self, normal: Vector, velocity: Vector) {
        self.movement.momentum = velocity + deflected(self.movement.momentum - velocity, normal);
        self.movement.grounded |= normal.y >= DRIVABLE_NORMAL_Y;
    }

    fn report(&mut self, hit: &SweepHit) {
        let impacts = &mut self.result.impacts;
        if let Some(other) = hit.other.filter(|&other| impacts.iter().all(|it| it.other != other)) {
            impacts.push(Impact {
                other,
                point: hit.point,
                normal: hit.normal,
                velocity: self.movement.momentum,
            });
        }
    }

    /// The probe that is furthest under ground of this height, and how far, if it is further than the skin.
    fn deepest_probe(&self, position: Vector, height: impl Fn(Vector) -> f64) -> Option<(Vector, f64)> {
        let (turn, hull) = (self.rotation.to_rotation_matrix(), self.vehicle.hull);
        // Once it is well over, its roof may be what is lowest.
        let layers = if turn[(1, 1)] < 0.5 { 2 } else { 1 };
        let mut deepest = None;
        for probe in &self.vehicle.probes {
            for probe in [*probe, Vector::new(probe.x, hull.max.y, probe.z)].into_iter().take(layers) {
                let point = position + turn * probe;
                let depth_m = height(point) - point.y;
                if depth_m > deepest.map_or(LAND_SKIN_M, |(_, most)| most) {
                    deepest = Some((point, depth_m));
                }
            }
        }
        deepest
    }

    fn keep_above_flat_ground(&mut self) {
        if let Some((_, depth_m)) = self.deepest_probe(self.movement.position, |_| 0.0) {
            self.movement.position.y += depth_m;
            self.meet(Vector::y(), Vector::zeros());
        }
    }

    /// Lifts the vehicle out of gentle land, and pushes it back from a cliff. It has just come from `from`.
    fn keep_above(&mut self, land: &Land, from: Vector) {
        let height = |point: Vector| land.height(point.x, point.z);
        let mut lift_m = 0.0;
        for _ in 0..MAX_SLIDES {
            let Some((point, depth_m)) = self.deepest_probe(self.movement.position, height) else { return };
            let normal = land.normal(point.x, point.z);
            let way_out = match wall_normal(normal) {
                Some(wall) => wall * (depth_m * normal.y / wall.dot(&normal) + LAND_SKIN_M),
                None => Vector::y() * depth_m,
            };
            if way_out.norm() > 2.0 * SUBSTEP_M {
                // No move goes so deep, so it was put there, or the land has risen over it.
                lift_m = self.deepest_probe(from, height).map_or(0.0, |(_, depth_m)| depth_m);
                break;
            }
            self.movement.position += way_out;
            self.meet(normal, Vector::zeros());
        }
        // One that is wedged in a gully keeps its traction, so that it can back out.
        self.movement.position = from + Vector::y() * lift_m;
        (self.movement.momentum, self.movement.grounded) = (Vector::zeros(), true);
    }
}
