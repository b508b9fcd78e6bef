//! The cache of navmesh tiles, and the budget of work for baking and searching them.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::rc::Rc;
use std::time::Duration;

use dee_geometry::terrain::Land;
use dee_model::ids::WorldId;
use dee_model::space::{Bounds, Vector};
use dee_model::terrain::PatchId;
use dee_model::time::Time;
use rustc_hash::FxHashMap;

use super::bake::{self, Base};
use super::body::{BakeBody, Role};
use super::ground::{Floor, Ground, sample_range};
use super::open_country;
use super::size::WalkerSize;
use super::tile::{Tile, TileCoord};
use crate::senses::{SensedBody, Senses};

/// Work is counted in units of about a microsecond, and this much is allowed a second: a fifth of a core.
const WORK_PER_SECOND: f64 = 200_000.0;
/// The most that can be saved up, and so about the longest that one round spends on paths.
const MAX_SAVED_WORK: f64 = 12_000.0;
const BAKE_WORK: f64 = 2000.0;
const TRIANGLE_WORK: f64 = 2.0;
/// For a tile of open country: each square metre of it, and each body on it.
const OPEN_COUNTRY_WORK: (f64, f64) = (0.2, 8.0);
const CHECK_WORK: f64 = 5.0;
/// How long a check of a tile holds, within [`NEAR_M`] of the walker and beyond.
pub(super) const RECHECK_AFTER: (Duration, Duration) = (Duration::from_millis(250), Duration::from_secs(1));
pub(super) const NEAR_M: f64 = 24.0;
/// How long an unused tile is kept.
const TILE_LIFETIME: Duration = Duration::from_secs(60);
/// Past this many tiles, only those that have been used in the last few seconds are kept.
const MAX_TILES: usize = 40_000;

/// The work that was asked for must wait for a later round.
#[derive(Clone, Copy, Debug)]
pub(super) struct OutOfBudget;

/// The last check of one square of one world.
#[derive(Clone)]
pub(super) struct CheckedTile {
    at: Time,
    pub(super) fingerprint: u64,
    pub(super) tile: Rc<Tile>,
}

/// Every tile that has lately been used, and the budget for making more.
#[derive(Default)]
pub(crate) struct Navigator {
    now: Time,
    work_left: f64,
    swept: Time,
    checked: FxHashMap<(WorldId, WalkerSize, TileCoord), CheckedTile>,
    baked: FxHashMap<(WalkerSize, TileCoord, u64), (Time, Rc<Tile>)>,
}

impl Navigator {
    /// Moves the clock on, which earns work and ages tiles.
    pub(crate) fn advance(&mut self, now: Time) {
        let earned = now.since(self.now).as_secs_f64() * WORK_PER_SECOND;
        (self.now, self.work_left) = (now.max(self.now), (self.work_left + earned).min(MAX_SAVED_WORK));
        let lifetime = if self.baked.len() > MAX_TILES { TILE_LIFETIME / 15 } else { TILE_LIFETIME };
        if now.since(self.swept) > lifetime / 4 {
            self.swept = now;
            self.checked.retain(|_, checked| now.since(checked.at) < lifetime);
            self.baked.retain(|_, (used, _)| now.since(*used) < lifetime);
        }
    }

    /// Whether paths that are asked for now must wait.
    pub(crate) fn is_spent(&self) -> bool {
        self.work_left <= 0.0
    }

    pub(super) fn now(&self) -> Time {
        self.now
    }

    pub(super) fn charge(&mut self, work: f64) {
        self.work_left -= work;
    }

    pub(super) fn check_budget(&self) -> Result<(), OutOfBudget> {
        if self.is_spent() { Err(OutOfBudget) } else { Ok(()) }
    }

    /// The tile for a square, which is baked if its land or the bodies on it have changed.
    pub(super) fn check_tile(
        &mut self,
        senses: &dyn Senses,
        size: WalkerSize,
        coord: TileCoord,
    ) -> Result<CheckedTile, OutOfBudget> {
        let (world, corner) = (senses.world(), size.corner_of(coord));
        let space = size.bake_bounds(corner);
        let away_m = space.distance_squared(senses.position()).sqrt();
        let fresh_for = if away_m < NEAR_M { RECHECK_AFTER.0 } else { RECHECK_AFTER.1 };
        // At the edge of its view a walker sees only part of a tile, so an earlier check is the better one.
        let is_in_view = away_m < (world.view_distance - 1.5 * size.tile_m()).max(size.tile_m() / 2.0);
        if let Some(checked) = self.checked.get(&(world.id, size, coord))
            && (!is_in_view || self.now.since(checked.at) < fresh_for)
        {
            return Ok(checked.clone());
        }
        let (mut bodies, mut fingerprint) = (Vec::new(), hash((senses.catalog().version, world.ground)));
        let floor = Floor { land: senses.land(), is_flat: world.ground };
        if let Some(land) = floor.land {
            fingerprint = hash((fingerprint, world.id.declared(), fingerprint_of_land(land, &space)));
        }
        senses.bodies(&space, &mut |seen| {
            if let Some(body) = BakeBody::of(&seen, size, world).filter(|body| body.bounds.overlaps(&space)) {
                let body_fingerprint = fingerprint_of(&seen, body.role);
                fingerprint = fingerprint.wrapping_add(body_fingerprint);
                bodies.push((body_fingerprint, body));
            }
        });
        bodies.sort_by_key(|(body_fingerprint, _)| *body_fingerprint);
        let bodies: Vec<_> = bodies.into_iter().map(|(_, body)| body).collect();
        let tile = match self.baked.get(&(size, coord, fingerprint)) {
            Some((_, tile)) => Rc::clone(tile),
            None => Rc::new(self.bake(size, corner, floor, &bodies)?),
        };
        self.work_left -= CHECK_WORK;
        self.baked.insert((size, coord, fingerprint), (self.now, Rc::clone(&tile)));
        let checked = CheckedTile { at: self.now, fingerprint, tile };
        self.checked.insert((world.id, size, coord), checked.clone());
        Ok(checked)
    }

    fn bake(
        &mut self,
        size: WalkerSize,
        corner: Vector,
        floor: Floor<'_>,
        bodies: &[BakeBody<'_>],
    ) -> Result<Tile, OutOfBudget> {
        if floor.land.is_none() && bodies.is_empty() {
            let is_open = floor.is_flat && !size.floats();
            return Ok(if is_open { Tile::open(corner, size.tile_m()) } else { Tile::default() });
        }
        let space = size.bake_bounds(corner);
        // This never waits for the budget, or a long search would begin again in every round.
        if floor.land.is_some() || size.floats() {
            let tile = open_country::bake(size, corner, &Ground::new(size, &space, floor, bodies), bodies);
            self.charge(OPEN_COUNTRY_WORK.0 * (size.tile_m() + 3.0).powi(2));
            if let Some(tile) = tile {
                self.charge(OPEN_COUNTRY_WORK.1 * bodies.len() as f64);
                return Ok(tile);
            }
        }
        self.check_budget()?;
        // Recast marks pools by itself, on whichever floor they cover.
        let ground = floor.land.map(|_| Ground::new(size, &space, floor, &[]));
        let base = ground.as_ref().map_or(if floor.is_flat { Base::Flat } else { Base::Nothing }, Base::Land);
        let (tile, triangles) = bake::bake(size, corner, base, bodies).unwrap_or_else(|error| {
            tracing::warn!(
                "no path will cross the ground at x = {:.0}, z = {:.0}: {error}",
                corner.x,
                corner.z
            );
            (Tile::default(), 0)
        });
        self.work_left -= BAKE_WORK + TRIANGLE_WORK * triangles as f64;
        Ok(tile)
    }
}

/// It leaves out the id, so that copies of a world have the same fingerprints.
fn fingerprint_of(seen: &SensedBody<'_>, role: Role) -> u64 {
    let centimetres = seen.pose.position.map(|metres| (metres * 100.0).round() as i64);
    let turn = seen.pose.rotation.coords.map(|part| (part * 1000.0).round() as i64);
    // A bot is sent a model's triangles only as it comes near.
    let is_whole =
        seen.of.shape().is_some_and(|shape| shape.meshes().into_iter().all(|mesh| mesh.triangles.is_some()));
    hash((seen.entity_type, role, is_whole, centimetres.as_slice(), turn.as_slice()))
}

/// Untouched land is the same for all who have its terrain, so heights are read only where there are edits.
fn fingerprint_of_land(land: &Land, space: &Bounds) -> u64 {
    let [xs, zs] = sample_range(space);
    let (first, last) =
        (PatchId::of_sample(*xs.start(), *zs.start()), PatchId::of_sample(*xs.end(), *zs.end()));
    let mut patches = (first.x..=last.x).flat_map(|x| (first.z..=last.z).map(move |z| PatchId { x, z }));
    let mut hasher = DefaultHasher::new();
    land.is_known(space).hash(&mut hasher);
    if patches.any(|patch| land.edit(patch).is_some_and(|edit| !edit.raised.is_empty())) {
        zs.for_each(|z| xs.clone().for_each(|x| land.sample(x, z).hash(&mut hasher)));
    }
    hasher.finish()
}

fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}
