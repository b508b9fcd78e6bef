//! Applies queued requests. [`RequestHandler::attempt`] has an arm for each kind.

use std::mem::take;
use std::time::Duration;

use dee_cluster_protocol::border::SearchTarget;
use dee_cluster_protocol::record::{
    Action, Event, Join, MAX_RAY_M, Place, Probe, QueryHit, Request, SpatialQuery,
};
use dee_geometry::Category;
use dee_model::catalog::Setting;
use dee_model::ids::EntityId;
use dee_model::limits::MAX_SPEED_M_S;
use dee_model::space::{Vector, in_range, yaw_of};
use dee_model::weapon::SignalKind;

use super::mounting;
use super::validate::validate;
use crate::body::{Body, modes, push_answer, push_event};
use crate::context::NodeContext;
use crate::custody::{Custody, Progress, RequestQueue};
use crate::motion::{characters, drives, vehicles};
use crate::neighbours::Neighbours;
use crate::physics::spin_from;
use crate::placement::{SpotFinder, Verdict, judge_place, requested_pose, resolve_anchor};
use crate::query::Query;
use crate::refusal::Refusal;
use crate::scene::{Exit, Scene};
use crate::weapons::arm;
use crate::zones::Zones;
use crate::{arrival, joints};

/// How long a request waits for a zone to load or a neighbour to answer before it is refused.
const REQUEST_TIMEOUT: Duration = Duration::from_secs(10);
/// How long a joint waits for its other end, which may have been spawned in the same transaction.
const PARTNER_TIMEOUT: Duration = Duration::from_millis(500);

/// What has come of an attempt that was not refused.
enum Outcome {
    /// It must be tried again.
    Waiting,
    Done(Vec<QueryHit>),
    /// The body must go to the site of this place, which will answer.
    Away(Place),
}

const DONE: Result<Outcome, Refusal> = Ok(Outcome::Done(Vec::new()));

/// What requests act on, borrowed for one pass over the queues.
struct RequestHandler<'a> {
    cx: &'a mut NodeContext,
    scene: &'a mut Scene,
    zones: &'a mut Zones,
    custody: &'a mut Custody,
    neighbours: &'a mut Neighbours,
    spots: &'a mut SpotFinder,
}

/// Applies as many of each body's requests as can be applied now.
pub(crate) fn apply_requests(
    cx: &mut NodeContext,
    scene: &mut Scene,
    zones: &mut Zones,
    custody: &mut Custody,
    neighbours: &mut Neighbours,
    spots: &mut SpotFinder,
) {
    for entity in custody.requests().entities() {
        let Some(mut queue) = custody.requests_mut().remove(entity) else { continue };
        RequestHandler { cx, scene, zones, custody, neighbours, spots }.drain(entity, &mut queue);
        if !queue.is_empty() && custody.record(scene, entity).is_some() {
            custody.requests_mut().restore(entity, queue);
        }
        arrival::advance(cx, scene, zones, custody, neighbours, spots, entity);
    }
}

impl RequestHandler<'_> {
    fn attempt(
        &mut self,
        entity: EntityId,
        request: &Request,
        progress: &mut Progress,
    ) -> Result<Outcome, Refusal> {
        let record = self.custody.record(self.scene, entity).expect("the tile owns it");
        let kind = self.cx.defs.get(record.entity_type, &record.overrides).map(|def| def.dynamic.kind);
        validate(&request.action, kind.as_ref())?;
        let carried = self.scene.bodies.owned(entity).is_some_and(Body::is_rider);
        match request.action {
            Action::Locate | Action::Withdraw => DONE,
            Action::Arm(ref weapon) => {
                arm(self.cx, self.scene, self.custody, entity, weapon.as_deref()).and(DONE)
            }
            Action::Noise(ref tag, loudness) => {
                self.cx.signal(record, SignalKind::Noise(tag.clone(), loudness));
                DONE
            }
            Action::Refuse(ref reason) => Err(Refusal::ByRules(reason.clone())),
            Action::Mount(ref mount) => {
                mounting::mount(self.cx, self.scene, self.custody, self.neighbours, entity, mount);
                DONE
            }
            Action::Dismount(velocity) if carried => {
                let velocity = velocity.filter(|velocity| in_range(*velocity));
                let spot =
                    mounting::landing_spot(self.cx, self.scene, self.zones, self.spots, entity, velocity);
                mounting::dismount(
                    self.cx,
                    self.scene,
                    self.custody,
                    self.neighbours,
                    entity,
                    spot,
                    velocity,
                );
                DONE
            }
            Action::Dismount(_) => DONE,
            Action::MoveTo(_) if carried => Err(Refusal::Carried),
            Action::MoveTo(place) => self.move_to(entity, &place),
            Action::Set(ref settings) => self.set(entity, settings),
            Action::Unjoin(other) if joints::unjoin(self.scene, entity, other) => DONE,
            Action::Unjoin(_) => Ok(Outcome::Waiting),
            Action::Query(question) => self.ask(entity, request.number, &question, progress),

            // The requests below need a body that can move.
            _ if carried => Err(Refusal::Carried),
            _ if self.scene.parked.contains(entity) => Err(Refusal::Parked),
            _ if self.scene.bodies.get(entity).is_some_and(|body| body.inert) => Err(Refusal::Inert),
            Action::Impulse(impulse) => {
                let mass = self.scene.bodies[entity].def.mass_kg().expect("validation has checked its kind");
                self.accelerate(entity, |velocity| velocity + impulse / mass)
            }
            Action::SetVelocity(velocity) => self.accelerate(entity, |_| velocity),
            Action::Torque(impulse) => {
                let Body { def, record, .. } = &self.scene.bodies[entity];
                self.set_spin(entity, record.spin + spin_from(def, record.pose.rotation, impulse))
            }
            Action::SetSpin(spin) => self.set_spin(entity, spin),
            Action::Drive { target, seconds } => {
                drives::set_target(self.scene, entity, target, seconds);
                DONE
            }
            Action::Join(ref join) => self.join(entity, request.number, join, progress),
        }
    }

    fn accelerate(
        &mut self,
        entity: EntityId,
        change: impl FnOnce(Vector) -> Vector,
    ) -> Result<Outcome, Refusal> {
        let change = |velocity| change(velocity).cap_magnitude(MAX_SPEED_M_S);
        let body = &mut self.scene.bodies[entity];
        if body.def.is_character() {
            characters::set_momentum(self.scene, entity, change);
        } else if body.is_vehicle() {
            let (velocity, spin) = (change(body.record.velocity), body.record.spin);
            vehicles::set_rates(self.scene, entity, velocity, spin);
        } else {
            body.record.velocity = change(body.record.velocity);
            if body.is_mobile() {
                self.scene.wake_with_contacts(entity);
            }
        }
        DONE
    }

    fn set_spin(&mut self, entity: EntityId, spin: Vector) -> Result<Outcome, Refusal> {
        let body = &mut self.scene.bodies[entity];
        let (velocity, spin) = (body.record.velocity, spin.cap_magnitude(body.def.max_spin_radians_s()));
        if body.is_vehicle() {
            vehicles::set_rates(self.scene, entity, velocity, spin);
        } else {
            body.record.spin = spin;
            self.scene.wake_with_contacts(entity);
        }
        DONE
    }

    fn set(&mut self, entity: EntityId, settings: &[Setting]) -> Result<Outcome, Refusal> {
        let overrides = &mut self.custody.record_mut(self.scene, entity).expect("the tile owns it").overrides;
        for setting in settings {
            overrides.retain(|known| !known.has_key_of(setting));
            overrides.push(*setting);
        }
        if self.scene.bodies.contains(entity) {
            self.custody.rebuild(self.cx, self.scene, self.neighbours, entity);
        }
        DONE
    }

    fn move_to(&mut self, entity: EntityId, place: &Place) -> Result<Outcome, Refusal> {
        let place = resolve_anchor(self.scene, place);
        let record = self.custody.record(self.scene, entity).expect("the tile owns it");
        let zone = self.cx.catalog.world(place.world).ok_or(Refusal::NoSuchWorld)?.zone_at(place.position);
        let tethered = |body: &Body| {
            !record.joints.is_empty()
                && (place.world != record.world
                    || !joints::allow_pose(self.scene, body, &requested_pose(record, &place)))
        };
        if self.scene.bodies.get(entity).is_some_and(tethered) {
            return Err(Refusal::Tethered);
        }
        // It stays in the scene while the place loads, so that a refusal disturbs as little as it can.
        if self.cx.site_of(zone).is_none() {
            self.cx.request_zone(zone);
            return Ok(Outcome::Waiting);
        }
        match judge_place(self.cx, self.scene, self.zones, self.spots, record, &place) {
            Verdict::Wait => Ok(Outcome::Waiting),
            Verdict::Occupied(_) => Err(Refusal::Occupied),
            Verdict::Elsewhere(position) if position == place.position => Ok(Outcome::Away(place)),
            Verdict::Elsewhere(position) => Ok(Outcome::Away(Place { position, anchor: None, ..place })),
            Verdict::Free(pose) => {
                arrival::teleport(self.cx, self.scene, self.custody, self.neighbours, entity, pose);
                DONE
            }
        }
    }

    fn ask(
        &mut self,
        entity: EntityId,
        request: u64,
        question: &SpatialQuery,
        progress: &mut Progress,
    ) -> Result<Outcome, Refusal> {
        let position = self.position(entity);
        let from = question.from.unwrap_or(position);
        if (from - position).norm() > MAX_RAY_M {
            return Err(Refusal::QuestionTooFar);
        }
        let mut probe = question.probe;
        if let Probe::Overlap { arc: Some(arc), .. } = &mut probe {
            arc.yaw +=
                yaw_of(self.custody.record(self.scene, entity).expect("the tile owns it").pose.rotation);
        }
        let search_target = SearchTarget::Space(from, probe);
        let query = progress
            .query
            .get_or_insert_with(|| Query::new(self.cx, self.scene, entity, position, request, search_target));
        let complete = query.poll(self.cx, self.scene, self.zones, self.neighbours);
        Ok(if complete { Outcome::Done(query.take_findings()) } else { Outcome::Waiting })
    }

    fn join(
        &mut self,
        entity: EntityId,
        request: u64,
        join: &Join,
        progress: &mut Progress,
    ) -> Result<Outcome, Refusal> {
        if join.other == entity {
            return Err(Refusal::JoinedToItself);
        }
        let (position, search_target) = (self.position(entity), SearchTarget::Body(join.other));
        let query = progress
            .query
            .get_or_insert_with(|| Query::new(self.cx, self.scene, entity, position, request, search_target));
        query.refresh_body(self.scene);
        if !query.poll(self.cx, self.scene, self.zones, self.neighbours) {
            return Ok(Outcome::Waiting);
        }
        let Some((entity_type, pose)) = query.found_body() else {
            progress.query = None;
            return match progress.first_tried {
                Some(since) if self.cx.now < since + PARTNER_TIMEOUT => Ok(Outcome::Waiting),
                _ => Err(Refusal::PartnerNotFound),
            };
        };
        let category = self.cx.defs.get(entity_type, &[]).map(|def| def.category);
        if !matches!(category, Some(Category::Mobile | Category::Driven | Category::Fixed)) {
            return Err(Refusal::PartnerWrongKind);
        }
        joints::join(self.scene, entity, join, &pose, self.cx.now).and(DONE)
    }

    fn position(&self, entity: EntityId) -> Vector {
        self.custody.record(self.scene, entity).expect("the tile owns it").pose.position
    }

    /// Whether a body can apply requests: it is in the scene, or is scenery that is not on its way anywhere.
    fn can_apply(&self, entity: EntityId) -> bool {
        self.custody.record(self.scene, entity).is_some_and(|record| {
            let scenery = self.cx.defs.movable(record.entity_type, &[]).is_none();
            record.arrival.is_none() && (scenery || self.custody.pending(entity).is_none())
        })
    }

    /// Applies a body's requests until one has to wait.
    fn drain(&mut self, entity: EntityId, queue: &mut RequestQueue) {
        while self.can_apply(entity)
            && let Some((request, progress)) = queue.front()
        {
            let waited = self.cx.now.since(*progress.first_tried.get_or_insert(self.cx.now));
            let result = match self.attempt(entity, request, progress) {
                Ok(Outcome::Waiting) if waited < REQUEST_TIMEOUT => {
                    if matches!(request.action, Action::Join(_)) {
                        self.scene.set_held(entity, !self.scene.bodies[entity].record.asleep);
                    }
                    return;
                }
                Ok(Outcome::Waiting) => Some(Err(Refusal::TimedOut)),
                Ok(Outcome::Done(found)) => Some(Ok(found)),
                Ok(Outcome::Away(place)) => {
                    arrival::depart(
                        self.cx,
                        self.scene,
                        self.custody,
                        self.neighbours,
                        entity,
                        place,
                        request.answer,
                    );
                    None
                }
                Err(refusal) => Some(Err(refusal)),
            };
            self.finish(entity, request, result);
            queue.pop();
        }
    }

    /// Counts a request as applied. With no result, its answer is left to another site.
    fn finish(
        &mut self,
        entity: EntityId,
        request: &Request,
        result: Option<Result<Vec<QueryHit>, Refusal>>,
    ) {
        self.scene.dirty.save(entity);
        self.scene.mark_for_review(entity);
        if let Some(pending) = self.custody.pending_mut(entity) {
            pending.release_at = self.cx.now;
        }
        let record =
            self.custody.record_mut(self.scene, entity).expect("applying a request leaves a body owned");
        record.applied = request.number;
        if let Some(result) = result.filter(|_| request.answer) {
            let (refusal, found) = match result {
                Ok(found) => (None, found),
                Err(refusal) => (Some(refusal.to_string()), Vec::new()),
            };
            push_answer(record, refusal, found);
        }
        if request.action == Action::Withdraw {
            record.touching.clear();
            if let Some(def) = self.cx.defs.get(record.entity_type, &[]) {
                modes::end_all(record, &def);
            }
            for sensor in take(&mut record.inside) {
                push_event(record, Event::Left(sensor));
            }
            self.custody.release(self.cx, self.scene, self.neighbours, entity, Exit::Removed);
        }
    }
}
