//! Draws the presentation's draw list with Bevy. Nothing about what is shown is decided here.

mod camera;
mod images;
mod instances;
mod lights;
mod meshes;
mod outdoors;
mod sprites;
mod surface;
mod uploads;

use bevy::prelude::*;
use dee_presentation::quality::Quality;

pub(crate) use self::images::convert as image_of;
pub(crate) use self::uploads::{GpuPreparer, Uploader};
use crate::host::Presenter;
use crate::schedule::FrameStage;

pub(crate) fn plugin(app: &mut App) {
    let on_new_quality = (camera::follow_quality, lights::follow_quality).run_if(has_new_quality);
    let drawing = (
        on_new_quality,
        camera::update,
        (lights::update_environment, lights::update_point_lights),
        (instances::apply_changes, (instances::pose_joints, instances::set_morph_weights)).chain(),
        sprites::draw,
    );
    app.init_resource::<uploads::Uploads>()
        .init_resource::<instances::InstanceEntities>()
        .add_plugins((surface::plugin, outdoors::plugin))
        .add_systems(Startup, (camera::spawn, lights::spawn))
        .add_systems(Update, drawing.in_set(FrameStage::Draw));
}

fn has_new_quality(presenter: Res<Presenter>, mut last: Local<Option<Quality>>) -> bool {
    last.replace(presenter.quality()) != Some(presenter.quality())
}

fn linear(color: Vec3) -> Color {
    LinearRgba::from_vec3(color).into()
}
