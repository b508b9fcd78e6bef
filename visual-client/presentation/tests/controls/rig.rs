//! A host with no window, and a hand-worked gateway.

use std::sync::Arc;
use std::time::Duration;

use dee_client_protocol::input::InputPacket;
use dee_client_protocol::message::{FromClient, ShownEntity, ToClient};
use dee_client_protocol::snapshot::SnapshotWriter;
use dee_model::catalog::{BodyKind, Catalog, Dynamic, EntityType, Shape, World};
use dee_model::ids::{EntityId, SessionId, TypeId, WorldId};
use dee_model::input::{Control, MovementState, PlayerState};
use dee_model::interface::{Range, Verb};
use dee_model::look::Visual;
use dee_model::motion::Motion;
use dee_model::sky::Sea;
use dee_model::space::{Pose, Vector};
use dee_model::terrain::{HeightSource, Material, Raster, Terrain};
use dee_model::time::Tick;
use dee_model::weapon::Weapon;
use dee_presentation::input::{InputEvent, KeyCode, MouseButton, TouchPhase};
use dee_presentation::ui::{Layout, Rect, Traffic, ViewId};
use dee_presentation::{Config, Presentation, Session};
use dee_replica::{ConnectionState, Detail, Replica};
use glam::Vec2;

pub(crate) const DESKTOP: Vec2 = Vec2::new(1280.0, 720.0);
pub(crate) const PHONE: Vec2 = Vec2::new(390.0, 844.0);
pub(crate) const AVATAR: EntityId = EntityId(1);
pub(crate) const PLAYER: TypeId = TypeId(1);
/// 8 m wide, 3 m high and 1 m thick.
pub(crate) const WALL: TypeId = TypeId(2);
/// A cube of 1 m with a verb.
pub(crate) const CHEST: TypeId = TypeId(3);
pub(crate) const SPEED_M_PER_S: f64 = 4.0;
pub(crate) const STANDING: Vector = Vector::new(0.0, 0.9, 0.0);
const CONFIRMED_AT_ONCE: usize = 90;

fn catalog() -> Catalog {
    let entity_type = |name: &str, kind, shape| EntityType {
        name: name.to_owned(),
        dynamic: Some(Dynamic::new(kind, shape)),
        visual: Some(Visual::default()),
        ..EntityType::default()
    };
    let character = BodyKind::Character { speed: SPEED_M_PER_S, jump: 5.0, solid: false };
    let block = |x, y, z| Shape::Box { size: Vector::new(x, y, z) };
    let open = Verb {
        name: "open".into(),
        label: "Open".into(),
        range: Range::Within(3.0),
        through: false,
        hidden: false,
        timed: false,
        exclusive: false,
        key: None,
        aim: false,
        hold: false,
        args: Vec::new(),
        offers: Vec::new(),
    };
    let types = [
        (PLAYER, entity_type("player", character, Shape::Capsule { radius: 0.4, height: 1.8 })),
        (WALL, entity_type("wall", BodyKind::Fixed, block(8.0, 3.0, 1.0))),
        (
            CHEST,
            EntityType {
                verbs: [open].into(),
                ..entity_type("chest", BodyKind::Fixed, block(1.0, 1.0, 1.0))
            },
        ),
    ];
    let worlds = [(WorldId::MAIN, World::new(WorldId::MAIN, "main"))];
    Catalog { worlds: worlds.into(), types: types.into(), ..Catalog::default() }
}

/// Puts each view under the one that was made before it.
pub(crate) struct Stacked;

impl Layout for Stacked {
    fn rect(&self, id: ViewId) -> Option<Rect> {
        let min = Vec2::Y * 20.0 * id.0 as f32;
        Some(Rect { min, max: min + 20.0 })
    }

    /// They are found just left of the viewport, where they cover nothing of the world.
    fn solid_at(&self, point: Vec2) -> Option<ViewId> {
        (point.x == -1.0).then_some(ViewId((point.y / 20.0) as u32))
    }
}

pub(crate) struct Rig {
    pub(crate) presentation: Presentation,
    replica: Replica,
    tick: Tick,
    last_id: u64,
    snapshots: u16,
    zone_state: PlayerState,
}

impl Rig {
    /// The avatar stands at the origin, and the camera faces -Z.
    pub(crate) fn new(viewport: Vec2) -> Self {
        let mut rig = Self {
            presentation: Presentation::new(Config::default()),
            replica: Replica::new("ada", SessionId(7), Detail::Full),
            tick: Tick(600),
            last_id: 0,
            snapshots: 0,
            zone_state: PlayerState::default(),
        };
        let now = rig.tick.start();
        rig.replica.connected(now);
        rig.tell(ToClient::Welcome { avatar: AVATAR, catalog: Arc::new(catalog()), now });
        rig.tell(ToClient::World(WorldId::MAIN));
        rig.presentation.enter_world(false);
        rig.send(InputEvent::Resized(viewport));
        let movement = MovementState { position: STANDING, grounded: true, ..MovementState::default() };
        rig.place(movement, Control::Itself);
        assert_eq!(rig.spawn(PLAYER, STANDING), AVATAR);
        rig.frames(60);
        rig.said();
        rig
    }

    pub(crate) fn tell(&mut self, message: ToClient) {
        self.replica.receive(self.tick.start(), message);
    }

    pub(crate) fn spawn(&mut self, entity_type: TypeId, position: Vector) -> EntityId {
        self.last_id += 1;
        let entity = EntityId(self.last_id);
        self.show(entity, entity_type, position, |_| {});
        entity
    }

    pub(crate) fn show(
        &mut self,
        entity: EntityId,
        entity_type: TypeId,
        position: Vector,
        change: impl FnOnce(&mut ShownEntity),
    ) {
        let mut shown = ShownEntity {
            entity,
            entity_type,
            overrides: Vec::new(),
            motion: Motion::at_rest(self.tick, Pose::new(position, 0.0)),
            fields: Vec::new(),
            visual_state: None,
            mount: None,
        };
        change(&mut shown);
        self.tell(ToClient::Show(shown));
        self.frames(2);
    }

    /// Has the zone say where the avatar is, or what it steers.
    pub(crate) fn place(&mut self, movement: MovementState, control: Control) {
        (self.zone_state.movement, self.zone_state.control) = (movement, control);
        self.zone_state.relocations += 1;
        self.send_zone_state();
    }

    fn send_zone_state(&mut self) {
        self.snapshots += 1;
        let snapshot =
            SnapshotWriter::new(self.snapshots, self.tick, Vector::zeros(), Some(&self.zone_state));
        self.replica.receive_datagram(self.tick.start(), &snapshot.finish()).unwrap();
    }

    /// Has the zone agree with the prediction, which otherwise stops after two seconds of inputs.
    fn confirm_inputs(&mut self) {
        let packet = self.replica.poll_datagram().map(|datagram| InputPacket::decode(&datagram).unwrap());
        if let Some(packet) = packet.filter(|packet| packet.inputs.len() >= CONFIRMED_AT_ONCE) {
            self.zone_state.applied = packet.first.plus(packet.inputs.len() - 1);
            self.zone_state.movement = self.replica.steered().map_or(self.movement(), |(_, state)| state);
            self.send_zone_state();
        }
    }

    pub(crate) fn reload(&mut self, change: impl FnOnce(&mut Catalog)) {
        let mut catalog = Catalog::clone(self.replica.catalog());
        change(&mut catalog);
        self.tell(ToClient::Catalog(Arc::new(catalog)));
        self.frames(2);
    }

    /// Replaces the floor with land of these heights, from -32 to 32 m, within 32 m of the origin.
    pub(crate) fn shape_land(&mut self, sea_level: Option<f64>, height: impl Fn(f64, f64) -> f64) {
        let pixel = |x: i32, z: i32| ((height(x.into(), z.into()) + 32.0) / 64.0 * 65535.0).round() as u16;
        let pixels = Vec::from_iter(
            (-32..=32).flat_map(|z| (-32..=32).map(move |x| (x, z))).map(|(x, z)| pixel(x, z)),
        );
        let material = |name: &str| Material { name: name.into(), color: [255; 4], suits: None };
        let terrain = Terrain {
            source: HeightSource::Heightmap(Raster::new(65, 65, (64.0, 64.0), &pixels)),
            heights: (-32.0, 32.0),
            sea: sea_level.map(|level| Sea { level, color: [255; 4] }),
            materials: ["grass", "rock"].map(material).into(),
            material_map: None,
        };
        self.reload(|catalog| {
            let world = catalog.worlds.get_mut(&WorldId::MAIN).unwrap();
            (world.ground, world.terrain) = (false, Some(Arc::new(terrain)));
        });
    }

    pub(crate) fn arm(&mut self) {
        let weapon = Weapon {
            projectile: CHEST,
            speed: 50.0,
            interval: 0.1,
            rounds: None,
            loudness: 0.0,
            sound: None,
        };
        self.tell(ToClient::Armed(Some(weapon)));
        self.frames(1);
    }

    /// A frame in which no time passes.
    pub(crate) fn update(&mut self) {
        let now = self.tick.start();
        self.replica.advance(now);
        let (state, traffic) = (ConnectionState::Connected, Traffic::default());
        let elapsed = Duration::from_secs(self.tick.0) / 60;
        self.presentation.update(
            elapsed,
            Session { replica: &mut self.replica, now, state, traffic },
            &Stacked,
        );
        self.presentation.compose();
    }

    /// One for each tick.
    pub(crate) fn frames(&mut self, count: u32) {
        for _ in 0..count {
            self.tick = self.tick + 1;
            self.update();
            self.confirm_inputs();
        }
    }

    pub(crate) fn said(&mut self) -> Vec<FromClient> {
        std::iter::from_fn(|| self.replica.poll_message()).collect()
    }

    /// The direction of each shot since the last look at what was said.
    pub(crate) fn shots(&mut self) -> Vec<Vector> {
        let direction =
            |message| if let FromClient::Fire(shot) = message { Some(shot.direction) } else { None };
        self.said().into_iter().filter_map(direction).collect()
    }

    pub(crate) fn movement(&self) -> MovementState {
        self.replica.movement().unwrap()
    }

    pub(crate) fn position(&self) -> Vector {
        self.movement().position
    }

    /// In metres a second, once the input so far has taken effect.
    pub(crate) fn velocity(&mut self) -> Vector {
        self.frames(1);
        let from = self.position();
        self.frames(3);
        (self.position() - from) * 20.0
    }

    pub(crate) fn eye(&self) -> Vector {
        self.presentation.picker().eye()
    }

    /// How far the camera has turned to the right of -Z.
    pub(crate) fn turn_radians(&self) -> f32 {
        let forward = self.presentation.draw_list().camera.transform.forward();
        forward.x.atan2(-forward.z)
    }

    pub(crate) fn on_screen(&self, point: Vector) -> Vec2 {
        self.presentation.picker().project(point).unwrap()
    }

    pub(crate) fn send(&mut self, event: InputEvent) {
        self.presentation.handle(event);
    }

    pub(crate) fn key(&mut self, code: KeyCode, pressed: bool) {
        let key = code.name().trim_start_matches("Key").to_owned();
        self.send(InputEvent::Key { code, key, text: String::new(), pressed, repeat: false });
    }

    /// Presses and releases keys together, within one frame.
    pub(crate) fn press(&mut self, codes: &[KeyCode]) {
        codes.iter().for_each(|&code| self.key(code, true));
        codes.iter().for_each(|&code| self.key(code, false));
        self.frames(1);
    }

    /// All within one frame. With a single point it is a click.
    pub(crate) fn drag(&mut self, button: MouseButton, path: &[Vec2]) {
        self.send(InputEvent::CursorMoved(path[0]));
        self.send(InputEvent::MouseButton { button, pressed: true });
        path.iter().for_each(|&at| self.send(InputEvent::CursorMoved(at)));
        self.send(InputEvent::MouseButton { button, pressed: false });
        self.frames(2);
    }

    pub(crate) fn touch(&mut self, id: u32, phase: TouchPhase, at: impl Into<Vec2>) {
        self.send(InputEvent::Touch { id, phase, at: at.into() });
    }

    pub(crate) fn tap(&mut self, at: Vec2) {
        self.touch(9, TouchPhase::Started, at);
        self.touch(9, TouchPhase::Ended, at);
        self.frames(2);
    }
}

#[track_caller]
pub(crate) fn assert_near(found: Vector, expected: Vector) {
    assert!((found - expected).norm() < 0.05, "{found:?} is not {expected:?}");
}
