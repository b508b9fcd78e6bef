//! Stepping rapier, and bringing the bodies that it has moved up to date.
//!
//! Rapier's step leaves little else in the cache, so each body is found without hashing and, unless something
//! may come of its move, visited only this once.

use std::mem::take;

use dee_geometry::Category;
use dee_model::catalog::Kind;
use dee_model::ids::EntityId;

use super::rest::TOUCH_M;
use super::{Bodies, Tile, mark_moved, move_body, queue_for_gateways};
use crate::body::{Body, State, out_of_bounds};
use crate::context::Context;
use crate::tiling::swept;

impl Tile {
    pub(super) fn step_rigid_bodies(&mut self, cx: &mut Context) {
        let broken = self.physics.step();
        let before = take(&mut self.rigid);
        let (mut still_awake, mut woken) = (0, Vec::new());
        let every_move_matters = cx.forms.contacts_matter
            || cx.armed.contains(&self.world.id.declared())
            || !self.claims.is_empty();
        let (has_doors, mut fast) = (self.index.has(Category::Driven), Vec::new());
        let mut spinning = Vec::new();
        self.rigid.reserve(before.len());
        for (slot, entity, state) in self.physics.awake() {
            if self.places.len() <= slot {
                self.places.resize(slot + 1, 0);
            }
            let body = find(&mut self.bodies, entity, &mut self.places[slot]);
            let coasts = body.form.is_rigid() && body.ghost.is_some() && body.dormant.is_none();
            if !body.free && !coasts {
                continue;
            }
            still_awake += usize::from(body.stepped == cx.last_tick());
            body.stepped = cx.tick;
            if let Some(ghost) = &mut body.ghost {
                ghost.remember(cx.tick, State::of(&body.record));
            } else {
                woken.extend(take(&mut body.record.asleep).then_some(entity));
                body.count_slow_tick(&{ body.record.pose }, &state.pose);
            }
            move_body(body, &state, &mut self.index);
            self.rigid.push(entity);
            if body.free && body.spins_fast() {
                spinning.extend(body.handle);
            }
            if body.swept || (has_doors && body.free && body.may_tunnel()) {
                fast.push(entity);
            }

            let mut matters = every_move_matters
                || !body.is_owned()
                || !body.is_plain()
                || out_of_bounds(body.position())
                || self.joints.involve(entity)
                || self.zones.locate(body, &self.world, cx);
            if !matters && self.index.has(Category::Sensor) {
                let passed = swept(&body.bounds, body.prior_position - body.position());
                self.index.visit(&passed.grown(body.form.solid.reach_m()), &[Category::Sensor], |_, _| {
                    matters = true
                });
            }
            if !matters && !self.dormant.is_empty() {
                self.dormant.visit(&body.stirs().grown(TOUCH_M), |_| matters = true);
            }
            if matters {
                mark_moved(body, &mut self.stirred);
            } else {
                queue_for_gateways(body, &mut self.unpublished);
            }
        }
        if still_awake < before.len() {
            for entity in before {
                self.note_if_asleep(cx, entity);
            }
        }
        for handle in spinning {
            self.physics.note_spinning(handle);
        }
        for entity in fast {
            self.guard_against_tunnelling(entity);
        }
        for entity in broken {
            self.mend(cx, entity);
        }
        // The store must know that they are awake, since that is what loads their zones after a crash.
        self.unsaved.extend(woken);
    }

    /// Has a fast body swept while a hinge or slider is near its path.
    pub(super) fn guard_against_tunnelling(&mut self, entity: EntityId) {
        let body = self.bodies.get_mut(&entity).expect("the caller has found the body");
        let (Kind::Mobile { ccd: false, .. }, Some(handle)) = (body.form.dynamic.kind, body.handle) else {
            return;
        };
        let mut wanted = false;
        if body.may_tunnel() {
            self.index.visit(&body.path(2.0), &[Category::Driven], |_, _| wanted = true);
        }
        if std::mem::replace(&mut body.swept, wanted) != wanted {
            self.physics.set_swept(handle, wanted);
        }
    }
}

/// A body, which is looked for first where it was last time.
#[inline]
fn find<'a>(bodies: &'a mut Bodies, entity: EntityId, place: &mut u32) -> &'a mut Body {
    if bodies.get_index(*place as usize).is_none_or(|(there, _)| *there != entity) {
        *place = bodies.get_index_of(&entity).expect("rapier has only the tile's bodies") as u32;
    }
    &mut bodies[*place as usize]
}
