//! Reads the widgets that end in a verb: buttons, inputs and slots.

use dee_model::ids::EntityId;
use dee_model::interface::{Verb, built_in};
use dee_model::table;
use dee_model::text::translatable;
use dee_model::tr;
use dee_model::value::Value;
use dee_model::widget::{Call, DRAGGED_ARGUMENT, InputControl, InputWidget, Slot, WidgetKind};
use dee_script::did_you_mean;
use mlua::Value as LuaValue;

use super::entries::{Entries, Mistake, Result, items};
use super::{Reader, Subject};
use crate::limits::MAX_LINE_BYTES;
use crate::plain::make_plain;
use crate::runtime::options;
use crate::state::{Read, RuleError, State};

/// The characters that an input takes if neither it nor its verb says.
const INPUT_LENGTH: f64 = 256.0;
const MAX_INPUT_LINES: f64 = 40.0;
/// What an argument that is left open counts toward a screen's size, besides its choices.
const ARGUMENT_BYTES: usize = 32;

pub(super) fn button(reader: &mut Reader, given: &LuaValue, entries: &mut Entries) -> Result<WidgetKind> {
    let Some((call, verb_label)) = call(reader, entries)? else {
        return Err(Mistake::new("a button needs a \"verb\""));
    };
    Ok(WidgetKind::Button(if given.is_boolean() { verb_label } else { reader.text(given, "button")? }, call))
}

pub(super) fn input(reader: &mut Reader, given: &LuaValue, entries: &mut Entries) -> Result<WidgetKind> {
    let mut input = control(reader, given, entries)?;
    let mut arguments = input.call.iter().flat_map(|call| &call.open_args);
    let declared = arguments.find(|it| it.name == input.name).and_then(|it| it.max_length);
    let max_length = entries.number("max_length", 1.0..=MAX_LINE_BYTES as f64)?;
    input.control = InputControl::Text {
        placeholder: reader.optional_text(entries, "placeholder")?,
        max_length: max_length.or(declared.map(|it| it as f64)).unwrap_or(INPUT_LENGTH) as u32,
        lines: entries.number("lines", 1.0..=MAX_INPUT_LINES)?.unwrap_or(1.0) as u8,
    };
    input.value = match input.value {
        Value::Nil => "".into(),
        value @ (Value::Text(_) | Value::Integer(_) | Value::Number(_)) => value,
        _ => return Err(Mistake::new("an input's value is a string or a number")),
    };
    Ok(WidgetKind::Input(input))
}

pub(super) fn slider(reader: &mut Reader, given: &LuaValue, entries: &mut Entries) -> Result<WidgetKind> {
    let mut input = control(reader, given, entries)?;
    let min = entries.number("min", f64::MIN..=f64::MAX)?.unwrap_or(0.0);
    let max = entries.number("max", min..=f64::MAX)?.unwrap_or(min.max(100.0));
    let step = entries.number("step", 1e-9..=f64::MAX)?.unwrap_or(1.0);
    let value = match input.value {
        Value::Nil => min,
        value => options::number(value, f64::MIN..=f64::MAX, "a slider's value")?.clamp(min, max),
    };
    input.value =
        if value as i64 as f64 == value { Value::Integer(value as i64) } else { Value::Number(value) };
    input.control = InputControl::Slider { min, max, step };
    Ok(WidgetKind::Input(input))
}

pub(super) fn choice(reader: &mut Reader, given: &LuaValue, entries: &mut Entries) -> Result<WidgetKind> {
    let mut input = control(reader, given, entries)?;
    let listed = entries.take("options").ok_or_else(|| Mistake::new("a choice needs \"options\""))?;
    let listed = items(reader.lua, &listed, "options")?;
    let located = |(index, given)| {
        option(reader, &given)
            .map_err(|mistake| mistake.inside(&given).under(format_args!("options[{index}]")))
    };
    let listed = listed.into_iter().map(located).collect::<Result<Vec<_>>>()?;
    if input.value == Value::Nil {
        input.value = listed.first().map(|(_, value)| value.clone()).unwrap_or_default();
    }
    input.control = InputControl::Choice(listed);
    Ok(WidgetKind::Input(input))
}

fn option(reader: &mut Reader, given: &LuaValue) -> Result<(String, Value)> {
    reader.count_widget()?;
    if !given.is_table() {
        return Ok((reader.text(given, "an option")?, argument(reader, given, "an option")?));
    }
    let mut entries = Entries::new(reader.lua, given, "an option")?;
    let (label, value) = (entries.take("label"), entries.take_raw("value"));
    entries.check_keys("option", &[], &["label", "value"])?;
    let label = label.or(value.clone()).ok_or_else(|| Mistake::new("an option needs a \"label\""))?;
    Ok((reader.text(&label, "label")?, argument(reader, value.as_ref().unwrap_or(&label), "value")?))
}

/// What inputs, sliders and choices share. The caller fills in the control.
fn control(reader: &mut Reader, given: &LuaValue, entries: &mut Entries) -> Result<Box<InputWidget>> {
    let name = options::text_argument(reader.lua, given, "the name of the argument that it fills")?;
    reader.count_bytes(name.len())?;
    let call = call(reader, entries)?.map(|(call, _)| call);
    call.iter().try_for_each(|call| require_open(call, &name))?;
    Ok(Box::new(InputWidget {
        name,
        label: reader.optional_text(entries, "label")?,
        control: InputControl::Choice(Vec::new()),
        value: entries
            .take_raw("value")
            .map(|it| argument(reader, &it, "value"))
            .transpose()?
            .unwrap_or_default(),
        call,
    }))
}

pub(super) fn slot(reader: &mut Reader, given: &LuaValue, entries: &mut Entries) -> Result<WidgetKind> {
    let holds = if given.is_boolean() { Value::Nil } else { argument(reader, given, "slot")? };
    let label = match (reader.optional_text(entries, "label")?, &holds) {
        (Some(label), _) => label,
        (None, Value::Entity(id)) => {
            translatable(&reader.context.read(|state| state.read_label(*id))?.unwrap_or_default())
        }
        (None, Value::Nil) => tr!("Empty").to_owned(),
        (None, _) => reader.text(given, "a slot with no \"label\"")?,
    };
    let mut on_drop = call(reader, entries)?.map(|(call, _)| call);
    if let Some(call) = &mut on_drop {
        require_open(call, DRAGGED_ARGUMENT)?;
        call.open_args.retain(|argument| argument.name != DRAGGED_ARGUMENT);
    }
    let press = |given: LuaValue| {
        let mut entries = Entries::new(reader.lua, &given, "press")?;
        let call = call(reader, &mut entries)?;
        entries.check_keys("press", &[], &["entity", "verb", "args"])?;
        call.map(|(call, _)| call).ok_or_else(|| Mistake::new("press needs a \"verb\""))
    };
    let on_press = entries.take("press").map(press).transpose()?;
    let group = entries.name("group")?;
    reader.count_bytes(group.as_ref().map_or(0, String::len))?;
    Ok(WidgetKind::Slot(Box::new(Slot { holds, label, group, on_drop, on_press })))
}

/// A value that a client will send back. It is made plain, since a client may send no message.
fn argument(reader: &mut Reader, given: &LuaValue, what: &str) -> Result<Value> {
    let mut value = options::data(reader.lua, given, what)?;
    make_plain(&mut value);
    reader.count_bytes(table::bytes(&value))?;
    Ok(value)
}

/// Refuses a call that has no argument of this name left to fill.
fn require_open(call: &Call, name: &str) -> Result<()> {
    let open = || call.open_args.iter().map(|argument| argument.name.as_str());
    if open().any(|known| known == name) {
        Ok(())
    } else if call.args.iter().any(|(given, _)| given == name) {
        Err(Mistake::new(format!("\"{name}\" comes from the player, so it cannot be in args")))
    } else {
        Err(Mistake::new(format!("{} has no argument \"{name}\"{}", call.verb, did_you_mean(name, open()))))
    }
}

/// Reads `verb`, `entity` and `args`, and also gives the verb's label. Without a verb the others mean nothing, so
/// that `verb = condition and "name"` works.
fn call(reader: &mut Reader, entries: &mut Entries) -> Result<Option<(Call, String)>> {
    let (name, entity, args) = (entries.name("verb")?, entries.entity()?, entries.take("args"));
    let Some(name) = name else { return Ok(None) };
    let subject = reader.subject;
    if name == built_in::CLOSE {
        let args = vec![("screen".to_owned(), subject.screen.into())];
        let call = Call { target: subject.owner, verb: name, args, open_args: Vec::new() };
        return Ok(Some((call, tr!("Close").to_owned())));
    }
    let args = args.map(|args| argument(reader, &args, "args")).transpose()?.unwrap_or_default();
    let args = options::named(args, "args")?;
    let (call, label) = reader.context.read(|state| {
        let (target, verb) = find_verb(state, subject, entity, &name)?;
        let known = || verb.args.iter().map(|argument| argument.name.as_str());
        if let Some((unknown, _)) = args.iter().find(|(given, _)| !known().any(|it| it == given)) {
            let hint = did_you_mean(unknown, known());
            return Err(RuleError(format!("{name} has no argument \"{unknown}\"{hint}")));
        }
        let open = verb.args.iter().filter(|argument| !args.iter().any(|(given, _)| *given == argument.name));
        let open_args = open.cloned().collect();
        Ok((Call { target, verb: name, args, open_args }, verb.label.clone()))
    })?;
    let choices = call.open_args.iter().flat_map(|argument| &argument.one_of);
    reader.count_bytes(call.open_args.len() * ARGUMENT_BYTES + choices.map(table::bytes).sum::<usize>())?;
    Ok(Some((call, label)))
}

/// With no entity, the verb is that of the first among the screen's arguments that has it, or else its owner's.
fn find_verb<'a>(
    state: &'a State,
    subject: &Subject,
    entity: Option<EntityId>,
    name: &str,
) -> std::result::Result<(EntityId, &'a Verb), RuleError> {
    let arguments = subject.args.iter().filter_map(|arg| match arg {
        Value::Entity(id) if entity.is_none() => Some(*id),
        _ => None,
    });
    let candidates = arguments.chain([entity.unwrap_or(subject.owner)]);
    let verbs = |id| {
        let entity_type =
            state.entities.get(id).and_then(|it| state.schema().catalog.types.get(&it.entity_type));
        entity_type.map_or(&[][..], |entity_type| &entity_type.verbs)
    };
    state.reads.note_all(entity.map(Read::Entity));
    let all = candidates.clone().flat_map(|id| verbs(id).iter().map(move |verb| (id, verb)));
    if let Some(found) = all.clone().find(|(_, verb)| verb.name == name) {
        return Ok(found);
    }
    candidates.clone().try_for_each(|id| state.entities.require(id).map(drop))?;
    let hint = did_you_mean(name, all.map(|(_, verb)| &*verb.name));
    let owners = Vec::from_iter(candidates.map(|id| state.entities.describe(id)));
    Err(RuleError(format!("{} has no verb \"{name}\"{hint}", owners.join(" or "))))
}
