//! A benchmark's world: a real `dee run` on a bundled game in a temporary folder, and what it costs.

use std::collections::BTreeMap;
use std::fs;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use dee_admin_protocol::cluster::{ClusterStatus, NodeReport};
use dee_model::node::Role;
use dee_operator::{Operator, WorldArgs};
use include_dir::{Dir, DirEntry, include_dir};
use tempfile::TempDir;

static GAMES: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/../content/benchmarks");

/// The files of these benchmark games by their paths, each game laid over the one before, and `files` over all.
pub(crate) fn game_files(names: &[&str], files: &[(&str, &str)]) -> Result<BTreeMap<String, Vec<u8>>> {
    let mut contents = BTreeMap::new();
    for name in names {
        let mut entries = Vec::from_iter(GAMES.get_dir(name).context("no such benchmark game")?.entries());
        while let Some(entry) = entries.pop() {
            entries.extend(entry.children());
            if let DirEntry::File(file) = entry {
                contents
                    .insert(file.path().strip_prefix(name)?.display().to_string(), file.contents().to_vec());
            }
        }
    }
    contents.extend(files.iter().map(|(path, text)| ((*path).to_owned(), text.as_bytes().to_vec())));
    Ok(contents)
}

/// A running world. Dropping it stops it and removes its folder.
pub(crate) struct World {
    operator: Operator,
    game: PathBuf,
    supervisor: SupervisorProcess,
    folder: TempDir,
}

struct SupervisorProcess(Child);

impl Drop for SupervisorProcess {
    fn drop(&mut self) {
        dee_os::terminate(self.0.id());
        _ = self.0.wait();
    }
}

impl World {
    /// Starts `content/benchmarks/<name>` with `files` written over it and these options for `dee run`, and
    /// returns once it is ready.
    pub(crate) fn start(name: &str, files: &[(&str, &str)], options: &[&str]) -> Result<Self> {
        Self::start_layered(&[name], files, options)
    }

    /// The same for several of those games, each written over the one before.
    pub(crate) fn start_layered(names: &[&str], files: &[(&str, &str)], options: &[&str]) -> Result<Self> {
        let folder = TempDir::with_prefix("dee-bench-")?;
        let game = folder.path().join("game");
        for (path, bytes) in game_files(names, files)? {
            let path = game.join(path);
            fs::create_dir_all(path.parent().unwrap_or(&game))?;
            fs::write(path, bytes)?;
        }
        Self::run(folder, game, options)
    }

    /// The same for the game that `write_game` puts in a folder.
    pub(crate) fn with_game(write_game: impl FnOnce(&Path) -> Result<()>) -> Result<Self> {
        let folder = TempDir::with_prefix("dee-bench-")?;
        let game = folder.path().join("game");
        write_game(&game)?;
        Self::run(folder, game, &[])
    }

    pub(crate) fn operator(&mut self) -> &mut Operator {
        &mut self.operator
    }

    pub(crate) fn game(&self) -> &Path {
        &self.game
    }

    /// The temporary folder, which has the game and `data`.
    pub(crate) fn folder(&self) -> &Path {
        self.folder.path()
    }

    /// Stops it gracefully, and starts it again from its store with the default options.
    pub(crate) fn restart(self) -> Result<Self> {
        drop(self.supervisor);
        Self::run(self.folder, self.game, &[])
    }

    fn run(folder: TempDir, game: PathBuf, options: &[&str]) -> Result<Self> {
        let data = folder.path().join("data");
        let mut command = Command::new(std::env::current_exe()?);
        dee_operator::clear_settings(&mut command);
        command.arg("run").arg(&game).arg("--data").arg(&data).args(options);
        command.args(["--listen", "127.0.0.1:0", "--json", "--supervised"]).env("DEE_LOG", "warn");
        let mut supervisor = SupervisorProcess(command.stdout(Stdio::piped()).spawn()?);
        let ready = BufReader::new(supervisor.0.stdout.take().expect("it was piped")).lines().next();
        ensure!(ready.is_some(), "the benchmark's world did not start");
        let operator = Operator::find(&WorldArgs { data: Some(data), ..WorldArgs::default() })?;
        Ok(Self { operator, game, supervisor, folder })
    }

    /// What every server process, the supervisor too, has used so far.
    pub(crate) fn usage(&mut self) -> Result<Usage> {
        let ClusterStatus { nodes, .. } = self.operator.status()?;
        let nodes =
            nodes.into_iter().map(|node| (node.peer.name, node.peer.pid, Some(node.peer.role), node.report));
        let mut processes = BTreeMap::new();
        for (name, pid, role, report) in
            nodes.chain([("supervisor".to_owned(), self.supervisor.0.id(), None, None)])
        {
            let (cpu, resident_bytes) = (dee_os::cpu_time(pid)?, dee_os::resident_bytes(pid)?);
            processes.insert(
                name,
                ProcessUsage { pid, role, cpu, resident_bytes, report: report.unwrap_or_default() },
            );
        }
        Ok(Usage { at: Instant::now(), processes })
    }
}

/// The server's processes at one moment, by name.
pub(crate) struct Usage {
    pub(crate) at: Instant,
    pub(crate) processes: BTreeMap<String, ProcessUsage>,
}

pub(crate) struct ProcessUsage {
    pid: u32,
    pub(crate) role: Option<Role>,
    /// User and system time.
    pub(crate) cpu: Duration,
    pub(crate) resident_bytes: u64,
    pub(crate) report: NodeReport,
}

impl Usage {
    /// This, with each process's time and steps counted from `earlier`.
    pub(crate) fn since(mut self, earlier: &Self) -> Result<Self> {
        for (name, before) in &earlier.processes {
            let process = self.processes.get_mut(name).filter(|process| process.pid == before.pid);
            let process = process.with_context(|| format!("{name} died during the measurement"))?;
            process.cpu -= before.cpu;
            process.report.steps = process.report.steps.saturating_sub(before.report.steps);
        }
        Ok(self)
    }

    pub(crate) fn cpu(&self) -> Duration {
        self.processes.values().map(|process| process.cpu).sum()
    }

    pub(crate) fn resident_bytes(&self) -> u64 {
        self.processes.values().map(|process| process.resident_bytes).sum()
    }

    pub(crate) fn dynamic_nodes(&self) -> impl Iterator<Item = &ProcessUsage> {
        self.processes.values().filter(|process| process.role == Some(Role::Dynamic))
    }
}
