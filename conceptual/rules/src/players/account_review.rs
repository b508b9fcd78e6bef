//! Makes connections follow their accounts: disconnects kicked and banned players, and tells clients of mutes and trust.

use std::collections::BTreeSet;
use std::time::Duration;

use dee_client_protocol::message::ToClient;
use dee_cluster_protocol::message::{ToGateway, Violation};
use dee_model::ids::{ContentVersion, EntityId};
use dee_model::time::Time;

use super::sessions::Sessions;
use crate::state::Read;
use crate::transaction::{ClientEffect, Transactions};

/// After a change of content, a client may ask for verbs that have gone for this long without losing trust.
const STALE_VERB_GRACE: Duration = Duration::from_secs(60);
/// How often untrusted clients are reviewed, in case they have regained enough trust.
const REVIEW_INTERVAL: Duration = Duration::from_secs(60);

#[derive(Default)]
pub(super) struct AccountReview {
    /// The connected avatars whose claimed positions are accepted.
    trusted: BTreeSet<EntityId>,
    /// The content under which everyone's trust was last reviewed, and when it replaced another.
    reviewed: ContentVersion,
    content_changed: Option<Time>,
    next_review: Option<Time>,
    /// The rejected names, as they were when gateways were last told.
    rejections_sent: BTreeSet<String>,
}

impl AccountReview {
    pub(super) fn next_trust_review(&self) -> Option<Time> {
        self.next_review
    }

    /// Tells a client that has just been admitted whether its own moves are taken.
    pub(super) fn admitted(&mut self, tx: &mut Transactions, sessions: &Sessions, avatar: EntityId) {
        self.trusted.remove(&avatar);
        self.review_trust(tx, sessions, avatar, true);
    }

    /// Makes connections follow what transactions have done to their accounts.
    pub(crate) fn review(&mut self, tx: &mut Transactions, sessions: &mut Sessions) {
        self.review_all_trust(tx, sessions);
        self.review_restrictions(tx);
        let changed = tx.state.borrow_mut().accounts.take_changed_profiles();
        for name in changed {
            let reason = tx.change(|state| state.accounts_mut().take_disconnect_reason(&name));
            let Some(avatar) = tx.state.borrow().entities.avatar_of(&name) else { continue };
            tx.watchers.changed(Read::Account(avatar));
            match reason {
                Some(reason) => sessions.expel(tx, avatar, &reason),
                None => self.review_trust(tx, sessions, avatar, false),
            }
        }
    }

    /// Has gateways told at once of mutes and hidden names.
    fn review_restrictions(&mut self, tx: &mut Transactions) {
        let restricted = tx.state.borrow_mut().accounts.take_changed_restrictions();
        let (state, mut rejections_changed) = (tx.state.borrow(), false);
        for name in restricted {
            state
                .entities
                .avatar_of(&name)
                .into_iter()
                .for_each(|avatar| tx.effects.clients.push(ClientEffect::OutwardChanged(avatar)));
            let sent = &mut self.rejections_sent;
            rejections_changed |=
                if state.accounts().is_name_rejected(&name) { sent.insert(name) } else { sent.remove(&name) };
        }
        // Any label or field may have the name in it.
        if rejections_changed {
            tx.effects.clients.push(ClientEffect::NameHidden);
        }
    }

    /// Penalises asking for a verb that does not exist, which an honest client does only just after a reload.
    pub(crate) fn unknown_verb(&mut self, tx: &mut Transactions, actor: EntityId) {
        if self.content_changed.is_none_or(|then| tx.now().since(then) > STALE_VERB_GRACE) {
            penalise(tx, actor, Violation::Probing);
        }
    }

    /// Tells a connected client whether its own moves are taken, if that has changed or it has just been admitted.
    fn review_trust(&mut self, tx: &mut Transactions, sessions: &Sessions, avatar: EntityId, admitted: bool) {
        let (now, terms) = (tx.now(), tx.vm().content.trusted_movement);
        let Some((gateway, connection)) = sessions.link_of(avatar) else { return };
        let earned = terms.map(|terms| tx.state.borrow().accounts().is_trusted(avatar, terms.min_trust));
        let trusted = earned == Some(true);
        let changed = if trusted { self.trusted.insert(avatar) } else { self.trusted.remove(&avatar) };
        if changed || admitted && terms.is_some() {
            tx.journal.reply(gateway, ToGateway::Client(connection, ToClient::Trusted(trusted)));
        }
        if earned == Some(false) {
            self.next_review.get_or_insert(now + REVIEW_INTERVAL);
        }
    }

    /// Reviews everyone, if the game's terms may have changed or some may have regained enough.
    fn review_all_trust(&mut self, tx: &mut Transactions, sessions: &Sessions) {
        let (now, version) = (tx.now(), tx.state.borrow().schema().catalog.version);
        let due = self.next_review.take_if(|due| *due <= now).is_some();
        let earlier = std::mem::replace(&mut self.reviewed, version);
        if earlier != version && earlier.0 > 0 {
            self.content_changed = Some(now);
        }
        if earlier != version || due {
            let online = Vec::from_iter(tx.state.borrow().entities.online());
            online.into_iter().for_each(|avatar| self.review_trust(tx, sessions, avatar, false));
        }
    }
}

pub(super) fn is_needed(tx: &Transactions) -> bool {
    tx.state.borrow().accounts.has_changed_profiles()
}

/// Lowers the trust of an avatar's account. A creature has none.
pub(super) fn penalise(tx: &mut Transactions, avatar: EntityId, violation: Violation) {
    tx.change(|state| state.accounts_mut().record_violation(avatar, violation));
}
