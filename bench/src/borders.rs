//! `dee bench borders`: physics on a border and on a corner between real processes, against one process.

use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use dee_admin_protocol::{AdminReply, AdminRequest};
use dee_model::time::Time;
use dee_sim::SimError;
use dee_sim::borders::{Recording, Scene, Site, Testbed, evaluate, record};
use serde_json::{Map, Value as Json};

use crate::report::{figure, progress};
use crate::world::World;

/// A scene that pauses for this long is at rest, and lets another have the machine.
const LONG_PAUSE_S: f64 = 5.0;

/// Each run has its own world. They take turns to move, so that none is late for want of a core.
static CPU_TURN: Mutex<()> = Mutex::new(());

/// A world of the borders game.
pub(crate) struct BordersWorld {
    world: World,
    opened: Instant,
    cpu_turn: Option<MutexGuard<'static, ()>>,
}

impl BordersWorld {
    pub(crate) fn open(nodes: usize, options: &[&str]) -> Result<Self> {
        let cpu_turn = Some(wait_for_turn());
        let world = World::start("borders", &[], &[&["--dynamic", &nodes.to_string()], options].concat())?;
        Ok(Self { world, opened: Instant::now(), cpu_turn })
    }

    pub(crate) fn world(&mut self) -> &mut World {
        &mut self.world
    }
}

fn wait_for_turn() -> MutexGuard<'static, ()> {
    CPU_TURN.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Testbed for BordersWorld {
    fn command(&mut self, command: AdminRequest) -> Result<AdminReply, SimError> {
        self.world.operator().call(command).map_err(|error| SimError::Refused(format!("{error:#}")))
    }

    fn pause(&mut self, seconds: f64) {
        if seconds >= LONG_PAUSE_S {
            self.cpu_turn = None;
        }
        std::thread::sleep(Duration::from_secs_f64(seconds));
        self.cpu_turn.get_or_insert_with(wait_for_turn);
    }

    fn now(&self) -> Time {
        Time::default() + self.opened.elapsed()
    }
}

/// Plays the named scenes, or all if there are none, with this delay between nodes.
pub fn borders(names: &[String], delay: Duration) -> Result<Json> {
    let chosen = |scene: &Scene| names.is_empty() || names.iter().any(|name| name == scene.name());
    let scenes = Scene::ALL.into_iter().filter(chosen);
    let trials: Vec<_> = scenes.flat_map(|scene| [(scene, Site::Border), (scene, Site::Corner)]).collect();
    let references =
        trials.iter().filter(|(scene, _)| scene.needs_reference()).map(|&(scene, site)| (scene, site, 1));
    let runs = references.chain(trials.iter().map(|&(scene, site)| (scene, site, site.nodes())));
    let recordings = std::thread::scope(|scope| {
        let started = Vec::from_iter(runs.map(|run| (run, scope.spawn(move || play(run, delay)))));
        let finished =
            started.into_iter().map(|(run, thread)| Ok((run, thread.join().expect("a run does not panic")?)));
        finished.collect::<Result<BTreeMap<_, _>>>()
    })?;

    let (mut figures, mut missed, nothing) = (Map::new(), Vec::new(), Recording::default());
    figures.insert("delay_ms".to_owned(), figure(delay.as_secs_f64() * 1e3));
    for (scene, site) in trials {
        let reference = recordings.get(&(scene, site, 1)).unwrap_or(&nothing);
        for measure in evaluate(scene, &recordings[&(scene, site, site.nodes())], reference) {
            let name = format!("{}_{}_{}", scene.name(), site.name(), measure.name);
            missed.extend((!measure.holds()).then(|| name.clone()));
            figures.insert(name, figure(measure.value));
        }
    }
    figures.insert("missed".to_owned(), missed.into());
    Ok(figures.into())
}

fn play((scene, site, nodes): (Scene, Site, usize), delay: Duration) -> Result<Recording> {
    let mut testbed = BordersWorld::open(nodes, &["--link-delay", &(delay.as_secs_f64() * 1e3).to_string()])?;
    let what = format!("{} on a {}, {nodes}-node", scene.name(), site.name());
    progress(&what);
    record(&mut testbed, scene, site, nodes).context(what)
}
