//! What a key, a click or a button does while playing.

use dee_model::ids::EntityId;
use dee_model::interface::built_in;
use dee_model::value::Value;
use dee_replica::Replica;
use glam::Vec2;

use super::context::UiContext;
use super::game_ui::{GameUi, Modal};
use super::hotkeys;
use super::pie::Pie;
use super::prompt::Prompt;
use super::ui_action::{Page, UiAction};
use super::verb_call::VerbCall;
use crate::input::{Action, Control, KeyPress, PadButton};
use crate::settings::Settings;

pub(super) struct GameInput<'a> {
    pub(super) game_ui: &'a mut GameUi,
    pub(super) replica: &'a mut Replica,
    pub(super) settings: &'a mut Settings,
    pub(super) context: &'a UiContext<'a>,
}

impl GameInput<'_> {
    /// Handles a key or a gamepad button that no screen has taken.
    pub(super) fn handle_key(&mut self, key_press: &KeyPress) {
        let is_bound = |action: &Action| self.settings.keys.of(*action).contains(&key_press.control);
        let action = Action::ALL.into_iter().map(|(action, ..)| action).find(is_bound);
        self.dispatch(action, Some(key_press));
    }

    pub(super) fn act(&mut self, action: Action) {
        self.dispatch(Some(action), None);
    }

    fn dispatch(&mut self, action: Option<Action>, key_press: Option<&KeyPress>) {
        let UiContext { candidates, picker, .. } = *self.context;
        let key = match action {
            Some(Action::Chat) => Some(hotkeys::CHAT_KEY.to_owned()),
            _ => key_press.and_then(KeyPress::name),
        };
        let hotkeys = hotkeys::all(self.replica, candidates.targeted());
        let call = hotkeys.into_iter().find(|call| key.is_some() && call.verb.key == key);
        let is_own_menu = key_press.is_some_and(|it| it.control == Control::Pad(PadButton::Select));
        match (action, &self.game_ui.modal, call) {
            (Some(Action::Network), ..) => self.game_ui.network.toggle(),
            (Some(Action::Use), ..) if self.game_ui.is_picking() => self.press(UiAction::Submit),
            (Some(Action::Use | Action::Emotes), Some(Modal::Pie(_)), _)
            | (Some(Action::Chat), Some(Modal::History), _)
            | (Some(Action::Menu), Some(_), _) => self.game_ui.modal = None,
            (_, Some(_), _) => {}
            _ if key_press.is_some_and(KeyPress::closes) && self.replica.busy().is_some() => {
                self.press(UiAction::Cancel)
            }
            (Some(Action::Menu), ..) => self.press(UiAction::Menu(Page::Main)),
            _ if picker.is_editing() => {}
            (.., Some(call)) => self.begin(call),
            (Some(Action::Use), ..) => self.open(candidates.usable().or(self.replica.avatar()), None),
            (Some(Action::Chat), ..) => self.game_ui.modal = Some(Modal::History),
            (Some(Action::Emotes), ..) => {
                match Pie::of_emotes(self.replica, self.context.screen().size / 2.0) {
                    Some(pie) => self.game_ui.modal = Some(Modal::Pie(pie)),
                    None => self.game_ui.refuse("This game has no emotes."),
                }
            }
            _ if is_own_menu => self.open(self.replica.avatar(), None),
            _ => {}
        }
    }

    pub(super) fn click(&mut self, point: Vec2) {
        match &self.game_ui.modal {
            _ if self.context.picker.is_editing() => {}
            _ if self.game_ui.is_picking() => self.pick(point),
            None => self.open(self.context.picker.under(point, true), Some(self.context.in_units(point))),
            Some(Modal::Pie(_) | Modal::History | Modal::Holdings | Modal::Hotkeys(_)) => {
                self.game_ui.modal = None
            }
            Some(_) => {}
        }
    }

    pub(super) fn press(&mut self, press: UiAction) {
        match (press, &mut self.game_ui.modal) {
            (UiAction::Close, Some(Modal::Menu(page))) if *page != Page::Main => *page = Page::Main,
            (UiAction::Close, modal @ Some(_)) => *modal = None,
            (UiAction::Close, None) if self.replica.personal().dialog.is_some() => {
                _ = self.replica.choose(None)
            }
            (UiAction::Close, None) => self.replica.close_panel(),
            (UiAction::Submit, Some(Modal::Prompt(prompt))) if prompt.is_picking() => {
                self.context.aim.at.into_iter().for_each(|point| self.pick(point));
            }
            (UiAction::Submit, modal @ Some(_)) if matches!(&*modal, Some(Modal::Prompt(it)) if it.is_empty_chat()) =>
            {
                *modal = None;
            }
            (UiAction::Submit, Some(Modal::Prompt(prompt))) => {
                prompt.read().into_iter().for_each(|value| self.give(value));
            }
            (UiAction::Give(value), _) => self.give(value),
            (UiAction::Add(step), Some(Modal::Prompt(prompt))) => prompt.add(step),
            (UiAction::More, Some(Modal::Pie(pie))) => pie.turn_page(),
            (UiAction::Open(id), _) => self.open(Some(id), None),
            (UiAction::Use(call), _) => self.begin(*call),
            (UiAction::Explain(reason), _) => self.game_ui.refuse(&reason),
            (UiAction::Choose(choice), _) => _ = self.replica.choose(Some(&choice)),
            (UiAction::Emote(name), modal) => {
                *modal = None;
                self.replica.emote(self.context.now, &name);
            }
            (UiAction::Cancel, _) => _ = self.replica.cancel(),
            (UiAction::Holdings, modal) => *modal = Some(Modal::Holdings),
            (UiAction::Hotkeys(pointed), modal) => *modal = Some(Modal::Hotkeys(pointed)),
            (UiAction::Act(action), _) => self.act(action),
            (UiAction::Menu(page), modal) => *modal = Some(Modal::Menu(page)),
            (UiAction::Set(change), _) => change.apply(self.settings),
            (UiAction::Wardrobe, modal) => *modal = Some(Modal::Wardrobe),
            (UiAction::Wear(choice), _) => choice.wear(self.replica),
            (UiAction::Leave, _) => self.replica.quit(),
            _ => {}
        }
    }

    fn open(&mut self, target: Option<EntityId>, at: Option<Vec2>) {
        let at = at.unwrap_or(self.context.screen().size / 2.0);
        self.game_ui.modal = target.map(|target| Modal::Pie(Pie::of_entity(target, at)));
    }

    fn pick(&mut self, point: Vec2) {
        match self.context.picker.place_under(point) {
            Some(place) => self.give(Value::Vector(place)),
            None => self.game_ui.refuse("There is no ground there."),
        }
    }

    fn give(&mut self, value: Value) {
        if let Some(Modal::Prompt(prompt)) = self.game_ui.modal.take_if(|it| matches!(it, Modal::Prompt(_))) {
            self.begin(prompt.answered(value));
        }
    }

    /// Asks for the next argument or, if there is none, uses the verb.
    fn begin(&mut self, call: VerbCall) {
        self.game_ui.modal = match Prompt::next(call, self.replica) {
            Ok(prompt) => Some(Modal::Prompt(Box::new(prompt))),
            Err(call) => {
                let number = self.replica.act(call.target, &call.verb.name, call.args);
                if call.verb.name == built_in::REPORT {
                    self.game_ui.report = Some(number);
                }
                None
            }
        };
    }
}
