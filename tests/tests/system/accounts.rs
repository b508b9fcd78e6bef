//! Changing and resetting passwords, and exporting and erasing accounts. The console's tests try a real provider.

use std::fs;

use dee_connection::BrowserSignIn;
use dee_tests::{Api, World, failure, success, until};
use serde_json::{Value as Json, json};

use crate::parlour;

const NAME: &str = "zebedee";

/// The files of the data folder that hold a text.
pub(crate) fn files_with(world: &World, text: &str) -> Vec<String> {
    let files = fs::read_dir(world.data()).unwrap().map(|entry| entry.unwrap().path());
    let has_it = |bytes: Vec<u8>| String::from_utf8_lossy(&bytes).contains(text);
    files.filter(|path| fs::read(path).is_ok_and(has_it)).map(|path| path.display().to_string()).collect()
}

fn status(api: &Api, path: &str) -> u16 {
    api.raw("GET", path, &[], &[]).status
}

fn signs_in(api: &Api, password: &str) -> bool {
    api.send("POST", "/api/sessions", json!({ "name": NAME, "password": password })).status == 201
}

fn say(player: &Api, text: &str) {
    player.submit(&player.get("/api/me"), "say", json!({ "text": text })).ok();
}

#[test]
fn a_player_changes_a_password_with_the_old_one() {
    let world = parlour::start();
    let web = Api::on_web(&world);
    let player = web.sign_up(NAME);
    player.get("/api/me");
    let change = |old, new| {
        player.submit(
            &player.get("/api"),
            "change_password",
            json!({ "name": NAME, "password": old, "new_password": new }),
        )
    };
    assert_eq!(
        [change("wrong horse", "battery staple").status, change("correct horse", "short").status],
        [401, 422]
    );
    let renewed = web.holding(&change("correct horse", "battery staple").ok());
    assert_eq!(status(&player, "/api/me"), 401);
    until("it is put out", || {
        (world.eval(&format!("dee.account(dee.player('{NAME}')).online")) == false).then_some(())
    });
    until("it is back", || (status(&renewed, "/api/me") == 200).then_some(()));
    assert!(!signs_in(&web, "correct horse") && signs_in(&web, "battery staple"));
}

#[test]
fn a_reset_link_works_once_and_ends_the_old_sessions() {
    let world = parlour::start();
    let web = Api::on_web(&world);
    let player = web.sign_up(NAME);
    let make = || {
        let link = success(&mut world.command(&["account", "reset", NAME]));
        link.trim().strip_prefix(&format!("{}/#reset=", web.origin)).unwrap().to_owned()
    };
    let reset = |code: &str, password| {
        web.send("POST", "/api/password-resets", json!({ "code": code, "password": password }))
    };
    let (replaced, code) = (make(), make());
    assert_eq!(reset(&replaced, "battery staple").status, 401);
    assert_eq!(reset(player.token.as_ref().unwrap(), "battery staple").status, 401);
    assert_eq!(status(&web.holding(&json!({ "token": code })), "/api/me"), 401);
    assert_eq!(reset(&code, "short").status, 422);
    assert_eq!(files_with(&world, &code), [""; 0]);

    world.replace("conceptual");
    let grant =
        until("the gateway is back", || Some(reset(&code, "battery staple")).filter(|it| it.status != 503))
            .ok();
    assert_eq!([status(&web.holding(&grant), "/api/me"), status(&player, "/api/me")], [200, 401]);
    assert_eq!(reset(&code, "another staple").status, 401);
    assert!(!signs_in(&web, "correct horse") && signs_in(&web, "battery staple"));
    let audit = Api::with_role(&world, "operator").get("/api/audit").to_string();
    assert!(audit.contains("make a link that resets") && audit.contains("set a password with a reset link"));
    assert!(
        failure(&mut world.command(&["account", "reset", "nobody"])).contains("there is no account named")
    );
}

/// A player who holds the hat, has spoken, and has reported another and been reported.
fn player_with_a_past(world: &World) -> (Api, Api) {
    let web = Api::on_web(world);
    let (player, other) = (web.sign_up(NAME), web.sign_up("olga"));
    other.get("/api/me");
    // The audit log keeps this chunk, so it does not spell out what must be erased.
    say(&player, "I live at 12 Acacia Avenue");
    world.eval(&format!(
        "local a, b = dee.player('{NAME}'), dee.player('olga') dee.find('hat'):put_in(a)
         dee.account(a):report(b, 'hu' .. 'ms') dee.account(b):report(a, 'whis' .. 'tles')
         dee.account(b):log_chat('say', 'hello ' .. a.name .. '!') dee.account(a):mute(1)"
    ));
    (player, other)
}

#[test]
fn an_export_has_all_that_is_stored_and_a_players_own_keeps_others_secrets() {
    let world = parlour::start();
    let (player, _) = player_with_a_past(&world);
    let all: Json = success(&mut world.command(&["account", "export", NAME])).parse().unwrap();
    let own = player.get("/api/me/export");
    for export in [&all, &own] {
        assert_eq!((&export["account"]["name"], &export["has_password"]), (&json!(NAME), &json!(true)));
        assert_eq!(
            (&export["avatar"]["fields"]["coins"], &export["held"][0]["type"]),
            (&json!(5), &json!("top_hat"))
        );
        assert_eq!(export["chat"].as_array().unwrap().len(), 1);
        assert_eq!(export["chat"][0]["text"], "I live at 12 Acacia Avenue");
        assert_eq!(export["reports"][1]["text"], "whistles");
        assert!(!export.to_string().contains("argon2"));
    }
    assert_eq!([&all["avatar"]["fields"]["secret"], &all["reports"][0]["by"]], ["hidden", "olga"]);
    assert_eq!((&own["avatar"]["fields"]["secret"], &own["reports"][0]["by"]), (&Json::Null, &json!("")));
}

#[test]
fn an_erased_account_leaves_nothing_in_the_store_and_frees_its_name() {
    let world = parlour::start();
    let (player, other) = player_with_a_past(&world);
    let operator = Api::with_role(&world, "operator");
    let keyed = [("idempotency-key", "one")];
    let unmute = || {
        operator
            .raw("POST", &format!("/api/accounts/{NAME}/actions"), &keyed, br#"{"action":"unmute"}"#)
            .status
    };
    assert_eq!(unmute(), 200);
    player.raw("DELETE", "/api/me", &keyed, &[]).ok();
    player.get("/api/me");
    assert!(!files_with(&world, NAME).is_empty());

    success(&mut world.command(&["account", "erase", NAME]));
    for text in [NAME, "Acacia", "whistles", "hums"] {
        assert_eq!(files_with(&world, text), [""; 0], "{text}");
    }
    world.replace("conceptual");
    let web = Api::on_web(&world);
    until("the gateway is back", || (status(&other, "/api/me") == 200).then_some(()));
    assert_eq!(world.eval("{ dee.count('Hat'), dee.count('Guest') }"), json!([0, 1]));
    assert!(status(&player, "/api/me") == 401 && !signs_in(&web, "correct horse"));
    assert_eq!(operator.get("/api/chat")["items"][0]["text"], "hello (erased)!");
    let last = &operator.get("/api/audit")["items"][0];
    assert_eq!([&last["by"], &last["subject"], &last["text"]], ["tester", "(erased)", "erase the account"]);
    assert_eq!(unmute(), 200, "the key is still known");
    assert!(failure(&mut world.command(&["account", "erase", NAME])).contains("there is no account named"));

    let newcomer = web.sign_up(NAME);
    assert_eq!(newcomer.get("/api/me")["held"], json!([]));
    assert_eq!(newcomer.get("/api/me/export")["chat"], json!([]));
}

#[test]
fn a_player_erases_their_own_account_unless_it_has_a_role() {
    let world = parlour::start();
    let (player, other) = player_with_a_past(&world);
    let erase = |api: &Api, name: &str| {
        api.raw(
            "POST",
            "/api/me/erasure",
            &[("idempotency-key", name)],
            json!({ "name": name }).to_string().as_bytes(),
        )
        .status
    };
    world.eval("dee.account(dee.player('olga')):set_role('moderator')");
    assert_eq!([erase(&player, "olga"), erase(&other, "olga"), erase(&player, NAME)], [422, 409, 204]);
    assert_eq!(status(&player, "/api/me"), 401);
    assert_eq!(files_with(&world, NAME), [""; 0]);
}

#[test]
fn a_native_sign_in_takes_only_a_ticket_with_its_own_state() {
    assert!(BrowserSignIn::start("file:///tmp/", "studio").is_err());
    let sign_in = BrowserSignIn::start("http://127.0.0.1/", "studio").unwrap();
    let (state, port) = sign_in
        .url()
        .strip_prefix("http://127.0.0.1/sign-in/studio?state=")
        .unwrap()
        .split_once("&port=")
        .unwrap();
    let agent: ureq::Agent = ureq::Agent::config_builder().proxy(None).build().into();
    let visit = |query: String| agent.get(format!("http://127.0.0.1:{port}/?{query}")).call().is_ok();
    assert!(!visit("state=another&ticket=planted&name=mallory".into()) && !visit("ticket=planted".into()));
    assert!(sign_in.poll().is_none());
    assert!(visit(format!("state={state}&ticket=mine&name=Zo%C3%AB%20B")));
    let ticket = until("it has the ticket", || sign_in.poll()).unwrap();
    assert_eq!((&*ticket.ticket.0, &*ticket.name, ticket.is_new), ("mine", "Zoë B", false));
}
