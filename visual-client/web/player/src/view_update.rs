//! A view, less the parts that the page has already painted. Name tags move in every frame, but seldom change.

use dee_presentation::ui::style::Position;
use dee_presentation::ui::{View, ViewId};
use serde::Serialize;
use tsify::Tsify;

#[derive(Serialize, Tsify)]
#[serde(untagged)]
pub(crate) enum ViewUpdate {
    /// It is as it was, with all that is in it, though it may have a new [`Placement`].
    Kept(ViewId),
    /// The view's own list of children is left empty.
    Changed { view: Box<View>, children: Vec<ViewUpdate> },
}

/// Where a view is now. The page sets this directly, since it costs far less than painting the view again.
#[derive(Serialize, Tsify)]
pub(crate) struct Placement {
    id: ViewId,
    position: Option<Position>,
}

impl ViewUpdate {
    /// `painted` is the view with the same id that the page has, if it has one.
    pub(crate) fn new(mut view: View, painted: Option<&View>, placements: &mut Vec<Placement>) -> Self {
        if painted == Some(&view) {
            return Self::Kept(view.id);
        }
        let (position, painted_at) = (view.style.position, painted.and_then(|it| it.style.position));
        if position.or(painted_at).is_some() {
            placements.push(Placement { id: view.id, position });
        }
        view.style.position = position.and(painted_at.or(position));
        if painted == Some(&view) {
            return Self::Kept(view.id);
        }
        // The page paints nothing of what is in a hidden view.
        let before = painted.filter(|it| !it.style.hidden).map_or(&[][..], |it| &it.children);
        let children = std::mem::take(&mut view.children).into_iter().enumerate().map(|(index, child)| {
            let in_place = before.get(index).filter(|it| it.id == child.id);
            let painted = in_place.or_else(|| before.iter().find(|it| it.id == child.id));
            Self::new(child, painted, placements)
        });
        Self::Changed { children: children.collect(), view: view.into() }
    }
}
