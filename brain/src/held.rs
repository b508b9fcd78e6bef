//! What a brain or a test keeps pressed from round to round, and how that is laid over the input of a walk.

use std::collections::BTreeSet;
use std::time::Duration;

use dee_model::body::Modes;
use dee_model::catalog::EntityType;
use dee_model::ids::EntityId;
use dee_model::input::{Controls, Input};
use dee_model::interface::AIM_ARGUMENT;
use dee_model::space::{Vector, yaw_toward};
use dee_model::time::Time;
use dee_model::value::Value;
use dee_script::did_you_mean;

use crate::nav::{Mover, Target, turn_between};
use crate::senses::Senses;

/// How long the jump key stays down: a little less than a round.
const JUMP_PRESS: Duration = Duration::from_millis(40);
/// A character that stands this near to facing its aim is not turned, so that it can come to rest.
const FACING_RADIANS: f64 = 0.01;

/// Neither the character nor what it steers has a mode of this name.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{entity_type} has no mode {name:?}{advice}")]
pub struct UnknownMode {
    entity_type: String,
    name: String,
    advice: String,
}

/// Checks a mode's name against a character's type, and that of what it steers.
pub(crate) fn check_mode(
    own: Option<&EntityType>,
    steered: Option<&EntityType>,
    name: &str,
) -> Result<(), UnknownMode> {
    let modes =
        own.into_iter().chain(steered).filter_map(|of| of.dynamic.as_ref()).flat_map(|it| it.modes.iter());
    let names = Vec::from_iter(modes.map(|mode| mode.name.as_str()));
    if names.contains(&name) {
        return Ok(());
    }
    let entity_type = steered.or(own).map_or("the avatar", |of| &of.name).to_owned();
    Err(UnknownMode { entity_type, name: name.to_owned(), advice: did_you_mean(name, names) })
}

/// The input that presses along a direction, whose y is lift. It is cut to a length of 1.
pub(crate) fn input_along(direction: Vector) -> Input {
    let direction = direction.cap_magnitude(1.0);
    Input {
        controls: Controls::new(0.0, 0.0, direction.y),
        ..Input::toward(direction, direction.xz().norm())
    }
}

#[derive(Debug, Default)]
pub(crate) struct HeldInput {
    /// By name, since a mode's bit depends on what is steered, and a reload can change it.
    modes: BTreeSet<String>,
    aim: Option<Target>,
    wants_jump: bool,
    /// When the jump key is let go, if it is down.
    jump_until: Option<Time>,
}

impl HeldInput {
    pub(crate) fn is_holding(&self, mode: &str) -> bool {
        self.modes.contains(mode)
    }

    pub(crate) fn set_mode(&mut self, name: &str, held: bool) {
        if held {
            self.modes.insert(name.to_owned());
        } else {
            self.modes.remove(name);
        }
    }

    pub(crate) fn set_aim(&mut self, aim: Option<Target>) {
        self.aim = aim;
    }

    pub(crate) fn jump(&mut self) {
        self.wants_jump = true;
    }

    /// Whether what it adds to an input may change with nothing more being asked.
    pub(crate) fn is_changing(&self) -> bool {
        self.wants_jump || self.jump_until.is_some() || matches!(self.aim, Some(Target::Entity(_)))
    }

    /// Whether the jump key is down in this round. It is up for a round between two jumps, so that each is a press.
    pub(crate) fn step_jump(&mut self, now: Time) -> bool {
        if self.jump_until.is_some() {
            self.jump_until.take_if(|until| now >= *until);
        } else if std::mem::take(&mut self.wants_jump) {
            self.jump_until = Some(now + JUMP_PRESS);
        }
        self.jump_until.is_some()
    }

    /// The held modes, among those of the body that is steered.
    pub(crate) fn modes(&self, senses: &dyn Senses) -> Modes {
        let index = |name: &String| senses.steered_body()?.of.dynamic.as_ref()?.mode_index(name);
        self.modes.iter().filter_map(index).fold(Modes::default(), |modes, index| modes.with(index, true))
    }

    /// An input with the held modes and the aim. What faces its aim, and has none, faces the way that it walks.
    pub(crate) fn laid_over(&self, senses: &dyn Senses, mut input: Input) -> Input {
        input.modes = Modes(input.modes.0 | self.modes(senses).0);
        if input.aim.is_some() || self.aim.is_none() && input.throttle == 0 {
            return input;
        }
        let Some(mover) = Mover::of(senses, input.modes).filter(|mover| mover.faces_aim) else {
            return input;
        };
        match self.aim_direction(senses).filter(|direction| direction.xz().norm() > 1e-3) {
            Some(aim)
                if input.throttle > 0 || turn_between(mover.yaw, yaw_toward(aim)).abs() > FACING_RADIANS =>
            {
                input.aiming(aim)
            }
            None if input.throttle > 0 => Input { aim: Some(input.heading), ..input },
            _ => input,
        }
    }

    /// Adds the aim to the arguments of a verb that takes one, unless they have their own.
    pub(crate) fn add_aim(
        &self,
        senses: &dyn Senses,
        entity: EntityId,
        verb: &str,
        args: &mut Vec<(String, Value)>,
    ) {
        if senses.type_of(entity).and_then(|of| of.verb(verb)).is_some_and(|verb| verb.aim)
            && args.iter().all(|(name, _)| name != AIM_ARGUMENT)
            && let Some(direction) = self.aim_direction(senses)
        {
            args.push((AIM_ARGUMENT.to_owned(), Value::Vector(direction)));
        }
    }

    fn aim_direction(&self, senses: &dyn Senses) -> Option<Vector> {
        let point = match self.aim? {
            Target::Position(point) => point,
            Target::Entity(entity) => senses.seen(entity)?.pose.position,
        };
        (point - senses.position()).try_normalize(1e-9)
    }
}
