//! How zones group into tiles, rectangles of zones, and the margins along their borders.

use dee_cluster_protocol::border::TileId;
use dee_model::catalog::World;
use dee_model::ids::{WorldId, ZoneId};
use dee_model::space::{Bounds, Vector};

/// In 32 bits a slow body's speed is 2.5% out at 1 km from the centre, so a tile is about half that across.
const TILE_M: f64 = 512.0;
/// Within this distance of a site's zones a ghost is simulated, with its owner's mass.
pub(crate) const GHOST_NEAR_M: f64 = 2.0;
/// Within this distance it is kinematic, and holds up the simulated ones.
pub(crate) const GHOST_FAR_M: f64 = 3.75;
/// A ghost stays as it is for this much further, so that it does not come and go.
pub(crate) const GHOST_HYSTERESIS_M: f64 = 0.5;
pub(crate) const GHOST_KEEP_M: f64 = GHOST_FAR_M + GHOST_HYSTERESIS_M;

fn zones_across(world: &World) -> i32 {
    ((TILE_M / world.zone_size).round() as i32).max(1)
}

/// The tile that a zone is in. Games are built round the origin, so a tile is centred there.
pub(crate) fn tile_of(world: &World, zone: ZoneId) -> TileId {
    let across = zones_across(world);
    let cell = |zone: i32| zone.saturating_add(across / 2).div_euclid(across);
    TileId { world: zone.world, x: cell(zone.x), z: cell(zone.z) }
}

/// The point that a tile's 32-bit positions are measured from.
pub(crate) fn origin_of(world: &World, tile: TileId) -> Vector {
    let side = f64::from(zones_across(world)) * world.zone_size;
    Vector::new(f64::from(tile.x) * side, 0.0, f64::from(tile.z) * side)
}

/// Whether two zones are the same, or share an edge or a corner.
pub(crate) fn adjacent(a: ZoneId, b: ZoneId) -> bool {
    a.world == b.world && a.x.abs_diff(b.x) <= 1 && a.z.abs_diff(b.z) <= 1
}

/// The widest space between two boxes along any axis; zero or less if they overlap.
pub(crate) fn separation(a: &Bounds, b: &Bounds) -> f64 {
    (a.min - b.max).sup(&(b.min - a.max)).max()
}

/// The space that a box passes through as it moves.
#[inline]
pub(crate) fn swept(bounds: &Bounds, travel: Vector) -> Bounds {
    let none = Vector::zeros();
    Bounds { min: bounds.min + travel.inf(&none), max: bounds.max + travel.sup(&none) }
}

/// The rectangle of zones under a box.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct ZoneRect {
    world: WorldId,
    min: (i32, i32),
    max: (i32, i32),
}

impl ZoneRect {
    #[inline]
    pub(crate) fn under(world: &World, bounds: &Bounds) -> Self {
        // Not `floor`, which is a library call on the baseline x86-64.
        let cell = |metres: f64| {
            let zones = metres / world.zone_size;
            (zones as i32).saturating_sub(i32::from(zones < f64::from(zones as i32)))
        };
        Self {
            world: world.id,
            min: (cell(bounds.min.x), cell(bounds.min.z)),
            max: (cell(bounds.max.x), cell(bounds.max.z)),
        }
    }

    pub(crate) fn zones(self) -> impl Iterator<Item = ZoneId> {
        let Self { world, min, max } = self;
        (min.0..=max.0).flat_map(move |x| (min.1..=max.1).map(move |z| ZoneId { world, x, z }))
    }

    pub(crate) fn contains(self, zone: ZoneId) -> bool {
        (self.min.0..=self.max.0).contains(&zone.x) && (self.min.1..=self.max.1).contains(&zone.z)
    }

    pub(crate) fn count(self) -> u64 {
        let side = |min: i32, max: i32| u64::from(max.abs_diff(min)) + 1;
        side(self.min.0, self.max.0).saturating_mul(side(self.min.1, self.max.1))
    }
}
