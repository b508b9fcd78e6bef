//! The VM that runs a game's own tests.

use dee_conceptual::{TestCall, TestCallError, TestScript, TestStep};
use dee_model::value::Value;

use crate::rig::{Rig, assert_contains, folder};

const RULES: &str = r#"
local Jar = dee.class("Jar", { fields = { beans = { default = {} } } })
function Jar:add(bean) table.insert(self.beans, bean) end
function Jar:refuse() dee.refuse("No.") end
dee.entity("jar", { conceptual = "Jar" })
"#;

/// Runs a test whose body starts on line 2, with a harness that has no zones or clients.
fn run(body: &str) -> (TestStep, Vec<TestCall>) {
    let mut rig = Rig::new(RULES, "dee.place('jar', 'jar', {})");
    rig.files.insert("tests/a.lua".into(), format!("dee.test('it', function(t)\n{body}\nend)"));
    let mut script = TestScript::load(&folder(&rig.files), 1).unwrap();
    assert_eq!(script.names(), ["it"]);
    script.begin(0);
    let (mut answer, mut calls) = (Ok(Value::Nil), Vec::new());
    loop {
        let step = script.resume(&mut rig.rules, rig.now, answer);
        rig.settle();
        let TestStep::Call(call) = step else { return (step, calls) };
        answer = Ok(Value::Nil);
        match &call {
            TestCall::Advance(seconds) => rig.advance(*seconds),
            TestCall::Restart(_) => rig.restart(),
            TestCall::Join(name, _) => answer = Ok(Value::Entity(rig.join(1, name))),
            TestCall::Body(_) => answer = Err(TestCallError("it has no body".to_owned())),
            _ => {}
        }
        calls.push(call);
    }
}

#[test]
fn handles_and_tables_survive_a_restart() {
    let body = "local jar = dee.find('jar') local beans = jar.beans
        jar:add('red') jar:after(1, 'add', 'blue')
        t:restart() t:advance(1)
        beans[3] = 'green' t:restart()
        assert(not pcall(jar.refuse, jar))
        t:equal(beans, { 'red', 'blue', 'green' }) t:equal(dee.vector(1, 2, 3), { 1, 2, 3.0 }) t:near({ 0, 1, 0 }, { 0, 1.01, 0 }, 0.05)";
    assert_eq!(run(body).0, TestStep::Passed);
}

#[test]
fn a_players_calls_reach_the_harness() {
    let (step, calls) = run(
        "local ada = t:join('ada') t:equal(ada.avatar.name, 'ada') ada:act(ada.avatar, 'hop', { n = 1 }) ada:quit()",
    );
    assert_eq!(step, TestStep::Passed);
    assert!(
        matches!(&calls[1], TestCall::Act { player, verb, args, .. } if player == "ada" && verb == "hop" && args.len() == 1)
    );
    assert_eq!(calls[2], TestCall::Quit("ada".into()));
}

#[test]
fn a_failure_shows_its_line_and_expected_against_actual() {
    for (body, failure) in [
        (
            "t:equal({ a = { 1, 2 } }, { a = { 1, 3 } })",
            "expected { a = { 1, 3 } }, but got { a = { 1, 2 } }; at .a[2], expected 3, but got 2",
        ),
        ("t:advance(1) t:equal(nil, false)", "expected false, but got nil"),
        ("t:near(1, 2, 0.5)", "expected 2 within 0.5, but got 1"),
        ("t:body(dee.find('jar'))", "it has no body"),
        ("t.advance(1)", "advance is a method"),
        ("assert(false, 'boom')", "boom"),
        ("dee.find('jar').beens = 1", "Jar has no field"),
        ("while true do end", ""),
    ] {
        let (TestStep::Failed(text), _) = run(body) else { panic!("{body} passed") };
        assert_contains(&text, &format!("tests/a.lua:2: {failure}"));
    }
}
