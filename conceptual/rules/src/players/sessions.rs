//! Accounts and their sessions. Connections live in gateways; a session lives in the store, and outlasts them.

use std::collections::{BTreeMap, VecDeque};
use std::mem;

use dee_client_protocol::limits::MAX_VERBS_IN_FLIGHT;
use dee_client_protocol::message::{Hello, Notice, Reply};
use dee_cluster_protocol::limits::QUIT_GRACE;
use dee_cluster_protocol::message::ToGateway;
use dee_model::ids::{EntityId, NodeId, SessionId, WorldId};
use dee_model::interface::PlayerRefusal;
use dee_model::time::Time;
use dee_model::tr;
use dee_store::{Changes, RowKey, RowKind};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::limits::MAX_UNHEARD_NOTICES;
use crate::link::Link;
use crate::runtime::Failure;
use crate::schedule::Deadlines;
use crate::state::{EntitySpec, State};
use crate::transaction::{ClientEffect, Handler, Journal, SessionEffect, Transactions};
use crate::verbs;

const TAKEN_OVER: &str = tr!("this account has been signed in from somewhere else");

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct SessionRow {
    session: SessionId,
    /// Whether `on_join` has been called since `on_quit` last was.
    joined: bool,
    /// The latest replies of the session. The last is to the highest verb number that it has run.
    replies: VecDeque<Reply>,
    last_notice: u64,
    /// Only a store of format 1 has any here. They move to their ledger as it is read.
    cooldowns: BTreeMap<(EntityId, String), Time>,
    #[serde(skip)]
    link: Option<Link>,
}

/// The session of each avatar.
#[derive(Default)]
pub(crate) struct Sessions {
    rows: FxHashMap<EntityId, SessionRow>,
    links: FxHashMap<Link, EntityId>,
    notices: BTreeMap<(EntityId, u64), Notice>,
    /// When each avatar that is in the world with no connection quits.
    quit_deadlines: Deadlines,
}

impl Sessions {
    /// The avatar that a connection is signed in to.
    pub(crate) fn avatar_on(&self, link: Link) -> Option<EntityId> {
        self.links.get(&link).copied()
    }

    pub(crate) fn link_of(&self, avatar: EntityId) -> Option<Link> {
        self.rows.get(&avatar)?.link
    }

    /// Whether a greeting is from a session that is playing, or is within its grace period.
    pub(crate) fn is_in_world(&self, tx: &Transactions, hello: &Hello) -> bool {
        let row = tx.state.borrow().entities.avatar_of(&hello.name).and_then(|avatar| self.rows.get(&avatar));
        row.is_some_and(|row| row.joined && row.session == hello.session)
    }

    /// Writes a row of [`RowKind::Account`] or [`RowKind::Notice`] as it is now.
    pub(crate) fn store_row(&self, key @ RowKey(kind, avatar, number): RowKey, changes: &mut Changes) {
        match kind {
            RowKind::Account => changes.put(key, self.rows.get(&EntityId(avatar))),
            _ => changes.put(key, self.notices.get(&(EntityId(avatar), number))),
        }
    }

    /// Adds an account from the store. A player who was in the world has the grace period to come back.
    pub(crate) fn restore_session(&mut self, avatar: EntityId, mut row: SessionRow, state: &mut State) {
        for ((target, verb), until) in mem::take(&mut row.cooldowns) {
            state.cooldowns.start(&mut state.undo, &state.entities, state.now, (avatar, target), verb, until);
        }
        if row.joined {
            self.quit_deadlines.insert(avatar, state.now + QUIT_GRACE);
        }
        self.rows.insert(avatar, row);
    }

    pub(crate) fn restore_notice(&mut self, avatar: EntityId, number: u64, notice: Notice) {
        self.notices.insert((avatar, number), notice);
    }

    pub(crate) fn next_deadline(&self) -> Option<Time> {
        self.quit_deadlines.earliest()
    }

    pub(crate) fn apply_effects(&mut self, tx: &mut Transactions) {
        while let Some(effect) = tx.effects.sessions.pop() {
            match effect {
                SessionEffect::AvatarCreated(avatar) => self.open_session(tx, avatar),
                SessionEffect::AvatarDestroyed(avatar) => self.close_session(tx, avatar),
                SessionEffect::Notice(avatar, notice) => self.send_notice(tx, avatar, notice),
                SessionEffect::Located(avatar, world, position) => {
                    if let Some((gateway, _)) = self.link_of(avatar) {
                        tx.journal.reply(gateway, ToGateway::AvatarLocation(avatar, world, position));
                    }
                }
            }
        }
    }

    /// The reply to a verb that has been run already. A creature's link never sends a verb again, so it has none.
    pub(crate) fn earlier_reply(&self, actor: EntityId, number: u64) -> Option<Reply> {
        let replies = &self.rows.get(&actor)?.replies;
        (number <= replies.back().map_or(0, |reply| reply.number)).then(|| {
            let kept = replies.iter().find(|reply| reply.number == number).cloned();
            kept.unwrap_or_else(|| Reply {
                number,
                refusal: Some(tr!("That was answered long ago.").to_owned()),
            })
        })
    }

    /// Stores a reply in the commit that has the verb's effects.
    pub(crate) fn keep_reply(&mut self, journal: &mut Journal, actor: EntityId, reply: &Reply) {
        if let Some(row) = self.rows.get_mut(&actor) {
            if row.replies.len() == MAX_VERBS_IN_FLIGHT {
                row.replies.pop_front();
            }
            row.replies.push_back(reply.clone());
            journal.mark(RowKey::of(RowKind::Account, actor));
        }
    }

    pub(crate) fn disconnect(&mut self, tx: &mut Transactions, link: Link, quit: bool) {
        let Some(avatar) = self.avatar_on(link) else { return };
        self.unlink(avatar);
        if quit {
            self.set_joined(tx, avatar, false);
        } else {
            self.quit_deadlines.insert(avatar, tx.now() + QUIT_GRACE);
        }
    }

    pub(crate) fn lose_gateway(&mut self, tx: &mut Transactions, gateway: NodeId) {
        for link in Vec::from_iter(self.links.keys().copied().filter(|(node, _)| *node == gateway)) {
            self.disconnect(tx, link, false);
        }
    }

    /// Gives an account to a connection that has proved its right to it.
    pub(crate) fn admit(
        &mut self,
        tx: &mut Transactions,
        link: Link,
        hello: &Hello,
    ) -> Result<EntityId, PlayerRefusal> {
        let known = tx.state.borrow().entities.avatar_of(&hello.name);
        if self.links.get(&link).is_some_and(|avatar| Some(*avatar) != known) {
            return Err(tr!("this connection is signed in already").into());
        }
        let avatar = known.map_or_else(|| make_avatar(tx, hello), Ok);
        self.apply_effects(tx);
        let avatar = avatar?;
        let gone = || tr!("the rules destroyed the avatar as it joined");
        let row = self.rows.get_mut(&avatar).ok_or_else(gone)?;
        let same_session = row.session == hello.session;
        if !same_session {
            if hello.resuming && known.is_some() {
                return Err(TAKEN_OVER.into());
            }
            (row.session, row.replies) = (hello.session, VecDeque::new());
            tx.effects.clients.push(ClientEffect::SessionReset(avatar));
            tx.journal.mark(RowKey::of(RowKind::Account, avatar));
        }
        if let Some(old) = self.unlink(avatar).filter(|old| *old != link) {
            if same_session {
                tx.journal.reply(old.0, ToGateway::Supersede(old.1));
            } else {
                evict(tx, old, TAKEN_OVER);
            }
        }
        set_locale(tx, avatar, hello.locale.as_deref());
        self.set_joined(tx, avatar, true);
        self.rows.get_mut(&avatar).ok_or_else(gone)?.link = Some(link);
        self.links.insert(link, avatar);
        tx.journal.reply(link.0, ToGateway::Admit(link.1, avatar));
        tx.report_position(avatar);
        self.apply_effects(tx);
        tx.effects.clients.push(ClientEffect::Connected(avatar));
        if same_session {
            tx.effects.clients.push(ClientEffect::Resumed(avatar));
        }
        for (&(_, number), notice) in self.notices.range((avatar, 0)..=(avatar, u64::MAX)) {
            tx.journal.reply(link.0, ToGateway::Notice(link.1, number, notice.clone()));
        }
        Ok(avatar)
    }

    /// Puts an avatar into the world or takes it out, unless it is so already.
    fn set_joined(&mut self, tx: &mut Transactions, avatar: EntityId, joined: bool) {
        self.quit_deadlines.remove(avatar);
        let Some(row) = self.rows.get_mut(&avatar).filter(|it| it.joined != joined) else {
            return;
        };
        row.joined = joined;
        tx.effects.clients.push(ClientEffect::SessionReset(avatar));
        tx.journal.mark(RowKey::of(RowKind::Account, avatar));
        if !joined {
            verbs::timed::interrupt(tx, avatar);
            tx.change(|state| state.screens.set_panel(&mut state.undo, avatar, None));
            tx.effects.clients.push(ClientEffect::HolderChanged(avatar));
        }
        tx.change(|state| state.set_present(avatar, joined));
        if let Err(Failure::Refused(reason)) =
            tx.notify(avatar, if joined { "on_join" } else { "on_quit" }, &[])
        {
            tx.tell(avatar, &reason);
        }
        self.apply_effects(tx);
    }

    /// Takes an avatar out of the world with no grace period, and ends its session so that its client cannot resume.
    pub(crate) fn expel(&mut self, tx: &mut Transactions, avatar: EntityId, reason: &str) {
        if let Some(link) = self.unlink(avatar) {
            evict(tx, link, reason);
        }
        if let Some(row) = self.rows.get_mut(&avatar).filter(|row| row.joined) {
            row.session = SessionId::default();
            tx.journal.mark(RowKey::of(RowKind::Account, avatar));
            // One transaction can expel every player, so their `on_quit` handlers take turns.
            self.quit_deadlines.insert(avatar, tx.now());
        }
    }

    pub(crate) fn quit_next_expired(&mut self, tx: &mut Transactions) {
        if let Some(avatar) = self.quit_deadlines.first_due(tx.now()) {
            self.set_joined(tx, avatar, false);
        }
    }

    fn open_session(&mut self, tx: &mut Transactions, avatar: EntityId) {
        self.rows.insert(avatar, SessionRow::default());
        tx.journal.mark(RowKey::of(RowKind::Account, avatar));
    }

    /// Forgets the account of an entity that has been destroyed, if it had one. Its name starts afresh.
    fn close_session(&mut self, tx: &mut Transactions, avatar: EntityId) {
        if let Some(link) = self.unlink(avatar) {
            evict(tx, link, tr!("your avatar has been destroyed"));
        }
        if self.rows.remove(&avatar).is_some() {
            self.quit_deadlines.remove(avatar);
            self.forget_notices(tx, avatar, u64::MAX);
            tx.journal.mark(RowKey::of(RowKind::Account, avatar));
        }
    }

    fn send_notice(&mut self, tx: &mut Transactions, avatar: EntityId, notice: Notice) {
        let Some(row) = self.rows.get_mut(&avatar) else { return };
        row.last_notice += 1;
        let number = row.last_notice;
        if let Some((gateway, connection)) = row.link {
            tx.journal.reply(gateway, ToGateway::Notice(connection, number, notice.clone()));
        }
        self.notices.insert((avatar, number), notice);
        tx.journal.mark(RowKey::of(RowKind::Account, avatar));
        tx.journal.mark(RowKey(RowKind::Notice, avatar.0, number));
        self.forget_notices(tx, avatar, number.saturating_sub(MAX_UNHEARD_NOTICES as u64));
    }

    pub(crate) fn acknowledge_notices(&mut self, tx: &mut Transactions, link: Link, number: u64) {
        if let Some(&avatar) = self.links.get(&link) {
            self.forget_notices(tx, avatar, number);
        }
    }

    fn forget_notices(&mut self, tx: &mut Transactions, avatar: EntityId, through: u64) {
        let now = tx.now();
        for ((_, number), _) in self.notices.extract_if((avatar, 0)..=(avatar, through), |_, _| true) {
            tx.journal.mark_routine(RowKey(RowKind::Notice, avatar.0, number), now);
        }
    }

    fn unlink(&mut self, avatar: EntityId) -> Option<Link> {
        self.rows.get_mut(&avatar)?.link.take().inspect(|link| _ = self.links.remove(link))
    }
}

pub(super) fn set_locale(tx: &mut Transactions, avatar: EntityId, tag: Option<&str>) {
    if let Some(tag) = tag {
        tx.change(|state| state.locales.set(&mut state.undo, avatar, tag));
    }
}

fn make_avatar(tx: &mut Transactions, hello: &Hello) -> Result<EntityId, PlayerRefusal> {
    let entity_type = tx.state.borrow().schema().avatar;
    let entity_type =
        entity_type.ok_or(tr!("nobody can join this game, since its game.toml names no avatar"))?;
    let place = tx.state.borrow().spawn_point(WorldId::MAIN)?;
    let spec = EntitySpec {
        name: Some(hello.name.as_str().into()),
        avatar: true,
        ..EntitySpec::new(entity_type, place)
    };
    tx.run(Handler::Other("a new avatar's on_spawn"), |runtime, _| {
        // The locale comes first, so that `on_spawn` can read it.
        runtime.context.write(|state| {
            let avatar = state.entities.next_id();
            hello.locale.iter().for_each(|tag| state.locales.set(&mut state.undo, avatar, tag));
            Ok(())
        })?;
        runtime.lifecycle.spawn(spec)
    })
    .map_err(|failure| match failure {
        Failure::Refused(reason) => reason.into(),
        Failure::Fault(_) => {
            tr!("the game's rules failed to make an avatar; the server's log says why").into()
        }
    })
}

pub(super) fn evict(tx: &mut Transactions, link: Link, reason: &str) {
    tx.journal.reply(link.0, ToGateway::Evict(link.1, reason.to_owned()));
}
