//! One WebTransport session, at either end: its request, HTTP/3's own streams, its datagrams and its close.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use bytes::Bytes;
use quinn_proto::{Connection, Dir, ReadError, StreamId, VarInt};
use wtransport_proto::datagram::Datagram;
use wtransport_proto::error::ErrorCode;

use super::error::SessionError;
use super::frames::{self, SESSION_ID};
use super::liveness::Liveness;
use super::reader::{RequestItem, RequestReader, StreamHeader};
use crate::event::CloseReason;

/// Unidirectional streams in a connection's life. HTTP/3 needs three, and a browser may add some of unknown types.
pub(crate) const MAX_OTHER_STREAMS: u32 = 6;
/// What may come on those and the request stream together, in a connection's life.
const MAX_HTTP_BYTES: usize = 64 << 10;
/// How long QUIC stays open after the session has closed, so that a lost reason can be sent again.
const LINGER: Duration = Duration::from_secs(2);

/// Says whether a page may connect, given its `Origin` header and the host and port that it dialled. It is not asked
/// about a request with no such header, which is not from a page.
pub type OriginCheck = Arc<dyn Fn(&str, &str) -> bool + Send + Sync>;

enum Role {
    Server(OriginCheck),
    Client { origin: Option<String> },
}

enum State {
    /// The request has not been answered.
    Requesting,
    Open(Liveness),
    /// QUIC is to be closed at this time.
    Lingering(Instant),
    Closed,
}

/// Each method is handed the session's QUIC connection. One that fails leaves its caller to [close](Self::close) it.
pub(crate) struct Session {
    role: Role,
    state: State,
    request_stream: Option<StreamId>,
    message_stream: Option<StreamId>,
    /// Nothing on these changes what we do, so they are read only to be counted.
    other_streams: Vec<StreamId>,
    http_bytes: usize,
    reader: RequestReader,
    /// Only a server has one, until it is complete.
    stream_header: Option<StreamHeader>,
}

impl Session {
    pub(crate) fn server(allows_origin: OriginCheck) -> Self {
        Self::new(Role::Server(allows_origin), Some(StreamHeader::default()))
    }

    pub(crate) fn client(origin: Option<&str>) -> Self {
        Self::new(Role::Client { origin: origin.map(str::to_owned) }, None)
    }

    fn new(role: Role, stream_header: Option<StreamHeader>) -> Self {
        Self {
            role,
            state: State::Requesting,
            request_stream: None,
            message_stream: None,
            other_streams: Vec::new(),
            http_bytes: 0,
            reader: RequestReader::default(),
            stream_header,
        }
    }

    /// Sends the settings, and a client's request. A server does so before its handshake is over, which saves the
    /// browser a round trip.
    pub(crate) fn start(&mut self, quic: &mut Connection) -> Result<(), CloseReason> {
        let started = open(quic, Dir::Uni, &frames::control_stream()).and_then(|_| {
            if let Role::Client { origin } = &self.role {
                let request = frames::request(quic.remote_address(), origin.as_deref());
                self.request_stream = Some(open(quic, Dir::Bi, &request)?);
            }
            Ok(())
        });
        started.map_err(|error| self.abort(Instant::now(), quic, &error))
    }

    /// The stream for messages, once the session is open and the client has opened that.
    pub(crate) fn message_stream(&self) -> Option<StreamId> {
        self.message_stream
    }

    /// Reads every stream but the message stream.
    pub(crate) fn read(&mut self, now: Instant, quic: &mut Connection) -> Result<(), CloseReason> {
        match self.read_streams(now, quic) {
            Ok(None) => Ok(()),
            Ok(Some(ending)) => Err(ending),
            Err(error) => Err(self.abort(now, quic, &error)),
        }
    }

    fn read_streams(
        &mut self,
        now: Instant,
        quic: &mut Connection,
    ) -> Result<Option<CloseReason>, SessionError> {
        while let Some(id) = quic.streams().accept(Dir::Uni) {
            if self.other_streams.len() == MAX_OTHER_STREAMS as usize {
                return Err(SessionError::TooManyStreams { limit: MAX_OTHER_STREAMS });
            }
            self.other_streams.push(id);
        }
        for id in &self.other_streams {
            drain(quic, *id, &mut self.http_bytes, |_| {})?;
        }
        self.request_stream = self.request_stream.or_else(|| quic.streams().accept(Dir::Bi));
        let Some(id) = self.request_stream else { return Ok(None) };
        let has_ended = drain(quic, id, &mut self.http_bytes, |bytes| self.reader.push(bytes))?;
        while let Some(item) = self.reader.poll()? {
            match item {
                RequestItem::Headers(headers) if self.receive_headers(now, quic, id, &headers)? => {}
                RequestItem::Headers(_) => return Ok(Some(CloseReason::Refused(String::new()))),
                RequestItem::Close(reason) => {
                    self.close_quic(now, quic, ErrorCode::NoError, "");
                    return Ok(Some(reason));
                }
            }
        }
        if let State::Open(_) = self.state {
            self.message_stream = self.message_stream.or_else(|| quic.streams().accept(Dir::Bi));
        }
        Ok(has_ended.then(|| CloseReason::Lost("the WebTransport session has ended".to_owned())))
    }

    /// Answers a request, or acts on a response. Says whether the session is now open.
    fn receive_headers(
        &mut self,
        now: Instant,
        quic: &mut Connection,
        request_stream: StreamId,
        headers: &HashMap<String, String>,
    ) -> Result<bool, SessionError> {
        let header = |name| headers.get(name).map_or("", String::as_str);
        match &self.role {
            Role::Server(allows_origin) => {
                let status =
                    if [":method", ":protocol", ":path"].map(header) != ["CONNECT", "webtransport", "/"] {
                        "404"
                    } else if headers
                        .get("origin")
                        .is_some_and(|origin| !allows_origin(origin, header(":authority")))
                    {
                        "403"
                    } else {
                        "200"
                    };
                if status != "200" {
                    self.finish_request(now, quic, &frames::response(status));
                    return Ok(false);
                }
                write_all(quic, request_stream, &frames::response(status))?;
            }
            Role::Client { .. } if header(":status") == "200" => {
                self.message_stream = Some(open(quic, Dir::Bi, &frames::message_stream_header())?);
            }
            Role::Client { .. } => return Err(SessionError::Status(header(":status").to_owned())),
        }
        self.state = State::Open(Liveness::new(now, quic));
        Ok(true)
    }

    /// Takes the message stream's next bytes, and returns those that come after its header.
    pub(crate) fn receive_stream<'a>(
        &mut self,
        now: Instant,
        mut bytes: &'a [u8],
    ) -> Result<&'a [u8], SessionError> {
        self.note_received(now);
        if let Some(header) = &mut self.stream_header
            && header.read(&mut bytes)?
        {
            self.stream_header = None;
        }
        Ok(bytes)
    }

    /// The next of the session's datagrams that is not a ping or its answer.
    pub(crate) fn receive_datagram(&mut self, now: Instant, quic: &mut Connection) -> Option<Bytes> {
        loop {
            let whole = quic.datagrams().recv()?;
            let Ok(datagram) = Datagram::read(&whole) else { continue };
            if datagram.qstream_id().into_u64() != SESSION_ID {
                continue;
            }
            self.note_received(now);
            match (datagram.payload(), &self.role) {
                (ping @ [_], Role::Server(_)) => self.send_datagram(now, quic, ping),
                ([_], Role::Client { .. }) => {}
                (payload, _) => return Some(whole.slice_ref(payload)),
            }
        }
    }

    /// Queues a datagram. If congestion is holding earlier ones back, the oldest are dropped.
    pub(crate) fn send_datagram(&mut self, now: Instant, quic: &mut Connection, payload: &[u8]) {
        if let State::Open(liveness) = &mut self.state {
            liveness.note_sent(now);
            // A datagram that the other end has no room for is lost, as any may be.
            _ = quic.datagrams().send([&[SESSION_ID as u8], payload].concat().into(), true);
        }
    }

    fn note_received(&mut self, now: Instant) {
        if let State::Open(liveness) = &mut self.state {
            liveness.note_received(now);
        }
    }

    /// When [`Self::run_timers`] is next needed.
    pub(crate) fn deadline(&self) -> Option<Instant> {
        match &self.state {
            State::Open(liveness) => Some(liveness.due()),
            State::Lingering(until) => Some(*until),
            State::Requesting | State::Closed => None,
        }
    }

    pub(crate) fn run_timers(&mut self, now: Instant, quic: &mut Connection) -> Result<(), CloseReason> {
        if let State::Open(liveness) = &mut self.state
            && liveness.needs_ping(now, quic.remote_address())?
        {
            self.send_datagram(now, quic, &[0]);
        }
        if matches!(self.state, State::Lingering(until) if until <= now) {
            self.close_quic(now, quic, ErrorCode::NoError, "");
        }
        Ok(())
    }

    /// Tells the other end why the session is over. A page sees the reason only if it comes in a capsule.
    pub(crate) fn close(&mut self, now: Instant, quic: &mut Connection, reason: &CloseReason) {
        match self.state {
            _ if quic.is_closed() => self.state = State::Closed,
            State::Open(_) => self.finish_request(now, quic, &frames::close(reason)),
            State::Requesting => self.close_quic(now, quic, ErrorCode::RequestRejected, &reason.to_string()),
            State::Lingering(_) | State::Closed => {}
        }
    }

    fn finish_request(&mut self, now: Instant, quic: &mut Connection, last_bytes: &[u8]) {
        // Messages in flight may have filled the window.
        quic.set_send_window(u64::MAX);
        match self.request_stream.filter(|id| write_all(quic, *id, last_bytes).is_ok()) {
            Some(id) if quic.send_stream(id).finish().is_ok() => self.state = State::Lingering(now + LINGER),
            _ => self.close_quic(now, quic, ErrorCode::NoError, ""),
        }
    }

    fn abort(&mut self, now: Instant, quic: &mut Connection, error: &SessionError) -> CloseReason {
        self.close_quic(now, quic, error.code(), &error.to_string());
        CloseReason::Refused(error.to_string())
    }

    fn close_quic(&mut self, now: Instant, quic: &mut Connection, code: ErrorCode, reason: &str) {
        let code = VarInt::from_u64(code.to_code().into_inner()).expect("both are numbers of 62 bits");
        quic.close(now, code, reason.to_owned().into());
        self.state = State::Closed;
    }
}

fn open(quic: &mut Connection, direction: Dir, first_bytes: &[u8]) -> Result<StreamId, SessionError> {
    let id = quic.streams().open(direction).ok_or(SessionError::NoRoom)?;
    write_all(quic, id, first_bytes).map(|()| id)
}

/// What we write on HTTP/3's streams is far smaller than any real client's windows, so none of it is queued.
fn write_all(quic: &mut Connection, id: StreamId, bytes: &[u8]) -> Result<(), SessionError> {
    if quic.send_stream(id).write(bytes) == Ok(bytes.len()) { Ok(()) } else { Err(SessionError::NoRoom) }
}

/// Hands on all that has come on a stream, adds it to `total_bytes`, and says whether the stream has ended.
fn drain(
    quic: &mut Connection,
    id: StreamId,
    total_bytes: &mut usize,
    mut take: impl FnMut(&[u8]),
) -> Result<bool, SessionError> {
    let mut stream = quic.recv_stream(id);
    let Ok(mut chunks) = stream.read(true) else { return Ok(true) };
    loop {
        match chunks.next(usize::MAX) {
            Ok(Some(chunk)) => {
                *total_bytes += chunk.bytes.len();
                if *total_bytes > MAX_HTTP_BYTES {
                    return Err(SessionError::TooManyBytes { limit: MAX_HTTP_BYTES });
                }
                take(&chunk.bytes);
            }
            Err(ReadError::Blocked) => return Ok(false),
            Ok(None) | Err(ReadError::Reset(_)) => return Ok(true),
        }
    }
}
