//! A replica with a hand-worked gateway, and the scene that shows it.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use dee_client_protocol::message::{ShownEntity, ToClient};
use dee_model::asset::{Asset, Hash};
use dee_model::catalog::{BodyKind, Catalog, Dynamic, EntityType, Shape, World};
use dee_model::ids::{EntityId, SessionId, TypeId, WorldId};
use dee_model::look::{Atmosphere, Look, Visual, VisualState};
use dee_model::motion::Motion;
use dee_model::space::{Pose, Vector};
use dee_model::time::{Tick, Time};
use dee_model::value::Value;
use dee_presentation::assets::AssetLibrary;
use dee_presentation::audio::{Audio, Volumes};
use dee_presentation::draw_list::{Camera, DrawList, Instance};
use dee_presentation::frame::Frame;
use dee_presentation::highlight::Highlight;
use dee_presentation::quality::Quality;
use dee_presentation::scene::{Scene, SceneInput};
use dee_presentation::transform::Transform;
use dee_replica::{ConnectionState, Detail, Replica};
use glam::Vec3;

use crate::renderer::Renderer;

/// It has no visual representative. The camera is at it, and looks along -z.
pub(crate) const AVATAR: EntityId = EntityId(1);
pub(crate) const THING: EntityId = EntityId(2);
pub(crate) const PLAYER: TypeId = TypeId(1);
/// The type that each test defines for itself.
pub(crate) const SUBJECT: TypeId = TypeId(2);
pub(crate) const AHEAD: Vector = Vector::new(0.0, 0.0, -5.0);
pub(crate) const RED: [u8; 4] = [200, 0, 0, 255];
pub(crate) const BLUE: [u8; 4] = [0, 0, 200, 255];
pub(crate) const CHARACTER: BodyKind = BodyKind::Character { speed: 4.0, jump: 5.0, solid: false };

/// A type whose body is a cube of one metre.
pub(crate) fn cube(kind: BodyKind, visual: Visual) -> EntityType {
    let dynamic = Dynamic::new(kind, Shape::Box { size: Vector::repeat(1.0) });
    EntityType { dynamic: Some(dynamic), visual: Some(visual), ..EntityType::default() }
}

pub(crate) fn colored(color: [u8; 4]) -> Look {
    Look { color: Some(color), ..Look::default() }
}

pub(crate) fn looking(look: Look) -> Visual {
    Visual { look, ..Visual::default() }
}

pub(crate) struct Rig {
    pub(crate) replica: Replica,
    pub(crate) frame: Frame,
    pub(crate) scene: Scene,
    pub(crate) audio: Audio,
    pub(crate) renderer: Renderer,
    pub(crate) highlight: Highlight,
    pub(crate) quality: Quality,
    pub(crate) volumes: Volumes,
    pub(crate) hides_avatar: bool,
    /// Whether files that are asked for arrive.
    pub(crate) serves_files: bool,
    assets: AssetLibrary,
    catalog: Catalog,
    files: BTreeMap<Hash, Bytes>,
    tick: Tick,
}

impl Rig {
    pub(crate) fn new(subject: EntityType) -> Self {
        let player = EntityType { visual: None, ..cube(CHARACTER, Visual::default()) };
        let worlds = [(WorldId::MAIN, World::new(WorldId::MAIN, "main"))].into();
        let catalog =
            Catalog { worlds, types: [(PLAYER, player), (SUBJECT, subject)].into(), ..Catalog::default() };
        let mut rig = Self {
            replica: Replica::new("ada", SessionId(7), Detail::Full),
            frame: Frame::default(),
            scene: Scene::default(),
            audio: Audio::default(),
            renderer: Renderer::default(),
            highlight: Highlight::default(),
            quality: Quality::High,
            volumes: Volumes { master: 1.0, music: 1.0 },
            hides_avatar: false,
            serves_files: true,
            assets: AssetLibrary::default(),
            catalog,
            files: BTreeMap::new(),
            tick: Tick(60_000),
        };
        rig.replica.connected(rig.now());
        rig.tell(ToClient::Welcome { avatar: AVATAR, catalog: rig.catalog.clone().into(), now: rig.now() });
        rig.tell(ToClient::World(WorldId::MAIN));
        rig.show_as(AVATAR, PLAYER, Vector::zeros(), Vector::zeros());
        rig
    }

    /// On the client's clock, which is also the cluster's.
    fn now(&self) -> Time {
        self.tick.start()
    }

    pub(crate) fn tell(&mut self, message: ToClient) {
        self.replica.receive(self.now(), message);
    }

    pub(crate) fn edit_catalog(&mut self, edit: impl FnOnce(&mut Catalog)) {
        edit(&mut self.catalog);
        self.tell(ToClient::Catalog(self.catalog.clone().into()));
    }

    pub(crate) fn edit_atmosphere(&mut self, edit: impl FnOnce(&mut Atmosphere)) {
        self.edit_catalog(|catalog| {
            edit(Arc::make_mut(&mut catalog.worlds.get_mut(&WorldId::MAIN).unwrap().atmosphere))
        });
    }

    /// Adds or replaces an asset, which needs every other whose name ends in `.bin`.
    pub(crate) fn save(&mut self, name: &str, bytes: impl Into<Bytes>) {
        let bytes = bytes.into();
        let needs = self.catalog.assets.keys().filter(|other| other.ends_with(".bin")).cloned().collect();
        let asset = Asset { hash: Hash::of(&bytes), bytes: bytes.len() as u32, needs };
        self.files.insert(asset.hash, bytes);
        self.edit_catalog(|catalog| drop(catalog.assets.insert(name.into(), asset)));
    }

    pub(crate) fn show(&mut self, entity: EntityId, position: Vector) {
        self.show_as(entity, SUBJECT, position, Vector::zeros());
    }

    pub(crate) fn show_as(
        &mut self,
        entity: EntityId,
        entity_type: TypeId,
        position: Vector,
        velocity: Vector,
    ) {
        self.tell(ToClient::Show(self.shown(entity, entity_type, position, velocity)));
    }

    pub(crate) fn shown(
        &self,
        entity: EntityId,
        entity_type: TypeId,
        position: Vector,
        velocity: Vector,
    ) -> ShownEntity {
        let (pose, resting) = (Pose::new(position, 0.0), velocity == Vector::zeros());
        let motion = Motion { tick: self.tick, pose, velocity, resting, ..Motion::default() };
        let (overrides, fields) = (Vec::new(), Vec::new());
        ShownEntity { entity, entity_type, overrides, motion, fields, visual_state: None, mount: None }
    }

    pub(crate) fn set_field(&mut self, entity: EntityId, name: &str, value: Value) {
        self.tell(ToClient::Fields { entity, whole: false, fields: vec![(name.into(), value)] });
    }

    pub(crate) fn set_visual_state(&mut self, entity: EntityId, visual_state: VisualState) {
        self.tell(ToClient::VisualState(entity, Arc::new(visual_state)));
    }

    /// Draws one frame, a tick after the last.
    pub(crate) fn step(&mut self) {
        self.tick = self.tick + 1;
        let now = self.now();
        self.frame.begin(Duration::from_micros(now.0));
        self.frame.read(&mut self.replica, now, ConnectionState::default());
        self.scene.read(&self.replica, now, &self.frame);
        self.compose();
    }

    /// Draws a frame for each tick in this long.
    pub(crate) fn pass(&mut self, seconds: f64) {
        (0..(seconds * 60.0).round() as u32).for_each(|_| self.step());
    }

    /// Draws a frame in no world.
    pub(crate) fn leave(&mut self) {
        self.frame.forget();
        self.assets.clear();
        self.compose();
    }

    fn compose(&mut self) {
        let eye = self.frame.avatar.map_or(Vec3::ZERO, |avatar| self.frame.local(avatar.pose.position));
        let camera = Camera { transform: Transform::from_translation(eye), ..Camera::default() };
        let Self { hides_avatar, quality, .. } = *self;
        let input = SceneInput { camera, hides_avatar, highlight: &self.highlight, quality };
        self.scene.update(&mut self.frame, &input, &mut self.assets, &mut self.audio);
        self.audio.mix(&self.frame, self.volumes, &mut self.assets);
        self.renderer.draw(self.assets.take_changes(), self.scene.draw_list());
        for wanted in self.assets.take_wanted().into_iter().filter(|_| self.serves_files) {
            self.assets.file_arrived(wanted.hash, Ok(self.files[&wanted.hash].clone()));
        }
        while let Some(job) = self.assets.poll_job() {
            self.assets.job_finished(job.run());
        }
    }

    pub(crate) fn list(&self) -> &DrawList {
        self.scene.draw_list()
    }

    /// The opaque meshes of entities, which are the only instances that cast shadows.
    pub(crate) fn meshes(&self) -> Vec<&Instance> {
        self.renderer.instances.values().filter(|instance| instance.casts_shadow).collect()
    }

    /// The only such mesh.
    #[track_caller]
    pub(crate) fn mesh(&self) -> &Instance {
        let meshes = self.meshes();
        assert_eq!(meshes.len(), 1);
        meshes[0]
    }

    /// How many instances were added, updated or removed in the last frame.
    pub(crate) fn changes(&self) -> usize {
        self.list().instances.changes().count()
    }
}

pub(crate) fn place(instance: &Instance) -> Vec3 {
    instance.transform.translation.into()
}

#[track_caller]
pub(crate) fn assert_near(actual: Vec3, expected: [f32; 3]) {
    assert!(actual.distance(expected.into()) < 0.02, "{actual} is not {expected:?}");
}
