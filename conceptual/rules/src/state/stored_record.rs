//! A body's record as the rules hold it, in under a third of the room if the body only lies somewhere.

use std::ops::{Deref, DerefMut};
use std::sync::LazyLock;

use dee_cluster_protocol::record::{Arrival, BodyRecord, Joint, KindState, TimeUsed};
use dee_model::catalog::Setting;
use dee_model::ids::{EntityId, Epoch, TypeId, WorldId};
use dee_model::mount::Mount;
use dee_model::space::{Pose, Vector};
use dee_model::weapon::Weapon;
use serde::{Deserialize, Serialize};

/// A [`BodyRecord`] without its events, which are handled in the commit that stores it.
///
/// It dereferences to the rest of its fields. Those take no room until one is borrowed for writing.
#[derive(Debug, PartialEq)]
pub(crate) struct StoredRecord {
    pub(crate) entity: EntityId,
    pub(crate) entity_type: TypeId,
    pub(crate) epoch: Epoch,
    pub(crate) world: WorldId,
    pub(crate) pose: Pose,
    pub(crate) asleep: bool,
    pub(crate) applied: u64,
    pub(crate) last_event: u64,
    pub(super) details: Option<Box<Details>>,
}

/// The fields that scenery and sleeping bodies seldom use. A new one goes last, with a default. Those that are
/// skipped have a place of their own in a row.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Details {
    #[serde(skip)]
    pub(crate) velocity: Vector,
    #[serde(skip)]
    pub(crate) spin: Vector,
    #[serde(skip)]
    pub(crate) spent: TimeUsed,
    pub(crate) state: KindState,
    pub(crate) overrides: Vec<Setting>,
    pub(crate) arrival: Option<Box<Arrival>>,
    pub(crate) inside: Vec<EntityId>,
    pub(crate) touching: Vec<EntityId>,
    pub(crate) joints: Vec<Joint>,
    pub(crate) weapon: Option<Box<Weapon>>,
    pub(crate) mount: Option<Box<Mount>>,
    pub(crate) modes: Vec<String>,
}

static NO_DETAILS: LazyLock<Details> = LazyLock::new(Details::default);

impl Default for Details {
    fn default() -> Self {
        Self {
            velocity: Vector::zeros(),
            spin: Vector::zeros(),
            spent: TimeUsed::default(),
            state: KindState::None,
            overrides: Vec::new(),
            arrival: None,
            inside: Vec::new(),
            touching: Vec::new(),
            joints: Vec::new(),
            weapon: None,
            mount: None,
            modes: Vec::new(),
        }
    }
}

impl Details {
    /// Whether they hold nothing but how the body moves.
    pub(super) fn are_only_motion(&self) -> bool {
        #[rustfmt::skip]
        let Self {
            velocity: _, spin: _, spent: _, state: _, overrides, arrival, inside, touching, joints, weapon, mount, modes,
        } = self;
        let items = overrides.len() + inside.len() + touching.len() + joints.len() + modes.len();
        items == 0 && arrival.is_none() && weapon.is_none() && mount.is_none()
    }
}

impl StoredRecord {
    pub(crate) fn new(record: BodyRecord) -> Self {
        Self::reusing(record, None)
    }

    /// Takes the place of this one, without allocating if it can.
    pub(crate) fn replace(&mut self, record: BodyRecord) {
        *self = Self::reusing(record, self.details.take());
    }

    fn reusing(record: BodyRecord, room: Option<Box<Details>>) -> Self {
        #[rustfmt::skip]
        let BodyRecord {
            entity, entity_type, epoch, world, pose, velocity, spin, asleep, state, overrides, arrival, applied,
            inside, touching, last_event, events: _, joints, weapon, spent, mount, modes,
        } = record;
        #[rustfmt::skip]
        let details =
            Details { velocity, spin, spent, state, overrides, arrival, inside, touching, joints, weapon, mount, modes };
        let details = (details != *NO_DETAILS).then(|| {
            let mut room = room.unwrap_or_default();
            *room = details;
            room
        });
        Self { entity, entity_type, epoch, world, pose, asleep, applied, last_event, details }
    }

    /// A copy, as a node takes it.
    pub(crate) fn to_record(&self) -> BodyRecord {
        let Self { entity, entity_type, epoch, world, pose, asleep, applied, last_event, details: _ } = *self;
        #[rustfmt::skip]
        let Details { velocity, spin, spent, state, overrides, arrival, inside, touching, joints, weapon, mount, modes } =
            Details::clone(self);
        #[rustfmt::skip]
        let record = BodyRecord {
            entity, entity_type, epoch, world, pose, velocity, spin, asleep, state, overrides, arrival, applied,
            inside, touching, last_event, events: Vec::new(), joints, weapon, spent, mount, modes,
        };
        record
    }

    /// Frees its details if they have all gone back to their defaults.
    pub(crate) fn shrink(&mut self) {
        self.details.take_if(|details| **details == *NO_DETAILS);
    }
}

impl Deref for StoredRecord {
    type Target = Details;

    fn deref(&self) -> &Details {
        self.details.as_deref().unwrap_or(&NO_DETAILS)
    }
}

impl DerefMut for StoredRecord {
    fn deref_mut(&mut self) -> &mut Details {
        self.details.get_or_insert_default()
    }
}
