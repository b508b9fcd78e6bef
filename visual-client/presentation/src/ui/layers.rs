//! The views that the host last painted. Each new frame's are matched with them, so that ids last.

use super::role::Role;
use super::screen::TOUCH_TARGET;
use super::style::Length;
use super::theme;
use super::ui_action::UiAction;
use super::view::{View, ViewId, nothing};

/// From the back: nameplates, the thumb stick, the HUD, tools, the rules' panel, the open screen, and alerts.
pub(super) const LAYERS: usize = 7;
/// The layers from this one on are screens, whose buttons keys and gamepads can reach.
const FIRST_SCREEN: usize = 4;

pub struct Layer {
    pub view: View,
    /// Changes whenever the view does. It is never 0.
    pub revision: u32,
}

pub(super) struct Layers {
    layers: [Layer; LAYERS],
    last_id: u32,
}

/// What is done to every view, whichever screen made it.
pub(super) struct Finish {
    pub(super) touch: bool,
    /// Those that the cursor, the keys or a finger are on.
    pub(super) lit: Vec<ViewId>,
}

impl Default for Layers {
    fn default() -> Self {
        let layer = |index| Layer { view: View { id: ViewId(index as u32), ..nothing() }, revision: 1 };
        Self { layers: std::array::from_fn(layer), last_id: LAYERS as u32 }
    }
}

impl Layers {
    pub(super) fn all(&self) -> &[Layer] {
        &self.layers
    }

    pub(super) fn replace(&mut self, views: [View; LAYERS], finish: &Finish) {
        for (layer, mut view) in self.layers.iter_mut().zip(views) {
            identify(&mut view, Some(&layer.view), &mut self.last_id, finish);
            if view != layer.view {
                *layer = Layer { view, revision: layer.revision.checked_add(1).unwrap_or(1) };
            }
        }
    }

    /// From the back to the front.
    pub(super) fn shown(&self) -> impl Iterator<Item = &View> {
        self.layers.iter().flat_map(|layer| layer.view.shown())
    }

    pub(super) fn find(&self, id: ViewId) -> Option<&View> {
        self.shown().find(|view| view.id == id)
    }

    pub(super) fn press_of(&self, id: ViewId) -> Option<&UiAction> {
        self.find(id)?.press.as_ref()
    }

    /// The buttons and fields of the open screen, in the order that digits count them.
    pub(super) fn buttons(&self) -> Vec<&View> {
        let views = self.layers[FIRST_SCREEN..].iter().flat_map(|layer| layer.view.shown());
        let mut buttons =
            Vec::from_iter(views.filter(|it| !matches!(it.press, None | Some(UiAction::Dismiss))));
        buttons.sort_by_key(|button| button.rank);
        buttons
    }
}

/// Gives a view the id of the one that was in its place, if that was of the same kind.
fn identify(view: &mut View, old: Option<&View>, last_id: &mut u32, finish: &Finish) {
    if finish.touch {
        fit_for_touch(view);
    }
    let kind = |view: &View| (view.key, view.text.is_some(), std::mem::discriminant(&view.role));
    let old = old.filter(|old| kind(old) == kind(view));
    view.id = match old {
        Some(old) => old.id,
        None => {
            *last_id = last_id.wrapping_add(1);
            ViewId(*last_id)
        }
    };
    if view.press.is_some() && finish.lit.contains(&view.id) {
        light(view);
    }
    let before = old.map_or(&[][..], |old| &old.children);
    for (index, child) in view.children.iter_mut().enumerate() {
        let old = before.get(index).filter(|old| old.key == child.key);
        let moved = || before.iter().find(|old| child.key.is_some() && old.key == child.key);
        identify(child, old.or_else(moved), last_id, finish);
    }
}

fn fit_for_touch(view: &mut View) {
    if view.style.background_color == theme::GLASS {
        view.style.background_color = theme::THIN_GLASS;
    }
    if view.needs_keys {
        *view = nothing();
    } else if view.press.is_some() {
        for least in [&mut view.style.min_width, &mut view.style.min_height] {
            if !matches!(*least, Length::Units(units) if units > TOUCH_TARGET) {
                *least = Length::Units(TOUCH_TARGET);
            }
        }
    }
}

fn light(view: &mut View) {
    let style = &mut view.style;
    if matches!(view.role, Role::Field(_)) {
        style.background_color = style.background_color.lightened(0.03);
    } else {
        (style.background_color, style.border_color) =
            (style.background_color.lightened(0.12), theme::ACCENT);
    }
}
