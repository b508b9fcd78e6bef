//! Plays a client that sends a real server anything on any stream of a WebTransport session.

#![no_main]

#[path = "../../protocol/transport/tests/webtransport/raw.rs"]
mod raw;
#[path = "../../protocol/transport/tests/webtransport/script.rs"]
mod script;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    script::run(bytes);
});
