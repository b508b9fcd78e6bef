//! What the rules have put on each player's screen: a dialogue, and a panel.

use std::rc::Rc;

use dee_model::ids::EntityId;
use dee_model::interface::Dialog;
use dee_model::value::Value;
use dee_store::RowKind;
use serde::{Deserialize, Serialize};

use super::callback::Callback;
use super::table::{Row, Table};
use super::undo::UndoLog;

/// An avatar's latest dialogue. It is kept once closed, for its number.
#[derive(Serialize, Deserialize)]
pub(super) struct DialogRow {
    number: u64,
    open: Option<OpenDialog>,
}

impl Row for DialogRow {
    const KIND: RowKind = RowKind::Dialog;
    type Index = ();
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct OpenDialog {
    pub(crate) title: Option<String>,
    pub(crate) text: String,
    pub(crate) choices: Vec<String>,
    /// The entity and the method that take the answer.
    pub(crate) listener: Option<(EntityId, Callback)>,
}

/// An avatar's panel, as the script gave it, so that its buttons follow their verbs through a reload.
#[derive(Serialize, Deserialize)]
pub(super) struct PanelRow(Value);

impl Row for PanelRow {
    const KIND: RowKind = RowKind::Panel;
    type Index = ();
}

#[derive(Default)]
pub(crate) struct Screens {
    pub(super) dialogs: Table<DialogRow>,
    pub(super) panels: Table<PanelRow>,
}

impl Screens {
    /// The open dialogue, and its number.
    pub(crate) fn open_dialog(&self, avatar: EntityId) -> Option<(u64, &OpenDialog)> {
        let row = self.dialogs.of(avatar)?;
        Some((row.number, row.open.as_ref()?))
    }

    /// The open dialogue, as a client is sent it.
    pub(crate) fn dialog(&self, avatar: EntityId) -> Option<Dialog> {
        let (number, OpenDialog { title, text, choices, .. }) = self.open_dialog(avatar)?;
        Some(Dialog { number, title: title.clone(), text: text.clone(), choices: choices.clone() })
    }

    /// Each avatar whose open dialogue has a listener, with that entity and its method.
    pub(crate) fn listeners(&self) -> impl Iterator<Item = (EntityId, &(EntityId, Callback))> {
        self.dialogs.iter().filter_map(|(avatar, row)| Some((avatar, row.open.as_ref()?.listener.as_ref()?)))
    }

    /// Opens a dialogue in place of any other or, given `None`, closes the open one.
    pub(crate) fn set_dialog(&mut self, undo: &mut UndoLog, avatar: EntityId, open: Option<OpenDialog>) {
        if open.is_some() || self.open_dialog(avatar).is_some() {
            let number = self.dialogs.of(avatar).map_or(0, |row| row.number) + u64::from(open.is_some());
            self.dialogs.set(undo, (avatar.0, 0), Some(DialogRow { number, open }));
        }
    }

    /// Has an open dialogue's answer go to another method or, given none, closes the dialogue.
    pub(crate) fn redirect_dialog(&mut self, undo: &mut UndoLog, avatar: EntityId, method: Option<Rc<str>>) {
        let Some((number, dialog)) = self.open_dialog(avatar) else { return };
        let open = dialog.listener.clone().zip(method).map(|((listener, callback), method)| OpenDialog {
            listener: Some((listener, Callback { method, ..callback })),
            ..dialog.clone()
        });
        self.dialogs.set(undo, (avatar.0, 0), Some(DialogRow { number, open }));
    }

    pub(crate) fn panel(&self, avatar: EntityId) -> Option<&Value> {
        self.panels.of(avatar).map(|row| &row.0)
    }

    pub(super) fn all_panels(&self) -> impl Iterator<Item = &Value> {
        self.panels.iter().map(|(_, row)| &row.0)
    }

    /// The entities that the buttons of an avatar's open panel name.
    pub(crate) fn panel_targets(&self, avatar: EntityId) -> Vec<EntityId> {
        let mut targets = Vec::new();
        self.panel(avatar).into_iter().for_each(|panel| panel.collect_entities(&mut targets));
        targets
    }

    pub(crate) fn set_panel(&mut self, undo: &mut UndoLog, avatar: EntityId, panel: Option<Value>) {
        self.panels.set(undo, (avatar.0, 0), panel.map(PanelRow));
    }
}
