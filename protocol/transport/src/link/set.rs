//! All of one node's links: keeping those that the roster calls for, and polling them together.

use std::collections::{BTreeMap, VecDeque};
use std::io;
use std::net::{SocketAddr, TcpListener};
use std::sync::{Arc, Weak};
use std::task::{Context, Poll};
use std::time::Duration;

use dee_cluster_protocol::message::Message;
use dee_model::ids::NodeId;
use dee_model::limits::MAX_CLOCK_LAG;
use dee_model::node::{Peer, Role};
use tokio::sync::mpsc;

use super::door::Door;
use super::line::{Credentials, DialError, Line};
use super::open::{Greeted, Link, Traffic};
use super::wire::Pulse;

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

/// Whom threads are dialling. The manager is known by address, since it is a new node when it restarts.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Target {
    Manager,
    Node(NodeId, Role),
}

/// How other threads hand a link to the loop. Its pulse starts at once, however long the loop takes.
#[derive(Clone)]
struct Opener {
    pulse: Pulse,
    sender: mpsc::UnboundedSender<Greeted>,
}

impl Opener {
    fn open(&self, peer: Peer, proved: Role, line: Line) -> io::Result<()> {
        let wire = self.pulse.add(&peer, line.stream, line.cipher)?;
        _ = self.sender.send(Greeted { peer, proved, wire, unread: line.unread });
        Ok(())
    }
}

pub(crate) struct Links {
    credentials: Credentials,
    links: BTreeMap<NodeId, Link>,
    managers: Vec<String>,
    wanted: BTreeMap<Target, SocketAddr>,
    /// A dialling thread gives up when its entry is dropped.
    dialling: BTreeMap<Target, Arc<()>>,
    opened: mpsc::UnboundedReceiver<Greeted>,
    opener: Opener,
    pub(crate) traffic: Traffic,
}

impl Links {
    pub(crate) fn new(credentials: Credentials) -> Self {
        let (sender, opened) = mpsc::unbounded_channel();
        let (links, managers, wanted, dialling, traffic) = Default::default();
        let opener = Opener { pulse: Pulse::start(), sender };
        Self { credentials, links, managers, wanted, dialling, opened, opener, traffic }
    }

    pub(crate) fn listen(&self, listener: TcpListener, door: Door) {
        let opener = self.opener.clone();
        door.open(listener, move |peer, proved, line| _ = opener.open(peer, proved, line));
    }

    /// Takes a line to the manager, and dials `hosts` whenever there is no link to one.
    pub(crate) fn follow_manager(&mut self, hosts: &[String], manager: Peer, line: Line) {
        self.managers = hosts.to_vec();
        if self.opener.open(manager, Role::Manager, line).is_err() {
            self.dial(Target::Manager, REDIAL_DELAY);
        }
    }

    pub(crate) fn role_of(&self, peer: NodeId) -> Option<Role> {
        self.links.get(&peer).map(|link| link.peer.role)
    }

    pub(crate) fn send(&mut self, to: NodeId, message: &Message) {
        if let Some(link) = self.links.get_mut(&to) {
            link.queue(message);
        }
    }

    /// Writes what is queued, one system call to a link, and appends what has happened to `events`. While the
    /// caller has a backlog nothing more is read, so that TCP holds the senders back.
    pub(crate) fn poll(&mut self, cx: &mut Context<'_>, backlog: bool, events: &mut VecDeque<LinkEvent>) {
        let mut broken = Vec::new();
        for (id, link) in &mut self.links {
            broken.extend(link.write(cx, &mut self.traffic).err().map(|error| (*id, error)));
        }
        let mut roster = None;
        for (id, link) in self.links.iter_mut().filter(|_| !backlog) {
            let from_manager = link.peer.role == Role::Manager;
            let mut is_behind = false;
            let outcome = link.read(cx, &mut self.traffic, |message| match message {
                Message::Roster(peers, time) if from_manager => {
                    is_behind |= time > self.credentials.clock.now() + MAX_CLOCK_LAG;
                    roster = Some(peers);
                }
                message => events.push_back(LinkEvent::Message(*id, message)),
            });
            let outcome =
                if is_behind { Err(io::Error::other("its clock has moved on").into()) } else { outcome };
            broken.extend(outcome.err().map(|error| (*id, error)));
        }
        if let Some(roster) = roster {
            self.follow_roster(&roster);
        }
        for (id, error) in broken {
            self.close(id, &error, events);
        }
        while let Poll::Ready(Some(greeted)) = self.opened.poll_recv(cx) {
            self.open(greeted, events);
        }
    }

    fn open(&mut self, greeted: Greeted, events: &mut VecDeque<LinkEvent>) {
        let (peer, target) = (greeted.peer.clone(), target_of(&greeted.peer));
        // Two of the manager's addresses may both have answered.
        if target == Target::Manager && self.links.values().any(|link| link.peer.role == Role::Manager) {
            return;
        }
        if self.links.remove(&peer.id).is_some() {
            events.push_back(LinkEvent::Down(peer.id));
        }
        self.dialling.remove(&target);
        match Link::new(greeted) {
            Ok(link) => {
                self.links.insert(peer.id, link);
                events.push_back(LinkEvent::Up(peer));
            }
            Err(error) => {
                tracing::warn!("cannot use the link to {}: {error}", peer.name);
                self.dial(target, REDIAL_DELAY);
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
        let dialled = roster.iter().filter(|peer| self.credentials.me.dials(peer));
        self.wanted = dialled.filter_map(|peer| Some((target_of(peer), peer.address?))).collect();
        self.dialling.retain(|target, _| *target == Target::Manager || self.wanted.contains_key(target));
        let is_missing =
            |target: &Target| matches!(target, Target::Node(id, _) if !self.links.contains_key(id));
        let missing = Vec::from_iter(self.wanted.keys().copied().filter(is_missing));
        missing.into_iter().for_each(|target| self.dial(target, Duration::ZERO));
    }

    /// Each host has a thread, so that one which has gone silent does not delay another.
    fn dial(&mut self, target: Target, delay: Duration) {
        let hosts = match target {
            _ if self.dialling.contains_key(&target) => return,
            Target::Manager => self.managers.clone(),
            Target::Node(..) => self.wanted.get(&target).iter().map(ToString::to_string).collect(),
        };
        for host in hosts {
            let wanted = Arc::downgrade(self.dialling.entry(target).or_default());
            let (credentials, opener) = (self.credentials.clone(), self.opener.clone());
            std::thread::spawn(move || keep_dialling(&host, target, delay, &wanted, &credentials, &opener));
        }
    }
}

fn keep_dialling(
    host: &str,
    target: Target,
    mut delay: Duration,
    wanted: &Weak<()>,
    me: &Credentials,
    opener: &Opener,
) {
    let role = if let Target::Node(_, role) = target { role } else { Role::Manager };
    loop {
        std::thread::sleep(delay);
        if wanted.strong_count() == 0 {
            return;
        }
        let dialled = match host.parse() {
            Ok(address) => Line::dial(address, role, me),
            Err(_) => Line::dial_manager(&[host.to_owned()], me),
        };
        delay = match dialled {
            Ok((line, welcome)) if target_of(&welcome.peer) == target => {
                match opener.open(welcome.peer, role, line) {
                    Ok(()) => return,
                    Err(_) => REDIAL_DELAY,
                }
            }
            Err(DialError::Unreachable(_)) => REDIAL_DELAY,
            // Another node has the port now.
            Ok(_) => REDIAL_DELAY_WHEN_REFUSED,
            Err(DialError::Refused(reason)) => {
                tracing::warn!("cannot link to {host}: {reason}");
                REDIAL_DELAY_WHEN_REFUSED
            }
        };
    }
}

fn target_of(peer: &Peer) -> Target {
    if peer.role == Role::Manager { Target::Manager } else { Target::Node(peer.id, peer.role) }
}
