//! The 3D client. A replica runs on its own thread, and each frame draws what it knows.

mod camera;
mod controls;
mod ending;
mod environment;
mod figures;
mod frame;
mod graphics;
mod hud;
mod looks;
mod menu;
mod meshes;
mod options;
mod overlay;
mod pointing;
mod scene;
mod screenshot;
mod textures;
mod theme;
mod words;

use std::process::ExitCode;
use std::sync::Arc;

use anyhow::{Result, ensure};
use bevy::prelude::*;
use clap::Parser;
use dee_replica::Driver;

use crate::ending::Ending;
use crate::frame::Link;
use crate::options::Options;

/// The order of work within a frame.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Stage {
    Input,
    Camera,
    Point,
    Draw,
}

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
    let ending = Ending::on_signal()?;
    let mut app = graphics::start(&options)?;
    let driver = Arc::new(Driver::start(&options.name, options.gateways())?);
    if options.screenshot.is_some() {
        app.add_plugins(screenshot::plugin);
    }
    let exit = app
        .insert_resource(options)
        .insert_resource(ending.clone())
        .insert_resource(Link(driver.clone()))
        .configure_sets(Update, (Stage::Input, Stage::Camera, Stage::Point, Stage::Draw).chain())
        .add_plugins((graphics::plugin, ending::plugin, frame::plugin, controls::plugin, camera::plugin))
        .add_plugins((environment::plugin, looks::plugin, scene::plugin, figures::plugin, overlay::plugin))
        .add_plugins((theme::plugin, hud::plugin, pointing::plugin, menu::plugin))
        .run();
    driver.quit();
    ensure!(exit.is_success(), "the renderer stopped; run with RUST_LOG=info to see why");
    ending.outcome()
}
