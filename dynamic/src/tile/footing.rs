//! Puts right the bodies that have lost their support, are under the ground, or have no room.

use dee_cluster_protocol::record::{BodyRecord, KindState, Place};
use dee_geometry::{Category, Obstacle};
use dee_model::ids::EntityId;
use dee_model::space::{Bounds, Vector};

use super::Tile;
use super::arrival::Verdict;
use crate::body::Body;
use crate::body::def::Form;
use crate::context::Context;
use crate::placement::{Burial, Cause, Doubt, Space};

impl Tile {
    pub(super) fn space<'a>(&'a self, record: &BodyRecord, form: &'a Form) -> Space<'a> {
        let (entity, rotation) = (record.entity, record.pose.rotation);
        Space { entity, form, rotation, world: &self.world, index: &self.index }
    }

    /// One of the tile's own bodies, if it is of a kind that falls.
    fn falling_body(&self, entity: EntityId) -> Option<&Body> {
        let falls =
            |body: &&Body| body.is_owned() && !body.inert && Category::LOOSE.contains(&body.form.category);
        self.bodies.get(&entity).filter(falls)
    }

    /// Doubts the bodies in and under solid scenery that has been made or changed, and lifts those that were on it.
    pub(super) fn doubt_under(&mut self, scenery: EntityId, old: Option<&Obstacle>) {
        let Some(new) = self.index.get(scenery).filter(|new| new.category == Category::Fixed).cloned() else {
            return;
        };
        let Bounds { min, max } = new.solid.bounds(&new.pose);
        let column = Bounds { min: Vector::new(min.x, f64::NEG_INFINITY, min.z), max };
        for entity in self.index.within(&column, Category::LOOSE) {
            let Some(body) = self.falling_body(entity) else { continue };
            let space = self.space(&body.record, &body.form);
            let old = old.filter(|_| body.record.joints.is_empty());
            match old.and_then(|old| space.overtaken(body.position(), old, &new)) {
                Some(surface) => self.misplaced.send(entity, surface),
                None => self.misplaced.doubt(entity, Doubt::Changed),
            }
        }
    }

    pub(super) fn check_footings(&mut self, cx: &mut Context) {
        // The lowest go first, since those above them may then have nothing to rest on.
        let height = |entity: &EntityId| self.bodies.get(entity).map_or(0.0, |body| body.bounds.min.y);
        let mut moves = Vec::from_iter(self.misplaced.take_moves());
        moves.sort_by(|a, b| height(&a.0).total_cmp(&height(&b.0)));
        let doubts = self.misplaced.take_doubts(cx.tick).into_iter();
        let mut doubts = Vec::from_iter(doubts.filter_map(|(entity, doubt)| {
            let body = self.falling_body(entity)?;
            Some((body.bounds.min.y, entity, doubt, body.dormant.is_some()))
        }));
        doubts.sort_by(|a, b| a.0.total_cmp(&b.0));
        for (entity, near) in moves {
            self.relocate(cx, entity, near);
        }
        for (_, entity, doubt, asleep) in doubts {
            self.check_footing(cx, entity, doubt, asleep);
        }
    }

    fn check_footing(&mut self, cx: &mut Context, entity: EntityId, doubt: Doubt, asleep: bool) {
        let Some(body) = self.falling_body(entity).filter(|body| body.record.joints.is_empty()) else {
            return;
        };
        let (space, position, bounds) = (self.space(&body.record, &body.form), body.position(), body.bounds);
        let cause = match doubt {
            Doubt::Loaded if asleep && !space.is_supported(position) => Cause::Unsupported,
            _ if asleep || doubt == Doubt::Wedged => Cause::Resting,
            _ => Cause::Exact,
        };
        let burial = space.burial(position, cause).filter(|_| !self.is_seeking_partner(entity));
        let stood = matches!(body.record.state, KindState::Character { grounded: true, .. });
        let stranded = doubt == Doubt::Loaded && stood && space.is_over_void(position);
        if burial.is_none() && !stranded && cause != Cause::Unsupported {
            return;
        }
        if !self.zones.unknown_round(cx, &self.world, body.zone, &bounds).is_empty() {
            return self.misplaced.defer(entity, doubt);
        }
        match burial {
            Some(Burial::Under(surface)) => self.relocate(cx, entity, surface),
            Some(Burial::Wedged) if body.is_mobile() && doubt != Doubt::Wedged => {
                self.misplaced.wedge(entity, cx.tick);
                self.wake_dormant(&bounds);
            }
            Some(Burial::Inside | Burial::Wedged) => self.relocate(cx, entity, position),
            // What it stood on has gone while it was stored. It is spared the fall.
            None if stranded => self.lose(entity),
            None => self.wake_dormant(&bounds),
        }
    }

    /// Moves one of the tile's own bodies to the nearest free spot to a position, if there is one.
    fn relocate(&mut self, cx: &mut Context, entity: EntityId, position: Vector) {
        let Some(body) = self.bodies.get(&entity).filter(|body| body.is_owned()) else { return };
        let (record, character) = (body.record.clone(), body.form.is_character());
        let place = Place { world: self.world.id, position, yaw: None, nearest_free: true, anchor: None };
        match self.judge(cx, &record, &place) {
            Verdict::Wait => self.misplaced.send(entity, position),
            Verdict::Elsewhere(position) => {
                self.depart(cx, entity, Place { position, ..place }, false);
                self.unsaved.insert(entity);
            }
            Verdict::Free(pose) => self.teleport(cx, entity, pose),
            Verdict::Occupied(Some(pose)) if character && !self.misplaced.is_shelved(entity) => {
                self.teleport(cx, entity, pose);
            }
            Verdict::Occupied(_) => {}
        }
    }

    /// Leaves a body where it is, in nothing's way, until there is room for it.
    pub(super) fn shelve(&mut self, entity: EntityId) {
        self.make_inert(entity, self.bodies[&entity].position());
        self.misplaced.shelve(entity);
    }

    pub(super) fn seek_room_for_shelved(&mut self) {
        for entity in self.misplaced.take_hopeful() {
            self.misplaced.send(entity, self.bodies[&entity].position());
        }
    }
}
