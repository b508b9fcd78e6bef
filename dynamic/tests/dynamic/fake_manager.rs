//! A stand-in for the manager and the rules: it places zones, stores records and resends requests.

use std::collections::BTreeMap;
use std::sync::Arc;

use dee_admin_protocol::cluster::NodeReport;
use dee_cluster_protocol::message::{
    BodyMessage, SceneryChange, ToDynamic, ToManager, ZoneContents, ZoneLoad, ZoneMap,
};
use dee_cluster_protocol::record::{Action, BodyRecord, Event, Request, Save, Scenery};
use dee_geometry::terrain::{Brush, Land};
use dee_model::catalog::Catalog;
use dee_model::ids::{EntityId, Term, WorldId, ZoneId};
use dee_model::terrain::{PatchEdit, PatchId};

struct Stored {
    record: BodyRecord,
    owner: Option<usize>,
    handled: u64,
    requested: u64,
    unapplied: Vec<Request>,
}

#[derive(Default)]
pub(crate) struct FakeManager {
    pub(crate) catalog: Catalog,
    pub(crate) map: BTreeMap<ZoneId, usize>,
    pub(crate) outgoing: Vec<(usize, ToDynamic)>,
    /// Every event handled, in order.
    pub(crate) events: Vec<(EntityId, Event)>,
    pub(crate) saves: usize,
    pub(crate) reports: Vec<NodeReport>,
    pub(crate) quiet: Vec<ZoneId>,
    pub(crate) workload: BTreeMap<usize, Vec<ZoneLoad>>,
    /// Zones that are not opened however much they are needed.
    pub(crate) withheld: Vec<ZoneId>,
    land: BTreeMap<PatchId, Arc<PatchEdit>>,
    nodes: usize,
    term: Term,
    entities: u64,
    store: BTreeMap<EntityId, Stored>,
}

impl FakeManager {
    pub(crate) fn new(catalog: Catalog, nodes: usize) -> Self {
        Self { catalog, nodes, ..Self::default() }
    }

    pub(crate) fn broadcast(&mut self, message: &ToDynamic) {
        self.outgoing.extend((0..self.nodes).map(|node| (node, message.clone())));
    }

    pub(crate) fn forget_cluster(&mut self) {
        self.map.clear();
        self.store.values_mut().for_each(|stored| stored.owner = None);
    }

    pub(crate) fn call_roll(&mut self) {
        self.term.0 += 1;
        self.broadcast(&ToDynamic::Roll(self.term, Arc::new(self.catalog.clone())));
        for entity in self.store.keys().copied().collect::<Vec<_>>() {
            self.load_if_wanted(entity);
        }
    }

    pub(crate) fn record(&self, entity: EntityId) -> &BodyRecord {
        &self.store[&entity].record
    }

    pub(crate) fn events_of(&self, entity: EntityId) -> Vec<&Event> {
        self.events.iter().filter(|(of, _)| *of == entity).map(|(_, event)| event).collect()
    }

    /// The main world's land, with its edits.
    pub(crate) fn land(&self) -> Land {
        let mut land = Land::of(&self.catalog.worlds[&WorldId::MAIN]).expect("it has terrain");
        self.land.iter().for_each(|(patch, edit)| land.apply(*patch, edit.clone()));
        land
    }

    pub(crate) fn sculpt(&mut self, brush: &Brush) {
        let edits = self.land().sculpt(brush);
        self.land.extend(edits.clone());
        self.broadcast(&ToDynamic::Scenery(SceneryChange::Land(WorldId::MAIN, edits)));
    }

    /// Moves a stored rider to where its carrier was last saved.
    fn move_to_carrier(&mut self, entity: EntityId) {
        let carrier = self.record(entity).mount.as_ref().and_then(|mount| self.store.get(&mount.carrier));
        if let Some(BodyRecord { world, pose, .. }) = carrier.map(|carrier| carrier.record.clone()) {
            let record = &mut self.store.get_mut(&entity).expect("it is stored").record;
            (record.world, record.pose) = (world, pose);
        }
    }

    fn zone_of(&self, record: &BodyRecord) -> ZoneId {
        self.catalog.world(record.world).expect("it is declared").zone_at(record.pose.position)
    }

    fn is_scenery(&self, record: &BodyRecord) -> bool {
        self.catalog.types[&record.entity_type].is_scenery()
    }

    pub(crate) fn open(&mut self, zones: impl IntoIterator<Item = ZoneId>) {
        for zone in zones {
            if !self.map.contains_key(&zone) && !self.withheld.contains(&zone) {
                let (x, z) = (zone.x.rem_euclid(2) as usize, zone.z.rem_euclid(2) as usize);
                self.place(zone, Some(if self.nodes == 4 { x + 2 * z } else { (x + z) % self.nodes }));
            }
        }
    }

    /// Gives a zone to a node, or unloads it.
    pub(crate) fn place(&mut self, zone: ZoneId, node: Option<usize>) {
        let zones = vec![(zone, node.map(|node| dee_model::ids::NodeId(node as u64)))];
        self.broadcast(&ToDynamic::Zones(ZoneMap { whole: false, zones }));
        let Some(node) = node else {
            self.map.remove(&zone);
            return;
        };
        self.map.insert(zone, node);
        let world = self.catalog.world(zone.world).expect("it is declared");
        let block = world.zone_bounds(zone).grown(world.zone_size);
        let (mut scenery, mut bodies) = (Vec::new(), Vec::new());
        for Stored { record, owner, .. } in
            self.store.values().filter(|stored| stored.record.world == zone.world)
        {
            if self.is_scenery(record) {
                let overlaps = self.catalog.types[&record.entity_type].bounds(&record.pose).overlaps(&block);
                scenery.extend((overlaps && record.arrival.is_none()).then(|| copy_of(record)));
            }
            bodies.extend((owner.is_none() && self.zone_of(record) == zone).then_some(record.entity));
        }
        bodies.retain(|entity| !self.is_scenery(self.record(*entity)) || self.is_wanted(*entity));
        let records = bodies.iter().map(|entity| self.check_out(*entity, node)).collect();
        let near = self.land.iter().filter(|(patch, _)| patch.bounds().overlaps(&block));
        let land = near.map(|(patch, edit)| (*patch, edit.clone())).collect();
        let contents = ZoneContents { zone, scenery, bodies: records, land };
        self.outgoing.push((node, ToDynamic::ZoneContents(contents)));
        bodies.into_iter().for_each(|entity| self.resend(entity));
    }

    fn check_out(&mut self, entity: EntityId, node: usize) -> BodyRecord {
        let stored = self.store.get_mut(&entity).expect("it is stored");
        (stored.owner, stored.record.epoch) = (Some(node), stored.record.epoch.loaded_in(self.term));
        stored.record.clone()
    }

    fn is_wanted(&self, entity: EntityId) -> bool {
        let Stored { record, unapplied, .. } = &self.store[&entity];
        !unapplied.is_empty() || record.arrival.is_some() || !(record.asleep || self.is_scenery(record))
    }

    fn load_if_wanted(&mut self, entity: EntityId) {
        if self.store[&entity].owner.is_some() || !self.is_wanted(entity) {
            return;
        }
        self.move_to_carrier(entity);
        let zone = self.zone_of(self.record(entity));
        let Some(&node) = self.map.get(&zone) else { return self.open([zone]) };
        let record = self.check_out(entity, node);
        self.outgoing.push((node, ToDynamic::Load(vec![record])));
        self.resend(entity);
    }

    fn mail(&mut self, node: usize, entity: EntityId, mail: impl IntoIterator<Item = BodyMessage>) {
        self.outgoing
            .push((node, ToDynamic::BodyMessages(mail.into_iter().map(|mail| (entity, mail)).collect())));
    }

    fn resend(&mut self, entity: EntityId) {
        let Stored { owner, unapplied, .. } = &self.store[&entity];
        self.mail(
            owner.expect("it is loaded"),
            entity,
            unapplied.clone().into_iter().map(BodyMessage::Request),
        );
    }

    pub(crate) fn add(&mut self, mut record: BodyRecord) -> EntityId {
        self.entities += 1;
        let entity = EntityId(self.entities);
        record.entity = entity;
        if self.is_scenery(&record) && record.arrival.is_none() {
            self.broadcast(&ToDynamic::Scenery(SceneryChange::Put(copy_of(&record))));
        }
        self.store
            .insert(entity, Stored { record, owner: None, handled: 0, requested: 0, unapplied: Vec::new() });
        self.load_if_wanted(entity);
        entity
    }

    pub(crate) fn destroy(&mut self, entity: EntityId) {
        let stored = self.store.remove(&entity).expect("it exists");
        if self.is_scenery(&stored.record) {
            self.broadcast(&ToDynamic::Scenery(SceneryChange::Remove(entity)));
        }
        if let Some(owner) = stored.owner {
            self.mail(owner, entity, [BodyMessage::Drop(None)]);
        }
    }

    /// Sends a request that awaits an answer, and gives its number.
    pub(crate) fn request(&mut self, entity: EntityId, action: Action) -> u64 {
        let stored = self.store.get_mut(&entity).expect("it exists");
        stored.requested += 1;
        let request = Request { number: stored.requested, action, answer: true };
        stored.unapplied.push(request.clone());
        let number = request.number;
        match stored.owner {
            Some(owner) => self.mail(owner, entity, [BodyMessage::Request(request)]),
            None => self.load_if_wanted(entity),
        }
        number
    }

    pub(crate) fn receive(&mut self, from: usize, message: ToManager) {
        match message {
            ToManager::Need(zones) => self.open(zones),
            ToManager::Saves(_, saves) => saves.into_iter().for_each(|save| self.save(from, save)),
            ToManager::Quiet(zones) => self.quiet.extend(zones),
            ToManager::Workload(loads) => drop(self.workload.insert(from, loads)),
            ToManager::StatusReport(_, report) => self.reports.push(report),
            _ => {}
        }
    }

    fn save(&mut self, from: usize, Save { record, released }: Save) {
        self.saves += 1;
        let entity = record.entity;
        let Some(stored) = self.store.get_mut(&entity) else {
            return self.mail(from, entity, [BodyMessage::Drop(None)]);
        };
        if record.epoch < stored.record.epoch {
            return;
        }
        self.events.extend(record.events_after(stored.handled).iter().map(|event| (entity, event.clone())));
        stored.handled = stored.handled.max(record.last_event);
        stored.unapplied.retain(|request| request.number > record.applied);
        let (moved, handled) = (record.epoch > stored.record.epoch, stored.handled);
        (stored.owner, stored.record) = ((!released).then_some(from), record.clone());
        if released && self.is_scenery(&record) {
            self.broadcast(&ToDynamic::Scenery(SceneryChange::Put(copy_of(&record))));
        } else if !released && !record.events.is_empty() {
            self.mail(from, entity, [BodyMessage::Acknowledge(handled)]);
        }
        if released {
            self.move_to_carrier(entity);
        }
        if moved && !released {
            self.resend(entity);
        } else if released
            && (!self.store[&entity].unapplied.is_empty() || (record.mount.is_some() && !record.asleep))
        {
            self.load_if_wanted(entity);
        }
    }
}

fn copy_of(record: &BodyRecord) -> Scenery {
    let BodyRecord { entity, entity_type, epoch, world, pose, .. } = *record;
    Scenery { entity, entity_type, epoch, world, pose, overrides: record.overrides.clone() }
}
