//! Reads the argument of `dee.play`, and splits it into one timeline for each look and camera that it drives.

use dee_model::ids::EntityId;
use dee_model::timeline::{Step, Timeline};
use dee_model::value::Value;
use indexmap::IndexSet;

use crate::assets::Assets;
use crate::error::InvalidValue;
use crate::parse::context::ParseContext;
use crate::parse::timelines::{ModelOf, Performer, TimelineReader};
use crate::tree::node::read_value;

/// Timelines that begin together and are equally long. Each waits through the steps of the others.
#[derive(Clone, Debug, PartialEq)]
pub struct Play {
    pub seconds: f64,
    pub looks: Vec<(EntityId, Timeline)>,
    /// For the cameras of these avatars.
    pub cameras: Vec<(EntityId, Timeline)>,
}

/// An actor, and whether it is its camera that is meant.
type Role = (EntityId, bool);

/// Clips take their lengths from the model that `model_of` gives for their actor.
pub fn parse_play(value: &Value, model_of: ModelOf<'_>, assets: &Assets) -> Result<Play, InvalidValue> {
    let (whole, actors) = read_value("timeline", value, |node, report| {
        TimelineReader::read(ParseContext::new(assets, report), Performer::Actors(model_of), node)
    })?;
    let roles = Vec::from_iter(whole.steps().into_iter().zip(actors).map(|((.., step), actor)| match step {
        Step::Wait => None,
        step => Some((actor?, matches!(step, Step::Camera(..)))),
    }));
    let mut play = Play { seconds: whole.seconds(), looks: Vec::new(), cameras: Vec::new() };
    for &(actor, is_camera) in IndexSet::<&Role>::from_iter(roles.iter().flatten()) {
        let part = part_of(&whole, &mut roles.iter().map(|role| *role == Some((actor, is_camera))));
        (if is_camera { &mut play.cameras } else { &mut play.looks }).push((actor, part));
    }
    Ok(play)
}

/// A timeline with waits in place of some steps. `is_kept` says of each, in the order written, whether it stays.
fn part_of(timeline: &Timeline, is_kept: &mut dyn Iterator<Item = bool>) -> Timeline {
    let (parts, is_sequence) = match timeline {
        Timeline::Step(..) if is_kept.next() == Some(true) => return timeline.clone(),
        Timeline::Step(_, seconds) => return Timeline::Step(Step::Wait, *seconds),
        Timeline::Sequence(parts) => (parts, true),
        Timeline::Together(parts) => (parts, false),
    };
    let mut merged = Vec::new();
    for part in parts {
        let part = part_of(part, is_kept);
        if let (Some(Timeline::Step(Step::Wait, total)), Timeline::Step(Step::Wait, seconds)) =
            (merged.last_mut(), &part)
        {
            *total = if is_sequence { *total + seconds } else { total.max(*seconds) };
        } else {
            merged.push(part);
        }
    }
    match merged.len() {
        0 => Timeline::Step(Step::Wait, 0.0),
        1 => merged.remove(0),
        _ if is_sequence => Timeline::Sequence(merged),
        _ => Timeline::Together(merged),
    }
}
