//! Bundled packages, and what packages need of one another.

use std::fs;

use dee_compiler::Folder;
use dee_conceptual::check;

use crate::{in_repository, load_folder, mistakes, write};

#[test]
fn what_a_package_needs_loads_first_and_once() {
    let root = tempfile::tempdir().unwrap();
    write(
        root.path(),
        &[
            ("game/game.toml", "packages = ['../lib/shop', '../lib/bank']"),
            ("lib/shop/package.toml", "needs = ['coins', 'bank']"),
            ("lib/shop/assets/till.png", "a package's"),
            ("lib/shop/brains/clerk.lua", "dee.brain('clerk', {})"),
            ("lib/shop/example/rules/a.lua", "not Lua"),
            ("lib/bank/package.toml", "needs = ['coins', 'shop']"),
            ("lib/coins/rules/coin.lua", "dee.class('Coin')"),
        ],
    );
    let folder = Folder::read(&root.path().join("game")).unwrap();
    assert_eq!(folder.package_paths(), ["../lib/coins", "../lib/bank", "../lib/shop"]);
    let content = load_folder(&folder);
    assert!(content.brain_names.contains("clerk"));
    let catalog = content.catalog(Default::default(), |_| Default::default(), |_| Default::default());
    assert_eq!(Vec::from_iter(catalog.assets.keys()), ["shop/till.png"]);
}

#[test]
fn a_games_own_folder_wins_over_a_bundled_package_of_its_name() {
    let root = tempfile::tempdir().unwrap();
    write(root.path(), &[("game.toml", "packages = ['doors']")]);
    let bundled = Folder::read(root.path()).unwrap();
    assert!(bundled.files().any(|(path, _)| path.starts_with("doors/rules/")));
    assert!(bundled.files().all(|(path, _)| !path.contains("example")));
    assert_eq!(bundled, Folder::from_files([("game.toml", "packages = ['doors']")]).with_bundled_packages());

    write(root.path(), &[("doors/mine.lua", "dee.class('Mine')")]);
    let content = load_folder(&Folder::read(root.path()).unwrap());
    assert_eq!(Vec::from_iter(content.classes.keys()), ["Mine"]);
}

#[test]
fn a_wrong_manifest_is_refused_at_its_line() {
    let settings = ("game.toml", "packages = ['shop']");
    assert_eq!(
        mistakes(&[settings, ("shop/package.toml", "\nneed = []")]),
        [r#"shop/package.toml:2: shop/package.toml has no key "need"; did you mean "needs"?"#]
    );
    let found = mistakes(&[settings, ("shop/package.toml", "needs = [\n'qqq']")]);
    assert!(found[0].starts_with(r#"shop/package.toml:2: the package "qqq" is neither"#), "{found:?}");
}

#[test]
fn the_bundled_packages_check_clean_alone_and_together() {
    let entries = fs::read_dir(in_repository("content/packages")).unwrap().map(Result::unwrap);
    let names = entries.filter(|entry| entry.path().is_dir()).map(|entry| format!("{:?}", entry.file_name()));
    let names: Vec<_> = names.collect();
    for packages in names.iter().chain([&names.join(", ")]) {
        let folder = Folder::from_files([("game.toml", format!("packages = [{packages}]"))]);
        assert_eq!(check(&folder.with_bundled_packages()), [], "{packages}");
    }
}

/// What `dee check` says of one file, in a game with these bundled packages.
fn findings(packages: &str, path: &str, source: &str) -> Vec<String> {
    let folder =
        Folder::from_files([("game.toml", format!("packages = [{packages}]")), (path, source.into())]);
    check(&folder.with_bundled_packages()).iter().map(ToString::to_string).collect()
}

#[test]
fn a_name_from_a_package_that_the_game_lacks_says_which_to_add() {
    assert_eq!(
        findings("", "rules/a.lua", "dee.class('A', { mixins = { 'Visitor' } })"),
        [r#"rules/a.lua:1: there is no class "Visitor"; add "lobby" to the packages in game.toml"#]
    );
    assert_eq!(
        findings("'doors'", "rules/a.lua", "dee.entity('a', { extends = 'item' })"),
        [r#"rules/a.lua:1: there is no entity type "item"; add "items" to the packages in game.toml"#]
    );
}

#[test]
fn a_rule_that_hides_the_module_that_it_requires_is_told_so() {
    let found = findings("'quests'", "rules/quests.lua", "require('quests')").join("\n");
    let remedy = "rules/quests.lua hides the package's quests/rules/quests.lua, so give it another name";
    assert!(found.ends_with(remedy), "{found}");
}

#[test]
fn a_misspelt_offer_is_found_but_an_urge_is_let_be() {
    let nap =
        "\nrequire('motives.activity')(dee.class('Bed'), 'nap', { offers = { enrgy = 9 }, duration = 3 })";
    assert_eq!(
        findings("'motives'", "rules/a.lua", nap),
        [r#"rules/a.lua:2: nothing needs the "enrgy" that is offered here; did you mean "energy"?"#]
    );
    let urged =
        "dee.class('Cat', { mixins = { 'Motivated' }, fields = { urges = { default = { enrgy = 1 } } } })";
    assert_eq!(findings("'motives'", "rules/a.lua", &format!("{nap} {urged}")), [""; 0]);
}
