//! Which entities are drawn lit up or recoloured. The interface, edit mode and the overlay set these, and the scene
//! reads them.

use bevy::platform::collections::HashMap;
use bevy::prelude::*;
use dee_model::ids::EntityId;

/// The id of edit mode's preview of a placement. No entity has it.
pub(crate) const PREVIEW: EntityId = EntityId(u64::MAX);

/// The entity that is lit up, because a click or the interact key would open its menu, or has.
#[derive(Resource, Default)]
pub(crate) struct Pointed(pub(crate) Option<EntityId>);

/// The entity that a click or the delete key would take in edit mode.
#[derive(Resource, Default)]
pub(crate) struct EditTarget(pub(crate) Option<EntityId>);

/// The colours that the overlay gives bodies in place of their own.
#[derive(Resource, Default, Deref)]
pub(crate) struct Tints(pub(crate) HashMap<EntityId, [u8; 4]>);
