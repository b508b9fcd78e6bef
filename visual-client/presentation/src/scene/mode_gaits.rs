//! The gaits that a model has in its present states and modes.

use dee_model::body::Medium;
use dee_model::catalog::{BodyKind, Dynamic};
use dee_model::look::{SEATED_MODE, StateCondition, Visual};

use super::gait;
use super::look_inputs::LookInputs;
use crate::assets::Skeleton;

/// Those of the last state that has any. Failing that, those that the clips named after the last mode make, unless a
/// state says what that mode looks like. Failing that, the visual's.
pub(super) fn gaits(
    (visual, dynamic): (&Visual, Option<&Dynamic>),
    inputs: &LookInputs,
    skeleton: &Skeleton,
) -> Vec<(usize, f32)> {
    let states = || inputs.states.iter().rev().map(|&index| &visual.states[index]);
    if let Some(state) = states().find(|state| !state.gaits.is_empty()) {
        return gait::gaits(&state.gaits, skeleton);
    }
    let usual = gait::gaits(&visual.gaits, skeleton);
    let has_state = |name: &str| {
        states().any(|it| it.clip.is_some() && matches!(&it.when, StateCondition::Mode(mode) if mode == name))
    };
    let modes = inputs.mode_names(dynamic).filter(|name| !has_state(name));
    modes.fold(usual, |gaits, name| in_mode(name, dynamic, skeleton, gaits))
}

/// `gaits` with the clips called `name`, `name_idle` and `name_walk` laid over them, if the model has any.
fn in_mode(
    name: &str,
    dynamic: Option<&Dynamic>,
    skeleton: &Skeleton,
    mut gaits: Vec<(usize, f32)>,
) -> Vec<(usize, f32)> {
    let [clip, idle, walk] = ["", "_idle", "_walk"].map(|end| skeleton.clip(&format!("{name}{end}")));
    let (speed, is_a_pace) = pace_of(name, dynamic);
    match (idle.or(clip), walk.or(clip)) {
        (Some(still), Some(moving)) if still != moving => vec![(still, 0.0), (moving, speed)],
        // A climber's limbs stop when it does.
        (_, Some(moving)) if name == Medium::Ladder.mode_name() => vec![(moving, speed)],
        // One who holds a sprint while standing does not run on the spot.
        (_, Some(moving)) if is_a_pace || clip.is_none() => {
            gaits.retain(|gait| gait.1 < speed);
            gaits.push((moving, speed));
            gaits
        }
        (Some(still), _) => vec![(still, 0.0)],
        _ => gaits,
    }
}

/// The speed in a mode, and whether the mode is only a way of moving, and not a posture.
fn pace_of(name: &str, dynamic: Option<&Dynamic>) -> (f32, bool) {
    const LEAST_M_PER_S: f64 = 0.1;
    let Some(dynamic) = dynamic.filter(|_| name != SEATED_MODE) else { return (1.0, false) };
    let walking = |it: &Dynamic| if let BodyKind::Character { speed, .. } = it.kind { speed } else { 0.0 };
    let (speed, is_a_pace) = match dynamic.modes.iter().find(|mode| mode.name == name) {
        Some(mode) => {
            let with = dynamic.with(&mode.settings);
            (
                walking(&with),
                mode.shape.is_none() && !with.locomotion.fly && walking(&with) > walking(dynamic),
            )
        }
        None if name == Medium::Ladder.mode_name() => (dynamic.locomotion.climb, false),
        None => (dynamic.locomotion.swim, false),
    };
    (speed.max(LEAST_M_PER_S) as f32, is_a_pace)
}
