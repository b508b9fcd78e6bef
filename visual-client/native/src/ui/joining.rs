//! Finding a server, dialling it, and remembering having joined it.

use anyhow::{Context, Result};
use dee_client_protocol::message::{Credential, GuestProof};
use dee_connection::{
    DiskCache, Driver, Gateways, GuestTokens, JoinError, JoinOptions, KnownServers, PASS_VARIABLE,
    cache_folder,
};
use dee_model::fingerprint::Fingerprint;
use dee_model::secret::Secret;
use dee_presentation::settings::{Recent, Settings};
use dee_presentation::ui::labels;
use dee_transport::Trust;

const MAX_RECENT: usize = 12;

/// A server whose address has been resolved and whose certificate has been checked.
#[derive(Clone)]
pub(super) struct ResolvedServer {
    /// As it was typed.
    pub(super) address: String,
    pub(super) gateways: Gateways,
    pass: Option<Secret>,
}

impl ResolvedServer {
    /// Recognises the server at an address or, given the certificate that the player has `accepted`, one with that.
    pub(super) fn find(address: &str, accepted: Option<Fingerprint>) -> Result<Self, JoinError> {
        let mut known = KnownServers::of_user()?;
        if let Some(accepted) = accepted {
            known.accept(address, accepted)?;
        }
        Ok(Self { address: address.to_owned(), gateways: known.recognise(address)?.into(), pass: None })
    }

    /// The server that the command line names, for which `dee play` may have given a pass.
    pub(super) fn named(gateways: Gateways) -> Self {
        let pass = std::env::var(PASS_VARIABLE).ok().map(Secret);
        Self { address: gateways.current().address.to_string(), gateways, pass }
    }

    /// Starts to join, with this computer's token for the server added to a guest's credential or a sign-up.
    pub(super) fn dial(
        &self,
        name: &str,
        mut credential: Credential,
        locale: Option<&str>,
    ) -> Result<Driver> {
        if let Credential::Guest(proof) | Credential::SignUp(_, proof) = &mut credential
            && proof.token.is_none()
        {
            *proof = self.guest_proof()?;
        }
        let options = JoinOptions { cache: Some(open_cache()?), locale: locale.map(str::to_owned) };
        Ok(Driver::dial(name, credential, self.gateways.clone(), options)?)
    }

    fn guest_proof(&self) -> Result<GuestProof> {
        Ok(GuestTokens::proof(&self.gateways.current().trust, self.pass.clone())?)
    }

    /// What shows that an account is this player's: its saved token, or else this computer's as a guest.
    pub(super) fn own_token(&self, name: &str, settings: &Settings) -> Result<Secret> {
        match self.token(name, settings) {
            Some(token) => Ok(Secret(token)),
            None => self.guest_proof()?.token.context("this computer has no guest's token"),
        }
    }

    /// Who the server has proved to be.
    fn identity(&self) -> Option<String> {
        match &self.gateways.current().trust {
            Trust::Pinned(fingerprint) => Some(fingerprint.to_string()),
            Trust::Named(host) => Some(format!("{host} {}", self.gateways.current().address.port())),
            Trust::Probing(_) => None,
        }
    }

    pub(super) fn matches(&self, recent: &Recent) -> bool {
        recent.fingerprint.is_some() && recent.fingerprint == self.identity()
    }

    /// A token goes only to the server that gave it, whatever is now at its address.
    fn token(&self, name: &str, settings: &Settings) -> Option<String> {
        settings.recent.iter().find(|recent| recent.name == name && self.matches(recent))?.token.clone()
    }

    /// The credential that needs no typing: a saved token, or else a guest's.
    pub(super) fn credential(&self, name: &str, settings: &Settings) -> Credential {
        self.token(name, settings).map_or(Credential::Guest(GuestProof::default()), Credential::Token)
    }

    /// Puts it first among the recent servers.
    pub(super) fn remember(&self, name: &str, title: &str, settings: &mut Settings) {
        let recent = Recent {
            address: self.address.clone(),
            title: labels::line(title, labels::MAX_LABEL_CHARS),
            name: name.to_owned(),
            fingerprint: self.identity(),
            token: self.token(name, settings),
        };
        settings.recent.retain(|old| old.name != name || !self.matches(old));
        settings.recent.insert(0, recent);
        settings.recent.truncate(MAX_RECENT);
    }
}

/// What to tell the player of a failure.
pub(super) fn describe(error: &anyhow::Error) -> String {
    refusal(error).map_or_else(|| format!("{error:#}"), str::to_owned)
}

/// The server's reason for refusing the player, unless the failure was about the server's own identity.
pub(super) fn refusal(error: &anyhow::Error) -> Option<&str> {
    let is_about_identity =
        |reason: &str| ["certificate", "fingerprint is"].iter().any(|it| reason.contains(it));
    match error.downcast_ref() {
        Some(JoinError::Refused(_, reason)) if !is_about_identity(reason) => Some(reason),
        _ => None,
    }
}

pub(super) fn open_cache() -> Result<DiskCache> {
    let folder = cache_folder().context("set HOME or XDG_CACHE_HOME")?;
    let folder = folder.join("assets");
    DiskCache::open(&folder)
        .with_context(|| format!("cannot keep assets in {}; set XDG_CACHE_HOME", folder.display()))
}

#[cfg(test)]
mod tests {
    use dee_connection::Server;

    use super::*;

    fn server(address: &str, certificate: &str) -> ResolvedServer {
        let trust = Trust::Pinned(certificate.repeat(64).parse().unwrap());
        ResolvedServer {
            address: address.into(),
            gateways: Server { address: address.parse().unwrap(), trust }.into(),
            pass: None,
        }
    }

    #[test]
    fn a_token_follows_its_server_and_is_never_sent_to_an_impostor() {
        let (mut settings, token) = (Settings::default(), Credential::Token("secret".into()));
        server("127.0.0.1:1", "a").remember("ada", "Mill", &mut settings);
        settings.recent[0].token = Some("secret".into());
        assert_eq!(server("127.0.0.1:1", "b").credential("ada", &settings), Credential::default());
        assert_eq!(server("127.0.0.1:1", "a").credential("bo", &settings), Credential::default());
        server("127.0.0.1:2", "a").remember("ada", "Mill", &mut settings);
        assert_eq!(
            (settings.recent.len(), server("127.0.0.1:2", "a").credential("ada", &settings)),
            (1, token)
        );
    }
}
