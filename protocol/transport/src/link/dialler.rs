//! The threads that dial the manager, and the nodes that the roster calls for, until each answers.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::sync::{Arc, Weak};
use std::time::Duration;

use dee_model::ids::NodeId;
use dee_model::node::{Peer, Role};

use super::blocking::DialError;
use super::connection::NewLinkSender;
use super::handshake::{LinkIdentity, dial, dial_manager};

const REDIAL_DELAY: Duration = Duration::from_millis(50);
const REDIAL_DELAY_WHEN_REFUSED: Duration = Duration::from_secs(5);

/// The manager is known by address and not by id, since it is a new node when it restarts.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Target {
    Manager,
    Node(NodeId, Role),
}

impl Target {
    fn of(peer: &Peer) -> Self {
        if peer.role == Role::Manager { Self::Manager } else { Self::Node(peer.id, peer.role) }
    }
}

pub(super) struct Dialler {
    identity: LinkIdentity,
    new_links: NewLinkSender,
    manager_hosts: Vec<String>,
    wanted: BTreeMap<Target, SocketAddr>,
    /// A dialling thread gives up when its entry is dropped.
    dialling: BTreeMap<Target, Arc<()>>,
}

impl Dialler {
    pub(super) fn new(identity: LinkIdentity, new_links: NewLinkSender) -> Self {
        let (manager_hosts, wanted, dialling) = Default::default();
        Self { identity, new_links, manager_hosts, wanted, dialling }
    }

    pub(super) fn set_manager_hosts(&mut self, hosts: &[String]) {
        self.manager_hosts = hosts.to_vec();
    }

    /// Dials the nodes in the roster that this one should have a link to, and stops dialling any others.
    pub(super) fn follow_roster(&mut self, roster: &[Peer], is_linked: impl Fn(NodeId) -> bool) {
        let dialled = roster.iter().filter(|peer| self.identity.me.dials(peer));
        self.wanted = dialled.filter_map(|peer| Some((Target::of(peer), peer.address?))).collect();
        self.dialling.retain(|target, _| *target == Target::Manager || self.wanted.contains_key(target));
        let is_missing = |target: &Target| matches!(target, Target::Node(id, _) if !is_linked(*id));
        let missing = Vec::from_iter(self.wanted.keys().copied().filter(is_missing));
        missing.into_iter().for_each(|target| self.start(target, Duration::ZERO));
    }

    /// Dials a peer whose link has been lost, if it is one that this node dials.
    pub(super) fn redial(&mut self, peer: &Peer) {
        self.start(Target::of(peer), REDIAL_DELAY);
    }

    pub(super) fn stop_dialling(&mut self, peer: &Peer) {
        self.dialling.remove(&Target::of(peer));
    }

    /// Each host has a thread, so that one which has gone silent does not delay another.
    fn start(&mut self, target: Target, delay: Duration) {
        let hosts = match target {
            _ if self.dialling.contains_key(&target) => return,
            Target::Manager => self.manager_hosts.clone(),
            Target::Node(..) => self.wanted.get(&target).iter().map(ToString::to_string).collect(),
        };
        for host in hosts {
            let wanted = Arc::downgrade(self.dialling.entry(target).or_default());
            let (identity, new_links) = (self.identity.clone(), self.new_links.clone());
            std::thread::spawn(move || keep_dialling(&host, target, delay, &wanted, &identity, &new_links));
        }
    }
}

fn keep_dialling(
    host: &str,
    target: Target,
    mut delay: Duration,
    wanted: &Weak<()>,
    me: &LinkIdentity,
    new_links: &NewLinkSender,
) {
    let role = if let Target::Node(_, role) = target { role } else { Role::Manager };
    loop {
        std::thread::sleep(delay);
        if wanted.strong_count() == 0 {
            return;
        }
        let dialled = match host.parse() {
            Ok(address) => dial(address, role, me),
            Err(_) => dial_manager(&[host.to_owned()], me),
        };
        delay = match dialled {
            Ok((link, welcome)) if Target::of(&welcome.peer) == target => {
                match new_links.send(welcome.peer, role, link) {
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
