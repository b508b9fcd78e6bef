//! Names that others may not read: a rejected one, and one that awaits approval where the rules require that.

use std::borrow::Cow;
use std::collections::BTreeSet;

use dee_client_protocol::limits::MAX_NAME_CHARS;
use dee_model::ids::EntityId;
use dee_model::value::{Key, Value};

use super::names::ALIAS_PREFIX;
use crate::state::State;
use crate::state::ledger::toggle;

#[derive(Default)]
pub(crate) struct HiddenNames {
    all: BTreeSet<String>,
    rejected: BTreeSet<String>,
}

impl HiddenNames {
    pub(crate) fn is_rejected(&self, name: &str) -> bool {
        self.rejected.contains(name)
    }

    /// The hidden names that await a decision.
    pub(crate) fn pending(&self) -> impl Iterator<Item = &String> {
        self.all.difference(&self.rejected)
    }

    pub(crate) fn set(&mut self, name: &str, is_rejected: bool, present: bool) {
        toggle(&mut self.all, name.to_owned(), present);
        toggle(&mut self.rejected, name.to_owned(), present && is_rejected);
    }
}

/// What others read in place of an avatar's name, if that is hidden.
pub(crate) fn alias(state: &State, avatar: EntityId) -> Option<String> {
    let is_hidden = state.roster().hidden.all.contains(state.account_of(avatar)?);
    is_hidden.then(|| format!("{ALIAS_PREFIX}{}", avatar.0))
}

/// The avatar that has this alias now.
pub(crate) fn aliased(state: &State, name: &str) -> Option<EntityId> {
    let avatar = EntityId(name.strip_prefix(ALIAS_PREFIX)?.parse().ok()?);
    alias(state, avatar).map(|_| avatar)
}

/// Puts aliases in place of hidden names in text that is on its way to players.
///
/// A name that only awaits approval is replaced just where it is known to be meant. Otherwise a newcomer called
/// "gold" would take that word out of the whole game.
pub(crate) struct NameMask<'a> {
    state: &'a State,
    /// The avatars that the text may be about.
    meant: &'a [EntityId],
    /// Whoever may still read their own name.
    reader: Option<EntityId>,
}

impl<'a> NameMask<'a> {
    /// Nothing if there is no name to replace.
    pub(crate) fn new(state: &'a State, meant: &'a [EntityId], reader: Option<EntityId>) -> Option<Self> {
        let hidden = &state.roster().hidden;
        let has_work = !hidden.rejected.is_empty() || !(hidden.all.is_empty() || meant.is_empty());
        (has_work && !reader.is_some_and(|reader| state.is_staff(reader))).then_some(Self {
            state,
            meant,
            reader,
        })
    }

    fn replacement(&self, name: &str) -> Option<String> {
        let avatar = self.state.player(name).filter(|avatar| Some(*avatar) != self.reader)?;
        let is_meant = self.state.roster().hidden.rejected.contains(name) || self.meant.contains(&avatar);
        alias(self.state, avatar).filter(|_| is_meant)
    }

    pub(crate) fn text<'t>(&self, text: &'t str) -> Cow<'t, str> {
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

    pub(crate) fn string(&self, text: &mut String) {
        if let Cow::Owned(masked) = self.text(text) {
            *text = masked;
        }
    }

    /// Masks a value at any depth, but for what is under these keys.
    pub(crate) fn value(&self, value: &mut Value, except: &[&str]) {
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

/// Where a name could start or end. Scripts that have no capitals often have no spaces either.
fn word_edges(text: &str) -> impl Iterator<Item = usize> {
    let joins = |it: char| it.is_lowercase() || it.is_uppercase() || it.is_numeric();
    let is_edge = move |at: &usize| !(text[..*at].ends_with(joins) && text[*at..].starts_with(joins));
    text.char_indices().map(|(at, _)| at).chain([text.len()]).filter(is_edge)
}
