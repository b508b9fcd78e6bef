//! Reads a typed line against the verbs of what is in sight.
//!
//! A line is a verb, by its name or its label, and then its object and its arguments in either order, such as
//! `put hat on cat`, whether `put` is the hat's verb or the cat's. The last text argument takes the rest of the line.

use std::sync::Arc;

use dee_brain::Sighting;
use dee_protocol::ids::EntityId;
use dee_protocol::interface::{Argument, Range, ValueKind, Verb};
use dee_protocol::space::Vector;
use dee_protocol::value::Value;

/// How many readings of one line the server is asked about.
pub(super) const READINGS_TRIED: usize = 6;
/// The most words in a thing's name.
const LONGEST_NAME: usize = 5;
const FILLERS: [&str; 13] =
    ["the", "a", "an", "my", "on", "onto", "in", "into", "with", "to", "at", "from", "for"];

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

/// Words, each as typed and in lower case.
#[derive(Clone)]
pub(super) struct Phrase(Vec<(String, String)>);

impl Phrase {
    pub(super) fn new(text: &str) -> Self {
        Self(text.split_whitespace().map(|word| (word.to_owned(), word.to_lowercase())).collect())
    }

    /// A verb's or a type's name, in which an underscore parts words.
    fn of_name(name: &str) -> Self {
        Self::new(&name.replace('_', " "))
    }

    pub(super) fn words(&self) -> Vec<&str> {
        self.0.iter().map(|(_, lower)| &**lower).collect()
    }

    pub(super) fn after(&self, words: usize) -> Self {
        Self(self.0[words.min(self.0.len())..].to_vec())
    }

    fn first(&self, words: usize) -> Self {
        Self(self.0[..words].to_vec())
    }

    fn trimmed(&self) -> Self {
        self.after(self.words().iter().take_while(|word| FILLERS.contains(word)).count())
    }

    fn typed(&self) -> String {
        Vec::from_iter(self.0.iter().map(|(typed, _)| &**typed)).join(" ")
    }
}

impl Thing {
    /// How well a name fits it: 2 if it is the whole of its label or type, 1 if it is some of their words.
    fn fit(&self, name: &[&str]) -> u8 {
        if self.is_self && matches!(name, ["me" | "myself" | "self"])
            || name == [format!("#{}", self.sighting.entity)]
        {
            return 2;
        }
        let fit = |own: Phrase| match own.trimmed().words() {
            own if own == name => 2,
            own => u8::from(!name.is_empty() && name.iter().all(|word| own.contains(word))),
        };
        fit(Phrase::new(&self.sighting.label)).max(fit(Phrase::of_name(&self.sighting.entity_type)))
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

/// Every way to read a line, the likeliest first. There is at least one.
pub(super) fn deeds(things: &[Thing], line: &Phrase) -> Result<Vec<Deed>, String> {
    let (mut deeds, mut complaint) = (Vec::new(), None);
    for thing in things {
        for verb in thing.verbs.iter().filter(|verb| is_within_reach(thing, verb)) {
            let forms = [Phrase::of_name(&verb.name), Phrase::new(&verb.label), Phrase::new(&verb.name)];
            for form in forms.iter().filter(|form| line.words().starts_with(&form.words())) {
                match read(things, thing, verb, &line.after(form.0.len())) {
                    Ok((fit, args)) => {
                        let deed = Deed { target: thing.sighting.entity, verb: verb.clone(), args };
                        deeds.push(((form.0.len(), fit), deed));
                    }
                    Err(why) => _ = complaint.get_or_insert(why),
                }
            }
        }
    }
    deeds.sort_by_key(|(rank, _)| std::cmp::Reverse(*rank));
    deeds.dedup_by(|(_, a), (_, b)| a.target == b.target && a.verb.name == b.verb.name);
    let unknown =
        || format!("Nothing here answers to `{}`. Try `look at THING`, or `help`.", line.first(1).typed());
    if deeds.is_empty() {
        return Err(complaint.unwrap_or_else(unknown));
    }
    Ok(deeds.into_iter().map(|(_, deed)| deed).collect())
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
    let (named, length) = (rest.trimmed(), rest.trimmed().0.len());
    let mut complaint = None;
    for words in (1..=length.min(LONGEST_NAME)).rev().filter(|_| verb.range != Range::Own) {
        let object_first = (named.first(words), named.after(words));
        let object_last = (named.after(length - words), named.first(length - words));
        for (object, others) in [object_first, object_last] {
            match (thing.fit(&object.words()), arguments(things, verb, Vec::new(), &others)) {
                (0, _) => {}
                (fit, Ok(args)) => return Ok((fit, args)),
                (_, Err(why)) => _ = complaint.get_or_insert(why),
            }
        }
    }
    match arguments(things, verb, Vec::new(), rest) {
        Ok(args) if complaint.is_none() => Ok((0, args)),
        Err(_) if complaint.is_none() && verb.args.is_empty() && find(things, rest).is_err() => {
            Err(format!("You see no {}.", named.typed()))
        }
        outcome => Err(complaint.or(outcome.err()).unwrap_or_default()),
    }
}

/// Fills in the arguments that have not been given. Texts come last, the longest of them last of all.
pub(super) fn arguments(
    things: &[Thing],
    verb: &Verb,
    mut given: Vec<(String, Value)>,
    words: &Phrase,
) -> Result<Vec<(String, Value)>, String> {
    let wanted = Vec::from_iter(in_order(verb).filter(|arg| given.iter().all(|(name, _)| *name != arg.name)));
    let (mut rest, advice) = (words.clone(), format!("Type: {}.", usage(verb)));
    for (index, arg) in wanted.iter().enumerate() {
        match take(things, arg, &rest, index + 1 == wanted.len()) {
            Some((value, after)) => {
                given.push((arg.name.clone(), value));
                rest = after;
            }
            None if arg.default == Value::Nil => return Err(advice),
            None => {}
        }
    }
    if rest.trimmed().0.is_empty() { Ok(given) } else { Err(advice) }
}

fn in_order(verb: &Verb) -> impl Iterator<Item = &Argument> {
    let mut args = Vec::from_iter(&verb.args);
    args.sort_by_key(|arg| is_free_text(arg).then_some(arg.max_length.unwrap_or(usize::MAX)));
    args.into_iter()
}

fn is_free_text(arg: &Argument) -> bool {
    arg.kind == ValueKind::String && arg.one_of.is_empty()
}

/// Takes one argument off the front of a phrase.
fn take(things: &[Thing], arg: &Argument, phrase: &Phrase, is_last: bool) -> Option<(Value, Phrase)> {
    if is_free_text(arg) && is_last {
        return (!phrase.0.is_empty()).then(|| (Value::Text(phrase.typed()), Phrase(Vec::new())));
    }
    let (phrase, lengths) = (phrase.trimmed(), (1..=phrase.trimmed().0.len()).rev());
    lengths
        .into_iter()
        .find_map(|words| Some((value(things, arg, &phrase.first(words))?, phrase.after(words))))
}

fn value(things: &[Thing], arg: &Argument, phrase: &Phrase) -> Option<Value> {
    let number = |word: &str| word.trim_matches(',').parse::<f64>().ok().filter(|number| number.is_finite());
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
        (ValueKind::Vector, [x, y, z]) if number(x).is_some() => {
            Some(Value::Vector(Vector::new(number(x)?, number(y)?, number(z)?)))
        }
        (ValueKind::Vector, ["here"]) => {
            things.iter().find(|it| it.is_self)?.sighting.position.map(Value::Vector)
        }
        (ValueKind::Vector, _) => find(things, phrase).ok()?.sighting.position.map(Value::Vector),
        (ValueKind::Entity, _) => find(things, phrase).ok().map(|thing| Value::Entity(thing.sighting.entity)),
        _ => None,
    }
}

/// A verb as it is typed, such as `buy COUNT`.
pub(super) fn usage(verb: &Verb) -> String {
    let args = in_order(verb).map(|arg| {
        let choices = Vec::from_iter(arg.one_of.iter().map(|it| it.to_json().to_string()));
        let shown = if choices.is_empty() { arg.name.to_uppercase() } else { choices.join(" or ") };
        if arg.default == Value::Nil { format!(" {shown}") } else { format!(" [{shown}]") }
    });
    verb.name.replace('_', " ") + &String::from_iter(args)
}
