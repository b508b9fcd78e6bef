//! What a test's player reads on its screens and its panel, and how it uses them.

use dee_model::interface::{Dialog, Panel};
use dee_model::locale::Language;
use dee_model::time::Time;
use dee_model::value::Value;
use dee_model::widget::{Call, FieldBinding, InputWidget, Slot, Widget, WidgetKind};
use dee_model::widget_reading::{WidgetPath, is_enabled, with_paths, words};
use dee_replica::Replica;

/// Why a client sent nothing. A test gets this as the `reason` of a refusal.
#[derive(Debug, thiserror::Error)]
pub(crate) enum ClientRefusal {
    #[error("There is no question to answer.")]
    NoDialog,
    #[error("That is not one of the choices.")]
    UnknownChoice,
    #[error("No panel is open.")]
    NoPanel,
    #[error("The panel has no button {0:?}.")]
    UnknownButton(String),
    #[error("No open screen has a button or a slot {0:?}.")]
    NotOnScreen(String),
    #[error("{0:?} is disabled.")]
    Disabled(String),
    #[error("The screen has no input {0:?}.")]
    UnknownInput(String),
    #[error("{0:?} cannot be dropped on {1:?}.")]
    CannotDrop(String, String),
}

/// Every text and button label of an open screen, by its name, or of an entity's sign. Nil if there is none.
pub(crate) fn texts(replica: &Replica, now: Time, screen: &Value) -> Value {
    let root = match screen {
        Value::Entity(id) => replica.entity(*id).and_then(|it| it.visual_state.as_ref()?.sign.as_ref()),
        Value::Text(name) => replica.personal().screens.get(name).map(|screen| &screen.root),
        _ => None,
    };
    let follow = |FieldBinding { entity, field }: &FieldBinding| {
        let mut fields = replica.fields(*entity, now).into_iter().flatten();
        fields.find(|(name, _)| name == field).map(|(_, value)| value).unwrap_or_default()
    };
    let language = &replica.personal().language;
    let read = |widget: &Widget| match &widget.kind {
        WidgetKind::Text(text, field) => Some(words(text, field.as_ref().map(follow).as_ref(), language)),
        WidgetKind::Button(label, _) => Some(words(label, None, language)),
        _ => None,
    };
    root.map(|root| Value::list(root.descendants().filter_map(read).map(Value::Text))).unwrap_or_default()
}

/// Presses the first button or slot with this label: on the panel, or else on the screens from front to back.
pub(crate) fn press(
    replica: &mut Replica,
    label: &str,
    inputs: &[(String, Value)],
) -> Result<u64, ClientRefusal> {
    let personal = replica.personal();
    let mut buttons = personal.panel.iter().flat_map(|panel| &panel.rows).flat_map(|row| &row.buttons);
    if let Some(button) = buttons.find(|button| personal.language.translate(&button.label) == label).cloned()
    {
        return Ok(replica.act(button.target, &button.verb.name, [&button.args[..], inputs].concat()));
    }
    let found = match find(replica, label, |widget| pressed(widget).is_some()) {
        Err(ClientRefusal::NotOnScreen(label)) if personal.panel.is_some() => {
            Err(ClientRefusal::UnknownButton(label))
        }
        Err(_) if personal.screens.is_empty() => Err(ClientRefusal::NoPanel),
        found => found,
    };
    let (root, path, widget) = found?;
    let entered = |_: &[u16], input: &InputWidget| {
        inputs.iter().find(|(name, _)| *name == input.name).map(|(_, value)| value.clone())
    };
    let mut call = pressed(widget).expect("it was found by that").filled(root, &path, &entered);
    // What no input has taken answers the client's prompt.
    for (name, value) in inputs {
        if call.open_args.iter().any(|argument| argument.name == *name) {
            call.args.push((name.clone(), value.clone()));
        } else if !root.descendants().any(|it| matches!(&it.kind, WidgetKind::Input(it) if it.name == *name))
        {
            return Err(ClientRefusal::UnknownInput(name.clone()));
        }
    }
    Ok(replica.act(call.target, &call.verb, call.args))
}

pub(crate) fn drag(replica: &mut Replica, from: &str, to: &str) -> Result<u64, ClientRefusal> {
    let (.., dragged) = find(replica, from, |widget| slot(widget).is_some())?;
    let (root, path, target) = find(replica, to, |widget| slot(widget).is_some())?;
    let call = slot(target).zip(slot(dragged)).and_then(|(target, dragged)| target.drop_of(dragged));
    let call = call.ok_or_else(|| ClientRefusal::CannotDrop(from.to_owned(), to.to_owned()))?;
    let call = call.filled(root, &path, &|_, _| None);
    Ok(replica.act(call.target, &call.verb, call.args))
}

fn slot(widget: &Widget) -> Option<&Slot> {
    if let WidgetKind::Slot(slot) = &widget.kind { Some(slot) } else { None }
}

fn pressed(widget: &Widget) -> Option<&Call> {
    match &widget.kind {
        WidgetKind::Button(_, call) => Some(call),
        _ => slot(widget)?.on_press.as_ref(),
    }
}

/// The first enabled widget with this label that is wanted, after its screen's root and its path there.
fn find<'a>(
    replica: &'a Replica,
    label: &str,
    is_wanted: impl Fn(&Widget) -> bool,
) -> Result<(&'a Widget, WidgetPath, &'a Widget), ClientRefusal> {
    let has_label = |widget: &Widget| match &widget.kind {
        WidgetKind::Button(own, _) => replica.personal().language.translate(own) == label,
        _ => slot(widget).is_some_and(|slot| replica.personal().language.translate(&slot.label) == label),
    };
    let mut screens = Vec::from_iter(replica.personal().screens.values());
    screens.sort_by_key(|screen| (screen.anchor.is_some(), std::cmp::Reverse(screen.order)));
    let mut refusal = ClientRefusal::NotOnScreen(label.to_owned());
    for root in screens.into_iter().map(|screen| &*screen.root) {
        for (path, widget) in with_paths(root).into_iter().filter(|(_, it)| has_label(it) && is_wanted(it)) {
            if is_enabled(root, &path) {
                return Ok((root, path, widget));
            }
            refusal = ClientRefusal::Disabled(label.to_owned());
        }
    }
    Err(refusal)
}

/// Answers the dialogue by a choice as the player reads it, or by its place. One that is not listed is still sent,
/// for the rules to refuse.
pub(crate) fn choose(replica: &mut Replica, choice: &Value) -> Result<u64, ClientRefusal> {
    let personal = replica.personal();
    let choices = &personal.dialog.as_ref().ok_or(ClientRefusal::NoDialog)?.choices;
    let choice = match choice {
        Value::Nil => None,
        Value::Text(text) => {
            Some(choices.iter().find(|it| personal.language.translate(it) == *text).unwrap_or(text).clone())
        }
        place => {
            let listed = (1..).zip(choices).find(|(number, _)| place.number() == Some(f64::from(*number)));
            Some(listed.ok_or(ClientRefusal::UnknownChoice)?.1.clone())
        }
    };
    Ok(replica.choose(choice.as_deref()))
}

/// The open dialogue, in the form of `p:dialog`.
pub(crate) fn dialog_value(replica: &Replica) -> Option<Value> {
    let Dialog { title, text, choices, .. } = replica.personal().dialog.as_ref()?;
    let read = |text: &String| Value::from(&*replica.personal().language.translate(text));
    Some(Value::record([
        ("title", title.as_ref().map(read).unwrap_or_default()),
        ("text", read(text)),
        ("choices", Value::list(choices.iter().map(read))),
    ]))
}

/// The open panel, as its player reads it.
pub(crate) fn translated_panel(replica: &Replica) -> Option<Panel> {
    let mut panel = replica.personal().panel.clone()?;
    let rows = panel.rows.iter_mut().flat_map(|row| {
        let labels = row.buttons.iter_mut().map(|button| &mut button.label);
        labels.chain(&mut row.detail).chain([&mut row.text])
    });
    for text in rows.chain(&mut panel.title).chain(&mut panel.text) {
        *text = replica.personal().language.translate(text).into_owned();
    }
    Some(panel)
}

/// Puts every `dee.text` within a field's value into a language.
pub(crate) fn expand(value: &mut Value, language: &Language) {
    match value {
        Value::Text(text) => *text = language.expand(text).into_owned(),
        Value::Table(table) => table.values_mut().for_each(|value| expand(value, language)),
        _ => {}
    }
}
