//! Projectiles: swept along a straight line, outside rapier, until they hit once or their time is up.

use dee_cluster_protocol::record::{Contact, Event, KindState};
use dee_geometry::{Category, sweep};
use dee_model::catalog::Kind;
use dee_model::ids::EntityId;
use dee_model::space::{Bounds, Pose, Vector};
use dee_model::time::{TICK_SECONDS, Tick};

use super::Tile;
use super::band::NEAR_M;
use super::ghosts::HISTORY_TICKS;
use crate::body::{State, report};
use crate::context::Context;
use crate::tiling::Patch;

impl Tile {
    pub(super) fn start_projectile(&mut self, entity: EntityId) {
        let record = &mut self.body_mut(entity).record;
        if !matches!(record.state, KindState::Projectile { .. }) {
            record.state = KindState::Projectile { age: 0.0 };
        }
        self.projectiles.insert(entity);
    }

    pub(super) fn step_projectiles(&mut self, cx: &mut Context) {
        for entity in self.projectiles.clone() {
            if !self.bodies[&entity].held {
                self.fly(cx, entity);
            }
        }
    }

    /// Sweeps again the tick in which a projectile crossed, since its last owner saw only the band, and then
    /// any ticks that the handoff was late by.
    pub(super) fn resume_flight(&mut self, cx: &mut Context, entity: EntityId, handed: Tick) {
        let body = &self.bodies[&entity];
        if matches!(body.record.state, KindState::Projectile { age } if age > 0.0) && !body.inert {
            let travel = body.record.velocity * TICK_SECONDS;
            self.strike(cx, entity, body.position() - travel, travel);
        }
        for _ in 0..cx.tick.since(handed).min(HISTORY_TICKS) {
            let body = &self.bodies[&entity];
            if !body.inert && self.zones.serves(self.world.zone_at(body.position())) {
                self.fly(cx, entity);
            }
        }
    }

    fn fly(&mut self, cx: &mut Context, entity: EntityId) {
        let body = &self.bodies[&entity];
        let (state, travel) = (State::of(&body.record), body.record.velocity * TICK_SECONDS);
        if self.strike(cx, entity, state.pose.position, travel) {
            return;
        }
        let position = state.pose.position + travel;
        self.set_state(entity, &State { pose: Pose { position, ..state.pose }, ..state });
        let body = self.body_mut(entity);
        if let (KindState::Projectile { age }, Kind::Projectile { lifetime }) =
            (&mut body.record.state, body.form.dynamic.kind)
        {
            *age += TICK_SECONDS;
            if *age >= lifetime - 1e-9 {
                report(&mut body.record, Event::Expired);
                self.make_inert(entity, position);
            }
        }
    }

    /// Spends a projectile on the first thing along a path, and says whether there was one.
    fn strike(&mut self, cx: &Context, entity: EntityId, from: Vector, travel: Vector) -> bool {
        let body = &self.bodies[&entity];
        let mover = body.form.obstacle(&Pose { position: from, ..body.record.pose });
        let Some(strike) = sweep(entity, &mover, travel, Category::MATERIAL, &self.world, &self.index) else {
            return false;
        };
        let position = from + travel * strike.fraction;
        // Deep in another site's zone something unseen may come first, so that site judges.
        let mut round_hit = Patch::under(&self.world, &Bounds::point(position).grown(NEAR_M)).zones();
        let next_site = cx.site_of(self.world.zone_at(from + travel));
        let theirs = next_site.is_some_and(|site| site != self.site && cx.reaches(site));
        if theirs
            && self.zones.serves(self.world.zone_at(from))
            && !round_hit.any(|zone| self.zones.serves(zone))
        {
            return false;
        }
        let struck = strike.other.and_then(|other| self.index.get(other));
        let closing = body.record.velocity - struck.map_or(Vector::zeros(), |struck| struck.velocity);
        let speed = (-closing.dot(&strike.normal)).max(0.0);
        let contact = Contact { other: strike.other, position: strike.point, normal: strike.normal, speed };
        report(&mut self.body_mut(entity).record, Event::Hit(contact));
        self.make_inert(entity, position);
        true
    }
}
