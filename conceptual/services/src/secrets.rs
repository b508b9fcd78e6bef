//! Reading secrets from the environment, and keeping them out of replies.

use std::collections::HashMap;

use serde_json::Value as Json;
use url::Url;
use url::form_urlencoded::byte_serialize;

const REDACTED: &str = "[secret]";
/// A shorter secret is likely to be part of other text by chance, so it is replaced only where it is a whole string.
const MIN_EMBEDDED_BYTES: usize = 6;

#[derive(Debug, thiserror::Error)]
#[error("the environment variable {0} is not set for the rules' process")]
pub(crate) struct UnsetVariable(String);

/// The variables that secrets are read from.
pub struct Environment(pub HashMap<String, String>);

impl Environment {
    pub fn of_process() -> Self {
        let variables =
            std::env::vars_os().map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()));
        Self(variables.flatten().collect())
    }

    /// A value that has come from a file often ends in a line break, which is no part of it.
    pub(crate) fn get(&self, name: &str) -> Result<&str, UnsetVariable> {
        let value = self.0.get(name).map(|value| value.trim()).filter(|value| !value.is_empty());
        value.ok_or_else(|| UnsetVariable(name.to_owned()))
    }
}

/// The secrets that went with a request, which a service may echo.
#[derive(Default)]
pub(crate) struct Redactor(Vec<String>);

impl Redactor {
    /// A header such as `Bearer abc` may come back without its scheme.
    pub(crate) fn add_header(&mut self, value: &str) {
        [value]
            .into_iter()
            .chain(value.split_once(' ').map(|(_, rest)| rest.trim()))
            .for_each(|it| self.add(it));
    }

    /// A webhook has its key in its path or its query.
    pub(crate) fn add_url(&mut self, url: &Url) {
        self.add(url.as_str().trim_end_matches('/'));
        let segments = url.path_segments().into_iter().flatten().map(Into::into);
        let parts = segments.chain(url.query_pairs().map(|(_, value)| value));
        // A short one is more likely a word such as `scores`.
        parts.filter(|part| part.len() >= 2 * MIN_EMBEDDED_BYTES).for_each(|part| self.add(&part));
    }

    fn add(&mut self, secret: &str) {
        self.0.extend([secret.to_owned(), byte_serialize(secret.as_bytes()).collect()]);
    }

    fn text(&self, text: String) -> String {
        self.0.iter().fold(text, |text, secret| match secret.len() {
            MIN_EMBEDDED_BYTES.. => text.replace(secret, REDACTED),
            _ if text == *secret => REDACTED.to_owned(),
            _ => text,
        })
    }

    pub(crate) fn json(&self, json: Json) -> Json {
        let is_secret = |text: String| text.len() >= MIN_EMBEDDED_BYTES && self.0.contains(&text);
        match json {
            Json::String(text) => self.text(text).into(),
            Json::Number(number) if is_secret(number.to_string()) => REDACTED.into(),
            Json::Array(items) => items.into_iter().map(|item| self.json(item)).collect(),
            Json::Object(entries) => {
                entries.into_iter().map(|(key, it)| (self.text(key), self.json(it))).collect()
            }
            other => other,
        }
    }
}
