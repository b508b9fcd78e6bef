//! Reads a typed line against the verbs of what is in sight.
//!
//! A line is a verb, by its name or its label, and then its object and its arguments in either order, such as
//! `put hat on cat`, whether `put` is the hat's verb or the cat's. The last text argument takes the rest of the line.

use std::cmp::Reverse;

use dee_model::catalog::Catalog;
use dee_model::interface::PlayerRefusal;
use dee_model::interface::{Panel, Range, Verb};
use dee_model::tr;
use dee_model::value::Value;

use crate::arguments::{arguments, usage_error};
use crate::buttons;
use crate::phrase::Phrase;
use crate::thing::{Action, Thing, find, forms};

/// How many parses of one line the server is asked about.
const MAX_PARSES: usize = 6;

/// The ways to parse a line, the likeliest first. There is at least one.
pub(crate) fn actions(
    things: &[Thing],
    panel: Option<&Panel>,
    catalog: &Catalog,
    line: &Phrase,
) -> Result<Vec<Action>, PlayerRefusal> {
    let (mut actions, mut error) = (Vec::new(), None);
    for thing in things {
        for verb in thing.verbs.iter().filter(|verb| is_within_reach(thing, verb)) {
            let by_key = is_key(verb, line).then_some(1);
            for length in forms(verb).iter().filter_map(|form| line.begins_with(form)).chain(by_key) {
                match read(things, thing, verb, &line.after(length)) {
                    Ok((match_score, args)) => {
                        let action = Action { target: thing.seen.entity, verb: verb.clone(), args };
                        actions.push(((length, match_score), action));
                    }
                    Err(why) => _ = error.get_or_insert(why),
                }
            }
        }
    }
    actions.sort_by_key(|(rank, _)| Reverse(*rank));
    actions.dedup_by(|(_, a), (_, b)| a.target == b.target && a.verb.name == b.verb.name);
    actions.truncate(MAX_PARSES);
    // A panel stays open long after it is wanted, so it comes after what is in sight.
    match panel.and_then(|panel| buttons::read(things, panel, line)) {
        Some(Ok((length, action))) => actions.push(((length, 0), action)),
        Some(Err(why)) => error = Some(why),
        None => {}
    }
    actions.sort_by_key(|(rank, _)| Reverse(*rank));
    if actions.is_empty() {
        return Err(error.unwrap_or_else(|| no_such_command(things, catalog, line)));
    }
    Ok(actions.into_iter().map(|(_, action)| action).collect())
}

/// Whether a line is just the letter that one of the player's own verbs is bound to, as in "Press B".
fn is_key(verb: &Verb, line: &Phrase) -> bool {
    let is_typed = |key: &String| key.len() == 1 && key.eq_ignore_ascii_case(&line.typed());
    verb.range == Range::Own && verb.key.as_ref().is_some_and(is_typed)
}

/// Blames the object if the game has the verb, and otherwise the verb.
fn no_such_command(things: &[Thing], catalog: &Catalog, line: &Phrase) -> PlayerRefusal {
    let verbs = catalog.types.values().flat_map(|it| it.verbs.iter());
    let known = verbs.filter(|verb| !verb.hidden && verb.range != Range::Own).flat_map(forms);
    let length = known.filter_map(|form| line.begins_with(&form)).max();
    match length.map(|length| line.after(length).trimmed().before_filler()) {
        Some(object) if !object.is_empty() => why_not_object(things, &object),
        _ => tr!(
            "Nothing here answers to `{word}`. Try `look at THING`, or `help`.",
            word = line.first(1).typed()
        )
        .into(),
    }
}

fn why_not_object(things: &[Thing], name: &Phrase) -> PlayerRefusal {
    let unfit = |thing: &Thing| tr!("You cannot do that with {thing}.", thing = thing.seen.label).into();
    find(things, name).map_or_else(|unseen| unseen, unfit)
}

fn is_within_reach(thing: &Thing, verb: &Verb) -> bool {
    let in_reach = match verb.range {
        Range::Own => thing.is_self,
        Range::Holder => thing.seen.position.is_none(),
        Range::Within(_) => thing.seen.position.is_some() && !thing.is_self,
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
) -> Result<(u8, Vec<(String, Value)>), PlayerRefusal> {
    let (usage_error, mut is_named) =
        (|| usage_error(things, &verb.name.replace('_', " "), verb, &[]), false);
    for (object, others) in rest.splits().into_iter().filter(|_| verb.range != Range::Own) {
        let match_score = thing.match_score(&object.words());
        if match_score > 0 {
            is_named = true;
            if let Some(args) = arguments(things, verb, &[], &others) {
                return Ok((match_score, args));
            }
        }
    }
    match arguments(things, verb, &[], rest) {
        _ if is_named => Err(usage_error()),
        Some(args) => Ok((0, args)),
        None if verb.args.is_empty() => Err(why_not_object(things, rest)),
        None => Err(usage_error()),
    }
}
