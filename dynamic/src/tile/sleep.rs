//! How an island that spans sites goes to sleep on all of them at once.
//!
//! Writing a ghost wakes its whole island, so rapier alone would never let one sleep. But ghosts that are left
//! unwritten drift from their owners, and putting them back starts everything moving again. So they are written
//! to the end: a site says that its bodies are resting once all of their island is slow, and when every ghost in
//! the island says so too, the writing stops and rapier is told that the island has been still for long enough.

use dee_cluster_protocol::border::Activity;
use dee_model::ids::EntityId;
use rustc_hash::FxHashSet;

use super::Tile;
use crate::body::{Body, State};

/// Rapier sleeps after 30 slow ticks. This leaves a round to agree in, so that a border changes nothing.
const CALM_TICKS: u8 = 26;

fn is_calm(body: &Body) -> bool {
    match &body.ghost {
        _ if body.form.is_character() || (body.is_mobile() && body.slow_ticks >= CALM_TICKS) => true,
        Some(ghost) => ghost.activity != Activity::Moving,
        None => !body.free && body.activity() != Activity::Moving,
    }
}

impl Tile {
    pub(super) fn agree_on_sleep(&mut self) {
        let mut seen = FxHashSet::default();
        for entity in self.rigid.clone() {
            let Some(body) = self.bodies.get(&entity) else { continue };
            let shared = !body.is_owned() || !body.shown.is_empty();
            if !shared || !(is_calm(body) || body.resting) || !seen.insert(entity) {
                continue;
            }
            let island = self.island_of(entity, &mut seen);
            let members = || island.iter().map(|member| &self.bodies[member]);
            let calm = members().all(is_calm);
            let mut ghosts = members().filter(|body| body.is_mobile()).filter_map(|body| body.ghost.as_ref());
            let agreed = calm && ghosts.all(|ghost| ghost.activity != Activity::Moving);
            for member in island {
                let body = self.body_mut(member);
                body.resting = if body.is_owned() { calm } else { agreed };
                if agreed {
                    self.drowse(member);
                }
            }
        }
    }

    fn island_of(&self, first: EntityId, seen: &mut FxHashSet<EntityId>) -> Vec<EntityId> {
        let (mut island, mut next) = (vec![first], 0);
        while let Some(&entity) = island.get(next) {
            next += 1;
            let touching =
                self.bodies[&entity].handle.into_iter().flat_map(|handle| self.physics.touching(handle));
            let joined = self.joints.group_of(entity).iter().copied();
            island.extend(
                touching.chain(joined).filter(|other| self.bodies.contains_key(other) && seen.insert(*other)),
            );
        }
        island
    }

    fn drowse(&mut self, entity: EntityId) {
        let body = &self.bodies[&entity];
        let Some(handle) = body.handle else { return };
        // Rapier lets a kinematic body sleep only if it is quite still.
        if !body.free && body.is_mobile() && !body.is_owned() {
            self.pin(entity, &State::still(body.record.pose));
        }
        self.physics.drowse(handle);
    }
}
