//! The game that every seed plays, and the size of its cluster.

use std::time::Duration;

use rand::RngExt;
use rand_pcg::Pcg64;

pub(super) const DYNAMIC_NODES: usize = 3;
pub(super) const GATEWAYS: usize = 2;
const ASSET_BYTES: usize = 200 << 10;

macro_rules! game {
    ($($path:literal),*) => { [$(($path, include_str!(concat!("../../../content/simulation/", $path)))),*] };
}
const GAME: [(&str, &str); 8] = game![
    "game.toml",
    "rules/auditor.lua",
    "rules/load.lua",
    "rules/players.lua",
    "rules/riding.lua",
    "rules/things.lua",
    "worlds/main.lua",
    "worlds/void.lua"
];

/// What one seed has in its game. Every seed has riders, an attachment and digging. The rest varies, because a small
/// world is often wholly at rest, or on one node, which a busy one never is.
#[derive(Clone, Copy, Debug)]
pub(super) struct Scenario {
    /// How long faults go on for. Recovery and the audit come after.
    pub(super) fault_period: Duration,
    pub(super) players: usize,
    carriers: usize,
    crates: usize,
    has_shuttle: bool,
}

impl Scenario {
    pub(super) const LARGEST: Self =
        Self { fault_period: Duration::from_secs(30), players: 8, carriers: 3, crates: 2, has_shuttle: true };

    pub(super) fn draw(random: &mut Pcg64) -> Self {
        if random.random_bool(0.05) {
            return Self::LARGEST;
        }
        Self {
            fault_period: Duration::from_secs(20),
            players: random.random_range(2..=4),
            carriers: random.random_range(1..=3),
            crates: usize::from(random.random_bool(0.25)),
            has_shuttle: random.random_bool(0.1),
        }
    }

    /// The game's files. Each version differs in something that reaches live bodies and clients, and every other one
    /// in the land, and in an asset that is larger than the store's whole log.
    pub(super) fn files(self, version: u64) -> impl Iterator<Item = (String, Vec<u8>)> {
        let edits = [
            ("mass = 10", format!("mass = {}", 10 + version)),
            ("seed = 100", format!("seed = {}", 100 + version / 2)),
            ("CARRIERS = 3", format!("CARRIERS = {}", self.carriers)),
            ("CRATES = 2", format!("CRATES = {}", self.crates)),
        ];
        let edited =
            move |text: &str| edits.iter().fold(text.to_owned(), |text, (old, new)| text.replace(old, new));
        let files = GAME.into_iter().filter(move |(path, _)| self.has_shuttle || *path != "worlds/void.lua");
        let files = files.map(move |(path, text)| (path.to_owned(), edited(text).into_bytes()));
        files.chain([("assets/bulk.bin".to_owned(), vec![(version / 2) as u8; ASSET_BYTES])])
    }
}
