//! One QUIC connection, native or WebTransport: its stream of messages, its end, and when it next needs attention.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use dee_model::ids::ConnectionId;
use dee_model::limits::CONNECTION_TIMEOUT;
use dee_model::protocol::ConnectionProtocol;
use quinn_proto::crypto::rustls::HandshakeData;
use quinn_proto::{
    ConnectionError, ConnectionHandle, Dir, StreamEvent, StreamId, TransportErrorCode, VarInt, WriteError,
};

use super::redundancy::RedundantCopies;
use super::socket::Socket;
use crate::event::{CloseReason, Event};
use crate::message_stream::{MessageError, MessageStream, check_datagram};
use crate::tls::WEBTRANSPORT_ALPN;
use crate::webtransport::{OriginCheck, Session, SessionError};

/// QUIC's timers run this late: a round and a tick. By then an answer, or the next round's messages, may have carried
/// the acknowledgement that a timer would have sent alone. QUIC cannot be asked to wait so long itself, because quinn
/// caps the delay at 25 ms on a short path.
const TIMER_SLACK: Duration = Duration::from_millis(70);
const REFUSED: VarInt = VarInt::from_u32(0);
const LOST: VarInt = VarInt::from_u32(1);

#[derive(Debug, thiserror::Error)]
enum StreamError {
    #[error("the stream of messages has ended")]
    Ended,
    #[error("a native connection has only one stream, and no datagrams inside QUIC")]
    NotNative,
    #[error(transparent)]
    Message(#[from] MessageError),
    #[error(transparent)]
    Session(#[from] SessionError),
    #[error(transparent)]
    Read(#[from] quinn_proto::ReadableError),
    #[error(transparent)]
    Write(#[from] WriteError),
}

/// What runs over a connection.
pub(super) enum Application {
    Native,
    /// A server's connection, which becomes WebTransport if the client's first packets ask for that.
    Undecided(OriginCheck),
    WebTransport(Box<Session>),
}

/// What QUIC has reported since a connection was last read.
#[derive(Default)]
struct Arrivals {
    is_ready: bool,
    messages: bool,
    /// A new stream, or bytes on one that is not for messages.
    other_streams: bool,
    datagrams: bool,
    lost: Option<ConnectionError>,
}

pub(super) struct Connection {
    id: ConnectionId,
    quic: quinn_proto::Connection,
    protocol: ConnectionProtocol,
    application: Application,
    stream: Option<StreamId>,
    messages: MessageStream,
    /// When the other end's preamble is due.
    preamble_due: Instant,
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
        application: Application,
        opening: &[u8],
        now: Instant,
    ) -> Self {
        Self {
            id,
            messages: MessageStream::new(id, protocol, quic.side(), opening),
            quic,
            protocol,
            application,
            stream: None,
            preamble_due: now + CONNECTION_TIMEOUT,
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
        self.messages.is_established()
    }

    pub(super) fn is_webtransport(&self) -> bool {
        matches!(self.application, Application::WebTransport(_))
    }

    pub(super) fn messages_mut(&mut self) -> &mut MessageStream {
        &mut self.messages
    }

    pub(super) fn messages(&self) -> &MessageStream {
        &self.messages
    }

    pub(super) fn queue_message(&mut self, message: &[u8]) {
        if !self.ended {
            self.messages.queue(message);
        }
    }

    /// Queues a WebTransport datagram. A native connection's do not pass through QUIC.
    pub(super) fn queue_datagram(&mut self, now: Instant, datagram: &[u8]) {
        if let Application::WebTransport(session) = &mut self.application {
            session.send_datagram(now, &mut self.quic, datagram);
            self.is_paced = true;
        }
    }

    pub(super) fn has_ended(&self) -> bool {
        self.ended || self.quic.is_drained()
    }

    /// Closes the connection and tells the other end why.
    pub(super) fn close(&mut self, now: Instant, reason: &CloseReason) {
        if let Application::WebTransport(session) = &mut self.application {
            session.close(now, &mut self.quic, reason);
        } else {
            let code = if matches!(reason, CloseReason::Refused(_)) { REFUSED } else { LOST };
            self.quic.close(now, code, reason.to_string().into());
        }
        self.ended = true;
        self.messages.consume(self.messages.unsent().len());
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
        let arrivals = self.poll_quic();
        if self.ended {
            return;
        }
        // Messages that came with the end are delivered before it.
        let streams = self.accept_streams(now, &arrivals);
        let messages = self.read_messages(now, &arrivals, events).map_err(|error| self.reason_for(error));
        let lost = arrivals.lost.map(|error| self.close_reason(error));
        if let Some(reason) = lost.or(streams.err()).or(messages.err()) {
            self.fail(now, reason, events);
        }
    }

    fn poll_quic(&mut self) -> Arrivals {
        let mut arrivals = Arrivals::default();
        while let Some(event) = self.quic.poll() {
            match event {
                quinn_proto::Event::HandshakeDataReady if self.quic.side().is_server() => {
                    self.choose_application();
                    arrivals.is_ready = true;
                }
                quinn_proto::Event::Connected if self.quic.side().is_client() => arrivals.is_ready = true,
                quinn_proto::Event::Stream(StreamEvent::Readable { id }) if self.stream == Some(id) => {
                    arrivals.messages = true;
                }
                quinn_proto::Event::Stream(StreamEvent::Opened { .. } | StreamEvent::Readable { .. }) => {
                    arrivals.other_streams = true;
                }
                quinn_proto::Event::DatagramReceived => arrivals.datagrams = true,
                quinn_proto::Event::ConnectionLost { reason } => arrivals.lost = Some(reason),
                _ => {}
            }
        }
        arrivals
    }

    fn choose_application(&mut self) {
        let Application::Undecided(allows_origin) = &self.application else { return };
        let handshake = self.quic.crypto_session().handshake_data();
        let protocol = handshake.and_then(|data| data.downcast::<HandshakeData>().ok()?.protocol);
        self.application = match protocol.as_deref() {
            Some(WEBTRANSPORT_ALPN) => {
                Application::WebTransport(Session::server(allows_origin.clone()).into())
            }
            _ => Application::Native,
        };
    }

    /// Finds or opens the stream for messages, and deals with any others.
    fn accept_streams(&mut self, now: Instant, arrivals: &Arrivals) -> Result<(), CloseReason> {
        if let Application::WebTransport(session) = &mut self.application {
            if arrivals.is_ready {
                session.start(&mut self.quic)?;
            }
            if arrivals.other_streams {
                session.read(now, &mut self.quic)?;
                self.stream = session.message_stream();
            }
            return Ok(());
        }
        if arrivals.is_ready && self.quic.side().is_client() {
            self.stream = self.quic.streams().open(Dir::Bi);
        }
        // The transport parameters allow what WebTransport needs, because they are fixed before the client has chosen.
        if arrivals.other_streams || arrivals.datagrams {
            let mut streams = self.quic.streams();
            self.stream = self.stream.or_else(|| streams.accept(Dir::Bi));
            if arrivals.datagrams
                || [Dir::Bi, Dir::Uni].into_iter().any(|direction| streams.accept(direction).is_some())
            {
                return Err(self.reason_for(StreamError::NotNative));
            }
        }
        Ok(())
    }

    fn read_messages(
        &mut self,
        now: Instant,
        arrivals: &Arrivals,
        events: &mut VecDeque<Event>,
    ) -> Result<(), StreamError> {
        if arrivals.messages || arrivals.other_streams {
            self.read_stream(now, events)?;
        }
        if let Application::WebTransport(session) = &mut self.application {
            while let Some(datagram) = session.receive_datagram(now, &mut self.quic) {
                check_datagram(&self.protocol, &datagram)?;
                if self.messages.is_established() {
                    events.push_back(Event::Datagram(self.id, datagram));
                }
            }
        }
        Ok(())
    }

    fn read_stream(&mut self, now: Instant, events: &mut VecDeque<Event>) -> Result<(), StreamError> {
        let Some(id) = self.stream else { return Ok(()) };
        let mut stream = self.quic.recv_stream(id);
        // The endpoint flushes every connection that it has read from, which sends the credit that this frees.
        let mut chunks = stream.read(true)?;
        loop {
            let chunk = match chunks.next(usize::MAX) {
                Ok(Some(chunk)) => chunk.bytes,
                Err(quinn_proto::ReadError::Blocked) => return Ok(()),
                Ok(None) | Err(_) => return Err(StreamError::Ended),
            };
            let bytes = match &mut self.application {
                Application::WebTransport(session) => session.receive_stream(now, &chunk)?,
                _ => &chunk,
            };
            self.messages.receive(bytes, events)?;
        }
    }

    fn reason_for(&self, error: StreamError) -> CloseReason {
        match error {
            // A browser resets a page's streams as the page goes, which breaks no rule.
            StreamError::Ended | StreamError::Write(_) if self.is_webtransport() => {
                CloseReason::Lost(error.to_string())
            }
            error => CloseReason::Refused(error.to_string()),
        }
    }

    fn close_reason(&self, error: ConnectionError) -> CloseReason {
        match error {
            ConnectionError::ApplicationClosed(close) => {
                let reason = String::from_utf8_lossy(&close.reason).into_owned();
                if close.error_code == LOST || self.is_webtransport() {
                    CloseReason::Lost(reason)
                } else {
                    CloseReason::Refused(reason)
                }
            }
            ConnectionError::TimedOut => self.timed_out(),
            ConnectionError::Reset => CloseReason::Lost("the server has restarted".to_owned()),
            ConnectionError::ConnectionClosed(close)
                if close.error_code == TransportErrorCode::CONNECTION_REFUSED =>
            {
                CloseReason::busy()
            }
            ConnectionError::ConnectionClosed(close) => CloseReason::Lost(close.to_string()),
            error => CloseReason::Refused(error.to_string()),
        }
    }

    fn timed_out(&self) -> CloseReason {
        CloseReason::no_answer(self.quic.remote_address(), CONNECTION_TIMEOUT)
    }

    pub(super) fn run_timers(&mut self, now: Instant, events: &mut VecDeque<Event>) {
        self.quic.handle_timeout(now);
        if !self.is_established() && self.preamble_due <= now {
            self.fail(now, self.timed_out(), events);
        }
        if let Application::WebTransport(session) = &mut self.application
            && let Err(reason) = session.run_timers(now, &mut self.quic)
        {
            self.fail(now, reason, events);
        }
    }

    /// When [`Self::run_timers`] is next needed.
    pub(super) fn deadline(&mut self) -> Option<Instant> {
        let slack = if self.is_paced || !self.is_established() { Duration::ZERO } else { TIMER_SLACK };
        let timer = self.quic.poll_timeout().map(|due| due + slack);
        let preamble = (!self.is_established() && !self.ended).then_some(self.preamble_due);
        let session = match &self.application {
            Application::WebTransport(session) => session.deadline(),
            _ => None,
        };
        [timer, preamble, session, self.copies.next_due()].into_iter().flatten().min()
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
        if !self.ended
            && let Err(error) = self.write_stream(events)
        {
            self.fail(now, self.reason_for(error), events);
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

    fn write_stream(&mut self, events: &mut VecDeque<Event>) -> Result<(), StreamError> {
        if let Some(id) = self.stream.filter(|_| !self.messages.unsent().is_empty()) {
            let written = match self.quic.send_stream(id).write(self.messages.unsent()) {
                Err(WriteError::Blocked) => 0,
                written => written?,
            };
            self.is_paced |= written > 0;
            self.messages.consume(written);
        }
        Ok(self.messages.report_backlog(events)?)
    }
}
