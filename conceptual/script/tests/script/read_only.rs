//! After loading, nothing that a file left behind can change, and all of it still reads as before.

use dee_model::value::Value;
use dee_script::{Budget, Sandbox, to_value};

/// Loads a file, freezes what it left, and calls the function that it returned.
fn after_loading(file_level: &str, handler: &str) -> Result<Value, String> {
    let sandbox = Sandbox::new();
    let chunk =
        sandbox.compile("rules/a.lua", &format!("{file_level}\nreturn function() {handler} end")).unwrap();
    let handler: mlua::Function = chunk.call(()).unwrap();
    let roots = [mlua::Value::Function(handler.clone()), mlua::Value::Table(sandbox.lua().globals())];
    if let Some(mistake) = sandbox.lasting_assignments(&roots).unwrap().first() {
        return Err(format!("at load: {mistake}"));
    }
    sandbox.freeze(&roots).unwrap();
    let result = sandbox.run(Budget::HANDLER, || to_value(sandbox.lua(), &handler.call(())?));
    result.map_err(|fault| fault.diagnostic.to_string())
}

#[test]
fn no_write_reaches_a_global_or_a_file_level_table() {
    let file =
        "known = 1 local t = { 3, 1, inner = { n = 1 } } local object = setmetatable({}, { __index = t })";
    let writes = [
        "fresh = 1",
        "known = 2",
        "_G.known = 2",
        "rawset(_G, 'known', 2)",
        "t[1] = 0",
        "t.new = 1",
        "t.inner.n = 2",
        "rawset(t, 1, 0)",
        "table.insert(t, 1)",
        "table.remove(t)",
        "table.sort(t)",
        "table.move({ 1 }, 1, 1, 1, t)",
        "setmetatable(t, nil)",
        "getmetatable(object).__index = nil",
        "object.inner.n = 2",
        "string.upper = nil",
        "math.pi = 3",
        "select(2, pairs(t)).new = 1",
        "getmetatable(setmetatable({}, t)).new = 1",
    ];
    for write in writes {
        let message = after_loading(file, write).expect_err(write);
        assert!(
            message.starts_with("rules/a.lua:2: cannot") && message.contains("read-only"),
            "{write}: {message}"
        );
    }
}

#[test]
fn a_write_to_a_global_is_called_that() {
    assert!(after_loading("", "visits = 1").unwrap_err().contains("cannot set the global \"visits\""));
}

#[test]
fn a_frozen_table_reads_as_it_did() {
    let file = "local t = { 'a', 'b', k = 'c' }";
    let reads = "local s = #t .. rawlen(t) .. rawget(t, 1) .. table.concat(t) .. select('#', table.unpack(t)) .. next(t)
                 for _, v in ipairs(t) do s = s .. v end
                 for _, v in pairs(t) do s = s .. v end
                 return s .. tostring(getmetatable(t)) .. ('x'):upper()";
    assert_eq!(after_loading(file, reads), Ok("22aab21ababcnilX".into()));
    assert_eq!(
        after_loading("local t = { { 1 } }", "return t"),
        Ok(Value::list([Value::list([Value::Integer(1)])]))
    );
}

#[test]
fn a_frozen_table_still_serves_as_a_metatable() {
    let file = "local Money = {} Money.__index = Money \
                function Money.new(n) return setmetatable({ n = n }, Money) end \
                function Money.__add(a, b) return Money.new(a.n + b.n) end \
                function Money:double() return self + self end \
                local FEE = Money.new(2)";
    let handler = "local sum = FEE:double() + Money.new(1)
                   sum.n = sum.n + 1
                   return getmetatable(sum) == Money and getmetatable(FEE) == Money and sum.n";
    assert_eq!(after_loading(file, handler), Ok(Value::Integer(6)));
}

#[test]
fn assignment_to_a_file_level_local_is_found_at_load() {
    let cases = [
        ("local count = 0", "count = count + 1", 2),
        ("local count = 0", "return pcall(function() count = 1 end)", 2),
        (
            "local function counter() local count = 0 return function() count = count + 1 end end local id = counter()",
            "id()",
            1,
        ),
    ];
    for (file, handler, line) in cases {
        let message = after_loading(file, handler).unwrap_err();
        let expected =
            format!("at load: rules/a.lua:{line}: cannot assign to the file-level local \"count\"");
        assert!(message.starts_with(&expected), "{message}");
    }
}

#[test]
fn locals_that_do_not_outlive_a_call_or_the_load_may_change() {
    let file = "local count = 0 local function tally() count = count + 1 end tally() tally()";
    let handler = "local sum = count local function add() sum = sum + 1 end add() return sum";
    assert_eq!(after_loading(file, handler), Ok(Value::Integer(3)));
}
