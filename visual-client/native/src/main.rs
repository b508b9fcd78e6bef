//! The 3D client for a desktop. A replica runs on its own thread, `dee-presentation` decides what each frame shows,
//! and Bevy draws it.

mod asset_loader;
mod exports;
mod gamepads;
mod graphics;
mod hardware;
mod host;
mod options;
mod present;
mod render;
mod schedule;
mod screenshot;
mod settings_file;
mod shutdown;
mod sound;
mod stats;
mod ui;
mod window;
mod worker;

use std::process::ExitCode;

use anyhow::{Result, ensure};
use bevy::prelude::*;
use clap::Parser;
use dee_presentation::input::InputEvent;
use dee_presentation::quality::Quality;
use dee_presentation::quality_choice::QualityPolicy;
use dee_presentation::settings::Settings;
use dee_presentation::{Config, Presentation};

use crate::host::Presenter;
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
    let settings = if options.screenshot.is_some() {
        app.add_plugins(screenshot::plugin);
        Settings::default()
    } else {
        settings_file::start(app.add_plugins((window::plugin, gamepads::plugin)))
    };
    app.insert_resource(Presenter(presentation(&options, settings)));
    ui::start(&mut app, &options)?;
    let exit = app
        .insert_resource(options)
        .insert_resource(shutdown.clone())
        .configure_sets(
            Update,
            (FrameStage::Input, FrameStage::Present, FrameStage::Draw, stats::End).chain(),
        )
        .add_plugins((hardware::plugin, asset_loader::plugin, present::plugin, render::plugin, ui::plugin))
        .add_plugins((exports::plugin, shutdown::plugin))
        .run();
    ensure!(exit.is_success(), "the renderer stopped; run with RUST_LOG=info to see why");
    shutdown.outcome()
}

fn presentation(options: &Options, settings: Settings) -> Presentation {
    let forced = options.quality.or(options.screenshot.is_some().then_some(Quality::High));
    let mut presentation = Presentation::new(Config {
        settings,
        camera: options.camera(),
        quality: QualityPolicy { forced, ..default() },
        overlay: options.overlay,
        can_quit: true,
    });
    presentation
        .set_system_locale(&options.locale.clone().or_else(sys_locale::get_locale).unwrap_or_default());
    presentation.handle(InputEvent::Resized(UVec2::from(options.size).as_vec2()));
    presentation
}
