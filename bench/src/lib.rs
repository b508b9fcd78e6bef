//! The scenarios of `dee bench`. Each runs real processes over real sockets, and returns its figures by name.
//!
//! A world is started by running the current executable with `run`, so the caller must be `dee`.

mod bank;
mod bodies;
mod borders;
mod cluster;
mod crowd;
mod game;
mod idle;
mod overload;
mod playing;
mod reload;
mod report;
mod rules;
mod scale;
mod tellers;
mod vehicles;
mod workshop;
mod world;

pub use self::bodies::bodies;
pub use self::borders::borders;
pub use self::cluster::cluster;
pub use self::crowd::{crowd, crowd_on_hills, huddle, screens};
pub use self::game::game;
pub use self::idle::idle;
pub use self::overload::overload;
pub use self::playing::CrowdOptions;
pub use self::reload::reload;
pub use self::report::progress;
pub use self::rules::rules;
pub use self::scale::scale;
pub use self::vehicles::vehicles;
pub use self::workshop::workshop;
