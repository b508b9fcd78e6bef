//! Chooses the quality preset, from the command line, the settings or the hardware.

use bevy::light::cluster::GlobalClusterSettings;
use bevy::prelude::*;
use bevy::render::renderer::RenderAdapterInfo;
use wgpu_types::DeviceType;

use crate::options::Options;
use crate::quality::{Quality, Renderer};
use crate::settings::Settings;

/// Sets [`Renderer`] and [`Quality`] before anything that depends on them is made.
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
    let for_screenshot = options.screenshot.is_some().then_some(Quality::High);
    let chosen = options.quality.or(for_screenshot).or(settings.quality);
    commands.insert_resource(chosen.unwrap_or(for_hardware(device)));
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
        quality.set_if_neq(settings.quality.unwrap_or(for_hardware(adapter.device_type)));
    }
}

fn for_hardware(device: DeviceType) -> Quality {
    match device {
        DeviceType::Cpu => Quality::Lowest,
        DeviceType::VirtualGpu | DeviceType::Other => Quality::Low,
        DeviceType::IntegratedGpu => Quality::Medium,
        DeviceType::DiscreteGpu => Quality::High,
    }
}
