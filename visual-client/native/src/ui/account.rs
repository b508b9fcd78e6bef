//! Changes a password or links a provider, from within a world.
//!
//! Either ends in joining again, with the new password or the provider's ticket. The player stays in the world until
//! that has worked.

use std::panic::resume_unwind;
use std::sync::Arc;
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, bail, ensure};
use bevy::prelude::{Commands, Res, ResMut, Resource};
use dee_client_protocol::message::Credential;
use dee_connection::{BrowserSignIn, Driver, TitleVisit};
use dee_model::secret::Secret;
use dee_model::tr;
use dee_presentation::ui::AccountRequest;
use serde_json::{Value as Json, json};
use ureq::Agent;
use ureq::tls::{Certificate, RootCerts, TlsConfig};
use url::{Host, Url};

use super::joining::{ResolvedServer, describe};
use crate::host::{ActiveConnection, Presenter};

const HTTP_TIMEOUT: Duration = Duration::from_secs(20);
const BROWSER_TIMEOUT: Duration = Duration::from_secs(300);
const BROWSER_POLL: Duration = Duration::from_millis(100);
const MAX_REPLY_BYTES: u64 = 64 << 10;
pub(super) const NO_PAGE: &str = tr!("This server has no web page, which that needs.");

#[derive(Resource, Default)]
pub(super) struct AccountJob {
    /// The one that was last joined.
    pub(super) server: Option<ResolvedServer>,
    thread: Option<JoinHandle<Result<Driver>>>,
}

impl AccountJob {
    pub(super) fn is_running(&self) -> bool {
        self.thread.is_some()
    }
}

/// Begins what the player has asked for, and answers once it has ended.
pub(super) fn follow(
    mut commands: Commands,
    connection: Option<Res<ActiveConnection>>,
    (mut job, mut presenter): (ResMut<AccountJob>, ResMut<Presenter>),
) {
    let (Some(connection), Some(server)) = (connection, &job.server) else { return job.thread = None };

    if let Some(request) = presenter.ui_mut().take_account_request() {
        let (server, name) = (server.clone(), connection.with(|replica, _| replica.name().to_owned()));
        let (token, locale) =
            (server.own_token(&name, presenter.settings()), presenter.locale().map(str::to_owned));
        job.thread =
            Some(thread::spawn(move || Account { server, name, token: token?, locale }.serve(request)));
    }
    let Some(thread) = job.thread.take_if(|thread| thread.is_finished()) else { return };
    match thread.join().unwrap_or_else(|panic| resume_unwind(panic)) {
        Ok(driver) => {
            commands.insert_resource(ActiveConnection(Arc::new(driver)));
            presenter.enter_world(false);
            presenter.ui_mut().account_answered(Ok(()));
        }
        Err(error) => presenter.ui_mut().account_answered(Err(&describe(&error))),
    }
}

/// The account that is being played.
struct Account {
    server: ResolvedServer,
    name: String,
    /// Its session's token, or else this computer's token as a guest.
    token: Secret,
    locale: Option<String>,
}

impl Account {
    /// Blocks until the player has joined again.
    fn serve(&self, request: AccountRequest) -> Result<Driver> {
        let title = TitleVisit::open(self.server.gateways.current(), None)?.screen().clone();
        let page_url = title.page_url.context(NO_PAGE)?;
        let credential = match request {
            AccountRequest::ChangePassword { old, new } => {
                let name = &self.name;
                let (route, body) = match old.as_str() {
                    "" => ("api/accounts", json!({ "name": name, "password": new, "token": self.token.0 })),
                    _ => ("api/passwords", json!({ "name": name, "password": old, "new_password": new })),
                };
                post(&Url::parse(&page_url)?.join(route)?, &body)?;
                Credential::Password(new)
            }
            AccountRequest::LinkProvider { name } => {
                let (sign_in, began) = (open_browser(&page_url, &name)?, Instant::now());
                loop {
                    match sign_in.poll() {
                        Some(ticket) => {
                            break ticket.map_err(|reason| anyhow!(reason))?.link(self.token.clone());
                        }
                        None if began.elapsed() > BROWSER_TIMEOUT => {
                            bail!(tr!("The browser has not come back."))
                        }
                        None => thread::sleep(BROWSER_POLL),
                    }
                }
            }
        };
        let driver = self.server.dial(&self.name, credential, self.locale.as_deref())?;
        driver.wait_until_in(|_| true)?;
        Ok(driver)
    }
}

pub(super) fn open_browser(page_url: &str, provider: &str) -> Result<BrowserSignIn> {
    let sign_in = BrowserSignIn::start(page_url, provider)?;
    let url = sign_in.url().to_owned();
    // A browser that is named by `BROWSER` may not return until it is closed.
    thread::spawn(move || {
        if let Err(error) = webbrowser::open(&url) {
            eprintln!("No browser could be opened ({error}). To sign in, go to {url}");
        }
    });
    Ok(sign_in)
}

/// The game's own connection is encrypted, so a password is not sent in a way that others could read either.
fn is_private(url: &Url) -> bool {
    match url.host() {
        _ if url.scheme() == "https" => true,
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        host => host == Some(Host::Domain("localhost")),
    }
}

#[expect(deprecated, reason = "ring has no post-quantum key exchange, but it builds with only a C compiler")]
fn post(url: &Url, body: &Json) -> Result<()> {
    ensure!(is_private(url), tr!("This server's web page is not secure, so no password is sent to it."));
    let roots = rustls_native_certs::load_native_certs().certs;
    let roots = Vec::from_iter(roots.iter().map(|root| Certificate::from_der(root).to_owned()));
    let tls = TlsConfig::builder()
        .unversioned_rustls_crypto_provider(Arc::new(rustls::crypto::ring::default_provider()))
        .root_certs(RootCerts::Specific(Arc::new(roots)));
    let config = Agent::config_builder().max_redirects(0).proxy(None).http_status_as_error(false);
    let agent = Agent::from(config.timeout_global(Some(HTTP_TIMEOUT)).tls_config(tls.build()).build());
    let mut reply = agent.post(url.as_str()).send_json(body)?;
    if reply.status().is_success() {
        return Ok(());
    }
    let problem: Json = reply.body_mut().with_config().limit(MAX_REPLY_BYTES).read_json().unwrap_or_default();
    match problem["detail"].as_str() {
        Some(detail) => bail!("{detail}"),
        None => bail!("the server answers with the status {}", reply.status()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_password_goes_only_over_tls_or_to_this_machine() {
        let is_private = |url| is_private(&Url::parse(url).unwrap());
        assert!(
            ["https://keep.example/", "http://127.0.0.1:8080/", "http://[::1]/"].into_iter().all(is_private)
        );
        assert!(
            !["http://keep.example/", "http://192.0.2.1/", "http://localhost.example/"]
                .into_iter()
                .any(is_private)
        );
    }
}
