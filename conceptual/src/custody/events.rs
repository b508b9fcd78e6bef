//! Calls the handlers for what a body reports.

use dee_protocol::ids::EntityId;
use dee_protocol::record::{Contact, Event};
use dee_protocol::value::Value;

use crate::Conceptual;
use crate::runtime;
use crate::state::Pending;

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
        if living(Some(id)).is_none() {
            return;
        }
        match event {
            Event::Answered { request, refusal, position, velocity, found } => {
                if let Some(Pending { action, callback: Some(mut callback) }) =
                    self.change(|state| state.take_answered(id, request))
                {
                    callback.args.insert(
                        0,
                        runtime::answer(&action, refusal.as_deref(), [position, velocity], &found),
                    );
                    _ = self.call_method(id, &callback.method, &callback.args);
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
            Event::Expired => self.destroy_anyway(id),
            Event::Arrived => _ = self.notify(id, "on_arrive", &[]),
            Event::OutOfBounds => _ = self.notify(id, "on_out_of_bounds", &[]),
        }
    }

    /// Tells a sensor that a body has entered or left it, unless that is what it last heard.
    fn cross(&mut self, sensor: EntityId, body: EntityId, inside: bool) {
        let news = self.change(|state| {
            let possible = !inside || (state.get(sensor).is_some() && state.body(body).is_some());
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
