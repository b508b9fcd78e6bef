//! What an entity's timelines do to it at an instant, whenever this client began to watch.

use std::sync::Arc;

use dee_model::time::Time;
use dee_model::timeline::{Ease, Emitter, MAX_TIMELINE_STEPS, Step, Timeline};
use glam::{FloatExt, Quat};

use crate::color::Color;
use crate::transform::{Transform, narrow};

/// How long a clip takes to fade in or out, and a released pose to be undone.
const FADE_S: f64 = 0.15;
/// A sound or a burst of particles that is no later than this is played from its start.
const GRACE_S: f64 = 0.3;

/// What is done to a look.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Effect {
    /// In the entity's own frame.
    pub(super) transform: Transform,
    /// A colour, whose alpha is how much of it there is.
    pub(super) tint: Option<Color>,
}

/// Something that has fallen due.
#[derive(Debug, PartialEq)]
pub(super) enum Cue<'a> {
    /// An asset, its volume, and how many seconds into it to begin.
    Sound(&'a str, f64, f64),
    Particles(&'a Emitter, u32),
}

/// What a playback does at the end of its timeline.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum AtEnd {
    Undo,
    Hold,
    Repeat,
}

/// A timeline's steps, each with the second at which it starts and its length.
pub(super) type TimelineSteps = Arc<[(f64, f64, Step)]>;

pub(super) fn steps_of(timeline: &Timeline) -> TimelineSteps {
    timeline
        .steps()
        .into_iter()
        .take(MAX_TIMELINE_STEPS)
        .map(|(start, seconds, step)| (start, seconds, step.clone()))
        .collect()
}

pub(super) struct TimelinePlayer {
    steps: TimelineSteps,
    seconds: f64,
    began: Time,
    at_end: AtEnd,
    /// When it was told to stop and fade out, if it has been.
    released: Option<Time>,
    /// The lap and the second up to which cues have been given.
    cued: Option<(u64, f64)>,
}

impl TimelinePlayer {
    pub(super) fn new(steps: TimelineSteps, began: Time, at_end: AtEnd) -> Self {
        let seconds = steps.iter().map(|(start, seconds, _)| start + seconds).fold(0.0, f64::max);
        Self { steps, seconds, began, at_end, released: None, cued: None }
    }

    pub(super) fn release(&mut self, now: Time) {
        self.released.get_or_insert(now);
    }

    pub(super) fn is_released(&self) -> bool {
        self.released.is_some()
    }

    pub(super) fn is_over(&self, now: Time) -> bool {
        let has_run_out =
            self.at_end == AtEnd::Undo && now.seconds_after(self.began) > self.seconds + GRACE_S;
        (has_run_out && self.cued.is_none_or(|(_, cued)| cued >= self.seconds)) || self.strength(now) <= 0.0
    }

    pub(super) fn has_clips(&self) -> bool {
        self.steps.iter().any(|(.., step)| matches!(step, Step::Clip(..)))
    }

    fn strength(&self, now: Time) -> f32 {
        self.released.map_or(1.0, |released| 1.0 - now.since(released).as_secs_f64() / FADE_S) as f32
    }

    /// The lap, and the second within it. That is negative before it has begun.
    fn place(&self, now: Time) -> (u64, f64) {
        let age = now.seconds_after(self.began);
        let repeats = self.at_end == AtEnd::Repeat && self.seconds > 0.0 && age > 0.0;
        if repeats { ((age / self.seconds) as u64, age % self.seconds) } else { (0, age) }
    }

    /// The steps that have begun by this second, unless all have been undone.
    fn steps_in_force(&self, at: f64) -> impl Iterator<Item = &(f64, f64, Step)> {
        let is_undone = self.at_end == AtEnd::Undo && at >= self.seconds;
        self.steps.iter().filter(move |(start, ..)| *start <= at && !is_undone)
    }

    /// Adds what it does at `now`.
    pub(super) fn apply(&self, now: Time, effect: &mut Effect) {
        let ((_, at), strength) = (self.place(now), self.strength(now).max(0.0));
        for (start, seconds, step) in self.steps_in_force(at) {
            let into = at - start;
            let done = if into < *seconds { (into / seconds) as f32 } else { 1.0 };
            let share = |ease: &Ease| {
                strength * if *ease == Ease::Smooth { done * done * (3.0 - 2.0 * done) } else { done }
            };
            let Transform { translation, rotation, scale } = &mut effect.transform;
            match step {
                Step::Move(by, ease) => *translation += narrow(*by) * share(ease),
                Step::Turn(by, ease) => *rotation *= Quat::from_scaled_axis(narrow(*by) * share(ease)),
                Step::Scale(by, ease) => *scale *= 1.0.lerp(*by as f32, share(ease)),
                Step::Tint(color, ease) => {
                    let tint = Color::from_u8_array(*color).with_alpha(1.0);
                    effect.tint = Some(effect.tint.unwrap_or(tint.with_alpha(0.0)).mix(tint, share(ease)));
                }
                Step::Clip(..)
                | Step::Sound(..)
                | Step::Particles(_)
                | Step::Say(_)
                | Step::Wait
                | Step::Camera(..) => {}
            }
        }
    }

    /// Each clip's name, how many seconds of it have been played, and its weight. A later one wins.
    pub(super) fn clips(&self, now: Time) -> impl Iterator<Item = (&str, f32, f32)> {
        let ((lap, at), strength) = (self.place(now), self.strength(now).max(0.0));
        self.steps_in_force(at).filter_map(move |(start, seconds, step)| {
            let Step::Clip(name, speed) = step else { return None };
            let weight = self.clip_weight(lap, at, *start, *seconds) * strength;
            (weight > 0.0).then_some((&**name, ((at - start).min(*seconds) * speed) as f32, weight))
        })
    }

    fn clip_weight(&self, lap: u64, at: f64, start: f64, seconds: f64) -> f32 {
        let (end, fade_s) = (start + seconds, FADE_S.min(seconds / 4.0).max(1e-3));
        let is_next = |(other, _, step): &(f64, f64, Step)| {
            matches!(step, Step::Clip(..)) && *other >= end && *other > start
        };
        let next = self.steps.iter().filter(|step| is_next(step)).map(|step| step.0).reduce(f64::min);
        let rising = if lap > 0 && start == 0.0 { 1.0 } else { (at - start) / fade_s };
        let falling = match (self.at_end, next) {
            // It stays beneath the one that follows until that has faded in.
            (AtEnd::Hold, Some(next)) => f64::from(at < next + FADE_S),
            (_, Some(next)) if next == end => f64::from(at < next + FADE_S),
            (AtEnd::Hold, None) => 1.0,
            (AtEnd::Repeat, None) if end >= self.seconds => 1.0,
            _ => (end - at) / fade_s,
        };
        rising.min(falling).clamp(0.0, 1.0) as f32
    }

    /// Gives what has fallen due since the last call. The first call leaves out what is long over.
    pub(super) fn cue<'a>(&'a mut self, now: Time, mut give: impl FnMut(Cue<'a>)) {
        let (lap, at) = self.place(now);
        if self.released.is_some() || at < 0.0 || self.cued.is_some_and(|cued| cued >= (lap, at)) {
            return;
        }
        let last = self.cued.replace((lap, at));
        let from = last.filter(|last| last.0 == lap).map_or(f64::NEG_INFINITY, |last| last.1);
        for (start, seconds, step) in self.steps.iter().filter(|(start, ..)| *start <= at) {
            let late = if last.is_none() && at - start > GRACE_S { at - start } else { 0.0 };
            match step {
                Step::Sound(name, volume) if *start > from && late <= *seconds => {
                    give(Cue::Sound(name, *volume, late))
                }
                Step::Particles(emitter) => {
                    let share = |at: f64| if at < start + seconds { (at - start) / seconds } else { 1.0 };
                    let due = |at: f64| (share(at).max(0.0) * f64::from(emitter.count)).ceil() as u32;
                    let count = due(at) - due(if last.is_none() { at - GRACE_S } else { from });
                    (count > 0).then(|| give(Cue::Particles(emitter, count)));
                }
                _ => {}
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use dee_model::space::Vector;
    use dee_model::timeline::Timeline::{Sequence, Together};
    use glam::Vec3;

    use super::*;

    fn time(seconds: f64) -> Time {
        Time(((100.0 + seconds) * 1e6) as u64)
    }

    fn play(timeline: Timeline, at_end: AtEnd) -> TimelinePlayer {
        TimelinePlayer::new(steps_of(&timeline), time(0.0), at_end)
    }

    fn effect(play: &TimelinePlayer, seconds: f64) -> Effect {
        let mut effect = Effect::default();
        play.apply(time(seconds), &mut effect);
        effect
    }

    fn cues(play: &mut TimelinePlayer, seconds: f64) -> Vec<String> {
        let mut cues = Vec::new();
        play.cue(time(seconds), |cue| match cue {
            Cue::Sound(name, _, late) => cues.push(format!("{name} from {late}")),
            Cue::Particles(_, count) => cues.push(format!("{count} particles")),
        });
        cues
    }

    fn rise_then_grow_and_slide() -> Timeline {
        let go = |by| Timeline::Step(Step::Move(by, Ease::Linear), 2.0);
        let grow = Timeline::Step(Step::Scale(3.0, Ease::Smooth), 1.0);
        Sequence(vec![go(Vector::y() * 4.0), Together(vec![grow, go(Vector::x() * 2.0)])])
    }

    #[test]
    fn steps_follow_one_another_or_run_together_and_are_undone_at_the_end() {
        let play = play(rise_then_grow_and_slide(), AtEnd::Undo);
        assert_eq!(effect(&play, -1.0), Effect::default());
        assert_eq!(effect(&play, 0.5).transform, Transform::from_translation(Vec3::new(0.0, 1.0, 0.0)));
        assert_eq!(
            effect(&play, 2.5).transform,
            Transform::from_translation(Vec3::new(0.5, 4.0, 0.0)).with_scale(Vec3::splat(2.0))
        );
        assert_eq!(effect(&play, 4.0), Effect::default());
        assert!(!play.is_over(time(3.9)) && play.is_over(time(5.0)));
    }

    #[test]
    fn a_state_holds_its_last_pose_until_it_is_let_go() {
        let open = Timeline::Step(Step::Clip("open".into(), 2.0), 1.0);
        let mut play = play(Together(vec![rise_then_grow_and_slide(), open]), AtEnd::Hold);
        assert_eq!(effect(&play, 50.0).transform.translation, Vec3::new(2.0, 4.0, 0.0));
        assert_eq!(Vec::from_iter(play.clips(time(50.0))), [("open", 2.0, 1.0)]);
        play.release(time(50.0));
        assert_eq!(effect(&play, 51.0), Effect::default());
        assert_eq!(play.clips(time(51.0)).count(), 0);
        assert!(play.is_over(time(51.0)));
    }

    #[test]
    fn a_latecomer_gets_the_rest_of_a_sound_and_nothing_that_is_over() {
        let (size, offset) = (0.1, Vector::zeros());
        let emitter = Emitter {
            color: [0; 4],
            count: 20,
            size,
            speed: 1.0,
            lifetime: 1.0,
            gravity: 0.0,
            spread: 0.0,
            offset,
        };
        let sound = |name: &str| Timeline::Step(Step::Sound(name.into(), 1.0), 2.0);
        let burst = Timeline::Step(Step::Particles(emitter), 0.0);
        let timeline = Sequence(vec![burst, sound("first"), sound("second"), sound("third")]);
        let (mut early, mut late) = (play(timeline.clone(), AtEnd::Undo), play(timeline, AtEnd::Undo));
        assert_eq!(cues(&mut early, 0.1), ["20 particles", "first from 0"]);
        assert_eq!(cues(&mut early, 0.2), [""; 0]);
        assert_eq!(cues(&mut late, 3.0), ["second from 1"]);
        assert_eq!(cues(&mut late, 4.1), ["third from 0"]);
    }

    #[test]
    fn a_repeating_timeline_goes_round_with_its_sounds() {
        let knock = Timeline::Step(Step::Sound("knock".into(), 1.0), 0.1);
        let mut play = play(Together(vec![rise_then_grow_and_slide(), knock]), AtEnd::Repeat);
        assert_eq!(effect(&play, 8.5), effect(&play, 0.5));
        assert_eq!([0.0, 3.0, 4.2].map(|seconds| cues(&mut play, seconds).len()), [1, 0, 1]);
    }
}
