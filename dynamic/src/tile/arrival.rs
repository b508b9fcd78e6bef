//! Bodies on their way into the world: loaded, spawned or sent by `move_to`. The site that holds the place
//! judges whether it is free.

use std::sync::Arc;
use std::time::Duration;

use dee_cluster_protocol::record::{Arrival, BodyRecord, Event, Journey, KindState, Place};
use dee_geometry::Category;
use dee_model::ids::EntityId;
use dee_model::space::{Bounds, Pose, Vector, yawed};
use dee_model::time::Time;

use super::Tile;
use super::custody::Exit;
use super::drives::driven_pose;
use crate::body::def::Form;
use crate::body::{out_of_bounds, report};
use crate::context::Context;
use crate::placement::{Burial, Cause, Doubt, Found, Manner, Space};

/// How long loaded scenery waits for the request that it was loaded for.
const SCENERY_WAIT: Duration = Duration::from_secs(1);

/// Checking a body against this many others is as much work as trying one spot for it.
const NEIGHBOURS_PER_TRY: usize = 4;

pub(super) const OCCUPIED: &str = "the place is occupied";

pub(crate) struct Traveller {
    pub(crate) record: BodyRecord,
    /// When scenery goes back to the store, if it has no request waiting.
    pub(super) release_at: Time,
}

impl Tile {
    /// Owns a body that is not yet in the world.
    pub(crate) fn take_in(&mut self, cx: &mut Context, record: BodyRecord) {
        cx.homes.insert(record.entity, self.site.tile);
        let release_at = if record.arrival.is_some() { cx.now } else { cx.now + SCENERY_WAIT };
        self.travellers.insert(record.entity, Traveller { record, release_at });
    }

    pub(super) fn move_travellers(&mut self, cx: &mut Context) {
        // Those with exact places go first, so that the others can keep clear of them.
        let mut order: Vec<_> =
            self.travellers.iter().map(|(entity, t)| (t.record.arrival.is_some(), *entity)).collect();
        order.sort_unstable();
        for (_, entity) in order {
            self.move_traveller(cx, entity);
        }
    }

    pub(super) fn move_traveller(&mut self, cx: &mut Context, entity: EntityId) {
        let Some(Traveller { record, release_at }) = self.travellers.get(&entity) else { return };
        let Some(zone) = cx.catalog.world(record.world).map(|world| world.zone_at(record.pose.position))
        else {
            return self.release(cx, entity, Exit::Stored);
        };
        let arriving = record.arrival.is_some();
        let form = cx.forms.movable(record.entity_type, &record.overrides);
        if form.is_none() && !arriving {
            if cx.now >= *release_at && !self.mail.contains_key(&entity) {
                self.travellers.get_mut(&entity).expect("it has been found").record.asleep = true;
                self.release(cx, entity, Exit::Stored);
            }
            return;
        }
        match cx.site_of(zone) {
            None if record.asleep && !arriving && !self.mail.contains_key(&entity) => {
                self.release(cx, entity, Exit::Stored)
            }
            None => cx.need(zone),
            Some(site) if site != self.site => {
                if cx.reaches(site) {
                    let record = self.take_out(entity, Exit::Stored);
                    self.send_record(cx, record, site, Vec::new());
                }
            }
            Some(_) if !self.zones.serves(zone) => {}
            Some(_) if arriving => self.judge_arrival(cx, entity),
            Some(_) => {
                self.zones.note_activity(zone, cx.now);
                self.admit(cx, entity, form.expect("scenery has been dealt with"));
            }
        }
    }

    /// Puts a traveller in the world where its record has it, unless too many bodies are there already.
    fn admit(&mut self, cx: &mut Context, entity: EntityId, form: Arc<Form>) {
        let record = &self.travellers[&entity].record;
        let (position, rotation) = (record.pose.position, record.pose.rotation);
        let space = Space { entity, form: &form, rotation, world: &self.world, index: &self.index };
        let neighbours = if out_of_bounds(position) { Vec::new() } else { space.neighbours(position) };
        if !self.searches.spend(neighbours.len() / NEIGHBOURS_PER_TRY) {
            return;
        }
        if space.is_crowded_by(position, &neighbours) {
            let position =
                if let KindState::Driven { home, .. } = &record.state { home.position } else { position };
            let place = Place { world: record.world, position, yaw: None, nearest_free: true, anchor: None };
            let record = self.record_mut(entity).expect("it has been found");
            record.arrival = Some(Box::new(Arrival { place, journey: None }));
            return;
        }
        let record = self.take_out(entity, Exit::Stored);
        self.place(cx, record, form);
        self.misplaced.doubt(entity, Doubt::Loaded);
    }

    fn judge_arrival(&mut self, cx: &mut Context, entity: EntityId) {
        let record = &self.travellers[&entity].record;
        let Arrival { place, journey } = record.arrival.as_deref().expect("it is arriving").clone();
        let place = self.resolved(&place);
        // Thousands may be waiting for one search.
        if place.nearest_free && self.searches.is_suspended(place.position, record.entity_type) {
            return;
        }
        let record = &record.clone();
        let spot = match self.judge(cx, record, &place) {
            Verdict::Wait => return,
            Verdict::Elsewhere(position) => {
                let record = self.record_mut(entity).expect("it has been found");
                let place = Place { position, anchor: None, ..place };
                (record.pose.position, record.arrival) =
                    (position, Some(Box::new(Arrival { place, journey })));
                return self.move_traveller(cx, entity);
            }
            Verdict::Free(pose) => Some(pose),
            Verdict::Occupied(nearest) if journey.is_none() => {
                return self.arrive_without_room(cx, entity, nearest.unwrap_or(posed(record, &place)));
            }
            Verdict::Occupied(_) => None,
        };
        let record = self.record_mut(entity).expect("it has been found");
        record.arrival = None;
        match (spot, &journey) {
            (Some(pose), _) => arrive(cx, record, pose, journey.is_some()),
            (None, Some(back)) => (record.world, record.pose) = (back.world, back.pose),
            (None, None) => unreachable!("a spawn is never refused"),
        }
        if journey.is_some_and(|journey| journey.answer) {
            let (request, position, velocity) = (record.applied, record.pose.position, record.velocity);
            let refusal = spot.is_none().then(|| OCCUPIED.to_owned());
            report(record, Event::Answered { request, refusal, position, velocity, found: Vec::new() });
        }
        self.unsaved.insert(entity);
        self.move_traveller(cx, entity);
    }

    /// A spawn or drop cannot be refused. A character stands among the others, and a rigid body, which would
    /// force them through the walls, is shelved.
    fn arrive_without_room(&mut self, cx: &mut Context, entity: EntityId, pose: Pose) {
        let record = self.record_mut(entity).expect("the caller has found it");
        record.arrival = None;
        arrive(cx, record, pose, false);
        self.unsaved.insert(entity);
        let record = &self.travellers[&entity].record;
        let shelved = |form: &Arc<Form>| {
            form.category == Category::Mobile || self.space(record, form).is_crowded(record.pose.position)
        };
        let Some(form) = cx.forms.movable(record.entity_type, &record.overrides).filter(shelved) else {
            return self.move_traveller(cx, entity);
        };
        let record = self.take_out(entity, Exit::Stored);
        self.misplaced.shelve(entity);
        self.place(cx, record, form);
        self.shelve(entity);
    }

    /// A place with its anchor's present position, if the tile has the anchor.
    pub(super) fn resolved(&self, place: &Place) -> Place {
        let anchor =
            place.anchor.and_then(|(anchor, offset)| Some(self.type_and_pose(anchor)?.1.position + offset));
        anchor.map_or(*place, |position| Place { world: self.world.id, position, ..*place })
    }

    pub(super) fn judge(&mut self, cx: &mut Context, record: &BodyRecord, place: &Place) -> Verdict {
        let (zone, wanted) = (self.world.zone_at(place.position), posed(record, place));
        if place.world != self.world.id || cx.site_of(zone) != Some(self.site) {
            return Verdict::Elsewhere(place.position);
        }
        let form = cx.forms.get(record.entity_type, &record.overrides);
        let Some(form) = form.filter(|form| form.category != Category::Sensor) else {
            return Verdict::Free(wanted);
        };
        if !self.knows_round(cx, zone, &form.bounds(&wanted)) {
            return Verdict::Wait;
        }
        let (entity, Pose { position, rotation }) = (record.entity, at_offset(&form, record, &wanted));
        let space = Space { entity, form: &form, rotation, world: &self.world, index: &self.index };
        if !place.nearest_free {
            return if space.is_free(position) { Verdict::Free(wanted) } else { Verdict::Occupied(None) };
        }
        let cause = if place.anchor.is_some() { Cause::Exact } else { Cause::SpawnPoint };
        let start =
            match Category::LOOSE.contains(&form.category).then(|| space.burial(position, cause)).flatten() {
                Some(Burial::Under(surface)) => surface,
                _ => wanted.position,
            };
        let mut find = |manner| {
            let knows = |home, bounds: &Bounds| self.zones.knows_round(cx, &self.world, home, bounds);
            self.searches.find(&space, (start, record.entity_type, manner), |it| self.zones.serves(it), knows)
        };
        let apart = (form.category == Category::Character).then(|| find(Manner::Apart));
        let found = apart.filter(|it| !matches!(it, Found::Nothing(_))).unwrap_or_else(|| find(Manner::Any));
        let served = |position: &Vector| self.zones.serves(self.world.zone_at(*position));
        match found {
            Found::Later => Verdict::Wait,
            Found::Spot(position) if served(&position) => Verdict::Free(Pose { position, ..wanted }),
            Found::Spot(position) => Verdict::Elsewhere(position),
            Found::Nothing(nearest) => {
                Verdict::Occupied(nearest.filter(served).map(|position| Pose { position, ..wanted }))
            }
        }
    }

    /// Takes an owned body out of the world, to be judged where it is going.
    pub(super) fn depart(&mut self, cx: &mut Context, entity: EntityId, place: Place, answer: bool) {
        let mut record = self.take_out(entity, Exit::Removed);
        cx.departed.push((entity, dee_cluster_protocol::message::Departure::HandedOff));
        let journey = Some(Journey { answer, world: record.world, pose: record.pose });
        (record.world, record.pose.position) = (place.world, place.position);
        record.arrival = Some(Box::new(Arrival { place, journey }));
        self.take_in(cx, record);
    }

    /// Moves an owned body to a pose that has been judged free.
    pub(super) fn teleport(&mut self, cx: &mut Context, entity: EntityId, pose: Pose) {
        let Some(body) = self.bodies.get_mut(&entity) else {
            return arrive(cx, self.record_mut(entity).expect("the caller owns it"), pose, true);
        };
        let steered = body.pilot.take();
        self.trails.forget(entity);
        self.misplaced.forget(entity);
        arrive(cx, &mut body.record, pose, true);
        body.inert &= body.form.category == Category::Projectile;
        self.rebuild(cx, entity);
        if let Some((pilot, mut kept)) = self.body_mut(entity).pilot.as_mut().zip(steered) {
            (kept.walker, kept.support, kept.still_ticks) = (pilot.walker, None, 0);
            kept.claims.doubt();
            *pilot = kept;
        }
    }
}

pub(super) enum Verdict {
    /// A zone that matters is not yet known.
    Wait,
    /// Another site must judge, at this position.
    Elsewhere(Vector),
    /// With the nearest pose that is at least clear of walls, if one was found.
    Occupied(Option<Pose>),
    Free(Pose),
}

/// The pose that a place asks for. For a hinge or slider it is the pose that offsets are measured from.
pub(super) fn posed(record: &BodyRecord, place: &Place) -> Pose {
    let kept = match &record.state {
        KindState::Driven { home, .. } => home.rotation,
        _ => record.pose.rotation,
    };
    Pose { position: place.position, rotation: place.yaw.map_or(kept, yawed) }
}

fn at_offset(form: &Form, record: &BodyRecord, home: &Pose) -> Pose {
    match record.state {
        KindState::Driven { offset, .. } => driven_pose(&form.dynamic.kind, home, offset),
        _ => *home,
    }
}

/// Puts a record at a pose. One that is moved there, and not spawned, stops, unless it is a projectile.
fn arrive(cx: &Context, record: &mut BodyRecord, pose: Pose, moved: bool) {
    let form = cx.forms.get(record.entity_type, &record.overrides);
    record.pose = form.map_or(pose, |form| at_offset(&form, record, &pose));
    match &mut record.state {
        KindState::Projectile { .. } => return,
        KindState::Driven { home, .. } => **home = pose,
        KindState::Character { momentum, grounded, .. } => (*momentum, *grounded) = (Vector::zeros(), false),
        KindState::None => {}
    }
    record.asleep = false;
    if moved {
        (record.velocity, record.spin) = (Vector::zeros(), Vector::zeros());
    }
}
