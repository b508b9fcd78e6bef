//! Keeps what sensors have been told in line with where bodies are.

use dee_model::ids::EntityId;
use dee_model::value::Value;

use crate::transaction::Transactions;

/// Tells a sensor that a body has entered or left it, unless that is what it last heard.
pub(super) fn notify_crossing(tx: &mut Transactions, sensor: EntityId, body: EntityId, inside: bool) {
    if record_crossing(tx, sensor, body, inside) {
        _ = tx.notify(sensor, if inside { "on_enter" } else { "on_leave" }, &[Value::Entity(body)]);
    }
}

/// Brings what sensors have been told of a body into line with what its owner says. That is rarely needed, since
/// its events say the same.
pub(super) fn match_sensors(tx: &mut Transactions, id: EntityId, inside: &[EntityId]) {
    let Some(told) = tx.state.borrow().entities.body(id).map(|body| body.record.inside.clone()) else {
        return;
    };
    tx.backlog
        .push_departures(told.iter().filter(|sensor| !inside.contains(sensor)).map(|sensor| (*sensor, id)));
    queue_departures(tx);
    for &sensor in inside.iter().filter(|sensor| !told.contains(sensor)) {
        if record_crossing(tx, sensor, id, true) {
            tx.notify_later(sensor, "on_enter", vec![Value::Entity(id)]);
        }
    }
}

/// Takes bodies that have gone from the world out of their sensors, which are then told.
pub(super) fn queue_departures(tx: &mut Transactions) {
    while let Some((sensor, body)) = tx.backlog.pop_departure() {
        if record_crossing(tx, sensor, body, false) {
            tx.notify_later(sensor, "on_leave", vec![Value::Entity(body)]);
        }
    }
}

/// Records that a body is inside a sensor or outside it, and says whether that is news.
fn record_crossing(tx: &mut Transactions, sensor: EntityId, body: EntityId, inside: bool) -> bool {
    tx.change(|state| {
        let in_world = |id| state.entities.body(id).is_some() && !state.is_withdrawn(id);
        let possible = !inside || (in_world(sensor) && in_world(body));
        possible && state.sensors.set_inside(&mut state.undo, &mut state.entities, sensor, body, inside)
    })
}

/// If a body has been taken out of the world, queues its departure from each sensor and, if it is a sensor itself, that
/// of each body inside it. Returns whether it has been taken out.
pub(super) fn depart_if_lifted(tx: &mut Transactions, id: EntityId) -> bool {
    let state = tx.state.borrow();
    let Some(body) = state.entities.body(id).filter(|_| state.is_withdrawn(id)) else { return false };
    tx.backlog.push_departures(body.record.inside.iter().map(|sensor| (*sensor, id)));
    tx.backlog.push_departures(state.sensors.occupants(id).map(|body| (id, body)));
    true
}
