//! Brings the world into line with new content. Unless a type's saved data or bodies must change, it does not look at
//! a single entity.

use std::collections::BTreeSet;

use dee_admin_protocol::versions::ContentChange;
use dee_compiler::Diagnostic;
use dee_model::ids::{EntityId, TypeId};

use super::adoption::Adoption;
use super::callbacks::Redirection;
use super::stored_placements::PlacementOutcome;
use super::{checks, migrate, placements};
use crate::runtime::PlacementIndex;

/// The handler that tells an entity that a designer has changed what its fields read.
pub(crate) const ON_FIELDS_EDITED: &str = "on_fields_edited";

/// What is left to do once a change is known to succeed.
pub(super) struct Aftermath {
    pub(super) reshaped: Vec<EntityId>,
    pub(super) placements: Vec<(EntityId, PlacementOutcome)>,
    /// Whom to tell that their fields have been edited.
    pub(super) edited: BTreeSet<EntityId>,
}

/// Brings the world into line with the new content, leaving the transaction open either way.
pub(super) fn reconcile<'a>(
    mut adoption: Adoption<'a>,
    placed: &'a PlacementIndex,
) -> Result<(ContentChange, Aftermath), Vec<Diagnostic>> {
    let plan = placements::plan(&mut adoption, placed);
    let mut edited = plan.with_new_fields();
    edited.extend(with_new_defaults(&adoption));
    checks::check_zone_sizes(&mut adoption);
    let redirection = Redirection::between(adoption.previous, adoption.new, adoption.rollback);
    let (changes, errors) = redirection.apply(&mut adoption.state.borrow_mut(), &adoption.doomed);
    adoption.changes.extend(changes);
    adoption.errors.extend(errors);
    let reshaped = migrate::conform_types(&mut adoption, placed);
    let outcomes =
        if adoption.errors.is_empty() { placements::carry_out(&mut adoption, plan) } else { Vec::new() };
    if adoption.errors.is_empty() {
        checks::check_orphans(&mut adoption);
    }
    let change = ContentChange {
        changes: adoption.changes,
        entities: adoption.touched.len() as u64,
        ..ContentChange::default()
    };
    if adoption.errors.is_empty() {
        Ok((change, Aftermath { reshaped, placements: outcomes, edited }))
    } else {
        Err(adoption.errors)
    }
}

/// The entities of each type whose defaults have changed, if it cares. The others must cost nothing.
fn with_new_defaults(adoption: &Adoption) -> Vec<EntityId> {
    let changed = |id: &&TypeId| {
        let Some((old, new)) = adoption.old.blueprint(**id).zip(adoption.new.blueprint(**id)) else {
            return false;
        };
        let cares = new.declared.class.as_ref().is_some_and(|it| it.methods.contains_key(ON_FIELDS_EDITED));
        let mut kept =
            new.slots.iter().filter_map(|slot| Some((slot, &old.slots[old.slot_index(&slot.name)?])));
        cares && kept.any(|(new, old)| new.default != old.default)
    };
    let state = adoption.state.borrow();
    adoption.new.type_ids.values().filter(changed).flat_map(|id| state.entities.of_type(*id)).collect()
}
