//! Paths round obstacles, on a navmesh that is made a tile at a time, where and when someone walks.
//!
//! Nothing tells the navmesh that the world has changed. A tile in use is looked over a few times a second, and is
//! kept under a fingerprint of the bodies on it. So creatures, bots and the instances of a template all share
//! tiles, and a door that opens and shuts is baked twice in all.

mod bake;
mod follower;
mod goal;
mod query;
mod search;
mod tile;

use std::hash::{DefaultHasher, Hash, Hasher};
use std::rc::Rc;
use std::time::Duration;

use dee_geometry::{Class, STEP_HEIGHT_M};
use dee_model::catalog::Layers;
use dee_model::ids::WorldId;
use dee_model::space::{Bounds, Pose, Vector};
use dee_model::time::Time;
use rustc_hash::FxHashMap;

use self::bake::Piece;
pub use self::follower::Target;
pub(crate) use self::follower::{Aim, Legs};
use self::tile::{Square, Tile};
use crate::senses::{Seen, Senses};

const TILE_CELLS: f64 = 64.0;
/// Work is counted in units of about a microsecond, and this much is allowed a second: a fifth of a core.
const WORK_PER_SECOND: f64 = 200_000.0;
/// The most that can be saved up, and so about the longest that one round spends on paths.
const MAX_SAVED_WORK: f64 = 12_000.0;
const BAKE_WORK: f64 = 2000.0;
const TRIANGLE_WORK: f64 = 2.0;
const SURVEY_WORK: f64 = 5.0;
/// How long a look at a tile holds, within [`NEAR_M`] of the walker and beyond.
const FRESH_FOR: (Duration, Duration) = (Duration::from_millis(250), Duration::from_secs(1));
const NEAR_M: f64 = 24.0;
/// How long an unused tile is kept.
const KEPT_FOR: Duration = Duration::from_secs(60);

/// All that a navmesh depends on in a walker. Walkers of one size share tiles.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Size {
    radius_cm: u32,
    height_cm: u32,
    layers: (u8, u32),
}

impl Size {
    fn of(me: &Seen<'_>) -> Option<Self> {
        let dynamic = me.of.dynamic.as_ref()?;
        let Bounds { min, max } = dynamic.shape.bounds(&Pose::default());
        let (extent_cm, Layers { layer, ignores }) = ((max - min) * 100.0, dynamic.layers);
        Some(Self {
            radius_cm: (extent_cm.x.max(extent_cm.z) / 2.0).round() as u32,
            height_cm: extent_cm.y.round() as u32,
            layers: (layer, ignores),
        })
    }

    fn radius_m(self) -> f64 {
        f64::from(self.radius_cm) / 100.0
    }

    fn height_m(self) -> f64 {
        f64::from(self.height_cm) / 100.0
    }

    /// A walker is seven cells wide, so it finds any gap of eight.
    fn cell_m(self) -> f64 {
        (self.radius_m() / 3.5).clamp(0.08, 0.3)
    }

    /// How many cells from a wall its centre stays.
    fn margin_cells(self) -> u16 {
        (self.radius_m() / self.cell_m() - 0.501).ceil().clamp(1.0, 100.0) as u16
    }

    /// How far past its sides a tile looks, so that its neighbours agree with it about those sides.
    fn border_cells(self) -> u16 {
        self.margin_cells() + 3
    }

    fn tile_m(self) -> f64 {
        TILE_CELLS * self.cell_m()
    }

    fn square_at(self, point: Vector) -> Square {
        ((point.x / self.tile_m()).floor() as i32, (point.z / self.tile_m()).floor() as i32)
    }

    fn corner_of(self, (x, z): Square) -> Vector {
        Vector::new(x.into(), 0.0, z.into()) * self.tile_m()
    }

    /// The space whose bodies shape a tile.
    fn space_round(self, corner: Vector) -> Bounds {
        let border_m = f64::from(self.border_cells()) * self.cell_m();
        let (low, high) = (-border_m, self.tile_m() + border_m);
        Bounds { min: corner + Vector::new(low, -1e8, low), max: corner + Vector::new(high, 1e8, high) }
    }

    /// A body as it matters to this walker, if it does. What is still moving will soon be elsewhere.
    fn piece<'a>(self, seen: &Seen<'a>) -> Option<Piece<'a>> {
        let dynamic = seen.of.dynamic.as_ref()?;
        let (class, bounds) = (Class::of(&dynamic.kind), dynamic.shape.bounds(&seen.pose));
        let extent = bounds.max - bounds.min;
        let bars = match class {
            Class::Fixed => false,
            // A lift or a drawbridge is a floor, and a door is not.
            Class::Driven if seen.resting => extent.y > STEP_HEIGHT_M.max(extent.x.min(extent.z) / 2.0),
            Class::Mobile if seen.resting && extent.y > STEP_HEIGHT_M => true,
            _ => return None,
        };
        let meets = Layers { layer: self.layers.0, ignores: self.layers.1 }.meets(dynamic.layers);
        meets.then_some(Piece { shape: &dynamic.shape, pose: seen.pose, bounds, bars })
    }
}

/// The work that was asked for must wait for a later round.
#[derive(Clone, Copy, Debug)]
struct Later;

/// The last look at one square of one world.
#[derive(Clone)]
struct Survey {
    at: Time,
    fingerprint: u64,
    tile: Rc<Tile>,
}

/// Every tile that has lately been used, and the allowance for making more.
#[derive(Default)]
pub(crate) struct Navigator {
    now: Time,
    work_left: f64,
    swept: Time,
    surveys: FxHashMap<(WorldId, Size, Square), Survey>,
    baked: FxHashMap<(Size, Square, u64), (Time, Rc<Tile>)>,
}

impl Navigator {
    /// Moves the clock on, which earns work and ages tiles.
    pub(crate) fn advance(&mut self, now: Time) {
        let earned = now.since(self.now).as_secs_f64() * WORK_PER_SECOND;
        (self.now, self.work_left) = (now.max(self.now), (self.work_left + earned).min(MAX_SAVED_WORK));
        if now.since(self.swept) > KEPT_FOR / 4 {
            self.swept = now;
            self.surveys.retain(|_, survey| now.since(survey.at) < KEPT_FOR);
            self.baked.retain(|_, (used, _)| now.since(*used) < KEPT_FOR);
        }
    }

    /// Whether paths that are asked for now must wait.
    pub(crate) fn is_spent(&self) -> bool {
        self.work_left <= 0.0
    }

    fn can_work(&self) -> Result<(), Later> {
        if self.is_spent() { Err(Later) } else { Ok(()) }
    }

    fn survey(&mut self, senses: &dyn Senses, size: Size, square: Square) -> Result<Survey, Later> {
        let (world, corner) = (senses.world(), size.corner_of(square));
        let space = size.space_round(corner);
        let away_m = space.distance_squared(senses.position()).sqrt();
        let fresh_for = if away_m < NEAR_M { FRESH_FOR.0 } else { FRESH_FOR.1 };
        // At the edge of its view a walker sees only part of a tile, so an earlier look is the better one.
        let is_in_view = away_m < (world.view_distance - 1.5 * size.tile_m()).max(size.tile_m() / 2.0);
        if let Some(survey) = self.surveys.get(&(world.id, size, square))
            && (!is_in_view || self.now.since(survey.at) < fresh_for)
        {
            return Ok(survey.clone());
        }
        let (mut pieces, mut fingerprint) = (Vec::new(), hash((senses.catalog().version, world.ground)));
        senses.bodies(&space, &mut |seen| {
            if let Some(piece) = size.piece(&seen).filter(|piece| piece.bounds.overlaps(&space)) {
                let print = fingerprint_of(&seen);
                fingerprint = fingerprint.wrapping_add(print);
                pieces.push((print, piece));
            }
        });
        pieces.sort_by_key(|(print, _)| *print);
        let pieces: Vec<_> = pieces.into_iter().map(|(_, piece)| piece).collect();
        let tile = match self.baked.get(&(size, square, fingerprint)) {
            Some((_, tile)) => Rc::clone(tile),
            None => Rc::new(self.bake(size, corner, world.ground, &pieces)?),
        };
        self.work_left -= SURVEY_WORK;
        self.baked.insert((size, square, fingerprint), (self.now, Rc::clone(&tile)));
        let survey = Survey { at: self.now, fingerprint, tile };
        self.surveys.insert((world.id, size, square), survey.clone());
        Ok(survey)
    }

    fn bake(
        &mut self,
        size: Size,
        corner: Vector,
        ground: bool,
        pieces: &[Piece<'_>],
    ) -> Result<Tile, Later> {
        if pieces.is_empty() {
            return Ok(if ground { Tile::open(corner, size.tile_m()) } else { Tile::default() });
        }
        self.can_work()?;
        let (tile, triangles) = bake::bake(size, corner, ground, pieces).unwrap_or_else(|error| {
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
fn fingerprint_of(seen: &Seen<'_>) -> u64 {
    let centimetres = seen.pose.position.map(|metres| (metres * 100.0).round() as i64);
    let turn = seen.pose.rotation.coords.map(|part| (part * 1000.0).round() as i64);
    // A bot is sent a model's triangles only as it comes near.
    let is_whole =
        seen.of.shape().is_some_and(|shape| shape.meshes().into_iter().all(|mesh| mesh.triangles.is_some()));
    hash((seen.entity_type, is_whole, centimetres.as_slice(), turn.as_slice()))
}

fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}
