//! The part of a body that only a ghost has, and how a late state from its owner is reconciled.

use std::collections::VecDeque;

use dee_cluster_protocol::border::{Activity, TileAddress};
use dee_model::ids::Term;
use dee_model::space::{Pose, Rotation};
use dee_model::time::{Tick, Time};

use super::state::BodyState;

/// How many ticks late a state can be and still be compared with what the ghost did here.
pub(crate) const HISTORY_TICKS: u64 = 6;
/// A late state whose velocity differs by more than this shows an impact that was not seen here, and is applied in full.
const IMPACT_M_S: f64 = 0.5;
/// Otherwise a ghost that is further out than this is moved back by `EASING` of the difference each tick.
const NOTICEABLE_M: f64 = 0.005;
const EASING: f64 = 0.2;

pub(crate) struct Ghost {
    pub(crate) owner: TileAddress,
    /// The last state from its owner.
    pub(crate) received: BodyState,
    pub(crate) activity: Activity,
    pub(crate) near: bool,
    /// Ticks for which it has been away from where its owner has it asleep.
    pub(crate) strayed_ticks: u8,
    /// When, and in which term, it lost touch with its owner.
    pub(crate) orphaned: Option<(Time, Term)>,
    /// The states that it had here as recent ticks began.
    history: VecDeque<(Tick, BodyState)>,
}

impl Ghost {
    pub(crate) fn new(owner: TileAddress, received: BodyState, activity: Activity) -> Box<Self> {
        let history = VecDeque::new();
        Box::new(Self { owner, received, activity, near: true, strayed_ticks: 0, orphaned: None, history })
    }

    pub(crate) fn clear_history(&mut self) {
        self.history.clear();
    }

    pub(crate) fn remember(&mut self, tick: Tick, state: BodyState) {
        if self.history.len() as u64 >= HISTORY_TICKS {
            self.history.pop_front();
        }
        self.history.push_back((tick, state));
    }

    /// Turns the owner's state for an earlier tick into a state for `now`. The ghost has been simulated meanwhile,
    /// so only the difference from its state then is applied; writing the old state would undo a collision.
    ///
    /// With `whole`, as for a handoff, the whole difference is applied at once.
    pub(crate) fn reconcile(
        &mut self,
        received: &BodyState,
        of: Tick,
        now: Tick,
        present: &BodyState,
        whole: bool,
    ) -> BodyState {
        let then = self.history.iter().find(|(tick, _)| *tick == of).filter(|_| of < now);
        let Some(&(_, then)) = then else {
            self.history.clear();
            return received.extrapolated(now.since(of).min(HISTORY_TICKS));
        };
        let (shift, turn) =
            (received.pose.position - then.pose.position, received.pose.rotation / then.pose.rotation);
        let (push, twist) = (received.velocity - then.velocity, received.spin - then.spin);
        // In a pile, contacts have already undone a small difference, and adding it again keeps the pile moving.
        let impact = whole || push.norm() + twist.norm() / 2.0 > IMPACT_M_S;
        let noticeable = shift.norm() + turn.angle() / 2.0 > NOTICEABLE_M;
        let (push, twist) = if impact { (push, twist) } else { Default::default() };
        let share = if impact {
            1.0
        } else if noticeable {
            EASING
        } else {
            0.0
        };
        let (shift, turn) = (shift * share, Rotation::from_scaled_axis(turn.scaled_axis() * share));
        let corrected = |state: &BodyState| {
            let mut rotation = turn * state.pose.rotation;
            rotation.renormalize();
            BodyState {
                pose: Pose { position: state.pose.position + shift, rotation },
                velocity: state.velocity + push,
                spin: state.spin + twist,
            }
        };
        self.history.iter_mut().for_each(|(_, state)| *state = corrected(state));
        corrected(present)
    }
}
