//! Steps rapier, and updates the bodies that it has moved.
//!
//! Rapier's step leaves little else in the cache, so each body is found without hashing and, unless it needs a
//! review, visited only once.

use std::mem::take;

use dee_geometry::Category;
use dee_model::ids::EntityId;

use super::{lifting, sleep};
use crate::body::{Body, BodyState, out_of_bounds};
use crate::context::NodeContext;
use crate::scene::{Scene, TOUCH_M};
use crate::tiling::swept;
use crate::zones::Zones;

#[derive(Default)]
pub(crate) struct RigidBodies {
    moved: Vec<EntityId>,
    /// For each of rapier's slots, where in the scene's bodies its body last was.
    hints: Vec<u32>,
}

impl RigidBodies {
    /// The bodies and ghosts that rapier moved in its last step.
    pub(crate) fn moved(&self) -> &[EntityId] {
        &self.moved
    }

    /// Returns the bodies that rapier has disabled because their motion overflowed.
    pub(crate) fn step(&mut self, cx: &NodeContext, scene: &mut Scene, zones: &mut Zones) -> Vec<EntityId> {
        let broken = scene.physics.step();
        let before = take(&mut self.moved);
        let (mut still_awake, mut woken) = (0, Vec::new());
        let every_move_matters = cx.defs.contacts_matter
            || cx.armed.contains(&scene.world.id.declared())
            || !scene.regions.is_empty();
        let (has_doors, mut fast) = (scene.index.has(Category::Driven), Vec::new());
        let mut spinning = Vec::new();
        self.moved.reserve(before.len());
        for (slot, entity, state) in scene.physics.awake() {
            if self.hints.len() <= slot {
                self.hints.resize(slot + 1, 0);
            }
            let body = scene.bodies.get_hinted(entity, &mut self.hints[slot]);
            let coasts = body.is_rigid() && body.ghost.is_some() && body.dormant.is_none();
            if !body.simulated && !coasts {
                continue;
            }
            still_awake += usize::from(body.stepped == cx.last_tick());
            body.stepped = cx.tick;
            if let Some(ghost) = &mut body.ghost {
                ghost.remember(cx.tick, BodyState::of(&body.record));
            } else {
                woken.extend(take(&mut body.record.asleep).then_some(entity));
                body.count_slow_tick(&{ body.record.pose }, &state.pose);
            }
            body.set_state(&state, &mut scene.index);
            self.moved.push(entity);
            if body.simulated && body.spins_fast() {
                spinning.extend(body.handle);
            }
            if body.ccd || (has_doors && body.simulated && body.may_tunnel()) {
                fast.push(entity);
            }

            // This must cover every case in which `review::review` has something to do.
            let mut matters = every_move_matters
                || !body.is_owned()
                || !body.is_unattached()
                || out_of_bounds(body.position())
                || scene.joints.involves(entity)
                || !scene.mounts.riders_of(entity).is_empty()
                || zones.locate(body, &scene.world, cx);
            if !matters && scene.index.has(Category::Sensor) {
                let passed = swept(&body.bounds, body.prior_position - body.position());
                scene.index.visit(&passed.grown(body.def.solid.reach_m()), &[Category::Sensor], |_, _| {
                    matters = true
                });
            }
            if !matters && !scene.dormant.is_empty() {
                scene.dormant.visit(&body.wake_bounds().grown(TOUCH_M), |_| matters = true);
            }
            if matters {
                scene.dirty.review_moved(body);
            } else {
                scene.dirty.publish(body);
            }
        }
        if still_awake < before.len() {
            for entity in before {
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
        for handle in spinning {
            scene.physics.note_spinning(handle);
        }
        for entity in fast {
            scene.update_ccd(entity);
        }
        // The store must know that they are awake, since that is what loads their zones after a crash.
        scene.dirty.save_all(woken);
        broken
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
        zones.note_activity(body.zone, cx.now);
    }
    scene.set_state(entity, &BodyState::still(pose));
}

/// The tile's own bodies that are awake, of every kind.
pub(crate) fn awake_bodies<'a>(scene: &'a Scene, rigid: &'a RigidBodies) -> impl Iterator<Item = &'a Body> {
    let (bodies, active) = (&scene.bodies, &scene.active);
    let rigid = rigid.moved().iter().filter_map(|entity| bodies.get(*entity));
    let rigid = rigid.filter(|body| body.is_mobile() && body.is_owned() && !body.record.asleep);
    let others =
        active.characters.iter().chain(&active.vehicles).chain(&active.drives).chain(&active.projectiles);
    let moving = rigid.chain(others.map(|entity| &bodies[*entity])).filter(|body| !body.held);
    moving.chain(active.held.iter().map(|entity| &bodies[*entity]))
}
