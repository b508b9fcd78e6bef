//! Runs the worlds' files and links their placements, unless the last load's can be kept.
//!
//! A large world is kept if its file, its terrain and all that the file can read are as they were, if it did nothing
//! but place and scatter, and if its placements still suit their types. So a change to the rules costs the same
//! however many placements there are.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

use bytes::Bytes;
use dee_geometry::terrain::Land;
use dee_model::catalog::World;
use dee_model::terrain::Terrain;
use dee_script::Sandbox;
use indexmap::IndexMap;

use crate::content::{Placement, Placements, Type};
use crate::link::placements::{self, Assumptions};
use crate::lua::declare::{Phase, Registry, ScatterDeclaration};
use crate::lua::inputs::{Digest, Inputs, Words};
use crate::parse::placements::PlacementDeclaration;

/// A world with fewer placements is run again every time, which takes a few milliseconds.
const MIN_KEPT_PLACEMENTS: usize = 1000;

thread_local! {
    /// The worlds of the last load that had no mistake, by path, with nothing for a small one.
    static LAST_LOADED: RefCell<BTreeMap<String, Option<Rc<KeptWorld>>>> = RefCell::default();
}

/// All that decides what a world's file declares.
struct Causes {
    bytes: Bytes,
    words: Rc<Words>,
    terrain: Option<Arc<Terrain>>,
    digest: Digest,
}

struct KeptWorld {
    causes: Causes,
    placements: Rc<[Placement]>,
    scatters: Vec<ScatterDeclaration>,
    assumptions: Assumptions,
}

enum WorldRun {
    Kept(Rc<KeptWorld>),
    /// With its causes and its scatters, if it may be kept.
    Fresh(Vec<PlacementDeclaration>, Option<(Causes, Vec<ScatterDeclaration>)>),
}

/// The worlds of one load.
#[derive(Default)]
pub(crate) struct WorldFiles {
    /// Each with its path and its name.
    runs: Vec<(String, String, WorldRun)>,
}

impl WorldFiles {
    pub(crate) fn run(
        &mut self,
        path: String,
        world: &World,
        sandbox: &Sandbox,
        inputs: Inputs<'_>,
        registry: &Registry,
    ) -> mlua::Result<()> {
        let earlier = LAST_LOADED.with_borrow(|last| last.get(&path).cloned());
        let bytes = inputs.folder.get(&path).expect("it has just been listed").clone();
        let same = earlier.clone().flatten().filter(|it| it.causes.bytes == bytes);
        let causes = || {
            let words =
                same.as_ref().map_or_else(|| Rc::new(Words::of(&bytes)), |it| Rc::clone(&it.causes.words));
            Some(Causes { digest: inputs.digest(&words)?, words, terrain: world.terrain.clone(), bytes })
        };
        let causes = if matches!(earlier, Some(None)) { None } else { causes() };
        let holds = |kept: &Rc<KeptWorld>| {
            causes
                .as_ref()
                .is_some_and(|it| (&it.digest, &it.terrain) == (&kept.causes.digest, &kept.causes.terrain))
        };
        // A load that is going to be refused should not hold up play to find more mistakes.
        let run = match same.filter(|kept| registry.report.has_mistakes() || holds(kept)) {
            Some(kept) => {
                registry.declared.borrow_mut().scatters.extend_from_slice(&kept.scatters);
                WorldRun::Kept(kept)
            }
            None => run_file(&path, world, causes, sandbox, inputs, registry)?,
        };
        self.runs.push((path, world.name.clone(), run));
        Ok(())
    }

    /// Gives nothing if a world that was kept no longer suits its types. The load must then begin again.
    pub(crate) fn link(
        self,
        types: &IndexMap<String, Rc<Type>>,
        worlds: &IndexMap<String, World>,
        registry: &Registry,
    ) -> Option<Placements> {
        let (declared, report) = (registry.declared.borrow(), &registry.report);
        let (mut linked, mut loaded) = (Placements::default(), BTreeMap::new());
        for (path, name, run) in self.runs {
            let world = &worlds[&name];
            let (placements, kept) = match run {
                WorldRun::Kept(kept) if report.has_mistakes() || kept.assumptions.hold(types, world) => {
                    (Rc::clone(&kept.placements), Some(kept))
                }
                WorldRun::Kept(_) => {
                    LAST_LOADED.take();
                    return None;
                }
                WorldRun::Fresh(lines, source) => {
                    let placements = placements::link(lines, &declared, types, worlds, report);
                    let kept = source.map(|(causes, scatters)| {
                        let assumptions = Assumptions::of(&placements, types, world);
                        Rc::new(KeptWorld {
                            causes,
                            placements: Rc::clone(&placements),
                            scatters,
                            assumptions,
                        })
                    });
                    (placements, kept)
                }
            };
            if kept.is_some() || placements.len() < MIN_KEPT_PLACEMENTS {
                loaded.insert(path, kept);
            }
            linked.insert(name, placements);
        }
        if !report.has_mistakes() {
            LAST_LOADED.set(loaded);
        }
        Some(linked)
    }
}

fn run_file(
    path: &str,
    world: &World,
    causes: Option<Causes>,
    sandbox: &Sandbox,
    inputs: Inputs<'_>,
    registry: &Registry,
) -> mlua::Result<WorldRun> {
    let (calls_before, scatters_before) = {
        let declared = &mut *registry.declared.borrow_mut();
        (declared.land, declared.phase) = (Land::of(world), Phase::World(world.name.clone()));
        (declared.calls, declared.scatters.len())
    };
    inputs.modules.take_required();
    inputs.modules.add(sandbox, inputs.folder, path, None, &registry.report)?;
    inputs.modules.run(sandbox, path, &registry.report);

    let declared = &mut *registry.declared.borrow_mut();
    declared.land = None;
    let (lines, scatters) = (std::mem::take(&mut declared.placements), &declared.scatters[scatters_before..]);
    let causes = causes.filter(|causes| {
        lines.len() >= MIN_KEPT_PLACEMENTS
            && declared.calls - calls_before == lines.len() + scatters.len()
            && inputs.modules.take_required().is_subset(&causes.digest.modules)
            && inputs.digest(&causes.words).is_some_and(|after| after == causes.digest)
    });
    Ok(WorldRun::Fresh(lines, causes.map(|causes| (causes, scatters.to_vec()))))
}
