//! What a key, a click or a button does while playing.

use dee_model::ids::EntityId;
use dee_model::interface::{AIM_ARGUMENT, Range, built_in};
use dee_model::tr;
use dee_model::value::Value;
use dee_model::widget::Call;
use dee_replica::Replica;
use glam::Vec2;

use super::context::UiContext;
use super::game_ui::{GameUi, Modal};
use super::held_keys::{Held, Source};
use super::hotkeys::{self, Effect, Hotkey, Hotkeys};
use super::pie::Pie;
use super::prompt::Prompt;
use super::ui_action::{Page, UiAction};
use super::verb_call::VerbCall;
use crate::input::{Action, Control, KeyPress, MouseButton, PadButton};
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

    /// Handles a press of the mouse on the world. What it is on counts as pointed at, and not what is merely near.
    pub(super) fn handle_mouse(&mut self, button: MouseButton, point: Vec2) {
        let UiContext { picker, aim, candidates, .. } = *self.context;
        let pointed = if aim.centred { candidates.targeted() } else { picker.under(point, false) };
        let key_press = KeyPress::of_button(Control::Mouse(button));
        if let Some(hotkey) = self.hotkeys(pointed).pressed(&key_press).filter(|it| self.can_use(it)) {
            self.use_hotkey(hotkey, Some(key_press.control));
        }
    }

    fn hotkeys(&self, pointed: Option<EntityId>) -> Hotkeys {
        Hotkeys::find(self.replica, self.context.situation, &self.game_ui.offers, pointed)
    }

    /// Modes work whenever walking does.
    fn can_use(&self, hotkey: &Hotkey) -> bool {
        let is_free =
            if hotkey.verb().is_some() { self.game_ui.modal.is_none() } else { !self.game_ui.takes_keys() };
        is_free && !self.context.picker.is_editing()
    }

    fn use_hotkey(&mut self, hotkey: &Hotkey, control: Option<Control>) {
        self.game_ui.claims.extend(control);
        let source = control.map(Source::Control);
        // On a slow renderer one frame can hold a release and the next press.
        self.let_go(|other| Some(other) == source);
        let may_drag = control == Some(Control::Mouse(MouseButton::Right)) && !self.context.aim.centred;
        match (hotkey.effect.clone(), source) {
            (Effect::Mode(mode), _) => self.game_ui.held_keys.press_mode(&mode, source),
            (Effect::Verb(call), Some(source)) if call.verb.hold => self.charge(call, source),
            (Effect::Verb(call), Some(source)) if may_drag => {
                self.game_ui.held_keys.hold(source, Held::Click(call))
            }
            (Effect::Verb(call), _) => self.begin(call),
        }
    }

    /// Has the gateway start timing a held verb.
    pub(super) fn charge(&mut self, call: VerbCall, source: Source) {
        self.let_go(|other| other == source);
        self.replica.press(call.target, &call.verb.name);
        self.game_ui.held_keys.hold(source, Held::Charge(call, self.context.now));
    }

    /// Ends the modes, and uses the verbs, whose keys have come up.
    pub(super) fn let_go(&mut self, is_released: impl Fn(Source) -> bool) {
        for held in self.game_ui.held_keys.release(is_released) {
            match held {
                Held::Mode(_) => {}
                Held::Click(_) if !self.context.input.has_right_clicked() => {}
                Held::Charge(call, _) | Held::Click(call) => {
                    // A screen that was opened meanwhile stays open.
                    let open = self.game_ui.modal.take();
                    self.begin(call);
                    self.game_ui.modal = open.or(self.game_ui.modal.take());
                }
            }
        }
    }

    fn dispatch(&mut self, action: Option<Action>, key_press: Option<&KeyPress>) {
        let UiContext { candidates, picker, .. } = *self.context;
        let (hotkeys, control) = (self.hotkeys(candidates.targeted()), key_press.map(|it| it.control));
        let cancels = key_press.is_some_and(KeyPress::closes) && self.replica.busy().is_some();
        let hotkey = match action {
            Some(Action::Chat) => hotkeys.named(hotkeys::CHAT_KEY),
            Some(Action::Menu) => None,
            _ => key_press.and_then(|it| hotkeys.pressed(it)),
        };
        match (action, &self.game_ui.modal, hotkey.filter(|it| self.can_use(it) && !cancels)) {
            (.., Some(hotkey)) => self.use_hotkey(hotkey, control),
            (None, None, _) if key_press.is_some_and(|it| it.key == "Tab") && !picker.is_editing() => {
                self.game_ui.modal = self.game_ui.screens.has_anchored_controls().then_some(Modal::Hud)
            }
            (Some(Action::Network), ..) => self.game_ui.network.toggle(),
            (Some(Action::Use), ..) if self.game_ui.is_picking() => self.press(UiAction::Submit),
            (Some(Action::Use | Action::Emotes), Some(Modal::Pie(_)), _)
            | (Some(Action::Chat), Some(Modal::History), _)
            | (Some(Action::Menu), Some(_), _) => self.game_ui.modal = None,
            (_, Some(_), _) => {}
            _ if cancels => self.press(UiAction::Cancel),
            (Some(Action::Menu), ..) => self.press(UiAction::Menu(Page::Main)),
            _ if picker.is_editing() => {}
            (Some(Action::Use), ..) => {
                self.open(candidates.usable().or(candidates.carrier()).or(self.replica.avatar()), None)
            }
            (Some(Action::Chat), ..) => self.game_ui.modal = Some(Modal::History),
            (Some(Action::Emotes), ..) => {
                match Pie::of_emotes(self.replica, self.context.screen().size / 2.0) {
                    Some(pie) => self.game_ui.modal = Some(Modal::Pie(pie)),
                    None => self.game_ui.refuse(tr!("This game has no emotes.")),
                }
            }
            _ if control == Some(Control::Pad(PadButton::Select)) => self.open(self.replica.avatar(), None),
            _ if control == Some(Control::Pad(hotkeys::LIST_BUTTON)) && hotkeys.overflows_pad() => {
                self.press(UiAction::Hotkeys(candidates.targeted()))
            }
            _ => {}
        }
    }

    pub(super) fn click(&mut self, point: Vec2) {
        let was_busy = self.game_ui.screens.cancel();
        match &self.game_ui.modal {
            _ if was_busy => {}
            _ if self.context.picker.is_editing() => {}
            _ if self.game_ui.is_picking() => self.pick(point),
            None => self.open(self.context.picker.under(point, true), Some(self.context.in_units(point))),
            Some(Modal::Pie(_) | Modal::History | Modal::Holdings | Modal::Hotkeys(_) | Modal::Hud) => {
                self.game_ui.modal = None
            }
            Some(_) => {}
        }
    }

    pub(super) fn press(&mut self, press: UiAction) {
        let GameUi { modal, screens, account, .. } = &mut *self.game_ui;
        match (press, modal) {
            (UiAction::Close, _) if screens.cancel() => {}
            (UiAction::Close, Some(Modal::Menu(page))) if *page != Page::Main => *page = Page::Main,
            (UiAction::Close, modal @ Some(_)) => *modal = None,
            (UiAction::Close, None) if self.replica.personal().dialog.is_some() => {
                _ = self.replica.choose(None)
            }
            (UiAction::Close, None) if screens.close_front(self.replica) => {}
            (UiAction::Close, None) if self.replica.personal().panel.is_some() => self.replica.close_panel(),
            (UiAction::Close, modal) => *modal = screens.heading().map(|_| Modal::Menu(Page::Main)),
            (UiAction::Field(index), Some(Modal::Menu(Page::Password))) => account.caret = index,
            (UiAction::Field(id @ 1..), modal) => {
                modal.take_if(|modal| !matches!(modal, Modal::Hud));
                screens.type_in(Some(id));
            }
            (UiAction::Submit, Some(Modal::Menu(Page::Password))) => account.submit(),
            (UiAction::Submit, None | Some(Modal::Hud)) => self.submit_input(),
            (UiAction::Provider(name), _) => account.link(name),
            (UiAction::Screen(action), _) => {
                let call = screens.press(action, self.replica);
                self.use_widget(call);
            }
            (UiAction::ReachHud, modal) => *modal = Some(Modal::Hud),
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
            (UiAction::Use(call) | UiAction::Charge(call), _) => self.begin(self.aimed_at_target(*call)),
            (UiAction::ToggleMode(name), modal) => {
                *modal = None;
                if let Some(mode) = self.context.situation.modes.iter().find(|mode| mode.name == name) {
                    self.game_ui.held_keys.press_mode(mode, None);
                }
            }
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

    /// Gives the number of the act, unless there was no call or it has yet to be completed.
    pub(super) fn use_widget(&mut self, call: Option<Call>) -> Option<u64> {
        let is_in_hud = matches!(self.game_ui.modal, Some(Modal::Hud));
        let number = self.start(VerbCall::of_widget(call?, self.replica));
        if is_in_hud && self.game_ui.modal.is_none() {
            self.game_ui.modal = Some(Modal::Hud);
        }
        number
    }

    fn submit_input(&mut self) {
        let Some(id) = self.game_ui.screens.typing() else { return };
        match self.use_widget(self.game_ui.screens.call_of(id)) {
            Some(number) => self.game_ui.screens.sent(id, number),
            None => self.game_ui.screens.type_in(None),
        }
    }

    fn open(&mut self, target: Option<EntityId>, at: Option<Vec2>) {
        let at = at.unwrap_or(self.context.screen().size / 2.0);
        self.game_ui.modal = target.map(|target| Modal::Pie(Pie::of_entity(target, at)));
    }

    fn pick(&mut self, point: Vec2) {
        match self.context.picker.place_under(point) {
            Some(place) => self.give(Value::Vector(place)),
            None => self.game_ui.refuse(tr!("There is no ground there.")),
        }
    }

    fn give(&mut self, value: Value) {
        if let Some(Modal::Prompt(prompt)) = self.game_ui.modal.take_if(|it| matches!(it, Modal::Prompt(_))) {
            self.begin(prompt.answered(value));
        }
    }

    /// A player who chooses something's aimed verb from a menu is pointing at the menu, and means that thing.
    fn aimed_at_target(&self, mut call: VerbCall) -> VerbCall {
        let (frame, carrier) = (self.context.picker.frame, self.context.situation.carrier);
        let is_other = matches!(call.verb.range, Range::Within(_)) && Some(call.target) != carrier;
        if let (true, Some(avatar), Some(target)) =
            (call.verb.aim && is_other, frame.avatar, frame.body(call.target))
        {
            let direction = (target.pose.position - avatar.pose.position).try_normalize(0.0);
            call.args.extend(direction.map(|it| (AIM_ARGUMENT.to_owned(), Value::Vector(it))));
        }
        call
    }

    fn begin(&mut self, call: VerbCall) {
        self.start(call);
    }

    /// Asks for the next argument or, if there is none, uses the verb and gives the number of that act.
    fn start(&mut self, call: VerbCall) -> Option<u64> {
        let mut sent = None;
        self.game_ui.modal = match Prompt::next(call, self.replica) {
            Ok(prompt) => Some(Modal::Prompt(Box::new(prompt))),
            Err(call) if call.verb.aim && call.args.iter().all(|(name, _)| name != AIM_ARGUMENT) => {
                self.game_ui.unaimed.push(*call);
                None
            }
            Err(call) => {
                let number = self.replica.act(call.target, &call.verb.name, call.args);
                sent = Some(number);
                if call.verb.name == built_in::REPORT {
                    self.game_ui.report = Some(number);
                }
                None
            }
        };
        sent
    }
}
