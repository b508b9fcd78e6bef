//! Weapons: which of a client's shots are fired, and when.
//!
//! The network bunches shots up, so one that comes early waits for the weapon. None is ever fired early.

use std::mem::take;
use std::time::Duration;

use dee_cluster_protocol::border::{Flight, Note};
use dee_cluster_protocol::message::Violation;
use dee_cluster_protocol::record::Event;
use dee_geometry::Category;
use dee_model::catalog::Kind;
use dee_model::ids::EntityId;
use dee_model::input::InputNumber;
use dee_model::space::in_range;
use dee_model::time::{TICK_SECONDS, Time};
use dee_model::weapon::{MAX_REWIND, Shot, SignalKind, Weapon};

use super::Tile;
use super::flights::{MAX_SHOT_RANGE_M, PATIENCE};
use crate::body::report;
use crate::context::Context;

/// Shots that one character may have waiting for its weapon. Later ones are dropped.
const MAX_WAITING_SHOTS: usize = 8;
/// How long a client may go on firing a weapon that has changed, gone or run out before that is held against it.
pub(super) const LENIENCE: Duration = Duration::from_secs(3);
/// How long a shot waits for the inputs that came before it.
const AIM_WAIT: Duration = Duration::from_millis(100);

/// A shot that has yet to be fired.
pub(super) struct Trigger {
    shooter: EntityId,
    shot: Shot,
    arrived: Time,
    /// The input that puts the shooter where its client had it.
    after: InputNumber,
    /// How many times it has followed the shooter to another site.
    hops: u8,
}

/// Seconds, which requests are vetted to keep in range.
fn span(seconds: f64) -> Duration {
    Duration::from_secs_f64(seconds.max(TICK_SECONDS))
}

impl Tile {
    /// Gives a character a weapon, or none.
    pub(super) fn arm(
        &mut self,
        cx: &mut Context,
        entity: EntityId,
        weapon: Option<&Weapon>,
    ) -> Result<(), String> {
        if let Some(weapon) = weapon {
            let class = cx.forms.get(weapon.projectile, &[]).map(|form| form.category);
            if class != Some(Category::Projectile) {
                return Err("what it fires must be of a type whose kind is \"projectile\"".to_owned());
            }
            cx.note_armed(self.site.tile);
        }
        let record = self.record_mut(entity).expect("the caller owns it");
        // Changing weapons does not shorten the wait to less than the new one's own.
        if let Some(weapon) = weapon {
            record.spent.shots = record.spent.shots.min(cx.now + span(weapon.interval));
        }
        record.weapon = weapon.cloned().map(Box::new);
        if let Some(pilot) = self.bodies.get_mut(&entity).and_then(|body| body.pilot.as_mut()) {
            (pilot.weapon_told, pilot.lenient_until) = (false, cx.now + LENIENCE);
        }
        Ok(())
    }

    /// Takes a client's wish to fire, for a character that the tile owns or has just handed on.
    pub(crate) fn pull_trigger(&mut self, cx: &Context, shooter: EntityId, shot: Shot, hops: u8) {
        let Some(body) = self.bodies.get_mut(&shooter).filter(|body| !body.inert) else { return };
        let Some(pilot) = &mut body.pilot else { return self.pass_trigger(cx, shooter, shot, hops) };
        let weapon = body.record.weapon.as_ref().filter(|weapon| weapon.rounds != Some(0));
        let waiting = self.triggers.iter().filter(|trigger| trigger.shooter == shooter).count();
        let ready = waiting == 0 && body.record.spent.shots <= cx.now;
        // By its own account, an honest client's shots are as far apart as its weapon needs.
        let spaced = |weapon: &Weapon| shot.seen.seconds_after(pilot.last_seen) >= weapon.interval / 2.0;
        let sound = in_range(shot.direction) && shot.direction.norm() > 1e-9;
        let honest = sound && weapon.is_some_and(|weapon| ready || spaced(weapon));
        if honest && waiting < MAX_WAITING_SHOTS {
            pilot.last_seen = shot.seen.min(cx.now);
            return self.triggers.push(Trigger {
                shooter,
                shot,
                arrived: cx.now,
                after: pilot.received(),
                hops,
            });
        }
        if !honest && pilot.lenient_until < cx.now {
            pilot.caught = Some(Violation::FalseShot);
        }
        // Its client has counted a round that was not fired.
        pilot.weapon_told = false;
        self.stir(shooter);
    }

    fn pass_trigger(&mut self, cx: &Context, shooter: EntityId, shot: Shot, hops: u8) {
        const MAX_HOPS: u8 = 3;
        let owner = self.bodies.get(&shooter).and_then(|body| Some(body.ghost.as_ref()?.owner));
        if let Some(owner) = owner.filter(|owner| hops < MAX_HOPS && cx.reaches(*owner)) {
            self.neighbour(owner).notes.push(Note::Fire(shooter, shot, hops + 1));
        }
    }

    /// Fires the shots whose time has come.
    pub(super) fn fire_waiting(&mut self, cx: &mut Context) {
        let mut triggers = take(&mut self.triggers);
        triggers.retain(|trigger| {
            let Some(body) = self.bodies.get_mut(&trigger.shooter) else { return false };
            let Some(pilot) = &mut body.pilot else {
                self.pass_trigger(cx, trigger.shooter, trigger.shot, trigger.hops);
                return false;
            };
            let waited = cx.now.since(trigger.arrived);
            let aimed = trigger.after.after(pilot.applied) <= 0 || waited >= AIM_WAIT;
            if aimed && body.record.spent.shots <= cx.now {
                self.fire(cx, trigger);
                return false;
            } else if waited > MAX_REWIND {
                pilot.weapon_told = false;
                self.stir(trigger.shooter);
            }
            waited <= MAX_REWIND
        });
        self.triggers = triggers;
    }

    fn fire(&mut self, cx: &mut Context, trigger: &Trigger) {
        let &Trigger { shooter, shot, arrived, .. } = trigger;
        let body = self.bodies.get_mut(&shooter).expect("the caller has found the body");
        let pilot = body.pilot.as_mut().expect("the caller has found its pilot");
        let Some(weapon) = body.record.weapon.as_mut().filter(|weapon| weapon.rounds != Some(0)) else {
            return;
        };
        let Some(Kind::Projectile { lifetime }) =
            cx.forms.get(weapon.projectile, &[]).map(|it| it.dynamic.kind)
        else {
            return;
        };
        if let Some(rounds) = &mut weapon.rounds {
            (*rounds, pilot.weapon_told) = (*rounds - 1, false);
            if *rounds == 0 {
                pilot.lenient_until = cx.now + LENIENCE;
            }
        }
        let Weapon { projectile, speed, interval, rounds, loudness, sound } = Weapon::clone(weapon);
        // Waiting for the tick that it is fired in is not added to the interval.
        let fired = body.record.spent.shots.max(arrived).max(cx.now - span(TICK_SECONDS));
        body.record.spent.shots = fired + span(interval);
        if body.form.interest.fire {
            report(&mut body.record, Event::Fired);
        }
        if body.form.interest.fire || rounds.is_some() {
            self.unsaved.insert(shooter);
        }
        let (position, velocity) =
            (body.bounds.min.lerp(&body.bounds.max, 0.5), shot.direction.normalize() * speed);
        let seen = shot.seen.clamp(cx.now - MAX_REWIND, cx.now) + span(TICK_SECONDS) / 2;
        self.flights.push(Flight {
            shooter,
            home: self.site,
            projectile,
            position,
            velocity,
            tick: seen.tick().min(cx.last_tick()),
            flown: 0.0,
            seconds_left: lifetime.min(MAX_SHOT_RANGE_M / speed),
            patience: PATIENCE,
        });
        self.signal(cx, shooter, SignalKind::Shot { projectile, velocity, sound });
        if loudness > 0.0 {
            self.signal(cx, shooter, SignalKind::Noise("shot".to_owned(), loudness));
        }
        self.stir(shooter);
    }

    /// Tells the gateways that watch a body, or a ghost's place, of something that it has done.
    pub(crate) fn signal(&self, cx: &mut Context, source: EntityId, kind: SignalKind) {
        let record = self.record(source).or_else(|| Some(&self.bodies.get(&source)?.record));
        if let Some(record) = record {
            let (world, position, time) = (record.world, record.pose.position, cx.now);
            cx.signals.push(dee_model::weapon::Signal { source, world, position, time, kind });
        }
    }
}
