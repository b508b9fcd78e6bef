//! A world's data folder: its store, its secret, its locks and where its processes can be found.

use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use serde::Serialize;
use serde::de::DeserializeOwned;

const TOKEN: &str = "token";
const MANAGER: &str = "manager.json";
const GAME: &str = "game.json";
const WEB: &str = "web.json";
/// A process that has just been killed, or a command that is only looking, holds a lock for less than this.
const LOCK_TIMEOUT: Duration = Duration::from_secs(1);

/// The lock files, each of which only one process may hold.
#[derive(Clone, Copy)]
pub enum FolderLock {
    Supervisor,
    Manager,
    /// Taken by the manager once it has recorded its address, so that no command reads an old one.
    Serving,
    Rules,
}

#[derive(Clone, Debug)]
pub struct DataFolder(PathBuf);

impl DataFolder {
    pub fn at(path: &Path) -> Self {
        Self(path.to_owned())
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    pub fn store(&self) -> PathBuf {
        self.0.join("world.sqlite")
    }

    fn lock_path(&self, lock: FolderLock) -> PathBuf {
        self.0.join(match lock {
            FolderLock::Supervisor => "run.lock",
            FolderLock::Manager => "manager.lock",
            FolderLock::Serving => "serving.lock",
            FolderLock::Rules => "rules.lock",
        })
    }

    /// Makes the folder if need be, and takes a lock that lasts until the file is dropped.
    pub fn lock(&self, lock: FolderLock) -> Result<File> {
        let folder = self.0.display();
        let unusable = || format!("cannot use {folder} as the data folder");
        fs::create_dir_all(&self.0).with_context(unusable)?;
        let file = File::create(self.lock_path(lock)).with_context(unusable)?;
        let started = Instant::now();
        loop {
            match file.try_lock() {
                Ok(()) => return Ok(file),
                Err(TryLockError::Error(error)) => return Err(error).with_context(unusable),
                Err(TryLockError::WouldBlock) if started.elapsed() > LOCK_TIMEOUT => {
                    bail!("a server is already running on {folder}; stop it, or pass another --data folder")
                }
                Err(TryLockError::WouldBlock) => std::thread::sleep(Duration::from_millis(10)),
            }
        }
    }

    pub fn is_locked(&self, lock: FolderLock) -> bool {
        File::open(self.lock_path(lock))
            .is_ok_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
    }

    /// Makes the cluster secret, unless it is there.
    pub fn make_token(&self) -> Result<()> {
        if !self.token().exists() {
            self.write(TOKEN, &(hex::encode(rand::random::<[u8; 32]>()) + "\n"))?;
        }
        Ok(())
    }

    /// The file that holds the cluster secret.
    pub fn token(&self) -> PathBuf {
        self.0.join(TOKEN)
    }

    /// Where the manager listens, or last did.
    pub fn manager(&self) -> Result<SocketAddr> {
        self.read_json(MANAGER)
    }

    pub fn record_manager(&self, address: SocketAddr) -> Result<()> {
        self.write_json(MANAGER, &address)
    }

    /// The game folder that the rules were last started on.
    pub fn game(&self) -> Result<PathBuf> {
        self.read_json(GAME)
    }

    pub fn record_game(&self, game: &Path) -> Result<()> {
        self.write_json(GAME, &std::path::absolute(game)?)
    }

    /// Where `dee run` last served the browser client, if it chose the port itself.
    pub fn web(&self) -> Result<SocketAddr> {
        self.read_json(WEB)
    }

    pub fn record_web(&self, address: SocketAddr) -> Result<()> {
        self.write_json(WEB, &address)
    }

    fn read(&self, name: &str) -> Result<String> {
        let path = self.0.join(name);
        fs::read_to_string(&path).with_context(|| format!("cannot read {}", path.display()))
    }

    fn read_json<T: DeserializeOwned>(&self, name: &str) -> Result<T> {
        serde_json::from_str(&self.read(name)?)
            .with_context(|| format!("{} is damaged", self.0.join(name).display()))
    }

    fn write_json(&self, name: &str, value: &impl Serialize) -> Result<()> {
        self.write(name, &serde_json::to_string(value)?)
    }

    /// Writes by renaming, so that no reader sees half a file.
    pub fn write(&self, name: &str, text: &str) -> Result<()> {
        let (draft, path) = (self.0.join(format!("{name}.new")), self.0.join(name));
        let write = || -> io::Result<()> {
            let mut file = dee_os::create_private(&draft)?;
            file.write_all(text.as_bytes())?;
            file.sync_all()?;
            fs::rename(&draft, &path)
        };
        write().with_context(|| format!("cannot write {}", path.display()))
    }
}
