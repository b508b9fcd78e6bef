//! One player's replica, with the dialer, stream and assets that a host drives.

use std::time::Duration;

use bytes::Bytes;
use dee_client_protocol::CLIENT_PROTOCOL_VERSION;
use dee_client_protocol::message::{Credential, GuestProof, check_name};
use dee_model::asset::{Asset, Hash};
use dee_model::ids::SessionId;
use dee_model::secret::Secret;
use dee_model::time::Time;
use dee_replica::{
    ConnectionState, Detail, Dialer, Disconnect, DownloadError, Replica, Transmit, TransportEvent,
};
use wasm_bindgen::prelude::*;

use crate::assets::Assets;
use crate::stream::Stream;

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(js_namespace = crypto, js_name = getRandomValues)]
    fn fill_with_random(bytes: &mut [u8]);
}

/// The instant on a replica's clock of a reading of `performance.now()`.
pub fn time_at(now_ms: f64) -> Time {
    Time((now_ms * 1e3) as u64)
}

/// Measurements of a player's connections.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Traffic {
    pub round_trip: Duration,
    /// The bytes of the stream and the datagrams, over every connection so far.
    pub sent_bytes: u64,
    pub received_bytes: u64,
}

/// A connection's state, as a player would describe it.
#[wasm_bindgen]
#[derive(Clone, Copy, Debug)]
pub enum State {
    Connecting = "connecting",
    Connected = "connected",
    Reconnecting = "reconnecting",
    Ended = "ended",
}

/// A finished download, for the cache.
#[wasm_bindgen]
#[derive(Debug)]
pub struct Download(Hash, Bytes);

#[wasm_bindgen]
impl Download {
    pub fn hash(&self) -> Vec<u8> {
        self.0.0.to_vec()
    }

    /// Frees the download.
    #[wasm_bindgen(js_name = intoBytes)]
    pub fn into_bytes(self) -> Vec<u8> {
        self.1.to_vec()
    }
}

/// A client without its sockets, timers or storage. Every `now_ms` is a reading of `performance.now()`.
#[wasm_bindgen]
#[derive(Debug)]
pub struct Core {
    replica: Replica,
    dialer: Dialer,
    /// `None` unless a connection is open.
    stream: Option<Stream>,
    datagram: Option<Bytes>,
    assets: Assets,
    traffic: Traffic,
    /// The latest time that the replica has been given. An animation frame's timestamp can be earlier.
    now: Time,
}

// What the crates that link this one use.
impl Core {
    pub fn replica(&self) -> &Replica {
        &self.replica
    }

    /// Lends the replica, advanced to now, with the time on its clock.
    pub fn replica_at(&mut self, now_ms: f64) -> (&mut Replica, Time) {
        let now = self.advance_clock(now_ms);
        self.replica.advance(now);
        (&mut self.replica, now)
    }

    pub fn connection_state(&self) -> ConnectionState {
        self.dialer.state(&self.replica)
    }

    pub fn traffic(&self) -> Traffic {
        self.traffic
    }

    /// Requests one of the catalog's assets. The nearest is fetched first, so call this again as the distance
    /// changes, until [`Self::poll_asset`] has given it. A request after that starts afresh, from the cache.
    pub fn request_asset(&mut self, asset: &Asset, distance_m: f64) {
        self.assets.request(&mut self.replica, asset, distance_m);
    }

    /// The next requested asset that has arrived or failed. Its bytes match its hash.
    pub fn poll_asset(&mut self) -> Option<(Hash, Result<Bytes, DownloadError>)> {
        self.assets.poll_finished()
    }

    fn advance_clock(&mut self, now_ms: f64) -> Time {
        self.now = self.now.max(time_at(now_ms));
        self.now
    }

    /// Says whether the connection stays open.
    fn report(&mut self, now_ms: f64, event: TransportEvent) -> bool {
        let (now, is_closing) = (self.advance_clock(now_ms), matches!(event, TransportEvent::Closed(_)));
        if self.dialer.handle_event(now, &mut self.replica, event).is_some() || is_closing {
            (self.stream, self.datagram) = (None, None);
        }
        self.assets.collect(&mut self.replica);
        self.stream.is_some()
    }
}

// Who the player is.
#[wasm_bindgen]
impl Core {
    /// Throws if no account can have that name.
    #[wasm_bindgen(constructor)]
    pub fn new(name: &str) -> Result<Self, JsError> {
        check_name(name)?;
        let mut session = [0; 8];
        fill_with_random(&mut session);
        let mut replica = Replica::new(name, SessionId(u64::from_le_bytes(session)), Detail::Full);
        replica.use_cache();
        Ok(Self {
            replica,
            dialer: Dialer::new(1, 0),
            stream: None,
            datagram: None,
            assets: Assets::default(),
            traffic: Traffic::default(),
            now: Time::default(),
        })
    }

    #[wasm_bindgen(js_name = useGuestToken)]
    pub fn use_guest_token(&mut self, guest_token: &str) {
        self.replica.set_credential(Credential::guest(guest_token));
    }

    #[wasm_bindgen(js_name = useNewPassword)]
    pub fn use_new_password(&mut self, password: String, guest_token: String) {
        let proof = GuestProof { token: Some(Secret(guest_token)), pass: None };
        self.replica.set_credential(Credential::SignUp(password, proof));
    }

    #[wasm_bindgen(js_name = usePassword)]
    pub fn use_password(&mut self, password: String) {
        self.replica.set_credential(Credential::Password(password));
    }

    #[wasm_bindgen(js_name = useToken)]
    pub fn use_token(&mut self, token: String) {
        self.replica.set_credential(Credential::Token(token));
    }

    /// Anything that is not a language tag is ignored.
    #[wasm_bindgen(js_name = setLocale)]
    pub fn set_locale(&mut self, tag: &str) {
        self.replica.set_locale(tag);
    }

    /// The player's place, from 1, while a full gateway keeps it waiting.
    #[wasm_bindgen(js_name = queuePlace)]
    pub fn queue_place(&self) -> Option<u32> {
        self.replica.queue_place()
    }

    /// Leaves the world. The gateway then closes the connection.
    pub fn quit(&mut self) {
        self.replica.quit();
    }
}

// The transport's side.
#[wasm_bindgen]
impl Core {
    /// The version of the client protocol that this build speaks.
    pub fn protocol(&self) -> u32 {
        CLIENT_PROTOCOL_VERSION
    }

    pub fn state(&self) -> State {
        match self.connection_state() {
            ConnectionState::Connecting => State::Connecting,
            ConnectionState::Connected => State::Connected,
            ConnectionState::Reconnecting => State::Reconnecting,
            ConnectionState::Ended(_) => State::Ended,
        }
    }

    /// Why it will never dial again, if it will not. The reason is empty after a quit.
    #[wasm_bindgen(js_name = endReason)]
    pub fn end_reason(&self) -> Option<String> {
        self.dialer.end_reason().map(str::to_owned)
    }

    /// Whether the last dial had no answer.
    #[wasm_bindgen(js_name = isUnanswered)]
    pub fn is_unanswered(&self) -> bool {
        self.dialer.is_unanswered()
    }

    /// Whether to dial now. Report the outcome with `opened`, `lost` or `refused`.
    #[wasm_bindgen(js_name = pollDial)]
    pub fn poll_dial(&mut self, now_ms: f64) -> bool {
        let now = self.advance_clock(now_ms);
        self.dialer.poll_dial(now, &self.replica).is_some()
    }

    pub fn opened(&mut self, now_ms: f64) {
        self.stream = Some(Stream::new());
        self.report(now_ms, TransportEvent::Connected);
    }

    pub fn lost(&mut self, now_ms: f64, reason: String) {
        self.report(now_ms, TransportEvent::Closed(Disconnect::Lost(reason)));
    }

    pub fn refused(&mut self, now_ms: f64, reason: String) {
        self.report(now_ms, TransportEvent::Closed(Disconnect::Refused(reason)));
    }

    /// Takes the next bytes of the stream. If this returns false, close the connection.
    #[wasm_bindgen(js_name = receiveStream)]
    pub fn receive_stream(&mut self, now_ms: f64, bytes: &[u8]) -> bool {
        self.traffic.received_bytes += bytes.len() as u64;
        self.stream.iter_mut().for_each(|stream| stream.receive(bytes));
        while let Some(stream) = &mut self.stream {
            match stream.poll_message() {
                Ok(Some(message)) => _ = self.report(now_ms, TransportEvent::Message(&message)),
                Ok(None) => return true,
                Err(error) => self.refused(now_ms, error.to_string()),
            }
        }
        false
    }

    /// If this returns false, close the connection.
    #[wasm_bindgen(js_name = receiveDatagram)]
    pub fn receive_datagram(&mut self, now_ms: f64, bytes: &[u8]) -> bool {
        self.traffic.received_bytes += bytes.len() as u64;
        self.stream.is_some() && self.report(now_ms, TransportEvent::Datagram(bytes))
    }

    /// Advances the replica, applies the timeouts, and readies what is to be sent. If this returns false, close the
    /// connection, or give up the dial.
    pub fn tick(&mut self, now_ms: f64) -> bool {
        let now = self.advance_clock(now_ms);
        if self.dialer.handle_tick(now, &mut self.replica).is_some() {
            (self.stream, self.datagram) = (None, None);
            return false;
        }
        while let Some(stream) = &mut self.stream
            && let Some(transmit) = self.dialer.poll_transmit(&mut self.replica)
        {
            match transmit {
                Transmit::Message(message) => stream.send(&message),
                Transmit::Datagram(datagram) => self.datagram = Some(datagram),
            }
        }
        self.assets.collect(&mut self.replica);
        true
    }

    /// The next bytes to write to the stream.
    #[wasm_bindgen(js_name = pollStream)]
    pub fn poll_stream(&mut self) -> Option<Vec<u8>> {
        let bytes = self.stream.as_mut()?.poll_outgoing()?;
        self.traffic.sent_bytes += bytes.len() as u64;
        Some(bytes)
    }

    /// The newest datagram. It may be dropped, since the next repeats the inputs that are not yet applied.
    #[wasm_bindgen(js_name = pollDatagram)]
    pub fn poll_datagram(&mut self) -> Option<Vec<u8>> {
        let bytes = self.datagram.take()?;
        self.traffic.sent_bytes += bytes.len() as u64;
        Some(bytes.into())
    }

    #[wasm_bindgen(js_name = setRoundTrip)]
    pub fn set_round_trip(&mut self, round_trip_ms: f64) {
        self.traffic.round_trip = Duration::from_micros((round_trip_ms * 1e3) as u64);
    }

    /// The round trip in milliseconds, the bytes sent and received, the share of recent snapshots that were lost,
    /// and the number of corrections to the predicted avatar and the largest of them in metres.
    pub fn stats(&self) -> Vec<f64> {
        let (traffic, corrections) = (self.traffic, self.replica.corrections());
        vec![
            traffic.round_trip.as_secs_f64() * 1e3,
            traffic.sent_bytes as f64,
            traffic.received_bytes as f64,
            self.replica.loss(),
            corrections.count as f64,
            corrections.largest_m,
        ]
    }
}

// The cache's side.
#[wasm_bindgen]
impl Core {
    /// The hash of an asset to look for in the cache. Answer each with `lookedUp`.
    #[wasm_bindgen(js_name = pollLookup)]
    pub fn poll_lookup(&mut self) -> Option<Vec<u8>> {
        self.assets.poll_lookup().map(|hash| hash.0.to_vec())
    }

    #[wasm_bindgen(js_name = lookedUp)]
    pub fn looked_up(&mut self, hash: &[u8], found: Option<Vec<u8>>) -> Result<(), JsError> {
        self.assets.looked_up(&mut self.replica, Hash(hash.try_into()?), found);
        Ok(())
    }

    #[wasm_bindgen(js_name = pollDownload)]
    pub fn poll_download(&mut self) -> Option<Download> {
        self.assets.poll_store().map(|(hash, bytes)| Download(hash, bytes))
    }
}
