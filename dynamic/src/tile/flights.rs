//! Shots in the air. A shot is no entity: it is swept through each zone by the site that holds that zone.
//!
//! It starts at the tick that its shooter saw, and catches up with the present against the trails of bodies.
//! Only one site has it at a time, so it strikes at most once.

use std::mem::take;

use dee_cluster_protocol::border::{Flight, Note, Site};
use dee_cluster_protocol::record::{Contact, Event};
use dee_geometry::{Category, Obstacle, SweepHit, sweep_among};
use dee_model::ids::{EntityId, ZoneId};
use dee_model::space::{Pose, Rotation, Vector};
use dee_model::time::{TICK_SECONDS, Tick};
use smallvec::SmallVec;

use super::Tile;
use crate::body::def::Form;
use crate::body::{out_of_bounds, report};
use crate::context::Context;
use crate::scene::history::REWIND_TICKS;
use crate::tiling::swept;

/// The furthest that a shot flies, since it loads every zone on its way.
pub(super) const MAX_SHOT_RANGE_M: f64 = 512.0;
/// How many times a shot may change site, or wait a tick for a zone, before it is given up.
pub(super) const PATIENCE: u16 = 600;
/// How far past a zone's edge a shot is swept, so that it is then surely in the next.
const CROSSING_M: f64 = 1e-3;

impl Tile {
    /// Notes where a body that has moved now is.
    pub(super) fn extend_trail(&mut self, cx: &Context, entity: EntityId) {
        let body = &self.bodies[&entity];
        if body.form.category != Category::Projectile {
            let to = body.form.shape_pose(&body.record.pose);
            let (from, back) =
                (Pose { position: body.prior_position, ..to }, body.prior_position - to.position);
            self.trails.extend(entity, cx.last_tick(), from, to, swept(&body.bounds, back));
        }
    }

    pub(super) fn step_flights(&mut self, cx: &mut Context) {
        let mut flights = take(&mut self.flights);
        flights.retain_mut(|flight| self.catch_up(cx, flight));
        self.flights = flights;
    }

    /// Flies a shot up to the present, and says whether the tile still has it.
    fn catch_up(&mut self, cx: &mut Context, flight: &mut Flight) -> bool {
        let Some(form) = cx.forms.get(flight.projectile, &[]) else { return false };
        let present = cx.last_tick();
        flight.tick = flight.tick.max(Tick(present.0.saturating_sub(REWIND_TICKS)));
        let rotation = Rotation::rotation_between(&-Vector::z(), &flight.velocity).unwrap_or_default();
        let mut mover = form.obstacle(&Pose { position: flight.position, rotation });
        let whole = flight.velocity * ((present.since(flight.tick) + 1) as f64 * TICK_SECONDS);
        let rewound =
            (flight.tick < present).then(|| self.trails.near(&swept(&form.bounds(&mover.pose), whole)));
        while flight.tick <= present {
            let zone = self.world.zone_at(flight.position);
            if flight.seconds_left <= 1e-9 || out_of_bounds(flight.position) {
                return false;
            } else if !self.zones.serves(zone) {
                return self.pass_flight(cx, flight, zone);
            }
            let wanted = (1.0 - flight.flown) * TICK_SECONDS;
            let seconds = wanted.min(flight.seconds_left).min(self.seconds_within(zone, flight));
            mover.pose.position = flight.position;
            let moved = rewound.as_deref().filter(|_| flight.tick < present);
            if let Some(strike) = self.first_struck(flight, &form, &mover, flight.velocity * seconds, moved) {
                self.strike_with(cx, flight, &strike);
                return false;
            }
            flight.position += flight.velocity * seconds;
            flight.seconds_left -= seconds;
            (flight.tick, flight.flown) = match seconds < wanted {
                true => (flight.tick, flight.flown + seconds / TICK_SECONDS),
                false => (flight.tick + 1, 0.0),
            };
        }
        true
    }

    fn seconds_within(&self, zone: ZoneId, flight: &Flight) -> f64 {
        let edges = self.world.zone_bounds(zone).grown(CROSSING_M);
        let along = |axis: usize| {
            let edge = if flight.velocity[axis] > 0.0 { edges.max[axis] } else { edges.min[axis] };
            ((edge - flight.position[axis]) / flight.velocity[axis]).abs()
        };
        along(0).min(along(2))
    }

    /// Sends a shot to the site of the zone that it is in. True if it must wait for there to be one.
    fn pass_flight(&mut self, cx: &mut Context, flight: &mut Flight, zone: ZoneId) -> bool {
        let Some(patience) = flight.patience.checked_sub(1) else { return false };
        flight.patience = patience;
        cx.need(zone);
        let taker = cx.site_of(zone).filter(|site| *site != self.site && cx.reaches(*site));
        taker.inspect(|taker| self.neighbour(*taker).notes.push(Note::Flight(Box::new(*flight)))).is_none()
    }

    /// What a shot meets on part of its way. In the past, `moved` lists the bodies that have trails near it.
    fn first_struck(
        &self,
        flight: &Flight,
        form: &Form,
        mover: &Obstacle,
        travel: Vector,
        moved: Option<&[EntityId]>,
    ) -> Option<SweepHit> {
        let path = swept(&form.bounds(&mover.pose), travel);
        let mut still = SmallVec::<[(EntityId, &Obstacle); 8]>::new();
        self.index.visit(&path, Category::MATERIAL, |entity, obstacle| {
            still
                .extend((moved.is_none() || self.trails.get(entity).is_none()).then_some((entity, obstacle)));
        });
        let as_it_was = |&entity: &EntityId| {
            let (obstacle, pose) = (self.index.get(entity)?, self.trails.get(entity)?.pose_at(flight.tick));
            obstacle
                .solid
                .bounds(&pose)
                .overlaps(&path)
                .then(|| (entity, Obstacle { pose, ..obstacle.clone() }))
        };
        let moved: Vec<_> = moved.unwrap_or_default().iter().filter_map(as_it_was).collect();
        let others = still.into_iter().chain(moved.iter().map(|(entity, obstacle)| (*entity, obstacle)));
        sweep_among(mover, travel, &self.world, others.filter(|(entity, _)| *entity != flight.shooter))
    }

    fn strike_with(&mut self, cx: &Context, flight: &Flight, strike: &SweepHit) {
        let struck = strike.other.and_then(|other| self.index.get(other));
        let closing = flight.velocity - struck.map_or(Vector::zeros(), |struck| struck.velocity);
        let speed = (-closing.dot(&strike.normal)).max(0.0);
        let contact = Contact { other: strike.other, position: strike.point, normal: strike.normal, speed };
        let event = Event::Struck { shooter: flight.shooter, projectile: flight.projectile, contact };
        self.report_strike(cx, event, flight.home, 0);
    }

    /// Puts a strike in a record, which is how anything reaches the rules: the shooter's if it is here, or else
    /// the struck body's. With neither it follows the shooter, and once that is lost any record will do.
    pub(super) fn report_strike(&mut self, cx: &Context, event: Event, home: Site, hops: u8) {
        const MAX_HOPS: u8 = 4;
        let Event::Struck { shooter, contact, .. } = event else { return };
        let owned = |entity: &EntityId| self.bodies.get(entity).is_some_and(|body| body.is_owned());
        let party = [shooter].into_iter().chain(contact.other).find(owned);
        let ghost_of = |entity: EntityId| Some(self.bodies.get(&entity)?.ghost.as_ref()?.owner);
        let onward = ghost_of(shooter).or(contact.other.and_then(ghost_of)).or((hops == 0).then_some(home));
        let onward = onward.filter(|site| hops < MAX_HOPS && *site != self.site && cx.reaches(*site));
        if let (None, Some(site)) = (party, onward) {
            self.neighbour(site).notes.push(Note::Struck(Box::new(event), hops + 1));
        } else if let Some(bearer) = party.or_else(|| self.bodies.keys().copied().filter(owned).min()) {
            report(&mut self.body_mut(bearer).record, event);
            self.unsaved.insert(bearer);
        }
    }
}
