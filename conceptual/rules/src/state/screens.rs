//! What the rules have put on one player's screen: a dialogue, and a panel.

use std::rc::Rc;

use dee_model::ids::EntityId;
use dee_model::interface::Dialog;
use dee_model::value::Value;
use serde::{Deserialize, Serialize};

use super::ledger::Entry;
use super::{Callback, State};

/// An avatar's latest dialogue. It is kept once closed, for its number.
#[derive(Serialize, Deserialize)]
pub(crate) struct Question {
    number: u64,
    open: Option<Asked>,
}

impl Entry for Question {}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Asked {
    pub(crate) title: Option<String>,
    pub(crate) text: String,
    pub(crate) choices: Vec<String>,
    /// The entity and the method that take the answer.
    pub(crate) listener: Option<(EntityId, Callback)>,
}

/// An avatar's panel, as the script gave it, so that its buttons follow their verbs through a reload.
#[derive(Serialize, Deserialize)]
pub(crate) struct Shown(pub(crate) Value);

impl Entry for Shown {}

impl State {
    /// Opens a dialogue in place of any other or, given nothing, closes the open one.
    pub(crate) fn ask(&mut self, avatar: EntityId, open: Option<Asked>) {
        let last = self.entry_of::<Question>(avatar).map_or(0, |question| question.number);
        if open.is_some() || self.asked(avatar).is_some() {
            self.enter((avatar.0, 0), Some(Question { number: last + u64::from(open.is_some()), open }));
        }
    }

    /// Each avatar whose open dialogue has a listener, with that entity and its method.
    pub(crate) fn listeners(&self) -> impl Iterator<Item = (EntityId, &(EntityId, Callback))> {
        let questions = self.ledger::<Question>().iter();
        questions
            .filter_map(|((avatar, _), it)| Some((EntityId(*avatar), it.open.as_ref()?.listener.as_ref()?)))
    }

    /// Has an open dialogue's answer go to another method or, given none, closes the dialogue.
    pub(crate) fn redirect_dialogue(&mut self, avatar: EntityId, method: Option<Rc<str>>) {
        let Some((number, asked)) = self.asked(avatar) else { return };
        let open = asked.listener.clone().zip(method).map(|((listener, callback), method)| Asked {
            listener: Some((listener, Callback { method, ..callback })),
            ..asked.clone()
        });
        self.enter((avatar.0, 0), Some(Question { number, open }));
    }

    /// The open dialogue, and its number.
    pub(crate) fn asked(&self, avatar: EntityId) -> Option<(u64, &Asked)> {
        let question = self.entry_of::<Question>(avatar)?;
        Some((question.number, question.open.as_ref()?))
    }

    /// The entities that the buttons of an avatar's open panel name.
    pub(crate) fn offered_to(&self, avatar: EntityId) -> Vec<EntityId> {
        let mut offered = Vec::new();
        self.entry_of(avatar).into_iter().for_each(|Shown(panel)| panel.collect_entities(&mut offered));
        offered
    }

    pub(crate) fn dialog(&self, avatar: EntityId) -> Option<Dialog> {
        let (number, Asked { title, text, choices, .. }) = self.asked(avatar)?;
        Some(Dialog { number, title: title.clone(), text: text.clone(), choices: choices.clone() })
    }
}
