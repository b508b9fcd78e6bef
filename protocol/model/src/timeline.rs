//! Timelines: what a visual representative plays, in sequence and in parallel.

use serde::{Deserialize, Serialize};

use crate::camera::CameraStep;
use crate::color::Color;
use crate::space::Vector;

pub const MAX_TIMELINE_DEPTH: usize = 8;
pub const MAX_TIMELINE_STEPS: usize = 256;
/// The most particles that one step or emitter has alive.
pub const MAX_PARTICLES: u32 = 200;

/// Something that happens to a look over time. What it changes is undone when the whole has ended.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Timeline {
    /// One thing, over so many seconds. The rules fill in the length of a clip, a sound or a line.
    Step(Step, f64),
    /// Each after the one before.
    Sequence(Vec<Timeline>),
    /// All at once, until the longest ends.
    Together(Vec<Timeline>),
}

/// One thing that a timeline does.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Step {
    /// Moves by this much, in the entity's own frame.
    Move(Vector, Ease),
    /// Turns by this axis times radians, in the entity's own frame.
    Turn(Vector, Ease),
    /// Grows by this factor.
    Scale(f64, Ease),
    /// Takes this tint.
    Tint(Color, Ease),
    /// Plays the model's clip of this name at this speed, looping if the step is longer.
    Clip(String, f64),
    /// Plays this asset at this volume, from where the entity is.
    Sound(String, f64),
    Particles(Emitter),
    /// Shows this text in a speech bubble.
    Say(String),
    Wait,
    /// Only a camera's timeline has these, along with waits and sounds.
    Camera(CameraStep, Ease),
}

/// How a change is spread over its step.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Ease {
    /// Slowly at each end.
    #[default]
    Smooth,
    Linear,
}

/// A spray of particles.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Emitter {
    pub color: Color,
    /// How many there are over a step, or alive at once from a steady emitter.
    pub count: u32,
    /// Each one's width, in metres.
    pub size: f64,
    /// How fast they leave, in metres a second.
    pub speed: f64,
    /// How long each lasts, in seconds.
    pub lifetime: f64,
    /// Their downward acceleration.
    pub gravity: f64,
    /// The widest angle from straight up, in radians.
    pub spread: f64,
    /// Where on the body they start.
    pub offset: Vector,
}

impl Timeline {
    /// How long it lasts.
    pub fn seconds(&self) -> f64 {
        match self {
            Self::Step(_, seconds) => *seconds,
            Self::Sequence(parts) => parts.iter().map(Self::seconds).sum(),
            Self::Together(parts) => parts.iter().map(Self::seconds).fold(0.0, f64::max),
        }
    }

    /// Every step in the order written, each with the second at which it starts and its length.
    pub fn steps(&self) -> Vec<(f64, f64, &Step)> {
        let mut steps = Vec::new();
        self.lay_out(0.0, &mut steps);
        steps
    }

    /// What it says.
    pub fn lines(&self) -> impl Iterator<Item = &str> {
        self.steps()
            .into_iter()
            .filter_map(|(_, _, step)| if let Step::Say(line) = step { Some(&**line) } else { None })
    }

    /// Returns the second at which it ends.
    fn lay_out<'a>(&'a self, start: f64, steps: &mut Vec<(f64, f64, &'a Step)>) -> f64 {
        match self {
            Self::Step(step, seconds) => {
                steps.push((start, *seconds, step));
                start + seconds
            }
            Self::Sequence(parts) => parts.iter().fold(start, |at, part| part.lay_out(at, steps)),
            Self::Together(parts) => {
                parts.iter().map(|part| part.lay_out(start, steps)).fold(start, f64::max)
            }
        }
    }
}
