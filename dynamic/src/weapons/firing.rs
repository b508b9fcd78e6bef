//! Decides which of a client's shots are fired, and when.
//!
//! The network bunches shots up, so one that comes early waits for the weapon. None is ever fired early.

use std::time::Duration;

use dee_cluster_protocol::border::{BorderEvent, Flight};
use dee_cluster_protocol::message::Violation;
use dee_cluster_protocol::record::Event;
use dee_geometry::Category;
use dee_model::catalog::BodyKind;
use dee_model::ids::EntityId;
use dee_model::input::InputNumber;
use dee_model::space::in_range;
use dee_model::time::{TICK_SECONDS, Time};
use dee_model::weapon::{MAX_REWIND, Shot, SignalKind, Weapon};

use super::flights::{Flights, MAX_SHOT_DELAYS, MAX_SHOT_RANGE_M};
use crate::body::{WEAPON_GRACE, push_event};
use crate::context::NodeContext;
use crate::custody::Custody;
use crate::neighbours::Neighbours;
use crate::refusal::Refusal;
use crate::scene::Scene;

/// Shots that one character may have waiting for its weapon. Later ones are dropped.
const MAX_WAITING_SHOTS: usize = 8;

/// How long a shot waits for the inputs that came before it.
const AIM_WAIT: Duration = Duration::from_millis(100);

/// A shot that has yet to be fired.
struct QueuedShot {
    shooter: EntityId,
    shot: Shot,
    arrived: Time,
    /// The input that puts the shooter where its client had it.
    after: InputNumber,
    /// How many times it has followed the shooter to another site.
    hops: u8,
}

/// At least one tick. Validation has kept the seconds of a request in range.
fn tick_or_longer(seconds: f64) -> Duration {
    Duration::from_secs_f64(seconds.max(TICK_SECONDS))
}

/// The shots that are waiting for their weapons.
#[derive(Default)]
pub(crate) struct FireQueue {
    waiting: Vec<QueuedShot>,
}

impl FireQueue {
    pub(crate) fn is_empty(&self) -> bool {
        self.waiting.is_empty()
    }

    /// Takes a client's shot, for a character that the tile owns or has just handed on.
    pub(crate) fn push(
        &mut self,
        cx: &NodeContext,
        scene: &mut Scene,
        neighbours: &mut Neighbours,
        shooter: EntityId,
        shot: Shot,
        hops: u8,
    ) {
        let Some(body) = scene.bodies.get_mut(shooter).filter(|body| !body.inert) else { return };
        let Some(controller) = &mut body.controller else {
            return forward(cx, scene, neighbours, shooter, shot, hops);
        };
        let weapon = body.record.weapon.as_ref().filter(|weapon| weapon.rounds != Some(0));
        let waiting = self.waiting.iter().filter(|queued| queued.shooter == shooter).count();
        let ready = waiting == 0 && body.record.spent.shots <= cx.now;
        // By its own account, an honest client's shots are as far apart as its weapon needs.
        let spaced =
            |weapon: &Weapon| shot.seen.seconds_after(controller.last_shot_time) >= weapon.interval / 2.0;
        let valid = in_range(shot.direction) && shot.direction.norm() > 1e-9;
        let honest = valid && weapon.is_some_and(|weapon| ready || spaced(weapon));
        if honest && waiting < MAX_WAITING_SHOTS {
            controller.last_shot_time = shot.seen.min(cx.now);
            return self.waiting.push(QueuedShot {
                shooter,
                shot,
                arrived: cx.now,
                after: controller.received(),
                hops,
            });
        }
        if !honest && controller.weapon_grace_until < cx.now {
            controller.violation = Some(Violation::FalseShot);
        }
        // Its client has counted a round that was not fired.
        controller.weapon_published = false;
        scene.mark_for_review(shooter);
    }

    /// Fires the shots whose time has come.
    pub(crate) fn step(
        &mut self,
        cx: &mut NodeContext,
        scene: &mut Scene,
        neighbours: &mut Neighbours,
        flights: &mut Flights,
    ) {
        self.waiting.retain(|queued| {
            let Some(body) = scene.bodies.get_mut(queued.shooter) else { return false };
            let Some(controller) = &mut body.controller else {
                forward(cx, scene, neighbours, queued.shooter, queued.shot, queued.hops);
                return false;
            };
            let waited = cx.now.since(queued.arrived);
            let aimed = queued.after.after(controller.applied) <= 0 || waited >= AIM_WAIT;
            if aimed && body.record.spent.shots <= cx.now {
                fire(cx, scene, flights, queued);
                return false;
            } else if waited > MAX_REWIND {
                controller.weapon_published = false;
                scene.mark_for_review(queued.shooter);
            }
            waited <= MAX_REWIND
        });
    }
}

/// Sends a shot on to the owner of a character of which the tile has only a ghost.
fn forward(
    cx: &NodeContext,
    scene: &Scene,
    neighbours: &mut Neighbours,
    shooter: EntityId,
    shot: Shot,
    hops: u8,
) {
    const MAX_HOPS: u8 = 3;
    if let Some(owner) =
        scene.bodies.ghost_owner(shooter).filter(|owner| hops < MAX_HOPS && cx.is_reachable(*owner))
    {
        neighbours.send(owner, BorderEvent::Fire(shooter, shot, hops + 1));
    }
}

fn fire(cx: &mut NodeContext, scene: &mut Scene, flights: &mut Flights, queued: &QueuedShot) {
    let &QueuedShot { shooter, shot, arrived, .. } = queued;
    let body = &mut scene.bodies[shooter];
    let controller = body.controller.as_mut().expect("the caller has found its controller");
    let Some(weapon) = body.record.weapon.as_mut().filter(|weapon| weapon.rounds != Some(0)) else {
        return;
    };
    let Some(BodyKind::Projectile { lifetime }) =
        cx.defs.get(weapon.projectile, &[]).map(|it| it.dynamic.kind)
    else {
        return;
    };
    if let Some(rounds) = &mut weapon.rounds {
        (*rounds, controller.weapon_published) = (*rounds - 1, false);
        if *rounds == 0 {
            controller.weapon_grace_until = cx.now + WEAPON_GRACE;
        }
    }
    let Weapon { projectile, speed, interval, rounds, loudness, sound } = Weapon::clone(weapon);
    // Waiting for the tick that it is fired in is not added to the interval.
    let fired = body.record.spent.shots.max(arrived).max(cx.now - tick_or_longer(TICK_SECONDS));
    body.record.spent.shots = fired + tick_or_longer(interval);
    if body.def.interest.fire {
        push_event(&mut body.record, Event::Fired);
    }
    if body.def.interest.fire || rounds.is_some() {
        scene.dirty.save(shooter);
    }
    let (position, velocity) =
        (body.bounds.min.lerp(&body.bounds.max, 0.5), shot.direction.normalize() * speed);
    let seen = shot.seen.clamp(cx.now - MAX_REWIND, cx.now) + tick_or_longer(TICK_SECONDS) / 2;
    flights.add(Flight {
        shooter,
        home: scene.site,
        projectile,
        position,
        velocity,
        tick: seen.tick().min(cx.last_tick()),
        flown: 0.0,
        seconds_left: lifetime.min(MAX_SHOT_RANGE_M / speed),
        retries_left: MAX_SHOT_DELAYS,
    });
    cx.signal(&body.record, SignalKind::Shot { projectile, velocity, sound });
    if loudness > 0.0 {
        cx.signal(&body.record, SignalKind::Noise("shot".to_owned(), loudness));
    }
    scene.mark_for_review(shooter);
}

/// Gives an owned character a weapon, or none.
pub(crate) fn arm(
    cx: &mut NodeContext,
    scene: &mut Scene,
    custody: &mut Custody,
    entity: EntityId,
    weapon: Option<&Weapon>,
) -> Result<(), Refusal> {
    if let Some(weapon) = weapon {
        let category = cx.defs.get(weapon.projectile, &[]).map(|def| def.category);
        if category != Some(Category::Projectile) {
            return Err(Refusal::NotAProjectile);
        }
        cx.note_armed(scene.site.tile);
    }
    let record = custody.record_mut(scene, entity).expect("the caller owns it");
    // Changing weapons does not shorten the wait to less than the new one's own.
    if let Some(weapon) = weapon {
        record.spent.shots = record.spent.shots.min(cx.now + tick_or_longer(weapon.interval));
    }
    record.weapon = weapon.cloned().map(Box::new);
    if let Some(controller) = scene.bodies.get_mut(entity).and_then(|body| body.controller.as_mut()) {
        (controller.weapon_published, controller.weapon_grace_until) = (false, cx.now + WEAPON_GRACE);
    }
    Ok(())
}
