//! The calls of players' scripts that await their answers, and what each owner has spent. None of it is stored.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use dee_model::ids::EntityId;
use dee_model::time::Time;
use dee_model::value::Value;

use super::callback::Callback;

/// An owner's whole budget, and how long it takes to fill from empty.
const BUDGET_INSTRUCTIONS: u64 = 12_000_000;
const REFILL_TIME: Duration = Duration::from_secs(60);
/// An owner who has used it up waits this long, which refills more than one call can take.
const REST_TIME: Duration = Duration::from_secs(6);
/// What an owner has spent counts for half as much after this long, in the list of the costliest.
const HALF_LIFE: Duration = Duration::from_secs(600);
/// An owner who has made no call for this long is forgotten.
const MEMORY_TIME: Duration = Duration::from_secs(3600);

pub(crate) struct ScriptCall {
    pub(crate) owner: EntityId,
    pub(crate) library: String,
    pub(crate) source: String,
    pub(crate) input: Value,
    /// Instructions that the game charges for it, besides what it costs.
    pub(crate) fee: u64,
    /// The entity and the method that take the answer.
    pub(crate) listener: (EntityId, Callback),
}

#[derive(Default)]
struct OwnerBudget {
    /// When it will be full again.
    full_at: Time,
    rests_until: Time,
    charged_at: Time,
    /// What had been spent by `charged_at`, with older calls counting for less.
    recent: f64,
}

impl OwnerBudget {
    fn recent_at(&self, now: Time) -> f64 {
        self.recent * (-now.since(self.charged_at).div_duration_f64(HALF_LIFE)).exp2()
    }
}

#[derive(Default)]
pub(crate) struct ScriptCalls {
    /// By owner.
    calls: BTreeMap<EntityId, ScriptCall>,
    /// The owners whose calls have yet to be sent, each with the earliest time for that.
    unsent: BTreeSet<(Time, EntityId)>,
    budgets: BTreeMap<EntityId, OwnerBudget>,
    next_sweep: Time,
}

impl ScriptCalls {
    pub(crate) fn is_busy(&self, owner: EntityId) -> bool {
        self.calls.contains_key(&owner)
    }

    /// Takes a call whose transaction has succeeded.
    pub(crate) fn add(&mut self, now: Time, call: ScriptCall) {
        let rests_until = self.budgets.get(&call.owner).map(|budget| budget.rests_until).unwrap_or_default();
        self.unsent.insert((rests_until.max(now), call.owner));
        self.calls.insert(call.owner, call);
    }

    pub(crate) fn next_unsent(&self) -> Option<Time> {
        self.unsent.first().map(|(due, _)| *due)
    }

    /// The next call to send, and when its owner's budget will be full.
    pub(crate) fn take_unsent(&mut self, now: Time) -> Option<(&mut ScriptCall, Time)> {
        let (_, owner) = self.unsent.pop_first()?;
        let full_at = self.budgets.get(&owner).map_or(now, |budget| budget.full_at.max(now));
        Some((self.calls.get_mut(&owner)?, full_at))
    }

    pub(crate) fn finish(&mut self, owner: EntityId) -> Option<ScriptCall> {
        self.calls.remove(&owner)
    }

    /// Takes instructions from an owner's budget, and says whether that has used it up.
    pub(crate) fn charge(&mut self, now: Time, owner: EntityId, instructions: u64) -> bool {
        if now >= self.next_sweep {
            self.budgets.retain(|_, budget| now.since(budget.charged_at) < MEMORY_TIME);
            self.next_sweep = now + MEMORY_TIME;
        }
        let budget = self.budgets.entry(owner).or_default();
        (budget.recent, budget.charged_at) = (budget.recent_at(now) + instructions as f64, now);
        let share = instructions.min(BUDGET_INSTRUCTIONS) as f64 / BUDGET_INSTRUCTIONS as f64;
        let full_at = budget.full_at.max(now) + REFILL_TIME.mul_f64(share);
        let is_exhausted = full_at >= now + REFILL_TIME;
        budget.full_at = full_at.min(now + REFILL_TIME);
        if is_exhausted {
            budget.rests_until = now + REST_TIME;
        }
        is_exhausted
    }

    /// Each owner who has lately made a call, the costliest first, with the instructions spent and the share of the
    /// budget that is left.
    pub(crate) fn costliest(&self, now: Time) -> Vec<(EntityId, u64, f64)> {
        let describe = |(owner, budget): (&EntityId, &OwnerBudget)| {
            let left = 1.0 - budget.full_at.since(now).div_duration_f64(REFILL_TIME);
            (*owner, budget.recent_at(now) as u64, left)
        };
        let mut owners = Vec::from_iter(self.budgets.iter().map(describe));
        owners.sort_by_key(|(_, instructions, _)| std::cmp::Reverse(*instructions));
        owners
    }
}
