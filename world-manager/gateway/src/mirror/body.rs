//! One body in the mirror: what zones and rules have said of it, and what a client is told of it.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::sync::Arc;

use bytes::Bytes;
use dee_client_protocol::message::{ShownEntity, ToClient};
use dee_cluster_protocol::message::{AppearedBody, FieldUpdate};
use dee_model::catalog::Setting;
use dee_model::ids::{EntityId, Epoch, NodeId, TypeId, WorldId};
use dee_model::look::VisualState;
use dee_model::motion::{Motion, PackedMotion};
use dee_model::mount::Mount;
use dee_model::value::Value;
use dee_model::wire;
use smallvec::SmallVec;

use crate::slot::{BodySlot, ClientSlot};

/// Only the mirror changes one: it lends none mutably.
#[derive(Debug)]
pub(crate) struct Body {
    pub(crate) slot: BodySlot,
    pub(crate) entity: EntityId,
    pub(crate) entity_type: TypeId,
    pub(crate) epoch: Epoch,
    pub(crate) world: WorldId,
    pub(crate) overrides: Vec<Setting>,
    pub(crate) mount: Option<Box<Mount>>,
    pub(crate) motion: Motion,
    /// Unique among all the motions that the mirror has had.
    pub(crate) motion_number: u32,
    /// The furthest that its shape reaches.
    pub(super) reach_m: f64,
    /// The world whose grid has it.
    pub(super) grid_world: WorldId,
    /// The nodes that offer it: its owner, or any number for scenery. None while a handoff is awaited.
    pub(super) offers: SmallVec<[NodeId; 2]>,
    /// The clients that have been shown it.
    pub(super) viewers: Vec<ClientSlot>,
    pub(super) visual_state: Option<Arc<VisualState>>,
    /// Whether `visual_state` is from before its last subscription. If there is none now, the rules just send nothing.
    pub(super) outward_stale: bool,
    fields: Option<Box<Fields>>,
    /// What anyone but its owner is sent when shown it, until something in that changes.
    show_message: OnceCell<Bytes>,
    packed: OnceCell<PackedMotion>,
}

#[derive(Debug, Default)]
struct Fields {
    owner: Option<EntityId>,
    public: BTreeMap<String, Value>,
    private: BTreeMap<String, Value>,
}

impl Body {
    pub(super) fn new(slot: BodySlot, node: NodeId, appearance: AppearedBody) -> Self {
        let AppearedBody { entity, entity_type, epoch, world, overrides, motion, mount } = appearance;
        Self {
            slot,
            entity,
            entity_type,
            epoch,
            world,
            overrides,
            mount,
            motion,
            motion_number: 0,
            reach_m: 0.0,
            grid_world: world,
            offers: SmallVec::from_slice(&[node]),
            viewers: Vec::new(),
            visual_state: None,
            outward_stale: false,
            fields: None,
            show_message: OnceCell::new(),
            packed: OnceCell::new(),
        }
    }

    /// The node that simulates it, or one of those that have it if it is scenery.
    pub(crate) fn owner(&self) -> Option<NodeId> {
        self.offers.first().copied()
    }

    pub(crate) fn viewers(&self) -> &[ClientSlot] {
        &self.viewers
    }

    pub(crate) fn visual_state(&self) -> Option<&VisualState> {
        self.visual_state.as_deref()
    }

    pub(crate) fn is_outward_stale(&self) -> bool {
        self.outward_stale
    }

    /// Whether the rules have answered its subscription.
    pub(super) fn has_fields(&self) -> bool {
        self.fields.is_some()
    }

    fn is_owned_by(&self, avatar: Option<EntityId>) -> bool {
        avatar.is_some() && self.fields.as_ref().is_some_and(|fields| fields.owner == avatar)
    }

    /// The sets of fields that this avatar's client may see.
    pub(crate) fn visible_fields(
        &self,
        avatar: Option<EntityId>,
    ) -> impl Iterator<Item = &BTreeMap<String, Value>> {
        let sets = self.fields.iter().flat_map(|fields| [&fields.public, &fields.private]);
        sets.take(if self.is_owned_by(avatar) { 2 } else { 1 })
    }

    pub(crate) fn fields_for(&self, avatar: Option<EntityId>) -> Vec<(String, Value)> {
        self.visible_fields(avatar).flatten().map(|(name, value)| (name.clone(), value.clone())).collect()
    }

    /// Takes a change to fields. Says whether viewers need all of them again; nothing if it cannot be used.
    pub(super) fn set_fields(&mut self, update: &FieldUpdate) -> Option<bool> {
        if !update.whole && self.fields.is_none() {
            return None;
        }
        self.show_message.take();
        let fields = self.fields.get_or_insert_default();
        let whole = update.whole || fields.owner != update.owner;
        fields.owner = update.owner;
        for (kept, changes) in [(&mut fields.public, &update.public), (&mut fields.private, &update.private)]
        {
            if update.whole {
                kept.clear();
            }
            for (name, value) in changes {
                match value {
                    Value::Nil => kept.remove(name),
                    _ => kept.insert(name.clone(), value.clone()),
                };
            }
        }
        Some(whole)
    }

    pub(super) fn set_motion(&mut self, motion: Motion, number: u32) {
        self.show_message.take();
        self.packed.take();
        (self.motion, self.motion_number) = (motion, number);
    }

    pub(crate) fn packed(&self) -> &PackedMotion {
        self.packed.get_or_init(|| self.motion.packed())
    }

    pub(super) fn set_outward(&mut self, visual_state: Arc<VisualState>) {
        self.show_message.take();
        self.outward_stale = false;
        self.visual_state =
            Some(visual_state).filter(|visual_state| **visual_state != VisualState::default());
    }

    /// The encoded [`ToClient::Show`] for this avatar's client.
    pub(crate) fn show_message(&self, avatar: EntityId) -> Bytes {
        let encode = |avatar| {
            wire::encode(&ToClient::Show(ShownEntity {
                entity: self.entity,
                entity_type: self.entity_type,
                overrides: self.overrides.clone(),
                motion: self.motion,
                fields: self.fields_for(avatar),
                visual_state: self.visual_state.clone(),
                mount: self.mount.clone(),
            }))
        };
        match Some(avatar) {
            owner if self.is_owned_by(owner) => encode(owner),
            _ => self.show_message.get_or_init(|| encode(None)).clone(),
        }
    }

    pub(super) fn remove_viewer(&mut self, client: ClientSlot) {
        if let Some(index) = self.viewers.iter().position(|viewer| *viewer == client) {
            self.viewers.swap_remove(index);
        }
    }
}
