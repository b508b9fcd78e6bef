//! Checks that physics across a border between nodes is what it would be on one node.
//!
//! The scenes are those of the game in `content/benchmarks/borders`. They are played through an operator's
//! commands alone, so the same checks run in the simulator and against real processes.

mod evaluation;
mod recording;
mod scene;
mod testbed;

pub use self::evaluation::{Measurement, evaluate};
pub use self::recording::{Recording, record};
pub use self::scene::{Scene, Site};
pub use self::testbed::{Testbed, set_up};
