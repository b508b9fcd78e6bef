//! The store under real processes: power cuts, full disks, damage, second servers, and backups.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::process::Command;

use dee_tests::{Postgres, Process, dee, failure, is_alive, success, until};
use nix::sys::signal::Signal;
use serde_json::{Value as Json, json};
use tempfile::TempDir;

const RULES: &str = r#"
dee.class("Safe", { fields = { coins = { default = 0 }, papers = { default = {} } } })
dee.entity("safe", { conceptual = "Safe" })
"#;
const DEPOSIT: &str = "local safe = dee.find('safe') safe.coins = safe.coins + 1 return safe.coins";
const FILE_PAPER: &str = "table.insert(dee.find('safe').papers, string.rep('x', 50000))";
const COINS: &str = "dee.find('safe').coins";

/// A folder with a game in it, in which commands run.
struct Desk {
    folder: TempDir,
    /// Holds the mount namespace in which `disk` is a small file system, if it is.
    mounter: Option<Process>,
}

impl Desk {
    fn new() -> Self {
        let desk = Self { folder: TempDir::new().unwrap(), mounter: None };
        let places = "dee.place('safe', 'safe', {})";
        for (path, text) in [("game.toml", ""), ("rules/safe.lua", RULES), ("worlds/main.lua", places)] {
            let path = desk.path("game").join(path);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        }
        desk
    }

    fn with_small_disk() -> Self {
        let desk = Self::new();
        let script = "mkdir disk && mount -t tmpfs -o size=4m none disk && echo mounted && exec sleep 1000";
        let mut mounter = Process::start(&mut desk.command(&["unshare", "-rm", "sh", "-c", script]));
        mounter.until_it_says("mounted");
        Self { mounter: Some(mounter), ..desk }
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    fn command(&self, words: &[&str]) -> Command {
        let mut command = Command::new(if self.mounter.is_some() { "nsenter" } else { words[0] });
        if let Some(mounter) = &self.mounter {
            command.args([
                "-t",
                &mounter.pid().to_string(),
                "-U",
                "-m",
                "-w",
                "--preserve-credentials",
                words[0],
            ]);
        }
        command.args(&words[1..]).current_dir(self.folder.path());
        command.env_clear().env("PATH", std::env::var_os("PATH").unwrap());
        command
    }

    fn dee(&self, args: &[&str]) -> Command {
        self.command(&[&[dee(&[]).get_program().to_str().unwrap()], args].concat())
    }

    fn run(&self, data: &str, options: &[&str]) -> Command {
        self.dee(&[&["run", "game", "--listen", "127.0.0.1:0", "--data", data], options].concat())
    }

    #[track_caller]
    fn serve(&self, data: &str, options: &[&str]) -> Process {
        serving(&mut self.run(data, options))
    }

    #[track_caller]
    fn json(&self, args: &[&str]) -> Json {
        serde_json::from_str(&success(self.dee(args).arg("--json"))).unwrap()
    }

    #[track_caller]
    fn eval(&self, data: &str, lua: &str) -> Json {
        self.json(&["eval", lua, "--data", data])
    }
}

#[track_caller]
fn serving(run: &mut Command) -> Process {
    let mut server = Process::start(run);
    server.until_it_says("Serving");
    server
}

#[track_caller]
fn refused(command: &mut Command, cause: &str) {
    let error = failure(command);
    assert!(error.lines().count() == 1 && error.contains(cause) && !error.contains("hush"), "{error}");
}

#[test]
fn a_power_cut_loses_no_confirmed_commit() {
    let desk = Desk::new();
    fs::write(desk.path("power_cut.c"), include_str!("power_cut.c")).unwrap();
    success(&mut desk.command(&["cc", "-shared", "-fPIC", "-o", "power_cut.so", "power_cut.c"]));
    fs::create_dir(desk.path("synced")).unwrap();
    let mut run = desk.run("data", &[]);
    let mut server =
        serving(run.env("LD_PRELOAD", desk.path("power_cut.so")).env("SYNCED", desk.path("synced")));
    (0..10).for_each(|_| _ = desk.eval("data", DEPOSIT));
    let pids = crate::yard::pids(&desk.json(&["status", "--data", "data"]));
    server.signal_group(Signal::SIGKILL);
    server.wait();
    until("every node has ended", || (!pids.iter().copied().any(is_alive)).then_some(()));
    let mut folders = vec![desk.path("data")];
    while let Some(folder) = folders.pop() {
        for file in fs::read_dir(folder).unwrap().map(Result::unwrap) {
            if file.path().is_dir() {
                folders.push(file.path());
                continue;
            }
            let synced = desk.path("synced").join(file.metadata().unwrap().ino().to_string());
            fs::write(file.path(), fs::read(synced).unwrap_or_default()).unwrap();
        }
    }
    let _server = desk.serve("data", &[]);
    assert_eq!(desk.eval("data", COINS), json!(10));
}

#[test]
fn a_world_serves_again_after_its_database_crashes_with_every_confirmed_commit() {
    let (desk, mut database) = (Desk::new(), Postgres::start());
    database.sql("ALTER SYSTEM SET wal_writer_delay = '10s'");
    database.sql("ALTER SYSTEM SET synchronous_commit = off");
    database.restart();
    let mut server = desk.serve("data", &["--store", &database.url()]);
    (0..10).for_each(|_| _ = desk.eval("data", DEPOSIT));
    database.crash();
    server.until_it_says("waiting for it");
    database.start_again();
    let coins = until("it serves again", || {
        serde_json::from_slice::<Json>(&desk.dee(&["eval", COINS, "--data", "data"]).output().unwrap().stdout)
            .ok()
    });
    assert_eq!(coins, json!(10));
    server.stop();
    assert!(
        !(server.stdout() + &server.stderr()).contains("hush") && !desk.path("data/world.sqlite").exists()
    );
}

#[test]
fn a_full_disk_is_a_clear_refusal_and_loses_nothing_confirmed() {
    let desk = Desk::with_small_disk();
    let mut server = desk.serve("disk/data", &[]);
    desk.eval("disk/data", FILE_PAPER);
    desk.json(&["backup", "disk/backup", "--data", "disk/data"]);
    let listing = || success(&mut desk.command(&["sh", "-c", "ls -A disk; cksum disk/backup"]));
    let fill = "head -c 200000 /dev/zero > disk/spare; cat /dev/zero > disk/ballast; rm disk/spare";
    success(&mut desk.command(&["sh", "-c", fill]));
    let file_paper =
        || desk.dee(&["eval", FILE_PAPER, "--data", "disk/data"]).output().unwrap().status.success();
    let confirmed = 1 + (0..20).take_while(|_| file_paper()).count();
    assert!((2..20).contains(&confirmed), "{confirmed}");
    server.until_it_says("the disk is full");

    let before = listing();
    refused(&mut desk.dee(&["backup", "disk/backup", "--data", "disk/data"]), "No space left");
    assert_eq!(listing(), before);
    success(&mut desk.command(&["rm", "disk/ballast"]));
    let papers = until("it serves again", || {
        let answer = desk.dee(&["eval", "#dee.find('safe').papers", "--data", "disk/data"]).output().unwrap();
        serde_json::from_slice::<usize>(&answer.stdout).ok()
    });
    assert_eq!(papers, confirmed);
    server.stop();

    failure(&mut desk.command(&["sh", "-c", "cat /dev/zero > disk/ballast"]));
    refused(&mut desk.dee(&["restore", "disk/backup", "--data", "disk/copy"]), "the disk is full");
    let error = failure(&mut desk.run("disk/data", &[]));
    assert!(error.contains("No space left") || error.contains("the disk is full"), "{error}");
    success(&mut desk.command(&["rm", "disk/ballast"]));
    desk.json(&["restore", "disk/backup", "--data", "disk/copy"]);
}

#[test]
fn a_damaged_or_newer_store_is_a_clear_refusal_and_is_left_alone() {
    let desk = Desk::new();
    desk.serve("data", &[]).stop();
    let path = desk.path("data/world.sqlite");
    let whole = fs::read(&path).unwrap();
    let (mut newer, mut flipped) = (whole.clone(), whole.clone());
    let user_version = 60..64;
    newer[user_version].copy_from_slice(&99_u32.to_be_bytes());
    flipped[whole.windows(6).rposition(|text| text == b"papers").unwrap()] ^= 1;
    for (harmed, cause) in [
        (&whole[..whole.len() / 2], "the store is damaged"),
        (&[], "the store is damaged"),
        (&flipped, "fails its checksum"),
        (&newer, "has format 99"),
    ] {
        fs::write(&path, harmed).unwrap();
        refused(&mut desk.run("data", &[]), cause);
        refused(&mut desk.dee(&["backup", "backup", "--data", "data"]), cause);
        assert!(fs::read(&path).unwrap() == harmed && !desk.path("backup").exists());
    }
}

#[test]
fn a_second_server_on_one_folder_or_database_is_refused_and_the_first_goes_on() {
    let (desk, database) = (Desk::new(), Postgres::start());
    let url = database.url();
    let _server = desk.serve("data", &["--store", &url]);
    refused(&mut desk.run("data", &[]), "already running");
    refused(&mut desk.run("other", &["--store", &url]), "open in another process");
    refused(
        &mut desk.run("other", &["--store", &url.replace("%40", "%41")]),
        "password authentication failed",
    );
    refused(&mut desk.run("other", &["--store", &url.replace("%40", "@")]), "write @ as %40");
    assert_eq!(desk.eval("data", DEPOSIT), json!(1));
}

#[test]
fn a_live_world_is_backed_up_and_restored_from_sqlite_to_postgres_and_back() {
    let (desk, database) = (Desk::new(), Postgres::start());
    fs::write(desk.path("url"), database.url() + "\n").unwrap();
    let _first = desk.serve("first", &[]);
    desk.eval("first", DEPOSIT);
    let backed_up = desk.json(&["backup", "backup", "--data", "first"]);
    let restored = desk.json(&["restore", "backup", "--store-file", "url"]);
    assert!(backed_up["rows"].as_u64() > Some(0) && restored["rows"] == backed_up["rows"]);
    assert_eq!(restored["store"], format!("postgres://dee@{}/world", database.address()));

    let _second = desk.serve("second", &["--store-file", "url"]);
    assert_eq!(desk.eval("second", DEPOSIT), json!(2));
    desk.json(&["backup", "backup", "--data", "second"]);
    desk.json(&["restore", "backup", "--data", "third"]);
    let _third = desk.serve("third", &[]);
    assert_eq!(desk.eval("third", DEPOSIT), json!(3));
}

#[test]
fn a_backup_or_restore_that_is_refused_changes_nothing() {
    let desk = Desk::new();
    let mut server = desk.serve("data", &[]);
    desk.json(&["backup", "backup", "--data", "data"]);
    desk.eval("data", DEPOSIT);
    refused(&mut desk.dee(&["restore", "backup", "--data", "data"]), "already running");
    server.stop();
    let whole = fs::read(desk.path("backup")).unwrap();
    fs::write(desk.path("half"), &whole[..whole.len() / 2]).unwrap();
    for (args, cause) in [
        (["restore", "backup", "--data", "data"], "holds a world already"),
        (["restore", "half", "--data", "new"], "the backup is truncated"),
        (["restore", "data/world.sqlite", "--data", "new"], "not a DEE backup"),
        (["restore", "missing", "--data", "new"], "No such file"),
        (["backup", "backup", "--data", "new"], "no world is stored there"),
        (["backup", "data/world.sqlite", "--data", "data"], "exists and is not a backup"),
        (["backup", "nowhere/backup", "--data", "data"], "No such file"),
    ] {
        refused(&mut desk.dee(&args), cause);
    }
    assert!(!desk.path("new").exists() && fs::read(desk.path("backup")).unwrap() == whole);
    let _server = desk.serve("data", &[]);
    assert_eq!(desk.eval("data", COINS), json!(1));
}
