//! Describes where the player sits, how they move, the lie of the land and the sky.

use dee_brain::{HeadlessPlayer, LieOfLand, Ride, Situation};
use dee_model::body::Medium;
use dee_model::sky::Weather;
use dee_model::space::{Vector, yawed};
use dee_model::tr;

use crate::narrator::compass_point;
use crate::output::{all_of, say, translate};

/// In degrees. Land is called level below the first.
const SLOPES: [(f64, &str); 3] =
    [(3.0, tr!("rises gently")), (12.0, tr!("rises")), (30.0, tr!("rises steeply"))];
/// Weather that is fainter than this goes unremarked.
const FAINT: f64 = 0.05;
const HEAVY: f64 = 0.6;
const BREEZE_M_PER_S: f64 = 3.0;

/// It says nothing of a walker on a flat floor under a fixed sky.
pub(crate) fn describe(player: &HeadlessPlayer) {
    let Situation { modes, medium, ride, land, hour, weather } =
        player.with(|it, now| Situation::of(it, now));
    if let Some(ride) = &ride {
        say(tr!("{seat} It faces {direction}.", seat = seat(player, ride), direction = facing(ride)));
    }
    medium.into_iter().for_each(|medium| say(within(medium)));
    let on = Vec::from_iter(modes.iter().filter(|it| it.is_on).map(|it| it.name.replace('_', " ")));
    if !on.is_empty() {
        say(tr!("You are set to {modes}.", modes = all_of(on)));
    }
    land.iter().for_each(|land| say(lie_of(land)));
    let time = hour.map(|hour| {
        tr!("It is {time}.", time = format!("{:02}:{:02}", hour as u32, (hour.fract() * 60.0) as u32))
    });
    let sky = Vec::from_iter(time.into_iter().chain(weather.map(sky)));
    if !sky.is_empty() {
        say(sky.join(" "));
    }
}

pub(crate) fn facing(ride: &Ride) -> String {
    compass_point(yawed(ride.yaw) * -Vector::z())
}

pub(crate) fn seat(player: &HeadlessPlayer, ride: &Ride) -> String {
    let carrier = player.sight(ride.carrier).map_or(translate(tr!("something")), |seen| seen.label);
    match ride.seat.as_ref().map(|seat| seat.replace('_', " ")) {
        Some(seat) if ride.steers => {
            tr!("You are on {carrier}, in the {seat} seat, and steer it.", carrier = carrier, seat = seat)
        }
        Some(seat) => tr!("You are on {carrier}, in the {seat} seat.", carrier = carrier, seat = seat),
        None => tr!("You are carried by {carrier}.", carrier = carrier),
    }
}

pub(crate) fn within(medium: Medium) -> &'static str {
    match medium {
        Medium::Water => tr!("You are swimming."),
        Medium::Ladder => tr!("You are climbing."),
    }
}

fn lie_of(land: &LieOfLand) -> String {
    let material = translate(&land.material.replace('_', " "));
    let above_m = land.height - land.sea_level.unwrap_or(0.0);
    let is_at_sea = land.sea_level.is_some() && above_m < 0.0;
    let slope = SLOPES.iter().rfind(|(least, _)| land.slope_degrees >= *least);
    let slope = slope.map_or(translate(tr!("is level")), |(_, it)| {
        tr!("{rises} to the {direction}", rises = translate(it), direction = compass_point(land.uphill))
    });
    let n = format!("{:.0}", if is_at_sea { -above_m } else { above_m });
    let ground = match land.sea_level {
        _ if is_at_sea => tr!("The sea is {n} m deep here, over {material}.", n = n, material = material),
        Some(_) => tr!(
            "The ground is {material}, {n} m above the sea, and {slope}.",
            material = material,
            n = n,
            slope = slope
        ),
        None => {
            tr!("The ground is {material}, {n} m up, and {slope}.", material = material, n = n, slope = slope)
        }
    };
    let Some(way) = land.to_shore else { return ground };
    let (n, direction) = (format!("{:.0}", way.norm()), compass_point(way));
    let shore = match is_at_sea {
        true => tr!("Land is within {n} m {direction}.", n = n, direction = direction),
        false => tr!("The sea is within {n} m {direction}.", n = n, direction = direction),
    };
    format!("{ground} {shore}")
}

fn sky(Weather { clouds, rain, snow, wind }: Weather) -> String {
    let cover =
        [(0.75, tr!("overcast")), (0.3, tr!("cloudy"))].into_iter().find(|(least, _)| clouds >= *least);
    let cover = translate(cover.map_or(tr!("clear"), |(_, name)| name));
    let falling = [(rain, tr!("rain"), tr!("heavy rain")), (snow, tr!("snow"), tr!("heavy snow"))];
    let falling = falling.into_iter().filter(|(amount, ..)| *amount >= FAINT);
    let falling =
        falling.map(|(amount, light, heavy)| translate(if amount >= HEAVY { heavy } else { light }));
    let wind = (wind.xz().norm() >= BREEZE_M_PER_S)
        .then(|| tr!("a wind from the {direction}", direction = compass_point(-wind)));
    match all_of(falling.chain(wind).collect()) {
        rest if rest.is_empty() => tr!("The sky is {cover}.", cover = cover),
        rest => tr!("The sky is {cover}, with {weather}.", cover = cover, weather = rest),
    }
}
