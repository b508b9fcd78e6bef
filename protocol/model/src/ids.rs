//! Identifiers of entities, types, worlds, zones, nodes, terms and epochs.

use std::fmt;

use serde::{Deserialize, Serialize};

macro_rules! id {
    ($(#[$doc:meta])* $name:ident($inner:ty)) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        #[serde(transparent)]
        pub struct $name(pub $inner);

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.0.fmt(f)
            }
        }
    };
}

id! {
    /// An entity, in all three models. Never reused.
    EntityId(u64)
}
id! {
    /// An entity type. A name keeps its number for the life of a store, whatever is reloaded.
    TypeId(u32)
}
id! {
    /// A world. A name keeps its number for the life of a store; "main" is [`WorldId::MAIN`].
    ///
    /// An instance has its template's number in its low bits, so making one does not change the catalog.
    WorldId(u64)
}
id! {
    /// One run of one process. It is drawn at random, so a restarted process is a new node.
    NodeId(u64)
}
id! {
    /// Counts roll calls. The rules commit a new term after any process or link is lost.
    Term(u64)
}
id! {
    /// Counts changes to a world's content.
    ContentVersion(u64)
}
id! {
    /// One client connection, numbered by the gateway that holds it.
    ConnectionId(u64)
}
id! {
    /// One run of one client, drawn at random by it. Verb numbers count within a session.
    SessionId(u64)
}

impl WorldId {
    /// The world that every game has, where avatars first appear.
    pub const MAIN: Self = Self(0);
    const DECLARED_BITS: u32 = 20;

    /// This template's instance of that serial number, which counts from 1.
    pub fn instance(self, serial: u64) -> Self {
        Self(self.declared().0 | serial << Self::DECLARED_BITS)
    }

    /// The world that the game declares: this one, or its template.
    pub fn declared(self) -> Self {
        Self(self.0 & ((1 << Self::DECLARED_BITS) - 1))
    }

    /// Its serial number, if it is an instance.
    pub fn serial(self) -> Option<u64> {
        Some(self.0 >> Self::DECLARED_BITS).filter(|serial| *serial > 0)
    }
}

/// Which copy of a body is the real one: the greater epoch is the later.
///
/// One counter would not do, because recovery and a late handoff would mint the same number.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Epoch {
    /// The term in which the body was last loaded from the store.
    pub term: Term,
    /// Changes of owner since. Going to the store and back within a term counts as one.
    pub handoffs: u64,
}

impl Epoch {
    /// The epoch of the copy that a handoff makes.
    pub fn handed_off(self) -> Self {
        Self { handoffs: self.handoffs + 1, ..self }
    }

    /// The epoch of the copy that the rules load during `term`.
    pub fn loaded_in(self, term: Term) -> Self {
        if term > self.term { Self { term, handoffs: 0 } } else { self.handed_off() }
    }
}

/// One square of a world's x-z plane. Zone (0, 0) starts at the origin and extends along +x and +z.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct ZoneId {
    pub world: WorldId,
    pub x: i32,
    pub z: i32,
}

impl ZoneId {
    pub fn offset(self, x: i32, z: i32) -> Self {
        Self { world: self.world, x: self.x + x, z: self.z + z }
    }

    /// This zone and its eight neighbours.
    pub fn block(self) -> impl Iterator<Item = Self> {
        (-1..=1).flat_map(move |x| (-1..=1).map(move |z| self.offset(x, z)))
    }
}
