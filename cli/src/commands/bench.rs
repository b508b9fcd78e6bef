//! `dee bench`: the scenarios and their options, whose comments are the text of `--help`.

use std::time::Duration;

use anyhow::{Context, Result};
use clap::{Args, Parser, Subcommand, ValueEnum, value_parser};
use dee_bench::{CrowdOptions, progress};
use dee_sim::borders::Scene;
use serde_json::Value as Json;

use super::demo;
use crate::args::{MAX_BOTS, NetworkArgs, milliseconds, seconds};
use crate::bundled;
use crate::output::{self, Output};

/// What `dee bench all` runs, each with the figures that have targets.
const ALL: [(&str, &[&str]); 19] = [
    (
        "crowd",
        &[
            "server_cpu_ms_per_player_second",
            "down_bytes_per_player_second",
            "view_error_p99_m",
            "missing_share",
            "verb_ms_p99",
        ],
    ),
    ("crowd --loss 5 --delay 75", &["view_error_p99_m", "disconnects"]),
    ("crowd --players 3000", &["server_cpu_ms_per_player_second", "tick_hz", "verb_ms_p99", "queued"]),
    ("crowd --players 2000 --gateways 4", &["cpu_ratio"]),
    ("crowd --transport webtransport", &["server_cpu_ms_per_player_second"]),
    ("crowd --transport websocket", &["server_cpu_ms_per_player_second"]),
    ("crowd --scene hills", &["cpu_ratio", "view_error_p99_m"]),
    ("vehicles", &["cpu_ratio", "correction_p99_m"]),
    ("huddle", &["down_bytes_per_player_second", "view_error_p99_m", "tick_hz"]),
    ("game", &["server_cpu_ms_per_player_second", "down_bytes_per_player_second", "view_error_p99_m"]),
    ("screens", &["rules_core_share", "extra_bytes_per_player_second"]),
    ("workshop", &["verb_ratio"]),
    ("bodies", &["cpu_ratio"]),
    ("scale", &["busiest_ratio_2", "busiest_ratio_8", "pile_ratio_2", "pile_threads_ratio"]),
    ("rules", &["transactions_per_second", "ratio"]),
    ("rules --through-gateway", &["transactions_per_second", "ratio"]),
    ("reload", &["live_ms", "pause_ms", "growth"]),
    ("reload --entities 10 --placements 200000", &["live_ms", "pause_ms"]),
    ("idle", &["extra_cpu_percent", "bytes_per_entity", "restart_seconds"]),
];

#[derive(Parser)]
#[command(no_binary_name = true)]
struct ScenarioLine {
    #[command(subcommand)]
    scenario: Scenario,
}

#[derive(Subcommand)]
pub(crate) enum Scenario {
    /// Every scenario that has a target, other than `borders`, `cluster` and `overload`, in one table
    All,
    /// Players who walk about in sight of each other, and use a verb every five seconds
    Crowd {
        /// What they walk on
        #[arg(long, value_name = "NAME", value_enum, default_value_t = CrowdScene::Flat)]
        scene: CrowdScene,
        #[command(flatten)]
        crowd: CrowdArgs,
    },
    /// Players who are all within sight of each other
    Huddle(CrowdArgs),
    /// Players who drive over hills on a poor network, against as many who walk
    #[command(
        mut_arg("players", |players| players.default_value("200")),
        mut_arg("delay", |delay| delay.default_value("75")),
        mut_arg("loss", |loss| loss.default_value("5"))
    )]
    Vehicles(CrowdArgs),
    /// Bots that play the bundled game
    Game(GameArgs),
    /// Players who go on playing while far more arrive than their gateway can take
    Overload(OverloadArgs),
    /// A crowd in which each has a screen of 50 rows open, and one row changes each second
    Screens(CrowdArgs),
    /// A crowd among players' scripted objects, some of which run away, against the crowd alone
    Workshop(WorkshopArgs),
    /// A crowd on a whole cluster, on a virtual clock, with each process's CPU metered
    Cluster(ClusterArgs),
    /// Durable Lua transactions, against plain SQLite upserts
    Rules(RulesArgs),
    /// How long a saved rule takes to go live, in a small world and a large one
    Reload(ReloadArgs),
    /// A node that steps 2,000 stirred bodies, against bare rapier
    Bodies(BodiesArgs),
    /// The busiest node's work with 1, 2 and 8 nodes
    Scale(ScaleArgs),
    /// A million sleeping entities, against an empty world
    Idle(IdleArgs),
    /// Collisions, stacks and joints on a border and on a corner, against one node
    Borders(BordersArgs),
}

#[derive(Clone, Copy, ValueEnum)]
pub(crate) enum CrowdScene {
    /// An empty square
    Flat,
    /// Terrain, with a building or a tree to each 200 square metres, against the empty square
    Hills,
}

#[derive(Args)]
pub(crate) struct CrowdArgs {
    /// How many players
    #[arg(long, value_name = "N", default_value_t = 500, value_parser = value_parser!(u32).range(2..=MAX_BOTS))]
    players: u32,
    /// How long to measure for
    #[arg(long, value_name = "S", default_value = "10", value_parser = seconds)]
    seconds: Duration,
    /// How many gateways. `crowd` compares several with one
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = value_parser!(u16).range(1..=64))]
    gateways: u16,
    #[command(flatten)]
    network: NetworkArgs,
}

#[derive(Args)]
pub(crate) struct WorkshopArgs {
    /// How many scripted objects are idle
    #[arg(long, value_name = "N", default_value_t = 10_000, value_parser = value_parser!(u32).range(..=100_000))]
    objects: u32,
    /// How many more owners have runaway scripts
    #[arg(long, value_name = "N", default_value_t = 100, value_parser = value_parser!(u32).range(..=1000))]
    runaways: u32,
    #[command(flatten)]
    crowd: CrowdArgs,
}

#[derive(Args)]
pub(crate) struct GameArgs {
    /// How many players
    #[arg(long, value_name = "N", default_value_t = 300, value_parser = value_parser!(u32).range(1..=MAX_BOTS))]
    players: u32,
    /// How long to measure for
    #[arg(long, value_name = "S", default_value = "20", value_parser = seconds)]
    seconds: Duration,
}

#[derive(Args)]
pub(crate) struct OverloadArgs {
    /// How many are playing already
    #[arg(long, value_name = "N", default_value_t = 500, value_parser = value_parser!(u32).range(1..=MAX_BOTS))]
    players: u32,
    /// How many then arrive
    #[arg(long, value_name = "N", default_value_t = 30_000, value_parser = value_parser!(u32).range(1..=MAX_BOTS))]
    arrivals: u32,
    /// How long to go on measuring once all have arrived
    #[arg(long, value_name = "S", default_value = "10", value_parser = seconds)]
    seconds: Duration,
}

#[derive(Args)]
pub(crate) struct ClusterArgs {
    /// How many players
    #[arg(long, value_name = "N", default_value_t = 50_000, value_parser = value_parser!(u32).range(2..=500_000))]
    players: u32,
    /// How many gateways [default: one for each 2,500 players]
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(1..=256))]
    gateways: Option<u16>,
    /// How many dynamic nodes [default: one for each 4,000 players]
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(1..=256))]
    dynamic: Option<u16>,
    /// How long to measure for on the virtual clock, once all are in
    #[arg(long, value_name = "S", default_value = "10", value_parser = seconds)]
    seconds: Duration,
}

#[derive(Args)]
pub(crate) struct RulesArgs {
    /// Send the transfers from real clients, through a gateway
    #[arg(long)]
    through_gateway: bool,
    /// How many accounts
    #[arg(long, value_name = "N", default_value_t = 100_000, value_parser = value_parser!(u32).range(2..=20_000_000))]
    entities: u32,
    /// How long the rules run for, and then the baseline
    #[arg(long, value_name = "S", default_value = "30", value_parser = seconds)]
    seconds: Duration,
}

#[derive(Args)]
pub(crate) struct ReloadArgs {
    /// Entities in the larger world
    #[arg(long, value_name = "N", default_value_t = 1_000_000, value_parser = value_parser!(u32).range(10..=20_000_000))]
    entities: u32,
    /// Placements in each world's file
    #[arg(long, value_name = "N", default_value_t = 0, value_parser = value_parser!(u32).range(..=200_000))]
    placements: u32,
}

#[derive(Args)]
pub(crate) struct BodiesArgs {
    /// How many bodies are stirred
    #[arg(long, value_name = "N", default_value_t = 2000, value_parser = value_parser!(u32).range(100..=20_000))]
    bodies: u32,
    /// How long to measure for
    #[arg(long, value_name = "S", default_value = "10", value_parser = seconds)]
    seconds: Duration,
}

#[derive(Args)]
pub(crate) struct ScaleArgs {
    /// How many bodies are scattered
    #[arg(long, value_name = "N", default_value_t = 8000, value_parser = value_parser!(u64).range(100..=100_000))]
    bodies: u64,
}

#[derive(Args)]
pub(crate) struct IdleArgs {
    /// How many sleeping entities, rounded up to a hundred
    #[arg(long, value_name = "N", default_value_t = 1_000_000, value_parser = value_parser!(u64).range(1..=10_000_000))]
    entities: u64,
    /// How long to measure each world for
    #[arg(long, value_name = "S", default_value = "10", value_parser = seconds)]
    seconds: Duration,
}

#[derive(Args)]
pub(crate) struct BordersArgs {
    /// How long a message takes from one node to another
    #[arg(long, value_name = "MS", default_value = "0", value_parser = milliseconds)]
    delay: Duration,
    /// Play only these scenes
    #[arg(long, value_name = "NAME", value_delimiter = ',', value_parser = Scene::ALL.map(Scene::name))]
    scene: Vec<String>,
}

impl CrowdArgs {
    fn options(&self) -> CrowdOptions {
        let Self { players, seconds, gateways, ref network } = *self;
        CrowdOptions {
            players,
            duration: seconds,
            gateways,
            transport: network.transport,
            impairment: network.impairment(),
            seed: network.seed,
        }
    }
}

fn measure(scenario: &Scenario) -> Result<Json> {
    match scenario {
        Scenario::All => measure_all(),
        Scenario::Game(args) => dee_bench::game(
            |dir| bundled::write_game(demo::GAME, dir),
            demo::BRAIN,
            &CrowdOptions::new(args.players, args.seconds),
        ),
        Scenario::Overload(args) => dee_bench::overload(args.players, args.arrivals, args.seconds),
        Scenario::Screens(args) => dee_bench::screens(&args.options()),
        Scenario::Workshop(args) => dee_bench::workshop(&args.crowd.options(), args.objects, args.runaways),
        Scenario::Cluster(args) => {
            dee_bench::cluster(args.players, args.gateways, args.dynamic, args.seconds)
        }
        Scenario::Crowd { scene: CrowdScene::Flat, crowd } => dee_bench::crowd(&crowd.options()),
        Scenario::Crowd { scene: CrowdScene::Hills, crowd } => dee_bench::crowd_on_hills(&crowd.options()),
        Scenario::Vehicles(args) => dee_bench::vehicles(&args.options()),
        Scenario::Huddle(args) => dee_bench::huddle(&args.options()),
        Scenario::Rules(args) => dee_bench::rules(args.entities, args.seconds, args.through_gateway),
        Scenario::Reload(args) => dee_bench::reload(args.entities, args.placements),
        Scenario::Bodies(args) => dee_bench::bodies(args.bodies, args.seconds),
        Scenario::Scale(args) => dee_bench::scale(args.bodies),
        Scenario::Idle(args) => dee_bench::idle(args.entities, args.seconds),
        Scenario::Borders(args) => dee_bench::borders(&args.scene, args.delay),
    }
}

fn measure_all() -> Result<Json> {
    let each = (1..).zip(ALL).map(|(number, (line, _))| {
        progress(format_args!("[{number}/{}] {line}", ALL.len()));
        Ok((line, measure(&ScenarioLine::try_parse_from(line.split(' '))?.scenario).context(line)?))
    });
    each.collect()
}

pub(crate) fn run(scenario: &Scenario, output: Output) -> Result<()> {
    let figures = measure(scenario)?;
    let table = if let Scenario::All = scenario {
        let rows = ALL.iter().flat_map(|(line, names)| names.iter().map(move |name| (*line, *name)));
        let rows =
            rows.map(|(line, name)| [line.to_owned(), name.to_owned(), figures[line][name].to_string()]);
        output::table(["SCENARIO", "FIGURE", "VALUE"], rows)
    } else {
        let rows =
            figures.as_object().into_iter().flatten().map(|(name, value)| [name.clone(), value.to_string()]);
        output::table(["FIGURE", "VALUE"], rows)
    };
    output.report(&figures, table);
    Ok(())
}
