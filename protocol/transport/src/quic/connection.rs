//! One QUIC connection: its preamble, its stream of frames and when it next needs attention.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use bytes::{Buf, BytesMut};
use quinn_proto::{Connection, ConnectionError, Dir, Side, StreamEvent, StreamId, VarInt, WriteError};

use super::door::Pass;
use super::repeats::Repeats;
use super::socket::Socket;
use super::{Ending, Event};
use dee_client_protocol::CLIENT_PROTOCOL_VERSION;
use dee_model::ids::ConnectionId;
use dee_model::limits::{
    CONNECTION_TIMEOUT, MAX_CLIENT_MESSAGE_BYTES, MAX_DATAGRAM_BYTES, MAX_SERVER_MESSAGE_BYTES,
};
use dee_model::wire::{self, PREAMBLE_BYTES, WireError};

/// QUIC's timers run this late: a round and a tick. By then an answer, or the next round's messages, may have carried
/// the acknowledgement that a timer would have sent alone. QUIC cannot be asked to wait so long itself, because quinn
/// caps the delay at 25 ms on a short path.
const TIMER_SLACK: Duration = Duration::from_millis(70);
/// Reliable bytes that may wait for the other end. Past it the connection is closed.
const MAX_BACKLOG_BYTES: usize = 2 * MAX_SERVER_MESSAGE_BYTES;
/// A buffer that has grown past this is freed once it is empty.
const KEPT_BUFFER_BYTES: usize = 4 << 10;
const REFUSED: VarInt = VarInt::from_u32(0);
const LOST: VarInt = VarInt::from_u32(1);

pub(super) struct Channel {
    pub(super) id: ConnectionId,
    pub(super) quic: Connection,
    /// Whether it is on the endpoint's list of connections to flush.
    pub(super) listed: bool,
    /// How the door counts it, if it came by the door.
    pub(super) pass: Option<Pass>,
    stream: Option<StreamId>,
    /// When the other end's preamble is due, until it has come.
    preamble_due: Option<Instant>,
    unread: BytesMut,
    unsent: BytesMut,
    reported_backlog: usize,
    /// Whether pacing may be holding data back, so that timers must run on time.
    held_back: bool,
    repeats: Repeats,
    ended: bool,
}

impl Channel {
    pub(super) fn new(id: ConnectionId, quic: Connection, opening: &[u8], now: Instant) -> Self {
        Self {
            id,
            quic,
            listed: false,
            pass: None,
            stream: None,
            preamble_due: Some(now + CONNECTION_TIMEOUT),
            unread: BytesMut::new(),
            unsent: opening.into(),
            reported_backlog: 0,
            held_back: false,
            repeats: Repeats::default(),
            ended: false,
        }
    }

    pub(super) fn is_greeted(&self) -> bool {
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
    pub(super) fn close(&mut self, now: Instant, ending: &Ending) {
        let code = if matches!(ending, Ending::Refused(_)) { REFUSED } else { LOST };
        self.quic.close(now, code, ending.to_string().into());
        self.ended = true;
        self.unsent = BytesMut::new();
    }

    /// Closes the connection and tells both ends why.
    pub(super) fn fail(&mut self, now: Instant, ending: Ending, events: &mut VecDeque<Event>) {
        if !self.ended {
            self.close(now, &ending);
            if self.is_greeted() || self.quic.side().is_client() {
                events.push_back(Event::Closed(self.id, ending));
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
                quinn_proto::Event::ConnectionLost { reason } => lost = Some(self.explain(reason)),
                _ => {}
            }
        }
        if readable
            && !self.ended
            && let Err(reason) = self.read_stream().and_then(|()| self.read_frames(events))
        {
            lost = lost.or(Some(Ending::Refused(reason)));
        }
        if let Some(ending) = lost {
            self.fail(now, ending, events);
        }
    }

    fn read_stream(&mut self) -> Result<(), String> {
        let Some(id) = self.stream else { return Ok(()) };
        let mut stream = self.quic.recv_stream(id);
        let mut chunks = stream.read(true).map_err(|error| error.to_string())?;
        let outcome = loop {
            match chunks.next(usize::MAX) {
                Ok(Some(chunk)) => self.unread.extend_from_slice(&chunk.bytes),
                Err(quinn_proto::ReadError::Blocked) => break Ok(()),
                Ok(None) | Err(_) => break Err("the stream of messages has ended".to_owned()),
            }
        };
        // The endpoint flushes every connection that it has read from.
        let _ = chunks.finalize();
        outcome
    }

    fn read_frames(&mut self, events: &mut VecDeque<Event>) -> Result<(), String> {
        if !self.is_greeted() {
            let Some(preamble) = self.unread.first_chunk::<PREAMBLE_BYTES>() else { return Ok(()) };
            wire::check_preamble(*preamble, CLIENT_PROTOCOL_VERSION)
                .map_err(|error| self.explain_preamble(&error))?;
            self.unread.advance(PREAMBLE_BYTES);
            self.preamble_due = None;
            events.push_back(Event::Connected(self.id));
        }
        let limit = match self.quic.side() {
            Side::Client => MAX_SERVER_MESSAGE_BYTES,
            Side::Server => MAX_CLIENT_MESSAGE_BYTES,
        };
        let large = self.unread.capacity() > KEPT_BUFFER_BYTES;
        while let Some(frame) =
            wire::take_frame(&mut self.unread, limit).map_err(|error| error.to_string())?
        {
            events.push_back(Event::Message(self.id, frame));
        }
        if large && self.unread.is_empty() {
            self.unread = BytesMut::new();
        }
        Ok(())
    }

    /// Both ends show this reason, so it names them by what they are.
    fn explain_preamble(&self, error: &WireError) -> String {
        let WireError::Version { theirs, .. } = *error else { return error.to_string() };
        let (client, server) = match self.quic.side() {
            Side::Client => (CLIENT_PROTOCOL_VERSION, theirs),
            Side::Server => (theirs, CLIENT_PROTOCOL_VERSION),
        };
        format!(
            "the client speaks protocol version {client} and the server version {server}; \
             use the same release of DEE on both"
        )
    }

    fn explain(&self, error: ConnectionError) -> Ending {
        match error {
            ConnectionError::ApplicationClosed(close) => {
                let reason = String::from_utf8_lossy(&close.reason).into_owned();
                if close.error_code == LOST { Ending::Lost(reason) } else { Ending::Refused(reason) }
            }
            ConnectionError::TimedOut => self.silence(),
            ConnectionError::Reset => Ending::Lost("the server has restarted".to_owned()),
            ConnectionError::ConnectionClosed(close) => Ending::Lost(close.to_string()),
            error => Ending::Refused(error.to_string()),
        }
    }

    fn silence(&self) -> Ending {
        let (peer, seconds) = (self.quic.remote_address(), CONNECTION_TIMEOUT.as_secs());
        Ending::Lost(format!("no answer from {peer} for {seconds} s"))
    }

    pub(super) fn run_timers(&mut self, now: Instant, events: &mut VecDeque<Event>) {
        self.quic.handle_timeout(now);
        if self.preamble_due.is_some_and(|due| due <= now) {
            self.fail(now, self.silence(), events);
        }
    }

    /// When [`Self::run_timers`] is next needed.
    pub(super) fn deadline(&mut self) -> Option<Instant> {
        let slack = if self.held_back || !self.is_greeted() { Duration::ZERO } else { TIMER_SLACK };
        let timer = self.quic.poll_timeout().map(|due| due + slack);
        [timer, self.preamble_due.filter(|_| !self.ended), self.repeats.next_due()]
            .into_iter()
            .flatten()
            .min()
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
        if let Err(reason) = self.write_stream() {
            self.fail(now, Ending::Refused(reason), events);
        }
        if self.is_greeted() && !self.ended && self.unsent.len() != self.reported_backlog {
            self.reported_backlog = self.unsent.len();
            events.push_back(Event::Backlog(self.id, self.reported_backlog));
        }
        self.repeats.send_due(now, socket);
        loop {
            scratch.clear();
            let stream_frames = lossy.then(|| self.quic.stats().frame_tx.stream);
            let Some(transmit) = self.quic.poll_transmit(now, 1, scratch) else { break };
            socket.queue(now, (&transmit).into(), &scratch[..transmit.size]);
            if stream_frames.is_some_and(|before| before < self.quic.stats().frame_tx.stream) {
                self.repeats.keep(now, (&transmit).into(), &scratch[..transmit.size]);
            }
            // A packet with room to spare has taken all that was waiting.
            self.held_back = transmit.size > MAX_DATAGRAM_BYTES;
        }
    }

    fn write_stream(&mut self) -> Result<(), String> {
        let Some(id) = self.stream.filter(|_| !self.unsent.is_empty()) else { return Ok(()) };
        let large = self.unsent.capacity() > KEPT_BUFFER_BYTES;
        match self.quic.send_stream(id).write(&self.unsent) {
            Ok(written) => {
                self.unsent.advance(written);
                self.held_back = true;
            }
            Err(WriteError::Blocked) => {}
            Err(error) => return Err(error.to_string()),
        }
        if self.unsent.len() > MAX_BACKLOG_BYTES {
            return Err(format!("more than {} MiB of messages have gone unread", MAX_BACKLOG_BYTES >> 20));
        }
        if large && self.unsent.is_empty() {
            self.unsent = BytesMut::new();
        }
        Ok(())
    }
}
