//! Destroyed entities: they leave nothing that grows, and a reference to one goes on answering.

use serde_json::json;

use crate::rig::Rig;

const RULES: &str = r#"
local Box = dee.class("Box", { fields = {
  friend = { type = "entity" }, bag = { default = {} }, unsaved = { default = {}, save = false }, heard = { default = {} },
} })
function Box:hear(...)
  local gone = select(-1, ...)
  table.insert(self.heard, gone.type .. " " .. gone.name)
end
dee.entity("box", { conceptual = "Box" })
dee.entity("moth", {})
"#;
const PLACES: &str = "dee.place('first', 'box', {}) dee.place('last', 'box', {})";
const GONE: &str =
    "local function gone(name) local e = dee.spawn('moth', { name = name }) e:destroy() return e end";

fn churn(rig: &mut Rig, thousands: usize) {
    (0..thousands).for_each(|_| _ = rig.eval("for i = 1, 1000 do dee.spawn('moth'):destroy() end"));
}

#[test]
fn destroyed_entities_leave_no_more_rows_as_time_goes_on_and_their_ids_are_not_reused() {
    let mut rig = Rig::new(RULES, PLACES);
    for _ in 0..4 {
        churn(&mut rig, 15);
        assert!(rig.rows() < 25_000);
        rig.restart();
    }
    assert_eq!(rig.eval("dee.spawn('moth').id"), json!(60_003));
}

#[test]
fn a_reference_to_a_destroyed_entity_keeps_its_type_and_name_wherever_it_is_held() {
    let mut rig = Rig::new(RULES, PLACES);
    rig.join(1, "ada");
    rig.eval(&format!(
        "{GONE} local box = dee.find('first')
         box.friend, box.bag, box.unsaved = gone('field'), {{ {{ gone('value') }}, [gone('key')] = 1 }}, {{ gone('unsaved') }}
         box:after(5, 'hear', gone('timer'))
         dee.player('ada'):ask({{ text = 'Well?', choices = {{ 'yes' }} }}, box, 'hear', gone('dialogue'))"
    ));
    churn(&mut rig, 25);
    assert!(rig.rows() < 20_000);
    assert_eq!(rig.eval("dee.find('first').unsaved[1].name"), json!("unsaved"));
    let answer = [("dialog", dee_model::value::Value::Integer(1)), ("choice", "yes".into())];
    let first = rig.id("first");
    rig.act(1, first, dee_model::interface::built_in::ANSWER, &answer).unwrap();
    rig.restart();
    rig.advance(6.0);
    let lua = "local box = dee.find('first') local e = box.friend
        return { e.name, e.type, e:is('moth'), e:exists(), box.bag[1][1].name, next(box.bag, 1).name, box.heard }";
    let heard = ["moth dialogue", "moth timer"];
    assert_eq!(rig.eval(lua), json!(["field", "moth", true, false, "value", "key", heard]));
}

#[test]
fn a_reference_that_moves_behind_the_collector_is_not_missed() {
    let mut rig = Rig::new(RULES, "dee.place('first', 'box', {})");
    // The ballast makes a cycle last for several transactions.
    rig.eval("for i = 1, 20 do local t = {} for j = 1, 5000 do t[j] = j end dee.spawn('box').bag = t end");
    rig.eval(&format!(
        "{GONE} dee.spawn('box', {{ name = 'last' }}).bag = {{ gone('written'), gone('inserted') }}"
    ));
    churn(&mut rig, 21);
    rig.eval(
        "local first, last = dee.find('first'), dee.find('last')
         first.friend = last.bag[1] first.bag = {} last.bag[1] = false",
    );
    rig.eval("local last = dee.find('last') table.insert(dee.find('first').bag, last.bag[2]) last.bag = {}");
    assert!(rig.rows() > 20_000);
    churn(&mut rig, 5);
    assert!(rig.rows() < 20_000);
    assert_eq!(
        rig.eval("{ dee.find('first').friend.name, dee.find('first').bag[1].name }"),
        json!(["written", "inserted"])
    );
}
