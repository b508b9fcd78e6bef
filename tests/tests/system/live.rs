//! Changing the content of a running world: by saving a file, and by command.

use std::fs::{self, File};
use std::io::Write;

use dee_tests::{Process, World, failure, signal, success, until};
use nix::sys::signal::Signal;
use serde_json::{Value as Json, json};

use crate::yard::{self, pids};

const CLOCK: &str = "rules/clock.lua";
const BROKEN: &str = "local Clock = dee.class(\n";

fn until_edition(world: &World, edition: u32) {
    until("the new rule is live", || (world.eval("dee.find('clock'):edition()") == edition).then_some(()));
}

fn version(world: &World) -> Json {
    world.json(&["status"])["content_version"].clone()
}

#[test]
fn a_save_by_rename_or_in_two_halves_is_one_reload_of_the_whole_file() {
    let world = yard::start(&[]);
    let (path, text) = (world.game().join(CLOCK), yard::clock(2));
    fs::write(world.game().join("rules/.clock.tmp"), &text).unwrap();
    fs::rename(&path, world.game().join("rules/clock.lua~")).unwrap();
    fs::rename(world.game().join("rules/.clock.tmp"), &path).unwrap();
    until_edition(&world, 2);
    assert_eq!(version(&world), 2);

    let text = yard::clock(3);
    let (first, second) = text.split_at(text.len() / 2);
    let mut file = File::create(&path).unwrap();
    file.write_all(first.as_bytes()).unwrap();
    // The file stays half written for several times the watcher's quiet period, by the world's own clock.
    let ticks = || world.eval("dee.find('clock').ticks").as_u64().unwrap();
    let began = ticks();
    until("the clock has ticked", || (ticks() >= began + 4).then_some(()));
    file.write_all(second.as_bytes()).unwrap();
    drop(file);
    until_edition(&world, 3);
    assert_eq!(version(&world), 3);
    assert!(!world.supervisor.stderr().contains("not reloaded"));
}

#[test]
fn a_broken_folder_harms_nothing_even_if_the_rules_restart() {
    let mut world = yard::start(&[]);
    world.save(CLOCK, BROKEN);
    world.supervisor.until_it_says("rules/clock.lua:2:");
    assert!(failure(&mut world.command(&["reload"])).contains("rules/clock.lua:2:"));
    assert_ne!(world.json(&["status"])["differs_from_folder"], json!([]));

    let dead = world.pid("conceptual");
    signal(dead, Signal::SIGKILL);
    world.until_status("the rules are back", |status| {
        status["ready"] == true && !pids(status).contains(&dead)
    });
    assert_eq!(world.eval("dee.find('clock'):edition()"), 1);
    world.save(CLOCK, &yard::clock(2));
    until_edition(&world, 2);
}

#[test]
fn a_dry_run_changes_nothing_and_an_unchanged_folder_makes_no_version() {
    let (world, draft) = (yard::start(&[]), tempfile::tempdir().unwrap());
    assert_eq!(world.json(&["reload"])["changed"], false);
    for file in ["game.toml", "rules/things.lua", "worlds/main.lua"] {
        fs::create_dir_all(draft.path().join(file).parent().unwrap()).unwrap();
        fs::copy(world.game().join(file), draft.path().join(file)).unwrap();
    }
    fs::write(draft.path().join(CLOCK), yard::clock(1).replace("default = 3", "default = 4")).unwrap();
    let plan = world.json(&["reload", draft.path().to_str().unwrap(), "--dry-run"]);
    assert_eq!((&plan["changed"], &plan["entities"]), (&json!(true), &json!(1)));
    assert_eq!((version(&world), world.eval("dee.find('clock').chimes")), (json!(1), json!(3)));
}

#[test]
fn a_rollback_and_a_tune_survive_a_restart_and_show_in_status() {
    let mut world = yard::start(&[]);
    world.save(CLOCK, &yard::clock(2));
    world.json(&["reload"]);
    assert_eq!(world.json(&["rollback"])["content_version"], 3);
    world.json(&["tune", "Clock.chimes", "-12"]);
    world.supervisor.stop();
    world.start_again();

    assert_eq!(world.eval("{ dee.find('clock'):edition(), dee.find('clock').chimes }"), json!([1, -12]));
    assert!(success(&mut world.command(&["status"])).contains("differs from the folder"));
    let history = world.json(&["history"]);
    assert_eq!((history.as_array().unwrap().len(), &history[1]["author"]), (4, &json!("tester")));
    assert!(history[1]["diff"].as_str().unwrap().contains("+function Clock:edition() return 2 end"));
    assert!(failure(&mut world.command(&["rollback", "99"])).contains("99"));
}

fn resident_kib(pid: u32) -> u64 {
    let status = fs::read_to_string(format!("/proc/{pid}/status")).unwrap();
    let line = status.lines().find_map(|line| line.strip_prefix("VmRSS:")).unwrap();
    line.split_whitespace().next().unwrap().parse().unwrap()
}

#[test]
fn many_reloads_drop_no_player_double_no_timer_and_leave_memory_flat() {
    let world = yard::start(&[]);
    let mut bots = Process::start(&mut world.command(&["bots", "--count", "20", "--json"]));
    let processes = pids(&world.until_status("the bots are in", |status| status["players"] == 20));
    let reload = |editions: std::ops::Range<u32>| {
        for edition in editions {
            let broken = edition % 3 == 0;
            world.save(CLOCK, &if broken { BROKEN.to_owned() } else { yard::clock(edition) });
            assert_eq!(world.command(&["reload"]).output().unwrap().status.success(), !broken);
        }
        processes.iter().copied().map(resident_kib).sum::<u64>()
    };
    let (warm_kib, last_kib) = (reload(2..30), reload(30..120));
    // A Lua machine that was kept at each reload would be over 10 MiB.
    assert!(last_kib < warm_kib + 4096, "{warm_kib} KiB grew to {last_kib} KiB");

    until_edition(&world, 119);
    let spare =
        world.eval("local clock = dee.find('clock'); return (dee.now() - clock.began) / 0.1 - clock.ticks");
    assert!(spare.as_f64().unwrap() > -0.01, "the timer is {spare} firings from its schedule");
    bots.stop();
    let report: Json = serde_json::from_str(&bots.stdout()).unwrap();
    assert_eq!((&report["connected"], &report["disconnects"]), (&json!(20), &json!(0)));
}
