//! Ghosts: how a tile follows what other sites say of their bodies.
//!
//! A near ghost is a real dynamic body that is overwritten before each step, so both sides solve the same
//! contacts and each keeps its own half of the result. Any write wakes a whole island, so the ghost of a
//! sleeping body is left alone, and is pinned only if it strays.

use dee_cluster_protocol::border::{Activity, GhostState, Introduction, Site};
use dee_cluster_protocol::record::BodyRecord;
use dee_geometry::{Category, precision};
use dee_model::ids::{EntityId, Epoch};
use dee_model::space::{Pose, Rotation, Vector, in_range};
use dee_model::time::Tick;
use rapier3d::math;

use super::Tile;
use super::band::NEAR_M;
use crate::body::{Body, Ghost, State, displacement_m};
use crate::context::Context;
use crate::tiling::origin_of;

/// How late news can be and still be compared with what the ghost did here.
pub(super) const HISTORY_TICKS: u64 = 6;
/// Late news that differs by more than this in velocity is of a blow that was not seen here, and is taken whole.
const JOLT_M_S: f64 = 0.5;
/// Otherwise a ghost that is further out than this is moved back by a share of the difference each tick.
const NOTICEABLE_M: f64 = 0.005;
const EASING: f64 = 0.2;
/// How far a sleeping ghost may be from where its owner has it.
const STRAY_M: f64 = 0.02;
/// For how long, so that news that it has been hit has time to come.
const STRAY_TICKS: u8 = 3;

impl Ghost {
    pub(super) fn remember(&mut self, tick: Tick, state: State) {
        if self.history.len() as u64 >= HISTORY_TICKS {
            self.history.pop_front();
        }
        self.history.push_back((tick, state));
    }

    /// What a state for an earlier tick means now. The ghost has been simulated meanwhile, so only the
    /// difference from its state then is news; writing the old state would undo a collision.
    ///
    /// With `whole`, as for a handoff, no part of the difference is left for later news to make up.
    pub(super) fn brought_forward(
        &mut self,
        told: &State,
        of: Tick,
        now: Tick,
        present: &State,
        whole: bool,
    ) -> State {
        let then = self.history.iter().find(|(tick, _)| *tick == of).filter(|_| of < now);
        let Some(&(_, then)) = then else {
            self.history.clear();
            return told.coasted(now.since(of).min(HISTORY_TICKS));
        };
        let (shift, turn) =
            (told.pose.position - then.pose.position, told.pose.rotation / then.pose.rotation);
        let (push, twist) = (told.velocity - then.velocity, told.spin - then.spin);
        // In a pile, contacts have already undone a small difference, and adding it again keeps the pile moving.
        let jolted = whole || push.norm() + twist.norm() / 2.0 > JOLT_M_S;
        let noticeable = shift.norm() + turn.angle() / 2.0 > NOTICEABLE_M;
        let (push, twist) = if jolted { (push, twist) } else { Default::default() };
        let share = if jolted {
            1.0
        } else if noticeable {
            EASING
        } else {
            0.0
        };
        let (shift, turn) = (shift * share, Rotation::from_scaled_axis(turn.scaled_axis() * share));
        let corrected = |state: &State| {
            let mut rotation = turn * state.pose.rotation;
            rotation.renormalize();
            State {
                pose: Pose { position: state.pose.position + shift, rotation },
                velocity: state.velocity + push,
                spin: state.spin + twist,
            }
        };
        self.history.iter_mut().for_each(|(_, state)| *state = corrected(state));
        corrected(present)
    }
}

impl Tile {
    pub(crate) fn ghosts(&self) -> impl Iterator<Item = EntityId> {
        self.bodies.values().filter(|body| !body.is_owned()).map(|body| body.record.entity)
    }

    /// Nothing, for a state that is not made of numbers.
    fn widened(&self, from: Site, state: &GhostState) -> Option<State> {
        let pose = math::Pose::from_parts(state.position.into(), math::Rotation::from_array(state.rotation));
        let state = State {
            pose: precision::widen_pose(&pose, origin_of(&self.world, from.tile)),
            velocity: precision::widen(state.velocity.into()),
            spin: precision::widen(state.spin.into()),
        };
        let sound = [state.pose.position, state.velocity, state.spin].into_iter().all(in_range);
        (sound && pose.rotation.is_finite()).then_some(state)
    }

    pub(super) fn introduce(
        &mut self,
        cx: &mut Context,
        from: Site,
        news: Introduction,
        states: &[GhostState],
    ) {
        let Introduction { entity, entity_type, epoch, overrides, joints } = news;
        let Some(form) = cx.forms.movable(entity_type, &overrides) else { return };
        if self.forgotten.get(&entity).is_some_and(|(gone, _)| epoch < *gone) {
            return;
        }
        if let Some(own) = self.record(entity).map(|record| record.epoch) {
            if own >= epoch {
                return;
            }
            // A later copy has been loaded elsewhere.
            self.discard(cx, entity, Some(own.term));
        }
        match self.bodies.get(&entity) {
            Some(body) if body.record.epoch > epoch => return,
            Some(body) if !body.form.behaves_as(&form) => drop(self.extract(entity)),
            _ => {}
        }
        if !self.bodies.contains_key(&entity) {
            let first = states.iter().find(|state| state.entity == entity);
            let Some(first) = first.and_then(|state| self.widened(from, state)) else { return };
            self.insert(BodyRecord::new(entity, entity_type, self.world.id, first.pose), form, false);
            self.body_mut(entity).ghost = Some(Ghost::new(from, first, Activity::Held));
        }
        let body = self.bodies.get_mut(&entity).expect("it has just been made, if it was not there");
        if body.record.joints != joints {
            self.joints.forget(entity);
            self.joints.notice(entity, &joints);
        }
        (body.record.epoch, body.record.overrides, body.record.joints) = (epoch, overrides, joints);
        let ghost = body.ghost.as_mut().expect("an owned copy has been discarded");
        (ghost.owner, ghost.orphaned) = (from, None);
    }

    pub(super) fn update_ghost(&mut self, cx: &mut Context, from: Site, tick: Tick, news: &GhostState) {
        let Some(told) = self.widened(from, news) else { return };
        let Some(body) = self.bodies.get_mut(&news.entity) else { return };
        let Some(ghost) = body.ghost.as_mut().filter(|ghost| ghost.owner == from) else { return };
        let before = std::mem::replace(&mut ghost.told, told).pose;
        (ghost.activity, ghost.near) = (news.activity(), news.near);
        body.count_slow_tick(&before, &told.pose);
        body.record.asleep = news.activity() == Activity::Asleep;
        body.resting &= news.activity() != Activity::Moving;
        if body.streams(news.activity()) {
            self.neighbour(from).motion_heard = cx.tick;
        }
        self.obey(cx, news.entity, tick);
    }

    /// Makes a ghost do what its owner last said, which was of tick `of`.
    pub(super) fn obey(&mut self, cx: &mut Context, entity: EntityId, of: Tick) {
        let body = self.bodies.get_mut(&entity).expect("the caller has found the body");
        let ghost = body.ghost.as_mut().expect("the caller has found a ghost");
        let stalled =
            ghost.orphaned.is_some() || self.neighbours.get(&ghost.owner).is_some_and(|n| n.stalled);
        let (present, told) = (State::of(&body.record), ghost.told);
        let simulated = ghost.near && body.form.category == Category::Mobile;
        let character = body.form.is_character();
        let awake = ghost.activity == Activity::Moving
            || (ghost.activity == Activity::Resting && body.form.category == Category::Mobile);
        match ghost.activity {
            Activity::Resting | Activity::Asleep if body.resting && body.free == simulated => {
                self.stir(entity)
            }
            _ if awake && !stalled => {
                if !body.free {
                    ghost.history.clear();
                }
                let of = if character { cx.tick } else { of };
                let state = ghost.brought_forward(&told, of, cx.tick, &present, false);
                ghost.strayed_ticks = 0;
                self.leave_dormancy(entity);
                self.move_ghost(entity, &state, simulated);
            }
            Activity::Asleep if simulated && body.free => {
                ghost.history.clear();
                self.move_ghost(entity, &told, true);
            }
            Activity::Asleep if simulated || character => self.lie_dormant(entity, told.pose),
            _ => {
                // Late news leaves a ghost where it has got to here, so that nothing beside it is overlapped.
                let pose = if awake && of == cx.tick { present.pose } else { told.pose };
                self.leave_dormancy(entity);
                self.pin(entity, &State::still(pose));
                self.body_mut(entity).pending.moved = pose != present.pose;
            }
        }
    }

    fn move_ghost(&mut self, entity: EntityId, state: &State, simulated: bool) {
        self.set_state(entity, state);
        let body = self.bodies.get_mut(&entity).expect("the caller has found the body");
        if body.form.is_character() {
            self.fit_proxy(entity, state.pose.position, Vector::zeros());
        } else if let Some(handle) = body.handle {
            body.free = simulated;
            self.physics.write(handle, state, simulated);
        }
    }

    /// Lets a dormant ghost be moved by what has come near it.
    pub(super) fn free_ghost(&mut self, entity: EntityId) {
        self.leave_dormancy(entity);
        let body = self.body_mut(entity);
        body.ghost.iter_mut().for_each(|ghost| ghost.history.clear());
        let state = State::of(&body.record);
        self.move_ghost(entity, &state, true);
    }

    /// Follows a change in whether a site is stalled.
    pub(super) fn refit_ghosts_of(&mut self, cx: &mut Context, site: Site) {
        let of_site = |body: &&Body| {
            body.ghost
                .as_ref()
                .is_some_and(|ghost| ghost.owner == site && ghost.activity <= Activity::Resting)
        };
        let mut moving: Vec<_> =
            self.bodies.values().filter(of_site).map(|body| body.record.entity).collect();
        moving.sort_unstable();
        for entity in moving {
            if self.is_stalled(site) || !self.bodies[&entity].free {
                self.obey(cx, entity, cx.tick);
            }
        }
        self.stir_all(|body| body.shown.iter().any(|shown| shown.site == site));
    }

    /// Whether an owned body is so near a ghost of a stalled site that it must freeze too.
    pub(super) fn leans_on_silence(&self, body: &Body) -> bool {
        let mut leans = false;
        if body.is_mobile() && self.neighbours.values().any(|neighbour| neighbour.stalled) {
            self.index.visit(
                &body.path(1.0).grown(NEAR_M / 2.0),
                &[Category::Mobile, Category::Driven],
                |other, _| {
                    leans |=
                        self.bodies[&other].ghost.as_ref().is_some_and(|ghost| self.is_stalled(ghost.owner));
                },
            );
        }
        leans
    }

    pub(super) fn pin_strays(&mut self) {
        if self.neighbours.is_empty() {
            return;
        }
        let mut strays = Vec::new();
        for entity in &self.rigid {
            let Some(body) = self.bodies.get_mut(entity).filter(|body| body.free) else { continue };
            let Some(ghost) = body.ghost.as_mut().filter(|ghost| ghost.activity == Activity::Asleep) else {
                continue;
            };
            let away =
                displacement_m(&ghost.told.pose, &body.record.pose, body.form.solid.reach_m()) > STRAY_M;
            ghost.strayed_ticks = if away { ghost.strayed_ticks + 1 } else { 0 };
            if ghost.strayed_ticks > STRAY_TICKS {
                ghost.strayed_ticks = 0;
                strays.push((*entity, ghost.told.pose));
            }
        }
        for (entity, pose) in strays {
            self.lie_dormant(entity, pose);
        }
    }

    pub(super) fn review_ghost(&mut self, cx: &Context, entity: EntityId) {
        self.note_platform(entity);
        self.claim_for_ghost(cx, entity);
    }

    pub(super) fn forget_ghost(&mut self, cx: &mut Context, entity: EntityId, epoch: Epoch, stored: bool) {
        let latest = self.forgotten.entry(entity).or_insert((epoch, cx.now));
        *latest = (latest.0.max(epoch), cx.now);
        let Some(body) =
            self.bodies.get(&entity).filter(|body| !body.is_owned() && body.record.epoch <= epoch)
        else {
            return;
        };
        let (bounds, solid) = (body.bounds, body.form.category != Category::Character);
        if stored {
            self.settle_sleepers(&bounds.grown(self.world.zone_size));
        }
        if let Some(space) = self.claims.set(entity, None) {
            self.stir_claimed(entity, &space);
        }
        self.extract(entity);
        if solid && !stored {
            self.disturb(&bounds);
        }
    }

    pub(super) fn pass_ghost(&mut self, cx: &mut Context, entity: EntityId, epoch: Epoch, owner: Site) {
        if let Some(body) = self.bodies.get_mut(&entity).filter(|body| body.record.epoch < epoch)
            && let Some(ghost) = &mut body.ghost
        {
            // The handoff may yet be lost, so it has no owner until the new one writes.
            (body.record.epoch, ghost.owner, ghost.orphaned) = (epoch, owner, Some((cx.now, cx.term)));
            if cx.reaches(owner) {
                self.neighbour(owner);
            } else {
                self.forget_ghost(cx, entity, epoch, true);
            }
        }
    }
}
