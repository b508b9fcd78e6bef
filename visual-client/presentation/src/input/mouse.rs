//! What the mouse does in the world: turning the camera, zooming, and telling a click from a drag.

use glam::Vec2;

use super::bindings::{Action, Control};
use super::buttons::MouseButton;
use super::devices::Devices;
use super::gestures::{Gestures, InputContext};

const DRAG_RADIANS_PER_PIXEL: f32 = 0.005;
const LOCKED_RADIANS_PER_PIXEL: f32 = 0.0025;
/// A press that moves further than this is a drag.
const CLICK_SLOP_PIXELS: f32 = 5.0;
/// More than this between two frames means that frames have stopped, so the drag is given up.
const MAX_STEPS: usize = 8192;

enum Step {
    Move(Vec2),
    Press(MouseButton),
    Release(MouseButton),
}

#[derive(Default)]
pub(super) struct Mouse {
    cursor: Option<Vec2>,
    /// Whether it turns the camera with no button down.
    is_locked: bool,
    /// Kept in order, because on a slow renderer a whole drag can fall within one frame.
    steps: Vec<Step>,
    /// Where the steps that have been taken have left it.
    at: Vec2,
    /// How far it has moved with a button down, if one is.
    dragged_pixels: Option<f32>,
    /// How far it moved during the latest press of the right button, and whether that is still down.
    right_press: (f32, bool),
    locked_pixels: Vec2,
    notches: f32,
}

impl Mouse {
    pub(super) fn cursor(&self) -> Option<Vec2> {
        self.cursor
    }

    pub(super) fn is_locked(&self) -> bool {
        self.is_locked
    }

    pub(super) fn set_locked(&mut self, is_locked: bool) {
        self.is_locked = is_locked;
    }

    pub(super) fn move_cursor(&mut self, at: Vec2) {
        let from = self.cursor.replace(at).unwrap_or(at);
        if !self.is_locked {
            self.right_press.0 += if self.right_press.1 { at.distance(from) } else { 0.0 };
            self.push(Step::Move(at));
        }
    }

    pub(super) fn move_locked(&mut self, pixels: Vec2) {
        if self.is_locked {
            self.locked_pixels += pixels;
        }
    }

    pub(super) fn leave(&mut self) {
        self.cursor = None;
    }

    pub(super) fn set_button(&mut self, button: MouseButton, is_down: bool) {
        if button == MouseButton::Right {
            self.right_press = (if is_down { 0.0 } else { self.right_press.0 }, is_down);
        }
        self.push(if is_down { Step::Press(button) } else { Step::Release(button) });
    }

    /// Whether the latest press of the right button has ended where it began.
    pub(super) fn has_right_clicked(&self) -> bool {
        matches!(self.right_press, (..=CLICK_SLOP_PIXELS, false))
    }

    pub(super) fn turn_wheel(&mut self, notches: f32) {
        self.notches += notches;
    }

    /// Ends a drag without a click.
    pub(super) fn release(&mut self) {
        self.steps.clear();
        self.right_press = (f32::INFINITY, false);
        (self.at, self.dragged_pixels) = (self.cursor.unwrap_or(self.at), None);
    }

    fn push(&mut self, step: Step) {
        if self.steps.len() == MAX_STEPS {
            self.release();
        }
        self.steps.push(step);
    }

    /// The right button turns the camera even if it is one of the game's keys, so that a player can always look round.
    pub(super) fn update(
        &mut self,
        context: &InputContext,
        devices: &Devices,
        middle: Vec2,
        gestures: &mut Gestures,
    ) {
        let is_claimed = |button| devices.is_claimed(Control::Mouse(button));
        let InputContext { bindings, focus, can_fire, .. } = *context;
        let fires =
            |button| can_fire && !focus.menu && bindings.of(Action::Fire).contains(&Control::Mouse(button));
        for step in self.steps.drain(..) {
            match step {
                Step::Move(at) => {
                    let pixels = at - std::mem::replace(&mut self.at, at);
                    self.dragged_pixels = self.dragged_pixels.map(|dragged| dragged + pixels.length());
                    if self.dragged_pixels.is_some_and(|dragged| dragged > CLICK_SLOP_PIXELS) {
                        gestures.turn += pixels * DRAG_RADIANS_PER_PIXEL;
                    }
                }
                Step::Press(button) | Step::Release(button) if fires(button) => {}
                Step::Press(MouseButton::Left) | Step::Release(MouseButton::Left)
                    if is_claimed(MouseButton::Left) => {}
                Step::Press(_) => {
                    self.dragged_pixels = self.dragged_pixels.or((!focus.hovering).then_some(0.0))
                }
                Step::Release(button) => {
                    let is_still = self.dragged_pixels.take().is_some_and(|it| it <= CLICK_SLOP_PIXELS);
                    if is_still && !is_claimed(button) {
                        gestures.clicks.push(if self.is_locked { middle } else { self.at });
                    }
                }
            }
        }
        gestures.turn += std::mem::take(&mut self.locked_pixels) * LOCKED_RADIANS_PER_PIXEL;
        let notches = std::mem::take(&mut self.notches);
        gestures.zoom_notches = if focus.hovering { 0.0 } else { -notches };
    }
}
