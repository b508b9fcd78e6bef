//! One step among obstacles and steep land: depenetration, sliding, stairs and snapping to the floor.

use dee_model::ids::EntityId;
use dee_model::input::MovementState;
use dee_model::space::Vector;
use dee_model::time::TICK_SECONDS;
use smallvec::SmallVec;

use super::character::Abilities;
use super::open::{land_snap_m, snap_m};
use super::walker::{NEGLIGIBLE_M, SETTLED_M, horizontal};
use crate::gap::Gap;
use crate::sweep::{SweepHit, Sweeper};

/// How far a character moves in one step to get out of something.
pub(super) const RECOVERY_M: f64 = 0.25;
const MAX_SLIDES: usize = 4;
/// Among obstacles a fast character moves in substeps of this length, so that it meets one stair at a time.
const SUBSTEP_M: f64 = 0.1;

/// What a character touched in one step.
#[derive(Clone, Debug, Default)]
pub struct WalkResult {
    /// The body that it stands on, if it is not the ground.
    pub support: Option<EntityId>,
    /// The bodies that it walked into, each with its velocity toward that body.
    pub pushes: SmallVec<[(EntityId, Vector); 2]>,
}

/// Moves as far as it can, going on along each surface that it meets. `on_hit` gives the normal to slide by.
pub(super) fn slide(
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

/// Moves a character by `travel`, after moving it out of whatever it overlaps.
pub(super) fn solve(
    movement: &mut MovementState,
    travel: Vector,
    overlap: Option<Gap>,
    sweeper: &Sweeper,
    abilities: &Abilities,
) -> WalkResult {
    let mut solver = MoveSolver { movement, sweeper, abilities, result: WalkResult::default() };
    solver.solve(travel, overlap);
    solver.result
}

struct MoveSolver<'a, 'b> {
    movement: &'a mut MovementState,
    sweeper: &'a Sweeper<'b>,
    abilities: &'a Abilities,
    result: WalkResult,
}

impl MoveSolver<'_, '_> {
    fn solve(&mut self, travel: Vector, overlap: Option<Gap>) {
        if let Some(overlap) = overlap {
            let way_out = overlap.normal * (-overlap.distance).min(RECOVERY_M);
            self.movement.position = slide(self.sweeper, self.movement.position, way_out, |hit| hit.normal);
        }
        let run_m = horizontal(travel).norm();
        if run_m >= NEGLIGIBLE_M {
            self.move_in_substeps(horizontal(travel));
        }
        if self.movement.grounded { self.snap_to_floor(run_m) } else { self.move_vertically(travel.y) }
    }

    fn move_in_substeps(&mut self, travel: Vector) {
        let (highest, mut left) =
            (self.movement.position.y + travel.norm() * self.abilities.slope.gradient, travel);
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
            (self.movement.position, SmallVec::<[(Option<EntityId>, Vector); MAX_SLIDES]>::new());
        let mut slope = false;
        let end = slide(self.sweeper, start, travel, |hit| {
            // Sliding by a steep slope's own normal would climb it.
            let wall = horizontal(hit.normal).try_normalize(1e-6).filter(|_| !self.is_walkable(hit.normal));
            walls.extend(wall.map(|wall| (hit.other, wall)));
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
            if let Some(other) =
                other.filter(|other| self.result.pushes.iter().all(|(pushed, _)| pushed != other))
            {
                self.result.pushes.push((other, normal * normal.dot(&whole).min(0.0) / TICK_SECONDS));
            }
            self.movement.momentum -= normal * normal.dot(&self.movement.momentum).min(0.0);
        }
    }

    /// Where going up, across and down again ends, if that is somewhere to stand.
    fn step_up(&self, travel: Vector) -> Option<Vector> {
        let start = self.movement.position;
        let rise = Vector::y() * (self.abilities.locomotion.step + 0.01);
        let rise = rise * self.sweeper.sweep(start, rise).map_or(1.0, |ceiling| ceiling.fraction);
        let across = slide(self.sweeper, start + rise, travel, |hit| {
            horizontal(hit.normal).try_normalize(1e-6).unwrap_or(hit.normal)
        });
        let drop = -rise - Vector::y() * 0.01;
        let landing = self.sweeper.sweep(across, drop)?;
        let end = across + drop * landing.fraction;
        let slope = self.is_walkable(landing.normal)
            && end.y - start.y <= travel.norm() * self.abilities.slope.gradient;
        (end.y > start.y + NEGLIGIBLE_M && (slope || self.can_stand(&landing, start))).then_some(end)
    }

    /// Whether a character that was at `from` can stand on what it has come down on.
    fn can_stand(&self, hit: &SweepHit, from: Vector) -> bool {
        let (step_m, walkable) = (self.abilities.locomotion.step + 0.005, |normal| self.is_walkable(normal));
        let low_enough = hit.point.y - (from.y - self.sweeper.depth_m) <= step_m;
        // A round foot hangs below the stairs that it is on, so the riser is measured from the tread before it.
        let stair = || self.sweeper.surface_before(hit, step_m).is_some_and(walkable);
        // It meets an edge at a slant, so it is the surface behind the edge that counts.
        (walkable(hit.normal) || self.sweeper.surface_beyond(hit).is_some_and(walkable))
            && (low_enough || stair())
    }

    fn is_walkable(&self, normal: Vector) -> bool {
        self.abilities.slope.admits(normal)
    }

    fn is_floor(&self, hit: &SweepHit, at: Vector) -> bool {
        self.is_walkable(hit.normal) || self.can_stand(hit, at)
    }

    fn snap_to_floor(&mut self, run_m: f64) {
        let reach = if self.sweeper.has_land() { land_snap_m } else { snap_m };
        let (start, drop) = (self.movement.position, Vector::y() * -reach(self.abilities, run_m));
        let floor = self.sweeper.sweep(start, drop);
        let floor = floor.filter(|floor| self.is_floor(floor, start + drop * floor.fraction));
        self.movement.grounded = floor.is_some();
        if let Some(floor) = floor {
            self.result.support = floor.other;
            if floor.fraction * -drop.y > SETTLED_M {
                self.movement.position += drop * floor.fraction;
            }
        } else {
            // Steep ground that the character is wedged in, or is only brushing at its foot, holds it up too.
            let fall = Vector::y() * -0.02;
            let end = slide(self.sweeper, start, fall, |hit| hit.normal);
            self.movement.grounded =
                start.y - end.y < SETTLED_M.min(-fall.y * self.abilities.slope.least_slip());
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
        if (self.movement.position.y - start.y) / metres < self.abilities.slope.least_slip().min(0.1) {
            (self.movement.grounded, self.movement.momentum.y) = (metres < 0.0, 0.0);
        }
    }
}
