//! Classes: fields, inheritance, verbs and migrations.

use dee_compiler::See;
use dee_model::interface::Range;
use dee_model::interface::ValueKind;
use dee_model::space::Vector;
use dee_model::value::Value;

use crate::{assert_each_refused, eval, load, mistakes};

#[test]
fn a_class_may_extend_one_in_a_later_file() {
    let child = "Trapdoor = dee.class('Trapdoor', { extends = 'Door', fields = { wait = { default = 9 }, deep = { default = true } } })
                 local early = dee.super(Trapdoor).shut
                 function Trapdoor:shut() return 'trap ' .. dee.super(Trapdoor).shut(self) .. early(self) end";
    let parent =
        "local Door = dee.class('Door', { fields = { wait = { default = 5, max = 60, see = 'all' } } })
                  function Door:shut() return 'door' end
                  function Door:knock() return 'who?' end
                  Door:verb('open_up', { run = function() end })";
    let content = load(&[("rules/a.lua", child), ("rules/z.lua", parent)]);
    let trapdoor = &content.classes["Trapdoor"];
    assert_eq!(trapdoor.lineage, ["Trapdoor", "Door"]);
    assert_eq!(trapdoor.fields.keys().collect::<Vec<_>>(), ["wait", "deep"]);
    let wait = &trapdoor.fields["wait"];
    assert_eq!((&wait.default, wait.max, wait.see), (&Value::Integer(9), Some(60.0), See::All));
    assert_eq!(trapdoor.methods.keys().collect::<Vec<_>>(), ["knock", "shut"]);
    assert_eq!(
        (trapdoor.verbs["open_up"].label.as_str(), trapdoor.verbs["open_up"].range),
        ("Open up", Range::Within(3.0))
    );
    assert_eq!(eval(&content, "Trapdoor.shut() .. Trapdoor.knock()"), Ok("trap doordoorwho?".into()));
    assert!(eval(&content, "Trapdoor.shut = nil").unwrap_err().contains("read-only"));
    assert!(
        eval(&content, "dee.class('Late')").unwrap_err().contains("only while rules and worlds are loading")
    );
}

#[test]
fn a_field_takes_only_what_its_declaration_allows() {
    let source = "dee.class('A', { fields = {
        heat = { default = 0, min = 0, max = 1.5, clamp = true }, coins = { type = 'integer', min = 0 },
        mood = { default = 'sad', one_of = { 'sad', 'glad' } }, tag = { type = 'string', max_length = 3 },
        home = { default = dee.vector(0, 0, 0) }, bag = { default = {}, max_length = 1 } } })";
    let content = load(&[("rules/a.lua", source)]);
    let fields = &content.classes["A"].fields;
    assert_eq!([fields["heat"].kind, fields["home"].kind], [ValueKind::Number, ValueKind::Vector]);
    let list = Value::list([1, 2, 3].map(Value::Integer));
    let cases = [
        ("heat", Value::Integer(7), Ok(Value::Number(1.5))),
        ("heat", Value::Number(-0.5), Ok(Value::Integer(0))),
        ("heat", Value::Number(f64::NAN), Err("must be a number, not NaN")),
        ("coins", Value::Number(2.0), Ok(Value::Integer(2))),
        ("coins", Value::Number(2.5), Err("must be an integer, not 2.5")),
        ("coins", Value::Number(1e30), Err("must be an integer, not 1e30")),
        ("coins", Value::Integer(-1), Err("must be at least 0, not -1")),
        ("mood", "mad".into(), Err(r#"must be one of "sad", "glad", not "mad""#)),
        ("tag", "Zoë".into(), Ok("Zoë".into())),
        ("tag", "four".into(), Err("must have at most 3 characters (its max_length), not 4")),
        ("home", list.clone(), Ok(Value::Vector(Vector::new(1.0, 2.0, 3.0)))),
        ("bag", list, Err("must have at most 1 entries (its max_length), not 3")),
        ("bag", Value::Boolean(true), Err("must be a table, not true")),
    ];
    for (name, value, expected) in cases {
        assert_eq!(fields[name].check(value), expected.map_err(dee_compiler::InvalidValue::new), "{name}");
    }
}

#[test]
fn a_wrong_field_is_refused_by_name() {
    assert_each_refused(
        "dee.class('A', { fields = { @ } })",
        &[
            (
                "n = { defalt = 1, type = 'number' }",
                r#"A.fields.n has no key "defalt"; did you mean "default"?"#,
            ),
            ("n = { type = 'numbr' }", r#"did you mean "number"?"#),
            ("n = { see = 'all' }", r#"needs a "type" or a "default""#),
            ("n = 5", "must be a table such as { default = 0 }"),
            ("n = { default = 0 / 0 }", "A.fields.n.default must be a finite number, not NaN"),
            ("n = { default = 9, max = 5 }", "A.fields.n.default must be at most 5, not 9"),
            ("n = { type = 'number', min = 9, max = 5 }", "has a min of 9, above its max of 5"),
            ("n = { default = '', min = 1 }", r#"min does not apply to the type "string""#),
            ("n = { default = 1, see = 'everyone' }", r#"must be one of "all", "owner""#),
            ("name = { default = '' }", "the engine's own name"),
            ("a = { default = 1, was = 'b' }, b = { default = 1 }", "which is still a field"),
            ("a = { default = 1, was = 'c' }, b = { default = 1, was = 'c' }", r#"renamed "a" already"#),
        ],
    );
}

#[test]
fn a_verbs_arguments_are_required_unless_they_have_a_default() {
    let source = "dee.class('A'):verb('push', { run = print, range = 'self',
                    args = { force = { default = 1, max = 2 }, way = { type = 'string' } } })";
    let content = load(&[("rules/a.lua", source)]);
    let push = &content.classes["A"].verbs["push"];
    let check = |args: &[(&str, Value)]| push.check_args(&Value::record(args.iter().cloned()));
    let up = ("way", Value::from("up"));
    assert_eq!(
        check(std::slice::from_ref(&up)),
        Ok(Value::record([("force", Value::Integer(1)), up.clone()]))
    );
    assert_eq!(check(&[]).unwrap_err(), r#"push needs the argument "way""#);
    assert_eq!(
        check(&[up.clone(), ("force", Value::Integer(3))]).unwrap_err(),
        "force must be at most 2, not 3"
    );
    assert_eq!(
        check(&[up, ("forse", Value::Integer(1))]).unwrap_err(),
        r#"push has no argument "forse"; did you mean "force"?"#
    );
}

#[test]
fn renames_versions_and_migrations_are_declared() {
    let source = "dee.class('A', { version = 3, fields = { gold = { default = 0, was = 'coins' } },
                    migrate = { [2] = function(old) return old end, [3] = function(old) return old end } })
                  dee.class('B', { extends = 'A' })";
    let content = load(&[("rules/a.lua", source)]);
    let (a, b) = (&content.classes["A"], &content.classes["B"]);
    assert_eq!((a.version, a.migrations.keys().copied().collect()), (3, vec![2, 3]));
    assert_eq!((b.version, b.migrations.len(), b.fields["gold"].was.as_deref()), (1, 0, Some("coins")));
}

#[test]
fn every_mistake_is_reported_at_once_on_the_line_of_its_key() {
    let rules = "local Door = dee.class('Door', {
          fields = {
            open = { default = false },
            wait = {
              default = 5,
              mxa = 60,
            },
          },
        })
        Door:verb('open', {
          when = function(self) local range, label = 1, 2 return range, label end,
          label = 7,
          run = print,
        })
        dee.entity('door', { conceptual = 'Dor' })";
    let found = mistakes(&[
        ("game.toml", "title = 'T'\n\n[worlds.main]\nzone_sise = 32\n"),
        ("rules/a.lua", rules),
        ("rules/b.lua", "dee.entity('wall', {})\nlocal x = = 1"),
        ("worlds/main.lua", "dee.place('a', 'wall')\ndee.place('b', 'dor')"),
    ]);
    let expected = [
        r#"game.toml:4: worlds.main has no key "zone_sise"; did you mean "zone_size"?"#,
        r#"rules/a.lua:6: Door.fields.wait has no key "mxa"; did you mean "max"?"#,
        "rules/a.lua:12: Door:open.label must be a string, not 7",
        r#"rules/a.lua:15: there is no class "Dor"; did you mean "Door"?"#,
        "rules/b.lua:2: unexpected symbol near '='",
        r#"worlds/main.lua:2: there is no entity type "dor"; did you mean "door"?"#,
    ];
    assert_eq!(found, expected);
}
