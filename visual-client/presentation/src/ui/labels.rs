//! The names and values that a designer wrote, as a player reads them.

use dee_model::ids::EntityId;
use dee_model::text::{self, translatable};
use dee_model::tr;
use dee_model::value::{Key, Table, Value};
use dee_replica::Replica;

/// The most fields that a panel lists.
const MAX_FIELDS: usize = 12;
/// The longest that a value is shown.
const MAX_VALUE_CHARS: usize = 80;
/// The longest that a name or a label is shown.
pub const MAX_LABEL_CHARS: usize = 40;

/// What an entity is called. A player's name keeps its own capitals.
pub(super) fn name_of(replica: &Replica, id: EntityId) -> String {
    let label = line(&replica.label(id).unwrap_or_default(), MAX_LABEL_CHARS);
    verbatim(&if is_player(replica, id) { label } else { title(&label) })
}

/// Text that is not looked up when it is drawn, since a player typed it or it has been translated already.
pub fn verbatim(words: &str) -> String {
    if words.is_empty() { String::new() } else { text::message("{0}", None, &[("0", &words)]) }
}

/// Roughly how wide the longest line of a text is, in multiples of its size.
pub(super) fn width_ems(words: &str) -> f32 {
    let ems = |letter| match letter {
        '\u{300}'..='\u{36f}' | '\u{591}'..='\u{5c7}' | '\u{64b}'..='\u{65f}' | '\u{200b}'..='\u{200f}' => {
            0.0
        }
        '\u{1100}'..='\u{115f}' | '\u{2e80}'..='\u{faff}' | '\u{ff00}'..='\u{ff60}' | '\u{1f000}'.. => 1.0,
        'A'..='Z' | '\u{370}'..='\u{52f}' => 0.66,
        _ => 0.55,
    };
    words.lines().map(|line| line.chars().map(ems).sum()).fold(0.0, f32::max)
}

pub(super) fn is_player(replica: &Replica, id: EntityId) -> bool {
    let entity = replica.entity(id).filter(|it| it.visual_state.as_ref().is_some_and(|it| it.name.is_some()));
    entity
        .zip(replica.avatar().and_then(|own| replica.entity(own)))
        .is_some_and(|(it, own)| it.entity_type == own.entity_type)
}

/// `key_hook` as "Key hook".
pub(super) fn title(name: &str) -> String {
    let mut letters = name.chars().map(|letter| if letter == '_' { ' ' } else { letter });
    let first = letters.next().into_iter().flat_map(char::to_uppercase);
    first.chain(letters).collect()
}

/// Each field's name and value, but for references to entities, whose numbers mean nothing to a player.
pub(super) fn fields(fields: &[(String, Value)]) -> Vec<(String, String)> {
    let row =
        |(name, field): &(String, Value)| (title(name), verbatim(&line(&value(field), MAX_VALUE_CHARS)));
    let fields = Vec::from_iter(fields.iter().filter(|(_, field)| !matches!(field, Value::Entity(_))));
    let mut rows: Vec<_> = fields.iter().copied().take(MAX_FIELDS).map(row).collect();
    if fields.len() > MAX_FIELDS {
        rows.push((tr!("and {n} more", n = fields.len() - MAX_FIELDS), String::new()));
    }
    rows
}

pub(super) fn named_value(name: &str, value: &str) -> String {
    format!("{}: {value}", translatable(name))
}

/// Text that is safe to draw: no longer than this, and with no control or bidirectional override characters. One
/// with messages in it is left whole, to be made safe once it has been translated.
pub(super) fn shortened(text: &str, max_chars: usize) -> String {
    if text::has_markers(text) {
        return text.to_owned();
    }
    let turns = |letter| matches!(letter, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    let plain =
        |letter: char| if turns(letter) || (letter.is_control() && letter != '\n') { ' ' } else { letter };
    let mut letters = text.chars().map(plain);
    let kept = String::from_iter(letters.by_ref().take(max_chars));
    if letters.next().is_some() { kept + "…" } else { kept }
}

/// Text that is safe to draw, and has no line breaks, so that a player cannot forge another's line.
pub fn line(text: &str, max_chars: usize) -> String {
    shortened(text, max_chars).replace(['\n', '\u{2028}', '\u{2029}'], " ")
}

/// A value on the HUD, where a number that drifts would flicker with all its decimals.
pub(super) fn reading(field: &Value) -> String {
    match field {
        Value::Number(number) => (number.round() + 0.0).to_string(),
        field => value(field),
    }
}

pub(super) fn value(value: &Value) -> String {
    let number = |number: f64| ((number * 100.0).round() / 100.0 + 0.0).to_string();
    match value {
        Value::Nil => translatable(tr!("none")),
        Value::Boolean(yes) => translatable(if *yes { tr!("yes") } else { tr!("no") }),
        Value::Integer(integer) => integer.to_string(),
        Value::Number(float) => number(*float),
        Value::Text(text) => text.clone(),
        Value::Drift(drift) => number(drift.value),
        Value::Vector(vector) => format!("{}, {}, {}", number(vector.x), number(vector.y), number(vector.z)),
        Value::Entity(id) => format!("#{id}"),
        Value::Table(entries) if entries.is_empty() => translatable(tr!("none")),
        Value::Table(entries) => table(entries),
    }
}

/// A list is its items, a set is its keys, and anything else is both.
fn table(entries: &Table) -> String {
    let entry = |((key, item), place): ((&Key, &Value), i64)| {
        let name = match key {
            Key::Integer(index) if *index == place => return value(item),
            Key::Integer(index) => index.to_string(),
            Key::Text(name) => name.replace('_', " "),
            Key::Entity(id) => format!("#{id}"),
            Key::Boolean(boolean) => boolean.to_string(),
        };
        if *item == Value::Boolean(true) { name } else { format!("{name}: {}", value(item)) }
    };
    entries.iter().zip(1..).take(MAX_VALUE_CHARS).map(entry).collect::<Vec<_>>().join(", ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_players_line_cannot_break_turn_or_flood_the_log() {
        assert_eq!(line("Zoë\nGM: \u{202e}Привет\u{7}", 40), "Zoë GM:  Привет ");
        assert_eq!(line(&"ω".repeat(100_000), 3), "ωωω…");
    }
}
