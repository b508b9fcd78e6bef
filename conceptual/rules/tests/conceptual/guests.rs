//! Whose an account is while it has no password, and which names can be had.

use dee_admin_protocol::accounts::{AccountRole, Moderation};
use dee_admin_protocol::{AdminErrorKind, RulesRequest};
use dee_client_protocol::message::{Credential, GuestProof, Hello};
use dee_cluster_protocol::message::{ClientOrigin, ToConceptual};
use dee_model::ids::{ConnectionId, EntityId, SessionId};
use dee_model::secret::Secret;
use dee_store::Store;
use serde_json::json;

use crate::rig::{Rig, assert_contains, game};

const PASSWORD: &str = "correct horse";

/// What the computer with this one-letter name shows.
fn proof(computer: &str, pass: Option<&Secret>) -> GuestProof {
    GuestProof { token: Some(Secret(computer.repeat(64))), pass: pass.cloned() }
}

fn from(computer: &str) -> Credential {
    Credential::Guest(proof(computer, None))
}

fn sign_up(proof: GuestProof) -> Credential {
    Credential::SignUp(PASSWORD.to_owned(), proof)
}

impl Rig {
    fn named_token(&mut self, name: &str) -> Secret {
        self.grant(RulesRequest::MakeToken(name.to_owned(), AccountRole::Player, None)).unwrap().token
    }

    fn moderate(&mut self, name: &str, moderation: Moderation) -> Result<(), String> {
        let told = self.ask(RulesRequest::Moderate(name.to_owned(), moderation, AccountRole::Operator));
        told.map(drop).map_err(|refusal| refusal.detail)
    }

    fn visit_from(&mut self, address: &str, name: &str, credential: Credential) -> Result<EntityId, String> {
        let hello =
            Hello { name: name.to_owned(), session: SessionId(9), resuming: false, locale: None, credential };
        let origin = ClientOrigin { address: Some(address.parse().unwrap()), ..ClientOrigin::default() };
        self.client(ToConceptual::Connect(ConnectionId(9), hello, origin));
        self.client(ToConceptual::Disconnect { connection: ConnectionId(9), quit: true });
        self.verdict(9).unwrap()
    }
}

#[test]
fn a_stranger_cannot_take_a_guests_avatar_or_give_it_a_password() {
    let mut rig = Rig::new("", "");
    let ada = rig.visit("ada", from("a")).unwrap();
    rig.restart();
    for stranger in
        [from("b"), sign_up(proof("b", None)), sign_up(GuestProof::default()), Credential::default()]
    {
        assert_contains(&rig.visit("ada", stranger).unwrap_err(), "is taken");
    }
    let over_http = |token| RulesRequest::SignUp("ada".to_owned(), Secret(PASSWORD.to_owned()), None, token);
    assert_eq!(rig.grant(over_http(None)), Err(AdminErrorKind::Conflict));

    rig.advance(400.0 * 86_400.0);
    assert_eq!(rig.visit("ada", from("a")), Ok(ada));
    let mut backup = Vec::new();
    rig.store.back_up(&mut backup).unwrap();
    assert!(!String::from_utf8_lossy(&backup).contains(&"a".repeat(64)));

    rig.grant(over_http(proof("a", None).token)).unwrap();
    assert_eq!(rig.visit("ada", Credential::Password(PASSWORD.to_owned())), Ok(ada));
    assert_contains(&rig.visit("ada", from("a")).unwrap_err(), "has a password");
    assert_contains(&rig.visit("bob", Credential::guest("short")).unwrap_err(), "too short");
}

#[test]
fn a_pass_opens_any_guest_and_changes_no_owner() {
    let mut rig = Rig::new("", "");
    let (ada, pass) = (rig.visit("ada", from("a")), rig.grant(RulesRequest::MakePass).unwrap().token);
    let operator = || Credential::Guest(proof("o", Some(&pass)));
    assert_eq!(rig.visit("ada", operator()), ada);
    assert_eq!(rig.visit("ada", from("a")), ada);
    assert!(rig.visit("ada", from("o")).is_err());

    let own = rig.visit("own", operator()).unwrap();
    assert_eq!(rig.visit("own", from("o")), Ok(own));
    rig.visit("bot1", Credential::Token(pass.0.clone())).unwrap();
    for name in ["own", "bot1"] {
        assert_contains(&rig.visit(name, from("b")).unwrap_err(), "is taken");
        assert_eq!(rig.moderate(name, Moderation::SetRole(AccountRole::Moderator)), Ok(()));
    }
}

#[test]
fn a_forgotten_password_hands_the_account_to_nobody_but_the_holder_of_a_token() {
    let mut rig = Rig::new("", "");
    let ada = rig.visit("ada", sign_up(proof("a", None)));
    rig.moderate("ada", Moderation::ForgetPassword).unwrap();
    for stranger in [from("a"), from("b"), sign_up(proof("b", None))] {
        assert_contains(&rig.visit("ada", stranger).unwrap_err(), "is taken");
    }
    let (token, another) = (rig.named_token("ada"), rig.named_token("bob"));
    assert!(rig.visit("ada", Credential::Guest(proof("c", Some(&another)))).is_err());
    assert_eq!(rig.visit("ada", Credential::Guest(proof("c", Some(&token)))), ada);
    rig.ask(RulesRequest::RevokeToken("ada".to_owned())).unwrap();
    assert_eq!(rig.visit("ada", sign_up(proof("c", None))), ada);
}

#[test]
fn a_named_token_reserves_its_account_even_after_it_is_revoked() {
    let mut rig = Rig::new("", "");
    let token = rig.named_token("balancer");
    for (name, stranger) in
        [("balancer", from("b")), ("Ba1ancer", from("b")), ("balancer", sign_up(proof("b", None)))]
    {
        assert_contains(&rig.visit(name, stranger).unwrap_err(), "is taken");
    }
    rig.visit("balancer", Credential::Token(token.0)).unwrap();
    rig.ask(RulesRequest::RevokeToken("balancer".to_owned())).unwrap();
    assert_contains(&rig.visit("balancer", from("b")).unwrap_err(), "is taken");
}

#[test]
fn nobody_can_pass_for_a_name_in_the_audit_log_or_be_unreachable() {
    let mut rig = Rig::new("", "");
    for name in ["owner", "0wner", "оwner", "command line", "Command_Line", "start-up", "rules", "Guest 12"]
    {
        assert_contains(&rig.visit(name, from("a")).unwrap_err(), "is reserved");
        assert_contains(&rig.visit(name, sign_up(proof("a", None))).unwrap_err(), "is reserved");
    }
    for name in [".", "..", "\u{3164}", "ada\u{202e}nimda"] {
        assert_contains(&rig.visit(name, from("a")).unwrap_err(), "a name ");
        assert_eq!(
            rig.grant(RulesRequest::MakeToken(name.to_owned(), AccountRole::Player, None)),
            Err(AdminErrorKind::Invalid)
        );
    }
    assert!(rig.visit("guest1", from("a")).is_ok() && rig.visit("Shop owner", from("a")).is_ok());
}

#[test]
fn guests_do_not_skip_the_limit_on_attempts() {
    let mut rig = Rig::new("", "");
    for n in 0..30 {
        rig.visit_from("192.0.2.1", &format!("p{n}"), from("a")).unwrap();
        assert_contains(&rig.visit_from("192.0.2.2", "p0", from("b")).unwrap_err(), "is taken");
    }
    assert_contains(&rig.visit_from("192.0.2.1", "p30", from("a")).unwrap_err(), "too many attempts");
    assert_contains(&rig.visit_from("192.0.2.2", "p0", from("b")).unwrap_err(), "too many attempts");
    assert!(rig.visit_from("192.0.2.2", "p0", from("a")).is_ok());
    rig.advance(4.0);
    assert!(rig.visit_from("192.0.2.1", "p30", from("a")).is_ok());
}

#[test]
fn a_guest_whom_the_game_turns_away_does_not_keep_the_name() {
    let mut files = game("", "");
    let rules =
        "dee.class('Picky', { extends = 'Player' }).on_spawn = function() dee.refuse('We are shut.') end
                 dee.entity('picky', { extends = 'player', conceptual = 'Picky' })";
    files.extend([("rules/picky.lua".into(), rules.into()), ("game.toml".into(), "avatar = 'picky'".into())]);
    let mut rig = Rig::with(files, Store::in_memory().unwrap());
    assert_eq!(rig.visit("ada", from("a")), Err("We are shut.".to_owned()));
    rig.save("game.toml", "avatar = 'player'").unwrap();
    assert!(rig.visit("ada", from("b")).is_ok());
}

/// A world from before guests had tokens. Its guests are "ada", a designer, and "Bob", "bob", "..", "[clan] cy", "dee"
/// and one with a right-to-left override. "command line" has a password.
fn older_world() -> Rig {
    let backup = include_bytes!("fixtures/guests-without-tokens.backup");
    Rig::with(game("", ""), Store::from_backup(&backup[..]).unwrap())
}

#[test]
fn a_stored_guest_goes_to_its_next_visitor_without_its_role() {
    let mut rig = older_world();
    let (role, moderator) =
        ("dee.account(dee.player('ada')).role", || Moderation::SetRole(AccountRole::Moderator));
    let (stored, pass) = (rig.eval("dee.player('ada').id"), rig.grant(RulesRequest::MakePass).unwrap().token);
    rig.visit("ada", Credential::Guest(proof("o", Some(&pass)))).unwrap();
    assert_eq!(rig.eval(role), json!("designer"));
    assert_contains(&rig.moderate("ada", moderator()).unwrap_err(), "no token yet");

    assert_eq!(json!(rig.visit("ada", from("a")).unwrap().0), stored);
    assert_contains(&rig.visit("ada", from("b")).unwrap_err(), "is taken");
    assert_eq!(rig.eval(role), json!("player"));
    assert_eq!(rig.moderate("ada", moderator()), Ok(()));

    rig.named_token("dee");
    assert_eq!(rig.moderate("dee", moderator()), Ok(()));
    rig.ask(RulesRequest::RevokeToken("dee".to_owned())).unwrap();
    assert_contains(&rig.visit("dee", from("b")).unwrap_err(), "is taken");
}

#[test]
fn stored_names_that_are_now_refused_or_alike_still_open_and_can_be_judged() {
    let mut rig = older_world();
    for (name, computer) in
        [("Bob", "a"), ("bob", "b"), ("..", "c"), ("ada\u{202e}nimda", "d"), ("[clan] cy", "e")]
    {
        let avatar = rig.visit(name, from(computer)).unwrap();
        assert_eq!(rig.visit(name, sign_up(proof(computer, None))), Ok(avatar));
        assert_eq!(rig.visit(name, Credential::Password(PASSWORD.to_owned())), Ok(avatar));
        assert_eq!(rig.moderate(&format!(" {name}"), Moderation::Ban(None, String::new())), Ok(()));
        assert_contains(&rig.visit(name, Credential::Password(PASSWORD.to_owned())).unwrap_err(), "banned");
    }
    assert!(rig.visit("command line", Credential::Password(PASSWORD.to_owned())).is_ok());
}
