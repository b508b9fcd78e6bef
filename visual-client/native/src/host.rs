//! The presentation and the connection, as resources.

use std::sync::Arc;

use bevy::prelude::*;
use dee_connection::Driver;
use dee_presentation::Presentation;

#[derive(Resource, Deref, DerefMut)]
pub(crate) struct Presenter(pub(crate) Presentation);

/// The connection to a world. The resource is there from joining one until leaving it.
#[derive(Resource, Deref)]
pub(crate) struct ActiveConnection(pub(crate) Arc<Driver>);
