//! The views that the host last painted. Each new frame's are matched with them, so that ids last.

use super::finish::Finish;
use super::ui_action::UiAction;
use super::view::{View, ViewId, nothing};
use crate::sort;

/// From the back: the cover over the world, nameplates, the thumb stick, the HUD, tools, the rules' panel, the game's
/// windows, the open screen, and alerts.
pub(super) const LAYERS: usize = 9;
const HUD: usize = 3;
/// The layers from this one on are screens, whose buttons keys and gamepads can reach.
const FIRST_SCREEN: usize = 5;
pub(super) const WINDOWS: usize = 6;
pub(super) const FRONT: usize = 7;

pub struct Layer {
    pub view: View,
    /// Changes whenever the view does. It is never 0.
    pub revision: u32,
}

pub(super) struct Layers {
    layers: [Layer; LAYERS],
    last_id: u32,
    /// Whether the keys have moved into the game's part of the HUD.
    pub(super) reaches_hud: bool,
}

impl Default for Layers {
    fn default() -> Self {
        let layer = |index| Layer { view: View { id: ViewId(index as u32), ..nothing() }, revision: 1 };
        Self { layers: std::array::from_fn(layer), last_id: LAYERS as u32, reaches_hud: false }
    }
}

impl Layers {
    pub(super) fn all(&self) -> &[Layer] {
        &self.layers
    }

    /// A layer that is given no view stays as it is.
    pub(super) fn replace(&mut self, views: [Option<View>; LAYERS], finish: &Finish) {
        for (layer, view) in self.layers.iter_mut().zip(views) {
            let Some(mut view) = view else { continue };
            finish.apply(&mut view);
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

    /// A view, then its parent, and so on.
    pub(super) fn ancestry(&self, id: ViewId) -> Vec<&View> {
        fn search<'a>(view: &'a View, id: ViewId, found: &mut Vec<&'a View>) -> bool {
            let is_within = view.id == id || view.children.iter().any(|child| search(child, id, found));
            found.extend(is_within.then_some(view));
            is_within
        }
        let mut found = Vec::new();
        self.layers.iter().any(|layer| search(&layer.view, id, &mut found));
        found
    }

    pub(super) fn press_of(&self, id: ViewId) -> Option<&UiAction> {
        self.find(id)?.press.as_ref()
    }

    /// The buttons and fields of the open screen, in the order that digits count them.
    pub(super) fn buttons(&self) -> Vec<&View> {
        if self.reaches_hud {
            let is_games =
                |view: &&View| matches!(view.press, Some(UiAction::Screen(_) | UiAction::Field(_)));
            return self.layers[HUD].view.shown().filter(is_games).collect();
        }
        let first = if self.layers[FRONT].view.style.hidden { FIRST_SCREEN } else { FRONT };
        let views = self.layers[first..].iter().flat_map(|layer| layer.view.shown());
        let mut buttons =
            Vec::from_iter(views.filter(|it| !matches!(it.press, None | Some(UiAction::Dismiss))));
        sort::by_rank(&mut buttons, |button| button.rank as f32);
        buttons
    }
}

/// Gives a view the id of the one that was in its place, if that was of the same kind.
fn identify(view: &mut View, old: Option<&View>, last_id: &mut u32, finish: &Finish) {
    let kind = |view: &View| (view.key, view.text.is_some(), std::mem::discriminant(&view.role));
    let old = old.filter(|old| kind(old) == kind(view));
    view.id = match old {
        Some(old) => old.id,
        None => {
            *last_id = last_id.wrapping_add(1);
            ViewId(*last_id)
        }
    };
    finish.light(view);
    let before = old.map_or(&[][..], |old| &old.children);
    for (index, child) in view.children.iter_mut().enumerate() {
        let old = before.get(index).filter(|old| old.key == child.key);
        let moved = || before.iter().find(|old| child.key.is_some() && old.key == child.key);
        identify(child, old.or_else(moved), last_id, finish);
    }
}
