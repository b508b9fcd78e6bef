//! Finds what has entered and left one client's view.

use dee_model::ids::{TypeId, WorldId};
use dee_model::space::{Bounds, Vector};
use rustc_hash::FxHashSet;

use super::Mirror;
use crate::slot::BodySlot;

/// All that a search reads of a body, in one cache line.
#[derive(Clone, Copy, Debug)]
pub(super) struct CullEntry {
    /// Where it was at the last round.
    pub(super) bounds: Bounds,
    /// Whether it can be shown: its type is known, and so are its visible fields.
    pub(super) showable: bool,
    pub(super) is_rider: bool,
    pub(super) entity_type: TypeId,
    /// The last search that had it in view and has yet to find it.
    search_target: u64,
}

impl CullEntry {
    pub(super) fn new(position: Vector, is_rider: bool) -> Self {
        Self {
            bounds: Bounds::point(position),
            showable: false,
            is_rider,
            entity_type: TypeId::default(),
            search_target: 0,
        }
    }
}

pub(crate) struct ViewDiff {
    pub(crate) leaving: Vec<BodySlot>,
    /// Each with its distance squared.
    pub(crate) entering: Vec<(f64, BodySlot)>,
}

impl Mirror {
    /// Compares the bodies in view with those round `position`. One enters within `range_m`, and leaves beyond
    /// `keep_m`. A rider's carriers are in view while it is, since it is drawn on them.
    pub(crate) fn diff_view(
        &mut self,
        seen: &FxHashSet<BodySlot>,
        world: WorldId,
        position: Vector,
        range_m: f64,
        keep_m: f64,
    ) -> ViewDiff {
        self.searches += 1;
        let (culling, search) = (&mut self.culling, self.searches);
        let (mut entering, mut riders) = (Vec::new(), Vec::new());
        seen.iter().for_each(|slot| culling[slot.index()].search_target = search);
        self.grid.visit(world, &Bounds::point(position).grown(keep_m), |slot| {
            let entry = &mut culling[slot.index()];
            let distance_squared = distance_squared(&entry.bounds, position);
            if distance_squared > keep_m * keep_m || !entry.showable {
                return;
            } else if entry.search_target == search {
                entry.search_target = 0;
            } else if distance_squared <= range_m * range_m {
                entering.push((distance_squared, slot));
            } else {
                return;
            }
            if entry.is_rider {
                riders.push(slot);
            }
        });
        let carriers = riders.into_iter().flat_map(|rider| self.carriers(self.body(rider)));
        for slot in Vec::from_iter(carriers.map(|carrier| carrier.slot)) {
            let entry = &mut self.culling[slot.index()];
            if !entry.showable {
            } else if seen.contains(&slot) {
                entry.search_target = 0;
            } else if distance_squared(&entry.bounds, position) > range_m * range_m
                && entering.iter().all(|(_, other)| *other != slot)
            {
                entering.push((range_m * range_m, slot));
            }
        }
        let leaving = seen.iter().copied().filter(|slot| self.culling[slot.index()].search_target == search);
        ViewDiff { leaving: leaving.collect(), entering }
    }

    /// How far away the furthest of the nearest `count` bodies in view of one type is. Infinite if there are no more.
    pub(crate) fn distance_to_nearest(
        &self,
        seen: &FxHashSet<BodySlot>,
        of: TypeId,
        position: Vector,
        count: usize,
    ) -> f64 {
        let entries = seen.iter().map(|slot| &self.culling[slot.index()]).filter(|it| it.entity_type == of);
        let mut distances =
            Vec::from_iter(entries.map(|entry| distance_squared(&entry.bounds, position).to_bits()));
        if distances.len() <= count {
            return f64::INFINITY;
        }
        f64::from_bits(*distances.select_nth_unstable(count).1).sqrt()
    }
}

/// [`Bounds::distance_squared`], in a form that compiles to no branch. It is most of a search's work.
pub(super) fn distance_squared(bounds: &Bounds, point: Vector) -> f64 {
    let greater = |a: f64, b: f64| if a > b { a } else { b };
    let gap = |min: f64, max: f64, at: f64| greater(greater(min - at, at - max), 0.0).powi(2);
    gap(bounds.min.x, bounds.max.x, point.x)
        + gap(bounds.min.y, bounds.max.y, point.y)
        + gap(bounds.min.z, bounds.max.z, point.z)
}
