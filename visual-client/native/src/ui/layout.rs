//! Where Bevy has laid the views out, and how far their lists are scrolled.

use bevy::ecs::system::SystemParam;
use bevy::prelude::*;
use dee_presentation::ui::{self, Layout, ViewId};

use super::painter::{END, Painted, PaintedTree};
use crate::host::Presenter;

/// How much is shown beyond a button that has been scrolled into sight, in logical pixels.
const REVEAL_MARGIN: f32 = 8.0;

#[derive(SystemParam)]
pub(crate) struct PaintedLayout<'w, 's> {
    tree: Res<'w, PaintedTree>,
    nodes: Query<'w, 's, (&'static ComputedNode, &'static UiGlobalTransform)>,
    scale: Res<'w, UiScale>,
}

/// A view that takes the mouse.
struct Solid<'a> {
    view: &'a Painted,
    /// The list that it is, or is in.
    list: Option<&'a Painted>,
}

fn gather<'a>(view: &'a Painted, list: Option<&'a Painted>, solids: &mut Vec<Solid<'a>>) {
    if view.style.hidden {
        return;
    }
    let list = if view.scrolls { Some(view) } else { list };
    solids.extend(view.solid.then_some(Solid { view, list }));
    view.children.iter().for_each(|child| gather(child, list, solids));
}

impl PaintedLayout<'_, '_> {
    /// From the back to the front.
    fn solids(&self) -> Vec<Solid<'_>> {
        let mut solids = Vec::new();
        self.tree.layers().for_each(|layer| gather(layer, None, &mut solids));
        solids
    }

    fn find(&self, id: ViewId) -> Option<Solid<'_>> {
        self.solids().into_iter().find(|solid| solid.view.id == id)
    }

    /// In logical pixels.
    fn bounds(&self, view: &Painted) -> Rect {
        self.nodes.get(view.entity).map_or(Rect::EMPTY, |(node, transform)| {
            let pixel = node.inverse_scale_factor * self.scale.0;
            Rect::from_center_size(transform.translation * pixel, node.size * pixel)
        })
    }

    /// The list that a view is in, and how many units down it must go to show it.
    fn reveal(&self, id: ViewId) -> Option<(&Painted, f32)> {
        let Solid { view, list } = self.find(id)?;
        let (window, wanted) = (self.bounds(list?), self.bounds(view).inflate(REVEAL_MARGIN));
        let pixels = (wanted.max.y - window.max.y).max(0.0) + (wanted.min.y - window.min.y).min(0.0);
        Some((list?, pixels / self.scale.0))
    }
}

impl Layout for PaintedLayout<'_, '_> {
    fn rect(&self, id: ViewId) -> Option<ui::Rect> {
        let Rect { min, max } = self.bounds(self.find(id)?.view);
        Some(ui::Rect { min, max })
    }

    fn solid_at(&self, point: Vec2) -> Option<ViewId> {
        let is_under = |view: &Painted| self.bounds(view).contains(point);
        let mut solids = self.solids().into_iter().rev();
        solids
            .find(|solid| is_under(solid.view) && solid.list.is_none_or(is_under))
            .map(|solid| solid.view.id)
    }
}

/// Scrolls a list as the interface asks, and keeps the focused button in sight.
pub(super) fn scroll(
    presenter: Res<Presenter>,
    layout: PaintedLayout,
    mut lists: Query<(&ComputedNode, &mut ScrollPosition)>,
    mut revealed: Local<Option<ViewId>>,
) {
    let status = presenter.ui().status();
    let asked = status.scroll.and_then(|(id, units)| Some((layout.find(id)?.view, units)));
    let has_moved = std::mem::replace(&mut *revealed, status.focused) != status.focused;
    let reveal = status.focused.filter(|_| has_moved).and_then(|id| layout.reveal(id));
    for (list, units) in asked.into_iter().chain(reveal) {
        let Ok((node, mut position)) = lists.get_mut(list.entity) else { continue };
        let most = (node.content_size.y - node.size.y).max(0.0) * node.inverse_scale_factor;
        let wanted = (position.y.min(most) + units).clamp(0.0, most);
        position.y = if list.follows_end && wanted >= most { END } else { wanted };
    }
}
