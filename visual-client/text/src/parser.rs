//! Reads a typed line against the verbs of what is in sight.
//!
//! A line is a verb, by its name or its label, and then its object and its arguments in either order, such as
//! `put hat on cat`, whether `put` is the hat's verb or the cat's. The last text argument takes the rest of the line.

use std::cmp::Reverse;
use std::sync::Arc;

use dee_brain::Sighting;
use dee_model::catalog::Catalog;
use dee_model::ids::EntityId;
use dee_model::interface::{Argument, Panel, Range, ValueKind, Verb};
use dee_model::space::Vector;
use dee_model::value::Value;

use super::phrase::Phrase;
use super::{buttons, narrator};

/// How many readings of one line the server is asked about.
const READINGS_TRIED: usize = 6;

/// Something in sight or held, nearest first.
pub(super) struct Thing {
    pub(super) sighting: Sighting,
    pub(super) verbs: Arc<[Verb]>,
    pub(super) is_self: bool,
}

/// One reading of a line.
#[derive(Clone)]
pub(super) struct Deed {
    pub(super) target: EntityId,
    pub(super) verb: Verb,
    pub(super) args: Vec<(String, Value)>,
}

impl Thing {
    /// How well a name fits it: 2 if it is the whole of its label or type, 1 if it is some of their words.
    pub(super) fn fit(&self, name: &[&str]) -> u8 {
        if self.is_self && matches!(name, ["me" | "myself" | "self"])
            || name == [format!("#{}", self.sighting.entity)]
        {
            return 2;
        }
        Phrase::new(&self.sighting.label).fit(name).max(Phrase::of_name(&self.sighting.entity_type).fit(name))
    }
}

/// The thing that a name fits best and, of those, the nearest. Others come before the player's own avatar.
pub(super) fn find<'a>(things: &'a [Thing], name: &Phrase) -> Result<&'a Thing, String> {
    let name = name.trimmed();
    let words = name.words();
    let fitting = things.iter().rev().filter(|thing| thing.fit(&words) > 0);
    let best = fitting.max_by_key(|thing| (thing.sighting.notable, thing.fit(&words), !thing.is_self));
    best.ok_or_else(|| format!("You see no {}.", name.typed()))
}

/// The ways to read a line, the likeliest first. There is at least one.
pub(super) fn deeds(
    things: &[Thing],
    panel: Option<&Panel>,
    catalog: &Catalog,
    line: &Phrase,
) -> Result<Vec<Deed>, String> {
    let (mut deeds, mut complaint) = (Vec::new(), None);
    for thing in things {
        for verb in thing.verbs.iter().filter(|verb| is_within_reach(thing, verb)) {
            let by_key = is_key(verb, line).then_some(1);
            for length in forms(verb).iter().filter_map(|form| line.begins_with(form)).chain(by_key) {
                match read(things, thing, verb, &line.after(length)) {
                    Ok((fit, args)) => {
                        let deed = Deed { target: thing.sighting.entity, verb: verb.clone(), args };
                        deeds.push(((length, fit), deed));
                    }
                    Err(why) => _ = complaint.get_or_insert(why),
                }
            }
        }
    }
    deeds.sort_by_key(|(rank, _)| Reverse(*rank));
    deeds.dedup_by(|(_, a), (_, b)| a.target == b.target && a.verb.name == b.verb.name);
    deeds.truncate(READINGS_TRIED);
    // A panel stays open long after it is wanted, so it comes after what is in sight.
    match panel.and_then(|panel| buttons::read(things, panel, line)) {
        Some(Ok((length, deed))) => deeds.push(((length, 0), deed)),
        Some(Err(why)) => complaint = Some(why),
        None => {}
    }
    deeds.sort_by_key(|(rank, _)| Reverse(*rank));
    if deeds.is_empty() {
        return Err(complaint.unwrap_or_else(|| why_unanswered(things, catalog, line)));
    }
    Ok(deeds.into_iter().map(|(_, deed)| deed).collect())
}

/// The ways that a verb may be typed.
pub(super) fn forms(verb: &Verb) -> [Phrase; 3] {
    [Phrase::of_name(&verb.name), Phrase::new(&verb.label), Phrase::new(&verb.name)]
}

/// Whether a line is just the letter that one of the player's own verbs is bound to, as in "Press B".
fn is_key(verb: &Verb, line: &Phrase) -> bool {
    let is_typed = |key: &String| key.len() == 1 && key.eq_ignore_ascii_case(&line.typed());
    verb.range == Range::Own && verb.key.as_ref().is_some_and(is_typed)
}

/// Blames the object if the game has the verb, and otherwise the verb.
fn why_unanswered(things: &[Thing], catalog: &Catalog, line: &Phrase) -> String {
    let verbs = catalog.types.values().flat_map(|it| it.verbs.iter());
    let known = verbs.filter(|verb| !verb.hidden && verb.range != Range::Own).flat_map(forms);
    let length = known.filter_map(|form| line.begins_with(&form)).max();
    match length.map(|length| line.after(length).trimmed().before_filler()) {
        Some(object) if !object.is_empty() => why_not_object(things, &object),
        _ => format!("Nothing here answers to `{}`. Try `look at THING`, or `help`.", line.first(1).typed()),
    }
}

fn why_not_object(things: &[Thing], name: &Phrase) -> String {
    let unfit = |thing: &Thing| format!("You cannot do that with {}.", thing.sighting.label);
    find(things, name).map_or_else(|unseen| unseen, unfit)
}

fn is_within_reach(thing: &Thing, verb: &Verb) -> bool {
    let in_reach = match verb.range {
        Range::Own => thing.is_self,
        Range::Holder => thing.sighting.position.is_none(),
        Range::Within(_) => thing.sighting.position.is_some() && !thing.is_self,
        Range::Any => true,
    };
    in_reach && (!verb.hidden || verb.key.is_some())
}

/// Reads what follows a verb of one thing: how well it names that, and the arguments.
fn read(
    things: &[Thing],
    thing: &Thing,
    verb: &Verb,
    rest: &Phrase,
) -> Result<(u8, Vec<(String, Value)>), String> {
    let (advice, mut is_named) = (|| advice(things, &verb.name.replace('_', " "), verb, &[]), false);
    for (object, others) in rest.splits().into_iter().filter(|_| verb.range != Range::Own) {
        let fit = thing.fit(&object.words());
        if fit > 0 {
            is_named = true;
            if let Some(args) = arguments(things, verb, &[], &others) {
                return Ok((fit, args));
            }
        }
    }
    match arguments(things, verb, &[], rest) {
        _ if is_named => Err(advice()),
        Some(args) => Ok((0, args)),
        None if verb.args.is_empty() => Err(why_not_object(things, rest)),
        None => Err(advice()),
    }
}

/// Fills in the arguments that have not been given, if the words are just those.
pub(super) fn arguments(
    things: &[Thing],
    verb: &Verb,
    given: &[(String, Value)],
    words: &Phrase,
) -> Option<Vec<(String, Value)>> {
    let (wanted, mut args, mut rest) = (wanted(verb, given), given.to_vec(), words.clone());
    for (index, arg) in wanted.iter().enumerate() {
        match take(things, arg, &rest, index + 1 == wanted.len()) {
            Some((value, after)) => {
                args.push((arg.name.clone(), value));
                rest = after;
            }
            None if arg.default == Value::Nil => return None,
            None => {}
        }
    }
    rest.trimmed().is_empty().then_some(args)
}

/// The arguments that have not been given, as they are typed. Texts come last, the longest of them last of all.
fn wanted<'a>(verb: &'a Verb, given: &[(String, Value)]) -> Vec<&'a Argument> {
    let mut args = Vec::from_iter(verb.args.iter().filter(|arg| given.iter().all(|it| it.0 != arg.name)));
    args.sort_by_key(|arg| is_free_text(arg).then_some(arg.max_length.unwrap_or(usize::MAX)));
    args
}

fn is_free_text(arg: &Argument) -> bool {
    arg.kind == ValueKind::String && arg.one_of.is_empty()
}

/// Takes one argument off the front of a phrase.
fn take(things: &[Thing], arg: &Argument, phrase: &Phrase, is_last: bool) -> Option<(Value, Phrase)> {
    if is_free_text(arg) && is_last {
        return (!phrase.is_empty()).then(|| (Value::Text(phrase.typed()), Phrase::new("")));
    }
    let (phrase, lengths) = (phrase.trimmed(), (1..=phrase.trimmed().len()).rev());
    lengths
        .into_iter()
        .find_map(|words| Some((value(things, arg, &phrase.first(words))?, phrase.after(words))))
}

fn value(things: &[Thing], arg: &Argument, phrase: &Phrase) -> Option<Value> {
    let plain =
        |text: &str| text.to_lowercase().replace('_', " ").replace(|it: char| it.is_ascii_punctuation(), "");
    match (arg.kind, &phrase.words()[..]) {
        (ValueKind::String, _) if !arg.one_of.is_empty() => arg
            .one_of
            .iter()
            .find(|it| matches!(it, Value::Text(text) if plain(text) == plain(&phrase.typed())))
            .cloned(),
        (ValueKind::String, [_]) => Some(Value::Text(phrase.typed())),
        (ValueKind::Boolean, ["yes" | "true"]) => Some(Value::Boolean(true)),
        (ValueKind::Boolean, ["no" | "false"]) => Some(Value::Boolean(false)),
        (ValueKind::Integer, [word]) => word.parse().ok().map(Value::Integer),
        (ValueKind::Number, [word]) => number(word).map(Value::Number),
        (ValueKind::Vector, ["here"]) => here(things).map(Value::Vector),
        (ValueKind::Vector, _) => {
            coordinates(phrase).or_else(|| find(things, phrase).ok()?.sighting.position).map(Value::Vector)
        }
        (ValueKind::Entity, _) => find(things, phrase).ok().map(|thing| Value::Entity(thing.sighting.entity)),
        _ => None,
    }
}

fn number(word: &str) -> Option<f64> {
    word.trim_matches(',').parse::<f64>().ok().filter(|number| number.is_finite())
}

/// A position that is typed as `X Y Z` or `X,Y,Z`.
pub(super) fn coordinates(phrase: &Phrase) -> Option<Vector> {
    match phrase.words()[..] {
        [x, y, z] => Some(Vector::new(number(x)?, number(y)?, number(z)?)),
        [word] if word.matches(',').count() == 2 && !word.ends_with(',') => {
            coordinates(&Phrase::new(&word.replace(',', " ")))
        }
        _ => None,
    }
}

fn here(things: &[Thing]) -> Option<Vector> {
    things.iter().find(|it| it.is_self)?.sighting.position
}

/// A verb as it is typed, such as `buy COUNT`.
pub(super) fn usage(verb: &Verb) -> String {
    verb.name.replace('_', " ") + &blanks(&wanted(verb, &[]))
}

/// What to type, for a command that stands for a verb with some arguments given.
pub(super) fn advice(things: &[Thing], command: &str, verb: &Verb, given: &[(String, Value)]) -> String {
    let wanted = wanted(verb, given);
    let advice = format!("Type: {}{}.", command.trim(), blanks(&wanted));
    match here(things).filter(|_| wanted.iter().any(|arg| arg.kind == ValueKind::Vector)) {
        Some(here) => format!(
            "{advice} A position is X Y Z, a thing's name, or `here`, which is {}.",
            narrator::position(here)
        ),
        None => advice,
    }
}

fn blanks(args: &[&Argument]) -> String {
    String::from_iter(args.iter().map(|arg| {
        let choices = Vec::from_iter(arg.one_of.iter().map(|it| it.to_json().to_string()));
        let shown = if choices.is_empty() { arg.name.to_uppercase() } else { choices.join(" or ") };
        if arg.default == Value::Nil { format!(" {shown}") } else { format!(" [{shown}]") }
    }))
}
