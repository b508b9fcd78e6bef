//! Calls the handlers for what a body reports.

use dee_cluster_protocol::record::{Contact, Event};
use dee_model::ids::EntityId;
use dee_model::value::{Key, Value};

use crate::Conceptual;
use crate::runtime::{self, Birth, Failure};
use crate::schedule::Task;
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
    pub(crate) fn run_next_call(&mut self) {
        if let Some(task) = self.backlog.pop_call() {
            self.run_task(EntityId(0), task);
        }
    }

    pub(crate) fn run_task(&mut self, body: EntityId, task: Task) {
        self.journal.hurry();
        match task {
            Task::Call(id, Callback { method, args }) => _ = self.notify(id, &method, &args),
            Task::Event(event) => self.handle_event(body, event),
            Task::Saved { inside, acknowledge } => self.finish_save(body, &inside, acknowledge),
        }
        if self.state.borrow().is_lifted(body) {
            // Its review has been waiting for its answers.
            self.custody.review(body);
        }
    }

    /// A handler that fails has been reported, and its event is spent like any other.
    fn handle_event(&mut self, id: EntityId, event: Event) {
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
        if self.is_crossing(sensor, body, inside) {
            _ = self.notify(sensor, if inside { "on_enter" } else { "on_leave" }, &[Value::Entity(body)]);
        }
    }

    /// Records that a body is inside a sensor or outside it, and says whether that is news.
    fn is_crossing(&mut self, sensor: EntityId, body: EntityId, inside: bool) -> bool {
        self.change(|state| {
            let in_world = |id| state.body(id).is_some() && !state.is_lifted(id);
            let possible = !inside || (in_world(sensor) && in_world(body));
            possible && state.set_inside(sensor, body, inside)
        })
    }

    /// Brings what sensors have been told of a body into line with what its owner says. That is rarely needed, since
    /// its events say the same.
    pub(super) fn match_sensors(&mut self, id: EntityId, inside: &[EntityId]) {
        let Some(told) = self.state.borrow().body(id).map(|body| body.record.inside.clone()) else { return };
        self.departures
            .extend(told.iter().filter(|sensor| !inside.contains(sensor)).map(|sensor| (*sensor, id)));
        self.queue_departures();
        for &sensor in inside.iter().filter(|sensor| !told.contains(sensor)) {
            if self.is_crossing(sensor, id, true) {
                self.notify_later(sensor, "on_enter", vec![Value::Entity(id)]);
            }
        }
    }

    /// Takes bodies that have gone from the world out of their sensors, which are then told.
    pub(crate) fn queue_departures(&mut self) {
        while let Some((sensor, body)) = self.departures.pop_front() {
            if self.is_crossing(sensor, body, false) {
                self.notify_later(sensor, "on_leave", vec![Value::Entity(body)]);
            }
        }
    }
}
