//! One connection's encryption.

use std::io::{self, Read, Write};

use bytes::{BufMut, BytesMut};
use dee_cluster_protocol::NODE_PROTOCOL_VERSION;
use dee_model::node::Role;
use dee_transport::RoleCredential;
use rustls::Connection;

/// TLS between two buffers.
pub(super) struct Cipher {
    tls: Connection,
    /// What is ready for the socket.
    pub(super) sealed: BytesMut,
}

impl Cipher {
    pub(super) fn new(mut tls: Connection) -> io::Result<Self> {
        tls.set_buffer_limit(None);
        let mut cipher = Self { tls, sealed: dee_model::wire::preamble(NODE_PROTOCOL_VERSION)[..].into() };
        cipher.collect()?;
        Ok(cipher)
    }

    /// The role that the other end has proved.
    pub(super) fn peer_role(&self) -> Option<Role> {
        RoleCredential::role_of_peer(&self.tls)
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
