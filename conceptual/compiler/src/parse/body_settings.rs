//! Reads the keys of a body that a mode or a script may change, each within its bounds.

use std::ops::RangeInclusive;

use dee_model::body::{Facing, Medium};
use dee_model::catalog::Setting;
use dee_model::limits::MAX_SPEED_M_S;

use crate::tree::node::ValueNode;
use crate::tree::report::Report;

const MASS_KG: RangeInclusive<f64> = 1e-6..=1e9;
const SPEED_M_S: RangeInclusive<f64> = 0.0..=MAX_SPEED_M_S;
const LIFETIME_S: RangeInclusive<f64> = 0.001..=3600.0;
const FRICTION: RangeInclusive<f64> = 0.0..=100.0;
const GRAVITY_SCALE: RangeInclusive<f64> = -100.0..=100.0;
const STEP_M: RangeInclusive<f64> = 0.0..=10.0;
const SLOPE_DEGREES: RangeInclusive<f64> = 0.0..=90.0;
const TURN_DEGREES_S: RangeInclusive<f64> = 0.0..=1440.0;
const MAX_ACCELERATION_M_S2: f64 = 10_000.0;

const FACINGS: [(&str, Facing); 2] = [("movement", Facing::Movement), ("aim", Facing::Aim)];
const MEDIA: [(&str, Medium); 2] = [("water", Medium::Water), ("ladder", Medium::Ladder)];

/// `None` if the value is wrong, which is reported, or if the key is not a setting.
pub(crate) fn read_setting(key: &str, node: &ValueNode, report: &Report) -> Option<Setting> {
    match key {
        "friction" => node.number(report, FRICTION).map(Setting::Friction),
        "restitution" => node.number(report, 0.0..=1.0).map(Setting::Restitution),
        "mass" => node.number(report, MASS_KG).map(Setting::Mass),
        "ccd" => node.boolean(report).map(Setting::Ccd),
        "speed" => node.number(report, SPEED_M_S).map(Setting::Speed),
        "jump" => node.number(report, SPEED_M_S).map(Setting::Jump),
        "solid" => node.boolean(report).map(Setting::Solid),
        "lifetime" => node.number(report, LIFETIME_S).map(Setting::Lifetime),
        "gravity" => node.number(report, GRAVITY_SCALE).map(Setting::Gravity),
        "step" => node.number(report, STEP_M).map(Setting::Step),
        "slope" => node.number(report, SLOPE_DEGREES).map(Setting::Slope),
        "air_jumps" => {
            node.whole_number(report, 0..=u8::MAX.into()).map(|count| Setting::AirJumps(count as u8))
        }
        "swim" => node.number(report, SPEED_M_S).map(Setting::Swim),
        "climb" => node.number(report, SPEED_M_S).map(Setting::Climb),
        "fly" => node.boolean(report).map(Setting::Fly),
        "face" => node.choice(report, &FACINGS).map(Setting::Face),
        "acceleration" => node.number(report, 0.0..=MAX_ACCELERATION_M_S2).map(Setting::Acceleration),
        "turn" => node.number(report, TURN_DEGREES_S).map(Setting::Turn),
        "medium" if node.is_false() => Some(Setting::Medium(None)),
        "medium" => node.choice(report, &MEDIA).map(|medium| Setting::Medium(Some(medium))),
        "push" if node.is_false() => Some(Setting::Push(Default::default())),
        "push" => node.vector(report, MAX_ACCELERATION_M_S2).map(Setting::Push),
        _ => None,
    }
}

/// Those of `keys` that a table has.
pub(crate) fn read_settings(table: &ValueNode, keys: &[&str], report: &Report) -> Vec<Setting> {
    keys.iter().filter_map(|key| read_setting(key, table.get(key)?, report)).collect()
}
