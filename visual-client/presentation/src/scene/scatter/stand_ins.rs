//! Copies of one scatter's model, each of which gives way to its entity in the frame in which that is first drawn.

use dee_geometry::terrain::{self, Land};
use dee_model::ids::TypeId;
use dee_model::space::{Bounds, Pose, Vector};
use dee_model::terrain::{HEIGHT_STEPS_PER_M, Scatter};
use glam::{DVec2, IVec2};
use rustc_hash::FxHashMap;

use super::{MAX_LOCAL_CELLS, is_local, standing_spot};
use crate::draw_list::{InstanceId, Instances};
use crate::frame::Frame;
use crate::scene::culling::Culling;
use crate::scene::mesh_tree::MeshTree;
use crate::scene::terrain::{level, ring, triangle_height};

/// The side of a tile, in the scatter's cells.
const TILE_CELLS: i32 = 8;
/// Tiles are filled this far beyond the range, so that they are ready in time, and dropped twice as far beyond it.
const MARGIN_M: f64 = 12.0;
/// An entity of the scatter's type that is this near a thing's place is that thing.
const SAME_PLACE_M: f64 = 0.02;
/// An entity that leaves the view within this share of the view distance has been removed, and not left behind.
const REMOVED_WITHIN: f64 = 0.85;

/// What each of a scatter's things looks like.
pub(super) struct Prototype {
    pub(super) entity_type: TypeId,
    pub(super) tree: MeshTree,
    /// How far its position is above the ground.
    pub(super) lift_m: f64,
    /// How far from the camera it is drawn.
    pub(super) range_m: f64,
}

struct Thing {
    cell: IVec2,
    /// The point that it stands on.
    foot: Vector,
    yaw: f64,
    /// Whether its entity is drawn in this frame.
    has_entity: bool,
    /// Whether its entity has been drawn, and is not known to have merely gone out of view. The message that a thing
    /// has been cleared may come later than that of its entity's end.
    had_entity: bool,
    /// One for each of its meshes, while it is drawn.
    ids: Vec<Option<InstanceId>>,
}

impl Thing {
    fn hide(&mut self, instances: &mut Instances) {
        self.ids.drain(..).for_each(|mut id| instances.remove(&mut id));
    }
}

#[derive(Default)]
struct Tile {
    things: Vec<Thing>,
    is_fresh: bool,
}

pub(super) struct StandIns {
    scatter: Scatter,
    prototype: Prototype,
    tiles: FxHashMap<IVec2, Tile>,
}

impl StandIns {
    /// It takes over the tiles of any of `old` that has the same scatter. Those must be hidden.
    pub(super) fn new(scatter: &Scatter, prototype: Prototype, old: &mut [Self]) -> Self {
        let same = old.iter_mut().find(|it| it.scatter == *scatter);
        let tiles = same.map(|it| std::mem::take(&mut it.tiles)).unwrap_or_default();
        Self { scatter: scatter.clone(), prototype, tiles }
    }

    pub(super) fn scatter(&self) -> &Scatter {
        &self.scatter
    }

    pub(super) fn prototype(&self) -> &Prototype {
        &self.prototype
    }

    pub(super) fn hide(&mut self, instances: &mut Instances) {
        self.tiles.values_mut().flat_map(|tile| &mut tile.things).for_each(|thing| thing.hide(instances));
    }

    fn cell_at(&self, position: Vector) -> IVec2 {
        terrain::scatter_cell(&self.scatter, position.x, position.z).into()
    }

    /// Drops the tiles that are far away, and fills the nearest that are missing or stale. Returns whether all are.
    pub(super) fn fill(
        &mut self,
        frame: &Frame,
        land: &Land,
        eye: Vector,
        tiles_left: &mut usize,
        instances: &mut Instances,
    ) -> bool {
        let (side_m, range_m) =
            (self.scatter.spacing * f64::from(TILE_CELLS), self.prototype.range_m + MARGIN_M);
        let square = |at: IVec2| (at.as_dvec2() * side_m, (at + 1).as_dvec2() * side_m);
        let distance_m = |at: IVec2| level(eye).clamp(square(at).0, square(at).1).distance(level(eye));
        self.tiles.retain(|&at, tile| {
            let (min, max) = square(at);
            let is_touched = |it: &Bounds| level(it.min).cmple(max).all() && min.cmple(level(it.max)).all();
            tile.is_fresh &= !frame.land_changes.iter().any(is_touched);
            let is_kept = distance_m(at) < range_m + MARGIN_M;
            tile.things.iter_mut().filter(|_| !is_kept).for_each(|thing| thing.hide(instances));
            is_kept
        });
        let (middle, reach_m) = match self.scatter.area.filter(|_| is_local(&self.scatter)) {
            Some([(x, z), _]) => (Vector::new(x, 0.0, z), self.scatter.spacing * MAX_LOCAL_CELLS),
            None => (eye, range_m),
        };
        let middle = tile_of(self.cell_at(middle));
        let around = (0..=(reach_m / side_m).ceil() as i32).flat_map(ring).map(|step| middle + step);
        for at in around.filter(|&at| distance_m(at) < range_m) {
            let tile = self.tiles.entry(at).or_default();
            if !tile.is_fresh {
                let Some(left) = tiles_left.checked_sub(1) else { return false };
                *tiles_left = left;
                tile.things.iter_mut().for_each(|thing| thing.hide(instances));
                *tile = Tile { things: things_of(at, &self.scatter, land, &tile.things), is_fresh: true };
            }
        }
        true
    }

    pub(super) fn draw(
        &mut self,
        frame: &Frame,
        culling: Culling,
        has_shifted: bool,
        instances: &mut Instances,
    ) {
        self.find_entities(frame);
        let Prototype { tree, lift_m, range_m, .. } = &self.prototype;
        let sight_m = range_m.min(f64::from(culling.fog_m + tree.reach_m));
        let centre = frame.avatar.map_or(culling.eye, |avatar| avatar.pose.position);
        let removed_m = frame.world.as_ref().map_or(0.0, |world| world.view_distance * REMOVED_WITHIN);
        for thing in self.tiles.values_mut().flat_map(|tile| &mut tile.things) {
            thing.had_entity = std::mem::take(&mut thing.has_entity)
                || (thing.had_entity && (thing.foot - centre).norm() < removed_m);
            if thing.had_entity || (thing.foot - culling.eye).norm_squared() > sight_m * sight_m {
                thing.hide(instances);
            } else if thing.ids.is_empty() || has_shifted {
                let root = frame.transform(&Pose::new(thing.foot + Vector::y() * *lift_m, thing.yaw));
                tree.draw_copy(root.compute_affine(), &mut thing.ids, instances);
            }
        }
    }

    fn find_entities(&mut self, frame: &Frame) {
        let entity_type = self.prototype.entity_type;
        for body in frame.bodies.iter().filter(|body| body.entity_type == entity_type) {
            let (position, cell) = (body.pose.position, self.cell_at(body.pose.position));
            let mut things = self.tiles.get_mut(&tile_of(cell)).into_iter().flat_map(|tile| &mut tile.things);
            if let Some(thing) = things.find(|thing| thing.cell == cell) {
                thing.has_entity |= level(thing.foot).distance(level(position)) < SAME_PLACE_M
                    && frame.extents.contains_key(&body.id);
            }
        }
    }
}

fn tile_of(cell: IVec2) -> IVec2 {
    cell.div_euclid(IVec2::splat(TILE_CELLS))
}

/// `old` are the things that the tile had before the land changed.
fn things_of(tile: IVec2, scatter: &Scatter, land: &Land, old: &[Thing]) -> Vec<Thing> {
    let thing = |index: i32| {
        let cell = tile * TILE_CELLS + IVec2::new(index % TILE_CELLS, index / TILE_CELLS);
        let spot = standing_spot(scatter, land, cell)?;
        // `Land::height` would fill the land's cache with patches that nothing else needs.
        let (place, corner) = (DVec2::new(spot.x, spot.z), DVec2::new(spot.x, spot.z).floor());
        let steps = triangle_height((place - corner).as_vec2(), |step| {
            let at = corner.as_ivec2() + step;
            land.sample_uncached(at.x, at.y) as f32
        });
        let foot = Vector::new(spot.x, f64::from(steps) / HEIGHT_STEPS_PER_M, spot.z);
        let had_entity = old.iter().any(|it| it.had_entity && it.cell == cell);
        Some(Thing { cell, foot, yaw: spot.yaw, has_entity: false, had_entity, ids: Vec::new() })
    };
    (0..TILE_CELLS * TILE_CELLS).filter_map(thing).collect()
}
