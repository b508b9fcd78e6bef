//! Players' scripts: what one call may take, and that nothing outlasts it.

use dee_model::value::Value;
use dee_script::{UntrustedSandbox, work_done};

fn sandbox() -> UntrustedSandbox {
    UntrustedSandbox::new("return function(script, input) return script.main and script.main(input) end")
        .unwrap()
}

#[test]
fn a_runaway_is_stopped_at_its_line_for_the_cost_of_one_call() {
    let sandbox = sandbox();
    let runaways = [
        "spin()",
        "while true do pcall(spin) end",
        "xpcall(spin, spin)",
        "local _ <close> = setmetatable({}, { __close = spin }) spin()",
        "error(setmetatable({}, { __tostring = spin }))",
        "print(setmetatable({}, { __tostring = spin }))",
        "while true do print(1) end",
        "local function deeper() return 1 + deeper() end deeper()",
        "local function wider(...) return wider(1, ...) end wider(table.unpack({}, 1, 50000))",
        "local t = {} for i = 1, 1e9 do t[i] = {} end",
        "local s = ('\\0'):rep(20000)",
        "local s = 'x' while true do s = s .. s end",
        "string.pack('c2000000000', '')",
        "local t = setmetatable({}, { __index = function() return 'x' end }) table.concat(t, ('y'):rep(9000), 1, 9000)",
        "table.move({}, 1, 1e15, 2)",
        "(('a'):rep(9000)):find(('a*'):rep(30) .. 'b')",
    ];
    for runaway in runaways {
        let (source, before) =
            (format!("local function spin() while true do end end {runaway}"), work_done());
        let error = sandbox.call(&format!("\n{source}"), &Value::Nil, 0).expect_err(runaway);
        assert!(error.over_budget && error.diagnostic.line == 2, "{runaway}: {error}");
        assert_eq!(work_done() - before, 1_000_000, "{runaway}");
        assert!(sandbox.take_printed().len() <= 10);
        let echoed = sandbox.call("function main(input) return input end", &Value::Integer(7), 0);
        assert_eq!(echoed.unwrap(), Value::Integer(7));
    }
}

#[test]
fn a_result_that_is_small_only_by_sharing_is_stopped() {
    let source = "function main() local t = {} for _ = 1, 14 do t = { t, t, t, t } end return t end";
    assert!(sandbox().call(source, &Value::Nil, 0).unwrap_err().over_budget);
}

#[test]
fn a_call_leaves_nothing_for_the_next() {
    let sandbox = sandbox();
    let attempts = [
        "mark = 1",
        "_G.mark = 1",
        "string.mark = 1",
        "rawset(string, 'mark', 1)",
        "table.insert(math, 1)",
        "table.move({ 1 }, 1, 1, 1, math)",
        "setmetatable(string, { __index = function() return 1 end })",
        "getmetatable('').__index.mark = 1",
        "getmetatable(_G).__index.mark = 1",
        "getmetatable(setmetatable({}, string)).mark = 1",
        "local meta = {} local t = setmetatable({}, meta) meta.__contents = string rawset(t, 'mark', 1)",
        "select(2, pairs(string)).mark = 1",
        "math.randomseed(1)",
    ];
    let look = "function main() return { mark, string.mark, ('').mark, math[1], math.random(1000000) } end";
    let untouched = sandbox.call(look, &Value::Nil, 5).unwrap();
    for attempt in attempts {
        _ = sandbox.call(attempt, &Value::Nil, 0);
        assert_eq!(sandbox.call(look, &Value::Nil, 5).unwrap(), untouched, "{attempt}");
    }
}

#[test]
fn a_library_that_returns_no_function_is_refused() {
    assert!(UntrustedSandbox::new("return {}").is_err());
}
