//! One open link, as the core's loop reads and writes it: in bursts, and without blocking.

use std::io::{self, ErrorKind};
use std::pin::pin;
use std::task::{Context, Poll};

use bytes::BytesMut;
use dee_model::node::{Peer, Role};
use dee_model::protocol::LinkProtocol;
use dee_model::wire::{self, WireError};
use tokio::io::{AsyncReadExt, AsyncWrite};
use tokio::net::TcpStream;
use tokio::sync::mpsc;

use super::blocking::BlockingLink;
use super::heartbeat::{Heartbeats, SharedSocket};

/// Bytes taken from one link before the others, and the core, have their turn. A buffer that has grown past
/// this is freed once it is empty.
const BURST_BYTES: usize = 256 << 10;
const READ_BYTES: usize = 32 << 10;

/// Bytes on the wire, leaving out heartbeats sent.
#[derive(Clone, Copy, Default)]
pub struct LinkTraffic {
    pub sent_bytes: u64,
    pub received_bytes: u64,
}

#[derive(Debug, thiserror::Error)]
pub(super) enum LinkError {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error(transparent)]
    Wire(#[from] WireError),
    #[error("it has left more than {} MiB unread", .limit_bytes >> 20)]
    Backlog { limit_bytes: usize },
    #[error("it sent a message that the {0} role may not send")]
    Forbidden(Role),
}

/// A link whose handshake is complete, on its way to the core's loop.
pub(super) struct NewLink {
    peer: Peer,
    proved: Role,
    shared: SharedSocket,
    unread: BytesMut,
}

impl NewLink {
    pub(super) fn peer(&self) -> &Peer {
        &self.peer
    }
}

/// How other threads hand a link to the core's loop. Its heartbeats start at once, however long the loop takes.
#[derive(Clone)]
pub(super) struct NewLinkSender {
    heartbeats: Heartbeats,
    sender: mpsc::UnboundedSender<NewLink>,
}

impl NewLinkSender {
    pub(super) fn channel() -> (Self, mpsc::UnboundedReceiver<NewLink>) {
        let (sender, receiver) = mpsc::unbounded_channel();
        (Self { heartbeats: Heartbeats::start(), sender }, receiver)
    }

    pub(super) fn send(&self, peer: Peer, proved: Role, link: BlockingLink) -> io::Result<()> {
        let (socket, tls, unread) = link.into_parts();
        let shared = self.heartbeats.add(&peer, socket, tls)?;
        _ = self.sender.send(NewLink { peer, proved, shared, unread });
        Ok(())
    }
}

pub(super) struct Link {
    peer: Peer,
    /// The role of the peer's credential. It differs from the peer's own on a link for a node's commands.
    proved: Role,
    shared: SharedSocket,
    stream: TcpStream,
    arrived: Vec<u8>,
    unread: BytesMut,
    unsent: BytesMut,
    blocked: bool,
}

impl Link {
    /// It must be made within a tokio runtime.
    pub(super) fn new(NewLink { peer, proved, shared, unread }: NewLink) -> io::Result<Self> {
        let stream = TcpStream::from_std(shared.try_clone_socket()?)?;
        let (arrived, unsent) = (Vec::with_capacity(READ_BYTES), BytesMut::new());
        Ok(Self { peer, proved, shared, stream, arrived, unread, unsent, blocked: false })
    }

    pub(super) fn peer(&self) -> &Peer {
        &self.peer
    }

    pub(super) fn queue(&mut self, message: &[u8]) {
        wire::put_frame(&mut self.unsent, message);
    }

    /// Fails if more than `limit_bytes` are left waiting for a peer that is not reading.
    pub(super) fn write(
        &mut self,
        cx: &mut Context<'_>,
        limit_bytes: usize,
        traffic: &mut LinkTraffic,
    ) -> Result<(), LinkError> {
        if self.unsent.is_empty() && !self.blocked {
            return Ok(());
        }
        let large = self.blocked || self.unsent.len() > BURST_BYTES;
        let backlog =
            self.shared.send(&self.unsent, |bytes| match pin!(&mut self.stream).poll_write(cx, bytes) {
                Poll::Ready(written) => written.inspect(|written| traffic.sent_bytes += *written as u64),
                Poll::Pending => Err(ErrorKind::WouldBlock.into()),
            });
        self.unsent.clear();
        let backlog_bytes = backlog?;
        self.blocked = backlog_bytes > 0;
        if backlog_bytes > limit_bytes {
            return Err(LinkError::Backlog { limit_bytes });
        } else if large && !self.blocked {
            self.shared.free_output();
            self.unsent = BytesMut::new();
        }
        Ok(())
    }

    /// Delivers the messages that have arrived and that the peer's role may send.
    pub(super) fn read<P: LinkProtocol>(
        &mut self,
        cx: &mut Context<'_>,
        traffic: &mut LinkTraffic,
        mut deliver: impl FnMut(P::Message),
    ) -> Result<(), LinkError> {
        let mut taken = 0;
        loop {
            while let Some(frame) = wire::take_frame(&mut self.unread, P::MAX_MESSAGE_BYTES)? {
                if !frame.is_empty() {
                    let message = P::decode(&frame)?;
                    if P::may_send(self.proved, &message) {
                        deliver(message);
                    } else {
                        let reply =
                            P::refusal(self.proved, &message).ok_or(LinkError::Forbidden(self.proved))?;
                        self.queue(&P::encode(&reply));
                        cx.waker().wake_by_ref();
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
            let Poll::Ready(count) = self.poll_socket(cx, traffic)? else { return Ok(()) };
            taken += count;
        }
    }

    /// Reads the socket once, and returns how many bytes came.
    fn poll_socket(&mut self, cx: &mut Context<'_>, traffic: &mut LinkTraffic) -> Poll<io::Result<usize>> {
        self.arrived.clear();
        let count = std::task::ready!(pin!(self.stream.read_buf(&mut self.arrived)).poll(cx))?;
        if count == 0 {
            return Poll::Ready(Err(ErrorKind::UnexpectedEof.into()));
        }
        traffic.received_bytes += count as u64;
        Poll::Ready(self.shared.receive(&self.arrived, &mut self.unread).map(|()| count))
    }
}
