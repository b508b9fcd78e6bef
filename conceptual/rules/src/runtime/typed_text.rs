//! Finds what a muted player has typed in what its verb has shown to others, or has kept to show later.

use std::collections::BTreeSet;

use dee_accounts::text::{fold, words};
use dee_client_protocol::message::Notice;
use dee_compiler::Verb;
use dee_model::ids::EntityId;
use dee_model::table::Edit;
use dee_model::text::plain;
use dee_model::value::{Key, Value};
use dee_store::{RowKey, RowKind};

use crate::state::{Callback, State, Step};

/// Words are compared by this many letters, so that cutting one short does not hide it.
const STEM_CHARS: usize = 5;
/// This much of the text is also looked for inside other words. Less would be found by chance.
const OPENING_CHARS: std::ops::RangeInclusive<usize> = 4..=8;

/// The free text among a verb's arguments.
pub(super) struct TypedText {
    stems: BTreeSet<String>,
    openings: Vec<String>,
}

fn stems(text: &str) -> impl Iterator<Item = String> {
    words(text).into_iter().map(|word| word.folded.chars().take(STEM_CHARS).collect())
}

fn texts<'a>(value: &'a Value, found: &mut Vec<&'a str>) {
    match value {
        Value::Text(text) => found.push(text),
        Value::Table(table) => table.iter().for_each(|entry| entry_texts(entry, found)),
        _ => {}
    }
}

fn entry_texts<'a>((key, value): (&'a Key, &'a Value), found: &mut Vec<&'a str>) {
    if let Key::Text(key) = key {
        found.push(key);
    }
    texts(value, found);
}

fn callback_texts<'a>(callback: &'a Callback, found: &mut Vec<&'a str>) {
    callback.args.iter().for_each(|value| texts(value, found));
}

impl TypedText {
    /// Nothing if every string is one that the game offers: a listed choice, or a type's, entity's or player's name.
    pub(super) fn of(state: &State, verb: &Verb, args: &Value) -> Option<Self> {
        let (Value::Table(args), mut typed) = (args, Vec::new()) else { return None };
        for (name, field) in verb.args.iter().filter(|(_, field)| field.one_of.is_none()) {
            let given = args.get(&Key::Text(name.clone())).filter(|value| **value != field.default);
            given.into_iter().for_each(|value| texts(value, &mut typed));
        }
        typed.retain(|text| {
            let is_name =
                state.schema().type_ids.contains_key(*text) || !state.entities.named(text).is_empty();
            !(is_name || state.entities.avatar_of(text).is_some() || text.trim().is_empty())
        });
        let opening = |text: &&str| {
            let opening = String::from_iter(fold(text).trim().chars().take(*OPENING_CHARS.end()));
            let is_rare = OPENING_CHARS.contains(&opening.chars().count())
                || opening.contains(|it: char| !it.is_ascii_alphanumeric());
            is_rare.then_some(opening)
        };
        // A table can hold any number of strings, and whole words are enough to find the rest.
        let openings = typed.iter().filter_map(opening).take(verb.args.len()).collect();
        (!typed.is_empty()).then(|| Self { stems: typed.iter().flat_map(|it| stems(it)).collect(), openings })
    }

    /// Whether these steps show any of it to someone other than its author, or store it.
    pub(super) fn leaks(&self, state: &State, steps: &[Step], author: EntityId) -> bool {
        let (mut found, mut slots) = (Vec::new(), BTreeSet::new());
        for step in steps {
            match step {
                Step::Wrote { entity, slot, .. } if !slots.insert((*entity, *slot)) => {}
                step => step_texts(state, step, author, &mut found),
            }
        }
        BTreeSet::from_iter(found).into_iter().map(plain).any(|text| {
            let folded = fold(&text);
            self.openings.iter().any(|it| folded.contains(it))
                || stems(&text).any(|it| self.stems.contains(&it))
        })
    }
}

fn step_texts<'a>(state: &'a State, step: &'a Step, author: EntityId, found: &mut Vec<&'a str>) {
    let field = |id, slot: usize| {
        let slot =
            state.entities.blueprint(id)?.slots.get(slot).filter(|slot| slot.field.one_of.is_none())?;
        state.entities.get(id)?.written(&slot.name)
    };
    match step {
        Step::Told(hearer, notice) if *hearer != author => {
            let (Notice::Tell(text) | Notice::Published { text, .. }) = &**notice;
            found.push(text);
        }
        Step::Wrote { entity, slot, .. } => field(*entity, *slot).into_iter().for_each(|it| texts(it, found)),
        Step::Spawned(id) => {
            let slots = state.entities.blueprint(*id).map_or(0, |blueprint| blueprint.slots.len());
            (0..slots).filter_map(|slot| field(*id, slot)).for_each(|value| texts(value, found));
            found.extend(state.entities.get(*id).and_then(|entity| entity.name.as_deref()));
        }
        Step::Edited { change, .. } => match &change.redo {
            Edit::Set(_, Value::Nil) | Edit::Remove { .. } => {}
            Edit::Set(key, value) => entry_texts((key, value), found),
            Edit::Insert { value, .. } => texts(value, found),
            Edit::Replace(table) => table.iter().for_each(|entry| entry_texts(entry, found)),
        },
        Step::Timer(number, _) => {
            state.timers.get(*number).into_iter().for_each(|timer| callback_texts(&timer.callback, found));
        }
        Step::Request(id, number, _) => {
            let callback = state.requests.get(*id, *number).and_then(|pending| pending.callback.as_ref());
            callback.into_iter().for_each(|callback| callback_texts(callback, found));
        }
        Step::Row(key, _) => row_texts(state, *key, author, found),
        _ => {}
    }
}

fn row_texts<'a>(
    state: &'a State,
    RowKey(kind, first, second): RowKey,
    author: EntityId,
    found: &mut Vec<&'a str>,
) {
    let id = EntityId(first);
    match kind {
        RowKind::Look => found.extend(state.looks.label(id)),
        RowKind::Playback => {
            found.extend(state.looks.timeline(id, second).into_iter().flat_map(|it| it.lines()))
        }
        RowKind::Panel if id != author => {
            state.screens.panel(id).into_iter().for_each(|panel| texts(panel, found))
        }
        RowKind::Screen if id != author => {
            let args = state.open_screens.get(id, second).into_iter().flat_map(|screen| &screen.args);
            args.for_each(|value| texts(value, found))
        }
        RowKind::Team => found.extend(state.teams.of(id)),
        RowKind::ServiceRequest => {
            // The service may show it to others, as a bridge to a chat room does.
            let Some(pending) = state.services.get(second) else { return };
            found.extend(pending.request.json.as_deref().into_iter().chain([&*pending.request.path]));
            pending.listener.iter().for_each(|(_, callback)| callback_texts(callback, found));
        }
        RowKind::Dialog => {
            let Some((_, dialog)) = state.screens.open_dialog(id) else { return };
            // Whichever choice is made goes back to the rules, as do the listener's arguments.
            found.extend(dialog.choices.iter().map(String::as_str));
            dialog.listener.iter().for_each(|(_, callback)| callback_texts(callback, found));
            if id != author {
                found.extend(dialog.title.as_deref().into_iter().chain([&*dialog.text]));
            }
        }
        _ => {}
    }
}
