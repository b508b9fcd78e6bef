//! Sends each input to the right place: a button, a line of text, the open screen or the world.

use std::collections::VecDeque;

use bevy::ecs::system::SystemParam;
use bevy::input::keyboard::Key;
use bevy::prelude::*;

use super::game_input::GameInput;
use super::game_ui::{GameUi, Modal};
use super::inputs::{InputReader, KeyPress, UiInput};
use super::layers::FIRST_SCREEN;
use super::login::Login;
use super::painter::{Layout, Target, UiTree};
use super::pointing::{Candidates, Picker};
use super::text_field::TextField;
use super::ui_action::UiAction;
use crate::bindings::Control;
use crate::camera::Orbit;
use crate::frame::ActiveConnection;
use crate::input::{Actions, Aim, Focus};
use crate::settings::Settings;
use crate::shutdown::Shutdown;

const UNITS_PER_NOTCH: f32 = 48.0;

#[derive(SystemParam)]
pub(super) struct InputRouter<'w, 's> {
    tree: ResMut<'w, UiTree>,
    layout: Layout<'w, 's>,
    login: ResMut<'w, Login>,
    game_ui: ResMut<'w, GameUi>,
    settings: ResMut<'w, Settings>,
    connection: Option<Res<'w, ActiveConnection>>,
    picker: Picker<'w, 's>,
    candidates: Res<'w, Candidates>,
    aim: Res<'w, Aim>,
    orbit: Res<'w, Orbit>,
    shutdown: Res<'w, Shutdown>,
}

pub(super) fn route(
    mut reader: InputReader,
    mut router: InputRouter,
    (mut focus, actions): (ResMut<Focus>, Res<Actions>),
    others: Query<&Interaction>,
    mut waiting: Local<VecDeque<UiInput>>,
) {
    waiting.extend(reader.read());
    let targets = router.layout.targets(&router.tree);
    let hovered = reader.cursor.filter(|_| !router.aim.centred).and_then(|cursor| at(&targets, cursor));
    focus.hovering = hovered.is_some()
        || waiting.iter().any(
            |input| matches!(input, UiInput::Mouse(_, point) if router.under(&targets, *point).is_some()),
        )
        || others.iter().any(|interaction| *interaction != Interaction::None);
    focus.typing = router.takes_keys();
    let heading = router.heading();
    while let Some(input) = waiting.pop_front() {
        focus.typing |= router.take(&input, &targets);
        // The rest are for a screen that has yet to be laid out.
        if router.heading() != heading {
            break;
        }
    }
    focus.typing |= router.takes_keys();
    // A gamepad picks a place by turning the camera.
    let steers = actions.on_pad && router.game_ui.is_picking();
    focus.menu = (heading.is_some() || router.heading().is_some()) && !steers;
    let focused_action = hovered.or(router.selected(&targets));
    router.tree.focused_action = focused_action.and_then(|target| target.press.clone());
    router.tree.hovered = hovered.map(|target| target.entity);
}

fn at(targets: &[Target], point: Vec2) -> Option<&Target> {
    targets.iter().rev().find(|target| !target.seen.is_empty() && target.seen.contains(point))
}

/// The buttons of the open screen.
fn buttons(targets: &[Target]) -> impl DoubleEndedIterator<Item = &Target> + Clone {
    let is_reached = |target: &&Target| !matches!(target.press, None | Some(UiAction::Dismiss));
    targets.iter().filter(|target| target.layer >= FIRST_SCREEN).filter(is_reached)
}

/// The nearest of these that lies in a direction, with a dislike of going sideways.
fn toward<'a>(from: Vec2, direction: Vec2, among: impl Iterator<Item = &'a Target>) -> Option<&'a Target> {
    let costs = among.filter_map(|target| {
        let offset = from.clamp(target.rect.min, target.rect.max) - from;
        let ahead = offset.dot(direction);
        (ahead > 1.0).then(|| (ahead + 2.0 * offset.perp_dot(direction).abs(), target))
    });
    costs.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, target)| target)
}

impl InputRouter<'_, '_> {
    fn heading(&self) -> Option<String> {
        match &self.connection {
            Some(connection) => connection.with(|replica, _| self.game_ui.heading(replica)),
            None => Some(self.login.heading().to_owned()),
        }
    }

    fn takes_keys(&self) -> bool {
        self.connection.is_none() || self.game_ui.takes_keys()
    }

    fn line(&mut self) -> Option<&mut TextField> {
        if self.connection.is_some() { self.game_ui.line() } else { self.login.line() }
    }

    /// With the cursor locked, a press of the mouse is for the world wherever the cursor last was.
    fn under<'a>(&self, targets: &'a [Target], point: Vec2) -> Option<&'a Target> {
        at(targets, point).filter(|_| !self.aim.centred || self.tree.heading.is_some())
    }

    fn selected<'a>(&self, targets: &'a [Target]) -> Option<&'a Target> {
        buttons(targets).find(|target| Some(target.entity) == self.tree.selected)
    }

    /// Says whether it was a key that must not also move the avatar.
    fn take(&mut self, input: &UiInput, targets: &[Target]) -> bool {
        match input {
            UiInput::KeyPress(key_press) if self.game_ui.rebind(key_press.control, &mut self.settings) => {}
            UiInput::Mouse(button, _) if self.game_ui.rebind(Control::Mouse(*button), &mut self.settings) => {
            }
            UiInput::KeyPress(key_press) => return self.take_key(key_press, targets),
            UiInput::Mouse(MouseButton::Left, point) => {
                if let Some(press) = self.under(targets, *point).and_then(|target| target.press.clone()) {
                    self.tree.selected = None;
                    self.press(press);
                }
            }
            UiInput::Mouse(..) => {}
            UiInput::Click(point) => self.in_game(|game| game.click(*point)),
            UiInput::Wheel(notches) => self.scroll(*notches, targets),
            UiInput::Stick(direction) => self.steer(*direction, true, targets),
        }
        false
    }

    fn take_key(&mut self, key_press: &KeyPress, targets: &[Target]) -> bool {
        let selected = self.selected(targets).and_then(|target| target.press.clone());
        let selected = selected.filter(|press| !matches!(press, UiAction::Field(_)));
        let moves_on = selected.is_some() && key_press.direction().is_some();
        if !moves_on && self.line().is_some_and(|line| line.take(key_press)) {
            self.tree.selected = None;
            return true;
        }
        let (has_buttons, has_line) = (buttons(targets).next().is_some(), self.line().is_some());
        let is_modal = self.connection.is_none() || self.game_ui.modal.is_some();
        let numbered = key_press.index().filter(|_| !key_press.repeat && !has_line && self.is_numbered());
        match (selected, key_press.direction(), &key_press.key) {
            (Some(press), ..) if key_press.confirms() => self.press(press),
            (None, ..) if key_press.confirms() && (has_line || self.game_ui.is_picking()) => {
                self.press(UiAction::Submit)
            }
            (None, _, None) if key_press.confirms() => self.select(buttons(targets).next()),
            (_, Some(direction), _) if has_buttons => {
                self.steer(direction, false, targets);
                return true;
            }
            (.., Some(Key::Tab)) if is_modal => self.tab(targets),
            (.., Some(Key::PageDown)) if self.tree.heading.is_some() => self.scroll(4.0, targets),
            (.., Some(Key::PageUp)) if self.tree.heading.is_some() => self.scroll(-4.0, targets),
            _ if key_press.closes() && self.tree.heading.is_some() => self.press(UiAction::Close),
            _ if numbered.is_some() => {
                let press = numbered.and_then(|index| buttons(targets).nth(index)?.press.clone());
                press.into_iter().for_each(|press| self.press(press));
            }
            _ if key_press.repeat => {}
            _ => self.in_game(|game| game.handle_key(key_press)),
        }
        false
    }

    /// Whether digits press the open screen's buttons.
    fn is_numbered(&self) -> bool {
        self.connection
            .as_ref()
            .is_some_and(|connection| connection.with(|replica, _| self.game_ui.is_numbered(replica)))
    }

    /// Where the keys are: at the selected button, or else in the field with the caret.
    fn current<'a>(&self, targets: &'a [Target]) -> Option<&'a Target> {
        let field = Some(UiAction::Field(if self.connection.is_some() { 0 } else { self.login.caret }));
        self.selected(targets).or_else(|| buttons(targets).find(|target| target.press == field))
    }

    fn tab(&mut self, targets: &[Target]) {
        let current = self.current(targets).map(|target| target.entity);
        let next = buttons(targets).skip_while(|target| Some(target.entity) != current).nth(1);
        // From one field it goes to the next, past any button between.
        let next_field = Some(UiAction::Field(self.login.caret + 1));
        let is_in_field =
            self.current(targets).is_some_and(|it| matches!(it.press, Some(UiAction::Field(_))));
        let field = buttons(targets).find(|target| is_in_field && target.press == next_field);
        self.select(field.or(next).or(buttons(targets).next()));
    }

    fn steer(&mut self, direction: Vec2, is_stick: bool, targets: &[Target]) {
        let current = self.current(targets);
        let next = match (&self.game_ui.modal, current) {
            (Some(Modal::Pie(pie)), _) if is_stick || current.is_none() => {
                buttons(targets).nth(pie.slice_toward(direction))
            }
            (_, Some(current)) => toward(current.rect.center(), direction, buttons(targets)),
            (_, None) => buttons(targets).next(),
        };
        if next.is_none() {
            self.scroll(direction.y * 2.0, targets);
        }
        self.select(next);
    }

    fn select(&mut self, target: Option<&Target>) {
        let Some(target) = target else { return };
        self.tree.selected = Some(target.entity);
        self.layout.reveal(target);
        if let Some(field @ UiAction::Field(_)) = &target.press {
            self.press(field.clone());
        }
    }

    fn scroll(&mut self, notches: f32, targets: &[Target]) {
        match targets.iter().rev().find_map(|target| target.scroller) {
            _ if self.game_ui.shows_history() => self.game_ui.log.scroll(notches),
            Some(scroller) => self.layout.scroll(scroller, notches * UNITS_PER_NOTCH),
            None => {}
        }
    }

    fn press(&mut self, press: UiAction) {
        match press {
            UiAction::Dismiss => self.press(UiAction::Close),
            UiAction::Quit => self.shutdown.end(Ok(())),
            press if self.connection.is_none() => self.login.press(&press, &mut self.settings),
            press => self.in_game(|game| game.press(press)),
        }
    }

    fn in_game(&mut self, in_game: impl FnOnce(&mut GameInput)) {
        let Some(connection) = &self.connection else { return };
        connection.with(|replica, now| {
            in_game(&mut GameInput {
                game_ui: &mut self.game_ui,
                replica,
                now,
                settings: &mut self.settings,
                picker: &self.picker,
                candidates: &self.candidates,
                aim: self.aim.at,
                is_editing: self.orbit.flying.is_some(),
            });
        });
    }
}
