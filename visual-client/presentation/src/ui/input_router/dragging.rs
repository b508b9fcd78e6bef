//! Follows a pointer that has gone down on a slider or a slot.

use glam::Vec2;

use super::InputRouter;
use crate::input::{Control, MouseButton};
use crate::ui::screens::ScreenAction;
use crate::ui::selection::Grab;
use crate::ui::ui_action::UiAction;
use crate::ui::view::ViewId;

/// A press that moves no further than this is a click.
const SLOP_PIXELS: f32 = 6.0;
/// How far from each end of a slider the middle of its knob stops, in the interface's units.
const KNOB_INSET: f32 = 11.0;

impl InputRouter<'_, '_> {
    pub(super) fn grab(&mut self, id: ViewId, from: Vec2, is_polled: bool) {
        let Some(UiAction::Screen(action)) = self.layers.press_of(id) else { return };
        self.let_go(|_| true);
        self.stop_typing();
        self.selection.grab = Some(Grab { id, action: action.clone(), from, has_moved: false, is_polled });
        self.drag(from);
    }

    /// Follows the mouse of a host that reports no drags.
    pub(super) fn poll_mouse(&mut self) {
        let grab = self.selection.grab.as_ref().filter(|grab| grab.is_polled);
        let Some((grab, game)) = grab.zip(self.receiver.game()) else { return };
        let input = game.context.input;
        let at = input.cursor().unwrap_or(grab.from);
        self.focus.hovering = true;
        if input.is_down(Control::Mouse(MouseButton::Left)) {
            self.drag(at)
        } else {
            self.drop(at, self.under(at))
        }
    }

    pub(super) fn drag(&mut self, at: Vec2) {
        let Some(grab) = self.selection.grab.as_mut().filter(|_| at.is_finite()) else { return };
        let starts = !grab.has_moved && at.distance(grab.from) > SLOP_PIXELS;
        grab.has_moved |= starts;
        let (action, has_moved) = (grab.action.clone(), grab.has_moved);
        let rect = matches!(action, ScreenAction::Slide(_)).then(|| self.layout.rect(grab.id)).flatten();
        self.in_game(|game| {
            let (screens, point) = (&mut game.game_ui.screens, game.context.in_units(at));
            match (action, rect) {
                (ScreenAction::Slide(id), Some(rect)) => {
                    let [left, right] = [rect.min, rect.max].map(|corner| game.context.in_units(corner).x);
                    screens.slide_to(
                        id,
                        (point.x - left - KNOB_INSET) / (right - left - 2.0 * KNOB_INSET).max(1.0),
                    );
                }
                (ScreenAction::Slot(from), _) if starts => screens.carry(&from, Some(point)),
                (ScreenAction::Slot(_), _) if has_moved => screens.drag_to(point),
                _ => {}
            }
        });
    }

    pub(super) fn drop(&mut self, at: Vec2, over: Option<ViewId>) {
        self.drag(at);
        let Some(Grab { id, action, has_moved, .. }) = self.selection.grab.take() else { return };
        let was_long = self.selection.long_pressed.take() == Some(id);
        let onto = match over.and_then(|over| self.layers.press_of(over)) {
            Some(UiAction::Screen(ScreenAction::Slot(onto))) => Some(onto),
            _ => None,
        };
        self.in_game(|game| {
            let screens = &mut game.game_ui.screens;
            let call = match action {
                ScreenAction::Slide(id) => screens.call_of(id),
                ScreenAction::Slot(_) if has_moved => screens.put_down(onto),
                ScreenAction::Slot(slot) if !was_long => screens.press_slot(&slot, true),
                _ => None,
            };
            game.use_widget(call);
        });
    }

    /// Ends a drag with nothing used.
    pub(super) fn let_go(&mut self, is_lost: impl FnOnce(ViewId) -> bool) {
        if self.selection.grab.take_if(|grab| is_lost(grab.id)).is_some_and(|grab| grab.has_moved) {
            self.in_game(|game| _ = game.game_ui.screens.put_down(None));
        }
    }
}
