//! The manager: cluster membership, zone placement, and the routing of each entity's reliable channel.
//!
//! It stores nothing. A new manager rebuilds its state by asking the other nodes. [`Manager`] passes each message to
//! the part that handles it.

mod balance;
mod cluster_view;
mod forwarded;
mod lost_nodes;
mod manager;
mod membership;
mod placement;
mod regions;
mod reply;
mod roll_call;
mod routing;
mod shutdown;
mod status_polls;
mod zone_moves;

pub use self::manager::{Manager, ManagerSettings};
pub use self::placement::PlacementPolicy;
