//! A `postgres://` URL, which is shown without its password.

use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;
use std::sync::Arc;

use percent_encoding::{NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use postgres::Config;
use postgres::config::{Host, SslMode};
use tokio_postgres_rustls::MakeRustlsConnect;

use super::tls::{Roots, Verification};
use crate::store::StoreError;
use crate::store::database::Result;

/// Where a PostgreSQL database is, how to log in to it and how far to trust its certificate.
#[derive(Clone)]
pub struct PostgresUrl(Arc<Parsed>);

struct Parsed {
    text: String,
    /// The text up to its options, without the password.
    shown: String,
    config: Config,
    verification: Verification,
}

fn bad(why: impl Into<String>) -> StoreError {
    StoreError::BadUrl(why.into())
}

impl FromStr for PostgresUrl {
    type Err = StoreError;

    fn from_str(text: &str) -> Result<Self> {
        let (place, query) = text.split_once('?').unwrap_or((text, ""));
        let shown = without_password(place, query)?;
        // The driver knows neither the modes that verify nor `sslrootcert`.
        let (mut mode, mut roots, mut options) = (None, None, Vec::new());
        for option in query.split('&').filter(|option| !option.is_empty()) {
            match option.split_once('=') {
                Some(("sslmode", value)) => mode = Some(value),
                Some(("sslrootcert", value)) => roots = Some(Roots::named(value)?),
                _ => options.push(option.to_owned()),
            }
        }
        let mut config: Config = format!("{place}?{}", options.join("&")).parse().map_err(|error| {
            bad(format!("has an {}", std::error::Error::source(&error).unwrap_or(&error)))
        })?;
        options.extend(mode.map(|mode| format!("sslmode={mode}")));
        options.extend(roots.as_ref().map(|roots| format!("sslrootcert={}", roots.name())));
        let (mode, verification) = security(mode, roots)?;
        let local = config.get_hostaddrs().is_empty()
            && config.get_hosts().iter().all(|host| !matches!(host, Host::Tcp(_)));
        if local && config.get_hosts().is_empty() {
            return Err(bad("names no host"));
        }
        config.ssl_mode(if local { SslMode::Disable } else { mode });
        let text = format!("{place}?{}", options.join("&"));
        Ok(Self(Arc::new(Parsed { text, shown, config, verification })))
    }
}

fn without_password(place: &str, query: &str) -> Result<String> {
    let Some((scheme @ ("postgres" | "postgresql"), rest)) = place.split_once("://") else {
        return Err(bad("must look like postgres://USER:PASSWORD@HOST:PORT/DATABASE"));
    };
    let (login, rest) = rest.split_once('@').unwrap_or(("", rest));
    // Where the password ends would be a guess, and a wrong guess would show part of it.
    if login.contains('/') || rest.contains('@') || query.contains('@') {
        return Err(bad(
            "is ambiguous; within a password or an option, write @ as %40, / as %2F and ? as %3F",
        ));
    }
    let user = login.split(':').next().filter(|user| !user.is_empty());
    Ok(format!("{scheme}://{}{rest}", user.map(|user| format!("{user}@")).unwrap_or_default()))
}

/// What libpq makes of `sslmode` and `sslrootcert`.
fn security(mode: Option<&str>, roots: Option<Roots>) -> Result<(SslMode, Verification)> {
    let needed = || bad("needs sslrootcert=FILE or sslrootcert=system to verify the server");
    Ok(match (mode, roots) {
        (None | Some("verify-full"), Some(Roots::System)) => {
            (SslMode::Require, Verification::Full(Roots::System))
        }
        (_, Some(Roots::System)) => {
            return Err(bad("has sslrootcert=system, which needs sslmode=verify-full"));
        }
        (Some("disable"), _) => (SslMode::Disable, Verification::None),
        (None | Some("prefer"), roots) => {
            (SslMode::Prefer, roots.map_or(Verification::None, Verification::Issuer))
        }
        (Some("require"), roots) => {
            (SslMode::Require, roots.map_or(Verification::None, Verification::Issuer))
        }
        (Some("verify-ca"), roots) => (SslMode::Require, Verification::Issuer(roots.ok_or_else(needed)?)),
        (Some("verify-full"), roots) => (SslMode::Require, Verification::Full(roots.ok_or_else(needed)?)),
        _ => return Err(bad("must have an sslmode of disable, prefer, require, verify-ca or verify-full")),
    })
}

impl Roots {
    /// A path is made absolute, so that a data folder can remember the URL.
    fn named(value: &str) -> Result<Self> {
        let unusable = |error: &dyn fmt::Display| bad(format!("has an unusable sslrootcert: {error}"));
        match &*percent_decode_str(value).decode_utf8().map_err(|error| unusable(&error))? {
            "system" => Ok(Self::System),
            path => {
                std::path::absolute(PathBuf::from(path)).map(Self::File).map_err(|error| unusable(&error))
            }
        }
    }

    fn name(&self) -> String {
        match self {
            Self::System => "system".to_owned(),
            Self::File(path) => utf8_percent_encode(&path.to_string_lossy(), NON_ALPHANUMERIC).to_string(),
        }
    }
}

impl PostgresUrl {
    /// The whole URL, for a private file or another process's environment.
    pub fn with_password(&self) -> &str {
        &self.0.text
    }

    pub(super) fn config(&self) -> &Config {
        &self.0.config
    }

    /// Reads the trusted certificates afresh, so that a standby sees them replaced.
    pub(super) fn tls(&self) -> Result<MakeRustlsConnect> {
        self.0.verification.connector()
    }
}

impl fmt::Display for PostgresUrl {
    fn fmt(&self, to: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.shown.fmt(to)
    }
}

impl fmt::Debug for PostgresUrl {
    fn fmt(&self, to: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, to)
    }
}
