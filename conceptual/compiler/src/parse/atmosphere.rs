//! Reads a world's sky, light, weather and music, from `game.toml` or from `w.look:set`, and gives them back.

use dee_model::catalog::World;
use dee_model::color::Color;
use dee_model::limits::MAX_COORDINATE_M;
use dee_model::look::Atmosphere;
use dee_model::sky::Weather;
use dee_model::terrain::DRAW_DISTANCE_M;
use dee_model::value::Value;

use crate::assets::Assets;
use crate::error::InvalidValue;
use crate::options::WORLD_LOOK_KEYS;
use crate::parse::context::{MAX_LIGHT_STRENGTH, ParseContext, WHITE};
use crate::tree::node::{ValueNode, read_value};
use crate::tree::report::Report;

const DEFAULT_FOG: Color = [0xc8, 0xd4, 0xdc, 0xff];
const MAX_WIND_M_S: f64 = 100.0;

/// The keys that `w.look:set` is given, to lay over the world's look. A colour or a strength that is left out of a
/// light or of the fog is that of `world`.
pub fn parse_atmosphere(change: &Value, assets: &Assets, world: &World) -> Result<Atmosphere, InvalidValue> {
    read_value("look", change, |node, report| {
        Some(read_atmosphere(node.keys(report, WORLD_LOOK_KEYS)?, world, ParseContext::new(assets, report)))
    })
}

/// One of [`WORLD_LOOK_KEYS`] as [`parse_atmosphere`] would take it, or nil if it is not set.
pub fn atmosphere_value(atmosphere: &Atmosphere, key: &str) -> Value {
    let light = |(color, strength)| [("color", color_value(color)), ("strength", Value::Number(strength))];
    let fog = |(color, from, to)| {
        Value::record([
            ("color", color_value(color)),
            ("from", Value::Number(from)),
            ("to", Value::Number(to)),
        ])
    };
    let weather = |Weather { clouds, rain, snow, wind }| {
        let amounts = [("clouds", clouds), ("rain", rain), ("snow", snow)];
        let amounts = amounts.into_iter().map(|(key, amount)| (key, Value::Number(amount)));
        Value::record(amounts.chain([("wind", Value::Vector(wind))]))
    };
    let value = match key {
        "sky" => atmosphere.sky.map(color_value),
        "horizon" => atmosphere.horizon.map(color_value),
        "ground_color" => atmosphere.ground.map(color_value),
        "fog" => atmosphere.fog.map(fog),
        "ambient" => atmosphere.ambient.map(light).map(Value::record),
        "sun" => {
            let direction = atmosphere.sun_direction.map(|direction| ("direction", Value::Vector(direction)));
            let keys: Vec<_> = atmosphere.sun.into_iter().flat_map(light).chain(direction).collect();
            (!keys.is_empty()).then(|| Value::record(keys))
        }
        "music" => atmosphere.music.clone().filter(|name| !name.is_empty()).map(Value::Text),
        "weather" => atmosphere.weather.map(weather),
        _ => None,
    };
    value.unwrap_or_default()
}

fn color_value([red, green, blue, opacity]: Color) -> Value {
    let opacity = if opacity == u8::MAX { String::new() } else { format!("{opacity:02x}") };
    Value::Text(format!("#{red:02x}{green:02x}{blue:02x}{opacity}"))
}

/// Reads a table whose keys have been checked.
pub(crate) fn read_atmosphere(node: &ValueNode, world: &World, context: ParseContext<'_>) -> Atmosphere {
    let (report, before) = (context.report, &world.atmosphere);
    let table = |key, keys| node.get(key)?.keys(report, keys);
    let color = |node: &ValueNode, key| node.get(key)?.color(report);
    let light = |node: &ValueNode, before: Option<(Color, f64)>| {
        let (tint, strength) = before.unwrap_or((WHITE, 1.0));
        (
            color(node, "color").unwrap_or(tint),
            node.number_or(report, "strength", 0.0..=MAX_LIGHT_STRENGTH, strength),
        )
    };
    let (sun, horizon) = (table("sun", &["direction", "color", "strength"]), color(node, "horizon"));
    let fog = |fog: &ValueNode| {
        let furthest_seen = if world.terrain.is_some() { DRAW_DISTANCE_M } else { world.view_distance };
        let to = fog.number_or(report, "to", 0.1..=MAX_COORDINATE_M, furthest_seen);
        let from = fog.number_or(report, "from", 0.0..=to, to / 2.0);
        let tint = color(fog, "color").or(horizon).or(before.fog.map(|(tint, ..)| tint)).or(before.horizon);
        (tint.unwrap_or(DEFAULT_FOG), from, to)
    };
    let music = |music: &ValueNode| if music.is_false() { Some(String::new()) } else { context.sound(music) };
    Atmosphere {
        sky: color(node, "sky"),
        horizon,
        fog: table("fog", &["color", "from", "to"]).map(fog),
        sun_direction: sun.and_then(|sun| sun.get("direction")?.direction(report)),
        sun: sun.map(|sun| light(sun, before.sun)),
        ambient: table("ambient", &["color", "strength"]).map(|ambient| light(ambient, before.ambient)),
        ground: color(node, "ground_color"),
        music: node.get("music").and_then(music),
        weather: node.get("weather").and_then(|weather| read_weather(weather, report)),
    }
}

fn read_weather(node: &ValueNode, report: &Report) -> Option<Weather> {
    node.keys(report, &["clouds", "rain", "snow", "wind"])?;
    let [clouds, rain, snow] =
        ["clouds", "rain", "snow"].map(|key| node.number_or(report, key, 0.0..=1.0, 0.0));
    let wind = node.get("wind").and_then(|wind| wind.vector(report, MAX_WIND_M_S)).unwrap_or_default();
    Some(Weather { clouds, rain, snow, wind })
}
