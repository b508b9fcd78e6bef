//! The draw list's lights, in Bevy's units.

use std::f32::consts::PI;

use bevy::light::{CascadeShadowConfigBuilder, DirectionalLightShadowMap};
use bevy::prelude::*;
use dee_presentation::draw_list::Environment;

use super::linear;
use crate::host::Presenter;

/// The luminance that fills the screen's range, at Bevy's default exposure.
const FULL_NITS: f32 = 1000.0;
/// The illuminance that shows a matte surface in its own colour.
const FULL_LUX: f32 = FULL_NITS * PI;
/// How much of the ambient light Bevy's shading gives back from a matte surface.
const AMBIENT_SHARE: f32 = 0.45;

#[derive(Component)]
pub(super) struct Sun;

pub(super) fn spawn(mut commands: Commands) {
    let light = DirectionalLight { illuminance: FULL_LUX, ..default() };
    commands.spawn((Sun, light));
    commands.spawn(light);
}

pub(super) fn follow_quality(
    mut commands: Commands,
    presenter: Res<Presenter>,
    mut sun: Single<(Entity, &mut DirectionalLight), With<Sun>>,
) {
    let shadows = presenter.quality().budget().shadows;
    sun.1.shadow_maps_enabled = shadows.is_some();
    let Some((num_cascades, maximum_distance, size)) = shadows else { return };
    let cascades = CascadeShadowConfigBuilder {
        num_cascades,
        maximum_distance,
        first_cascade_far_bound: 14.0,
        ..default()
    };
    commands.entity(sun.0).insert(cascades.build());
    commands.insert_resource(DirectionalLightShadowMap { size });
}

pub(super) fn update_environment(
    presenter: Res<Presenter>,
    mut lights: Query<(&mut DirectionalLight, &mut Transform, Has<Sun>)>,
    mut ambient: ResMut<GlobalAmbientLight>,
    mut last: Local<Option<Environment>>,
) {
    // The fog moves in every frame, and is the camera's.
    let environment = Environment { fog: default(), ..presenter.draw_list().environment };
    if last.replace(environment) == Some(environment) {
        return;
    }
    (ambient.color, ambient.brightness) = (linear(environment.ambient), FULL_NITS / AMBIENT_SHARE);
    for (mut light, mut transform, is_sun) in &mut lights {
        let wanted = if is_sun { environment.sun } else { environment.fill };
        light.color = linear(wanted.color);
        transform.look_to(-wanted.direction, Vec3::Y);
    }
}

pub(super) fn update_point_lights(
    mut commands: Commands,
    presenter: Res<Presenter>,
    mut lamps: Query<(Entity, &mut PointLight, &mut Transform)>,
) {
    let mut lamps = lamps.iter_mut();
    for light in &presenter.draw_list().lights {
        let (color, range) = (linear(light.color), light.range_m);
        let new = PointLight { color, intensity: 4.0 * PI * FULL_LUX, range, ..default() };
        let place = Transform::from_translation(light.position);
        match lamps.next() {
            Some((_, mut lamp, mut transform)) => (*lamp, *transform) = (new, place),
            None => drop(commands.spawn((new, place))),
        }
    }
    lamps.for_each(|(spare, ..)| commands.entity(spare).despawn());
}
