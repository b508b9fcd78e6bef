//! Calls the handlers for what a body reports.

use dee_protocol::ids::EntityId;
use dee_protocol::record::{Contact, Event};
use dee_protocol::value::{Key, Value};

use crate::Conceptual;
use crate::runtime::{self, Birth, Failure};
use crate::state::{Callback, Pending};
use crate::transaction::Handler;

/// A contact as a handler is given it. The normal points toward the handler's own body.
fn contact_table(contact: Contact, sign: f64) -> Value {
    Value::record([
        ("position", Value::Vector(contact.position)),
        ("normal", Value::Vector(contact.normal * sign)),
        ("speed", Value::Number(contact.speed)),
    ])
}

impl Conceptual {
    /// A handler that fails has been reported, and its event is spent like any other.
    pub(super) fn handle_event(&mut self, id: EntityId, event: Event) {
        let living =
            |other: Option<EntityId>| other.filter(|other| self.state.borrow().get(*other).is_some());
        let held = |id: EntityId| self.state.borrow().holder(id).is_some();
        let outdated = match &event {
            Event::Touched(contact) | Event::TouchedScenery(contact) => {
                held(id) || contact.other.is_some_and(held)
            }
            Event::Hit(_) | Event::Expired | Event::OutOfBounds => held(id),
            _ => false,
        };
        // A shot may outlive the body whose record brings it.
        if outdated || (living(Some(id)).is_none() && !matches!(event, Event::Struck { .. })) {
            return;
        }
        match event {
            Event::Answered { request, refusal, position, velocity, found } => {
                if let Some(Pending { action, callback: Some(mut callback), actor }) =
                    self.change(|state| state.take_answered(id, request))
                {
                    callback.args.insert(
                        0,
                        runtime::answer(&action, refusal.as_deref(), [position, velocity], &found),
                    );
                    let Callback { method, args } = &callback;
                    let outcome = self.transact(Handler::Method(id, method), |runtime, lua| {
                        runtime.for_actor(actor, || runtime.call_saved(lua, id, method, args))
                    });
                    if let (Err(Failure::Refused(reason)), Some(actor)) = (outcome, actor) {
                        self.tell(actor, &reason);
                    }
                }
            }
            Event::Entered(sensor) => self.cross(sensor, id, true),
            Event::Left(sensor) => self.cross(sensor, id, false),
            Event::Touched(contact) => {
                if let Some(other) = living(contact.other) {
                    _ = self.notify(id, "on_contact", &[Value::Entity(other), contact_table(contact, 1.0)]);
                }
            }
            Event::TouchedScenery(contact) => {
                if let Some(scenery) = contact.other {
                    _ = self.notify(
                        scenery,
                        "on_contact",
                        &[Value::Entity(id), contact_table(contact, -1.0)],
                    );
                }
            }
            Event::Hit(contact) => {
                let other = living(contact.other).map_or(Value::Nil, Value::Entity);
                _ = self.notify(id, "on_hit", &[other, contact_table(contact, 1.0)]);
                self.destroy_anyway(id);
            }
            Event::Fired => _ = self.notify(id, "on_fire", &[]),
            Event::Struck { shooter, projectile, contact } => {
                let (shooter, other) = (living(Some(shooter)), living(contact.other));
                let world = self.state.borrow().world_of(shooter.unwrap_or(id));
                self.strike(
                    Birth::new(projectile, runtime::exactly(world, contact.position)),
                    shooter,
                    Contact { other, ..contact },
                );
            }
            Event::Expired => self.destroy_anyway(id),
            Event::Arrived => _ = self.notify(id, "on_arrive", &[]),
            Event::OutOfBounds => _ = self.notify(id, "on_out_of_bounds", &[]),
        }
    }

    /// Makes an entity of a shot's type, to hear what it has hit, and destroys it. No zone ever has its body.
    fn strike(&mut self, birth: Birth, shooter: Option<EntityId>, contact: Contact) {
        let schema = self.state.borrow().schema.clone();
        if !schema.catalog.types.get(&birth.entity_type).is_some_and(|it| it.interest.hit) {
            return;
        }
        if let Ok(id) = self.transact(Handler::Other("a shot's on_spawn"), |runtime, _| runtime.bear(birth)) {
            let mut hit = contact_table(contact, 1.0);
            if let (Value::Table(hit), Some(shooter)) = (&mut hit, shooter) {
                hit.insert(Key::Text("shooter".to_owned()), Value::Entity(shooter));
            }
            _ = self.notify(id, "on_hit", &[contact.other.map_or(Value::Nil, Value::Entity), hit]);
            self.destroy_anyway(id);
        }
    }

    /// Tells a sensor that a body has entered or left it, unless that is what it last heard.
    fn cross(&mut self, sensor: EntityId, body: EntityId, inside: bool) {
        let news = self.change(|state| {
            let in_world = |id| state.body(id).is_some() && !state.is_lifted(id);
            let possible = !inside || (in_world(sensor) && in_world(body));
            possible && state.set_inside(sensor, body, inside)
        });
        if news {
            _ = self.notify(sensor, if inside { "on_enter" } else { "on_leave" }, &[Value::Entity(body)]);
        }
    }

    /// Brings what sensors have been told of a body into line with what its owner says.
    pub(super) fn match_sensors(&mut self, id: EntityId, inside: &[EntityId]) {
        let Some(told) = self.state.borrow().body(id).map(|body| body.record.inside.clone()) else { return };
        told.iter()
            .filter(|sensor| !inside.contains(sensor))
            .for_each(|sensor| self.cross(*sensor, id, false));
        inside
            .iter()
            .filter(|sensor| !told.contains(sensor))
            .for_each(|sensor| self.cross(*sensor, id, true));
    }

    /// Calls `on_leave` for bodies that have gone from the world while inside a sensor.
    pub(crate) fn report_departures(&mut self) {
        while let Some((sensor, body)) = self.departures.pop_front() {
            self.cross(sensor, body, false);
        }
    }
}
