//! Bots, and clients that send what no client should.

use std::net::UdpSocket;
use std::time::Duration;

use dee_protocol::transport::{Ending, Endpoint, Event};
use dee_protocol::wire::{PROTOCOL_VERSION, preamble};
use dee_replica::Server;
use dee_tests::{Process, dee, success, until};
use serde_json::Value as Json;

use crate::yard::{self, pids};

#[test]
fn bots_play_over_two_gateways_and_report_their_traffic() {
    let world = yard::start(&["--dynamic", "2", "--gateways", "2"]);
    let report = world.json(&["bots", "--count", "12", "--seconds", "1"]);
    assert_eq!((report["connected"].as_u64(), report["disconnects"].as_u64()), (Some(12), Some(0)));
    for rate in ["down_bytes_per_player_second", "up_bytes_per_player_second"] {
        assert!(report[rate].as_f64().unwrap() > 0.0, "{report}");
    }
    assert_eq!(world.eval("dee.player('bot12').joins"), 1);
    world.until_status("the bots have left", |status| status["players"] == 0);
}

#[test]
fn a_client_elsewhere_needs_only_the_address_and_the_fingerprint() {
    let world = yard::start(&[]);
    let (address, status) = (world.server().address, world.json(&["status"]));
    let (address, fingerprint) = (address.to_string(), status["fingerprint"].as_str().unwrap().to_owned());
    let report =
        success(&mut dee(&["bots", &address, "--fingerprint", &fingerprint, "--seconds", "0.2", "--json"]));
    assert_eq!(serde_json::from_str::<Json>(&report).unwrap()["connected"], 1);
}

fn refusal(Server { address, trust }: Server, opening: &[u8]) -> String {
    let mut endpoint = Endpoint::client(address, None).unwrap();
    endpoint.connect_with_opening(address, trust, opening).unwrap();
    until("the server refuses", || {
        endpoint.flush();
        endpoint.wait(Duration::from_millis(20));
        endpoint.receive();
        std::iter::from_fn(|| endpoint.poll()).find_map(|event| match event {
            Event::Closed(_, Ending::Refused(reason)) => Some(reason),
            _ => None,
        })
    })
}

#[test]
fn a_bad_packet_costs_only_its_senders_connection() {
    let world = yard::start(&[]);
    let mut bots = Process::start(&mut world.command(&["bots", "--count", "2", "--json"]));
    let before = world.until_status("the bots are in", |status| status["players"] == 2);
    let server = world.server();

    let old = refusal(server.clone(), b"DEE\0\0\0\0\0");
    assert!(old.contains(&format!("version 0 and the server version {PROTOCOL_VERSION}")), "{old}");
    let frame = |bytes: &[u8]| [&preamble()[..], bytes].concat();
    assert!(refusal(server.clone(), &frame(&[0, 0, 0, 2, 0xc1, 0xc1])).contains("malformed"));
    assert!(refusal(server.clone(), &frame(&[0, 1, 0, 0])).contains("over the limit"));
    let stranger = UdpSocket::bind("127.0.0.1:0").unwrap();
    for length in [0, 1, 33, 1200, 60_000] {
        stranger.send_to(&vec![0xc3; length], server.address).unwrap();
    }

    assert_eq!(pids(&world.json(&["status"])), pids(&before));
    bots.stop();
    let report: Json = serde_json::from_str(&bots.stdout()).unwrap();
    assert_eq!((report["connected"].as_u64(), report["disconnects"].as_u64()), (Some(2), Some(0)));
}
