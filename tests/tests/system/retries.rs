//! The API and the probes while processes die or stall, and what a retry then gets.

use std::fs;

use dee_tests::{Api, Postgres, Reply, World, until};
use serde_json::{Value as Json, json};

use crate::{parlour, yard};

/// Sends a request on a new connection, since the last may have been to a process that has died.
fn keyed(api: &Api, key: &str, (method, path): (&str, &str), body: &Json) -> Reply {
    api.reconnected().raw(method, path, &[("idempotency-key", key)], body.to_string().as_bytes())
}

fn stored_bytes(world: &World) -> String {
    let files = fs::read_dir(world.data()).unwrap().filter_map(|entry| fs::read(entry.unwrap().path()).ok());
    String::from_utf8_lossy(&files.collect::<Vec<_>>().concat()).into_owned()
}

#[test]
fn a_repeated_key_does_not_grant_twice_after_any_process_restarts() {
    let world = parlour::start();
    let (operator, web) = (Api::with_role(&world, "operator"), Api::on_web(&world));
    let ada = web.sign_up("ada");
    let stall = world.json(&["inspect", "stall"])["id"].clone();
    let (buy, home) = (format!("/api/entities/{stall}/verbs/buy"), json!({ "to": [3, 1, 3] }));
    ada.get("/api/me");
    let requests = [
        (&ada, ("POST", "/api/me/walks"), json!({ "to": stall })),
        (&ada, ("POST", &*buy), json!({})),
        (&web, ("POST", "/api/accounts"), json!({ "name": "bea", "password": "a long password" })),
        (
            &operator,
            ("POST", "/api/evaluations"),
            json!({ "lua": "local it = dee.player('ada') it.coins = it.coins + 100" }),
        ),
        (&operator, ("POST", "/api/entities"), json!({ "type": "cat", "place": { "at": [9, 1, 9] } })),
        (&operator, ("PUT", "/api/classes/Stall/fields/price/default"), json!({ "value": 1 })),
        (&operator, ("POST", "/api/versions/1/rollback"), json!({})),
        (&operator, ("POST", "/api/tokens"), json!({ "name": "script", "role": "designer" })),
        (&operator, ("PUT", "/api/zones/main:0:0/node"), json!({ "node": "dynamic-2" })),
        (&operator, ("DELETE", "/api/entities/999999"), json!({})),
    ];
    let send_all = || {
        let replies = requests.iter().enumerate().map(|(key, (api, to, body))| {
            until("it is served", || {
                Some(keyed(api, &key.to_string(), *to, body)).filter(|it| it.status != 503)
            })
        });
        Vec::from_iter(replies.map(|reply| (reply.status, reply.json)))
    };
    let first = send_all();
    let statuses = Vec::from_iter(first.iter().map(|reply| reply.0));
    assert_eq!(statuses, [200, 200, 201, 200, 201, 200, 200, 201, 204, 404], "{first:?}");
    ada.send("POST", "/api/me/walks", home).ok();
    let audit = operator.get("/api/audit");

    for node in ["manager", "conceptual", "gateway-1"] {
        world.replace(node);
        assert_eq!(send_all(), first, "after {node}");
    }
    assert_eq!(world.eval("dee.player('ada').coins, #dee.all('cat')"), json!([103, 2]));
    assert_eq!(operator.reconnected().get("/api/audit"), audit);
    assert!(ada.reconnected().get("/api/me")["avatar"]["position"][2].as_f64().unwrap() > 2.0);

    assert_eq!(keyed(&ada, "1", ("POST", &buy), &json!({ "count": 2 })).status, 422);
    assert_eq!(keyed(&operator, "3", ("DELETE", "/api/me"), &json!({})).status, 422);
    let stored = stored_bytes(&world);
    assert!(stored.contains("\"avatar\""), "the replies are not where this looks");
    for secret in
        [first[2].1["token"].as_str().unwrap(), first[7].1["token"].as_str().unwrap(), "a long password"]
    {
        assert!(!stored.contains(secret), "{secret}");
    }
}

/// Runs `meanwhile` while the rules cannot commit.
fn with_hung_store(database: &Postgres, meanwhile: impl FnOnce()) {
    database.sql("CREATE TABLE released ()");
    let hold = "DO $$ BEGIN LOCK TABLE dee.log;
        WHILE NOT EXISTS (SELECT FROM released) AND clock_timestamp() < now() + '100 s' LOOP
            PERFORM pg_sleep(0.05);
        END LOOP; END $$";
    let held =
        "SELECT count(*) FROM pg_locks WHERE relation = 'dee.log'::regclass AND mode = 'AccessExclusiveLock'";
    std::thread::scope(|scope| {
        scope.spawn(|| database.sql(hold));
        until("the table is locked", || (database.sql(&format!("{held} AND granted")) == "1").then_some(()));
        meanwhile();
        database.sql("INSERT INTO released DEFAULT VALUES");
    });
}

#[test]
fn stalled_rules_make_the_manager_unready_and_requests_fail_in_time() {
    let database = Postgres::start();
    let world = yard::start(&["--store", &database.url()]);
    let (designer, web) = (Api::with_role(&world, "designer"), Api::on_web(&world));
    let readiness = |api: &Api| api.raw("GET", "/readyz", &[], &[]).status;
    let chime = json!({ "lua": "local it = dee.find('clock') it.chimes = it.chimes + 1 return it.chimes" });
    let send = || keyed(&designer, "chime", ("POST", "/api/evaluations"), &chime);
    with_hung_store(&database, || {
        until("the manager is unready", || (readiness(&designer) == 503).then_some(()));
        assert_eq!(readiness(&web), 200);
        assert_eq!(send().status, 503);
    });
    until("the manager is ready", || (readiness(&designer) == 200).then_some(()));
    assert_eq!([send(), send()].map(|reply| reply.ok()["value"].clone()), [4, 4]);
}

#[test]
fn while_the_database_is_away_a_gateway_stays_ready_and_a_sign_out_fails_honestly() {
    let mut database = Postgres::start();
    let world = yard::start(&["--store", &database.url()]);
    let ada = Api::on_web(&world).sign_up("ada");
    let sign_out = || keyed(&ada, "out", ("DELETE", "/api/sessions/current"), &json!({})).status;
    database.stop();
    until("the rules have gone", || (ada.raw("GET", "/api", &[], &[]).status == 503).then_some(()));
    assert_eq!((ada.raw("GET", "/readyz", &[], &[]).status, sign_out()), (200, 503));

    database.start_again();
    until("the token still works", || (ada.raw("GET", "/api", &[], &[]).status == 200).then_some(()));
    assert_eq!([sign_out(), sign_out(), ada.raw("GET", "/api/me", &[], &[]).status], [204, 204, 401]);
}

#[test]
fn a_token_that_has_signed_out_never_works_again() {
    let world = parlour::start();
    let (named, operator) = (Api::with_role(&world, "designer"), Api::with_role(&world, "operator"));
    let banned = Api::stranger(&world).sign_up("ada");
    let moderate = |action| operator.send("POST", "/api/accounts/ada/actions", action).ok();
    moderate(json!({ "action": "ban", "reason": "for now" }));
    for api in [&named, &banned] {
        assert_eq!(api.raw("DELETE", "/api/sessions/current", &[], &[]).status, 204);
    }
    moderate(json!({ "action": "unban" }));
    assert_eq!([named, banned].map(|api| api.raw("GET", "/api/me", &[], &[]).status), [401, 401]);
}
