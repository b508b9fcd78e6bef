//! Owning a body: putting it in the world, taking it out, and saving it.

use std::mem::take;
use std::sync::Arc;

use dee_cluster_protocol::border::Note;
use dee_cluster_protocol::message::Departure;
use dee_cluster_protocol::record::{BodyRecord, KindState, Save};
use dee_geometry::Category;
use dee_model::ids::{EntityId, Term};
use dee_model::limits::MAX_SPEED_M_S;
use dee_model::space::Vector;

use super::Tile;
use crate::body::def::Form;
use crate::body::{Body, State, out_of_bounds};
use crate::context::Context;

/// Why a body leaves a tile's world.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Exit {
    /// It is no longer there, so what rests on it falls.
    Removed,
    /// It is still there as far as the game knows.
    Stored,
}

impl Tile {
    /// The record of a body that the tile owns.
    pub(crate) fn record(&self, entity: EntityId) -> Option<&BodyRecord> {
        let placed = self.bodies.get(&entity).filter(|body| body.is_owned()).map(|body| &body.record);
        placed.or_else(|| Some(&self.travellers.get(&entity)?.record))
    }

    pub(super) fn record_mut(&mut self, entity: EntityId) -> Option<&mut BodyRecord> {
        let placed = self.bodies.get_mut(&entity).filter(|body| body.is_owned()).map(|body| &mut body.record);
        placed.or_else(|| Some(&mut self.travellers.get_mut(&entity)?.record))
    }

    /// Puts one of the tile's own bodies in its world. A ghost of it becomes the body, and keeps its contacts.
    pub(super) fn place(&mut self, cx: &mut Context, mut record: BodyRecord, form: Arc<Form>) {
        let entity = record.entity;
        let sound = |rate: Vector, most: f64| {
            if rate.norm().is_finite() { rate.cap_magnitude(most) } else { Vector::zeros() }
        };
        // A small ball that rolls at the greatest speed spins this fast.
        let most_spin = MAX_SPEED_M_S / (form.solid.thickness_m() / 2.0).min(1.0);
        (record.velocity, record.spin) =
            (sound(record.velocity, MAX_SPEED_M_S), sound(record.spin, most_spin));
        let spent = form.category == Category::Projectile || out_of_bounds(record.pose.position);
        let inert = self.misplaced.is_shelved(entity) || (record.asleep && spent);
        if self.bodies.get(&entity).is_some_and(|ghost| inert || !ghost.form.behaves_as(&form)) {
            self.extract(entity);
        }
        if record.weapon.is_some() {
            cx.note_armed(self.site.tile);
        }
        let state = State::of(&record);
        if let Some(body) = self.bodies.get_mut(&entity) {
            let in_place = State::of(&body.record) == state;
            (body.record, body.ghost, body.inland) = (record, None, None);
            body.pending.moved |= !in_place;
            self.claims.set(entity, None);
        } else {
            self.insert(record, form, inert);
        }
        self.joints.notice(entity, &self.bodies[&entity].record.joints);
        cx.homes.insert(entity, self.site.tile);
        self.body_mut(entity).pending.appear = true;
        self.start(entity, &state);
    }

    /// Adds a body or ghost, not yet moving.
    pub(super) fn insert(&mut self, record: BodyRecord, form: Arc<Form>, inert: bool) {
        let (entity, zone) = (record.entity, self.world.zone_at(record.pose.position));
        let mut body = Body::new(record, form, zone);
        body.inert = inert;
        if !inert {
            self.index.insert(entity, body.form.obstacle(&body.record.pose));
            body.handle =
                body.form.is_rigid().then(|| self.physics.insert(entity, &body.form, &body.record.pose));
        }
        self.joints.notice(entity, &body.record.joints);
        self.bodies.insert(entity, body);
    }

    /// Sets an owned body going as its kind does, or leaves it asleep.
    fn start(&mut self, entity: EntityId, state: &State) {
        let body = self.body_mut(entity);
        let (class, asleep, inert) = (body.form.category, body.record.asleep, body.inert);
        self.leave_dormancy(entity);
        self.set_state(entity, state);
        match class {
            Category::Character | Category::SolidCharacter => self.start_character(entity),
            _ if inert => {}
            Category::Driven => self.start_drive(entity),
            Category::Projectile => self.start_projectile(entity),
            _ => {
                self.body_mut(entity).record.state = KindState::None;
                if asleep { self.lie_dormant(entity, state.pose) } else { self.wake(entity) }
            }
        }
        if asleep {
            // Being loaded disturbs nothing.
            self.body_mut(entity).pending.moved = false;
        }
    }

    /// Takes a body or ghost out of the world, telling nobody.
    pub(super) fn extract(&mut self, entity: EntityId) -> Body {
        self.stop_simulating(entity);
        self.claims.set(entity, None);
        self.bodies.swap_remove(&entity).expect("the caller has found the body")
    }

    /// Leaves a body with nothing but its record.
    pub(super) fn stop_simulating(&mut self, entity: EntityId) {
        self.leave_dormancy(entity);
        self.stop_steering(entity);
        self.platforms.swap_remove(&entity);
        self.index.remove(entity);
        self.joints.forget(entity);
        let body = self.body_mut(entity);
        body.free = false;
        if let Some(handle) = body.handle.take() {
            self.physics.remove(handle);
        }
    }

    /// Takes a body off the lists of those that the tile moves.
    pub(super) fn stop_steering(&mut self, entity: EntityId) {
        self.body_mut(entity).held = false;
        for list in [&mut self.walkers, &mut self.drives, &mut self.projectiles, &mut self.held] {
            list.swap_remove(&entity);
        }
    }

    /// Takes an owned body out of the world, and has its ghosts forgotten. The tile still owns it.
    pub(super) fn take_out(&mut self, entity: EntityId, exit: Exit) -> BodyRecord {
        if let Some(traveller) = self.travellers.remove(&entity) {
            return traveller.record;
        }
        let mut body = self.extract(entity);
        self.misplaced.forget(entity);
        self.trails.forget(entity);
        for shown in take(&mut body.shown) {
            let note = if exit == Exit::Stored { Note::Stored } else { Note::Gone };
            self.neighbour(shown.site).hide(note(entity, body.record.epoch));
        }
        if exit == Exit::Removed && !body.inert && body.form.category != Category::Projectile {
            self.disturb(&body.bounds);
        }
        body.record
    }

    /// Stops owning a body. Its unapplied requests are sent again to whoever has it next.
    pub(super) fn disown(&mut self, cx: &mut Context, entity: EntityId, departure: Departure) {
        self.mail.remove(&entity);
        self.unsaved.remove(&entity);
        cx.homes.remove(&entity);
        cx.departed.push((entity, departure));
    }

    /// Gives a body back to the store.
    pub(super) fn release(&mut self, cx: &mut Context, entity: EntityId, exit: Exit) {
        let record = self.take_out(entity, exit);
        self.disown(cx, entity, Departure::Gone);
        cx.saves.push(Save { record, released: true });
    }

    /// Discards a body without saving it: any copy, because its entity is destroyed, or a stale one.
    pub(crate) fn discard(&mut self, cx: &mut Context, entity: EntityId, stale_term: Option<Term>) {
        if self.record(entity).is_some_and(|record| stale_term.is_none_or(|term| record.epoch.term == term)) {
            if stale_term.is_none() {
                self.cut_joints_to(entity);
            }
            self.take_out(entity, Exit::Removed);
            self.disown(
                cx,
                entity,
                if stale_term.is_some() { Departure::HandedOff } else { Departure::Gone },
            );
        }
    }

    pub(crate) fn acknowledge(&mut self, entity: EntityId, durable: u64) {
        if let Some(record) = self.record_mut(entity) {
            let kept = record.events_after(durable).len();
            record.events.drain(..record.events.len() - kept);
        }
    }

    pub(crate) fn owned(&self) -> impl Iterator<Item = &BodyRecord> {
        let placed = self.bodies.values().filter(|body| body.is_owned()).map(|body| &body.record);
        placed.chain(self.travellers.values().map(|traveller| &traveller.record))
    }

    /// How many of the bodies that it owns are scenery, which has been loaded to apply a request.
    pub(crate) fn scenery_in_hand(&self, cx: &Context) -> u64 {
        let records = self.travellers.values().map(|traveller| &traveller.record);
        records.filter(|record| cx.forms.movable(record.entity_type, &[]).is_none()).count() as u64
    }

    pub(crate) fn save_everything(&mut self, cx: &mut Context) {
        let owned: Vec<_> = self.owned().map(|record| record.entity).collect();
        self.unsaved.extend(owned);
        self.save_unsaved(cx);
    }

    /// A jointed group is saved whole, so that it is never loaded with its parts from different moments.
    pub(super) fn save_unsaved(&mut self, cx: &mut Context) {
        let mut unsaved = take(&mut self.unsaved);
        self.joints.complete_groups(&mut unsaved);
        let records = unsaved.into_iter().filter_map(|entity| self.record(entity));
        cx.saves.extend(records.map(|record| Save { record: record.clone(), released: false }));
    }
}
