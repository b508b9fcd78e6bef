//! A client without graphics: its session, its view of the world and the prediction of its own avatar.
//!
//! [`Replica`] has no socket or clock, so the 3D client, bots and the simulator all run the same one.

mod actions;
mod clock;
mod collision;
mod dialer;
mod downloads;
mod events;
mod fetcher;
mod personal;
mod prediction;
mod pushing;
mod reading;
mod replica;
mod session;
mod track;
mod view;

pub use clock::INTERPOLATION_DELAY;
pub use dialer::ConnectionState;
pub use downloads::Progress;
pub use events::{Chat, Event};
pub use fetcher::CacheRequest;
pub use personal::Personal;
pub use prediction::Corrections;
pub use replica::{Detail, Replica};
pub use session::MAX_WAITING_VERBS;
pub use view::Entity;
