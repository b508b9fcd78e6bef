//! Values between Lua and the store, and vectors.

use dee_model::space::Vector;
use dee_model::value::Value;
use dee_script::{Sandbox, describe, read_only_vector, to_lua};

use crate::{failure, run, run_in};

fn with_vectors() -> Sandbox {
    let sandbox = Sandbox::new();
    let (lua, globals) = (sandbox.lua(), sandbox.lua().globals());
    globals.set("vector", sandbox.vector_function()).unwrap();
    globals.set("home", read_only_vector(lua, Vector::new(3.0, 0.0, 4.0)).unwrap()).unwrap();
    sandbox
}

#[test]
fn a_value_survives_the_trip_through_lua() {
    let inner =
        Value::list([Value::Integer(1), Value::Number(1.0), Value::Vector(Vector::new(1.0, 2.5, -3.0))]);
    let value = Value::record([("list", inner), ("name", "Zoë".into()), ("on", Value::Boolean(false))]);
    let sandbox = Sandbox::new();
    sandbox.lua().globals().set("value", to_lua(sandbox.lua(), &value).unwrap()).unwrap();
    assert_eq!(run_in(&sandbox, "return value").unwrap(), value);
    assert_eq!(describe(&value), r#"{ list = { 1, 1, { 1, 2.5, -3 } }, name = "Zoë", on = false }"#);
}

#[test]
fn what_cannot_be_stored_is_refused_by_name() {
    let cases = [
        ("{ 0 / 0 }", "NaN"),
        ("{ math.huge }", "infinity"),
        ("{ print }", "a function"),
        ("'\\xff'", "UTF-8"),
        ("{ [0.5] = 1 }", "not 0.5"),
        ("{ [{}] = 1 }", "not table"),
        ("(function() local t = {} t.t = t return t end)()", "nest at most 32"),
        ("(function() local t = {} for _ = 1, 30 do t = { t, t } end return t end)()", "budget"),
    ];
    for (value, reason) in cases {
        let message = failure(&format!("return {value}"));
        assert!(message.contains(reason), "{value}: {message}");
    }
    assert_eq!(run("return { [2.0] = true, true }"), Value::list([true, true].map(Value::Boolean)));
}

#[test]
fn vectors_have_components_length_and_arithmetic() {
    let sandbox = with_vectors();
    let sum = run_in(&sandbox, "return -(2 * vector(1, 2, 3) + { 1, 0, 0 } - home / 2)").unwrap();
    assert_eq!(sum, Value::Vector(Vector::new(-1.5, -4.0, -4.0)));
    let facts = "local v = vector(3, 0, 4)
                 return v == home and v.z == 4 and home.x == home[1] and #home == 3 and home:length() == 5
                   and v:unit() == vector(0.6, 0, 0.8) and v:dot({ 1, 1, 1 }) == 7
                   and vector(1, 0, 0):cross({ 0, 1, 0 }) == vector(0, 0, 1) and 'at ' .. v == 'at { 3, 0, 4 }'";
    assert_eq!(run_in(&sandbox, facts).unwrap(), Value::Boolean(true));
    let fault = run_in(&sandbox, "\nlocal _ = home + 1").unwrap_err();
    assert_eq!(fault.diagnostic.to_string(), "rules/a.lua:2: expected a vector { x, y, z }, not 1");
}

#[test]
fn a_write_to_part_of_a_fields_vector_is_not_silently_lost() {
    let sandbox = with_vectors();
    for write in ["home.y = 1", "home[2] = 1"] {
        assert!(run_in(&sandbox, write).unwrap_err().diagnostic.message.contains("assign a whole vector"));
    }
    let copy = run_in(&sandbox, "local v = vector(home) v.y = 1 return v").unwrap();
    assert_eq!(copy, Value::Vector(Vector::new(3.0, 1.0, 4.0)));
}
