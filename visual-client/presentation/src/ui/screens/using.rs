//! What pressing, typing, sliding and dragging do in a screen. Each gives the verb to use, if it ends in one.

use dee_model::value::Value;
use dee_model::widget::{Call, InputControl, Slot, WidgetKind};
use dee_model::widget_reading::is_enabled;
use dee_replica::Replica;
use glam::Vec2;

use super::locals::{Local, widget_at};
use super::{Carried, OpenScreen, ScreenAction, Screens, WidgetRef};
use crate::ui::role::Role;
use crate::ui::text_field::TextField;
use crate::ui::view::View;

impl OpenScreen {
    fn filled(&self, call: &Call, path: &[u16]) -> Call {
        call.filled(&self.drawn.root, path, &|at, _| self.locals.at(at).map(Local::value))
    }
}

impl Screens {
    fn screen(&self, id: usize) -> Option<&OpenScreen> {
        self.open.iter().find(|open| open.id == id)
    }

    /// Unless it is disabled.
    fn widget(&self, at: &WidgetRef) -> Option<(&OpenScreen, &WidgetKind)> {
        let open = self.screen(at.screen).filter(|open| is_enabled(&open.drawn.root, &at.path))?;
        Some((open, &widget_at(&open.drawn.root, &at.path)?.kind))
    }

    fn slot(&self, at: &WidgetRef) -> Option<(&OpenScreen, &Slot)> {
        if let (open, WidgetKind::Slot(slot)) = self.widget(at)? { Some((open, slot)) } else { None }
    }

    /// An enabled control, which is taken to be about to change.
    fn local(&mut self, id: usize) -> Option<&mut Local> {
        self.open.iter_mut().find_map(|open| {
            let local =
                open.locals.by_id_mut(id).filter(|local| is_enabled(&open.drawn.root, &local.path))?;
            open.is_stale = true;
            Some(local)
        })
    }

    pub(in crate::ui) fn press(&mut self, action: ScreenAction, replica: &mut Replica) -> Option<Call> {
        self.type_in(None);
        match action {
            ScreenAction::Button(at) => match self.widget(&at)? {
                (open, WidgetKind::Button(_, call)) => return Some(open.filled(call, &at.path)),
                _ => return None,
            },
            ScreenAction::Slot(at) => return self.press_slot(&at, false),
            ScreenAction::Slide(_) => {}
            ScreenAction::Pick(id, index) => {
                let local = self.local(id)?;
                local.chosen = Some(match local.input.as_ref().map(|input| &input.control) {
                    Some(InputControl::Choice(options)) => options.get(index)?.1.clone(),
                    _ => Value::Integer(index as i64),
                });
                return self.call_of(id);
            }
            ScreenAction::Close(id) => _ = replica.close_screen(&self.screen(id)?.name),
            ScreenAction::Raise(id) => {
                let index = self.open.iter().position(|open| open.id == id)?;
                self.open[index..].rotate_left(1);
                self.revision += 1;
            }
        }
        None
    }

    /// What an input uses by itself.
    pub(in crate::ui) fn call_of(&self, id: usize) -> Option<Call> {
        let (open, local) = self.open.iter().find_map(|open| Some((open, open.locals.by_id(id)?)))?;
        let call =
            local.input.as_ref()?.call.as_ref().filter(|_| is_enabled(&open.drawn.root, &local.path))?;
        Some(open.filled(call, &local.path))
    }

    /// Stops typing or puts a slot back, and says whether there was either to do.
    pub(in crate::ui) fn cancel(&mut self) -> bool {
        let was_busy = self.typing.take().is_some() | self.carried.take().is_some();
        if was_busy {
            self.redraw();
        }
        was_busy
    }

    /// Says whether there was a window that may be closed.
    pub(in crate::ui) fn close_front(&self, replica: &mut Replica) -> bool {
        self.windows()
            .rfind(|open| open.drawn.closable)
            .map(|open| replica.close_screen(&open.name))
            .is_some()
    }
}

// Typing and sliding.
impl Screens {
    pub(in crate::ui) fn typing(&self) -> Option<usize> {
        self.typing
    }

    pub(in crate::ui) fn type_in(&mut self, id: Option<usize>) {
        if std::mem::replace(&mut self.typing, id) != id {
            self.redraw();
        }
    }

    pub(in crate::ui) fn field(&mut self, id: usize) -> Option<&mut TextField> {
        Some(&mut self.local(id)?.field)
    }

    pub(in crate::ui) fn sent(&mut self, id: usize, number: u64) {
        self.submitted = Some((id, number));
    }

    /// A line that was sent with Enter is emptied once the rules have taken it, as chat is.
    pub(in crate::ui) fn accepted(&mut self, number: u64) {
        let Some((id, _)) = self.submitted.take_if(|(_, sent)| *sent == number) else { return };
        let is_blank = |value: &Value| *value == Value::Nil || *value == "".into();
        if let Some(local) =
            self.local(id).filter(|it| it.input.as_ref().is_some_and(|it| is_blank(&it.value)))
        {
            local.reset();
        }
    }

    pub(in crate::ui) fn slide_to(&mut self, id: usize, share: f32) {
        let place = |_, [min, max, _]: [f64; 3]| min + (max - min) * f64::from(share);
        self.local(id).into_iter().for_each(|local| local.slide(place));
    }

    /// By one step, or by as many as make a hundredth of the slider.
    pub(in crate::ui) fn slide_by(&mut self, id: usize, sign: f32) {
        let place =
            |value, [min, max, step]: [f64; 3]| value + step.max((max - min) / 100.0) * f64::from(sign);
        self.local(id).into_iter().for_each(|local| local.slide(place));
    }
}

// Carrying.
impl Screens {
    /// A click uses a slot that has a use. A key picks it up, and uses it if it is pressed there again.
    pub(in crate::ui) fn press_slot(&mut self, at: &WidgetRef, is_click: bool) -> Option<Call> {
        if self.carried.as_ref().is_some_and(|carried| carried.from != *at) {
            return self.put_down(Some(at));
        }
        let was_carried = self.cancel();
        let (open, slot) = self.slot(at)?;
        let call = slot.on_press.as_ref().map(|call| open.filled(call, &at.path));
        if was_carried || (is_click && call.is_some()) || !self.has_place_for(slot) {
            return call;
        }
        self.carry(at, None);
        None
    }

    fn has_place_for(&self, carried: &Slot) -> bool {
        let mut widgets = self.open.iter().flat_map(|open| open.drawn.root.descendants());
        widgets.any(|widget| {
            matches!(&widget.kind, WidgetKind::Slot(it) if !std::ptr::eq(&**it, carried) && it.drop_of(carried).is_some())
        })
    }

    /// Picks a slot up. With a point, in the interface's units, it follows the pointer.
    pub(in crate::ui) fn carry(&mut self, from: &WidgetRef, at: Option<Vec2>) {
        let slot = self.slot(from).map(|(_, slot)| slot.clone()).filter(|slot| slot.holds != Value::Nil);
        self.carried = slot.map(|slot| Carried { from: from.clone(), slot, at });
        self.redraw();
    }

    pub(in crate::ui) fn drag_to(&mut self, at: Vec2) {
        self.carried.iter_mut().for_each(|carried| carried.at = Some(at));
    }

    pub(in crate::ui) fn put_down(&mut self, onto: Option<&WidgetRef>) -> Option<Call> {
        let carried = self.carried.take()?;
        self.redraw();
        let onto = onto.filter(|onto| **onto != carried.from)?;
        let (open, slot) = self.slot(onto)?;
        Some(open.filled(&slot.drop_of(&carried.slot)?, &onto.path))
    }

    /// The slot that is under the pointer.
    pub(in crate::ui) fn dragged(&self) -> Option<View> {
        let carried = self.carried.as_ref()?;
        let mut view = self.screen(carried.from.screen)?.shows.carried.clone()?;
        view.visit(&mut |view| {
            (view.solid, view.drags, view.press, view.tooltip, view.role) =
                (false, false, None, None, Role::Decoration)
        });
        Some(view.at(carried.at?.round(), Vec2::splat(0.5)))
    }
}
