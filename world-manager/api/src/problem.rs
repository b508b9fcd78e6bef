//! Errors, as RFC 9457's problem details.

use std::time::Duration;

use axum::Json;
use axum::http::{HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use dee_admin_protocol::{AdminError, AdminErrorKind, SourceError};
use serde::Serialize;
use utoipa::ToSchema;

pub(crate) const MEDIA_TYPE: &str = "application/problem+json";
/// The most of axum's own account of a bad request that is passed on.
const MAX_REJECTION_BYTES: usize = 4 << 10;

pub(crate) type Result<T> = std::result::Result<T, Problem>;

/// Why a request failed. Unless the status is 503, nothing has changed.
#[derive(Debug, Serialize, ToSchema)]
pub(crate) struct Problem {
    /// The name of the status.
    title: &'static str,
    /// The HTTP status.
    status: u16,
    /// The cause.
    detail: String,
    /// The mistakes in content or in a chunk of Lua, if those are the cause.
    errors: Vec<SourceError>,
    /// For `Retry-After`. Where nothing says how long a refusal will last, the caller is told to try in a second.
    #[serde(skip)]
    wait: Duration,
}

impl Problem {
    pub(crate) fn new(status: StatusCode, detail: impl Into<String>) -> Self {
        let title = status.canonical_reason().unwrap_or_default();
        Self {
            title,
            status: status.as_u16(),
            detail: detail.into(),
            errors: Vec::new(),
            wait: Duration::ZERO,
        }
    }

    pub(crate) fn not_found(detail: impl Into<String>) -> Self {
        Self::new(StatusCode::NOT_FOUND, detail)
    }

    pub(crate) fn invalid(detail: impl Into<String>) -> Self {
        Self::new(StatusCode::UNPROCESSABLE_ENTITY, detail)
    }

    pub(crate) fn conflict(detail: impl Into<String>) -> Self {
        Self::new(StatusCode::CONFLICT, detail)
    }

    pub(crate) fn too_many(detail: impl Into<String>) -> Self {
        Self::new(StatusCode::TOO_MANY_REQUESTS, detail)
    }

    pub(crate) fn unavailable(detail: impl ToString) -> Self {
        Self::new(StatusCode::SERVICE_UNAVAILABLE, detail.to_string())
    }

    pub(crate) fn retry_after(self, wait: Duration) -> Self {
        Self { wait, ..self }
    }

    pub(crate) fn status(&self) -> StatusCode {
        StatusCode::from_u16(self.status).expect("it was made from one")
    }

    pub(crate) fn detail(&self) -> &str {
        &self.detail
    }
}

impl From<AdminError> for Problem {
    fn from(AdminError { kind, detail, errors, wait }: AdminError) -> Self {
        let status = match kind {
            AdminErrorKind::NotFound => StatusCode::NOT_FOUND,
            AdminErrorKind::Invalid => StatusCode::UNPROCESSABLE_ENTITY,
            AdminErrorKind::Unavailable => StatusCode::SERVICE_UNAVAILABLE,
            AdminErrorKind::Conflict | AdminErrorKind::Failed => StatusCode::CONFLICT,
            AdminErrorKind::Unauthenticated => StatusCode::UNAUTHORIZED,
            AdminErrorKind::Forbidden => StatusCode::FORBIDDEN,
            AdminErrorKind::RateLimited => StatusCode::TOO_MANY_REQUESTS,
        };
        Self { errors, wait, ..Self::new(status, detail) }
    }
}

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        let (status, seconds) = (self.status(), self.wait.as_secs_f64().ceil().max(1.0));
        let advice = match status {
            StatusCode::UNAUTHORIZED => Some([(header::WWW_AUTHENTICATE, "Bearer".to_owned())]),
            StatusCode::TOO_MANY_REQUESTS | StatusCode::SERVICE_UNAVAILABLE => {
                Some([(header::RETRY_AFTER, seconds.to_string())])
            }
            _ => None,
        };
        (status, advice, [(header::CONTENT_TYPE, MEDIA_TYPE)], Json(self)).into_response()
    }
}

pub(crate) async fn unknown_path() -> Problem {
    Problem::not_found("there is nothing at this path; the links at /api lead to all that there is")
}

/// Makes a problem of any other error, such as axum's plain text about a body that it cannot read.
pub(crate) async fn normalize_response(mut response: Response) -> Response {
    let headers = response.headers_mut();
    headers.insert(header::CACHE_CONTROL, HeaderValue::from_static("no-store"));
    headers.insert(header::X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
    let is_problem = headers.get(header::CONTENT_TYPE).is_some_and(|kind| kind == MEDIA_TYPE);
    if is_problem || response.status().as_u16() < 400 {
        return response;
    }
    let (mut head, body) = response.into_parts();
    let text = axum::body::to_bytes(body, MAX_REJECTION_BYTES).await.unwrap_or_default();
    let detail = match String::from_utf8_lossy(&text) {
        _ if head.status == StatusCode::METHOD_NOT_ALLOWED => "this path does not take that method".into(),
        text if text.is_empty() => "the request cannot be read".into(),
        text => text,
    };
    head.headers.remove(header::CONTENT_LENGTH);
    head.headers.remove(header::CONTENT_TYPE);
    (head.headers, Problem::new(head.status, detail)).into_response()
}
