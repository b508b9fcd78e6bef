//! `dee inspect` and `dee eval`.

use dee_admin_protocol::AdminError;
use dee_admin_protocol::accounts::StaffLog;
use dee_admin_protocol::entities::{BodyView, EntityView};
use dee_model::ids::{EntityId, WorldId};
use dee_model::time::Tick;
use dee_model::value::Value;

use crate::runtime::Failure;
use crate::transaction::Transactions;

/// The entity with this name in "main", or account, or name in any world, or `#id`.
pub(super) fn named(tx: &Transactions, name: &str) -> Result<EntityId, AdminError> {
    let state = tx.state.borrow();
    let numbered =
        || name.strip_prefix('#')?.parse().ok().map(EntityId).filter(|id| state.entities.was_issued(*id));
    let found =
        state.locations.find(&state.entities, WorldId::MAIN, name).or_else(|| state.entities.avatar_of(name));
    let found = found.or_else(|| state.entities.named(name).first().copied()).or_else(numbered);
    let id =
        found.ok_or_else(|| AdminError::failed(format!("there is no entity or player named \"{name}\"")))?;
    state.entities.require(id).map(|_| id).map_err(AdminError::failed)
}

pub(super) fn view(tx: &Transactions, id: EntityId) -> Option<EntityView> {
    let state = tx.state.borrow();
    let (entity, blueprint) = (state.entities.get(id)?, state.entities.blueprint(id)?);
    let fields = blueprint
        .slots
        .iter()
        .map(|slot| (slot.name.to_string(), entity.read(slot).at(state.now).into_owned()));
    Some(EntityView {
        id,
        name: entity.name.as_deref().map(str::to_owned),
        entity_type: blueprint.declared.name.clone(),
        fields: fields.filter(|(_, value)| *value != Value::Nil).collect(),
        body: stored_body(tx, id),
    })
}

/// An entity's body as it was last saved, if it has one in a world.
pub(crate) fn stored_body(tx: &Transactions, id: EntityId) -> Option<BodyView> {
    let state = tx.state.borrow();
    let (record, catalog) =
        (&state.entities.body(id).filter(|body| body.present)?.record, &state.schema().catalog);
    let zone = catalog.world(record.world)?.zone_at(record.pose.position);
    Some(BodyView {
        entity: id,
        tick: Tick(0),
        position: record.pose.position,
        rotation: record.pose.rotation,
        velocity: record.velocity,
        spin: record.spin,
        asleep: record.asleep || catalog.types.get(&record.entity_type)?.is_scenery(),
        zone,
        zone_name: catalog.zone_name(zone),
        node: None,
    })
}

/// Runs a chunk, and gives what it returned and printed. Scripts poll from the command line, which names no `caller`,
/// so from there only a change is audited.
pub(super) fn eval(
    tx: &mut Transactions,
    source: &str,
    caller: Option<&str>,
) -> Result<(Value, Vec<String>), Failure> {
    let (mut values, printed) = tx.eval(source, |state| {
        if caller.is_some() || !state.undo.is_empty() {
            state.accounts_mut().log(StaffLog::Audit, caller.unwrap_or("command line"), "eval", source);
        }
    })?;
    // What it returns may show the time, which must not be later than the time that a restart goes on from.
    if !values.is_empty() {
        tx.journal.note_time(tx.state.borrow().now);
    }
    Ok((if values.len() > 1 { Value::list(values) } else { values.pop().unwrap_or_default() }, printed))
}
