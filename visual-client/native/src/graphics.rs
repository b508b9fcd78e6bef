//! Starts the renderer, in a window or without one.

use std::panic::{self, AssertUnwindSafe};
use std::time::Duration;

use anyhow::{Result, bail};
use bevy::app::{PanicHandlerPlugin, ScheduleRunnerPlugin, TerminalCtrlCHandlerPlugin};
use bevy::ecs::schedule::{ScheduleLabel, SingleThreadedExecutor};
use bevy::log::{BoxedFmtLayer, Level, LogPlugin, tracing_subscriber};
use bevy::prelude::*;
use bevy::render::RenderPlugin;
use bevy::ui_widgets::EditableTextInputPlugin;
use bevy::window::ExitCondition;
use bevy::winit::WinitPlugin;

use crate::options::Options;

/// An app with Bevy's own plugins, ready for ours.
pub(crate) fn start(options: &Options) -> Result<App> {
    let mut app = App::new();
    // Bevy reports a missing display or driver by panicking, at length.
    let hook = panic::take_hook();
    panic::set_hook(Box::new(|_| {}));
    let outcome = panic::catch_unwind(AssertUnwindSafe(|| add_bevy(&mut app, options)));
    panic::set_hook(hook);
    let Err(cause) = outcome else { return Ok(app) };
    match cause.downcast_ref::<String>().map_or("no reason given", String::as_str) {
        cause if cause.contains("event loop") => bail!(
            "there is no display to open a window on; run this on a desktop, or pass --screenshot FILE, which needs none"
        ),
        cause if cause.contains("GPU") => bail!(
            "there is no graphics driver; install your GPU's Vulkan driver, or mesa-vulkan-drivers to draw without a GPU"
        ),
        cause => bail!("the renderer could not start: {cause}"),
    }
}

/// What is logged is mostly for a designer, who has no use for times, modules or colours.
fn plain_log(_: &mut App) -> Option<BoxedFmtLayer> {
    let layer = tracing_subscriber::fmt::layer().with_writer(std::io::stderr);
    Some(Box::new(layer.without_time().with_target(false).with_ansi(false)))
}

fn add_bevy(app: &mut App, options: &Options) {
    let plugins = DefaultPlugins
        .set(LogPlugin {
            level: Level::ERROR,
            filter: "wgpu_hal=off,dee_client=warn".to_owned(),
            fmt_layer: plain_log,
            ..default()
        })
        // It reads the messages of a picking plugin that this build leaves out.
        .disable::<EditableTextInputPlugin>()
        .disable::<PanicHandlerPlugin>()
        .disable::<TerminalCtrlCHandlerPlugin>();
    if options.screenshot.is_some() {
        let window =
            WindowPlugin { primary_window: None, exit_condition: ExitCondition::DontExit, ..default() };
        // So that no frame leaves out something whose shader is still being built.
        let render = RenderPlugin { synchronous_pipeline_compilation: true, ..default() };
        app.add_plugins(plugins.set(window).set(render).disable::<WinitPlugin>());
        app.add_plugins(ScheduleRunnerPlugin::run_loop(Duration::from_millis(30)));
    } else {
        let window = Window { title: "DEE".to_owned(), resolution: options.size.into(), ..default() };
        app.add_plugins(plugins.set(WindowPlugin { primary_window: Some(window), ..default() }));
    }
    // Each of the client's systems is so brief that handing it to another thread would take longer.
    for label in [PreUpdate.intern(), Update.intern()] {
        app.edit_schedule(label, |schedule| _ = schedule.set_executor(SingleThreadedExecutor::new()));
    }
}
