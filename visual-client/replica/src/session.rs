//! The reliable half of a client: who it is, and what it has asked that must survive a lost connection.

use std::collections::{BTreeSet, VecDeque};

use dee_client_protocol::limits::{MAX_CLIENT_MESSAGE_BYTES, MAX_VERBS_IN_FLIGHT};
use dee_client_protocol::message::{Act, Credential, FromClient, Hello};
use dee_model::idempotency::IdempotencyKey;
use dee_model::ids::{EntityId, SessionId};
use dee_model::value::Value;
use dee_model::{tr, wire};

/// Verbs that may be unanswered, sent or not. Another is refused at once.
pub const MAX_WAITING_VERBS: usize = 256;

#[derive(Debug)]
pub(crate) struct Session {
    hello: Hello,
    /// Whether the present connection has been welcomed.
    admitted: bool,
    quitting: bool,
    overlay: bool,
    /// The address that was dialled, if the client can move between gateways.
    dialled: Option<String>,
    last_verb: u64,
    /// The idempotency key of the next verb.
    key: Option<IdempotencyKey>,
    /// Unanswered verbs, in order.
    verbs: VecDeque<Act>,
    /// How many of those have gone out on the present connection.
    verbs_sent: usize,
    menus: BTreeSet<EntityId>,
    last_notice: u64,
    outbox: VecDeque<FromClient>,
}

impl Session {
    pub(crate) fn new(name: &str, session: SessionId) -> Self {
        Self {
            hello: Hello {
                name: name.to_owned(),
                session,
                resuming: false,
                credential: Credential::default(),
                locale: None,
            },
            admitted: false,
            quitting: false,
            overlay: false,
            dialled: None,
            last_verb: 0,
            key: None,
            verbs: VecDeque::new(),
            verbs_sent: 0,
            menus: BTreeSet::new(),
            last_notice: 0,
            outbox: VecDeque::new(),
        }
    }

    pub(crate) fn name(&self) -> &str {
        &self.hello.name
    }

    pub(crate) fn set_credential(&mut self, credential: Credential) {
        self.hello.credential = credential;
    }

    pub(crate) fn locale(&self) -> Option<&str> {
        self.hello.locale.as_deref()
    }

    pub(crate) fn set_locale(&mut self, locale: String) {
        if self.locale() != Some(&locale) {
            self.hello.locale = Some(locale.clone());
            // The hello may have gone already. If it has not, the outbox is emptied before it does.
            self.outbox.push_back(FromClient::Locale(locale));
        }
    }

    pub(crate) fn hello(&self) -> Hello {
        self.hello.clone()
    }

    pub(crate) fn allow_moves(&mut self, dialled: String) {
        self.dialled = Some(dialled);
    }

    pub(crate) fn is_admitted(&self) -> bool {
        self.admitted
    }

    pub(crate) fn is_quitting(&self) -> bool {
        self.quitting
    }

    pub(crate) fn is_settled(&self) -> bool {
        self.verbs.is_empty() && self.menus.is_empty()
    }

    pub(crate) fn connected(&mut self) {
        self.disconnected();
        self.outbox.push_back(FromClient::Hello(self.hello.clone()));
        if self.quitting {
            self.outbox.push_back(FromClient::Quit);
        }
    }

    pub(crate) fn disconnected(&mut self) {
        self.admitted = false;
        self.verbs_sent = 0;
        self.outbox.clear();
    }

    pub(crate) fn welcomed(&mut self) {
        self.admitted = true;
        self.hello.resuming = true;
        self.outbox.extend(self.dialled.clone().map(FromClient::CanMove));
        self.resume();
    }

    /// The client is now on a gateway that was told this locale.
    pub(crate) fn moved(&mut self, locale: Option<&str>) {
        self.outbox
            .retain(|it| !matches!(it, FromClient::Act(_) | FromClient::Menu(_) | FromClient::Fetch(_)));
        self.outbox
            .extend(self.hello.locale.clone().filter(|own| Some(&**own) != locale).map(FromClient::Locale));
        self.resume();
    }

    fn resume(&mut self) {
        self.verbs_sent = 0;
        self.send_verbs();
        self.outbox.extend(self.menus.iter().copied().map(FromClient::Menu));
        if self.overlay {
            self.outbox.push_back(FromClient::Overlay(true));
        }
    }

    pub(crate) fn set_key(&mut self, key: Option<IdempotencyKey>) {
        self.key = key;
    }

    /// Numbers a verb and queues it, or says why it cannot be sent.
    pub(crate) fn act(
        &mut self,
        target: EntityId,
        verb: &str,
        mut args: Vec<(String, Value)>,
    ) -> (u64, Option<String>) {
        self.last_verb += 1;
        args.extend(self.key.take().map(IdempotencyKey::to_argument));
        let act = Act { number: self.last_verb, target, verb: verb.to_owned(), args };
        // The gateway would close the connection on it, and again each time that it was resent.
        let bytes = wire::encode(&FromClient::Act(act.clone())).len();
        let refusal = if bytes > MAX_CLIENT_MESSAGE_BYTES {
            Some(tr!(
                "A verb of {n} bytes is over the limit of {limit}.",
                n = bytes,
                limit = MAX_CLIENT_MESSAGE_BYTES
            ))
        } else if self.verbs.len() == MAX_WAITING_VERBS {
            Some(tr!("{n} verbs are already waiting for the server.", n = MAX_WAITING_VERBS))
        } else {
            self.verbs.push_back(act);
            self.send_verbs();
            None
        };
        (self.last_verb, refusal)
    }

    /// Says whether this is the verb's first reply.
    pub(crate) fn accept_reply(&mut self, number: u64) -> bool {
        let Some(index) = self.verbs.iter().position(|act| act.number == number) else { return false };
        self.verbs.remove(index);
        self.verbs_sent -= usize::from(index < self.verbs_sent);
        self.send_verbs();
        true
    }

    /// The window is counted from the oldest unanswered verb, since the rules keep only so many replies.
    fn send_verbs(&mut self) {
        let Some(oldest) = self.verbs.front().filter(|_| self.admitted) else { return };
        let end = oldest.number + MAX_VERBS_IN_FLIGHT as u64;
        while let Some(act) = self.verbs.get(self.verbs_sent).filter(|act| act.number < end) {
            self.outbox.push_back(FromClient::Act(act.clone()));
            self.verbs_sent += 1;
        }
    }

    pub(crate) fn ask_menu(&mut self, target: EntityId) {
        self.menus.insert(target);
        self.send(FromClient::Menu(target));
    }

    pub(crate) fn menu_arrived(&mut self, target: EntityId) {
        self.menus.remove(&target);
    }

    /// Acknowledges a notice, and says whether it is new.
    pub(crate) fn accept_notice(&mut self, number: u64) -> bool {
        let fresh = number > self.last_notice;
        self.last_notice = self.last_notice.max(number);
        if let Some(FromClient::AckNotices(_)) = self.outbox.back() {
            self.outbox.pop_back();
        }
        self.send(FromClient::AckNotices(self.last_notice));
        fresh
    }

    pub(crate) fn set_overlay(&mut self, on: bool) {
        self.overlay = on;
        self.send(FromClient::Overlay(on));
    }

    pub(crate) fn quit(&mut self) {
        if !self.quitting {
            self.quitting = true;
            self.outbox.push_back(FromClient::Quit);
        }
    }

    pub(crate) fn poll(&mut self) -> Option<FromClient> {
        self.outbox.pop_front()
    }

    /// Sends a message if the client is admitted. It is not sent again on the next connection.
    pub(crate) fn send(&mut self, message: FromClient) {
        if self.admitted {
            self.outbox.push_back(message);
        }
    }
}
