//! Accounts and their sessions. Connections live in gateways; a session lives in the store, and outlasts them.

use std::collections::{BTreeMap, VecDeque};

use dee_client_protocol::message::{Hello, Notice, Reply};
use dee_cluster_protocol::message::ToGateway;
use dee_model::ids::{ConnectionId, EntityId, NodeId, SessionId, WorldId};
use dee_model::limits::QUIT_GRACE;
use dee_model::time::Time;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::Conceptual;
use crate::limits::MAX_UNHEARD_NOTICES;
use crate::runtime::{self, Birth, Failure};
use crate::schedule::Deadlines;
use crate::state::Shown;
use crate::transaction::Handler;
use dee_store::{Kind, RowKey};

const TAKEN_OVER: &str = "this account has been signed in from somewhere else";

/// A client's connection, and the gateway that holds it.
pub(crate) type Link = (NodeId, ConnectionId);

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Account {
    session: SessionId,
    /// Whether `on_join` has been called since `on_quit` last was.
    joined: bool,
    /// The latest replies of the session. The last is to the highest verb number that it has run.
    pub(super) replies: VecDeque<Reply>,
    last_notice: u64,
    /// Only a store of format 1 has any here. They move to their ledger as it is read.
    pub(crate) cooldowns: BTreeMap<(EntityId, String), Time>,
    #[serde(skip)]
    pub(super) link: Option<Link>,
}

/// Accounts go by their avatars' ids.
#[derive(Default)]
pub(crate) struct Sessions {
    pub(super) accounts: FxHashMap<EntityId, Account>,
    pub(super) links: BTreeMap<Link, EntityId>,
    notices: BTreeMap<(EntityId, u64), Notice>,
    /// When each avatar that is in the world with no connection quits.
    graces: Deadlines,
}

impl Sessions {
    pub(crate) fn account(&self, avatar: EntityId) -> Option<&Account> {
        self.accounts.get(&avatar)
    }

    pub(crate) fn notice(&self, avatar: EntityId, number: u64) -> Option<&Notice> {
        self.notices.get(&(avatar, number))
    }

    /// Adds an account from the store. A player who was in the world has the grace period to come back.
    pub(crate) fn restore_account(&mut self, avatar: EntityId, account: Account, now: Time) {
        if account.joined {
            self.graces.insert(avatar, now + QUIT_GRACE);
        }
        self.accounts.insert(avatar, account);
    }

    pub(crate) fn restore_notice(&mut self, avatar: EntityId, number: u64, notice: Notice) {
        self.notices.insert((avatar, number), notice);
    }

    pub(crate) fn next_deadline(&self) -> Option<Time> {
        self.graces.earliest()
    }

    fn unlink(&mut self, avatar: EntityId) -> Option<Link> {
        self.accounts.get_mut(&avatar)?.link.take().inspect(|link| _ = self.links.remove(link))
    }
}

impl Conceptual {
    /// Gives an account to a connection that has proved its right to it.
    pub(crate) fn admit(&mut self, link: Link, hello: &Hello) -> Result<EntityId, String> {
        let known = self.state.borrow().player(&hello.name);
        if self.sessions.links.get(&link).is_some_and(|avatar| Some(*avatar) != known) {
            return Err("this connection is signed in already".to_owned());
        }
        let avatar = known.map_or_else(|| self.make_avatar(&hello.name), Ok)?;
        let gone = || "the rules destroyed the avatar as it joined".to_owned();
        let account = self.sessions.accounts.get_mut(&avatar).ok_or_else(gone)?;
        let same_session = account.session == hello.session;
        if !same_session {
            if hello.resuming && known.is_some() {
                return Err(TAKEN_OVER.to_owned());
            }
            (account.session, account.replies) = (hello.session, VecDeque::new());
            self.queues.forget(avatar);
            self.journal.mark(RowKey::of(Kind::Account, avatar));
        }
        if let Some(old) = self.sessions.unlink(avatar).filter(|old| *old != link) {
            if same_session {
                self.journal.reply(old.0, ToGateway::Supersede(old.1));
            } else {
                self.evict(old, TAKEN_OVER);
            }
        }
        self.set_joined(avatar, true);
        self.sessions.accounts.get_mut(&avatar).ok_or_else(gone)?.link = Some(link);
        self.sessions.links.insert(link, avatar);
        self.journal.reply(link.0, ToGateway::Admit(link.1, avatar));
        self.send_whereabouts(avatar);
        self.greet(avatar);
        for (&(_, number), notice) in self.sessions.notices.range((avatar, 0)..=(avatar, u64::MAX)) {
            self.journal.reply(link.0, ToGateway::Notice(link.1, number, notice.clone()));
        }
        Ok(avatar)
    }

    fn make_avatar(&mut self, name: &str) -> Result<EntityId, String> {
        let entity_type = self.state.borrow().schema.avatar;
        let entity_type =
            entity_type.ok_or("nobody can join this game, since its game.toml names no avatar")?;
        let place = runtime::spawn_point(&self.state.borrow(), WorldId::MAIN)?;
        let birth = Birth { name: Some(name.into()), avatar: true, ..Birth::new(entity_type, place) };
        self.transact(Handler::Other("a new avatar's on_spawn"), |runtime, _| runtime.bear(birth)).map_err(
            |failure| match failure {
                Failure::Refused(reason) => reason,
                Failure::Fault(_) => {
                    "the game's rules failed to make an avatar; the server's log says why".to_owned()
                }
            },
        )
    }

    /// Puts an avatar into the world or takes it out, unless it is so already.
    fn set_joined(&mut self, avatar: EntityId, joined: bool) {
        self.sessions.graces.remove(avatar);
        let Some(account) = self.sessions.accounts.get_mut(&avatar).filter(|it| it.joined != joined) else {
            return;
        };
        account.joined = joined;
        self.queues.forget(avatar);
        self.journal.mark(RowKey::of(Kind::Account, avatar));
        if !joined {
            self.interrupt(avatar);
            self.change(|state| state.enter::<Shown>((avatar.0, 0), None));
            self.changed_hands(avatar);
        }
        self.change(|state| state.set_present(avatar, joined));
        if let Err(Failure::Refused(reason)) =
            self.notify(avatar, if joined { "on_join" } else { "on_quit" }, &[])
        {
            self.tell(avatar, &reason);
        }
    }

    pub(crate) fn evict(&mut self, link: Link, reason: &str) {
        self.journal.reply(link.0, ToGateway::Evict(link.1, reason.to_owned()));
    }

    /// Takes an avatar out of the world with no grace period, and ends its session so that its client cannot resume.
    pub(crate) fn expel(&mut self, avatar: EntityId, reason: &str) {
        if let Some(link) = self.sessions.unlink(avatar) {
            self.evict(link, reason);
        }
        if let Some(account) = self.sessions.accounts.get_mut(&avatar).filter(|account| account.joined) {
            account.session = SessionId::default();
            self.journal.mark(RowKey::of(Kind::Account, avatar));
            // One transaction can put everyone out, so their `on_quit` handlers take turns.
            self.sessions.graces.insert(avatar, self.now());
        }
    }

    pub(crate) fn disconnect(&mut self, link: Link, quit: bool) {
        self.forget_applicants(|other| other == link);
        let Some(&avatar) = self.sessions.links.get(&link) else { return };
        self.sessions.unlink(avatar);
        if quit {
            self.set_joined(avatar, false);
        } else {
            self.sessions.graces.insert(avatar, self.now() + QUIT_GRACE);
        }
    }

    pub(crate) fn lose_gateway(&mut self, gateway: NodeId) {
        self.forget_applicants(|link| link.0 == gateway);
        let held = self.sessions.links.range((gateway, ConnectionId(0))..=(gateway, ConnectionId(u64::MAX)));
        for link in held.map(|(link, _)| *link).collect::<Vec<_>>() {
            self.disconnect(link, false);
        }
    }

    pub(crate) fn end_next_grace_period(&mut self) {
        if let Some(avatar) = self.sessions.graces.first_due(self.now()) {
            self.set_joined(avatar, false);
        }
    }

    pub(crate) fn open_account(&mut self, avatar: EntityId) {
        self.sessions.accounts.insert(avatar, Account::default());
        self.journal.mark(RowKey::of(Kind::Account, avatar));
    }

    /// Forgets the account of an entity that has been destroyed, if it had one. Its name starts afresh.
    pub(crate) fn close_account(&mut self, avatar: EntityId) {
        if let Some(link) = self.sessions.unlink(avatar) {
            self.evict(link, "your avatar has been destroyed");
        }
        if self.sessions.accounts.remove(&avatar).is_some() {
            self.sessions.graces.remove(avatar);
            self.forget_notices(avatar, u64::MAX);
            self.journal.mark(RowKey::of(Kind::Account, avatar));
        }
    }

    pub(crate) fn send_whereabouts(&mut self, avatar: EntityId) {
        self.review_creature(avatar);
        let link = self.sessions.account(avatar).and_then(|account| account.link);
        if let (Some((gateway, _)), Some(body)) = (link, self.state.borrow().body(avatar)) {
            self.journal
                .reply(gateway, ToGateway::Whereabouts(avatar, body.record.world, body.record.pose.position));
        }
    }

    pub(crate) fn tell(&mut self, avatar: EntityId, line: &str) {
        self.give_notice(avatar, Notice::Tell(line.to_owned()));
    }

    pub(crate) fn give_notice(&mut self, avatar: EntityId, notice: Notice) {
        let Some(account) = self.sessions.accounts.get_mut(&avatar) else { return };
        account.last_notice += 1;
        let number = account.last_notice;
        if let Some((gateway, connection)) = account.link {
            self.journal.reply(gateway, ToGateway::Notice(connection, number, notice.clone()));
        }
        self.sessions.notices.insert((avatar, number), notice);
        self.journal.mark(RowKey::of(Kind::Account, avatar));
        self.journal.mark(RowKey(Kind::Notice, avatar.0, number));
        self.forget_notices(avatar, number.saturating_sub(MAX_UNHEARD_NOTICES as u64));
    }

    pub(crate) fn heard(&mut self, link: Link, number: u64) {
        if let Some(&avatar) = self.sessions.links.get(&link) {
            self.forget_notices(avatar, number);
        }
    }

    fn forget_notices(&mut self, avatar: EntityId, through: u64) {
        let now = self.now();
        for ((_, number), _) in self.sessions.notices.extract_if((avatar, 0)..=(avatar, through), |_, _| true)
        {
            self.journal.mark_routine(RowKey(Kind::Notice, avatar.0, number), now);
        }
    }
}
