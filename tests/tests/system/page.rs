//! What `--web` serves to a browser, and to whom. `visual-client/web/tests` plays through the page itself.

use std::io::{Read, Write};
use std::net::{SocketAddr, TcpStream};
use std::time::Duration;

use dee_client_protocol::CLIENT_PROTOCOL;
use dee_tests::{Api, Process, World, failure, until};
use dee_transport::{AddressLimit, Event, WebSocketEndpoint};

use crate::yard;

fn address(world: &World) -> SocketAddr {
    Api::on_web(world).origin.strip_prefix("http://").unwrap().parse().unwrap()
}

/// A reply's head in lower case, and its body as it was sent.
fn get(world: &World, path: &str, headers: &str) -> (String, Vec<u8>) {
    let mut stream = TcpStream::connect(address(world)).unwrap();
    let host =
        if headers.contains("Host:") { String::new() } else { format!("Host: {}\r\n", address(world)) };
    write!(stream, "GET {path} HTTP/1.1\r\n{host}{headers}\r\n").unwrap();
    let mut head = Vec::new();
    while !head.ends_with(b"\r\n\r\n") {
        let mut byte = [0];
        stream.read_exact(&mut byte).unwrap();
        head.extend(byte);
    }
    let head = String::from_utf8(head).unwrap().to_lowercase();
    let length = head.lines().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
    let mut body = vec![0; length.unwrap_or(0)];
    stream.read_exact(&mut body).unwrap();
    (head, body)
}

fn webtransport_for(world: &World, host: &str) -> serde_json::Value {
    let (_, body) = get(world, "/client.json", &format!("Host: {host}\r\n"));
    serde_json::from_slice::<serde_json::Value>(&body).unwrap()["webtransport"].take()
}

#[test]
fn the_page_is_compressed_cacheable_and_confined() {
    let world = yard::start(&[]);
    let (head, page) = get(&world, "/?name=ada", "");
    assert!(head.contains("cache-control: no-cache") && !head.contains("content-encoding"), "{head}");
    assert!(head.contains("default-src 'none'") && head.contains("frame-ancestors 'self'\r"), "{head}");
    assert!(!head.contains("unsafe-inline") && !head.contains('*'), "{head}");

    let page = String::from_utf8(page).unwrap();
    let files = Vec::from_iter(
        page.split('"').filter_map(|text| text.trim_start_matches("./").strip_prefix("assets/")),
    );
    let wasm = files.iter().find(|name| name.ends_with(".wasm")).unwrap();
    assert!(get(&world, &format!("/assets/{wasm}"), "").1.starts_with(b"\0asm"));
    for (accepted, encoding) in
        [("gzip, deflate, br", "br"), ("gzip, deflate", "gzip"), ("BR;q=0, GZIP;q=0.5", "gzip")]
    {
        let mut sent_bytes = 0;
        for name in &files {
            let (head, body) =
                get(&world, &format!("/assets/{name}"), &format!("Accept-Encoding: {accepted}\r\n"));
            assert!(
                head.contains(&format!("content-encoding: {encoding}\r")) && head.contains("immutable"),
                "{head}"
            );
            sent_bytes += body.len();
        }
        assert!(sent_bytes < 1_000_000, "{sent_bytes} bytes with {encoding}");
    }
    for path in ["/assets/index.html", "/assets/..%2Fdist%2Fstamp", "/assets/none.js"] {
        assert!(get(&world, path, "").0.starts_with("http/1.1 404"), "{path}");
    }
}

#[test]
fn only_its_own_page_and_allowed_sites_may_connect() {
    let world = yard::start(&["--allow-origin", "https://Fans.example/"]);
    let upgrade = "Connection: Upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Version: 13\r\n\
                   Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n";
    let statuses = |origin: &str| {
        [("/connect", upgrade), ("/client.json", "")]
            .map(|(path, more)| get(&world, path, &format!("Origin: {origin}\r\n{more}")).0[9..12].to_owned())
    };
    assert_eq!(statuses(&format!("http://{}", address(&world))), ["101", "200"]);
    assert_eq!(statuses("https://fans.example"), ["101", "200"]);
    for other in ["https://other.example", "http://127.0.0.1:1", "null"] {
        assert_eq!(statuses(other), ["403", "403"], "{other}");
    }
    let (head, _) = get(&world, "/client.json", "Origin: https://fans.example\r\n");
    assert!(head.contains("access-control-allow-origin: https://fans.example\r"), "{head}");
    assert!(get(&world, "/", "").0.contains("frame-ancestors 'self' https://fans.example\r"));
    assert!(String::from_utf8(get(&world, "/connect", "").1).unwrap().contains("a proxy must pass"));
    assert!(failure(&mut world.command(&["node", "gateway", "--allow-origin", "*"])).contains("such as"));

    let mut bots = WebSocketEndpoint::new(CLIENT_PROTOCOL, AddressLimit::default()).unwrap();
    let id = bots.connect(address(&world)).unwrap();
    let first = until("the gateway answers", || {
        bots.flush();
        bots.wait(Duration::from_millis(10));
        bots.receive();
        bots.poll()
    });
    assert_eq!(first, Event::Connected(id));
}

#[test]
fn a_page_is_told_where_it_can_reach_webtransport() {
    let world = yard::start(&[]);
    let local = webtransport_for(&world, "localhost");
    assert_eq!(
        (&local["host"], &local["port"]),
        (&"127.0.0.1".into(), &world.server().address.port().into())
    );
    assert_eq!(local["certificateHashes"][0].as_str().unwrap().len(), 64);
    assert!(webtransport_for(&world, "192.0.2.7").is_null());

    let world = yard::start(&["--advertise-webtransport", "udp.example:443"]);
    assert_eq!(webtransport_for(&world, "192.0.2.7")["host"], "udp.example");
    assert!(get(&world, "/", "").0.contains("connect-src 'self' https://udp.example:443;"));
    let wrong = ["node", "gateway", "--advertise-webtransport", "a;b:1"];
    assert!(failure(&mut world.command(&wrong)).contains("such as"));
}

#[test]
fn a_world_keeps_its_link_across_a_restart() {
    let mut world = yard::start(&[]);
    let before = address(&world);
    assert!(!world.supervisor.stdout().contains("On a phone"));
    world.supervisor.stop();
    world.start_again();
    assert_eq!(address(&world), before);
}

#[test]
fn a_world_with_a_certificate_prints_its_link_by_name_with_a_code() {
    let folder = tempfile::tempdir().unwrap();
    let made = rcgen::generate_simple_self_signed(["*.example", "play.example"].map(String::from)).unwrap();
    let files = [("chain.pem", made.cert.pem()), ("key.pem", made.signing_key.serialize_pem())];
    let [chain, key] = files.map(|(name, pem)| {
        std::fs::write(folder.path().join(name), pem).unwrap();
        folder.path().join(name).display().to_string()
    });
    let mut world = yard::start(&["--web", "0.0.0.0:0", "--tls-cert", &chain, "--tls-key", &key]);
    world.supervisor.until_it_says("█ ▄▄▄▄▄ █");
    let web = world.json(&["status"])["web"].as_str().unwrap().replace("127.0.0.1", "play.example");
    let said = world.supervisor.stdout();
    assert!(
        said.contains(&format!("in a browser    {web}\n")) && said.contains(&format!("or open {web}\n")),
        "{said}"
    );
}

#[test]
fn the_demo_opens_a_browser_at_its_link() {
    let mut command = dee_tests::dee(&["demo", "--bots", "0"]);
    let folder = tempfile::tempdir().unwrap();
    let opened = folder.path().join("opened");
    let browser = folder.path().join("browser");
    std::fs::write(&browser, format!("echo \"$1\" >{}", opened.display())).unwrap();
    command.env("DISPLAY", ":none").env("BROWSER", format!("/bin/sh {} %s", browser.display()));
    let mut demo = Process::start(&mut command);
    let link =
        until("a browser opens", || std::fs::read_to_string(&opened).ok().filter(|it| it.ends_with('\n')));
    let (page, _) = link.split_once("?name=").unwrap();
    assert!(demo.stdout().contains(&format!("in a browser    {page}\n")), "{link}");
    demo.stop();
}
