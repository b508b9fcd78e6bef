//! A client without graphics: its session, its view of the world and the prediction of its own avatar.
//!
//! [`Replica`] has no socket or clock, so the 3D client, bots and the simulator all run the same one.

mod clock;
mod connection;
mod driver;
mod gateways;
mod prediction;
mod replica;
mod session;
mod solids;
mod track;
mod view;

pub use clock::INTERPOLATION_DELAY;
pub use connection::{Connection, JoinError, LinkState, Stopwatch};
pub use driver::Driver;
pub use gateways::{Gateways, Server};
pub use prediction::Corrections;
pub use replica::{Detail, Event, Replica};
pub use session::MAX_WAITING_VERBS;
pub use view::Entity;
