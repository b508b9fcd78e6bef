//! The arguments that engine calls take. The rules check them when a call runs, and `dee check` does so beforehand.

pub const PLACE_KEYS: &[&str] = &["at", "offset", "yaw", "world", "pitch", "roll", "on_ground"];
pub const SPAWN_KEYS: &[&str] =
    &["at", "yaw", "velocity", "world", "name", "fields", "holder", "pitch", "roll", "on_ground"];
pub const RAY_KEYS: &[&str] = &["from", "direction", "max"];
pub const OVERLAP_KEYS: &[&str] = &["from", "radius", "arc", "sight"];
pub const GROUND_HEIGHT_KEYS: &[&str] = &["from"];
pub const WEAPON_KEYS: &[&str] = &["projectile", "speed", "interval", "rounds", "loudness", "sound"];
pub const ATTACH_KEYS: &[&str] = &["offset", "yaw", "bone"];
pub const DETACH_KEYS: &[&str] = &["velocity"];
pub const SCULPT_KEYS: &[&str] = &["at", "radius", "raise", "level", "paint"];
pub const CAMERA_KEYS: &[&str] = &["mode", "distance", "fov", "locked"];
pub const REQUEST_KEYS: &[&str] = &["method", "path", "json"];
/// The keys that `w.look:set` takes. A world's section of `game.toml` has them too.
pub const WORLD_LOOK_KEYS: &[&str] =
    &["sky", "horizon", "fog", "sun", "ambient", "ground_color", "music", "weather"];
/// The keys that `body:set` takes, for one kind of body or another.
pub const SETTING_KEYS: [&str; 20] = [
    "friction",
    "restitution",
    "mass",
    "ccd",
    "speed",
    "jump",
    "solid",
    "lifetime",
    "gravity",
    "step",
    "slope",
    "air_jumps",
    "swim",
    "climb",
    "fly",
    "face",
    "acceleration",
    "turn",
    "medium",
    "push",
];

/// The requests of a body, each with how many arguments come before the name of the method that takes the answer.
pub const BODY_REQUESTS: [(&str, usize); 21] = [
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
    ("torque", 1),
    ("set_spin", 1),
    ("allow", 2),
    ("sit", 2),
    ("stand", 0),
    ("attach", 2),
    ("detach", 1),
];
