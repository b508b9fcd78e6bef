//! The presets for how hard the renderer works, and the choice of one for the hardware.

use bevy::light::cluster::GlobalClusterSettings;
use bevy::prelude::*;
use bevy::render::renderer::RenderAdapterInfo;
use clap::ValueEnum;
use serde::{Deserialize, Serialize};
use wgpu_types::DeviceType;

use crate::options::Options;
use crate::settings::Settings;

/// The preset in force.
#[derive(Resource, ValueEnum, Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Quality {
    /// Plain shading and no shadows, for drawing without a GPU
    Lowest,
    /// Plain shading, jagged edges, and shadows only nearby
    Low,
    /// Full materials, smooth edges, and shadows in the middle distance
    Medium,
    /// Full materials, smooth edges, and soft shadows as far as can be seen
    High,
}

/// What a preset allows.
pub(crate) struct Budget {
    /// The number of shadow maps, how far they reach in metres, and the side of each in pixels.
    pub(crate) shadows: Option<(usize, f32, usize)>,
    /// The nearest so many models move their limbs. The rest stand in their idle pose.
    pub(crate) animated: usize,
    /// The nearest so many lights shine.
    pub(crate) lights: usize,
    pub(crate) particles: usize,
    /// Scenery is hidden when its reach is less than this share of its distance.
    pub(crate) least_size: f32,
}

impl Quality {
    pub(crate) fn budget(self) -> Budget {
        let (shadows, animated, lights, particles, least_size) = match self {
            Self::Lowest => (None, 16, 3, 150, 0.05),
            Self::Low => (Some((1, 28.0, 1024)), 32, 6, 400, 0.02),
            Self::Medium => (Some((2, 45.0, 2048)), 64, 16, 1000, 0.008),
            Self::High => (Some((3, 70.0, 2048)), 128, 32, 2000, 0.004),
        };
        Budget { shadows, animated, lights, particles, least_size }
    }

    /// Whether surfaces are all matte, which costs a small part of full materials.
    pub(crate) fn is_plain(self) -> bool {
        self <= Self::Low
    }

    fn for_hardware(device: DeviceType) -> Self {
        match device {
            DeviceType::Cpu => Self::Lowest,
            DeviceType::VirtualGpu | DeviceType::Other => Self::Low,
            DeviceType::IntegratedGpu => Self::Medium,
            DeviceType::DiscreteGpu => Self::High,
        }
    }
}

/// What draws the frames.
#[derive(Resource, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Renderer {
    Gpu,
    Software,
}

/// Settles [`Renderer`] and [`Quality`] before anything that depends on them is made.
pub(crate) fn plugin(app: &mut App) {
    app.add_systems(PreStartup, choose).add_systems(PreUpdate, follow_settings);
}

fn choose(
    mut commands: Commands,
    options: Res<Options>,
    settings: Res<Settings>,
    adapter: Res<RenderAdapterInfo>,
    mut clusters: ResMut<GlobalClusterSettings>,
) {
    let device = adapter.device_type;
    commands.insert_resource(if device == DeviceType::Cpu { Renderer::Software } else { Renderer::Gpu });
    let unhurried = options.screenshot.is_some().then_some(Quality::High);
    let chosen = options.quality.or(unhurried).or(settings.quality);
    commands.insert_resource(chosen.unwrap_or(Quality::for_hardware(device)));
    // There are too few lights for sorting them on the GPU to pay.
    clusters.gpu_clustering = None;
}

/// A choice made while playing overrides the command line's.
fn follow_settings(
    settings: Res<Settings>,
    adapter: Res<RenderAdapterInfo>,
    mut quality: ResMut<Quality>,
    mut last: Local<Option<Option<Quality>>>,
) {
    if last.replace(settings.quality).is_some_and(|last| last != settings.quality) {
        quality.set_if_neq(settings.quality.unwrap_or(Quality::for_hardware(adapter.device_type)));
    }
}
