//! Languages: the translations of a game's lines, and the choice among them for one reader.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::text;

/// The longest language tag that is accepted, as RFC 5646 advises.
const MAX_LOCALE_BYTES: usize = 35;
const RIGHT_TO_LEFT: [&str; 8] = ["ar", "ckb", "dv", "fa", "he", "ps", "ur", "yi"];

/// A language tag in its usual spelling, so that `pt_br.UTF-8` gives `pt-BR`. `None` if it is not one.
pub fn normalise(tag: &str) -> Option<String> {
    let mut parts = tag.split(['.', '@']).next().filter(|it| it.len() <= MAX_LOCALE_BYTES)?.split(['-', '_']);
    let is_language =
        |it: &&str| (2..=3).contains(&it.len()) && it.bytes().all(|it| it.is_ascii_alphabetic());
    let mut locale = parts.next().filter(is_language)?.to_ascii_lowercase();
    for part in parts {
        if part.is_empty() || !part.bytes().all(|it| it.is_ascii_alphanumeric()) {
            return None;
        }
        let capitals = match part.len() {
            2 => 2,
            4 => 1,
            _ => 0,
        };
        locale.extend(["-", &part[..capitals].to_ascii_uppercase(), &part[capitals..].to_ascii_lowercase()]);
    }
    Some(locale)
}

/// A locale and those that it falls back to, such as `pl-PL` and then `pl`. Chinese regions fall back to their script.
pub fn fallbacks(locale: &str) -> Vec<&str> {
    let shorter = locale.rmatch_indices('-').map(|(at, _)| &locale[..at]);
    let script: &[&str] = match locale {
        "zh-TW" | "zh-HK" | "zh-MO" => &["zh-Hant"],
        "zh-CN" | "zh-SG" => &["zh-Hans"],
        _ => &[],
    };
    [locale].into_iter().chain(script.iter().copied()).chain(shorter).collect()
}

/// One file of a game's `locales` folder.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Translations {
    /// What a player picks it by, in the language itself.
    pub name: String,
    pub plural: PluralRule,
    /// For each source line, its translation, or one for each plural form.
    pub lines: BTreeMap<String, Vec<String>>,
}

/// The expression of a catalogue's `Plural-Forms`, in postfix order. An empty one gives the English forms.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct PluralRule(pub Vec<PluralOp>);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum PluralOp {
    Count,
    Constant(u64),
    Not,
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    Less,
    Greater,
    AtMost,
    AtLeast,
    Equal,
    NotEqual,
    And,
    Or,
    /// C's `?:`, after its three operands.
    Choose,
}

impl PluralRule {
    /// The index of the form for this count.
    pub fn form(&self, count: u64) -> usize {
        let mut stack: Vec<u64> = Vec::new();
        for op in &self.0 {
            let mut pop = || stack.pop().unwrap_or_default();
            let result = match *op {
                PluralOp::Count => count,
                PluralOp::Constant(value) => value,
                PluralOp::Not => u64::from(pop() == 0),
                PluralOp::Choose => {
                    let (otherwise, then) = (pop(), pop());
                    if pop() == 0 { otherwise } else { then }
                }
                op => {
                    let right = pop();
                    op.combine(pop(), right)
                }
            };
            stack.push(result);
        }
        stack.pop().unwrap_or(u64::from(count != 1)) as usize
    }
}

impl PluralOp {
    fn combine(self, left: u64, right: u64) -> u64 {
        match self {
            Self::Add => left.wrapping_add(right),
            Self::Subtract => left.wrapping_sub(right),
            Self::Multiply => left.wrapping_mul(right),
            Self::Divide => left.checked_div(right).unwrap_or_default(),
            Self::Remainder => left.checked_rem(right).unwrap_or_default(),
            Self::Less => u64::from(left < right),
            Self::Greater => u64::from(left > right),
            Self::AtMost => u64::from(left <= right),
            Self::AtLeast => u64::from(left >= right),
            Self::Equal => u64::from(left == right),
            Self::NotEqual => u64::from(left != right),
            Self::And => u64::from(left != 0 && right != 0),
            Self::Or => u64::from(left != 0 || right != 0),
            Self::Count | Self::Constant(_) | Self::Not | Self::Choose => unreachable!("it is not binary"),
        }
    }
}

/// What one reader's text is translated with. The default leaves it as it was written.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Language {
    /// The locale of the first catalogue, or of the game's source if there is none.
    pub locale: String,
    /// The most specific first.
    pub catalogues: Vec<Arc<Translations>>,
}

impl Language {
    /// Translates a text that the game or the engine wrote: a whole line, or the messages within it.
    pub fn translate<'a>(&'a self, text: &'a str) -> Cow<'a, str> {
        self.line(text).map_or_else(|| self.expand(text), Cow::Borrowed)
    }

    /// Translates only the messages within a text. What a player has typed is then never taken for a line.
    pub fn expand<'a>(&self, text: &'a str) -> Cow<'a, str> {
        text::render(text, self)
    }

    pub fn is_right_to_left(&self) -> bool {
        RIGHT_TO_LEFT.contains(&self.locale.split('-').next().unwrap_or_default())
    }

    pub(crate) fn line(&self, source: &str) -> Option<&str> {
        self.find(source, |_| 0)
    }

    pub(crate) fn counted_line(&self, source: &str, count: u64) -> Option<&str> {
        self.find(source, |rule| rule.form(count))
    }

    fn find(&self, source: &str, form: impl Fn(&PluralRule) -> usize) -> Option<&str> {
        let forms = self.catalogues.iter().filter_map(|it| it.lines.get(source)?.get(form(&it.plural)));
        forms.map(String::as_str).find(|line| !line.is_empty())
    }
}

/// The languages that a game has.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Locales {
    /// The locale that the game is written in.
    pub source: String,
    /// By locale. A client is sent them without their lines, and its own [`Language`] apart.
    pub catalogues: BTreeMap<String, Arc<Translations>>,
}

impl Locales {
    /// The language for a reader of this locale.
    pub fn language(&self, locale: Option<&str>) -> Language {
        let wanted = fallbacks(locale.unwrap_or(&self.source));
        let found = Vec::from_iter(wanted.into_iter().filter_map(|it| self.catalogues.get_key_value(it)));
        Language {
            locale: found.first().map_or(&self.source, |(locale, _)| locale).clone(),
            catalogues: found.into_iter().map(|(_, catalogue)| Arc::clone(catalogue)).collect(),
        }
    }

    pub fn without_lines(&self) -> Self {
        let named =
            |it: &Translations| Arc::new(Translations { name: it.name.clone(), ..Default::default() });
        let catalogues = self.catalogues.iter().map(|(locale, it)| (locale.clone(), named(it))).collect();
        Self { source: self.source.clone(), catalogues }
    }
}
