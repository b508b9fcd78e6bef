//! The reliable stream of one connection, in the framing of `dee_model::wire`.

use bytes::{Buf, Bytes, BytesMut};
use dee_client_protocol::CLIENT_PROTOCOL;
use dee_model::wire::{self, PREAMBLE_BYTES, WireError};

#[derive(Debug)]
pub(crate) struct Stream {
    incoming: BytesMut,
    has_preamble: bool,
    outgoing: BytesMut,
}

impl Stream {
    pub(crate) fn new() -> Self {
        let outgoing = BytesMut::from(&wire::preamble(CLIENT_PROTOCOL.version)[..]);
        Self { incoming: BytesMut::new(), has_preamble: false, outgoing }
    }

    pub(crate) fn receive(&mut self, bytes: &[u8]) {
        self.incoming.extend_from_slice(bytes);
    }

    pub(crate) fn poll_message(&mut self) -> Result<Option<Bytes>, WireError> {
        if !self.has_preamble {
            let Some(&preamble) = self.incoming.first_chunk() else { return Ok(None) };
            wire::check_preamble(preamble, CLIENT_PROTOCOL.version)?;
            self.incoming.advance(PREAMBLE_BYTES);
            self.has_preamble = true;
        }
        wire::take_frame(&mut self.incoming, CLIENT_PROTOCOL.max_server_message_bytes)
    }

    pub(crate) fn send(&mut self, message: &[u8]) {
        wire::put_frame(&mut self.outgoing, message);
    }

    pub(crate) fn poll_outgoing(&mut self) -> Option<Vec<u8>> {
        (!self.outgoing.is_empty()).then(|| std::mem::take(&mut self.outgoing).into())
    }
}
