//! The placement lines that a change of content must look at.

use std::collections::BTreeSet;
use std::rc::Rc;

use dee_compiler::{Content, Placement};

use crate::runtime;
use crate::state::{Schema, State};

/// The placements of new content, with a template's given once for each of its instances.
pub(super) struct PlacementLines {
    worlds: Vec<Rc<[Placement]>>,
    /// The worlds and instances whose placements have not changed, which are left out.
    unchanged: BTreeSet<String>,
}

impl PlacementLines {
    /// `live` is the content whose placements have all been made, unless the world is starting.
    pub(super) fn new(content: &Content, live: Option<&Content>, old: &Schema, state: &State) -> Self {
        let new = &state.schema();
        // An entity that gains a body needs its line, to know where.
        let embodied =
            old.numbering.types.iter().zip(&new.numbering.types).any(|(a, b)| a.has_body != b.has_body);
        let live = live.filter(|_| !embodied);
        let (mut all, mut same) = (Self { worlds: Vec::new(), unchanged: BTreeSet::new() }, BTreeSet::new());
        for world in new.catalog.worlds.values() {
            let (name, lines) = (&world.name, content.placements.of(&world.name));
            let live =
                live.filter(|live| live.worlds.get(name).is_some_and(|it| it.template == world.template));
            let before = live.map(|live| live.placements.of(name));
            match (
                before.is_some_and(|before| Rc::ptr_eq(&before, &lines) || before == lines),
                world.template,
            ) {
                (true, true) => _ = same.insert(world.id),
                (true, false) => _ = all.unchanged.insert(name.clone()),
                (false, true) => {}
                (false, false) => all.worlds.push(lines),
            }
        }
        // Entities are made in the order in which the worlds' files ran.
        all.worlds
            .sort_by(|a, b| a.first().map(|it| &it.origin.file).cmp(&b.first().map(|it| &it.origin.file)));
        for world in state.worlds.instances() {
            if same.contains(&world.declared()) {
                all.unchanged.insert(new.world_name(world));
            } else {
                all.worlds.push(runtime::instance_placements(new, world).collect());
            }
        }
        all
    }

    pub(super) fn skips(&self, world: &str) -> bool {
        self.unchanged.contains(world)
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = &Placement> {
        self.worlds.iter().flat_map(|lines| lines.iter())
    }
}
