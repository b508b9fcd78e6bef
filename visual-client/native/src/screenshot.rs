//! Draws one picture of the world into a file, with no window, and ends.

use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use bevy::camera::RenderTarget;
use bevy::prelude::*;
use bevy::render::render_resource::TextureFormat;
use bevy::render::view::screenshot::{Screenshot, ScreenshotCaptured};
use dee_replica::ConnectionState;

use crate::host::Presenter;
use crate::options::Options;
use crate::shutdown::Shutdown;

/// The view arrives nearest first, so the picture waits for a while after the avatar has appeared.
const SETTLE: Duration = Duration::from_millis(1200);
/// Frames drawn before the one that is kept. Without a GPU each takes seconds, so none is drawn until then.
const WARM_UP_FRAMES: u32 = 1;
const MAX_WAIT_FOR_AVATAR: Duration = Duration::from_secs(60);
/// After this, models that have not come are pictured as their placeholders.
const MAX_WAIT_FOR_MODELS: Duration = Duration::from_secs(60);
/// Models are given their bones in the frames after they have come.
const READY_FRAMES: u32 = 3;

#[derive(Resource)]
struct ScreenshotTarget(Handle<Image>);

#[derive(Default)]
struct Progress {
    appeared: Option<Duration>,
    /// For how many frames in a row nothing has been loading.
    ready: u32,
    frames: u32,
}

pub(crate) fn plugin(app: &mut App) {
    app.add_systems(PostStartup, render_to_image).add_systems(Update, take_when_settled);
}

fn render_to_image(
    mut commands: Commands,
    options: Res<Options>,
    mut camera: Single<(Entity, &mut Camera)>,
    mut images: ResMut<Assets<Image>>,
) {
    let (width, height) = options.size;
    let target = images.add(Image::new_target_texture(width, height, TextureFormat::Rgba8UnormSrgb, None));
    camera.1.is_active = false;
    commands.entity(camera.0).insert(RenderTarget::Image(target.clone().into()));
    commands.insert_resource(ScreenshotTarget(target));
}

fn take_when_settled(
    mut commands: Commands,
    presenter: Res<Presenter>,
    target: Res<ScreenshotTarget>,
    time: Res<Time<Real>>,
    shutdown: Res<Shutdown>,
    mut camera: Single<&mut Camera>,
    mut progress: Local<Progress>,
) {
    let frame = presenter.frame();
    if let ConnectionState::Ended(reason) = &frame.connection {
        return shutdown.end(Err(anyhow!("disconnected before the screenshot was taken: {reason}")));
    }
    if frame.avatar.is_none() {
        if time.elapsed() > MAX_WAIT_FOR_AVATAR {
            shutdown.end(Err(anyhow!("the avatar has not appeared after a minute; see `dee status`")));
        }
        return;
    }
    let appeared = *progress.appeared.get_or_insert(time.elapsed());
    let is_ready = presenter.is_loaded() || time.elapsed() > appeared + MAX_WAIT_FOR_MODELS;
    progress.ready = if is_ready { progress.ready + 1 } else { 0 };
    if progress.frames == 0 && (time.elapsed() < appeared + SETTLE || progress.ready < READY_FRAMES) {
        return;
    }
    camera.is_active = progress.frames <= WARM_UP_FRAMES;
    if progress.frames == WARM_UP_FRAMES {
        commands.spawn(Screenshot::image(target.0.clone())).observe(on_captured);
    }
    progress.frames += 1;
}

fn on_captured(captured: On<ScreenshotCaptured>, options: Res<Options>, shutdown: Res<Shutdown>) {
    if let Some(path) = &options.screenshot {
        shutdown.end(save(captured.image.clone(), path));
    }
}

fn save(image: Image, path: &Path) -> Result<()> {
    let picture = image.try_into_dynamic()?.to_rgb8();
    picture.save(path).with_context(|| format!("cannot write {}", path.display()))
}
