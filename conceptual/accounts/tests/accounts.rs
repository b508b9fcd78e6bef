//! Accounts on their own, with no rules, Lua or store.

use std::time::Duration;

use dee_accounts::{
    Access, AccountReader, AccountWriter, Accounts, Avatars, ModerationError, NameMask, ReportError, Row,
    SESSION_LIFETIME, SecretSource,
};
use dee_admin_protocol::accounts::{AccountRole, Moderation};
use dee_client_protocol::message::GuestProof;
use dee_model::ids::EntityId;
use dee_model::secret::Secret;
use dee_model::time::Time;

const ADA: EntityId = EntityId(1);

/// A world whose only avatar is Ada's.
#[derive(Default)]
struct OnlyAda;

impl Avatars for OnlyAda {
    fn avatar_of(&self, account: &str) -> Option<EntityId> {
        (account == "Ada").then_some(ADA)
    }

    fn account_of(&self, avatar: EntityId) -> Option<&str> {
        (avatar == ADA).then_some("Ada")
    }

    fn is_online(&self, avatar: EntityId) -> bool {
        avatar == ADA
    }
}

#[derive(Default)]
struct Fixture {
    accounts: Accounts,
    changes: Vec<Row>,
    now: Time,
}

impl Fixture {
    fn read(&self) -> AccountReader<'_, OnlyAda> {
        self.accounts.reader(&OnlyAda, self.now)
    }

    fn write(&mut self) -> AccountWriter<'_, OnlyAda, Vec<Row>> {
        self.accounts.writer(&OnlyAda, self.now, &mut self.changes)
    }
}

fn guest(letter: &str) -> GuestProof {
    GuestProof { token: Some(Secret(letter.repeat(32))), pass: None }
}

#[test]
fn a_guest_account_opens_only_to_its_first_token() {
    let mut fixture = Fixture::default();
    let access = fixture.read().guest_access("Bob", &guest("a")).unwrap();
    assert!(matches!(access, Access::FirstVisit(_)));
    fixture.write().claim("Bob", access);
    assert_eq!(fixture.read().guest_access("Bob", &guest("a")).unwrap(), Access::Proven);
    assert!(fixture.read().guest_access("Bob", &guest("b")).unwrap_err().detail.contains("is taken"));
    // The "о" is Cyrillic.
    assert!(fixture.read().guest_access("Bоb", &guest("b")).is_err());
}

#[test]
fn a_session_token_expires() {
    let mut fixture = Fixture::default();
    let grant = fixture.write().start_session(&mut SecretSource::new(b"seed"), "Ada");
    assert_eq!(fixture.read().authenticate(&grant.token).unwrap().name, "Ada");
    fixture.now += SESSION_LIFETIME;
    assert!(fixture.read().authenticate(&grant.token).is_err());
}

#[test]
fn putting_back_the_logged_rows_undoes_a_change() {
    let mut fixture = Fixture::default();
    fixture.write().moderate("mod", "Ada", Moderation::Mute(60.0)).unwrap();
    fixture.write().report("Bob", "Ada", "rude").unwrap();
    assert!(fixture.read().is_muted(ADA) && fixture.read().reported() == [ADA]);
    fixture.changes.drain(..).rev().for_each(|row| fixture.accounts.put(row));
    assert!(!fixture.read().is_muted(ADA) && fixture.read().reported().is_empty());
    assert!(!fixture.read().exists("Bob"));
}

#[test]
fn a_ban_ends_on_time_and_a_kick_is_taken_once() {
    let mut fixture = Fixture::default();
    fixture.write().moderate("mod", "Ada", Moderation::Ban(Some(60.0), "spam".into())).unwrap();
    assert_eq!(fixture.read().ban_message("Ada").unwrap(), "this account is banned for 60 seconds: spam");
    fixture.now += Duration::from_secs(60);
    fixture.write().moderate("mod", "Ada", Moderation::Kick("rest".into())).unwrap();
    assert_eq!(fixture.write().take_disconnect_reason("Ada").as_deref(), Some("rest"));
    assert_eq!(fixture.write().take_disconnect_reason("Ada"), None);
}

#[test]
fn what_is_refused_changes_nothing() {
    let mut fixture = Fixture::default();
    let error = fixture.write().moderate("mod", "Ada", Moderation::Mute(-1.0)).unwrap_err();
    assert_eq!(error.to_string(), "seconds must be a number from 0 to 1000000000, not -1");
    let promoted = fixture.write().moderate("mod", "Ada", Moderation::SetRole(AccountRole::Operator));
    assert_eq!(promoted, Err(ModerationError::UnclaimedGuest("Ada".into())));
    assert_eq!(fixture.write().report("Ada", "Ada", ""), Err(ReportError::OwnAccount));
    assert!(fixture.changes.is_empty());
}

#[test]
fn a_rejected_name_is_hidden_from_everyone_but_its_owner() {
    let mut fixture = Fixture::default();
    fixture.write().moderate("mod", "Ada", Moderation::ApproveName(false)).unwrap();
    let read_by = |reader| NameMask::new(fixture.read(), &[], reader).unwrap().text("Ada met Adam");
    assert_eq!(read_by(None), "Guest 1 met Adam");
    assert_eq!(read_by(Some(ADA)), "Ada met Adam");
}
