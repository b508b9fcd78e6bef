//! Calls to outside services, against mocks on loopback.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex, RwLock, mpsc};
use std::time::Duration;

use dee_model::service::ServiceOutcome::{Failed, Replied, Unreachable};
use dee_model::service::{
    MAX_SERVICE_BODY_BYTES, Service, ServiceAddress, ServiceCall, ServiceOutcome, ServiceRequest,
};
use dee_services::{Environment, Outcome, ServiceClient};
use dee_tests::{Api, MockReply, MockService, World, success, until};
use dee_transport::Identity;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64Mcg;
use serde_json::{Value as Json, json};

const SECRET: &str = "k3y/of+the=studio";

fn call(service: &str, path: &str) -> ServiceCall {
    ServiceCall {
        id: 0,
        service: Service {
            address: ServiceAddress::UrlEnv(service.to_owned()),
            headers_env: BTreeMap::from([("Authorization".to_owned(), "KEY".to_owned())]),
            timeout: Duration::from_secs(60),
            attempts: 1,
        },
        request: ServiceRequest {
            service: service.to_owned(),
            key: "key-1".to_owned(),
            method: "POST".to_owned(),
            path: path.to_owned(),
            json: Some(r#"{"score":7}"#.to_owned()),
        },
    }
}

/// A client for which each service's name is also the variable that holds its URL.
fn client(urls: &[(&str, &str)]) -> (ServiceClient, mpsc::Receiver<ServiceOutcome>) {
    let (done, outcomes) = mpsc::channel();
    let variables = urls.iter().map(|(name, url)| (name.to_string(), url.to_string()));
    let environment =
        Environment(variables.chain([("KEY".to_owned(), format!("Bearer {SECRET}\n"))]).collect());
    let deliver = move |outcome| {
        let Outcome::Service(_, outcome) = outcome else { panic!("no provider was asked") };
        _ = done.send(outcome);
    };
    (ServiceClient::new(environment, deliver), outcomes)
}

fn outcome_of(url: &str, call: ServiceCall) -> ServiceOutcome {
    let (client, outcomes) = client(&[("A", url)]);
    client.call_service(call);
    outcomes.recv().unwrap()
}

fn replied(status: u16, json: Option<Json>) -> ServiceOutcome {
    Replied { status, json, retry_after: None }
}

#[test]
fn a_call_carries_its_key_and_its_secret_and_an_echo_of_the_secret_is_hidden() {
    let mock = MockService::start(|request| {
        let sent = &request.headers["authorization"];
        let echo = json!({ "sent": sent, "errors": [format!("bad key {SECRET}!")], SECRET: 1, "path": request.path });
        MockReply::new(200, echo.to_string().replace('/', r"\/"))
    });
    let outcome = outcome_of(&format!("{}/hooks/0123456789abcdef?v=2", mock.url), call("A", "/top ten?n=1"));
    let request = &mock.requests()[0];
    assert_eq!((&*request.method, &*request.body), ("POST", r#"{"score":7}"#));
    assert_eq!(request.path, "/hooks/0123456789abcdef/top%20ten?v=2&n=1");
    assert_eq!(request.headers["authorization"], format!("Bearer {SECRET}"));
    assert_eq!(
        [&request.headers["idempotency-key"], &request.headers["content-type"]],
        ["key-1", "application/json"]
    );
    let path = "/hooks/[secret]/top%20ten?v=2&n=1";
    let hidden = json!({ "sent": "[secret]", "errors": ["bad key [secret]!"], "[secret]": 1, "path": path });
    assert_eq!(outcome, replied(200, Some(hidden)));
}

#[test]
fn neither_a_redirect_nor_a_path_leads_out_of_a_service() {
    let other = MockService::start(|_| MockReply::new(200, "{}"));
    let mock = MockService::start(|request| match request.path.split_once('?') {
        Some((path, to)) => {
            MockReply(path[path.len() - 3..].parse().unwrap(), format!("Location: {to}\r\n"), "".into())
        }
        None if request.path == "/v1/loop" => MockReply(307, "Location: loop\r\n".into(), "".into()),
        None => MockReply::new(200, json!([request.method, request.path, request.body])),
    });
    let ask = |path: &str| outcome_of(&format!("{}/v1", mock.url), call("A", path));
    for status in [301, 302, 307, 308] {
        assert_eq!(
            ask(&format!("/{status}?moved")),
            replied(200, Some(json!(["POST", "/v1/moved", r#"{"score":7}"#])))
        );
    }
    assert_eq!(ask("/303?result"), replied(200, Some(json!(["GET", "/v1/result", ""]))));
    for to in [&*format!("{}/v1/x", other.url), &other.url["http:".len()..], "/v2", "/v1x", "../admin"] {
        assert_eq!(ask(&format!("/307?{to}")), Failed("it redirects outside the service".into()), "{to}");
    }
    assert_eq!(ask("/loop"), Failed("it redirects more than 5 times".into()));
    for path in ["/../admin", "/%2e%2E/admin", r"\..\..\admin"] {
        assert_eq!(ask(path), Failed("the path leads outside the service".into()), "{path}");
    }
    for start in ["@", "//", "http://"] {
        let path = format!("{start}{}/", &other.url["http://".len()..]);
        assert!(matches!(outcome_of(&mock.url, call("A", &path)), Replied { .. }), "{path}");
    }
    assert!(other.requests().is_empty());
}

#[test]
fn a_bad_address_or_reply_fails_with_a_reason_that_has_no_secret() {
    let mock = MockService::start(|request| match &*request.path {
        "/full" => MockReply::new(200, json!("x".repeat(MAX_SERVICE_BODY_BYTES - 2))),
        "/over" => MockReply::new(200, json!("x".repeat(MAX_SERVICE_BODY_BYTES - 1))),
        "/down" => MockReply(503, "Retry-After: 7\r\n".into(), "x".repeat(2 * MAX_SERVICE_BODY_BYTES)),
        _ => MockReply::new(200, "<html>"),
    });
    let ask = |path| outcome_of(&mock.url, call("A", path));
    assert!(matches!(ask("/full"), Replied { json: Some(_), .. }));
    assert_eq!(ask("/over"), Failed("its reply is too large: the limit is 64 KiB".into()));
    assert_eq!(ask("/down"), Replied { status: 503, json: None, retry_after: Some(Duration::from_secs(7)) });
    assert_eq!(ask("/page"), replied(200, None));
    let mut bare = call("A", "/page");
    bare.request.json = None;
    assert_eq!(outcome_of(&mock.url, bare), replied(200, None));

    let unset = "the environment variable B is not set for the rules' process";
    assert_eq!(outcome_of(&mock.url, call("B", "")), Failed(unset.into()));
    let unsafe_url = "its URL must be https://, or http:// on loopback, with no user name or password";
    // The first is not a loopback address, though a connection to it would reach this same mock.
    for url in
        [mock.url.replace("127.0.0.1", "0.0.0.0"), mock.url.replace("//", "//ada:pw@"), "scores".into()]
    {
        assert_eq!(outcome_of(&url, call("A", "")), Failed(unsafe_url.into()), "{url}");
    }
}

#[test]
fn a_certificate_that_the_system_does_not_trust_is_refused() {
    let config = Identity::from_pem(&Identity::generate_pem().unwrap()).unwrap().server_tls(None).unwrap();
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("https://{}", listener.local_addr().unwrap());
    let server = std::thread::spawn(move || {
        let mut stream = listener.accept().unwrap().0;
        _ = rustls::ServerConnection::new(Arc::new(config)).unwrap().complete_io(&mut stream);
        stream
    });
    assert_eq!(
        outcome_of(&url, call("A", "")),
        Unreachable("its certificate is not trusted, or TLS failed".into())
    );
    server.join().unwrap();
}

#[test]
fn a_service_that_hangs_times_out_and_holds_up_no_other() {
    const CALLS: usize = 300;
    let gate = Arc::new(RwLock::new(()));
    let (closed, waiting) = (gate.write().unwrap(), gate.clone());
    let slow = MockService::start(move |_| {
        drop(waiting.read());
        MockReply::new(200, json!("slow"))
    });
    let quick = MockService::start(|_| MockReply::new(200, json!("quick")));
    let mut impatient = call("A", "");
    impatient.service.timeout = Duration::from_millis(50);
    assert_eq!(outcome_of(&slow.url, impatient), Unreachable("it timed out".into()));

    let (client, outcomes) = client(&[("SLOW", &slow.url), ("QUICK", &quick.url)]);
    (0..CALLS).for_each(|_| client.call_service(call("SLOW", "")));
    client.call_service(call("QUICK", ""));
    assert_eq!(outcomes.recv().unwrap(), replied(200, Some(json!("quick"))));
    assert!(slow.requests().len() <= 17, "the threads of one service are bounded");
    drop(closed);
    assert!(outcomes.iter().take(CALLS).all(|outcome| outcome == replied(200, Some(json!("slow")))));
}

const GAME: &str = r#"
title = "Post"
[services.scores]
url_env = "SCORES_URL"
headers_env = { Authorization = "SCORES_KEY" }
attempts = 20
"#;

const RULES: &str = r#"
local Board = dee.class("Board", { fields = { sent = { default = 0 }, answers = { default = {} } } })
function Board:post(count)
  for _ = 1, count do
    self.sent = self.sent + 1
    dee.request(self, "scores", { method = "POST", path = "/scores", json = { n = self.sent } }, "answered", self.sent)
  end
end
function Board:answered(reply, n)
  table.insert(self.answers, { n = n, ok = reply.ok, receipt = reply.json.receipt })
  dee.log(reply.json.key)
end
dee.entity("board", { conceptual = "Board" })
"#;

#[test]
fn under_kills_each_key_takes_effect_once_and_each_answer_runs_once() {
    const ROUNDS: usize = 5;
    const BATCH: usize = 12;
    // Each key with the request that it was first used for. Its place is its receipt.
    let ledger = Arc::new(Mutex::new(Vec::<(String, String)>::new()));
    let (effects, random) = (ledger.clone(), Mutex::new(Pcg64Mcg::seed_from_u64(1)));
    let mock = MockService::start(move |request| {
        let (entry, mut effects) =
            ((request.headers["idempotency-key"].clone(), request.body.clone()), effects.lock().unwrap());
        let known = effects.iter().position(|(key, _)| *key == entry.0);
        let receipt = known.unwrap_or(effects.len());
        effects.extend(known.is_none().then_some(entry));
        drop(effects);
        let (delay_ms, fails) =
            random.lock().map(|mut it| (it.random_range(0..300), it.random_bool(0.3))).unwrap();
        std::thread::sleep(Duration::from_millis(delay_ms));
        let reply = json!({ "receipt": receipt, "key": request.headers["authorization"] });
        MockReply::new(if fails && known.is_none() { 503 } else { 200 }, reply)
    });
    let proxy = MockService::start(|_| MockReply::new(502, ""));
    let files =
        [("game.toml", GAME), ("rules/board.lua", RULES), ("worlds/main.lua", "dee.place('board', 'board')")];
    let environment = [
        ("SCORES_URL", &*mock.url),
        ("SCORES_KEY", SECRET),
        ("ALL_PROXY", &*proxy.url),
        ("DEE_LOG", "info,ureq=trace"),
    ];
    let (mut world, mut random) =
        (World::start_with_environment(&files, &environment), Pcg64Mcg::seed_from_u64(2));

    assert!(
        !world
            .command(&["eval", "dee.find('board'):post(1) error('undone')"])
            .output()
            .unwrap()
            .status
            .success()
    );
    for _ in 0..ROUNDS {
        let enough = mock.requests().len() + random.random_range(0..BATCH);
        world.eval(&format!("dee.find('board'):post({BATCH})"));
        until("some have arrived", || (mock.requests().len() >= enough).then_some(()));
        world.replace("conceptual");
    }
    until("all are answered", || {
        (world.eval("#dee.find('board').answers").as_u64()? >= (ROUNDS * BATCH) as u64).then_some(())
    });
    world.replace("conceptual");

    let (answers, ledger) = (world.eval("dee.find('board').answers"), ledger.lock().unwrap().clone());
    let answers = answers.as_array().unwrap();
    assert_eq!([answers.len(), ledger.len()], [ROUNDS * BATCH; 2]);
    assert_eq!(BTreeSet::from_iter(answers.iter().map(|it| it["n"].as_u64())).len(), answers.len());
    for answer in answers {
        let (_, body) = &ledger[answer["receipt"].as_u64().unwrap() as usize];
        assert_eq!(
            (&answer["ok"], body.parse::<Json>().unwrap()),
            (&json!(true), json!({ "n": answer["n"] }))
        );
    }
    assert!(mock.requests().len() > ledger.len() && proxy.requests().is_empty());

    let console = Api::with_role(&world, "operator");
    let pages =
        ["/api/log", "/api/errors", "/api/files", "/api/nodes"].map(|path| console.get(path).to_string());
    let shown = pages.concat() + &success(&mut world.command(&["logs"])) + &world.supervisor.stderr();
    assert!(
        shown.contains("[secret]")
            && !shown.contains(SECRET)
            && !shown.contains(&mock.url["http://".len()..]),
        "{shown}"
    );
    world.supervisor.stop();
    assert_eq!(crate::accounts::files_with(&world, SECRET), [""; 0]);
}
