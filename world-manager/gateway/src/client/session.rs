//! Who a client is, and what the rules have granted it.

use std::collections::BTreeSet;

use dee_client_protocol::message::{Credential, Hello, ToClient};
use dee_cluster_protocol::message::{ClientOrigin, ToConceptual};
use dee_model::ids::{ConnectionId, EntityId, NodeId};
use dee_model::locale;
use dee_model::rate::{Rate, RateLimiter};
use dee_model::time::Time;

use crate::applicant::Applicant;

/// A change of locale costs a whole catalogue. One beyond this rate waits, and a later one replaces it.
const LOCALE_RATE: Rate = Rate::per_second(1, 8);

#[derive(Debug, Default)]
pub(super) struct Session {
    /// How a player introduced itself, which is repeated to new rules. A creature has none, and nor has
    /// a visitor to the title screen.
    login: Option<Box<(Hello, ClientOrigin)>>,
    /// Known once any rules have admitted it.
    avatar: Option<EntityId>,
    /// The rules, if they have admitted it on the present link to them.
    admitted_by: Option<NodeId>,
    /// Whether the rules take its own word for its moves.
    trusted: bool,
    /// What it has been told that its avatar holds.
    held: BTreeSet<EntityId>,
    /// A change of locale that has yet to take effect.
    next_locale: Option<String>,
    locale_limiter: RateLimiter,
}

impl Session {
    pub(super) fn player(Applicant { hello, address, is_resuming, .. }: Applicant) -> Self {
        let origin = ClientOrigin { address, admitted: false, jumped_queue: is_resuming };
        Self { login: Some(Box::new((hello, origin))), ..Self::default() }
    }

    pub(super) fn creature(creature: EntityId) -> Self {
        Self { avatar: Some(creature), ..Self::default() }
    }

    pub(super) fn is_creature(&self) -> bool {
        self.login.is_none() && self.avatar.is_some()
    }

    /// Whether it has asked for the title screen, and not said who it is.
    pub(super) fn is_visitor(&self) -> bool {
        self.login.is_none() && self.avatar.is_none()
    }

    pub(super) fn locale(&self) -> Option<&str> {
        self.login.as_ref()?.0.locale.as_deref()
    }

    /// Anything that is not a language tag is ignored.
    pub(super) fn request_locale(&mut self, tag: &str) {
        self.next_locale = locale::normalise(tag).or(self.next_locale.take());
    }

    /// Gives effect to the locale that was last requested, if it may now, and returns it.
    pub(super) fn change_locale(&mut self, now: Time) -> Option<String> {
        let locale = self.next_locale.take_if(|_| self.locale_limiter.try_take(LOCALE_RATE, now))?;
        self.login.iter_mut().for_each(|login| login.0.locale = Some(locale.clone()));
        Some(locale)
    }

    pub(super) fn as_newcomer(&self, connection: ConnectionId) -> Option<Applicant> {
        let (hello, origin) = self.login.as_deref().filter(|_| self.avatar.is_none())?;
        Some(Applicant { connection, hello: hello.clone(), address: origin.address, is_resuming: false })
    }

    pub(super) fn avatar(&self) -> Option<EntityId> {
        self.avatar
    }

    pub(super) fn admitted_by(&self) -> Option<NodeId> {
        self.admitted_by
    }

    pub(super) fn is_trusted(&self) -> bool {
        self.trusted
    }

    /// What asks the rules to admit a player.
    pub(super) fn connect_request(&self, connection: ConnectionId) -> Option<ToConceptual> {
        let (hello, origin) = self.login.as_deref()?;
        Some(ToConceptual::Connect(connection, hello.clone(), *origin))
    }

    pub(super) fn admit(&mut self, rules: NodeId, avatar: EntityId) {
        (self.admitted_by, self.avatar) = (Some(rules), Some(avatar));
        // The connection has proved itself, so its secret need not stay in memory.
        if let Some((hello, origin)) = self.login.as_deref_mut() {
            (hello.resuming, hello.credential) = (true, Credential::default());
            (origin.admitted, origin.jumped_queue) = (true, false);
        }
    }

    pub(super) fn rules_lost(&mut self) {
        self.admitted_by = None;
    }

    /// Tracks what a message to the client grants or takes away.
    pub(super) fn track_grants(&mut self, message: &ToClient) {
        match message {
            ToClient::Trusted(trusted) => self.trusted = *trusted,
            ToClient::Held(held) => _ = self.held.insert(held.entity),
            ToClient::Released(entity) => _ = self.held.remove(entity),
            _ => {}
        }
    }

    /// The messages that take back every grant.
    pub(super) fn revocations(&self) -> Vec<ToClient> {
        let released = self.held.iter().copied().map(ToClient::Released);
        released.chain(self.trusted.then_some(ToClient::Trusted(false))).collect()
    }
}
