//! Reading a folder from disk, `require`, and packages.

use std::fs;

use dee_compiler::Folder;
use dee_model::value::Value;

use crate::{check, eval, load, load_folder, mistakes, write};

#[test]
fn what_editors_leave_behind_is_not_part_of_the_game() {
    let root = tempfile::tempdir().unwrap();
    let droppings = [
        "rules/a.lua~",
        "rules/.a.lua.swp",
        "rules/#a.lua#",
        "rules/._a.lua",
        "rules/.git/b.lua",
        "data/~$a.csv",
        "notes.lua",
    ];
    write(root.path(), &[("game.toml", ""), ("rules/deep/a.lua", ""), ("data/A.CSV", "")]);
    write(root.path(), &droppings.map(|path| (path, "not Lua")));
    std::os::unix::fs::symlink("someone@host.1234", root.path().join("rules/.#a.lua")).unwrap();
    let folder = Folder::read(root.path()).unwrap();
    assert_eq!(
        folder.files().map(|(path, _)| path).collect::<Vec<_>>(),
        ["data/A.CSV", "game.toml", "rules/deep/a.lua"]
    );
}

#[test]
fn a_folder_that_is_no_game_or_too_large_is_refused() {
    let root = tempfile::tempdir().unwrap();
    assert!(Folder::read(root.path()).unwrap_err()[0].message.contains("it has no game.toml"));
    write(root.path(), &[("game.toml", ""), ("rules/huge.lua", "")]);
    fs::File::create(root.path().join("rules/huge.lua")).unwrap().set_len(1 << 33).unwrap();
    assert_eq!(
        Folder::read(root.path()).unwrap_err()[0].to_string(),
        "rules/huge.lua: a file may be at most 8 MiB; split this one"
    );
}

#[test]
fn lua_and_toml_load_with_a_bom_and_crlf() {
    let settings = ("game.toml", "\u{feff}title = \"Château\"\r\n\r\n[worlds.main]\r\nzone_size = 32\r\n");
    let content = load(&[settings, ("rules/a.lua", "\u{feff}-- A note\r\ndee.class('A')\r\n")]);
    assert_eq!(
        (content.title.as_str(), content.worlds["main"].zone_size, content.classes["A"].origin.line),
        ("Château", 32.0, 2)
    );
    let found =
        mistakes(&[("rules/a.lua", "\u{feff}-- A note\r\ndee.class('A', {\r\n  feilds = {},\r\n})\r\n")]);
    assert!(found[0].starts_with("rules/a.lua:3: "), "{found:?}");
}

#[test]
fn a_required_file_runs_once_and_is_read_only() {
    let content = load(&[
        ("rules/a.lua", "first = require('lib.loot')"),
        ("rules/lib/loot.lua", "runs = (runs or 0) + 1 return { gold = 5 }"),
        ("rules/lib/late.lua", "return { 1 }"),
    ]);
    assert_eq!(eval(&content, "first == require('lib.loot') and runs + first.gold"), Ok(Value::Integer(6)));
    assert!(eval(&content, "require('lib.late')[1] = 2").unwrap_err().contains("read-only"));
}

#[test]
fn a_missing_file_a_cycle_or_a_failure_in_require_is_reported_once() {
    let requires = ("rules/a.lua", "require('b')");
    let cycle =
        "rules/b.lua:1: require runs in a cycle: rules/a.lua requires rules/b.lua requires rules/a.lua";
    assert_eq!(mistakes(&[requires, ("rules/b.lua", "require('a')")]), [cycle]);
    assert_eq!(mistakes(&[requires, ("rules/b.lua", "\nerror('no')")]), ["rules/b.lua:2: no"]);
    assert_eq!(mistakes(&[requires, ("rules/b.lua", "\nend")]), ["rules/b.lua:2: <eof> expected near 'end'"]);
    let missing = mistakes(&[("rules/a.lua", "require('lib.lot')"), ("rules/lib/loot.lua", "")]);
    assert_eq!(
        missing,
        [
            r#"rules/a.lua:1: there is no file rules/lib/lot.lua for require("lib.lot"); did you mean "lib.loot"?"#
        ]
    );
    assert!(mistakes(&[("rules/a.lua", "require('../../etc/passwd')")])[0].contains("there is no file"));
}

#[test]
fn a_helper_may_keep_count_while_it_builds_a_world_but_not_afterwards() {
    let counter = ("rules/ids.lua", "local n = 0\nreturn function() n = n + 1 return 'e' .. n end");
    let world = (
        "worlds/main.lua",
        "dee.entity('e') dee.place(require('ids')(), 'e') dee.place(require('ids')(), 'e')",
    );
    let content = load(&[counter, world]);
    assert_eq!(content.placements.of("main")[1].name, "e2");
    let refusal = "rules/ids.lua:2: cannot assign to the file-level local \"n\"";
    assert!(eval(&content, "require('ids')()").unwrap_err().starts_with(refusal));
    let holder = ("rules/a.lua", "local id = require('ids') dee.class('A').on_spawn = function() id() end");
    assert!(mistakes(&[counter, holder])[0].starts_with(refusal));
}

#[test]
fn a_package_by_path_brings_its_rules_and_sheets() {
    let root = tempfile::tempdir().unwrap();
    write(
        root.path(),
        &[
            ("game/game.toml", "packages = ['../doors', 'vendor/keys/']"),
            (
                "game/rules/a.lua",
                "dee.class('Gate', { extends = 'Door' }) teeth = require('keys.cut') + require('cut')",
            ),
            ("game/vendor/keys/cut.lua", "return 3"),
            (
                "doors/rules/door.lua",
                "dee.class('Door', { fields = { wait = { default = dee.data.doors.oak.wait } } })",
            ),
            ("doors/data/doors.csv", "name,wait\noak,7"),
        ],
    );
    let folder = Folder::read(&root.path().join("game")).unwrap();
    assert_eq!(folder.package_paths(), ["../doors", "vendor/keys"]);
    let content = load_folder(&folder);
    assert_eq!(content.classes["Gate"].fields["wait"].default, Value::Integer(7));
    assert_eq!(eval(&content, "teeth"), Ok(Value::Integer(6)));

    write(root.path(), &[("doors/rules/door.lua", "dee.class('Door', { feilds = {} })")]);
    assert_eq!(check(&Folder::read(&root.path().join("game")).unwrap())[0].file, "../doors/rules/door.lua");
}
