//! Limits how many characters at one spot have a kinematic proxy in rapier.

use dee_model::space::Vector;
use rustc_hash::FxHashMap;

/// The most characters in one half-metre cell that are kept in rapier in one tick. Characters can stand at one
/// point in any number, and these few stop a rigid body as well as all would.
const MAX_PROXIES_PER_CELL: u8 = 8;

/// How many characters in each cell have been kept in rapier in this tick.
#[derive(Default)]
pub(crate) struct ProxyDensity(FxHashMap<[i64; 3], u8>);

impl ProxyDensity {
    pub(crate) fn clear(&mut self) {
        self.0.clear();
    }

    /// Counts one more, if there is room for it.
    pub(crate) fn admit(&mut self, position: Vector) -> bool {
        let count = self.0.entry(position.map(|metres| (metres * 2.0) as i64).into()).or_default();
        *count = count.saturating_add(1);
        *count <= MAX_PROXIES_PER_CELL
    }
}
