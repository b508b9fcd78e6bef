//! Role credentials: the certificates by which the processes of a cluster prove their roles to each other.
//!
//! The cluster secret gives the key of a certificate authority. A credential is a certificate from that authority
//! which names one role, with a key of its own and the authority's certificate. It cannot issue another.

use std::io;
use std::sync::Arc;

use dee_model::node::Role;
use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use rustls::client::verify_server_name;
use rustls::pki_types::{CertificateDer, ServerName};
use rustls::server::{ParsedCertificate, WebPkiClientVerifier};
use rustls::{ClientConfig, ClientConnection, Connection, RootCertStore, ServerConfig, ServerConnection};

use super::identity::Identity;
use super::seed::KeySeed;
use super::settings::provider;

const ROLES: [Role; 6] =
    [Role::Manager, Role::Conceptual, Role::Dynamic, Role::Gateway, Role::Brain, Role::Operator];

/// The certificate authority that issues a cluster's credentials.
pub struct Authority(CertifiedIssuer<'static, KeyPair>);

impl Authority {
    /// The same secret always gives the same authority.
    pub fn from_secret(secret: &str) -> io::Result<Self> {
        Self::from_seed(&KeySeed::derive(secret, "authority"))
    }

    fn from_seed(seed: &KeySeed) -> io::Result<Self> {
        let mut params = CertificateParams::default();
        params.distinguished_name.push(DnType::CommonName, "DEE cluster");
        params.is_ca = IsCa::Ca(BasicConstraints::Constrained(0));
        CertifiedIssuer::self_signed(params, seed.key_pair()?).map(Self).map_err(io::Error::other)
    }

    /// A new credential, as the PEM text that [`RoleCredential::from_pem`] reads.
    pub fn issue(&self, role: Role) -> io::Result<String> {
        let key = KeySeed::random().key_pair()?;
        let mut params = CertificateParams::new([host_name(role)]).map_err(io::Error::other)?;
        params.distinguished_name.push(DnType::CommonName, format!("DEE {role}"));
        let certificate = params.signed_by(&key, &self.0).map_err(io::Error::other)?;
        Ok(certificate.pem() + &self.0.pem() + &key.serialize_pem())
    }
}

/// Proves one role, and checks the roles of others. Both ends of a link show one.
pub struct RoleCredential {
    role: Role,
    identity: Identity,
    roots: Arc<RootCertStore>,
    client: Arc<ClientConfig>,
    server: Arc<ServerConfig>,
}

impl RoleCredential {
    /// Reads what [`Authority::issue`] wrote.
    pub fn from_pem(pem: &str) -> io::Result<Self> {
        let (identity, authority) = split(pem)?;
        let mut roots = RootCertStore::empty();
        roots.add(authority).map_err(io::Error::other)?;
        Self::new(identity, roots.into())
    }

    fn new(identity: Identity, roots: Arc<RootCertStore>) -> io::Result<Self> {
        let role = role_in(&identity.chain[0]).ok_or_else(|| io::Error::other("it names no role"))?;
        let mut client = ClientConfig::builder_with_provider(provider())
            .with_protocol_versions(&[&rustls::version::TLS13])
            .map_err(io::Error::other)?
            .with_root_certificates(roots.clone())
            .with_client_auth_cert(identity.chain.clone(), identity.key.clone_key())
            .map_err(io::Error::other)?;
        client.resumption = rustls::client::Resumption::disabled();
        let verifier = WebPkiClientVerifier::builder_with_provider(roots.clone(), provider()).build();
        let mut server = ServerConfig::builder_with_provider(provider())
            .with_protocol_versions(&[&rustls::version::TLS13])
            .map_err(io::Error::other)?
            .with_client_cert_verifier(verifier.map_err(io::Error::other)?)
            .with_single_cert(identity.chain.clone(), identity.key.clone_key())
            .map_err(io::Error::other)?;
        server.send_tls13_tickets = 0;
        Ok(Self { role, identity, roots, client: client.into(), server: server.into() })
    }

    /// This credential, and an operator's that only the copy returned with it accepts. A manager's process gives
    /// commands to its own core with that, and can give none to another manager.
    pub fn with_local_operator(&self) -> io::Result<(Self, Self)> {
        let (operator, authority) = split(&Authority::from_seed(&KeySeed::random())?.issue(Role::Operator)?)?;
        let mut roots = RootCertStore::clone(&self.roots);
        roots.add(authority).map_err(io::Error::other)?;
        let own = Identity { chain: self.identity.chain.clone(), key: self.identity.key.clone_key() };
        Ok((Self::new(own, roots.into())?, Self::new(operator, self.roots.clone())?))
    }

    pub fn role(&self) -> Role {
        self.role
    }

    /// The dialling end of a link, which accepts only a peer of this role.
    pub(crate) fn dial(&self, role: Role) -> io::Result<Connection> {
        let connection = ClientConnection::new(self.client.clone(), server_name(role));
        connection.map(Into::into).map_err(io::Error::other)
    }

    /// The listening end, which accepts a peer of any role. [`Self::role_of_peer`] says which.
    pub(crate) fn accept(&self) -> io::Result<Connection> {
        ServerConnection::new(self.server.clone()).map(Into::into).map_err(io::Error::other)
    }

    /// The role that the other end of a link has proved, once the handshake is over.
    pub(crate) fn role_of_peer(link: &Connection) -> Option<Role> {
        role_in(link.peer_certificates().filter(|_| !link.is_handshaking())?.first()?)
    }
}

/// A credential's own certificate and key, and its authority's certificate.
fn split(pem: &str) -> io::Result<(Identity, CertificateDer<'static>)> {
    let Identity { chain, key } = Identity::from_pem(pem)?;
    let [own, authority] =
        chain.try_into().map_err(|_| io::Error::other("it does not have exactly two certificates"))?;
    Ok((Identity { chain: vec![own], key }, authority))
}

/// A role is written as a host's name, so that rustls checks it as it would any other.
fn host_name(role: Role) -> String {
    format!("{role}.dee.invalid")
}

fn server_name(role: Role) -> ServerName<'static> {
    host_name(role).try_into().expect("a role's name is a plain word")
}

fn role_in(certificate: &CertificateDer<'_>) -> Option<Role> {
    let parsed = ParsedCertificate::try_from(certificate).ok()?;
    ROLES.into_iter().find(|role| verify_server_name(&parsed, &server_name(*role)).is_ok())
}
