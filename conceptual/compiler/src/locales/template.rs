//! A gettext template: the lines to be translated, each with the places that it comes from.

use std::fmt;

use dee_model::text;
use dee_script::Diagnostic;
use indexmap::{IndexMap, IndexSet};

use crate::locales::po::{self, quote};

/// It displays as a `.pot` file. That holds no date, so it changes only when the game does.
#[derive(Debug)]
pub struct Template {
    project: String,
    lines: IndexMap<String, Line>,
}

#[derive(Debug, Default)]
struct Line {
    plural: Option<String>,
    references: IndexSet<String>,
}

impl Template {
    pub fn new(project: &str) -> Self {
        Self { project: project.replace('\n', " "), lines: IndexMap::new() }
    }

    /// Adds a line that is found at `reference`, unless it has no letters but those of its placeholders.
    pub fn add(&mut self, source: &str, plural: Option<&str>, reference: &str) {
        let letters = |text: &str| text.chars().filter(|it| it.is_alphabetic()).count();
        let has_words = letters(source) > text::placeholders(source).map(letters).sum();
        if (has_words || plural.is_some()) && !source.is_empty() && !text::has_markers(source) {
            let line = self.lines.entry(source.to_owned()).or_default();
            line.plural = line.plural.take().or(plural.map(str::to_owned));
            line.references.insert(reference.to_owned());
        }
    }

    /// Adds the lines of a `.pot` file, as found at `reference`.
    pub fn add_template(&mut self, pot: &str, reference: &str) -> Result<(), Diagnostic> {
        for entry in po::parse(reference, pot)? {
            self.add(&entry.source, entry.plural.as_deref(), reference);
        }
        Ok(())
    }

    pub fn lines(&self) -> impl ExactSizeIterator<Item = &str> {
        self.lines.keys().map(String::as_str)
    }
}

impl fmt::Display for Template {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "msgid \"\"\nmsgstr \"\"")?;
        for field in [
            &format!("Project-Id-Version: {}", self.project),
            "Language: ",
            "MIME-Version: 1.0",
            "Content-Type: text/plain; charset=UTF-8",
            "Content-Transfer-Encoding: 8bit",
            "Plural-Forms: nplurals=INTEGER; plural=EXPRESSION;",
        ] {
            writeln!(f, "{}", quote(&format!("{field}\n")))?;
        }
        for (source, Line { plural, references }) in &self.lines {
            writeln!(f)?;
            references.iter().try_for_each(|reference| writeln!(f, "#: {reference}"))?;
            // With this flag, translators' tools check the placeholders.
            let names = text::placeholders(source).count();
            if names > 0 && source.matches(['{', '}']).count() == 2 * names && source.is_ascii() {
                writeln!(f, "#, python-brace-format")?;
            }
            writeln!(f, "msgid {}", quote(source))?;
            match plural {
                Some(plural) => {
                    writeln!(f, "msgid_plural {}\nmsgstr[0] \"\"\nmsgstr[1] \"\"", quote(plural))?
                }
                None => writeln!(f, "msgstr \"\"")?,
            }
        }
        Ok(())
    }
}
