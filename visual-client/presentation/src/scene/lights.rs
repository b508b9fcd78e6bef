//! Shines the nearest of the lights that entities give.

use dee_model::look::Light;
use dee_model::space::Vector;

use crate::color::Color;
use crate::draw_list::PointLight;
use crate::frame::{Body, Frame};
use crate::sort;

/// A light of strength 1 shows a surface in its own colour at this share of its range.
const FULL_AT: f32 = 0.22;

struct Candidate {
    /// The least is the first to shine.
    rank: f64,
    position: Vector,
    light: Light,
    seed: u64,
}

/// The lights that are offered in one frame.
#[derive(Default)]
pub(super) struct Lights(Vec<Candidate>);

impl Lights {
    /// `centre` is the point whose nearest lights are chosen.
    pub(super) fn offer(&mut self, light: &Light, body: &Body, centre: Vector) {
        if light.strength > 0.0 && light.range > 0.0 {
            let position = body.pose.position + body.pose.rotation * light.offset;
            let rank = (position - centre).norm() / light.range.sqrt();
            self.0.push(Candidate { rank, position, light: *light, seed: body.id.0 });
        }
    }

    /// Lists up to `budget` of the lights that have been offered, and forgets them all.
    pub(super) fn draw(&mut self, frame: &Frame, budget: usize, lights: &mut Vec<PointLight>) {
        sort::by_rank(&mut self.0, |light| light.rank as f32);
        // Each fades as it nears the first that is left out, so that none is seen to go off.
        let cutoff = self.0.get(budget).map_or(f64::INFINITY, |candidate| candidate.rank);
        lights.clear();
        lights.extend(self.0.drain(..).take(budget).map(|Candidate { rank, position, light, seed }| {
            let fade = ((1.0 - rank / cutoff.max(f64::MIN_POSITIVE)) * 4.0).clamp(0.0, 1.0) as f32;
            let share = fade * flicker(&light, frame.elapsed.as_secs_f64() + (seed % 101) as f64);
            let range_m = light.range as f32;
            let strength = (range_m * FULL_AT).powi(2) * light.strength as f32 * share;
            let color = Color::from_u8_array(light.color).to_linear().truncate() * strength;
            PointLight { position: frame.local(position), color, range_m }
        }));
    }
}

fn flicker(light: &Light, clock_s: f64) -> f32 {
    let waves = [7.3, 11.9, 19.1].map(|rate| (clock_s * rate).sin()).iter().sum::<f64>() / 6.0 + 0.5;
    (1.0 - light.flicker * waves) as f32
}
