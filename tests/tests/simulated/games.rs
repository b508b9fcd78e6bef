//! Every bundled game, and every package's example, passes `dee check` and its own tests.

mod trade;

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use dee_compiler::Folder;
use dee_conceptual::check;
use dee_sim::{TestOptions, run_tests};

fn content(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../content").join(path)
}

fn folders_in(path: &str) -> BTreeSet<String> {
    let entries = fs::read_dir(content(path)).unwrap().map(Result::unwrap);
    entries.filter(|entry| entry.path().is_dir()).map(|it| it.file_name().into_string().unwrap()).collect()
}

pub(crate) fn assert_sound(path: &str, fewest_tests: usize) {
    let folder = Folder::read(&content(path)).unwrap();
    assert_eq!(check(&folder), []);
    let (mut ran, mut failures) = (0, String::new());
    run_tests(&folder, &TestOptions::default(), &mut |outcome| {
        ran += 1;
        failures.extend(outcome.failure.iter().map(|failure| format!("{}: {failure}\n", outcome.name)));
    })
    .unwrap();
    assert!(failures.is_empty(), "{failures}");
    assert!(ran >= fewest_tests, "{path} has {ran} tests");
}

/// A test for each folder, so that they run side by side, and `FOLDERS`, which lists them.
macro_rules! each_is_sound {
    ($($test:ident: $path:literal, $fewest_tests:literal;)*) => {
        const FOLDERS: &[&str] = &[$($path),*];
        $(#[test]
        fn $test() {
            assert_sound($path, $fewest_tests);
        })*
    };
}

each_is_sound! {
    starter: "games/starter", 1;
    keep: "games/keep", 8;
    bunny_hunt: "games/bunny-hunt", 8;
    house: "games/house", 8;
    wilds: "games/wilds", 13;
    auctions: "packages/auctions/example", 1;
    battles: "packages/battles/example", 1;
    building: "packages/building/example", 1;
    chat: "packages/chat/example", 1;
    combat: "packages/combat/example", 1;
    crafting: "packages/crafting/example", 1;
    doors: "packages/doors/example", 1;
    economy: "packages/economy/example", 1;
    friends: "packages/friends/example", 1;
    guilds: "packages/guilds/example", 1;
    items: "packages/items/example", 1;
    lobby: "packages/lobby/example", 1;
    motives: "packages/motives/example", 1;
    quests: "packages/quests/example", 1;
    workshop: "packages/workshop/example", 25;
}

#[test]
fn no_game_or_package_is_left_out() {
    let games = folders_in("games").into_iter().map(|game| format!("games/{game}"));
    let examples = folders_in("packages").into_iter().map(|package| format!("packages/{package}/example"));
    let found: BTreeSet<_> = games.chain(examples).collect();
    assert_eq!(found, FOLDERS.iter().map(|path| (*path).to_owned()).collect());
}

#[test]
fn every_package_has_a_page_and_a_game_that_uses_it() {
    let packages_of = |game: &String| Folder::read(&content("games").join(game)).unwrap().package_paths();
    let used: Vec<_> = folders_in("games").iter().flat_map(packages_of).collect();
    for package in folders_in("packages") {
        assert!(used.iter().any(|path| Path::new(path).ends_with(&package)), "no game uses {package}");
        assert!(content(&format!("../docs/packages/{package}.md")).is_file(), "{package} has no page");
    }
}
