//! The unreliable half of a client: an input for each tick, its prediction, and acknowledgements of snapshots.

use bytes::Bytes;
use dee_client_protocol::input::InputPacket;
use dee_client_protocol::snapshot::Acks;
use dee_model::input::{Input, PlayerState};
use dee_model::time::{TICKS_PER_ROUND, Tick};

use crate::corrections::Verdict;
use crate::prediction::{Prediction, StepContext};

/// The most steps taken at once. A client that stalls for longer loses the rest.
const MAX_CATCH_UP_TICKS: u64 = 30;

#[derive(Debug, Default)]
pub(crate) struct InputStream {
    input: Input,
    /// `None` until a zone has said where the avatar is.
    prediction: Option<Prediction>,
    /// Whether the server accepts this client's claims of its position.
    is_trusted: bool,
    last_tick: Tick,
    acks: Option<Acks>,
    has_unsent_acks: bool,
    datagram_is_due: bool,
}

impl InputStream {
    /// Starts afresh on a new connection, with the same input.
    pub(crate) fn reset(&mut self, tick: Tick) {
        *self = Self {
            input: self.input,
            last_tick: tick,
            datagram_is_due: self.datagram_is_due,
            ..Self::default()
        };
    }

    /// Goes on predicting on another gateway, which is sent the unapplied inputs at once.
    pub(crate) fn moved(&mut self) {
        (self.acks, self.has_unsent_acks, self.is_trusted, self.datagram_is_due) = (None, false, false, true);
    }

    pub(crate) fn prediction(&self) -> Option<&Prediction> {
        self.prediction.as_ref()
    }

    pub(crate) fn input(&self) -> Input {
        self.input
    }

    /// The tick, on the local clock, that it last advanced to.
    pub(crate) fn last_tick(&self) -> Tick {
        self.last_tick
    }

    pub(crate) fn set_input(&mut self, input: Input) {
        self.input = input;
    }

    pub(crate) fn set_trusted(&mut self, is_trusted: bool) {
        self.is_trusted = is_trusted;
    }

    pub(crate) fn is_behind(&self, tick: Tick) -> bool {
        self.last_tick < tick
    }

    /// Takes one predicted step for each tick that has passed. A datagram falls due once a round.
    pub(crate) fn advance(&mut self, context: &mut StepContext) {
        let tick = context.now.tick();
        self.datagram_is_due |= tick.0 / TICKS_PER_ROUND != self.last_tick.0 / TICKS_PER_ROUND;
        let steps = tick.since(self.last_tick).min(MAX_CATCH_UP_TICKS);
        self.last_tick = tick;
        if let Some(prediction) = &mut self.prediction {
            (0..steps).for_each(|_| prediction.step(self.input, context));
        }
    }

    /// Takes the zone's state of the avatar, and says how the prediction compared.
    pub(crate) fn reconcile(
        &mut self,
        tick: Tick,
        player_state: PlayerState,
        context: &mut StepContext,
    ) -> Verdict {
        let Some(prediction) = &mut self.prediction else {
            self.prediction = Some(Prediction::new(player_state, tick));
            return Verdict::Unjudged;
        };
        prediction.reconcile(tick, player_state, context)
    }

    pub(crate) fn acknowledge(&mut self, sequence: u16) {
        self.acks = Some(Acks::with(self.acks, sequence));
        self.has_unsent_acks = true;
    }

    pub(crate) fn poll_datagram(&mut self, is_admitted: bool) -> Option<Bytes> {
        if !std::mem::take(&mut self.datagram_is_due) || !is_admitted {
            return None;
        }
        let packet = match &self.prediction {
            Some(prediction) => InputPacket {
                claim: prediction.claim().filter(|_| self.is_trusted),
                ..prediction.packet(self.acks)
            },
            None => InputPacket { acks: self.acks, ..InputPacket::default() },
        };
        (std::mem::take(&mut self.has_unsent_acks) || !packet.inputs.is_empty()).then(|| packet.encode())
    }
}
