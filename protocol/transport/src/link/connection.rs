//! One open link, as the core's loop reads and writes it: in bursts, and never waiting.

use std::io;
use std::pin::pin;
use std::task::{Context, Poll};

use anyhow::{Result, bail};
use bytes::{Buf, BytesMut};
use dee_cluster_protocol::message::{Message, ToManager};
use dee_model::limits::MAX_NODE_MESSAGE_BYTES;
use dee_model::node::{Peer, Role};
use dee_model::wire;
use tokio::io::{AsyncReadExt, AsyncWrite};
use tokio::net::TcpStream;

use super::wire::SharedWire;

/// Bytes that may wait for a peer which is not reading. Past it the link is closed, and the peer redials.
const MAX_BACKLOG_BYTES: usize = 2 * MAX_NODE_MESSAGE_BYTES;
/// Bytes taken from one link before the others, and the core, have their turn. A buffer that has grown past
/// this is freed once it is empty.
const BURST_BYTES: usize = 256 << 10;
const READ_BYTES: usize = 32 << 10;

/// Bytes on the wire, leaving out heartbeats sent.
#[derive(Default)]
pub(crate) struct Traffic {
    pub(crate) sent_bytes: u64,
    pub(crate) received_bytes: u64,
}

/// A connection whose handshake is done.
pub(super) struct Greeted {
    pub(super) peer: Peer,
    pub(super) proved: Role,
    pub(super) wire: SharedWire,
    pub(super) unread: BytesMut,
}

pub(super) struct Link {
    pub(super) peer: Peer,
    /// The role of the peer's credential. It differs from the peer's own on a link for a node's commands.
    proved: Role,
    wire: SharedWire,
    stream: TcpStream,
    arrived: Vec<u8>,
    unread: BytesMut,
    unsent: BytesMut,
    blocked: bool,
}

impl Link {
    pub(super) fn new(Greeted { peer, proved, wire, unread }: Greeted) -> io::Result<Self> {
        let stream = TcpStream::from_std(wire.lock().socket.try_clone()?)?;
        let (arrived, unsent) = (Vec::with_capacity(READ_BYTES), BytesMut::new());
        Ok(Self { peer, proved, wire, stream, arrived, unread, unsent, blocked: false })
    }

    pub(super) fn queue(&mut self, message: &Message) {
        wire::put_frame(&mut self.unsent, &dee_cluster_protocol::codec::encode_message(message));
    }

    pub(super) fn write(&mut self, cx: &mut Context<'_>, traffic: &mut Traffic) -> Result<()> {
        if self.unsent.is_empty() && !self.blocked {
            return Ok(());
        }
        let mut wire = self.wire.lock();
        wire.cipher.seal(&self.unsent)?;
        wire.sent = true;
        let large = self.blocked || self.unsent.len() > BURST_BYTES;
        self.unsent.clear();
        let sealed = &mut wire.cipher.sealed;
        while !sealed.is_empty() {
            let Poll::Ready(written) = pin!(&mut self.stream).poll_write(cx, sealed)? else { break };
            traffic.sent_bytes += written as u64;
            sealed.advance(written);
        }
        self.blocked = !sealed.is_empty();
        if sealed.len() > MAX_BACKLOG_BYTES {
            bail!("it has left more than {} MiB unread", MAX_BACKLOG_BYTES >> 20);
        } else if large && !self.blocked {
            (*sealed, self.unsent) = Default::default();
        }
        Ok(())
    }

    /// A command is answered, since a person may have given it. Anything else ends the link.
    fn refuse(&mut self, cx: &Context<'_>, message: &Message) -> Result<()> {
        let role = self.proved;
        let Message::Manager(ToManager::Command(number, _)) = message else {
            bail!("it sent a message that the {role} role may not send");
        };
        let reason = format!(
            "a credential for the {role} role cannot give this command; use an operator's, or the cluster secret"
        );
        self.queue(&Message::Operator(*number, Err(reason)));
        cx.waker().wake_by_ref();
        Ok(())
    }

    pub(super) fn read(
        &mut self,
        cx: &mut Context<'_>,
        traffic: &mut Traffic,
        mut deliver: impl FnMut(Message),
    ) -> Result<()> {
        let mut taken = 0;
        loop {
            while let Some(frame) = wire::take_frame(&mut self.unread, MAX_NODE_MESSAGE_BYTES)? {
                if !frame.is_empty() {
                    match dee_cluster_protocol::codec::decode_message(&frame)? {
                        message if dee_cluster_protocol::permissions::may_send(self.proved, &message) => {
                            deliver(message)
                        }
                        message => self.refuse(cx, &message)?,
                    }
                }
                if frame.len() > BURST_BYTES {
                    self.unread = self.unread[..].into();
                }
            }
            if taken >= BURST_BYTES {
                cx.waker().wake_by_ref();
                return Ok(());
            }
            self.arrived.clear();
            match pin!(self.stream.read_buf(&mut self.arrived)).poll(cx)? {
                Poll::Ready(0) => return Err(io::Error::from(io::ErrorKind::UnexpectedEof).into()),
                Poll::Ready(count) => taken += count,
                Poll::Pending => return Ok(()),
            }
            traffic.received_bytes += self.arrived.len() as u64;
            let mut wire = self.wire.lock();
            wire.heard = true;
            wire.cipher.open(&self.arrived, &mut self.unread)?;
        }
    }
}
