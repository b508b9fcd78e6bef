//! The crowd of `dee bench crowd` on lightyear. `lightyear-crowd PLAYERS SECONDS` prints one line of JSON.
//!
//! The server is this process, and the bots are a child, so that only the server's CPU is counted.

mod bots;
mod protocol;
mod server;

use std::error::Error;
use std::hash::{BuildHasher, RandomState};
use std::net::UdpSocket;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use bevy::prelude::App;
use serde_json::json;

use crate::protocol::TICK;
use crate::server::Counts;

const JOIN_TIMEOUT: Duration = Duration::from_secs(120);
const WARM_UP: Duration = Duration::from_secs(5);
const JOINS_PER_TICK: usize = 10;

fn main() -> Result<(), Box<dyn Error>> {
    match &Vec::from_iter(std::env::args().skip(1))[..] {
        [role, players, port] if role == "bots" => run_bots(players.parse()?, port.parse()?),
        [players, seconds] => measure(players.parse()?, Duration::from_secs(seconds.parse()?))?,
        _ => return Err("usage: lightyear-crowd PLAYERS SECONDS".into()),
    }
    Ok(())
}

/// A number from 0 to 1.
fn random_share() -> f32 {
    f32::from(RandomState::new().hash_one(()) as u16) / 65536.0
}

/// Calls `tick` at the crowd's rate, or as fast as it can if that is slower, until it returns false.
fn pace(mut tick: impl FnMut() -> bool) {
    let mut due = Instant::now();
    while tick() {
        due = (due + TICK).max(Instant::now());
        std::thread::sleep(due.saturating_duration_since(Instant::now()));
    }
}

/// Plays until the server closes its standard input.
fn run_bots(players: usize, port: u16) {
    let server = std::thread::spawn(|| std::io::stdin().read_line(&mut String::new()));
    let mut apps = Vec::new();
    pace(|| {
        let joining = apps.len()..players.min(apps.len() + JOINS_PER_TICK);
        apps.extend(joining.map(|index| bots::connect(index as u64 + 1, port)));
        apps.iter_mut().for_each(App::update);
        !server.is_finished()
    });
    eprintln!(
        "the bots were each sent {} players",
        apps.iter_mut().map(bots::in_view).sum::<usize>() / players
    );
}

fn measure(players: usize, duration: Duration) -> Result<(), Box<dyn Error>> {
    let port = UdpSocket::bind(protocol::loopback(0))?.local_addr()?.port();
    let mut app = server::start(players, port);
    let arguments = ["bots".to_owned(), players.to_string(), port.to_string()];
    let mut bots = Command::new(std::env::current_exe()?).args(arguments).stdin(Stdio::piped()).spawn()?;
    let mut serve = |longest: Duration, is_done: &dyn Fn(&Counts) -> bool| {
        let began = Instant::now();
        pace(|| {
            app.update();
            began.elapsed() < longest && !is_done(app.world().resource())
        });
        (*app.world().resource::<Counts>(), began.elapsed().as_secs_f64())
    };
    serve(JOIN_TIMEOUT, &|counts| counts.players == players);
    let ((before, _), cpu_before_ms) = (serve(WARM_UP, &|_| false), cpu_ms()?);
    let ((after, seconds), cpu_after_ms) = (serve(duration, &|_| false), cpu_ms()?);
    drop(bots.stdin.take());
    bots.wait()?;
    if after.players != players {
        return Err(format!("only {} of {players} players were in at the end", after.players).into());
    }
    let each = |total: f64| (total / players as f64 / seconds * 1e3).round() / 1e3;
    let figures = json!({
        "players": players,
        "server_cpu_ms_per_player_second": each(cpu_after_ms - cpu_before_ms),
        "down_bytes_per_player_second": each((after.sent_bytes - before.sent_bytes) as f64),
        "inputs_per_player_second": each((after.inputs - before.inputs) as f64),
        "tick_hz": ((after.ticks - before.ticks) as f64 / seconds).round(),
        "in_view": after.in_view / players,
    });
    println!("{figures}");
    Ok(())
}

/// This process's user and system time, which Linux gives in hundredths of a second.
fn cpu_ms() -> Result<f64, Box<dyn Error>> {
    let stat = std::fs::read_to_string("/proc/self/stat")?;
    let fields = stat.rsplit(") ").next().unwrap_or_default().split(' ');
    Ok(fields.skip(11).take(2).map(str::parse::<f64>).sum::<Result<f64, _>>()? * 10.0)
}
