//! One client's inputs on their way to its character, wherever that is.
//!
//! The gateway keeps every input that it has not seen applied, and replays them to each new owner. So a handoff
//! loses no step, and characters never make one node wait for another.

use std::collections::VecDeque;
use std::time::Duration;

use dee_client_protocol::input::InputPacket;
use dee_cluster_protocol::message::InputRun;
use dee_model::ids::{EntityId, NodeId};
use dee_model::input::{Input, InputNumber, PlayerState};
use dee_model::limits::MAX_UNAPPLIED_INPUTS;
use dee_model::time::{TICK_HZ, Time};

use crate::output::InputBatch;

/// The least time that an honest client takes over an input. Its clock may run 2% fast.
const MIN_INPUT_INTERVAL: Duration = Duration::from_micros(980_000 / TICK_HZ);
/// How far ahead of the present a client's inputs may run before that counts against it. Past it, the
/// client's trust is lowered.
const MAX_LEAD: Duration = Duration::from_millis(750);

#[derive(Debug, Default)]
pub(crate) struct InputQueue {
    owner: Option<NodeId>,
    /// The latest state, in the zone's numbering.
    player_state: Option<PlayerState>,
    /// The inputs after `player_state.applied`.
    unapplied: VecDeque<Input>,
    /// How far the client's numbers run ahead of the zone's. A body that is reloaded from the store has forgotten
    /// its last inputs; renumbering the later ones hides the gap from both.
    lead: u16,
}

impl InputQueue {
    /// The latest state, in the client's numbering.
    pub(crate) fn player_state(&self) -> Option<PlayerState> {
        self.player_state.map(|player_state| PlayerState {
            applied: player_state.applied.plus(self.lead.into()),
            ..player_state
        })
    }

    /// Follows the character to a node, and replays the unapplied inputs there.
    pub(super) fn set_owner(&mut self, avatar: EntityId, owner: NodeId, batch: &mut InputBatch) {
        self.owner = Some(owner);
        batch.push(owner, self.run_from(avatar, 0));
    }

    /// Queues and forwards the inputs that are new in a packet, with its claim if that is about the last of them.
    pub(super) fn push_packet(&mut self, avatar: EntityId, packet: &InputPacket, batch: &mut InputBatch) {
        let Some(player_state) = self.player_state() else { return };
        let had = self.unapplied.len();
        let next = player_state.applied.plus(had + 1);
        let known = match usize::try_from(next.after(packet.first)) {
            Ok(known) => known,
            Err(_) if had == 0 && !packet.inputs.is_empty() => {
                self.lead = self.lead.wrapping_add(packet.first.after(next) as u16);
                0
            }
            Err(_) => return,
        };
        self.unapplied.extend(packet.inputs.iter().skip(known).take(MAX_UNAPPLIED_INPUTS - had));
        let taken = self.unapplied.len() - had;
        let Some(owner) = self.owner.filter(|_| taken > 0) else { return };
        let claim = packet.claim.filter(|_| known + taken == packet.inputs.len()).map(Box::new);
        batch.push(owner, InputRun { claim, ..self.run_from(avatar, had) });
    }

    /// Queues and forwards inputs of the gateway's own making.
    pub(super) fn push_repeated(
        &mut self,
        avatar: EntityId,
        input: Input,
        count: usize,
        batch: &mut InputBatch,
    ) {
        let Some(owner) = self.player_state.and(self.owner).filter(|_| count > 0) else { return };
        let had = self.unapplied.len();
        self.unapplied.extend(std::iter::repeat_n(input, count));
        batch.push(owner, self.run_from(avatar, had));
    }

    /// Takes the owner's state, and drops the inputs that it has applied. If it has forgotten some, replays the rest.
    pub(super) fn set_steering(
        &mut self,
        avatar: EntityId,
        player_state: PlayerState,
        batch: &mut InputBatch,
    ) {
        let Some(before) = self.player_state.replace(player_state).map(|before| before.applied) else {
            return;
        };
        if let Ok(applied) = usize::try_from(player_state.applied.after(before)) {
            self.unapplied.drain(..applied.min(self.unapplied.len()));
        } else if let Some(owner) = self.owner {
            self.lead = self.lead.wrapping_add(before.after(player_state.applied) as u16);
            batch.push(owner, self.run_from(avatar, 0));
        }
    }

    pub(crate) fn unapplied(&self) -> impl ExactSizeIterator<Item = Input> {
        self.unapplied.iter().copied()
    }

    pub(crate) fn owner(&self) -> Option<NodeId> {
        self.owner
    }

    fn run_from(&self, entity: EntityId, skip: usize) -> InputRun {
        let first = self
            .player_state
            .map_or(InputNumber::default(), |player_state| player_state.applied.plus(skip + 1));
        InputRun { entity, first, inputs: self.unapplied.range(skip..).copied().collect(), claim: None }
    }
}

/// Tells a client whose clock runs fast from one whose packets come in bursts.
///
/// A packet cannot have been written before a snapshot that it acknowledges was sent, and each later input takes
/// a tick to make. That gives the earliest time at which the newest input can have been made, whatever the
/// network did, and it is in the future only for a cheat. Zones apply one input a tick in any case.
#[derive(Debug, Default)]
pub(super) struct InputClock {
    newest: Option<InputNumber>,
    made_at: Time,
}

impl InputClock {
    /// Takes a packet that acknowledges a snapshot sent at `after`. Says whether the client is ahead of time.
    pub(super) fn runs_fast(&mut self, now: Time, packet: &InputPacket, after: Option<Time>) -> bool {
        let newest = packet.first.plus(packet.inputs.len());
        let fresh = self.newest.map_or(Ok(0), |before| usize::try_from(newest.after(before)));
        let Some(fresh) = fresh.ok().filter(|_| !packet.inputs.is_empty()) else { return false };
        self.newest = Some(newest);
        self.made_at += MIN_INPUT_INTERVAL * fresh.min(packet.inputs.len()) as u32;
        self.made_at = self.made_at.max(after.unwrap_or_default());
        let ahead = self.made_at > now + MAX_LEAD;
        if ahead {
            self.made_at = now;
        }
        ahead
    }
}
