//! A client without graphics: its session, its view of the world and the prediction of its own avatar.
//!
//! Nothing here uses a socket, file, thread, clock or source of randomness, so the 3D client, bots and the simulator
//! all run the same [`Replica`] and [`Dialer`]. `dee-connection` runs them on a real machine.

mod clock;
mod collision;
mod corrections;
mod decoder;
mod dialer;
mod downloads;
mod events;
mod fetcher;
mod gateway_move;
mod input_stream;
mod landscape;
mod mover;
mod personal;
mod poses;
mod prediction;
mod pushing;
mod replica;
mod scene;
mod session;
mod track;
mod view;

pub use clock::INTERPOLATION_DELAY;
pub use corrections::Corrections;
pub use decoder::{DecodeError, decode};
pub use dialer::{ConnectionState, Dialer, Disconnect, Transmit, TransportEvent};
pub use downloads::{DownloadError, Progress};
pub use events::{Chat, Event};
pub use fetcher::CacheRequest;
pub use gateway_move::{GatewayMove, MoveStep};
pub use personal::Personal;
pub use replica::{Detail, Replica};
pub use session::MAX_WAITING_VERBS;
pub use view::Entity;
