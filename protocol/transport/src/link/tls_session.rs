//! A link's TLS, apart from its socket.

use std::io::{self, Read, Write};

use bytes::{Buf, BufMut, BytesMut};
use dee_model::node::Role;
use rustls::Connection;

use crate::tls::RoleCredential;

/// `rustls::StreamOwned` and tokio-rustls each own a socket of one kind. A link's session starts on a blocking socket,
/// and is then shared by the core's loop and the heartbeat thread, neither of which may block.
pub(super) struct TlsSession {
    tls: Connection,
    /// What is ready for the socket.
    output: BytesMut,
}

impl TlsSession {
    /// The output begins with the preamble, in the clear.
    pub(super) fn new(mut tls: Connection, protocol_version: u32) -> io::Result<Self> {
        tls.set_buffer_limit(None);
        let mut session = Self { tls, output: dee_model::wire::preamble(protocol_version)[..].into() };
        session.collect()?;
        Ok(session)
    }

    /// The role that the other end has proved.
    pub(super) fn peer_role(&self) -> Option<Role> {
        RoleCredential::role_of_peer(&self.tls)
    }

    pub(super) fn output_bytes(&self) -> usize {
        self.output.len()
    }

    pub(super) fn take_output(&mut self) -> BytesMut {
        self.output.split()
    }

    /// Gives the output to `write`, which returns how much it took, until none is left or `write` fails.
    pub(super) fn write_output(
        &mut self,
        mut write: impl FnMut(&[u8]) -> io::Result<usize>,
    ) -> io::Result<()> {
        while !self.output.is_empty() {
            let written = write(&self.output)?;
            self.output.advance(written);
        }
        Ok(())
    }

    /// Frees the buffer of output, which must be empty.
    pub(super) fn free_output(&mut self) {
        self.output = BytesMut::new();
    }

    fn collect(&mut self) -> io::Result<()> {
        while self.tls.wants_write() {
            self.tls.write_tls(&mut (&mut self.output).writer())?;
        }
        Ok(())
    }

    /// Encrypts bytes. They are held until the other end has proved itself.
    pub(super) fn encrypt(&mut self, plain: &[u8]) -> io::Result<()> {
        self.tls.writer().write_all(plain)?;
        self.collect()
    }

    /// Decrypts bytes from the socket onto the end of `plain`. A failure of TLS is an error of its own type.
    pub(super) fn decrypt(&mut self, mut input: &[u8], plain: &mut BytesMut) -> io::Result<()> {
        while !input.is_empty() {
            if self.tls.read_tls(&mut input)? == 0 {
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
