//! Features on the whole engine, played by the Lua tests of the games in `tests/games`.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use crate::games::assert_sound;

fn games() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("games")
}

/// A test for each game, so that they run side by side, and `GAMES`, which lists them.
macro_rules! each_passes {
    ($($game:ident),*) => {
        const GAMES: &[&str] = &[$(stringify!($game)),*];
        $(#[test]
        fn $game() {
            assert_sound(&format!("../tests/games/{}", stringify!($game)), 1);
        })*
    };
}

each_passes!(
    action, fair, languages, menus, modes, roaming, screens, seats, services, slopes, teams, terrain, trade,
    vehicles
);

#[test]
fn no_game_is_left_out() {
    let found = fs::read_dir(games()).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
    assert_eq!(found.collect::<BTreeSet<_>>(), GAMES.iter().map(|name| (*name).to_owned()).collect());
}
