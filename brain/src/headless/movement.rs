//! How a headless player gets about, and what it holds and aims at meanwhile.

use std::sync::{MutexGuard, PoisonError};
use std::time::Duration;

use dee_model::body::{Medium, Modes};
use dee_model::input::{Control, Controls, Input};
use dee_model::interface::{AIM_ARGUMENT, PlayerRefusal, Verb};
use dee_model::space::Vector;
use dee_model::time::Time;
use dee_model::value::Value;
use dee_replica::Replica;

use super::situation::moved;
use super::{HeadlessPlayer, SETTLE_TIMEOUT};
use crate::autopilot::Autopilot;
use crate::nav::Target;

const WALK_TIMEOUT: Duration = Duration::from_secs(120);
/// The longest that a control is pressed for at a time.
pub const MAX_PRESS: Duration = Duration::from_secs(30);
/// How long a key is tapped for: several ticks, so that none of a busy machine's steps can miss it.
const TAP: Duration = Duration::from_millis(100);
/// Long enough for a character to turn right round.
const TURN_TIME: Duration = Duration::from_millis(400);

/// What lasts from one command to the next.
#[derive(Default)]
pub(super) struct Held {
    /// By name, since their bits differ between the avatar and a mount.
    modes: Vec<String>,
    aim: Option<Aim>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Aim {
    At(Target),
    Along(Vector),
}

impl Aim {
    /// From the avatar's centre, with a length of 1. There is none toward what has gone out of view.
    pub fn direction(self, replica: &Replica, now: Time) -> Option<Vector> {
        let way = match self {
            Self::Along(direction) => direction,
            Self::At(Target::Position(point)) => point - replica.movement()?.position,
            Self::At(Target::Entity(id)) => replica.drawn(id, now)?.position - replica.movement()?.position,
        };
        way.try_normalize(0.0)
    }
}

impl HeadlessPlayer {
    fn held(&self) -> MutexGuard<'_, Held> {
        self.held.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// An input with the held modes and the aim laid over it.
    fn holding(&self, replica: &Replica, now: Time, input: Input) -> Input {
        let (held, moved) = (self.held(), moved(replica));
        let bits = held.modes.iter().filter_map(|name| moved.as_ref()?.1.mode_index(name));
        let input = Input { modes: bits.fold(Modes::default(), |modes, bit| modes.with(bit, true)), ..input };
        held.aim
            .and_then(|aim| aim.direction(replica, now))
            .map_or(input, |direction| input.aiming(direction))
    }

    /// A verb may have seated the avatar or stood it up, and so changed whose modes the input holds.
    pub(super) fn follow_seat(&self) {
        if let Ok(_walking) = self.walking.try_lock() {
            self.with(|replica, now| self.rest(replica, now));
        }
    }

    /// Lets go of all but the modes.
    fn rest(&self, replica: &mut Replica, now: Time) {
        let modes = self.holding(replica, now, Input::default()).modes;
        replica.set_input(Input { modes, ..Input::default() });
    }

    fn settle(&self) {
        self.with(|replica, now| self.rest(replica, now));
        // A diver would have floated back up by the time that it was at rest.
        let is_swimming =
            |replica: &Replica| replica.movement().is_some_and(|it| it.stance.medium == Some(Medium::Water));
        let timeout = if self.with(|replica, _| is_swimming(replica)) { TAP } else { SETTLE_TIMEOUT };
        self.wait(timeout, |replica, _| replica.settled().then_some(()));
    }

    fn press_for(&self, input: Input, duration: Duration) {
        let _walking = self.walking.lock().unwrap_or_else(PoisonError::into_inner);
        self.wait::<()>(duration.min(MAX_PRESS), |replica, now| {
            replica.set_input(self.holding(replica, now, input));
            None
        });
        self.with(|replica, now| self.rest(replica, now));
    }

    /// Walks, swims, rides or drives by a path round obstacles, and says whether it got there.
    pub fn go_to(&self, target: Target) -> bool {
        let _walking = self.walking.lock().unwrap_or_else(PoisonError::into_inner);
        let mut pilot = Autopilot::new(0);
        let held = self.with(|replica, now| self.holding(replica, now, Input::default()));
        let aimed_at = if let Some(Aim::At(target)) = self.held().aim { Some(target) } else { None };
        pilot.set_held(Input { aim: held.aim.filter(|_| aimed_at.is_none()), ..held });
        pilot.aim(aimed_at);
        pilot.go_to(Some(target));
        self.wait(WALK_TIMEOUT, |replica, now| {
            pilot.advance(now, replica);
            (!pilot.is_moving()).then_some(())
        });
        self.settle();
        pilot.has_arrived()
    }

    /// Presses straight along a direction, whatever is in the way. Its y swims or flies up or down, and a length of 1
    /// or more is full speed. A jump may be in the air still when this returns, so that another can follow it.
    pub fn move_for(&self, direction: Vector, jumps: bool, duration: Duration) -> Result<(), PlayerRefusal> {
        self.with(|replica, _| moved(replica)).ok_or("You are being carried.")?;
        let input = Input {
            controls: Controls::new(0.0, 0.0, direction.y),
            ..Input::toward(direction, direction.xz().norm().min(1.0))
        };
        if jumps {
            self.press_for(Input { jump: true, ..input }, TAP);
            self.press_for(input, duration.saturating_sub(TAP).max(TAP));
        } else {
            self.press_for(input, duration.max(TAP));
            self.settle();
        }
        Ok(())
    }

    /// Works the controls of the vehicle or the mount that it steers, and then lets go of them.
    pub fn steer_for(&self, controls: Controls, duration: Duration) -> Result<(), PlayerRefusal> {
        if !matches!(self.with(|replica, _| replica.control()), Control::Steers(_)) {
            return Err("You are not in a seat that steers.".into());
        }
        self.press_for(Input { controls, ..Input::default() }, duration.max(TAP));
        self.settle();
        Ok(())
    }

    /// Holds a mode until it is told otherwise, or lets it go.
    pub fn set_mode(&self, name: &str, is_held: bool) -> Result<(), PlayerRefusal> {
        let modes =
            self.with(|replica, _| moved(replica)).map(|(_, dynamic)| dynamic.modes).unwrap_or_default();
        match modes.iter().find(|mode| mode.name == name) {
            None => return Err(format!("You have no mode called {name:?}.").into()),
            Some(mode) if is_held && !mode.allowed => return Err(format!("You cannot {name} now.").into()),
            Some(_) => {}
        }
        self.held().modes.retain(|other| other != name);
        self.held().modes.extend(is_held.then(|| name.to_owned()));
        self.press_for(Input::default(), TAP);
        Ok(())
    }

    /// Sets what its aimed verbs go toward. An avatar that faces its aim also turns to that.
    pub fn set_aim(&self, aim: Option<Aim>) {
        self.held().aim = aim;
        self.press_for(Input::default(), if aim.is_some() { TURN_TIME } else { Duration::ZERO });
    }

    /// A verb's arguments with the aim among them, if it takes one and they have none.
    pub fn aimed(
        &self,
        (replica, now): (&Replica, Time),
        verb: &Verb,
        mut args: Vec<(String, Value)>,
    ) -> Vec<(String, Value)> {
        if verb.aim && args.iter().all(|(name, _)| name != AIM_ARGUMENT) {
            let direction = self.held().aim.and_then(|aim| aim.direction(replica, now));
            args.extend(direction.map(|it| (AIM_ARGUMENT.to_owned(), Value::Vector(it))));
        }
        args
    }
}
