//! What zones, gateways and clients must know of a game: its worlds, and the dynamic and visual
//! representatives of its entity types. The rules build it and send it whole.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::asset::Asset;
use crate::body::{Facing, Locomotion, Medium, Mode, ModeId, Modes, VolumeEffect};
use crate::ids::{ContentVersion, TypeId, WorldId, ZoneId};
use crate::interface::Verb;
use crate::locale::Locales;
use crate::look::{Atmosphere, Visual};
use crate::mesh::Mesh;
use crate::mount::Seat;
pub use crate::shape::Shape;
use crate::space::{Bounds, Pose, Vector};
use crate::terrain::{Raster, Scatter, Terrain};
use crate::theme::{Theme, TitleScreen};
use crate::vehicle::{Handling, Wheel};

/// One content version, without its rules.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Catalog {
    pub version: ContentVersion,
    pub title: String,
    /// Every world that the game declares. [`Self::world`] also finds instances.
    pub worlds: BTreeMap<WorldId, World>,
    pub types: BTreeMap<TypeId, EntityType>,
    /// Every file in `assets`, by name.
    pub assets: BTreeMap<String, Asset>,
    /// The fraction of trusted clients' moves that zones check. `None` if the game trusts no client's movement.
    pub trusted_sample: Option<f64>,
    pub theme: Arc<Theme>,
    pub locales: Locales,
    /// Whether an account with no password may join.
    pub guests: bool,
    /// The name and the label of each OpenID Connect provider.
    pub providers: Vec<(String, String)>,
}

impl Catalog {
    /// A world's settings. An instance has its template's, under a name such as `board#3`.
    pub fn world(&self, id: WorldId) -> Option<Cow<'_, World>> {
        let declared = self.worlds.get(&id.declared())?;
        Some(match id.serial() {
            None => Cow::Borrowed(declared),
            Some(serial) => {
                Cow::Owned(World { id, name: format!("{}#{serial}", declared.name), ..declared.clone() })
            }
        })
    }

    /// The world that [`Self::world`] gives this name.
    pub fn world_named(&self, name: &str) -> Option<WorldId> {
        let named = |name: &str| self.worlds.values().find(|world| world.name == name).map(|world| world.id);
        named(name).or_else(|| {
            let (template, serial) = name.rsplit_once('#')?;
            Some(named(template)?.instance(serial.parse().ok()?))
        })
    }

    /// Every collider that is made from a model.
    pub fn meshes(&self) -> impl Iterator<Item = &Mesh> {
        self.types.values().filter_map(|it| it.dynamic.as_ref()).flat_map(|it| it.shape.meshes())
    }

    /// Like [`Self::meshes`], for adding or removing their triangles.
    pub fn meshes_mut(&mut self) -> impl Iterator<Item = &mut Mesh> {
        self.types.values_mut().filter_map(|it| it.dynamic.as_mut()).flat_map(|it| it.shape.meshes_mut())
    }

    /// Every heightmap and material map.
    pub fn rasters(&self) -> impl Iterator<Item = &Raster> {
        self.worlds.values().filter_map(|world| world.terrain.as_deref()).flat_map(Terrain::rasters)
    }

    /// Like [`Self::rasters`], for adding or removing their pixels.
    pub fn rasters_mut(&mut self) -> impl Iterator<Item = &mut Raster> {
        let terrains = self.worlds.values_mut().filter_map(|world| world.terrain.as_mut());
        terrains.flat_map(|terrain| Arc::make_mut(terrain).rasters_mut())
    }

    /// The catalog without its colliders' triangles and its rasters' pixels, which a client fetches as it comes near.
    pub fn for_clients(&self) -> Self {
        let mut catalog = self.clone();
        catalog.meshes_mut().for_each(|mesh| mesh.triangles = None);
        catalog.rasters_mut().flat_map(|raster| &mut raster.tiles).for_each(|tile| tile.pixels = None);
        catalog.locales = self.locales.without_lines();
        catalog
    }

    /// What a reader of this locale is shown before signing in.
    pub fn title_screen(&self, locale: Option<&str>) -> TitleScreen {
        let assets =
            self.theme.assets().filter_map(|name| Some((name.clone(), self.assets.get(name)?.clone())));
        TitleScreen {
            title: self.title.clone(),
            theme: Arc::clone(&self.theme),
            assets: assets.collect(),
            locales: self.locales.without_lines(),
            language: self.locales.language(locale),
            guests: self.guests,
            providers: self.providers.clone(),
            page_url: None,
        }
    }

    /// A zone's name as commands print it, such as `main:-1:0`.
    pub fn zone_name(&self, zone: ZoneId) -> String {
        let world = self.world(zone.world);
        format!("{}:{}:{}", world.as_ref().map_or("?", |world| &world.name), zone.x, zone.z)
    }

    /// The zone that [`Self::zone_name`] gives this name.
    pub fn zone_named(&self, name: &str) -> Option<ZoneId> {
        let mut parts = name.rsplitn(3, ':');
        let (z, x, world) = (parts.next()?.parse().ok()?, parts.next()?.parse().ok()?, parts.next()?);
        Some(ZoneId { world: self.world_named(world)?, x, z })
    }
}

/// A world's settings, from `game.toml`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct World {
    pub id: WorldId,
    pub name: String,
    /// The side of each of its zones, in metres.
    pub zone_size: f64,
    /// In metres a second squared.
    pub gravity: Vector,
    /// Whether it has an endless flat floor at y = 0. A world with terrain has none.
    pub ground: bool,
    pub terrain: Option<Arc<Terrain>>,
    /// What its file scatters over its terrain or its flat floor.
    pub scatters: Arc<[Scatter]>,
    /// The seconds that the sun takes to go round. Without this it stands still.
    pub day_length: Option<f64>,
    /// The time of day at which it begins, from 0 to 24.
    pub start_hour: f64,
    /// Where new avatars appear.
    pub spawn: Vector,
    /// How far a client sees, in metres.
    pub view_distance: f64,
    /// Whether it exists only as instances.
    pub template: bool,
    pub atmosphere: Arc<Atmosphere>,
}

impl World {
    pub fn new(id: WorldId, name: &str) -> Self {
        Self {
            id,
            name: name.to_owned(),
            zone_size: 64.0,
            gravity: Vector::new(0.0, -9.81, 0.0),
            ground: true,
            terrain: None,
            scatters: Arc::default(),
            day_length: None,
            start_hour: 9.0,
            spawn: Vector::new(0.0, 1.0, 0.0),
            view_distance: 50.0,
            template: false,
            atmosphere: Arc::default(),
        }
    }

    pub fn zone_at(&self, position: Vector) -> ZoneId {
        let cell = |coordinate: f64| (coordinate / self.zone_size).floor() as i32;
        ZoneId { world: self.id, x: cell(position.x), z: cell(position.z) }
    }

    pub fn zones_over(&self, bounds: Bounds) -> impl Iterator<Item = ZoneId> + use<> {
        let (first, last) = (self.zone_at(bounds.min), self.zone_at(bounds.max));
        (first.x..=last.x).flat_map(move |x| (first.z..=last.z).map(move |z| ZoneId { x, z, ..first }))
    }

    pub fn zone_bounds(&self, zone: ZoneId) -> Bounds {
        let (x, z) = (f64::from(zone.x) * self.zone_size, f64::from(zone.z) * self.zone_size);
        Bounds {
            min: Vector::new(x, f64::NEG_INFINITY, z),
            max: Vector::new(x + self.zone_size, f64::INFINITY, z + self.zone_size),
        }
    }
}

/// An entity type, with inheritance resolved.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct EntityType {
    pub name: String,
    pub dynamic: Option<Dynamic>,
    /// Its visual representative. Without one, nothing is drawn.
    pub visual: Option<Visual>,
    /// The events that its class handles, which are the only ones that zones report.
    pub interest: HandledEvents,
    /// Whether its class has fields that some client may see.
    pub has_visible_fields: bool,
    /// Its class's verbs, in order of name.
    pub verbs: Arc<[Verb]>,
    /// The other names that `is` answers to: the types that it extends, its class and that class's ancestors.
    pub lineage: Vec<String>,
    pub brain: Option<String>,
    /// Whether its brain runs even with nobody near.
    pub always_awake: bool,
    /// Whether a package declares it, and not the game itself.
    pub packaged: bool,
}

impl EntityType {
    /// Whether it is, or descends from, the type or class of this name.
    pub fn is(&self, name: &str) -> bool {
        self.name == name || self.lineage.iter().any(|other| other == name)
    }

    pub fn verb(&self, name: &str) -> Option<&Verb> {
        self.verbs.iter().find(|verb| verb.name == name)
    }

    /// What players read as its name, unless an entity has a label of its own.
    pub fn label(&self) -> String {
        let own = self.visual.as_ref().and_then(|visual| visual.look.label.clone());
        own.unwrap_or_else(|| self.name.replace('_', " "))
    }

    /// Whether it stays where it is put: a fixed body, a sensor, or a visual with no body.
    ///
    /// Scenery is copied to every node near it, and has an owner only while a request is applied.
    pub fn is_scenery(&self) -> bool {
        self.dynamic.as_ref().is_none_or(|dynamic| matches!(dynamic.kind, BodyKind::Fixed | BodyKind::Sensor))
    }

    pub fn drawn_shape(&self) -> Option<&Shape> {
        self.visual.as_ref()?.shape.as_ref().or(self.dynamic.as_ref().map(|dynamic| &dynamic.shape))
    }

    /// The shape that distances are measured to: the dynamic one or, failing that, the drawn one.
    pub fn shape(&self) -> Option<&Shape> {
        self.dynamic.as_ref().map(|dynamic| &dynamic.shape).or(self.drawn_shape())
    }

    /// The bounding box of an entity of this type at `pose`.
    pub fn bounds(&self, pose: &Pose) -> Bounds {
        self.shape().map_or(Bounds::point(pose.position), |shape| shape.bounds(pose))
    }
}

/// The events that a class handles.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct HandledEvents {
    /// `on_enter` or `on_leave`.
    pub sensor: bool,
    /// `on_contact`.
    pub contact: bool,
    /// `on_hit`.
    pub hit: bool,
    /// `on_arrive`.
    pub arrive: bool,
    /// `on_out_of_bounds`.
    pub out_of_bounds: bool,
    /// `on_fire`.
    pub fire: bool,
    /// `on_mode`.
    pub mode: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Dynamic {
    pub kind: BodyKind,
    pub shape: Shape,
    /// Averaged with that of the body it touches.
    pub friction: f64,
    /// Averaged with that of the body it touches.
    pub restitution: f64,
    pub layers: Layers,
    /// A multiple of the world's gravity. It is 0 for a projectile unless declared, and 1 for anything else.
    pub gravity: f64,
    /// Only a character uses these.
    pub locomotion: Locomotion,
    /// A character's modes. Where two set one key, the later wins.
    pub modes: Arc<[Mode]>,
    /// In order of name.
    pub seats: Arc<[Seat]>,
    /// A vehicle's wheels. One that moves on wheels has at least one.
    pub wheels: Arc<[Wheel]>,
    /// Only a sensor has one.
    pub effect: VolumeEffect,
}

/// How many collision layers a game may name, counting the one that bodies are on by default.
pub const MAX_LAYERS: usize = 32;

/// A body's collision layer and those that it passes through. The rules number a game's layer names, with
/// "default" as 0. The ground meets everything.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Layers {
    /// Its own layer, below [`MAX_LAYERS`].
    pub layer: u8,
    /// Bit n is set if it ignores layer n.
    pub ignores: u32,
}

impl Layers {
    /// Two bodies meet unless either ignores the other's layer.
    pub fn meets(self, other: Self) -> bool {
        self.ignores & (1 << other.layer) == 0 && other.ignores & (1 << self.layer) == 0
    }
}

impl Dynamic {
    /// A representative with the default of every other key.
    pub fn new(kind: BodyKind, shape: Shape) -> Self {
        Self {
            kind,
            shape,
            friction: 0.5,
            restitution: 0.0,
            layers: Layers::default(),
            gravity: if matches!(kind, BodyKind::Projectile { .. }) { 0.0 } else { 1.0 },
            locomotion: Locomotion::default(),
            modes: Arc::default(),
            seats: Arc::default(),
            wheels: Arc::default(),
            effect: VolumeEffect::default(),
        }
    }

    /// A mode's bit in a [`Modes`].
    pub fn mode_index(&self, name: &str) -> Option<usize> {
        self.modes.iter().position(|mode| mode.name == name)
    }

    /// Its shape in these modes.
    pub fn shape_in(&self, modes: Modes) -> &Shape {
        modes.among(&self.modes).filter_map(|mode| mode.shape.as_ref()).last().unwrap_or(&self.shape)
    }

    /// This representative with one body's own settings in place of its type's.
    pub fn with(&self, overrides: &[Setting]) -> Self {
        let mut dynamic = self.clone();
        for setting in overrides {
            match (*setting, &mut dynamic.kind) {
                (Setting::Friction(value), _) => dynamic.friction = value,
                (Setting::Restitution(value), _) => dynamic.restitution = value,
                (Setting::Mass(value), BodyKind::Mobile { mass, .. }) => *mass = value,
                (Setting::Ccd(value), BodyKind::Mobile { ccd, .. }) => *ccd = value,
                (Setting::Speed(value), BodyKind::Character { speed, .. }) => *speed = value,
                (Setting::Jump(value), BodyKind::Character { jump, .. }) => *jump = value,
                (Setting::Solid(value), BodyKind::Character { solid, .. }) => *solid = value,
                (Setting::Lifetime(value), BodyKind::Projectile { lifetime }) => *lifetime = value,
                (Setting::Mass(value), BodyKind::Vehicle(handling)) => handling.mass = value,
                (Setting::Speed(value), BodyKind::Vehicle(handling)) => handling.speed = value,
                (Setting::Acceleration(value), BodyKind::Vehicle(handling)) => handling.acceleration = value,
                (Setting::Turn(value), BodyKind::Vehicle(handling)) => handling.turn = value,
                (Setting::Gravity(value), _) => dynamic.gravity = value,
                (Setting::Step(value), _) => dynamic.locomotion.step = value,
                (Setting::Slope(value), _) => dynamic.locomotion.slope = value,
                (Setting::AirJumps(value), _) => dynamic.locomotion.air_jumps = value,
                (Setting::Swim(value), _) => dynamic.locomotion.swim = value,
                (Setting::Climb(value), _) => dynamic.locomotion.climb = value,
                (Setting::Fly(value), _) => dynamic.locomotion.fly = value,
                (Setting::Face(value), _) => dynamic.locomotion.face = value,
                (Setting::Medium(value), BodyKind::Sensor) => dynamic.effect.medium = value,
                (Setting::Push(value), BodyKind::Sensor) => dynamic.effect.push = value,
                (Setting::Allow(id, allowed), _) => {
                    let modes = Arc::make_mut(&mut dynamic.modes).iter_mut();
                    modes.filter(|mode| ModeId::of(&mode.name) == id).for_each(|mode| mode.allowed = allowed);
                }
                // A setting can outlive a reload that changes the body's kind.
                _ => {}
            }
        }
        dynamic
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum BodyKind {
    /// Scenery of any size.
    Fixed,
    /// A rigid body.
    Mobile {
        /// In kilograms.
        mass: f64,
        /// Continuous collision detection, so that it cannot pass through other moving bodies.
        ccd: bool,
    },
    /// Steered by a client.
    Character {
        /// Its walking speed, in metres a second.
        speed: f64,
        /// Its upward speed as it leaves the ground, in metres a second.
        jump: f64,
        /// Whether it blocks other characters.
        solid: bool,
    },
    /// Turned by `drive`, in degrees.
    Hinge {
        /// The unit axis, in the body's own frame.
        axis: Vector,
        /// A point on the axis, in the body's own frame.
        pivot: Vector,
    },
    /// Moved along a line by `drive`, in metres.
    Slider {
        /// The unit direction, in the body's own frame.
        axis: Vector,
    },
    /// A volume that reports what enters and leaves it.
    Sensor,
    /// Swept along its path; hits once.
    Projectile {
        /// Seconds until it is spent, if it hits nothing.
        lifetime: f64,
    },
    /// Steered by whoever is in its driver's seat.
    Vehicle(Handling),
}

/// One key of a dynamic representative, changed for one body by `set`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Setting {
    Friction(f64),
    Restitution(f64),
    Mass(f64),
    Ccd(bool),
    Speed(f64),
    Jump(f64),
    Solid(bool),
    Lifetime(f64),
    Gravity(f64),
    Step(f64),
    Slope(f64),
    AirJumps(u8),
    Swim(f64),
    Climb(f64),
    Fly(bool),
    Face(Facing),
    Acceleration(f64),
    Turn(f64),
    Medium(Option<Medium>),
    Push(Vector),
    /// Permits or forbids a mode.
    Allow(ModeId, bool),
}

impl Setting {
    /// Whether the two are for one key, so that the later replaces the earlier.
    pub fn has_key_of(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Allow(mine, _), Self::Allow(theirs, _)) => mine == theirs,
            _ => std::mem::discriminant(self) == std::mem::discriminant(other),
        }
    }
}
