//! Refuses content that has no type or world for what exists, or that would redraw zones that are in use.

use dee_cluster_protocol::record::Action;
use dee_compiler::Diagnostic;
use dee_model::ids::{TypeId, WorldId};

use super::open_change::OpenChange;

/// Refuses to redraw the zones of a world that has a body in it, since nodes hold bodies by zone.
pub(super) fn check_zone_sizes(open_change: &mut OpenChange) {
    let state = open_change.state.borrow();
    let bodies = || {
        open_change
            .old
            .catalog
            .types
            .keys()
            .flat_map(|id| state.entities.of_type(*id))
            .filter_map(|id| state.entities.body(id))
    };
    for (id, old) in &open_change.old.catalog.worlds {
        let resized =
            open_change.new.catalog.worlds.get(id).is_some_and(|new| new.zone_size != old.zone_size);
        if resized && bodies().any(|body| body.record.world.declared() == *id) {
            let message = format!(
                "the zone_size of \"{}\" cannot change while it runs; restart to change it",
                old.name
            );
            open_change.errors.push(Diagnostic::new("game.toml", 0, message));
        }
    }
}

/// Refuses content that has no type, or no world, for an entity that exists.
pub(super) fn check_orphans(open_change: &mut OpenChange) {
    let state = open_change.state.borrow();
    let types = (0..open_change.new.types.len() as u32).map(TypeId);
    for id in types.clone().filter(|id| open_change.new.blueprint(*id).is_none()) {
        let (name, count) = (open_change.new.type_name(id), state.entities.of_type(id).len());
        let Some(first) = state.entities.of_type(id).next() else { continue };
        let message = format!(
            "the entity type \"{name}\" is gone, but {count} of it exist, such as {}; destroy them first",
            state.entities.describe(first)
        );
        let origin = open_change.old.blueprint(id).map(|blueprint| &blueprint.declared.origin);
        open_change.errors.push(Diagnostic::new(origin.map_or("rules", |origin| &origin.file), 0, message));
    }
    drop(state);
    check_worlds(open_change);
}

/// Refuses content that has no world for an instance, or for an entity that is in it or on its way there.
fn check_worlds(open_change: &mut OpenChange) {
    let state = open_change.state.borrow();
    let lost = |world: &WorldId| {
        !state.worlds.exists(state.entities.schema(), *world) && !state.worlds.is_destroyed(*world)
    };
    let mut refuse = |world: WorldId, obstacle: String| {
        let now = match open_change.new.catalog.worlds.get(&world.declared()) {
            None => "is gone",
            Some(declared) if declared.template => "is now a template",
            Some(_) => "is no longer a template",
        };
        let message =
            format!("the world \"{}\" {now}, but {obstacle}", open_change.new.world_name(world.declared()));
        open_change.errors.push(Diagnostic::new("game.toml", 0, message));
    };
    if let Some(world) = state.worlds.instances().find(lost) {
        return refuse(
            world,
            format!("its instance \"{}\" exists; destroy it first", open_change.new.world_name(world)),
        );
    }
    let declared = (0..open_change.new.numbering.worlds.len() as u64).map(WorldId);
    let newly = |world: &WorldId| open_change.old.catalog.worlds.get(world).is_some_and(|old| !old.template);
    let gone = Vec::from_iter(declared.filter(|world| lost(world) && (open_change.starting || newly(world))));
    if gone.is_empty() {
        return;
    }
    let inside = gone.iter().flat_map(|world| state.locations.entities_in(*world).map(|id| (id, *world)));
    let all = (0..open_change.new.types.len() as u32).flat_map(|id| state.entities.of_type(TypeId(id)));
    let arriving =
        all.filter_map(|id| Some((id, state.entities.body(id)?.record.arrival.as_ref()?.place.world)));
    let bound = state.requests.iter().filter_map(|((id, _), pending)| match pending.action {
        Action::MoveTo(place) => Some((*id, place.world)),
        _ => None,
    });
    if let Some((id, world)) = inside.chain(arriving).chain(bound).find(|(_, world)| gone.contains(world)) {
        refuse(world, format!("{} is in it; move or destroy it first", state.entities.describe(id)));
    }
}
