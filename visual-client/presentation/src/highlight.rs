//! Which entities are drawn lit up or differently dressed. The interface and edit mode set these, and the scene reads
//! them.

use dee_model::ids::EntityId;
use dee_model::look::Look;
use dee_model::space::Vector;

/// The id of edit mode's preview of a placement. No entity has it.
pub const PREVIEW: EntityId = EntityId(u64::MAX);

#[derive(Default)]
pub struct Highlight {
    /// The entity that is lit up, because a click or the interact key would open its menu, or has.
    pub pointed: Option<EntityId>,
    /// The entity that a click or the delete key would take in edit mode.
    pub edit_target: Option<EntityId>,
    /// A look that is laid over the avatar's own, on this screen only.
    pub look_preview: Option<Look>,
    /// The centre and the radius of a ring that is drawn on the ground, to show what edit mode's brush would change.
    pub ring: Option<(Vector, f64)>,
}

impl Highlight {
    pub fn is_lit(&self, id: EntityId) -> bool {
        id == PREVIEW || Some(id) == self.edit_target.or(self.pointed)
    }
}
