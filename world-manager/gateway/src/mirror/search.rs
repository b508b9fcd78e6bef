//! Finds what has entered and left one client's view.

use dee_model::ids::{TypeId, WorldId};
use dee_model::space::{Bounds, Vector};
use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::{Mirror, ViewerIndex};
use crate::slot::BodySlot;

/// The bodies that a client has been shown, each with the client's place among its viewers.
pub(crate) type Seen = IndexMap<BodySlot, ViewerIndex, FxBuildHasher>;

/// What a client sees. A body enters its view within `range_m`, and leaves beyond `keep_m`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Ball {
    pub(crate) world: WorldId,
    pub(crate) centre: Vector,
    pub(crate) range_m: f64,
    pub(crate) keep_m: f64,
}

/// A body that has appeared, jumped or changed in a way that cannot wait for the next search.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Arrival {
    pub(crate) slot: BodySlot,
    /// Where it was before.
    pub(super) from: Bounds,
}

/// What an arrival means for one view.
pub(crate) enum ArrivalEffect {
    /// With its distance squared.
    Enters(f64),
    NeedsSearch,
}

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
    /// Compares the bodies in view with those in a ball. A rider's carriers are in view while it is, since it is drawn
    /// on them.
    pub(crate) fn diff_view(
        &mut self,
        seen: &Seen,
        Ball { world, centre, range_m, keep_m }: Ball,
    ) -> ViewDiff {
        self.searches += 1;
        let (culling, search) = (&mut self.culling[..], self.searches);
        let (mut entering, mut riders, mut staying) = (Vec::new(), Vec::new(), 0);
        seen.keys().for_each(|slot| culling[slot.index()].search_target = search);
        self.grid.visit(world, &Bounds::point(centre).grown(keep_m), |slot| {
            let entry = &mut culling[slot.index()];
            let distance_squared = distance_squared(&entry.bounds, centre);
            // Whether a body is in range cannot be predicted, so only what is rare branches.
            let (is_kept, is_seen) =
                ((distance_squared <= keep_m * keep_m) & entry.showable, entry.search_target == search);
            let enters = is_kept & !is_seen & (distance_squared <= range_m * range_m);
            entry.search_target *= u64::from(!is_kept);
            staying += usize::from(is_kept & is_seen);
            if enters {
                entering.push((distance_squared, slot));
            }
            if entry.is_rider && is_kept && (is_seen || enters) {
                riders.push(slot);
            }
        });
        let carriers = riders.into_iter().flat_map(|rider| self.carriers(self.body(rider)));
        for slot in Vec::from_iter(carriers.map(|carrier| carrier.slot)) {
            let entry = &mut self.culling[slot.index()];
            if !entry.showable {
            } else if seen.contains_key(&slot) {
                entry.search_target = 0;
            } else if distance_squared(&entry.bounds, centre) > range_m * range_m
                && entering.iter().all(|(_, other)| *other != slot)
            {
                entering.push((range_m * range_m, slot));
            }
        }
        let leaving = seen.keys().copied().filter(|slot| self.culling[slot.index()].search_target == search);
        ViewDiff { leaving: leaving.take(seen.len() - staying).collect(), entering }
    }

    /// Most arrivals change nothing of a view, or only enter it. That is far cheaper to find than by a search.
    pub(crate) fn effect_of(&self, arrival: &Arrival, seen: &Seen, ball: &Ball) -> Option<ArrivalEffect> {
        let (entry, keep_squared) = (&self.culling[arrival.slot.index()], ball.keep_m * ball.keep_m);
        let [before, now] =
            [&arrival.from, &entry.bounds].map(|bounds| distance_squared(bounds, ball.centre));
        if before > keep_squared && now > keep_squared {
            return None;
        }
        let is_kept = self.bodies.get(arrival.slot.index())?.world == ball.world
            && entry.showable
            && now <= keep_squared;
        match (seen.contains_key(&arrival.slot), is_kept) {
            (false, false) => None,
            (true, true) if !entry.is_rider => None,
            (false, true) if !entry.is_rider && now <= ball.range_m * ball.range_m => {
                Some(ArrivalEffect::Enters(now))
            }
            _ => Some(ArrivalEffect::NeedsSearch),
        }
    }

    /// How far away the furthest of the nearest `count` bodies in view of one type is. Infinite if there are no more.
    pub(crate) fn distance_to_nearest(&self, seen: &Seen, of: TypeId, position: Vector, count: usize) -> f64 {
        let entries = seen.keys().map(|slot| &self.culling[slot.index()]).filter(|it| it.entity_type == of);
        let mut distances = Vec::with_capacity(seen.len());
        distances.extend(entries.map(|entry| distance_squared(&entry.bounds, position).to_bits()));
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
