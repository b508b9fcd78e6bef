//! Clients' messages that may run handlers, and so wait for their turn. Losing them is no worse than losing their link.

use dee_cluster_protocol::message::{ReachInfo, ToConceptual};
use dee_model::ids::NodeId;

use crate::link::Link;
use crate::schedule::FairQueue;

/// A client with this many messages waiting is given no more menus. Its verbs are limited by its gateway.
const MAX_WAITING_MESSAGES: usize = 64;

#[derive(Default)]
pub(super) struct Inbox(FairQueue<Link, ToConceptual>);

impl Inbox {
    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(super) fn push(&mut self, link: Link, message: ToConceptual) {
        self.0.push(link, message);
    }

    pub(super) fn pop(&mut self) -> Option<(Link, ToConceptual)> {
        self.0.pop()
    }

    pub(super) fn forget(&mut self, peer: NodeId) {
        self.0.forget(|(gateway, _)| gateway == peer);
    }

    pub(super) fn is_crowded(&self, link: Link) -> bool {
        self.0.len_of(link) >= MAX_WAITING_MESSAGES
    }

    /// The measurement of a client's verb of this number, if it is here.
    pub(super) fn reach_info(&mut self, link: Link, number: u64) -> Option<&mut ReachInfo> {
        self.0.items_of(link).find_map(|message| match message {
            ToConceptual::Act(_, act, reach_info) if act.number == number => Some(reach_info),
            _ => None,
        })
    }
}
