//! The scenes, and the places where they are played.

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
    /// A thousand one-metre crates fall in a heap.
    WidePour,
    /// A ball rolls across.
    RollingBall,
    /// A chain swings to and fro.
    Chain,
    /// A sleeping stack's zones are moved, drained, unloaded and loaded.
    Sleeper,
}

impl Scene {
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
