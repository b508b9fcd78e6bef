//! Judges the place that a spawn or `move_to` names. Only the site that holds the place can.

use dee_cluster_protocol::record::{BodyRecord, KindState, Place};
use dee_geometry::Category;
use dee_model::space::{Angles, Bounds, Pose, Vector, yaw_of};

use super::free_spot::{SearchMode, SearchResult, SpotFinder};
use super::tester::{Penetration, PositionSource, PositionTester, ground_height};
use crate::body::{BodyDef, modes};
use crate::context::NodeContext;
use crate::motion::drives;
use crate::scene::Scene;
use crate::zones::Zones;

/// How far below its place a free spot for a body that is to be on the ground may be.
const MAX_SETTLE_M: f64 = 32.0;

pub(crate) enum Verdict {
    /// A zone that matters is not yet known.
    Wait,
    /// Another site must judge, at this position.
    Elsewhere(Vector),
    /// With the best pose for a body that cannot be refused, if one was found.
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
    let (zone, mut wanted) = (scene.world.zone_at(place.position), requested_pose(record, place));
    if place.world != scene.world.id || cx.site_of(zone) != Some(scene.site) {
        return Verdict::Elsewhere(place.position);
    }
    let def = cx.defs.get(record.entity_type, &record.overrides);
    let def = def.map(|def| def.reshaped(modes::stance_of(record).modes).unwrap_or(def));
    if place.on_ground {
        if !zones.serves(zone) {
            return Verdict::Wait;
        }
        wanted.position.y = resting_height(cx, scene, record, def.as_deref(), &wanted);
    }
    let Some(def) = def.filter(|def| def.category != Category::Sensor) else {
        return Verdict::Free(wanted);
    };
    if !zones.require_known(cx, &scene.world, zone, &def.bounds(&wanted)) {
        return Verdict::Wait;
    }
    let (entity, Pose { mut position, rotation }) = (record.entity, pose_at_offset(&def, record, &wanted));
    let tester = PositionTester::new(scene, entity, &def, rotation);
    if Category::LOOSE.contains(&def.category) {
        position = tester.off_slope(position);
        wanted.position = position;
    } else if scene.index.land().is_some() && tester.is_free(position) {
        // A house may stand partly in a slope, which the search would lift it out of.
        return Verdict::Free(wanted);
    }
    if !place.nearest_free {
        return if tester.is_free(position) {
            Verdict::Free(wanted)
        } else {
            Verdict::Occupied(Some(wanted))
        };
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
        SearchResult::Spot(mut position) if served(&position) => {
            if place.on_ground && position != wanted.position {
                let drop_m = tester.drop_m(position, MAX_SETTLE_M).unwrap_or_default();
                position.y -= (drop_m - def.ride_height_m()).max(0.0);
            }
            Verdict::Free(Pose { position, ..wanted })
        }
        SearchResult::Spot(position) => Verdict::Elsewhere(position),
        SearchResult::Nothing(nearest) => {
            Verdict::Occupied(nearest.filter(served).map(|position| Pose { position, ..wanted }))
        }
    }
}

/// The y at which a body's lowest point, or its wheels, are level with the ground under its position. In a world with
/// no ground it is the y that was asked for.
fn resting_height(
    cx: &NodeContext,
    scene: &Scene,
    record: &BodyRecord,
    def: Option<&BodyDef>,
    pose: &Pose,
) -> f64 {
    let Some(ground) = ground_height(&scene.world, &scene.index, pose.position) else {
        return pose.position.y;
    };
    let lowest = match (def, cx.catalog.types.get(&record.entity_type)) {
        (Some(def), _) => def.bounds(pose).min.y - def.ride_height_m(),
        (None, Some(drawn)) => drawn.bounds(pose).min.y,
        (None, None) => pose.position.y,
    };
    ground + (pose.position.y - lowest)
}

/// The pose that a place asks for. For a hinge or slider it is the pose that offsets are measured from.
pub(crate) fn requested_pose(record: &BodyRecord, place: &Place) -> Pose {
    let kept = match &record.state {
        KindState::Driven { home, .. } => home.rotation,
        _ => record.pose.rotation,
    };
    let rotation = match (place.yaw, place.pitch, place.roll) {
        (None, None, None) => kept,
        (yaw, pitch, roll) => Angles {
            yaw: yaw.unwrap_or_else(|| yaw_of(kept)),
            pitch: pitch.unwrap_or_default(),
            roll: roll.unwrap_or_default(),
        }
        .rotation(),
    };
    Pose { position: place.position, rotation }
}

/// A body's pose if its home is `home`. They differ for a hinge or slider that has been driven.
pub(crate) fn pose_at_offset(def: &BodyDef, record: &BodyRecord, home: &Pose) -> Pose {
    match record.state {
        KindState::Driven { offset, .. } => drives::driven_pose(&def.dynamic.kind, home, offset),
        _ => *home,
    }
}
