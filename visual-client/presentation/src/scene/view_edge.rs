//! Over terrain no fog hides the end of the view, so entities grow and shrink there in place of popping.

use dee_model::ids::TypeId;
use dee_model::space::Vector;

use crate::frame::{Body, Frame};

/// How long an entity takes to grow or to shrink.
pub(super) const GROWTH_S: f32 = 0.4;
/// The share of the view distance at which the edge begins. Nearer than that, things come and go by the rules.
const EDGE_SHARE: f64 = 0.8;

#[derive(Clone, Copy)]
pub(super) struct ViewEdge<'a> {
    /// The middle of the view, and how far from it the edge begins.
    ring: Option<(Vector, f64)>,
    /// The types that something else stands in for beyond the view.
    scattered: &'a [TypeId],
}

impl<'a> ViewEdge<'a> {
    pub(super) fn new(frame: &Frame, scattered: &'a [TypeId]) -> Self {
        let world = frame.world.as_ref().filter(|_| frame.land.is_some());
        let ring =
            frame.avatar.zip(world).map(|(it, world)| (it.pose.position, world.view_distance * EDGE_SHARE));
        Self { ring, scattered }
    }

    pub(super) fn holds(&self, body: &Body) -> bool {
        let is_out = |(centre, edge_m): (Vector, f64)| (body.pose.position - centre).norm() > edge_m;
        self.ring.is_some_and(is_out) && !body.is_extra() && !self.scattered.contains(&body.entity_type)
    }
}
