//! The game's own screens: what the player has done in them, and their views.
//!
//! A screen's view is kept, and described again only when something that it shows has changed.

mod arrangement;
mod bearings;
mod content;
mod controls;
mod drawing;
mod locals;
mod using;

use std::sync::Arc;

use dee_model::value::Value;
use dee_model::widget::{self, Anchor, FieldBinding, Slot, WidgetKind};
use dee_model::widget_reading::{self, WidgetPath};
use dee_replica::Replica;
use glam::Vec2;

pub(super) use self::arrangement::sign;
use self::drawing::{Drawing, read_field};
use self::locals::Locals;
use super::context::UiContext;
use super::picture::{ASK_EVERY, Pictures};
use super::screen::Screen;
use super::view::View;

/// What a control of an open screen does.
#[derive(Clone, PartialEq)]
pub enum ScreenAction {
    Button(WidgetRef),
    Slot(WidgetRef),
    /// Moves the slider that has this id.
    Slide(usize),
    /// Takes an option of the tabs or the choice that has this id.
    Pick(usize, usize),
    /// Closes the screen that has this id.
    Close(usize),
    /// Brings forward a window for which there was no room.
    Raise(usize),
}

#[derive(Clone, PartialEq)]
pub struct WidgetRef {
    screen: usize,
    path: WidgetPath,
}

#[derive(Default)]
pub(super) struct Screens {
    /// The one in front is last.
    open: Vec<OpenScreen>,
    /// The last that was given to a screen or a control. The first is 1.
    last_id: usize,
    /// The id of the input that has the caret.
    typing: Option<usize>,
    carried: Option<Carried>,
    /// An input that was sent with Enter, and the number of that act.
    submitted: Option<(usize, u64)>,
    /// What every view was last described for.
    stamp: Option<Stamp>,
    /// Changes whenever the windows' view would.
    revision: u32,
}

struct OpenScreen {
    id: usize,
    name: String,
    /// As the player last saw it, which is what a press means.
    drawn: widget::Screen,
    locals: Locals,
    is_stale: bool,
    view: View,
    shows: Shows,
}

/// What describing a screen has found out about it.
#[derive(Default)]
struct Shows {
    /// The fields that it follows, as they were.
    fields: Vec<(FieldBinding, Value)>,
    /// Whether it changes by itself, as a minimap or a drifting number does.
    is_live: bool,
    /// The slot that is being carried.
    carried: Option<View>,
}

/// A slot that has been picked up.
struct Carried {
    from: WidgetRef,
    slot: Slot,
    /// Where the pointer is, if it is being dragged.
    at: Option<Vec2>,
}

#[derive(PartialEq)]
struct Stamp {
    screen: Screen,
    /// The addresses of the language and the catalog.
    sources: [usize; 2],
    pictures: (u32, u64),
}

impl Screens {
    /// Takes in what the rules have opened, drawn again and closed.
    pub(super) fn follow(&mut self, replica: &Replica) {
        let (screens, count) = (&replica.personal().screens, self.open.len());
        self.open.retain(|open| screens.contains_key(&open.name));
        self.revision += u32::from(self.open.len() != count);
        let mut changed = Vec::from_iter(screens.iter().filter(|(name, new)| {
            let is_same = |old: &widget::Screen| {
                Arc::ptr_eq(&old.root, &new.root)
                    && (&old.title, old.anchor, old.closable, old.order)
                        == (&new.title, new.anchor, new.closable, new.order)
            };
            !self.open.iter().any(|open| open.name == **name && is_same(&open.drawn))
        }));
        while let Some(first) = (0..changed.len()).min_by_key(|&index| changed[index].1.order) {
            let (name, screen) = changed.swap_remove(first);
            self.take_in(name, screen);
        }
        let Self { open, typing, carried, .. } = self;
        typing.take_if(|id| open.iter().all(|screen| screen.locals.by_id(*id).is_none()));
        carried.take_if(|carried| open.iter().all(|screen| screen.id != carried.from.screen));
    }

    fn take_in(&mut self, name: &str, drawn: &widget::Screen) {
        let index = self.open.iter().position(|open| open.name == name);
        let mut open = index.map_or_else(
            || {
                self.last_id += 1;
                let (locals, view, shows) = Default::default();
                let (id, name) = (self.last_id, name.to_owned());
                OpenScreen { id, name, drawn: drawn.clone(), locals, is_stale: true, view, shows }
            },
            |index| self.open.remove(index),
        );
        let index = index.filter(|_| open.drawn.order == drawn.order).unwrap_or(self.open.len());
        self.revision += u32::from(open.drawn.anchor != drawn.anchor);
        (open.drawn, open.is_stale) = (drawn.clone(), true);
        open.locals.follow(&drawn.root, &mut self.last_id);
        if let Some(mut carried) = self.carried.take_if(|carried| carried.from.screen == open.id) {
            let slots = widget_reading::with_paths(&drawn.root).into_iter().filter(|(_, widget)| {
                let Slot { holds, group, .. } = &carried.slot;
                matches!(&widget.kind, WidgetKind::Slot(it) if (&it.holds, &it.group) == (holds, group))
            });
            if let Some((path, _)) = slots.min_by_key(|(path, _)| *path != carried.from.path) {
                carried.from.path = path;
                self.carried = Some(carried);
            } else {
                self.redraw();
            }
        }
        self.open.insert(index, open);
    }

    /// Describes again those that have changed.
    pub(super) fn draw(&mut self, replica: &Replica, context: &UiContext, pictures: &mut Pictures) {
        let stamp = Some(Stamp {
            screen: context.screen(),
            sources: [
                Arc::as_ptr(&replica.personal().language).addr(),
                Arc::as_ptr(replica.catalog()).addr(),
            ],
            pictures: (pictures.revision(), context.picker.frame.elapsed.as_secs() / ASK_EVERY.as_secs()),
        });
        if self.stamp != stamp {
            self.stamp = stamp;
            self.redraw();
        }
        for open in &mut self.open {
            let has_changed = |(field, value): &(FieldBinding, Value)| read_field(replica, field) != value;
            if open.is_stale || open.shows.is_live || open.shows.fields.iter().any(has_changed) {
                let mut drawing = Drawing::new(replica, context, pictures);
                drawing.make_usable(open.id, &open.locals, self.typing, self.carried.as_ref());
                let view = arrangement::screen(&mut drawing, open);
                (open.shows, open.view, open.is_stale) = (drawing.shows, view, false);
                self.revision += u32::from(open.drawn.anchor.is_none());
            }
        }
    }

    fn redraw(&mut self) {
        self.open.iter_mut().for_each(|open| open.is_stale = true);
    }

    pub(super) fn revision(&self) -> u32 {
        self.revision
    }

    /// From the back to the front.
    fn windows(&self) -> impl DoubleEndedIterator<Item = &OpenScreen> {
        self.open.iter().filter(|open| open.drawn.anchor.is_none())
    }

    /// What the window in front is called.
    pub(super) fn heading(&self) -> Option<String> {
        self.windows().next_back().map(OpenScreen::title)
    }

    pub(super) fn anchored(&self, anchor: Anchor) -> impl Iterator<Item = View> {
        self.open.iter().filter(move |open| open.drawn.anchor == Some(anchor)).map(|open| open.view.clone())
    }

    /// Whether the HUD has any control that keys or a gamepad might want to reach.
    pub(super) fn has_anchored_controls(&self) -> bool {
        let mut views =
            self.open.iter().filter(|open| open.drawn.anchor.is_some()).flat_map(|it| it.view.shown());
        views.any(|view| view.press.is_some())
    }
}

impl OpenScreen {
    fn title(&self) -> String {
        self.drawn.title.clone().unwrap_or_else(|| super::labels::title(&self.name))
    }
}
