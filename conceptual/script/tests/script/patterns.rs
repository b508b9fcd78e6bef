//! The budgeted pattern matcher, against Lua's own.

use dee_script::Sandbox;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};

const PIECES: &[&str] = &[
    "a", "b", "1", " ", ".", "%a", "%d", "%s", "%W", "%.", "[ab]", "[^a]", "[a-c]", "[%d_]", "[]a]", "[a-]",
    "*", "+", "-", "?", "(", ")", "()", "(a*)", "(.)", "^", "$", "%1", "%b()", "%f[%w]", "%", "[", "]", "%z",
    "[^%z]", "%Z",
];

const EVERY_FUNCTION: &str = "
    local subject, pattern, init = ...
    local function show(ok, ...)
      local values = table.pack(...)
      for i = 1, values.n do values[i] = tostring(values[i]) end
      return ok and table.concat(values, ',') or 'error'
    end
    local function all()
      local found = {}
      for a, b in subject:gmatch(pattern, init) do found[#found + 1] = a .. '/' .. tostring(b) end
      return table.concat(found, ' ')
    end
    return table.concat({
      show(pcall(string.find, subject, pattern, init)),
      show(pcall(string.find, subject, pattern, init, true)),
      show(pcall(string.match, subject, pattern, init)),
      show(pcall(all)),
      show(pcall(string.gsub, subject, pattern, '<%0%1%%>')),
      show(pcall(string.gsub, subject, pattern, '%2', init)),
      show(pcall(string.gsub, subject, pattern, { a = 'A', b = false, [1] = 2 })),
      show(pcall(string.gsub, subject, pattern, function(_, second) return second end)),
    }, ' | ')";

#[test]
fn patterns_match_as_luas_own_do() {
    let (sandbox, reference) = (Sandbox::new(), mlua::Lua::new());
    let ours = sandbox.compile("rules/a.lua", EVERY_FUNCTION).unwrap();
    let theirs = reference.load(EVERY_FUNCTION).into_function().unwrap();
    let joined = |pieces, most| {
        prop::collection::vec(prop::sample::select(pieces), 0..most).prop_map(|all: Vec<&str>| all.concat())
    };
    let cases = (
        joined(&["a", "b", "c", "1", " ", "(", ")", "]", "-", "z", "\0"][..], 9),
        joined(PIECES, 6),
        prop::option::of(-4..10_i64),
    );
    let config =
        Config { cases: 5000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() };
    let outcome = TestRunner::new(config).run(&cases, |case| {
        prop_assert_eq!(ours.call::<String>(case.clone()).unwrap(), theirs.call::<String>(case).unwrap());
        Ok(())
    });
    outcome.unwrap();
}
