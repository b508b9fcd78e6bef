//! The cluster secret, the keys that follow from it, and one connection's encryption.

use std::io::{self, Read, Write};
use std::sync::Arc;

use anyhow::{Result, ensure};
use bytes::{BufMut, BytesMut};
use dee_protocol::transport::{Identity, Trust};
use rustls::pki_types::ServerName;
use rustls::{ClientConfig, ClientConnection, Connection, ServerConfig, ServerConnection};

/// Anyone who can connect sees a certificate made from the secret, and can try guesses against it at leisure.
const MIN_SECRET_BYTES: usize = 16;
const MAX_SECRET_BYTES: usize = 1024;

pub(crate) struct Secret {
    pub(super) text: String,
    /// What gateways show to players.
    pub(crate) players: Identity,
    dialling: (Arc<ClientConfig>, ServerName<'static>),
    listening: Arc<ServerConfig>,
}

impl Secret {
    /// Space round it, such as a file's last newline, is no part of it.
    pub(crate) fn new(text: &str) -> Result<Arc<Self>> {
        let text = text.trim();
        ensure!(
            (MIN_SECRET_BYTES..=MAX_SECRET_BYTES).contains(&text.len()),
            "the cluster secret is wrong: it must have {MIN_SECRET_BYTES} to {MAX_SECRET_BYTES} characters"
        );
        let links = Identity::from_secret(text, "links")?;
        let trust = Trust::from(links.fingerprint());
        Ok(Arc::new(Self {
            text: text.to_owned(),
            players: Identity::from_secret(text, "players")?,
            dialling: (trust.client_tls()?.into(), trust.server_name()?),
            listening: links.server_tls(None)?.into(),
        }))
    }

    /// Takes as long wherever the two differ.
    pub(super) fn is(&self, shown: &str) -> bool {
        let pairs = self.text.bytes().zip(shown.bytes());
        pairs.fold(0, |sum, (a, b)| std::hint::black_box(sum | (a ^ b))) == 0
            && self.text.len() == shown.len()
    }

    pub(super) fn dialler(&self) -> io::Result<Cipher> {
        let (config, name) = self.dialling.clone();
        Cipher::new(ClientConnection::new(config, name).map_err(io::Error::other)?.into())
    }

    pub(super) fn listener(&self) -> io::Result<Cipher> {
        Cipher::new(ServerConnection::new(self.listening.clone()).map_err(io::Error::other)?.into())
    }
}

/// TLS between two buffers.
pub(super) struct Cipher {
    tls: Connection,
    /// What is ready for the socket.
    pub(super) sealed: BytesMut,
}

impl Cipher {
    fn new(mut tls: Connection) -> io::Result<Self> {
        tls.set_buffer_limit(None);
        let mut cipher = Self { tls, sealed: dee_protocol::wire::preamble()[..].into() };
        cipher.collect()?;
        Ok(cipher)
    }

    fn collect(&mut self) -> io::Result<()> {
        while self.tls.wants_write() {
            self.tls.write_tls(&mut (&mut self.sealed).writer())?;
        }
        Ok(())
    }

    /// Encrypts bytes. They are held until the other end has proved itself.
    pub(super) fn seal(&mut self, plain: &[u8]) -> io::Result<()> {
        self.tls.writer().write_all(plain)?;
        self.collect()
    }

    /// Decrypts bytes from the socket onto the end of `plain`. A failure of TLS is an error of its own type.
    pub(super) fn open(&mut self, mut sealed: &[u8], plain: &mut BytesMut) -> io::Result<()> {
        while !sealed.is_empty() {
            if self.tls.read_tls(&mut sealed)? == 0 {
                return Err(io::ErrorKind::UnexpectedEof.into());
            }
            let state = self.tls.process_new_packets();
            self.collect()?;
            let start = plain.len();
            plain.resize(start + state.map_err(io::Error::other)?.plaintext_bytes_to_read(), 0);
            self.tls.reader().read_exact(&mut plain[start..])?;
        }
        Ok(())
    }
}
