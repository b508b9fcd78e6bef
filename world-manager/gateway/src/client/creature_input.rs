//! The input that a creature holds, which stands in for a player's datagrams.

use dee_model::ids::EntityId;
use dee_model::input::{Control, Input};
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
        let is_moving = player_state.movement.momentum != Vector::zeros();
        let needs_inputs = match player_state.control {
            // A zone keeps the modes that were last held, so those need only be sent until it has them.
            Control::Itself => is_moving || self.input != Input::idle(&player_state.movement),
            Control::Steers(_) => {
                is_moving || self.input != Input { modes: self.input.modes, ..Input::default() }
            }
            Control::Carried => false,
        };
        let count = if needs_inputs {
            now.tick().since(since).min(2 * TICKS_PER_ROUND) as usize
        } else {
            // One idle input tells the zone not to wait for more.
            usize::from(before != self.input)
        };
        let room = MAX_UNAPPLIED.saturating_sub(queue.unapplied().len());
        queue.push_repeated(creature, self.input, count.min(room), batch);
    }
}
