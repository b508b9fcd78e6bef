//! One creature or bot from round to round: when it thinks, and what becomes of a thought that fails.

use std::time::Duration;

use dee_admin_protocol::debugging::MindView;
use dee_model::ids::EntityId;
use dee_model::input::Input;
use dee_model::time::Time;

use crate::actions::ActionQueue;
use crate::events::BrainEvent;
use crate::log::BrainLog;
use crate::lua::{BrainInstance, LoadedBrains};
use crate::nav::Navigator;
use crate::senses::Senses;

/// How long a creature does not think after it has spent a whole budget, so that it cannot slow the others.
const OVERRUN_PENALTY: Duration = Duration::from_secs(2);
/// How long its brain's other creatures wait then, in case they are all about to do the same.
const OVERRUN_BACKOFF: Duration = Duration::from_millis(40);
/// A memory is measured less often as it grows, at about this much a thought, so that measuring stays cheap.
const BYTES_MEASURED_PER_THOUGHT: usize = 16 << 10;

/// What all the agents on one thread share.
#[derive(Default)]
pub(crate) struct AgentResources {
    pub(crate) brains: LoadedBrains,
    pub(crate) navigator: Navigator,
    pub(crate) log: BrainLog,
}

pub(crate) struct Agent {
    actions: ActionQueue,
    instance: Option<BrainInstance>,
    /// The library's generation and the brain's name that `instance` was made for.
    made_for: (u64, String),
    seed: u64,
    thoughts_until_memory_check: usize,
    next_thought: Time,
    suspended_until: Time,
}

impl Agent {
    pub(crate) fn new(seed: u64) -> Self {
        let (made_for, next_thought, suspended_until) = Default::default();
        Self {
            actions: ActionQueue::new(seed),
            instance: None,
            made_for,
            seed,
            thoughts_until_memory_check: 0,
            next_thought,
            suspended_until,
        }
    }

    pub(crate) fn actions(&self) -> &ActionQueue {
        &self.actions
    }

    pub(crate) fn actions_mut(&mut self) -> &mut ActionQueue {
        &mut self.actions
    }

    /// Its state, queue and options, for an operator.
    pub(crate) fn view(&self, entity: EntityId) -> MindView {
        MindView {
            entity,
            brain: self.made_for.1.clone(),
            state: self.instance.as_ref().and_then(BrainInstance::state),
            queue: self.actions.iter().map(|action| (action.entity, action.verb.clone())).collect(),
            options: self.actions.options().to_vec(),
        }
    }

    /// Whether a round could be passed over with no change.
    pub(crate) fn is_idle(&self, now: Time, resources: &AgentResources) -> bool {
        self.actions.is_idle()
            && !self.actions.held().is_changing()
            && self.actions.event_count() == 0
            && now < self.next_thought
            && self.made_for.0 == resources.brains.generation()
    }

    /// Thinks with this brain, if it is time to, and gives the round's input. `now` is on the navigator's clock.
    pub(crate) fn round(
        &mut self,
        now: Time,
        resources: &mut AgentResources,
        senses: &dyn Senses,
        brain: Option<&str>,
    ) -> Input {
        self.actions.set_time(now);
        match brain {
            Some(brain) => self.think_if_due(now, resources, senses, brain),
            None => self.actions.clear_events(),
        }
        self.actions.step(senses, &mut resources.navigator)
    }

    fn think_if_due(&mut self, now: Time, resources: &mut AgentResources, senses: &dyn Senses, brain: &str) {
        if self.made_for.0 != resources.brains.generation() || self.made_for.1 != brain {
            self.reset_instance(now, resources, brain);
        }
        for _ in 0..self.actions.event_count() {
            if self.may_think(now) {
                let event = self.actions.pop_event();
                self.think(now, resources, senses, event);
            }
        }
        if now >= self.next_thought && self.may_think(now) {
            self.think(now, resources, senses, None);
        }
    }

    /// Starts afresh, since an old memory may not suit new code. What it was doing goes on until it thinks otherwise.
    fn reset_instance(&mut self, now: Time, resources: &mut AgentResources, brain: &str) {
        self.made_for = (resources.brains.generation(), brain.to_owned());
        let instance = resources.brains.library().map(|library| library.instantiate(brain)).transpose();
        self.instance = instance.unwrap_or_else(|error| {
            resources.log.error(brain, error.to_string());
            None
        });
        // Each has its own phase, so that creatures do not all think in one round.
        let phase = (self.seed.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 40) as f64 / (1 << 24) as f64;
        let interval = self.instance.as_ref().map_or(Duration::ZERO, |instance| instance.brain.interval);
        (self.next_thought, self.suspended_until) =
            (now + interval.min(Duration::from_millis(500)).mul_f64(phase), now);
    }

    fn may_think(&self, now: Time) -> bool {
        let is_past_backoff = |instance: &BrainInstance| {
            instance.brain.overran.get().is_none_or(|then| now.since(then) >= OVERRUN_BACKOFF)
        };
        now >= self.suspended_until && self.instance.as_ref().is_some_and(is_past_backoff)
    }

    fn think(
        &mut self,
        now: Time,
        resources: &mut AgentResources,
        senses: &dyn Senses,
        event: Option<BrainEvent>,
    ) {
        let (Some(library), Some(instance)) = (resources.brains.library(), &self.instance) else { return };
        if event.is_none() {
            // It keeps its phase, unless it has fallen a whole interval behind.
            let next = self.next_thought + instance.brain.interval;
            self.next_thought = if next > now { next } else { now + instance.brain.interval };
        }
        let outcome = library.think(instance, senses, &mut self.actions, event);
        let memory_bytes = (self.thoughts_until_memory_check == 0).then(|| instance.measure_memory());
        self.thoughts_until_memory_check = match &memory_bytes {
            Some(bytes) => bytes.as_ref().unwrap_or(&0) / BYTES_MEASURED_PER_THOUGHT,
            None => self.thoughts_until_memory_check - 1,
        };
        for line in library.take_lines() {
            resources.log.info(&instance.brain.name, line);
        }
        if let Some(Err(overflow)) = memory_bytes {
            resources
                .log
                .error(&instance.brain.name, instance.brain.error_at_declaration(overflow.to_string()));
        }
        if let Err(error) = outcome {
            if error.over_budget {
                self.suspended_until = now + OVERRUN_PENALTY;
                instance.brain.overran.set(Some(now));
            }
            resources.log.error(&instance.brain.name, error.text);
        }
    }
}
