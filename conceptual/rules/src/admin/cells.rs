//! What an edit to a sheet's cell must fit, and the tunes that keep it from having its effect.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use dee_admin_protocol::AdminError;
use dee_admin_protocol::content::CellEdit;
use dee_compiler as content;
use dee_compiler::Folder;
use dee_model::value::Value;
use dee_script::describe;

use crate::admin_errors::{invalid, invalid_source};
use crate::live::Preparation;
use crate::runtime::Vm;
use crate::state::Schema;

/// Refuses what a column of numbers or of booleans cannot hold: a value of another type, or its first blank.
pub(super) fn check(folder: &Folder, cell: &CellEdit, value: &Value) -> Result<(), AdminError> {
    let grid = content::sheet_tables(folder).into_iter().find(|(name, _)| *name == cell.sheet);
    let Some((_, grid)) = grid else { return Ok(()) };
    let place = grid.columns.iter().skip(1).position(|column| *column == cell.column.to_lowercase());
    let Some(place) = place else { return Ok(()) };
    let column = Vec::from_iter(grid.rows.iter().map(|row| &row[place + 1]));
    let wanted = |value: &Value| match value {
        Value::Integer(_) | Value::Number(_) => Some("a number"),
        Value::Boolean(_) => Some("true or false"),
        _ => None,
    };
    let kinds = BTreeSet::from_iter(column.iter().filter(|it| ***it != Value::Nil).map(|it| wanted(it)));
    let [Some(kind)] = Vec::from_iter(kinds)[..] else { return Ok(()) };
    let name = format!("{}.{}.{}", cell.sheet, cell.row, cell.column);
    match value {
        Value::Nil if column.contains(&&Value::Nil) => Ok(()),
        Value::Nil => Err(invalid(format!("{name} needs {kind}; its column has no blanks"))),
        value if wanted(value) == Some(kind) => Ok(()),
        value => Err(invalid(format!("{name} needs {kind}, not {}", describe(value)))),
    }
}

/// The game as it would be with another value in this cell, if any that is tried loads.
///
/// Any Lua can make a default of a cell, so comparing with this is the only way to tell which defaults come from it.
pub(super) fn with_another_value(
    folder: &Folder,
    (cell, value): (&CellEdit, &Value),
    preparation: &mut Preparation,
) -> Result<Option<Rc<Vm>>, AdminError> {
    let vary = |other: Value| {
        let (path, text) =
            content::with_cell(folder, &cell.sheet, &cell.row, &cell.column, &other).ok()??;
        folder.edited([(path, Some(text.into()))]).ok()
    };
    for varied in nearby_values(value).into_iter().filter_map(vary) {
        match preparation.load_aside(&varied) {
            Ok(vm) => return Ok(Some(vm)),
            // It has yet to load, and the edit is tried again once it has.
            Err(mistakes) if mistakes.is_empty() => return Err(invalid_source(mistakes)),
            Err(_) => {}
        }
    }
    Ok(None)
}

/// Names each tune that takes the place of a default which differs in the `other` game.
pub(super) fn overriding_tunes(
    other: &Vm,
    schema: &Schema,
    tunes: &BTreeMap<String, (Value, Value)>,
) -> Vec<String> {
    let mut overriding = BTreeMap::new();
    for blueprint in schema.types.iter().flatten() {
        let declared = &blueprint.declared;
        let Some((class, other)) = declared.class.as_ref().zip(other.content.types.get(&declared.name))
        else {
            continue;
        };
        for ((slot, default), other) in blueprint.slots.iter().zip(&declared.defaults).zip(&other.defaults) {
            if slot.default != *default && other != default {
                let mut names = class.lineage.iter().map(|class| format!("{class}.{}", slot.name));
                overriding.extend(names.find_map(|name| tunes.get_key_value(&name)));
            }
        }
    }
    let sentence = |(name, (tuned, declared)): (&String, &(Value, Value))| {
        let (tuned, declared) = (describe(tuned), describe(declared));
        format!("the tune of {name} to {tuned} overrides this cell; tune it to {declared} to end that")
    };
    overriding.into_iter().map(sentence).collect()
}

/// Values like this one, of which a game is likely to accept at least one.
fn nearby_values(value: &Value) -> Vec<Value> {
    match value {
        Value::Integer(whole) => [1, -1].map(|step| Value::Integer(whole.saturating_add(step))).into(),
        Value::Number(number) => [0.001, -0.001].map(|step| Value::Number(number + step)).into(),
        Value::Boolean(boolean) => vec![Value::Boolean(!boolean)],
        Value::Text(text) => vec![Value::Text(format!("{text}x")), Value::Nil],
        _ => vec![Value::Integer(1), Value::Boolean(true)],
    }
}
