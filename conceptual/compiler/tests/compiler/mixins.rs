//! Mixins, and handlers that chain.

use dee_model::interface::Range;
use dee_model::value::Value;

use crate::{assert_each_refused, eval, load};

const RULES: &str = "
    local function class(name, options, ...)
      local made = dee.class(name, options)
      for _, method in ipairs({ ... }) do
        made[method] = function(self) table.insert(self.ran, name) end
      end
      _G[name] = made
    end
    class('Knight', { mixins = { 'Trader', 'Shooter' }, fields = { coins = { default = 20 } } }, 'on_join')
    class('Carrier', { fields = { coins = { default = 0, max = 99 } } }, 'on_join', 'pay')
    class('Trader', { mixins = { 'Carrier' } }, 'on_join', 'pay')
    class('Shooter', { mixins = { 'Carrier' } }, 'on_join', 'on_quit')
    class('King', { extends = 'Knight' })
    Carrier:verb('drop', { label = 'Let go', range = 1, run = print })
    Knight:verb('drop', { range = 7 })
    function King:on_join() dee.super(King).on_join(self) table.insert(self.ran, 'King') end
    dee.entity('king', { conceptual = 'King' })
    function ran(call)
      local self = { ran = {}, type = 'king', exists = function() return true end }
      call(self)
      return table.concat(self.ran, ' ')
    end";

#[test]
fn a_mixin_reached_twice_gives_its_members_once() {
    let content = load(&[("rules/a.lua", RULES)]);
    let king = &content.classes["King"];
    assert_eq!(king.lineage, ["King", "Knight", "Trader", "Carrier", "Shooter"]);
    assert_eq!((&king.fields["coins"].default, king.fields["coins"].max), (&Value::Integer(20), Some(99.0)));
    assert_eq!((&*king.verbs["drop"].label, king.verbs["drop"].range), ("Let go", Range::Within(7.0)));
    assert_eq!(eval(&content, "ran(King.pay)"), Ok("Trader".into()));
}

#[test]
fn every_mixins_handler_runs_once_before_the_classes_own() {
    let content = load(&[("rules/a.lua", RULES)]);
    assert_eq!(eval(&content, "ran(Knight.on_join)"), Ok("Carrier Trader Shooter Knight".into()));
    assert_eq!(eval(&content, "ran(King.on_join)"), Ok("Carrier Trader Shooter Knight King".into()));
    let notify = "ran(function(e) dee.notify(e, 'on_quit') dee.notify(e, 'on_nothing') dee.notify(nil, 'on_quit') end)";
    assert_eq!(eval(&content, notify), Ok("Shooter".into()));
}

#[test]
fn wrong_mixins_are_refused_by_name() {
    assert_each_refused(
        "local A, B = dee.class('A', { fields = { f = { default = 1 } } }), dee.class('B') @",
        &[
            ("dee.class('C', { mixins = { 'Aa' } })", r#"there is no class "Aa"; did you mean "A"?"#),
            (
                "dee.class('C', { mixins = { 'D' } }) dee.class('D', { extends = 'C' })",
                "cycle: C builds on D builds on C",
            ),
            (
                "A.pay, B.pay = print, print dee.class('C', { mixins = { 'A', 'B' } })",
                r#"both A and B have a method "pay"; declare it here to choose"#,
            ),
            (
                "dee.class('D', { fields = { f = { default = 2 } } }) dee.class('C', { extends = 'A', mixins = { 'D' } })",
                r#"both A and D have a field "f""#,
            ),
        ],
    );
}
