//! What the other parts of the rules must do about the transactions that have succeeded.
//!
//! A transaction calls no other part. It leaves effects here, in one queue for each part, and that part's
//! `apply_effects` empties its queue. All of them are empty again before the next piece of work begins.

use std::collections::VecDeque;
use std::rc::Rc;

use dee_client_protocol::message::Notice;
use dee_compiler::Placement;
use dee_model::ids::{EntityId, WorldId};
use dee_model::space::Vector;
use dee_model::table::FieldEdit;
use dee_model::terrain::PatchId;

use crate::state::{Body, Schema};

#[derive(Default)]
pub(crate) struct Effects {
    pub(crate) bodies: EffectQueue<BodyEffect>,
    pub(crate) sessions: EffectQueue<SessionEffect>,
    pub(crate) clients: EffectQueue<ClientEffect>,
    pub(crate) timers: EffectQueue<TimerEffect>,
    pub(crate) placements: EffectQueue<PlacementEffect>,
    pub(crate) scatters: EffectQueue<ScatterEffect>,
    /// The requests to outside services that have been made or changed, by number.
    pub(crate) services: EffectQueue<u64>,
}

pub(crate) enum BodyEffect {
    Created(EntityId),
    Removed(EntityId, Box<Body>),
    /// The rules have moved it, taken it out of the world or put it back.
    Relocated(EntityId),
    RequestsChanged(EntityId),
    /// New content has given its type another shape or kind.
    Redefined(EntityId),
    /// The ground or the sea has changed where it is, so it must wake.
    Disturbed(EntityId),
    /// It has sat down, stood up, or been attached or detached.
    MountChanged(EntityId),
    /// A patch's edit has changed, and with it, perhaps, its heights.
    PatchChanged {
        world: WorldId,
        patch: PatchId,
        is_reshaped: bool,
    },
    InstanceDestroyed(WorldId),
    ContentChanged,
}

pub(crate) enum SessionEffect {
    AvatarCreated(EntityId),
    AvatarDestroyed(EntityId),
    Notice(EntityId, Notice),
    /// The avatar's gateway must be told where its body is.
    Located(EntityId, WorldId, Vector),
}

pub(crate) enum ClientEffect {
    /// One visible field has changed or, without a name, any of them.
    FieldChanged(EntityId, Option<Rc<str>>),
    /// A table inside a visible field has changed.
    FieldEdited(EntityId, Box<FieldEdit>),
    TeamChanged(EntityId),
    /// An avatar's screen of this number has been opened or closed, or has other arguments.
    ScreenChanged(EntityId, u64),
    /// Its `VisualState` has changed: its look, timelines, timed action or mute.
    OutwardChanged(EntityId),
    /// An account's name has been hidden or shown again, and any label or field may contain it.
    NameHidden,
    /// The entity, and all that it holds, may have a new owner.
    HolderChanged(EntityId),
    Private(PrivateTopic),
    /// The entity has been created, destroyed or moved, which matters if it is a creature or an avatar.
    PresenceChanged(EntityId),
    /// A save has the avatar or the creature in another square than before.
    Wandered(EntityId),
    PatchChanged(WorldId, PatchId),
    WorldLookChanged(WorldId),
    /// The entity no longer waits for its zone's answers.
    Answered(EntityId),
    Connected(EntityId),
    /// The connection is of the same session as the last, so its client may have missed something being taken away.
    Resumed(EntityId),
    /// The avatar has joined, quit or begun a new session, so its waiting verbs are void.
    SessionReset(EntityId),
    /// With the schema that was replaced.
    ContentChanged(Rc<Schema>),
}

/// A part of what only one client is sent.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum PrivateTopic {
    /// Who holds this entity, or its label or visible fields.
    Held(EntityId),
    /// An actor's cooldowns on an entity.
    Cooldowns(EntityId, EntityId),
    Dialog(EntityId),
    Panel(EntityId),
    WatchedRange(EntityId),
    Camera(EntityId),
    CameraPlayback(EntityId),
    Team(EntityId),
}

pub(crate) enum ScatterEffect {
    /// An avatar that is online may have come within sight of other land.
    AvatarMoved(EntityId),
    ContentChanged,
}

pub(crate) enum TimerEffect {
    /// The entity no longer waits for its zone's answers.
    Answered(EntityId),
    Destroyed(EntityId),
}

pub(crate) enum PlacementEffect {
    /// An entity was made for a template's placement, in a new instance.
    Placed(EntityId, Box<Placement>),
    /// An undo in edit mode has brought back a deleted entity under a new id.
    Replaced {
        old: EntityId,
        new: EntityId,
    },
    InstanceDestroyed(WorldId),
}

/// Room that an empty queue keeps, so that the usual transaction allocates nothing.
const KEPT_CAPACITY: usize = 64;

pub(crate) struct EffectQueue<T>(VecDeque<T>);

impl<T> Default for EffectQueue<T> {
    fn default() -> Self {
        Self(VecDeque::new())
    }
}

impl<T> EffectQueue<T> {
    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn push(&mut self, effect: T) {
        self.0.push_back(effect);
    }

    pub(crate) fn pop(&mut self) -> Option<T> {
        if self.0.is_empty() {
            self.0.shrink_to(KEPT_CAPACITY);
        }
        self.0.pop_front()
    }
}
