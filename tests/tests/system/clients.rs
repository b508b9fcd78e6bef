//! Bots, and clients that are slow, or send what no client should.

use std::fs;
use std::net::{SocketAddr, UdpSocket};
use std::time::Duration;

use dee_client_protocol::{CLIENT_PROTOCOL, CLIENT_PROTOCOL_VERSION};
use dee_connection::{Driver, Server};
use dee_model::wire::preamble;
use dee_replica::ConnectionState;
use dee_tests::{Process, World, dee, failure, success, until};
use dee_transport::{CloseReason, Endpoint, Event};
use nix::sys::signal::Signal;
use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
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
fn bots_play_over_the_transports_of_browsers() {
    let world = yard::start(&["--gateways", "2"]);
    for (visit, transport) in (1..).zip(["webtransport", "websocket"]) {
        let report = world.json(&["bots", "--count", "4", "--seconds", "1", "--transport", transport]);
        assert_eq!((report["connected"].as_u64(), report["disconnects"].as_u64()), (Some(4), Some(0)));
        assert!(report["down_bytes_per_player_second"].as_f64().unwrap() > 0.0, "{report}");
        assert_eq!(world.eval("dee.player('bot4').joins"), visit);
        world.until_status("the bots have left", |status| status["players"] == 0);
    }
    let error = failure(&mut world.command(&["bots", "--transport", "websocket", "--loss", "5"]));
    assert!(error.contains("only over UDP"), "{error}");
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
    let mut endpoint = Endpoint::client(CLIENT_PROTOCOL, address, None).unwrap();
    endpoint.connect_with_opening(address, trust, opening).unwrap();
    until("the server refuses", || {
        endpoint.flush();
        endpoint.wait(Duration::from_millis(20));
        endpoint.receive();
        std::iter::from_fn(|| endpoint.poll()).find_map(|event| match event {
            Event::Closed(_, CloseReason::Refused(reason)) => Some(reason),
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
    assert!(old.contains(&format!("version 0 and the server version {CLIENT_PROTOCOL_VERSION}")), "{old}");
    let frame = |bytes: &[u8]| [&preamble(CLIENT_PROTOCOL_VERSION)[..], bytes].concat();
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

#[test]
fn a_real_certificate_needs_no_fingerprint_but_must_come_from_a_trusted_authority() {
    let mut authority = CertificateParams::default();
    authority.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    authority.distinguished_name.push(DnType::CommonName, "a test authority");
    let authority = CertifiedIssuer::self_signed(authority, KeyPair::generate().unwrap()).unwrap();
    let key = KeyPair::generate().unwrap();
    let certificate =
        CertificateParams::new(["localhost".to_owned()]).unwrap().signed_by(&key, &authority).unwrap();
    let folder = tempfile::tempdir().unwrap();
    let files = [("roots", authority.pem()), ("cert", certificate.pem()), ("key", key.serialize_pem())];
    let [roots, cert, key] = files.map(|(name, pem)| {
        fs::write(folder.path().join(name), pem).unwrap();
        folder.path().join(name).to_str().unwrap().to_owned()
    });

    let world = yard::start(&["--tls-cert", &cert, "--tls-key", &key]);
    let port = world.server().address.port();
    let bots = |host: &str| dee(&["bots", &format!("{host}:{port}"), "--seconds", "0.1"]);
    assert!(success(bots("localhost").env("SSL_CERT_FILE", &roots)).starts_with("1 of 1 connected"));
    assert!(failure(&mut bots("localhost")).contains("UnknownIssuer"));
    assert!(failure(bots("127.0.0.1").env("SSL_CERT_FILE", &roots)).contains("not valid for name"));
    assert_eq!(world.json(&["bots", "--seconds", "0.1"])["connected"], 1, "pinning still works");
}

/// An address that passes one client's packets to `server`, and brings the answers back at 32 kbit/s.
fn narrow_path(server: SocketAddr) -> SocketAddr {
    let [near, far] = [(); 2].map(|()| UdpSocket::bind("127.0.0.1:0").unwrap());
    let address = near.local_addr().unwrap();
    far.connect(server).unwrap();
    // The socket's buffer is the path's queue, which drops what does not fit.
    nix::sys::socket::setsockopt(&far, nix::sys::socket::sockopt::RcvBuf, &4096).unwrap();
    std::thread::spawn(move || {
        let mut packet = [0; 1500];
        near.connect(near.peek_from(&mut packet).unwrap().1).unwrap();
        let (inward, outward) = (far.try_clone().unwrap(), near.try_clone().unwrap());
        std::thread::spawn(move || {
            while let Ok(bytes) = inward.recv(&mut packet) {
                std::thread::sleep(Duration::from_secs_f64(bytes as f64 * 8.0 / 32_000.0));
                _ = outward.send(&packet[..bytes]);
            }
        });
        while let Ok(bytes) = near.recv(&mut packet) {
            _ = far.send(&packet[..bytes]);
        }
    });
    address
}

#[test]
fn a_client_that_stops_reading_and_one_at_32_kbit_harm_nobody() {
    const CRATES: usize = 200;
    let world = yard::start(&[]);
    let server = world.server();
    let slow =
        Driver::start("slow", Server { address: narrow_path(server.address), ..server.clone() }).unwrap();
    let quick = Driver::start("quick", server).unwrap();
    let deaf = Process::start(&mut world.command(&["bots"]));
    world.until_status("all three are in", |status| status["players"] == 3);
    deaf.signal_group(Signal::SIGSTOP);

    world.eval(&format!(
        "for i = 0, {CRATES} - 1 do dee.spawn('crate', {{ at = {{ i % 20 * 1.5 - 15, 6, -5 - i // 20 * 1.5 }} }}) end"
    ));
    let landed = |driver: &Driver| {
        driver.with(|replica, now| {
            let places =
                replica.entities().map(|(_, entity)| entity.pose_at(replica.render_time(now)).position);
            places.filter(|place| place.z < -4.0 && (place.y - 0.5).abs() < 0.02).count() == CRATES
        })
    };
    until("the quick client has seen them land", || landed(&quick).then_some(()));
    until("so has the slow one", || landed(&slow).then_some(()));
    world.until_status("only the deaf client is dropped", |status| status["players"] == 2);
    assert_eq!(world.eval("dee.player('slow').joins + dee.player('quick').joins"), 2);
}

#[test]
fn a_player_who_joins_among_five_thousand_entities_is_shown_them_all_on_one_connection() {
    let things = "dee.entity('player', { dynamic = { kind = 'character', shape = { ball = 0.5 } } })
        dee.entity('post', { visual = { shape = { ball = 0.1 } } })";
    let mut world = World::launch(&[("game.toml", "avatar = 'player'"), ("rules/things.lua", things)], &[]);
    world.supervisor.until_it_says("Serving");
    world.eval(
        "for n = 0, 4999 do dee.spawn('post', { at = { n % 100 * 0.3 - 15, 9, n // 100 * 0.6 - 15 } }) end",
    );
    let ada = Driver::start("ada", world.server()).unwrap();
    until("all are in view", || {
        assert_eq!(ada.state(), ConnectionState::Connected);
        ada.with(|replica, _| (replica.entities().count() > 5000).then_some(()))
    });
}

#[test]
fn an_address_with_too_many_connections_is_refused_with_the_reason() {
    let world = yard::start(&["--connections-per-address", "1"]);
    let _ada = Driver::start("ada", world.server()).unwrap();
    let refusal = failure(&mut world.command(&["bots", "--seconds", "0.1"]));
    assert!(
        refusal.contains("127.0.0.1 has as many connections as this server allows one address: 1"),
        "{refusal}"
    );
}
