//! The queues of owned bodies whose positions must be checked, or are known to be wrong.

use std::collections::BTreeMap;
use std::mem::take;

use dee_geometry::{Category, Obstacle};
use dee_model::ids::EntityId;
use dee_model::space::{Bounds, Vector};
use dee_model::time::{TICK_HZ, Tick};

use super::tester::PositionTester;
use crate::body::Body;
use crate::scene::{ParkedBodies, Scene};

/// How long contacts are given to push a body out of something small.
const WEDGED_TICKS: u64 = TICK_HZ;

/// Why a body's position is to be checked.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum CheckReason {
    /// It has come from the store, or has just been made.
    Loaded,
    /// Its shape, or the scenery round it, has changed.
    Changed,
    /// It was inside something small, and has had time to get out.
    Wedged,
}

#[derive(Default)]
pub(crate) struct PositionChecks {
    queued: BTreeMap<EntityId, CheckReason>,
    /// Whether anything new is known since the queued checks were last tried.
    due: bool,
    /// When each wedged body is checked again.
    wedged: BTreeMap<EntityId, Tick>,
    /// The bodies that are to go to the nearest free spot to a position.
    moves: BTreeMap<EntityId, Vector>,
}

/// One of the tile's own bodies, if it is of a kind that falls.
pub(crate) fn falling_body(scene: &Scene, entity: EntityId) -> Option<&Body> {
    scene
        .bodies
        .owned(entity)
        .filter(|body| !body.inert && !body.is_rider() && Category::LOOSE.contains(&body.def.category))
}

impl PositionChecks {
    pub(crate) fn is_busy(&self) -> bool {
        !(self.wedged.is_empty() && self.moves.is_empty())
    }

    pub(crate) fn are_due(&self) -> bool {
        self.due
    }

    pub(crate) fn check(&mut self, entity: EntityId, reason: CheckReason) {
        self.defer(entity, reason);
        self.due = true;
    }

    /// Keeps a check until [`Self::retry_deferred`].
    pub(crate) fn defer(&mut self, entity: EntityId, reason: CheckReason) {
        self.queued.entry(entity).or_insert(reason);
    }

    /// Call this when more of the world has become known.
    pub(crate) fn retry_deferred(&mut self) {
        self.due = true;
    }

    /// Checks the bodies in and under solid scenery that has been made or changed, and lifts those that were on it.
    pub(crate) fn check_under(&mut self, scene: &Scene, scenery: EntityId, old: Option<&Obstacle>) {
        let Some(new) = scene.index.get(scenery).filter(|new| new.category == Category::Fixed) else {
            return;
        };
        let Bounds { min, max } = new.solid.bounds(&new.pose);
        let column = Bounds { min: Vector::new(min.x, f64::NEG_INFINITY, min.z), max };
        for entity in scene.index.within(&column, Category::LOOSE) {
            let Some(body) = falling_body(scene, entity) else { continue };
            let old = old.filter(|_| body.record.joints.is_empty());
            match old
                .and_then(|old| PositionTester::for_body(scene, body).lifted_by(body.position(), old, new))
            {
                Some(surface) => self.queue_move(entity, surface),
                None => self.check(entity, CheckReason::Changed),
            }
        }
    }

    pub(crate) fn note_wedged(&mut self, entity: EntityId, now: Tick) {
        self.wedged.entry(entity).or_insert(now + WEDGED_TICKS);
    }

    pub(crate) fn take_due(&mut self, now: Tick) -> BTreeMap<EntityId, CheckReason> {
        let mut due = if take(&mut self.due) { take(&mut self.queued) } else { BTreeMap::new() };
        due.extend(self.wedged.extract_if(.., |_, at| *at <= now).map(|(it, _)| (it, CheckReason::Wedged)));
        due
    }

    pub(crate) fn queue_move(&mut self, entity: EntityId, near: Vector) {
        self.moves.insert(entity, near);
    }

    pub(crate) fn take_moves(&mut self) -> BTreeMap<EntityId, Vector> {
        take(&mut self.moves)
    }

    /// Looks for room for the parked bodies, if there may be some and no move is under way.
    pub(crate) fn retry_parked(&mut self, scene: &mut Scene) {
        if self.moves.is_empty() {
            for entity in scene.parked.take_retries() {
                self.queue_move(entity, scene.bodies[entity].position());
            }
        }
    }

    /// Forgets, and unparks, a body that has been put somewhere else or has left the tile.
    pub(crate) fn forget(&mut self, parked: &mut ParkedBodies, entity: EntityId) {
        self.queued.remove(&entity);
        self.wedged.remove(&entity);
        self.moves.remove(&entity);
        parked.remove(entity);
    }
}
