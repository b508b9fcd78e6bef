//! Random kills and freezes of real processes, under bots, payments and bodies that cross borders.
//!
//! `CHAOS_FAULTS`, `CHAOS_SEED` and `CHAOS_ENTITIES` make a longer, another or a larger run. The seed chooses
//! the faults; what they interrupt is up to the machine. With `--nocapture` it prints how long each took to heal.

use std::time::{Duration, Instant};

use dee_connection::Server;
use dee_tests::{Postgres, Process, World, signal};
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use rand::seq::{IndexedRandom, SliceRandom};
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64Mcg;
use serde_json::Value as Json;

use crate::market::{self, Market};
use crate::yard::{nodes, pids};

const ROLES: [&str; 4] = ["manager", "conceptual", "dynamic", "gateway"];
const PROCESSES: usize = 8;
const PLAYERS: u64 = 12;
const BARRELS_AT_ONCE: u64 = 5_000;

#[derive(Clone, Copy, Debug)]
enum Fault {
    Kill,
    /// It is stopped for this long, which may or may not be long enough to be given up for dead.
    Pause(Duration),
    /// It is stopped for good.
    Freeze,
    /// Another process is killed this long after it, in the middle of the recovery.
    KillTwo(Duration),
}

impl Fault {
    /// Every role meets each kind in turn.
    fn of_round(round: u64, random: &mut Pcg64Mcg) -> Self {
        match round % 4 {
            0 => Self::Kill,
            1 => Self::Freeze,
            2 => Self::Pause(Duration::from_millis(random.random_range(100..3_000))),
            _ => Self::KillTwo(Duration::from_millis(random.random_range(0..300))),
        }
    }

    /// Returns the processes that must be replaced.
    fn inflict(self, victim: u32, bystander: u32) -> Vec<u32> {
        // The supervisor may have replaced it by then.
        let later = |delay, pid: u32, signal| {
            std::thread::sleep(delay);
            _ = kill(Pid::from_raw(pid.cast_signed()), signal);
        };
        signal(
            victim,
            if matches!(self, Self::Pause(_) | Self::Freeze) { Signal::SIGSTOP } else { Signal::SIGKILL },
        );
        match self {
            Self::Kill | Self::Freeze => vec![victim],
            Self::Pause(delay) => {
                later(delay, victim, Signal::SIGCONT);
                Vec::new()
            }
            Self::KillTwo(delay) => {
                later(delay, bystander, Signal::SIGKILL);
                vec![victim, bystander]
            }
        }
    }
}

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name)
        .map_or(default, |text| text.parse().unwrap_or_else(|_| panic!("{name} must be a number")))
}

/// Starts a world that has so many more entities, each with a field and a fixed body.
fn stocked_world(store: &[&str], barrels: u64) -> World {
    let world = World::start(&market::FILES, &[&["--dynamic", "3", "--gateways", "2"], store].concat());
    for first in (0..barrels).step_by(BARRELS_AT_ONCE as usize) {
        world
            .eval(&format!("dee.find('chest'):stock({first}, {})", barrels.min(first + BARRELS_AT_ONCE) - 1));
    }
    world
}

fn gateways(world: &World) -> Vec<Server> {
    let (server, status) = (world.server(), world.json(&["status"]));
    let addresses = nodes(&status).iter().filter_map(|node| node["play"].as_str());
    addresses.map(|address| Server { address: address.parse().unwrap(), ..server.clone() }).collect()
}

fn is_whole(status: &Json) -> bool {
    nodes(status).len() == PROCESSES && status["players"] == PLAYERS && Market::has_every_body(status)
}

fn survive(store: &[&str]) {
    let (faults, seed) = (setting("CHAOS_FAULTS", 8), setting("CHAOS_SEED", 1));
    let barrels = setting("CHAOS_ENTITIES", 200);
    let (world, mut random) = (stocked_world(store, barrels), Pcg64Mcg::seed_from_u64(seed));
    let (command, gateways) = (|args: &[&str]| world.command(args), gateways(&world));
    let mut market = Market::open(&command, &gateways);
    let mut bots = Process::start(&mut world.command(&["bots", "--count", "8"]));
    let mut roles = ROLES;
    for number in 0..faults {
        if number.is_multiple_of(4) {
            roles.shuffle(&mut random);
        }
        market.deal_zones();
        market.until_paid(random.random_range(1..20));
        market.count_crossings();
        let status = market.until_ready("the world is whole", is_whole);
        let of_role: Vec<_> =
            nodes(&status).iter().filter(|node| node["role"] == roles[number as usize % 4]).collect();
        let victim = of_role.choose(&mut random).unwrap();
        let pid = victim["pid"].as_u64().unwrap() as u32;
        let others: Vec<_> = pids(&status).into_iter().filter(|other| *other != pid).collect();
        let fault = Fault::of_round(number / 4, &mut random);
        print!("fault {number}, {fault:?} of {}: ", victim["name"]);

        let began = Instant::now();
        let dead = fault.inflict(pid, *others.choose(&mut random).unwrap());
        market.until_ready("it has healed", |status| {
            is_whole(status) && !pids(status).iter().any(|pid| dead.contains(pid))
        });
        market.until_paid(1);
        println!("serving again after {:.2?}", began.elapsed());
    }
    assert_eq!(
        world.eval("local n = 0 for i = 1, 8 do n = n + dee.player('bot' .. i).joins end return n"),
        8
    );
    bots.stop();
    let payments = market.audit();
    assert_eq!(world.eval("#dee.all('barrel')"), barrels);
    assert!(market.crossings > 0, "no crate crossed a border, so nothing was tried");
    let said = world.supervisor.stderr();
    assert!(!said.contains("panicked") && !said.contains("market.lua"), "a process or a handler failed");
    println!("seed {seed}: {faults} faults, {payments} payments, {} crossings seen", market.crossings);
}

#[test]
fn kills_and_freezes_lose_no_payment_and_copy_no_body_on_sqlite() {
    survive(&[]);
}

#[test]
fn kills_and_freezes_lose_no_payment_and_copy_no_body_on_postgres() {
    let postgres = Postgres::start();
    survive(&["--store", &postgres.url()]);
}
