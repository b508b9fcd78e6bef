//! The rules' requests to a body: each applied once, in order, or refused with a reason.

use std::collections::VecDeque;
use std::mem::{discriminant, take};
use std::time::Duration;

use dee_cluster_protocol::border::Sought;
use dee_cluster_protocol::record::{Action, Event, Finding, Join, MAX_RAY_M, Place, Request};
use dee_geometry::Category;
use dee_model::catalog::{Kind, Setting};
use dee_model::ids::EntityId;
use dee_model::limits::MAX_SPEED_M_S;
use dee_model::space::Vector;
use dee_model::time::Time;
use dee_model::weapon::SignalKind;

use super::Tile;
use super::arrival::{OCCUPIED, Verdict, posed};
use super::custody::Exit;
use super::search::Inquiry;
use crate::body::{Body, report};
use crate::context::Context;
use crate::requests::validate::vet;

/// What a character weighs when it is given an impulse.
const CHARACTER_MASS_KG: f64 = 80.0;
/// How long a request waits for a zone to load or a neighbour to answer before it is refused.
const REQUEST_TIMEOUT: Duration = Duration::from_secs(10);
/// How long a joint waits for its other end, which may have been spawned in the same transaction.
const PARTNER_TIMEOUT: Duration = Duration::from_millis(500);

/// The requests that a body has yet to apply.
#[derive(Default)]
pub(super) struct Mailbox {
    queue: VecDeque<Request>,
    /// When the first was first tried.
    since: Option<Time>,
    pub(super) inquiry: Option<Inquiry>,
}

enum Outcome {
    /// It must be tried again.
    Waiting,
    Done(Vec<Finding>),
    Refused(String),
    /// The body must go to the site of this place, which will answer.
    Away(Place),
}

const DONE: Outcome = Outcome::Done(Vec::new());

impl Tile {
    /// Queues a request, if it is the next. One that is early or repeated is dropped, and comes again.
    pub(crate) fn post(&mut self, entity: EntityId, request: Request) {
        let Some(applied) = self.record(entity).map(|record| record.applied) else { return };
        let queued = self.mail.get(&entity).map_or(0, |mailbox| mailbox.queue.len());
        if request.number == applied + queued as u64 + 1 {
            self.mail.entry(entity).or_default().queue.push_back(request);
        }
    }

    pub(super) fn is_seeking_partner(&self, entity: EntityId) -> bool {
        let next = self.mail.get(&entity).and_then(|mailbox| mailbox.queue.front());
        next.is_some_and(|request| matches!(request.action, Action::Join(_)))
    }

    pub(super) fn serve_mail(&mut self, cx: &mut Context) {
        for entity in self.mail.keys().copied().collect::<Vec<_>>() {
            let Some(mut mailbox) = self.mail.remove(&entity) else { continue };
            self.serve(cx, entity, &mut mailbox);
            if !mailbox.queue.is_empty() && self.record(entity).is_some() {
                self.mail.insert(entity, mailbox);
            }
            self.move_traveller(cx, entity);
        }
    }

    /// Whether a body can apply requests: it is in the world, or is scenery that is not on its way anywhere.
    fn is_attentive(&self, cx: &Context, entity: EntityId) -> bool {
        self.record(entity).is_some_and(|record| {
            let scenery = cx.forms.movable(record.entity_type, &[]).is_none();
            record.arrival.is_none() && (scenery || !self.travellers.contains_key(&entity))
        })
    }

    fn serve(&mut self, cx: &mut Context, entity: EntityId, mailbox: &mut Mailbox) {
        while self.is_attentive(cx, entity)
            && let Some(request) = mailbox.queue.pop_front()
        {
            let waited = cx.now.since(*mailbox.since.get_or_insert(cx.now));
            let result = match self.attempt(cx, entity, &request, mailbox) {
                Outcome::Waiting if waited < REQUEST_TIMEOUT => {
                    if matches!(request.action, Action::Join(_)) {
                        self.set_held(entity, !self.bodies[&entity].record.asleep);
                    }
                    return mailbox.queue.push_front(request);
                }
                Outcome::Waiting => {
                    Err(Some("a zone that the request needs did not answer in time".to_owned()))
                }
                Outcome::Refused(reason) => Err(Some(reason)),
                Outcome::Done(found) => Ok(found),
                Outcome::Away(place) => {
                    self.depart(cx, entity, place, request.answer);
                    Err(None)
                }
            };
            (mailbox.since, mailbox.inquiry) = (None, None);
            self.conclude(cx, entity, &request, result);
        }
    }

    /// Counts a request as applied. With no reason for a refusal, its answer is left to another site.
    fn conclude(
        &mut self,
        cx: &mut Context,
        entity: EntityId,
        request: &Request,
        result: Result<Vec<Finding>, Option<String>>,
    ) {
        self.unsaved.insert(entity);
        self.stir(entity);
        if let Some(traveller) = self.travellers.get_mut(&entity) {
            traveller.release_at = cx.now;
        }
        let record = self.record_mut(entity).expect("applying a request leaves a body owned");
        record.applied = request.number;
        if request.answer && result != Err(None) {
            let (refusal, found) = result.map_or_else(|reason| (reason, Vec::new()), |found| (None, found));
            let (position, velocity) = (record.pose.position, record.velocity);
            report(record, Event::Answered { request: request.number, refusal, position, velocity, found });
        }
        if request.action == Action::Withdraw {
            record.touching.clear();
            for sensor in take(&mut record.inside) {
                report(record, Event::Left(sensor));
            }
            self.release(cx, entity, Exit::Removed);
        }
    }

    fn attempt(
        &mut self,
        cx: &mut Context,
        entity: EntityId,
        request: &Request,
        mailbox: &mut Mailbox,
    ) -> Outcome {
        let record = self.record(entity).expect("it is attentive");
        let form = cx.forms.get(record.entity_type, &record.overrides);
        let kind = form.as_ref().map(|form| form.dynamic.kind);
        if let Err(reason) = vet(&request.action, kind.as_ref()) {
            return Outcome::Refused(reason);
        }
        let (position, inert) =
            (record.pose.position, self.bodies.get(&entity).is_some_and(|body| body.inert));
        match request.action {
            Action::Locate | Action::Withdraw => DONE,
            Action::Arm(ref weapon) => {
                self.arm(cx, entity, weapon.as_deref()).map_or_else(Outcome::Refused, |()| DONE)
            }
            Action::Noise(ref tag, loudness) => {
                self.signal(cx, entity, SignalKind::Noise(tag.clone(), loudness));
                DONE
            }
            Action::MoveTo(place) => self.move_to(cx, entity, &place),
            Action::Set(ref settings) => self.set(cx, entity, settings),
            Action::Unjoin(other) if self.unjoin(entity, other) => DONE,
            Action::Unjoin(_) => Outcome::Waiting,
            Action::Ask(question) => {
                let from = question.from.unwrap_or(position);
                if (from - position).norm() > MAX_RAY_M {
                    return Outcome::Refused(format!(
                        "a question must start within {MAX_RAY_M} m of the body"
                    ));
                }
                let sought = Sought::Space(from, question.probe);
                let inquiry = mailbox
                    .inquiry
                    .get_or_insert_with(|| self.begin_inquiry(cx, entity, request.number, sought));
                if self.pursue(cx, entity, inquiry) {
                    Outcome::Done(take(&mut inquiry.found))
                } else {
                    Outcome::Waiting
                }
            }
            _ if self.misplaced.is_shelved(entity) => {
                Outcome::Refused("there is no room for the body".to_owned())
            }
            _ if inert => Outcome::Refused("the body is spent or has fallen out of the world".to_owned()),
            Action::Impulse(impulse) => {
                let mass = if let Some(Kind::Mobile { mass, .. }) = kind { mass } else { CHARACTER_MASS_KG };
                self.accelerate(entity, |velocity| velocity + impulse / mass)
            }
            Action::SetVelocity(velocity) => self.accelerate(entity, |_| velocity),
            Action::Drive { target, seconds } => {
                self.drive(entity, target, seconds);
                DONE
            }
            Action::Join(ref join) => self.seek_and_join(cx, entity, request.number, join, mailbox),
        }
    }

    fn accelerate(&mut self, entity: EntityId, change: impl FnOnce(Vector) -> Vector) -> Outcome {
        let change = |velocity| change(velocity).cap_magnitude(MAX_SPEED_M_S);
        let body = self.body_mut(entity);
        if body.form.is_character() {
            self.knock(entity, change);
        } else {
            body.record.velocity = change(body.record.velocity);
            if body.is_mobile() {
                self.shove(entity);
            }
        }
        DONE
    }

    fn set(&mut self, cx: &mut Context, entity: EntityId, settings: &[Setting]) -> Outcome {
        let overrides = &mut self.record_mut(entity).expect("it is attentive").overrides;
        for setting in settings {
            overrides.retain(|known| discriminant(known) != discriminant(setting));
            overrides.push(*setting);
        }
        if self.bodies.contains_key(&entity) {
            self.rebuild(cx, entity);
        }
        DONE
    }

    fn move_to(&mut self, cx: &mut Context, entity: EntityId, place: &Place) -> Outcome {
        let (place, record) = (self.resolved(place), self.record(entity).expect("it is attentive").clone());
        let Some(world) = cx.catalog.world(place.world) else {
            return Outcome::Refused("there is no such world".to_owned());
        };
        let zone = world.zone_at(place.position);
        let tethered = |body: &Body| {
            !record.joints.is_empty()
                && (place.world != record.world || !self.joints_allow(body, &posed(&record, &place)))
        };
        if self.bodies.get(&entity).is_some_and(tethered) {
            return Outcome::Refused("its joints do not reach that far; unjoin it first".to_owned());
        }
        // It stays in the world while the place loads, so that a refusal disturbs as little as it can.
        if cx.site_of(zone).is_none() {
            cx.need(zone);
            return Outcome::Waiting;
        }
        match self.judge(cx, &record, &place) {
            Verdict::Wait => Outcome::Waiting,
            Verdict::Occupied(_) => Outcome::Refused(OCCUPIED.to_owned()),
            Verdict::Elsewhere(position) if position == place.position => Outcome::Away(place),
            Verdict::Elsewhere(position) => Outcome::Away(Place { position, anchor: None, ..place }),
            Verdict::Free(pose) => {
                self.teleport(cx, entity, pose);
                DONE
            }
        }
    }

    fn seek_and_join(
        &mut self,
        cx: &mut Context,
        entity: EntityId,
        request: u64,
        join: &Join,
        mailbox: &mut Mailbox,
    ) -> Outcome {
        if join.other == entity {
            return Outcome::Refused("a body cannot be joined to itself".to_owned());
        }
        let inquiry = mailbox
            .inquiry
            .get_or_insert_with(|| self.begin_inquiry(cx, entity, request, Sought::Body(join.other)));
        inquiry.body = self.type_and_pose(join.other).or(inquiry.body);
        if !self.pursue(cx, entity, inquiry) {
            return Outcome::Waiting;
        }
        let Some((entity_type, pose)) = inquiry.body else {
            mailbox.inquiry = None;
            return match mailbox.since {
                Some(since) if cx.now < since + PARTNER_TIMEOUT => Outcome::Waiting,
                _ => Outcome::Refused("the other body is not within half a zone".to_owned()),
            };
        };
        let class = cx.forms.get(entity_type, &[]).map(|form| form.category);
        if !matches!(class, Some(Category::Mobile | Category::Driven | Category::Fixed)) {
            return Outcome::Refused("the other body must be mobile, a hinge, a slider or fixed".to_owned());
        }
        self.join(cx, entity, join, &pose).map_or_else(Outcome::Refused, |()| DONE)
    }
}
