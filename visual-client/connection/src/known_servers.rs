//! The servers that a player has been on, so that an impostor at one of their addresses is noticed.
//!
//! This is trust on first use, as in SSH. The file has a line for each: its address, then its
//! fingerprint, or `certified` if an authority vouched for it.

use std::collections::BTreeMap;
use std::io::{ErrorKind, Write};
use std::net::{SocketAddr, ToSocketAddrs};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use dee_client_protocol::CLIENT_PROTOCOL;
use dee_model::fingerprint::Fingerprint;
use dee_transport::{CloseReason, Endpoint, Event, Trust};
use tempfile::NamedTempFile;

use crate::error::JoinError;
use crate::folders::config_folder;
use crate::gateways::Server;
use crate::guest_tokens::GuestTokens;

/// The port of an address that names none.
pub const DEFAULT_PORT: u16 = 7777;
const CERTIFIED: &str = "certified";
const ANSWER_TIMEOUT: Duration = Duration::from_secs(4);
const POLL: Duration = Duration::from_millis(20);

/// What is remembered of each server, by its address as `HOST:PORT`.
#[derive(Debug)]
pub struct KnownServers {
    file: PathBuf,
    known: BTreeMap<String, String>,
}

impl KnownServers {
    /// Reads the list in this user's configuration folder.
    pub fn of_user() -> Result<Self, JoinError> {
        Self::open(&config_folder()?.join("known_servers"))
    }

    /// Reads the file, if there is one.
    pub fn open(file: &Path) -> Result<Self, JoinError> {
        let text = match std::fs::read_to_string(file) {
            Err(error) if error.kind() == ErrorKind::NotFound => String::new(),
            read => read.map_err(|error| JoinError::File(file.to_owned(), error))?,
        };
        let lines =
            text.trim_start_matches('\u{feff}').lines().filter_map(|line| line.trim().split_once(' '));
        let known = lines.map(|(address, proof)| (address.to_owned(), proof.trim().to_owned())).collect();
        Ok(Self { file: file.to_owned(), known })
    }

    /// Finds the server at an address as a player types it, and checks that it is the one that was there before.
    /// Nothing of the player's is sent. It takes a few round trips.
    pub fn recognise(&mut self, typed: &str) -> Result<Server, JoinError> {
        let (host, key) = split_address(typed);
        let found = key.to_socket_addrs().map(|found| found.min_by_key(SocketAddr::is_ipv6));
        let address = found.ok().flatten().ok_or_else(|| JoinError::NoHost(typed.to_owned()))?;
        let shown = Arc::new(OnceLock::new());
        handshake_succeeds(address, Trust::Probing(shown.clone()))?;
        let fingerprint = *shown.get().ok_or_else(|| JoinError::NoServer(key.clone()))?;
        let (remembered, named) = (self.known.get(&key), Trust::Named(host.into()));
        let (trust, proof) = match remembered {
            Some(before) if *before == fingerprint.to_string() => (fingerprint.into(), before.clone()),
            _ if handshake_succeeds(address, named.clone()).unwrap_or(false) => (named, CERTIFIED.to_owned()),
            Some(before) => {
                return Err(JoinError::Changed { address: key, before: before.clone(), now: fingerprint });
            }
            None => (fingerprint.into(), fingerprint.to_string()),
        };
        self.remember(typed, &trust, proof)?;
        Ok(Server { address, trust })
    }

    /// Pins the certificate that the player has accepted for an address, in place of what was known of it.
    pub fn accept(&mut self, typed: &str, accepted: Fingerprint) -> Result<(), JoinError> {
        self.remember(typed, &accepted.into(), accepted.to_string())
    }

    /// If this replaces an entry, the server is the same one, so its guest token moves to the new certificate.
    fn remember(&mut self, typed: &str, trust: &Trust, proof: String) -> Result<(), JoinError> {
        let (host, key) = split_address(typed);
        match self.known.get(&key) {
            Some(before) if *before == proof => return Ok(()),
            Some(before) => {
                let before = before.parse().map_or_else(|_| Trust::Named(host.into()), Trust::Pinned);
                GuestTokens::in_folder(self.folder()).migrate(&before, trust)?;
            }
            None => {}
        }
        self.known.insert(key, proof);
        self.save()
    }

    fn folder(&self) -> &Path {
        self.file.parent().unwrap_or(Path::new("."))
    }

    fn save(&self) -> Result<(), JoinError> {
        let write = || {
            let folder = self.folder();
            std::fs::create_dir_all(folder)?;
            let mut file = NamedTempFile::new_in(folder)?;
            self.known.iter().try_for_each(|(address, proof)| writeln!(file, "{address} {proof}"))?;
            Ok(file.persist(&self.file).map(drop)?)
        };
        write().map_err(|error| JoinError::File(self.file.clone(), error))
    }
}

/// The host, and the address with its port.
fn split_address(typed: &str) -> (String, String) {
    let typed = typed.trim().to_lowercase();
    match typed.rsplit_once(':').filter(|(_, port)| port.parse::<u16>().is_ok()) {
        Some((host, _)) => (host.trim_matches(['[', ']']).to_owned(), typed.clone()),
        None => (typed.trim_matches(['[', ']']).to_owned(), format!("{typed}:{DEFAULT_PORT}")),
    }
}

/// Tries a handshake, and closes the connection.
fn handshake_succeeds(address: SocketAddr, trust: Trust) -> Result<bool, JoinError> {
    let mut endpoint = Endpoint::client(CLIENT_PROTOCOL, address, None)?;
    endpoint.connect(address, trust)?;
    let deadline = Instant::now() + ANSWER_TIMEOUT;
    let mut event = None;
    while event.is_none() && Instant::now() < deadline {
        endpoint.flush();
        endpoint.wait(POLL);
        endpoint.receive();
        event = endpoint.poll();
    }
    endpoint.close_all(&CloseReason::Refused(String::new()));
    Ok(matches!(event, Some(Event::Connected(_))))
}
