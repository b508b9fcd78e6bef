//! A movable body as a tile has it: its own, or a ghost of another's.

use std::collections::VecDeque;
use std::sync::Arc;

use dee_cluster_protocol::border::{Activity, Site};
use dee_cluster_protocol::record::{BodyRecord, Event};
use dee_geometry::{Category, IndexHint};
use dee_model::ids::{Term, ZoneId};
use dee_model::limits::FLOOR_OF_THE_WORLD_M;
use dee_model::motion::Motion;
use dee_model::space::{Bounds, Pose, Rotation, Vector, in_range};
use dee_model::time::{TICK_SECONDS, Tick, Time};
use rapier3d::prelude::RigidBodyHandle;
use smallvec::SmallVec;

use crate::body::controller::Pilot;
use crate::body::def::Form;
use crate::tiling::{Patch, swept};

/// A body is slow while no point of it moves faster than this.
const SLOW_M_S: f64 = 0.1;

/// A pose and its rates of change.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct State {
    pub(crate) pose: Pose,
    pub(crate) velocity: Vector,
    pub(crate) spin: Vector,
}

impl State {
    pub(crate) fn still(pose: Pose) -> Self {
        Self { pose, velocity: Vector::zeros(), spin: Vector::zeros() }
    }

    pub(crate) fn of(record: &BodyRecord) -> Self {
        Self { pose: record.pose, velocity: record.velocity, spin: record.spin }
    }

    /// This state so many ticks later, if nothing changes its rates.
    pub(crate) fn coasted(&self, ticks: u64) -> Self {
        if ticks == 0 {
            return *self;
        }
        let seconds = ticks as f64 * TICK_SECONDS;
        let position = self.pose.position + self.velocity * seconds;
        let rotation = Rotation::from_scaled_axis(self.spin * seconds) * self.pose.rotation;
        Self { pose: Pose { position, rotation }, ..*self }
    }
}

/// How far any point of a shape of this reach is between two poses, at most.
pub(crate) fn displacement_m(a: &Pose, b: &Pose, reach_m: f64) -> f64 {
    let turn = a.rotation.inverse() * b.rotation;
    (a.position - b.position).norm() + 2.0 * turn.imag().norm() * reach_m
}

pub(crate) fn out_of_bounds(position: Vector) -> bool {
    position.y <= FLOOR_OF_THE_WORLD_M || !in_range(position)
}

/// Adds an event to a record.
pub(crate) fn report(record: &mut BodyRecord, event: Event) {
    record.last_event += 1;
    record.events.push(event);
}

pub(crate) struct Body {
    /// Always up to date. Of a ghost's, only the identity, the state, the settings and the joints are.
    pub(crate) record: BodyRecord,
    pub(crate) form: Arc<Form>,
    pub(crate) bounds: Bounds,
    pub(crate) indexed: IndexHint,
    /// Its position and velocity before its last change of state: what it passed through, and how hard it hit.
    pub(crate) prior_position: Vector,
    pub(crate) prior_velocity: Vector,
    /// Its rapier body. Projectiles have none, nor have characters away from rigid bodies.
    pub(crate) handle: Option<RigidBodyHandle>,
    /// Whether rapier's forces move it.
    pub(crate) free: bool,
    /// Where it is in the tile's grid of bodies that lie unsimulated until something comes near.
    pub(crate) dormant: Option<Box<Bounds>>,
    /// Whether it is kept still, with its velocity remembered, until it is safe to move.
    pub(crate) held: bool,
    /// Whether it is spent, out of the world or without room, and so is in nothing's way and never moves.
    pub(crate) inert: bool,
    /// Whether rapier sweeps it against doors, which it does by default only against scenery.
    pub(crate) swept: bool,
    /// Ticks for which its owner has had it slow.
    pub(crate) slow_ticks: u8,
    /// Whether its island is slow here. For a ghost, whether it is so everywhere, and writing has stopped.
    pub(crate) resting: bool,
    /// The last tick in which rapier moved it.
    pub(crate) stepped: Tick,
    /// The tile's zone that it is in or, if it is over a border, next to.
    pub(crate) zone: ZoneId,
    /// The zones round it when last looked at, the tile's revision then, and whether all were the tile's.
    pub(crate) inland: Option<(Patch, u64, bool)>,
    pub(crate) pending: Pending,
    /// What gateways extrapolate.
    pub(crate) published: Option<Motion>,
    /// The sites that have a ghost of it.
    pub(crate) shown: SmallVec<[Shown; 0]>,
    pub(crate) pilot: Option<Box<Pilot>>,
    pub(crate) ghost: Option<Box<Ghost>>,
}

/// What is waiting to be done about a body. Each flag keeps it from being listed twice.
#[derive(Default)]
pub(crate) struct Pending {
    pub(crate) review: bool,
    /// Whether its pose has changed since its last review.
    pub(crate) moved: bool,
    pub(crate) publish: bool,
    /// Whether gateways need a new appearance.
    pub(crate) appear: bool,
}

/// What one site has been told of a body.
pub(crate) struct Shown {
    pub(crate) site: Site,
    pub(crate) near: bool,
    /// Its activity and state, and for which tick; nothing if it has yet to be introduced.
    pub(crate) told: Option<(Activity, State, Tick)>,
}

/// What only a ghost has.
pub(crate) struct Ghost {
    pub(crate) owner: Site,
    /// The last that its owner said.
    pub(crate) told: State,
    pub(crate) activity: Activity,
    pub(crate) near: bool,
    /// Ticks for which it has been away from where its owner has it resting.
    pub(crate) strayed_ticks: u8,
    /// The states that it had here as recent ticks began, to compare late news with.
    pub(crate) history: VecDeque<(Tick, State)>,
    /// When, and in which term, it lost touch with its owner.
    pub(crate) orphaned: Option<(Time, Term)>,
}

impl Ghost {
    pub(crate) fn new(owner: Site, told: State, activity: Activity) -> Box<Self> {
        let history = VecDeque::new();
        Box::new(Self { owner, told, activity, near: true, strayed_ticks: 0, history, orphaned: None })
    }
}

impl Body {
    pub(crate) fn new(record: BodyRecord, form: Arc<Form>, zone: ZoneId) -> Self {
        Self {
            bounds: form.bounds(&record.pose),
            indexed: IndexHint::default(),
            prior_position: record.pose.position,
            prior_velocity: record.velocity,
            record,
            form,
            handle: None,
            free: false,
            dormant: None,
            held: false,
            inert: false,
            swept: false,
            slow_ticks: 0,
            resting: false,
            stepped: Tick::default(),
            zone,
            inland: None,
            pending: Pending::default(),
            published: None,
            shown: SmallVec::new(),
            pilot: None,
            ghost: None,
        }
    }

    pub(crate) fn is_owned(&self) -> bool {
        self.ghost.is_none()
    }

    pub(crate) fn is_mobile(&self) -> bool {
        self.form.category == Category::Mobile
    }

    /// Whether it is not held, has no ghost and is inside no sensor.
    #[inline]
    pub(crate) fn is_plain(&self) -> bool {
        !self.held && self.shown.is_empty() && self.record.inside.is_empty()
    }

    pub(crate) fn position(&self) -> Vector {
        self.record.pose.position
    }

    #[inline]
    pub(crate) fn is_slow(&self) -> bool {
        let turning = self.record.spin.norm_squared() * self.form.solid.reach_m().powi(2);
        self.record.velocity.norm_squared() + turning < SLOW_M_S * SLOW_M_S
    }

    /// Whether it is something that a character can stand on, and is going somewhere.
    #[inline]
    pub(crate) fn may_carry_characters(&self) -> bool {
        const CREEPING_M_S: f64 = 0.01;
        matches!(self.form.category, Category::Mobile | Category::SolidCharacter)
            && self.record.velocity.norm_squared() > CREEPING_M_S * CREEPING_M_S
    }

    /// Whether it spins so fast that its contacts turn well away from the floor in one tick, with no joint to pass
    /// that spin on.
    #[inline]
    pub(crate) fn spins_fast(&self) -> bool {
        const FAST_RADIANS_S: f64 = 0.4 / TICK_SECONDS;
        self.record.spin.norm_squared() > FAST_RADIANS_S * FAST_RADIANS_S && self.record.joints.is_empty()
    }

    /// Whether one tick takes it far enough to pass through something thin.
    #[inline]
    pub(crate) fn may_tunnel(&self) -> bool {
        self.record.velocity.norm_squared() > (self.form.solid.thickness_m() / 4.0 / TICK_SECONDS).powi(2)
    }

    /// Judges a step as rapier does, by how far it went: a body in a pile has a velocity even when it stays put.
    #[inline]
    pub(crate) fn count_slow_tick(&mut self, pose: &Pose, next: &Pose) {
        let limit = SLOW_M_S * TICK_SECONDS;
        let moved = (next.position - pose.position).norm();
        if moved < limit && displacement_m(pose, next, self.form.solid.reach_m()) < limit {
            self.slow_ticks = self.slow_ticks.saturating_add(1);
        } else {
            (self.slow_ticks, self.resting) = (0, false);
        }
    }

    /// The space that it will pass through in so many ticks.
    #[inline]
    pub(crate) fn path(&self, ticks: f64) -> Bounds {
        swept(&self.bounds, self.record.velocity * (ticks * TICK_SECONDS))
    }

    /// The space in which its motion wakes what is dormant.
    #[inline]
    pub(crate) fn stirs(&self) -> Bounds {
        self.path(2.0).union(self.path(-2.0))
    }

    /// Whether its state goes to neighbours after every tick while it is doing this.
    pub(crate) fn streams(&self, activity: Activity) -> bool {
        match self.form.category {
            Category::Mobile => activity <= Activity::Resting,
            Category::Driven => activity == Activity::Moving,
            _ => false,
        }
    }

    /// What its owner says that it is doing.
    pub(crate) fn activity(&self) -> Activity {
        let idle = match self.form.category {
            Category::Mobile => self.resting,
            Category::Driven => {
                self.record.velocity == Vector::zeros() && self.record.spin == Vector::zeros()
            }
            _ => false,
        };
        match (self.record.asleep, self.held, idle) {
            (true, ..) => Activity::Asleep,
            (_, true, _) => Activity::Held,
            (.., true) => Activity::Resting,
            _ => Activity::Moving,
        }
    }
}
