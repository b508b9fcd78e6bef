//! A short connection that fetches a game's title screen and its assets, before anyone has signed in.

use std::net::SocketAddr;
use std::time::{Duration, Instant};

use dee_client_protocol::download::{Fetch, MAX_CHUNK_BYTES, MAX_FETCH_WINDOW_BYTES};
use dee_client_protocol::message::{FromClient, ToClient};
use dee_model::asset::{Asset, Hash, MAX_ASSET_BYTES};
use dee_model::ids::ConnectionId;
use dee_model::theme::TitleScreen;
use dee_model::wire;
use dee_replica::{Transmit, decode};
use dee_transport::{CloseReason, Event, Trust};

use crate::cache::DiskCache;
use crate::endpoint::{ClientEndpoint, Transport};
use crate::error::JoinError;
use crate::gateways::Server;

/// How long the server may take over each answer.
const ANSWER_TIMEOUT: Duration = Duration::from_secs(5);

/// Its methods block, so a client with a window calls them on another thread.
pub struct TitleVisit {
    endpoint: ClientEndpoint,
    id: ConnectionId,
    server: Server,
    screen: TitleScreen,
}

impl TitleVisit {
    /// Connects, and returns once the screen has arrived.
    pub fn open(server: &Server, locale: Option<&str>) -> Result<Self, JoinError> {
        let mut endpoint = ClientEndpoint::new(&Transport::Native, server.address, None)?;
        let id = endpoint.connect(server)?;
        let mut visit = Self { endpoint, id, server: server.clone(), screen: TitleScreen::default() };
        visit.send(&FromClient::Title(locale.map(str::to_owned)));
        let ToClient::Title(screen) = visit.receive()? else {
            return Err(visit.refused("it sent no title screen"));
        };
        let page_url = screen.page_url.as_deref().map(|url| with_reachable_host(url, server));
        visit.screen = TitleScreen { page_url, ..*screen };
        Ok(visit)
    }

    pub fn screen(&self) -> &TitleScreen {
        &self.screen
    }

    /// Downloads those of the screen's assets that the cache lacks. Each is then at its [`DiskCache::path`].
    pub fn download(mut self, cache: &mut DiskCache) -> Result<(), JoinError> {
        for Asset { hash, bytes, .. } in std::mem::take(&mut self.screen.assets).into_values() {
            if cache.read(hash).is_none() {
                let bytes = self.fetch(hash, bytes.min(MAX_ASSET_BYTES))?;
                cache.write(hash, &bytes).map_err(|error| JoinError::File(cache.path(hash), error))?;
            }
        }
        Ok(())
    }

    fn fetch(&mut self, hash: Hash, length: u32) -> Result<Vec<u8>, JoinError> {
        let (mut arrived, mut offset) = (Vec::new(), 0);
        while arrived.len() < length as usize {
            while offset < length
                && offset as usize + MAX_CHUNK_BYTES as usize
                    <= arrived.len() + MAX_FETCH_WINDOW_BYTES as usize
            {
                let bytes = MAX_CHUNK_BYTES.min(length - offset);
                self.send(&FromClient::Fetch(Fetch { hash, offset, bytes }));
                offset += bytes;
            }
            match self.receive()? {
                ToClient::Chunk(chunk) if !chunk.bytes.is_empty() => arrived.extend_from_slice(&chunk.bytes),
                _ => break,
            }
        }
        if Hash::of(&arrived) == hash {
            Ok(arrived)
        } else {
            Err(self.refused("its title screen has changed"))
        }
    }

    fn send(&mut self, message: &FromClient) {
        self.endpoint.send(self.id, Transmit::Message(wire::encode(message)));
    }

    fn receive(&mut self) -> Result<ToClient, JoinError> {
        let give_up_at = Instant::now() + ANSWER_TIMEOUT;
        loop {
            match self.endpoint.poll() {
                Some(Event::Message(_, bytes)) => return decode(&bytes).map_err(|error| self.refused(error)),
                Some(Event::Closed(_, reason)) => return Err(self.refused(reason)),
                Some(_) => {}
                None if Instant::now() > give_up_at => {
                    return Err(JoinError::NoServer(self.server.address.to_string()));
                }
                None => {
                    self.endpoint.flush();
                    self.endpoint.wait(give_up_at.saturating_duration_since(Instant::now()));
                    self.endpoint.receive();
                }
            }
        }
    }

    fn refused(&self, reason: impl ToString) -> JoinError {
        JoinError::Refused(self.server.address, reason.to_string())
    }
}

impl Drop for TitleVisit {
    fn drop(&mut self) {
        self.endpoint.close_all(&CloseReason::Refused(String::new()));
    }
}

/// A gateway knows neither the name on its certificate that the player used, nor, if it listens on every interface,
/// its address.
fn with_reachable_host(url: &str, server: &Server) -> String {
    let parts = url.trim_end_matches('/').split_once("://");
    let Some((scheme, Ok(page))) = parts.map(|(scheme, rest)| (scheme, rest.parse::<SocketAddr>())) else {
        return url.to_owned();
    };
    match &server.trust {
        Trust::Named(host) if scheme == "https" && !host.contains(':') => {
            format!("https://{host}:{}/", page.port())
        }
        _ if page.ip().is_unspecified() => {
            format!("{scheme}://{}/", SocketAddr::new(server.address.ip(), page.port()))
        }
        _ => url.to_owned(),
    }
}
