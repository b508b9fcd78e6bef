//! Shines the nearest of the lights that entities give.

use std::f32::consts::PI;

use bevy::prelude::*;
use dee_model::look::Light;

use super::drawables::Drawables;
use crate::frame::Frame;
use crate::quality::Quality;

/// The illuminance that shows a surface in its own colour, at Bevy's default exposure.
const FULL_LUX: f32 = 1000.0 * PI;
/// A light of strength 1 gives that at this share of its range.
const FULL_AT: f32 = 0.22;

pub(super) fn update(
    mut commands: Commands,
    (frame, drawables, quality, time): (Res<Frame>, Res<Drawables>, Res<Quality>, Res<Time<Real>>),
    mut lamps: Query<(Entity, &mut PointLight, &mut Transform)>,
) {
    let centre = frame.avatar.map_or(drawables.eye, |avatar| avatar.pose.position);
    let mut lights = Vec::from_iter(drawables.by_id.iter().filter_map(|(id, drawable)| {
        let light = drawable.light.as_ref().filter(|light| light.strength > 0.0 && light.range > 0.0)?;
        let position = drawable.pose.position + drawable.pose.rotation * light.offset;
        Some(((position - centre).norm() / light.range.sqrt(), position, light, id.0))
    }));
    lights.sort_by(|a, b| a.0.total_cmp(&b.0));
    let budget = quality.budget().lights;
    // Each fades as it nears the first that is left out, so that none is seen to go off.
    let cutoff = lights.get(budget).map_or(f64::INFINITY, |light| light.0);
    let mut lamps = lamps.iter_mut();
    for &(rank, position, light, seed) in lights.iter().take(budget) {
        let fade = ((1.0 - rank / cutoff) * 4.0).clamp(0.0, 1.0) as f32;
        let new = lamp(light, fade * flicker(light, time.elapsed_secs_f64() + (seed % 101) as f64));
        let place = Transform::from_translation(frame.local(position));
        match lamps.next() {
            Some((_, mut lamp, mut transform)) => (*lamp, *transform) = (new, place),
            None => drop(commands.spawn((new, place))),
        }
    }
    lamps.for_each(|(spare, ..)| commands.entity(spare).despawn());
}

fn lamp(light: &Light, share: f32) -> PointLight {
    let range = light.range as f32;
    let intensity = 4.0 * PI * FULL_LUX * (range * FULL_AT).powi(2) * light.strength as f32 * share;
    PointLight { color: Srgba::from_u8_array(light.color).into(), intensity, range, ..default() }
}

fn flicker(light: &Light, clock: f64) -> f32 {
    let waves = [7.3, 11.9, 19.1].map(|rate| (clock * rate).sin()).iter().sum::<f64>() / 6.0 + 0.5;
    (1.0 - light.flicker * waves) as f32
}
