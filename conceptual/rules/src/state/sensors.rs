//! Which bodies each sensor has been told are inside it. The store has this in each body's record.

use dee_model::ids::EntityId;

use super::body::Body;
use super::entities::Entities;
use super::sets::{Pairs, paired_with};
use super::undo::{Step, UndoLog};

#[derive(Default)]
pub(crate) struct Sensors {
    occupants: Pairs,
}

impl Sensors {
    pub(crate) fn occupants(&self, sensor: EntityId) -> impl Iterator<Item = EntityId> {
        paired_with(&self.occupants, sensor)
    }

    /// Records that a body is inside a sensor, or is not, and says whether that is a change. `on_enter` and
    /// `on_leave` are called only for a change, so they alternate.
    pub(crate) fn set_inside(
        &mut self,
        undo: &mut UndoLog,
        entities: &mut Entities,
        sensor: EntityId,
        body: EntityId,
        inside: bool,
    ) -> bool {
        let changed = self.replace(entities, sensor, body, inside);
        if changed {
            undo.push(Step::Occupancy { sensor, body, was_inside: !inside });
        }
        changed
    }

    pub(super) fn replace(
        &mut self,
        entities: &mut Entities,
        sensor: EntityId,
        body: EntityId,
        inside: bool,
    ) -> bool {
        if let Some(Body { record, .. }) = entities.body_mut(body) {
            record.inside.retain(|other| *other != sensor);
            record.inside.extend(inside.then_some(sensor));
        }
        if inside { self.occupants.insert((sensor, body)) } else { self.occupants.remove(&(sensor, body)) }
    }

    pub(super) fn restore(&mut self, id: EntityId, body: &Body) {
        self.occupants.extend(body.record.inside.iter().map(|sensor| (*sensor, id)));
    }
}
