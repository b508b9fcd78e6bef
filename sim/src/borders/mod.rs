//! Checks that physics across a border between nodes is what it would be on one node.
//!
//! The scenes are those of the game in `content/benchmarks/borders`. They are played through an operator's
//! commands alone, so the same checks run in the simulator and against real processes.

mod evaluation;
mod recording;
mod testbed;

pub use self::evaluation::{Measurement, evaluate};
pub use self::recording::{Recording, record};
pub use self::testbed::{Testbed, set_up};

/// Something that is played out across a border.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Scene {
    /// Two balls of unequal mass collide.
    Balls,
    /// Ten crates stand on each other.
    Stack,
    /// Fifty-five crates stand in a pyramid.
    Pyramid,
    /// A thousand half-metre boxes fall in a heap.
    Pour,
    /// A thousand metre crates do.
    WidePour,
    /// A ball rolls across.
    RollingBall,
    /// A chain swings to and fro.
    Chain,
    /// A sleeping stack's zones are moved, drained, unloaded and loaded.
    Sleeper,
}

impl Scene {
    /// Every scene.
    pub const ALL: [Self; 8] = [
        Self::Balls,
        Self::Stack,
        Self::Pyramid,
        Self::Pour,
        Self::WidePour,
        Self::RollingBall,
        Self::Chain,
        Self::Sleeper,
    ];

    /// Its name in commands and reports.
    pub fn name(self) -> &'static str {
        match self {
            Self::Balls => "balls",
            Self::Stack => "stack",
            Self::Pyramid => "pyramid",
            Self::Pour => "pour",
            Self::WidePour => "wide_pour",
            Self::RollingBall => "rolling_ball",
            Self::Chain => "chain",
            Self::Sleeper => "sleeper",
        }
    }

    /// Whether it is judged against a run on one node, rather than by itself.
    pub fn needs_reference(self) -> bool {
        !matches!(self, Self::Pour | Self::WidePour | Self::Sleeper)
    }
}

/// Where a scene is played.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Site {
    /// Between two zones.
    Border,
    /// Where four zones meet.
    Corner,
}

impl Site {
    /// Its name in reports.
    pub fn name(self) -> &'static str {
        match self {
            Self::Border => "border",
            Self::Corner => "corner",
        }
    }

    /// How many nodes it takes for each of its zones to have its own.
    pub fn nodes(self) -> usize {
        match self {
            Self::Border => 2,
            Self::Corner => 4,
        }
    }
}
