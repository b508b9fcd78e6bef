//! Finds a running world by its data folder or its manager's address, proves a role to it, and sends it admin
//! requests. The `dee` command and the benchmarks share it.

mod access;
mod data_folder;
mod environment;
pub mod keys;
mod operator;
mod reload;
mod transports;
mod world_args;

pub use self::access::{Access, RETRY_DELAY};
pub use self::data_folder::{DataFolder, FolderLock};
pub use self::environment::{clear_settings, player_name, user_name};
pub use self::operator::{Operator, fingerprint};
pub use self::reload::{reload_request, source_of};
pub use self::transports::TransportKind;
pub use self::world_args::{DEFAULT_PLAY_ADDRESS, NotHostAndPort, WorldArgs, host_and_port};
