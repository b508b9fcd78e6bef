//! Plays each scene, and records what happened.

use std::collections::{BTreeMap, BTreeSet};

use dee_admin_protocol::AdminRequest;
use dee_admin_protocol::entities::BodyView;
use dee_model::ids::EntityId;
use dee_model::space::Vector;
use dee_model::time::{TICK_HZ, TICK_SECONDS};

use super::scene::{Scene, Site};
use super::testbed::{
    Testbed, call_scene_builder, live_bodies, node_name, pin_zones, set_up, status, stored_body,
};
use crate::SimError;

/// How long a stack must stand. It is also how long anything is given to fall asleep.
const STANDING_S: f64 = 30.0;
/// The clock's height before it is started, and how far it rises in a tick.
const CLOCK_M: (f64, f64) = (10.0, 0.01);
const FOLLOWED_TICKS: u64 = 4 * TICK_HZ;
const UNLOAD_TIMEOUT_S: f64 = 120.0;

/// The measurements of one run of a scene.
#[derive(Clone, Debug, Default)]
pub struct Recording {
    /// How many bodies the scene made.
    pub(super) made: usize,
    /// Those bodies at the end.
    pub(super) last: Vec<BodyView>,
    /// How long they took to fall asleep for good, if they did.
    pub(super) asleep_s: Option<f64>,
    /// Where the nth body was, so many ticks after it was set going.
    pub(super) path: BTreeMap<(u64, usize), Vector>,
    /// The furthest that a sleeping body was moved by each thing done to its zone.
    pub(super) shifts_m: Vec<(&'static str, f64)>,
    /// Every node that was seen to own one of the bodies.
    pub(super) owners: BTreeSet<String>,
}

/// Plays a scene in a fresh world, with its site spread over so many nodes.
pub fn record(
    testbed: &mut dyn Testbed,
    scene: Scene,
    site: Site,
    nodes: usize,
) -> Result<Recording, SimError> {
    let bodies = set_up(testbed, scene, site, nodes)?;
    let mut recorder =
        Recorder { testbed, recording: Recording { made: bodies.len(), ..Recording::default() }, bodies };
    match scene {
        Scene::Balls => recorder.watch_for(1.5)?,
        Scene::Stack | Scene::Pyramid => recorder.stand()?,
        Scene::Pour | Scene::WidePour => recorder.settle()?,
        Scene::RollingBall | Scene::Chain => recorder.record_paths(site)?,
        Scene::Sleeper => recorder.shuffle_zones(site, nodes)?,
    }
    Ok(recorder.recording)
}

struct Recorder<'a> {
    testbed: &'a mut dyn Testbed,
    bodies: Vec<EntityId>,
    recording: Recording,
}

impl Recorder<'_> {
    /// Reads the bodies from their nodes, and says whether all of them are there and asleep.
    fn sample(&mut self) -> Result<bool, SimError> {
        let seen = live_bodies(self.testbed, &self.bodies)?;
        self.recording.owners.extend(seen.iter().filter_map(|body| body.node.clone()));
        let asleep = seen.len() == self.bodies.len() && seen.iter().all(|body| body.asleep);
        self.recording.last = seen;
        Ok(asleep)
    }

    fn watch_for(&mut self, seconds: f64) -> Result<(), SimError> {
        let start = self.testbed.now();
        while self.testbed.now().seconds_after(start) < seconds {
            self.testbed.pause(0.1);
            self.sample()?;
        }
        Ok(())
    }

    /// Waits until the bodies have been asleep for half a second, and notes when that began.
    fn settle(&mut self) -> Result<(), SimError> {
        let (start, mut elapsed_s) = (self.testbed.now(), 0.0);
        self.recording.asleep_s = None;
        while self.recording.asleep_s.map_or(elapsed_s < STANDING_S, |since_s| elapsed_s < since_s + 0.5) {
            self.testbed.pause(if self.bodies.len() > 100 { 0.25 } else { 0.05 });
            let asleep = self.sample()?;
            elapsed_s = self.testbed.now().seconds_after(start);
            self.recording.asleep_s = asleep.then(|| self.recording.asleep_s.unwrap_or(elapsed_s));
        }
        Ok(())
    }

    fn stand(&mut self) -> Result<(), SimError> {
        let start = self.testbed.now();
        self.settle()?;
        self.testbed.pause((STANDING_S - self.testbed.now().seconds_after(start)).max(0.0));
        if !self.sample()? {
            // By now the zones may have been unloaded, and then only the store has the bodies.
            let stored_body = self.bodies.iter().map(|id| stored_body(self.testbed, format!("#{id}")));
            self.recording.last = stored_body.collect::<Result<_, _>>()?;
        }
        let stays_asleep = self.recording.last.iter().all(|body| body.asleep);
        self.recording.asleep_s = self.recording.asleep_s.filter(|_| stays_asleep);
        Ok(())
    }

    /// Sets the scene going from rest, and notes where its bodies are at each tick that it manages to look.
    fn record_paths(&mut self, site: Site) -> Result<(), SimError> {
        self.settle()?;
        let clock = stored_body(self.testbed, "clock".to_owned())?.entity;
        call_scene_builder(self.testbed, &format!("release({})", site == Site::Corner))?;
        self.testbed.pause(2.0 * TICK_SECONDS);
        let (mut samples, start) = (Vec::new(), self.testbed.now());
        while self.testbed.now().seconds_after(start) < FOLLOWED_TICKS as f64 * TICK_SECONDS {
            self.sample()?;
            samples.extend(self.recording.last.iter().map(|body| (body.tick, body.entity, body.position)));
            self.testbed.pause(TICK_SECONDS * 0.7);
        }
        let clock = live_bodies(self.testbed, &[clock])?.pop().ok_or(SimError::Stuck("the clock"))?;
        let ticks_run = ((clock.position.y - CLOCK_M.0) / CLOCK_M.1).round() as u64;
        for (tick, entity, position) in samples {
            let place = self.bodies.iter().position(|&id| id == entity).expect("only these were asked for");
            self.recording.path.insert(((tick.0 + ticks_run).saturating_sub(clock.tick.0), place), position);
        }
        Ok(())
    }

    fn shuffle_zones(&mut self, site: Site, nodes: usize) -> Result<(), SimError> {
        self.settle()?;
        self.disturb("moved", |testbed| {
            pin_zones(testbed, Scene::Sleeper, site, |zone| Some((zone + 1) % nodes))
        })?;
        self.disturb("reloaded", |testbed| {
            let start = testbed.now();
            while status(testbed)?
                .nodes
                .iter()
                .any(|node| node.report.as_ref().is_some_and(|it| it.bodies > 0))
            {
                if testbed.now().seconds_after(start) > UNLOAD_TIMEOUT_S {
                    return Err(SimError::Stuck("the zones to be unloaded"));
                }
                testbed.pause(5.0);
            }
            call_scene_builder(testbed, "visit()").map(drop)
        })?;
        self.disturb("drained", |testbed| testbed.command(AdminRequest::Drain(node_name(0))).map(drop))
    }

    /// Does something to the zones of a sleeping stack, and notes how far that moves it.
    fn disturb(
        &mut self,
        name: &'static str,
        disturbance: impl FnOnce(&mut dyn Testbed) -> Result<(), SimError>,
    ) -> Result<(), SimError> {
        let before = self.recording.last.clone();
        disturbance(self.testbed)?;
        self.settle()?;
        let after = &self.recording.last;
        let shift_m =
            if self.recording.asleep_s.is_some() { furthest_m(&before, after) } else { f64::INFINITY };
        self.recording.shifts_m.push((name, shift_m));
        Ok(())
    }
}

/// The greatest distance between corresponding bodies; infinite if one is missing.
pub(super) fn furthest_m(these: &[BodyView], those: &[BodyView]) -> f64 {
    let distances = these.iter().zip(those).map(|(this, that)| (this.position - that.position).norm());
    distances.reduce(f64::max).filter(|_| these.len() == those.len()).unwrap_or(f64::INFINITY)
}
