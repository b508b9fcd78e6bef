//! Lets a redraw skip the widgets whose tables are as they were, since reading one costs more than making it.
//!
//! A widget is kept if its table has the same fingerprint as the one in its place last time, and reading that asked
//! nothing of the world but whether some entities exist. The new tree then has a blank there, which
//! [`KeptWidgets::restore`] fills from the old one.

use std::mem;

use dee_model::ids::{ContentVersion, EntityId};
use dee_model::value::Value;
use dee_model::widget::Widget;
use dee_model::widget_patch::WidgetPatch;
use dee_model::widget_reading::WidgetPath;

use crate::state::{Read, State};

/// How much of a screen's limits is used.
#[derive(Clone, Copy, Default)]
pub(super) struct Size {
    pub(super) widgets: usize,
    pub(super) bytes: usize,
}

/// What reading one widget took.
#[derive(Default)]
struct Reading {
    /// It has none if the widget cannot be kept.
    fingerprint: Option<u64>,
    size: Size,
    entities: Box<[EntityId]>,
    children: Vec<Reading>,
}

/// What one draw of a screen leaves for the next.
#[derive(Default)]
pub(crate) struct DrawMemo {
    /// A widget's verb depends on these too.
    context: (ContentVersion, Vec<Value>),
    root: Vec<Reading>,
}

/// The places where a new tree has blanks.
#[derive(Default)]
pub(crate) struct KeptWidgets(Vec<WidgetPath>);

/// The children of one widget that is being read.
#[derive(Default)]
struct Level {
    earlier: Vec<Reading>,
    now: Vec<Reading>,
}

/// Follows a reader through a tree.
pub(super) struct Reuse {
    context: (ContentVersion, Vec<Value>),
    /// From the list that has only the root, inward.
    levels: Vec<Level>,
    kept: KeptWidgets,
}

impl Reuse {
    pub(super) fn new(memo: DrawMemo, version: ContentVersion, args: &[Value]) -> Self {
        let context = (version, args.to_vec());
        let earlier = if memo.context == context { memo.root } else { Vec::new() };
        Self { context, levels: vec![Level { earlier, now: Vec::new() }], kept: KeptWidgets::default() }
    }

    /// Starts again, with nothing to keep.
    pub(super) fn forget(&mut self) {
        (self.levels, self.kept) = (vec![Level::default()], KeptWidgets::default());
    }

    fn level(&mut self) -> &mut Level {
        self.levels.last_mut().expect("the root's level stays")
    }

    /// Says how many children come next. A difference pairs children by place only while their number is the same.
    pub(super) fn expect_children(&mut self, count: usize) {
        if self.level().earlier.len() != count {
            self.level().earlier.clear();
        }
    }

    /// Keeps the next widget, if it can, and gives its size.
    pub(super) fn keep(&mut self, fingerprint: u64, state: &State) -> Option<Size> {
        let level = self.level();
        let is_same = |earlier: &&mut Reading| {
            earlier.fingerprint == Some(fingerprint)
                && earlier.entities.iter().all(|id| state.entities.get(*id).is_some())
        };
        let reading = mem::take(level.earlier.get_mut(level.now.len()).filter(is_same)?);
        state.reads.note_all(reading.entities.iter().copied().map(Read::Entity));
        let size = reading.size;
        self.kept.0.push(self.levels[1..].iter().map(|level| level.now.len() as u16).collect());
        self.level().now.push(reading);
        Some(size)
    }

    /// Begins to read the next widget.
    pub(super) fn enter(&mut self) {
        let level = self.level();
        let earlier = level.earlier.get_mut(level.now.len()).map(|it| mem::take(&mut it.children));
        self.levels.push(Level { earlier: earlier.unwrap_or_default(), now: Vec::new() });
    }

    /// Ends that, given what it has read of the world.
    pub(super) fn leave(&mut self, fingerprint: Option<u64>, size: Size, reads: &[Read]) {
        let entity = |read: &Read| if let Read::Entity(id) = read { Some(*id) } else { None };
        let entities = reads.iter().map(entity).collect::<Option<Box<[_]>>>();
        let children = self.levels.pop().expect("it follows `enter`").now;
        let fingerprint = fingerprint.filter(|_| entities.is_some());
        self.level().now.push(Reading {
            fingerprint,
            size,
            entities: entities.unwrap_or_default(),
            children,
        });
    }

    pub(super) fn finish(mut self) -> (DrawMemo, KeptWidgets) {
        (DrawMemo { root: mem::take(&mut self.level().now), context: self.context }, self.kept)
    }
}

impl KeptWidgets {
    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Moves the kept widgets from the old tree into the new one, and returns the patches between the two.
    pub(crate) fn restore(self, mut old: Widget, new: &mut Widget) -> Vec<WidgetPatch> {
        fn at<'a>(root: &'a mut Widget, path: &[u16]) -> &'a mut Widget {
            path.iter().fold(root, |widget, &index| &mut widget.children[usize::from(index)])
        }
        let widgets = Vec::from_iter(self.0.iter().map(|path| mem::take(at(&mut old, path))));
        let patches = WidgetPatch::between(&old, new);
        self.0.iter().zip(widgets).for_each(|(path, widget)| *at(new, path) = widget);
        patches
    }
}
