//! Passwords, tokens and names: who gets in.

use std::net::IpAddr;

use dee_admin_protocol::accounts::{AccountRole, Grant, Moderation};
use dee_admin_protocol::{AdminError, AdminErrorKind, AdminReply, RequestId, RulesRequest};
use dee_client_protocol::message::{Credential, GuestProof, Hello, ToClient};
use dee_cluster_protocol::message::{ClientOrigin, ToConceptual, ToGateway, ToManager};
use dee_model::ids::{ConnectionId, EntityId, NodeId, SessionId};
use dee_model::secret::Secret;
use dee_store::Store;

use crate::rig::{GUEST_TOKEN, Rig, assert_contains, game};

const PASSWORD: &str = "correct horse";

impl Rig {
    fn run_password_jobs(&mut self) {
        while let Some(job) = self.rules.take_password_job() {
            self.rules.password_done(self.now, job.run());
        }
        self.settle();
    }

    /// Asks as "mod".
    pub(crate) fn ask(&mut self, ask: RulesRequest) -> Result<AdminReply, AdminError> {
        let command = ask.by("mod");
        self.send(ToConceptual::Command(RequestId { caller: NodeId(9), number: 1 }, command));
        self.run_password_jobs();
        let mut answers = self.to_manager.extract_if(.., |message| matches!(message, ToManager::Answer(..)));
        let Some(ToManager::Answer(_, told)) = answers.next() else { panic!("no answer") };
        told
    }

    fn knock(&mut self, connection: u64, name: &str, credential: Credential) {
        let hello = Hello {
            name: name.to_owned(),
            session: SessionId(connection),
            resuming: false,
            locale: None,
            credential,
        };
        self.client(ToConceptual::Connect(ConnectionId(connection), hello, ClientOrigin::default()));
    }

    /// What has last become of a connection.
    pub(crate) fn verdict(&self, connection: u64) -> Option<Result<EntityId, String>> {
        self.to_gateway.iter().rev().find_map(|message| match message {
            ToGateway::Admit(to, avatar) if to.0 == connection => Some(Ok(*avatar)),
            ToGateway::Evict(to, why) if to.0 == connection => Some(Err(why.clone())),
            _ => None,
        })
    }

    /// Connects afresh, and quits if that works.
    pub(crate) fn visit(&mut self, name: &str, credential: Credential) -> Result<EntityId, String> {
        self.clear_sent();
        self.knock(99, name, credential);
        self.run_password_jobs();
        self.client(ToConceptual::Disconnect { connection: ConnectionId(99), quit: true });
        self.verdict(99).unwrap()
    }

    pub(crate) fn grant(&mut self, ask: RulesRequest) -> Result<Grant, AdminErrorKind> {
        match self.ask(ask) {
            Ok(AdminReply::Grant(grant)) => Ok(grant),
            other => Err(other.unwrap_err().kind),
        }
    }

    fn role_of(&mut self, grant: &Grant) -> Result<AccountRole, AdminErrorKind> {
        match self.ask(RulesRequest::Authenticate(grant.token.clone())) {
            Ok(AdminReply::Caller(caller)) => Ok(caller.role),
            other => Err(other.unwrap_err().kind),
        }
    }
}

/// A guest on the computer that [`Rig::join`] uses.
pub(crate) fn guest() -> Credential {
    Credential::guest(GUEST_TOKEN)
}

fn sign_up() -> Credential {
    sign_up_with(PASSWORD)
}

fn sign_up_with(password: &str) -> Credential {
    Credential::SignUp(password.to_owned(), GuestProof { token: Some(secret(GUEST_TOKEN)), pass: None })
}

fn password(text: &str) -> Credential {
    Credential::Password(text.to_owned())
}

fn secret(text: &str) -> Secret {
    Secret(text.to_owned())
}

#[test]
fn an_account_with_a_password_opens_only_to_that_or_to_its_token() {
    let mut rig = Rig::new("", "");
    assert_contains(&rig.visit("ada", sign_up_with("short")).unwrap_err(), "8 to 256 characters");
    let ada = rig.visit("ada", sign_up()).unwrap();
    let given =
        rig.take_client_messages(99).into_iter().find(|message| matches!(message, ToClient::Token(..)));
    let Some(ToClient::Token(token, expires)) = given else { panic!("no token") };
    rig.restart();

    assert_contains(&rig.visit("ada", guest()).unwrap_err(), "has a password");
    assert_contains(&rig.visit("ada", password("wrong horse")).unwrap_err(), "is wrong");
    assert_contains(&rig.visit("ada", sign_up_with("another one")).unwrap_err(), "is taken");
    assert_contains(&rig.visit("bob", Credential::Token(token.clone())).unwrap_err(), "is not for");
    assert_eq!(rig.visit("ADA", password(PASSWORD)), Ok(ada));
    assert_eq!(rig.visit("ada", Credential::Token(token.clone())), Ok(ada));

    let mut backup = Vec::new();
    rig.store.back_up(&mut backup).unwrap();
    let stored = String::from_utf8_lossy(&backup);
    assert!(stored.contains("$argon2id$") && !stored.contains(PASSWORD) && !stored.contains(&token[4..]));
    rig.now = expires;
    assert_contains(&rig.visit("ada", Credential::Token(token)).unwrap_err(), "has expired");
}

#[test]
fn a_name_that_looks_like_a_registered_one_cannot_be_taken() {
    let mut rig = Rig::new("", "");
    rig.visit("Zoë Li", sign_up()).unwrap();
    for alike in ["zoë li", "Zoe\u{308} Li", "Zоë Li", "Z0ë  L1", "Zoë\u{3000}Ll"] {
        assert_contains(&rig.visit(alike, guest()).unwrap_err(), "looks too like");
    }
    assert_contains(&rig.visit("zoë li", sign_up()).unwrap_err(), "is taken");
    assert!(rig.visit("Zoe Li", guest()).is_ok());
    assert_contains(&rig.visit("ZOE LI", guest()).unwrap_err(), "looks too like");
}

#[test]
fn a_guest_keeps_its_avatar_and_its_role_by_signing_up() {
    let mut rig = Rig::new("", "");
    let ada = rig.join(1, "ada");
    rig.eval("dee.account(dee.player('ada')):set_role('designer')");
    assert_eq!(rig.visit("ada", sign_up()), Ok(ada));
    assert_eq!(
        rig.eval("local a = dee.account(dee.player('ada')) return a.role, a.guest"),
        serde_json::json!(["designer", false])
    );

    rig.eval("dee.player('ada'):destroy()");
    assert_contains(&rig.visit("ada", guest()).unwrap_err(), "has a password");
}

#[test]
fn of_two_who_sign_up_at_once_one_gets_the_name_and_the_world_does_not_wait() {
    let mut rig = Rig::new("", "");
    rig.knock(1, "ada", sign_up());
    rig.knock(2, "ada", sign_up_with("another one"));
    rig.knock(3, "bob", sign_up());
    rig.client(ToConceptual::Disconnect { connection: ConnectionId(3), quit: false });
    rig.join(4, "cy");
    assert_eq!((rig.verdict(1), rig.verdict(2)), (None, None));
    rig.run_password_jobs();
    assert!(rig.verdict(1).unwrap().is_ok());
    assert_contains(&rig.verdict(2).unwrap().unwrap_err(), "is taken");
    assert_eq!((rig.verdict(3), rig.eval("#dee.players()")), (None, 2.into()));
}

#[test]
fn guesses_are_limited_by_account_and_by_address() {
    let mut rig = Rig::new("", "");
    let from = |address: &str| Some(address.parse::<IpAddr>().unwrap());
    let ada = rig.grant(RulesRequest::SignUp("ada".to_owned(), secret(PASSWORD), None, None)).unwrap();
    let guess = |n| RulesRequest::SignIn("Ada".to_owned(), secret("guess"), from(&format!("192.0.2.{n}")));
    let outcomes: Vec<_> = (0..9).map(|n| rig.grant(guess(n)).unwrap_err()).collect();
    assert_eq!(
        outcomes,
        [&[AdminErrorKind::Unauthenticated; 8][..], &[AdminErrorKind::RateLimited]].concat()
    );
    assert_contains(&rig.visit("ada", password(PASSWORD)).unwrap_err(), "try again in 30 seconds");
    assert!(rig.visit("ada", Credential::Token(ada.token.0)).is_ok());
    rig.advance(30.0);
    assert!(rig.visit("ada", password(PASSWORD)).is_ok());

    let spray =
        |n| RulesRequest::SignIn(format!("name{n}"), secret("guess"), from(&format!("2001:db8::{n}")));
    let outcomes: Vec<_> = (0..31).map(|n| rig.grant(spray(n)).unwrap_err()).collect();
    assert_eq!(
        outcomes,
        [&[AdminErrorKind::Unauthenticated; 30][..], &[AdminErrorKind::RateLimited]].concat()
    );
    assert!(rig.grant(RulesRequest::SignIn("ada".to_owned(), secret(PASSWORD), from("2001:db9::1"))).is_ok());
}

#[test]
fn where_there_are_no_guests_a_pass_or_a_named_token_gets_in() {
    let mut files = game("", "");
    files.insert("game.toml".to_owned(), "avatar = 'player'\nguests = false".to_owned());
    let mut rig = Rig::with(files, Store::in_memory().unwrap());
    assert_contains(&rig.visit("bot1", guest()).unwrap_err(), "has no guests");
    rig.visit("ada", sign_up()).unwrap();

    let pass = rig.grant(RulesRequest::MakePass).unwrap();
    assert!(rig.visit("bot1", Credential::Token(pass.token.0.clone())).is_ok());
    assert_contains(
        &rig.visit("ada", Credential::Token(pass.token.0.clone())).unwrap_err(),
        "has a password",
    );
    assert_eq!(rig.role_of(&pass), Err(AdminErrorKind::Unauthenticated));

    let make = || RulesRequest::MakeToken("ci".to_owned(), AccountRole::Designer, None);
    let (first, second) = (rig.grant(make()).unwrap(), rig.grant(make()).unwrap());
    rig.restart();
    assert_eq!(
        (rig.role_of(&first), rig.role_of(&second)),
        (Err(AdminErrorKind::Unauthenticated), Ok(AccountRole::Designer))
    );
    assert!(rig.visit("ci", Credential::Token(second.token.0.clone())).is_ok());
    rig.ask(RulesRequest::RevokeToken("ci".to_owned())).unwrap();
    assert_eq!(rig.role_of(&second), Err(AdminErrorKind::Unauthenticated));
}

#[test]
fn a_sessions_token_follows_its_account() {
    let mut rig = Rig::new("", "");
    let ada = rig.grant(RulesRequest::SignUp("ada".to_owned(), secret(PASSWORD), None, None)).unwrap();
    let mut moderate = |moderation, role| {
        let refusal = rig.ask(RulesRequest::Moderate("ada".to_owned(), moderation, role)).err();
        (refusal.map(|refusal| refusal.kind), rig.role_of(&ada))
    };
    let (forbidden, ban) = (AdminErrorKind::Forbidden, || Moderation::Ban(None, String::new()));
    assert_eq!(
        moderate(Moderation::SetRole(AccountRole::Designer), AccountRole::Designer),
        (Some(forbidden), Ok(AccountRole::Player))
    );
    assert_eq!(
        moderate(Moderation::SetRole(AccountRole::Moderator), AccountRole::Operator),
        (None, Ok(AccountRole::Moderator))
    );
    assert_eq!(moderate(ban(), AccountRole::Moderator), (Some(forbidden), Ok(AccountRole::Moderator)));
    assert_eq!(moderate(Moderation::Mute(f64::NAN), AccountRole::Designer).0, Some(AdminErrorKind::Invalid));
    assert_eq!(moderate(ban(), AccountRole::Designer), (None, Err(forbidden)));
    assert_eq!(moderate(Moderation::Unban, AccountRole::Designer), (None, Ok(AccountRole::Moderator)));
    rig.ask(RulesRequest::SignOut(ada.token.clone())).unwrap();
    assert_eq!(rig.role_of(&ada), Err(AdminErrorKind::Unauthenticated));
}
