//! Requests to outside services, with the test in the place of the threads that make them.

use std::collections::BTreeSet;
use std::time::Duration;

use dee_model::service::{ServiceCall, ServiceOutcome};
use dee_store::RowKind;
use serde_json::json;

use crate::rig::{Rig, assert_contains};

const SETTINGS: &str = r#"
[services.scores]
url = "https://scores.example.com/v1"
attempts = 3
[services.other]
url = "https://other.example.com"
"#;
const RULES: &str = r#"
local Board = dee.class("Board", { fields = { answers = { default = {} } } })
function Board:post(path) dee.request(self, "scores", { path = path, json = { n = 1 } }, "answered", 7) end
function Board:answered(answer, extra)
  if answer.status == 402 then dee.refuse("Pay first.") end
  answer.extra = extra
  table.insert(self.answers, answer)
end
Board:verb("send", { range = "any", run = function(self) self:post("/a") end })
dee.entity("board", { conceptual = "Board" })
"#;
const POST: &str = "dee.find('board'):post('/a')";
const ANSWERS: &str = "dee.find('board').answers";

fn rig() -> Rig {
    Rig::with_settings(SETTINGS, RULES, "dee.place('board', 'board', {})")
}

#[track_caller]
fn only_call(rig: &mut Rig) -> ServiceCall {
    let [call] = rig.rules.take_service_calls().try_into().unwrap();
    call
}

fn status(status: u16) -> ServiceOutcome {
    ServiceOutcome::Replied { status, json: None, retry_after: None }
}

fn answer(rig: &mut Rig, call: &ServiceCall, outcome: ServiceOutcome) {
    rig.rules.service_answered(rig.now, call.id, outcome);
    rig.settle();
}

#[test]
fn a_request_is_sent_once_durable_and_answered_once_across_restarts() {
    let mut rig = rig();
    rig.refuses(&format!("{POST} error('no')"), "no");
    rig.deliver_eval(POST);
    assert_eq!(rig.rules.take_service_calls(), []);
    rig.settle();
    let first = only_call(&mut rig);
    assert_eq!((&*first.request.method, first.request.json.as_deref()), ("POST", Some("{\"n\":1}")));

    // The answer is handled, but the rules die before that is stored.
    rig.rules.service_answered(rig.now, first.id, status(200));
    rig.deliver_eval("1");
    rig.start_alone();
    assert_eq!(rig.rules.take_service_calls(), [], "it may not have fenced out the last process");
    rig.restart();
    let again = only_call(&mut rig);
    assert_eq!(again.request, first.request);
    let json = Some(json!({ "who": { "id": 1 }, "text": dee_model::text::translatable("Hi"), "none": null }));
    answer(&mut rig, &again, ServiceOutcome::Replied { status: 201, json, retry_after: None });
    answer(&mut rig, &again, status(200));
    rig.restart();
    assert_eq!(rig.rules.take_service_calls(), []);
    let expected =
        json!([{ "ok": true, "status": 201, "extra": 7, "json": { "who": { "id": 1 }, "text": "Hi" } }]);
    assert_eq!(rig.eval(ANSWERS), expected);
    assert_eq!(rig.eval(&format!("type({ANSWERS}[1].json.who)")), "table");
    rig.eval(POST);
    assert_ne!(only_call(&mut rig).request.key, first.request.key);
}

#[test]
fn attempts_back_off_and_end() {
    let mut rig = rig();
    rig.eval(POST);
    let slow_down =
        ServiceOutcome::Replied { status: 429, json: None, retry_after: Some(Duration::from_secs(30)) };
    let mut call = only_call(&mut rig);
    for (outcome, least_s, most_s) in
        [(ServiceOutcome::Unreachable("down".into()), 0.7, 1.0), (slow_down, 29.0, 30.0)]
    {
        answer(&mut rig, &call, outcome);
        rig.advance(least_s);
        assert_eq!(rig.rules.take_service_calls(), []);
        rig.advance(most_s - least_s);
        let next = only_call(&mut rig);
        assert_eq!(next.request.key, call.request.key);
        call = next;
    }
    answer(&mut rig, &call, status(503));
    let failed = json!([{ "ok": false, "status": 503, "reason": "the service answered 503", "extra": 7 }]);
    assert_eq!((rig.eval(ANSWERS), rig.rows_of(RowKind::ServiceRequest)), (failed, 0));
}

#[test]
fn a_refusal_of_the_answer_reaches_the_player() {
    let mut rig = rig();
    let (_, board) = (rig.join(1, "ada"), rig.id("board"));
    rig.act(1, board, "send", &[]).unwrap();
    let call = only_call(&mut rig);
    answer(&mut rig, &call, status(402));
    assert_eq!(rig.told(), ["Pay first."]);
    assert_eq!(rig.rows_of(RowKind::ServiceRequest), 0);
}

#[test]
fn a_waiting_request_follows_reloads_and_outlives_its_entity() {
    let mut rig = rig();
    rig.eval(POST);
    let renamed = RULES.replace("answered", "heard");
    assert_contains(&rig.save("rules/game.lua", &renamed).unwrap_err(), "a waiting request");
    let declared = renamed.replace("{ fields", "{ renamed = { answered = 'heard' }, fields");
    rig.save("rules/game.lua", &declared).unwrap();
    let call = only_call(&mut rig);
    answer(&mut rig, &call, status(200));

    rig.eval("local b = dee.spawn('board') b:post('/gone') b:destroy()");
    let call = only_call(&mut rig);
    answer(&mut rig, &call, status(200));

    rig.eval(POST);
    rig.save("game.toml", "avatar = \"player\"").unwrap();
    assert_eq!(rig.rules.take_service_calls(), []);
    rig.settle();
    let outcomes = rig.eval(&format!("local a = {ANSWERS} return {{ #a, a[1].ok, a[2].reason }}"));
    assert_eq!(outcomes, json!([2, true, "the game no longer has the service \"scores\""]));
    assert_eq!(rig.rules.take_errors(), [""; 0]);
}

#[test]
fn a_slow_service_is_bounded_and_holds_up_no_other() {
    let mut rig = rig();
    (0..10).for_each(|_| _ = rig.eval(&format!("for _ = 1, 1000 do {POST} end")));
    rig.refuses(POST, "at the limit of 10000 waiting requests");
    let calls = rig.rules.take_service_calls();
    assert_eq!(BTreeSet::from_iter(calls.iter().map(|call| &call.request.key)).len(), 8);
    rig.eval("dee.request(dee.find('board'), 'other', {})");
    assert_eq!(only_call(&mut rig).request.method, "GET");
    answer(&mut rig, &calls[3], status(200));
    assert_eq!(only_call(&mut rig).request.service, "scores");
}

#[test]
fn a_path_stays_under_its_service() {
    let mut rig = rig();
    for path in [
        "@example.org",
        ".example.org/",
        "//example.org",
        "/../x",
        "/a/%2E%2e/b",
        "/a\\..",
        "/..;/x",
        "/a/..?q",
    ] {
        rig.refuses(&format!("dee.find('board'):post([[{path}]])"), "a request's path must");
    }
    rig.eval("dee.find('board'):post('/zoë b#\\r\\n/..x?up=../..')");
    assert_eq!(only_call(&mut rig).request.path, "/zo%C3%AB%20b%23%0D%0A/..x?up=../..");
    rig.refuses("dee.request(dee.find('board'), 'score', {})", "did you mean \"scores\"?");
    rig.refuses("dee.request(dee.find('board'), 'scores', { method = 'CONNECT' })", "no method");
    rig.refuses("dee.request(dee.find('board'), 'scores', { json = ('x'):rep(70000) })", "over the limit");
}
