//! `dee-sim`: runs the fault simulator over many seeds, or replays one.

use std::process::ExitCode;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};

use clap::Parser;
use dee_sim::faults::{SeedReport, simulate, simulate_largest};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const PROGRESS_EVERY: u64 = 500;

/// Plays a seeded game while killing, freezing and cutting off its processes, and checks every invariant.
#[derive(Parser)]
#[command(version)]
struct Args {
    /// The first seed.
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// How many seeds to run. With one, its faults are listed.
    #[arg(long, default_value_t = 1)]
    count: u64,
    /// Plays the largest game for every seed, and not one of the size that the seed draws.
    #[arg(long)]
    largest: bool,
    /// How many to run at once. The default is one for each core.
    #[arg(long)]
    threads: Option<usize>,
}

#[derive(Default)]
struct Totals {
    passed: u64,
    failed: u64,
    faults: usize,
    kills: u64,
    handoffs: u64,
    riding_handoffs: u64,
    digs: u64,
    confirmed: u64,
}

impl Totals {
    fn add(&mut self, run: &SeedReport) {
        match &run.failure {
            None => self.passed += 1,
            Some(failure) => {
                self.failed += 1;
                println!("seed {}: {failure}", run.seed);
            }
        }
        self.faults += run.faults.len();
        self.kills += run.kills;
        self.handoffs += run.handoffs;
        self.riding_handoffs += run.riding_handoffs;
        self.digs += run.digs;
        self.confirmed += run.confirmed;
        if (self.passed + self.failed).is_multiple_of(PROGRESS_EVERY) {
            eprintln!("{} passed, {} failed so far", self.passed, self.failed);
        }
    }
}

fn main() -> ExitCode {
    let args = Args::parse();
    let threads = args.threads.unwrap_or_else(|| std::thread::available_parallelism().map_or(1, usize::from));
    let (taken, totals) = (AtomicU64::new(0), Mutex::new(Totals::default()));
    let next_seed = || Some(taken.fetch_add(1, Ordering::Relaxed)).filter(|index| *index < args.count);
    std::thread::scope(|scope| {
        for _ in 0..threads.max(1) {
            scope.spawn(|| {
                while let Some(index) = next_seed() {
                    let run =
                        if args.largest { simulate_largest } else { simulate }(args.seed.wrapping_add(index));
                    if args.count == 1 {
                        run.faults.iter().for_each(|fault| println!("{fault}"));
                    }
                    totals.lock().expect("adding does not panic").add(&run);
                }
            });
        }
    });
    let Totals { passed, failed, faults, kills, handoffs, riding_handoffs, digs, confirmed } =
        totals.into_inner().expect("adding does not panic");
    println!(
        "{faults} faults, of them {kills} kills; {handoffs} handoffs of players, {riding_handoffs} while riding"
    );
    println!("{confirmed} confirmed payments; {digs} confirmed edits of the land");
    println!("{passed} passed, {failed} failed");
    if failed == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
