//! Which gateways hear of which entities' visible fields and looks. Each hears once, however many players it has.

use std::collections::{BTreeMap, BTreeSet};
use std::mem;
use std::rc::Rc;
use std::sync::Arc;

use dee_accounts::NameMask;
use dee_cluster_protocol::message::{FieldUpdate, ToGateway};
use dee_compiler::See;
use dee_model::ids::{EntityId, NodeId};
use dee_model::look::VisualState;
use dee_model::value::Value;
use rustc_hash::FxHashSet;

use crate::state::State;
use crate::transaction::Journal;

/// The fields of an entity that have changed; none if a gateway needs them all.
type Changed = Option<Vec<Rc<str>>>;

#[derive(Default)]
struct Subscriber {
    /// Whether it is told the names of all entities, as brains are, and not only those of avatars.
    wants_all_names: bool,
    entities: FxHashSet<EntityId>,
    pending: BTreeMap<EntityId, Changed>,
    /// Entities whose [`VisualState`] has changed.
    visual_state: BTreeSet<EntityId>,
}

impl Subscriber {
    fn has_pending(&self) -> bool {
        !(self.pending.is_empty() && self.visual_state.is_empty())
    }
}

#[derive(Default)]
pub(crate) struct Subscriptions(BTreeMap<NodeId, Subscriber>);

impl Subscriptions {
    pub(crate) fn add_gateway(&mut self, gateway: NodeId, wants_all_names: bool) {
        self.0.insert(gateway, Subscriber { wants_all_names, ..Subscriber::default() });
    }

    pub(crate) fn remove_gateway(&mut self, gateway: NodeId) {
        self.0.remove(&gateway);
    }

    pub(crate) fn gateways(&self) -> impl Iterator<Item = NodeId> {
        self.0.keys().copied()
    }

    pub(crate) fn subscribe(&mut self, gateway: NodeId, entities: Vec<EntityId>) {
        let Some(subscriber) = self.0.get_mut(&gateway) else { return };
        subscriber.pending.extend(entities.iter().map(|id| (*id, None)));
        subscriber.entities.extend(entities);
    }

    pub(crate) fn unsubscribe(&mut self, gateway: NodeId, entities: &[EntityId]) {
        let Some(subscriber) = self.0.get_mut(&gateway) else { return };
        for id in entities {
            subscriber.entities.remove(id);
            subscriber.pending.remove(id);
            subscriber.visual_state.remove(id);
        }
    }

    /// Notes a change to one visible field of an entity, or to any.
    pub(crate) fn changed(&mut self, id: EntityId, field: Option<&Rc<str>>) {
        for subscriber in self.0.values_mut().filter(|subscriber| subscriber.entities.contains(&id)) {
            match (subscriber.pending.entry(id).or_insert(Some(Vec::new())), field) {
                (Some(fields), Some(field)) if !fields.contains(field) => fields.push(field.clone()),
                (changed, None) => *changed = None,
                _ => {}
            }
        }
    }

    pub(crate) fn outward_changed(&mut self, id: EntityId) {
        for subscriber in self.0.values_mut().filter(|subscriber| subscriber.entities.contains(&id)) {
            subscriber.visual_state.insert(id);
        }
    }

    /// Has all the fields of these entities sent again, to whoever hears of them.
    pub(crate) fn refresh(&mut self, affected: impl Fn(EntityId) -> bool) {
        for Subscriber { entities, pending, .. } in self.0.values_mut() {
            pending.extend(entities.iter().filter(|id| affected(**id)).map(|id| (*id, None)));
        }
    }

    pub(crate) fn has_pending(&self) -> bool {
        self.0.values().any(Subscriber::has_pending)
    }

    pub(crate) fn publish(&mut self, state: &State, journal: &mut Journal) {
        for (gateway, subscriber) in self.0.iter_mut().filter(|(_, it)| it.has_pending()) {
            let (pending, changed) =
                (mem::take(&mut subscriber.pending), mem::take(&mut subscriber.visual_state));
            // Whoever is sent all of an entity's fields is sent the rest too, if there is any.
            let whole = pending.iter().filter(|(id, fields)| fields.is_none() && !changed.contains(id));
            let whole = whole
                .map(|(id, _)| {
                    (
                        *id,
                        state.looks.visual_state(
                            &state.entities,
                            state.accounts(),
                            &state.timed_actions,
                            *id,
                            subscriber.wants_all_names,
                        ),
                    )
                })
                .filter(|(_, it)| *it != VisualState::default());
            let visual_state = whole.chain(changed.iter().map(|id| {
                (
                    *id,
                    state.looks.visual_state(
                        &state.entities,
                        state.accounts(),
                        &state.timed_actions,
                        *id,
                        subscriber.wants_all_names,
                    ),
                )
            }));
            let visual_state: Vec<_> =
                visual_state.map(|(id, visual_state)| (id, Arc::new(visual_state))).collect();
            if !visual_state.is_empty() {
                journal.send(*gateway, ToGateway::VisualState(visual_state));
            }
            if !pending.is_empty() {
                let updates = pending.iter().map(|(id, changed)| update(state, *id, changed)).collect();
                journal.send(*gateway, ToGateway::Fields(updates));
            }
        }
    }
}

/// An entity that has been destroyed has no fields, and a gateway that asks is told so.
fn update(state: &State, id: EntityId, changed: &Changed) -> FieldUpdate {
    let fields = |see| {
        let (Some(entity), Some(blueprint)) = (state.entities.get(id), state.entities.blueprint(id)) else {
            return Vec::new();
        };
        let visible = blueprint.slots.iter().filter(|slot| slot.field.see == see);
        let pending = visible.filter(|slot| match changed {
            Some(fields) => fields.contains(&slot.name),
            None => *entity.read(slot) != Value::Nil,
        });
        pending.map(|slot| (slot.name.to_string(), entity.read(slot).clone())).collect()
    };
    let owner = Some(id).filter(|id| state.entities.is_actor(*id));
    let private = if owner.is_some() { fields(See::Owner) } else { Vec::new() };
    let mut public = fields(See::All);
    if let Some((mask, blueprint)) =
        NameMask::new(state.accounts(), &[], None).zip(state.entities.blueprint(id))
    {
        let is_free = |name: &str| blueprint.slot(name).is_some_and(|slot| slot.field.one_of.is_none());
        public.iter_mut().filter(|(name, _)| is_free(name)).for_each(|(_, value)| mask.value(value, &[]));
    }
    FieldUpdate { entity: id, owner, whole: changed.is_none(), public, private, ..FieldUpdate::default() }
}
