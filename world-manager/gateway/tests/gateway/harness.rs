//! A gateway alone, with the test playing the rules, one zone and the clients.

use std::net::IpAddr;
use std::sync::Arc;

use dee_client_protocol::message::{Credential, FromClient, Hello, ToClient};
use dee_cluster_protocol::message::{AppearedBody, Message, ToConceptual, ToGateway, ZoneState};
use dee_cluster_protocol::role::{Core, Outbox};
use dee_gateway::{ClientOutput, Gateway};
use dee_model::catalog::{BodyKind, Catalog, Dynamic, EntityType, Shape, World};
use dee_model::ids::{ConnectionId, EntityId, Epoch, NodeId, SessionId, TypeId, WorldId};
use dee_model::mesh::{Mesh, Triangles};
use dee_model::motion::Motion;
use dee_model::node::{Peer, Role};
use dee_model::space::Pose;
use dee_model::time::Time;
use dee_model::wire;

pub(crate) const RULES: NodeId = NodeId(1);
pub(crate) const ZONE: NodeId = NodeId(2);
pub(crate) const MANAGER: NodeId = NodeId(3);
pub(crate) const WALKER: TypeId = TypeId(1);
/// A mesh: a wall across x, with a doorway where x is below -1.
pub(crate) const WALL: TypeId = TypeId(2);
pub(crate) const ADDRESS: IpAddr = IpAddr::V4(std::net::Ipv4Addr::new(192, 0, 2, 7));

pub(crate) fn catalog() -> Catalog {
    let vertices =
        vec![[-1.0, -5.0, 0.0], [-1.0, 5.0, 0.0], [9.0, 0.0, 0.0], [-9.0, 4.0, 0.0], [-1.0, 4.0, 0.0]];
    let mesh = Mesh::new(Triangles { vertices, indices: vec![[0, 2, 1], [3, 4, 1]] });
    let of = |kind, shape| EntityType { dynamic: Some(Dynamic::new(kind, shape)), ..EntityType::default() };
    let movement =
        of(BodyKind::Character { speed: 6.0, jump: 0.0, solid: false }, Shape::Ball { radius: 0.5 });
    Catalog {
        worlds: [(WorldId::MAIN, World::new(WorldId::MAIN, "main"))].into(),
        types: [(WALKER, movement), (WALL, of(BodyKind::Fixed, Shape::Mesh(mesh.into())))].into(),
        ..Catalog::default()
    }
}

pub(crate) fn hello(client: u64) -> Hello {
    let credential = Credential::Password("hunter2".to_owned());
    Hello {
        name: format!("p{client}"),
        session: SessionId(client),
        resuming: false,
        locale: None,
        credential,
    }
}

pub(crate) struct Harness {
    pub(crate) gateway: Gateway,
    pub(crate) now: Time,
    pub(crate) out: Outbox,
    catalog: Arc<Catalog>,
}

impl Harness {
    pub(crate) fn new(catalog: Catalog) -> Self {
        let mut harness = Self {
            gateway: Gateway::new(),
            now: Time(1 << 50),
            out: Outbox::default(),
            catalog: catalog.into(),
        };
        for (id, role) in [(MANAGER, Role::Manager), (ZONE, Role::Dynamic)] {
            harness.gateway.link_up(harness.now, &Peer::new(id, "peer", role), &mut harness.out);
        }
        harness.link_rules();
        harness
    }

    /// Makes the link to the rules, or makes it again.
    pub(crate) fn link_rules(&mut self) {
        self.gateway.link_down(self.now, RULES, &mut self.out);
        self.gateway.link_up(self.now, &Peer::new(RULES, "rules", Role::Conceptual), &mut self.out);
        self.receive(RULES, ToGateway::Catalog(self.catalog.clone()));
    }

    pub(crate) fn receive(&mut self, from: NodeId, message: ToGateway) {
        self.gateway.receive(self.now, from, message.into(), &mut self.out);
    }

    pub(crate) fn client_sends(&mut self, client: u64, message: FromClient) {
        self.gateway.client_message(self.now, ConnectionId(client), message, &mut self.out);
    }

    /// Lets in a client, whose avatar has the same number.
    pub(crate) fn join(&mut self, client: u64) {
        self.connect(client, FromClient::Hello(hello(client)));
        self.receive(RULES, ToGateway::Admit(ConnectionId(client), EntityId(client)));
    }

    pub(crate) fn connect(&mut self, client: u64, greeting: FromClient) {
        self.gateway.client_connected(self.now, ConnectionId(client), Some(ADDRESS));
        self.client_sends(client, greeting);
    }

    /// Has the zone offer a body at rest.
    pub(crate) fn put(&mut self, entity: u64, entity_type: TypeId, world: WorldId, [x, z]: [f64; 2]) {
        self.offer(AppearedBody { world, ..self.body(entity, entity_type, [x, 0.0, z]) });
    }

    /// A body at rest in the main world.
    pub(crate) fn body(&self, entity: u64, entity_type: TypeId, position: [f64; 3]) -> AppearedBody {
        AppearedBody {
            entity: EntityId(entity),
            entity_type,
            epoch: Epoch::default(),
            world: WorldId::MAIN,
            overrides: Vec::new(),
            motion: Motion::at_rest(self.now.tick(), Pose::new(position.into(), 0.0)),
            mount: None,
        }
    }

    pub(crate) fn offer(&mut self, body: AppearedBody) {
        self.receive(ZONE, ToGateway::State(ZoneState { appeared: vec![body], ..ZoneState::default() }));
    }

    pub(crate) fn ticks(&mut self, count: usize) {
        for _ in 0..count {
            self.now = (self.now.tick() + 1).start();
            self.gateway.wake(self.now, &mut self.out);
        }
    }

    /// What the rules have been sent since the last call, besides subscriptions to entities and areas.
    pub(crate) fn sent_to_rules(&mut self) -> Vec<ToConceptual> {
        let for_rules = |(_, message)| match message {
            Message::Conceptual(ToConceptual::Subscribe(_) | ToConceptual::Unsubscribe(_)) => None,
            Message::Conceptual(ToConceptual::WatchAreas(_) | ToConceptual::UnwatchAreas(_)) => None,
            Message::Conceptual(message) => Some(message),
            _ => None,
        };
        self.out.drain().filter_map(for_rules).collect()
    }

    /// What any client has been told since the last call.
    pub(crate) fn sent_to_clients(&mut self) -> Vec<ToClient> {
        let decode = |(_, output)| match output {
            ClientOutput::Message(bytes) => Some(wire::decode(&bytes).unwrap()),
            _ => None,
        };
        self.gateway.drain_clients().filter_map(decode).collect()
    }
}
