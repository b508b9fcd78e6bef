//! Makes the things of each `dee.scatter` as avatars come near their cells.
//!
//! The store knows which cells have had their thing. What is kept here only saves looking at a cell twice.

use std::cmp::Reverse;
use std::collections::VecDeque;

use dee_cluster_protocol::record::Place;
use dee_geometry::terrain::{Spot, scatter_cell, scattered};
use dee_model::catalog::World;
use dee_model::ids::{EntityId, WorldId, ZoneId};
use dee_model::space::{Bounds, Vector, in_range};
use dee_model::terrain::Scatter;
use dee_script::work_done;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::runtime::Failure;
use crate::schedule::TURN_COST;
use crate::spatial::{square_at, square_bounds};
use crate::state::{EntitySpec, Origin, RuleError, ScatterId, State, TILE_CELLS, exact_place, tile_and_bit};
use crate::transaction::{Handler, ScatterEffect, Transactions};

/// How far beyond its world's view distance things are made around an avatar.
const MARGIN_M: f64 = 16.0;
/// Things are also made around where an avatar will be after each of this many seconds, if it keeps its velocity.
const LOOK_AHEAD_S: u32 = 3;
/// The most squares, and tiles, that are remembered as done. Past it they are looked at again.
const MAX_REMEMBERED: usize = 200_000;
/// One step makes things until they have cost this much.
const STEP_SHARE: u64 = TURN_COST / 10;
// What the engine's own work counts as, in instructions.
const CELL_COST: u64 = 100;
const THING_COST: u64 = 2_000;

/// A scatter's place among its world's, and one of its tiles.
type Tile = (usize, (i32, i32));

/// The making of all that can be seen from one square.
struct Job {
    square: ZoneId,
    /// The tiles that are left, the nearest last. They are listed at its first turn.
    tiles: Option<Vec<Tile>>,
}

#[derive(Default)]
pub(crate) struct ScatterRunner {
    /// Served in rotation, so that every newcomer has its nearest things first.
    jobs: VecDeque<Job>,
    /// The squares that have had a job.
    visited: FxHashSet<ZoneId>,
    /// For each tile, the bits of the cells that have been looked at.
    seen: FxHashMap<(ScatterId, (i32, i32)), u64>,
}

impl ScatterRunner {
    pub(crate) fn has_work(&self) -> bool {
        !self.jobs.is_empty()
    }

    pub(crate) fn apply_effects(&mut self, tx: &mut Transactions) {
        while let Some(effect) = tx.effects.scatters.pop() {
            let state = tx.state.borrow();
            match effect {
                ScatterEffect::AvatarMoved(avatar) => self.visit(&state, avatar),
                ScatterEffect::ContentChanged => {
                    *self = Self::default();
                    state.entities.online().for_each(|avatar| self.visit(&state, avatar));
                }
            }
        }
    }

    fn visit(&mut self, state: &State, avatar: EntityId) {
        let Some(record) = state.entities.body(avatar).map(|body| &body.record) else { return };
        if !state.world_settings(record.world).is_ok_and(|world| !world.scatters.is_empty()) {
            return;
        }
        if self.visited.len() >= MAX_REMEMBERED {
            self.visited.clear();
        }
        // A rider's own record may be still while its carrier moves.
        let carrier = state.mounts.carriers(avatar).last().and_then(|carrier| state.entities.body(carrier));
        let velocity = carrier.map_or(record.velocity, |body| body.record.velocity);
        for position in (0..=LOOK_AHEAD_S).map(|seconds| record.pose.position + velocity * f64::from(seconds))
        {
            let square = square_at(record.world, position);
            if in_range(position) && self.visited.insert(square) {
                self.jobs.push_back(Job { square, tiles: None });
            }
        }
    }

    /// Works on one tile of the job whose turn it is, and gives the cost of that besides its Lua.
    pub(crate) fn step(&mut self, tx: &mut Transactions) -> u64 {
        let Some(Job { square, tiles }) = self.jobs.pop_front() else { return 0 };
        let schema = tx.state.borrow().schema().clone();
        let exists = tx.state.borrow().worlds.exists(&schema, square.world);
        let Some(world) = schema.catalog.worlds.get(&square.world.declared()).filter(|_| exists) else {
            return 0;
        };
        let (view, mut cost) = (View::new(square, world), 0);
        let mut tiles = tiles.unwrap_or_else(|| self.unseen_tiles(&view, world, &mut cost));
        if let Some(&(line, tile)) = tiles.last()
            && self.fill_tile(tx, &view, &world.scatters[line], tile, &mut cost)
        {
            tiles.pop();
        }
        if !tiles.is_empty() {
            self.jobs.push_back(Job { square, tiles: Some(tiles) });
        }
        cost
    }

    fn unseen_tiles(&self, view: &View, world: &World, cost: &mut u64) -> Vec<Tile> {
        let (mut tiles, around) = (Vec::new(), view.square.grown(view.reach_m));
        for (line, scatter) in world.scatters.iter().enumerate() {
            let id = ScatterId::of(view.world, &scatter.name);
            let [least, most] = scatter.area.unwrap_or([(f64::MIN, f64::MIN), (f64::MAX, f64::MAX)]);
            let corners = [
                (around.min.x.max(least.0), around.min.z.max(least.1)),
                (around.max.x.min(most.0), around.max.z.min(most.1)),
            ];
            let [first, last] = corners.map(|(x, z)| tile_and_bit(scatter_cell(scatter, x, z)).0);
            for tile in (first.0..=last.0).flat_map(|x| (first.1..=last.1).map(move |z| (x, z))) {
                let gap = view.gap_to(tile, scatter.spacing * f64::from(TILE_CELLS));
                if gap <= view.reach_m && self.seen.get(&(id, tile)) != Some(&u64::MAX) {
                    tiles.push((Reverse(gap as u32), (line, tile)));
                }
                *cost += CELL_COST / 10;
            }
        }
        tiles.sort_unstable();
        tiles.into_iter().map(|(_, tile)| tile).collect()
    }

    /// Makes the things that a tile lacks within a view, and says whether it has finished.
    fn fill_tile(
        &mut self,
        tx: &mut Transactions,
        view: &View,
        scatter: &Scatter,
        tile: (i32, i32),
        cost: &mut u64,
    ) -> bool {
        if self.seen.len() >= MAX_REMEMBERED {
            self.seen.clear();
        }
        let (id, began) = (ScatterId::of(view.world, &scatter.name), work_done());
        let seen = self.seen.entry((id, tile)).or_default();
        *seen |= tx.state.borrow().scatters.made(id, tile);
        for index in 0..TILE_CELLS * TILE_CELLS {
            let cell = (tile.0 * TILE_CELLS + index % TILE_CELLS, tile.1 * TILE_CELLS + index / TILE_CELLS);
            let (_, bit) = tile_and_bit(cell);
            if *seen & bit != 0 || view.gap_to(cell, scatter.spacing) > view.reach_m {
                continue;
            } else if *cost + work_done() - began >= STEP_SHARE {
                return false;
            }
            *seen |= bit;
            *cost += CELL_COST;
            let spot = spot_in(&tx.state.borrow(), view.world, scatter, cell);
            if let Some(spot) = spot {
                make(tx, view.world, scatter, Origin { scatter: id, cell, at: (spot.x, spot.z) }, spot.yaw);
                *cost += THING_COST;
            }
        }
        true
    }
}

/// What must exist for an avatar anywhere in one square.
struct View {
    world: WorldId,
    square: Bounds,
    reach_m: f64,
}

impl View {
    fn new(square: ZoneId, world: &World) -> Self {
        Self { world: square.world, square: square_bounds(square), reach_m: world.view_distance + MARGIN_M }
    }

    /// The distance to one square of a grid.
    fn gap_to(&self, (x, z): (i32, i32), side_m: f64) -> f64 {
        let along = |index: i32, least: f64, most: f64| {
            let start = f64::from(index) * side_m;
            (start - most).max(least - (start + side_m)).max(0.0)
        };
        let (x, z) =
            (along(x, self.square.min.x, self.square.max.x), along(z, self.square.min.z, self.square.max.z));
        (x * x + z * z).sqrt()
    }
}

/// Where a cell's thing stands, if it has one.
pub(crate) fn spot_in(state: &State, world: WorldId, scatter: &Scatter, cell: (i32, i32)) -> Option<Spot> {
    let on_land = state.lands.read(state.schema(), world, |land| scattered(scatter, Some(land), cell));
    on_land
        .unwrap_or_else(|| scattered(scatter, None, cell))
        .filter(|it| in_range(Vector::new(it.x, 0.0, it.z)))
}

/// Makes one thing, as one transaction. If its `on_spawn` refuses, the cell stays empty for good. If that has an
/// error, the cell is tried again after the next change of content.
fn make(tx: &mut Transactions, world: WorldId, scatter: &Scatter, origin: Origin, yaw: f64) {
    let schema = tx.state.borrow().schema().clone();
    let Ok(entity_type) = schema.type_named(&scatter.entity_type) else { return };
    let at = exact_place(world, Vector::new(origin.at.0, 0.0, origin.at.1));
    let spawn = |state: &mut State| -> Result<EntityId, RuleError> {
        let id =
            state.spawn(EntitySpec::new(entity_type, Place { yaw: Some(yaw), on_ground: true, ..at }))?;
        state.scatters.set_line(&mut state.undo, world, scatter);
        state.scatters.add(&mut state.undo, id, origin);
        Ok(id)
    };
    let Some(declared) = schema.blueprint(entity_type).map(|blueprint| &blueprint.declared) else { return };
    if !declared.class.as_ref().is_some_and(|class| class.methods.contains_key("on_spawn")) {
        _ = tx.change(spawn);
        return;
    }
    let outcome = tx.run(Handler::Other("a scattered thing's on_spawn"), |runtime, _| {
        runtime.lifecycle.on_spawn(runtime.context.write(spawn)?)
    });
    if let Err(Failure::Refused(_)) = outcome {
        tx.change(|state| {
            state.scatters.set_line(&mut state.undo, world, scatter);
            let is_scenery = declared.entity_type.is_scenery();
            state.scatters.leave_empty(&mut state.undo, &mut state.lands, &origin, is_scenery);
        });
    }
}
