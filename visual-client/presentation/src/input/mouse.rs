//! What the mouse does in the world: turning the camera, zooming, and telling a click from a drag.

use glam::Vec2;

use super::bindings::{Action, Control};
use super::buttons::MouseButton;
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
        self.cursor = Some(at);
        if !self.is_locked {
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
        self.push(if is_down { Step::Press(button) } else { Step::Release(button) });
    }

    pub(super) fn turn_wheel(&mut self, notches: f32) {
        self.notches += notches;
    }

    /// Ends a drag without a click.
    pub(super) fn release(&mut self) {
        self.steps.clear();
        (self.at, self.dragged_pixels) = (self.cursor.unwrap_or(self.at), None);
    }

    fn push(&mut self, step: Step) {
        if self.steps.len() == MAX_STEPS {
            self.release();
        }
        self.steps.push(step);
    }

    pub(super) fn update(&mut self, context: &InputContext, middle: Vec2, gestures: &mut Gestures) {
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
                Step::Press(_) => {
                    self.dragged_pixels = self.dragged_pixels.or((!focus.hovering).then_some(0.0))
                }
                Step::Release(_) => {
                    if self.dragged_pixels.take().is_some_and(|dragged| dragged <= CLICK_SLOP_PIXELS) {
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
