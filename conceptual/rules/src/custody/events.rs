//! Calls the handlers for what a body reports.

use dee_cluster_protocol::record::{Contact, Event};
use dee_model::ids::EntityId;
use dee_model::space::Pose;
use dee_model::value::{Key, Value};

use super::sensors;
use crate::runtime;
use crate::runtime::Failure;
use crate::state::{Callback, EntitySpec, PendingRequest};
use crate::transaction::{Handler, Transactions};

/// A handler that fails has been reported, and its event is spent like any other.
pub(super) fn handle_event(tx: &mut Transactions, id: EntityId, event: Event) {
    let living =
        |other: Option<EntityId>| other.filter(|other| tx.state.borrow().entities.get(*other).is_some());
    let held = |id: EntityId| tx.state.borrow().holdings.holder(id).is_some();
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
        Event::Answered { request, refusal, position, velocity, found, rotation } => {
            if let Some(PendingRequest { action, callback: Some(mut callback), actor }) =
                tx.change(|state| state.requests.take_answered(&mut state.undo, id, request))
            {
                callback.args.insert(
                    0,
                    runtime::answer(
                        &action,
                        refusal.as_deref(),
                        Pose { position, rotation },
                        velocity,
                        &found,
                    ),
                );
                let Callback { method, args } = &callback;
                let outcome = tx.run(Handler::Method(id, method), |runtime, lua| {
                    runtime.context.for_actor(actor, || runtime.classes.call_saved(lua, id, method, args))
                });
                if let (Err(Failure::Refused(reason)), Some(actor)) = (outcome, actor) {
                    tx.tell(actor, &reason);
                }
            }
        }
        Event::Entered(sensor) => sensors::notify_crossing(tx, sensor, id, true),
        Event::Left(sensor) => sensors::notify_crossing(tx, sensor, id, false),
        Event::Touched(contact) => {
            if let Some(other) = living(contact.other) {
                _ = tx.notify(id, "on_contact", &[Value::Entity(other), contact_table(contact, 1.0)]);
            }
        }
        Event::TouchedScenery(contact) => {
            if let Some(scenery) = contact.other {
                _ = tx.notify(scenery, "on_contact", &[Value::Entity(id), contact_table(contact, -1.0)]);
            }
        }
        Event::Hit(contact) => {
            let other = living(contact.other).map_or(Value::Nil, Value::Entity);
            _ = tx.notify(id, "on_hit", &[other, contact_table(contact, 1.0)]);
            tx.force_destroy(id);
        }
        Event::Fired => _ = tx.notify(id, "on_fire", &[]),
        Event::Struck { shooter, projectile, contact } => {
            let (shooter, other) = (living(Some(shooter)), living(contact.other));
            let world = tx.state.borrow().locations.world_of(shooter.unwrap_or(id));
            report_shot(
                tx,
                EntitySpec::new(projectile, crate::state::exact_place(world, contact.position)),
                shooter,
                Contact { other, ..contact },
            );
        }
        Event::Expired => tx.force_destroy(id),
        Event::Mode(name, on) => _ = tx.notify(id, "on_mode", &[Value::Text(name), Value::Boolean(on)]),
        Event::Arrived => _ = tx.notify(id, "on_arrive", &[]),
        Event::OutOfBounds => _ = tx.notify(id, "on_out_of_bounds", &[]),
    }
}

/// Makes an entity of a shot's type, to hear what it has hit, and destroys it. No zone ever has its body.
fn report_shot(tx: &mut Transactions, spec: EntitySpec, shooter: Option<EntityId>, contact: Contact) {
    let schema = tx.state.borrow().schema().clone();
    if !schema.catalog.types.get(&spec.entity_type).is_some_and(|it| it.interest.hit) {
        return;
    }
    if let Ok(id) = tx.run(Handler::Other("a shot's on_spawn"), |runtime, _| runtime.lifecycle.spawn(spec)) {
        let mut hit = contact_table(contact, 1.0);
        if let (Value::Table(hit), Some(shooter)) = (&mut hit, shooter) {
            hit.insert(Key::Text("shooter".to_owned()), Value::Entity(shooter));
        }
        _ = tx.notify(id, "on_hit", &[contact.other.map_or(Value::Nil, Value::Entity), hit]);
        tx.force_destroy(id);
    }
}

/// A contact as a handler is given it. The normal points toward the handler's own body.
fn contact_table(contact: Contact, sign: f64) -> Value {
    Value::record([
        ("position", Value::Vector(contact.position)),
        ("normal", Value::Vector(contact.normal * sign)),
        ("speed", Value::Number(contact.speed)),
    ])
}
