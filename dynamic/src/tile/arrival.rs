//! Bodies on their way into the world: loaded, spawned or sent by `move_to`. The site that holds the place
//! judges whether it is free.

use std::f64::consts::TAU;
use std::time::Duration;

use dee_geometry::Class;
use dee_protocol::ids::{EntityId, TypeId};
use dee_protocol::record::{Arrival, BodyRecord, Event, Journey, KindState, Place};
use dee_protocol::space::{Pose, Vector, yawed};
use dee_protocol::time::Time;

use super::Tile;
use super::custody::Exit;
use super::drives::driven_pose;
use crate::body::report;
use crate::context::Context;
use crate::form::Form;

/// A body may overlap another by this much and still only be touching it, as resting bodies do.
const TOUCHING_M: f64 = 0.02;
/// How far from a place a free spot is looked for.
const MAX_SEARCH_M: f64 = 32.0;
/// How far characters that pass through each other go to keep apart.
const ELBOW_ROOM_M: f64 = 3.0;
/// How long loaded scenery waits for the request that it was loaded for.
const SCENERY_WAIT: Duration = Duration::from_secs(1);

pub(super) const OCCUPIED: &str = "the place is occupied";

pub(crate) struct Traveller {
    pub(crate) record: BodyRecord,
    /// When scenery goes back to the store, if it has no request waiting.
    pub(super) release_at: Time,
}

/// Where the last search of this tick ended, so that a thousand spawns at one spot do not each start again.
pub(super) struct Crowding {
    centre: Vector,
    entity_type: TypeId,
    ring: u32,
}

/// What is in a body's way.
enum Blocker {
    /// Something that it could stand on if it were this much higher.
    Floor(f64),
    Wall,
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
                let record = self.take_out(entity, Exit::Stored);
                if record.asleep {
                    self.doubts.insert(entity);
                    self.doubts_due = true;
                }
                self.place(cx, record, form.expect("scenery has been dealt with"));
            }
        }
    }

    fn judge_arrival(&mut self, cx: &mut Context, entity: EntityId) {
        let record = &self.travellers[&entity].record.clone();
        let Arrival { place, journey } = record.arrival.as_deref().expect("it is arriving").clone();
        let place = self.resolved(&place);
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
            Verdict::Occupied if journey.is_none() => Some(posed(record, &place)),
            Verdict::Occupied => None,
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
        let Some(form) = form.filter(|form| form.class != Class::Sensor) else {
            return Verdict::Free(wanted);
        };
        let room = if place.nearest_free { ELBOW_ROOM_M } else { 0.0 };
        if !self.knows_round(cx, zone, &form.bounds(&wanted).grown(room)) {
            return Verdict::Wait;
        }
        if !place.nearest_free {
            let pose = at_offset(&form, record, &wanted);
            return match self.blocker(record.entity, &form, &pose, false) {
                Some(_) => Verdict::Occupied,
                None => Verdict::Free(wanted),
            };
        }
        let apart = (form.class == Class::Character).then(|| self.free_spot(record, &form, &wanted, true));
        match apart.flatten().or_else(|| self.free_spot(record, &form, &wanted, false)) {
            None => Verdict::Occupied,
            Some(position) if self.zones.serves(self.world.zone_at(position)) => {
                Verdict::Free(Pose { position, ..wanted })
            }
            Some(position) => Verdict::Elsewhere(position),
        }
    }

    /// The nearest free position, looked for in rings, each spot raised onto any floor that it is sunk in.
    fn free_spot(&mut self, record: &BodyRecord, form: &Form, wanted: &Pose, aloof: bool) -> Option<Vector> {
        let bounds = form.bounds(wanted);
        let size = bounds.max - bounds.min;
        let (spacing, centre) = ((size.x.min(size.z) / 2.0).max(0.1), wanted.position);
        let rings = (if aloof { ELBOW_ROOM_M } else { MAX_SEARCH_M } / spacing) as u32;
        let crowding = self
            .crowding
            .as_ref()
            .filter(|last| !aloof && last.centre == centre && last.entity_type == record.entity_type);
        let mut best: Option<(f64, Vector, u32)> = None;
        for ring in crowding.map_or(0, |last| last.ring)..=rings {
            let radius = f64::from(ring) * spacing;
            let spots = (ring * 6).max(1);
            for spot in 0..spots {
                if best.is_some_and(|(distance, ..)| distance <= radius + 1e-6) {
                    break;
                }
                let offset = yawed(f64::from(spot) * TAU / f64::from(spots)) * Vector::z() * radius;
                let free = self.raised(
                    record.entity,
                    form,
                    Pose { position: centre + offset, ..*wanted },
                    size.y,
                    aloof,
                );
                let found = free.map(|position| ((position - centre).norm(), position, ring));
                best = best.into_iter().chain(found).min_by(|a, b| a.0.total_cmp(&b.0));
            }
        }
        if !aloof {
            let ring = best.map_or(rings, |(.., ring)| ring);
            self.crowding = Some(Crowding { centre, entity_type: record.entity_type, ring });
        }
        best.map(|(_, position, _)| position)
    }

    fn raised(
        &self,
        entity: EntityId,
        form: &Form,
        mut pose: Pose,
        most_m: f64,
        aloof: bool,
    ) -> Option<Vector> {
        if self.world.ground {
            pose.position.y -= form.bounds(&pose).min.y.min(0.0);
        }
        let highest = pose.position.y + most_m;
        for _ in 0..3 {
            match self.blocker(entity, form, &pose, aloof) {
                None => return Some(pose.position),
                Some(Blocker::Floor(lift)) if pose.position.y + lift <= highest => pose.position.y += lift,
                Some(_) => break,
            }
        }
        None
    }

    /// What a body would be inside at a pose. With `aloof`, characters that pass through each other count.
    fn blocker(&self, entity: EntityId, form: &Form, pose: &Pose, aloof: bool) -> Option<Blocker> {
        let (pose, bounds) = (form.shape_pose(pose), form.bounds(pose));
        let sinks = self.world.ground
            && bounds.min.y < -TOUCHING_M
            && !matches!(form.class, Class::Fixed | Class::Driven);
        let mut blocker = sinks.then_some(Blocker::Floor(-bounds.min.y));
        let passes = form.is_character() && !aloof;
        let classes =
            if passes && form.class == Class::Character { Class::BLOCKING } else { Class::MATERIAL };
        self.index.visit(&bounds, classes, |other, obstacle| {
            if other == entity
                || matches!(blocker, Some(Blocker::Wall))
                || !obstacle.layers.meets(form.dynamic.layers)
            {
                return;
            }
            if let Some(gap) = form.solid.gap(&pose, &obstacle.solid, &obstacle.pose, -TOUCHING_M) {
                let floor = gap.normal.y > 0.7 && matches!(obstacle.class, Class::Fixed | Class::Driven);
                blocker =
                    Some(if floor { Blocker::Floor(-gap.distance / gap.normal.y) } else { Blocker::Wall });
            }
        });
        blocker
    }

    /// Takes an owned body out of the world, to be judged where it is going.
    pub(super) fn depart(&mut self, cx: &mut Context, entity: EntityId, place: Place, answer: bool) {
        let mut record = self.take_out(entity, Exit::Removed);
        cx.departed.push((entity, dee_protocol::message::Departure::HandedOff));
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
        arrive(cx, &mut body.record, pose, true);
        body.inert &= body.form.class == Class::Projectile;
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
    Occupied,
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
