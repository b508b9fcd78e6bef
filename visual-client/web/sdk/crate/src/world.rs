//! The game, the world and the avatar as plain data.

use dee_model::camera::CameraSettings;
use dee_model::locale::Locales;
use dee_web_core::Core;
use serde::Serialize;
use tsify::{Ts, Tsify};
use wasm_bindgen::prelude::*;

/// The world that the avatar is in.
#[derive(Serialize, Tsify)]
#[serde(rename_all = "camelCase")]
#[tsify(missing_as_null)]
pub struct World {
    /// The game's title.
    game: String,
    name: String,
    /// How far a player sees, in metres.
    view_distance: f64,
    /// The height of its sea, if it has one.
    sea_level: Option<f64>,
}

#[wasm_bindgen]
pub fn world(core: &Core) -> Result<Option<Ts<World>>, JsError> {
    let Some(world) = core.replica().world() else { return Ok(None) };
    let game = core.replica().catalog().title.clone();
    let sea_level = world.terrain.as_ref().and_then(|terrain| terrain.sea).map(|sea| sea.level);
    Ok(Some(
        World { game, name: world.name.clone(), view_distance: world.view_distance, sea_level }.into_ts()?,
    ))
}

#[wasm_bindgen]
pub fn avatar(core: &Core) -> Option<f64> {
    core.replica().avatar().map(|id| id.0 as f64)
}

/// Whether the avatar is in view, and its zone has said where it is.
#[wasm_bindgen(js_name = hasArrived)]
pub fn has_arrived(core: &Core) -> bool {
    let replica = core.replica();
    replica.movement().is_some() && replica.avatar().is_some_and(|id| replica.entity(id).is_some())
}

/// Requests an asset, and returns its hash in hexadecimal if the game has one of that name.
#[wasm_bindgen(js_name = requestAsset)]
pub fn request_asset(core: &mut Core, name: &str, distance_m: f64) -> Option<String> {
    let asset = core.replica().catalog().assets.get(name)?.clone();
    core.request_asset(&asset, distance_m);
    Some(asset.hash.to_string())
}

/// What the game asks of the player's camera. What is null is the client's to choose.
#[derive(Serialize, Tsify)]
#[tsify(missing_as_null)]
pub struct Camera {
    #[tsify(type = r#""orbit" | "first" | "chase" | "top" | "side""#)]
    mode: &'static str,
    /// From the avatar, in metres.
    distance: Option<f64>,
    /// The vertical field of view, in degrees.
    fov: Option<f64>,
    /// Whether the player is to be kept from zooming and turning it.
    locked: bool,
}

#[wasm_bindgen]
pub fn camera(core: &Core) -> Result<Ts<Camera>, JsError> {
    let CameraSettings { mode, distance, fov, locked } = core.replica().camera();
    Ok(Camera { mode: mode.unwrap_or_default().name(), distance, fov, locked: locked == Some(true) }
        .into_ts()?)
}

#[wasm_bindgen]
pub fn locale(core: &Core) -> String {
    let (reading, source) =
        (&core.replica().personal().language.locale, &core.replica().catalog().locales.source);
    if reading.is_empty() { source } else { reading }.clone()
}

/// The one that the game is written in comes first.
#[wasm_bindgen]
pub fn locales(core: &Core) -> Vec<String> {
    let Locales { source, catalogues } = &core.replica().catalog().locales;
    [source].into_iter().chain(catalogues.keys().filter(|it| *it != source)).cloned().collect()
}

#[wasm_bindgen]
pub fn translate(core: &Core, text: &str) -> String {
    core.replica().personal().language.translate(text).into()
}
