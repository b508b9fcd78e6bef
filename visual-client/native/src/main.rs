//! The 3D client. A replica runs on its own thread, and each frame draws what it knows.

mod asset_cache;
mod bindings;
mod camera;
mod edit;
mod environment;
mod frame;
mod graphics;
mod input;
mod memory;
mod meshes;
mod models;
mod options;
mod overlay;
mod quality;
mod scene;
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

use anyhow::{Context, Result, ensure};
use bevy::prelude::*;
use clap::Parser;
use dee_connection::DiskCache;

use crate::options::Options;
use crate::shutdown::Ending;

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

/// The folder in which assets are kept from one run to the next.
fn open_cache() -> Result<DiskCache> {
    let folder = dee_connection::cache_folder().context("set HOME or XDG_CACHE_HOME")?;
    let folder = folder.join("assets");
    DiskCache::open(&folder)
        .with_context(|| format!("cannot keep assets in {}; set XDG_CACHE_HOME", folder.display()))
}

fn play(options: Options) -> Result<()> {
    let ending = Ending::on_signal()?;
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
        .insert_resource(ending.clone())
        .configure_sets(Update, (Stage::Input, Stage::Camera, Stage::Point, Stage::Draw, stats::End).chain())
        .add_plugins((quality::plugin, shutdown::plugin, frame::plugin, input::plugin, camera::plugin))
        .add_plugins((environment::plugin, surface::plugin, models::plugin, scene::plugin, overlay::plugin))
        .add_plugins((edit::plugin, ui::plugin))
        .run();
    ensure!(exit.is_success(), "the renderer stopped; run with RUST_LOG=info to see why");
    ending.outcome()
}
