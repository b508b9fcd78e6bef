//! A `postgres://` URL in any of libpq's forms, which is shown without its password.

use std::collections::BTreeMap;
use std::fmt;
use std::net::IpAddr;
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::sync::Arc;
use std::time::Duration;

use percent_encoding::{NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use tokio_postgres::Config;
use tokio_postgres::config::{ChannelBinding, SslMode, SslNegotiation};

use crate::database::Result;
use crate::error::StoreError;
use crate::postgres::connector::{Connector, Host};
use crate::postgres::tls::{Roots, TlsSettings, Verification};

const DEFAULT_PORT: u16 = 5432;
/// For each address of a URL, from dialling to being logged in.
const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
/// Options that name a file. Each is made absolute, so that a data folder can remember the URL.
const FILES: [&str; 3] = ["sslrootcert", "sslcert", "sslkey"];
/// libpq's options that make no difference here. DEE speaks UTF-8, needs the one server that accepts writes, and
/// has keepalives of its own, which its leases depend on.
const NO_EFFECT: [&str; 15] = [
    "client_encoding",
    "gssdelegation",
    "gsslib",
    "keepalives",
    "keepalives_count",
    "keepalives_idle",
    "keepalives_interval",
    "keepalives_retries",
    "krbsrvname",
    "load_balance_hosts",
    "max_protocol_version",
    "sslcompression",
    "sslsni",
    "target_session_attrs",
    "tcp_user_timeout",
];
/// libpq's options that ask for a check or a login that DEE cannot make, and so must not pass over.
const UNSUPPORTED: [&str; 10] = [
    "min_protocol_version",
    "passfile",
    "replication",
    "require_auth",
    "requirepeer",
    "service",
    "sslcertmode",
    "sslcrl",
    "sslcrldir",
    "sslpassword",
];

/// Where a PostgreSQL database is, how to log in to it and how far to trust its certificate.
#[derive(Clone)]
pub struct PostgresUrl(Arc<Parsed>);

struct Parsed {
    text: String,
    /// The text up to its options, without the password.
    shown: String,
    connector: Connector,
}

fn bad(why: impl Into<String>) -> StoreError {
    StoreError::BadUrl(why.into())
}

fn invalid(option: &str) -> StoreError {
    bad(format!("has an invalid value for option `{option}`"))
}

/// Where the password ends would be a guess, and a wrong guess would show part of it.
fn ambiguous() -> StoreError {
    bad("is ambiguous; within a password or an option, write @ as %40, / as %2F and ? as %3F")
}

impl FromStr for PostgresUrl {
    type Err = StoreError;

    fn from_str(text: &str) -> Result<Self> {
        let Some((scheme @ ("postgres" | "postgresql"), rest)) = text.split_once("://") else {
            return Err(bad("must look like postgres://USER:PASSWORD@HOST:PORT/DATABASE"));
        };
        let (login, rest) =
            rest.split_once('@').filter(|(login, _)| !login.contains('/')).unwrap_or(("", rest));
        let (place, query) = rest.split_once('?').unwrap_or((rest, ""));
        let (user, password) = login.split_once(':').unwrap_or((login, ""));
        let may_be_options = login.split_once('?').is_some_and(|(_, after)| after.contains('='));
        if place.contains('@') || user.contains('?') || may_be_options {
            return Err(ambiguous());
        }
        let (hosts, database) = place.split_once('/').unwrap_or((place, ""));
        let (names, ports): (Vec<_>, Vec<_>) = hosts.split(',').map(host_and_port).collect::<Result<_>>()?;

        let mut options = Options::default();
        let (names, ports) = (names.join(","), ports.join(","));
        for (key, value) in
            [("user", user), ("password", password), ("host", &names), ("port", &ports), ("dbname", database)]
        {
            options.set(key, value)?;
        }
        // If the options hold an @, a mistake in them may be the rest of a password.
        let hide = |error| if query.contains('@') { ambiguous() } else { error };
        let kept = query.split('&').filter(|option| !option.is_empty()).map(|option| options.add(option));
        let kept = kept.collect::<Result<Vec<_>>>().map_err(hide)?;
        let connector = options.into_connector().map_err(hide)?;

        let text = format!("{}?{}", &text[..text.len() - rest.len() + place.len()], kept.join("&"));
        let shown = format!("{scheme}://{user}{}{place}", if user.is_empty() { "" } else { "@" });
        Ok(Self(Arc::new(Parsed { text, shown, connector })))
    }
}

/// Splits `HOST:PORT` or `[ADDRESS]:PORT`, of which either part may be missing.
fn host_and_port(text: &str) -> Result<(&str, &str)> {
    match text.strip_prefix('[').map(|rest| rest.split_once(']')) {
        None => Ok(text.split_once(':').unwrap_or((text, ""))),
        Some(Some((address, ""))) => Ok((address, "")),
        Some(Some((address, rest))) => Ok((address, rest.strip_prefix(':').ok_or_else(|| invalid("host"))?)),
        Some(None) => Err(invalid("host")),
    }
}

/// A URL's parts and options, under libpq's names. A later value replaces an earlier one, and an empty one is none.
#[derive(Default)]
struct Options(BTreeMap<String, Vec<u8>>);

impl Options {
    fn set(&mut self, key: &str, encoded: &str) -> Result<()> {
        let value = Vec::from_iter(percent_decode_str(encoded));
        if value.contains(&0) {
            return Err(invalid(key));
        }
        self.0.insert(key.to_owned(), value);
        Ok(())
    }

    /// Takes in one `KEY=VALUE`, and returns it as it is to be remembered.
    fn add(&mut self, option: &str) -> Result<String> {
        let (key, value) = option.split_once('=').ok_or_else(|| bad("has an option with no `=`"))?;
        match (&*percent_decode_str(key).decode_utf8_lossy(), value) {
            ("ssl", "true") | ("requiressl", "1") => self.set("sslmode", "require")?,
            ("requiressl", "0") => self.set("sslmode", "prefer")?,
            (key, value)
                if FILES.contains(&key) && !matches!((key, value), (_, "") | ("sslrootcert", "system")) =>
            {
                let path = percent_decode_str(value).decode_utf8().map_err(|_| invalid(key))?;
                let path = std::path::absolute(&*path)
                    .map_err(|error| bad(format!("has an unusable {key}: {error}")))?;
                let encoded = utf8_percent_encode(&path.to_string_lossy(), NON_ALPHANUMERIC).to_string();
                return self.set(key, &encoded).map(|()| format!("{key}={encoded}"));
            }
            (key, value) => self.set(key, value)?,
        }
        Ok(option.to_owned())
    }

    fn take(&mut self, key: &str) -> Result<Option<String>> {
        let value = self.0.remove(key).filter(|value| !value.is_empty());
        value.map(|value| String::from_utf8(value).map_err(|_| invalid(key))).transpose()
    }

    fn take_list(&mut self, key: &str) -> Result<Vec<String>> {
        Ok(self.take(key)?.iter().flat_map(|list| list.split(',')).map(str::to_owned).collect())
    }

    fn into_connector(mut self) -> Result<Connector> {
        let (hosts, login, (modes, tls)) = (self.hosts()?, self.login()?, self.security()?);
        let seconds = self.take("connect_timeout")?.map(|text| text.trim().parse::<i32>());
        let timeout = match seconds.transpose().map_err(|_| invalid("connect_timeout"))? {
            Some(seconds @ 1..) => Duration::from_secs(seconds.unsigned_abs().into()),
            _ => CONNECT_TIMEOUT,
        };
        for (key, value) in &self.0 {
            match key.as_str() {
                key if UNSUPPORTED.contains(&key) && value.is_empty() => {}
                key if UNSUPPORTED.contains(&key) => {
                    return Err(bad(format!("has the option `{key}`, which DEE does not support")));
                }
                key if NO_EFFECT.contains(&key) => {}
                key => return Err(bad(format!("has an unknown option `{}`", key.escape_debug()))),
            }
        }
        Ok(Connector::new(hosts, login, modes, tls, timeout))
    }

    fn hosts(&mut self) -> Result<Vec<Host>> {
        let (names, addresses, ports) =
            (self.take_list("host")?, self.take_list("hostaddr")?, self.take_list("port")?);
        let count = names.len().max(addresses.len()).max(1);
        if ![0, count].contains(&names.len()) || ![0, count].contains(&addresses.len()) {
            return Err(bad("must have one hostaddr for each host"));
        }
        if ![0, 1, count].contains(&ports.len()) {
            return Err(bad("must have one port, or one for each host"));
        }
        let host = |index: usize| {
            let given = |text: Option<&String>| text.filter(|text| !text.is_empty()).cloned();
            let port = given(ports.get(index).or(ports.first())).map(|port| port.trim().parse::<u16>());
            let port = port.transpose().map_err(|_| invalid("port"))?.unwrap_or(DEFAULT_PORT);
            let address = given(addresses.get(index)).map(|address| address.parse::<IpAddr>());
            Ok(match (given(names.get(index)), address.transpose().map_err(|_| invalid("hostaddr"))?) {
                (None, None) => Host::Socket { folder: default_socket_folder(), port },
                (Some(folder), None) if folder.starts_with('/') => {
                    Host::Socket { folder: folder.into(), port }
                }
                (Some(name), address) => Host::Tcp { name, address, port },
                (None, Some(address)) => {
                    Host::Tcp { name: address.to_string(), address: Some(address), port }
                }
            })
        };
        (0..count).map(host).collect()
    }

    fn login(&mut self) -> Result<Config> {
        let mut config = Config::new();
        self.take("user")?.map(|user| config.user(user));
        self.0
            .remove("password")
            .filter(|password| !password.is_empty())
            .map(|password| config.password(password));
        self.take("dbname")?.map(|name| config.dbname(name));
        self.take("options")?.map(|options| config.options(options));
        let name = self.take("application_name")?.or(self.take("fallback_application_name")?);
        config.application_name(name.as_deref().unwrap_or("dee"));
        config.channel_binding(match self.take("channel_binding")?.as_deref() {
            Some("disable") => ChannelBinding::Disable,
            None | Some("prefer") => ChannelBinding::Prefer,
            Some("require") => ChannelBinding::Require,
            _ => return Err(invalid("channel_binding")),
        });
        config.ssl_negotiation(match self.take("sslnegotiation")?.as_deref() {
            None | Some("postgres") => SslNegotiation::Postgres,
            Some("direct") => SslNegotiation::Direct,
            _ => return Err(invalid("sslnegotiation")),
        });
        match self.take("gssencmode")?.as_deref() {
            None | Some("disable" | "prefer") => Ok(config),
            _ => Err(bad("asks for GSSAPI encryption, which DEE does not support; use sslmode")),
        }
    }

    /// The ways to connect, in the order in which libpq tries them, and the settings for those that use TLS.
    fn security(&mut self) -> Result<(&'static [SslMode], TlsSettings)> {
        const REQUIRE: &[SslMode] = &[SslMode::Require];
        let roots = self.take("sslrootcert")?;
        let roots = roots.map(|name| if name == "system" { Roots::System } else { Roots::File(name.into()) });
        let issuer_if_given = |roots: Option<Roots>| roots.map_or(Verification::None, Verification::Issuer);
        let (modes, verification): (&[SslMode], _) = match (self.take("sslmode")?.as_deref(), roots) {
            (None, Some(Roots::System)) => (REQUIRE, Verification::Full(Roots::System)),
            (Some("verify-full"), roots) => (REQUIRE, Verification::Full(roots.unwrap_or(Roots::System))),
            (_, Some(Roots::System)) => {
                return Err(bad("has sslrootcert=system, which needs sslmode=verify-full"));
            }
            (Some("disable"), _) => (&[SslMode::Disable], Verification::None),
            (Some("allow"), roots) => (&[SslMode::Disable, SslMode::Prefer], issuer_if_given(roots)),
            (None | Some("prefer"), roots) => (&[SslMode::Prefer, SslMode::Disable], issuer_if_given(roots)),
            (Some("require"), roots) => (REQUIRE, issuer_if_given(roots)),
            (Some("verify-ca"), Some(roots)) => (REQUIRE, Verification::Issuer(roots)),
            (Some("verify-ca"), None) => return Err(bad("needs sslrootcert=FILE for sslmode=verify-ca")),
            _ => {
                return Err(bad(
                    "must have an sslmode of disable, allow, prefer, require, verify-ca or verify-full",
                ));
            }
        };
        let client = match (self.take("sslcert")?, self.take("sslkey")?) {
            (Some(certificate), Some(key)) => Some([certificate, key].map(PathBuf::from)),
            (None, None) => None,
            _ => return Err(bad("must have both sslcert and sslkey, or neither")),
        };
        let least = self.tls_version("ssl_min_protocol_version")?.unwrap_or(u16::MIN);
        let most = self.tls_version("ssl_max_protocol_version")?.unwrap_or(u16::MAX);
        let versions = rustls::ALL_VERSIONS.iter().copied();
        let versions = Vec::from_iter(versions.filter(|it| (least..=most).contains(&u16::from(it.version))));
        if versions.is_empty() {
            return Err(bad("allows no version of TLS that DEE has; allow TLSv1.3"));
        }
        Ok((modes, TlsSettings { verification, client, versions }))
    }

    /// A version of TLS, as its number on the wire.
    fn tls_version(&mut self, key: &str) -> Result<Option<u16>> {
        let versions = [("TLSv1", 0x301), ("TLSv1.1", 0x302), ("TLSv1.2", 0x303), ("TLSv1.3", 0x304)];
        let number =
            |text: String| versions.iter().find(|(name, _)| name.eq_ignore_ascii_case(&text)).map(|it| it.1);
        self.take(key)?.map(|text| number(text).ok_or_else(|| invalid(key))).transpose()
    }
}

/// Where libpq looks for a URL with no host: the first for the packages of Linux distributions, or else the second.
fn default_socket_folder() -> PathBuf {
    Some(Path::new("/var/run/postgresql"))
        .filter(|folder| folder.is_dir())
        .unwrap_or(Path::new("/tmp"))
        .into()
}

impl PostgresUrl {
    /// The whole URL, for a private file or another process's environment.
    pub fn with_password(&self) -> &str {
        &self.0.text
    }

    pub(super) fn connector(&self) -> &Connector {
        &self.0.connector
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
