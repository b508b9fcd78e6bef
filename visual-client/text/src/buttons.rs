//! Reads a typed line against the buttons of the open panel.
//!
//! A line is a button's label or its verb, and then the name of its row and the arguments that it leaves open, in
//! either order, such as `buy chair at 3 0 4`. The row need not be named if only one has such a button.

use dee_model::interface::{Button, Panel, Row};
use dee_model::value::Value;

use super::parser::{self, Deed, Thing};
use super::phrase::Phrase;

/// Each button with its row, in the order that they are numbered.
pub(super) fn of(panel: &Panel) -> impl Iterator<Item = (&Row, &Button)> {
    panel.rows.iter().flat_map(|row| row.buttons.iter().map(move |button| (row, button)))
}

/// Presses a button, with the words after `command` for the arguments that it leaves open.
pub(super) fn press(things: &[Thing], button: &Button, command: &str, rest: &Phrase) -> Result<Deed, String> {
    let args = parser::arguments(things, &button.verb, &button.args, rest)
        .ok_or_else(|| parser::advice(things, command, &button.verb, &button.args))?;
    Ok(Deed { target: button.target, verb: button.verb.clone(), args })
}

/// The button that a line means, after how many of its words are the verb. Nothing if no button has that verb.
pub(super) fn read(things: &[Thing], panel: &Panel, line: &Phrase) -> Option<Result<(usize, Deed), String>> {
    let mut readings = Vec::new();
    for (row, button) in of(panel) {
        let label = Phrase::new(&button.label);
        let forms = parser::forms(&button.verb).into_iter().chain([label.before_filler(), label]);
        for length in forms.filter_map(|form| line.begins_with(&form)) {
            let (fit, deed) = read_rest(things, row, button, &line.after(length));
            readings.push(((fit > 0, deed.is_ok(), length, fit), (&row.text, &button.label), deed));
        }
    }
    readings.sort_by_key(|(rank, ..)| std::cmp::Reverse(*rank));
    let (rank @ (is_named, is_whole, length, _), name, deed) = readings.first()?.clone();
    let has_rival = readings.iter().any(|(its_rank, its_name, _)| *its_rank == rank && *its_name != name);
    Some(match has_rival {
        true if is_named || is_whole => Err("Which one? Type more of its name, or its number.".to_owned()),
        true => Err("Name one that is in the list, or type its number.".to_owned()),
        false => deed.map(|deed| (length, deed)),
    })
}

/// Reads what follows a button's verb: how well it names the row, and the deed.
fn read_rest(things: &[Thing], row: &Row, button: &Button, rest: &Phrase) -> (u8, Result<Deed, String>) {
    let command = format!("{} {}", button.label, row.text).to_lowercase();
    let target = things.iter().find(|thing| thing.sighting.entity == button.target && !thing.is_self);
    let shortened = target.and_then(|target| rest.before_ending(|name| target.fit(name) > 0));
    let splits = [Some(rest), shortened.as_ref()].into_iter().flatten().flat_map(Phrase::splits);
    let named = splits.map(|(name, others)| (fit(things, row, button, &name), others)).filter(|it| it.0 > 0);
    let readings = named.map(|(fit, others)| (fit, press(things, button, &command, &others)));
    let best = readings.max_by_key(|(fit, deed)| (deed.is_ok(), *fit));
    best.unwrap_or_else(|| (0, press(things, button, &command, rest)))
}

/// A row answers to its text, and to what its button is about.
fn fit(things: &[Thing], row: &Row, button: &Button, name: &Phrase) -> u8 {
    let name = name.words();
    let of_thing = |id| things.iter().find(|it| it.sighting.entity == id).map_or(0, |it| it.fit(&name));
    let of_args = button.args.iter().map(|(_, value)| match value {
        Value::Text(text) => Phrase::of_name(text).fit(&name),
        Value::Entity(id) => of_thing(*id),
        _ => 0,
    });
    of_args.fold(Phrase::new(&row.text).fit(&name), u8::max)
}
