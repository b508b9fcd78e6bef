//! All of one node's links: keeping those that the roster calls for, and moving their bytes in bursts.

use std::collections::{BTreeMap, VecDeque};
use std::io;
use std::net::{SocketAddr, TcpListener};
use std::pin::pin;
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::Duration;

use anyhow::{Result, bail};
use bytes::{Buf, BytesMut};
use dee_protocol::ids::NodeId;
use dee_protocol::limits::MAX_NODE_MESSAGE_BYTES;
use dee_protocol::message::Message;
use dee_protocol::role::{Peer, Role};
use dee_protocol::wire;
use tokio::io::{AsyncReadExt, AsyncWrite};
use tokio::net::TcpStream;
use tokio::sync::mpsc;

use super::door::Door;
use super::line::{Credentials, DialError, Line};

/// Bytes that may wait for a peer which is not reading. Past it the link is closed, and the peer redials.
const MAX_BACKLOG_BYTES: usize = 2 * MAX_NODE_MESSAGE_BYTES;
/// Bytes taken from one link before the others, and the core, have their turn.
const BURST_BYTES: usize = 256 << 10;
const READ_BYTES: usize = 16 << 10;
const REDIAL_DELAY: Duration = Duration::from_millis(50);
const REDIAL_DELAY_WHEN_REFUSED: Duration = Duration::from_secs(5);

pub(crate) enum LinkEvent {
    Up(Peer),
    Down(NodeId),
    Message(NodeId, Message),
}

impl LinkEvent {
    pub(crate) fn peer(&self) -> NodeId {
        match self {
            Self::Up(Peer { id, .. }) | Self::Down(id) | Self::Message(id, _) => *id,
        }
    }
}

/// Whom a thread is dialling. The manager is known by address, since it is a new node when it restarts.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Target {
    Manager,
    Node(NodeId),
}

pub(crate) struct Links {
    credentials: Credentials,
    links: BTreeMap<NodeId, Link>,
    wanted: BTreeMap<Target, SocketAddr>,
    /// A dialling thread gives up when its entry is dropped.
    dialling: BTreeMap<Target, Arc<()>>,
    opened: mpsc::UnboundedReceiver<(Peer, Line)>,
    opener: mpsc::UnboundedSender<(Peer, Line)>,
}

impl Links {
    pub(crate) fn new(credentials: Credentials) -> Self {
        let (opener, opened) = mpsc::unbounded_channel();
        let (links, wanted, dialling) = Default::default();
        Self { credentials, links, wanted, dialling, opened, opener }
    }

    pub(crate) fn listen(&self, listener: TcpListener, door: Door) {
        let opener = self.opener.clone();
        door.open(listener, move |peer, line| _ = opener.send((peer, line)));
    }

    /// Takes a line to the manager, and dials `address` again whenever the link is lost.
    pub(crate) fn follow_manager(&mut self, address: SocketAddr, manager: Peer, line: Line) {
        self.wanted.insert(Target::Manager, address);
        _ = self.opener.send((manager, line));
    }

    pub(crate) fn role_of(&self, peer: NodeId) -> Option<Role> {
        self.links.get(&peer).map(|link| link.peer.role)
    }

    pub(crate) fn send(&mut self, to: NodeId, message: &Message) {
        if let Some(link) = self.links.get_mut(&to) {
            wire::put_frame(&mut link.unsent, &wire::encode(message));
        }
    }

    /// Writes what is queued, one system call to a link, and then appends what has happened to `events`.
    pub(crate) fn poll(&mut self, cx: &mut Context<'_>, events: &mut VecDeque<LinkEvent>) {
        while let Poll::Ready(Some((peer, line))) = self.opened.poll_recv(cx) {
            self.open(peer, line, events);
        }
        let mut broken = Vec::new();
        for (id, link) in &mut self.links {
            if let Err(error) = link.write(cx) {
                broken.push((*id, error));
            }
        }
        let mut roster = None;
        for (id, link) in &mut self.links {
            if let Err(error) = link.read(cx, events, &mut roster) {
                broken.push((*id, error));
            }
        }
        if let Some(roster) = roster {
            self.follow_roster(&roster);
        }
        for (id, error) in broken {
            self.close(id, &error, events);
        }
    }

    fn open(&mut self, peer: Peer, line: Line, events: &mut VecDeque<LinkEvent>) {
        if self.links.remove(&peer.id).is_some() {
            events.push_back(LinkEvent::Down(peer.id));
        }
        self.dialling.remove(&target_of(&peer));
        match line.stream.set_nonblocking(true).and_then(|()| TcpStream::from_std(line.stream)) {
            Ok(stream) => {
                events.push_back(LinkEvent::Up(peer.clone()));
                self.links
                    .insert(peer.id, Link { peer, stream, unread: line.unread, unsent: BytesMut::new() });
            }
            Err(error) => {
                tracing::warn!("cannot use the link to {}: {error}", peer.name);
                self.dial(target_of(&peer), REDIAL_DELAY);
            }
        }
    }

    fn close(&mut self, id: NodeId, error: &anyhow::Error, events: &mut VecDeque<LinkEvent>) {
        let Some(Link { peer, .. }) = self.links.remove(&id) else { return };
        if error.is::<io::Error>() {
            tracing::debug!("lost the link to {}: {error}", peer.name);
        } else {
            tracing::warn!("closed the link to {}: {error}", peer.name);
        }
        events.push_back(LinkEvent::Down(id));
        self.dial(target_of(&peer), REDIAL_DELAY);
    }

    /// A link outlives its peer's place in the roster, since a restarted manager's first rosters are partial.
    fn follow_roster(&mut self, roster: &[Peer]) {
        self.wanted.retain(|target, _| *target == Target::Manager);
        for peer in roster {
            if let Some(address) = peer.address.filter(|_| self.credentials.me.dials(peer)) {
                self.wanted.insert(Target::Node(peer.id), address);
                if !self.links.contains_key(&peer.id) {
                    self.dial(Target::Node(peer.id), Duration::ZERO);
                }
            }
        }
        self.dialling.retain(|target, _| self.wanted.contains_key(target));
    }

    fn dial(&mut self, target: Target, mut delay: Duration) {
        let Some(&address) = self.wanted.get(&target) else { return };
        if self.dialling.contains_key(&target) {
            return;
        }
        let still_wanted = Arc::downgrade(self.dialling.entry(target).or_default());
        let (credentials, opener) = (self.credentials.clone(), self.opener.clone());
        std::thread::spawn(move || {
            loop {
                std::thread::sleep(delay);
                if still_wanted.strong_count() == 0 {
                    return;
                }
                delay = match Line::dial(address, &credentials) {
                    Ok((line, welcome)) if target_of(&welcome.peer) == target => {
                        _ = opener.send((welcome.peer, line));
                        return;
                    }
                    Err(DialError::Unreachable(_)) => REDIAL_DELAY,
                    // Another node has the port now.
                    Ok(_) => REDIAL_DELAY_WHEN_REFUSED,
                    Err(DialError::Refused(reason)) => {
                        tracing::warn!("{address} refuses this node: {reason}");
                        REDIAL_DELAY_WHEN_REFUSED
                    }
                };
            }
        });
    }
}

fn target_of(peer: &Peer) -> Target {
    if peer.role == Role::Manager { Target::Manager } else { Target::Node(peer.id) }
}

struct Link {
    peer: Peer,
    stream: TcpStream,
    unread: BytesMut,
    unsent: BytesMut,
}

impl Link {
    fn write(&mut self, cx: &mut Context<'_>) -> Result<()> {
        let large = self.unsent.capacity() > BURST_BYTES;
        while !self.unsent.is_empty() {
            match pin!(&mut self.stream).poll_write(cx, &self.unsent)? {
                Poll::Ready(written) => self.unsent.advance(written),
                Poll::Pending if self.unsent.len() > MAX_BACKLOG_BYTES => {
                    bail!("it has left more than {} MiB unread", MAX_BACKLOG_BYTES >> 20)
                }
                Poll::Pending => return Ok(()),
            }
        }
        if large {
            self.unsent = BytesMut::new();
        }
        Ok(())
    }

    fn read(
        &mut self,
        cx: &mut Context<'_>,
        events: &mut VecDeque<LinkEvent>,
        roster: &mut Option<Vec<Peer>>,
    ) -> Result<()> {
        let mut taken = 0;
        loop {
            while let Some(frame) = wire::take_frame(&mut self.unread, MAX_NODE_MESSAGE_BYTES)? {
                match wire::decode(&frame)? {
                    Message::Roster(peers) if self.peer.role == Role::Manager => *roster = Some(peers),
                    message => events.push_back(LinkEvent::Message(self.peer.id, message)),
                }
                if frame.len() > BURST_BYTES {
                    self.unread = self.unread[..].into();
                }
            }
            if taken >= BURST_BYTES {
                cx.waker().wake_by_ref();
                return Ok(());
            }
            self.unread.reserve(READ_BYTES);
            match pin!(self.stream.read_buf(&mut self.unread)).poll(cx)? {
                Poll::Ready(0) => return Err(io::Error::from(io::ErrorKind::UnexpectedEof).into()),
                Poll::Ready(count) => taken += count,
                Poll::Pending => return Ok(()),
            }
        }
    }
}
