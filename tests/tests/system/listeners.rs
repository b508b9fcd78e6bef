//! The HTTP ports: whom they answer, what the players' port leaves out, and each caller's share of them.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::sync::mpsc;

use dee_tests::{Api, Reply, failure, signal, until};
use dee_transport::{Identity, Trust};
use nix::sys::signal::Signal;
use serde_json::{Value as Json, json};

use crate::{parlour, yard};

fn address(api: &Api) -> &str {
    api.origin.split_once("://").unwrap().1
}

/// The status of a request whose head has these lines.
fn status_over(mut stream: impl Read + Write, path: &str, headers: &str) -> u16 {
    write!(stream, "GET {path} HTTP/1.1\r\n{headers}Connection: close\r\n\r\n").unwrap();
    let mut line = String::new();
    BufReader::new(stream).read_line(&mut line).unwrap();
    line[9..12].parse().unwrap()
}

fn status_as(api: &Api, host: &str, path: &str) -> u16 {
    status_over(TcpStream::connect(address(api)).unwrap(), path, &format!("Host: {host}\r\n"))
}

fn retry_after(reply: &Reply) -> u64 {
    reply.headers["retry-after"].to_str().unwrap().parse().unwrap()
}

#[test]
fn a_rebound_name_reaches_nothing_but_the_probes() {
    let world = yard::start(&["--allow-host", "Play.example.com,other.example"]);
    let (private, public) = (Api::stranger(&world), Api::on_web(&world));
    for (api, path) in [(&private, "/console"), (&private, "/metrics"), (&private, "/api"), (&public, "/api")]
    {
        for host in ["localhost", "LOCALHOST.:80", "192.0.2.7:1", "[::1]:8080", "play.example.com:443"] {
            assert_eq!(status_as(api, host, path), 200, "{host} {path}");
        }
        for host in ["evil.example", "localhost.evil.example", "127.0.0.1.evil.example", "a.other.example"] {
            assert_eq!(status_as(api, host, path), 421, "{host} {path}");
        }
        for host in ["", "evil.example@localhost", "localhost\r\nHost: evil.example"] {
            assert_eq!(status_as(api, host, path), 400, "{host} {path}");
        }
        assert_eq!(status_as(api, "localhost", &format!("http://evil.example{path}")), 421);
        assert_eq!(["/healthz", "/readyz"].map(|path| status_as(api, "evil.example", path)), [200, 200]);
    }
    for (option, value) in [("--allow-host", "https://a.example"), ("--trusted-proxy", "10.0.0.0/33")] {
        assert!(failure(&mut world.command(&["node", "gateway", option, value])).contains("such as"));
    }
}

#[test]
fn the_players_port_has_no_console_metrics_or_staff_operations() {
    let world = parlour::start();
    let (web, operator) = (Api::on_web(&world), Api::with_role(&world, "operator"));
    assert!(world.supervisor.stdout().contains(&format!("{}/", web.origin)));
    assert_eq!(
        ["/", "/console", "/metrics"].map(|path| web.raw("GET", path, &[], &[]).status),
        [200, 404, 404]
    );

    let visiting = web.holding(&json!({ "token": operator.token }));
    let public = web.get("/api/openapi.json");
    for (path, item) in operator.get("/api/openapi.json")["paths"].as_object().unwrap() {
        for (method, operation) in item.as_object().unwrap() {
            let is_staffs = operation.pointer("/security/0/bearer/0").is_some_and(|role| role != "player");
            assert_eq!(public["paths"][path][method].is_null(), is_staffs, "{method} {path}");
            let filled = path.replace(['{', '}'], "");
            assert!(
                !is_staffs || visiting.raw(&method.to_uppercase(), &filled, &[], &[]).status == 404,
                "{path}"
            );
        }
    }
    assert!(visiting.get("/api")["links"]["audit"].is_null());
    let cat = format!("/api/entities/{}", world.json(&["inspect", "cat"])["id"]);
    assert!(visiting.get(&cat)["detail"].is_null() && operator.get(&cat)["detail"].is_object());
}

#[test]
fn a_player_on_the_players_port_plays_on_without_the_manager() {
    let world = parlour::start();
    let ada = Api::on_web(&world).sign_up("ada");
    let me = ada.get("/api/me");
    // A stopped supervisor replaces nobody.
    let manager = world.pid("manager");
    signal(world.supervisor.pid(), Signal::SIGSTOP);
    signal(manager, Signal::SIGKILL);
    let said = ada.submit(&me, "say", json!({ "text": "still here" })).ok();
    assert_eq!(said["avatar"]["id"], me["avatar"]["id"]);
    assert_eq!(ada.raw("GET", "/readyz", &[], &[]).status, 200);
}

#[test]
fn with_a_certificate_the_players_port_is_https_under_its_names() {
    let made = rcgen::generate_simple_self_signed(["*.game.example".to_owned()]).unwrap();
    let (folder, pems) = (tempfile::tempdir().unwrap(), [made.cert.pem(), made.signing_key.serialize_pem()]);
    let files = ["cert", "key"].map(|name| folder.path().join(name).to_str().unwrap().to_owned());
    files.iter().zip(&pems).for_each(|(file, pem)| std::fs::write(file, pem).unwrap());
    let world = yard::start(&["--tls-cert", &files[0], "--tls-key", &files[1]]);
    let web = Api::on_web(&world);
    assert!(web.origin.starts_with("https://127.0.0.1:"), "{}", web.origin);

    let trust = Trust::Pinned(Identity::from_pem(&pems.concat()).unwrap().fingerprint());
    let status = |host: &str| {
        let mut tls = trust.client_tls().unwrap();
        tls.alpn_protocols = vec![b"h2".to_vec(), b"http/1.1".to_vec()];
        let tls = rustls::ClientConnection::new(tls.into(), trust.server_name().unwrap()).unwrap();
        let stream = rustls::StreamOwned::new(tls, TcpStream::connect(address(&web)).unwrap());
        status_over(stream, "/api", &format!("Host: {host}\r\n"))
    };
    assert_eq!(["eu.game.example", "game.example"].map(status), [200, 421]);
    assert_eq!(status_as(&Api::stranger(&world), "eu.game.example", "/console"), 200);
}

#[test]
fn callers_behind_a_trusted_proxy_do_not_share_the_limit_on_attempts() {
    let guess = |api: &Api, forwarded: &str, number: usize| {
        let body = json!({ "name": format!("nobody{number}"), "password": "a wrong guess" }).to_string();
        api.raw("POST", "/api/sessions", &[("x-forwarded-for", forwarded)], body.as_bytes()).status
    };
    let world = yard::start(&["--trusted-proxy", "127.0.0.0/8", "--trusted-proxy", "10.0.0.1"]);
    let web = Api::on_web(&world);
    // The caller writes the start of the list, and the two proxies the rest.
    assert!(
        (0..200)
            .any(|number| guess(&web, &format!("192.0.2.{number}, 203.0.113.9, 10.0.0.1"), number) == 429)
    );
    assert!((0..20).all(|number| guess(&web, "203.0.113.10, 10.0.0.1", 1000 + number) == 401));

    let world = yard::start(&[]);
    let web = Api::on_web(&world);
    assert!((0..200).any(|number| guess(&web, &format!("192.0.2.{number}"), number) == 429));
}

#[test]
fn retry_after_is_the_real_wait() {
    let world = yard::start(&[]);
    let web = Api::on_web(&world);
    let guess = || web.send("POST", "/api/sessions", json!({ "name": "ada", "password": "a wrong guess" }));
    let refusal = (0..100).map(|_| guess()).find(|reply| reply.status == 429).unwrap();
    // An account is forgiven one attempt in 30 s.
    assert!((2..=30).contains(&retry_after(&refusal)), "{refusal:?}");
}

#[test]
fn one_players_flood_streams_and_walks_leave_room_for_another_at_the_same_address() {
    let world = parlour::start();
    let web = Api::on_web(&world);
    let (greedy, modest) = (web.sign_up("greedy"), web.sign_up("modest"));
    let me = modest.get("/api/me");

    let streams = Vec::from_iter((0..8).map(|_| greedy.open("GET", "/api/events", &[], &[])));
    assert!(streams.iter().all(|stream| stream.status() == 200));
    let refusal = greedy.raw("GET", "/api/events", &[], &[]);
    assert!(refusal.status == 429 && retry_after(&refusal) > 60, "{refusal:?}");
    assert_eq!(modest.open("GET", "/api/events", &[], &[]).status(), 200);
    drop(streams);
    until("a closed stream frees its place", || {
        (greedy.open("GET", "/api/events", &[], &[]).status() == 200).then_some(())
    });

    // Each walk is long, and its sender never reads the reply.
    let walks = Vec::from_iter((0..600).map(|number| {
        let mut stream = TcpStream::connect(address(&web)).unwrap();
        let (token, body) = (greedy.token.as_ref().unwrap(), json!({ "to": [number % 2 * 40 - 20, 1, 10] }));
        let head =
            format!("Host: localhost\r\nAuthorization: Bearer {token}\r\nContent-Type: application/json");
        let length = body.to_string().len();
        _ = stream.write_all(
            format!("POST /api/me/walks HTTP/1.1\r\n{head}\r\nContent-Length: {length}\r\n\r\n{body}")
                .as_bytes(),
        );
        stream
    }));
    let modest = Api::on_web(&world).holding(&json!({ "token": modest.token }));
    modest.submit(&me, "say", json!({ "text": "hello" })).ok();
    drop(walks);
}

#[test]
fn idle_and_slow_connections_do_not_shut_out_a_caller_or_end_its_stream() {
    let world = parlour::start();
    let (web, designer) = (Api::on_web(&world), Api::with_role(&world, "designer"));
    let mut events = Events::open(&web.sign_up("ada"), None);
    events.until("version");
    let idle = Vec::from_iter((0..700).map(|number| {
        let mut stream = TcpStream::connect(address(&web)).unwrap();
        let slow_body = "POST /api/sessions HTTP/1.1\r\nHost: localhost\r\nContent-Length: 99\r\n\r\n{";
        _ = stream.write_all(["", "GET /api HTT", slow_body][number % 3].as_bytes());
        stream
    }));
    assert_eq!(status_as(&web, "localhost", "/"), 200);
    designer.submit(&designer.get("/api/classes/Stall"), "price", json!({ "value": 3 })).ok();
    assert_eq!(events.until("version")["version"], 2);
    drop(idle);
}

/// A stream of events, and the id of the last that was taken.
struct Events {
    lines: Box<dyn Iterator<Item = String>>,
    last_id: String,
}

impl Events {
    fn open(api: &Api, last_id: Option<&str>) -> Self {
        let reply = api.open("GET", "/api/events", last_id.map(|id| ("last-event-id", id)).as_slice(), &[]);
        assert_eq!(reply.status(), 200);
        let (sender, lines) = mpsc::sync_channel(0);
        let reader = BufReader::new(reply.into_body().into_reader());
        std::thread::spawn(move || reader.lines().map_while(Result::ok).try_for_each(|it| sender.send(it)));
        let lines = std::iter::repeat_with(move || until("the stream says more", || lines.try_recv().ok()));
        Self { lines: Box::new(lines.filter(|line| !line.is_empty())), last_id: String::new() }
    }

    fn next(&mut self) -> Json {
        let mut field =
            |name| self.lines.find_map(|line| line.strip_prefix(name).map(str::to_owned)).unwrap();
        let (id, data) = (field("id: "), field("data: "));
        self.last_id = id;
        serde_json::from_str(&data).unwrap()
    }

    fn until(&mut self, kind: &str) -> Json {
        std::iter::repeat_with(|| self.next()).find(|event| event["kind"] == kind).unwrap()
    }
}

#[test]
fn a_reader_that_reconnects_misses_no_event_and_repeats_none() {
    let world = parlour::start();
    let designer = Api::with_role(&world, "designer");
    let tell = |text: &str| {
        world.eval(&format!("dee.player('designer'):tell('{text}') dee.log('{text}')"));
        until("it has been told", || {
            designer.get("/api/me")["messages"].to_string().contains(text).then_some(())
        });
    };
    designer.get("/api/me");
    let mut first = Events::open(&designer, None);
    tell("one");
    assert_eq!(first.until("message")["text"], "one");

    tell("two");
    for price in [3, 4] {
        designer.submit(&designer.get("/api/classes/Stall"), "price", json!({ "value": price })).ok();
    }
    designer.raw("DELETE", "/api/me", &[], &[]).ok();
    designer.get("/api/me");
    tell("three");

    // It comes back after every single event.
    let (mut id, mut heard) = (first.last_id.clone(), Vec::new());
    drop(first);
    while heard.last() != Some(&json!({ "kind": "message", "text": "three" })) {
        let reader = Api::with_role(&world, "designer");
        let mut events = Events::open(&reader, Some(&id));
        heard.push(events.next());
        id = events.last_id;
    }
    let all = |pointer| Json::from_iter(heard.iter().filter_map(|event| event.pointer(pointer).cloned()));
    assert_eq!((all("/text"), all("/version")), (json!(["two", "three"]), json!([2, 3])));
    let logged = all("/line/text");
    let count = |text| logged.as_array().unwrap().iter().filter(|line| *line == text).count();
    assert_eq!(["one", "two", "three"].map(count), [0, 1, 1], "{logged}");
    assert_eq!(all("/detail"), json!([]));
}

#[test]
fn a_reader_is_told_of_a_gap_that_a_restart_has_left() {
    let world = parlour::start();
    let ada = Api::stranger(&world).sign_up("ada");
    ada.get("/api/me");
    let mut events = Events::open(&ada, None);
    events.until("version");
    assert_eq!(ada.raw("GET", "/api/events", &[("last-event-id", "1-x")], &[]).status, 422);
    world.replace("manager");
    let ada = Api::stranger(&world).holding(&json!({ "token": ada.token }));
    assert_eq!(Events::open(&ada, Some(&events.last_id)).next()["kind"], "gap");
}
