//! Injects random faults, and restarts the processes that they kill.

use std::collections::BTreeMap;
use std::time::Duration;

use dee_admin_protocol::{AdminRequest, RulesRequest};
use dee_compiler::Folder;
use dee_model::node::Role;
use dee_model::time::Time;
use rand::RngExt;
use rand::seq::IndexedRandom;
use rand_pcg::Pcg64;

use super::game::{DYNAMIC_NODES, Scenario};
use super::report::SeedReport;
use crate::{Cluster, SimError, reload_command};

/// A frozen rules process loses its lease after this long, and a standby takes over without killing it.
const LEASE: Duration = Duration::from_secs(2);

/// How long the rules may take over one of the loads in `rules/load.lua`.
const LOAD_TIME: Duration = Duration::from_secs(3);

pub(super) struct FaultInjector {
    scenario: Scenario,
    began: Time,
    /// The processes that should be running.
    roles: Vec<(String, Role)>,
    /// The mean time between faults.
    spacing_s: f64,
    next_at: Time,
    /// When every freeze, partition and disk failure so far will have ended.
    healed_at: Time,
    /// When each missing process will be started again.
    restarts: BTreeMap<String, Time>,
    lease_ends: Option<Time>,
    versions: u64,
}

fn seconds(seconds: f64) -> Duration {
    Duration::from_secs_f64(seconds)
}

impl FaultInjector {
    pub(super) fn new(cluster: &Cluster, scenario: Scenario, random: &mut Pcg64) -> Self {
        let mut roles: Vec<_> =
            cluster.servers().processes().map(|node| (node.peer.name.clone(), node.peer.role)).collect();
        roles.sort();
        let (began, spacing_s) = (cluster.now(), random.random_range(0.7..3.0));
        let (next_at, restarts) = (began + seconds(3.0), BTreeMap::new());
        Self {
            scenario,
            began,
            roles,
            spacing_s,
            next_at,
            healed_at: began,
            restarts,
            lease_ends: None,
            versions: 0,
        }
    }

    /// Whether everything has healed and been replaced.
    pub(super) fn is_over(&self, cluster: &Cluster) -> bool {
        cluster.now() > self.healed_at && self.restarts.is_empty() && self.missing(cluster).next().is_none()
    }

    fn missing(&self, cluster: &Cluster) -> impl Iterator<Item = &(String, Role)> {
        self.roles
            .iter()
            .filter(|(name, _)| cluster.servers().processes().all(|node| node.peer.name != *name))
    }

    pub(super) fn supervise(&mut self, cluster: &mut Cluster, random: &mut Pcg64) -> Result<(), SimError> {
        let now = cluster.now();
        if self.lease_ends.take_if(|ends| now >= *ends).is_some() {
            cluster.servers_mut().rename_frozen_rules("replaced");
        }
        for (name, role) in self.missing(cluster).cloned().collect::<Vec<_>>() {
            let pause = if random.random() { 0.0 } else { random.random_range(0.0..2.0) };
            if now >= *self.restarts.entry(name.clone()).or_insert(now + seconds(pause)) {
                self.restarts.remove(&name);
                cluster.start_node(role, &name)?;
            }
        }
        Ok(())
    }

    /// Starts any fault that is due. The first is always a kill.
    pub(super) fn inject_due(&mut self, cluster: &mut Cluster, random: &mut Pcg64, run: &mut SeedReport) {
        while cluster.now() >= self.next_at {
            // Exponential, so that faults often land inside the recovery from another.
            self.next_at += seconds(-self.spacing_s * (1.0 - random.random::<f64>()).ln());
            cluster.advance(random.random_range(0.0..0.05));
            let kind = if run.kills == 0 { 0 } else { random.random_range(0..20) };
            let fault = self.fault(kind, cluster, random);
            run.kills += u64::from(fault.starts_with("kill"));
            run.faults.push(format!("{:6.3} {fault}", cluster.now().seconds_after(self.began)));
        }
    }

    fn fault(&mut self, kind: u32, cluster: &mut Cluster, random: &mut Pcg64) -> String {
        let running = cluster.servers().processes().filter(|node| node.frozen.is_none());
        let mut names: Vec<String> =
            running.map(|node| node.peer.name.clone()).filter(|name| name != "replaced").collect();
        names.sort();
        let Some(victim) = names.choose(random).cloned() else { return "nothing is running".to_owned() };
        let node = format!("dynamic-{}", random.random_range(1..=DYNAMIC_NODES));
        let length =
            if random.random() { random.random_range(0.05..1.0) } else { random.random_range(1.5..4.0) };
        self.healed_at = self.healed_at.max(cluster.now() + seconds(length));
        match kind {
            0..4 => {
                cluster.kill(&victim);
                format!("kill {victim}")
            }
            4..6 => {
                cluster.freeze(&victim, length);
                self.lease_ends =
                    (victim == "conceptual").then_some(cluster.now() + LEASE).or(self.lease_ends);
                format!("freeze {victim} for {length:.2} s")
            }
            6..9 => {
                let share = if random.random() { 1.0 } else { 0.4 };
                let others = names.iter().filter(|name| **name != victim && random.random_bool(share));
                let others: Vec<&str> = others.map(String::as_str).collect();
                cluster.partition(&victim, &others, length);
                format!("cut {victim} off from {others:?} for {length:.2} s")
            }
            9 => {
                cluster.fail_disk(length);
                format!("fail the disk for {length:.2} s")
            }
            10 => {
                let player = format!("player{}", random.random_range(1..=self.scenario.players));
                cluster.drop_connection(&player);
                format!("drop the connection of {player}")
            }
            11 | 12 => self.reload(cluster),
            13 | 14 => {
                let world = if random.random() { "main" } else { "void" };
                let zone = format!("{world}:{}:{}", random.random_range(-1..=0), random.random_range(-1..=0));
                cluster.send_command(AdminRequest::MoveZone { zone: zone.clone(), node: Some(node.clone()) });
                format!("move {zone} to {node}")
            }
            16 => {
                let lead = *[0, 0, 2, 8, 3600, 86_400].choose(random).expect("there are several");
                cluster.set_wall_clock_lead(lead);
                let is_power_cut = random.random_bool(0.4);
                let killed = names.iter().filter(|name| is_power_cut || *name == "manager");
                killed.for_each(|name| cluster.kill(name));
                let killed = if is_power_cut { "everything" } else { "the manager" };
                format!("kill {killed}, and restart it on a clock that is {lead} s fast")
            }
            17..20 => {
                let load = ["burst()", "bloat()", "drag()"][kind as usize - 17];
                cluster.send_command(
                    RulesRequest::Eval(format!("dee.find('load'):{load}")).by("simulator").into(),
                );
                self.healed_at = self.healed_at.max(cluster.now() + LOAD_TIME);
                format!("load the rules with {load}")
            }
            _ => {
                cluster.send_command(AdminRequest::Drain(node.clone()));
                format!("drain {node}")
            }
        }
    }

    fn reload(&mut self, cluster: &mut Cluster) -> String {
        self.versions += 1;
        let folder = Folder::from_files(self.scenario.files(self.versions));
        cluster.send_command(reload_command(&folder));
        cluster.set_folder(folder);
        format!("reload edition {}", self.versions)
    }
}
