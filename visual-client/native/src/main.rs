//! The 3D client. A replica runs on its own thread, and each frame draws what it knows.

mod asset_cache;
mod bindings;
mod camera;
mod edit;
mod environment;
mod frame;
mod graphics;
mod highlight;
mod input;
mod memory;
mod meshes;
mod models;
mod options;
mod overlay;
mod quality;
mod quality_choice;
mod scene;
mod schedule;
mod screenshot;
mod settings;
mod shutdown;
mod sound;
mod stats;
mod surface;
mod textures;
mod theme;
mod ui;

use std::process::ExitCode;

use anyhow::{Result, ensure};
use bevy::prelude::*;
use clap::Parser;

use crate::options::Options;
use crate::schedule::FrameStage;
use crate::shutdown::Shutdown;

fn main() -> ExitCode {
    match play(Options::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

fn play(options: Options) -> Result<()> {
    let shutdown = Shutdown::on_signal()?;
    let mut app = graphics::start(&options)?;
    sound::start(&mut app, options.record_sound.as_deref(), options.screenshot.is_none())?;
    if options.stats {
        app.add_plugins(stats::plugin);
    }
    if options.screenshot.is_some() {
        app.init_resource::<settings::Settings>().add_plugins(screenshot::plugin);
    } else {
        app.add_plugins((settings::plugin, input::gamepads::plugin));
    }
    ui::start(&mut app, &options)?;
    let exit = app
        .insert_resource(options)
        .insert_resource(shutdown.clone())
        .configure_sets(
            Update,
            (FrameStage::Input, FrameStage::Camera, FrameStage::Point, FrameStage::Draw, stats::End).chain(),
        )
        .add_plugins((quality_choice::plugin, shutdown::plugin, frame::plugin, input::plugin, camera::plugin))
        .add_plugins((environment::plugin, surface::plugin, models::plugin, scene::plugin, overlay::plugin))
        .add_plugins((edit::plugin, ui::plugin))
        .run();
    ensure!(exit.is_success(), "the renderer stopped; run with RUST_LOG=info to see why");
    shutdown.outcome()
}
