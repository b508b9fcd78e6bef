//! Values from JSON, and an entity's representatives as JSON in the keys that Lua declares them by.

use dee_admin_protocol::{AdminError, AdminReply};
use dee_compiler::kind_name;
use dee_compiler::options::SETTING_KEYS;
use dee_model::catalog::{BodyKind, Dynamic, Shape};
use dee_model::color::Color;
use dee_model::ids::EntityId;
use dee_model::interface::ValueKind;
use dee_model::limits::MAX_VALUE_DEPTH;
use dee_model::look::{Look, LookState, Part, StateCondition, Visual};
use dee_model::space::yaw_of;
use dee_model::value::{Key, Value, vector_to_json};
use dee_model::vehicle::Propulsion;
use dee_model::{table, text};
use serde_json::{Value as Json, json};

use crate::runtime::setting_value;
use crate::state::{RuleError, State};

/// A value for a field or an argument of this kind, unless no script could have made it.
pub(super) fn value_for(state: &State, kind: ValueKind, json: &Json) -> Result<Value, RuleError> {
    let mut json = json.clone();
    make_plain(&mut json);
    let value = kind.read(&json);
    if table::depth(&value) > MAX_VALUE_DEPTH {
        return Err(RuleError(format!("tables may nest at most {MAX_VALUE_DEPTH} deep")));
    }
    unissued_id_in(state, &value).map_or(Ok(value), |id| Err(RuleError(format!("there is no entity #{id}"))))
}

fn make_text_plain(text: &mut String) {
    if text::has_markers(text) {
        *text = text::plain(text).into_owned();
    }
}

/// Puts the messages in a value into the language that they were written in.
pub(super) fn make_plain(json: &mut Json) {
    match json {
        Json::String(text) => make_text_plain(text),
        Json::Array(items) => items.iter_mut().for_each(make_plain),
        Json::Object(entries) => {
            *entries = std::mem::take(entries)
                .into_iter()
                .map(|(key, it)| (text::plain(&key).into_owned(), it))
                .collect();
            entries.values_mut().for_each(make_plain);
        }
        _ => {}
    }
}

fn make_value_plain(value: &mut Value) {
    match value {
        Value::Text(text) => make_text_plain(text),
        Value::Table(table) => table.iter_mut().for_each(|(_, it)| make_value_plain(it)),
        _ => {}
    }
}

/// Staff read messages as plain text. Labels are made plain where entities are listed.
pub(super) fn make_reply_plain(reply: &mut AdminReply) {
    match reply {
        AdminReply::Value(value) => make_value_plain(value),
        AdminReply::Entities(views) => {
            views.iter_mut().flat_map(|view| &mut view.fields).for_each(|(_, value)| make_value_plain(value))
        }
        AdminReply::Entity(detail) => {
            detail.fields.values_mut().chain([&mut detail.visual]).for_each(make_plain)
        }
        AdminReply::Evaluated(output) => {
            make_plain(&mut output.value);
            output.printed.iter_mut().for_each(make_text_plain);
        }
        AdminReply::Records(page) => {
            page.items.iter_mut().for_each(|record| make_text_plain(&mut record.text))
        }
        _ => {}
    }
}

pub(super) fn plain_error(mut error: AdminError) -> AdminError {
    make_text_plain(&mut error.detail);
    error
}

/// An id in a value that no entity has ever had.
fn unissued_id_in(state: &State, value: &Value) -> Option<EntityId> {
    let unknown = |id: &EntityId| (!state.entities.was_issued(*id)).then_some(*id);
    match value {
        Value::Entity(id) => unknown(id),
        Value::Table(table) => table.iter().find_map(|(key, value)| match key {
            Key::Entity(id) => unknown(id).or_else(|| unissued_id_in(state, value)),
            _ => unissued_id_in(state, value),
        }),
        _ => None,
    }
}

/// JSON has no vectors, whole floats or messages, so those in an edited table take the types that they had before.
pub(super) fn keep_types(edited: &mut Value, before: &Value) {
    match (&mut *edited, before) {
        (Value::Table(edited), Value::Table(before)) => {
            for (key, value) in edited {
                before.get(key).into_iter().for_each(|before| keep_types(value, before));
            }
        }
        (Value::Table(_), Value::Vector(_)) => {
            if let vector @ Value::Vector(_) = ValueKind::Vector.read(&edited.to_json()) {
                *edited = vector;
            }
        }
        (Value::Text(edited), Value::Text(before)) if text::plain(before) == *edited => {
            edited.clone_from(before)
        }
        (Value::Integer(whole), Value::Number(_)) => *edited = Value::Number(*whole as f64),
        _ => {}
    }
}

/// A table of keys, without those that are null.
fn keys(mut table: Json) -> Json {
    table.as_object_mut().into_iter().for_each(|table| table.retain(|_, value| !value.is_null()));
    table
}

fn joined(mut table: Json, more: Json) -> Json {
    if let (Json::Object(table), Json::Object(more)) = (&mut table, more) {
        table.extend(more);
    }
    keys(table)
}

pub(super) fn color([red, green, blue, opacity]: Color) -> String {
    let channels = [red, green, blue, opacity];
    format!("#{}", hex::encode(&channels[..if opacity == u8::MAX { 3 } else { 4 }]))
}

pub(super) fn dynamic(dynamic: &Dynamic) -> Json {
    let own = match dynamic.kind {
        BodyKind::Hinge { axis, pivot } => {
            json!({ "axis": vector_to_json(axis), "pivot": vector_to_json(pivot) })
        }
        BodyKind::Slider { axis } => json!({ "axis": vector_to_json(axis) }),
        BodyKind::Vehicle(handling) => json!({ "moves": propulsion_name(handling.moves) }),
        _ => Json::Null,
    };
    let modes = dynamic.modes.iter().map(|mode| {
        (mode.name.clone(), keys(json!({ "key": mode.key, "toggle": mode.toggle, "allowed": mode.allowed })))
    });
    let seats = dynamic.seats.iter().map(|seat| {
        (seat.name.clone(), json!({ "at": vector_to_json(seat.pose.position), "steers": seat.steers }))
    });
    let wheels = dynamic.wheels.iter().map(
        |wheel| json!({ "at": vector_to_json(wheel.at), "radius": wheel.radius, "steers": wheel.steers }),
    );
    let common = json!({
        "kind": kind_name(dynamic.kind),
        "shape": shape(&dynamic.shape),
        "modes": (modes.len() > 0).then(|| modes.collect::<Json>()),
        "seats": (seats.len() > 0).then(|| seats.collect::<Json>()),
        "wheels": (wheels.len() > 0).then(|| wheels.collect::<Json>()),
    });
    let settings = SETTING_KEYS.into_iter().map(|key| (key, setting_value(dynamic, key).to_json()));
    joined(joined(common, own), settings.collect())
}

fn propulsion_name(moves: Propulsion) -> &'static str {
    match moves {
        Propulsion::Wheels => "wheels",
        Propulsion::Boat => "boat",
        Propulsion::Air => "air",
        Propulsion::Submarine => "submarine",
    }
}

/// The field or the mode that a state follows.
fn condition_name(state: &LookState) -> &String {
    let (StateCondition::Field(name, _) | StateCondition::Mode(name)) = &state.when;
    name
}

fn shape(solid: &Shape) -> Json {
    match solid {
        Shape::Box { size } => json!({ "box": vector_to_json(*size) }),
        Shape::Ball { radius } => json!({ "ball": radius }),
        Shape::Capsule { radius, height } => json!({ "capsule": [radius, height] }),
        Shape::Cylinder { radius, height } => json!({ "cylinder": [radius, height] }),
        Shape::Compound(parts) => {
            let parts = parts.iter().map(|(pose, part)| {
                joined(
                    shape(part),
                    json!({ "at": vector_to_json(pose.position), "yaw": yaw_of(pose.rotation).to_degrees() }),
                )
            });
            json!({ "compound": parts.collect::<Json>() })
        }
        Shape::Mesh(mesh) | Shape::Hull(mesh) => {
            let form = if matches!(solid, Shape::Mesh(_)) { "mesh" } else { "hull" };
            let triangles = mesh.triangles.as_ref().map(|triangles| triangles.indices.len());
            json!({ form: { "triangles": triangles, "min": vector_to_json(mesh.min), "max": vector_to_json(mesh.max) } })
        }
    }
}

/// A type's visual with an entity's own look laid over it. States, meters and emotes are only named.
pub(super) fn visual(visual: &Visual, own: Option<&Look>) -> Json {
    let look = own.map_or_else(|| visual.look.clone(), |own| visual.look.with(own));
    let unless_empty = |items: Vec<&String>| Some(json!(items)).filter(|_| !items.is_empty());
    let parts: Json =
        look.parts.iter().filter_map(|(name, it)| Some((name.clone(), part(it.as_ref()?)))).collect();
    keys(json!({
        "label": look.label,
        "color": look.color.map(color),
        "model": look.model,
        "shape": visual.shape.as_ref().map(shape),
        "scale": look.scale.map(vector_to_json),
        "offset": (visual.offset.norm() > 0.0).then(|| vector_to_json(visual.offset)),
        "parts": (parts != json!({})).then_some(parts),
        "light": look.light.map(|it| json!({ "color": color(it.color), "range": it.range, "strength": it.strength })),
        "sound": visual.sound,
        "states": unless_empty(visual.states.iter().map(condition_name).collect()),
        "hud": unless_empty(visual.hud.iter().map(|meter| &meter.field).collect()),
        "emotes": unless_empty(visual.emotes.keys().collect()),
    }))
}

fn part(part: &Part) -> Json {
    keys(json!({
        "model": part.model,
        "shape": part.shape.as_ref().map(shape),
        "color": part.color.map(color),
        "bone": part.bone,
    }))
}
