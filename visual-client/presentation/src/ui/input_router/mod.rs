//! Sends each input to the right place: a button, a line of text, the open screen or the world.

mod dragging;

use glam::Vec2;

use super::context::UiRequest;
use super::game_input::GameInput;
use super::game_ui::GameUi;
use super::held_keys::Source;
use super::host::{Layout, UiStatus, ViewEvent};
use super::layers::Layers;
use super::lobby::Lobby;
use super::screens::ScreenAction;
use super::selection::{Selection, Waiting};
use super::text_field::TextField;
use super::ui_action::UiAction;
use super::view::{View, ViewId};
use crate::input::{Control, Device, Focus, KeyPress, MouseButton, UiInput};
use crate::settings::Settings;

const UNITS_PER_NOTCH: f32 = 48.0;

/// The screens that input is for.
pub(super) enum Receiver<'a> {
    Lobby(&'a mut dyn Lobby, &'a mut Settings),
    Game(GameInput<'a>),
}

impl Receiver<'_> {
    fn game(&self) -> Option<&GameInput<'_>> {
        if let Self::Game(game) = self { Some(game) } else { None }
    }

    fn game_is(&self, test: impl FnOnce(&GameUi) -> bool) -> bool {
        self.game().is_some_and(|game| test(game.game_ui))
    }

    fn heading(&self) -> Option<String> {
        match self {
            Self::Lobby(lobby, _) => Some(lobby.heading().to_owned()),
            Self::Game(game) => game.game_ui.heading(game.replica),
        }
    }

    fn takes_keys(&self) -> bool {
        self.game().is_none_or(|game| game.game_ui.takes_keys())
    }

    fn caret(&self) -> usize {
        match self {
            Self::Lobby(lobby, _) => lobby.caret(),
            Self::Game(game) => game.game_ui.caret(),
        }
    }

    fn field(&mut self, index: usize) -> Option<&mut TextField> {
        match self {
            Self::Lobby(lobby, _) => lobby.field(index),
            Self::Game(game) => game.game_ui.field(index),
        }
    }

    /// The field that is typed in.
    fn line(&mut self) -> Option<&mut TextField> {
        self.field(self.caret())
    }

    fn rebind(&mut self, control: Control) -> bool {
        let Self::Game(game) = self else { return false };
        game.game_ui.rebind(control, game.settings)
    }
}

pub(super) struct InputRouter<'a, 'b> {
    selection: &'a mut Selection,
    layers: &'a Layers,
    layout: &'a dyn Layout,
    status: &'a mut UiStatus,
    receiver: Receiver<'b>,
    focus: Focus,
}

impl<'a, 'b> InputRouter<'a, 'b> {
    pub(super) fn new(
        selection: &'a mut Selection,
        layers: &'a Layers,
        layout: &'a dyn Layout,
        status: &'a mut UiStatus,
        receiver: Receiver<'b>,
    ) -> Self {
        Self { selection, layers, layout, status, receiver, focus: Focus::default() }
    }

    pub(super) fn route(mut self, inputs: Vec<UiInput>) -> Focus {
        if self.receiver.game().is_some_and(|game| game.context.aim.centred) {
            self.selection.queue_event(ViewEvent::Hover { id: None });
        }
        let is_on_view =
            |input: &UiInput| matches!(input, UiInput::Mouse(_, at) if self.under(*at).is_some());
        self.focus.hovering = self.selection.hovered().is_some() || inputs.iter().any(is_on_view);
        self.focus.typing = self.receiver.takes_keys();
        self.status.scroll = None;
        inputs.into_iter().for_each(|input| self.selection.queue(Waiting::Input(input)));
        let heading = self.receiver.heading();
        while let Some(waiting) = self.selection.next_waiting() {
            match waiting {
                Waiting::Input(input) => self.take(&input),
                Waiting::Event(event) => self.take_event(event),
            }
            // The rest are for a screen that has yet to be painted.
            if self.receiver.heading() != heading {
                break;
            }
        }
        self.poll_mouse();
        if let Receiver::Game(game) = &mut self.receiver {
            let input = game.context.input;
            game.let_go(|source| match source {
                Source::Control(control) => !input.is_down(control),
                Source::View(id) => !self.selection.is_held(id),
            });
        }
        self.focus.typing |= self.receiver.takes_keys();
        // A gamepad picks a place by turning the camera.
        let is_on_pad = self.receiver.game().is_some_and(|game| game.context.device == Device::Pad);
        let steers = is_on_pad && self.receiver.game_is(GameUi::is_picking);
        self.focus.menu = (heading.is_some() || self.receiver.heading().is_some()) && !steers;
        self.focus
    }

    /// With the cursor locked, a press of the mouse is for the world wherever the cursor last was.
    fn under(&self, point: Vec2) -> Option<ViewId> {
        let is_locked = self.receiver.game().is_some_and(|game| game.context.aim.centred);
        self.layout.solid_at(point).filter(|_| !is_locked || self.status.has_screen)
    }

    /// The open screen's button that the keys or the gamepad have moved to.
    fn selected(&self) -> Option<&'a View> {
        self.layers.buttons().into_iter().find(|button| Some(button.id) == self.selection.selected())
    }

    fn take_event(&mut self, event: ViewEvent) {
        let field = |id| match self.layers.press_of(id) {
            Some(&UiAction::Field(index)) => Some(index),
            _ => None,
        };
        match event {
            ViewEvent::Press { id } if self.selection.long_pressed.take() == Some(id) => {}
            ViewEvent::Press { id } => match self.layers.press_of(id) {
                Some(&UiAction::Hold(action)) => self.selection.hold(id, Some(action)),
                Some(UiAction::Charge(call)) => {
                    self.selection.hold(id, None);
                    self.in_game(|game| game.charge(*call.clone(), Source::View(id)));
                }
                _ => self.press_view(self.layers.find(id)),
            },
            ViewEvent::Release { id } => {
                self.selection.release(|held| held == id);
                self.let_go(|grabbed| grabbed == id);
            }
            ViewEvent::Grab { id, at } => self.grab(id, at.into(), false),
            ViewEvent::Drag { at, .. } => self.drag(at.into()),
            ViewEvent::Drop { at, over } => self.drop(at.into(), over),
            ViewEvent::Hover { .. } => self.selection.queue_event(event),
            ViewEvent::Focus { id: None } => {
                self.selection.clear();
                self.stop_typing();
            }
            ViewEvent::Compose { text } => {
                self.receiver.line().into_iter().for_each(|line| line.compose(&text))
            }
            ViewEvent::Focus { id: Some(id) } => self.select(self.layers.find(id)),
            ViewEvent::Text { id, text } => {
                if let Some(field) = field(id).and_then(|index| self.receiver.field(index)) {
                    field.set(&text);
                }
            }
            ViewEvent::Submit { id } => {
                if let Some(index) = field(id) {
                    self.press(UiAction::Field(index));
                    self.press(UiAction::Submit);
                }
            }
        }
    }

    fn take(&mut self, input: &UiInput) {
        self.selection.follows_keys = matches!(input, UiInput::KeyPress(_) | UiInput::Stick(_));
        match input {
            UiInput::KeyPress(key_press) if self.receiver.rebind(key_press.control) => {}
            UiInput::Mouse(button, _) if self.receiver.rebind(Control::Mouse(*button)) => {}
            UiInput::KeyPress(key_press) => self.take_key(key_press),
            UiInput::Mouse(button, point) => self.take_mouse(*button, *point),
            UiInput::Click(point) => self.in_game(|game| game.click(*point)),
            UiInput::Wheel(notches) if self.status.has_screen || self.focus.hovering => self.scroll(*notches),
            UiInput::Wheel(_) => {}
            UiInput::Stick(direction) if self.status.has_screen => self.steer(*direction, true),
            UiInput::Stick(_) => {}
            UiInput::FocusLost => {
                self.selection.release(|_| true);
                self.let_go(|_| true);
            }
        }
    }

    fn take_mouse(&mut self, button: MouseButton, point: Vec2) {
        let view =
            self.under(point).and_then(|id| self.layers.find(id)).filter(|_| button == MouseButton::Left);
        self.stop_typing();
        if let Some(view) = view.filter(|view| view.drags) {
            self.selection.clear();
            return self.grab(view.id, point, true);
        }
        match view.and_then(|view| view.press.as_ref()) {
            Some(UiAction::Charge(call)) => {
                self.in_game(|game| game.charge(*call.clone(), Source::Control(Control::Mouse(button))))
            }
            Some(press) => {
                self.selection.clear();
                self.press(press.clone());
            }
            None if self.focus.hovering || self.status.has_screen => {}
            None => self.in_game(|game| game.handle_mouse(button, point)),
        }
    }

    fn take_key(&mut self, key_press: &KeyPress) {
        let selected = self.selected().filter(|view| !matches!(view.press, Some(UiAction::Field(_))));
        let moves_on = selected.is_some() && key_press.direction().is_some();
        if !moves_on && self.receiver.line().is_some_and(|line| line.take(key_press)) {
            self.selection.clear();
            self.focus.typing = true;
            return;
        }
        let (buttons, has_line) = (self.layers.buttons(), self.receiver.line().is_some());
        let game = self.receiver.game();
        let is_modal = game.is_none_or(|game| game.game_ui.modal.is_some() || game.game_ui.has_window());
        let is_numbered = !has_line && game.is_some_and(|game| game.game_ui.is_numbered(game.replica));
        let numbered = key_press.index().filter(|_| !key_press.repeat && is_numbered);
        let has_screen = self.status.has_screen;
        let is_in_input = game.is_some_and(|game| game.game_ui.screens.typing().is_some());
        match (selected, key_press.direction(), key_press.key.as_str()) {
            (Some(_), ..) if key_press.confirms() => self.press_view(selected),
            (None, ..) if key_press.confirms() && (has_line || self.receiver.game_is(GameUi::is_picking)) => {
                self.press(UiAction::Submit)
            }
            (None, ..) if key_press.confirms() && key_press.control.is_on_pad() => {
                self.select(buttons.first().copied())
            }
            (_, Some(direction), _) if !buttons.is_empty() => {
                self.steer(direction, false);
                self.focus.typing = true;
            }
            (.., "Tab") if is_modal => self.tab(),
            (.., "PageDown") if has_screen => self.scroll(4.0),
            (.., "PageUp") if has_screen => self.scroll(-4.0),
            _ if key_press.closes() && (has_screen || is_in_input) => self.press(UiAction::Close),
            _ if numbered.is_some() => {
                self.press_view(numbered.and_then(|index| buttons.get(index).copied()))
            }
            _ if key_press.repeat || (is_in_input && !key_press.control.is_on_pad()) => {}
            _ => self.in_game(|game| game.handle_key(key_press)),
        }
    }

    fn field_view(&self, index: usize) -> Option<&'a View> {
        self.layers.buttons().into_iter().find(|view| view.press == Some(UiAction::Field(index)))
    }

    /// Where the keys are: at the selected button, or else in the field with the caret.
    fn current(&self) -> Option<&'a View> {
        self.selected().or_else(|| self.field_view(self.receiver.caret()))
    }

    fn tab(&mut self) {
        let (buttons, current) = (self.layers.buttons(), self.current());
        let next = buttons.iter().skip_while(|view| Some(view.id) != current.map(|it| it.id)).nth(1);
        // From one field it goes to the next, past any button between.
        let is_in_field = current.is_some_and(|it| matches!(it.press, Some(UiAction::Field(_))));
        let is_form = !self.receiver.game_is(|game| game.screens.typing().is_some());
        let field = self.field_view(self.receiver.caret() + 1).filter(|_| is_in_field && is_form);
        self.select(field.or(next.or(buttons.first()).copied()));
    }

    fn steer(&mut self, direction: Vec2, is_stick: bool) {
        let (buttons, current) = (self.layers.buttons(), self.current());
        if let Some(&UiAction::Screen(ScreenAction::Slide(id))) = current.and_then(|view| view.press.as_ref())
            && direction.x.abs() > direction.y.abs()
        {
            return self.in_game(|game| {
                game.game_ui.screens.slide_by(id, direction.x.signum());
                game.use_widget(game.game_ui.screens.call_of(id));
            });
        }
        let next = match (self.receiver.game().and_then(|game| game.game_ui.pie()), current) {
            (Some(pie), _) if is_stick || current.is_none() => {
                buttons.get(pie.slice_toward(direction)).copied()
            }
            (_, Some(current)) => self.toward(current, direction, &buttons),
            (_, None) => buttons.first().copied(),
        };
        if next.is_none() {
            self.scroll(direction.y * 2.0);
        }
        self.select(next);
    }

    /// The nearest of these that lies in a direction, with a dislike of going sideways.
    fn toward(&self, from: &View, direction: Vec2, among: &[&'a View]) -> Option<&'a View> {
        let from = self.layout.rect(from.id).map(|rect| rect.min.midpoint(rect.max))?;
        let costs = among.iter().filter_map(|&view| {
            let rect = self.layout.rect(view.id)?;
            let offset = from.max(rect.min).min(rect.max) - from;
            let ahead = offset.dot(direction);
            (ahead > 1.0).then(|| (ahead + 2.0 * offset.perp_dot(direction).abs(), view))
        });
        costs.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, view)| view)
    }

    fn select(&mut self, view: Option<&View>) {
        let Some(view) = view else { return };
        self.selection.select(Some(view.id));
        match &view.press {
            Some(field @ UiAction::Field(_)) => self.press(field.clone()),
            _ => self.stop_typing(),
        }
    }

    /// Takes the caret from any input of the game's screens.
    fn stop_typing(&mut self) {
        self.in_game(|game| game.game_ui.screens.type_in(None));
    }

    /// Scrolls the list that the cursor or the keys are in, or else the log if it is open, or else the list in front.
    fn scroll(&mut self, notches: f32) {
        let mut lists = self.layers.shown().filter(|view| view.scrolls());
        let list = if self.receiver.game_is(GameUi::shows_history) { lists.next() } else { lists.last() };
        let pointed = self.selection.pointed();
        let around = pointed.map(|id| self.layers.ancestry(id)).unwrap_or_default();
        let list = around.into_iter().find(|view| view.scrolls()).or(list);
        let earlier = self.status.scroll.map_or(0.0, |(_, units)| units);
        self.status.scroll = list.map(|list| (list.id, earlier + notches * UNITS_PER_NOTCH));
    }

    fn press_view(&mut self, view: Option<&View>) {
        if let Some(press) = view.and_then(|view| view.press.clone()) {
            self.press(press);
        }
    }

    fn press(&mut self, press: UiAction) {
        if matches!(press, UiAction::Field(_) | UiAction::Method(_) | UiAction::Submit) {
            // These move the caret, and the keys follow it.
            let kept = self.selected().filter(|view| view.press.as_ref() == Some(&press));
            self.selection.select(kept.map(|view| view.id));
        }
        match (press, &mut self.receiver) {
            (UiAction::Dismiss, _) => self.press(UiAction::Close),
            (UiAction::Language(locale), Receiver::Lobby(_, settings)) => settings.locale = Some(locale),
            (UiAction::Language(locale), Receiver::Game(game)) => game.settings.locale = Some(locale),
            (UiAction::Quit, _) => self.status.quit = true,
            (UiAction::Edit(command), _) => self.selection.request(UiRequest::Edit(command)),
            (UiAction::Tool(action), Receiver::Game(game)) => {
                game.game_ui.modal = None;
                game.act(action);
                for pressed in [true, false] {
                    self.selection.request(UiRequest::Button { action, pressed });
                }
            }
            (press, Receiver::Lobby(lobby, settings)) => lobby.press(&press, settings),
            (press, Receiver::Game(game)) => game.press(press),
        }
    }

    fn in_game(&mut self, in_game: impl FnOnce(&mut GameInput)) {
        if let Receiver::Game(game) = &mut self.receiver {
            in_game(game);
        }
    }
}
