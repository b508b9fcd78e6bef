//! The world manager, in its two halves. The [`Manager`] places zones and routes each entity's reliable
//! channel to its body; a [`Gateway`] holds clients and decides what each of them hears.

mod gateway;
mod manager;

pub use gateway::{ClientOutput, CreatureEvent, Gateway, Seen, Sight};
pub use manager::{Dealing, Manager, ManagerSettings};
