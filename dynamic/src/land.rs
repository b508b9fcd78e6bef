//! Keeps a tile's land as the rules have edited it, and what a change does to the bodies on it.

use std::collections::BTreeSet;
use std::sync::Arc;

use dee_geometry::Category;
use dee_geometry::terrain::Land;
use dee_model::catalog::World;
use dee_model::ids::ZoneId;
use dee_model::space::{Bounds, Vector};
use dee_model::terrain::{PATCH_SIDE, PatchEdit, PatchEdits, PatchId};

use crate::motion::characters;
use crate::placement::{CheckReason, PositionChecks, SpotFinder};
use crate::scene::Scene;
use crate::zones::Zones;

/// Replaces all the edits in a zone and the eight round it.
pub(crate) fn fill(
    scene: &mut Scene,
    checks: &mut PositionChecks,
    spots: &mut SpotFinder,
    zone: ZoneId,
    mut edits: PatchEdits,
) {
    let Some(land) = scene.index.land() else { return };
    let listed: BTreeSet<_> = edits.iter().map(|(patch, _)| *patch).collect();
    // What only touches the block's outer edge belongs to the zones beyond.
    let block = scene.world.zone_bounds(zone).grown(scene.world.zone_size - 1e-3);
    let undone = land.edits().filter(|(patch, _)| !listed.contains(patch) && patch.bounds().overlaps(&block));
    edits.extend(undone.map(|(patch, _)| (patch, Arc::default())));
    apply(scene, checks, spots, edits);
}

/// Takes those of one transaction's edits that the tile's zones need.
pub(crate) fn edit(
    scene: &mut Scene,
    zones: &Zones,
    checks: &mut PositionChecks,
    spots: &mut SpotFinder,
    edits: &PatchEdits,
) {
    let needed = edits.iter().filter(|(patch, _)| zones.need(&scene.world, &patch.bounds()));
    apply(scene, checks, spots, needed.cloned().collect());
}

/// Forgets the edits that no zone of the tile needs.
pub(crate) fn prune(scene: &mut Scene, zones: &Zones) {
    let Scene { index, world, physics, .. } = scene;
    let Some(land) = index.land_mut() else { return };
    let mut forgotten = Vec::new();
    land.retain(|patch| {
        let needed = zones.need(world, &patch.bounds());
        forgotten.extend((!needed).then(|| patch.bounds()));
        needed
    });
    physics.retain_land(|column| {
        zones.need(world, column) && !forgotten.iter().any(|patch| patch.overlaps(column))
    });
}

/// Gives the land a world's new terrain, under the same edits. True if its heights or its sea have changed, in which
/// case every body must be made again.
pub(crate) fn reload(scene: &mut Scene, world: &World) -> bool {
    let form = |world: &World| {
        world.terrain.as_ref().map(|it| (it.source.clone(), it.heights, it.sea.map(|sea| sea.level)))
    };
    if form(world) == form(&scene.world) {
        return false;
    }
    match (scene.index.land_mut(), &world.terrain) {
        (Some(land), Some(terrain)) => land.set_terrain(terrain.clone()),
        _ => scene.index.set_land(Land::of(world)),
    }
    scene.physics.retain_land(|_| false);
    true
}

fn apply(scene: &mut Scene, checks: &mut PositionChecks, spots: &mut SpotFinder, edits: PatchEdits) {
    let Some(land) = scene.index.land_mut() else { return };
    let mut changed = Vec::new();
    for (patch, edit) in edits {
        let before = land.edit(patch).cloned().unwrap_or_default();
        if let Some(space) = reshaped_space(patch, &before, &edit) {
            changed.push(space);
            land.apply(patch, edit);
        }
    }
    if changed.is_empty() {
        return;
    }
    spots.clear();
    let mut bare = Vec::new();
    scene.physics.retain_land(|column| {
        let stale = changed.iter().any(|space| space.overlaps(column));
        bare.extend(stale.then_some(*column));
        !stale
    });
    for column in bare {
        for entity in scene.index.within(&column, &[Category::Mobile]) {
            scene.apply_environment(entity);
        }
    }
    for space in changed {
        scene.disturb(&space);
        characters::suspend_claims_near(scene, &space);
        for entity in scene.index.within(&space, Category::LOOSE) {
            checks.check(entity, CheckReason::Changed);
        }
    }
}

/// The column of space in which two edits of a patch give different heights.
fn reshaped_space(patch: PatchId, before: &PatchEdit, after: &PatchEdit) -> Option<Bounds> {
    let (before, after) = (&before.raised, &after.raised);
    let lost = before.iter().filter(|sample| after.binary_search(sample).is_err());
    let gained = after.iter().filter(|sample| before.binary_search(sample).is_err());
    let columns = lost.chain(gained).map(|&(index, _)| {
        let (column, row) = (i32::from(index) % PATCH_SIDE, i32::from(index) / PATCH_SIDE);
        let sample =
            Vector::new((patch.x * PATCH_SIDE + column).into(), 0.0, (patch.z * PATCH_SIDE + row).into());
        Bounds::around(sample, Vector::new(1.0, f64::INFINITY, 1.0))
    });
    columns.reduce(Bounds::union)
}
