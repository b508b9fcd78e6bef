//! `dee bench cluster`: what each process of a large cluster costs, from its real core on a virtual clock.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use dee_compiler::Folder;
use dee_model::node::Role;
use dee_sim::crowd::{CrowdPlan, MeteredCrowd};
use serde_json::{Value as Json, json};

use crate::crowd::{SQUARE_SHEET_PATH, side_m, square_sheet};
use crate::report::{figure, progress};
use crate::world::game_files;

const PLAYERS_PER_GATEWAY: u32 = 2500;
const PLAYERS_PER_DYNAMIC_NODE: u32 = 4000;
/// For the manager to place zones by their load.
const WARM_UP: Duration = Duration::from_secs(10);

pub fn cluster(
    players: u32,
    gateways: Option<u16>,
    dynamic_nodes: Option<u16>,
    duration: Duration,
) -> Result<Json> {
    ensure!(duration >= Duration::from_secs(1), "measure for at least a second");
    let nodes = |given: Option<u16>, each: u32| given.map_or(players.div_ceil(each) as usize, usize::from);
    let plan = CrowdPlan {
        players: players as usize,
        gateways: nodes(gateways, PLAYERS_PER_GATEWAY),
        dynamic_nodes: nodes(dynamic_nodes, PLAYERS_PER_DYNAMIC_NODE),
        verb: "wave".to_owned(),
    };
    let sheet = square_sheet(side_m(players));
    let folder = Folder::from_files(game_files(&["crowd"], &[(SQUARE_SHEET_PATH, &sheet)])?);
    let started = Instant::now();
    progress(format_args!("joining {players} players"));
    let mut crowd = MeteredCrowd::join(folder, &plan, dee_os::thread_time)?;
    progress("warming up");
    crowd.walk(WARM_UP);
    progress(format_args!("measuring for {} s", duration.as_secs_f64()));
    let costs = crowd.walk(duration);
    ensure!(costs.playing == plan.players, "only {} of {players} players were in at the end", costs.playing);
    ensure!(costs.refusals == 0, "{} of {} verbs were refused", costs.refusals, costs.verbs);

    let share = |cpu: &Duration| cpu.div_duration_f64(duration);
    let mut by_role = BTreeMap::<String, Vec<f64>>::new();
    costs
        .cpu
        .iter()
        .for_each(|(peer, cpu)| by_role.entry(peer.role.to_string()).or_default().push(share(cpu)));
    let busiest = |shares: &[f64]| shares.iter().copied().fold(0.0, f64::max);
    let summary = |shares: &[f64]| json!({ "processes": shares.len(), "cores": figure(shares.iter().sum()), "busiest": figure(busiest(shares)) });
    let all = by_role.values().flatten().copied().collect::<Vec<_>>();
    Ok(json!({
        "players": players,
        "seconds": figure(duration.as_secs_f64()),
        "busiest_core_share": figure(busiest(&all)),
        "rules_core_share": figure(busiest(&by_role[&Role::Conceptual.to_string()])),
        "total_cores": figure(all.iter().sum()),
        "by_role": by_role.iter().map(|(role, shares)| (role, summary(shares))).collect::<Json>(),
        "verbs_per_second": figure(costs.verbs as f64 / duration.as_secs_f64()),
        "gateway_moves_per_second": figure(costs.moves as f64 / duration.as_secs_f64()),
        "down_bytes_per_player_second": figure(costs.down_bytes as f64 / f64::from(players) / duration.as_secs_f64()),
        "run_seconds": figure(started.elapsed().as_secs_f64()),
    }))
}
