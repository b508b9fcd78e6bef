//! One attempt at a request to a service.

use std::time::{Duration, Instant};

use dee_model::service::{MAX_SERVICE_BODY_BYTES, ServiceAddress, ServiceCall, ServiceOutcome};
use ureq::http::{HeaderMap, HeaderName, HeaderValue, Request, Response, header};
use url::Url;

use crate::http::{HttpClient, HttpError, safe_url};
use crate::secrets::{Environment, Redactor, UnsetVariable};

const MAX_REDIRECTS: usize = 5;
const JSON: HeaderValue = HeaderValue::from_static("application/json");

#[derive(Debug, thiserror::Error)]
enum CallError {
    #[error(transparent)]
    Http(#[from] HttpError),
    #[error(transparent)]
    Unset(#[from] UnsetVariable),
    #[error("the value of its header {0} cannot be sent in HTTP")]
    Header(String),
    #[error("the method or the path cannot be sent in HTTP")]
    Request,
    #[error("the path leads outside the service")]
    PathEscapes,
    #[error("it redirects outside the service")]
    RedirectEscapes,
    #[error("it redirects more than {MAX_REDIRECTS} times")]
    TooManyRedirects,
}

pub(crate) fn attempt(http: &HttpClient, environment: &Environment, call: &ServiceCall) -> ServiceOutcome {
    let mut redactor = Redactor::default();
    match exchange(http, environment, call, &mut redactor) {
        Ok(reply) => {
            let body = reply.body().strip_prefix("\u{feff}".as_bytes()).unwrap_or(reply.body());
            let retry_after =
                reply.headers().get(header::RETRY_AFTER).and_then(|it| it.to_str().ok()?.parse().ok());
            ServiceOutcome::Replied {
                status: reply.status().as_u16(),
                json: serde_json::from_slice(body).ok().map(|json| redactor.json(json)),
                retry_after: retry_after.map(|seconds: u32| Duration::from_secs(seconds.into())),
            }
        }
        Err(CallError::Http(error))
            if !matches!(error, HttpError::UnsafeUrl | HttpError::TooLarge { .. }) =>
        {
            ServiceOutcome::Unreachable(error.to_string())
        }
        Err(error) => ServiceOutcome::Failed(error.to_string()),
    }
}

fn exchange(
    http: &HttpClient,
    environment: &Environment,
    call: &ServiceCall,
    redactor: &mut Redactor,
) -> Result<Response<Vec<u8>>, CallError> {
    let deadline = Instant::now() + call.service.timeout;
    let base = match &call.service.address {
        ServiceAddress::Url(url) => safe_url(url)?,
        ServiceAddress::UrlEnv(name) => {
            safe_url(environment.get(name)?).inspect(|url| redactor.add_url(url))?
        }
    };
    let mut url = within(&base, with_path(&base, &call.request.path)).ok_or(CallError::PathEscapes)?;
    let mut headers = headers(environment, call, redactor)?;
    let (mut method, mut body) = (&*call.request.method, call.request.json.as_deref().unwrap_or_default());
    for _ in 0..=MAX_REDIRECTS {
        let request = Request::builder().method(method).uri(url.as_str()).body(body.as_bytes().to_vec());
        let mut request = request.map_err(|_| CallError::Request)?;
        *request.headers_mut() = headers.clone();
        let reply = http.send(request, deadline, MAX_SERVICE_BODY_BYTES)?;
        let location = reply.headers().get(header::LOCATION).and_then(|it| it.to_str().ok());
        let Some(location) = location.filter(|_| reply.status().is_redirection()) else { return Ok(reply) };
        url =
            url.join(location).ok().and_then(|next| within(&base, next)).ok_or(CallError::RedirectEscapes)?;
        // Browsers do this after 301 and 302 too, but then a request would seem to succeed without being made.
        if reply.status() == 303 {
            (method, body) = ("GET", "");
            headers.remove(header::CONTENT_TYPE);
        }
    }
    Err(CallError::TooManyRedirects)
}

/// The path is set and never parsed as a URL, so nothing in it can change the host.
fn with_path(base: &Url, path: &str) -> Url {
    let (path, query) = path.split_once('?').map_or((path, None), |(path, query)| (path, Some(query)));
    let mut url = base.clone();
    if !path.is_empty() {
        url.set_path(&format!(
            "{}/{}",
            base.path().trim_end_matches('/'),
            path.strip_prefix('/').unwrap_or(path)
        ));
    }
    let queries = Vec::from_iter(base.query().into_iter().chain(query));
    url.set_query(Some(queries.join("&")).filter(|query| !query.is_empty()).as_deref());
    url
}

/// A URL without its fragment, if it has the service's origin and is at or under its path.
fn within(base: &Url, mut url: Url) -> Option<Url> {
    let rest = url.path().strip_prefix(base.path().trim_end_matches('/'))?;
    let is_within = url.origin() == base.origin() && (rest.is_empty() || rest.starts_with('/'));
    url.set_fragment(None);
    safe_url(url.as_str()).ok().filter(|_| is_within)
}

fn headers(
    environment: &Environment,
    call: &ServiceCall,
    redactor: &mut Redactor,
) -> Result<HeaderMap, CallError> {
    let mut headers = HeaderMap::from_iter([(header::ACCEPT, JSON)]);
    headers.extend(call.request.json.as_ref().map(|_| (header::CONTENT_TYPE, JSON)));
    let mut insert = |name: &str, value: &str| {
        let parsed = HeaderName::try_from(name).ok().zip(HeaderValue::try_from(value).ok());
        parsed
            .map(|(name, value)| _ = headers.insert(name, value))
            .ok_or_else(|| CallError::Header(name.to_owned()))
    };
    for (name, variable) in &call.service.headers_env {
        let value = environment.get(variable)?;
        redactor.add_header(value);
        insert(name, value)?;
    }
    insert("Idempotency-Key", &call.request.key)?;
    Ok(headers)
}
