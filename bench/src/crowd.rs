//! `dee bench crowd` and `huddle`: what a walking player costs the server, and how well others are drawn.

use std::thread::ScopedJoinHandle;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use dee_admin_protocol::entities::BodyView;
use dee_brain::{SwarmHandle, SwarmOptions, percentile, run_swarm};
use dee_operator::TransportKind;
use dee_transport::Impairment;
use serde_json::{Value as Json, json};

use crate::report::{figure, progress};
use crate::world::{Usage, World};

const AREA_PER_PLAYER_M2: f64 = 100.0;
/// Its diagonal is within the view distance.
const HUDDLE_SIDE_M: f64 = 35.0;
/// In a huddle, view error is that of so many players nearest to each watcher.
const HUDDLE_NEAREST: usize = 20;
/// Bots that run the whole client.
const WATCHERS: usize = 4;
const WARM_UP: Duration = Duration::from_secs(3);
/// How often the zones are asked where the watched players really are. The server pays for the asking, and
/// the period is no multiple of a round, so that every tick of a round is sampled.
const SAMPLE_INTERVAL: Duration = Duration::from_millis(170);
const POLL_INTERVAL: Duration = Duration::from_millis(5);

pub struct CrowdOptions {
    pub players: u32,
    pub duration: Duration,
    pub transport: TransportKind,
    pub impairment: Option<Impairment>,
    /// Decides where the bots walk.
    pub seed: u64,
}

/// Players spread over a square that grows with their number.
pub fn crowd(options: &CrowdOptions) -> Result<Json> {
    play(options, (f64::from(options.players) * AREA_PER_PLAYER_M2).sqrt(), None)
}

/// Players who all see each other.
pub fn huddle(options: &CrowdOptions) -> Result<Json> {
    play(options, HUDDLE_SIDE_M, Some(HUDDLE_NEAREST))
}

fn play(options: &CrowdOptions, side_m: f64, watch_nearest: Option<usize>) -> Result<Json> {
    ensure!(options.duration >= Duration::from_secs(1), "measure for at least a second");
    let players = f64::from(options.players);
    let sheet = format!("name,metres\nside,{side_m}\n");
    let mut world = World::start("crowd", &[("data/square.csv", &sheet)], &[])?;
    let (servers, transport) = options.transport.find(world.operator())?;
    let swarm = SwarmOptions {
        count: options.players as usize,
        seed: options.seed,
        warm_up: WARM_UP,
        measure: options.duration,
        verb: Some("wave".to_owned()),
        watchers: WATCHERS,
        watch_nearest,
        transport,
        impairment: options.impairment,
        ..SwarmOptions::default()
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
        report.connected == swarm.count,
        "only {} of {players} players were in at the end",
        report.connected
    );
    ensure!(report.verb_refusals == 0, "{} of {} verbs were refused", report.verb_refusals, report.verbs);

    let per_player_second = |cpu: Duration| figure(cpu.as_secs_f64() * 1e3 / players / elapsed.as_secs_f64());
    let steps = usage.dynamic_nodes().map(|node| node.report.steps).min().context("no dynamic node")?;
    let view_errors = report.view_errors_m(&truth);
    Ok(json!({
        "players": options.players,
        "seconds": figure(elapsed.as_secs_f64()),
        "server_cpu_ms_per_player_second": per_player_second(usage.cpu()),
        "down_bytes_per_player_second": figure(report.down_bytes_per_player_second),
        "up_bytes_per_player_second": figure(report.up_bytes_per_player_second),
        "view_error_p99_m": percentile(&view_errors, 0.99).map(figure),
        "view_samples": view_errors.len(),
        "verb_ms_p50": report.verb_ms_p50.map(figure),
        "verb_ms_p99": report.verb_ms_p99.map(figure),
        "tick_hz": figure(steps as f64 / elapsed.as_secs_f64()),
        "disconnects": report.disconnects,
        "rss_mb": figure(usage.resident_bytes() as f64 / f64::from(1 << 20)),
        "cpu_ms_by_process":
            usage.processes.iter().map(|(name, process)| (name, per_player_second(process.cpu))).collect::<Json>(),
    }))
}

/// What the server uses while the bots measure, over how long, and where their watched players were.
fn measure<T>(
    world: &mut World,
    duration: Duration,
    handle: &SwarmHandle,
    bots: &ScopedJoinHandle<'_, T>,
) -> Result<(Usage, Duration, Vec<BodyView>)> {
    while !handle.is_measuring() {
        ensure!(!bots.is_finished(), "the bots ended before measuring began");
        std::thread::sleep(POLL_INTERVAL);
    }
    progress(format_args!("measuring for {} s", duration.as_secs_f64()));
    let (before, mut truth) = (world.usage()?, Vec::new());
    // It ends just before the bots do, so that their leaving is not counted.
    while before.at.elapsed() + SAMPLE_INTERVAL + 4 * POLL_INTERVAL < duration {
        std::thread::sleep(SAMPLE_INTERVAL);
        truth.extend(world.operator().bodies(handle.watched())?);
    }
    let usage = world.usage()?.since(&before)?;
    let elapsed = usage.at - before.at;
    Ok((usage, elapsed, truth))
}
