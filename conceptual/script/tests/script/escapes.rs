//! Ways to run for ever, to take all memory or to reach outside.

use std::time::Duration;

use dee_model::value::Value;
use dee_script::{Budget, Sandbox, arm_watchdog, charge};

use crate::{failure, run, run_in};

/// Only instructions count here, so that what stops each script is the deterministic limit.
const UNTIMED: Budget = Budget { time: Duration::MAX, ..Budget::HANDLER };

/// Each script is stopped, at its own line, and leaves the sandbox fit for use.
#[track_caller]
fn assert_stopped(scripts: &[&str], reason: &str) {
    let sandbox = Sandbox::new();
    for script in scripts {
        let chunk = sandbox
            .compile("rules/a.lua", &format!("local function spin() while true do end end {script}"))
            .unwrap();
        let fault = sandbox.run(UNTIMED, || chunk.call::<()>(())).expect_err(script);
        let message = fault.diagnostic.to_string();
        assert!(fault.over_budget && message.contains(reason), "{script}: {message}");
        assert!(message.starts_with("rules/a.lua:1: the script has spent its budget"), "{script}: {message}");
        assert_eq!(run_in(&sandbox, "return 1 + 1").unwrap(), Value::Integer(2));
        assert!(sandbox.lua().used_memory() < 1 << 20, "{script} left its memory behind");
    }
}

#[test]
fn an_endless_loop_is_stopped_whatever_catches_the_error() {
    let scripts = [
        "spin()",
        "::again:: goto again",
        "return pcall(spin)",
        "while true do pcall(spin) end",
        "while true do pcall(error) end",
        "while true do pcall(string.rep) end",
        "xpcall(spin, spin)",
        "xpcall(error, spin)",
        "local function again() return again() end again()",
        "local function fork() pcall(fork) pcall(fork) end fork()",
        "error(setmetatable({}, { __tostring = spin }))",
        "table.sort({ 1, 2 }, spin)",
        "string.gsub('a', '.', spin)",
    ];
    assert_stopped(&scripts, "instructions");
}

#[test]
fn a_loop_in_a_close_handler_is_stopped() {
    let scripts = [
        "local x <close> = setmetatable({}, { __close = spin })",
        "local x <close> = setmetatable({}, { __close = spin }) spin()",
        "local function again() local x <close> = setmetatable({}, { __close = again }) spin() end again()",
    ];
    assert_stopped(&scripts, "instructions");
}

#[test]
fn a_finaliser_cannot_be_set() {
    let message = failure("setmetatable({}, { __gc = function() while true do end end })");
    assert_eq!(message, "rules/a.lua:1: a metatable cannot have __gc here");
    let sandbox = Sandbox::new();
    run_in(&sandbox, "local meta = {} setmetatable({}, meta) meta.__gc = function() finalised = true end")
        .unwrap();
    sandbox.lua().gc_collect().unwrap();
    assert_eq!(run_in(&sandbox, "return finalised").unwrap(), Value::Nil);
}

#[test]
fn a_backtracking_pattern_is_stopped() {
    let scripts = [
        "string.find(('a'):rep(100), ('a*'):rep(30) .. 'b')",
        "string.match(('a'):rep(100), ('.-'):rep(30) .. 'b')",
        "string.gsub(('a'):rep(40), ('a?'):rep(40) .. ('a'):rep(40) .. 'b', '')",
        "for _ in string.gmatch(('a'):rep(1e5), '.*b') do end",
        "string.find(('('):rep(1e6), '%b()')",
        "string.find(('a'):rep(2e6), ('a'):rep(1e6) .. 'b', 1, true)",
    ];
    assert_stopped(&scripts, "instructions");
}

#[test]
fn a_native_loop_over_a_huge_range_is_stopped() {
    let scripts = [
        "table.move({}, 1, 1 << 60, 2)",
        "table.move({}, '1', '1e18', 2)",
        "table.concat(setmetatable({}, { __index = type }), '', 1, 1 << 60)",
        "table.insert(setmetatable({}, { __len = function() return 1 << 60 end }), 1, 0)",
        "table.remove(setmetatable({}, { __len = function() return 1 << 60 end }), 1)",
        "table.sort(setmetatable({}, { __len = function() return 1 << 30 end }))",
        "while true do table.unpack({}, 1, 9e5) end",
        "local t = {} for i = 1, 1e5 do t[-i] = i end while true do pairs(t) end",
        "local s = ('1'):rep(1e6) while true do tonumber(s) end",
        "local s = ('1'):rep(1e6) while true do utf8.len(s) end",
        "local s = ('1'):rep(2e5) while true do s:byte(1, -1) end",
        "local s = ('1'):rep(1e6) while true do local _ = s .. 'x' end",
        "local s = ('1'):rep(1e6) while true do s:upper() end",
    ];
    assert_stopped(&scripts, "instructions");
    assert_eq!(run("return string.rep('', 1 << 60)"), "".into());
}

#[test]
fn allocating_without_end_is_stopped() {
    let scripts = [
        "local t = {} while true do t[#t + 1] = {} end",
        "local t = {} while true do t[#t + 1] = ('x'):rep(1e6) .. #t end",
        "local s = 'x' while true do s = s .. s end",
        "pcall(string.rep, 'x', 1e10)",
        "string.gsub(('x'):rep(1e4), '.', ('y'):rep(1e4))",
        "local s = ('x'):rep(1e6) table.concat(setmetatable({}, { __index = function() return s end }), '', 1, 1e5)",
        "string.pack('c2000000000', '')",
    ];
    assert_stopped(&scripts, "memory");
}

#[test]
fn garbage_does_not_count_as_memory_held() {
    let source = "local n = 0 for i = 1, 100 do n = n + #(('x'):rep(1e6)) end return n";
    assert_eq!(run(source), Value::Integer(100_000_000));
}

#[test]
fn endless_recursion_is_stopped() {
    assert_stopped(&["local function deeper() return 1 + deeper() end deeper()"], "nested calls");
    for native in ["string.gsub('a', '.', deeper)", "tostring(setmetatable({}, { __tostring = deeper }))"] {
        let source = format!("local function deeper() return {native} .. '' end deeper()");
        // The size of a process's main stack, which is where the rules run.
        let thread = std::thread::Builder::new().stack_size(8 << 20).spawn(move || failure(&source));
        assert!(thread.unwrap().join().unwrap().contains("stack overflow"));
    }
}

#[test]
fn a_loop_of_host_calls_pays_for_each() {
    let sandbox = Sandbox::new();
    let spawn = sandbox.lua().create_function(|_, ()| charge(10_000)).unwrap();
    sandbox.lua().globals().set("spawn", spawn).unwrap();
    let fault = run_in(&sandbox, "calls = 0\nwhile true do calls = calls + 1 pcall(spawn) end").unwrap_err();
    assert!(fault.over_budget && fault.diagnostic.line == 2, "{fault}");
    assert_eq!(run_in(&sandbox, "return calls > 2400 and calls <= 2500").unwrap(), Value::Boolean(true));
}

#[test]
fn a_thread_runs_under_the_budget_of_each_resume() {
    let sandbox = Sandbox::new();
    let body = sandbox
        .compile("tests/a.lua", "local yield = ...\npcall(yield)\nwhile true do pcall(error) end")
        .unwrap();
    let thread = sandbox.lua().create_thread(body).unwrap();
    sandbox.run(UNTIMED, || thread.resume::<()>(sandbox.yield_function())).unwrap();
    let fault = sandbox.run(UNTIMED, || thread.resume::<()>(())).unwrap_err();
    assert!(fault.over_budget && fault.diagnostic.line == 3, "{fault}");
}

#[test]
fn the_watchdog_stops_what_no_count_would() {
    arm_watchdog();
    let sandbox = Sandbox::new();
    let slow = "local a, b = ('x'):rep(4e6), ('x'):rep(4e6) while a == b do end";
    let chunk = sandbox.compile("rules/a.lua", slow).unwrap();
    let budget = Budget { instructions: u64::MAX, time: Duration::from_millis(20), ..Budget::HANDLER };
    let fault = sandbox.run(budget, || chunk.call::<()>(())).unwrap_err();
    assert!(fault.diagnostic.message.ends_with("more than 20 ms of processor time"), "{fault}");
}

#[test]
fn there_is_no_way_to_files_processes_or_bytecode() {
    let globals = "local names = {} for name in pairs(_G) do names[#names + 1] = name end return table.concat(names, ' ')";
    let expected = "_G _VERSION assert error getmetatable ipairs math next pairs pcall print rawequal rawget rawlen \
                    rawset select setmetatable string table tonumber tostring type utf8 xpcall";
    assert_eq!(run(globals), expected.into());
    assert_eq!(
        run("return string.dump == nil and ('').dump == nil and not getmetatable('')"),
        Value::Boolean(true)
    );
    let bytecode = Sandbox::new().compile("rules/a.lua", "\x1bLuaT").unwrap_err();
    assert!(bytecode.message.contains("attempt to load a binary chunk"), "{bytecode}");
}
