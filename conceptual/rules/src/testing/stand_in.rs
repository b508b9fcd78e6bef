//! `t:service`: a test's function that stands in for an outside service.

use dee_model::service::{ServiceOutcome, ServiceRequest};
use dee_model::value::Value;

use crate::json;
use crate::runtime::options::{self, Options};
use crate::state::RuleError;

/// What the function is given.
pub(super) fn request_value(request: &ServiceRequest) -> Value {
    let body = request.json.as_deref().map(|text| serde_json::from_str(text).expect("the rules wrote it"));
    Value::record([
        ("method", request.method.as_str().into()),
        ("path", request.path.as_str().into()),
        ("key", request.key.as_str().into()),
        ("json", body.map(json::to_value).unwrap_or_default()),
    ])
}

/// Reads what it returns. Nil is a service that does not answer.
pub(super) fn outcome(reply: Value) -> Result<ServiceOutcome, RuleError> {
    if reply == Value::Nil {
        return Ok(ServiceOutcome::Unreachable("it did not answer".to_owned()));
    }
    let mut given = Options::new(reply, "a stand-in's reply", &["status", "json"])?;
    let status = given.take("status", |value, what| options::number(value, 100.0..=599.0, what))?;
    Ok(ServiceOutcome::Replied {
        status: status.map_or(200, |status| status as u16),
        json: given.take("json", |value, _| Ok(json::from_value(value)))?,
        retry_after: None,
    })
}
