//! The movement function. A zone and a client that give it the same inputs get the same character.

use dee_model::catalog::{BodyKind, Dynamic, Layers, World};
use dee_model::ids::EntityId;
use dee_model::input::{Input, MovementState};
use dee_model::limits::{MAX_COORDINATE_M, MAX_SPEED_M_S};
use dee_model::space::{Bounds, Pose, Rotation, Vector, turned};
use dee_model::time::TICK_SECONDS;
use smallvec::SmallVec;

use crate::gap::Gap;
use crate::index::{Category, SpatialIndex};
use crate::solid::Solid;
use crate::sweep::{SweepHit, Sweeper};

/// The highest ledge that a character walks up, and the furthest drop that it follows without falling.
pub const STEP_HEIGHT_M: f64 = 0.35;
/// The steepest slope that a character stands on.
pub const MAX_SLOPE_DEGREES: f64 = 50.0;

/// How hard a character pushes: enough to slide about 160 kg at the default friction.
const PUSH_FORCE_N: f64 = 800.0;
/// The cosine of that slope, less a hair so that a ramp of exactly that angle counts.
const WALKABLE_NORMAL_Y: f64 = 0.6425;
/// The share of a knockback that is left after each tick, on the ground and in the air.
const KNOCKBACK_KEPT: (f64, f64) = (0.9, 0.99);
const STOPPED_M_S: f64 = 0.05;
/// How far a character moves in one step to get out of something.
const RECOVERY_M: f64 = 0.25;
const NEGLIGIBLE_M: f64 = 1e-6;
/// A smaller correction of height is not made, so that standing still changes nothing.
const SETTLED_M: f64 = 5e-4;
const MAX_SLIDES: usize = 4;
/// Among obstacles a fast character moves in substeps of this length, so that it meets one stair at a time.
const SUBSTEP_M: f64 = 0.1;
/// The most that a character rises for each metre that it walks: the tangent of the steepest slope.
const MAX_GRADIENT: f64 = 1.2;

/// What the movement function needs to know of a character.
#[derive(Clone, Debug)]
pub struct Character {
    entity: EntityId,
    solid: Solid,
    layers: Layers,
    speed: f64,
    jump: f64,
}

impl Character {
    /// `None` unless `dynamic` is a character's. `solid` is made from its shape.
    pub fn new(entity: EntityId, solid: Solid, dynamic: &Dynamic) -> Option<Self> {
        let BodyKind::Character { speed, jump, .. } = dynamic.kind else { return None };
        Some(Self { entity, solid, layers: dynamic.layers, speed, jump })
    }

    /// How far its feet are below its position.
    pub fn depth_m(&self) -> f64 {
        -self.solid.upright_bounds(Vector::zeros()).min.y
    }

    /// A sweeper for the obstacles within `reach_m`. Its shape never turns, so that turning cannot put it in a wall.
    #[inline]
    fn sweeper<'a>(
        &'a self,
        movement: &MovementState,
        reach_m: f64,
        skip: EntityId,
        world: &World,
        index: &'a SpatialIndex,
    ) -> Sweeper<'a> {
        let body = self.solid.upright_bounds(movement.position);
        let reach = Vector::new(reach_m, reach_m * MAX_GRADIENT + STEP_HEIGHT_M, reach_m);
        let near = Bounds { min: body.min - reach, max: body.max + reach };
        let mut sweeper = Sweeper::new(&self.solid, Rotation::identity(), world);
        index.visit(&near, Category::BLOCKING, |other, obstacle| {
            if other != self.entity && other != skip && self.layers.meets(obstacle.layers) {
                sweeper.add(other, obstacle, &near);
            }
        });
        sweeper
    }

    /// The closed mesh that contains the character's centre, and the penetration.
    fn mesh_penetration(&self, movement: &MovementState, index: &SpatialIndex) -> Option<(EntityId, Gap)> {
        let pose = Pose { position: movement.position, rotation: Rotation::identity() };
        index.within(&self.solid.bounds(&pose), Category::BLOCKING).into_iter().find_map(|other| {
            let obstacle =
                index.get(other).filter(|it| other != self.entity && self.layers.meets(it.layers))?;
            Some((other, self.solid.mesh_penetration(&pose, &obstacle.solid, &obstacle.pose)?))
        })
    }
}

/// What a character touched in one step.
#[derive(Clone, Debug, Default)]
pub struct WalkResult {
    /// The body that it stands on, if it is not the ground.
    pub support: Option<EntityId>,
    /// The bodies that it walked into, each with its velocity toward that body.
    pub pushes: SmallVec<[(EntityId, Vector); 2]>,
}

/// The velocity that a rigid body gains in one tick from a character that walks into it at `pusher`.
pub fn push(pusher: Vector, body: Vector, mass_kg: f64) -> Vector {
    let Some(direction) = pusher.try_normalize(1e-3) else { return Vector::zeros() };
    direction * (pusher.norm() - body.dot(&direction)).min(PUSH_FORCE_N * TICK_SECONDS / mass_kg).max(0.0)
}

/// One whole tick of a character: [`walk`], then [`ride`].
pub fn step(
    movement: &mut MovementState,
    input: Input,
    character: &Character,
    world: &World,
    index: &SpatialIndex,
) -> WalkResult {
    let result = walk(movement, input, character, world, index);
    if let Some(support) = result.support {
        ride(movement, support, character, world, index);
    }
    result
}

/// Moves a character by one input, among bodies that stand still.
pub fn walk(
    movement: &mut MovementState,
    input: Input,
    character: &Character,
    world: &World,
    index: &SpatialIndex,
) -> WalkResult {
    let mut velocity = Vector::zeros();
    if input.throttle > 0 {
        movement.yaw = input.yaw();
        velocity = input.direction() * character.speed;
    }
    accelerate(movement, input.jump.then_some(character.jump), world);
    let travel = (velocity + movement.momentum) * TICK_SECONDS;
    let reach_m = travel.norm() + RECOVERY_M;
    let mut sweeper = character.sweeper(movement, reach_m, character.entity, world, index);
    let floor = if world.ground { sweeper.depth_m } else { f64::NEG_INFINITY };
    movement.position.y = movement.position.y.max(floor);
    let mut result = WalkResult::default();
    if sweeper.is_open() {
        cross_open_ground(movement, travel, floor);
    } else {
        let mut overlap = sweeper.overlap(movement.position);
        // The triangles of a mesh that it is stuck in would push it further in, and then keep it there.
        if let Some((mesh, way_out)) = overlap.and_then(|_| character.mesh_penetration(movement, index)) {
            (sweeper, overlap) = (character.sweeper(movement, reach_m, mesh, world, index), Some(way_out));
        }
        MoveSolver { movement, sweeper: &sweeper, result: &mut result }.solve(travel, overlap);
    }
    movement.position = movement.position.map(|metres| metres.clamp(-MAX_COORDINATE_M, MAX_COORDINATE_M));
    result
}

/// Carries a character as far as the body that it stands on moves in the next tick.
pub fn ride(
    movement: &mut MovementState,
    support: EntityId,
    character: &Character,
    world: &World,
    index: &SpatialIndex,
) {
    let Some(platform) = index.get(support) else { return };
    // A rider that went round with a rolling body would outrun its surface, and drive it into the floor.
    let arm = match platform.category {
        Category::Mobile if platform.solid.reach_m() < character.solid.reach_m() => Vector::zeros(),
        Category::Mobile => movement.position - Vector::y() * character.depth_m() - platform.pose.position,
        _ => movement.position - platform.pose.position,
    };
    let swing = turned(platform.spin * TICK_SECONDS) * arm - arm;
    let travel = platform.velocity * TICK_SECONDS + swing;
    if travel.norm() > NEGLIGIBLE_M {
        let sweeper = character.sweeper(movement, travel.norm(), support, world, index);
        movement.position = slide(&sweeper, movement.position, travel, |hit| hit.normal);
    }
}

fn accelerate(movement: &mut MovementState, jump: Option<f64>, world: &World) {
    if let Some(jump) = jump.filter(|_| movement.grounded) {
        movement.momentum.y = jump;
    }
    movement.grounded &= movement.momentum.y <= 0.0 && world.gravity.y <= 0.0;
    if movement.momentum != Vector::zeros() {
        let kept = if movement.grounded { KNOCKBACK_KEPT.0 } else { KNOCKBACK_KEPT.1 };
        // Without gravity there is no fall to keep, so a knockback upward fades like any other.
        let falls = world.gravity.y != 0.0;
        let knockback = if falls { horizontal(movement.momentum) } else { movement.momentum };
        movement.momentum -= knockback * if knockback.norm() < STOPPED_M_S { 1.0 } else { 1.0 - kept };
    }
    if movement.grounded {
        movement.momentum.y = 0.0;
    } else {
        movement.momentum = (movement.momentum + world.gravity * TICK_SECONDS).cap_magnitude(MAX_SPEED_M_S);
    }
}

fn cross_open_ground(movement: &mut MovementState, travel: Vector, floor: f64) {
    movement.position += travel;
    let reach = if movement.grounded { STEP_HEIGHT_M } else { 0.0 };
    movement.grounded = travel.y <= 0.0 && movement.position.y - reach <= floor;
    if movement.grounded {
        (movement.position.y, movement.momentum.y) = (floor, 0.0);
    }
}

fn walkable(normal: Vector) -> bool {
    normal.y >= WALKABLE_NORMAL_Y
}

fn horizontal(vector: Vector) -> Vector {
    Vector::new(vector.x, 0.0, vector.z)
}

/// Moves as far as it can, going on along each surface that it meets. `on_hit` gives the normal to slide by.
fn slide(
    sweeper: &Sweeper,
    mut position: Vector,
    mut travel: Vector,
    mut on_hit: impl FnMut(&SweepHit) -> Vector,
) -> Vector {
    let (wanted, mut earlier) = (travel, None::<Vector>);
    for _ in 0..MAX_SLIDES {
        if travel.norm() < NEGLIGIBLE_M || travel.dot(&wanted) <= 0.0 {
            break;
        }
        let Some(hit) = sweeper.sweep(position, travel) else { return position + travel };
        position += travel * hit.fraction;
        let normal = on_hit(&hit);
        travel *= 1.0 - hit.fraction;
        travel -= normal * normal.dot(&travel);
        if let Some(earlier) = earlier.filter(|earlier| earlier.dot(&travel) < 0.0) {
            let crease = earlier.cross(&normal).try_normalize(1e-6).unwrap_or_default();
            travel = crease * crease.dot(&travel);
        }
        earlier = Some(normal);
    }
    position
}

/// Solves one step among obstacles: depenetration, sliding, stairs and snapping to the floor.
struct MoveSolver<'a, 'b> {
    movement: &'a mut MovementState,
    sweeper: &'a Sweeper<'b>,
    result: &'a mut WalkResult,
}

impl MoveSolver<'_, '_> {
    fn solve(&mut self, travel: Vector, overlap: Option<Gap>) {
        if let Some(overlap) = overlap {
            let way_out = overlap.normal * (-overlap.distance).min(RECOVERY_M);
            self.movement.position = slide(self.sweeper, self.movement.position, way_out, |hit| hit.normal);
        }
        if horizontal(travel).norm() >= NEGLIGIBLE_M {
            self.move_in_substeps(horizontal(travel));
        }
        if self.movement.grounded { self.snap_to_floor() } else { self.move_vertically(travel.y) }
    }

    fn move_in_substeps(&mut self, travel: Vector) {
        let (highest, mut left) = (self.movement.position.y + travel.norm() * MAX_GRADIENT, travel);
        while self.movement.grounded && left.norm() > SUBSTEP_M {
            let Some(hit) = self.sweeper.sweep(self.movement.position, left) else {
                self.movement.position += left;
                return;
            };
            self.movement.position += left * hit.fraction;
            left *= 1.0 - hit.fraction;
            let (from, substep) = (self.movement.position, left.cap_magnitude(SUBSTEP_M));
            left -= substep;
            self.move_horizontally(substep, travel);
            if (self.movement.position - from).norm() < NEGLIGIBLE_M || self.movement.position.y > highest {
                return;
            }
        }
        self.move_horizontally(left, travel);
    }

    /// Makes part of the `whole` move of a step.
    fn move_horizontally(&mut self, travel: Vector, whole: Vector) {
        let (start, mut walls) =
            (self.movement.position, SmallVec::<[(EntityId, Vector); MAX_SLIDES]>::new());
        let mut slope = false;
        let end = slide(self.sweeper, start, travel, |hit| {
            // Sliding by a steep slope's own normal would climb it.
            let wall =
                horizontal(hit.normal).try_normalize(1e-6).filter(|_| hit.normal.y < WALKABLE_NORMAL_Y);
            walls.extend(hit.other.zip(wall));
            slope |= wall.is_none();
            wall.unwrap_or(hit.normal)
        });
        let gain = |position: Vector| (position - start).dot(&travel) / travel.norm();
        if self.movement.grounded
            && (slope || !walls.is_empty())
            && let Some(above) = self.step_up(travel).filter(|above| gain(*above) > gain(end) + NEGLIGIBLE_M)
        {
            self.movement.position = above;
            return;
        }
        self.movement.position = end;
        for (other, normal) in walls {
            if self.result.pushes.iter().all(|(pushed, _)| *pushed != other) {
                self.result.pushes.push((other, normal * normal.dot(&whole).min(0.0) / TICK_SECONDS));
            }
            self.movement.momentum -= normal * normal.dot(&self.movement.momentum).min(0.0);
        }
    }

    /// Where going up, across and down again ends, if that is somewhere to stand.
    fn step_up(&self, travel: Vector) -> Option<Vector> {
        let start = self.movement.position;
        let rise = Vector::y() * (STEP_HEIGHT_M + 0.01);
        let rise = rise * self.sweeper.sweep(start, rise).map_or(1.0, |ceiling| ceiling.fraction);
        let across = slide(self.sweeper, start + rise, travel, |hit| {
            horizontal(hit.normal).try_normalize(1e-6).unwrap_or(hit.normal)
        });
        let drop = -rise - Vector::y() * 0.01;
        let landing = self.sweeper.sweep(across, drop)?;
        let end = across + drop * landing.fraction;
        let slope = landing.normal.y >= WALKABLE_NORMAL_Y && end.y - start.y <= travel.norm() * MAX_GRADIENT;
        (end.y > start.y + NEGLIGIBLE_M && (slope || self.can_stand(&landing, start))).then_some(end)
    }

    /// Whether a character that was at `from` can stand on what it has come down on.
    fn can_stand(&self, hit: &SweepHit, from: Vector) -> bool {
        let low_enough = hit.point.y - (from.y - self.sweeper.depth_m) <= STEP_HEIGHT_M + 0.005;
        // A round foot hangs below the stairs that it is on, so the riser is measured from the tread before it.
        let stair = || self.sweeper.surface_before(hit, STEP_HEIGHT_M + 0.005).is_some_and(walkable);
        // It meets an edge at a slant, so it is the surface behind the edge that counts.
        (walkable(hit.normal) || self.sweeper.surface_beyond(hit).is_some_and(walkable))
            && (low_enough || stair())
    }

    fn is_floor(&self, hit: &SweepHit, at: Vector) -> bool {
        walkable(hit.normal) || self.can_stand(hit, at)
    }

    fn snap_to_floor(&mut self) {
        let (start, drop) = (self.movement.position, Vector::y() * -STEP_HEIGHT_M);
        let floor = self.sweeper.sweep(start, drop);
        let floor = floor.filter(|floor| self.is_floor(floor, start + drop * floor.fraction));
        self.movement.grounded = floor.is_some();
        if let Some(floor) = floor {
            self.result.support = floor.other;
            if floor.fraction * STEP_HEIGHT_M > SETTLED_M {
                self.movement.position += drop * floor.fraction;
            }
        } else {
            // Steep ground that the character is wedged in, or is only brushing at its foot, holds it up too.
            let fall = Vector::y() * -0.02;
            let end = slide(self.sweeper, start, fall, |hit| hit.normal);
            self.movement.grounded = start.y - end.y < SETTLED_M;
        }
    }

    fn move_vertically(&mut self, metres: f64) {
        let (start, travel) = (self.movement.position, Vector::y() * metres);
        let Some(hit) = self.sweeper.sweep(start, travel) else {
            self.movement.position += travel;
            return;
        };
        let met = start + travel * hit.fraction;
        if metres < 0.0 && self.is_floor(&hit, met) {
            (self.movement.position, self.result.support) = (met, hit.other);
            (self.movement.grounded, self.movement.momentum.y) = (true, 0.0);
            return;
        }
        self.movement.position = slide(self.sweeper, start, travel, |hit| hit.normal);
        if (self.movement.position.y - start.y) / metres < 0.1 {
            (self.movement.grounded, self.movement.momentum.y) = (metres < 0.0, 0.0);
        }
    }
}
