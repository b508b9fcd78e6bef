//! Methods that are renamed or removed while timers, requests and dialogues name them.

use dee_admin_protocol::RulesRequest;
use dee_admin_protocol::versions::ContentChange;
use dee_model::ids::ContentVersion;
use dee_model::interface::built_in::ANSWER;
use dee_model::space::Vector;
use dee_model::value::Value;
use serde_json::json;

use crate::rig::{Rig, assert_contains};

const RULES: &str = "rules/game.lua";
const WORLD: &str = "dee.place('bank', 'bank', { at = { 2, 1, 2 } })";
const ASK: &str = "dee.player('ada'):ask({ text = 'Well?', choices = { 'A' } }, dee.find('bank'), 'pay')";

/// A bank that has its one method from a mixin of its parent.
fn bank(method: &str, renamed: &str) -> String {
    format!(
        "local Payer = dee.class('Payer', {{ fields = {{ paid = {{ default = 0 }} }}, renamed = {{ {renamed} }} }})
        function Payer:{method}() self.paid = self.paid + 1 end
        dee.class('Office', {{ mixins = {{ 'Payer' }} }})
        dee.class('Bank', {{ extends = 'Office' }})
        dee.entity('bank', {{ extends = 'crate', conceptual = 'Bank' }})"
    )
}

fn open_bank() -> Rig {
    let mut rig = Rig::new(&bank("pay", ""), WORLD);
    rig.join(1, "ada");
    rig
}

fn paid_within(rig: &mut Rig, seconds: f64) -> u64 {
    rig.advance(seconds);
    rig.eval("dee.find('bank').paid").as_u64().unwrap()
}

fn roll_back(rig: &mut Rig, version: u64) -> Result<ContentChange, String> {
    rig.change(RulesRequest::Rollback { version: Some(ContentVersion(version)) }.by("bob"))
}

#[test]
fn content_that_would_lose_a_saved_call_is_refused() {
    for (lua, what) in [
        ("dee.find('bank'):after(5, 'pay')", "a timer"),
        ("dee.find('bank').body:locate('pay')", "a waiting request"),
        (ASK, "an open dialogue"),
    ] {
        let mut rig = open_bank();
        rig.eval(lua);
        let refusal = rig.save(RULES, &bank("settle", "")).unwrap_err();
        assert_contains(
            &refusal,
            &format!("Bank has no method \"pay\", but {what} of bank \"bank\" names it"),
        );
        assert_contains(&rig.try_restart().unwrap_err()[0].message, "renamed = { pay = false }");
        rig.save("worlds/main.lua", "").unwrap();
    }
}

#[test]
fn saved_calls_follow_a_rename_for_good() {
    let mut rig = open_bank();
    let (id, ada) = (rig.id("bank"), rig.join(1, "ada"));
    rig.eval(&format!("local bank = dee.find('bank') bank:after(5, 'pay') bank.body:locate('pay') {ASK}"));
    let mut record = rig.own(id);
    let change = rig.save(RULES, &bank("settle", "pay = 'remit', remit = 'settle'")).unwrap();
    assert!(change.changes.contains(&"bank: 3 saved calls of pay go to settle".to_owned()));
    rig.save(RULES, &bank("settle", "")).unwrap();

    rig.report_done(&mut record, 1, Vector::zeros());
    rig.act(1, ada, ANSWER, &[("dialog", Value::Integer(1)), ("choice", "A".into())]).unwrap();
    rig.restart();
    assert_eq!(paid_within(&mut rig, 6.0), 3);
}

#[test]
fn calls_of_a_method_that_is_declared_gone_are_dropped() {
    let mut rig = open_bank();
    rig.eval(&format!("local bank = dee.find('bank') bank:every(1, 'pay') bank.body:locate('pay') {ASK}"));
    rig.save(RULES, &bank("settle", "pay = false")).unwrap();
    // The bank no longer waits for the answer, so its timers run.
    rig.eval("dee.find('bank'):after(1, 'settle')");
    assert_eq!((paid_within(&mut rig, 5.0), rig.rules.take_errors()), (1, vec![]));
    let ada = rig.join(1, "ada");
    rig.act(1, ada, ANSWER, &[("dialog", Value::Integer(1)), ("choice", "A".into())]).unwrap_err();
}

#[test]
fn a_rename_is_taken_at_start_up_and_crossed_by_rollbacks() {
    let mut rig = open_bank();
    rig.eval("dee.find('bank'):every(10, 'pay')");
    rig.files.insert(RULES.into(), bank("settle", "pay = 'settle'"));
    rig.restart();
    rig.save(RULES, &bank("settle", "")).unwrap();
    assert_eq!(paid_within(&mut rig, 10.0), 1);
    for (version, paid) in [(1, 2), (3, 3)] {
        roll_back(&mut rig, version).unwrap();
        assert_eq!(paid_within(&mut rig, 10.0), paid);
    }
    rig.save("rules/game.lua", &(bank("settle", "") + "\nfunction Payer:audit() end")).unwrap();
    rig.eval("dee.find('bank'):after(1, 'audit')");
    assert_contains(&roll_back(&mut rig, 3).unwrap_err(), "e:cancel(\"audit\")");
}

#[test]
fn two_repeating_methods_that_become_one_repeat_once() {
    let mut rig = Rig::new(&(bank("pay", "") + "\nfunction Payer:tip() end"), WORLD);
    rig.eval("dee.find('bank'):every(10, 'pay') dee.find('bank'):every(10, 'tip')");
    rig.save(RULES, &bank("pay", "tip = 'pay'")).unwrap();
    assert_eq!(paid_within(&mut rig, 10.0), 1);
}

#[test]
fn a_rename_that_cannot_be_is_a_mistake() {
    let mut rig = open_bank();
    for (renamed, reason) in [
        ("pay = 'setle'", "did you mean \"settle\"?"),
        ("settle = false", "is still a method"),
        ("pay = true", "the method's new name, or false"),
        ("pay = 'remit', remit = 'pay'", "method"),
    ] {
        assert_contains(&rig.save(RULES, &bank("settle", renamed)).unwrap_err(), reason);
    }
    assert_eq!(rig.eval("dee.find('bank').paid"), json!(0));
}
