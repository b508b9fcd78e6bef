//! The short names that an entity may have besides its own: its team, and its player's locale.

use dee_model::ids::EntityId;
use dee_store::RowKind;
use serde::{Deserialize, Serialize};

use super::table::{Row, Table};
use super::undo::UndoLog;

#[derive(Serialize, Deserialize)]
pub(super) struct Team(String);

impl Row for Team {
    const KIND: RowKind = RowKind::Team;
    type Index = ();
}

#[derive(Default)]
pub(crate) struct Teams {
    pub(super) table: Table<Team>,
}

impl Teams {
    pub(crate) fn of(&self, id: EntityId) -> Option<&str> {
        self.table.of(id).map(|team| &*team.0)
    }

    /// Whether two entities are of one team. Those that have none are not.
    pub(crate) fn are_allies(&self, one: EntityId, other: EntityId) -> bool {
        self.of(one).is_some_and(|team| self.of(other) == Some(team))
    }

    pub(crate) fn set(&mut self, undo: &mut UndoLog, id: EntityId, team: Option<String>) {
        if self.of(id) != team.as_deref() {
            self.table.set(undo, (id.0, 0), team.map(Team));
        }
    }
}

#[derive(Serialize, Deserialize)]
pub(super) struct Locale(String);

impl Row for Locale {
    const KIND: RowKind = RowKind::Locale;
    type Index = ();
}

#[derive(Default)]
pub(crate) struct PlayerLocales {
    pub(super) table: Table<Locale>,
}

impl PlayerLocales {
    pub(crate) fn of(&self, avatar: EntityId) -> Option<&str> {
        self.table.of(avatar).map(|locale| &*locale.0)
    }

    /// Takes what a client says that its player reads, unless that is no language tag.
    pub(crate) fn set(&mut self, undo: &mut UndoLog, avatar: EntityId, tag: &str) {
        if let Some(locale) = dee_model::locale::normalise(tag).filter(|new| self.of(avatar) != Some(new)) {
            self.table.set(undo, (avatar.0, 0), Some(Locale(locale)));
        }
    }
}
