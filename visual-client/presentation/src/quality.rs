//! The presets for how hard the renderer works.

use serde::{Deserialize, Serialize};

/// The preset in force.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Quality {
    /// Plain shading and no shadows, for drawing without a GPU.
    Lowest,
    /// Plain shading, jagged edges, and shadows only nearby.
    Low,
    /// Full materials, smooth edges, and shadows in the middle distance.
    Medium,
    /// Full materials, smooth edges, and soft shadows as far as can be seen.
    High,
}

/// What a preset allows.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Budget {
    /// The number of shadow maps, how far they reach in metres, and the side of each in pixels.
    pub shadows: Option<(usize, f32, usize)>,
    /// How many of the nearest models are animated. The rest stand in their idle pose.
    pub animated: usize,
    /// How many of the nearest lights are on.
    pub lights: usize,
    pub particles: usize,
    /// Scenery is hidden when its reach is less than this share of its distance.
    pub least_size: f32,
    /// How many cells a chunk of land has along a side, which is even. The land is exact for twice as many metres.
    pub land_cells: i32,
    /// For how many of its cells each way a scatter is drawn as models, if that is beyond the view distance.
    pub model_cells: f64,
    /// How many drops of rain or snow fall round the camera.
    pub drops: usize,
}

impl Quality {
    pub const ALL: [Self; 4] = [Self::Lowest, Self::Low, Self::Medium, Self::High];

    /// As it is written in settings and options.
    pub fn name(self) -> &'static str {
        match self {
            Self::Lowest => "lowest",
            Self::Low => "low",
            Self::Medium => "medium",
            Self::High => "high",
        }
    }

    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|quality| quality.name() == name)
    }

    pub fn budget(self) -> Budget {
        let (shadows, animated, lights, particles, least_size) = match self {
            Self::Lowest => (None, 16, 3, 150, 0.05),
            Self::Low => (Some((1, 28.0, 1024)), 32, 6, 400, 0.02),
            Self::Medium => (Some((2, 45.0, 2048)), 64, 16, 1000, 0.008),
            Self::High => (Some((3, 70.0, 2048)), 128, 32, 2000, 0.004),
        };
        let (land_cells, model_cells, drops) = match self {
            Self::Lowest => (16, 8.0, 700),
            Self::Low => (26, 12.0, 1200),
            Self::Medium => (32, 20.0, 2000),
            Self::High => (40, 30.0, 3000),
        };
        Budget { shadows, animated, lights, particles, least_size, land_cells, model_cells, drops }
    }

    /// Whether surfaces are all matte, which costs a small part of full materials.
    pub fn is_plain(self) -> bool {
        self <= Self::Low
    }
}
