//! One client's land: the areas that it follows, and the edits that it has yet to be sent.
//!
//! Only patches wait, and each is sent as it is when its turn comes. So a slow client skips the edits in between,
//! and what waits for it is never more than the edited patches in its areas.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::time::Duration;

use dee_client_protocol::message::ToClient;
use dee_model::ids::{ContentVersion, WorldId};
use dee_model::space::Vector;
use dee_model::terrain::{Area, DRAW_DISTANCE_M, PatchEdit, PatchId};
use dee_model::time::Time;

use super::stream::ReliableStream;
use crate::mirror::{LandMirror, Mirror, area_bounds, areas_near};
use crate::output::Outputs;

/// The land that an avatar may soon walk on. Its edits are sent before the avatar is shown.
pub(crate) const NEAR_M: f64 = 64.0;
/// How far past its view a creature follows the land, which covers the furthest that it plans a path.
const CREATURE_MARGIN_M: f64 = 96.0;
/// How far an avatar goes before its areas, and the order of what waits, are worked out again.
const RECENTRE_AFTER_M: f64 = 16.0;
/// How far past its range an area is still followed, so that walking to and fro does not send it again.
const KEEP_MARGIN_M: f64 = 256.0;
/// A round sends no further patch after this much, which leaves the stream room for the view.
const ROUND_BYTES: usize = 8 << 10;
/// An avatar is shown after this long in any case, since land may be edited faster than a connection takes it.
const MAX_WAIT: Duration = Duration::from_secs(10);

/// What a client's areas were worked out from.
#[derive(Clone, Copy, Debug)]
struct Centre {
    world: WorldId,
    position: Vector,
    version: ContentVersion,
    has_terrain: bool,
}

#[derive(Debug, Default)]
pub(super) struct LandFeed {
    is_creature: bool,
    centre: Option<Centre>,
    areas: BTreeSet<Area>,
    /// The areas of which the client has been sent anything.
    sent: BTreeSet<Area>,
    /// Areas that the client is to be told to forget.
    left: Vec<Area>,
    /// The nearest is last, unless `needs_sorting`.
    waiting: Vec<PatchId>,
    needs_sorting: bool,
    is_look_due: bool,
    /// Since when the avatar has been kept from being shown.
    withheld_since: Option<Time>,
}

impl LandFeed {
    /// A creature reads the mirror, so it is sent nothing.
    pub(super) fn new(is_creature: bool) -> Self {
        Self { is_creature, ..Self::default() }
    }

    /// Keeps the areas round the avatar. After a change of world, the client must hear of that before [`Self::send`].
    pub(super) fn follow(&mut self, world: WorldId, position: Vector, mirror: &mut Mirror) {
        let version = mirror.catalog().version;
        let is_current = |centre: Centre| {
            (centre.position - position).norm_squared() < RECENTRE_AFTER_M * RECENTRE_AFTER_M
                && (centre.world, centre.version) == (world, version)
        };
        if self.centre.is_some_and(is_current) {
            return;
        }
        let Some(settings) = mirror.catalog().worlds.get(&world.declared()) else { return };
        let has_terrain = settings.terrain.is_some();
        let range_m = match self.is_creature {
            true => has_terrain.then_some(settings.view_distance + CREATURE_MARGIN_M),
            false => (has_terrain || !settings.scatters.is_empty()).then_some(DRAW_DISTANCE_M),
        };
        let before = self.centre.replace(Centre { world, position, version, has_terrain });
        if before.is_none_or(|before| before.world != world) {
            (self.sent, self.left, self.is_look_due) = (BTreeSet::new(), Vec::new(), !self.is_creature);
            self.waiting.clear();
        }
        let areas = match range_m.map(|range_m| range_m + RECENTRE_AFTER_M) {
            Some(range_m) => {
                let keep_m = range_m + KEEP_MARGIN_M;
                let is_kept = |area: &Area| {
                    area.world == world && area_bounds(*area).distance_squared(position) <= keep_m * keep_m
                };
                areas_near(world, position, range_m)
                    .chain(self.areas.iter().copied().filter(is_kept))
                    .collect()
            }
            // The rules send a world's look to whoever watches any area of it.
            None => BTreeSet::from([Area { world, x: 0, z: 0 }]),
        };
        self.set_areas(world, areas, mirror);
    }

    fn set_areas(&mut self, world: WorldId, areas: BTreeSet<Area>, mirror: &mut Mirror) {
        for &area in areas.difference(&self.areas) {
            mirror.watch_area(area);
            self.waiting.extend(mirror.land().edited_patches(area).filter(|_| !self.is_creature));
        }
        for area in self.areas.difference(&areas) {
            mirror.land_mut().release(*area);
            self.left.extend(self.sent.take(area));
        }
        self.waiting.retain(|patch| areas.contains(&patch.area(world)));
        (self.areas, self.needs_sorting) = (areas, true);
    }

    pub(super) fn release(self, land: &mut LandMirror) {
        self.areas.into_iter().for_each(|area| land.release(area));
    }

    pub(super) fn patches_changed(&mut self, world: WorldId, patches: &[PatchId]) {
        if !self.is_creature {
            self.waiting.extend(patches.iter().filter(|patch| self.areas.contains(&patch.area(world))));
            self.needs_sorting = true;
        }
    }

    pub(super) fn look_changed(&mut self, world: WorldId) {
        self.is_look_due |= !self.is_creature && self.centre.is_some_and(|centre| centre.world == world);
    }

    /// Sends this round's share. Near edits go unless the stream is busy, and the rest only if it is empty.
    pub(super) fn send(&mut self, land: &LandMirror, stream: &mut ReliableStream, outputs: &mut Outputs) {
        if self.waiting.is_empty() && self.left.is_empty() && !self.is_look_due {
            return;
        }
        let Some(Centre { world, position, .. }) = self.centre else { return };
        self.left.drain(..).for_each(|area| stream.send(&ToClient::ForgetArea(area), outputs));
        if std::mem::take(&mut self.needs_sorting) {
            let order = |patch: &PatchId| (patch.bounds().distance_squared(position).to_bits(), *patch);
            self.waiting.sort_by_cached_key(|patch| Reverse(order(patch)));
            self.waiting.dedup();
        }
        if stream.is_busy() {
            return;
        }
        if std::mem::take(&mut self.is_look_due)
            && let Some(look) = land.look(world)
        {
            stream.send(&ToClient::WorldLook(look.clone()), outputs);
        }
        let (mut edits, mut bytes) = (Vec::new(), 0);
        while bytes < ROUND_BYTES
            && let Some(patch) = self.waiting.pop_if(|patch| stream.is_drained() || is_near(*patch, position))
        {
            let edit = land.edit(world, patch).cloned().unwrap_or_default();
            bytes += estimated_bytes(&edit);
            self.sent.insert(patch.area(world));
            edits.push((patch, edit));
        }
        if !edits.is_empty() {
            stream.send(&ToClient::Land(edits), outputs);
        }
    }

    /// Whether an avatar that the client has yet to be shown must wait for the land round it. Call it after
    /// [`Self::send`].
    pub(super) fn withholds_avatar(&mut self, now: Time, land: &LandMirror) -> bool {
        let lacks_land = self.centre.is_some_and(|Centre { world, position, has_terrain, .. }| {
            has_terrain
                && (!land.is_known_near(world, position, NEAR_M)
                    || self.waiting.last().is_some_and(|patch| is_near(*patch, position)))
        });
        let withholds = lacks_land && now.since(*self.withheld_since.get_or_insert(now)) < MAX_WAIT;
        self.withheld_since.take_if(|_| !withholds);
        withholds
    }
}

fn is_near(patch: PatchId, position: Vector) -> bool {
    patch.bounds().distance_squared(position) <= NEAR_M * NEAR_M
}

/// About what an edit takes once it is encoded.
fn estimated_bytes(edit: &PatchEdit) -> usize {
    let painted: usize = edit.painted.iter().map(|(name, samples)| name.len() + 3 * samples.len()).sum();
    let cleared: usize = edit.cleared.iter().map(|(name, cells)| name.len() + 7 * cells.len()).sum();
    16 + 7 * edit.raised.len() + painted + cleared
}
