//! A node's link to the manager, and what it remembers for the next manager.

use std::collections::BTreeSet;
use std::mem::take;

use dee_cluster_protocol::message::ToManager;
use dee_cluster_protocol::role::Outbox;
use dee_model::ids::{NodeId, ZoneId};

use crate::context::NodeContext;

#[derive(Default)]
pub(crate) struct ManagerLink {
    manager: Option<NodeId>,
    /// Whether the node has answered a roll call on its present link.
    enrolled: bool,
    drained: bool,
    /// The zones that are pinned to the node.
    pins: Vec<ZoneId>,
}

impl ManagerLink {
    pub(crate) fn is_enrolled(&self) -> bool {
        self.enrolled
    }

    pub(crate) fn enrol(&mut self) {
        self.enrolled = true;
    }

    pub(crate) fn set_drained(&mut self, drained: bool) {
        self.drained = drained;
    }

    pub(crate) fn set_pins(&mut self, zones: Vec<ZoneId>) {
        self.pins = zones;
    }

    /// A manager stores nothing, so a new one is told what the node holds.
    pub(crate) fn link_up(&mut self, cx: &NodeContext, manager: NodeId, out: &mut Outbox) {
        self.manager = Some(manager);
        let held = cx.zone_map.iter().filter(|(_, node)| **node == cx.me).map(|(zone, _)| *zone);
        out.send(manager, ToManager::Holding(held.collect::<BTreeSet<_>>().into_iter().collect()));
        if self.drained {
            out.send(manager, ToManager::Draining);
        }
        if !self.pins.is_empty() {
            out.send(manager, ToManager::Pinned(self.pins.clone()));
        }
    }

    /// False if `peer` was not the manager.
    pub(crate) fn link_down(&mut self, peer: NodeId) -> bool {
        let lost = self.manager.take_if(|manager| *manager == peer).is_some();
        self.enrolled &= !lost;
        lost
    }

    /// The message is dropped if there is no manager.
    pub(crate) fn send(&self, message: ToManager, out: &mut Outbox) {
        if let Some(manager) = self.manager {
            out.send(manager, message);
        }
    }

    /// Sends the saves and the requests for zones that tiles have queued.
    pub(crate) fn flush(&self, cx: &mut NodeContext, out: &mut Outbox) {
        let (saves, zones) = (take(&mut cx.saves), take(&mut cx.requested_zones));
        if !saves.is_empty() {
            self.send(ToManager::Saves(cx.term, saves), out);
        }
        if !zones.is_empty() {
            self.send(ToManager::Need(zones), out);
        }
    }
}
