//! The keys that the option tables of engine calls may have. The rules check them when a call runs, and `dee check` before.

pub const PLACE_KEYS: &[&str] = &["at", "offset", "yaw", "world"];
pub const RAY_KEYS: &[&str] = &["from", "direction", "max"];
pub const OVERLAP_KEYS: &[&str] = &["from", "radius"];
pub const GROUND_HEIGHT_KEYS: &[&str] = &["from"];
pub const WEAPON_KEYS: &[&str] = &["projectile", "speed", "interval", "rounds", "loudness", "sound"];
/// The keys that `body:set` takes, for one kind of body or another.
pub const SETTING_KEYS: [&str; 8] =
    ["friction", "restitution", "mass", "ccd", "speed", "jump", "solid", "lifetime"];
