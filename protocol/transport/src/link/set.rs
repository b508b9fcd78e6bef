//! All of one node's links, polled together.

use std::collections::{BTreeMap, VecDeque};
use std::io;
use std::marker::PhantomData;
use std::net::TcpListener;
use std::task::{Context, Poll};

use dee_model::ids::NodeId;
use dee_model::limits::MAX_CLOCK_LAG;
use dee_model::node::{Peer, Role};
use dee_model::protocol::LinkProtocol;
use tokio::sync::mpsc;

use super::blocking::BlockingLink;
use super::connection::{Link, LinkError, LinkTraffic, NewLink, NewLinkSender};
use super::dialler::Dialler;
use super::handshake::LinkIdentity;
use super::listener::Listener;

pub enum LinkEvent<M> {
    Up(Peer),
    Down(NodeId),
    Message(NodeId, M),
}

impl<M> LinkEvent<M> {
    pub fn peer(&self) -> NodeId {
        match self {
            Self::Up(Peer { id, .. }) | Self::Down(id) | Self::Message(id, _) => *id,
        }
    }
}

pub struct Links<P> {
    identity: LinkIdentity,
    links: BTreeMap<NodeId, Link>,
    dialler: Dialler,
    new_links: mpsc::UnboundedReceiver<NewLink>,
    new_link_sender: NewLinkSender,
    traffic: LinkTraffic,
    protocol: PhantomData<P>,
}

impl<P: LinkProtocol> Links<P> {
    /// Bytes that may wait for a peer which is not reading. Past it the link is closed, and the peer redials.
    const MAX_BACKLOG_BYTES: usize = 2 * P::MAX_MESSAGE_BYTES;

    pub fn new(identity: LinkIdentity) -> Self {
        let (new_link_sender, new_links) = NewLinkSender::channel();
        let dialler = Dialler::new(identity.clone(), new_link_sender.clone());
        let (links, traffic, protocol) = Default::default();
        Self { identity, links, dialler, new_links, new_link_sender, traffic, protocol }
    }

    pub fn identity(&self) -> &LinkIdentity {
        &self.identity
    }

    pub fn traffic(&self) -> LinkTraffic {
        self.traffic
    }

    /// Accepts links on a socket. A manager gives none of `reserved_names` to a node that has no name.
    pub fn listen(&self, socket: TcpListener, reserved_names: impl IntoIterator<Item = String>) {
        let new_links = self.new_link_sender.clone();
        let listener = Listener::new(self.identity.clone(), reserved_names);
        listener.spawn(socket, move |peer, proved, link| _ = new_links.send(peer, proved, link));
    }

    /// Takes over a link to the manager, and dials `hosts` whenever there is no link to one.
    pub fn follow_manager(&mut self, hosts: &[String], manager: Peer, link: BlockingLink) {
        self.dialler.set_manager_hosts(hosts);
        if self.new_link_sender.send(manager.clone(), Role::Manager, link).is_err() {
            self.dialler.redial(&manager);
        }
    }

    pub fn role_of(&self, peer: NodeId) -> Option<Role> {
        self.links.get(&peer).map(|link| link.peer().role)
    }

    /// Queues a message. It is dropped if there is no link to that node.
    pub fn send(&mut self, to: NodeId, message: &P::Message) {
        if let Some(link) = self.links.get_mut(&to) {
            link.queue(&P::encode(message));
        }
    }

    /// Writes what is queued, one system call to a link, and appends what has happened to `events`. While the
    /// caller has a backlog nothing more is read, so that TCP holds the senders back.
    pub fn poll(
        &mut self,
        cx: &mut Context<'_>,
        backlog: bool,
        events: &mut VecDeque<LinkEvent<P::Message>>,
    ) {
        let mut broken = Vec::new();
        for (id, link) in &mut self.links {
            broken.extend(
                link.write(cx, Self::MAX_BACKLOG_BYTES, &mut self.traffic).err().map(|error| (*id, error)),
            );
        }
        let mut roster = None;
        for (id, link) in self.links.iter_mut().filter(|_| !backlog) {
            let from_manager = link.peer().role == Role::Manager;
            let mut is_behind = false;
            let outcome = link.read::<P>(cx, &mut self.traffic, |message| {
                if from_manager && let Some((peers, time)) = P::as_roster(&message) {
                    is_behind |= time > self.identity.clock.now() + MAX_CLOCK_LAG;
                    roster = Some(peers.to_vec());
                } else {
                    events.push_back(LinkEvent::Message(*id, message));
                }
            });
            // The handshake of a new link sets this node's clock.
            let outcome =
                if is_behind { Err(io::Error::other("its clock has moved on").into()) } else { outcome };
            broken.extend(outcome.err().map(|error| (*id, error)));
        }
        if let Some(roster) = roster {
            // A link outlives its peer's place in the roster, since a restarted manager's first rosters are partial.
            self.dialler.follow_roster(&roster, |id| self.links.contains_key(&id));
        }
        for (id, error) in broken {
            self.close(id, &error, events);
        }
        while let Poll::Ready(Some(new_link)) = self.new_links.poll_recv(cx) {
            self.open(new_link, events);
        }
    }

    fn open(&mut self, new_link: NewLink, events: &mut VecDeque<LinkEvent<P::Message>>) {
        let peer = new_link.peer().clone();
        // Two of the manager's addresses may both have answered.
        if peer.role == Role::Manager && self.links.values().any(|link| link.peer().role == Role::Manager) {
            return;
        }
        if self.links.remove(&peer.id).is_some() {
            events.push_back(LinkEvent::Down(peer.id));
        }
        self.dialler.stop_dialling(&peer);
        match Link::new(new_link) {
            Ok(link) => {
                self.links.insert(peer.id, link);
                events.push_back(LinkEvent::Up(peer));
            }
            Err(error) => {
                tracing::warn!("cannot use the link to {}: {error}", peer.name);
                self.dialler.redial(&peer);
            }
        }
    }

    fn close(&mut self, id: NodeId, error: &LinkError, events: &mut VecDeque<LinkEvent<P::Message>>) {
        let Some(link) = self.links.remove(&id) else { return };
        if let LinkError::Io(_) = error {
            tracing::debug!("lost the link to {}: {error}", link.peer().name);
        } else {
            tracing::warn!("closed the link to {}: {error}", link.peer().name);
        }
        events.push_back(LinkEvent::Down(id));
        self.dialler.redial(link.peer());
    }
}
