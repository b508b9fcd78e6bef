//! Joining, quitting, resuming and taking over.

use dee_client_protocol::message::{Credential, Hello};
use dee_cluster_protocol::message::{ClientOrigin, ToConceptual, ToGateway};
use dee_cluster_protocol::record::Action;
use dee_model::ids::{ConnectionId, SessionId};
use dee_store::Store;
use serde_json::json;

use crate::rig::{GUEST_TOKEN, NEAR, Rig, assert_contains, game};

const HERO: &str = r#"
local Hero = dee.class("Hero", { extends = "Player" })
function Hero:on_join() table.insert(self.notes, "join") end
function Hero:on_quit() table.insert(self.notes, "quit") end
Hero:verb("buy", { range = "self", run = function(self) self.coins = self.coins - 10 end })
dee.entity("hero", { extends = "player", conceptual = "Hero" })
"#;

fn heroes() -> Rig {
    let mut files = game(HERO, "");
    files.insert("game.toml".into(), "avatar = \"hero\"".into());
    Rig::with(files, Store::in_memory().unwrap())
}

fn evictions(rig: &Rig) -> Vec<(u64, &str)> {
    let evictions = rig.to_gateway.iter().filter_map(|message| match message {
        ToGateway::Evict(connection, reason) => Some((connection.0, reason.as_str())),
        _ => None,
    });
    evictions.collect()
}

fn leave(rig: &mut Rig, connection: u64, quit: bool) {
    rig.client(ToConceptual::Disconnect { connection: ConnectionId(connection), quit });
}

#[test]
fn a_lost_connection_quits_only_after_the_grace_period() {
    let mut rig = heroes();
    let ada = rig.join(1, "ada");
    leave(&mut rig, 1, false);
    rig.advance(14.0);
    rig.connect(2, "ada", 1, true);
    rig.advance(14.0);
    assert_eq!(rig.eval("dee.player('ada').notes"), json!(["join"]));
    leave(&mut rig, 2, false);
    rig.advance(15.0);
    assert_eq!(
        (rig.eval("dee.player('ada').notes"), rig.rules.stored_body(ada)),
        (json!(["join", "quit"]), None)
    );
}

#[test]
fn a_restart_resumes_those_who_come_back_and_quits_the_rest() {
    let mut rig = heroes();
    rig.join(1, "ada");
    rig.join(2, "bob");
    rig.restart();
    rig.connect(1, "ada", 1, true);
    rig.advance(20.0);
    assert_eq!(
        rig.eval("dee.player('ada').notes, dee.player('bob').notes"),
        json!([["join"], ["join", "quit"]])
    );
}

#[test]
fn a_resent_purchase_is_charged_once_even_after_a_restart_and_a_quit() {
    let mut rig = heroes();
    let ada = rig.join(1, "ada");
    let buy = rig.next_act(ada, "buy", &[]);
    rig.act_from(1, buy.clone(), NEAR).unwrap();
    rig.restart();
    rig.advance(60.0);
    rig.connect(2, "ada", 1, true);
    assert_eq!((rig.act_from(2, buy, NEAR), rig.eval("dee.player('ada').coins")), (Ok(()), json!(90)));
}

#[test]
fn a_second_login_takes_over_and_the_first_cannot_resume() {
    let mut rig = heroes();
    let ada = rig.join(1, "ada");
    assert_eq!(rig.join(2, "ada"), ada);
    let late = rig.next_act(ada, "buy", &[]);
    rig.client(ToConceptual::Act(ConnectionId(1), late, NEAR));
    leave(&mut rig, 1, true);
    rig.connect(3, "ada", 1, true);
    assert_eq!(evictions(&rig).iter().map(|it| it.0).collect::<Vec<_>>(), [1, 3]);
    assert_eq!(rig.eval("dee.player('ada').notes, dee.player('ada').coins"), json!([["join"], 100]));
}

#[test]
fn notices_are_kept_until_heard_and_only_so_many() {
    let mut rig = heroes();
    rig.join(1, "ada");
    rig.eval("dee.player('ada'):tell('one') dee.player('ada'):tell('two')");
    rig.client(ToConceptual::AckNotices(ConnectionId(1), 1));
    leave(&mut rig, 1, true);
    rig.restart();
    rig.join(2, "ada");
    assert_eq!(rig.told(), ["two"]);
    rig.eval("for i = 1, 3000 do dee.player('ada'):tell(i) end");
    rig.clear_sent();
    rig.join(3, "ada");
    assert_eq!((rig.told().len(), rig.told().pop()), (1024, Some("3000")));
}

#[test]
fn a_quick_return_loads_the_avatar_again_once_it_is_released() {
    let mut rig = heroes();
    let ada = rig.join(1, "ada");
    let mut record = rig.own(ada);
    leave(&mut rig, 1, true);
    rig.join(2, "ada");
    rig.eval("dee.player('ada').body:locate()");
    assert_eq!(
        rig.requests(ada).iter().map(|it| &it.action).collect::<Vec<_>>(),
        [&Action::Withdraw, &Action::Locate]
    );
    rig.clear_sent();
    record.applied = 1;
    rig.save_body(&record, true);
    assert_eq!(rig.loads(ada)[0].epoch, record.epoch.handed_off());
    assert_eq!(rig.requests(ada).iter().map(|it| it.number).collect::<Vec<_>>(), [2]);
}

#[test]
fn an_avatar_that_has_quit_is_not_loaded() {
    let mut rig = heroes();
    let ada = rig.join(1, "ada");
    leave(&mut rig, 1, true);
    rig.open(crate::rig::HOME);
    assert_eq!(rig.loads(ada), []);
}

#[test]
fn a_client_that_cannot_have_an_avatar_is_told_why() {
    let mut rig = heroes();
    rig.connect(1, " ", 1, false);
    rig.join(2, "ada");
    rig.eval("dee.player('ada'):destroy()");
    rig.save("game.toml", "").unwrap();
    rig.connect(3, "ada", 3, false);
    assert_eq!(evictions(&rig).len(), 3);
    for ((_, reason), expected) in evictions(&rig).into_iter().zip(["a name", "destroyed", "names no avatar"])
    {
        assert_contains(reason, expected);
    }
}

#[test]
fn a_gateway_cannot_open_an_account_by_saying_that_it_was_admitted() {
    let mut rig = heroes();
    let ada = rig.join(1, "ada");
    rig.restart();
    let mut claim = |connection, session| {
        let (name, credential) = ("ada".to_owned(), Credential::default());
        let hello = Hello { name, session: SessionId(session), resuming: false, locale: None, credential };
        rig.client(ToConceptual::Connect(
            ConnectionId(connection),
            hello,
            ClientOrigin { admitted: true, ..ClientOrigin::default() },
        ));
        rig.verdict(connection).unwrap()
    };
    assert!(claim(2, 2).is_err());
    assert_eq!(claim(3, 1), Ok(ada));
}

#[test]
fn only_a_session_that_is_in_the_world_may_jump_the_queue() {
    let mut rig = heroes();
    rig.join(1, "ada");
    leave(&mut rig, 1, false);
    let may_jump = |rig: &mut Rig, connection, name: &str, session| {
        let (name, session, credential) =
            (name.to_owned(), SessionId(session), Credential::guest(GUEST_TOKEN));
        let hello = Hello { name, session, resuming: true, locale: None, credential };
        let origin = ClientOrigin { jumped_queue: true, ..ClientOrigin::default() };
        rig.client(ToConceptual::Connect(ConnectionId(connection), hello, origin));
        let is_sent_back =
            |message: &ToGateway| matches!(message, ToGateway::NotResuming(id) if id.0 == connection);
        assert_eq!(rig.to_gateway.iter().any(is_sent_back), rig.verdict(connection).is_none());
        rig.verdict(connection).is_some_and(|verdict| verdict.is_ok())
    };
    assert!(!may_jump(&mut rig, 2, "bob", 2) && !may_jump(&mut rig, 3, "ada", 3));
    assert!(may_jump(&mut rig, 4, "ada", 1));
    leave(&mut rig, 4, true);
    assert!(!may_jump(&mut rig, 5, "ada", 1));
}
