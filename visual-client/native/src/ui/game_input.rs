//! What a key, a click or a button does while playing.

use bevy::prelude::*;
use dee_model::ids::EntityId;
use dee_model::interface::built_in;
use dee_model::time::Time;
use dee_model::value::Value;
use dee_replica::Replica;

use super::game_ui::{Modal, Play};
use super::hotkeys;
use super::inputs::Stroke;
use super::pie::Pie;
use super::pointing::{Candidates, Sight};
use super::prompt::Prompt;
use super::ui_action::{Page, Press};
use super::verb_call::Call;
use crate::bindings::{Action, Control};
use crate::settings::Settings;

pub(super) struct Reaction<'a, 'w, 's> {
    pub(super) play: &'a mut Play,
    pub(super) replica: &'a mut Replica,
    pub(super) now: Time,
    pub(super) settings: &'a mut Settings,
    pub(super) sight: &'a Sight<'w, 's>,
    pub(super) candidates: &'a Candidates,
    pub(super) aim: Option<Vec2>,
    pub(super) is_editing: bool,
}

impl Reaction<'_, '_, '_> {
    /// A key or a gamepad's button that no screen has wanted.
    pub(super) fn strike(&mut self, stroke: &Stroke) {
        let is_bound = |action: &Action| self.settings.keys.of(*action).contains(&stroke.control);
        let action = Action::ALL.into_iter().map(|(action, ..)| action).find(is_bound);
        let key = if action == Some(Action::Chat) { Some("Enter".to_owned()) } else { stroke.name() };
        let hotkeys = hotkeys::all(self.replica, self.candidates.meant());
        let call = hotkeys.into_iter().find(|call| key.is_some() && call.verb.key == key);
        let is_own_menu = stroke.control == Control::Pad(GamepadButton::Select);
        match (action, &self.play.modal, call) {
            (Some(Action::Network), ..) => self.play.network.toggle(),
            (Some(Action::Use), ..) if self.play.is_picking() => self.press(Press::Submit),
            (Some(Action::Use | Action::Emotes), Some(Modal::Pie(_)), _)
            | (Some(Action::Chat), Some(Modal::History), _)
            | (Some(Action::Menu), Some(_), _) => self.play.modal = None,
            (_, Some(_), _) => {}
            _ if stroke.closes() && self.replica.busy().is_some() => self.press(Press::Cancel),
            (Some(Action::Menu), ..) => self.press(Press::Menu(Page::Main)),
            _ if self.is_editing => {}
            (.., Some(call)) => self.begin(call),
            (Some(Action::Use), ..) => self.open(self.candidates.usable().or(self.replica.avatar()), None),
            (Some(Action::Chat), ..) => self.play.modal = Some(Modal::History),
            (Some(Action::Emotes), ..) => match Pie::of_emotes(self.replica, self.sight.screen() / 2.0) {
                Some(pie) => self.play.modal = Some(Modal::Pie(pie)),
                None => self.play.refuse("This game has no emotes."),
            },
            _ if is_own_menu => self.open(self.replica.avatar(), None),
            _ => {}
        }
    }

    pub(super) fn click(&mut self, point: Vec2) {
        match &self.play.modal {
            _ if self.is_editing => {}
            _ if self.play.is_picking() => self.pick(point),
            None => self.open(self.sight.under(point, true), Some(self.sight.in_ui(point))),
            Some(Modal::Pie(_) | Modal::History | Modal::Holdings) => self.play.modal = None,
            Some(_) => {}
        }
    }

    pub(super) fn press(&mut self, press: Press) {
        match (press, &mut self.play.modal) {
            (Press::Close, Some(Modal::Menu(page))) if *page != Page::Main => *page = Page::Main,
            (Press::Close, modal @ Some(_)) => *modal = None,
            (Press::Close, None) if self.replica.personal().dialog.is_some() => _ = self.replica.choose(None),
            (Press::Close, None) => self.replica.close_panel(),
            (Press::Submit, Some(Modal::Prompt(prompt))) if prompt.is_picking() => {
                self.aim.into_iter().for_each(|point| self.pick(point));
            }
            (Press::Submit, modal @ Some(_)) if matches!(&*modal, Some(Modal::Prompt(it)) if it.is_silence()) =>
            {
                *modal = None;
            }
            (Press::Submit, Some(Modal::Prompt(prompt))) => {
                prompt.read().into_iter().for_each(|value| self.give(value));
            }
            (Press::Give(value), _) => self.give(value),
            (Press::Add(step), Some(Modal::Prompt(prompt))) => prompt.add(step),
            (Press::More, Some(Modal::Pie(pie))) => pie.turn_page(),
            (Press::Open(id), _) => self.open(Some(id), None),
            (Press::Use(call), _) => self.begin(*call),
            (Press::Explain(reason), _) => self.play.refuse(&reason),
            (Press::Choose(choice), _) => _ = self.replica.choose(Some(&choice)),
            (Press::Emote(name), modal) => {
                *modal = None;
                self.replica.emote(self.now, &name);
            }
            (Press::Cancel, _) => _ = self.replica.cancel(),
            (Press::Holdings, modal) => *modal = Some(Modal::Holdings),
            (Press::Menu(page), modal) => *modal = Some(Modal::Menu(page)),
            (Press::Set(change), _) => change.apply(self.settings),
            (Press::Wardrobe, modal) => *modal = Some(Modal::Wardrobe),
            (Press::Wear(garment), _) => garment.wear(self.replica),
            (Press::Leave, _) => self.replica.quit(),
            _ => {}
        }
    }

    fn open(&mut self, target: Option<EntityId>, at: Option<Vec2>) {
        let at = at.unwrap_or(self.sight.screen() / 2.0);
        self.play.modal = target.map(|target| Modal::Pie(Pie::of_entity(target, at)));
    }

    fn pick(&mut self, point: Vec2) {
        match self.sight.place_under(point) {
            Some(place) => self.give(Value::Vector(place)),
            None => self.play.refuse("There is no ground there."),
        }
    }

    fn give(&mut self, value: Value) {
        if let Some(Modal::Prompt(prompt)) = self.play.modal.take_if(|it| matches!(it, Modal::Prompt(_))) {
            self.begin(prompt.answered(value));
        }
    }

    /// Asks for the next argument or, if there is none, uses the verb.
    fn begin(&mut self, call: Call) {
        self.play.modal = match Prompt::next(call, self.replica) {
            Ok(prompt) => Some(Modal::Prompt(Box::new(prompt))),
            Err(call) => {
                let number = self.replica.act(call.target, &call.verb.name, call.args);
                if call.verb.name == built_in::REPORT {
                    self.play.report = Some(number);
                }
                None
            }
        };
    }
}
