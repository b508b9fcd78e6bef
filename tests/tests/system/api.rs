//! The HTTP API, as a script uses it.

use std::collections::BTreeSet;
use std::io::{BufRead, BufReader};

use dee_tests::{Api, World, success};
use serde_json::{Value as Json, json};

use crate::{parlour, shore};

const ROLES: [&str; 4] = ["player", "moderator", "designer", "operator"];

fn item<'a>(list: &'a Json, key: &str, value: &str) -> &'a Json {
    list["items"]
        .as_array()
        .unwrap()
        .iter()
        .find(|it| it[key] == value)
        .unwrap_or_else(|| panic!("no {value} in {list}"))
}

/// The lowest role for an operation, written here a second time so that a slip in a handler's own is caught.
fn role_for(method: &str, path: &str) -> Option<&'static str> {
    let under = |prefixes: &[&str]| prefixes.iter().any(|prefix| path.starts_with(&format!("/api/{prefix}")));
    Some(match (method, path) {
        ("GET", "/api") | ("POST", "/api/accounts" | "/api/sessions") => return None,
        ("POST", "/api/passwords" | "/api/password-resets" | "/api/provider-sessions" | "/api/links") => {
            return None;
        }
        ("GET", "/api/entities/{id}") | (_, "/api/entities/{id}/verbs/{verb}") => "player",
        _ if under(&["me", "events", "sessions"]) => "player",
        _ if under(&[
            "tokens",
            "audit",
            "backups",
            "zones/",
            "nodes/{name}/",
            "accounts/{name}/role",
            "accounts/{name}/pass",
            "accounts/{name}/export",
            "accounts/{name}/erasure",
        ]) =>
        {
            "operator"
        }
        _ if under(&["accounts", "reports", "chat", "script-owners"]) => "moderator",
        _ => "designer",
    })
}

#[test]
fn every_operation_lets_in_exactly_the_roles_that_it_should() {
    let world = parlour::start();
    let stranger = Api::stranger(&world);
    let description = stranger.get("/api/openapi.json");
    let mut operations = Vec::new();
    for (path, item) in description["paths"].as_object().unwrap() {
        operations
            .extend(item.as_object().unwrap().keys().map(|method| (method.to_uppercase(), path.as_str())));
    }
    // That one spends the token, so it comes last.
    operations.sort_by_key(|(_, path)| *path == "/api/sessions/current");
    assert!(operations.len() > 50);
    let callers = ROLES.map(|role| (Some(role), Api::with_role(&world, role)));
    let rank = |role: Option<&str>| role.and_then(|role| ROLES.iter().position(|it| *it == role));
    for (role, caller) in [(None, stranger.clone())].iter().chain(&callers) {
        for (method, path) in &operations {
            let filled =
                Vec::from_iter(path.split('/').map(|it| if it.starts_with('{') { "999999" } else { it }))
                    .join("/");
            let status = caller
                .open(method, &filled, &[], if method == "GET" { b"" } else { b"{}" })
                .status()
                .as_u16();
            let refusal = (rank(*role) < rank(role_for(method, path))).then_some(if role.is_none() {
                401
            } else {
                403
            });
            assert_eq!(
                Some(status).filter(|it| [401, 403].contains(it) || *it >= 500),
                refusal,
                "{role:?}: {method} {path}"
            );
        }
    }
    for (method, path) in
        [("GET", "/api/nothing"), ("GET", "/api/"), ("GET", "/api/sessions"), ("POST", "/api")]
    {
        let reply = stranger.raw(method, path, &[], &[]);
        assert_eq!(
            (reply.status, reply.headers["content-type"].to_str().unwrap()),
            (401, "application/problem+json"),
            "{path}"
        );
    }
}

#[test]
fn every_link_from_the_root_leads_somewhere_for_every_role() {
    fn links(json: &Json, found: &mut Vec<String>) {
        found.extend(
            json["links"]
                .as_object()
                .into_iter()
                .flatten()
                .map(|(_, href)| href.as_str().unwrap().to_owned()),
        );
        json.as_array().into_iter().flatten().for_each(|inner| links(inner, found));
        json.as_object().into_iter().flatten().for_each(|(_, inner)| links(inner, found));
    }
    let world = parlour::start();
    for (role, least) in ROLES.into_iter().zip([7, 10, 40, 40]) {
        let (api, mut seen, mut waiting) =
            (Api::with_role(&world, role), BTreeSet::new(), vec!["/api".to_owned()]);
        while let Some(href) = waiting.pop() {
            if !["/api/events", "/api/openapi.json"].contains(&&*href) && seen.insert(href.clone()) {
                links(&api.get(&href), &mut waiting);
            }
        }
        assert!(seen.len() >= least, "{role}: {seen:?}");
    }
}

#[test]
fn a_player_over_http_meets_the_same_checks_as_any_other() {
    let world = parlour::start();
    let ada = Api::stranger(&world).sign_up("ada");
    let around = ada.follow(&ada.get("/api"), "entities");
    let stall = ada.follow(item(&around, "type", "stall"), "self");
    let buy = format!("/api/entities/{}/verbs/buy", stall["id"]);
    assert!(stall["detail"].is_null() && stall["refused"]["buy"].is_string(), "{stall}");
    assert_eq!(ada.send("POST", &buy, json!({})).status, 409, "it is behind a wall");
    let far = world.json(&["inspect", "far_stall"])["id"].clone();
    assert_eq!(ada.raw("GET", &format!("/api/entities/{far}"), &[], &[]).status, 404);

    ada.submit(&stall, "walk", json!({})).ok();
    let me = ada.submit(&ada.follow(&stall, "self"), "buy", json!({ "count": 2 })).ok();
    assert_eq!(me["avatar"]["fields"], json!({ "coins": 1 }));
    assert_eq!(ada.send("POST", &buy, json!({})).json["detail"], "You cannot afford that.");
    assert!(
        ada.send("POST", &buy, json!({ "count": -1 })).json["detail"].as_str().unwrap().contains("count")
    );
}

#[test]
fn a_script_that_only_follows_links_signs_up_and_buys_in_the_demo() {
    let world = World::of_game("keep");
    let ada = Api::stranger(&world).sign_up("ada");
    let root = ada.get("/api");
    let coins = ada.follow(&root, "me")["avatar"]["fields"]["coins"].as_i64().unwrap();
    let pedlar = ada.follow(item(&ada.follow(&root, "entities"), "type", "pedlar"), "self");
    ada.submit(&pedlar, "walk", json!({})).ok();
    let me = ada.submit(&ada.follow(&pedlar, "self"), "browse", json!({})).ok();
    let me = ada.submit(&me["panel"]["rows"][0], "Buy", json!({})).ok();
    assert!(me["avatar"]["fields"]["coins"].as_i64().unwrap() < coins, "{me}");
    assert_eq!(world.eval("dee.player('ada'):count_of('potion')"), 1);
}

#[test]
fn a_repeated_idempotency_key_does_not_repeat_an_action() {
    let world = parlour::start();
    let designer = Api::with_role(&world, "designer");
    let spawn =
        |key, body: &str| designer.raw("POST", "/api/entities", &[("idempotency-key", key)], body.as_bytes());
    let cat = r#"{ "type": "cat", "place": { "at": [9, 1, 9] } }"#;
    let ids = std::thread::scope(|scope| {
        [(); 4].map(|()| scope.spawn(|| spawn("a", cat).ok()["id"].clone())).map(|it| it.join().unwrap())
    });
    assert!(ids.iter().all(|id| *id == ids[0]));
    assert_eq!(spawn("a", r#"{ "type": "stall" }"#).status, 422);
    assert_ne!(spawn("b", cat).ok()["id"], ids[0]);
    assert_eq!(world.eval("#dee.all('cat')"), 3);
}

#[test]
fn a_list_is_paged_and_its_next_link_keeps_the_search() {
    let world = parlour::start();
    world.eval("for i = 1, 24 do dee.spawn('cat', { at = { i, 1, 20 } }) end");
    let designer = Api::with_role(&world, "designer");
    let first = designer.get("/api/entities?is=Cat&limit=10");
    let pages = std::iter::successors(Some(first), |page| {
        page["links"]["next"].is_string().then(|| designer.follow(page, "next"))
    });
    assert_eq!(Vec::from_iter(pages.map(|page| page["items"].as_array().unwrap().len())), [10, 10, 5]);
}

#[test]
fn oversized_nested_foreign_and_too_frequent_requests_are_refused() {
    let world = parlour::start();
    let (stranger, designer) = (Api::stranger(&world), Api::with_role(&world, "designer"));
    let nested = format!(r#"{{ "mood": {}{} }}"#, "[".repeat(5000), "]".repeat(5000));
    let reply = designer.raw("PATCH", "/api/entities/1/fields", &[], nested.as_bytes());
    assert!(
        reply.status == 400 && reply.json["detail"].as_str().unwrap().contains("recursion"),
        "{}",
        reply.json
    );
    assert_eq!(
        designer.send("POST", "/api/evaluations", json!({ "lua": " ".repeat((2 << 20) + 1) })).status,
        413
    );
    assert_eq!(
        designer
            .raw("POST", "/api/evaluations", &[("origin", "http://other.example")], br#"{"lua":"1"}"#)
            .status,
        403
    );
    assert_eq!(
        designer.raw("POST", "/api/evaluations", &[("origin", &designer.origin)], br#"{"lua":"1"}"#).status,
        200
    );
    let policy = stranger.raw("GET", "/console", &[], &[]).headers["content-security-policy"].clone();
    assert!(policy.to_str().unwrap().contains("frame-ancestors 'none'"));
    assert!((0..100_000).any(|_| stranger.raw("GET", "/api/nodes", &[], &[]).status == 429));
}

#[test]
fn chat_that_looks_like_a_formula_is_text_in_the_export() {
    let world = parlour::start();
    let player = Api::stranger(&world).sign_up("-A1-B1");
    player.submit(&player.get("/api/me"), "say", json!({ "text": "=SUM(\"A1\")" })).ok();
    let sheet =
        String::from_utf8(Api::with_role(&world, "moderator").raw("GET", "/api/chat.csv", &[], &[]).bytes)
            .unwrap();
    assert!(sheet.ends_with(",\"'-A1-B1\",\"say\",\"'=SUM(\"\"A1\"\")\"\n"), "{sheet}");
}

#[test]
fn privileged_actions_are_audited_and_a_revoked_token_stops_even_a_stream() {
    let world = parlour::start();
    let link = world.supervisor.stdout();
    let token = link.split_once("/console#token=").unwrap().1.lines().next().unwrap();
    let (owner, designer) =
        (Api::stranger(&world).holding(&json!({ "token": token })), Api::with_role(&world, "designer"));
    let stream = BufReader::new(designer.open("GET", "/api/events", &[], &[]).into_body().into_reader());
    let mut events = stream
        .lines()
        .filter_map(|line| serde_json::from_str::<Json>(line.unwrap().strip_prefix("data: ")?).ok());
    assert_eq!(events.next().unwrap(), json!({ "kind": "version", "version": 1 }));

    designer.submit(&designer.get("/api/classes/Stall"), "price", json!({ "value": 3 })).ok();
    assert!(events.any(|event| event["version"] == 2));
    owner.submit(&owner.get("/api/zones")["items"][0], "move", json!({ "node": "dynamic-2" })).ok();
    success(&mut world.command(&["token", "revoke", "designer"]));
    assert_eq!(events.last().unwrap()["kind"], "end");
    assert_eq!(designer.raw("GET", "/api/classes", &[], &[]).status, 401);

    let audit = owner.get("/api/audit");
    assert!(item(&audit, "by", "designer").to_string().contains("price"), "{audit}");
    assert!(item(&audit, "by", "owner")["text"].as_str().unwrap().contains("dynamic-2"), "{audit}");
}

#[test]
fn a_backup_from_the_api_restores() {
    let world = parlour::start();
    let (file, copy) = (world.data().join("backup"), world.data().join("copy"));
    std::fs::write(&file, Api::with_role(&world, "operator").raw("POST", "/api/backups", &[], &[]).bytes)
        .unwrap();
    let said = success(dee_tests::dee(&["restore"]).arg(&file).arg("--data").arg(&copy));
    assert!(said.starts_with("Restored"), "{said}");
}

#[test]
fn a_player_over_http_flies_shoots_and_drives_by_following_forms() {
    let world = shore::start();
    let ada = Api::stranger(&world).sign_up("ada");
    let number = |json: &Json| json.as_f64().unwrap_or_else(|| panic!("{json} is no number"));
    let me = ada.get("/api/me");
    let situation = &me["situation"];
    assert_eq!([&situation["land"]["height"], &situation["hour"]].map(|it| number(it).round()), [2.0, 14.0]);
    assert_eq!((&situation["weather"]["rain"], &situation["ride"]), (&json!(0.2), &Json::Null));

    let me = ada.submit(&me, "hold_soar", json!({})).ok();
    let me = ada.submit(&me, "move", json!({ "direction": [0, 1, 0], "seconds": 0.8 })).ok();
    assert!(number(&me["avatar"]["position"][1]) > 4.0, "{me}");
    ada.submit(&me, "aim", json!({ "at": [500, 5, 0] })).ok();
    ada.submit(&me, "press_shoot", json!({})).ok();
    let me = ada.submit(&me, "release_soar", json!({})).ok();
    ada.submit(&me, "shoot", json!({})).ok();
    assert_eq!(
        world.eval("local ada = dee.player('ada') return ada.held > 0.05 and ada.eastward > 0.9"),
        true
    );
    ada.submit(&me, "shoot", json!({ "aim": [-2, 0, 0] })).ok();
    assert_eq!(number(&world.eval("dee.player('ada').eastward")), -1.0);

    for (method, path, body, status) in [
        ("POST", "steering", json!({ "throttle": 1 }), 409),
        ("POST", "steering", json!({ "throttle": 2 }), 422),
        ("POST", "moves", json!({ "seconds": 31 }), 422),
        ("PUT", "modes/burrow", json!({}), 409),
    ] {
        assert_eq!(ada.send(method, &format!("/api/me/{path}"), body).status, status, "{path}");
    }

    let cart = ada.follow(item(&ada.get("/api/me/surroundings"), "type", "cart"), "self");
    ada.submit(&cart, "walk", json!({})).ok();
    ada.submit(&ada.follow(&cart, "self"), "board", json!({})).ok();
    let me = dee_tests::until("she steers", || {
        Some(ada.get("/api/me")).filter(|me| me["situation"]["ride"]["steers"] == true)
    });
    assert_eq!(ada.follow(&me, "carrier")["id"], cart["id"]);
    let me = ada.submit(&me, "steer", json!({ "throttle": 1, "seconds": 1.5 })).ok();
    assert!(number(&me["avatar"]["position"][0]) < -6.0, "{me}");
    ada.submit(&me, "walk", json!({ "to": [-25, 2, 15] })).ok();
    let [x, _, z] = shore::position(&world, "cart");
    assert!((x + 25.0).hypot(z - 15.0) < 6.0, "{x}, {z}");
}
