//! Parses a verb's arguments, and shows how to type them.

use dee_model::interface::PlayerRefusal;
use dee_model::interface::{Argument, ValueKind, Verb};
use dee_model::space::Vector;
use dee_model::tr;
use dee_model::value::Value;

use crate::phrase::Phrase;
use crate::thing::{Thing, find};

/// Fills in the arguments that have not been given, if the words are just those.
pub(crate) fn arguments(
    things: &[Thing],
    verb: &Verb,
    given: &[(String, Value)],
    words: &Phrase,
) -> Option<Vec<(String, Value)>> {
    Some([given.to_vec(), read(things, &wanted(&verb.args, given), words)?].concat())
}

/// Reads the words after a command as the arguments that a screen leaves open.
pub(crate) fn open_arguments(
    things: &[Thing],
    command: &str,
    open: &[Argument],
    words: &Phrase,
) -> Result<Vec<(String, Value)>, PlayerRefusal> {
    let wanted = wanted(open, &[]);
    read(things, &wanted, words).ok_or_else(|| what_to_type(things, command, &wanted))
}

fn read(things: &[Thing], wanted: &[&Argument], words: &Phrase) -> Option<Vec<(String, Value)>> {
    let (mut args, mut rest) = (Vec::new(), words.clone());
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
fn wanted<'a>(all: &'a [Argument], given: &[(String, Value)]) -> Vec<&'a Argument> {
    let mut args = Vec::from_iter(all.iter().filter(|arg| given.iter().all(|it| it.0 != arg.name)));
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
            coordinates(phrase).or_else(|| find(things, phrase).ok()?.seen.position).map(Value::Vector)
        }
        (ValueKind::Entity, _) => find(things, phrase).ok().map(|thing| Value::Entity(thing.seen.entity)),
        _ => None,
    }
}

fn number(word: &str) -> Option<f64> {
    word.trim_matches(',').parse::<f64>().ok().filter(|number| number.is_finite())
}

/// A position that is typed as `X Y Z` or `X,Y,Z`.
pub(crate) fn coordinates(phrase: &Phrase) -> Option<Vector> {
    match phrase.words()[..] {
        [x, y, z] => Some(Vector::new(number(x)?, number(y)?, number(z)?)),
        [word] if word.matches(',').count() == 2 && !word.ends_with(',') => {
            coordinates(&Phrase::new(&word.replace(',', " ")))
        }
        _ => None,
    }
}

fn here(things: &[Thing]) -> Option<Vector> {
    things.iter().find(|it| it.is_self)?.seen.position
}

/// A verb as it is typed, such as `buy COUNT`.
pub(crate) fn usage(verb: &Verb) -> String {
    let (aim, hold) =
        (if verb.aim { " [at THING]" } else { "" }, if verb.hold { " [for SECONDS]" } else { "" });
    format!("{}{}{aim}{hold}", verb.name.replace('_', " "), blanks(&wanted(&verb.args, &[])))
}

/// What to type, for a command that stands for a verb with some arguments given.
pub(crate) fn usage_error(
    things: &[Thing],
    command: &str,
    verb: &Verb,
    given: &[(String, Value)],
) -> PlayerRefusal {
    what_to_type(things, command, &wanted(&verb.args, given))
}

fn what_to_type(things: &[Thing], command: &str, wanted: &[&Argument]) -> PlayerRefusal {
    let usage = tr!("Type: {command}.", command = command.trim().to_owned() + &blanks(wanted));
    match here(things).filter(|_| wanted.iter().any(|arg| arg.kind == ValueKind::Vector)) {
        Some(here) => tr!(
            "{usage} A position is X Y Z, a thing's name, or `here`, which is {here}.",
            usage = usage,
            here = position(here)
        )
        .into(),
        None => usage.into(),
    }
}

fn blanks(args: &[&Argument]) -> String {
    String::from_iter(args.iter().map(|arg| {
        let choices = Vec::from_iter(arg.one_of.iter().map(|it| it.to_json().to_string()));
        let shown = if choices.is_empty() { arg.name.to_uppercase() } else { choices.join(" or ") };
        if arg.default == Value::Nil { format!(" {shown}") } else { format!(" [{shown}]") }
    }))
}

/// A position as it is typed.
pub(crate) fn position(position: Vector) -> String {
    Vec::from_iter(position.iter().map(|metres| rounded(*metres))).join(" ")
}

pub(crate) fn rounded(number: f64) -> String {
    // Adding zero takes the sign off a negative zero.
    ((number * 100.0).round() / 100.0 + 0.0).to_string()
}
