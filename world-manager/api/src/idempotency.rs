//! `Idempotency-Key`: a request that is sent again gets the first reply, and does nothing more.
//!
//! This process remembers nothing. The rules store a receipt under the key, in the commit that has the request's
//! effect, and give what it holds in place of running a command or a verb again. Once the handler has made its
//! reply, that replaces the receipt's contents.

use std::cell::Cell;

use argon2::Argon2;
use axum::body::{Body, Bytes};
use axum::extract::Request;
use axum::http::request::Parts;
use axum::http::{StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use dee_admin_protocol::accounts::Grant;
use dee_admin_protocol::idempotency::{HttpReply, MAX_KEPT_BYTES, Progress, seal, unseal};
use dee_admin_protocol::{AdminReply, AdminRequest, AuthoredRequest, KeyedRequest, KeyedStep, RulesRequest};
use dee_model::asset::Hash;
use dee_model::idempotency::IdempotencyKey;
use dee_model::secret::Secret;
use tokio::sync::Semaphore;

use crate::guard::Bearer;
use crate::problem::{Problem, Result};
use crate::world::{World, reply, wait};

pub(crate) const HEADER: &str = "idempotency-key";
pub(crate) const MAX_KEY_BYTES: usize = 200;

/// Like the rules, this process gives at most one core to hashing passwords.
static HASHING: Semaphore = Semaphore::const_new(1);

tokio::task_local! {
    /// Every command that a handler gives carries its request's key, so no handler can leave that out.
    static REQUEST: InFlight;
}

/// A request with a key, while its handler runs.
struct InFlight {
    receipt: Receipt,
    /// What its verb came to, if an earlier attempt got so far.
    verb: Option<std::result::Result<(), String>>,
    /// How many commands and verbs it has sent.
    steps: Cell<usize>,
    /// Whether it has been given a token, which its reply will have in the clear.
    has_secret: Cell<bool>,
}

/// What finds a request's receipt.
#[derive(Clone)]
struct Receipt {
    token: Secret,
    key: IdempotencyKey,
}

impl Receipt {
    fn command(&self, step: KeyedStep) -> RulesRequest {
        RulesRequest::Keyed(Box::new(KeyedRequest { token: self.token.clone(), key: self.key, step }))
    }

    async fn progress(&self, world: &World, step: KeyedStep) -> Result<Progress> {
        Ok(reply!(world.ask("", self.command(step)).await?, Progress))
    }
}

/// Gives a command for the rules the key of the request in hand, if that has one.
pub(crate) fn attach_key(command: AdminRequest) -> AdminRequest {
    let step = |it: &InFlight| (it.receipt.clone(), it.steps.replace(it.steps.get() + 1));
    let AdminRequest::Rules(AuthoredRequest { author, request }) = command else { return command };
    let request = match REQUEST.try_with(step) {
        Ok((receipt, step)) => receipt.command(KeyedStep::Run(step, Box::new(request))),
        Err(_) => request,
    };
    request.by(author).into()
}

/// Sees each answer that a handler is given.
pub(crate) fn note_answer(answer: &AdminReply) {
    if answer.has_secret() {
        _ = REQUEST.try_with(|request| request.has_secret.set(true));
    }
}

/// What to do about the verb of the request in hand.
pub(crate) enum Verb {
    Send(Option<IdempotencyKey>),
    /// It has run already. Its target may be gone, so it could not be sent again.
    Done(std::result::Result<(), String>),
}

pub(crate) fn verb() -> Verb {
    let verb = REQUEST.try_with(|request| {
        request.steps.set(request.steps.get() + 1);
        request.verb.clone().map_or(Verb::Send(Some(request.receipt.key)), Verb::Done)
    });
    verb.unwrap_or(Verb::Send(None))
}

/// Runs a request's handler, unless its key shows that it has been answered.
pub(crate) async fn run_once(world: &World, head: Parts, body: Bytes, next: Next) -> Result<Response> {
    let key = head.headers.get(HEADER).filter(|key| !key.is_empty() && !head.method.is_safe()).cloned();
    let token = head.extensions.get::<Bearer>().map(|bearer| bearer.token.clone());
    let line = format!("{} {}\n", head.method, head.uri);
    let handler = next.run(Request::from_parts(head, body.clone().into()));
    let Some(key) = key else { return Ok(handler.await) };
    if key.len() > MAX_KEY_BYTES {
        return Err(Problem::invalid(format!("an idempotency key has at most {MAX_KEY_BYTES} bytes")));
    }
    let request = [line.as_bytes(), &body].concat();
    let Some(token) = token else { return sign_in_once(world, key.as_bytes(), request, handler.await).await };

    let receipt = Receipt { token, key: IdempotencyKey::new(key.as_bytes(), &request) };
    let verb = match receipt.progress(world, KeyedStep::Recall).await? {
        Progress::Replied(reply) => return Ok(response_of(reply)),
        Progress::Unfinished { verb } => verb,
    };
    let keyed = InFlight { receipt: receipt.clone(), verb, steps: 0.into(), has_secret: false.into() };
    let handled = REQUEST.scope(keyed, async {
        let response = handler.await;
        REQUEST.with(|request| (response, request.steps.get(), request.has_secret.get()))
    });
    let (response, steps, has_secret) = handled.await;
    if has_secret || !is_final(&response) {
        return Ok(response);
    }
    let reply = read_reply(response).await?;
    if reply.body.len() > MAX_KEPT_BYTES {
        return Ok(response_of(reply));
    }
    match receipt.progress(world, KeyedStep::Finish(steps, reply.clone())).await {
        Ok(Progress::Replied(first)) => Ok(response_of(first)),
        Ok(Progress::Unfinished { .. }) => {
            Err(Problem::unavailable("an earlier request with that key has just taken effect; send it again"))
        }
        // A refusal stands only once it is stored, since an earlier attempt may still be on its way.
        Err(problem) if reply.status >= 400 => Err(problem),
        Err(_) => Ok(response_of(reply)),
    }
}

/// Whether a reply is the request's result. A failure to read or to serve it is not, and a backup is not kept.
fn is_final(response: &Response) -> bool {
    let media_type = response.headers().get(header::CONTENT_TYPE).map(|it| it.as_bytes());
    let is_json = media_type.is_none_or(|it| it.ends_with(b"json"));
    is_json && matches!(response.status().as_u16(), 200..300 | 403 | 404 | 409 | 422)
}

async fn read_reply(response: Response) -> Result<HttpReply> {
    let (head, body) = response.into_parts();
    let body = axum::body::to_bytes(body, usize::MAX).await.map_err(Problem::unavailable)?;
    Ok(HttpReply { status: head.status.as_u16(), body })
}

fn response_of(HttpReply { status, body }: HttpReply) -> Response {
    let media_type = if status < 400 { "application/json" } else { crate::problem::MEDIA_TYPE };
    let headers = (!body.is_empty()).then_some([(header::CONTENT_TYPE, media_type)]);
    (StatusCode::from_u16(status).unwrap_or(StatusCode::SERVICE_UNAVAILABLE), headers, Body::from(body))
        .into_response()
}

/// Signing up or in again with the same password only opens another session. If the key has been given one before,
/// this ends the new session and repeats the first reply.
///
/// The request has a password, so whatever is stored of it goes through Argon2 first. A plain hash would let
/// someone with a copy of the store try passwords quickly.
async fn sign_in_once(world: &World, key: &[u8], request: Vec<u8>, response: Response) -> Result<Response> {
    if response.status() != StatusCode::CREATED {
        return Ok(response);
    }
    let reply = read_reply(response).await?;
    let Ok(Grant { token, name, .. }) = serde_json::from_slice(&reply.body) else {
        return Ok(response_of(reply));
    };
    let salt = Hash::of(&[key, name.as_bytes()].concat());
    let hashing = HASHING.acquire().await;
    let secret = wait(move || {
        let mut secret = [0; 32];
        Argon2::default().hash_password_into(&request, &salt.0, &mut secret).map_err(Problem::unavailable)?;
        Ok(secret)
    });
    let secret = secret.await?;
    drop(hashing);
    // Strangers cannot be told apart, so a key is theirs only together with its request.
    let receipt = Receipt { token: token.clone(), key: IdempotencyKey::new(&secret, &[]) };
    let sealed = HttpReply { body: seal(&secret, &reply.body), ..reply };
    let first = match receipt.progress(world, KeyedStep::Finish(0, sealed)).await {
        Ok(Progress::Replied(first)) => unseal(&secret, &first.body).filter(|first| *first != reply.body),
        _ => None,
    };
    if let Some(body) = first
        && let Ok(earlier) = serde_json::from_slice::<Grant>(&body)
        && let Ok(AdminReply::Caller(_)) = world.ask("", RulesRequest::Authenticate(earlier.token)).await
    {
        world.ask("", RulesRequest::SignOut(token)).await?;
        return Ok(response_of(HttpReply { body, ..reply }));
    }
    Ok(response_of(reply))
}
