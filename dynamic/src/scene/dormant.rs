//! Where the dormant bodies are, so that whatever comes near can wake them.

use dee_geometry::Grid;
use dee_model::ids::EntityId;
use dee_model::space::Bounds;

use crate::body::Body;

#[derive(Default)]
pub(crate) struct DormantGrid(Grid<EntityId>);

impl DormantGrid {
    #[inline]
    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Visits every dormant body that overlaps `bounds`, and some that are only near.
    #[inline]
    pub(crate) fn visit(&self, bounds: &Bounds, visit: impl FnMut(EntityId)) {
        self.0.visit(bounds, visit);
    }

    pub(super) fn insert(&mut self, body: &mut Body) {
        // What a vehicle stands on is under its wheels, well clear of its shape.
        let bounds = body.vehicle.as_ref().map_or(body.bounds, |it| it.vehicle.bounds(&body.record.pose));
        self.0.insert(body.record.entity, &bounds);
        body.dormant = Some(Box::new(bounds));
    }

    pub(super) fn remove(&mut self, body: &mut Body) {
        if let Some(bounds) = body.dormant.take() {
            self.0.remove(body.record.entity, &bounds);
        }
    }
}
