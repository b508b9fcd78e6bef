//! Describes where the player sits, how they move, the lie of the land and the sky.

use dee_brain::{HeadlessPlayer, LieOfLand, Ride, Situation};
use dee_model::body::Medium;
use dee_model::sky::Weather;
use dee_model::space::{Vector, yawed};

use crate::narrator::{compass_point, say};

/// In degrees. Land is called level below the first.
const SLOPES: [(f64, &str); 3] = [(3.0, "rises gently"), (12.0, "rises"), (30.0, "rises steeply")];
/// Weather that is fainter than this goes unremarked.
const FAINT: f64 = 0.05;
const HEAVY: f64 = 0.6;
const BREEZE_M_PER_S: f64 = 3.0;

/// It says nothing of a walker on a flat floor under a fixed sky.
pub(crate) fn describe(player: &HeadlessPlayer) {
    let Situation { modes, medium, ride, land, hour, weather } =
        player.with(|it, now| Situation::of(it, now));
    if let Some(ride) = &ride {
        say(format!("{} It faces {}.", seat(player, ride), facing(ride)));
    }
    medium.into_iter().for_each(|medium| say(within(medium)));
    let on = Vec::from_iter(modes.iter().filter(|it| it.is_on).map(|it| it.name.replace('_', " ")));
    if !on.is_empty() {
        say(format!("You are set to {}.", on.join(" and ")));
    }
    land.iter().for_each(|land| say(lie_of(land)));
    let time = hour.map(|hour| format!("It is {:02}:{:02}.", hour as u32, (hour.fract() * 60.0) as u32));
    let sky = Vec::from_iter(time.into_iter().chain(weather.map(sky)));
    if !sky.is_empty() {
        say(sky.join(" "));
    }
}

pub(crate) fn facing(ride: &Ride) -> &'static str {
    compass_point(yawed(ride.yaw) * -Vector::z())
}

pub(crate) fn seat(player: &HeadlessPlayer, ride: &Ride) -> String {
    let carrier = player.sight(ride.carrier).map_or("something".to_owned(), |seen| seen.label);
    let steering = if ride.steers { ", and steer it" } else { "" };
    match &ride.seat {
        Some(seat) => format!("You are on {carrier}, in the {} seat{steering}.", seat.replace('_', " ")),
        None => format!("You are carried by {carrier}."),
    }
}

pub(crate) fn within(medium: Medium) -> &'static str {
    match medium {
        Medium::Water => "You are swimming.",
        Medium::Ladder => "You are climbing.",
    }
}

fn lie_of(land: &LieOfLand) -> String {
    let (material, above_m) = (land.material.replace('_', " "), land.height - land.sea_level.unwrap_or(0.0));
    let is_at_sea = land.sea_level.is_some() && above_m < 0.0;
    let slope = SLOPES.iter().rfind(|(least, _)| land.slope_degrees >= *least);
    let slope =
        slope.map_or("is level".to_owned(), |(_, it)| format!("{it} to the {}", compass_point(land.uphill)));
    let ground = match land.sea_level {
        _ if is_at_sea => format!("The sea is {:.0} m deep here, over {material}.", -above_m),
        Some(_) => format!("The ground is {material}, {above_m:.0} m above the sea, and {slope}."),
        None => format!("The ground is {material}, {above_m:.0} m up, and {slope}."),
    };
    let across = if is_at_sea { "Land" } else { "The sea" };
    let shore =
        land.to_shore.map(|way| format!(" {across} is within {:.0} m {}.", way.norm(), compass_point(way)));
    ground + &shore.unwrap_or_default()
}

fn sky(Weather { clouds, rain, snow, wind }: Weather) -> String {
    let cover = [(0.75, "overcast"), (0.3, "cloudy")].into_iter().find(|(least, _)| clouds >= *least);
    let falling = [(rain, "rain"), (snow, "snow")].into_iter().filter(|(amount, _)| *amount >= FAINT);
    let falling =
        falling.map(|(amount, name)| format!("{}{name}", if amount >= HEAVY { "heavy " } else { "" }));
    let wind =
        (wind.xz().norm() >= BREEZE_M_PER_S).then(|| format!("a wind from the {}", compass_point(-wind)));
    let rest = Vec::from_iter(falling.chain(wind));
    let rest = if rest.is_empty() { String::new() } else { format!(", with {}", rest.join(" and ")) };
    format!("The sky is {}{rest}.", cover.map_or("clear", |(_, name)| name))
}
