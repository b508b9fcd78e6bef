//! The game that every seed plays, and the size of its cluster.

pub(super) const DYNAMIC_NODES: usize = 3;
pub(super) const GATEWAYS: usize = 2;
pub(super) const PLAYERS: usize = 8;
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

/// The game's files. Each version differs in something that reaches live bodies and clients, and every other one in
/// an asset that is larger than the store's whole log, and in the land.
pub(super) fn game_version(number: u64) -> impl Iterator<Item = (String, Vec<u8>)> {
    let mass = format!("mass = {}", 10 + number);
    let seed = format!("seed = {}", 100 + number / 2);
    let edited = |text: &str| text.replace("mass = 10", &mass).replace("seed = 100", &seed);
    let files = GAME.map(|(path, text)| (path.to_owned(), edited(text).into_bytes()));
    files.into_iter().chain([("assets/bulk.bin".to_owned(), vec![(number / 2) as u8; ASSET_BYTES])])
}
