//! The OpenAPI description. It is generated from the handlers, and is also where the guard reads the role that
//! each operation needs, so the two cannot disagree.

use std::collections::HashMap;

use axum::body::Bytes;
use axum::http::{Method, header};
use axum::response::IntoResponse;
use dee_admin_protocol::accounts::AccountRole;
use serde_json::{Value as Json, json};
use utoipa::openapi::OpenApi;

use crate::problem;

const PROBLEMS: [(&str, &str); 12] = [
    ("400", "The request cannot be read"),
    ("401", "There is no token, or it or the password is wrong"),
    ("403", "The caller's role is too low, or the request comes from another site"),
    ("404", "What was named does not exist"),
    ("408", "The body was too slow to arrive"),
    ("409", "The world refuses"),
    ("413", "The body is too large"),
    ("415", "The body is not JSON"),
    ("421", "The server does not answer to the request's `Host`"),
    ("422", "A value is wrong, or the idempotency key has been used for another request"),
    ("429", "There have been too many requests"),
    ("503", "The world cannot be reached; a change may or may not have happened"),
];

pub(crate) struct ApiSpec {
    /// Written out once, since it is long and anyone may ask for it.
    document: Bytes,
    /// By method and path. An operation that anyone may use has none.
    roles: HashMap<(Method, String), Option<AccountRole>>,
}

impl ApiSpec {
    /// Operations that need a role above `highest` are left out of the document.
    pub(crate) fn new(outline: OpenApi, highest: AccountRole) -> Self {
        let mut document = json!(outline);
        document["info"] = json!({
            "title": "DEE",
            "version": env!("CARGO_PKG_VERSION"),
            "description": "Start at /api and follow `links` and `forms`. An operation's scope is the lowest role \
                            that may use it: player, moderator, designer or operator.",
        });
        document["components"]["securitySchemes"] =
            json!({ "bearer": { "type": "http", "scheme": "bearer" } });
        let mut roles = HashMap::from([((Method::GET, "/api/openapi.json".to_owned()), None)]);
        let paths = document["paths"].as_object_mut().expect("there are operations");
        paths.retain(|path, item| {
            let operations = item.as_object_mut().expect("a path is an object");
            operations.retain(|method, operation| {
                let method: Method = method.to_uppercase().parse().expect("a path has only operations");
                let scope = operation.pointer("/security/0/bearer/0").cloned();
                let role = scope.map(|scope| serde_json::from_value(scope).expect("every scope is a role"));
                add_common_parts(&method, operation);
                roles.insert((method, path.clone()), role);
                role <= Some(highest)
            });
            !operations.is_empty()
        });
        Self { document: document.to_string().into(), roles }
    }

    pub(crate) fn response(&self) -> impl IntoResponse + use<> {
        ([(header::CONTENT_TYPE, "application/json")], self.document.clone())
    }

    /// The lowest role that may use an operation. An unknown one needs a token before it gets its 404.
    pub(crate) fn required_role(&self, method: &Method, path: &str) -> Option<AccountRole> {
        let method = if method == Method::HEAD { Method::GET } else { method.clone() };
        self.roles.get(&(method, path.to_owned())).copied().unwrap_or(Some(AccountRole::Player))
    }
}

fn add_common_parts(method: &Method, operation: &mut Json) {
    for (status, description) in PROBLEMS {
        let content =
            json!({ problem::MEDIA_TYPE: { "schema": { "$ref": "#/components/schemas/Problem" } } });
        operation["responses"][status] = json!({ "description": description, "content": content });
    }
    for status in ["429", "503"] {
        operation["responses"][status]["headers"] = json!({
            "Retry-After": { "description": "Seconds to wait", "schema": { "type": "integer", "minimum": 1 } },
        });
    }
    if !method.is_safe() {
        let key = json!({
            "name": "Idempotency-Key",
            "in": "header",
            "description": "A request that is sent again with the same key gets the first reply, and does nothing more",
            "schema": { "type": "string", "maxLength": crate::idempotency::MAX_KEY_BYTES },
        });
        let others = operation["parameters"].as_array().cloned().unwrap_or_default();
        operation["parameters"] = others.into_iter().chain([key]).collect();
    }
}
