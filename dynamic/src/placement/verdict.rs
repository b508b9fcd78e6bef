//! Judges the place that a spawn or `move_to` names. Only the site that holds the place can.

use dee_cluster_protocol::record::{BodyRecord, KindState, Place};
use dee_geometry::Category;
use dee_model::space::{Bounds, Pose, Vector, yawed};

use super::free_spot::{SearchMode, SearchResult, SpotFinder};
use super::tester::{Penetration, PositionSource, PositionTester};
use crate::body::BodyDef;
use crate::context::NodeContext;
use crate::motion::drives;
use crate::scene::Scene;
use crate::zones::Zones;

pub(crate) enum Verdict {
    /// A zone that matters is not yet known.
    Wait,
    /// Another site must judge, at this position.
    Elsewhere(Vector),
    /// With the nearest pose that is at least clear of walls, if one was found.
    Occupied(Option<Pose>),
    Free(Pose),
}

/// A place with its anchor's present position, if the tile has the anchor.
pub(crate) fn resolve_anchor(scene: &Scene, place: &Place) -> Place {
    let anchor =
        place.anchor.and_then(|(anchor, offset)| Some(scene.type_and_pose(anchor)?.1.position + offset));
    anchor.map_or(*place, |position| Place { world: scene.world.id, position, ..*place })
}

pub(crate) fn judge_place(
    cx: &mut NodeContext,
    scene: &Scene,
    zones: &Zones,
    spots: &mut SpotFinder,
    record: &BodyRecord,
    place: &Place,
) -> Verdict {
    let (zone, wanted) = (scene.world.zone_at(place.position), requested_pose(record, place));
    if place.world != scene.world.id || cx.site_of(zone) != Some(scene.site) {
        return Verdict::Elsewhere(place.position);
    }
    let def = cx.defs.get(record.entity_type, &record.overrides);
    let Some(def) = def.filter(|def| def.category != Category::Sensor) else {
        return Verdict::Free(wanted);
    };
    if !zones.require_known(cx, &scene.world, zone, &def.bounds(&wanted)) {
        return Verdict::Wait;
    }
    let (entity, Pose { position, rotation }) = (record.entity, pose_at_offset(&def, record, &wanted));
    let tester = PositionTester::new(scene, entity, &def, rotation);
    if !place.nearest_free {
        return if tester.is_free(position) { Verdict::Free(wanted) } else { Verdict::Occupied(None) };
    }
    let source = if place.anchor.is_some() { PositionSource::Exact } else { PositionSource::SpawnPoint };
    let start =
        match Category::LOOSE.contains(&def.category).then(|| tester.penetration(position, source)).flatten()
        {
            Some(Penetration::Under(surface)) => surface,
            _ => wanted.position,
        };
    let mut find = |mode| {
        let knows = |home, bounds: &Bounds| zones.require_known(cx, &scene.world, home, bounds);
        spots.find(&tester, (start, record.entity_type, mode), |it| zones.serves(it), knows)
    };
    let apart = (def.category == Category::Character).then(|| find(SearchMode::Apart));
    let found =
        apart.filter(|it| !matches!(it, SearchResult::Nothing(_))).unwrap_or_else(|| find(SearchMode::Any));
    let served = |position: &Vector| zones.serves(scene.world.zone_at(*position));
    match found {
        SearchResult::Later => Verdict::Wait,
        SearchResult::Spot(position) if served(&position) => Verdict::Free(Pose { position, ..wanted }),
        SearchResult::Spot(position) => Verdict::Elsewhere(position),
        SearchResult::Nothing(nearest) => {
            Verdict::Occupied(nearest.filter(served).map(|position| Pose { position, ..wanted }))
        }
    }
}

/// The pose that a place asks for. For a hinge or slider it is the pose that offsets are measured from.
pub(crate) fn requested_pose(record: &BodyRecord, place: &Place) -> Pose {
    let kept = match &record.state {
        KindState::Driven { home, .. } => home.rotation,
        _ => record.pose.rotation,
    };
    Pose { position: place.position, rotation: place.yaw.map_or(kept, yawed) }
}

/// A body's pose if its home is `home`. They differ for a hinge or slider that has been driven.
pub(crate) fn pose_at_offset(def: &BodyDef, record: &BodyRecord, home: &Pose) -> Pose {
    match record.state {
        KindState::Driven { offset, .. } => drives::driven_pose(&def.dynamic.kind, home, offset),
        _ => *home,
    }
}
