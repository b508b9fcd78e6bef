//! Clients that break HTTP/3 or its limits.

use std::time::{Duration, Instant};

use dee_client_protocol::CLIENT_PROTOCOL_VERSION;
use dee_model::wire::preamble;
use dee_transport::webtransport::{RequestItem, RequestReader, SessionError};
use dee_transport::{CloseReason, Event};
use quinn_proto::Dir;
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

use crate::raw::{
    ALLOWED_ORIGIN, Raw, close_capsule, frame, message_stream, opening, request, request_stream,
};
use crate::script;

fn established() -> Raw {
    let mut raw = Raw::connect("h3");
    raw.write(request_stream(), &request("CONNECT", ALLOWED_ORIGIN));
    raw.write(message_stream(), &opening());
    raw.until(|raw| raw.at_server.first().cloned());
    raw
}

fn ending(raw: &mut Raw) -> String {
    raw.until(|raw| raw.ending.clone())
}

/// The first so many things that the server says on the request stream.
fn answers(raw: &mut Raw, count: usize) -> Vec<RequestItem> {
    let (mut reader, mut items) = (RequestReader::default(), Vec::new());
    raw.until(|raw| {
        let mut stream = raw.quic.recv_stream(request_stream());
        let mut chunks = stream.read(true).unwrap();
        while let Ok(Some(chunk)) = chunks.next(usize::MAX) {
            reader.push(&chunk.bytes);
        }
        items.extend(std::iter::from_fn(|| reader.poll().unwrap()));
        (items.len() >= count).then_some(())
    });
    items
}

#[test]
fn a_stream_is_not_read_unless_the_request_is_allowed() {
    for (method, origin, status) in
        [("GET", ALLOWED_ORIGIN, "404"), ("CONNECT", "https://other.example", "403")]
    {
        let mut raw = Raw::connect("h3");
        raw.write(message_stream(), &opening());
        raw.exchange();
        raw.write(request_stream(), &request(method, origin));
        let [RequestItem::Headers(headers)] = &answers(&mut raw, 1)[..] else { panic!("no response") };
        assert_eq!(headers[":status"], status);
        // The server closes the connection even if the client does not.
        ending(&mut raw);
        assert_eq!(raw.at_server, []);
    }
}

#[test]
fn a_session_opens_and_closes_a_byte_at_a_time_among_unknown_frames() {
    let mut raw = Raw::connect("h3");
    let mut trickle = |stream, bytes: Vec<u8>| {
        for byte in bytes {
            raw.write(stream, &[byte]);
            raw.exchange();
        }
    };
    trickle(request_stream(), [frame(0x21, b"grease"), request("CONNECT", ALLOWED_ORIGIN)].concat());
    trickle(message_stream(), [&opening()[..], b"\0\0\0\x02hi"].concat());
    let id = raw.until(|raw| if let [Event::Connected(id), _] = raw.at_server[..] { Some(id) } else { None });
    let capsules = [frame(0x17, b"grease"), close_capsule(1, "adiós".as_bytes())].concat();
    raw.write(request_stream(), &Vec::from_iter(capsules.chunks(3).flat_map(|piece| frame(0, piece))));
    ending(&mut raw);
    let closed = Event::Closed(id, CloseReason::Refused("adiós".into()));
    assert_eq!(raw.at_server[1..], [Event::Message(id, "hi".into()), closed]);
}

#[test]
fn each_fault_on_the_request_stream_is_named() {
    let allowed = request("CONNECT", ALLOWED_ORIGIN);
    for (bytes, reason) in [
        (frame(1, &[0; 5000]), "frame or capsule of 5000 bytes is over the limit of 4096"),
        (frame(1, b"\0\0\x80"), "headers cannot be decoded"),
        (frame(1, &[0xff; 40]), "headers cannot be decoded"),
        (frame(0, b"early"), "type 0 is out of place"),
        ([&allowed[..], &allowed].concat(), "type 1 is out of place"),
        (
            [allowed.clone(), frame(0, b"\x17\xff\xff\xff\xff\xff\xff\xff\xff")].concat(),
            "over the limit of 4096",
        ),
        ([allowed.clone(), frame(0, &frame(0x2843, b"x"))].concat(), "closes the session is malformed"),
    ] {
        let mut raw = Raw::connect("h3");
        raw.write(request_stream(), &bytes);
        let ending = ending(&mut raw);
        assert!(ending.contains(reason), "{ending}");
        assert_eq!(raw.at_server, []);
    }
}

#[test]
fn a_message_stream_must_name_the_session_and_speak_our_version() {
    for (bytes, reason) in
        [(&b"\x40\x41\x04"[..], "does not belong"), (b"\x40\x41\0DEE\0\0\0\x03\xe7", "version 999")]
    {
        let mut raw = Raw::connect("h3");
        raw.write(request_stream(), &request("CONNECT", ALLOWED_ORIGIN));
        raw.write(message_stream(), bytes);
        let close = answers(&mut raw, 2).remove(1);
        assert!(
            matches!(&close, RequestItem::Close(CloseReason::Refused(text)) if text.contains(reason)),
            "{close:?}"
        );
        assert_eq!(raw.at_server, []);
    }
}

#[test]
fn the_streams_and_bytes_that_http_allows_are_bounded() {
    let mut raw = established();
    assert_eq!(raw.quic.streams().open(Dir::Bi), None);
    let reason = raw.until(|raw| {
        // Each stream that ends makes room for another.
        while let Some(stream) = raw.quic.streams().open(Dir::Uni) {
            raw.write(stream, &[0x21]);
            _ = raw.quic.send_stream(stream).finish();
        }
        raw.ending.clone()
    });
    assert!(reason.contains("more than 6 unidirectional streams"), "{reason}");

    let mut raw = established();
    let stream = raw.quic.streams().open(Dir::Uni).unwrap();
    let reason = raw.until(|raw| {
        raw.write(stream, &[0x21; 8000]);
        raw.ending.clone()
    });
    assert!(reason.contains("more than 65536 bytes"), "{reason}");
    assert!(matches!(raw.at_server.last(), Some(Event::Closed(_, CloseReason::Refused(_)))));
}

#[test]
fn a_ping_is_echoed_and_a_datagram_for_another_session_is_dropped() {
    let mut raw = established();
    for datagram in [&b""[..], b"\x01other", b"\0\x07", b"\0ours"] {
        raw.quic.datagrams().send(datagram.to_vec().into(), true).unwrap();
    }
    assert_eq!(raw.until(|raw| raw.quic.datagrams().recv()), b"\0\x07"[..]);
    raw.until(|raw| raw.at_server.get(1).cloned());
    assert!(
        matches!(&raw.at_server[1..], [Event::Datagram(_, bytes)] if bytes == "ours"),
        "{:?}",
        raw.at_server
    );
}

#[test]
fn a_client_that_only_acknowledges_is_dropped_as_lost() {
    let mut raw = established();
    let Event::Connected(id) = raw.at_server[0] else { panic!("{:?}", raw.at_server) };
    let mut sent = Instant::now();
    raw.until(|raw| {
        if sent.elapsed().as_millis() > 200 {
            sent = Instant::now();
            raw.server.send_datagram(id, "snapshot".into());
        }
        raw.server.wait(Duration::from_millis(20));
        raw.at_server.get(1).cloned()
    });
    let close = answers(&mut raw, 2).remove(1);
    assert!(
        matches!(&close, RequestItem::Close(CloseReason::Lost(text)) if text.ends_with("for 10 s")),
        "{close:?}"
    );
}

#[test]
fn a_native_client_may_not_use_what_is_there_for_browsers() {
    let extras: [fn(&mut Raw); 3] = [
        |raw| _ = raw.write(message_stream(), b"more"),
        |raw| raw.quic.datagrams().send("datagram".into(), true).unwrap(),
        |raw| {
            let stream = raw.quic.streams().open(Dir::Uni).unwrap();
            raw.write(stream, b"more");
        },
    ];
    for extra in extras {
        let mut raw = Raw::connect("dee");
        raw.write(request_stream(), &preamble(CLIENT_PROTOCOL_VERSION));
        raw.until(|raw| raw.at_server.first().cloned());
        extra(&mut raw);
        let ending = ending(&mut raw);
        assert!(ending.contains("a native connection has only one stream"), "{ending}");
    }
}

#[test]
fn random_moves_never_confuse_the_server() {
    let (mut random, mut messages, mut closes) = (StdRng::seed_from_u64(1), 0, 0);
    for round in 0..200 {
        // Half begin with a request and a preamble, which chance would seldom put first.
        let mut input = if round % 2 == 0 { vec![0, 0, 0, 4, 0, 0] } else { Vec::new() };
        input.extend((0..600).map(|_| random.random::<u8>()));
        let events = script::run(&input);
        messages += events.iter().filter(|event| matches!(event, Event::Message(..))).count();
        closes += usize::from(matches!(events.last(), Some(Event::Closed(..))));
    }
    assert!(messages > 0 && closes > 0, "{messages} messages, {closes} closes");
}

#[test]
fn random_headers_are_decoded_or_refused() {
    let (mut random, mut decoded) = (StdRng::seed_from_u64(2), 0);
    for _ in 0..20_000 {
        // An `origin` header whose value is Huffman-coded, with a few bytes changed.
        let length = random.random_range(0..12);
        let mut block = vec![0, 0, 0x5f, 0x4b, 0x80 | length];
        block.extend((0..length).map(|_| random.random::<u8>()));
        for _ in 0..random.random_range(0..3) {
            let index = random.random_range(0..block.len());
            block[index] = random.random();
        }
        let mut reader = RequestReader::default();
        reader.push(&frame(1, &block));
        match reader.poll() {
            Ok(Some(RequestItem::Headers(_))) => decoded += 1,
            other => assert_eq!(other, Err(SessionError::Headers)),
        }
    }
    assert!((1..20_000).contains(&decoded), "{decoded}");
}
