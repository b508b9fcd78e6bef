//! Brings the world into line with new content. Unless a type's saved data or bodies must change, it does not look at
//! a single entity.

use std::collections::BTreeSet;

use dee_admin_protocol::versions::ContentChange;
use dee_compiler::Diagnostic;
use dee_model::ids::{EntityId, TypeId};

use super::callbacks::Redirection;
use super::open_change::OpenChange;
use super::stored_placements::PlacementOutcome;
use super::{checks, migrate, placements, scatters, surroundings};
use crate::runtime::PlacementIndex;

/// The handler that tells an entity that a designer has changed what its fields read.
pub(crate) const ON_FIELDS_EDITED: &str = "on_fields_edited";

/// What is left to do once a change is known to succeed.
pub(super) struct RemainingWork {
    pub(super) reshaped: Vec<EntityId>,
    /// The bodies under which the ground or the sea has changed.
    pub(super) disturbed: Vec<EntityId>,
    pub(super) placements: Vec<(EntityId, PlacementOutcome)>,
    /// Whom to tell that their fields have been edited.
    pub(super) edited: BTreeSet<EntityId>,
}

/// Brings the world into line with the new content, leaving the transaction open either way.
pub(super) fn reconcile<'a>(
    mut open_change: OpenChange<'a>,
    placed: &'a PlacementIndex,
) -> Result<(ContentChange, RemainingWork), Vec<Diagnostic>> {
    let plan = placements::plan(&mut open_change, placed);
    let scatter_plan = scatters::plan(&mut open_change);
    let mut edited = plan.with_new_fields();
    edited.extend(with_new_defaults(&open_change));
    checks::check_zone_sizes(&mut open_change);
    let redirection = Redirection::between(open_change.previous, open_change.new, open_change.rollback);
    let (changes, errors) =
        redirection.apply(&mut open_change.state.borrow_mut(), &open_change.removed_entities);
    open_change.changes.extend(changes);
    open_change.errors.extend(errors);
    let reshaped = migrate::migrate_types(&mut open_change, placed);
    // These come before any handler runs, since one may ask for the hour or for a rider.
    surroundings::follow_days(&mut open_change);
    surroundings::follow_seats(&mut open_change);
    let disturbed = surroundings::follow_ground(&mut open_change);
    let outcomes = if open_change.errors.is_empty() {
        scatters::apply_plan(&mut open_change, scatter_plan);
        placements::apply_plan(&mut open_change, plan)
    } else {
        Vec::new()
    };
    if open_change.errors.is_empty() {
        checks::check_orphans(&mut open_change);
    }
    let change = ContentChange {
        changes: open_change.changes,
        entities: open_change.touched.len() as u64,
        ..ContentChange::default()
    };
    if open_change.errors.is_empty() {
        Ok((change, RemainingWork { reshaped, disturbed, placements: outcomes, edited }))
    } else {
        Err(open_change.errors)
    }
}

/// The entities of each type whose defaults have changed, if it cares. The others must cost nothing.
fn with_new_defaults(open_change: &OpenChange) -> Vec<EntityId> {
    let changed = |id: &&TypeId| {
        let Some((old, new)) = open_change.old.blueprint(**id).zip(open_change.new.blueprint(**id)) else {
            return false;
        };
        let cares = new.declared.class.as_ref().is_some_and(|it| it.methods.contains_key(ON_FIELDS_EDITED));
        let mut kept =
            new.slots.iter().filter_map(|slot| Some((slot, &old.slots[old.slot_index(&slot.name)?])));
        cares && kept.any(|(new, old)| new.default != old.default)
    };
    let state = open_change.state.borrow();
    open_change.new.type_ids.values().filter(changed).flat_map(|id| state.entities.of_type(*id)).collect()
}
