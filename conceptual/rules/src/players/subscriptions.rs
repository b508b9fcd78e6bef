//! Which gateways hear of which entities' visible fields and looks. Each hears once, however many players it has.

use std::collections::hash_map::Entry;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use std::sync::Arc;

use dee_accounts::NameMask;
use dee_cluster_protocol::message::{Audience, FieldUpdate, ToGateway};
use dee_compiler::See;
use dee_model::ids::{EntityId, NodeId};
use dee_model::look::VisualState;
use dee_model::table::{self, Edit, FieldEdit};
use dee_model::value::Value;
use dee_model::widget::Widget;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::state::State;
use crate::transaction::Journal;

/// What an edit counts as, besides what it puts into its table.
const EDIT_BYTES: usize = 16;

#[derive(Default)]
struct FieldChanges {
    written: Vec<Rc<str>>,
    /// In order. Those of a field that has also been written are not sent.
    edits: Vec<FieldEdit>,
}

/// What one gateway has yet to be sent.
#[derive(Default)]
struct Pending {
    /// None for an entity that it needs all the fields of.
    fields: BTreeMap<EntityId, Option<FieldChanges>>,
    /// Entities whose [`VisualState`] has changed.
    visual_state: BTreeSet<EntityId>,
}

/// A change costs only as much as there are gateways that hear of it, however many others there are.
#[derive(Default)]
pub(crate) struct Subscriptions {
    /// Whether each is a brain node, which is told the names of all entities and not only of avatars, and for which
    /// no sign is drawn.
    gateways: BTreeMap<NodeId, bool>,
    /// No list is empty.
    by_entity: FxHashMap<EntityId, SmallVec<[NodeId; 2]>>,
    pending: BTreeMap<NodeId, Pending>,
}

impl Subscriptions {
    pub(crate) fn add_gateway(&mut self, gateway: NodeId, is_brain: bool) {
        self.remove_gateway(gateway);
        self.gateways.insert(gateway, is_brain);
    }

    pub(crate) fn remove_gateway(&mut self, gateway: NodeId) {
        if self.gateways.remove(&gateway).is_some() {
            self.pending.remove(&gateway);
            self.by_entity.retain(|_, gateways| {
                gateways.retain(|other| *other != gateway);
                !gateways.is_empty()
            });
        }
    }

    pub(crate) fn gateways(&self) -> impl Iterator<Item = NodeId> {
        self.gateways.keys().copied()
    }

    pub(crate) fn subscribe(&mut self, gateway: NodeId, entities: &[EntityId]) {
        if !self.gateways.contains_key(&gateway) {
            return;
        }
        self.pending.entry(gateway).or_default().fields.extend(entities.iter().map(|id| (*id, None)));
        for id in entities {
            let gateways = self.by_entity.entry(*id).or_default();
            if !gateways.contains(&gateway) {
                gateways.push(gateway);
            }
        }
    }

    pub(crate) fn unsubscribe(&mut self, gateway: NodeId, entities: &[EntityId]) {
        for id in entities {
            let Entry::Occupied(mut gateways) = self.by_entity.entry(*id) else { continue };
            gateways.get_mut().retain(|other| *other != gateway);
            if gateways.get().is_empty() {
                gateways.remove();
            }
            if let Some(pending) = self.pending.get_mut(&gateway) {
                pending.fields.remove(id);
                pending.visual_state.remove(id);
            }
        }
    }

    fn for_each_subscriber(&mut self, id: EntityId, mut note: impl FnMut(&mut Pending)) {
        for gateway in self.by_entity.get(&id).into_iter().flatten() {
            note(self.pending.entry(*gateway).or_default());
        }
    }

    /// Notes a change to one visible field of an entity, or to any.
    pub(crate) fn changed(&mut self, id: EntityId, field: Option<&Rc<str>>) {
        self.for_each_subscriber(id, |pending| {
            match (pending.fields.entry(id).or_insert(Some(FieldChanges::default())), field) {
                (Some(FieldChanges { written, .. }), Some(field)) if !written.contains(field) => {
                    written.push(field.clone())
                }
                (changed, None) => *changed = None,
                _ => {}
            }
        });
    }

    pub(crate) fn edited(&mut self, id: EntityId, edit: &FieldEdit) {
        self.for_each_subscriber(id, |pending| {
            if let Some(changes) = pending.fields.entry(id).or_insert(Some(FieldChanges::default())) {
                changes.edits.push(edit.clone());
            }
        });
    }

    /// Whether any player may have an entity in view.
    pub(crate) fn is_seen(&self, id: EntityId) -> bool {
        self.by_entity.get(&id).into_iter().flatten().any(|gateway| !self.gateways[gateway])
    }

    pub(crate) fn all_seen(&self) -> impl Iterator<Item = EntityId> {
        self.by_entity.keys().copied().filter(|id| self.is_seen(*id))
    }

    pub(crate) fn outward_changed(&mut self, id: EntityId) {
        self.for_each_subscriber(id, |pending| _ = pending.visual_state.insert(id));
    }

    /// Has all the fields of these entities sent again, to whoever hears of them.
    pub(crate) fn refresh(&mut self, affected: impl Fn(EntityId) -> bool) {
        let affected = Vec::from_iter(self.by_entity.keys().copied().filter(|id| affected(*id)));
        affected.into_iter().for_each(|id| self.changed(id, None));
    }

    pub(crate) fn has_pending(&self) -> bool {
        !self.pending.is_empty()
    }

    pub(super) fn publish(
        &mut self,
        state: &State,
        sign: impl Fn(EntityId) -> Option<Arc<Widget>>,
        journal: &mut Journal,
    ) {
        while let Some((gateway, Pending { fields: pending, visual_state: changed })) =
            self.pending.pop_first()
        {
            let is_brain = self.gateways[&gateway];
            let outward = |&id: &EntityId| {
                let State { looks, entities, timed_actions, .. } = state;
                let shown = looks.visual_state(entities, state.accounts(), timed_actions, id, is_brain);
                (id, VisualState { sign: sign(id), ..shown })
            };
            // Whoever is sent all of an entity's fields is sent the rest too, if there is any.
            let whole = pending.iter().filter(|(id, fields)| fields.is_none() && !changed.contains(id));
            let whole = whole.map(|(id, _)| outward(id)).filter(|(_, it)| *it != VisualState::default());
            let visual_state = whole.chain(changed.iter().map(outward));
            let visual_state = Vec::from_iter(visual_state.map(|(id, it)| (id, Arc::new(it))));
            if !visual_state.is_empty() {
                journal.send(gateway, ToGateway::VisualState(visual_state));
            }
            if !pending.is_empty() {
                let updates = pending.into_iter().map(|(id, changed)| update(state, id, changed)).collect();
                journal.send(gateway, ToGateway::Fields(updates));
            }
        }
    }
}

/// An entity that has been destroyed has no fields, and a gateway that asks is told so.
fn update(state: &State, id: EntityId, changed: Option<FieldChanges>) -> FieldUpdate {
    let (owner, team) = (Some(id).filter(|id| state.entities.is_actor(*id)), state.teams.of(id));
    let (whole, team) = (changed.is_none(), team.map(str::to_owned));
    let mut update = FieldUpdate { entity: id, owner, whole, team, ..FieldUpdate::default() };
    let (Some(entity), Some(blueprint)) = (state.entities.get(id), state.entities.blueprint(id)) else {
        return update;
    };
    let FieldChanges { written, mut edits } = changed.unwrap_or_default();
    let mask = NameMask::new(state.accounts(), &[], None);
    for slot in &blueprint.slots {
        let (audience, fields) = match slot.field.see {
            See::All => (Audience::All, &mut update.public),
            See::Owner if owner.is_some() => (Audience::Owner, &mut update.private),
            See::Team if owner.is_some() || update.team.is_some() => (Audience::Team, &mut update.team_only),
            _ => continue,
        };
        let mask = mask.as_ref().filter(|_| audience != Audience::Owner && slot.field.one_of.is_none());
        let hide = |value: &mut Value| mask.into_iter().for_each(|mask| mask.value(value, &[]));
        let edits = Vec::from_iter(edits.extract_if(.., |edit| *edit.field == *slot.name));
        let value = entity.read(slot);
        let is_sent = if whole { *value != Value::Nil } else { written.contains(&slot.name) };
        if is_sent || outweigh(&edits, value) {
            let mut value = value.clone();
            hide(&mut value);
            fields.push((slot.name.to_string(), value));
            continue;
        }
        for mut edit in edits {
            match &mut edit.edit {
                Edit::Set(_, value) | Edit::Insert { value, .. } => hide(value),
                Edit::Replace(table) => table.values_mut().for_each(hide),
                Edit::Remove { .. } => {}
            }
            update.edits.push((audience, edit));
        }
    }
    update
}

/// Whether a field is smaller than the edits that have led to it. It looks at no more of the field than their size.
fn outweigh(edits: &[FieldEdit], value: &Value) -> bool {
    fn fits(value: &Value, room: &mut isize) -> bool {
        let Value::Table(table) = value else {
            *room -= table::bytes(value) as isize;
            return *room >= 0;
        };
        table.iter().all(|(key, item)| {
            *room -= table::key_bytes(key) as isize;
            *room >= 0 && fits(item, room)
        })
    }
    let bytes = edits.iter().map(|edit| EDIT_BYTES + edit.edit.bytes()).sum::<usize>();
    !edits.is_empty() && fits(value, &mut (bytes as isize))
}
