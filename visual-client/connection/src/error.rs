//! Why a player could not join a world.

use std::io;
use std::net::SocketAddr;
use std::path::PathBuf;

use dee_model::fingerprint::Fingerprint;

#[derive(Debug, thiserror::Error)]
pub enum JoinError {
    #[error("cannot play as {0:?}: {1}")]
    Name(String, String),
    /// This machine would not make a socket or a thread.
    #[error("cannot reach the network: {0}")]
    Io(#[from] io::Error),
    #[error("no server answers at {0}; start one with `dee run`, or check the address")]
    NoServer(String),
    /// The gateway answers, but the rules behind it do not.
    #[error("the server at {0} answers but is letting nobody in; see `dee status`")]
    NotAdmitted(SocketAddr),
    #[error("the server is full, and you have left its queue at place {0}")]
    LeftQueue(u32),
    /// No authority that this system trusts vouches for the server.
    #[error(
        "cannot join {0}: {1}; for a server with no certificate from an authority, pass --fingerprint or --data"
    )]
    Uncertified(SocketAddr, String),
    #[error("cannot find {0:?}; write a host's name or address, and `:PORT` if that is not 7777")]
    NoHost(String),
    #[error(
        "the server at {address} has changed its certificate, from {before} to {now}. Its owner may have made a \
         new world, or someone may be posing as it to get your password"
    )]
    Changed { address: String, before: String, now: Fingerprint },
    /// The list of known servers, or a guest token, cannot be read or written.
    #[error("cannot use {}: {}", .0.display(), .1)]
    File(PathBuf, io::Error),
    /// The server refused the player, or its certificate is not the pinned one.
    #[error("cannot join {0}: {1}")]
    Refused(SocketAddr, String),
}
