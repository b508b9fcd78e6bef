//! Each entity's reliable channel, between the rules and whichever node has its body.

use std::collections::{BTreeMap, BTreeSet};

use dee_cluster_protocol::message::{
    BodyMessage, SceneryChange, ToConceptual, ToDynamic, ZoneContents, ZoneMap,
};
use dee_cluster_protocol::record::{BodyRecord, Save};
use dee_cluster_protocol::role::Outbox;
use dee_model::ids::{EntityId, Epoch, NodeId, Term, ZoneId};
use dee_model::time::Time;
use rustc_hash::FxHashMap;

use super::Manager;

/// Where each loaded body was last heard of, learned from the loads and saves that pass through.
#[derive(Debug, Default)]
pub(super) struct Directory(FxHashMap<EntityId, (Epoch, NodeId)>);

impl Directory {
    pub(super) fn forget(&mut self, node: NodeId) {
        self.0.retain(|_, (_, owner)| *owner != node);
    }

    fn loaded(&mut self, node: NodeId, records: &[BodyRecord]) {
        self.0.extend(records.iter().map(|record| (record.entity, (record.epoch, node))));
    }
}

impl Manager {
    pub(super) fn route_fill(&mut self, now: Time, fill: ZoneContents, out: &mut Outbox) {
        let before = self.placement.holder(fill.zone);
        let Some(node) = self.placement.filled(now, fill.zone) else {
            return self.send_back(fill.bodies, out);
        };
        if before != Some(node) {
            self.announce(&ZoneMap { whole: false, zones: vec![(fill.zone, Some(node))] }, out);
        }
        self.directory.loaded(node, &fill.bodies);
        out.send(node, ToDynamic::ZoneContents(fill));
    }

    pub(super) fn route_load(&mut self, zone: ZoneId, records: Vec<BodyRecord>, out: &mut Outbox) {
        let Some(node) = self.placement.holder(zone) else { return self.send_back(records, out) };
        self.directory.loaded(node, &records);
        out.send(node, ToDynamic::Load(records));
    }

    /// Releases bodies whose zone closed while they were on their way. The rules ask again if they still need it.
    fn send_back(&self, records: Vec<BodyRecord>, out: &mut Outbox) {
        if !records.is_empty() {
            let saves = records.into_iter().map(|record| Save { record, released: true }).collect();
            self.tell_rules(ToConceptual::Saves(self.term, saves), out);
        }
    }

    pub(super) fn route_scenery(&self, zones: &[ZoneId], change: &SceneryChange, out: &mut Outbox) {
        let nodes: BTreeSet<NodeId> = zones.iter().filter_map(|zone| self.placement.holder(*zone)).collect();
        nodes.into_iter().for_each(|node| out.send(node, ToDynamic::Scenery(change.clone())));
    }

    pub(super) fn route_mail(&mut self, mail: Vec<(EntityId, BodyMessage)>, out: &mut Outbox) {
        let mut bags: BTreeMap<NodeId, Vec<(EntityId, BodyMessage)>> = BTreeMap::new();
        for (entity, item) in mail {
            let Some(&(epoch, node)) = self.directory.0.get(&entity) else { continue };
            if matches!(item, BodyMessage::Drop(term) if term.is_none_or(|term| term == epoch.term)) {
                self.directory.0.remove(&entity);
            }
            bags.entry(node).or_default().push((entity, item));
        }
        bags.into_iter().for_each(|(node, bag)| out.send(node, ToDynamic::BodyMessages(bag)));
    }

    pub(super) fn route_saves(&mut self, node: NodeId, term: Term, saves: Vec<Save>, out: &mut Outbox) {
        let mut stale = Vec::new();
        for Save { record, released } in &saves {
            match self.directory.0.get(&record.entity) {
                // The rules' own "drop" would be routed to the later copy, so it is sent from here.
                Some((known, _)) if known.term > record.epoch.term => {
                    stale.push((record.entity, BodyMessage::Drop(Some(record.epoch.term))));
                }
                Some((known, _)) if *known > record.epoch => {}
                _ if *released => drop(self.directory.0.remove(&record.entity)),
                _ => drop(self.directory.0.insert(record.entity, (record.epoch, node))),
            }
        }
        if !stale.is_empty() {
            out.send(node, ToDynamic::BodyMessages(stale));
        }
        self.tell_rules(ToConceptual::Saves(term, saves), out);
    }
}
