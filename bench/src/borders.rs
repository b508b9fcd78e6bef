//! `dee bench borders`: physics on a border and on a corner between real processes, against one process.

use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use clap::Args;
use dee_admin_protocol::{AdminReply, AdminRequest};
use dee_model::time::Time;
use dee_sim::SimError;
use dee_sim::borders::{Recording, Scene, Site, Testbed, evaluate, record};
use serde_json::{Map, Value as Json};

use super::launcher::World;
use super::{figure, progress};
use crate::args::milliseconds;

/// A scene that pauses for this long is at rest, and lets another have the machine.
const LONG_PAUSE_S: f64 = 5.0;

/// Each run has its own world. They take turns to move, so that none is late for want of a core.
static FLOOR: Mutex<()> = Mutex::new(());

#[derive(Args)]
pub(crate) struct Options {
    /// How long a message takes from one node to another
    #[arg(long, value_name = "MS", default_value = "0", value_parser = milliseconds)]
    delay: Duration,
    /// Play only these scenes
    #[arg(long, value_name = "NAME", value_delimiter = ',', value_parser = Scene::ALL.map(Scene::name))]
    scene: Vec<String>,
}

/// A world of the borders game.
pub(super) struct Theatre {
    pub(super) world: World,
    opened: Instant,
    floor: Option<MutexGuard<'static, ()>>,
}

impl Theatre {
    pub(super) fn open(nodes: usize, options: &[&str]) -> Result<Self> {
        let floor = Some(take_floor());
        let world = World::start("borders", &[], &[&["--dynamic", &nodes.to_string()], options].concat())?;
        Ok(Self { world, opened: Instant::now(), floor })
    }
}

fn take_floor() -> MutexGuard<'static, ()> {
    FLOOR.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Testbed for Theatre {
    fn command(&mut self, command: AdminRequest) -> Result<AdminReply, SimError> {
        self.world.operator.call(command).map_err(|error| SimError::Refused(format!("{error:#}")))
    }

    fn pause(&mut self, seconds: f64) {
        if seconds >= LONG_PAUSE_S {
            self.floor = None;
        }
        std::thread::sleep(Duration::from_secs_f64(seconds));
        self.floor.get_or_insert_with(take_floor);
    }

    fn now(&self) -> Time {
        Time::default() + self.opened.elapsed()
    }
}

pub(super) fn run(options: &Options) -> Result<Json> {
    let chosen =
        |scene: &Scene| options.scene.is_empty() || options.scene.iter().any(|name| name == scene.name());
    let scenes = Scene::ALL.into_iter().filter(chosen);
    let trials: Vec<_> = scenes.flat_map(|scene| [(scene, Site::Border), (scene, Site::Corner)]).collect();
    let references =
        trials.iter().filter(|(scene, _)| scene.needs_reference()).map(|&(scene, site)| (scene, site, 1));
    let runs = references.chain(trials.iter().map(|&(scene, site)| (scene, site, site.nodes())));
    let recordings = std::thread::scope(|scope| {
        let started = Vec::from_iter(runs.map(|run| (run, scope.spawn(move || play(run, options.delay)))));
        let finished =
            started.into_iter().map(|(run, thread)| Ok((run, thread.join().expect("a run does not panic")?)));
        finished.collect::<Result<BTreeMap<_, _>>>()
    })?;

    let (mut figures, mut missed, nothing) = (Map::new(), Vec::new(), Recording::default());
    figures.insert("delay_ms".to_owned(), figure(options.delay.as_secs_f64() * 1e3));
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
    let mut theatre = Theatre::open(nodes, &["--link-delay", &(delay.as_secs_f64() * 1e3).to_string()])?;
    let what = format!("{} on a {}, {nodes}-node", scene.name(), site.name());
    progress(&what);
    record(&mut theatre, scene, site, nodes).context(what)
}
