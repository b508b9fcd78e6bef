//! The input that a creature holds, which stands in for a player's datagrams.

use dee_model::ids::EntityId;
use dee_model::input::Input;
use dee_model::space::Vector;
use dee_model::time::{TICKS_PER_ROUND, Tick, Time};

use super::inputs::InputQueue;
use crate::output::InputBatch;

/// Inputs that a creature may have waiting. Past it, a slow zone slows the creature and does not make it late.
const MAX_UNAPPLIED: usize = 4 * TICKS_PER_ROUND as usize;

#[derive(Debug, Default)]
pub(super) struct CreatureInput {
    input: Input,
    /// The input that was last sent, and when.
    last: (Input, Tick),
}

impl CreatureInput {
    pub(super) fn set(&mut self, input: Input) {
        self.input = input;
    }

    /// Makes this round's inputs. A creature at rest needs none.
    pub(super) fn generate(
        &mut self,
        now: Time,
        creature: EntityId,
        queue: &mut InputQueue,
        batch: &mut InputBatch,
    ) {
        let (before, since) = std::mem::replace(&mut self.last, (self.input, now.tick()));
        let Some(player_state) = queue.player_state() else { return };
        let count = if self.input != Input::default() || player_state.movement.momentum != Vector::zeros() {
            now.tick().since(since).min(2 * TICKS_PER_ROUND) as usize
        } else {
            // One idle input tells the zone not to wait for more.
            usize::from(before != self.input)
        };
        let room = MAX_UNAPPLIED.saturating_sub(queue.unapplied().len());
        queue.push_repeated(creature, self.input, count.min(room), batch);
    }
}
