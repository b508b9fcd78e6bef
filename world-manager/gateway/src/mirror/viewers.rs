//! The clients that see one body, and which of its motions each needs.
//!
//! Each viewer is in a tier, with a tolerance. All in a tier have the same motion, so whether they need another is
//! decided once for the tier. Whenever a tier is sent a motion, so are all the finer ones. A viewer enters a tier only
//! while both have the latest motion, and its error is then never more than the tier's. When a tier is due
//! depends only on the body, so one client's connection changes nothing of what another is sent.
//!
//! A viewer for which a motion is waiting already is *held*. It is given no other, since it will be sent the latest
//! when its turn comes. So what waits for a slow client names each body once.

use dee_model::motion::Motion;
use dee_model::space::{Bounds, Vector};
use dee_model::time::Time;

use crate::slot::{BodySlot, ClientSlot};

/// Tier 0 is sent every motion. The largest is under the gap that a client takes for a teleport.
const TOLERANCES_M: [f64; 10] = [0.0, 0.05, 0.1, 0.19, 0.28, 0.4, 0.56, 0.78, 1.05, 1.4];
const COARSEST: Tier = TOLERANCES_M.len() as Tier - 1;
/// What the zone's own tolerance and the rounding of a position add.
const SLACK_M: f64 = 0.05;
/// The most error that is allowed within [`Eye::near_m`].
const NEAR_TOLERANCE_M: f64 = 0.25;
/// However small a body is, it is not left turned by more than about 35 degrees.
const MIN_COS_HALF_TURN: f64 = 0.95;

pub(crate) type Tier = u8;

/// Where a client looks from, and how much error it is allowed.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Eye {
    pub(crate) avatar: Option<BodySlot>,
    pub(crate) position: Vector,
    /// The error for each metre of distance.
    pub(crate) slope: f64,
    /// The distance within which its nearest players are.
    pub(crate) near_m: f64,
}

/// A body, as far as choosing tiers needs it.
pub(super) struct Subject<'a> {
    pub(super) slot: BodySlot,
    pub(super) motion: &'a Motion,
    pub(super) bounds: &'a Bounds,
    pub(super) reach_m: f64,
    /// Clients draw it on its carrier, so they need its own motions only roughly.
    pub(super) is_rider: bool,
}

impl Eye {
    fn tier_for(&self, body: &Subject<'_>) -> Tier {
        if body.is_rider && self.avatar != Some(body.slot) {
            return COARSEST;
        }
        if self.slope == 0.0 {
            return 0;
        }
        let distance_m = super::search::distance_squared(body.bounds, self.position).sqrt();
        let allowed_m = distance_m * self.slope;
        let allowed_m = if distance_m < self.near_m { allowed_m.min(NEAR_TOLERANCE_M) } else { allowed_m };
        TOLERANCES_M[1..].iter().map(|tolerance_m| Tier::from(tolerance_m + SLACK_M <= allowed_m)).sum()
    }
}

/// A client's place among one body's viewers. It keeps that until it stops seeing the body.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ViewerIndex(u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Status {
    Following,
    Held,
    Vacant,
}

#[derive(Clone, Copy, Debug)]
struct Place {
    client: ClientSlot,
    tier: Tier,
    status: Status,
}

#[derive(Debug, Default)]
pub(super) struct Viewers {
    /// Empty if all would be vacant.
    places: Vec<Place>,
    vacant: Vec<ViewerIndex>,
    /// What each tier has, while the body moves.
    sent: Option<Box<[Motion; TOLERANCES_M.len()]>>,
    /// The tiers below this have the latest motion.
    fresh: Tier,
}

impl Viewers {
    pub(super) fn is_empty(&self) -> bool {
        self.places.is_empty()
    }

    pub(super) fn clients(&self) -> impl Iterator<Item = ClientSlot> {
        self.places.iter().filter(|place| place.status != Status::Vacant).map(|place| place.client)
    }

    pub(super) fn add(&mut self, client: ClientSlot) -> ViewerIndex {
        let place = Place { client, tier: 0, status: Status::Following };
        let Some(index) = self.vacant.pop() else {
            self.places.push(place);
            return ViewerIndex(self.places.len() as u32 - 1);
        };
        *self.place(index) = place;
        index
    }

    pub(super) fn remove(&mut self, index: ViewerIndex) {
        self.place(index).status = Status::Vacant;
        self.vacant.push(index);
        if self.vacant.len() == self.places.len() {
            (self.places, self.vacant) = Default::default();
        }
    }

    /// Notes that a viewer has been sent the latest motion out of turn, so that it needs the next.
    pub(super) fn resync(&mut self, index: ViewerIndex) {
        self.place(index).tier = 0;
    }

    /// Holds a viewer or lets it follow again, and says whether that is a change.
    pub(super) fn set_held(&mut self, index: ViewerIndex, is_held: bool) -> bool {
        let status = if is_held { Status::Held } else { Status::Following };
        std::mem::replace(&mut self.place(index).status, status) != status
    }

    fn place(&mut self, ViewerIndex(index): ViewerIndex) -> &mut Place {
        &mut self.places[index as usize]
    }

    pub(super) fn motion_changed(&mut self) {
        self.fresh = 0;
    }

    /// Whether some viewer may lack the latest motion.
    pub(super) fn is_lagging(&self) -> bool {
        self.sent.is_some() && self.fresh <= COARSEST
    }

    pub(super) fn has_tiers(&self) -> bool {
        self.sent.is_some()
    }

    /// Calls `send` for each viewer that needs the latest motion now. `eyes` is by slot.
    /// With `recheck`, viewers' distances are looked at even if no tier is due.
    pub(super) fn publish(
        &mut self,
        now: Time,
        body: &Subject<'_>,
        eyes: &[Eye],
        recheck: bool,
        mut send: impl FnMut(ClientSlot, Tier),
    ) {
        let had = self.fresh;
        let is_due = |tier: &Tier| {
            let sent = self.sent.as_ref().map(|sent| &sent[usize::from(*tier)]);
            *tier == 0 || sent.is_none_or(|sent| strays(sent, body, now, TOLERANCES_M[usize::from(*tier)]))
        };
        let Some(due) = (had..=COARSEST).rfind(is_due).or(had.checked_sub(1).filter(|_| recheck)) else {
            return;
        };
        for Place { client, tier, .. } in self.places.iter_mut().filter(|it| it.status == Status::Following) {
            let wanted = eyes[client.index()].tier_for(body);
            if *tier <= due || wanted < *tier {
                if *tier >= had {
                    send(*client, wanted);
                }
                *tier = wanted.min(due);
            }
        }
        self.fresh = due + 1;
        if body.motion.resting {
            self.sent = None;
        } else {
            let sent = self.sent.get_or_insert_with(|| [*body.motion; TOLERANCES_M.len()].into());
            sent[usize::from(had)..usize::from(self.fresh)].fill(*body.motion);
        }
    }
}

/// Whether a client that extrapolates `sent` needs the body's latest motion. The end of every motion is sent.
fn strays(sent: &Motion, body: &Subject<'_>, now: Time, tolerance_m: f64) -> bool {
    if body.motion.resting || body.motion.stance != sent.stance {
        return true;
    }
    let (drawn, actual) = (sent.pose_at(now), body.motion.pose_at(now));
    let cos_half_turn = drawn.rotation.coords.dot(&actual.rotation.coords).abs();
    let chord_squared = 4.0 * (1.0 - cos_half_turn * cos_half_turn) * body.reach_m * body.reach_m;
    (drawn.position - actual.position).norm_squared().max(chord_squared) > tolerance_m * tolerance_m
        || cos_half_turn < MIN_COS_HALF_TURN
}
