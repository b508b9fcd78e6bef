//! Bundled packages, and what packages need of one another.

use std::fs;

use dee_conceptual::{Folder, check};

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
