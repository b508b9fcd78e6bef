//! Tests of one position for one body: overlaps, support, crowding and being under the ground.

use dee_geometry::{Category, Gap, Obstacle, SpatialIndex, SweepHit, sweep, sweep_among};
use dee_model::catalog::World;
use dee_model::ids::EntityId;
use dee_model::space::{Bounds, Pose, Rotation, Vector};

use crate::body::{Body, BodyDef};
use crate::scene::{Scene, sweep_with_land};
use crate::tiling::swept;

/// The categories that do not give way.
const WALLS: &[Category] = &[Category::Fixed, Category::Driven];
/// A body may overlap another by this much and still only be touching it, as resting bodies do.
const TOUCHING_M: f64 = 0.02;
/// A sleeping body is this near to what holds it up.
const RESTING_M: f64 = 0.05;
/// How far up and down the ground is looked for.
const MAX_PROBE_M: f64 = 2000.0;
/// Scenery that is this wide both ways is terrain.
const TERRAIN_M: f64 = 32.0;
/// Scenery that is this wide both ways is a floor, though it may be a small one.
const FLOOR_M: f64 = 8.0;
/// Rapier's work grows with the square of the bodies at one point. So a body is kept out of a place where it
/// would be inside this many others,
const MAX_OVERLAPS: usize = 16;
/// or where its box would touch the boxes of this many, whatever their layers.
const MAX_NEIGHBOURS: usize = 512;

/// Where a position comes from, which decides how readily it counts as under the ground.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum PositionSource {
    /// The body has been at rest there, and is still held up.
    Resting,
    /// The body was at rest there, and what held it up has gone.
    Unsupported,
    /// The rules gave this very position, or the scenery round it has changed.
    Exact,
    /// It is a world's spawn point.
    SpawnPoint,
}

/// How a body is in or under scenery.
#[derive(Clone, Copy)]
pub(crate) enum Penetration {
    /// It is under the ground, whose surface would have it at this position.
    Under(Vector),
    /// Its centre is inside the ground, or a closed mesh.
    Inside,
    /// Its centre is inside something small, which contacts will probably push it out of.
    Wedged,
}

/// Tests positions for one body against the rest of a scene.
#[derive(Clone, Copy)]
pub(crate) struct PositionTester<'a> {
    entity: EntityId,
    pub(crate) def: &'a BodyDef,
    rotation: Rotation,
    pub(crate) world: &'a World,
    index: &'a SpatialIndex,
}

impl<'a> PositionTester<'a> {
    pub(crate) fn new(scene: &'a Scene, entity: EntityId, def: &'a BodyDef, rotation: Rotation) -> Self {
        Self { entity, def, rotation, world: &scene.world, index: &scene.index }
    }

    pub(crate) fn for_body(scene: &'a Scene, body: &'a Body) -> Self {
        Self::new(scene, body.record.entity, &body.def, body.record.pose.rotation)
    }

    fn pose(&self, position: Vector) -> Pose {
        self.def.shape_pose(&Pose { position, rotation: self.rotation })
    }

    pub(crate) fn bounds(&self, position: Vector) -> Bounds {
        self.def.solid.bounds(&self.pose(position))
    }

    pub(crate) fn size(&self) -> Vector {
        size_of(&self.bounds(Vector::zeros()))
    }

    /// The middle of the body, which for a model need not be its position.
    pub(crate) fn centre(&self, position: Vector) -> Vector {
        let Bounds { min, max } = self.bounds(position);
        min.lerp(&max, 0.5)
    }

    fn touching_m(&self) -> f64 {
        TOUCHING_M.min(self.def.solid.thickness_m() / 4.0)
    }

    /// The other bodies of these categories that it can meet, and whose boxes overlap `bounds`.
    fn others(&self, bounds: &Bounds, categories: &[Category]) -> Vec<(EntityId, &'a Obstacle)> {
        let mut found = Vec::new();
        self.index.visit(bounds, categories, |other, obstacle| {
            if other != self.entity && obstacle.layers.meets(self.def.dynamic.layers) {
                found.push((other, obstacle));
            }
        });
        found
    }

    fn overlap(&self, position: Vector, other: &Obstacle) -> Option<Gap> {
        self.def.solid.gap(&self.pose(position), &other.solid, &other.pose, -self.touching_m())
    }

    /// Whether it would overlap a body of these categories.
    pub(crate) fn overlaps(&self, position: Vector, categories: &[Category]) -> bool {
        let others = self.others(&self.bounds(position), categories);
        others.into_iter().any(|(_, other)| self.overlap(position, other).is_some())
    }

    /// Its deepest overlap with a wall or the land.
    pub(crate) fn wall_overlap(&self, position: Vector) -> Option<Gap> {
        let walls = self.others(&self.bounds(position), WALLS).into_iter();
        let gaps = walls.filter_map(|(_, wall)| self.overlap(position, wall));
        let in_land =
            self.index.land().and_then(|_| self.clearance_m(position)).filter(|it| *it < -self.touching_m());
        let in_land = in_land.map(|distance| Gap { distance, normal: Vector::y(), point: position });
        gaps.chain(in_land).min_by(|a, b| a.distance.total_cmp(&b.distance))
    }

    /// The categories that occupy a place for it. Characters that are not solid pass through each other, and a
    /// projectile may start inside whoever launches it.
    pub(crate) fn occupiers(&self) -> &'static [Category] {
        match self.def.category {
            Category::Character => Category::BLOCKING,
            Category::Projectile => &[Category::Fixed, Category::Driven, Category::Mobile],
            _ => Category::MATERIAL,
        }
    }

    /// Whether it may be put at exactly this position.
    pub(crate) fn is_free(&self, position: Vector) -> bool {
        let sunk = || {
            let under = |penetration| matches!(penetration, Penetration::Under(top) if top.y - position.y < TERRAIN_M);
            self.clearance_m(position).is_some_and(|metres| metres < -TOUCHING_M)
                || self.penetration(position, PositionSource::Exact).is_some_and(under)
        };
        let anywhere = matches!(self.def.category, Category::Fixed | Category::Driven);
        !self.overlaps(position, self.occupiers()) && !self.is_crowded(position) && (anywhere || !sunk())
    }

    /// How far it could drop before touching the land or the flat ground, or less than zero if it is in them.
    pub(crate) fn clearance_m(&self, position: Vector) -> Option<f64> {
        match self.index.land() {
            Some(land) => Some(land.clearance(&self.def.solid, &self.pose(position))),
            None => self.world.ground.then(|| self.bounds(position).min.y),
        }
    }

    fn ground_height(&self, point: Vector) -> Option<f64> {
        ground_height(self.world, self.index, point)
    }

    /// The position, raised out of the land or the flat ground.
    pub(crate) fn above_ground(&self, position: Vector) -> Vector {
        position - Vector::y() * self.clearance_m(position).unwrap_or_default().min(0.0)
    }

    /// The position, raised out of a slope if it would be clear of level ground at the height under its centre.
    pub(crate) fn off_slope(&self, position: Vector) -> Vector {
        let Some(land) = self.index.land() else { return position };
        let meant_clear = self.bounds(position).min.y >= land.height(position.x, position.z) - TOUCHING_M;
        if meant_clear { self.above_ground(position) } else { position }
    }

    /// The walls that have its centre inside them.
    pub(crate) fn enclosing(&self, position: Vector) -> Vec<(EntityId, &'a Obstacle)> {
        let centre = self.centre(position);
        let mut walls = self.others(&Bounds::point(centre), WALLS);
        walls.retain(|(_, wall)| wall.solid.contains(&wall.pose, centre));
        walls
    }

    /// The first wall that `mover` meets on a straight path, leaving out some.
    pub(crate) fn wall_on_path(
        &self,
        mover: &Obstacle,
        travel: Vector,
        ignored: &[(EntityId, &Obstacle)],
    ) -> Option<SweepHit> {
        let mut walls = self.others(&swept(&mover.solid.bounds(&mover.pose), travel), WALLS);
        walls.retain(|(wall, _)| ignored.iter().all(|(other, _)| other != wall));
        sweep_with_land(mover, travel, self.world, self.index, walls)
    }

    /// Whether a wall, other than `ignored`, crosses the line between its centres at two positions.
    pub(crate) fn is_walled_off(&self, from: Vector, to: Vector, ignored: EntityId) -> bool {
        let (start, travel) = (self.centre(from), to - from);
        let Some(direction) = travel.try_normalize(1e-9) else { return false };
        self.others(&swept(&Bounds::point(start), travel), WALLS).into_iter().any(|(entity, wall)| {
            entity != ignored && wall.solid.cast_ray(&wall.pose, start, direction, travel.norm()).is_some()
        })
    }

    /// How far the body would fall onto anything that it can rest on, if that is at most `most_m`.
    pub(crate) fn drop_m(&self, position: Vector, most_m: f64) -> Option<f64> {
        let (mover, fall) = (self.def.obstacle(&self.pose(position)), Vector::y() * -most_m);
        Some(sweep(self.entity, &mover, fall, self.occupiers(), self.world, self.index)?.fraction * most_m)
    }

    /// How far the body would fall onto a wall or the ground, if that is at most `most_m`.
    pub(crate) fn fall_m(&self, position: Vector, most_m: f64) -> Option<f64> {
        let mover = self.def.obstacle(&self.pose(position));
        Some(self.wall_on_path(&mover, Vector::y() * -most_m, &[])?.fraction * most_m)
    }

    /// The first body of these categories straight above (1) or below (-1) a point, and how far off it is.
    fn first_along(&self, from: Vector, sign: f64, categories: &[Category]) -> Option<(f64, &'a Obstacle)> {
        let direction = Vector::y() * sign;
        let others =
            self.others(&swept(&Bounds::point(from), direction * MAX_PROBE_M), categories).into_iter();
        let hits = others
            .filter_map(|(_, it)| Some((it.solid.cast_ray(&it.pose, from, direction, MAX_PROBE_M)?, it)));
        hits.min_by(|a, b| a.0.total_cmp(&b.0))
    }

    /// How far below its centre a wall or the ground is.
    pub(crate) fn floor_m(&self, position: Vector) -> Option<f64> {
        let centre = self.centre(position);
        let wall = self.first_along(centre, -1.0, WALLS).map(|(metres, _)| metres);
        wall.into_iter()
            .chain(self.ground_height(centre).map(|height| centre.y - height))
            .min_by(f64::total_cmp)
    }

    /// Whether it would fall out of the world from here.
    pub(crate) fn is_over_void(&self, position: Vector) -> bool {
        if self.world.gravity.y >= 0.0 || self.floor_m(position).is_some() {
            return false;
        }
        let (mover, fall) = (self.def.obstacle(&self.pose(position)), Vector::y() * -MAX_PROBE_M);
        let below = self.others(&swept(&self.bounds(position), fall), Category::BLOCKING);
        sweep_among(&mover, fall, self.world, below).is_none()
    }

    /// Whether a sleeping body has something to rest on. A character, which may walk off, does not count.
    pub(crate) fn is_supported(&self, position: Vector) -> bool {
        let (pose, bounds) = (self.pose(position), self.bounds(position));
        let holds = |(_, other): (EntityId, &Obstacle)| {
            other.solid.bounds(&other.pose).min.y < bounds.min.y + RESTING_M
                && self
                    .def
                    .solid
                    .gap(&pose, &other.solid, &other.pose, RESTING_M)
                    .is_some_and(|gap| gap.normal.y > 0.1)
        };
        let rigid = [Category::Fixed, Category::Driven, Category::Mobile, Category::Vehicle];
        self.world.gravity.y * self.def.dynamic.gravity >= 0.0
            || self.clearance_m(position).is_some_and(|metres| metres.abs() < RESTING_M)
            || self.others(&bounds.grown(RESTING_M), &rigid).into_iter().any(holds)
    }

    /// Whether it is in or under scenery.
    ///
    /// A surface overhead may as well be a roof as the ground. It counts as the ground if there is nothing to
    /// stand on beneath it, or if it is the back of a mesh and one more sign points that way.
    pub(crate) fn penetration(&self, position: Vector, source: PositionSource) -> Option<Penetration> {
        let (centre, size) = (self.centre(position), self.size());
        if self.ground_height(centre).is_some_and(|height| centre.y < height) {
            return Some(Penetration::Under(self.above_ground(position)));
        }
        if let Some((_, wall)) = self.enclosing(position).first() {
            let ground = wall.solid.has_mesh() || width_m(wall) >= 4.0 * size.xz().max();
            return Some(if ground { Penetration::Inside } else { Penetration::Wedged });
        }
        if source == PositionSource::Resting || self.world.gravity.y >= 0.0 {
            return None;
        }
        let (metres, roof) = self.first_along(centre, 1.0, &[Category::Fixed])?;
        let (back, cuts) = (roof.solid.has_backface_above(&roof.pose, centre), metres < size.y / 2.0);
        let terrain = width_m(roof) >= TERRAIN_M;
        let in_the_air = || {
            self.floor_m(position)
                .is_none_or(|floor_m| floor_m > size.y / 2.0 + self.def.dynamic.locomotion.step)
        };
        let covers = || {
            let round = [Vector::x(), -Vector::x(), Vector::z(), -Vector::z()];
            round.iter().all(|way| roof.solid.has_backface_above(&roof.pose, centre + way * FLOOR_M))
                && self.first_along(centre, -1.0, WALLS).is_none()
        };
        let sheet = back
            && width_m(roof) >= FLOOR_M
            && (source == PositionSource::Unsupported || (cuts && in_the_air()) || (terrain && covers()));
        let last_floor =
            (back || cuts || terrain || source == PositionSource::SpawnPoint) && self.is_over_void(position);
        (sheet || last_floor).then(|| Penetration::Under(position + Vector::y() * (metres + size.y / 2.0)))
    }

    /// Where it should be lifted to, if scenery that was beneath it has been moved or reshaped to be above it.
    pub(crate) fn lifted_by(&self, position: Vector, old: &Obstacle, new: &Obstacle) -> Option<Vector> {
        let centre = self.centre(position);
        let ray =
            |it: &Obstacle, sign: f64| it.solid.cast_ray(&it.pose, centre, Vector::y() * sign, MAX_PROBE_M);
        let rose = ray(old, -1.0).is_some() && ray(new, -1.0).is_none();
        let metres = ray(new, 1.0).filter(|_| rose && new.layers.meets(self.def.dynamic.layers))?;
        (width_m(new) >= FLOOR_M || self.is_over_void(position))
            .then(|| position + Vector::y() * (metres + self.size().y / 2.0))
    }

    /// Whether too many bodies are here already.
    pub(crate) fn is_crowded(&self, position: Vector) -> bool {
        self.is_crowded_by(position, &self.neighbours(position))
    }

    /// The bodies whose boxes touch its own, if there are enough of them to be a crowd.
    ///
    /// Much smaller ones are left out, since a raft may carry any number of crates.
    pub(crate) fn neighbours(&self, position: Vector) -> Vec<&'a Obstacle> {
        let categories: &[Category] = match self.def.category {
            Category::Mobile | Category::SolidCharacter => &[Category::Mobile, Category::SolidCharacter],
            Category::Driven => &[Category::Driven],
            Category::Vehicle => &[Category::Vehicle],
            _ => &[],
        };
        let (least_m, mut found) = (self.def.solid.reach_m() / 2.0, Vec::new());
        self.index.visit(&self.bounds(position).grown(TOUCHING_M), categories, |other, obstacle| {
            if other != self.entity && obstacle.solid.reach_m() >= least_m {
                found.push(obstacle);
            }
        });
        if found.len() < MAX_OVERLAPS { Vec::new() } else { found }
    }

    /// As [`Self::is_crowded`], given its [`Self::neighbours`].
    pub(crate) fn is_crowded_by(&self, position: Vector, neighbours: &[&Obstacle]) -> bool {
        let core = self.bounds(position).grown(-self.touching_m());
        let mut inside = neighbours.iter().filter(|other| {
            other.category != Category::Driven
                && other.layers.meets(self.def.dynamic.layers)
                && other.solid.bounds(&other.pose).overlaps(&core)
                && self.overlap(position, other).is_some()
        });
        neighbours.len() >= MAX_NEIGHBOURS || inside.nth(MAX_OVERLAPS - 1).is_some()
    }
}

/// The height of the land or the flat ground under a point.
pub(super) fn ground_height(world: &World, index: &SpatialIndex, point: Vector) -> Option<f64> {
    index.land().map(|land| land.height(point.x, point.z)).or(world.ground.then_some(0.0))
}

fn size_of(bounds: &Bounds) -> Vector {
    bounds.max - bounds.min
}

fn width_m(obstacle: &Obstacle) -> f64 {
    size_of(&obstacle.solid.bounds(&obstacle.pose)).xz().min()
}
