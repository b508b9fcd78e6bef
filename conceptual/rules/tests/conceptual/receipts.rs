//! Idempotency keys, as the rules keep them.

use dee_admin_protocol::accounts::AccountRole;
use dee_admin_protocol::idempotency::{HttpReply, Progress};
use dee_admin_protocol::{AdminErrorKind, AdminReply, KeyedRequest, KeyedStep, RequestId, RulesRequest};
use dee_cluster_protocol::message::ToConceptual;
use dee_model::idempotency::IdempotencyKey;
use dee_model::ids::NodeId;
use dee_model::node::Role;
use dee_model::secret::Secret;
use serde_json::json;

use crate::rig::{MANAGER, NEAR, Rig};

const RULES: &str = r#"
local Cake = dee.class("Cake", { fields = { slices = { default = 0 } } })
Cake:verb("eat", { range = "any", run = function(self, actor)
  actor.coins = actor.coins + 1
  self:destroy()
end })
dee.entity("cake", { conceptual = "Cake" })"#;
const SLICE: &str = "local cake = dee.find('cake') cake.slices = cake.slices + 1 return cake.slices";

fn bakery() -> Rig {
    Rig::new(RULES, r#"dee.place("cake", "cake", {})"#)
}

fn token(rig: &mut Rig, name: &str) -> Secret {
    let made = rig.ask(RulesRequest::MakeToken(name.to_owned(), AccountRole::Operator, None));
    let Ok(AdminReply::Grant(grant)) = made else { panic!("{made:?}") };
    grant.token
}

fn key(name: &str) -> IdempotencyKey {
    IdempotencyKey::new(name.as_bytes(), b"a request")
}

fn keyed(token: &Secret, key: IdempotencyKey, step: KeyedStep) -> RulesRequest {
    RulesRequest::Keyed(Box::new(KeyedRequest { token: token.clone(), key, step }))
}

fn run(command: RulesRequest) -> KeyedStep {
    KeyedStep::Run(0, Box::new(command))
}

fn progress(rig: &mut Rig, token: &Secret, name: &str, step: KeyedStep) -> Progress {
    match rig.command(keyed(token, key(name), step)) {
        Ok(AdminReply::Progress(progress)) => progress,
        other => panic!("{other:?}"),
    }
}

fn reply(status: u16, bytes: usize) -> HttpReply {
    HttpReply { status, body: vec![b' '; bytes].into() }
}

fn is_kept(rig: &mut Rig, token: &Secret, name: &str) -> bool {
    matches!(progress(rig, token, name, KeyedStep::Recall), Progress::Replied(_))
}

#[test]
fn a_key_is_stored_with_its_effect_or_lost_with_it() {
    let mut rig = bakery();
    let ci = token(&mut rig, "ci");
    let slice = |key| keyed(&ci, key, run(RulesRequest::Eval(SLICE.to_owned())));
    rig.deliver(
        MANAGER,
        ToConceptual::Command(RequestId { caller: NodeId(9), number: 1 }, slice(key("a")).by("ci")),
    );
    for _ in 0..3 {
        rig.restart();
        assert!(
            matches!(rig.command(slice(key("a"))), Ok(AdminReply::Value(it)) if it.to_json() == json!(1))
        );
    }
    let other = rig.request(slice(IdempotencyKey::new(b"a", b"another request")).by("ci"));
    assert!(matches!(other, Err(it) if it.kind == AdminErrorKind::Invalid));
    assert_eq!(rig.eval("dee.find('cake').slices"), 1);

    let theirs = keyed(&token(&mut rig, "other"), key("a"), run(RulesRequest::Eval(SLICE.to_owned())));
    rig.command(theirs).unwrap();
    assert_eq!(rig.eval("dee.find('cake').slices"), 2, "each caller has keys of its own");
}

#[test]
fn a_verb_with_a_key_runs_once_over_sessions_and_restarts() {
    let mut rig = bakery();
    rig.join(9, "ada");
    let (ada, cake) = (token(&mut rig, "ada"), rig.id("cake"));
    for session in 1..=3 {
        rig.join(session, "ada");
        let mut act = rig.next_act(cake, "eat", &[]);
        act.args.push(key("eat").to_argument());
        assert_eq!(rig.act_from(session, act, NEAR), Ok(()));
        rig.restart();
    }
    assert_eq!(rig.eval("dee.player('ada').coins"), 101);
    // An attempt that found the cake gone does not know that its own key ate it.
    let eaten = Progress::Unfinished { verb: Some(Ok(())) };
    assert_eq!(progress(&mut rig, &ada, "eat", KeyedStep::Finish(1, reply(404, 0))), eaten);
    for bytes in [1, 2] {
        let first = progress(&mut rig, &ada, "eat", KeyedStep::Finish(1, reply(200, bytes)));
        assert_eq!(first, Progress::Replied(reply(200, 1)));
    }
}

#[test]
fn a_token_in_an_answer_is_repeated_but_not_stored_in_the_clear() {
    let mut rig = bakery();
    let ci = token(&mut rig, "ci");
    let make = |rig: &mut Rig, token: &Secret| {
        let ask = RulesRequest::MakeToken("new".to_owned(), AccountRole::Player, None);
        match rig.command(keyed(token, key("a"), run(ask))) {
            Ok(AdminReply::Grant(grant)) => Some(grant.token.0),
            _ => None,
        }
    };
    let made = make(&mut rig, &ci).unwrap();
    rig.restart();
    assert_eq!(make(&mut rig, &ci).as_ref(), Some(&made));
    let replaced = token(&mut rig, "ci");
    assert_eq!(make(&mut rig, &replaced), None);
    assert!(rig.ask(RulesRequest::Authenticate(Secret(made))).is_ok(), "it was made again");
}

#[test]
fn keys_are_bounded_and_heavy_users_cannot_push_out_a_light_ones() {
    let mut rig = bakery();
    let light = token(&mut rig, "light");
    progress(&mut rig, &light, "old", KeyedStep::Finish(0, reply(204, 0)));
    let heavy = Vec::from_iter(('a'..='j').map(|letter| token(&mut rig, &format!("heavy {letter}"))));
    for (token, number) in heavy.iter().flat_map(|token| (0..300).map(move |number| (token, number))) {
        progress(&mut rig, token, &number.to_string(), KeyedStep::Finish(0, reply(200, 16 << 10)));
    }
    rig.restart();
    let kept =
        heavy.iter().map(|token| (0..300).filter(|it| is_kept(&mut rig, token, &it.to_string())).count());
    let kept = Vec::from_iter(kept);
    assert!(
        kept.iter().sum::<usize>() * (16 << 10) <= 32 << 20 && kept.iter().all(|it| *it > 190),
        "{kept:?}"
    );
    assert!(is_kept(&mut rig, &heavy[0], "299") && is_kept(&mut rig, &light, "old"));

    rig.advance(8.0 * 86_400.0);
    progress(&mut rig, &light, "new", KeyedStep::Finish(0, reply(204, 0)));
    assert!(!is_kept(&mut rig, &light, "old") && is_kept(&mut rig, &light, "new"));
}

#[test]
fn a_gateway_cannot_give_an_operators_command_under_a_key() {
    let token = Secret("a token".to_owned());
    let may_ask = |command| {
        let call = RequestId { caller: NodeId(9), number: 1 };
        dee_cluster_protocol::permissions::may_send(
            Role::Gateway,
            &ToConceptual::Command(call, keyed(&token, key("a"), run(command)).by("")).into(),
        )
    };
    let eval = || RulesRequest::Eval(SLICE.to_owned());
    assert!(may_ask(RulesRequest::SignOut(token.clone())));
    assert!(!may_ask(eval()) && !may_ask(keyed(&token, key("b"), run(eval()))));
    assert!(!may_ask(RulesRequest::MakePass));
}
