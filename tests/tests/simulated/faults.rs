//! A few of the fault simulator's seeds. `dee-sim --count N` runs more.

use dee_sim::faults::{SeedReport, simulate, simulate_largest};

fn run(seeds: std::ops::Range<u64>, simulate: fn(u64) -> SeedReport, flags: &str) {
    let (mut riding_handoffs, mut digs) = (0, 0);
    for run in seeds.map(simulate) {
        (riding_handoffs, digs) = (riding_handoffs + run.riding_handoffs, digs + run.digs);
        assert_eq!(
            run.failure,
            None,
            "replay it with `dee-sim --seed {}{flags}`:\n{}",
            run.seed,
            run.faults.join("\n")
        );
    }
    assert!(riding_handoffs > 200 && digs > 200, "only {riding_handoffs} riders crossed, and {digs} dug");
}

#[test]
fn the_first_hundred_seeds_break_no_invariant() {
    run(0..100, simulate, "");
}

#[test]
fn the_first_hundred_seeds_of_the_largest_game_break_no_invariant() {
    run(0..100, simulate_largest, " --largest");
}

#[test]
fn a_seed_replays_exactly() {
    assert_eq!(simulate(7), simulate(7));
    assert_ne!(simulate(7).packets, simulate(8).packets);
}
