//! The gateway's one copy of the edits near its clients, and of their worlds' looks.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};
use std::mem::take;
use std::sync::Arc;

use dee_cluster_protocol::message::ToConceptual;
use dee_cluster_protocol::role::Outbox;
use dee_geometry::terrain::Land;
use dee_model::catalog::Catalog;
use dee_model::ids::{NodeId, WorldId};
use dee_model::sky::WorldLook;
use dee_model::space::{Bounds, Vector};
use dee_model::terrain::{AREA_PATCHES, Area, PATCH_SIDE, PatchEdit, PatchEdits, PatchId};

#[derive(Debug, Default)]
struct WatchedArea {
    watchers: usize,
    /// Whether any rules have said what is in it. While the rules are away, what they last said stands.
    is_known: bool,
    edits: BTreeMap<PatchId, Arc<PatchEdit>>,
}

#[derive(Debug, Default)]
struct WatchedWorld {
    area_count: usize,
    /// `None` if the world has no terrain.
    land: Option<Land>,
    look: Option<Arc<WorldLook>>,
}

#[derive(Debug, Default)]
pub(crate) struct LandMirror {
    areas: BTreeMap<Area, WatchedArea>,
    worlds: BTreeMap<WorldId, WatchedWorld>,
    /// What the rules have yet to be told. An area that was released and then watched again is in both.
    released: BTreeSet<Area>,
    wanted: BTreeSet<Area>,
}

impl LandMirror {
    /// A world's terrain, with the edits of its watched areas.
    pub(crate) fn land(&self, world: WorldId) -> Option<&Land> {
        self.worlds.get(&world)?.land.as_ref()
    }

    pub(crate) fn look(&self, world: WorldId) -> Option<&Arc<WorldLook>> {
        self.worlds.get(&world)?.look.as_ref()
    }

    pub(crate) fn edit(&self, world: WorldId, patch: PatchId) -> Option<&Arc<PatchEdit>> {
        self.areas.get(&patch.area(world))?.edits.get(&patch)
    }

    pub(crate) fn edited_patches(&self, area: Area) -> impl Iterator<Item = PatchId> {
        self.areas.get(&area).into_iter().flat_map(|watched| watched.edits.keys().copied())
    }

    /// Whether the rules have answered for all the land within so many metres of a point.
    pub(crate) fn is_known_near(&self, world: WorldId, position: Vector, metres: f64) -> bool {
        areas_near(world, position, metres).all(|area| self.areas.get(&area).is_some_and(|it| it.is_known))
    }

    pub(super) fn watch(&mut self, area: Area, catalog: &Catalog) {
        let watched = self.areas.entry(area).or_default();
        watched.watchers += 1;
        if watched.watchers == 1 {
            self.wanted.insert(area);
            let world = self.worlds.entry(area.world).or_insert_with(|| WatchedWorld {
                land: untouched_land(catalog, area.world),
                ..WatchedWorld::default()
            });
            world.area_count += 1;
        }
    }

    pub(crate) fn release(&mut self, area: Area) {
        let Entry::Occupied(mut watched) = self.areas.entry(area) else { return };
        watched.get_mut().watchers -= 1;
        if watched.get().watchers > 0 {
            return;
        }
        let had_edits = !watched.remove().edits.is_empty();
        self.wanted.remove(&area);
        self.released.insert(area);
        let world = self.worlds.get_mut(&area.world).expect("a watched area's world is watched");
        world.area_count -= 1;
        if world.area_count == 0 {
            self.worlds.remove(&area.world);
        } else if let Some(land) = world.land.as_mut().filter(|_| had_edits) {
            land.retain(|patch| patch.area(area.world) != area);
        }
    }

    pub(super) fn set_catalog(&mut self, catalog: &Catalog) {
        for (&id, world) in &mut self.worlds {
            let fresh = untouched_land(catalog, id);
            if fresh.as_ref().map(Land::terrain) == world.land.as_ref().map(Land::terrain) {
                continue;
            }
            world.land = fresh;
            let Some(land) = &mut world.land else { continue };
            for (_, watched) in self.areas.iter().filter(|(area, _)| area.world == id) {
                watched.edits.iter().for_each(|(patch, edit)| land.apply(*patch, edit.clone()));
            }
        }
    }

    /// Takes all of an area's edits, in place of any that it had. Returns the patches that have changed.
    pub(crate) fn replace_area(&mut self, area: Area, mut edits: PatchEdits) -> Vec<PatchId> {
        let Some(watched) = self.areas.get_mut(&area) else { return Vec::new() };
        watched.is_known = true;
        let present = BTreeSet::from_iter(edits.iter().map(|(patch, _)| *patch));
        let gone = watched.edits.keys().filter(|patch| !present.contains(patch));
        edits.extend(gone.map(|patch| (*patch, Arc::default())));
        self.apply(area.world, edits)
    }

    /// Takes edits, and returns the patches in watched areas that they have changed.
    pub(crate) fn apply(&mut self, world: WorldId, edits: PatchEdits) -> Vec<PatchId> {
        let mut land = self.worlds.get_mut(&world).and_then(|world| world.land.as_mut());
        let mut changed = Vec::new();
        for (patch, edit) in edits {
            let Some(watched) = self.areas.get_mut(&patch.area(world)) else { continue };
            let is_same = match edit.is_empty() {
                true => watched.edits.remove(&patch).is_none(),
                false => watched.edits.insert(patch, edit.clone()).is_some_and(|before| before == edit),
            };
            if !is_same {
                changed.push(patch);
                if let Some(land) = &mut land {
                    land.apply(patch, edit);
                }
            }
        }
        changed
    }

    /// Takes a world's look, and says whether that is news.
    pub(crate) fn set_look(&mut self, world: WorldId, look: Arc<WorldLook>) -> bool {
        self.worlds.get_mut(&world).is_some_and(|world| world.look.replace(look) != world.look)
    }

    /// New rules know nothing of what is watched.
    pub(crate) fn watch_all_again(&mut self) {
        (self.released, self.wanted) = (BTreeSet::new(), self.areas.keys().copied().collect());
    }

    /// Releases go first, so that the rules send again the look of a world that the mirror has dropped meanwhile.
    pub(super) fn flush(&mut self, rules: Option<NodeId>, out: &mut Outbox) {
        let (released, wanted) = (take(&mut self.released), take(&mut self.wanted));
        let Some(rules) = rules else { return };
        if !released.is_empty() {
            out.send(rules, ToConceptual::UnwatchAreas(released.into_iter().collect()));
        }
        if !wanted.is_empty() {
            out.send(rules, ToConceptual::WatchAreas(wanted.into_iter().collect()));
        }
    }
}

fn untouched_land(catalog: &Catalog, world: WorldId) -> Option<Land> {
    Land::of(&*catalog.world(world)?)
}

/// The areas whose edits can change the land within so many metres of a point, seen from above, in order.
pub(crate) fn areas_near(world: WorldId, position: Vector, metres: f64) -> impl Iterator<Item = Area> {
    let reach = Bounds::point(position).grown(metres + 1.0);
    let (first, last) = (PatchId::at(reach.min).area(world), PatchId::at(reach.max).area(world));
    let square = (first.x..=last.x).flat_map(move |x| (first.z..=last.z).map(move |z| Area { world, x, z }));
    square.filter(move |area| area_bounds(*area).distance_squared(position) <= metres * metres)
}

pub(crate) fn area_bounds(area: Area) -> Bounds {
    let mut bounds = PatchId { x: area.x * AREA_PATCHES, z: area.z * AREA_PATCHES }.bounds();
    let rest_m = f64::from((AREA_PATCHES - 1) * PATCH_SIDE);
    bounds.max += Vector::new(rest_m, 0.0, rest_m);
    bounds
}
