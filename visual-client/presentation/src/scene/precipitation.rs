//! Rain and snow: a box of drops round the camera, which repeats without end so that they stay put as it moves.

use dee_model::space::Vector;
use glam::{Vec3, Vec3Swizzles};
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg32;

use super::atmosphere::ResolvedAtmosphere;
use crate::draw_list::{DrawList, Sprite};
use crate::frame::Frame;

/// It divides the step of the frame's origin.
const BOX_SIDE_M: f32 = 16.0;
const RAIN_M_PER_S: f32 = 11.0;
const SNOW_M_PER_S: f32 = 1.3;
/// A drop's streak covers this much of its fall, each way.
const HALF_STREAK_S: f32 = 0.03;
/// How far above the camera a roof keeps it dry.
const ROOF_M: f64 = 20.0;
/// Under a roof, nothing falls within this distance.
const SHELTERED_M: f32 = 6.0;

#[derive(Default)]
pub(super) struct Precipitation {
    /// How far the rain and the snow have moved, within the box.
    fallen: [Vec3; 2],
}

impl Precipitation {
    /// Adds up to `max_drops` to the list's sprites.
    pub(super) fn draw(
        &mut self,
        frame: &Frame,
        atmosphere: &ResolvedAtmosphere,
        max_drops: usize,
        list: &mut DrawList,
    ) {
        let total = atmosphere.rain + atmosphere.snow;
        if total <= 0.0 {
            return;
        }
        let (camera, light) = (list.camera.transform, list.environment.outdoors.level_light);
        let upward = (frame.global(camera.translation + Vec3::Y * list.camera.near_m), Vector::y());
        let roof = frame.first_hit(upward, ROOF_M, |body| {
            frame.type_of(body).is_some_and(|it| it.is_scenery() && it.visual.is_some())
        });
        let dry_m = if roof.is_some() { SHELTERED_M } else { 0.0 };
        let clock_s = frame.elapsed.as_secs_f32();
        let mut random = Pcg32::seed_from_u64(0);
        let kinds = [(atmosphere.rain, RAIN_M_PER_S), (atmosphere.snow, SNOW_M_PER_S)];
        for ((strength, speed), fallen) in kinds.into_iter().zip(&mut self.fallen) {
            let (velocity, is_snow) = (atmosphere.wind * 0.6 - Vec3::Y * speed, speed == SNOW_M_PER_S);
            *fallen = (*fallen + velocity * frame.delta_s).rem_euclid(Vec3::splat(BOX_SIDE_M));
            let mut random = Pcg32::seed_from_u64(random.random());
            for _ in 0..(max_drops as f32 * strength / total.max(1.0)) as usize {
                let mut place = Vec3::from_array(random.random()) * BOX_SIDE_M;
                if is_snow {
                    let (sin, cos) = (clock_s * 1.3 + place.y * 40.0).sin_cos();
                    place += Vec3::new(sin, 0.0, cos) * 0.2;
                }
                let offset = (place + *fallen - camera.translation).rem_euclid(Vec3::splat(BOX_SIDE_M))
                    - BOX_SIDE_M / 2.0;
                let distance_m = offset.length();
                let fade = (BOX_SIDE_M / 2.0 - offset.abs().max_element()).min(distance_m - 0.7).min(1.0);
                if fade <= 0.0 || offset.xz().length() < dry_m {
                    continue;
                }
                // A far drop is drawn wider than it is, or it would fall between the pixels.
                let (half_sides, opacity) = if is_snow {
                    ([camera.right(), camera.up()].map(|side| side * (0.022 + distance_m * 0.003)), 0.9)
                } else {
                    let across = velocity.cross(offset).normalize_or_zero() * (0.003 + distance_m * 0.0016);
                    ([velocity * HALF_STREAK_S, across], 0.4)
                };
                let color = (light * 1.2 + 0.05).min(Vec3::ONE).extend(opacity * fade);
                list.sprites.push(Sprite { centre: camera.translation + offset, half_sides, color });
            }
        }
    }
}
