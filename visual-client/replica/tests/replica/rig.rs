//! A replica with a hand-worked gateway, and a small game for it to see.

use std::sync::Arc;

use dee_client_protocol::input::InputPacket;
use dee_client_protocol::message::{FromClient, ShownEntity, ToClient};
use dee_client_protocol::snapshot::SnapshotWriter;
use dee_model::catalog::{BodyKind, Catalog, Dynamic, EntityType, Shape, World};
use dee_model::ids::{EntityId, SessionId, TypeId, WorldId};
use dee_model::input::PlayerState;
use dee_model::motion::Motion;
use dee_model::space::{Pose, Vector};
use dee_model::time::{Tick, Time};
use dee_replica::{Detail, Replica};

pub(crate) const AVATAR: EntityId = EntityId(1);
pub(crate) const OTHER: EntityId = EntityId(2);
pub(crate) const PLAYER: TypeId = TypeId(1);
pub(crate) const WALL: TypeId = TypeId(2);
pub(crate) const LIFT: TypeId = TypeId(3);
pub(crate) const STANDING: Vector = Vector::new(0.0, 0.9, 0.0);
/// The cluster's clock is far ahead of the client's.
const CLUSTER_AHEAD_TICKS: u64 = 113_000_000_000;

pub(crate) fn catalog() -> Catalog {
    let entity_type = |name: &str, kind, shape| EntityType {
        name: name.to_owned(),
        dynamic: Some(Dynamic::new(kind, shape)),
        ..EntityType::default()
    };
    let character = BodyKind::Character { speed: 4.0, jump: 5.0, solid: false };
    let slab = |x, y, z| Shape::Box { size: Vector::new(x, y, z) };
    let types = [
        (PLAYER, entity_type("player", character, Shape::Capsule { radius: 0.4, height: 1.8 })),
        (WALL, entity_type("wall", BodyKind::Fixed, slab(1.0, 3.0, 8.0))),
        (LIFT, entity_type("lift", BodyKind::Slider { axis: Vector::y() }, slab(4.0, 0.2, 4.0))),
    ];
    let worlds = [WorldId::MAIN, WorldId(1)].map(|id| (id, World::new(id, "world")));
    Catalog { worlds: worlds.into(), types: types.into(), ..Catalog::default() }
}

pub(crate) struct Rig {
    pub(crate) replica: Replica,
    pub(crate) sequence: u16,
    local_tick: Tick,
}

impl Rig {
    pub(crate) fn unconnected(detail: Detail) -> Self {
        Self { replica: Replica::new("ada", SessionId(7), detail), sequence: 0, local_tick: Tick(60) }
    }

    /// A replica that has been let in, and has said all that it had to.
    pub(crate) fn new(detail: Detail) -> Self {
        let mut rig = Self::unconnected(detail);
        rig.connect();
        rig.said();
        rig
    }

    pub(crate) fn connect(&mut self) {
        self.replica.connected(self.now());
        self.tell(ToClient::Welcome {
            avatar: AVATAR,
            catalog: Arc::new(catalog()),
            now: self.tick().start(),
        });
        self.tell(ToClient::World(WorldId::MAIN));
        self.show(AVATAR, PLAYER, self.resting_at(STANDING));
    }

    /// The client's clock.
    pub(crate) fn now(&self) -> Time {
        self.local_tick.start()
    }

    /// The cluster's clock.
    pub(crate) fn tick(&self) -> Tick {
        self.local_tick + CLUSTER_AHEAD_TICKS
    }

    pub(crate) fn resting_at(&self, position: Vector) -> Motion {
        Motion::at_rest(self.tick(), Pose::new(position, 0.0))
    }

    pub(crate) fn tell(&mut self, message: ToClient) {
        self.replica.receive(self.now(), message);
    }

    pub(crate) fn show(&mut self, entity: EntityId, entity_type: TypeId, motion: Motion) {
        self.tell(ToClient::Show(ShownEntity {
            entity,
            entity_type,
            overrides: Vec::new(),
            motion,
            fields: Vec::new(),
            visual_state: None,
            mount: None,
        }));
    }

    /// The next snapshot, as it would be sent now.
    pub(crate) fn snapshot(
        &mut self,
        player_state: Option<PlayerState>,
        motions: &[(EntityId, Motion)],
    ) -> Vec<u8> {
        self.sequence = self.sequence.wrapping_add(1);
        let mut writer =
            SnapshotWriter::new(self.sequence, self.tick(), Vector::zeros(), player_state.as_ref());
        motions.iter().for_each(|(entity, motion)| assert!(writer.push(*entity, motion, usize::MAX)));
        writer.finish().to_vec()
    }

    pub(crate) fn deliver(&mut self, datagram: &[u8]) {
        self.replica.receive_datagram(self.now(), datagram).unwrap();
    }

    pub(crate) fn send(&mut self, player_state: Option<PlayerState>, motions: &[(EntityId, Motion)]) {
        let datagram = self.snapshot(player_state, motions);
        self.deliver(&datagram);
    }

    /// Lets ticks pass, and returns the datagrams sent in them.
    pub(crate) fn pass(&mut self, ticks: u64) -> Vec<InputPacket> {
        let one_tick = |_| {
            self.local_tick = self.local_tick + 1;
            self.replica.advance(self.now());
            self.replica.poll_datagram().map(|datagram| InputPacket::decode(&datagram).unwrap())
        };
        (0..ticks).filter_map(one_tick).collect()
    }

    /// Lets ticks pass in which the replica is not run.
    pub(crate) fn stall(&mut self, ticks: u64) {
        self.local_tick = self.local_tick + ticks;
    }

    pub(crate) fn said(&mut self) -> Vec<FromClient> {
        std::iter::from_fn(|| self.replica.poll_message()).collect()
    }

    pub(crate) fn drawn(&self, entity: EntityId) -> Vector {
        self.replica.drawn(entity, self.now()).unwrap().position
    }
}
