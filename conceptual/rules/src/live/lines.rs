//! The placement lines that a change of content must look at.

use std::borrow::Cow;
use std::collections::BTreeSet;

use dee_compiler::{Content, Placement};

use crate::runtime;
use crate::state::{Schema, State};

/// The placements of new content, with a template's given once for each of its instances.
pub(super) struct PlacementLines<'a> {
    lines: Vec<Cow<'a, Placement>>,
    /// The instances whose templates have not changed, which are left out.
    unchanged: BTreeSet<String>,
}

impl<'a> PlacementLines<'a> {
    pub(super) fn new(content: &'a Content, old: &Schema, state: &State) -> Self {
        let new = &state.schema();
        let standing = content.placements.iter().filter(|it| !content.worlds[&it.world].template);
        let mut all = Self { lines: standing.map(Cow::Borrowed).collect(), unchanged: BTreeSet::new() };
        // An entity that gains a body needs its line, to know where.
        let embodied =
            old.numbering.types.iter().zip(&new.numbering.types).any(|(a, b)| a.has_body != b.has_body);
        let same =
            new.templates.iter().filter(|(id, lines)| !embodied && old.templates.get(id) == Some(lines));
        let same = BTreeSet::from_iter(same.map(|(id, _)| *id));
        for world in state.worlds.instances() {
            if same.contains(&world.declared()) {
                all.unchanged.insert(new.world_name(world));
            } else {
                all.lines.extend(runtime::instance_placements(new, world).map(Cow::Owned));
            }
        }
        all
    }

    pub(super) fn skips(&self, world: &str) -> bool {
        self.unchanged.contains(world)
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = &Placement> {
        self.lines.iter().map(|line| &**line)
    }
}
