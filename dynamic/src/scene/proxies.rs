//! The kinematic proxies that characters and vehicles have in rapier, while rigid bodies could hit them.

use dee_geometry::{Category, SpatialIndex};
use dee_model::space::Vector;
use rustc_hash::FxHashMap;

use crate::body::{Body, BodyState, displacement_m};
use crate::physics::Physics;

/// A body has a proxy once a rigid body is this near, and until none is within twice this.
pub(crate) const PROXY_RANGE_M: f64 = 1.0;

/// The most characters in one half-metre cell that are kept in rapier in one tick. Characters can stand at one
/// point in any number, and these few stop a rigid body as well as all would.
const MAX_PROXIES_PER_CELL: u8 = 8;

/// How many characters in each cell have been kept in rapier in this tick.
#[derive(Default)]
pub(crate) struct Proxies(FxHashMap<[i64; 3], u8>);

impl Proxies {
    pub(crate) fn clear(&mut self) {
        self.0.clear();
    }

    /// Adds, moves or removes a body's proxy, which is to begin the next step of rapier in `state`.
    pub(super) fn update(
        &mut self,
        body: &mut Body,
        state: &BodyState,
        index: &SpatialIndex,
        physics: &mut Physics,
    ) {
        let range = if body.handle.is_some() { 2.0 * PROXY_RANGE_M } else { PROXY_RANGE_M };
        let mut wanted = false;
        index.visit(&body.bounds.grown(range), &[Category::Mobile], |_, _| wanted = true);
        if !(wanted && self.admit(state.pose.position)) {
            return body.handle.take().into_iter().for_each(|handle| physics.remove(handle));
        }
        let state = BodyState { pose: body.def.shape_pose(&state.pose), ..*state };
        let handle =
            *body.handle.get_or_insert_with(|| physics.insert(body.record.entity, &body.def, &state.pose));
        let present = physics.state(handle);
        let rates = (present.velocity - state.velocity).norm() + (present.spin - state.spin).norm();
        if displacement_m(&present.pose, &state.pose, body.def.solid.reach_m()) + rates > 1e-4 {
            physics.write(handle, &state, false);
        }
    }

    /// Gives a sleeping body a proxy where it is.
    pub(super) fn add(&mut self, body: &mut Body, physics: &mut Physics) {
        if body.handle.is_none() && self.admit(body.position()) {
            body.handle = Some(physics.insert(body.record.entity, &body.def, &body.record.pose));
        }
    }

    /// Counts one more, if there is room for it.
    fn admit(&mut self, position: Vector) -> bool {
        let count = self.0.entry(position.map(|metres| (metres * 2.0) as i64).into()).or_default();
        *count = count.saturating_add(1);
        *count <= MAX_PROXIES_PER_CELL
    }
}
