//! Sends each input to the right place: a button, a line of text, the open screen or the world.

use std::collections::VecDeque;

use bevy::ecs::system::SystemParam;
use bevy::input::keyboard::Key;
use bevy::prelude::*;

use super::game_input::Reaction;
use super::game_ui::{Modal, Play};
use super::inputs::{Input, Senses, Stroke};
use super::layers::FIRST_SCREEN;
use super::login::Door;
use super::painter::{Canvas, Layout, Target};
use super::pointing::{Candidates, Sight};
use super::text_field::Line;
use super::ui_action::Press;
use crate::bindings::Control;
use crate::camera::Orbit;
use crate::frame::Link;
use crate::input::{Actions, Aim, Focus};
use crate::settings::Settings;
use crate::shutdown::Ending;

const UNITS_PER_NOTCH: f32 = 48.0;

#[derive(SystemParam)]
pub(super) struct Listener<'w, 's> {
    canvas: ResMut<'w, Canvas>,
    layout: Layout<'w, 's>,
    door: ResMut<'w, Door>,
    play: ResMut<'w, Play>,
    settings: ResMut<'w, Settings>,
    link: Option<Res<'w, Link>>,
    sight: Sight<'w, 's>,
    candidates: Res<'w, Candidates>,
    aim: Res<'w, Aim>,
    orbit: Res<'w, Orbit>,
    ending: Res<'w, Ending>,
}

pub(super) fn listen(
    mut senses: Senses,
    mut listener: Listener,
    (mut focus, actions): (ResMut<Focus>, Res<Actions>),
    others: Query<&Interaction>,
    mut waiting: Local<VecDeque<Input>>,
) {
    waiting.extend(senses.read());
    let targets = listener.layout.targets(&listener.canvas);
    let hovered = senses.cursor.filter(|_| !listener.aim.centred).and_then(|cursor| at(&targets, cursor));
    focus.hovering = hovered.is_some()
        || waiting.iter().any(
            |input| matches!(input, Input::Mouse(_, point) if listener.under(&targets, *point).is_some()),
        )
        || others.iter().any(|interaction| *interaction != Interaction::None);
    focus.typing = listener.takes_keys();
    let heading = listener.heading();
    while let Some(input) = waiting.pop_front() {
        focus.typing |= listener.take(&input, &targets);
        // The rest are for a screen that has yet to be laid out.
        if listener.heading() != heading {
            break;
        }
    }
    focus.typing |= listener.takes_keys();
    // A gamepad picks a place by turning the camera.
    let steers = actions.on_pad && listener.play.is_picking();
    focus.menu = (heading.is_some() || listener.heading().is_some()) && !steers;
    let considered = hovered.or(listener.selected(&targets));
    listener.canvas.considered = considered.and_then(|target| target.press.clone());
    listener.canvas.hovered = hovered.map(|target| target.entity);
}

fn at(targets: &[Target], point: Vec2) -> Option<&Target> {
    targets.iter().rev().find(|target| !target.seen.is_empty() && target.seen.contains(point))
}

/// The buttons of the open screen.
fn buttons(targets: &[Target]) -> impl DoubleEndedIterator<Item = &Target> + Clone {
    let is_reached = |target: &&Target| !matches!(target.press, None | Some(Press::Dismiss));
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

impl Listener<'_, '_> {
    fn heading(&self) -> Option<String> {
        match &self.link {
            Some(link) => link.with(|replica, _| self.play.heading(replica)),
            None => Some(self.door.heading().to_owned()),
        }
    }

    fn takes_keys(&self) -> bool {
        self.link.is_none() || self.play.takes_keys()
    }

    fn line(&mut self) -> Option<&mut Line> {
        if self.link.is_some() { self.play.line() } else { self.door.line() }
    }

    /// With the cursor locked, a press of the mouse is for the world wherever the cursor last was.
    fn under<'a>(&self, targets: &'a [Target], point: Vec2) -> Option<&'a Target> {
        at(targets, point).filter(|_| !self.aim.centred || self.canvas.heading.is_some())
    }

    fn selected<'a>(&self, targets: &'a [Target]) -> Option<&'a Target> {
        buttons(targets).find(|target| Some(target.entity) == self.canvas.selected)
    }

    /// Says whether it was a key that must not also move the avatar.
    fn take(&mut self, input: &Input, targets: &[Target]) -> bool {
        match input {
            Input::Stroke(stroke) if self.play.rebind(stroke.control, &mut self.settings) => {}
            Input::Mouse(button, _) if self.play.rebind(Control::Mouse(*button), &mut self.settings) => {}
            Input::Stroke(stroke) => return self.take_stroke(stroke, targets),
            Input::Mouse(MouseButton::Left, point) => {
                if let Some(press) = self.under(targets, *point).and_then(|target| target.press.clone()) {
                    self.canvas.selected = None;
                    self.press(press);
                }
            }
            Input::Mouse(..) => {}
            Input::Click(point) => self.react(|reaction| reaction.click(*point)),
            Input::Wheel(notches) => self.scroll(*notches, targets),
            Input::Stick(direction) => self.steer(*direction, true, targets),
        }
        false
    }

    fn take_stroke(&mut self, stroke: &Stroke, targets: &[Target]) -> bool {
        let selected = self.selected(targets).and_then(|target| target.press.clone());
        let selected = selected.filter(|press| !matches!(press, Press::Field(_)));
        let moves_on = selected.is_some() && stroke.direction().is_some();
        if !moves_on && self.line().is_some_and(|line| line.take(stroke)) {
            self.canvas.selected = None;
            return true;
        }
        let (has_buttons, has_line) = (buttons(targets).next().is_some(), self.line().is_some());
        let is_modal = self.link.is_none() || self.play.modal.is_some();
        let numbered = stroke.place().filter(|_| !stroke.repeat && !has_line && self.is_numbered());
        match (selected, stroke.direction(), &stroke.key) {
            (Some(press), ..) if stroke.confirms() => self.press(press),
            (None, ..) if stroke.confirms() && (has_line || self.play.is_picking()) => {
                self.press(Press::Submit)
            }
            (None, _, None) if stroke.confirms() => self.select(buttons(targets).next()),
            (_, Some(direction), _) if has_buttons => {
                self.steer(direction, false, targets);
                return true;
            }
            (.., Some(Key::Tab)) if is_modal => self.tab(targets),
            (.., Some(Key::PageDown)) if self.canvas.heading.is_some() => self.scroll(4.0, targets),
            (.., Some(Key::PageUp)) if self.canvas.heading.is_some() => self.scroll(-4.0, targets),
            _ if stroke.closes() && self.canvas.heading.is_some() => self.press(Press::Close),
            _ if numbered.is_some() => {
                let press = numbered.and_then(|place| buttons(targets).nth(place)?.press.clone());
                press.into_iter().for_each(|press| self.press(press));
            }
            _ if stroke.repeat => {}
            _ => self.react(|reaction| reaction.strike(stroke)),
        }
        false
    }

    /// Whether digits press the open screen's buttons.
    fn is_numbered(&self) -> bool {
        self.link.as_ref().is_some_and(|link| link.with(|replica, _| self.play.is_numbered(replica)))
    }

    /// Where the keys are: at the selected button, or else in the field with the caret.
    fn current<'a>(&self, targets: &'a [Target]) -> Option<&'a Target> {
        let field = Some(Press::Field(if self.link.is_some() { 0 } else { self.door.caret }));
        self.selected(targets).or_else(|| buttons(targets).find(|target| target.press == field))
    }

    fn tab(&mut self, targets: &[Target]) {
        let current = self.current(targets).map(|target| target.entity);
        let next = buttons(targets).skip_while(|target| Some(target.entity) != current).nth(1);
        // From one field it goes to the next, past any button between.
        let next_field = Some(Press::Field(self.door.caret + 1));
        let is_in_field = self.current(targets).is_some_and(|it| matches!(it.press, Some(Press::Field(_))));
        let field = buttons(targets).find(|target| is_in_field && target.press == next_field);
        self.select(field.or(next).or(buttons(targets).next()));
    }

    fn steer(&mut self, direction: Vec2, is_stick: bool, targets: &[Target]) {
        let current = self.current(targets);
        let next = match (&self.play.modal, current) {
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
        self.canvas.selected = Some(target.entity);
        self.layout.reveal(target);
        if let Some(field @ Press::Field(_)) = &target.press {
            self.press(field.clone());
        }
    }

    fn scroll(&mut self, notches: f32, targets: &[Target]) {
        match targets.iter().rev().find_map(|target| target.scroller) {
            _ if self.play.shows_history() => self.play.log.scroll(notches),
            Some(scroller) => self.layout.scroll(scroller, notches * UNITS_PER_NOTCH),
            None => {}
        }
    }

    fn press(&mut self, press: Press) {
        match press {
            Press::Dismiss => self.press(Press::Close),
            Press::Quit => self.ending.end(Ok(())),
            press if self.link.is_none() => self.door.press(&press, &mut self.settings),
            press => self.react(|reaction| reaction.press(press)),
        }
    }

    fn react(&mut self, react: impl FnOnce(&mut Reaction)) {
        let Some(link) = &self.link else { return };
        link.with(|replica, now| {
            react(&mut Reaction {
                play: &mut self.play,
                replica,
                now,
                settings: &mut self.settings,
                sight: &self.sight,
                candidates: &self.candidates,
                aim: self.aim.at,
                is_editing: self.orbit.flying.is_some(),
            });
        });
    }
}
