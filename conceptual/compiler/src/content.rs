//! A game's content once it has been checked, with inheritance resolved.

use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

use dee_cluster_protocol::record::Join;
use dee_model::brains::BrainFiles;
use dee_model::catalog::{Catalog, EntityType, World};
use dee_model::ids::{ContentVersion, TypeId, WorldId};
use dee_model::locale::Locales;
use dee_model::service::{Service, SignInProvider};
use dee_model::space::Vector;
use dee_model::theme::Theme;
use dee_model::value::Value;
use dee_script::{Diagnostic, Sandbox, did_you_mean};
use indexmap::{IndexMap, IndexSet};
use mlua::Function;
use serde::{Deserialize, Serialize};

use crate::assets::Assets;
use crate::error::InvalidValue;
use crate::parse::fields::Field;
use crate::parse::screens::ScreenDeclaration;
use crate::parse::settings::TrustedMovement;
use crate::parse::verbs::Verb;
use crate::tree::location::SourceLocation;
use crate::tree::report::SoftError;

/// The engine's own names on an entity, which no class may give to a field or a method.
pub const ENGINE_NAMES: &[&str] = &[
    "id", "name", "type", "body", "world", "look", "holder", "is", "exists", "destroy", "after", "every",
    "cancel", "tell", "ask", "show", "put_in", "contents", "drop", "drift",
];

/// One version of a game, loaded into a sandbox of its own.
pub struct Content {
    /// The state that its functions live in.
    pub sandbox: Sandbox,
    pub title: String,
    /// The entity type made for each new account.
    pub avatar: Option<String>,
    /// Whether an account with no password may join.
    pub guests: bool,
    /// When a client's own moves are taken, if ever.
    pub trusted_movement: Option<TrustedMovement>,
    pub theme: Arc<Theme>,
    pub locales: Locales,
    pub services: BTreeMap<String, Service>,
    /// The OpenID Connect providers.
    pub sign_in: BTreeMap<String, SignInProvider>,
    pub assets: Assets,
    /// What is wrong with the assets that it only draws or plays, which does not stop it from running.
    pub broken_assets: Vec<Diagnostic>,
    /// The mistakes that only a world which already runs these files may keep.
    pub(crate) soft_errors: Vec<SoftError>,
    /// What a brain node or a bot needs to run its brains.
    pub brains: BrainFiles,
    pub brain_names: IndexSet<String>,
    /// Every world, "main" first. Their ids are given by [`Self::catalog`].
    pub worlds: IndexMap<String, World>,
    /// Every class, each after its parent.
    pub classes: IndexMap<String, Rc<Class>>,
    /// Every entity type, each after its parent.
    pub types: IndexMap<String, Rc<Type>>,
    pub screens: IndexMap<String, Rc<ScreenDeclaration>>,
    /// What `game.toml` puts in place of classes' defaults, by `Class.field`.
    pub defaults: BTreeMap<String, Value>,
    pub placements: Placements,
    /// The game's tests, if they were loaded.
    pub tests: Vec<Test>,
}

impl Content {
    /// Fails, with a suggestion, if there is no screen of this name.
    pub fn screen(&self, name: &str) -> Result<&Rc<ScreenDeclaration>, InvalidValue> {
        self.screens.get(name).ok_or_else(|| {
            let hint = did_you_mean(name, self.screens.keys().map(String::as_str));
            InvalidValue::new(format!("there is no screen {name:?}{hint}"))
        })
    }

    /// Fails, with a suggestion, if there is no service of this name.
    pub fn service(&self, name: &str) -> Result<&Service, InvalidValue> {
        self.services.get(name).ok_or_else(|| {
            let hint = did_you_mean(name, self.services.keys().map(String::as_str));
            InvalidValue::new(format!("there is no service {name:?} in game.toml{hint}"))
        })
    }

    /// The mistakes that it can run with, in the files that `is_wanted` picks by path.
    pub fn soft_errors(&self, is_wanted: impl Fn(&str) -> bool) -> Vec<Diagnostic> {
        let wanted = |error: &&SoftError| {
            is_wanted(&error.diagnostic.file) || error.other_files.iter().any(|file| is_wanted(file))
        };
        self.soft_errors.iter().filter(wanted).map(|error| error.diagnostic.clone()).collect()
    }

    /// What zones, gateways and clients must know, with names numbered as the store numbers them.
    pub fn catalog(
        &self,
        version: ContentVersion,
        mut type_id: impl FnMut(&str) -> TypeId,
        mut world_id: impl FnMut(&str) -> WorldId,
    ) -> Catalog {
        let worlds = self.worlds.values().map(|world| World { id: world_id(&world.name), ..world.clone() });
        let types = self.types.values();
        Catalog {
            version,
            title: self.title.clone(),
            worlds: worlds.map(|world| (world.id, world)).collect(),
            types: types.map(|declared| (type_id(&declared.name), declared.entity_type.clone())).collect(),
            assets: self.assets.manifest(),
            trusted_sample: self.trusted_movement.map(|trusted| trusted.sample),
            theme: Arc::clone(&self.theme),
            locales: self.locales.clone(),
            guests: self.guests,
            providers: self.sign_in.iter().map(|(name, it)| (name.clone(), it.label.clone())).collect(),
        }
    }
}

/// A conceptual representative.
#[derive(Debug)]
pub struct Class {
    pub name: String,
    /// Its `dee.class`.
    pub origin: SourceLocation,
    /// Its own name, then its parent's lineage, then its mixins'.
    pub lineage: Vec<String>,
    pub parent: Option<String>,
    /// The classes that it mixes in itself.
    pub mixins: Vec<String>,
    /// False if an error has cost it a field or a base class. Names that it seems to lack are then not reported.
    pub(crate) whole: bool,
    /// Its handlers as they were written, without its mixins'.
    pub(crate) own_handlers: BTreeMap<String, Function>,
    /// Its fields, its ancestors' first.
    pub fields: IndexMap<String, Field>,
    /// Its methods, inherited ones too.
    pub methods: IndexMap<String, Function>,
    /// Its former methods and its ancestors', each with the method that it now is, if any.
    pub renamed: BTreeMap<String, Option<String>>,
    /// Its verbs, inherited ones too.
    pub verbs: BTreeMap<String, Verb>,
    /// The version of its saved fields, from 1. It is not inherited.
    pub version: u32,
    /// For each version, the function that reaches it from the one before. They are not inherited.
    pub migrations: BTreeMap<u32, Function>,
}

impl Class {
    pub fn no_such_field(&self, name: &str) -> String {
        let suggestion = did_you_mean(name, self.fields.keys().map(String::as_str));
        format!("{} has no field {name:?}{suggestion}", self.name)
    }
}

/// An entity type: up to three representatives.
#[derive(Debug)]
pub struct Type {
    pub name: String,
    /// Its `dee.entity`.
    pub origin: SourceLocation,
    /// Its own name, then its ancestors', nearest first.
    pub lineage: Vec<String>,
    /// Its conceptual representative.
    pub class: Option<Rc<Class>>,
    /// The default of each of the class's fields, in their order, with the type's own applied.
    pub defaults: Vec<Value>,
    /// Its dynamic and visual representatives.
    pub entity_type: EntityType,
}

impl Type {
    /// Whether this is, or descends from, the type or class of that name.
    pub fn is(&self, type_or_class: &str) -> bool {
        let classes = self.class.iter().flat_map(|class| &class.lineage);
        self.lineage.iter().chain(classes).any(|name| name == type_or_class)
    }

    /// Whether its entities have a position in a world.
    pub fn has_body(&self) -> bool {
        self.entity_type.dynamic.is_some() || self.entity_type.visual.is_some()
    }
}

/// Each world's placements, in the order written. Versions share those of a large world that has not changed.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Placements(IndexMap<String, Rc<[Placement]>>);

impl Placements {
    pub fn iter(&self) -> impl Iterator<Item = &Placement> {
        self.0.values().flat_map(|placements| placements.iter())
    }

    pub fn of(&self, world: &str) -> Rc<[Placement]> {
        self.0.get(world).cloned().unwrap_or_default()
    }

    pub(crate) fn insert(&mut self, world: String, placements: Rc<[Placement]>) {
        self.0.insert(world, placements);
    }
}

/// One `dee.place`. It is stored, so a new field goes last, with `#[serde(default)]`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Placement {
    /// The entity's name, which no other placement in its world has.
    pub name: String,
    /// Its line.
    pub origin: SourceLocation,
    pub world: String,
    pub entity_type: String,
    /// Its position, if its type has a body.
    pub at: Option<Vector>,
    pub yaw_radians: f64,
    /// Checked values to write to its fields.
    pub fields: BTreeMap<String, Value>,
    /// Its joints, each with the name of the placement that stands for `Join::other`.
    pub joints: Vec<(String, Join)>,
    #[serde(default)]
    pub pitch_radians: f64,
    #[serde(default)]
    pub roll_radians: f64,
    /// Whether it rests on the terrain or the ground. The y of `at` is then 0, and means nothing.
    #[serde(default)]
    pub on_ground: bool,
}

/// One `dee.test`.
#[derive(Clone, Debug)]
pub struct Test {
    pub name: String,
    pub file: String,
    pub line: u32,
    pub function: Function,
}
