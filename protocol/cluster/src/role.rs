//! The interface of every role: a state machine fed time and messages, with no socket, clock or disk.

use dee_model::ids::NodeId;
use dee_model::node::Peer;
use dee_model::time::Time;

use crate::message::Message;

/// The messages that a core wants sent, in order. One for a node that has no link is dropped.
#[derive(Debug, Default)]
pub struct Outbox(Vec<(NodeId, Message)>);

impl Outbox {
    pub fn send(&mut self, to: NodeId, message: impl Into<Message>) {
        self.0.push((to, message.into()));
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn drain(&mut self) -> impl Iterator<Item = (NodeId, Message)> {
        self.0.drain(..)
    }
}

/// A role's logic. The same cores run in production, in `dee test` and in the simulator.
///
/// A link delivers in order and without loss until it goes down, and each `link_up` is followed by at
/// most one `link_down`. Given the same calls, a core does the same things.
pub trait Core {
    /// A link to `peer` has opened, whoever dialled.
    fn link_up(&mut self, now: Time, peer: &Peer, out: &mut Outbox);

    /// The link to `peer` has closed. What was in flight, either way, may be lost.
    fn link_down(&mut self, now: Time, peer: NodeId, out: &mut Outbox);

    fn receive(&mut self, now: Time, from: NodeId, message: Message, out: &mut Outbox);

    /// Does what is due. Called when `next_wake` has come, and after each burst of other calls, so that
    /// work can be batched here.
    fn wake(&mut self, now: Time, out: &mut Outbox);

    /// When there is next something to do, if nothing arrives first.
    fn next_wake(&self) -> Option<Time>;
}
