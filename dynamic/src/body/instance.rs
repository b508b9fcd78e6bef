//! A movable body in a tile: one that the tile owns, or a ghost of another's.

use std::hint::black_box;
use std::sync::Arc;

use dee_cluster_protocol::border::{Activity, TileAddress};
use dee_cluster_protocol::record::BodyRecord;
use dee_geometry::{Category, IndexHint, Obstacle, SpatialIndex};
use dee_model::ids::{NodeId, ZoneId};
use dee_model::input::MovementState;
use dee_model::motion::Motion;
use dee_model::mount::MountPoint;
use dee_model::space::{Bounds, Pose, Vector};
use dee_model::time::{TICK_SECONDS, Tick};
use rapier3d::prelude::RigidBodyHandle;
use smallvec::SmallVec;

use super::controller::CharacterController;
use super::def::BodyDef;
use super::ghost::Ghost;
use super::rocking::Rocking;
use super::state::{BodyState, displacement_m};
use super::vehicle::VehicleController;
use crate::tiling::{ZoneRect, swept};

/// A body is slow while no point of it moves faster than this.
const SLOW_M_S: f64 = 0.1;

/// How many bodies are read into the cache at once, before they are dealt with one by one.
pub(crate) const PREFETCHED_BODIES: usize = 16;

/// Where a scene has a body, until it next removes one. Looking there saves a hash lookup, which mostly misses the cache.
#[derive(Clone, Copy, Default)]
pub(crate) struct BodySlot(pub(crate) u32);

pub(crate) struct Body {
    /// Always up to date. For a ghost, only the identity, the state, the settings, the joints and the mount are.
    pub(crate) record: BodyRecord,
    pub(crate) def: Arc<BodyDef>,
    pub(crate) bounds: Bounds,
    pub(crate) slot: BodySlot,
    index_hint: IndexHint,
    /// Its position and velocity before its last change of state: what it passed through, and how hard it hit.
    pub(crate) prior_position: Vector,
    pub(crate) prior_velocity: Vector,
    /// Its rapier body. Projectiles and riders have none, nor have characters and vehicles away from rigid bodies.
    pub(crate) handle: Option<RigidBodyHandle>,
    /// Whether it is dynamic in rapier, so that forces move it.
    pub(crate) simulated: bool,
    /// While it is dormant, the box under which it is in the scene's grid of dormant bodies.
    pub(crate) dormant: Option<Box<Bounds>>,
    /// Whether it is kept still, with its velocity remembered, until it is safe to move.
    pub(crate) held: bool,
    /// Whether it is spent, out of the world or parked, and so collides with nothing and never moves.
    pub(crate) inert: bool,
    /// Whether continuous collision detection is on against hinges and sliders. Against scenery it always is.
    pub(crate) ccd: bool,
    /// Whether rapier has been given forces of water or wind for it.
    pub(crate) forced: bool,
    /// Ticks for which it has been slow, according to its owner.
    pub(crate) slow_ticks: u8,
    /// Only a rigid body in a world with terrain has this.
    pub(crate) rocking: Option<Box<Rocking>>,
    /// Whether its island is slow here. For a ghost, whether it is slow on every site, so that writes have stopped.
    pub(crate) resting: bool,
    /// The last tick in which rapier moved it.
    pub(crate) stepped: Tick,
    /// The tile's zone that it is in or, if it is over a border, next to.
    pub(crate) zone: ZoneId,
    /// A cache: the zones round it, the revision of the tile's zones, and whether the tile served them all.
    pub(crate) interior: Option<(ZoneRect, u64, bool)>,
    pub(crate) pending: DirtyFlags,
    /// What gateways extrapolate.
    pub(crate) published: Option<Motion>,
    pub(crate) audience: Audience,
    pub(crate) ghost_holders: SmallVec<[GhostHolder; 0]>,
    pub(crate) controller: Option<Box<CharacterController>>,
    pub(crate) vehicle: Option<Box<VehicleController>>,
    pub(crate) ghost: Option<Box<Ghost>>,
}

/// What is waiting to be done about a body. Each flag keeps it from being listed twice.
#[derive(Default)]
pub(crate) struct DirtyFlags {
    pub(crate) review: bool,
    /// Whether its pose has changed since its last review.
    pub(crate) moved: bool,
    pub(crate) publish: bool,
    /// Whether gateways need a new appearance.
    pub(crate) appear: bool,
}

/// The gateways that a body was last offered to.
#[derive(Default)]
pub(crate) struct Audience {
    pub(crate) gateways: SmallVec<[NodeId; 4]>,
    /// The revision of the node's gateways then. `None` if it has yet to be offered.
    pub(crate) revision: Option<u64>,
    /// The revision of their watches and the zones under the body, if those alone decided it.
    pub(crate) basis: Option<(u64, ZoneRect)>,
}

/// A site that has a ghost of a body.
pub(crate) struct GhostHolder {
    pub(crate) site: TileAddress,
    /// Whether the ghost is near enough to the site's zones to be simulated there.
    pub(crate) near: bool,
    /// The tick in which the site was given the ghost, unless that came of a handoff.
    pub(crate) added: Option<Tick>,
    /// The last activity and state sent, and their tick. `None` if the body has yet to be introduced.
    pub(crate) last_sent: Option<(Activity, BodyState, Tick)>,
}

impl Body {
    pub(crate) fn new(record: BodyRecord, def: Arc<BodyDef>, zone: ZoneId) -> Self {
        Self {
            bounds: def.bounds(&record.pose),
            slot: BodySlot::default(),
            index_hint: IndexHint::default(),
            prior_position: record.pose.position,
            prior_velocity: record.velocity,
            record,
            def,
            handle: None,
            simulated: false,
            dormant: None,
            held: false,
            inert: false,
            ccd: false,
            forced: false,
            slow_ticks: 0,
            rocking: None,
            resting: false,
            stepped: Tick::default(),
            zone,
            interior: None,
            pending: DirtyFlags::default(),
            published: None,
            audience: Audience::default(),
            ghost_holders: SmallVec::new(),
            controller: None,
            vehicle: None,
            ghost: None,
        }
    }

    /// Changes its state here and in the index, but not in rapier.
    #[inline]
    pub(crate) fn set_state(&mut self, state: &BodyState, index: &mut SpatialIndex) {
        let record = &mut self.record;
        (self.prior_position, self.prior_velocity) = (record.pose.position, record.velocity);
        (record.pose, record.velocity, record.spin) = (state.pose, state.velocity, state.spin);
        // A held body remembers its velocity, but carries nobody.
        let BodyState { velocity, spin, .. } = if self.held { BodyState::still(state.pose) } else { *state };
        let pose = self.def.shape_pose(&state.pose);
        let indexed = index.set_motion_at(&mut self.index_hint, record.entity, pose, velocity, spin);
        self.bounds = indexed.unwrap_or_else(|| self.def.bounds(&state.pose));
    }

    /// Reads what moving it will. Doing so for several bodies first lets their cache misses overlap.
    #[inline]
    pub(crate) fn prefetch(&self, index: &SpatialIndex) {
        let Self { record, bounds, prior_position, prior_velocity, .. } = self;
        let state = record.pose.position.x + record.pose.rotation.w + record.velocity.x + record.spin.z;
        black_box(state + bounds.min.x + prior_position.x + prior_velocity.z);
        black_box((self.interior.is_some(), self.is_unattached(), self.is_rider()));
        index.prefetch(self.index_hint);
    }

    /// The same for publishing it.
    #[inline]
    pub(crate) fn prefetch_published(&self) {
        let Self { record, bounds, published, audience, controller, .. } = self;
        black_box(record.pose.position.x + record.pose.rotation.w + record.spin.z + bounds.min.x);
        black_box((published.as_ref().map(|it| it.pose.position.x + it.spin.z), audience.basis.is_some()));
        controller.iter().for_each(|controller| controller.prefetch_published());
    }

    pub(crate) fn is_owned(&self) -> bool {
        self.ghost.is_none()
    }

    /// Whether it is in a seat or attached. Whatever its kind, it then only follows its carrier.
    #[inline]
    pub(crate) fn is_rider(&self) -> bool {
        self.record.mount.is_some()
    }

    pub(crate) fn is_seated(&self) -> bool {
        self.record.mount.as_ref().is_some_and(|mount| matches!(mount.point, MountPoint::Seat(_)))
    }

    pub(crate) fn is_mobile(&self) -> bool {
        self.def.category == Category::Mobile && !self.is_rider()
    }

    pub(crate) fn is_rigid(&self) -> bool {
        self.def.is_rigid() && !self.is_rider()
    }

    pub(crate) fn is_vehicle(&self) -> bool {
        self.def.is_vehicle() && !self.is_rider()
    }

    /// How the index has it. A rider is there for queries to find, but ignores every layer so that nothing meets it.
    pub(crate) fn obstacle(&self) -> Obstacle {
        let mut obstacle = self.def.obstacle(&self.record.pose);
        if self.is_rider() {
            obstacle.layers.ignores = !0;
        }
        obstacle
    }

    /// The state of an owned character's or vehicle's step function.
    pub(crate) fn movement(&self) -> Option<&MovementState> {
        let of_character = self.controller.as_ref().map(|controller| &controller.movement);
        of_character.or(self.vehicle.as_ref().map(|vehicle| &vehicle.movement))
    }

    /// Whether it is an owned character that stands on the land or the flat ground, and not on a body.
    pub(crate) fn stands_on_ground(&self) -> bool {
        let controller = self.controller.as_ref().filter(|_| !self.is_rider());
        controller.is_some_and(|it| it.movement.grounded && it.support.is_none())
    }

    /// Whether it is not held, has no ghost and is inside no sensor, which lets most of a review be skipped.
    #[inline]
    pub(crate) fn is_unattached(&self) -> bool {
        !self.held && self.ghost_holders.is_empty() && self.record.inside.is_empty()
    }

    pub(crate) fn position(&self) -> Vector {
        self.record.pose.position
    }

    #[inline]
    pub(crate) fn is_slow(&self) -> bool {
        let turning = self.record.spin.norm_squared() * self.def.solid.reach_m().powi(2);
        self.record.velocity.norm_squared() + turning < SLOW_M_S * SLOW_M_S
    }

    /// Whether it is something that a character can stand on, and is going somewhere.
    #[inline]
    pub(crate) fn may_carry_characters(&self) -> bool {
        const CREEPING_M_S: f64 = 0.01;
        matches!(self.def.category, Category::Mobile | Category::SolidCharacter)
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
        self.record.velocity.norm_squared() > (self.def.solid.thickness_m() / 4.0 / TICK_SECONDS).powi(2)
    }

    /// Judges a step as rapier does, by how far it went: a body in a pile has a velocity even when it stays put.
    #[inline]
    pub(crate) fn count_slow_tick(&mut self, pose: &Pose, next: &Pose) {
        let limit = SLOW_M_S * TICK_SECONDS * self.rocking.as_ref().map_or(1.0, |it| it.tolerance());
        let moved = (next.position - pose.position).norm();
        if moved < limit && displacement_m(pose, next, self.def.solid.reach_m()) < limit {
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
    pub(crate) fn wake_bounds(&self) -> Bounds {
        self.path(2.0).union(self.path(-2.0))
    }

    /// Whether its state goes to neighbours after every tick while it is doing this.
    pub(crate) fn streams(&self, activity: Activity) -> bool {
        match self.def.category {
            _ if self.is_rider() => false,
            Category::Mobile => activity <= Activity::Resting,
            Category::Driven => activity == Activity::Moving,
            _ => false,
        }
    }

    /// What its owner says that it is doing.
    pub(crate) fn activity(&self) -> Activity {
        let idle = match self.def.category {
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
