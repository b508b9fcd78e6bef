//! Reads a TOML file as a declaration.

use dee_model::value::{Key, Value};
use dee_script::Diagnostic;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use crate::source::files::Files;
use crate::tree::location::{KeyPath, SourceLocation};
use crate::tree::node::{NodeData, ValueNode};
use crate::tree::report::Report;

/// The file, or an empty table if it is not valid.
pub(crate) fn parse(folder: &Files, path: &str, report: &Report) -> ValueNode {
    let text = folder.text(path).unwrap_or_else(|mistake| {
        report.add(mistake);
        ""
    });
    let source = Source { path, line_ends: text.match_indices('\n').map(|(at, _)| at).collect() };
    let (table, errors) = DeTable::parse_recoverable(text);
    let mut last_line = 0;
    for error in &errors {
        let line = source.line_at(error.span().map_or(0, |span| span.start));
        // The parser often finds several faults in what is one mistake.
        if std::mem::replace(&mut last_line, line) != line {
            report.add(Diagnostic::new(path, line, format!("this is not valid TOML: {}", error.message())));
        }
    }
    let data = if errors.is_empty() {
        source.table(table.get_ref(), "")
    } else {
        NodeData::Table(Default::default())
    };
    ValueNode { key_path: source.key_path(0, path), data }
}

struct Source<'a> {
    path: &'a str,
    line_ends: Vec<usize>,
}

impl Source<'_> {
    fn line_at(&self, offset: usize) -> u32 {
        1 + self.line_ends.partition_point(|end| *end < offset) as u32
    }

    fn key_path(&self, offset: usize, subject: &str) -> KeyPath {
        KeyPath::new(SourceLocation { file: self.path.to_owned(), line: self.line_at(offset) }, subject)
    }

    fn table(&self, table: &DeTable<'_>, prefix: &str) -> NodeData {
        let entry = |(key, value): (&Spanned<std::borrow::Cow<'_, str>>, _)| {
            let name = key.get_ref();
            (Key::Text(name.to_string()), self.node(value, key.span().start, &format!("{prefix}{name}")))
        };
        NodeData::Table(table.iter().map(entry).collect())
    }

    fn node(&self, value: &Spanned<DeValue<'_>>, offset: usize, subject: &str) -> ValueNode {
        let data = match value.get_ref() {
            DeValue::String(text) => NodeData::Plain(Value::Text(text.to_string())),
            DeValue::Boolean(boolean) => NodeData::Plain(Value::Boolean(*boolean)),
            DeValue::Datetime(time) => NodeData::Plain(Value::Text(time.to_string())),
            DeValue::Float(float) => {
                NodeData::Plain(Value::Number(float.as_str().parse().unwrap_or(f64::NAN)))
            }
            DeValue::Integer(integer) => NodeData::Plain(
                i64::from_str_radix(integer.as_str(), integer.radix())
                    .map_or(Value::Number(f64::INFINITY), Value::Integer),
            ),
            DeValue::Table(table) => self.table(table, &format!("{subject}.")),
            DeValue::Array(items) => {
                let item = |(item, index): (&Spanned<_>, i64)| {
                    (Key::Integer(index), self.node(item, item.span().start, &format!("{subject}[{index}]")))
                };
                NodeData::Table(items.iter().zip(1..).map(item).collect())
            }
        };
        ValueNode { key_path: self.key_path(offset, subject), data }
    }
}
