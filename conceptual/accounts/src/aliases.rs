//! Replaces hidden names with aliases. A name is hidden if it is rejected, or if it must be approved first.

use std::borrow::Cow;

use dee_client_protocol::limits::MAX_NAME_CHARS;
use dee_model::ids::EntityId;
use dee_model::value::{Key, Value};

use crate::reader::{AccountReader, Avatars};

/// Puts aliases in place of hidden names in text that is on its way to players.
///
/// A name that only awaits approval is replaced just where it is known to be meant. Otherwise a newcomer called
/// "gold" would take that word out of the whole game.
pub struct NameMask<'a, A> {
    accounts: AccountReader<'a, A>,
    /// The avatars that the text may be about.
    mentioned: &'a [EntityId],
    /// A player may still read their own name.
    reader: Option<EntityId>,
}

impl<'a, A: Avatars> NameMask<'a, A> {
    /// `None` if there is no name to replace, or the reader is staff.
    pub fn new(
        accounts: AccountReader<'a, A>,
        mentioned: &'a [EntityId],
        reader: Option<EntityId>,
    ) -> Option<Self> {
        let has_work =
            accounts.has_rejected_names() || (accounts.has_hidden_names() && !mentioned.is_empty());
        (has_work && !reader.is_some_and(|reader| accounts.is_staff(reader))).then_some(Self {
            accounts,
            mentioned,
            reader,
        })
    }

    fn replacement(&self, name: &str) -> Option<String> {
        let avatar = self.accounts.avatar_of(name).filter(|avatar| Some(*avatar) != self.reader)?;
        let is_meant = self.accounts.is_name_rejected(name) || self.mentioned.contains(&avatar);
        self.accounts.alias(avatar).filter(|_| is_meant)
    }

    pub fn text<'t>(&self, text: &'t str) -> Cow<'t, str> {
        let edges = Vec::from_iter(word_edges(text));
        let (mut masked, mut done) = (String::new(), 0);
        for (place, &start) in edges.iter().enumerate() {
            let mut ends = edges[place + 1..].iter().take(MAX_NAME_CHARS).rev().filter(|_| start >= done);
            if let Some((end, alias)) =
                ends.find_map(|&end| Some((end, self.replacement(&text[start..end])?)))
            {
                masked.extend([&text[done..start], &alias]);
                done = end;
            }
        }
        if done == 0 { Cow::Borrowed(text) } else { Cow::Owned(masked + &text[done..]) }
    }

    pub fn string(&self, text: &mut String) {
        if let Cow::Owned(masked) = self.text(text) {
            *text = masked;
        }
    }

    /// Masks a value at any depth, except under these keys.
    pub fn value(&self, value: &mut Value, except: &[&str]) {
        match value {
            Value::Text(text) => self.string(text),
            Value::Table(table) => {
                let is_excepted =
                    |key: &Key| matches!(key, Key::Text(name) if except.contains(&name.as_str()));
                table
                    .iter_mut()
                    .filter(|(key, _)| !is_excepted(key))
                    .for_each(|(_, it)| self.value(it, except));
            }
            _ => {}
        }
    }
}

/// Replaces a name wherever it is not part of a longer word.
pub fn replace_name(text: &str, name: &str, replacement: &str) -> String {
    let (mut replaced, mut done) = (String::new(), 0);
    for (at, _) in
        text.match_indices(name).filter(|(at, _)| is_edge(text, *at) && is_edge(text, at + name.len()))
    {
        replaced.extend([&text[done..at], replacement]);
        done = at + name.len();
    }
    replaced + &text[done..]
}

/// Whether a name could start or end here. Scripts that have no capitals often have no spaces either.
fn is_edge(text: &str, at: usize) -> bool {
    let joins = |it: char| it.is_lowercase() || it.is_uppercase() || it.is_numeric();
    !(text[..at].ends_with(joins) && text[at..].starts_with(joins))
}

fn word_edges(text: &str) -> impl Iterator<Item = usize> {
    text.char_indices().map(|(at, _)| at).chain([text.len()]).filter(move |at| is_edge(text, *at))
}
