//! Bots that wander in a benchmark's world, and what the server uses meanwhile.

use std::thread::ScopedJoinHandle;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use dee_admin_protocol::entities::BodyView;
use dee_brain::{SwarmHandle, SwarmOptions, SwarmReport, run_swarm};
use dee_model::node::Role;
use dee_operator::TransportKind;
use dee_transport::Impairment;
use serde_json::Value as Json;

use crate::report::{figure, progress};
use crate::world::{Usage, World};

/// Bots that run the whole client.
const WATCHERS: usize = 4;
const WARM_UP: Duration = Duration::from_secs(3);
/// For the players to move to the gateways of their regions.
const REGIONS_WARM_UP: Duration = Duration::from_secs(10);
/// How often the zones are asked where the players really are. The server pays for the asking, and
/// the period is no multiple of a round, so that every tick of a round is sampled.
const SAMPLE_INTERVAL: Duration = Duration::from_millis(470);
const POLL_INTERVAL: Duration = Duration::from_millis(5);

pub struct CrowdOptions {
    pub players: u32,
    pub duration: Duration,
    pub gateways: u16,
    pub transport: TransportKind,
    pub impairment: Option<Impairment>,
    /// Decides where the bots walk.
    pub seed: u64,
}

impl CrowdOptions {
    /// Native clients of one gateway, on a perfect network.
    pub fn new(players: u32, duration: Duration) -> Self {
        Self { players, duration, gateways: 1, transport: TransportKind::Native, impairment: None, seed: 0 }
    }
}

/// One measurement of a crowd.
pub(crate) struct Played {
    pub(crate) report: SwarmReport,
    pub(crate) usage: Usage,
    pub(crate) elapsed: Duration,
    /// Where the zones had the players.
    pub(crate) truth: Vec<BodyView>,
}

impl Played {
    /// Milliseconds for each player-second.
    pub(crate) fn share_ms(&self, cpu: Duration) -> f64 {
        cpu.as_secs_f64() * 1e3 / self.report.connected as f64 / self.elapsed.as_secs_f64()
    }

    /// That of all the server's processes.
    pub(crate) fn cpu_ms(&self) -> f64 {
        self.share_ms(self.usage.cpu())
    }

    pub(crate) fn cpu_ms_by_process(&self) -> Json {
        self.usage
            .processes
            .iter()
            .map(|(name, process)| (name, figure(self.share_ms(process.cpu))))
            .collect()
    }

    /// The share of a core that the rules' process took.
    pub(crate) fn rules_core_share(&self) -> f64 {
        let rules = self.usage.processes.values().filter(|process| process.role == Some(Role::Conceptual));
        rules.map(|process| process.cpu.div_duration_f64(self.elapsed)).sum()
    }

    /// That of the slowest dynamic node.
    pub(crate) fn tick_hz(&self) -> Result<f64> {
        let steps =
            self.usage.dynamic_nodes().map(|node| node.report.steps).min().context("no dynamic node")?;
        Ok(steps as f64 / self.elapsed.as_secs_f64())
    }
}

/// Bots that wander, and wave every five seconds.
pub(crate) fn walkers() -> SwarmOptions {
    SwarmOptions { warm_up: WARM_UP, verb: Some("wave".to_owned()), ..SwarmOptions::default() }
}

/// Measures a crowd in a world. What `options` does not decide of the bots is taken from `swarm`.
pub(crate) fn play(mut world: World, options: &CrowdOptions, swarm: SwarmOptions) -> Result<Played> {
    ensure!(options.duration >= Duration::from_secs(1), "measure for at least a second");
    let players = options.players;
    let (servers, transport) = options.transport.find(world.operator())?;
    let swarm = SwarmOptions {
        count: options.players as usize,
        seed: options.seed,
        warm_up: if options.gateways > 1 { swarm.warm_up + REGIONS_WARM_UP } else { swarm.warm_up },
        measure: Duration::MAX,
        watchers: WATCHERS,
        transport,
        impairment: options.impairment,
        ..swarm
    };
    progress(format_args!("joining {players} players"));
    let handle = SwarmHandle::default();
    let (report, measured) = std::thread::scope(|scope| {
        let bots = scope.spawn(|| run_swarm(&swarm, &servers, &handle));
        let measured = measure(&mut world, options.duration, &handle, &bots);
        handle.stop();
        (bots.join().expect("the bots do not panic"), measured)
    });
    let (report, (usage, elapsed, truth)) = (report?, measured?);
    ensure!(
        report.connected + report.queued == swarm.count,
        "only {} of {players} players were in at the end, and {} in the queue",
        report.connected,
        report.queued
    );
    ensure!(
        report.verb_refusals == 0 || swarm.brain.is_some(),
        "{} of {} verbs were refused",
        report.verb_refusals,
        report.verbs
    );
    Ok(Played { report, usage, elapsed, truth })
}

/// What the server uses while the bots measure, over how long, and where they were.
fn measure<T>(
    world: &mut World,
    duration: Duration,
    handle: &SwarmHandle,
    bots: &ScopedJoinHandle<'_, T>,
) -> Result<(Usage, Duration, Vec<BodyView>)> {
    wait_until_measuring(handle, bots)?;
    progress(format_args!("measuring for {} s", duration.as_secs_f64()));
    let (before, mut truth) = (world.usage()?, Vec::new());
    while before.at.elapsed() + SAMPLE_INTERVAL < duration {
        std::thread::sleep(SAMPLE_INTERVAL);
        truth.extend(world.operator().bodies(handle.avatars())?);
    }
    std::thread::sleep(duration.saturating_sub(before.at.elapsed()));
    let usage = world.usage()?.since(&before)?;
    let elapsed = usage.at - before.at;
    Ok((usage, elapsed, truth))
}

pub(crate) fn wait_until_measuring<T>(handle: &SwarmHandle, bots: &ScopedJoinHandle<'_, T>) -> Result<()> {
    while !handle.is_measuring() {
        ensure!(!bots.is_finished(), "the bots ended before measuring began");
        std::thread::sleep(POLL_INTERVAL);
    }
    Ok(())
}
