//! What vehicles have hit in this tick. The two may have parted by its end, and it is still a contact.

use dee_model::ids::EntityId;
use rustc_hash::FxHashMap;

#[derive(Default)]
pub(crate) struct Impacts(FxHashMap<(EntityId, EntityId), f64>);

impl Impacts {
    pub(super) fn clear(&mut self) {
        self.0.clear();
    }

    pub(crate) fn note(&mut self, a: EntityId, b: EntityId, closing_m_s: f64) {
        self.0.entry((a.min(b), a.max(b))).or_insert(closing_m_s);
    }

    /// How fast two bodies were closing when they hit, if they did.
    pub(crate) fn closing_m_s(&self, a: EntityId, b: EntityId) -> Option<f64> {
        self.0.get(&(a.min(b), a.max(b))).copied()
    }
}
