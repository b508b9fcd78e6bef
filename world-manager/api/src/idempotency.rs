//! `Idempotency-Key`: a request that is sent again gets the first reply, and does nothing more.
//!
//! This process remembers nothing. The rules store a receipt under the key, in the commit that has the request's
//! effect, and give what it holds in place of running a command or a verb again. Once the handler has made its
//! reply, that replaces the receipt's contents.

use argon2::Argon2;
use axum::body::{Body, Bytes};
use axum::extract::Request;
use axum::http::request::Parts;
use axum::http::{StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use dee_admin_protocol::accounts::Grant;
use dee_admin_protocol::idempotency::{HttpReply, MAX_KEPT_BYTES, Progress, seal, unseal};
use dee_admin_protocol::{AdminReply, KeyedStep, RulesRequest};
use dee_model::asset::Hash;
use dee_model::idempotency::IdempotencyKey;
use tokio::sync::Semaphore;

use crate::admin_client::{AdminClient, reply};
use crate::auth::Bearer;
use crate::keyed_scope::{self, ReceiptKey, SentSteps};
use crate::problem::{Problem, Result};
use crate::sync::blocking;

pub(crate) const HEADER: &str = "idempotency-key";
pub(crate) const MAX_KEY_BYTES: usize = 200;

/// Like the rules, this process gives at most one core to hashing passwords.
static HASHING: Semaphore = Semaphore::const_new(1);

async fn progress(admin: &AdminClient, receipt: &ReceiptKey, step: KeyedStep) -> Result<Progress> {
    Ok(reply!(admin.rules("", receipt.request(step)).await?, Progress))
}

/// Runs a request's handler, unless its key shows that it has been answered.
pub(crate) async fn run_once(admin: &AdminClient, head: Parts, body: Bytes, next: Next) -> Result<Response> {
    let key = head.headers.get(HEADER).filter(|key| !key.is_empty() && !head.method.is_safe()).cloned();
    let token = head.extensions.get::<Bearer>().map(|bearer| bearer.token.clone());
    let line = format!("{} {}\n", head.method, head.uri);
    let handler = next.run(Request::from_parts(head, body.clone().into()));
    let Some(key) = key else { return Ok(handler.await) };
    if key.len() > MAX_KEY_BYTES {
        return Err(Problem::invalid(format!("an idempotency key has at most {MAX_KEY_BYTES} bytes")));
    }
    let request = [line.as_bytes(), &body].concat();
    let Some(token) = token else { return sign_in_once(admin, key.as_bytes(), request, handler.await).await };

    let receipt = ReceiptKey { token, key: IdempotencyKey::new(key.as_bytes(), &request) };
    let verb = match progress(admin, &receipt, KeyedStep::Recall).await? {
        Progress::Replied(reply) => return Ok(response_of(reply)),
        Progress::Unfinished { verb } => verb,
    };
    let (response, SentSteps { count: steps, got_secret }) =
        keyed_scope::run(receipt.clone(), verb, handler).await;
    if got_secret || !is_final(&response) {
        return Ok(response);
    }
    let reply = read_reply(response).await?;
    if reply.body.len() > MAX_KEPT_BYTES {
        return Ok(response_of(reply));
    }
    match progress(admin, &receipt, KeyedStep::Finish(steps, reply.clone())).await {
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
async fn sign_in_once(
    admin: &AdminClient,
    key: &[u8],
    request: Vec<u8>,
    response: Response,
) -> Result<Response> {
    if response.status() != StatusCode::CREATED {
        return Ok(response);
    }
    let reply = read_reply(response).await?;
    let Ok(Grant { token, name, .. }) = serde_json::from_slice(&reply.body) else {
        return Ok(response_of(reply));
    };
    let salt = Hash::of(&[key, name.as_bytes()].concat());
    let hashing = HASHING.acquire().await;
    let secret = blocking(move || {
        let mut secret = [0; 32];
        Argon2::default().hash_password_into(&request, &salt.0, &mut secret).map_err(Problem::unavailable)?;
        Ok(secret)
    });
    let secret = secret.await?;
    drop(hashing);
    // Strangers cannot be told apart, so a key is theirs only together with its request.
    let receipt = ReceiptKey { token: token.clone(), key: IdempotencyKey::new(&secret, &[]) };
    let sealed = HttpReply { body: seal(&secret, &reply.body), ..reply };
    let first = match progress(admin, &receipt, KeyedStep::Finish(0, sealed)).await {
        Ok(Progress::Replied(first)) => unseal(&secret, &first.body).filter(|first| *first != reply.body),
        _ => None,
    };
    if let Some(body) = first
        && let Ok(earlier) = serde_json::from_slice::<Grant>(&body)
        && let Ok(AdminReply::Caller(_)) = admin.rules("", RulesRequest::Authenticate(earlier.token)).await
    {
        admin.rules("", RulesRequest::SignOut(token)).await?;
        return Ok(response_of(HttpReply { body, ..reply }));
    }
    Ok(response_of(reply))
}
