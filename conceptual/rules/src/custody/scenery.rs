//! Scenery, which has no owner: it is copied to the node of every open zone that it is near.

use dee_cluster_protocol::message::{Mail, SceneryChange, ToManager};
use dee_cluster_protocol::record::{BodyRecord, Scenery};
use dee_model::catalog::Kind;
use dee_model::ids::{EntityId, WorldId, ZoneId};
use dee_model::space::Bounds;

use crate::Conceptual;

/// The space that a piece of scenery takes.
type Extent = Option<(WorldId, Bounds)>;

fn copy(record: &BodyRecord) -> Scenery {
    let BodyRecord { entity, entity_type, epoch, world, pose, .. } = *record;
    Scenery { entity, entity_type, epoch, world, pose, overrides: record.overrides.clone() }
}

impl Conceptual {
    /// All the scenery that overlaps a zone's block.
    pub(super) fn scenery_near(&self, zone: ZoneId) -> Vec<Scenery> {
        let state = self.state.borrow();
        let Some(world) = state.schema.catalog.world(zone.world) else { return Vec::new() };
        let near =
            self.custody.scenery.overlapping(zone.world, world.zone_bounds(zone).grown(world.zone_size));
        near.into_iter().filter_map(|id| state.body(id)).map(|body| copy(&body.record)).collect()
    }

    /// Files a body as its record and its type now are, and tells the nodes near it.
    pub(crate) fn file_scenery(&mut self, id: EntityId) {
        let (old, new) = self.index_scenery(id);
        self.announce_scenery(id, old, new);
    }

    /// Files a body, and gives its extent as scenery before and after.
    pub(super) fn index_scenery(&mut self, id: EntityId) -> (Extent, Extent) {
        let mut state = self.state.borrow_mut();
        let catalog = state.schema.catalog.clone();
        let lifted = state.is_lifted(id);
        // Until a zone has approved its arrival, it is where it was, or nowhere.
        let Some(body) = state.body_mut(id).filter(|body| lifted || body.record.arrival.is_none()) else {
            return (None, None);
        };
        let (record, index) = (&body.record, &mut self.custody.scenery);
        let old = body.filing.scenery.take().map(|cell| (cell.square.world, index.remove(id, cell)));
        let scenery = catalog.types.get(&record.entity_type).filter(|it| it.is_scenery() && !lifted);
        let new = scenery.map(|entity_type| (record.world, entity_type.bounds(&record.pose)));
        body.filing.scenery =
            new.map(|(world, bounds)| index.insert(id, world, bounds, self.custody.restoring));
        (old, new)
    }

    pub(super) fn announce_scenery(&mut self, id: EntityId, old: Extent, new: Extent) {
        let near = self.open_zones_near(new);
        let mut left = self.open_zones_near(old);
        left.retain(|zone| near.binary_search(zone).is_err());
        if !left.is_empty() {
            self.tell_manager(ToManager::Scenery(left, SceneryChange::Remove(id)));
        }
        let put = self.state.borrow().body(id).filter(|_| !near.is_empty()).map(|body| copy(&body.record));
        if let Some(scenery) = put {
            self.tell_manager(ToManager::Scenery(near, SceneryChange::Put(scenery)));
        }
        let dynamic =
            |id| self.state.borrow().blueprint(id)?.declared.entity_type.dynamic.as_ref().map(|it| it.kind);
        if old != new {
            let senses = dynamic(id) == Some(Kind::Sensor);
            self.stir(old);
            self.stir(new.filter(|_| senses));
        }
    }

    /// The first and last zones within one zone of an extent.
    fn corners(&self, extent: Extent) -> Option<(ZoneId, ZoneId)> {
        let (state, (world, bounds)) = (self.state.borrow(), extent?);
        let world = state.schema.catalog.world(world)?;
        Some((world.zone_at(bounds.min).offset(-1, -1), world.zone_at(bounds.max).offset(1, 1)))
    }

    /// The open zones that have an extent in their blocks, in order.
    fn open_zones_near(&self, extent: Extent) -> Vec<ZoneId> {
        let Some((first, last)) = self.corners(extent) else { return Vec::new() };
        self.custody
            .open
            .range(first..=last)
            .filter(|zone| (first.z..=last.z).contains(&zone.z))
            .copied()
            .collect()
    }

    /// Asks for the zones of stored bodies that touch an extent, since they may now fall, enter or leave.
    fn stir(&mut self, extent: Extent) {
        const TOUCHING_M: f64 = 0.1;
        let (Some((first, last)), Some((_, bounds))) = (self.corners(extent), extent) else { return };
        let state = self.state.borrow();
        let touches = |id| {
            let record = &state.body(id)?.record;
            Some(
                state
                    .schema
                    .catalog
                    .types
                    .get(&record.entity_type)?
                    .bounds(&record.pose)
                    .overlaps(&bounds.grown(TOUCHING_M)),
            )
        };
        for zone in self.custody.parked.occupied(first, last) {
            if !self.custody.wanted.contains(&zone)
                && self.custody.parked.at(zone).any(|(id, ())| touches(id) == Some(true))
            {
                self.custody.want(zone);
            }
        }
    }

    /// Brings a body into line with a new shape or kind for its type.
    pub(crate) fn body_redefined(&mut self, id: EntityId) {
        if let Some(body) = self.state.borrow_mut().body_mut(id) {
            body.record.asleep = false;
        }
        self.custody.review(id);
        self.file_scenery(id);
    }

    pub(super) fn drop_copy(&mut self, record: &BodyRecord, any: bool) {
        self.custody.mail.push((record.entity, Mail::Drop((!any).then_some(record.epoch.term))));
    }
}
