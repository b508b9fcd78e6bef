//! A tile's zones, what it knows of those round them, and so whether a body may move.
//!
//! A body may rest on one whose centre is in the next zone. So it is held still until every zone that near
//! is filled and, if it is another site's, until that site has confirmed that its ghosts have been sent.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use dee_cluster_protocol::border::{Note, Site};
use dee_cluster_protocol::message::Departure;
use dee_model::catalog::World;
use dee_model::ids::{EntityId, NodeId, ZoneId};
use dee_model::space::Bounds;
use dee_model::time::Time;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Tile;
use super::band::KEEP_SHOWING_M;
use super::custody::Exit;
use crate::body::Body;
use crate::context::{ASK_AGAIN, Context};
use crate::tiling::{Patch, adjacent, separation, swept};

/// How long a zone must have been unwatched and still before the manager is told that it can be unloaded.
const QUIET_AFTER: Duration = Duration::from_secs(60);
/// Zones are asked for this long before a body would need them.
const LOOK_AHEAD_S: f64 = 0.5;

struct Zone {
    filled: bool,
    /// Whether it has gone to another node. Its bodies keep moving here until that node can take them.
    leaving: bool,
    last_active: Time,
}

#[derive(Default)]
pub(crate) struct Zones {
    own: BTreeMap<ZoneId, Zone>,
    /// Counts changes to `own`.
    revision: u64,
    leaving: usize,
    /// Pairs of another zone and an own one, where the first's ghosts have come.
    covered: FxHashSet<(ZoneId, ZoneId)>,
    /// Other zones that are known to be filled at their present sites.
    ready: FxHashSet<ZoneId>,
    /// Confirmations awaited, and when each was last asked for.
    asking: BTreeMap<(ZoneId, ZoneId), Option<Time>>,
}

impl Zones {
    pub(crate) fn is_empty(&self) -> bool {
        self.own.is_empty()
    }

    pub(super) fn are_changing(&self) -> bool {
        self.leaving > 0 || !self.asking.is_empty()
    }

    /// Whether a zone is the tile's, and filled.
    pub(crate) fn serves(&self, zone: ZoneId) -> bool {
        self.own.get(&zone).is_some_and(|zone| zone.filled && !zone.leaving)
    }

    fn is_filled(&self, zone: ZoneId) -> bool {
        self.own.get(&zone).is_some_and(|zone| zone.filled)
    }

    /// The tile's zones in a patch, which may be far larger than the tile.
    pub(crate) fn within(&self, patch: Patch) -> Vec<ZoneId> {
        if patch.count() < self.own.len() as u64 {
            patch.zones().filter(|zone| self.own.contains_key(zone)).collect()
        } else {
            self.own.keys().copied().filter(|zone| patch.contains(*zone)).collect()
        }
    }

    pub(crate) fn note_activity(&mut self, zone: ZoneId, now: Time) {
        if let Some(zone) = self.own.get_mut(&zone) {
            zone.last_active = now;
        }
    }

    /// Adds the zones that have become quiet, and says when the next one might.
    pub(crate) fn take_quiet(
        &mut self,
        now: Time,
        watched: &FxHashMap<ZoneId, Vec<NodeId>>,
        quiet: &mut Vec<ZoneId>,
    ) -> Option<Time> {
        let unwatched = self.own.iter_mut().filter(|(id, zone)| !zone.leaving && !watched.contains_key(id));
        let times = unwatched.map(|(id, zone)| {
            if zone.last_active + QUIET_AFTER <= now {
                zone.last_active = now;
                quiet.push(*id);
            }
            zone.last_active + QUIET_AFTER
        });
        times.min()
    }

    /// Whether another site's zone can take a body. If that is not known, it is asked.
    pub(super) fn is_ready(&mut self, zone: ZoneId) -> bool {
        let ready = self.ready.contains(&zone);
        if !ready {
            self.asking.entry((zone, zone)).or_default();
        }
        ready
    }

    pub(super) fn is_confirmed(&self, zone: ZoneId) -> bool {
        self.ready.contains(&zone)
    }

    pub(super) fn confirm(&mut self, theirs: ZoneId, mine: ZoneId) {
        if self.asking.remove(&(theirs, mine)).is_some() {
            self.ready.insert(theirs);
            if theirs != mine {
                self.covered.insert((theirs, mine));
            }
        }
    }

    /// As [`Tile::knows_round`].
    pub(super) fn knows_round(&self, cx: &mut Context, world: &World, home: ZoneId, bounds: &Bounds) -> bool {
        let unknown = self.unknown_round(cx, world, home, bounds);
        unknown.iter().for_each(|zone| cx.need(*zone));
        unknown.is_empty()
    }

    pub(super) fn unknown_round(
        &self,
        cx: &Context,
        world: &World,
        home: ZoneId,
        bounds: &Bounds,
    ) -> Vec<ZoneId> {
        let reach = bounds.grown(cx.forms.longest_reach_m + 0.5);
        let matters = |zone: &ZoneId| *zone == home || separation(&world.zone_bounds(*zone), &reach) <= 0.0;
        let known =
            |zone: &ZoneId| self.is_filled(*zone) || (*zone != home && self.covered.contains(&(*zone, home)));
        home.block().filter(|zone| matters(zone) && !known(zone)).collect()
    }

    /// Updates a body's zone, and says whether any zone near it is not one that the tile serves.
    #[inline]
    pub(super) fn locate(&self, body: &mut Body, world: &World, cx: &Context) -> bool {
        let patch = Patch::under(world, &outlook(body, world, cx));
        let inland = match body.inland {
            Some((known, revision, inland)) if known == patch && revision == self.revision => inland,
            _ => patch.zones().all(|zone| self.serves(zone)),
        };
        body.inland = Some((patch, self.revision, inland));
        let under = Patch::under(world, &Bounds::point(body.position()));
        if !under.contains(body.zone) || !(inland || self.is_filled(body.zone)) {
            let zone = world.zone_at(body.position());
            let nearest = |a: &ZoneId, b: &ZoneId| {
                let distance = |zone| world.zone_bounds(zone).distance_squared(body.position());
                distance(*a).total_cmp(&distance(*b))
            };
            let beside = || zone.block().filter(|zone| self.is_filled(*zone)).min_by(nearest);
            body.zone = if self.is_filled(zone) { zone } else { beside().unwrap_or(body.zone) };
        }
        !inland
    }
}

/// The space that a body may soon need to know about.
#[inline]
pub(super) fn outlook(body: &Body, world: &World, cx: &Context) -> Bounds {
    let limit = 2.0 * world.zone_size;
    let travel = body.record.velocity.map(|speed| (speed * LOOK_AHEAD_S).clamp(-limit, limit));
    swept(&body.bounds, travel).grown(cx.forms.longest_reach_m + KEEP_SHOWING_M)
}

impl Tile {
    /// Takes a change in the map, which `cx` has already.
    pub(crate) fn remap(&mut self, cx: &mut Context, zones: &[ZoneId]) {
        let mut near = BTreeSet::new();
        let world = self.world.id;
        for &zone in zones.iter().filter(|zone| zone.world == world) {
            self.zones.ready.remove(&zone);
            let mattered = zone.block().any(|zone| self.zones.own.contains_key(&zone));
            match cx.site_of(zone) {
                Some(site) if site == self.site => self.gain_zone(cx, zone),
                Some(_) => self.mark_leaving(zone, true),
                None if mattered => self.unload_zone(cx, zone),
                None => {}
            }
            if mattered || self.zones.own.contains_key(&zone) {
                near.extend(zone.block());
                self.ask_round(cx, zone);
            }
        }
        if !near.is_empty() {
            self.zones.revision += 1;
            // Ghosts first, because whether one is far from home decides what its owner is shown.
            self.stir_all(|body| !body.is_owned());
            self.stir_all(|body| near.contains(&body.zone));
        }
    }

    fn gain_zone(&mut self, cx: &Context, zone: ZoneId) {
        self.zones.own.entry(zone).or_insert(Zone { filled: false, leaving: false, last_active: cx.now });
        self.mark_leaving(zone, false);
    }

    fn mark_leaving(&mut self, id: ZoneId, leaving: bool) {
        if let Some(zone) = self.zones.own.get_mut(&id) {
            self.zones.leaving += usize::from(leaving);
            self.zones.leaving -= usize::from(std::mem::replace(&mut zone.leaving, leaving));
            if leaving && zone.filled {
                // The tile will keep ghosts of what it hands over.
                self.zones.covered.extend(id.block().map(|mine| (id, mine)));
            }
        }
    }

    /// Asks for confirmation across each border of a zone that has changed hands.
    fn ask_round(&mut self, cx: &Context, zone: ZoneId) {
        for (theirs, mine) in zone.block().flat_map(|other| [(zone, other), (other, zone)]) {
            if cx.site_of(mine) == Some(self.site) && cx.site_of(theirs).is_some_and(|site| site != self.site)
            {
                self.zones.asking.insert((theirs, mine), None);
            }
        }
    }

    fn unload_zone(&mut self, cx: &mut Context, zone: ZoneId) {
        self.settle_sleepers(&self.world.zone_bounds(zone).grown(self.world.zone_size));
        for other in zone.block() {
            self.zones.covered.remove(&(zone, other));
        }
        if self.zones.own.contains_key(&zone) {
            let inside = self.bodies.values().filter(|body| body.is_owned() && body.zone == zone);
            for entity in inside.map(|body| body.record.entity).collect::<BTreeSet<_>>() {
                self.release(cx, entity, Exit::Stored);
            }
            self.drop_zone(cx, zone, Departure::Gone);
        }
    }

    fn drop_zone(&mut self, cx: &mut Context, zone: ZoneId, departure: Departure) {
        self.mark_leaving(zone, false);
        self.zones.own.remove(&zone);
        self.zones.revision += 1;
        for other in zone.block() {
            self.zones.covered.remove(&(other, zone));
        }
        self.prune_scenery(cx, zone, departure);
    }

    pub(crate) fn mark_filled(&mut self, cx: &Context, id: ZoneId) {
        if let Some(zone) = self.zones.own.get_mut(&id) {
            (zone.filled, zone.last_active) = (true, cx.now);
            self.zones.revision += 1;
            self.stir_all(|body| body.held);
            self.misplaced.reconsider();
        }
    }

    /// Asks again for what has not been confirmed, and lets go of zones whose bodies have all been taken.
    pub(super) fn tend_zones(&mut self, cx: &mut Context) {
        let mut asking = std::mem::take(&mut self.zones.asking);
        asking.retain(|&(theirs, mine), asked| {
            let site = cx.site_of(theirs).filter(|site| *site != self.site && cx.reaches(*site));
            let Some(site) = site.filter(|_| theirs == mine || cx.site_of(mine) == Some(self.site)) else {
                return false;
            };
            if asked.is_none_or(|asked| asked + ASK_AGAIN <= cx.now) {
                *asked = Some(cx.now);
                self.neighbour(site).notes.push(Note::Confirm(theirs, mine));
            }
            true
        });
        self.zones.asking = asking;
        if self.zones.leaving > 0 {
            let leaving = self.zones.own.iter().filter(|(_, zone)| zone.leaving).map(|(id, _)| *id);
            let mut empty: BTreeSet<_> = leaving.collect();
            for body in self.bodies.values().filter(|body| body.is_owned()) {
                empty.remove(&body.zone);
            }
            for zone in empty {
                self.drop_zone(cx, zone, Departure::HandedOff);
            }
        }
    }

    /// Starts again with a node whose link has opened.
    pub(crate) fn greet(&mut self, cx: &Context, node: NodeId) {
        self.zones.ready.retain(|zone| cx.map.get(zone) != Some(&node));
        for zone in self.zones.own.keys().copied().collect::<Vec<_>>() {
            self.ask_round(cx, zone);
        }
        self.stir_all(|_| true);
    }

    /// Whether a site may be told that its zone has every ghost that it needs from this tile's.
    pub(super) fn can_confirm(&self, cx: &Context, site: Site, mine: ZoneId, theirs: ZoneId) -> bool {
        self.zones.serves(mine) && (mine == theirs || cx.site_of(theirs) == Some(site))
    }

    /// Whether everything that could be touching something in `bounds` is known. What is missing is asked for.
    pub(super) fn knows_round(&self, cx: &mut Context, home: ZoneId, bounds: &Bounds) -> bool {
        self.zones.knows_round(cx, &self.world, home, bounds)
    }

    /// Holds an owned body still if it is awake where the tile cannot yet be trusted, or lets it go.
    pub(super) fn check_hold(&mut self, cx: &mut Context, entity: EntityId) {
        let body = &self.bodies[&entity];
        if body.record.asleep {
            return self.set_held(entity, false);
        }
        let (under, span_m) = (self.world.zone_at(body.position()), self.missing_span_m(body));
        Patch::under(&self.world, &outlook(body, &self.world, cx)).zones().for_each(|zone| cx.need(zone));
        let safe = adjacent(under, body.zone)
            && self.knows_round(cx, body.zone, &body.path(1.0).grown(span_m))
            && !self.awaits_partner(cx, entity)
            && !self.leans_on_silence(body);
        self.set_held(entity, !safe);
    }
}
