//! The tooltip of whatever the cursor, the keys or a finger have rested on.

use std::time::Duration;

use dee_model::theme::FramedPart;
use glam::Vec2;

use super::context::UiContext;
use super::host::Layout;
use super::layers::Layers;
use super::role::Role;
use super::theme::{self, INK, SMALL};
use super::view::{View, ViewId, column, text};

const DELAY: Duration = Duration::from_millis(450);
const MAX_WIDTH: f32 = 240.0;

#[derive(Default)]
pub(super) struct Tooltip {
    /// What is rested on, and since when.
    resting: Option<(ViewId, Duration)>,
    view: Option<View>,
}

impl Tooltip {
    pub(super) fn follow(
        &mut self,
        pointed: Option<ViewId>,
        layers: &Layers,
        layout: &dyn Layout,
        context: &UiContext,
    ) {
        let around = pointed.map(|id| layers.ancestry(id)).unwrap_or_default();
        let found = around.into_iter().find_map(|view| Some((view.id, view.tooltip.as_ref()?)));
        let now = context.picker.frame.elapsed;
        self.resting = found.map(|(id, _)| self.resting.filter(|(old, _)| *old == id).unwrap_or((id, now)));
        let due = found.filter(|_| self.resting.is_some_and(|(_, since)| now >= since + DELAY));
        self.view = due.and_then(|(id, words)| {
            let (rect, size) = (layout.rect(id)?, context.screen().size);
            let [min, max] = [rect.min, rect.max].map(|corner| context.in_units(corner));
            // It leans away from a side that it is near, and is above the finger or the cursor if there is room.
            let x = min.x.midpoint(max.x);
            let lean = (x / (MAX_WIDTH + 40.0)).min(0.5).max(1.0 - (size.x - x) / (MAX_WIDTH + 40.0));
            let (y, rise) = if min.y > size.y * 0.25 { (min.y - 6.0, 1.0) } else { (max.y + 6.0, 0.0) };
            let card = column(0.0).padded(10.0, 7.0).filled(theme::PANEL, 6.0).edged(theme::RIM, 1.0);
            let card = card.framed_as(FramedPart::Tooltip).role(Role::Tooltip).keyed(id);
            Some(
                card.child(text(words, SMALL, INK).at_most(MAX_WIDTH))
                    .at(Vec2::new(x, y).round(), Vec2::new(lean, rise)),
            )
        });
    }

    pub(super) fn view(&self) -> Option<View> {
        self.view.clone()
    }

    pub(super) fn is_shown(&self) -> bool {
        self.view.is_some()
    }
}
