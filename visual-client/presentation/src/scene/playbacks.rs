//! The timelines that one entity is playing, and why.

use dee_model::look::VisualState;
use dee_model::time::Time;

use super::look_inputs::LookInputs;
use super::timeline::{AtEnd, Cue, Effect, TimelinePlayer, TimelineSteps, steps_of};
use super::type_visuals::TypeVisuals;

/// The most timelines that one entity plays at once. Past it, the oldest is dropped.
const MAX_PLAYBACKS: usize = 32;

/// Why a timeline is playing.
#[derive(Clone, Copy, PartialEq)]
enum Cause {
    /// The state of this index in the type's list holds.
    State(usize),
    /// The timed verb that began then.
    Busy(Time),
    Rules,
    Emote,
}

#[derive(Default)]
pub(super) struct Playbacks(Vec<(Cause, TimelinePlayer)>);

impl Playbacks {
    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(super) fn has_clips(&self) -> bool {
        self.0.iter().any(|(_, play)| play.has_clips())
    }

    pub(super) fn effect(&self, now: Time) -> Effect {
        let mut effect = Effect::default();
        self.0.iter().for_each(|(_, play)| play.apply(now, &mut effect));
        effect
    }

    /// Each clip's name, how many seconds of it have been played, and its weight. A later one wins.
    pub(super) fn clips(&self, now: Time) -> impl Iterator<Item = (&str, f32, f32)> {
        self.0.iter().flat_map(move |(_, play)| play.clips(now))
    }

    /// Drops those that are over, and gives what has fallen due in the rest.
    pub(super) fn advance(&mut self, now: Time, mut give: impl FnMut(Cue)) {
        self.0.retain(|(_, play)| !play.is_over(now));
        self.0.iter_mut().for_each(|(_, play)| play.cue(now, &mut give));
    }

    /// Starts and releases timelines for what has changed. `old` is `None` for an entity that has just come into view.
    pub(super) fn follow(&mut self, of: &TypeVisuals, new: &LookInputs, old: Option<&LookInputs>, now: Time) {
        self.release(now, |cause| matches!(cause, Cause::State(index) if !new.states.contains(&index)));
        for &index in new.states.iter().filter(|index| old.is_none_or(|old| !old.states.contains(index))) {
            if let Some(steps) = of.states[index].clone() {
                // A state that held before the entity came into view is already in its last pose.
                self.start(Cause::State(index), steps, old.map_or(Time(0), |_| now), AtEnd::Hold);
            }
        }
        let none = VisualState::default();
        let old = old.and_then(|old| old.visual_state.as_deref()).unwrap_or(&none);
        self.follow_rules(new.visual_state.as_deref().unwrap_or(&none), old, now);
    }

    fn follow_rules(&mut self, visual_state: &VisualState, old: &VisualState, now: Time) {
        for playing in &visual_state.playing[visual_state.playing.len().saturating_sub(MAX_PLAYBACKS)..] {
            if !old.playing.iter().any(|old| (old.number, old.began) == (playing.number, playing.began)) {
                self.start(Cause::Rules, steps_of(&playing.timeline), playing.began, AtEnd::Undo);
            }
        }
        let busy = visual_state.busy.as_ref().and_then(|busy| Some((busy.began, busy.animation.clone()?)));
        let current = busy.as_ref().map(|&(began, _)| Cause::Busy(began));
        self.release(now, |cause| matches!(cause, Cause::Busy(_)) && Some(cause) != current);
        let is_playing = self.0.iter().any(|(cause, play)| Some(*cause) == current && !play.is_released());
        if let Some((began, timeline)) = busy.filter(|_| !is_playing) {
            self.start(Cause::Busy(began), steps_of(&timeline), began, AtEnd::Repeat);
        }
    }

    pub(super) fn emote(&mut self, steps: TimelineSteps, began: Time) {
        self.release(began, |cause| cause == Cause::Emote);
        self.start(Cause::Emote, steps, began, AtEnd::Undo);
    }

    fn start(&mut self, cause: Cause, steps: TimelineSteps, began: Time, at_end: AtEnd) {
        if self.0.len() >= MAX_PLAYBACKS {
            self.0.remove(0);
        }
        self.0.push((cause, TimelinePlayer::new(steps, began, at_end)));
    }

    fn release(&mut self, now: Time, ends: impl Fn(Cause) -> bool) {
        self.0.iter_mut().filter(|(cause, _)| ends(*cause)).for_each(|(_, play)| play.release(now));
    }
}
