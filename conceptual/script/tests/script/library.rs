//! The replaced parts of the standard library do what Lua's do, in an order that a seed reproduces.

use dee_model::value::Value;
use dee_script::{Sandbox, did_you_mean};

use crate::{failure, run, run_in};

#[test]
fn pairs_and_next_visit_keys_in_one_fixed_order() {
    let source = "
        local first, second = {}, {}
        local t = { 'a', 'b', [second] = 'j', [first] = 'i', [true] = 'h', [false] = 'g', z = 'f', m = 'e', [9] = 'd', [2.5] = 'c' }
        local by_pairs, by_next = '', ''
        for _, v in pairs(t) do by_pairs = by_pairs .. v end
        for _, v in next, t do by_next = by_next .. v end
        return by_pairs .. ' ' .. by_next";
    assert_eq!(run(source), "abcdefghij abcdefghij".into());
}

#[test]
fn keys_may_be_cleared_during_a_traversal() {
    for traversal in ["pairs(t)", "next, t"] {
        let source = format!(
            "local t, seen = {{ a = 1, b = 2, c = 3, d = 4 }}, ''
             for k in {traversal} do seen = seen .. k; t[k], t.c = nil, nil end
             return seen .. tostring(next(t))"
        );
        assert_eq!(run(&source), "abdnil".into());
    }
}

#[test]
fn a_large_table_is_traversed_and_sorted_within_one_budget() {
    let source = "
        local t, list, count = {}, {}, 0
        for i = 1, 20000 do t['k' .. i] = (i * 7919) % 20011 end
        for _, v in next, t do list[#list + 1] = v end
        table.sort(list)
        for i = 2, #list do assert(list[i - 1] <= list[i]) end
        return #list";
    assert_eq!(run(source), Value::Integer(20000));
}

#[test]
fn a_large_table_is_drained_with_next_within_one_budget() {
    let source = "
        local t, popped = setmetatable({}, { __index = { kind = 'set' } }), 0
        for i = 1, 20000 do t['k' .. i] = true end
        while next(t) do
          local key = next(t)
          t[key], popped = nil, popped + 1
          if popped % 4 == 0 then t['a' .. popped] = true end
        end
        return popped .. t.kind";
    assert_eq!(run(source), "26666set".into());
}

#[test]
fn next_gives_the_first_key_however_a_large_table_changes() {
    let source = "
        local t, meta = {}, nil
        for step = 1, 3000 do
          local key, choice = math.random(150), math.random(100)
          key = key % 3 == 0 and 'k' .. key or key + 0.0
          if choice <= 55 then t[key] = step
          elseif choice <= 75 then t[next(t) or key] = nil
          elseif choice <= 96 then t[key] = nil
          elseif choice <= 98 then rawset(t, key, step)
          else meta = step % 2 == 0 and {} or nil setmetatable(t, meta) end
          assert(tostring((next(t))) == tostring((pairs(t)(t))) and getmetatable(t) == meta)
        end
        return true";
    assert_eq!(run(source), Value::Boolean(true));
}

#[test]
fn randomseed_tells_large_seeds_apart_and_gives_what_repeats_it() {
    let source = "
        local seen, count = {}, 0
        for _, seed in ipairs({ {}, { 1 << 53 }, { (1 << 53) + 1 }, { (1 << 53) + 2 }, { 1 }, { 1, 2 }, { 1.5 } }) do
          local first, second = math.randomseed(table.unpack(seed))
          local drawn = math.random(0)
          math.randomseed(first, second)
          assert(math.random(0) == drawn)
          count, seen[drawn] = count + (seen[drawn] and 0 or 1), true
        end
        return count";
    assert_eq!(run(source), Value::Integer(7));
}

#[test]
fn sort_keeps_equal_items_in_their_order() {
    let source = "
        local list = {}
        for i = 1, 500 do list[i] = { rank = (i * 31) % 7, was = i } end
        table.sort(list, function(a, b) return a.rank > b.rank end)
        for i = 2, #list do
          local a, b = list[i - 1], list[i]
          assert(a.rank > b.rank or a.rank == b.rank and a.was < b.was)
        end
        return #list";
    assert_eq!(run(source), Value::Integer(500));
}

#[test]
fn the_table_library_agrees_with_luas_own() {
    let calls = [
        "table.insert(t, 9)",
        "table.insert(t, 1, 9)",
        "table.insert(t, 4, 9)",
        "table.insert(t, 5, 9)",
        "table.insert(t, 0, 9)",
        "table.insert(t, 2.0, 9)",
        "table.insert(t)",
        "table.insert(t, 1, 2, 3)",
        "table.remove(t)",
        "table.remove(t, nil)",
        "table.remove(t, 1)",
        "table.remove(t, 4)",
        "table.remove(t, 5)",
        "table.remove({})",
        "table.remove({}, 0)",
        "table.concat(t, '-', 2)",
        "table.concat({ {} })",
        "table.unpack(t, 2)",
        "table.unpack(t, -1, 1)",
        "#table.move(t, 1, 3, 2)",
        "table.sort(t)",
        "table.sort({ 1, 'a' })",
        "string.rep('ab', 3, ',')",
        "string.rep('ab', -1, ',')",
        "tonumber('ff', 16)",
        "xpcall(error, string.upper, 'x', 0)",
        "xpcall(math.max, error, 1, 2)",
        "pcall(error, 7)",
        "rawlen(t)",
        "pairs(t)(t, 2)",
        "pairs(setmetatable({}, { __pairs = function() return 1, 2, 3, 4 end }))",
        "table.insert(setmetatable(t, { __insert = error }), 9)",
        "(function(set, n) for i = 1, 4 do set[function() return i end] = i end \
          for _ in next, set do for _ in next, set do n = n + 1 end end return n end)({}, 0)",
        "string.rep('a', 2.5)",
        "string.rep(1, '2', 3)",
        "string.find('abc', 'b', 1.5)",
        "string.gsub('aa', 'a', 1, 1.5)",
        "xpcall(type, nil, 1)",
        "math.random((1 << 53) + 1, (1 << 53) + 1)",
        "math.random(math.maxinteger, math.maxinteger)",
        "math.type(math.random(math.mininteger, math.maxinteger))",
        "math.random(2^63)",
        "math.random(1, nil)",
        "math.random(1, 1, 1)",
        "math.random('1')",
        "math.randomseed((1 << 53) + 1, 7)",
        "select('#', math.randomseed())",
    ];
    for call in calls {
        let source = format!(
            "local t = {{ 3, 1, 2 }}
             local r = table.pack(pcall(function() return {call} end))
             for i = 1, r.n do r[i] = tostring(r[i]) end
             return r[1] == 'true' and table.concat(r, ' ') .. '|' .. table.concat(t, ' ') or 'error'"
        );
        let expected: String = mlua::Lua::new().load(&source).call(()).unwrap();
        assert_eq!(run(&source), Value::Text(expected), "{call}");
    }
}

#[test]
fn a_seed_reproduces_random_numbers() {
    let draws = |seed| {
        let sandbox = Sandbox::new();
        sandbox.seed_random(seed);
        run_in(&sandbox, "return { math.random(), math.random(1e9), math.random(-5, 5) }").unwrap()
    };
    assert_eq!(draws(1), draws(1));
    assert_ne!(draws(1), draws(2));
    assert_eq!(
        run("local seen = {} for _ = 1, 99 do seen[math.random(2, 4) - 1] = true end return #seen"),
        Value::Integer(3)
    );
}

#[test]
fn an_error_has_the_games_own_file_line_and_traceback() {
    let source = "local function inner()\n  table.concat({ {} })\nend\ninner()";
    let fault = run_in(&Sandbox::new(), source).unwrap_err();
    let expected = "rules/a.lua:2: invalid value (table) at index 1 in table for 'concat'\n  \
                    rules/a.lua:2: in local 'inner'\n  rules/a.lua:4: in main chunk";
    assert_eq!(fault.to_string(), expected);
    assert_eq!(failure("\nerror('plain', 0)"), "rules/a.lua:2: plain");
}

#[test]
fn a_long_path_is_not_cut_short() {
    let file = format!("rules/{}/door.lua", "deep/".repeat(20));
    assert_eq!(
        Sandbox::new().compile(&file, "\nx = = 1").unwrap_err().to_string(),
        format!("{file}:2: unexpected symbol near '='")
    );
}

#[test]
fn pcall_gives_the_engines_errors_as_strings_with_a_position() {
    let source = "local _, why = pcall(function()\n  local _ = ('a'):find('[')\nend)\nreturn why";
    assert_eq!(run(source), "rules/a.lua:2: malformed pattern (missing ']')".into());
}

#[test]
fn a_name_is_suggested_only_if_it_is_near() {
    let names = ["open", "close_after", "zone_size", "color"];
    for (slip, meant) in
        [("opn", "open"), ("oepn", "open"), ("OPEN", "open"), ("colour", "color"), ("zone", "zone_size")]
    {
        assert_eq!(did_you_mean(slip, names), format!("; did you mean {meant:?}?"));
    }
    assert_eq!(did_you_mean("weight", names), "");
}
