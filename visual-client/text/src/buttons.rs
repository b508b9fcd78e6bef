//! Reads a typed line against the buttons of the open panel.
//!
//! A line is a button's label or its verb, and then the name of its row and the arguments that it leaves open, in
//! either order, such as `buy chair at 3 0 4`. The row need not be named if only one has such a button.

use dee_model::interface::PlayerRefusal;
use dee_model::interface::{Button, Panel, Row};
use dee_model::tr;
use dee_model::value::Value;

use crate::arguments::{arguments, usage_error};
use crate::phrase::Phrase;
use crate::thing::{Action, Thing, forms};

/// Each button with its row, in the order that they are numbered.
pub(crate) fn numbered(panel: &Panel) -> impl Iterator<Item = (&Row, &Button)> {
    panel.rows.iter().flat_map(|row| row.buttons.iter().map(move |button| (row, button)))
}

/// Presses a button, with the words after `command` for the arguments that it leaves open.
pub(crate) fn press(
    things: &[Thing],
    button: &Button,
    command: &str,
    rest: &Phrase,
) -> Result<Action, PlayerRefusal> {
    let args = arguments(things, &button.verb, &button.args, rest)
        .ok_or_else(|| usage_error(things, command, &button.verb, &button.args))?;
    Ok(Action { target: button.target, verb: button.verb.clone(), args })
}

/// The button that a line means, after how many of its words are the verb. Nothing if no button has that verb.
pub(crate) fn read(
    things: &[Thing],
    panel: &Panel,
    line: &Phrase,
) -> Option<Result<(usize, Action), PlayerRefusal>> {
    let mut parses = Vec::new();
    for (row, button) in numbered(panel) {
        let label = Phrase::new(&button.label);
        let forms = forms(&button.verb).into_iter().chain([label.before_filler(), label]);
        for length in forms.filter_map(|form| line.begins_with(&form)) {
            let (match_score, action) = read_rest(things, row, button, &line.after(length));
            parses.push((
                (match_score > 0, action.is_ok(), length, match_score),
                (&row.text, &button.label),
                action,
            ));
        }
    }
    parses.sort_by_key(|(rank, ..)| std::cmp::Reverse(*rank));
    let (rank @ (is_named, is_whole, length, _), name, action) = parses.first()?.clone();
    let is_ambiguous = parses.iter().any(|(its_rank, its_name, _)| *its_rank == rank && *its_name != name);
    Some(match is_ambiguous {
        true if is_named || is_whole => Err(tr!("Which one? Type more of its name, or its number.").into()),
        true => Err(tr!("Name one that is in the list, or type its number.").into()),
        false => action.map(|action| (length, action)),
    })
}

/// Reads what follows a button's verb: how well it names the row, and the action.
fn read_rest(
    things: &[Thing],
    row: &Row,
    button: &Button,
    rest: &Phrase,
) -> (u8, Result<Action, PlayerRefusal>) {
    let command = format!("{} {}", button.label, row.text).to_lowercase();
    let target = things.iter().find(|thing| thing.seen.entity == button.target && !thing.is_self);
    let shortened = target.and_then(|target| rest.before_ending(|name| target.match_score(name) > 0));
    let splits = [Some(rest), shortened.as_ref()].into_iter().flatten().flat_map(Phrase::splits);
    let named =
        splits.map(|(name, others)| (match_score(things, row, button, &name), others)).filter(|it| it.0 > 0);
    let parses = named.map(|(match_score, others)| (match_score, press(things, button, &command, &others)));
    let best = parses.max_by_key(|(match_score, action)| (action.is_ok(), *match_score));
    best.unwrap_or_else(|| (0, press(things, button, &command, rest)))
}

/// A row answers to its text, and to what its button is about.
fn match_score(things: &[Thing], row: &Row, button: &Button, name: &Phrase) -> u8 {
    let name = name.words();
    let of_thing = |id| things.iter().find(|it| it.seen.entity == id).map_or(0, |it| it.match_score(&name));
    let of_args = button.args.iter().map(|(_, value)| match value {
        Value::Text(text) => Phrase::of_name(text).match_score(&name),
        Value::Entity(id) => of_thing(*id),
        _ => 0,
    });
    of_args.fold(Phrase::new(&row.text).match_score(&name), u8::max)
}
