//! Reads `game.toml`.

use std::collections::BTreeMap;
use std::sync::Arc;

use dee_geometry::terrain::Land;
use dee_model::catalog::World;
use dee_model::ids::WorldId;
use dee_model::limits::MAX_COORDINATE_M;
use dee_model::locale;
use dee_model::look::Atmosphere;
use dee_model::service::{Service, SignInProvider};
use dee_model::sky::HOURS_IN_A_DAY;
use dee_model::space::Vector;
use dee_model::terrain::MAX_RASTER_SIDE;
use dee_model::theme::Theme;
use indexmap::IndexMap;

use crate::assets::Assets;
use crate::options::WORLD_LOOK_KEYS;
use crate::parse::atmosphere::read_atmosphere;
use crate::parse::context::ParseContext;
use crate::parse::services::{read_providers, read_services};
use crate::parse::terrain::read_terrain;
use crate::parse::theme::read_theme;
use crate::source::files::Files;
use crate::source::kinds::SETTINGS_FILE;
use crate::tree::location::KeyPath;
use crate::tree::node::ValueNode;
use crate::tree::report::Report;
use crate::tree::toml_file;

/// The world that every game has.
pub(crate) const MAIN: &str = "main";
const DEFAULT_TITLE: &str = "DEE";
const DEFAULT_LOCALE: &str = "en";

/// A ghost band must fit well inside a zone, and a zone inside a physics tile.
const ZONE_SIZE_M: std::ops::RangeInclusive<f64> = 8.0..=1024.0;
const MAX_GRAVITY_M_S2: f64 = 1000.0;
const MAX_VIEW_DISTANCE_M: f64 = 2000.0;
/// A client watches the square of this many zones in each direction.
const MAX_VIEW_ZONES: f64 = 32.0;
const DAY_LENGTH_S: std::ops::RangeInclusive<f64> = 1.0..=1e9;
/// How far a spawn point that is on the ground is above it, since it is where an avatar's centre goes.
const SPAWN_HEIGHT_M: f64 = 1.0;
/// Every world's heightmap and material map go to each node in one message.
const MAX_GAME_PIXELS: u64 = 3 * (MAX_RASTER_SIDE as u64).pow(2);

const KEYS: &[&str] = &[
    "title",
    "avatar",
    "packages",
    "guests",
    "trusted_movement",
    "defaults",
    "worlds",
    "locale",
    "theme",
    "services",
    "sign_in",
];
const WORLD_KEYS: [&str; 9] = [
    "zone_size",
    "gravity",
    "ground",
    "terrain",
    "spawn",
    "view_distance",
    "template",
    "day_length",
    "start_hour",
];

/// A game's choice to take trusted clients' own moves.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TrustedMovement {
    /// The least trust that a client must have.
    pub min_trust: f64,
    /// The share of its moves that are checked anyway.
    pub sample: f64,
}

pub(crate) struct Settings {
    pub(crate) title: String,
    pub(crate) avatar: Option<(String, KeyPath)>,
    pub(crate) guests: bool,
    pub(crate) trusted_movement: Option<TrustedMovement>,
    /// They can be checked only once the classes are linked.
    pub(crate) defaults: Option<ValueNode>,
    pub(crate) worlds: IndexMap<String, World>,
    /// The locale that the game is written in.
    pub(crate) locale: String,
    pub(crate) theme: Theme,
    pub(crate) services: BTreeMap<String, Service>,
    pub(crate) sign_in: BTreeMap<String, SignInProvider>,
}

/// The settings, with the default in place of any that is wrong.
pub(crate) async fn read(folder: &Files, assets: &Assets, report: &Report) -> Settings {
    let root = toml_file::parse(folder, SETTINGS_FILE, report);
    root.keys(report, KEYS);
    let mut worlds = IndexMap::from([(MAIN.to_owned(), World::new(WorldId::MAIN, MAIN))]);
    let mut pixels = 0;
    for (name, node) in root.get("worlds").map(|node| node.named(report)).unwrap_or_default() {
        let world = world(name, node, ParseContext::new(assets, report)).await;
        let rasters = world.terrain.iter().flat_map(|terrain| terrain.rasters());
        pixels += rasters.map(|raster| u64::from(raster.columns) * u64::from(raster.rows)).sum::<u64>();
        worlds.insert(name.to_owned(), world);
        if pixels > MAX_GAME_PIXELS {
            let limit = format!("at most {MAX_GAME_PIXELS} pixels in all; scale some down");
            let message =
                format!("{}: a game's heightmaps and material maps may have {limit}", node.key_path);
            report.note(&node.key_path, message);
            break;
        }
    }
    let trusted = root.get("trusted_movement").and_then(|node| node.keys(report, &["min_trust", "sample"]));
    Settings {
        title: root.get("title").and_then(|node| node.text(report)).unwrap_or(DEFAULT_TITLE).to_owned(),
        avatar: root
            .get("avatar")
            .and_then(|node| Some((node.text(report)?.to_owned(), node.key_path.clone()))),
        guests: root.boolean_or(report, "guests", true),
        trusted_movement: trusted.map(|node| TrustedMovement {
            min_trust: node.number_or(report, "min_trust", 0.0..=1.0, 0.9),
            sample: node.number_or(report, "sample", 0.0..=1.0, 0.1),
        }),
        defaults: root.get("defaults").cloned(),
        worlds,
        locale: root
            .get("locale")
            .and_then(|node| read_locale(node, report))
            .unwrap_or_else(|| DEFAULT_LOCALE.into()),
        theme: root
            .get("theme")
            .and_then(|node| read_theme(node, ParseContext::new(assets, report)))
            .unwrap_or_default(),
        services: read_services(&root, report),
        sign_in: read_providers(&root, report),
    }
}

fn read_locale(node: &ValueNode, report: &Report) -> Option<String> {
    locale::normalise(node.text(report)?)
        .or_else(|| node.wrong(report, "a language tag such as \"en\" or \"pt-BR\""))
}

async fn world(name: &str, node: &ValueNode, context: ParseContext<'_>) -> World {
    let (default, report) = (World::new(WorldId::MAIN, name), context.report);
    node.keys(report, &[&WORLD_KEYS[..], WORLD_LOOK_KEYS].concat());
    let template = node.get("template").filter(|template| template.boolean(report) == Some(true));
    if let Some(template) = template.filter(|_| name == MAIN) {
        report.note(&template.key_path, "\"main\" cannot be a template, since avatars start there");
    }
    let vector = |key, limit| node.get(key).and_then(|node| node.vector(report, limit));
    let zone_size = node.number_or(report, "zone_size", ZONE_SIZE_M, default.zone_size);
    let view_limit = MAX_VIEW_DISTANCE_M.min(MAX_VIEW_ZONES * zone_size);
    let view_distance = node.number_or(report, "view_distance", 1.0..=view_limit, default.view_distance);
    let terrain = match node.given("terrain") {
        Some(terrain) => read_terrain(terrain, context).await.map(Arc::new),
        None => None,
    };
    let world = World {
        zone_size,
        gravity: vector("gravity", MAX_GRAVITY_M_S2).unwrap_or(default.gravity),
        ground: node.boolean_or(report, "ground", default.ground) && terrain.is_none(),
        terrain,
        day_length: node.given("day_length").and_then(|length| length.number(report, DAY_LENGTH_S)),
        start_hour: node.number_or(report, "start_hour", 0.0..=HOURS_IN_A_DAY, default.start_hour),
        view_distance,
        template: template.is_some(),
        ..default
    };
    World {
        spawn: node
            .get("spawn")
            .and_then(|it| spawn(it, &world, report))
            .unwrap_or_else(|| default_spawn(&world)),
        atmosphere: Arc::new(Atmosphere::default().with(&read_atmosphere(node, &world, context))),
        ..world
    }
}

/// A vector, or `{ at, on_ground }`.
fn spawn(node: &ValueNode, world: &World, report: &Report) -> Option<Vector> {
    if node.get("at").or(node.get("on_ground")).is_none() {
        return node.vector(report, MAX_COORDINATE_M);
    }
    node.keys(report, &["at", "on_ground"]);
    let mut at = node.required(report, "at")?.vector(report, MAX_COORDINATE_M)?;
    if node.boolean_or(report, "on_ground", false) {
        at.y = Land::of(world).map_or(0.0, |land| land.base_height(at.x, at.z)) + SPAWN_HEIGHT_M;
    }
    Some(at)
}

/// On the land at the origin, or afloat if the sea covers it.
fn default_spawn(world: &World) -> Vector {
    let Some(land) = Land::of(world) else { return world.spawn };
    let surface = land.base_height(0.0, 0.0).max(land.sea_level().unwrap_or(f64::MIN));
    Vector::new(0.0, surface + SPAWN_HEIGHT_M, 0.0)
}
