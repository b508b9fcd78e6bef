//! Finding the server of a URL that accepts writes. As in libpq, each address is tried in turn, with a deadline of
//! its own, and with or without TLS as `sslmode` allows.

use std::fmt;
use std::net::IpAddr;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::Duration;

use tokio::net::lookup_host;
use tokio_postgres::Config;
use tokio_postgres::config::{SslMode, TargetSessionAttrs};
use tokio_postgres::error::SqlState;
use tokio_postgres_rustls::MakeRustlsConnect;

use crate::database::Result;
use crate::error::StoreError;
use crate::postgres::connection::{Connection, POOLED, with_timeout};
use crate::postgres::tls::TlsSettings;

/// Either end gives up a connection whose packets have not been acknowledged for this long.
const TCP_TIMEOUT: Duration = Duration::from_secs(10);

pub(super) enum Host {
    /// The certificate is checked against the name, which is looked up unless an address is given.
    Tcp {
        name: String,
        address: Option<IpAddr>,
        port: u16,
    },
    Socket {
        folder: PathBuf,
        port: u16,
    },
}

impl fmt::Display for Host {
    fn fmt(&self, to: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Tcp { name, port, .. } => write!(to, "{name} port {port}"),
            Self::Socket { folder, port } => write!(to, "{} port {port}", folder.display()),
        }
    }
}

pub(super) struct Connector {
    hosts: Vec<Host>,
    /// Everything but the host and the use of TLS.
    login: Config,
    modes: &'static [SslMode],
    tls: TlsSettings,
    timeout: Duration,
    /// The host that last served is tried first, so that a hung one delays only a process's first connection.
    last_host: AtomicUsize,
    checked_for_pooler: AtomicBool,
}

impl Connector {
    pub(super) fn new(
        hosts: Vec<Host>,
        mut login: Config,
        modes: &'static [SslMode],
        tls: TlsSettings,
        timeout: Duration,
    ) -> Self {
        login
            .tcp_user_timeout(TCP_TIMEOUT)
            .keepalives_idle(TCP_TIMEOUT / 5)
            .keepalives_interval(TCP_TIMEOUT / 10);
        // A replica would grant locks that nobody on the primary sees, and a backup of it could be behind.
        login.target_session_attrs(TargetSessionAttrs::ReadWrite);
        Self { hosts, login, modes, tls, timeout, last_host: 0.into(), checked_for_pooler: false.into() }
    }

    /// How long one address is given.
    pub(super) fn timeout(&self) -> Duration {
        self.timeout
    }

    pub(super) async fn connect(&self) -> Result<Connection> {
        // The files are read afresh, so that a standby sees them replaced.
        let tls = self.tls.connector()?;
        let first = self.last_host.load(Ordering::Relaxed);
        let mut failures = Vec::new();
        for index in (first..self.hosts.len()).chain(0..first) {
            let host = &self.hosts[index];
            let configs = with_timeout(self.timeout, self.configs_for(host)).await;
            for config in configs.map_err(|error| failures.push((host, error))).unwrap_or_default() {
                match self.log_in(host, &config, &tls).await {
                    Ok(mut connection) => {
                        self.last_host.store(index, Ordering::Relaxed);
                        self.refuse_pooler(&mut connection, self.log_in(host, &config, &tls)).await?;
                        return Ok(connection);
                    }
                    Err(error) => failures.push((host, error)),
                }
            }
        }
        Err(summarise(failures))
    }

    /// One for each of a host's addresses.
    async fn configs_for(&self, host: &Host) -> Result<Vec<Config>> {
        let mut config = self.login.clone();
        let addresses = match host {
            Host::Socket { folder, port } => return Ok(vec![config.host_path(folder).port(*port).clone()]),
            Host::Tcp { name, address, port } => {
                config.host(name).port(*port);
                match address {
                    Some(address) => vec![*address],
                    None => {
                        let found = lookup_host((name.as_str(), *port)).await;
                        let found = found.map_err(|error| StoreError::Unreachable(error.to_string()))?;
                        found.map(|address| address.ip()).collect()
                    }
                }
            }
        };
        Ok(addresses.into_iter().map(|address| config.clone().hostaddr(address).clone()).collect())
    }

    async fn log_in(&self, host: &Host, config: &Config, tls: &MakeRustlsConnect) -> Result<Connection> {
        let modes = if matches!(host, Host::Socket { .. }) { &[SslMode::Disable] } else { self.modes };
        let attempt =
            async |mode| config.clone().ssl_mode(mode).connect(tls.clone()).await.map(Connection::new);
        with_timeout(self.timeout, async {
            let first = match attempt(modes[0]).await {
                Ok(connection) => return Ok(connection),
                Err(error) => error,
            };
            // A mistyped password is not sent again, perhaps in the clear.
            let other_mode = modes.get(1).filter(|_| first.code() != Some(&SqlState::INVALID_PASSWORD));
            let (from_server, first) = (first.code().is_some(), StoreError::from(first));
            match other_mode {
                Some(mode) if !(from_server && matches!(first, StoreError::Unreachable(_))) => {
                    attempt(*mode).await.map_err(|second| after(&first, second.into()))
                }
                _ => Err(first),
            }
        })
        .await
    }

    /// A pooler that lends a server's session for one transaction at a time would leave our locks and settings with
    /// strangers. It shows when one connection changes session, or two share one.
    async fn refuse_pooler(
        &self,
        connection: &mut Connection,
        second: impl Future<Output = Result<Connection>>,
    ) -> Result<()> {
        if self.checked_for_pooler.load(Ordering::Relaxed) {
            return Ok(());
        }
        let ours = with_timeout(self.timeout, connection.backend_pid()).await?;
        let mut pooled = with_timeout(self.timeout, connection.backend_pid()).await? != ours;
        // A server that has no room for a second connection is still of use.
        if let Ok(mut second) = second.await {
            pooled |=
                with_timeout(self.timeout, second.backend_pid()).await.is_ok_and(|theirs| theirs == ours);
            second.close().await;
        }
        self.checked_for_pooler.store(!pooled, Ordering::Relaxed);
        if pooled { Err(StoreError::Other(POOLED.to_owned())) } else { Ok(()) }
    }
}

fn reason(error: &StoreError) -> String {
    match error {
        StoreError::Unreachable(text) | StoreError::Other(text) => text.clone(),
        other => other.to_string(),
    }
}

/// The second of two failures at one address, telling of the first too if that was different.
fn after(first: &StoreError, second: StoreError) -> StoreError {
    let both = format!("{}; and then {}", reason(first), reason(&second));
    match second {
        second if reason(&second) == reason(first) => second,
        StoreError::Unreachable(_) => StoreError::Unreachable(both),
        _ => StoreError::Other(both),
    }
}

/// Trying again is worth while only if no server has refused us.
fn summarise(mut failures: Vec<(&Host, StoreError)>) -> StoreError {
    if failures.len() == 1 {
        return failures.remove(0).1;
    }
    let mut lines = Vec::from_iter(failures.iter().map(|(host, error)| format!("{host}: {}", reason(error))));
    lines.dedup();
    let refused = failures.iter().any(|(_, error)| !matches!(error, StoreError::Unreachable(_)));
    (if refused { StoreError::Other } else { StoreError::Unreachable })(lines.join("; "))
}
