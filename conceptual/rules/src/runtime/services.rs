//! `dee.request`: a call to an outside service.

use std::fmt::Write;
use std::rc::Rc;

use dee_model::service::{MAX_SERVICE_BODY_BYTES, ServiceRequest};
use dee_model::text;
use dee_model::value::Value;
use dee_script::{charge, did_you_mean};
use mlua::{Lua, Value as LuaValue, Variadic};

use super::bindings::Bindings;
use super::context::HandlerContext;
use super::options::{self, Options, text_argument};
use super::timers::callback;
use crate::json;
use crate::state::{PendingServiceRequest, RuleError};

const CALL: &str = "dee.request";
const METHODS: [&str; 6] = ["GET", "POST", "PUT", "PATCH", "DELETE", "HEAD"];
const MAX_PATH_BYTES: usize = 4 << 10;

pub(super) fn bind(bindings: &mut Bindings, context: &Rc<HandlerContext>) -> mlua::Result<()> {
    bindings.dee.add("request", context, request)
}

fn request(
    context: &HandlerContext,
    lua: &Lua,
    (entity, service, given, rest): (LuaValue, LuaValue, LuaValue, Variadic<LuaValue>),
) -> mlua::Result<()> {
    context.count_request()?;
    let id = options::entity(options::data(lua, &entity, CALL)?, "the first argument of dee.request")?;
    let service = text_argument(lua, &service, "a service's name")?;
    let mut given =
        Options::new(options::data(lua, &given, CALL)?, "a request", &["method", "path", "json"])?;
    let json = given.take("json", body)?;
    let method = given.take("method", method)?.unwrap_or(if json.is_some() { "POST" } else { "GET" });
    let path =
        given.take("path", |path, what| encoded_path(&options::text(path, what)?))?.unwrap_or_default();
    charge((path.len() + json.as_ref().map_or(0, String::len)) as u64)?;
    let listener = (!rest.is_empty()).then(|| callback(context, lua, id, CALL, &rest)).transpose()?;
    context.write(|state| {
        state.entities.require(id)?;
        let services = &state.schema().services;
        if !services.contains_key(&service) {
            let hint = did_you_mean(&service, services.keys().map(String::as_str));
            return Err(RuleError(format!("game.toml names no service \"{service}\"{hint}")));
        }
        let key = state.services.next_key();
        let pending = PendingServiceRequest {
            request: ServiceRequest { service, key, method: method.to_owned(), path, json },
            listener: listener.map(|callback| (id, callback)),
            actor: context.actor(),
        };
        state.services.add(&mut state.undo, pending)
    })
}

fn method(given: Value, what: &str) -> Result<&'static str, RuleError> {
    let given = options::text(given, what)?;
    let known = METHODS.into_iter().find(|method| method.eq_ignore_ascii_case(&given));
    known.ok_or_else(|| {
        RuleError(format!(
            "there is no method {given:?}{}",
            options::hint(&given, "the methods are", &METHODS)
        ))
    })
}

fn body(given: Value, what: &str) -> Result<String, RuleError> {
    let json = json::from_value(given).to_string();
    if json.len() > MAX_SERVICE_BODY_BYTES {
        return Err(RuleError(format!("{what} is over the limit of {MAX_SERVICE_BODY_BYTES} bytes")));
    }
    Ok(json)
}

/// A path and query that stay under the URL that they are added to, with what a URL cannot hold percent-encoded.
fn encoded_path(given: &str) -> Result<String, RuleError> {
    let given = text::plain(given);
    if given.len() > MAX_PATH_BYTES {
        return Err(RuleError(format!("a request's path is over the limit of {MAX_PATH_BYTES} bytes")));
    }
    let refuse = |why: &str| Err(RuleError(format!("a request's path {why}, not {given:?}")));
    let path = given.split('?').next().unwrap_or_default();
    if !path.is_empty() && !path.starts_with('/') || path.starts_with("//") {
        return refuse("must start with one \"/\"");
    }
    // Some servers decode a path before they resolve it, or ignore what follows a semicolon.
    let decoded = path.to_ascii_lowercase().replace("%2e", ".").replace("%2f", "/").replace("%5c", "/");
    if decoded.split(['/', '\\']).any(|segment| segment.split(';').next() == Some("..")) {
        return refuse("must stay under its service's URL");
    }
    let mut encoded = String::new();
    for byte in given.bytes() {
        if byte.is_ascii_graphic() && !b"\"#<>\\^`{|}".contains(&byte) {
            encoded.push(byte.into());
        } else {
            _ = write!(encoded, "%{byte:02X}");
        }
    }
    Ok(encoded)
}
