//! One body in the mirror: what zones and rules have said of it, and what a client is told of it.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::sync::Arc;

use bytes::Bytes;
use dee_client_protocol::message::{ShownEntity, ToClient};
use dee_client_protocol::snapshot::SharedMotion;
use dee_cluster_protocol::message::{AppearedBody, FieldUpdate};
use dee_model::catalog::Setting;
use dee_model::ids::{EntityId, Epoch, NodeId, TypeId, WorldId};
use dee_model::look::VisualState;
use dee_model::motion::Motion;
use dee_model::mount::Mount;
use dee_model::value::Value;
use dee_model::wire;
use smallvec::SmallVec;

use super::fields::{Clearance, Fields, Viewer};
use super::viewers::Viewers;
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
    pub(super) viewers: Viewers,
    pub(super) visual_state: Option<Arc<VisualState>>,
    /// Whether `visual_state` is from before its last subscription. If there is none now, the rules just send nothing.
    pub(super) outward_stale: bool,
    fields: Option<Box<Fields>>,
    /// What a viewer with no clearance is sent when shown it, until something in that changes.
    show_message: OnceCell<Bytes>,
    packed: OnceCell<Box<SharedMotion>>,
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
            viewers: Viewers::default(),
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

    pub(crate) fn viewers(&self) -> impl Iterator<Item = ClientSlot> {
        self.viewers.clients()
    }

    pub(crate) fn has_viewers(&self) -> bool {
        !self.viewers.is_empty()
    }

    /// Whether any viewer may go without some of its motions.
    pub(crate) fn has_tiers(&self) -> bool {
        self.viewers.has_tiers()
    }

    pub(crate) fn visual_state(&self) -> Option<&VisualState> {
        self.visual_state.as_deref()
    }

    pub(crate) fn is_outward_stale(&self) -> bool {
        self.outward_stale
    }

    /// Whether the rules have answered its subscription.
    pub(crate) fn has_fields(&self) -> bool {
        self.fields.is_some()
    }

    pub(crate) fn clearance(&self, viewer: Viewer<'_>) -> Clearance {
        self.fields.as_ref().map(|fields| fields.clearance(self.entity, viewer)).unwrap_or_default()
    }

    pub(crate) fn visible_fields(
        &self,
        clearance: Clearance,
    ) -> impl Iterator<Item = &BTreeMap<String, Value>> {
        self.fields.iter().flat_map(move |fields| fields.visible(clearance))
    }

    pub(crate) fn fields_for(&self, clearance: Clearance) -> Vec<(String, Value)> {
        self.visible_fields(clearance).flatten().map(|(name, value)| (name.clone(), value.clone())).collect()
    }

    /// Takes a change to fields. Says whether viewers need all of them again; nothing if it cannot be used.
    pub(super) fn set_fields(&mut self, update: &FieldUpdate) -> Option<bool> {
        if !update.whole && self.fields.is_none() {
            return None;
        }
        self.show_message.take();
        Some(self.fields.get_or_insert_default().apply(update))
    }

    pub(super) fn set_motion(&mut self, motion: Motion, number: u32) {
        self.show_message.take();
        self.packed.take();
        self.viewers.motion_changed();
        (self.motion, self.motion_number) = (motion, number);
    }

    pub(crate) fn packed(&self) -> &SharedMotion {
        self.packed.get_or_init(|| SharedMotion::new(&self.motion).into())
    }

    pub(super) fn set_outward(&mut self, visual_state: Arc<VisualState>) {
        self.show_message.take();
        self.outward_stale = false;
        self.visual_state =
            Some(visual_state).filter(|visual_state| **visual_state != VisualState::default());
    }

    /// The encoded [`ToClient::Show`] for this viewer.
    pub(crate) fn show_message(&self, viewer: Viewer<'_>) -> Bytes {
        let encode = |clearance| {
            wire::encode(&ToClient::Show(ShownEntity {
                entity: self.entity,
                entity_type: self.entity_type,
                overrides: self.overrides.clone(),
                motion: self.motion,
                fields: self.fields_for(clearance),
                visual_state: self.visual_state.clone(),
                mount: self.mount.clone(),
            }))
        };
        match self.clearance(viewer) {
            none if none == Clearance::default() => self.show_message.get_or_init(|| encode(none)).clone(),
            clearance => encode(clearance),
        }
    }
}
