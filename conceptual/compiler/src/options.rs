//! The arguments that engine calls take. The rules check them when a call runs, and `dee check` does so beforehand.

pub const PLACE_KEYS: &[&str] = &["at", "offset", "yaw", "world"];
pub const RAY_KEYS: &[&str] = &["from", "direction", "max"];
pub const OVERLAP_KEYS: &[&str] = &["from", "radius"];
pub const GROUND_HEIGHT_KEYS: &[&str] = &["from"];
pub const WEAPON_KEYS: &[&str] = &["projectile", "speed", "interval", "rounds", "loudness", "sound"];
/// The keys that `body:set` takes, for one kind of body or another.
pub const SETTING_KEYS: [&str; 8] =
    ["friction", "restitution", "mass", "ccd", "speed", "jump", "solid", "lifetime"];

/// The requests of a body, each with how many arguments come before the name of the method that takes the answer.
pub const BODY_REQUESTS: [(&str, usize); 14] = [
    ("move_to", 1),
    ("impulse", 1),
    ("set_velocity", 1),
    ("set", 1),
    ("locate", 0),
    ("drive", 2),
    ("join", 2),
    ("unjoin", 1),
    ("ray", 1),
    ("overlap", 1),
    ("ground_height", 1),
    ("arm", 1),
    ("disarm", 0),
    ("noise", 2),
];
