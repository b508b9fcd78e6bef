//! The one camera, with its fog and the settings that each quality gives it.

use bevy::core_pipeline::tonemapping::Tonemapping;
use bevy::light::ShadowFilteringMethod;
use bevy::light::cluster::{ClusterConfig, GlobalClusterSettings};
use bevy::prelude::*;
use dee_presentation::draw_list::Fog;
use dee_presentation::quality::Quality;

use super::linear;
use crate::host::Presenter;

const FAR_M: f32 = 1e5;

pub(super) fn spawn(mut commands: Commands, mut clusters: ResMut<GlobalClusterSettings>) {
    // There are too few lights for sorting them on the GPU to pay.
    clusters.gpu_clustering = None;
    commands.spawn((Camera3d::default(), Tonemapping::None, DistanceFog::default(), IsDefaultUiCamera));
}

pub(super) fn follow_quality(
    mut commands: Commands,
    presenter: Res<Presenter>,
    camera: Single<Entity, With<Camera>>,
) {
    commands.entity(*camera).insert(match presenter.quality() {
        Quality::High => (Msaa::Sample4, ShadowFilteringMethod::Gaussian, ClusterConfig::default()),
        Quality::Medium => (Msaa::Sample4, ShadowFilteringMethod::Hardware2x2, ClusterConfig::default()),
        Quality::Low | Quality::Lowest => {
            (Msaa::Off, ShadowFilteringMethod::Hardware2x2, ClusterConfig::Single)
        }
    });
}

pub(super) fn update(
    presenter: Res<Presenter>,
    camera: Single<(&mut Transform, &mut Projection, &mut DistanceFog), With<Camera>>,
    mut clear_color: ResMut<ClearColor>,
) {
    let (mut transform, mut projection, mut fog) = camera.into_inner();
    let wanted = &presenter.draw_list().camera;
    *transform =
        Transform::from_translation(wanted.transform.translation).with_rotation(wanted.transform.rotation);
    let (fov, near) = (wanted.vertical_fov_radians, wanted.near_m);
    if let Projection::Perspective(lens) = &*projection
        && (lens.fov, lens.near, lens.far) != (fov, near, FAR_M)
    {
        let near_clip_plane = Vec4::new(0.0, 0.0, -1.0, -near);
        *projection = PerspectiveProjection { fov, near, near_clip_plane, far: FAR_M, ..*lens }.into();
    }
    let Fog { color, start_m, end_m } = presenter.draw_list().environment.fog;
    (fog.color, fog.falloff) = (linear(color), FogFalloff::Linear { start: start_m, end: end_m });
    clear_color.0 = fog.color;
}
