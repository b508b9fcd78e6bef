//! Scenery, which has no owner: it is copied to the node of every open zone that it is near.

use dee_cluster_protocol::message::{SceneryChange, ToManager};
use dee_cluster_protocol::record::Scenery;
use dee_model::catalog::BodyKind;
use dee_model::ids::{EntityId, WorldId, ZoneId};
use dee_model::space::Bounds;

use super::zones::Zones;
use crate::spatial::{BoundsIndex, IndexEntries};
use crate::state::{State, StoredRecord};
use crate::transaction::{Journal, Transactions};

/// The space that a piece of scenery takes.
type Extent = Option<(WorldId, Bounds)>;

#[derive(Default)]
pub(super) struct SceneryIndex(BoundsIndex);

impl SceneryIndex {
    /// All the scenery that overlaps a zone's block.
    pub(super) fn near(&self, state: &State, zone: ZoneId) -> Vec<Scenery> {
        let Some(world) = state.schema().catalog.world(zone.world) else { return Vec::new() };
        let near = self.0.overlapping(zone.world, world.zone_bounds(zone).grown(world.zone_size));
        near.into_iter().filter_map(|id| state.entities.body(id)).map(|body| copy(&body.record)).collect()
    }

    pub(super) fn overlapping(&self, world: WorldId, bounds: Bounds) -> Vec<EntityId> {
        self.0.overlapping(world, bounds)
    }

    /// Indexes a body as its record and its type now are, and tells the nodes near it.
    pub(super) fn update(&mut self, tx: &mut Transactions, zones: &mut Zones, id: EntityId) {
        let (old, new) = self.index(&mut tx.state.borrow_mut(), id, false);
        announce(&tx.state.borrow(), &mut tx.journal, zones, id, (old, new));
    }

    pub(super) fn remove(
        &mut self,
        tx: &mut Transactions,
        zones: &mut Zones,
        id: EntityId,
        mut index_entries: IndexEntries,
    ) {
        if let Some(cell) = index_entries.replace_scenery(None) {
            let old = Some((cell.square.world, self.0.remove(id, cell)));
            announce(&tx.state.borrow(), &mut tx.journal, zones, id, (old, None));
        }
    }

    /// Indexes a body, and gives its extent as scenery before and after.
    pub(super) fn index(&mut self, state: &mut State, id: EntityId, in_bulk: bool) -> (Extent, Extent) {
        let catalog = state.schema().catalog.clone();
        let lifted = state.is_withdrawn(id);
        // Until a zone has approved its move, it keeps its old entry, if it has one.
        let Some(body) = state.entities.body_mut(id).filter(|body| lifted || body.record.arrival.is_none())
        else {
            return (None, None);
        };
        let (record, index) = (&body.record, &mut self.0);
        let old =
            body.index_entries.replace_scenery(None).map(|cell| (cell.square.world, index.remove(id, cell)));
        let scenery = catalog.types.get(&record.entity_type).filter(|it| it.is_scenery() && !lifted);
        let new = scenery.map(|entity_type| (record.world, entity_type.bounds(&record.pose)));
        body.index_entries
            .replace_scenery(new.map(|(world, bounds)| index.insert(id, world, bounds, in_bulk)));
        (old, new)
    }

    pub(super) fn finish_bulk_insert(&mut self) {
        self.0.finish_bulk_insert();
    }
}

fn copy(record: &StoredRecord) -> Scenery {
    let StoredRecord { entity, entity_type, epoch, world, pose, .. } = *record;
    Scenery { entity, entity_type, epoch, world, pose, overrides: record.overrides.clone() }
}

fn announce(
    state: &State,
    journal: &mut Journal,
    zones: &mut Zones,
    id: EntityId,
    (old, new): (Extent, Extent),
) {
    let open_near = |extent| {
        corners(state, extent).map_or_else(Vec::new, |(first, last)| zones.open_between(first, last))
    };
    let near = open_near(new);
    let mut left = open_near(old);
    left.retain(|zone| near.binary_search(zone).is_err());
    if !left.is_empty() {
        zones.tell_manager(journal, ToManager::Scenery(left, SceneryChange::Remove(id)));
    }
    let put = state.entities.body(id).filter(|_| !near.is_empty()).map(|body| copy(&body.record));
    if let Some(scenery) = put {
        zones.tell_manager(journal, ToManager::Scenery(near, SceneryChange::Put(scenery)));
    }
    let dynamic = |id| state.entities.blueprint(id)?.declared.entity_type.dynamic.as_ref().map(|it| it.kind);
    if old != new {
        let senses = dynamic(id) == Some(BodyKind::Sensor);
        want_touched_zones(state, zones, old);
        want_touched_zones(state, zones, new.filter(|_| senses));
    }
}

/// The first and last zones within one zone of an extent.
fn corners(state: &State, extent: Extent) -> Option<(ZoneId, ZoneId)> {
    let (world, bounds) = extent?;
    let world = state.schema().catalog.world(world)?;
    Some((world.zone_at(bounds.min).offset(-1, -1), world.zone_at(bounds.max).offset(1, 1)))
}

/// Asks for the zones of stored bodies that touch an extent, since they may now fall, enter or leave.
fn want_touched_zones(state: &State, zones: &mut Zones, extent: Extent) {
    const TOUCHING_M: f64 = 0.1;
    let (Some((first, last)), Some((_, bounds))) = (corners(state, extent), extent) else { return };

    let touches = |id| {
        let record = &state.entities.body(id)?.record;
        Some(
            state
                .schema()
                .catalog
                .types
                .get(&record.entity_type)?
                .bounds(&record.pose)
                .overlaps(&bounds.grown(TOUCHING_M)),
        )
    };
    zones.want_where(first, last, |id| touches(id) == Some(true));
}
