//! The movement function. A zone and a client that give it the same inputs get the same character.

use dee_model::catalog::{Dynamic, Kind, Layers, World};
use dee_model::ids::EntityId;
use dee_model::input::{Input, Walker};
use dee_model::limits::{MAX_COORDINATE_M, MAX_SPEED_M_S};
use dee_model::space::{Bounds, Pose, Rotation, Vector};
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
        let Kind::Character { speed, jump, .. } = dynamic.kind else { return None };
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
        walker: &Walker,
        reach_m: f64,
        skip: EntityId,
        world: &World,
        index: &'a SpatialIndex,
    ) -> Sweeper<'a> {
        let body = self.solid.upright_bounds(walker.position);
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
    fn mesh_penetration(&self, walker: &Walker, index: &SpatialIndex) -> Option<(EntityId, Gap)> {
        let pose = Pose { position: walker.position, rotation: Rotation::identity() };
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
    walker: &mut Walker,
    input: Input,
    character: &Character,
    world: &World,
    index: &SpatialIndex,
) -> WalkResult {
    let result = walk(walker, input, character, world, index);
    if let Some(support) = result.support {
        ride(walker, support, character, world, index);
    }
    result
}

/// Moves a character by one input, among bodies that stand still.
pub fn walk(
    walker: &mut Walker,
    input: Input,
    character: &Character,
    world: &World,
    index: &SpatialIndex,
) -> WalkResult {
    let mut velocity = Vector::zeros();
    if input.throttle > 0 {
        walker.yaw = input.yaw();
        velocity = input.direction() * character.speed;
    }
    accelerate(walker, input.jump.then_some(character.jump), world);
    let travel = (velocity + walker.momentum) * TICK_SECONDS;
    let reach_m = travel.norm() + RECOVERY_M;
    let mut sweeper = character.sweeper(walker, reach_m, character.entity, world, index);
    let floor = if world.ground { sweeper.depth_m } else { f64::NEG_INFINITY };
    walker.position.y = walker.position.y.max(floor);
    let mut result = WalkResult::default();
    if sweeper.is_open() {
        cross_open_ground(walker, travel, floor);
    } else {
        let mut overlap = sweeper.overlap(walker.position);
        // The triangles of a mesh that it is stuck in would push it further in, and then keep it there.
        if let Some((mesh, way_out)) = overlap.and_then(|_| character.mesh_penetration(walker, index)) {
            (sweeper, overlap) = (character.sweeper(walker, reach_m, mesh, world, index), Some(way_out));
        }
        MoveSolver { walker, sweeper: &sweeper, result: &mut result }.solve(travel, overlap);
    }
    walker.position = walker.position.map(|metres| metres.clamp(-MAX_COORDINATE_M, MAX_COORDINATE_M));
    result
}

/// Carries a character as far as the body that it stands on moves in the next tick.
pub fn ride(
    walker: &mut Walker,
    support: EntityId,
    character: &Character,
    world: &World,
    index: &SpatialIndex,
) {
    let Some(platform) = index.get(support) else { return };
    // A rider that went round with a rolling body would outrun its surface, and drive it into the floor.
    let arm = match platform.category {
        Category::Mobile if platform.solid.reach_m() < character.solid.reach_m() => Vector::zeros(),
        Category::Mobile => walker.position - Vector::y() * character.depth_m() - platform.pose.position,
        _ => walker.position - platform.pose.position,
    };
    let turned = Rotation::from_scaled_axis(platform.spin * TICK_SECONDS) * arm - arm;
    let travel = platform.velocity * TICK_SECONDS + turned;
    if travel.norm() > NEGLIGIBLE_M {
        let sweeper = character.sweeper(walker, travel.norm(), support, world, index);
        walker.position = slide(&sweeper, walker.position, travel, |hit| hit.normal);
    }
}

fn accelerate(walker: &mut Walker, jump: Option<f64>, world: &World) {
    if let Some(jump) = jump.filter(|_| walker.grounded) {
        walker.momentum.y = jump;
    }
    walker.grounded &= walker.momentum.y <= 0.0 && world.gravity.y <= 0.0;
    if walker.momentum != Vector::zeros() {
        let kept = if walker.grounded { KNOCKBACK_KEPT.0 } else { KNOCKBACK_KEPT.1 };
        // Without gravity there is no fall to keep, so a knockback upward fades like any other.
        let falls = world.gravity.y != 0.0;
        let knockback = if falls { horizontal(walker.momentum) } else { walker.momentum };
        walker.momentum -= knockback * if knockback.norm() < STOPPED_M_S { 1.0 } else { 1.0 - kept };
    }
    if walker.grounded {
        walker.momentum.y = 0.0;
    } else {
        walker.momentum = (walker.momentum + world.gravity * TICK_SECONDS).cap_magnitude(MAX_SPEED_M_S);
    }
}

fn cross_open_ground(walker: &mut Walker, travel: Vector, floor: f64) {
    walker.position += travel;
    let reach = if walker.grounded { STEP_HEIGHT_M } else { 0.0 };
    walker.grounded = travel.y <= 0.0 && walker.position.y - reach <= floor;
    if walker.grounded {
        (walker.position.y, walker.momentum.y) = (floor, 0.0);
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
    walker: &'a mut Walker,
    sweeper: &'a Sweeper<'b>,
    result: &'a mut WalkResult,
}

impl MoveSolver<'_, '_> {
    fn solve(&mut self, travel: Vector, overlap: Option<Gap>) {
        if let Some(overlap) = overlap {
            let way_out = overlap.normal * (-overlap.distance).min(RECOVERY_M);
            self.walker.position = slide(self.sweeper, self.walker.position, way_out, |hit| hit.normal);
        }
        if horizontal(travel).norm() >= NEGLIGIBLE_M {
            self.move_in_substeps(horizontal(travel));
        }
        if self.walker.grounded { self.snap_to_floor() } else { self.move_vertically(travel.y) }
    }

    fn move_in_substeps(&mut self, travel: Vector) {
        let (highest, mut left) = (self.walker.position.y + travel.norm() * MAX_GRADIENT, travel);
        while self.walker.grounded && left.norm() > SUBSTEP_M {
            let Some(hit) = self.sweeper.sweep(self.walker.position, left) else {
                self.walker.position += left;
                return;
            };
            self.walker.position += left * hit.fraction;
            left *= 1.0 - hit.fraction;
            let (from, substep) = (self.walker.position, left.cap_magnitude(SUBSTEP_M));
            left -= substep;
            self.move_horizontally(substep, travel);
            if (self.walker.position - from).norm() < NEGLIGIBLE_M || self.walker.position.y > highest {
                return;
            }
        }
        self.move_horizontally(left, travel);
    }

    /// Makes part of the `whole` move of a step.
    fn move_horizontally(&mut self, travel: Vector, whole: Vector) {
        let (start, mut walls) = (self.walker.position, SmallVec::<[(EntityId, Vector); MAX_SLIDES]>::new());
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
        if self.walker.grounded
            && (slope || !walls.is_empty())
            && let Some(above) = self.step_up(travel).filter(|above| gain(*above) > gain(end) + NEGLIGIBLE_M)
        {
            self.walker.position = above;
            return;
        }
        self.walker.position = end;
        for (other, normal) in walls {
            if self.result.pushes.iter().all(|(pushed, _)| *pushed != other) {
                self.result.pushes.push((other, normal * normal.dot(&whole).min(0.0) / TICK_SECONDS));
            }
            self.walker.momentum -= normal * normal.dot(&self.walker.momentum).min(0.0);
        }
    }

    /// Where going up, across and down again ends, if that is somewhere to stand.
    fn step_up(&self, travel: Vector) -> Option<Vector> {
        let start = self.walker.position;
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
        let (start, drop) = (self.walker.position, Vector::y() * -STEP_HEIGHT_M);
        let floor = self.sweeper.sweep(start, drop);
        let floor = floor.filter(|floor| self.is_floor(floor, start + drop * floor.fraction));
        self.walker.grounded = floor.is_some();
        if let Some(floor) = floor {
            self.result.support = floor.other;
            if floor.fraction * STEP_HEIGHT_M > SETTLED_M {
                self.walker.position += drop * floor.fraction;
            }
        } else {
            // Steep ground that the character is wedged in, or is only brushing at its foot, holds it up too.
            let fall = Vector::y() * -0.02;
            let end = slide(self.sweeper, start, fall, |hit| hit.normal);
            self.walker.grounded = start.y - end.y < SETTLED_M;
        }
    }

    fn move_vertically(&mut self, metres: f64) {
        let (start, travel) = (self.walker.position, Vector::y() * metres);
        let Some(hit) = self.sweeper.sweep(start, travel) else {
            self.walker.position += travel;
            return;
        };
        let met = start + travel * hit.fraction;
        if metres < 0.0 && self.is_floor(&hit, met) {
            (self.walker.position, self.result.support) = (met, hit.other);
            (self.walker.grounded, self.walker.momentum.y) = (true, 0.0);
            return;
        }
        self.walker.position = slide(self.sweeper, start, travel, |hit| hit.normal);
        if (self.walker.position.y - start.y) / metres < 0.1 {
            (self.walker.grounded, self.walker.momentum.y) = (metres < 0.0, 0.0);
        }
    }
}
