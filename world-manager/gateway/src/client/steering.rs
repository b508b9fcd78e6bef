//! What one client does with its avatar's body: its inputs, shots and emotes, which go straight to the zone.

use dee_client_protocol::input::InputPacket;
use dee_cluster_protocol::message::ToDynamic;
use dee_cluster_protocol::role::Outbox;
use dee_model::ids::EntityId;
use dee_model::input::{Input, PlayerState};
use dee_model::rate::{Rate, RateLimiter};
use dee_model::time::Time;
use dee_model::weapon::Shot;

use super::creature_input::CreatureInput;
use super::inputs::{InputClock, InputQueue};
use crate::mirror::Mirror;
use crate::output::InputBatch;

/// Datagrams beyond this rate are ignored.
const DATAGRAM_RATE: Rate = Rate::per_second(120, 120);
const EMOTE_RATE: Rate = Rate::per_second(2, 6);

#[derive(Debug, Default)]
pub(crate) struct Steering {
    /// Known once any rules have admitted the client.
    avatar: Option<EntityId>,
    inputs: InputQueue,
    clock: InputClock,
    creature_input: CreatureInput,
    datagram_limiter: RateLimiter,
    emote_limiter: RateLimiter,
}

impl Steering {
    pub(crate) fn inputs(&self) -> &InputQueue {
        &self.inputs
    }

    pub(super) fn set_avatar(&mut self, avatar: EntityId) {
        self.avatar = Some(avatar);
    }

    /// Sends the unapplied inputs to the node that now owns the avatar.
    pub(crate) fn follow_owner(&mut self, mirror: &Mirror, batch: &mut InputBatch) {
        if let Some(body) = self.avatar.and_then(|avatar| mirror.get(avatar))
            && let Some(owner) = body.owner()
        {
            self.inputs.set_owner(body.entity, owner, batch);
        }
    }

    pub(super) fn set_state(&mut self, avatar: EntityId, state: PlayerState, batch: &mut InputBatch) {
        self.inputs.set_steering(avatar, state, batch);
    }

    /// Counts a datagram, and says whether it is within the rate.
    pub(super) fn count_datagram(&mut self, now: Time) -> bool {
        self.datagram_limiter.try_take(DATAGRAM_RATE, now)
    }

    /// Takes a packet that acknowledges a snapshot sent at `written_after`. Says whether the client is ahead of time.
    pub(super) fn take_packet(
        &mut self,
        now: Time,
        packet: &InputPacket,
        written_after: Option<Time>,
        batch: &mut InputBatch,
    ) -> bool {
        if let Some(avatar) = self.avatar {
            self.inputs.push_packet(avatar, packet, batch);
        }
        self.clock.runs_fast(now, packet, written_after)
    }

    pub(crate) fn set_creature_input(&mut self, input: Input) {
        self.creature_input.set(input);
    }

    pub(super) fn generate_creature_inputs(&mut self, now: Time, creature: EntityId, batch: &mut InputBatch) {
        self.creature_input.generate(now, creature, &mut self.inputs, batch);
    }

    /// The zone knows the weapon, so it judges the rest.
    pub(crate) fn fire(&self, shot: Shot, out: &mut Outbox) {
        if let Some((avatar, node)) = self.avatar.zip(self.inputs.owner())
            && shot.direction.norm_squared().is_normal()
        {
            out.send(node, ToDynamic::Fire(avatar, shot));
        }
    }

    /// An emote that the avatar lacks is no offence, since a reload may just have taken it away.
    pub(crate) fn emote(&mut self, now: Time, name: String, mirror: &Mirror, out: &mut Outbox) {
        let Some((avatar, node)) = self.avatar.zip(self.inputs.owner()) else { return };
        let Some(body) = mirror.get(avatar) else { return };
        let Some(emote) = mirror.type_of(body).and_then(|of| of.visual.as_ref()?.emotes.get(&name)) else {
            return;
        };
        let muted_until = body.visual_state().and_then(|visual_state| visual_state.muted_until);
        let is_silenced = muted_until.is_some_and(|end| now < end) && emote.lines().next().is_some();
        if !is_silenced && self.emote_limiter.try_take(EMOTE_RATE, now) {
            out.send(node, ToDynamic::Emote(avatar, name));
        }
    }
}
