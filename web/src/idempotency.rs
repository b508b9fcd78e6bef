//! Answers a repeated `Idempotency-Key` from memory.

use std::collections::{HashMap, VecDeque};
use std::sync::{Arc, Mutex, PoisonError};

use axum::body::{Body, Bytes};
use axum::extract::Request;
use axum::http::response::Parts;
use axum::http::{StatusCode, request};
use axum::middleware::Next;
use axum::response::Response;
use dee_protocol::asset::Hash;

use crate::Shared;
use crate::guard::Bearer;
use crate::problem::{Problem, Result};

pub(crate) const MAX_KEY_BYTES: usize = 200;
pub(crate) const HEADER: &str = "idempotency-key";
/// Past these, the oldest are forgotten.
const KEYS_A_CALLER: usize = 256;
const CALLERS: usize = 1024;
/// Of a longer reply, only the status is kept.
const MAX_KEPT_BYTES: usize = 16 << 10;

/// A request's key and fingerprint, and its reply once it has one.
struct Memo {
    key: Hash,
    fingerprint: Hash,
    reply: tokio::sync::Mutex<Option<(Parts, Option<Bytes>)>>,
}

type Memos = VecDeque<Arc<Memo>>;

/// Each caller's memos, and the callers, the latest first.
#[derive(Default)]
pub(crate) struct Replies(Mutex<(HashMap<String, Memos>, VecDeque<String>)>);

impl Replies {
    fn memo(&self, caller: &str, key: Hash, fingerprint: Hash) -> Arc<Memo> {
        let (by_caller, callers) = &mut *self.0.lock().unwrap_or_else(PoisonError::into_inner);
        callers.retain(|other| other != caller);
        callers.push_front(caller.to_owned());
        callers.drain(CALLERS.min(callers.len())..).for_each(|forgotten| drop(by_caller.remove(&forgotten)));
        let memos = by_caller.entry(caller.to_owned()).or_default();
        memos.iter().find(|memo| memo.key == key).cloned().unwrap_or_else(|| {
            memos.truncate(KEYS_A_CALLER - 1);
            memos.push_front(Arc::new(Memo { key, fingerprint, reply: None.into() }));
            memos[0].clone()
        })
    }
}

pub(crate) async fn run_once(
    app: &Shared,
    head: request::Parts,
    body: Bytes,
    next: Next,
) -> Result<Response> {
    let key = head.headers.get(HEADER).map(|key| key.as_bytes().to_vec());
    let Some(key) = key.filter(|key| !key.is_empty() && !head.method.is_safe()) else {
        return Ok(next.run(Request::from_parts(head, body.into())).await);
    };
    if key.len() > MAX_KEY_BYTES {
        return Err(Problem::invalid(format!("an idempotency key has at most {MAX_KEY_BYTES} bytes")));
    }
    let fingerprint = Hash::of(&[format!("{} {}\n", head.method, head.uri).as_bytes(), &body].concat());
    let memo = match head.extensions.get::<Bearer>() {
        Some(Bearer { caller, .. }) => app.replies.memo(&caller.name, Hash::of(&key), fingerprint),
        // Strangers cannot be told apart, so one gets back only the reply to exactly the request that it sent.
        None => app.replies.memo("", Hash::of(&[&key[..], &fingerprint.0].concat()), fingerprint),
    };
    if memo.fingerprint != fingerprint {
        return Err(Problem::invalid("that idempotency key has been used for another request"));
    }
    answer(memo, Request::from_parts(head, body.into()), next).await
}

async fn answer(memo: Arc<Memo>, request: Request, next: Next) -> Result<Response> {
    let mut kept = memo.reply.lock().await;
    match kept.clone() {
        Some((head, Some(body))) => return Ok(Response::from_parts(head, body.into())),
        Some((head, None)) => {
            return Err(Problem::refused(format!(
                "that was done, and answered {} at too great a length to keep",
                head.status
            )));
        }
        None => {}
    }
    let (head, body) = next.run(request).await.into_parts();
    let body = axum::body::to_bytes(body, usize::MAX).await.map_err(Problem::unavailable)?;
    if ![StatusCode::TOO_MANY_REQUESTS, StatusCode::SERVICE_UNAVAILABLE].contains(&head.status) {
        *kept = Some((head.clone(), (body.len() <= MAX_KEPT_BYTES).then(|| body.clone())));
    }
    Ok(Response::from_parts(head, Body::from(body)))
}
