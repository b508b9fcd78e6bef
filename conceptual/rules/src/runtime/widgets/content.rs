//! Reads the widgets that show something: texts, models, meters and maps.

use dee_compiler::See;
use dee_model::ids::EntityId;
use dee_model::interface::ValueKind;
use dee_model::limits::MAX_COORDINATE_M;
use dee_model::value::{Key, Value};
use dee_model::widget::{Amount, FieldBinding, Mark, MarkTarget, MeterWidget, WidgetKind};
use dee_script::describe;
use dee_store::RowKind;
use mlua::Value as LuaValue;

use super::Reader;
use super::entries::{Entries, Mistake, Result, items};
use super::style::paint;
use crate::runtime::options;
use crate::state::{Read, RuleError, Slot, State};

/// How far a minimap reaches if it does not say.
const MINIMAP_RADIUS_M: f64 = 60.0;

pub(super) fn text(reader: &mut Reader, given: &LuaValue, entries: &mut Entries) -> Result<WidgetKind> {
    let Some(field) = entries.name("field")? else {
        return Ok(WidgetKind::Text(reader.text(given, "text")?, None));
    };
    let entity = entries.entity()?.unwrap_or(reader.subject.owner);
    let text = if given.is_boolean() { String::new() } else { reader.text(given, "text")? };
    Ok(WidgetKind::Text(text, Some(binding(reader, entity, field, |_| Ok(()))?.0)))
}

/// The asset or the type that a `model` means.
pub(super) fn model(reader: &mut Reader, given: &LuaValue) -> Result<WidgetKind> {
    let given = options::data(reader.lua, given, "model")?;
    let name = reader.context.read(|state| match given {
        Value::Entity(id) => {
            state.reads.note_all([Read::Entity(id), Read::Rows(id, RowKind::Look)]);
            let entity_type = state.entities.require(id)?.entity_type;
            let own = state.looks.get(id).and_then(|look| look.model.as_deref());
            Ok(own.unwrap_or(state.schema().type_name(entity_type)).to_owned())
        }
        Value::Text(name) if state.schema().type_ids.contains_key(&name) => Ok(name),
        Value::Text(name) if name.contains('.') => {
            Ok(state.schema().assets.model_named(&name).map(|()| name)?)
        }
        Value::Text(name) => state.schema().type_named(&name).map(|_| name),
        other => {
            Err(RuleError(format!("model must be a file, a type or an entity, not {}", describe(&other))))
        }
    });
    Ok(WidgetKind::Model(name?))
}

pub(super) fn meter(reader: &mut Reader, given: &LuaValue, entries: &mut Entries) -> Result<WidgetKind> {
    let entity = entries.entity()?.unwrap_or(reader.subject.owner);
    let label = reader.optional_text(entries, "label")?;
    let number =
        |value: Value, what| options::number(value.clone(), f64::MIN..=f64::MAX, what).map(|_| value);
    let follow = |field| {
        binding(reader, entity, field, |slot| match slot.field.kind {
            ValueKind::Number | ValueKind::Integer => Ok(slot.field.max),
            _ => Err(RuleError(format!("a meter shows a number, and \"{}\" is not one", slot.name))),
        })
    };
    let (value, own_max) = match (entries.name("field")?, options::data(reader.lua, given, "meter")?) {
        (Some(field), _) => {
            follow(field).map(|(field, max)| (Amount::Field(field), max.map(Value::Number)))?
        }
        (None, Value::Table(mut pair)) => {
            let mut part = |index, name: &str| {
                pair.remove(&Key::Integer(index)).or_else(|| pair.remove(&Key::Text(name.into())))
            };
            (Amount::Given(number(part(1, "value").unwrap_or_default(), "a meter's value")?), part(2, "max"))
        }
        (None, value) => (Amount::Given(number(value, "a meter with no \"field\"")?), None),
    };
    let max = match entries.data("max")?.or(own_max) {
        Some(Value::Text(field)) => Amount::Field(follow(field)?.0),
        max => Amount::Given(number(max.unwrap_or(Value::Integer(1)), "a meter's max")?),
    };
    Ok(WidgetKind::Meter(Box::new(MeterWidget { value, max, label })))
}

/// A field that the reader's client can follow, and what `inspect` makes of its declaration.
fn binding<T>(
    reader: &Reader,
    entity: EntityId,
    field: String,
    inspect: impl FnOnce(&Slot) -> std::result::Result<T, RuleError>,
) -> Result<(FieldBinding, T)> {
    let found = reader.context.read(|state| {
        state.reads.note(Read::Entity(entity));
        state.entities.require(entity)?;
        let blueprint = state.entities.blueprint(entity).ok_or("its type has been removed")?;
        let slot = blueprint.slot(&field).ok_or_else(|| blueprint.no_such_field(&field))?;
        match why_unseen(state, reader.subject.viewer, entity, slot.field.see) {
            None => inspect(slot),
            Some(why) => Err(RuleError(format!(
                "{} is not visible here, since {why}; have draw read it instead",
                blueprint.field_title(slot)
            ))),
        }
    })?;
    Ok((FieldBinding { entity, field }, found))
}

fn why_unseen(state: &State, viewer: Option<EntityId>, entity: EntityId, see: See) -> Option<&'static str> {
    let is_own = viewer == Some(state.holdings.outermost(entity));
    match see {
        See::Nobody => Some("its declaration has no \"see\""),
        _ if is_own => None,
        See::Owner => Some("only its owner sees it"),
        _ => state.entities.body(entity).is_none().then_some("its entity has no body to be seen by"),
    }
}

pub(super) fn minimap(reader: &mut Reader, given: &LuaValue, entries: &mut Entries) -> Result<WidgetKind> {
    let radius_m = match options::data(reader.lua, given, "minimap")? {
        Value::Boolean(true) => MINIMAP_RADIUS_M,
        radius => options::number(radius, 1.0..=MAX_COORDINATE_M, "a minimap's radius")?,
    };
    Ok(WidgetKind::Minimap(radius_m as f32, marks(reader, entries)?))
}

pub(super) fn marks(reader: &mut Reader, entries: &mut Entries) -> Result<Vec<Mark>> {
    let Some(given) = entries.take("marks") else { return Ok(Vec::new()) };
    let listed = items(reader.lua, &given, "marks")?.into_iter();
    let located = |(index, given)| {
        mark(reader, &given).map_err(|mistake| mistake.inside(&given).under(format_args!("marks[{index}]")))
    };
    listed.map(located).collect()
}

fn mark(reader: &mut Reader, given: &LuaValue) -> Result<Mark> {
    reader.count_widget()?;
    let mut entries = Entries::new(reader.lua, given, "a mark")?;
    let target = (entries.read("at", options::vector)?, entries.entity()?, entries.name("every")?);
    let (color, label) = (entries.read("color", paint)?, reader.optional_text(&mut entries, "label")?);
    let image = entries.take("image").map(|image| reader.image(&image)).transpose()?;
    entries.check_keys("mark", &[], &["at", "entity", "every", "color", "image", "label"])?;
    let target = match target {
        (Some(position), None, None) => MarkTarget::Position(position),
        (None, Some(id), None) => MarkTarget::Entity(id),
        (None, None, Some(family)) => {
            reader.context.read(|state| state.schema().family(&family).map(drop))?;
            MarkTarget::Every(family)
        }
        _ => return Err(Mistake::new("a mark has one of \"at\", \"entity\" and \"every\"")),
    };
    Ok(Mark { target, color, image, label })
}
