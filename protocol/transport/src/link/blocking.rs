//! A blocking link, as handshakes and commands use.

use std::io::{self, ErrorKind, Read, Write};
use std::net::{SocketAddr, TcpStream};
use std::time::{Duration, Instant};

use bytes::BytesMut;
use dee_model::node::Role;
use dee_model::wire::{self, PREAMBLE_BYTES, WireError};
use rustls::{AlertDescription, CertificateError};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::admission::AdmissionError;
use super::tls_session::TlsSession;

/// A connection that has not finished its handshake by then is closed.
pub(super) const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(5);
/// A node sends heartbeats, so one that has sent nothing for this long is frozen or cut off.
const IO_TIMEOUT: Duration = Duration::from_secs(5);
const WRONG_SECRET: &str = "the cluster secret is wrong; the two ends need the same --secret-file, --token or \
    data folder, or a --credential that was made from it";
const OTHER_ROLE: &str = "the address that was dialled belongs to a node of another role";
const READ_BYTES: usize = 16 << 10;

#[derive(Debug, thiserror::Error)]
pub enum DialError {
    /// Trying again may work.
    #[error(transparent)]
    Unreachable(#[from] io::Error),
    #[error("{0}")]
    Refused(String),
}

impl From<WireError> for DialError {
    fn from(error: WireError) -> Self {
        Self::Refused(error.to_string())
    }
}

impl From<AdmissionError> for DialError {
    fn from(refusal: AdmissionError) -> Self {
        Self::Refused(refusal.to_string())
    }
}

pub struct BlockingLink {
    stream: TcpStream,
    tls: TlsSession,
    unread: BytesMut,
    unsent: BytesMut,
    last_sent: Instant,
}

impl BlockingLink {
    /// Exchanges preambles on a new connection.
    pub(super) fn new(
        stream: TcpStream,
        tls: rustls::Connection,
        protocol_version: u32,
    ) -> Result<Self, DialError> {
        let tls = TlsSession::new(tls, protocol_version)?;
        stream.set_nodelay(true)?;
        stream.set_read_timeout(Some(HANDSHAKE_TIMEOUT))?;
        stream.set_write_timeout(Some(IO_TIMEOUT))?;
        let mut link =
            Self { stream, tls, unread: BytesMut::new(), unsent: BytesMut::new(), last_sent: Instant::now() };
        link.flush()?;
        let mut preamble = [0; PREAMBLE_BYTES];
        link.stream.read_exact(&mut preamble).map_err(reword)?;
        wire::check_preamble(preamble, protocol_version)?;
        Ok(link)
    }

    /// The role that the other end has proved.
    pub(super) fn peer_role(&self) -> Option<Role> {
        self.tls.peer_role()
    }

    pub(super) fn last_sent(&self) -> Instant {
        self.last_sent
    }

    /// The socket, its TLS session, and the plaintext that has been received but not yet read.
    pub(super) fn into_parts(self) -> (TcpStream, TlsSession, BytesMut) {
        (self.stream, self.tls, self.unread)
    }

    pub fn address(&self) -> io::Result<SocketAddr> {
        self.stream.peer_addr()
    }

    /// Queues a message. It is sent by `flush`, or before the next wait for input.
    pub fn queue(&mut self, message: &impl Serialize) {
        wire::put_frame(&mut self.unsent, &wire::encode(message));
    }

    pub fn flush(&mut self) -> io::Result<()> {
        self.tls.encrypt(&self.unsent.split())?;
        if self.tls.output_bytes() > 0 {
            self.last_sent = Instant::now();
        }
        self.stream.write_all(&self.tls.take_output()).map_err(reword)
    }

    pub fn receive<T: DeserializeOwned>(&mut self, limit: usize, deadline: Instant) -> Result<T, DialError> {
        loop {
            match wire::take_frame(&mut self.unread, limit)? {
                Some(heartbeat) if heartbeat.is_empty() => {}
                Some(frame) => return Ok(wire::decode(&frame)?),
                None => self.read_more(deadline)?,
            }
        }
    }

    fn read_more(&mut self, deadline: Instant) -> Result<(), DialError> {
        let left = deadline.checked_duration_since(Instant::now()).filter(|left| !left.is_zero());
        self.stream
            .set_read_timeout(Some(left.ok_or(reword(ErrorKind::WouldBlock.into()))?.min(IO_TIMEOUT)))?;
        self.flush()?;
        let mut buffer = [0; READ_BYTES];
        let count = match self.stream.read(&mut buffer) {
            Ok(0) => Err(ErrorKind::UnexpectedEof.into()),
            Err(error) if error.kind() == ErrorKind::Interrupted => return Ok(()),
            outcome => outcome,
        };
        self.tls.decrypt(&buffer[..count.map_err(reword)?], &mut self.unread).map_err(|error| {
            // The alert tells the other end why.
            _ = self.flush();
            match error.downcast::<rustls::Error>() {
                // In each arm, the first is this end's verdict and the second is the other end's.
                Ok(
                    rustls::Error::InvalidCertificate(CertificateError::NotValidForNameContext { .. })
                    | rustls::Error::AlertReceived(AlertDescription::BadCertificate),
                ) => DialError::Refused(OTHER_ROLE.to_owned()),
                Ok(rustls::Error::InvalidCertificate(_) | rustls::Error::AlertReceived(_)) => {
                    DialError::Refused(WRONG_SECRET.to_owned())
                }
                Ok(error) => DialError::Refused(error.to_string()),
                Err(error) => error.into(),
            }
        })
    }
}

fn reword(error: io::Error) -> io::Error {
    match error.kind() {
        ErrorKind::WouldBlock => io::Error::new(ErrorKind::TimedOut, "no answer in time"),
        ErrorKind::UnexpectedEof => io::Error::new(ErrorKind::UnexpectedEof, "the connection closed"),
        _ => error,
    }
}
