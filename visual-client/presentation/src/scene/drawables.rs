//! Every entity that is drawn, and what those of one type share.

use std::collections::hash_map::Entry;
use std::sync::Arc;
use std::time::Duration;

use dee_model::catalog::Catalog;
use dee_model::ids::{EntityId, TypeId};
use dee_model::look::Look;
use dee_model::mount::MAX_MOUNT_DEPTH;
use dee_model::space::Vector;
use dee_model::time::Time;
use dee_replica::{Event, Replica};
use glam::Vec3;
use rustc_hash::{FxHashMap, FxHashSet};

use super::draw_context::DrawContext;
use super::drawable::Drawable;
use super::sleep::{Sleep, Waking};
use super::type_visuals::TypeVisuals;
use super::view_edge::ViewEdge;
use crate::assets::AssetLibrary;
use crate::draw_list::Instances;
use crate::frame::{Body, Frame};
use crate::transform::narrow;

/// The most meshes that are drawn. An entity that comes into view past it is not drawn until others leave.
const MAX_MESHES: usize = 200_000;
/// The most mesh trees that are built in one frame, so that a crowd's arrival does not stall the picture.
const MAX_BUILDS_PER_FRAME: usize = 400;
/// The most entities that are drawn shrinking after they have left the view.
const MAX_LEAVING: usize = 256;
/// How often models are asked for again, by how near they now are.
const REQUEST_INTERVAL: Duration = Duration::from_millis(500);

struct Tracked {
    /// Boxed, so that a pass over those that sleep reads little memory.
    drawable: Box<Drawable>,
    sleep: Option<Sleep>,
    /// Whether it is in this frame.
    is_present: bool,
}

impl Tracked {
    fn wake(&mut self) -> &mut Drawable {
        self.sleep = None;
        &mut self.drawable
    }
}

#[derive(Default)]
pub(super) struct Drawables {
    by_id: FxHashMap<EntityId, Tracked>,
    /// Those that are looked at in this frame.
    awake: Vec<EntityId>,
    catalog: Arc<Catalog>,
    by_type: FxHashMap<TypeId, Arc<TypeVisuals>>,
    /// The types whose shapes the asset library has yet to forget.
    changed_types: FxHashSet<TypeId>,
    /// Those that have been replaced, whose meshes are still in the list.
    replaced: Vec<Drawable>,
    /// Those that have gone out of view at its edge, and are shrinking.
    leaving: Vec<Drawable>,
    mesh_count: usize,
    requested_at: Duration,
    /// Room for ordering drawables.
    ranked: Vec<(f32, EntityId)>,
}

impl Drawables {
    pub(super) fn is_up_to_date(&self) -> bool {
        let mut awake = self.awake.iter().filter_map(|id| self.by_id.get(id));
        awake.all(|tracked| !tracked.drawable.is_stale())
    }

    /// Follows the frame's bodies, and looks again at each whose fields or look have changed.
    pub(super) fn read(&mut self, replica: &Replica, cluster_time: Time, frame: &Frame) {
        self.set_catalog(&frame.catalog);
        for body in &frame.bodies {
            if let Some(drawable) = self.track(body) {
                drawable.follow(body, frame.now, || Some((replica.entity(body.id)?, cluster_time)));
            }
        }
    }

    /// Follows the frame's extras and signals.
    pub(super) fn follow(&mut self, frame: &Frame, assets: &mut AssetLibrary) {
        self.set_catalog(&frame.catalog);
        self.changed_types.drain().for_each(|id| assets.forget_type(id));
        for body in &frame.extras {
            if let Some(drawable) = self.track(body) {
                drawable.follow(body, frame.now, || None);
            }
        }
        for event in &frame.events {
            if let Event::Signal(signal) = event
                && let Some(tracked) = self.by_id.get_mut(&signal.source)
            {
                tracked.wake().signal(signal);
            }
        }
    }

    /// Drops whatever is not in the frame, and chooses which of the rest are looked at in it.
    pub(super) fn select(
        &mut self,
        frame: &mut Frame,
        waking: &Waking,
        edge: ViewEdge,
        instances: &mut Instances,
    ) {
        self.awake.clear();
        let absent = self.by_id.extract_if(|&id, tracked| {
            tracked.sleep.take_if(|sleep| sleep.is_ended(id, waking));
            if tracked.is_present && tracked.sleep.is_none() {
                self.awake.push(id);
            }
            !std::mem::take(&mut tracked.is_present)
        });
        for mut drawable in absent.map(|(_, tracked)| *tracked.drawable).chain(self.replaced.drain(..)) {
            self.mesh_count -= drawable.mesh_count();
            frame.extents.remove(&drawable.body().id);
            if edge.holds(drawable.body()) && self.leaving.len() < MAX_LEAVING {
                self.leaving.push(drawable);
            } else {
                drawable.hide(instances);
            }
        }
    }

    /// The drawable of a body that is in this frame. `None` if it sleeps on, or has no visual representative.
    fn track(&mut self, body: &Body) -> Option<&mut Drawable> {
        let new = || {
            let type_visuals = self.by_type.get(&body.entity_type)?.clone();
            Some(Drawable::new(body, type_visuals, &self.catalog.types[&body.entity_type]))
        };
        let tracked = match self.by_id.entry(body.id) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => {
                entry.insert(Tracked { drawable: new()?.into(), sleep: None, is_present: true })
            }
        };
        let sleeps_on = tracked.sleep.as_ref().is_some_and(|sleep| sleep.is_unchanged(body));
        if !sleeps_on && tracked.drawable.body().entity_type != body.entity_type {
            self.replaced.push(std::mem::replace(&mut tracked.drawable, new()?));
        }
        tracked.is_present = true;
        (!sleeps_on).then(|| tracked.wake())
    }

    /// Moves to a catalog, and replaces the drawables of the types that it has differently from the last.
    fn set_catalog(&mut self, catalog: &Arc<Catalog>) {
        if Arc::ptr_eq(&self.catalog, catalog) {
            return;
        }
        let old = std::mem::replace(&mut self.catalog, catalog.clone());
        let is_changed = |id: &&TypeId| {
            let [old, new] = [&old, catalog].map(|it| it.types.get(id).map(|it| (&it.visual, &it.dynamic)));
            old != new
        };
        let changed =
            FxHashSet::from_iter(old.types.keys().chain(catalog.types.keys()).filter(is_changed).copied());
        for &id in &changed {
            self.by_type.remove(&id);
            let of = catalog.types.get(&id).and_then(|it| Some((it.visual.as_ref()?, it.dynamic.as_ref())));
            self.by_type.extend(of.map(|(visual, dynamic)| (id, TypeVisuals::new(visual, dynamic).into())));
        }
        let outdated =
            self.by_id.extract_if(|_, tracked| changed.contains(&tracked.drawable.body().entity_type));
        self.replaced.extend(outdated.map(|(_, tracked)| *tracked.drawable));
        self.changed_types.extend(changed);
    }

    /// Lays a look over the avatar's own, and keeps the avatar awake.
    pub(super) fn preview(&mut self, look: Option<&Look>, frame: &Frame) {
        if let Some(tracked) = frame.avatar.and_then(|avatar| self.by_id.get_mut(&avatar.id)) {
            tracked.wake().preview(look, frame.now);
        }
    }

    /// Keeps the models that are in use loaded. Drawables of the ones that have `changed` will be rebuilt.
    pub(super) fn request_models(
        &mut self,
        now: Duration,
        eye: Vector,
        changed: &[String],
        assets: &mut AssetLibrary,
    ) {
        if !changed.is_empty() || now >= self.requested_at + REQUEST_INTERVAL {
            self.requested_at = now;
            for Tracked { drawable, sleep, .. } in self.by_id.values_mut() {
                drawable.request_models(eye, changed, assets);
                sleep.take_if(|_| drawable.is_stale());
            }
        }
    }

    /// Chooses which drawables are animated: the nearest of those that have clips to play.
    pub(super) fn budget_animation(&mut self, budget: usize, eye: Vector, forward: Vec3) {
        self.ranked.clear();
        for &id in &self.awake {
            let Some(Tracked { drawable, .. }) = self.by_id.get_mut(&id) else { continue };
            if drawable.has_clips() {
                let offset = narrow(drawable.body().pose.position - eye);
                let behind = if offset.dot(forward) < 0.0 { 3.0 } else { 1.0 };
                // One that has bones keeps them a little longer, or two as near would take turns at every frame.
                let held = if drawable.is_posed() { 0.8 } else { 1.0 };
                self.ranked.push((offset.length() * behind * held, id));
            } else {
                drawable.set_posed(false);
            }
        }
        sort_first(&mut self.ranked, budget);
        for (rank, (_, id)) in self.ranked.iter().enumerate() {
            self.by_id.get_mut(id).into_iter().for_each(|tracked| tracked.drawable.set_posed(rank < budget));
        }
    }

    /// Rebuilds the nearest of the drawables whose meshes no longer match their looks.
    pub(super) fn build(
        &mut self,
        frame: &mut Frame,
        eye: Vector,
        assets: &mut AssetLibrary,
        instances: &mut Instances,
    ) {
        let awake = self.awake.iter().filter_map(|id| self.by_id.get_key_value(id));
        let stale = awake.filter(|(_, tracked)| tracked.drawable.is_stale());
        self.ranked.clear();
        self.ranked.extend(stale.map(|(&id, tracked)| (tracked.drawable.distance_m(eye), id)));
        sort_first(&mut self.ranked, MAX_BUILDS_PER_FRAME);
        for (_, id) in self.ranked.iter().take(MAX_BUILDS_PER_FRAME) {
            let Some(Tracked { drawable, .. }) = self.by_id.get_mut(id) else { continue };
            let others = self.mesh_count - drawable.mesh_count();
            if others < MAX_MESHES {
                let entity_type = &self.catalog.types[&drawable.body().entity_type];
                let bounds = drawable.rebuild(entity_type, eye, assets, instances);
                self.mesh_count = others + drawable.mesh_count();
                frame.extents.insert(*id, (bounds.min, bounds.max));
            }
        }
    }

    /// Draws each rider after its carrier.
    pub(super) fn draw(&mut self, context: &mut DrawContext) {
        let frame = context.frame;
        for depth in 0..=if frame.mounts.is_empty() { 0 } else { MAX_MOUNT_DEPTH } {
            for id in self.awake.iter().filter(|&&id| frame.carriers_of(id).count() == depth) {
                let perch = frame.mounts.get(id).and_then(|mount| {
                    let (rider, carrier) = (self.by_id.get(id)?, self.by_id.get(&mount.carrier)?);
                    Some(carrier.drawable.perch_of(rider.drawable.body(), mount, frame))
                });
                let Some(Tracked { drawable, sleep, .. }) = self.by_id.get_mut(id) else { continue };
                drawable.draw(perch, context);
                // A carrier's bones move without its rider's body.
                *sleep = drawable.sleep().filter(|_| depth == 0);
            }
        }
        self.leaving.retain_mut(|drawable| drawable.shrink(context));
    }
}

/// Puts the `count` lowest scores before the rest.
fn sort_first(ranked: &mut [(f32, EntityId)], count: usize) {
    if ranked.len() > count {
        ranked.select_nth_unstable_by(count, |a, b| a.0.total_cmp(&b.0));
    }
}
