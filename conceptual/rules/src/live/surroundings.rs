//! Brings into line with new content what stands on the ground, what rides, and each world's clock.

use std::collections::BTreeSet;

use dee_geometry::terrain::Land;
use dee_model::ids::{EntityId, WorldId};
use dee_model::mount::{Mount, MountPoint};

use super::open_change::OpenChange;
use crate::state::{State, Step};

/// Puts back on the ground what follows it, and gives the bodies that must wake to be lifted, to fall or to float.
pub(super) fn follow_ground(open_change: &mut OpenChange) -> Vec<EntityId> {
    let mut state = open_change.state.borrow_mut();
    let worlds = open_change.new.catalog.worlds.keys().copied();
    let changed = BTreeSet::from_iter(worlds.filter(|world| open_change.changes_ground_of(*world)));
    let old_lands =
        Vec::from_iter(changed.iter().map(|id| (*id, open_change.previous_world(*id).and_then(Land::of))));
    let mut disturbed = Vec::new();
    for (type_id, new) in &open_change.new.catalog.types {
        let old = open_change.previous.and_then(|content| content.types.get(&new.name));
        let is_reshaped = old.is_some_and(|old| old.entity_type.shape() != new.shape());
        if changed.is_empty() && !is_reshaped {
            continue;
        }
        for id in Vec::from_iter(state.entities.of_type(*type_id)) {
            let world = state.locations.world_of(id).declared();
            let old_land =
                old_lands.iter().find(|(changed, _)| *changed == world).map(|(_, land)| land.as_ref());
            if !state.entities.stays_in_place(id) {
                disturbed.extend(old_land.filter(|old| is_affected(&state, id, *old)).map(|_| id));
            } else if (is_reshaped || old_land.is_some()) && state.return_to_ground(id) {
                open_change.touched.insert(id);
            }
        }
    }
    // Zones keep no edits of a world that has no terrain, so they need those from when it last had some.
    for (gained, _) in old_lands.iter().filter(|(_, land)| land.is_none()) {
        let worlds = state.worlds.instances().filter(|it| it.declared() == *gained).chain([*gained]);
        let edits =
            worlds.flat_map(|it| state.lands.edits_of(it).map(move |(patch, _)| Step::Reshaped(it, patch)));
        let edits = Vec::from_iter(edits);
        state.undo.extend(edits);
    }
    let names = changed.into_iter().map(|world| open_change.new.world_name(world));
    open_change.changes.extend(names.map(|name| format!("the ground of {name} is changed")));
    disturbed
}

/// Whether the land or the sea is not as it was where a body is.
fn is_affected(state: &State, id: EntityId, old: Option<&Land>) -> bool {
    let Some(record) = state.entities.body(id).filter(|body| body.present).map(|body| &body.record) else {
        return false;
    };
    let at = record.pose.position;
    let levels = |land: &Land| (land.base_height(at.x, at.z), land.sea_level());
    old.is_none() || old.map(levels) != state.lands.read(state.schema(), record.world, levels)
}

/// Unmounts the riders whose seats have gone, and those that can no longer ride.
pub(super) fn follow_seats(open_change: &mut OpenChange) {
    let mut state = open_change.state.borrow_mut();
    let holds = |rider, mount: &Mount| {
        let is_attached = matches!(mount.point, MountPoint::Attached { .. });
        state.entities.can_ride(rider)
            && (is_attached || mount.seat(state.entities.dynamic(mount.carrier)).is_some())
    };
    let lost = Vec::from_iter(state.mounts.iter().filter(|(id, mount)| !holds(*id, mount)).map(|(id, _)| id));
    if !lost.is_empty() {
        open_change.changes.push(format!("{} riders lose their places", lost.len()));
    }
    lost.into_iter().for_each(|rider| state.unmount(rider));
}

pub(super) fn follow_days(open_change: &mut OpenChange) {
    let state = &mut *open_change.state.borrow_mut();
    let worlds = &open_change.new.catalog.worlds;
    let declared = worlds.values().filter(|world| !world.template).map(|world| world.id);
    for id in Vec::<WorldId>::from_iter(declared.chain(state.worlds.instances())) {
        if let Some(settings) = worlds.get(&id.declared()) {
            state.skies.follow_settings(&mut state.undo, id, settings, state.now);
        }
    }
}
