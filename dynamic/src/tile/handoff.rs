//! Changing a body's owner. The old owner keeps it as a ghost and the new one promotes its ghost, so neither
//! side's contacts start again.

use std::mem::take;

use dee_cluster_protocol::border::{Note, Site};
use dee_cluster_protocol::message::Departure;
use dee_cluster_protocol::record::{BodyRecord, FallDelay, Save};
use dee_geometry::Category;
use dee_model::ids::EntityId;
use dee_model::space::{Bounds, Vector};
use dee_model::time::Tick;

use super::Tile;
use super::custody::Exit;
use super::joints::Root;
use crate::body::{Body, Ghost, Shown, State};
use crate::context::Context;
use crate::tiling::Patch;

/// How far past a border a body goes before it changes owner, so that one standing on it does not keep changing.
const OVERSHOOT_M: f64 = 0.25;

impl Tile {
    /// What decides an owned body's owner: itself, or what it rides or is joined to.
    fn root_of(&self, entity: EntityId) -> Root {
        let support = self.bodies[&entity].pilot.as_ref().and_then(|pilot| pilot.support);
        let entity = support
            .filter(|support| self.bodies.get(support).is_some_and(|body| body.form.is_rigid()))
            .unwrap_or(entity);
        match self.joints.root_of(entity) {
            Root::Body(leader) => {
                let riders = self.riders.get_or_init(|| self.find_riders());
                let platform = riders.get(&leader).filter(|platform| self.bodies.contains_key(*platform));
                platform.map_or(Root::Body(leader), |platform| self.joints.root_of(*platform))
            }
            anchor => anchor,
        }
    }

    /// The site that should take whatever is at a position, if it is not this one and is ready to.
    fn taker_at(&mut self, cx: &Context, position: Vector, overshoot_m: f64) -> Option<Site> {
        let mut close = Patch::under(&self.world, &Bounds::point(position).grown(overshoot_m)).zones();
        if close.any(|zone| cx.site_of(zone) == Some(self.site)) {
            return None;
        }
        let zone = self.world.zone_at(position);
        cx.site_of(zone).filter(|site| cx.reaches(*site) && self.zones.is_ready(zone))
    }

    pub(super) fn hand_off_if_due(&mut self, cx: &mut Context, entity: EntityId) -> bool {
        let body = &self.bodies[&entity];
        let projectile = body.form.category == Category::Projectile;
        let taker = match self.root_of(entity) {
            Root::Anchor(position) => self.taker_at(cx, position, 0.0),
            Root::Body(leader) => match self.bodies.get(&leader).unwrap_or(body) {
                Body { ghost: Some(ghost), .. } => Some(ghost.owner).filter(|site| cx.reaches(*site)),
                leader => {
                    // A zone that is leaving waits to be empty, and its neighbours no longer vouch for it.
                    let may_linger = !projectile && self.zones.serves(leader.zone);
                    self.taker_at(cx, leader.position(), if may_linger { OVERSHOOT_M } else { 0.0 })
                }
            },
        };
        let taker = taker.filter(|site| projectile || !self.is_stalled(*site));
        taker.inspect(|taker| self.hand_off(cx, entity, *taker)).is_some()
    }

    fn hand_off(&mut self, cx: &mut Context, entity: EntityId, taker: Site) {
        let body = &self.bodies[&entity];
        if body.inert || body.form.category == Category::Projectile {
            let record = self.take_out(entity, Exit::Removed);
            return self.send_record(cx, record, taker, Vec::new());
        }
        // Whatever follows it must go in the same message.
        let followers = self.index.within(&body.bounds.grown(super::rest::TOUCH_M), Category::LOOSE);
        let (activity, rigid) = (body.activity(), body.form.is_rigid());
        self.stop_steering(entity);
        self.misplaced.forget(entity);
        let body = self.bodies.get_mut(&entity).expect("it has been found");
        body.record.spent.steps = body.pilot.as_ref().map_or(Tick::default(), |pilot| pilot.spent);
        body.record.spent.fall = body.pilot.as_ref().map_or(FallDelay::default(), |pilot| pilot.fall);
        let record = body.record.clone();
        body.record.epoch = record.epoch.handed_off();
        (body.record.events, body.pilot, body.published, body.resting) = (Vec::new(), None, None, false);
        body.ghost = Some(Ghost::new(taker, State::of(&record), activity));
        let (epoch, mut watchers) = (body.record.epoch, vec![self.site]);
        for Shown { site, .. } in take(&mut body.shown) {
            if site == taker {
                self.neighbour(site).shown -= 1;
            } else {
                self.neighbour(site).hide(Note::Passed(entity, epoch, taker));
                watchers.push(site);
            }
        }
        if rigid && !record.asleep {
            self.neighbour(taker).expect_news(cx.tick);
        }
        self.send_record(cx, record, taker, watchers);
        self.stir(entity);
        followers.into_iter().for_each(|follower| self.stir(follower));
    }

    /// Gives a body to another site. It is saved here too, in case the other stops before it can.
    pub(super) fn send_record(
        &mut self,
        cx: &mut Context,
        mut record: BodyRecord,
        taker: Site,
        watchers: Vec<Site>,
    ) {
        self.disown(cx, record.entity, Departure::HandedOff);
        cx.saves.push(Save { record: record.clone(), released: false });
        record.epoch = record.epoch.handed_off();
        self.neighbour(taker).notes.push(Note::Handoff(Box::new(record), watchers));
    }

    /// Takes the bodies of one message, whose states were those at the start of `tick`.
    pub(super) fn adopt(&mut self, cx: &mut Context, tick: Tick, handed: Vec<(BodyRecord, Vec<Site>)>) {
        // A platform and its riders carry on from the same moment, however late that is heard of.
        let class = |record: &BodyRecord| cx.forms.get(record.entity_type, &[]).map(|form| form.category);
        let together = handed.iter().any(|(record, _)| class(record) == Some(Category::Driven));
        let mut characters = Vec::new();
        for (mut record, watchers) in handed {
            let entity = record.entity;
            if !self.make_way(cx, &record) {
                self.recall_ghosts(&record, &watchers);
                continue;
            }
            self.unsaved.insert(entity);
            cx.handoffs += 1;
            let form = cx.forms.movable(record.entity_type, &record.overrides);
            let flying = form.as_ref().is_some_and(|form| form.category == Category::Projectile)
                && self.zones.serves(self.world.zone_at(record.pose.position));
            let Some(form) = form.filter(|_| record.arrival.is_none() && (flying || !watchers.is_empty()))
            else {
                self.recall_ghosts(&record, &watchers);
                self.take_in(cx, record);
                continue;
            };
            // Something here may have set its ghost moving since it was sent.
            record.asleep &= self.bodies.get(&entity).is_none_or(|ghost| !ghost.free || ghost.is_slow());
            if form.category == Category::Mobile && !record.asleep && !together {
                self.bring_record_forward(cx, tick, &mut record);
            }
            characters.extend(form.is_character().then_some(entity));
            self.place(cx, record, form);
            for site in watchers.into_iter().filter(|site| cx.reaches(*site)) {
                self.neighbour(site).shown += 1;
                self.body_mut(entity).shown.push(Shown { site, near: true, told: None });
            }
            if flying {
                self.resume_flight(cx, entity, tick);
            }
        }
        for entity in characters {
            self.take_over_character(cx, entity);
        }
    }

    fn recall_ghosts(&mut self, record: &BodyRecord, watchers: &[Site]) {
        for site in watchers {
            self.neighbour(*site).notes.push(Note::Gone(record.entity, record.epoch));
        }
    }

    fn bring_record_forward(&mut self, cx: &Context, tick: Tick, record: &mut BodyRecord) {
        let told = State::of(record);
        let state = match self.bodies.get_mut(&record.entity) {
            Some(Body { ghost: Some(ghost), free: true, record: present, .. }) => {
                ghost.brought_forward(&told, tick, cx.tick, &State::of(present), true)
            }
            _ if !record.joints.is_empty() && cx.tick.since(tick) <= 2 => told.coasted(cx.tick.since(tick)),
            _ => told,
        };
        (record.pose, record.velocity, record.spin) = (state.pose, state.velocity, state.spin);
    }

    /// Discards any earlier copy that the tile owns. False if it knows of a copy that is not earlier.
    pub(crate) fn make_way(&mut self, cx: &mut Context, record: &BodyRecord) -> bool {
        match self.record(record.entity).map(|own| own.epoch) {
            Some(own) if own >= record.epoch => false,
            Some(own) => {
                self.discard(cx, record.entity, Some(own.term));
                true
            }
            None => true,
        }
    }
}
