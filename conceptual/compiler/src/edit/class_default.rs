//! Changes a field's default, in the class's Lua or in the `[defaults]` of `game.toml`.

use dee_model::value::{Key, Value};
use toml::de::DeTable;

use crate::content::Class;
use crate::folder::Folder;
use crate::source::kinds::SETTINGS_FILE;
use crate::tree::outline::Outline;

/// The game with one more of its `[defaults]` set; nothing for a value that TOML cannot hold, which no tune has.
pub fn with_setting(folder: &Folder, class: &str, field: &str, value: &Value) -> Option<Folder> {
    let (text, value) = (folder.source().text(SETTINGS_FILE).ok()?, to_toml(value)?);
    let mut wanted: toml::Table = text.parse().ok()?;
    let mut table = &mut wanted;
    for key in ["defaults", class] {
        table = table.entry(key).or_insert_with(|| toml::Table::new().into()).as_table_mut()?;
    }
    table.insert(field.to_owned(), value.clone());
    // Only a file that is laid out in some unusual way is written afresh, which loses its comments.
    let edited = edited(text, class, field, &value).filter(|it| it.parse().ok().as_ref() == Some(&wanted));
    folder
        .edited([(SETTINGS_FILE.to_owned(), Some(edited.unwrap_or_else(|| wanted.to_string()).into()))])
        .ok()
}

fn edited(text: &str, class: &str, field: &str, value: &toml::Value) -> Option<String> {
    let root = DeTable::parse(text).ok()?;
    let section = root.get_ref().get("defaults").and_then(|defaults| defaults.get_ref().get(class));
    let newline = if text.contains("\r\n") { "\r\n" } else { "\n" };
    let line = format!("{} = {value}", key(field));
    let (bytes, insert) = match (section, section.and_then(|section| section.get_ref().get(field))) {
        (_, Some(old)) => (old.span(), value.to_string()),
        (Some(section), None) => {
            let start = section.span().start;
            let end = text[start..].find(['\r', '\n']).map_or(text.len(), |length| start + length);
            (end..end, format!("{newline}{line}"))
        }
        (None, None) => {
            let end = text.trim_end().len();
            (end..text.len(), format!("{newline}{newline}[defaults.{}]{newline}{line}{newline}", key(class)))
        }
    };
    Some([&text[..bytes.start], &insert, &text[bytes.end..]].concat())
}

fn key(name: &str) -> String {
    let is_bare = name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_');
    if is_bare { name.to_owned() } else { toml::Value::from(name).to_string() }
}

fn to_toml(value: &Value) -> Option<toml::Value> {
    Some(match value {
        Value::Nil | Value::Entity(_) | Value::Drift(_) => return None,
        Value::Boolean(boolean) => (*boolean).into(),
        Value::Integer(integer) => (*integer).into(),
        Value::Number(number) => (*number).into(),
        Value::Text(text) => text.as_str().into(),
        Value::Vector(vector) => vec![vector.x, vector.y, vector.z].into(),
        Value::Table(table) if table.keys().zip(1..).all(|(key, place)| *key == Key::Integer(place)) => {
            toml::Value::Array(table.values().map(to_toml).collect::<Option<_>>()?)
        }
        Value::Table(table) => {
            let entry = |(key, value): (&Key, &Value)| match key {
                Key::Text(name) => Some((name.clone(), to_toml(value)?)),
                _ => None,
            };
            toml::Value::Table(table.iter().map(entry).collect::<Option<_>>()?)
        }
    })
}

/// The file that declares a class, with this Lua as a field's default; nothing unless the declaration is written
/// out on a line of its own, since otherwise it may serve other classes too.
pub fn with_default(folder: &Folder, class: &Class, field: &str, default: &str) -> Option<String> {
    let mut source = folder.source().text(&class.origin.file).ok()?.to_owned();
    let line = source.lines().nth(class.origin.line.checked_sub(1)? as usize)?;
    let (before, after) = line.split_once("dee.class(")?;
    let is_named = after.strip_prefix(['"', '\''])?.strip_prefix(&class.name)?.starts_with(['"', '\'']);
    (is_named && !before.contains('{')).then_some(())?;
    let (bytes, text) =
        Outline::of(&source).setting(class.origin.line, &["fields", field, "default"], default)?;
    source.replace_range(bytes, &text);
    if folder.get(&class.origin.file)?.starts_with("\u{feff}".as_bytes()) {
        source.insert(0, '\u{feff}');
    }
    Some(source)
}
