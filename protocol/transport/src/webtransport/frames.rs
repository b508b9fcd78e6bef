//! The numbers of HTTP/3 and WebTransport, and the few frames that we write.

use std::net::SocketAddr;

use wtransport_proto::bytes::BytesWriter;
use wtransport_proto::qpack::Encoder;
use wtransport_proto::varint::VarInt;

use crate::event::CloseReason;

pub(super) const DATA_FRAME: u64 = 0;
pub(super) const HEADERS_FRAME: u64 = 1;
const SETTINGS_FRAME: u64 = 4;
const CONTROL_STREAM: u64 = 0;
/// The message stream starts with this, and then the session's id.
pub(super) const WEBTRANSPORT_STREAM: u64 = 0x41;
/// The id of the request stream, which is the client's first.
pub(super) const SESSION_ID: u64 = 0;
pub(super) const CLOSE_CAPSULE: u64 = 0x2843;
pub(super) const REFUSED: u32 = 1;
const LOST: u32 = 2;
/// The most that WebTransport allows.
pub(super) const MAX_REASON_BYTES: usize = 1024;
const UNLIMITED: u64 = 1 << 60;

/// Each draft of WebTransport is announced by another setting, and a browser ignores those that it does not know.
/// QPACK's dynamic table keeps its default size of nothing.
const SETTINGS: [(u64, u64); 8] = [
    (0x08, 1),        // ENABLE_CONNECT_PROTOCOL
    (0x33, 1),        // H3_DATAGRAM
    (0x2b60_3742, 1), // ENABLE_WEBTRANSPORT of draft 2, for Chromium and Firefox
    (0xc671_706a, 1), // WT_MAX_SESSIONS of draft 7
    (0x14e9_cd29, 1), // WT_MAX_SESSIONS of draft 13, for Safari
    // Safari sends nothing without credit for the session. QUIC's limits are the ones that apply.
    (0x2b61, UNLIMITED), // WT_INITIAL_MAX_DATA
    (0x2b64, UNLIMITED), // WT_INITIAL_MAX_STREAMS_UNI
    (0x2b65, UNLIMITED), // WT_INITIAL_MAX_STREAMS_BIDI
];

/// All that either end writes on its control stream.
pub(super) fn control_stream() -> Vec<u8> {
    let settings = varints(SETTINGS.into_iter().flat_map(<[u64; 2]>::from));
    [varints([CONTROL_STREAM]), frame(SETTINGS_FRAME, &settings)].concat()
}

pub(super) fn request(server: SocketAddr, origin: Option<&str>) -> Vec<u8> {
    let authority = server.to_string();
    let headers = [
        (":method", "CONNECT"),
        (":protocol", "webtransport"),
        (":scheme", "https"),
        (":authority", &authority),
        (":path", "/"),
    ];
    frame(HEADERS_FRAME, &Encoder::encode(headers.into_iter().chain(origin.map(|origin| ("origin", origin)))))
}

pub(super) fn response(status: &str) -> Vec<u8> {
    // Browsers that speak draft 2 look for the second header.
    frame(HEADERS_FRAME, &Encoder::encode([(":status", status), ("sec-webtransport-http3-draft", "draft02")]))
}

pub(super) fn message_stream_header() -> Vec<u8> {
    varints([WEBTRANSPORT_STREAM, SESSION_ID])
}

pub(super) fn close(reason: &CloseReason) -> Vec<u8> {
    let (code, text) = match reason {
        CloseReason::Refused(text) => (REFUSED, text),
        CloseReason::Lost(text) => (LOST, text),
    };
    let text = &text[..text.floor_char_boundary(MAX_REASON_BYTES)];
    frame(DATA_FRAME, &frame(CLOSE_CAPSULE, &[&code.to_be_bytes(), text.as_bytes()].concat()))
}

/// A frame or a capsule, which have the same layout.
fn frame(kind: u64, payload: &[u8]) -> Vec<u8> {
    [&varints([kind, payload.len() as u64]), payload].concat()
}

fn varints(numbers: impl IntoIterator<Item = u64>) -> Vec<u8> {
    let mut bytes = Vec::new();
    for number in numbers {
        let number = VarInt::try_from_u64(number).expect("our own numbers fit in 62 bits");
        bytes.put_varint(number).expect("a vector has no end");
    }
    bytes
}
