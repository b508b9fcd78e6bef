//! A tile's zones, and what it knows of the zones round them.
//!
//! A body may rest on one whose centre is in the next zone. So a zone is *known* only once it is filled and, if
//! it is another site's, that site has confirmed that it has sent its ghosts.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use dee_cluster_protocol::border::{BorderEvent, TileAddress};
use dee_model::catalog::World;
use dee_model::ids::{NodeId, ZoneId};
use dee_model::space::Bounds;
use dee_model::time::Time;
use rustc_hash::FxHashSet;

use crate::body::Body;
use crate::context::{NodeContext, RETRY_INTERVAL};
use crate::neighbours::Neighbours;
use crate::tiling::{GHOST_KEEP_M, ZoneRect, separation, swept};

/// How long a zone must have been unwatched and still before the manager is told that it can be unloaded.
pub(crate) const QUIET_AFTER: Duration = Duration::from_secs(60);
/// The same after a creature's watch or a character's walk. Creatures stay awake for a minute after the last player
/// has gone, so their zones have had that minute already.
pub(crate) const QUIET_AFTER_CREATURES: Duration = Duration::from_secs(5);
/// The same in a world that has been destroyed, to which nobody will come back.
const QUIET_AFTER_DESTRUCTION: Duration = Duration::from_millis(500);

/// Zones are asked for this long before a body would need them.
const LOOK_AHEAD_S: f64 = 0.5;
/// And this long before a vehicle would, since its driver feels it being held.
const VEHICLE_LOOK_AHEAD_S: f64 = 1.5;

struct Zone {
    filled: bool,
    /// Whether it has gone to another node. Its bodies keep moving here until that node can take them.
    leaving: bool,
    quiet_at: Time,
}

#[derive(Default)]
pub(crate) struct Zones {
    own: BTreeMap<ZoneId, Zone>,
    /// Counts changes to `own`.
    revision: u64,
    leaving: usize,
    is_destroyed: bool,
    /// Zones beside which another has changed site, and whose bodies have yet to be reviewed for that.
    unreviewed: FxHashSet<ZoneId>,
    /// Pairs of another site's zone and an own one, where the first's ghosts have arrived.
    covered: FxHashSet<(ZoneId, ZoneId)>,
    /// Other sites' zones that are known to be filled.
    ready: FxHashSet<ZoneId>,
    /// Confirmations awaited, and when each was last asked for.
    asking: BTreeMap<(ZoneId, ZoneId), Option<Time>>,
}

impl Zones {
    pub(crate) fn is_empty(&self) -> bool {
        self.own.is_empty()
    }

    pub(crate) fn are_changing(&self) -> bool {
        self.leaving > 0 || !self.asking.is_empty()
    }

    /// Whether a zone is the tile's, and filled.
    pub(crate) fn serves(&self, zone: ZoneId) -> bool {
        self.own.get(&zone).is_some_and(|zone| zone.filled && !zone.leaving)
    }

    fn is_filled(&self, zone: ZoneId) -> bool {
        self.own.get(&zone).is_some_and(|zone| zone.filled)
    }

    /// The tile's zones in a rectangle, which may be far larger than the tile.
    pub(crate) fn within(&self, rect: ZoneRect) -> Vec<ZoneId> {
        if rect.count() < self.own.len() as u64 {
            rect.zones().filter(|zone| self.own.contains_key(zone)).collect()
        } else {
            self.own.keys().copied().filter(|zone| rect.contains(*zone)).collect()
        }
    }

    /// Whether the tile must know of scenery or land in a box, because that is within a zone of one of its own.
    pub(crate) fn need(&self, world: &World, bounds: &Bounds) -> bool {
        !self.within(ZoneRect::under(world, &bounds.grown(world.zone_size))).is_empty()
    }

    pub(crate) fn contains(&self, zone: ZoneId) -> bool {
        self.own.contains_key(&zone)
    }

    /// Makes every body look at the zones round it again, since this one has changed site.
    pub(crate) fn note_change(&mut self, zone: ZoneId) {
        self.revision += 1;
        self.unreviewed.extend(zone.block());
    }

    pub(crate) fn take_unreviewed(&mut self) -> FxHashSet<ZoneId> {
        std::mem::take(&mut self.unreviewed)
    }

    pub(crate) fn add(&mut self, zone: ZoneId, now: Time) {
        let quiet_at = now + self.patience(QUIET_AFTER);
        self.own.entry(zone).or_insert(Zone { filled: false, leaving: false, quiet_at });
        self.set_leaving(zone, false);
    }

    /// False if the zone is not the tile's.
    pub(crate) fn mark_filled(&mut self, id: ZoneId, now: Time) -> bool {
        let Some(zone) = self.own.get_mut(&id) else { return false };
        zone.filled = true;
        self.note_activity(id, now);
        self.revision += 1;
        true
    }

    pub(crate) fn set_leaving(&mut self, id: ZoneId, leaving: bool) {
        if let Some(zone) = self.own.get_mut(&id) {
            self.leaving += usize::from(leaving);
            self.leaving -= usize::from(std::mem::replace(&mut zone.leaving, leaving));
            if leaving && zone.filled {
                // The tile will keep ghosts of what it hands over.
                self.covered.extend(id.block().map(|mine| (id, mine)));
            }
        }
    }

    pub(crate) fn has_leaving(&self) -> bool {
        self.leaving > 0
    }

    pub(crate) fn leaving(&self) -> BTreeSet<ZoneId> {
        self.own.iter().filter(|(_, zone)| zone.leaving).map(|(id, _)| *id).collect()
    }

    pub(crate) fn remove(&mut self, zone: ZoneId) {
        self.set_leaving(zone, false);
        self.own.remove(&zone);
        self.revision += 1;
        for other in zone.block() {
            self.covered.remove(&(other, zone));
        }
    }

    /// A zone has changed site, so it is no longer known to be filled.
    pub(crate) fn forget_ready(&mut self, zone: ZoneId) {
        self.ready.remove(&zone);
    }

    /// A zone has been unloaded, and its ghosts with it.
    pub(crate) fn forget_ghosts_from(&mut self, zone: ZoneId) {
        for other in zone.block() {
            self.covered.remove(&(zone, other));
        }
    }

    /// Requires a new confirmation across each border of a zone that has changed site.
    pub(crate) fn reconfirm_borders(&mut self, cx: &NodeContext, here: TileAddress, zone: ZoneId) {
        for (theirs, mine) in zone.block().flat_map(|other| [(zone, other), (other, zone)]) {
            if cx.site_of(mine) == Some(here) && cx.site_of(theirs).is_some_and(|site| site != here) {
                self.asking.insert((theirs, mine), None);
            }
        }
    }

    /// Requires every confirmation again, because the link to a node has opened.
    pub(crate) fn reconfirm_all(&mut self, cx: &NodeContext, here: TileAddress, node: NodeId) {
        self.ready.retain(|zone| cx.zone_map.get(zone) != Some(&node));
        for zone in self.own.keys().copied().collect::<Vec<_>>() {
            self.reconfirm_borders(cx, here, zone);
        }
    }

    /// Asks, or asks again, for each confirmation that is awaited.
    pub(crate) fn request_confirmations(
        &mut self,
        cx: &NodeContext,
        here: TileAddress,
        neighbours: &mut Neighbours,
    ) {
        self.asking.retain(|&(theirs, mine), asked| {
            let site = cx.site_of(theirs).filter(|site| *site != here && cx.is_reachable(*site));
            let Some(site) = site.filter(|_| theirs == mine || cx.site_of(mine) == Some(here)) else {
                return false;
            };
            if asked.is_none_or(|asked| asked + RETRY_INTERVAL <= cx.now) {
                *asked = Some(cx.now);
                neighbours.send(site, BorderEvent::Confirm(theirs, mine));
            }
            true
        });
    }

    /// Whether a site may be told that its zone has every ghost that it needs from this tile's.
    pub(crate) fn can_confirm(
        &self,
        cx: &NodeContext,
        site: TileAddress,
        mine: ZoneId,
        theirs: ZoneId,
    ) -> bool {
        self.serves(mine) && (mine == theirs || cx.site_of(theirs) == Some(site))
    }

    pub(crate) fn note_activity(&mut self, zone: ZoneId, now: Time) {
        self.keep(zone, now, QUIET_AFTER);
    }

    /// Keeps a zone loaded for at least this long.
    pub(crate) fn keep(&mut self, zone: ZoneId, now: Time, span: Duration) {
        let until = now + self.patience(span);
        if let Some(zone) = self.own.get_mut(&zone) {
            zone.quiet_at = zone.quiet_at.max(until);
        }
    }

    /// Keeps the zone of a body that has been moving.
    pub(crate) fn keep_for(&mut self, body: &Body, now: Time) {
        self.keep(body.zone, now, quiet_after(body));
    }

    /// The tile's world has been destroyed, so its zones go as soon as nothing needs them.
    pub(crate) fn note_destroyed(&mut self, now: Time) {
        self.is_destroyed = true;
        self.own.values_mut().for_each(|zone| zone.quiet_at = now + QUIET_AFTER_DESTRUCTION);
    }

    fn patience(&self, span: Duration) -> Duration {
        if self.is_destroyed { QUIET_AFTER_DESTRUCTION } else { span }
    }

    /// Adds the zones that have become quiet, and says when the next one might.
    pub(crate) fn take_quiet(
        &mut self,
        now: Time,
        watched: impl Fn(ZoneId) -> bool,
        quiet: &mut Vec<ZoneId>,
    ) -> Option<Time> {
        let again = now + self.patience(QUIET_AFTER);
        let unwatched = self.own.iter_mut().filter(|(id, zone)| !zone.leaving && !watched(**id));
        let times = unwatched.map(|(id, zone)| {
            if zone.quiet_at <= now {
                zone.quiet_at = again;
                quiet.push(*id);
            }
            zone.quiet_at
        });
        times.min()
    }

    /// Whether another site's zone can take a body. If that is not known, the site is asked.
    pub(crate) fn is_ready(&mut self, zone: ZoneId) -> bool {
        let ready = self.ready.contains(&zone);
        if !ready {
            self.asking.entry((zone, zone)).or_default();
        }
        ready
    }

    pub(crate) fn is_confirmed(&self, zone: ZoneId) -> bool {
        self.ready.contains(&zone)
    }

    pub(crate) fn confirm(&mut self, theirs: ZoneId, mine: ZoneId) {
        if self.asking.remove(&(theirs, mine)).is_some() {
            self.ready.insert(theirs);
            if theirs != mine {
                self.covered.insert((theirs, mine));
            }
        }
    }

    /// Whether every zone that could touch something in `bounds` is known. Those that are not loaded are requested.
    pub(crate) fn require_known(
        &self,
        cx: &mut NodeContext,
        world: &World,
        home: ZoneId,
        bounds: &Bounds,
    ) -> bool {
        let unknown = self.unknown_near(cx, world, home, bounds);
        unknown.iter().for_each(|zone| cx.request_zone(*zone));
        unknown.is_empty()
    }

    pub(crate) fn unknown_near(
        &self,
        cx: &NodeContext,
        world: &World,
        home: ZoneId,
        bounds: &Bounds,
    ) -> Vec<ZoneId> {
        let reach = bounds.grown(cx.defs.longest_reach_m + 0.5);
        let matters = |zone: &ZoneId| *zone == home || separation(&world.zone_bounds(*zone), &reach) <= 0.0;
        let known =
            |zone: &ZoneId| self.is_filled(*zone) || (*zone != home && self.covered.contains(&(*zone, home)));
        home.block().filter(|zone| matters(zone) && !known(zone)).collect()
    }

    /// Updates a body's zone, and says whether any zone near it is not one that the tile serves.
    #[inline]
    pub(crate) fn locate(&self, body: &mut Body, world: &World, cx: &NodeContext) -> bool {
        let rect = ZoneRect::under(world, &lookahead_bounds(body, world, cx));
        let interior = match body.interior {
            Some((known, revision, interior)) if known == rect && revision == self.revision => interior,
            _ => rect.zones().all(|zone| self.serves(zone)),
        };
        body.interior = Some((rect, self.revision, interior));
        let under = ZoneRect::under(world, &Bounds::point(body.position()));
        if !under.contains(body.zone) || !(interior || self.is_filled(body.zone)) {
            let zone = world.zone_at(body.position());
            let nearest = |a: &ZoneId, b: &ZoneId| {
                let distance = |zone| world.zone_bounds(zone).distance_squared(body.position());
                distance(*a).total_cmp(&distance(*b))
            };
            let beside = || zone.block().filter(|zone| self.is_filled(*zone)).min_by(nearest);
            body.zone = if self.is_filled(zone) { zone } else { beside().unwrap_or(body.zone) };
        }
        !interior
    }
}

/// How long the zones round a body stay loaded after it has moved. Whoever steers a character watches them too.
pub(crate) fn quiet_after(body: &Body) -> Duration {
    if body.def.is_character() { QUIET_AFTER_CREATURES } else { QUIET_AFTER }
}

/// The space that a body may soon need to know about.
#[inline]
pub(crate) fn lookahead_bounds(body: &Body, world: &World, cx: &NodeContext) -> Bounds {
    let limit = 2.0 * world.zone_size;
    let seconds = if body.def.is_vehicle() { VEHICLE_LOOK_AHEAD_S } else { LOOK_AHEAD_S };
    let travel = body.record.velocity.map(|speed| (speed * seconds).clamp(-limit, limit));
    swept(&body.bounds, travel).grown(cx.defs.longest_reach_m + GHOST_KEEP_M)
}
