//! The limits that the rules enforce. `docs/limits.md` says what happens past each.

use std::time::Duration;

/// Entities that one handler may spawn.
pub(crate) const MAX_SPAWNS: u32 = 10_000;
/// Requests, timers and told lines that one handler may make, in all.
pub(crate) const MAX_REQUESTS: u32 = 50_000;
/// How deeply `on_spawn` and `on_destroy` may call each other.
pub(crate) const MAX_NESTED_HANDLERS: u32 = 32;
/// Different stored tables that one handler may touch.
pub(crate) const MAX_TABLES_TOUCHED: usize = 200_000;

/// What a change of content may spend on the Lua that cannot take turns with play: its placements' handlers, and
/// migrations that read the world. It is about ten seconds.
pub(crate) const MAX_CHANGE_INSTRUCTIONS: u64 = 2_000_000_000;

/// The size of one entity's written fields, counting 16 bytes for each key and value, and their text.
pub(crate) const MAX_ENTITY_BYTES: usize = 4 << 20;
/// The size of the arguments that a timer or a request keeps, counted likewise.
pub(crate) const MAX_ARGUMENT_BYTES: usize = 64 << 10;
/// The length of an entity's name.
pub(crate) const MAX_ENTITY_NAME_BYTES: usize = 256;
/// Timers that one entity may have.
pub(crate) const MAX_TIMERS: u32 = 20_000;
/// Requests that one body may have waiting.
pub(crate) const MAX_WAITING_REQUESTS: u64 = 65_536;
/// The shortest that a timer waits, so that a chain of them cannot stop the clock.
pub(crate) const MIN_TIMER: Duration = Duration::from_millis(1);
/// The longest that a timer or a drive may take.
pub(crate) const MAX_SECONDS: f64 = 1e9;

/// The length of a told line or of a reason; a logged line is cut to it.
pub(crate) const MAX_LINE_BYTES: usize = 4 << 10;
/// Lines kept for a player who has not heard them. Past it the oldest is dropped.
pub(crate) const MAX_UNHEARD_NOTICES: usize = 1024;

/// How many entities one may be inside.
pub(crate) const MAX_HOLDING_DEPTH: usize = 32;
/// Parts in one entity's own look.
pub(crate) const MAX_PARTS: usize = 64;
/// The size of a dialogue, a panel or a screen, counted as an entity's is.
pub(crate) const MAX_SCREEN_BYTES: usize = 256 << 10;
/// Screens that one avatar has open.
pub(crate) const MAX_OPEN_SCREENS: usize = 32;
/// Requests to one outside service that have not been answered.
pub(crate) const MAX_WAITING_SERVICE_REQUESTS: usize = 10_000;
/// Attempts at one outside service that are being made at once.
pub(crate) const MAX_SERVICE_CALLS_IN_FLIGHT: usize = 8;
/// Channels that one avatar is a member of.
pub(crate) const MAX_CHANNELS_PER_AVATAR: usize = 256;
/// Instances that exist at once, of all templates.
pub(crate) const MAX_INSTANCES: usize = 100_000;
/// The fastest that a field drifts, a second.
pub(crate) const MAX_DRIFT_RATE: f64 = 1e15;
/// The furthest that a noise is heard.
pub(crate) const MAX_LOUDNESS_M: f64 = 1000.0;
