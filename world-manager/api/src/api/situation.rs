//! Where the caller's avatar sits, how it moves, the lie of the land and the sky, with the forms that follow from them.

use dee_model::body::Medium;
use dee_model::interface::ValueKind;
use serde::Serialize;
use utoipa::ToSchema;

use crate::hypermedia::{Form, segment};

#[derive(Serialize, ToSchema)]
pub(super) struct Situation {
    /// Those of the avatar, or of the mount that it steers.
    modes: Vec<Mode>,
    swimming: bool,
    climbing: bool,
    /// What carries the avatar, if anything.
    ride: Option<Ride>,
    /// The terrain under the avatar, if the world has any.
    land: Option<Land>,
    /// From 0 to 24. Null where the sun stands still.
    hour: Option<f64>,
    weather: Option<Weather>,
}

#[derive(Serialize, ToSchema)]
struct Mode {
    name: String,
    allowed: bool,
    on: bool,
}

#[derive(Serialize, ToSchema)]
struct Ride {
    carrier: u64,
    /// Null if the avatar is attached, and not seated.
    seat: Option<String>,
    steers: bool,
    /// The way that the carrier faces, in degrees to the left of -Z.
    yaw: f64,
}

#[derive(Serialize, ToSchema)]
struct Land {
    height: f64,
    material: String,
    /// In degrees.
    slope: f64,
    /// The level direction in which it rises.
    uphill: [f64; 3],
    sea_level: Option<f64>,
    /// From the avatar to about the nearest point across the sea's edge, if that is within 200 m.
    to_shore: Option<[f64; 3]>,
}

/// `clouds`, `rain` and `snow` are from 0 to 1.
#[derive(Serialize, ToSchema)]
struct Weather {
    clouds: f64,
    rain: f64,
    snow: f64,
    /// In metres a second.
    wind: [f64; 3],
}

impl From<dee_brain::Situation> for Situation {
    fn from(dee_brain::Situation { modes, medium, ride, land, hour, weather }: dee_brain::Situation) -> Self {
        Self {
            modes: modes
                .into_iter()
                .map(|it| Mode { name: it.name, allowed: it.is_allowed, on: it.is_on })
                .collect(),
            swimming: medium == Some(Medium::Water),
            climbing: medium == Some(Medium::Ladder),
            ride: ride.map(|it| Ride {
                carrier: it.carrier.0,
                seat: it.seat,
                steers: it.steers,
                yaw: it.yaw.to_degrees(),
            }),
            land: land.map(|it| Land {
                height: it.height,
                material: it.material,
                slope: it.slope_degrees,
                uphill: it.uphill.into(),
                sea_level: it.sea_level,
                to_shore: it.to_shore.map(Into::into),
            }),
            hour,
            weather: weather.map(|it| Weather {
                clouds: it.clouds,
                rain: it.rain,
                snow: it.snow,
                wind: it.wind.into(),
            }),
        }
    }
}

impl Situation {
    pub(super) fn carrier_href(&self) -> Option<String> {
        self.ride.as_ref().map(|ride| format!("/api/entities/{}", ride.carrier))
    }

    /// The controls that the avatar has just now.
    pub(super) fn forms(&self) -> Vec<Form> {
        let timed = |form: Form| form.optional("seconds", ValueKind::Number).at_least(0.0);
        let steers = self.ride.as_ref().map(|ride| ride.steers);
        let moving = Form::post("move", "Move", "/api/me/moves").optional("direction", ValueKind::Vector);
        let steering = Form::post("steer", "Steer", "/api/me/steering");
        let steering = ["throttle", "turn", "lift"]
            .into_iter()
            .fold(steering, |form, name| form.optional(name, ValueKind::Number).at_least(-1.0));
        let always = [
            Some(Form::new("aim", "Aim", "PUT", "/api/me/aim").required("at", ValueKind::Vector)),
            (steers != Some(false)).then(|| timed(moving.optional("jump", ValueKind::Boolean))),
            (steers == Some(true)).then(|| timed(steering)),
        ];
        let modes =
            self.modes.iter().filter(|mode| mode.allowed || mode.on).map(|Mode { name, on, .. }| {
                let (verb, title, method) =
                    if *on { ("release", "Stop", "DELETE") } else { ("hold", "Start", "PUT") };
                let href = format!("/api/me/modes/{}", segment(name));
                Form::new(&format!("{verb}_{name}"), &format!("{title}: {name}"), method, href)
            });
        always.into_iter().flatten().chain(modes).collect()
    }
}
