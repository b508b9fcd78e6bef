//! A drawable that nothing is happening to sleeps, and is passed over until something would change its picture.

use dee_model::ids::{EntityId, TypeId};
use dee_model::space::Pose;

use super::culling::{Culling, Size};
use crate::frame::Body;
use crate::highlight::Highlight;

/// All that is needed to tell whether a drawable must wake. It is kept apart, so that the drawable is not read.
pub(super) struct Sleep {
    entity_type: TypeId,
    pose: Pose,
    revision: u64,
    size: Size,
    is_hidden: bool,
}

/// What wakes drawables in one frame, besides changes to their bodies.
pub(super) struct Waking<'a> {
    pub(super) wakes_all: bool,
    pub(super) culling: Culling,
    pub(super) highlight: &'a Highlight,
}

impl Sleep {
    pub(super) fn new(body: &Body, size: Size, is_hidden: bool) -> Self {
        Self { entity_type: body.entity_type, pose: body.pose, revision: body.revision, size, is_hidden }
    }

    pub(super) fn is_unchanged(&self, body: &Body) -> bool {
        self.entity_type == body.entity_type && self.revision == body.revision && self.pose == body.pose
    }

    pub(super) fn is_ended(&self, id: EntityId, waking: &Waking) -> bool {
        waking.wakes_all
            || waking.highlight.is_lit(id)
            || waking.culling.hides(&self.pose.position, self.size) != self.is_hidden
    }
}
