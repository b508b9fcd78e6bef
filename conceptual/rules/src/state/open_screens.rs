//! The screens that each avatar has open, with their arguments. What they look like is drawn again, and never stored.

use std::collections::BTreeSet;
use std::rc::Rc;

use dee_model::ids::EntityId;
use dee_model::value::Value;
use dee_store::RowKind;
use serde::{Deserialize, Serialize};

use super::entities::Entities;
use super::error::RuleError;
use super::sets::toggle;
use super::table::{Row, RowId, Table};
use super::undo::UndoLog;
use crate::limits::MAX_OPEN_SCREENS;

/// Keyed by the avatar, and a number that rises in the order of opening.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct OpenScreen {
    pub(crate) name: Rc<str>,
    pub(crate) args: Vec<Value>,
}

impl OpenScreen {
    fn entities(&self) -> Vec<EntityId> {
        let mut named = Vec::new();
        self.args.iter().for_each(|arg| arg.collect_entities(&mut named));
        named
    }
}

impl Row for OpenScreen {
    const KIND: RowKind = RowKind::Screen;
    /// Each entity among the arguments, with the row.
    type Index = BTreeSet<(EntityId, RowId)>;

    fn index(&self, index: &mut Self::Index, row: RowId, present: bool) {
        self.entities().into_iter().for_each(|id| toggle(index, (id, row), present));
    }
}

#[derive(Default)]
pub(crate) struct OpenScreens {
    pub(super) table: Table<OpenScreen>,
}

impl OpenScreens {
    pub(crate) fn get(&self, avatar: EntityId, number: u64) -> Option<&OpenScreen> {
        self.table.get((avatar.0, number))
    }

    /// An avatar's screens, each with its number.
    pub(crate) fn of(&self, avatar: EntityId) -> impl Iterator<Item = (u64, &OpenScreen)> {
        self.table.all_of(avatar)
    }

    pub(crate) fn number_of(&self, avatar: EntityId, name: &str) -> Option<u64> {
        self.of(avatar).find(|(_, screen)| *screen.name == *name).map(|(number, _)| number)
    }

    /// Opens a screen or, if it is open, replaces its arguments.
    pub(crate) fn open(
        &mut self,
        undo: &mut UndoLog,
        entities: &Entities,
        avatar: EntityId,
        screen: OpenScreen,
    ) -> Result<(), RuleError> {
        screen.entities().into_iter().try_for_each(|id| entities.require(id).map(drop))?;
        match self.number_of(avatar, &screen.name) {
            Some(number) if self.get(avatar, number) == Some(&screen) => {}
            Some(number) => self.table.set(undo, (avatar.0, number), Some(screen)),
            None if self.of(avatar).count() < MAX_OPEN_SCREENS => self.table.append(undo, avatar, screen),
            None => {
                let avatar = entities.describe(avatar);
                return Err(RuleError(format!(
                    "{avatar} is at the limit of {MAX_OPEN_SCREENS} open screens"
                )));
            }
        }
        Ok(())
    }

    pub(crate) fn close(&mut self, undo: &mut UndoLog, avatar: EntityId, name: &str) {
        if let Some(number) = self.number_of(avatar, name) {
            self.table.set(undo, (avatar.0, number), None);
        }
    }

    /// Closes every screen that is no longer declared.
    pub(crate) fn close_undeclared(&mut self, undo: &mut UndoLog, declared: &BTreeSet<String>) {
        let rows = self.table.between((0, 0), (u64::MAX, u64::MAX));
        let gone = rows.filter(|(_, screen)| !declared.contains(&*screen.name)).map(|(row, _)| row);
        Vec::from_iter(gone).into_iter().for_each(|row| self.table.set(undo, row, None));
    }

    /// Closes an entity's own screens, and those that have it among their arguments.
    pub(super) fn remove_all_with(&mut self, undo: &mut UndoLog, id: EntityId) {
        self.table.remove_all_of(undo, id);
        let showing = self.table.index().range((id, (0, 0))..=(id, (u64::MAX, u64::MAX)));
        Vec::from_iter(showing.map(|(_, row)| *row))
            .into_iter()
            .for_each(|row| self.table.set(undo, row, None));
    }
}
