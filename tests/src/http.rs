//! A plain HTTP client for a world's API.

use serde_json::{Value as Json, json};
use ureq::Agent;
use ureq::http::{HeaderMap, Request};

use crate::World;

/// A caller of one world's API.
#[derive(Clone)]
pub struct Api {
    /// Such as `http://127.0.0.1:8080`.
    pub origin: String,
    /// Its bearer token.
    pub token: Option<String>,
    agent: Agent,
}

/// What came back.
#[derive(Debug)]
pub struct Reply {
    /// The status.
    pub status: u16,
    /// The headers.
    pub headers: HeaderMap,
    /// The body.
    pub bytes: Vec<u8>,
    /// The body as JSON; null if it is not.
    pub json: Json,
}

impl Reply {
    /// The JSON of a reply that must be a success.
    #[track_caller]
    pub fn ok(self) -> Json {
        assert!(self.status < 300, "{} {}", self.status, self.json);
        self.json
    }
}

impl Api {
    /// A caller with no token.
    pub fn stranger(world: &World) -> Self {
        Self::at(format!("http://{}", world.json(&["status"])["http"].as_str().unwrap()))
    }

    /// A caller with no token, on the players' port.
    pub fn on_web(world: &World) -> Self {
        Self::at(world.json(&["status"])["web"].as_str().unwrap().trim_end_matches('/').to_owned())
    }

    /// The same caller, with none of its connections.
    pub fn reconnected(&self) -> Self {
        Self { token: self.token.clone(), ..Self::at(self.origin.clone()) }
    }

    fn at(origin: String) -> Self {
        let agent = Agent::config_builder().http_status_as_error(false).proxy(None).build().into();
        Self { origin, token: None, agent }
    }

    /// A caller with a new token of this role, which is also its name.
    pub fn with_role(world: &World, role: &str) -> Self {
        Self::stranger(world).holding(&world.json(&["token", "create", role, "--role", role]))
    }

    /// The same client, with the token of this grant.
    pub fn holding(&self, grant: &Json) -> Self {
        Self { token: Some(grant["token"].as_str().unwrap().to_owned()), ..self.clone() }
    }

    /// Sends any request, and returns as soon as its reply begins.
    pub fn open(
        &self,
        method: &str,
        path: &str,
        headers: &[(&str, &str)],
        body: &[u8],
    ) -> ureq::http::Response<ureq::Body> {
        let mut request = Request::builder().method(method).uri(format!("{}{path}", self.origin));
        let bearer = self.token.as_ref().map(|token| format!("Bearer {token}"));
        let usual = [
            bearer.as_deref().map(|it| ("authorization", it)),
            (!body.is_empty()).then_some(("content-type", "application/json")),
        ];
        for (name, value) in usual.into_iter().flatten().chain(headers.iter().copied()) {
            request = request.header(name, value);
        }
        self.agent.run(request.body(body).unwrap()).unwrap()
    }

    /// Sends any request.
    pub fn raw(&self, method: &str, path: &str, headers: &[(&str, &str)], body: &[u8]) -> Reply {
        let (head, mut body) = self.open(method, path, headers, body).into_parts();
        let bytes = body.read_to_vec().unwrap();
        Reply {
            status: head.status.as_u16(),
            headers: head.headers,
            json: serde_json::from_slice(&bytes).unwrap_or_default(),
            bytes,
        }
    }

    /// Sends JSON.
    pub fn send(&self, method: &str, path: &str, body: Json) -> Reply {
        self.raw(method, path, &[], body.to_string().as_bytes())
    }

    /// Gets what must be there.
    #[track_caller]
    pub fn get(&self, path: &str) -> Json {
        self.raw("GET", path, &[], &[]).ok()
    }

    /// Follows one of a resource's links.
    #[track_caller]
    pub fn follow(&self, resource: &Json, relation: &str) -> Json {
        self.get(
            resource["links"][relation].as_str().unwrap_or_else(|| panic!("no {relation} in {resource}")),
        )
    }

    /// Fills in and sends the form of this name or title that a resource has.
    #[track_caller]
    pub fn submit(&self, resource: &Json, name: &str, filled: Json) -> Reply {
        let is_named = |form: &&Json| form["name"] == name || form["title"] == name;
        let form = resource["forms"].as_array().unwrap().iter().find(is_named);
        let form = form.unwrap_or_else(|| panic!("no form {name} in {resource}"));
        let mut body = form["values"].as_object().unwrap().clone();
        body.extend(filled.as_object().unwrap().clone());
        self.send(form["method"].as_str().unwrap(), form["href"].as_str().unwrap(), json!(body))
    }

    /// Makes an account by the root's form, and returns its client.
    #[track_caller]
    pub fn sign_up(&self, name: &str) -> Self {
        self.holding(
            &self
                .submit(&self.get("/api"), "sign_up", json!({ "name": name, "password": "correct horse" }))
                .ok(),
        )
    }
}
