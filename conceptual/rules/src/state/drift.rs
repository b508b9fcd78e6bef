//! Drift: a field holds its value at one instant and a rate, so it costs nothing until it is read.

use dee_model::ids::EntityId;
use dee_model::time::Time;
use dee_model::value::{Drift, Value};

use super::{Slot, State};
use dee_compiler::FieldKind;

impl Slot {
    /// Why this field cannot drift, if it cannot.
    fn bars_drift(&self) -> Option<&'static str> {
        match self.field.kind {
            FieldKind::Number | FieldKind::Integer if self.field.one_of.is_some() => Some("it has one_of"),
            FieldKind::Number | FieldKind::Integer => self.field.index.then_some("it has an index"),
            _ => Some("it is not a number"),
        }
    }

    /// A checked value, going on from now at a rate. It stays as it is if it cannot.
    pub(crate) fn drifting(&self, value: Value, rate: f64, earlier: Option<&Drift>, now: Time) -> Value {
        let Some(number) = value.number().filter(|_| rate != 0.0 && self.bars_drift().is_none()) else {
            return value;
        };
        let (min, max) = (self.field.min.unwrap_or(f64::MIN), self.field.max.unwrap_or(f64::MAX));
        let whole = self.field.kind == FieldKind::Integer;
        let (min, max) = if whole { (min.ceil(), max.floor()) } else { (min, max) };
        // An integer keeps its progress toward the next, or frequent writes would hold it still.
        let earlier = earlier.filter(|earlier| whole && earlier.whole && earlier.rate * rate > 0.0);
        let progress = earlier.and_then(|it| Some(it.exact(now) - it.at(now).number()?)).unwrap_or(0.0);
        let value = (number + progress).min(max).max(min);
        Value::Drift(Box::new(Drift { value, since: now, rate, min, max, whole }))
    }
}

impl State {
    /// Sets a field's rate. Zero stops it where it is.
    pub(crate) fn drift(&mut self, id: EntityId, field: &str, rate: f64) -> Result<(), String> {
        let entity = self.living(id)?;
        let blueprint = self.blueprint(id).ok_or("its type has been removed")?;
        let index = blueprint.slot_index(field).ok_or_else(|| blueprint.no_such_field(field))?;
        let slot = &blueprint.slots[index];
        let held = entity.read(slot);
        let unset = (*held == Value::Nil && rate != 0.0).then_some("it is nil");
        if let Some(reason) = slot.bars_drift().or(unset) {
            return Err(format!("{}.{field} cannot drift, since {reason}", blueprint.title()));
        }
        let earlier = if let Value::Drift(drift) = held { Some(&**drift) } else { None };
        if earlier.map_or(0.0, |drift| drift.rate) == rate {
            return Ok(());
        }
        let value = slot.drifting(held.at(self.now).into_owned(), rate, earlier, self.now);
        self.put(id, index, Some(value))
    }
}
