//! Reads any bytes as the moves of a client, and checks what a server makes of them. The fuzzer runs the same.

use dee_client_protocol::limits::{MAX_CLIENT_MESSAGE_BYTES, MAX_DATAGRAM_BYTES};
use dee_transport::Event;
use dee_transport::webtransport::{MAX_FRAME_BYTES, RequestItem, RequestReader, SessionError};
use quinn_proto::Dir;

use super::raw::{
    ALLOWED_ORIGIN, Raw, close_capsule, frame, message_stream, opening, request, request_stream,
};

const MAX_STEPS: usize = 24;

/// Returns what the server reported.
pub(crate) fn run(mut input: &[u8]) -> Vec<Event> {
    check_reader(input);
    let mut raw = Raw::connect("h3");
    let mut streams = vec![request_stream(), message_stream()];
    let mut request_bytes = Vec::new();
    for _ in 0..MAX_STEPS {
        let Some((&[action, choice, length], rest)) = input.split_first_chunk() else { break };
        let bytes;
        (bytes, input) = rest.split_at(usize::from(length % 64).min(rest.len()));
        let chosen = streams[usize::from(choice) % streams.len()];
        let (stream, written) = match action % 16 {
            0 => (request_stream(), request("CONNECT", if choice < 224 { ALLOWED_ORIGIN } else { "null" })),
            1 => (request_stream(), frame(choice.into(), bytes)),
            2 => (request_stream(), frame(0, &frame(choice.into(), bytes))),
            3 => (request_stream(), frame(0, &close_capsule(choice.into(), bytes))),
            4 => (message_stream(), opening()),
            5..=7 => (message_stream(), [&(bytes.len() as u32).to_be_bytes(), bytes].concat()),
            8 => (chosen, bytes.to_vec()),
            other => {
                match other {
                    9 => _ = raw.quic.send_stream(chosen).finish(),
                    10 => _ = raw.quic.send_stream(chosen).reset(choice.into()),
                    11 => _ = raw.quic.recv_stream(streams[usize::from(choice & 1)]).stop(choice.into()),
                    12 => streams.extend(raw.quic.streams().open(Dir::Uni)),
                    13 => _ = raw.quic.datagrams().send(bytes.repeat(choice.into()).into(), true),
                    _ => _ = raw.quic.datagrams().send([&[0], bytes].concat().into(), true),
                }
                (chosen, Vec::new())
            }
        };
        raw.write(stream, &written);
        if stream == request_stream() {
            request_bytes.extend(written);
        }
        if action & 16 == 0 {
            raw.exchange();
        }
    }
    raw.exchange();
    check_events(&raw.at_server, &request_bytes);
    raw.at_server
}

fn check_events(events: &[Event], request_bytes: &[u8]) {
    for (index, event) in events.iter().enumerate() {
        assert_eq!(matches!(event, Event::Connected(_)), index == 0, "{events:?}");
        match event {
            Event::Connected(_) => {
                let (items, _) = read([request_bytes]);
                let Some(RequestItem::Headers(headers)) = items.first() else { panic!("no request came") };
                assert!(headers.get("origin").is_none_or(|origin| origin == ALLOWED_ORIGIN), "{headers:?}");
            }
            Event::Message(_, message) => assert!(message.len() <= MAX_CLIENT_MESSAGE_BYTES),
            Event::Datagram(_, datagram) => assert!(datagram.len() <= MAX_DATAGRAM_BYTES),
            Event::Closed(..) => assert_eq!(index, events.len() - 1, "{events:?}"),
            Event::Backlog(..) => {}
        }
    }
}

/// How a stream is cut into pieces must make no difference.
fn check_reader(input: &[u8]) {
    let Some((&size, input)) = input.split_first() else { return };
    for start in [Vec::new(), request("CONNECT", ALLOWED_ORIGIN)] {
        let stream = [&start, input].concat();
        assert_eq!(read([&stream[..]]), read(stream.chunks(usize::from(size) + 1)));
    }
}

fn read<'a>(pieces: impl IntoIterator<Item = &'a [u8]>) -> (Vec<RequestItem>, Option<SessionError>) {
    let (mut reader, mut items) = (RequestReader::default(), Vec::new());
    for piece in pieces {
        reader.push(piece);
        loop {
            match reader.poll() {
                Ok(Some(item)) => items.push(item),
                Ok(None) => break,
                Err(error) => return (items, Some(error)),
            }
        }
        // One unfinished frame and one unfinished capsule, each with a header of at most 16 bytes.
        assert!(reader.buffered_bytes() <= 2 * (MAX_FRAME_BYTES + 16));
    }
    (items, None)
}
