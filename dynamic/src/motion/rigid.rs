//! Steps rapier, and updates the bodies that it has moved.
//!
//! Rapier's step leaves little else in the cache, so each body is found without hashing and, unless it needs a
//! review, visited only once.

use std::mem::take;

use dee_geometry::Category;
use dee_model::ids::EntityId;

use super::moves::MoveFilter;
use super::{lifting, sleep};
use crate::body::{Body, BodySlot, BodyState, PREFETCHED_BODIES};
use crate::context::NodeContext;
use crate::scene::Scene;
use crate::zones::Zones;

#[derive(Default)]
pub(crate) struct RigidBodies {
    moved: Vec<EntityId>,
    /// Their slots in rapier.
    moved_slots: Vec<usize>,
    shared: Vec<EntityId>,
    /// For each of rapier's slots, where the scene last had its body, and the last step that moved that.
    slots: Vec<(BodySlot, u32)>,
    steps: u32,
}

impl RigidBodies {
    /// The bodies and ghosts that rapier moved in its last step.
    pub(crate) fn moved(&self) -> &[EntityId] {
        &self.moved
    }

    /// Those of them that are ghosts, or have ghosts.
    pub(crate) fn shared(&self) -> &[EntityId] {
        &self.shared
    }

    /// Returns the bodies that rapier has disabled because their motion overflowed.
    pub(crate) fn step(&mut self, cx: &NodeContext, scene: &mut Scene, zones: &mut Zones) -> Vec<EntityId> {
        let broken = scene.physics.step(&cx.threads);
        let (before, slots_before) = (take(&mut self.moved), take(&mut self.moved_slots));
        let (mut woken, mut fast, mut batch) = (Vec::new(), Vec::new(), Vec::new());
        let (has_doors, filter) = (scene.index.has(Category::Driven), MoveFilter::new(cx, scene));
        self.steps = self.steps.wrapping_add(1);
        self.moved.reserve(before.len());
        self.moved_slots.reserve(before.len());
        self.shared.clear();
        for handles in scene.physics.awake().chunks(PREFETCHED_BODIES) {
            batch.extend(handles.iter().filter_map(|handle| scene.physics.read(*handle)));
            batch
                .iter()
                .for_each(|(slot, entity, _)| self.find(scene, *slot, *entity).prefetch(&scene.index));
            for (slot, entity, state) in batch.drain(..) {
                let body = &mut scene.bodies[self.slots[slot].0];
                let coasts = body.is_rigid() && body.ghost.is_some() && body.dormant.is_none();
                if !body.simulated && !coasts {
                    continue;
                }
                (body.stepped, self.slots[slot].1) = (cx.tick, self.steps);
                if let Some(ghost) = &mut body.ghost {
                    ghost.remember(cx.tick, BodyState::of(&body.record));
                } else {
                    woken.extend(take(&mut body.record.asleep).then_some(entity));
                    body.count_slow_tick(&{ body.record.pose }, &state.pose);
                }
                body.set_state(&state, &mut scene.index);
                self.moved.push(entity);
                self.moved_slots.push(slot);
                if !body.is_owned() || !body.ghost_holders.is_empty() {
                    self.shared.push(entity);
                }
                if let Some(handle) = body.handle.filter(|_| body.simulated && body.spins_fast()) {
                    scene.physics.note_spinning(handle);
                }
                if body.ccd || (has_doors && body.simulated && body.may_tunnel()) {
                    fast.push(entity);
                }
                filter.note(cx, scene, zones, self.slots[slot].0);
            }
        }
        for (entity, slot) in before.into_iter().zip(slots_before) {
            if self.slots[slot].1 != self.steps {
                note_if_asleep(cx, scene, zones, entity);
            }
        }
        if scene.environment.matters(&scene.index) {
            for &entity in &self.moved {
                let body = &scene.bodies[entity];
                if body.is_owned() && lifting::is_buried(scene, body) {
                    lifting::lift_out_of_land(scene, entity);
                }
                scene.apply_environment(entity);
                sleep::allow_for_rocking(scene, entity);
            }
        }
        for entity in fast {
            scene.update_ccd(entity);
        }
        // The store must know that they are awake, since that is what loads their zones after a crash.
        scene.dirty.save_all(woken);
        broken
    }

    /// The body that has a slot in rapier.
    #[inline]
    fn find<'a>(&mut self, scene: &'a Scene, slot: usize, entity: EntityId) -> &'a Body {
        if self.slots.len() <= slot {
            self.slots.resize(slot + 1, Default::default());
        }
        let (hint, _) = &mut self.slots[slot];
        *hint = scene.bodies.locate(entity, *hint).expect("rapier has only the scene's bodies");
        &scene.bodies[*hint]
    }
}

/// Records that rapier has put a body to sleep, if it has.
fn note_if_asleep(cx: &NodeContext, scene: &mut Scene, zones: &mut Zones, entity: EntityId) {
    let Some(body) = scene.bodies.get_mut(entity).filter(|body| body.simulated && body.stepped != cx.tick)
    else {
        return;
    };
    let handle = body.handle.expect("a simulated body is in rapier");
    let pose = scene.physics.state(handle).pose;
    // Whatever wakes it may move it only gently.
    if body.rocking.take().is_some_and(|rocking| rocking.tolerance() > 1.0) {
        scene.physics.set_sleep_tolerance(handle, 1.0);
    }
    if body.is_owned() {
        body.record.asleep = true;
        scene.dirty.save(entity);
        zones.keep_for(body, cx.now);
    }
    scene.set_state(entity, &BodyState::still(pose));
}

/// The tile's own bodies that are awake, of every kind.
pub(crate) fn awake_bodies<'a>(scene: &'a Scene, rigid: &'a RigidBodies) -> impl Iterator<Item = &'a Body> {
    awake_among(scene, rigid, |_| true)
}

/// Those of them that are `wanted`. The others are not looked up.
pub(crate) fn awake_among<'a>(
    scene: &'a Scene,
    rigid: &'a RigidBodies,
    wanted: impl Fn(&&EntityId) -> bool + Copy,
) -> impl Iterator<Item = &'a Body> {
    let (bodies, active) = (&scene.bodies, &scene.active);
    let rigid = rigid.moved().iter().filter(wanted).filter_map(|entity| bodies.get(*entity));
    let rigid = rigid.filter(|body| body.is_mobile() && body.is_owned() && !body.record.asleep);
    let others =
        active.characters.keys().chain(&active.vehicles).chain(&active.drives).chain(&active.projectiles);
    let moving = rigid.chain(others.filter(wanted).map(|entity| &bodies[*entity])).filter(|body| !body.held);
    moving.chain(active.held.iter().filter(wanted).map(|entity| &bodies[*entity]))
}
