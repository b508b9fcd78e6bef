//! The idempotency key of the HTTP request whose handler is running. It is task-local, and the admin client adds it to
//! everything that the handler sends to the rules, so no handler can leave it out.

use std::cell::Cell;

use dee_admin_protocol::idempotency::VerbOutcome;
use dee_admin_protocol::{AdminReply, AdminRequest, AuthoredRequest, KeyedRequest, KeyedStep, RulesRequest};
use dee_model::idempotency::IdempotencyKey;
use dee_model::secret::Secret;

tokio::task_local! {
    static SCOPE: Scope;
}

struct Scope {
    key: ReceiptKey,
    /// The outcome of its verb, if an earlier attempt got so far.
    verb: Option<VerbOutcome>,
    sent: Cell<SentSteps>,
}

/// What a handler has sent to the rules.
#[derive(Clone, Copy, Default)]
pub(crate) struct SentSteps {
    /// Requests and verbs.
    pub(crate) count: usize,
    /// Whether it was given a token, which its response will have in the clear.
    pub(crate) got_secret: bool,
}

/// Identifies the receipt that the rules store for an HTTP request.
#[derive(Clone)]
pub(crate) struct ReceiptKey {
    pub(crate) token: Secret,
    pub(crate) key: IdempotencyKey,
}

impl ReceiptKey {
    pub(crate) fn request(&self, step: KeyedStep) -> RulesRequest {
        RulesRequest::Keyed(Box::new(KeyedRequest { token: self.token.clone(), key: self.key, step }))
    }
}

impl Scope {
    fn next_step(&self) -> usize {
        let sent = self.sent.get();
        self.sent.set(SentSteps { count: sent.count + 1, ..sent });
        sent.count
    }
}

/// Runs a handler under a key.
pub(crate) async fn run<T>(
    key: ReceiptKey,
    verb: Option<VerbOutcome>,
    handler: impl Future<Output = T>,
) -> (T, SentSteps) {
    let scope = Scope { key, verb, sent: Cell::default() };
    SCOPE.scope(scope, async { (handler.await, SCOPE.with(|scope| scope.sent.get())) }).await
}

/// Wraps a request for the rules in the current key, if there is one.
pub(crate) fn attach_key(request: AdminRequest) -> AdminRequest {
    let AdminRequest::Rules(AuthoredRequest { author, request }) = request else { return request };
    let request = match SCOPE.try_with(|scope| (scope.key.clone(), scope.next_step())) {
        Ok((key, step)) => key.request(KeyedStep::Run(step, Box::new(request))),
        Err(_) => request,
    };
    request.by(author).into()
}

/// Must see each reply that a handler is given.
pub(crate) fn observe_reply(reply: &AdminReply) {
    if reply.has_secret() {
        _ = SCOPE.try_with(|scope| scope.sent.set(SentSteps { got_secret: true, ..scope.sent.get() }));
    }
}

pub(crate) enum VerbStep {
    Send(Option<IdempotencyKey>),
    /// It has run already. Its target may be gone, so it could not be sent again.
    Done(VerbOutcome),
}

/// What to do about the current request's verb.
pub(crate) fn verb_step() -> VerbStep {
    let step = SCOPE.try_with(|scope| {
        scope.next_step();
        scope.verb.clone().map_or(VerbStep::Send(Some(scope.key.key)), VerbStep::Done)
    });
    step.unwrap_or(VerbStep::Send(None))
}
