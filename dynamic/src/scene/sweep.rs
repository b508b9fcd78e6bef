//! Sweeping a shape among chosen bodies and over the land.

use dee_geometry::{Obstacle, SpatialIndex, SweepHit, sweep_among, sweep_land};
use dee_model::catalog::World;
use dee_model::ids::EntityId;
use dee_model::space::Vector;

/// The first thing that a mover meets of these bodies, the flat ground and the land.
pub(crate) fn sweep_with_land<'a>(
    mover: &'a Obstacle,
    travel: Vector,
    world: &World,
    index: &SpatialIndex,
    others: impl IntoIterator<Item = (EntityId, &'a Obstacle)>,
) -> Option<SweepHit> {
    let land = index.land().and_then(|land| sweep_land(mover, travel, land));
    let hits = sweep_among(mover, travel, world, others).into_iter().chain(land);
    hits.min_by(|a, b| a.fraction.total_cmp(&b.fraction))
}
