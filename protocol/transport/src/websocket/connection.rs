//! One WebSocket: turns its messages into events, and decides what is written next.

use std::collections::VecDeque;
use std::io::ErrorKind;
use std::time::{Duration, Instant};

use bytes::Bytes;
use dee_model::ids::ConnectionId;
use dee_model::limits::CONNECTION_TIMEOUT;
use dee_model::protocol::ConnectionProtocol;
use dee_model::wire;
use quinn_proto::Side;
use tungstenite::protocol::{Role, WebSocketConfig};
use tungstenite::{Message, WebSocket};

use super::flow::FlowControl;
use super::packet::{MalformedPacket, Packet};
use super::socket::Socket;
use crate::event::{CloseReason, Event};
use crate::message_stream::{MessageError, MessageStream};

/// The largest WebSocket message, and the most that is read from one socket in a tick.
const MAX_READ_BYTES: usize = 64 << 10;
const READ_BUFFER_BYTES: usize = 2 << 10;
/// What may wait for a socket that takes no more. Only a peer that pings without reading can reach it.
const MAX_WRITE_BUFFER_BYTES: usize = 256 << 10;
/// How long a closed connection is still read. Closing a socket with unread bytes resets it, and loses the reason.
const LINGER: Duration = Duration::from_secs(2);
const CLIENT_PING_INTERVAL: Duration = Duration::from_secs(1);

#[derive(Debug, thiserror::Error)]
enum ConnectionError {
    #[error(transparent)]
    WebSocket(#[from] tungstenite::Error),
    #[error(transparent)]
    Packet(#[from] MalformedPacket),
    #[error(transparent)]
    Messages(#[from] MessageError),
}

impl ConnectionError {
    fn would_block(&self) -> bool {
        matches!(self, Self::WebSocket(tungstenite::Error::Io(error)) if error.kind() == ErrorKind::WouldBlock)
    }

    fn close_reason(&self) -> CloseReason {
        match self {
            Self::WebSocket(tungstenite::Error::Capacity(_)) | Self::Packet(_) | Self::Messages(_) => {
                CloseReason::Refused(self.to_string())
            }
            Self::WebSocket(_) => CloseReason::Lost(self.to_string()),
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Phase {
    Open,
    Closing { until: Instant },
    Finished,
}

pub(super) struct Connection {
    id: ConnectionId,
    side: Side,
    websocket: WebSocket<Socket>,
    messages: MessageStream,
    flow: FlowControl,
    max_datagram_bytes: usize,
    /// Only the latest waits: every datagram repeats whatever the other end has not acknowledged.
    datagram: Option<Bytes>,
    /// The answer to the latest ping.
    pong: Option<Bytes>,
    /// When the page last spoke. Its browser answers WebSocket's own pings even while it is frozen.
    heard_at: Instant,
    pinged_at: Instant,
    phase: Phase,
}

impl Connection {
    /// `read_ahead` is whatever was read from the socket beyond the handshake.
    pub(super) fn new(
        id: ConnectionId,
        protocol: ConnectionProtocol,
        side: Side,
        (socket, read_ahead): (Socket, Vec<u8>),
        now: Instant,
    ) -> Self {
        let config = WebSocketConfig::default()
            .read_buffer_size(READ_BUFFER_BYTES)
            .max_write_buffer_size(MAX_WRITE_BUFFER_BYTES)
            .max_frame_size(Some(MAX_READ_BYTES))
            .max_message_size(Some(MAX_READ_BYTES));
        let role = if side.is_server() { Role::Server } else { Role::Client };
        Self {
            id,
            side,
            websocket: WebSocket::from_partially_read(socket, read_ahead, role, Some(config)),
            messages: MessageStream::new(id, protocol, side, &wire::preamble(protocol.version)),
            flow: FlowControl::default(),
            max_datagram_bytes: protocol.max_datagram_bytes,
            datagram: None,
            pong: None,
            heard_at: now,
            pinged_at: now,
            phase: Phase::Open,
        }
    }

    pub(super) fn id(&self) -> ConnectionId {
        self.id
    }

    pub(super) fn socket(&self) -> &Socket {
        self.websocket.get_ref()
    }

    pub(super) fn socket_mut(&mut self) -> &mut Socket {
        self.websocket.get_mut()
    }

    pub(super) fn min_rtt(&self) -> Option<Duration> {
        self.flow.min_rtt()
    }

    pub(super) fn is_open(&self) -> bool {
        self.phase == Phase::Open
    }

    /// Whether its socket can be dropped.
    pub(super) fn is_finished(&self) -> bool {
        self.phase == Phase::Finished
    }

    pub(super) fn queue_message(&mut self, message: &[u8]) {
        self.messages.queue(message);
    }

    pub(super) fn queue_datagram(&mut self, datagram: Bytes) {
        self.datagram = Some(datagram);
    }

    pub(super) fn read(&mut self, now: Instant, events: &mut VecDeque<Event>) {
        self.socket_mut().allow_reading(MAX_READ_BYTES);
        let error = loop {
            let message = self.websocket.read().map_err(ConnectionError::from);
            if let Err(error) = message.and_then(|message| self.handle(now, message, events)) {
                break error;
            }
        };
        self.handle_error(now, &error, events);
    }

    fn handle(
        &mut self,
        now: Instant,
        message: Message,
        events: &mut VecDeque<Event>,
    ) -> Result<(), ConnectionError> {
        let packet = match message {
            _ if !self.is_open() => return Ok(()),
            Message::Binary(bytes) => Packet::decode(&bytes, self.max_datagram_bytes)?,
            Message::Text(_) => return Err(MalformedPacket.into()),
            Message::Close(_) => Packet::Close(CloseReason::Lost("the WebSocket has closed".to_owned())),
            Message::Pong(bytes) => {
                bytes.first_chunk().inspect(|number| self.flow.note_pong(now, u64::from_be_bytes(**number)));
                return Ok(());
            }
            Message::Ping(_) | Message::Frame(_) => return Ok(()),
        };
        match packet {
            Packet::Stream(bytes) => self.messages.receive(&bytes, events)?,
            Packet::Datagram(bytes) if self.messages.is_established() => {
                events.push_back(Event::Datagram(self.id, bytes));
            }
            Packet::Close(reason) => self.fail(now, reason, events),
            Packet::Ping(bytes) => self.pong = Some(bytes),
            Packet::Datagram(_) | Packet::Pong(_) => {}
        }
        // Until its preamble, nothing that a peer sends buys it time.
        if self.messages.is_established() {
            self.heard_at = now;
        }
        Ok(())
    }

    /// Writes what may go now, and returns whether the socket would not take all of that.
    pub(super) fn write(&mut self, now: Instant, events: &mut VecDeque<Event>) -> bool {
        let written = self.write_packets(now);
        if let Err(error) = &written {
            self.handle_error(now, error, events);
        }
        if self.is_open()
            && let Err(error) = self.messages.report_backlog(events)
        {
            self.handle_error(now, &error.into(), events);
        }
        written.is_err_and(|error| error.would_block())
    }

    fn write_packets(&mut self, now: Instant) -> Result<(), ConnectionError> {
        self.websocket.flush()?;
        if !self.is_open() || (self.side.is_server() && !self.messages.is_established()) {
            return Ok(());
        }
        if let Some(pong) = self.pong.take() {
            self.put(&Packet::Pong(pong))?;
        }
        if self.side.is_client() && now >= self.pinged_at + CLIENT_PING_INTERVAL {
            self.pinged_at = now;
            self.put(&Packet::Ping(Bytes::new()))?;
        }
        // A datagram follows the first of the stream, which may introduce what it speaks of, but not all of it.
        let mut has_sent = self.put_stream()?;
        if let Some(datagram) = self.datagram.take_if(|_| !self.flow.is_queueing(now)) {
            self.put(&Packet::Datagram(datagram))?;
            has_sent = true;
        }
        while has_sent {
            if let Some(number) = self.flow.poll_ping(now) {
                self.websocket.write(Message::Ping(Bytes::copy_from_slice(&number.to_be_bytes())))?;
            }
            has_sent = self.put_stream()?;
        }
        Ok(self.websocket.flush()?)
    }

    /// Returns whether any of the stream went.
    fn put_stream(&mut self) -> Result<bool, ConnectionError> {
        let bytes = self.messages.unsent().len().min(self.flow.room_bytes());
        if bytes > 0 {
            let packet = Packet::Stream(Bytes::copy_from_slice(&self.messages.unsent()[..bytes]));
            self.messages.consume(bytes);
            self.flow.note_sent(bytes);
            self.put(&packet)?;
        }
        Ok(bytes > 0)
    }

    fn put(&mut self, packet: &Packet) -> Result<(), ConnectionError> {
        Ok(self.websocket.write(Message::Binary(packet.encode()))?)
    }

    pub(super) fn run_timers(&mut self, now: Instant, events: &mut VecDeque<Event>) {
        match self.phase {
            Phase::Open if now >= self.heard_at + CONNECTION_TIMEOUT => {
                let reason = format!("no answer for {} s", CONNECTION_TIMEOUT.as_secs());
                self.fail(now, CloseReason::Lost(reason), events);
            }
            Phase::Closing { until } if now >= until => self.phase = Phase::Finished,
            _ => {}
        }
    }

    /// Sends what is queued, as far as the window allows, and then the reason.
    pub(super) fn close(&mut self, now: Instant, reason: CloseReason) {
        if !self.is_open() {
            return;
        }
        // The socket may have failed already, and then there is nobody to tell.
        while let Ok(true) = self.put_stream() {}
        _ = self.put(&Packet::Close(reason));
        _ = self.websocket.close(None);
        self.messages.consume(self.messages.unsent().len());
        self.phase = Phase::Closing { until: now + LINGER };
    }

    /// Closes the connection and tells both ends why.
    fn fail(&mut self, now: Instant, reason: CloseReason, events: &mut VecDeque<Event>) {
        if self.is_open() && (self.messages.is_established() || self.side.is_client()) {
            events.push_back(Event::Closed(self.id, reason.clone()));
        }
        self.close(now, reason);
    }

    fn handle_error(&mut self, now: Instant, error: &ConnectionError, events: &mut VecDeque<Event>) {
        if error.would_block() {
            return;
        }
        let (was_open, reason) = (self.is_open(), error.close_reason());
        let has_peer = was_open && matches!(reason, CloseReason::Refused(_));
        self.fail(now, reason, events);
        if !has_peer {
            self.phase = Phase::Finished;
        }
    }
}
