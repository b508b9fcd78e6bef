//! How the avatar is getting about, the land and the sky, as plain data.

use dee_model::body::Medium;
use dee_model::catalog::Dynamic;
use dee_model::ids::EntityId;
use dee_model::input::Control;
use dee_model::space::{Bounds, Vector};
use dee_replica::Replica;
use dee_web_core::Core;
use serde::Serialize;
use tsify::{Ts, Tsify};
use wasm_bindgen::prelude::*;

/// One of the modes of the avatar, or of the mount that it steers.
#[derive(Serialize, Tsify)]
#[tsify(missing_as_null)]
pub struct Mode {
    name: String,
    /// The key that the game binds it to, such as `Shift`.
    key: Option<String>,
    /// Whether the game means one press of that key to turn it on, and the next to turn it off.
    toggle: bool,
    allowed: bool,
    on: bool,
}

#[derive(Serialize, Tsify)]
#[tsify(missing_as_null)]
pub struct Situation {
    modes: Vec<Mode>,
    swimming: bool,
    climbing: bool,
    /// The id of the vehicle or the mount that the avatar steers.
    steering: Option<u64>,
    /// From 0 to 24.
    hour: f64,
    weather: Weather,
}

/// `clouds`, `rain` and `snow` are from 0 to 1.
#[derive(Serialize, Tsify)]
pub struct Weather {
    clouds: f64,
    rain: f64,
    snow: f64,
    /// In metres a second.
    #[tsify(type = "Vector")]
    wind: [f64; 3],
}

/// The terrain at one point.
#[derive(Serialize, Tsify)]
pub struct Land {
    height: f64,
    #[tsify(type = "Vector")]
    normal: [f64; 3],
    material: String,
}

/// What the avatar's inputs move, with its settings.
pub(crate) fn moved(replica: &Replica) -> Option<(EntityId, Dynamic)> {
    let id = match replica.control() {
        Control::Itself => replica.avatar()?,
        Control::Steers(carrier) => carrier,
        Control::Carried => return None,
    };
    Some((id, replica.entity(id)?.dynamic(replica.catalog())?))
}

#[wasm_bindgen]
pub fn situation(core: &mut Core, now_ms: f64) -> Result<Ts<Situation>, JsError> {
    let (replica, now) = core.replica_at(now_ms);
    let (moved, look, world) = (moved(replica), replica.world_look(), replica.world());
    let stance = moved.as_ref().map(|(id, _)| replica.stance(*id)).unwrap_or_default();
    let modes =
        moved.iter().flat_map(|(_, dynamic)| dynamic.modes.iter().enumerate()).map(|(bit, it)| Mode {
            name: it.name.clone(),
            key: it.key.clone(),
            toggle: it.toggle,
            allowed: it.allowed,
            on: stance.modes.has(bit),
        });
    let weather = look.atmosphere.weather.or(world.and_then(|it| it.atmosphere.weather)).unwrap_or_default();
    let dee_model::sky::Weather { clouds, rain, snow, wind } = weather;
    let situation = Situation {
        modes: modes.collect(),
        swimming: stance.medium == Some(Medium::Water),
        climbing: stance.medium == Some(Medium::Ladder),
        steering: if let Control::Steers(id) = replica.control() { Some(id.0) } else { None },
        hour: look.clock.hour(replica.cluster_time(now), world.and_then(|it| it.day_length)),
        weather: Weather { clouds, rain, snow, wind: wind.into() },
    };
    Ok(situation.into_ts()?)
}

/// There is none in a world without terrain, or where its heightmap has yet to arrive.
#[wasm_bindgen]
pub fn land(core: &Core, x: f64, z: f64) -> Result<Option<Ts<Land>>, JsError> {
    let at = Vector::new(x, 0.0, z);
    let known =
        core.replica().land().filter(|it| dee_model::space::in_range(at) && it.is_known(&Bounds::point(at)));
    let Some(land) = known else { return Ok(None) };
    let (height, normal) = (land.height(x, z), land.normal(x, z));
    let index =
        land.material(x.round() as i32, z.round() as i32, height, normal.y.min(1.0).acos().to_degrees());
    let material = land.terrain().materials.get(index).map(|it| it.name.clone()).unwrap_or_default();
    Ok(Some(Land { height, normal: normal.into(), material }.into_ts()?))
}
