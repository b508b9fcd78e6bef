//! Reads `[services.NAME]` and `[sign_in.NAME]`. A value that is refused may be a secret, so no message repeats it.

use std::collections::BTreeMap;
use std::time::Duration;

use dee_model::service::{Service, ServiceAddress, SignInProvider};
use url::{Host, Url};

use crate::parse::context::{MAX_LABEL_CHARS, label_for};
use crate::tree::node::ValueNode;
use crate::tree::report::Report;

const MAX_ENTRIES: usize = 32;
const MAX_NAME_BYTES: usize = 64;
const TIMEOUT_S: std::ops::RangeInclusive<f64> = 0.05..=120.0;
const DEFAULT_TIMEOUT_S: f64 = 10.0;
const MAX_ATTEMPTS: u32 = 100;
const DEFAULT_ATTEMPTS: u32 = 8;
/// The headers that say where a request goes, where it ends and which one it is.
const ENGINE_HEADERS: [&str; 5] =
    ["host", "connection", "content-length", "transfer-encoding", "idempotency-key"];
/// The variables that hold the engine's own secrets. Whoever may edit a game must not be able to send those out.
const ENGINE_VARIABLES: [&str; 3] = ["DEE_STORE", "DEE_PASS", "PGPASSWORD"];

pub(crate) fn read_services(root: &ValueNode, report: &Report) -> BTreeMap<String, Service> {
    sections(root, "services", report, |_, node| read_service(node, report))
}

pub(crate) fn read_providers(root: &ValueNode, report: &Report) -> BTreeMap<String, SignInProvider> {
    sections(root, "sign_in", report, |name, node| read_provider(name, node, report))
}

fn sections<T>(
    root: &ValueNode,
    key: &str,
    report: &Report,
    read: impl Fn(&str, &ValueNode) -> Option<T>,
) -> BTreeMap<String, T> {
    let section = |(name, node): (&str, &ValueNode)| {
        if !is_word(name, "_-") || name.len() > MAX_NAME_BYTES {
            let wanted = format!("a name of at most {MAX_NAME_BYTES} letters, digits, _ and -");
            return report.error(&node.key_path, format!("{} needs {wanted}", node.key_path));
        }
        Some((name.to_owned(), read(name, node)?))
    };
    root.entries(report, key, MAX_ENTRIES).into_iter().filter_map(section).collect()
}

fn read_service(node: &ValueNode, report: &Report) -> Option<Service> {
    node.keys(report, &["url", "url_env", "headers_env", "timeout", "attempts"])?;
    let headers = node.entries(report, "headers_env", MAX_ENTRIES).into_iter();
    let attempts = node.get("attempts").and_then(|attempts| attempts.whole_number(report, 1..=MAX_ATTEMPTS));
    Some(Service {
        headers_env: headers.filter_map(|(name, variable)| read_header(name, variable, report)).collect(),
        timeout: Duration::from_secs_f64(node.number_or(report, "timeout", TIMEOUT_S, DEFAULT_TIMEOUT_S)),
        attempts: attempts.unwrap_or(DEFAULT_ATTEMPTS),
        address: match (node.get("url"), node.get("url_env")) {
            (Some(url), None) => ServiceAddress::Url(read_url(url, "url_env or headers_env", report)?),
            (None, Some(variable)) => ServiceAddress::UrlEnv(read_variable(variable, report)?),
            _ => report
                .error(&node.key_path, format!("{} needs exactly one of url, url_env", node.key_path))?,
        },
    })
}

fn read_header(name: &str, variable: &ValueNode, report: &Report) -> Option<(String, String)> {
    let why = match name.to_ascii_lowercase() {
        _ if !is_word(name, "-_.") => "is not the name of an HTTP header",
        name if ENGINE_HEADERS.contains(&name.as_str()) => "is a header that the engine sets",
        _ => return Some((name.to_owned(), read_variable(variable, report)?)),
    };
    report.error(&variable.key_path, format!("{} {why}", variable.key_path))
}

fn read_provider(name: &str, node: &ValueNode, report: &Report) -> Option<SignInProvider> {
    node.keys(report, &["issuer", "client_id", "secret_env", "label"])?;
    let label = node.get("label").and_then(|label| label.words(report, MAX_LABEL_CHARS));
    let issuer = node.required(report, "issuer").and_then(|issuer| read_url(issuer, "secret_env", report));
    Some(SignInProvider {
        label: label.unwrap_or_else(|| label_for(name)),
        secret_env: node.get("secret_env").and_then(|variable| read_variable(variable, report)),
        client_id: node.required(report, "client_id")?.words(report, MAX_LABEL_CHARS)?,
        issuer: issuer?,
    })
}

/// A URL as it is written, since an issuer's must match its tokens' exactly. `secret_keys` are where secrets go.
fn read_url(node: &ValueNode, secret_keys: &str, report: &Report) -> Option<String> {
    let text = node.text(report)?;
    let why = match Url::parse(text) {
        Err(error) => format!("is not a URL such as \"https://example.com\": {error}"),
        Ok(_) if text.contains(char::is_whitespace) => "must not hold a space".to_owned(),
        Ok(url) if !["http", "https"].contains(&url.scheme()) => "must begin with https://".to_owned(),
        Ok(url) if !url.username().is_empty() || url.password().is_some() || url.query().is_some() => {
            format!("must not hold a user, a password or a query; keep secrets in {secret_keys}")
        }
        Ok(url) if url.fragment().is_some() => "must not hold a #".to_owned(),
        Ok(url) if url.scheme() == "http" && !is_loopback(&url) => {
            "must begin with https://, since plain http:// is accepted only on loopback".to_owned()
        }
        Ok(_) => return Some(text.to_owned()),
    };
    report.error(&node.key_path, format!("{} {why}", node.key_path))
}

fn is_loopback(url: &Url) -> bool {
    url.host().is_some_and(|host| match host {
        Host::Domain(name) => name == "localhost",
        Host::Ipv4(address) => address.is_loopback(),
        Host::Ipv6(address) => address.is_loopback(),
    })
}

fn read_variable(node: &ValueNode, report: &Report) -> Option<String> {
    let name = node.text(report)?;
    let why = if !is_word(name, "_") || name.starts_with(|first: char| first.is_ascii_digit()) {
        "must be the name of an environment variable, such as \"SCORES_KEY\", and not its value"
    } else if ENGINE_VARIABLES.contains(&name) {
        "names a variable that holds one of the engine's own secrets"
    } else {
        return Some(name.to_owned());
    };
    report.error(&node.key_path, format!("{} {why}", node.key_path))
}

/// Whether a text is made of ASCII letters, digits and these marks.
fn is_word(text: &str, marks: &str) -> bool {
    !text.is_empty() && text.chars().all(|it| it.is_ascii_alphanumeric() || marks.contains(it))
}
