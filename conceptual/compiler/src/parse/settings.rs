//! Reads `game.toml`.

use std::sync::Arc;

use dee_model::catalog::World;
use dee_model::ids::WorldId;
use dee_model::limits::MAX_COORDINATE_M;
use dee_model::look::Atmosphere;
use indexmap::IndexMap;

use crate::assets::Assets;
use crate::parse::context::{MAX_LIGHT_STRENGTH, ParseContext, WHITE};
use crate::source::files::Files;
use crate::source::kinds::SETTINGS_FILE;
use crate::tree::location::KeyPath;
use crate::tree::node::ValueNode;
use crate::tree::report::Report;
use crate::tree::toml_file;

/// The world that every game has.
pub(crate) const MAIN: &str = "main";
const DEFAULT_TITLE: &str = "DEE";

/// A ghost band must fit well inside a zone, and a zone inside a physics tile.
const ZONE_SIZE_M: std::ops::RangeInclusive<f64> = 8.0..=1024.0;
const MAX_GRAVITY_M_S2: f64 = 1000.0;
const MAX_VIEW_DISTANCE_M: f64 = 2000.0;
/// A client watches the square of this many zones in each direction.
const MAX_VIEW_ZONES: f64 = 32.0;

const KEYS: &[&str] = &["title", "avatar", "packages", "guests", "trusted_movement", "defaults", "worlds"];
const WORLD_KEYS: [&str; 6] = ["zone_size", "gravity", "ground", "spawn", "view_distance", "template"];
const ATMOSPHERE_KEYS: [&str; 7] = ["sky", "horizon", "fog", "sun", "ambient", "ground_color", "music"];
const DEFAULT_FOG: [u8; 4] = [0xc8, 0xd4, 0xdc, 0xff];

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
}

/// The settings, with the default in place of any that is wrong.
pub(crate) fn read(folder: &Files, assets: &Assets, report: &Report) -> Settings {
    let root = toml_file::parse(folder, SETTINGS_FILE, report);
    root.keys(report, KEYS);
    let mut worlds = IndexMap::from([(MAIN.to_owned(), World::new(WorldId::MAIN, MAIN))]);
    for (name, node) in root.get("worlds").map(|node| node.named(report)).unwrap_or_default() {
        worlds.insert(name.to_owned(), world(name, node, ParseContext::new(assets, report)));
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
    }
}

fn world(name: &str, node: &ValueNode, context: ParseContext<'_>) -> World {
    let (default, report) = (World::new(WorldId::MAIN, name), context.report);
    node.keys(report, &[&WORLD_KEYS[..], &ATMOSPHERE_KEYS].concat());
    let template = node.get("template").filter(|template| template.boolean(report) == Some(true));
    if let Some(template) = template.filter(|_| name == MAIN) {
        report.note(&template.key_path, "\"main\" cannot be a template, since avatars start there");
    }
    let vector = |key, limit| node.get(key).and_then(|node| node.vector(report, limit));
    let zone_size = node.number_or(report, "zone_size", ZONE_SIZE_M, default.zone_size);
    let view_limit = MAX_VIEW_DISTANCE_M.min(MAX_VIEW_ZONES * zone_size);
    let view_distance = node.number_or(report, "view_distance", 1.0..=view_limit, default.view_distance);
    World {
        zone_size,
        gravity: vector("gravity", MAX_GRAVITY_M_S2).unwrap_or(default.gravity),
        ground: node.boolean_or(report, "ground", default.ground),
        spawn: vector("spawn", MAX_COORDINATE_M).unwrap_or(default.spawn),
        view_distance,
        template: template.is_some(),
        atmosphere: Arc::new(atmosphere(node, view_distance, context)),
        ..default
    }
}

fn atmosphere(world: &ValueNode, view_distance: f64, context: ParseContext<'_>) -> Atmosphere {
    let report = context.report;
    let table = |key, keys| world.get(key)?.keys(report, keys);
    let color = |node: &ValueNode, key| node.get(key)?.color(report);
    let light = |node: &ValueNode| {
        (
            color(node, "color").unwrap_or(WHITE),
            node.number_or(report, "strength", 0.0..=MAX_LIGHT_STRENGTH, 1.0),
        )
    };
    let (sun, horizon) = (table("sun", &["direction", "color", "strength"]), color(world, "horizon"));
    let fog = |fog: &ValueNode| {
        let to = fog.number_or(report, "to", 0.1..=MAX_COORDINATE_M, view_distance);
        let from = fog.number_or(report, "from", 0.0..=to, to / 2.0);
        (color(fog, "color").or(horizon).unwrap_or(DEFAULT_FOG), from, to)
    };
    Atmosphere {
        sky: color(world, "sky"),
        horizon,
        fog: table("fog", &["color", "from", "to"]).map(fog),
        sun_direction: sun.and_then(|sun| sun.get("direction")?.direction(report)),
        sun: sun.map(light),
        ambient: table("ambient", &["color", "strength"]).map(light),
        ground: color(world, "ground_color"),
        music: world.get("music").and_then(|music| context.sound(music)),
    }
}
