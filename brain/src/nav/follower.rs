//! Starts and ends one character's walks, and remembers how the last one ended.

use std::time::Duration;

use dee_model::body::Modes;
use dee_model::input::Input;
use dee_model::time::Time;
use rand_pcg::Pcg32;

use super::mover::Mover;
use super::navigator::Navigator;
use super::order::MoveOrder;
use super::query::NavQuery;
use super::walk::{StepOutcome, Walk};
use crate::senses::Senses;

/// How long after giving up it does not try the same again, since finding that there is no way is costly.
const RETRY_DELAY: Duration = Duration::from_secs(1);

#[derive(Debug, Default)]
pub(crate) struct PathFollower {
    walk: Option<Walk>,
    arrived: bool,
    failed: Option<(MoveOrder, Time)>,
}

impl PathFollower {
    /// Sets off, unless it is already on that way.
    pub(crate) fn start(&mut self, now: Time, order: MoveOrder) {
        self.arrived = false;
        if self.failed.is_some_and(|(failed, when)| failed == order && now.since(when) < RETRY_DELAY) {
            self.walk = None;
        } else if let Some(walk) = &mut self.walk {
            walk.redirect(order);
        } else {
            self.walk = Some(Walk::new(now, order));
        }
    }

    pub(crate) fn stop(&mut self) {
        (self.walk, self.arrived) = (None, false);
    }

    pub(crate) fn is_moving(&self) -> bool {
        self.walk.is_some()
    }

    /// Whether it has a route, and so may have taken steps.
    pub(crate) fn has_route(&self) -> bool {
        self.walk.as_ref().is_some_and(Walk::has_route)
    }

    /// Whether the last walk ended where it was meant to.
    pub(crate) fn has_arrived(&self) -> bool {
        self.arrived
    }

    /// The input for this round.
    pub(crate) fn step(
        &mut self,
        senses: &dyn Senses,
        held: Modes,
        navigator: &mut Navigator,
        random: &mut Pcg32,
    ) -> Input {
        let (Some(walk), now) = (&mut self.walk, navigator.now()) else { return Input::default() };
        let Some(mover) = Mover::of(senses, held) else { return Input::default() };
        match walk.step(&mut NavQuery::new(navigator, senses, mover), random) {
            StepOutcome::Go(input) => return input,
            StepOutcome::Arrived => self.arrived = true,
            StepOutcome::GaveUp => self.failed = Some((walk.order(), now)),
        }
        self.walk = None;
        Input::default()
    }
}
