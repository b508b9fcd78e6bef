//! What drives a swarm's bots: wanderers, or autopilots that share one brain.

use std::collections::BTreeMap;
use std::time::Duration;

use dee_model::brains::BrainFiles;
use dee_model::ids::ContentVersion;
use dee_model::time::Time;
use dee_replica::{Event, Replica};

use super::handle::SwarmHandle;
use super::report::BrainReport;
use super::wanderer::Wanderer;
use crate::autopilot::Autopilot;
use crate::log::LogLine;
use crate::lua::BrainError;

/// The most different errors that a report lists. All are counted.
const MAX_LISTED_ERRORS: usize = 20;

/// What bots with a brain have in common.
pub(crate) struct BotGroup {
    /// It drives nobody. The bots' autopilots are its siblings.
    prototype: Autopilot,
    brain: String,
    script_errors: u64,
    errors: BTreeMap<String, u64>,
}

impl BotGroup {
    pub(crate) fn new(seed: u64, brain: &str, files: &BrainFiles) -> Result<Self, BrainError> {
        let mut prototype = Autopilot::new(seed);
        prototype.load(files)?;
        prototype.set_brain(brain)?;
        Ok(Self { prototype, brain: brain.to_owned(), script_errors: 0, errors: BTreeMap::new() })
    }

    /// Takes new files, if there are any, and logs what the bots have to say. An error is logged only once.
    pub(crate) fn reload_and_log(&mut self, handle: &SwarmHandle, version: ContentVersion) {
        let failure = handle.take_brains(version).and_then(|files| self.prototype.load(&files).err());
        let failure =
            failure.map(|it| LogLine { brain: self.brain.clone(), text: it.to_string(), is_error: true });
        for LogLine { brain, text, is_error } in self.prototype.take_log().into_iter().chain(failure) {
            if !is_error {
                tracing::info!("{brain}: {}", text.escape_debug());
                continue;
            }
            self.script_errors += 1;
            let message = text.lines().next().unwrap_or_default();
            if let Some(count) = self.errors.get_mut(message) {
                *count += 1;
            } else if self.errors.len() < MAX_LISTED_ERRORS {
                tracing::warn!("{brain}: {}", message.replace(char::is_control, " "));
                self.errors.insert(message.to_owned(), 1);
            }
        }
    }

    pub(crate) fn report(&self) -> BrainReport {
        let coverage = self.prototype.coverage();
        BrainReport {
            verbs_used: coverage.used(),
            verbs_unreached: coverage.unreached(),
            script_errors: self.script_errors,
            errors: self.errors.clone(),
        }
    }
}

pub(crate) enum BotDriver {
    Wandering(Wanderer),
    Thinking(Box<Autopilot>),
}

impl BotDriver {
    pub(crate) fn new(seed: u64, group: Option<&BotGroup>, verb: Option<String>) -> Self {
        match group {
            Some(group) => Self::Thinking(Box::new(group.prototype.sibling(seed))),
            None => Self::Wandering(Wanderer::new(seed, verb)),
        }
    }

    pub(crate) fn think(&mut self, now: Time, replica: &mut Replica) {
        match self {
            Self::Wandering(wanderer) => wanderer.think(now, replica),
            Self::Thinking(_) if replica.is_quitting() => {}
            Self::Thinking(pilot) => pilot.advance(now, replica),
        }
    }

    /// Takes the replica's events, and tells `replied` how long each verb took and whether it was refused.
    pub(crate) fn poll_events(
        &mut self,
        now: Time,
        replica: &mut Replica,
        mut replied: impl FnMut(Duration, bool),
    ) {
        let pilot = match self {
            Self::Wandering(wanderer) => return wanderer.poll_events(now, replica, replied),
            Self::Thinking(pilot) => pilot,
        };
        while let Some(event) = replica.poll_event() {
            if let Event::Reply(reply) = &event
                && let Some((_, sent_at)) = pilot.unanswered().find(|(number, _)| *number == reply.number)
            {
                replied(now.since(sent_at), reply.refusal.is_some());
            }
            pilot.hear(&event);
        }
    }

    /// How long each verb that is still unanswered has waited.
    pub(crate) fn waits(&self, now: Time) -> Vec<Duration> {
        match self {
            Self::Wandering(wanderer) => wanderer.waits(now).collect(),
            Self::Thinking(pilot) => pilot.unanswered().map(|(_, sent_at)| now.since(sent_at)).collect(),
        }
    }
}
