//! Tells the presentation what kind of GPU there is, which is known only once the renderer has started.

use bevy::prelude::*;
use bevy::render::renderer::RenderAdapterInfo;
use dee_presentation::quality_choice::Hardware;
use wgpu_types::DeviceType;

use crate::host::Presenter;

pub(crate) fn plugin(app: &mut App) {
    app.add_systems(PreStartup, detect);
}

fn detect(adapter: Res<RenderAdapterInfo>, mut presenter: ResMut<Presenter>) {
    presenter.set_hardware(match adapter.device_type {
        DeviceType::Cpu => Hardware::Software,
        DeviceType::VirtualGpu | DeviceType::Other => Hardware::Modest,
        DeviceType::IntegratedGpu => Hardware::Integrated,
        DeviceType::DiscreteGpu => Hardware::Discrete,
    });
}
