//! The state of edit mode.

use bevy::prelude::*;
use dee_model::ids::EntityId;
use dee_model::space::Vector;

use super::placement::Placement;
use crate::frame::Body;

#[derive(Resource, Default)]
pub(super) struct Editor {
    /// The number of the request to begin, until it is answered.
    pub(super) beginning: Option<u64>,
    /// Whether the designer has asked for an export that has yet to come. No other is written.
    pub(super) exporting: bool,
    pub(super) held: Option<Placement>,
    /// An index into `SNAPS`.
    pub(super) snap: usize,
    /// The point under the cursor, which way the surface there faces, and what it is part of.
    pub(super) under: Option<(Vector, Vector, Option<Body>)>,
    /// The outcome of the last export.
    pub(super) notice: String,
}

impl Editor {
    /// What a click or the delete key would take.
    pub(super) fn target(&self) -> Option<EntityId> {
        self.held.as_ref().map_or(self.under?.2.map(|body| body.id), |held| held.entity)
    }
}
