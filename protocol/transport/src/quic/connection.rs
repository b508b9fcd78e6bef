//! One QUIC connection: its preamble, its stream of frames and when it next needs attention.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use bytes::{Buf, BytesMut};
use dee_model::ids::ConnectionId;
use dee_model::limits::CONNECTION_TIMEOUT;
use dee_model::protocol::ConnectionProtocol;
use dee_model::wire::{self, PREAMBLE_BYTES, WireError};
use quinn_proto::{ConnectionError, ConnectionHandle, Dir, Side, StreamEvent, StreamId, VarInt, WriteError};

use super::event::{CloseReason, Event};
use super::redundancy::RedundantCopies;
use super::socket::Socket;

/// QUIC's timers run this late: a round and a tick. By then an answer, or the next round's messages, may have carried
/// the acknowledgement that a timer would have sent alone. QUIC cannot be asked to wait so long itself, because quinn
/// caps the delay at 25 ms on a short path.
const TIMER_SLACK: Duration = Duration::from_millis(70);
/// A buffer that has grown past this is freed once it is empty.
const KEPT_BUFFER_BYTES: usize = 4 << 10;
const REFUSED: VarInt = VarInt::from_u32(0);
const LOST: VarInt = VarInt::from_u32(1);

/// Why a connection's stream of messages cannot go on. Both ends show it.
#[derive(Debug, thiserror::Error)]
enum StreamError {
    #[error("the stream of messages has ended")]
    Ended,
    #[error(
        "the client speaks protocol version {client} and the server version {server}; \
         use the same release of DEE on both"
    )]
    Version { client: u32, server: u32 },
    #[error("more than {} MiB of messages have gone unread", .limit_bytes >> 20)]
    Backlog { limit_bytes: usize },
    #[error(transparent)]
    Wire(#[from] WireError),
    #[error(transparent)]
    Read(#[from] quinn_proto::ReadableError),
    #[error(transparent)]
    Write(#[from] WriteError),
}

pub(super) struct Connection {
    id: ConnectionId,
    quic: quinn_proto::Connection,
    protocol: ConnectionProtocol,
    stream: Option<StreamId>,
    /// When the other end's preamble is due, until it has come.
    preamble_due: Option<Instant>,
    unread: BytesMut,
    unsent: BytesMut,
    reported_backlog: usize,
    /// Whether pacing may be holding data back, so that timers must run on time.
    is_paced: bool,
    copies: RedundantCopies,
    ended: bool,
}

impl Connection {
    pub(super) fn new(
        id: ConnectionId,
        quic: quinn_proto::Connection,
        protocol: ConnectionProtocol,
        opening: &[u8],
        now: Instant,
    ) -> Self {
        Self {
            id,
            quic,
            protocol,
            stream: None,
            preamble_due: Some(now + CONNECTION_TIMEOUT),
            unread: BytesMut::new(),
            unsent: opening.into(),
            reported_backlog: 0,
            is_paced: false,
            copies: RedundantCopies::default(),
            ended: false,
        }
    }

    pub(super) fn id(&self) -> ConnectionId {
        self.id
    }

    pub(super) fn quic(&self) -> &quinn_proto::Connection {
        &self.quic
    }

    /// Hands QUIC a packet that its endpoint has routed here.
    pub(super) fn handle(&mut self, event: quinn_proto::ConnectionEvent) {
        self.quic.handle_event(event);
    }

    pub(super) fn ping(&mut self) {
        self.quic.ping();
    }

    pub(super) fn exchange_events(&mut self, endpoint: &mut quinn_proto::Endpoint, handle: ConnectionHandle) {
        while let Some(event) = self.quic.poll_endpoint_events() {
            if let Some(answer) = endpoint.handle_event(handle, event) {
                self.quic.handle_event(answer);
            }
        }
    }

    /// Whether the other end's preamble has arrived.
    pub(super) fn is_established(&self) -> bool {
        self.preamble_due.is_none()
    }

    pub(super) fn queue_message(&mut self, message: &[u8]) {
        if !self.ended {
            wire::put_frame(&mut self.unsent, message);
        }
    }

    pub(super) fn has_ended(&self) -> bool {
        self.ended || self.quic.is_drained()
    }

    /// Closes the connection and tells the other end why.
    pub(super) fn close(&mut self, now: Instant, reason: &CloseReason) {
        let code = if matches!(reason, CloseReason::Refused(_)) { REFUSED } else { LOST };
        self.quic.close(now, code, reason.to_string().into());
        self.ended = true;
        self.unsent = BytesMut::new();
    }

    /// Closes the connection and tells both ends why.
    pub(super) fn fail(&mut self, now: Instant, reason: CloseReason, events: &mut VecDeque<Event>) {
        if !self.ended {
            self.close(now, &reason);
            if self.is_established() || self.quic.side().is_client() {
                events.push_back(Event::Closed(self.id, reason));
            }
        }
    }

    /// Turns what QUIC has taken in into events.
    pub(super) fn read(&mut self, now: Instant, events: &mut VecDeque<Event>) {
        let (mut lost, mut readable) = (None, false);
        while let Some(event) = self.quic.poll() {
            match event {
                quinn_proto::Event::Connected if self.quic.side().is_client() => {
                    self.stream = self.quic.streams().open(Dir::Bi);
                }
                quinn_proto::Event::Stream(StreamEvent::Opened { .. }) => {
                    self.stream = self.stream.or_else(|| self.quic.streams().accept(Dir::Bi));
                    readable = true;
                }
                quinn_proto::Event::Stream(StreamEvent::Readable { .. }) => readable = true,
                quinn_proto::Event::ConnectionLost { reason } => lost = Some(self.close_reason(reason)),
                _ => {}
            }
        }
        if readable
            && !self.ended
            && let Err(error) = self.read_stream().and_then(|()| self.read_frames(events))
        {
            lost = lost.or(Some(CloseReason::Refused(error.to_string())));
        }
        if let Some(reason) = lost {
            self.fail(now, reason, events);
        }
    }

    fn read_stream(&mut self) -> Result<(), StreamError> {
        let Some(id) = self.stream else { return Ok(()) };
        let mut stream = self.quic.recv_stream(id);
        let mut chunks = stream.read(true)?;
        let outcome = loop {
            match chunks.next(usize::MAX) {
                Ok(Some(chunk)) => self.unread.extend_from_slice(&chunk.bytes),
                Err(quinn_proto::ReadError::Blocked) => break Ok(()),
                Ok(None) | Err(_) => break Err(StreamError::Ended),
            }
        };
        // The endpoint flushes every connection that it has read from.
        let _ = chunks.finalize();
        outcome
    }

    fn read_frames(&mut self, events: &mut VecDeque<Event>) -> Result<(), StreamError> {
        if !self.is_established() {
            let Some(preamble) = self.unread.first_chunk::<PREAMBLE_BYTES>() else { return Ok(()) };
            wire::check_preamble(*preamble, self.protocol.version)
                .map_err(|error| self.preamble_error(error))?;
            self.unread.advance(PREAMBLE_BYTES);
            self.preamble_due = None;
            events.push_back(Event::Connected(self.id));
        }
        let limit = match self.quic.side() {
            Side::Client => self.protocol.max_server_message_bytes,
            Side::Server => self.protocol.max_client_message_bytes,
        };
        let large = self.unread.capacity() > KEPT_BUFFER_BYTES;
        while let Some(frame) = wire::take_frame(&mut self.unread, limit)? {
            events.push_back(Event::Message(self.id, frame));
        }
        if large && self.unread.is_empty() {
            self.unread = BytesMut::new();
        }
        Ok(())
    }

    fn preamble_error(&self, error: WireError) -> StreamError {
        match (error, self.quic.side()) {
            (WireError::Version { theirs, ours }, Side::Client) => {
                StreamError::Version { client: ours, server: theirs }
            }
            (WireError::Version { theirs, ours }, Side::Server) => {
                StreamError::Version { client: theirs, server: ours }
            }
            (error, _) => error.into(),
        }
    }

    fn close_reason(&self, error: ConnectionError) -> CloseReason {
        match error {
            ConnectionError::ApplicationClosed(close) => {
                let reason = String::from_utf8_lossy(&close.reason).into_owned();
                if close.error_code == LOST {
                    CloseReason::Lost(reason)
                } else {
                    CloseReason::Refused(reason)
                }
            }
            ConnectionError::TimedOut => self.timed_out(),
            ConnectionError::Reset => CloseReason::Lost("the server has restarted".to_owned()),
            ConnectionError::ConnectionClosed(close) => CloseReason::Lost(close.to_string()),
            error => CloseReason::Refused(error.to_string()),
        }
    }

    fn timed_out(&self) -> CloseReason {
        let (peer, seconds) = (self.quic.remote_address(), CONNECTION_TIMEOUT.as_secs());
        CloseReason::Lost(format!("no answer from {peer} for {seconds} s"))
    }

    pub(super) fn run_timers(&mut self, now: Instant, events: &mut VecDeque<Event>) {
        self.quic.handle_timeout(now);
        if self.preamble_due.is_some_and(|due| due <= now) {
            self.fail(now, self.timed_out(), events);
        }
    }

    /// When [`Self::run_timers`] is next needed.
    pub(super) fn deadline(&mut self) -> Option<Instant> {
        let slack = if self.is_paced || !self.is_established() { Duration::ZERO } else { TIMER_SLACK };
        let timer = self.quic.poll_timeout().map(|due| due + slack);
        [timer, self.preamble_due.filter(|_| !self.ended), self.copies.next_due()].into_iter().flatten().min()
    }

    /// Queues on the socket every packet that QUIC will send now. On a `lossy` path, messages will go twice.
    pub(super) fn write(
        &mut self,
        now: Instant,
        lossy: bool,
        socket: &mut Socket,
        scratch: &mut Vec<u8>,
        events: &mut VecDeque<Event>,
    ) {
        if let Err(error) = self.write_stream() {
            self.fail(now, CloseReason::Refused(error.to_string()), events);
        }
        if self.is_established() && !self.ended && self.unsent.len() != self.reported_backlog {
            self.reported_backlog = self.unsent.len();
            events.push_back(Event::Backlog(self.id, self.reported_backlog));
        }
        self.copies.send_due(now, socket);
        loop {
            scratch.clear();
            let stream_frames = lossy.then(|| self.quic.stats().frame_tx.stream);
            let Some(transmit) = self.quic.poll_transmit(now, 1, scratch) else { break };
            socket.queue(now, (&transmit).into(), &scratch[..transmit.size]);
            if stream_frames.is_some_and(|before| before < self.quic.stats().frame_tx.stream) {
                self.copies.keep(now, (&transmit).into(), &scratch[..transmit.size]);
            }
            // A packet with room to spare has taken all that was waiting.
            self.is_paced = transmit.size > self.protocol.max_datagram_bytes;
        }
    }

    fn write_stream(&mut self) -> Result<(), StreamError> {
        let Some(id) = self.stream.filter(|_| !self.unsent.is_empty()) else { return Ok(()) };
        let large = self.unsent.capacity() > KEPT_BUFFER_BYTES;
        match self.quic.send_stream(id).write(&self.unsent) {
            Ok(written) => {
                self.unsent.advance(written);
                self.is_paced = true;
            }
            Err(WriteError::Blocked) => {}
            Err(error) => return Err(error.into()),
        }
        let limit_bytes = 2 * self.protocol.max_server_message_bytes;
        if self.unsent.len() > limit_bytes {
            return Err(StreamError::Backlog { limit_bytes });
        }
        if large && self.unsent.is_empty() {
            self.unsent = BytesMut::new();
        }
        Ok(())
    }
}
