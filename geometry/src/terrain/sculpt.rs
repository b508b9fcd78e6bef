//! Works out what one stroke of a brush does to the land.

use std::sync::Arc;

use dee_model::terrain::{MAX_SCULPT_RADIUS_M, PATCH_SIDE, PatchEdit, PatchEdits, PatchId};

use super::base::steps;
use super::facet::{Facet, cell_of};
use super::land::{HIGHEST_SAMPLE, LOWEST_SAMPLE, Land};

/// The share of its radius within which [`Stroke::Level`] is flat.
const LEVEL_SHARE: f64 = 0.75;

#[derive(Clone, Debug, PartialEq)]
pub struct Brush {
    pub x: f64,
    pub z: f64,
    /// In metres, and at most [`MAX_SCULPT_RADIUS_M`]. However small it is, the samples round its centre change.
    pub radius: f64,
    pub stroke: Stroke,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Stroke {
    /// Lifts the centre by this many metres, fading smoothly to none at the radius.
    Raise(f64),
    /// Brings the inner three quarters of the radius to this height, and blends the rest into the land around.
    Level(f64),
    /// Covers it with the material of this name.
    Paint(String),
}

impl Brush {
    /// How fully it works on a sample, from 0 to 1.
    fn strength(&self, x: i32, z: i32) -> f64 {
        let (east, south) = (f64::from(x) - self.x, f64::from(z) - self.z);
        let distance = (east * east + south * south).sqrt();
        // The height at the centre is a blend of its facet's corners, so those must move all the way.
        let unit_spike = |column, row| i32::from((column, row) == (x, z));
        if distance < 1.5 && Facet::under(self.x, self.z, unit_spike).height(self.x, self.z) > 0.0 {
            return 1.0;
        }
        let radius = self.radius.min(MAX_SCULPT_RADIUS_M);
        let full_m = match self.stroke {
            Stroke::Raise(_) => 0.0,
            Stroke::Level(_) => radius * LEVEL_SHARE,
            Stroke::Paint(_) => return f64::from(distance <= radius),
        };
        let share = if distance < radius { ((radius - distance) / (radius - full_m)).min(1.0) } else { 0.0 };
        share * share * (3.0 - 2.0 * share)
    }
}

impl Land {
    /// The new edits of the patches that a stroke changes, each whole. Pass them to [`Self::apply`] to make it.
    pub fn sculpt(&self, brush: &Brush) -> PatchEdits {
        let reach_m = brush.radius.clamp(1.0, MAX_SCULPT_RADIUS_M);
        let [first, last] =
            [-reach_m, reach_m].map(|by| PatchId::of_sample(cell_of(brush.x + by), cell_of(brush.z + by)));
        let mut changed = PatchEdits::new();
        for x in first.x..=last.x {
            for z in first.z..=last.z {
                let (patch, untouched) = (PatchId { x, z }, PatchEdit::default());
                let before = self.edit(patch).map_or(&untouched, |edit| edit);
                let after = self.sculpt_patch(brush, patch, before);
                if after != *before {
                    changed.push((patch, Arc::new(after)));
                }
            }
        }
        changed
    }

    fn sculpt_patch(&self, brush: &Brush, patch: PatchId, before: &PatchEdit) -> PatchEdit {
        const SAMPLES: usize = (PATCH_SIDE * PATCH_SIDE) as usize;
        let place = |index: u16| {
            let index = i32::from(index);
            (patch.x * PATCH_SIDE + index % PATCH_SIDE, patch.z * PATCH_SIDE + index / PATCH_SIDE)
        };
        let strength = |index: u16| brush.strength(place(index).0, place(index).1);
        let (indexes, mut edit) = (0..SAMPLES as u16, before.clone());
        let (level, metres) = match &brush.stroke {
            Stroke::Raise(metres) => (false, *metres),
            Stroke::Level(metres) => (true, *metres),
            Stroke::Paint(name) => {
                paint(&mut edit.painted, name, indexes, |index| strength(index) > 0.0);
                return edit;
            }
        };
        let mut earlier = before.raised.iter().peekable();
        let rise_of = |index: u16| {
            let mut rise = earlier.next_if(|(at, _)| *at == index).map_or(0, |(_, rise)| *rise);
            let ((x, z), strength) = (place(index), strength(index));
            if strength > 0.0 {
                let (base, now) = (self.base().sample(x, z), self.sample(x, z));
                let change_m = if level { metres - super::base::metres(now) } else { metres };
                rise = now.saturating_add(steps(change_m * strength)).clamp(LOWEST_SAMPLE, HIGHEST_SAMPLE)
                    - base;
            }
            (rise != 0).then_some((index, rise))
        };
        edit.raised = indexes.filter_map(rise_of).collect();
        edit
    }
}

/// Gives the covered samples to one material, and takes them from the others. Materials stay in order of name.
fn paint(
    painted: &mut Vec<(String, Vec<u16>)>,
    name: &str,
    indexes: impl Iterator<Item = u16>,
    is_covered: impl Fn(u16) -> bool,
) {
    let own = painted.iter().position(|(other, _)| other == name);
    let earlier = own.map(|at| painted.remove(at).1).unwrap_or_default();
    painted.iter_mut().for_each(|(_, samples)| samples.retain(|index| !is_covered(*index)));
    let samples =
        indexes.filter(|index| is_covered(*index) || earlier.binary_search(index).is_ok()).collect();
    painted.insert(painted.partition_point(|(other, _)| other.as_str() < name), (name.to_owned(), samples));
    painted.retain(|(_, samples)| !samples.is_empty());
}
