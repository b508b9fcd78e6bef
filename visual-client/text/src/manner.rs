//! The endings that say how a verb is used, as in `shoot at deer for 2 seconds`.

use std::time::Duration;

use dee_brain::Aim;
use dee_model::interface::{PlayerRefusal, Verb};

use crate::movement::{aim_named, timed};
use crate::phrase::Phrase;
use crate::thing::{Action, Thing};

/// The most words that say what a verb is aimed at.
const MAX_AIM_WORDS: usize = 8;

#[derive(Clone, Copy, Default)]
pub(crate) struct Manner {
    pub(crate) aim: Option<Aim>,
    pub(crate) held: Option<Duration>,
}

/// `parse` reads a line that has no such endings. They count only for a verb that is aimed or held.
pub(crate) fn read(
    things: &[Thing],
    line: &Phrase,
    parse: impl Fn(&Phrase) -> Result<Vec<Action>, PlayerRefusal>,
) -> Result<(Vec<Action>, Manner), PlayerRefusal> {
    let words = line.words();
    if let Some(at) = words.iter().rposition(|word| *word == "for")
        && let Ok((actions, aim)) = read_aimed(things, &line.first(at), &parse)
        && let Some(actions) = only(actions, |verb| verb.hold)
        && let ([], held) = timed(&words[at..])?
    {
        return Ok((actions, Manner { aim, held: Some(held) }));
    }
    read_aimed(things, line, &parse).map(|(actions, aim)| (actions, Manner { aim, held: None }))
}

fn read_aimed(
    things: &[Thing],
    line: &Phrase,
    parse: &impl Fn(&Phrase) -> Result<Vec<Action>, PlayerRefusal>,
) -> Result<(Vec<Action>, Option<Aim>), PlayerRefusal> {
    let error = match parse(line) {
        Ok(actions) => return Ok((actions, None)),
        Err(error) => error,
    };
    let mut splits = (line.len().saturating_sub(MAX_AIM_WORDS).max(1)..line.len()).rev();
    let aimed = splits.find_map(|at| Some((only(parse(&line.first(at)).ok()?, |verb| verb.aim)?, at)));
    let (actions, at) = aimed.ok_or(error)?;
    Ok((actions, Some(aim_named(things, &line.after(at))?)))
}

/// Those whose verbs pass a test, if there are any.
fn only(mut actions: Vec<Action>, passes: impl Fn(&Verb) -> bool) -> Option<Vec<Action>> {
    actions.retain(|action| passes(&action.verb));
    (!actions.is_empty()).then_some(actions)
}
