//! One client's inputs on their way to its character, wherever that is.
//!
//! The gateway keeps every input that it has not seen applied, and replays them to each new owner. So a handoff
//! loses no step, and characters never make one node wait for another.

use std::collections::VecDeque;

use dee_protocol::ids::{EntityId, NodeId};
use dee_protocol::input::{Input, InputNumber, InputPacket, InputRun, Steering};
use dee_protocol::limits::MAX_UNAPPLIED_INPUTS;

#[derive(Debug, Default)]
pub(super) struct Helm {
    owner: Option<NodeId>,
    /// The latest state, in the zone's numbering.
    steering: Option<Steering>,
    /// The inputs after `steering.applied`.
    unapplied: VecDeque<Input>,
    /// How far the client's numbers run ahead of the zone's. A body that is reloaded from the store has forgotten
    /// its last inputs; renumbering the later ones hides the gap from both.
    lead: u16,
}

impl Helm {
    /// The latest state, in the client's numbering.
    pub(super) fn steering(&self) -> Option<Steering> {
        self.steering
            .map(|steering| Steering { applied: steering.applied.plus(self.lead.into()), ..steering })
    }

    /// Follows the character to a node, and returns the run to send there.
    pub(super) fn follow(&mut self, avatar: EntityId, owner: NodeId) -> InputRun {
        self.owner = Some(owner);
        self.run_from(avatar, 0)
    }

    /// Takes the inputs that are new in a packet, and returns the run that forwards them.
    pub(super) fn take(&mut self, avatar: EntityId, packet: &InputPacket) -> Option<(NodeId, InputRun)> {
        let had = self.unapplied.len();
        let next = self.steering()?.applied.plus(had + 1);
        let known = match usize::try_from(next.after(packet.first)) {
            Ok(known) => known,
            Err(_) if had == 0 && !packet.inputs.is_empty() => {
                self.lead = self.lead.wrapping_add(packet.first.after(next) as u16);
                0
            }
            Err(_) => return None,
        };
        self.unapplied.extend(packet.inputs.iter().skip(known).take(MAX_UNAPPLIED_INPUTS - had));
        (self.unapplied.len() > had).then_some((self.owner?, self.run_from(avatar, had)))
    }

    /// Takes a zone's state. Returns a run to send if the zone has forgotten inputs.
    pub(super) fn steered(&mut self, avatar: EntityId, steering: Steering) -> Option<InputRun> {
        let before = self.steering.replace(steering)?.applied;
        match usize::try_from(steering.applied.after(before)) {
            Ok(applied) => {
                self.unapplied.drain(..applied.min(self.unapplied.len()));
                None
            }
            Err(_) => {
                self.lead = self.lead.wrapping_add(before.after(steering.applied) as u16);
                Some(self.run_from(avatar, 0))
            }
        }
    }

    pub(super) fn is_with(&self, node: NodeId) -> bool {
        self.owner == Some(node)
    }

    fn run_from(&self, entity: EntityId, skip: usize) -> InputRun {
        let first = self.steering.map_or(InputNumber::default(), |steering| steering.applied.plus(skip + 1));
        InputRun { entity, first, inputs: self.unapplied.range(skip..).copied().collect() }
    }
}
