//! A new content version reaching live bodies.

use std::borrow::Cow;
use std::collections::BTreeSet;

use dee_model::ids::{EntityId, TypeId};

use super::Tile;
use super::custody::Exit;
use crate::context::Context;
use crate::placement::Doubt;

impl Tile {
    /// Takes the catalog that `cx` now has, in which these types differ.
    pub(crate) fn reload(&mut self, cx: &mut Context, changed: &BTreeSet<TypeId>) {
        if let Some(world) = cx.catalog.world(self.world.id).map(Cow::into_owned) {
            let forces_changed = (world.gravity, world.ground) != (self.world.gravity, self.world.ground);
            self.physics.configure(&world);
            self.world = world;
            if forces_changed {
                for entity in self.sorted_bodies(|_| true) {
                    self.rebuild(cx, entity);
                    self.misplaced.doubt(entity, Doubt::Changed);
                }
            }
        }
        if changed.is_empty() {
            return;
        }
        // Scenery that has become a body must be gone before that body is loaded, and the other way about.
        for entity in self.sorted_bodies(|entity_type| changed.contains(&entity_type)) {
            self.rebuild(cx, entity);
            self.check_new_shape(entity);
        }
        self.misplaced.note_vacancy();
        self.seek_room_for_shelved();
        let copies = self.scenery.all.values().map(|copy| &copy.scenery);
        let mut scenery: Vec<_> =
            copies.filter(|copy| changed.contains(&copy.entity_type)).cloned().collect();
        scenery.sort_unstable_by_key(|scenery| scenery.entity);
        for scenery in scenery {
            self.replace_scenery(cx, scenery, true);
        }
    }

    /// A body whose type has changed may have grown into the ground, or into a crowd of others.
    fn check_new_shape(&mut self, entity: EntityId) {
        let Some(body) = self.bodies.get(&entity).filter(|body| body.is_owned() && !body.inert) else {
            return;
        };
        if self.space(&body.record, &body.form).is_crowded(body.position()) {
            self.shelve(entity);
        } else {
            self.misplaced.doubt(entity, Doubt::Changed);
        }
    }

    /// Gives every body back to the store, for a world that has gone or been cut into other zones.
    pub(crate) fn evacuate(&mut self, cx: &mut Context) {
        for entity in self.owned().map(|record| record.entity).collect::<BTreeSet<_>>() {
            self.release(cx, entity, Exit::Stored);
        }
        for entity in self.scenery.all.keys().copied().collect::<Vec<_>>() {
            self.take_scenery(cx, entity, dee_cluster_protocol::message::Departure::Gone);
        }
    }

    fn sorted_bodies(&self, wanted: impl Fn(TypeId) -> bool) -> BTreeSet<EntityId> {
        let records = self.bodies.values().map(|body| &body.record);
        records.filter(|record| wanted(record.entity_type)).map(|record| record.entity).collect()
    }

    /// Makes a body or ghost again from its record, after its type or its own settings have changed.
    pub(super) fn rebuild(&mut self, cx: &mut Context, entity: EntityId) {
        let body = &self.bodies[&entity];
        let form = cx.forms.movable(body.record.entity_type, &body.record.overrides);
        if form.is_none() && body.is_owned() {
            self.body_mut(entity).record.asleep = true;
            return self.release(cx, entity, Exit::Removed);
        }
        let mut old = self.extract(entity);
        if let Some((form, ghost)) = form.clone().zip(old.ghost.take()) {
            self.insert(old.record, form, false);
            self.body_mut(entity).ghost = Some(ghost);
            self.obey(cx, entity, cx.tick);
        } else if let Some(form) = form {
            old.record.asleep &= old.inert;
            self.place(cx, old.record, form);
            let body = self.body_mut(entity);
            old.shown.iter_mut().for_each(|shown| shown.told = None);
            body.shown = old.shown;
            if let Some((pilot, mut kept)) = body.pilot.as_mut().zip(old.pilot) {
                (kept.character, kept.still_ticks) = (pilot.character.clone(), 0);
                kept.claims.doubt();
                *pilot = kept;
            }
            self.unsaved.insert(entity);
        }
        if !old.inert {
            self.disturb(&old.bounds);
        }
    }
}
