//! A `dee run` on a game in a temporary folder, and the commands that act on it.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use dee_connection::Server;
use dee_model::fingerprint::Fingerprint;
use nix::sys::signal::Signal;
use serde_json::Value as Json;
use tempfile::TempDir;

use crate::{Process, dee, signal, success, until};

/// A world on free ports. Dropping it kills its processes and removes its folders.
pub struct World {
    /// The `dee run`.
    pub supervisor: Process,
    options: Vec<String>,
    environment: Vec<(String, String)>,
    folder: TempDir,
}

impl World {
    /// Serves a game of these files, with these options for `dee run`, and waits until it is ready.
    pub fn start(files: &[(&str, &str)], options: &[&str]) -> Self {
        let mut world = Self::launch(files, options);
        world.supervisor.until_it_says("Serving");
        world
    }

    /// As [`Self::start`], with these environment variables.
    pub fn start_with_environment(files: &[(&str, &str)], environment: &[(&str, &str)]) -> Self {
        let mut world = Self::launch_in(files, &[], environment);
        world.supervisor.until_it_says("Serving");
        world
    }

    /// Serves what `dee new --from` gives for a bundled game.
    pub fn of_game(name: &str) -> Self {
        let folder = TempDir::new().unwrap();
        success(dee(&["new", "game", "--from", name]).current_dir(&folder));
        let mut supervisor = run(folder.path(), &[], &[]);
        supervisor.until_it_says("Serving");
        Self { supervisor, options: Vec::new(), environment: Vec::new(), folder }
    }

    /// As [`Self::start`], without waiting.
    pub fn launch(files: &[(&str, &str)], options: &[&str]) -> Self {
        Self::launch_in(files, options, &[])
    }

    fn launch_in(files: &[(&str, &str)], options: &[&str], environment: &[(&str, &str)]) -> Self {
        let folder = TempDir::new().unwrap();
        files.iter().for_each(|(path, text)| write(&folder.path().join("game").join(path), text));
        let options: Vec<_> = options.iter().map(|option| option.to_string()).collect();
        let environment =
            Vec::from_iter(environment.iter().map(|(name, value)| (name.to_string(), value.to_string())));
        Self { supervisor: run(folder.path(), &options, &environment), options, environment, folder }
    }

    /// Starts it again on the same folders, once the supervisor has ended.
    pub fn start_again(&mut self) {
        self.supervisor = run(self.folder.path(), &self.options, &self.environment);
        self.supervisor.until_it_says("Serving");
    }

    /// The game's folder.
    pub fn game(&self) -> PathBuf {
        self.folder.path().join("game")
    }

    /// The data folder.
    pub fn data(&self) -> PathBuf {
        self.folder.path().join("data")
    }

    /// Saves a file of the game.
    pub fn save(&self, path: &str, text: &str) {
        write(&self.game().join(path), text);
    }

    /// A command that finds this world through its data folder.
    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = dee(args);
        command.arg("--data").arg(self.data());
        command
    }

    /// The one JSON value that a command prints.
    #[track_caller]
    pub fn json(&self, args: &[&str]) -> Json {
        serde_json::from_str(&success(self.command(args).arg("--json"))).unwrap()
    }

    /// What a chunk of Lua returns.
    #[track_caller]
    pub fn eval(&self, lua: &str) -> Json {
        self.json(&["eval", lua])
    }

    /// Waits for a status that passes a test. The manager may be down meanwhile.
    #[track_caller]
    pub fn until_status(&self, what: &str, passes: impl Fn(&Json) -> bool) -> Json {
        until(what, || {
            let output = self.command(&["status", "--json"]).output().unwrap();
            serde_json::from_slice(&output.stdout).ok().filter(&passes)
        })
    }

    /// The process id of the node with this name.
    #[track_caller]
    pub fn pid(&self, name: &str) -> u32 {
        let status = self.json(&["status"]);
        let node = status["nodes"].as_array().unwrap().iter().find(|node| node["name"] == name);
        node.unwrap_or_else(|| panic!("no {name} in {status}"))["pid"].as_u64().unwrap() as u32
    }

    /// Kills the node with this name, and waits until the world is ready with another.
    #[track_caller]
    pub fn replace(&self, name: &str) {
        let old = self.pid(name);
        signal(old, Signal::SIGKILL);
        self.until_status("it has been replaced", |status| {
            let mut nodes = status["nodes"].as_array().into_iter().flatten();
            status["ready"] == true && nodes.any(|node| node["name"] == name && node["pid"] != old)
        });
    }

    /// Where a client connects.
    pub fn server(&self) -> Server {
        let status = self.json(&["status"]);
        let fingerprint: Fingerprint = status["fingerprint"].as_str().unwrap().parse().unwrap();
        Server { address: status["play"].as_str().unwrap().parse().unwrap(), trust: fingerprint.into() }
    }
}

fn run(folder: &Path, options: &[String], environment: &[(String, String)]) -> Process {
    let mut command = dee(&["run", "game", "--data", "data", "--listen", "127.0.0.1:0"]);
    Process::start(command.args(options).envs(environment.iter().cloned()).current_dir(folder))
}

fn write(path: &Path, text: &str) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, text).unwrap();
}
