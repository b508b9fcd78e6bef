//! The difference between two trees of widgets, which is all that a redraw sends.

use serde::{Deserialize, Serialize};

use crate::widget::{Widget, WidgetKind, WidgetStyle};

/// A change to the widget that these indices of children lead to from the root.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct WidgetPatch(pub Vec<u16>, pub WidgetChange);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum WidgetChange {
    Kind(WidgetKind),
    Style(Option<Box<WidgetStyle>>),
    /// From this index, replaces so many children with these.
    Splice(u16, u16, Vec<Widget>),
}

impl WidgetPatch {
    /// The patches that make `new` of `old`, in order.
    pub fn between(old: &Widget, new: &Widget) -> Vec<Self> {
        let mut patches = Vec::new();
        compare(old, new, &mut Vec::new(), &mut patches);
        patches
    }

    /// Does nothing if the tree has no such widget.
    pub fn apply(self, root: &mut Widget) {
        let found = self.0.iter().try_fold(root, |widget, &at| widget.children.get_mut(usize::from(at)));
        let Some(widget) = found else { return };
        match self.1 {
            WidgetChange::Kind(kind) => widget.kind = kind,
            WidgetChange::Style(style) => widget.style = style,
            WidgetChange::Splice(at, removed, added) => {
                let range = usize::from(at)..usize::from(at) + usize::from(removed);
                if range.end <= widget.children.len() {
                    widget.children.splice(range, added);
                }
            }
        }
    }
}

fn compare(old: &Widget, new: &Widget, path: &mut Vec<u16>, patches: &mut Vec<WidgetPatch>) {
    if old.kind != new.kind {
        patches.push(WidgetPatch(path.clone(), WidgetChange::Kind(new.kind.clone())));
    }
    if old.style != new.style {
        patches.push(WidgetPatch(path.clone(), WidgetChange::Style(new.style.clone())));
    }
    let (old, new) = (&old.children[..], &new.children[..]);
    // Children are paired from the front, except for a common end, so a row that comes or goes is one splice.
    let same_end = match old.len() == new.len() {
        true => 0,
        false => old.iter().rev().zip(new.iter().rev()).take_while(|(old, new)| old == new).count(),
    };
    let (old, new) = (&old[..old.len() - same_end], &new[..new.len() - same_end]);
    for (index, (old, new)) in old.iter().zip(new).enumerate() {
        path.push(index as u16);
        compare(old, new, path, patches);
        path.pop();
    }
    if old.len() != new.len() {
        let paired = old.len().min(new.len());
        let splice = WidgetChange::Splice(paired as u16, (old.len() - paired) as u16, new[paired..].to_vec());
        patches.push(WidgetPatch(path.clone(), splice));
    }
}
