//! What the console sees and changes of entities.

use dee_admin_protocol::accounts::StaffLog;
use dee_admin_protocol::debugging::Recording;
use dee_admin_protocol::entities::{Destination, EntityDetail, EntityFilter};
use dee_admin_protocol::paging::PageRequest;
use dee_admin_protocol::{AdminErrorKind, AdminReply, RulesRequest};
use dee_model::ids::EntityId;
use serde_json::{Value as Json, from_value, json};

use crate::rig::{Rig, assert_contains};

const RULES: &str = r##"local Chest = dee.class("Chest", { fields = {
  coins = { default = 5, max = 99 }, owner = { type = "entity" }, marks = { default = {} },
} })
function Chest:add(more)
  local total = self.coins + more
  self.coins = total
end
Chest:verb("fill", { args = { more = { type = "number" } }, run = function(self, actor, args)
  self:add(args.more)
end })
dee.entity("chest", {
  conceptual = "Chest", dynamic = { kind = "fixed", shape = { ball = 1 } }, visual = { color = "#102030" },
})"##;
const WORLD: &str = r#"dee.place("Old Chest", "chest", { at = { 0, 1, 0 } })"#;

fn object(json: Json) -> serde_json::Map<String, Json> {
    from_value(json).unwrap()
}

impl Rig {
    fn detail(&mut self, ask: RulesRequest) -> Box<EntityDetail> {
        match self.ask(ask) {
            Ok(AdminReply::Entity(detail)) => detail,
            other => panic!("{other:?}"),
        }
    }

    fn latest_recording(&mut self, id: EntityId) -> Recording {
        let number = self.detail(RulesRequest::Entity(id)).transactions[0].number;
        let Ok(AdminReply::Recording(recording)) = self.ask(RulesRequest::Recording(number)) else {
            panic!("not recorded")
        };
        recording
    }
}

#[test]
fn a_search_is_paged_and_a_map_puts_players_first() {
    let mut rig = Rig::new(RULES, WORLD);
    let ada = rig.join(1, "ada");
    rig.eval("for n = 1, 30 do dee.spawn(n % 2 == 0 and 'chest' or 'crate', { at = { 10 * n, 1, 0 } }) end");
    let mut search = |text: &str, is: Option<&str>, from| {
        let search = EntityFilter {
            text: Some(text.to_owned()),
            is: is.map(str::to_owned),
            world: Some("main".to_owned()),
        };
        let Ok(AdminReply::EntityPage(page)) =
            rig.ask(RulesRequest::Search(search, PageRequest { from, limit: 10 }))
        else {
            panic!()
        };
        (page.items.len(), page.next)
    };
    let (count, next) = search("", Some("Chest"), None);
    assert_eq!((count, search("", Some("Chest"), next)), (10, (6, None)));
    assert_eq!(
        [search("old c", None, None), search("#2", None, None), search("CRA", Some("Chest"), None)],
        [(1, None), (1, None), (0, None)]
    );

    let Ok(AdminReply::Map(chart)) =
        rig.ask(RulesRequest::Map("main".to_owned(), [-1.0, -1.0, 100.0, 1.0], 5))
    else {
        panic!()
    };
    assert_eq!((chart.bodies[0].id, chart.bodies.len(), chart.left_out), (ada.0, 5, 7));
    rig.eval("dee.find('Old Chest').coins = 21");
    let Ok(AdminReply::FieldStats(spread)) =
        rig.ask(RulesRequest::FieldStats("Chest".to_owned(), "coins".to_owned()))
    else {
        panic!()
    };
    assert_eq!((spread.count, spread.min, spread.mean, spread.max), (16, Some(5.0), Some(6.0), Some(21.0)));
}

#[test]
fn fields_are_set_all_or_none_and_audited() {
    let mut rig = Rig::new(RULES, WORLD);
    let (ada, chest) = (rig.join(1, "ada"), rig.id("Old Chest"));
    for wrong in
        [json!({ "owner": ada, "coins": 100 }), json!({ "coins": 1, "owner": 999 }), json!({ "coin": 1 })]
    {
        assert_eq!(
            rig.ask(RulesRequest::SetFields(chest, object(wrong))).unwrap_err().kind,
            AdminErrorKind::Invalid
        );
    }
    assert_eq!((rig.detail(RulesRequest::Entity(chest)).written, rig.log(StaffLog::Audit)), (vec![], vec![]));

    let fields =
        object(json!({ "coins": 7, "owner": { "id": ada }, "marks": { format!("#{ada}"): [1, 2] } }));
    rig.detail(RulesRequest::SetFields(chest, fields.clone()));
    rig.eval("dee.find('Old Chest'):every(60, 'add', 1)");
    rig.restart();
    let detail = rig.detail(RulesRequest::Entity(chest));
    assert_eq!(
        (detail.fields, &*detail.timers[0].method, detail.timers[0].every),
        (fields, "add", Some(60.0))
    );
    assert_eq!(
        (&detail.dynamic["shape"], detail.visual),
        (&json!({ "ball": 1.0 }), json!({ "color": "#102030" }))
    );
    assert_eq!(rig.eval("dee.find('Old Chest').marks[dee.player('ada')][2]"), json!(2));
    assert_eq!(
        rig.detail(RulesRequest::SetFields(chest, object(json!({ "coins": null })))).fields["coins"],
        json!(5)
    );
    assert_eq!(rig.log(StaffLog::Audit)[0], r#"mod: chest "Old Chest" #1: set {"coins":null}"#);
}

#[test]
fn an_entity_is_spawned_moved_used_and_destroyed() {
    let mut rig = Rig::new(RULES, WORLD);
    let ada = rig.join(1, "ada");
    let spawn =
        json!({ "type": "chest", "name": "new", "place": { "at": [90, 1, 0] }, "fields": { "coins": 1 } });
    let id = EntityId(rig.detail(RulesRequest::Spawn(from_value(spawn).unwrap())).entity.id);
    rig.ask(RulesRequest::Move(id, Destination { at: Some([500.0, 2.0, 0.0]), ..Destination::default() }))
        .unwrap();
    rig.ask(RulesRequest::Move(id, Destination { yaw: Some(90.0), ..Destination::default() })).unwrap();
    assert_eq!(
        rig.ask(RulesRequest::Move(id, Destination { at: Some([1e30; 3]), ..Destination::default() }))
            .unwrap_err()
            .kind,
        AdminErrorKind::Invalid
    );
    let fill = |more: Json| RulesRequest::Verb(id, "fill".to_owned(), ada, object(json!({ "more": more })));
    rig.ask(fill(json!(2))).unwrap();
    assert_contains(&rig.ask(fill(json!("two"))).unwrap_err().detail, "more must be a number");
    let detail = rig.detail(RulesRequest::Entity(id));
    assert_eq!((detail.entity.position, &detail.fields["coins"]), (Some([500.0, 2.0, 0.0]), &json!(3)));
    rig.ask(RulesRequest::Destroy(id)).unwrap();
    assert_eq!(rig.ask(RulesRequest::Entity(id)).unwrap_err().kind, AdminErrorKind::NotFound);
}

#[test]
fn a_traced_entitys_transactions_are_recorded_line_by_line() {
    let mut rig = Rig::new(RULES, WORLD);
    let (ada, chest) = (rig.join(1, "ada"), rig.id("Old Chest"));
    let more = |more| [("more", dee_model::value::Value::Integer(more))];
    rig.act(1, chest, "fill", &more(1)).unwrap();
    let latest = rig.detail(RulesRequest::Entity(ada)).transactions.remove(0);
    assert_eq!((&*latest.handler, latest.recorded), ("Chest verb fill", false));

    rig.ask(RulesRequest::Trace(ada, true)).unwrap();
    rig.act(1, chest, "fill", &more(2)).unwrap();
    rig.save("rules/game.lua", &format!("-- Moved down.\n{RULES}")).unwrap();
    let recording = rig.latest_recording(chest);
    let lines = recording
        .steps
        .iter()
        .map(|step| (step.line, step.depth, step.locals.last().unwrap().value.as_str()));
    assert_eq!(
        Vec::from_iter(lines),
        [(9, 0, "{ more = 2 }"), (5, 1, "2"), (6, 1, "8"), (7, 1, "8"), (10, 0, "{ more = 2 }")]
    );
    assert_eq!(recording.steps[0].locals[0].value, r#"chest "Old Chest" #1"#);
    assert_eq!(
        (&recording.effects[..], &*recording.files[0].text),
        (&[r#"set coins of chest "Old Chest" to 8"#.to_owned()][..], RULES)
    );

    rig.advance(900.0);
    rig.act(1, chest, "fill", &more(3)).unwrap();
    assert!(!rig.detail(RulesRequest::Entity(chest)).transactions[0].recorded);
}

#[test]
fn an_error_comes_with_its_locals() {
    let mut rig = Rig::new(RULES, WORLD);
    rig.eval("dee.find('Old Chest'):after(1, 'add', 100)");
    rig.advance(1.0);
    let Ok(AdminReply::ErrorDetails(faults)) = rig.ask(RulesRequest::ErrorDetails) else { panic!() };
    let locals = faults[0].locals.iter().map(|local| format!("{} = {}", local.name, local.value));
    assert_eq!(Vec::from_iter(locals), [r#"self = chest "Old Chest" #1"#, "more = 100", "total = 105"]);
    let chest = rig.id("Old Chest");
    assert_contains(
        rig.detail(RulesRequest::Entity(chest)).transactions[0].failure.as_ref().unwrap(),
        "rules/game.lua:6: ",
    );

    let refusal = rig.ask(RulesRequest::AuditedEval("local x = 1\nx = = 2".to_owned())).unwrap_err();
    assert_eq!((refusal.kind, refusal.errors[0].line), (AdminErrorKind::Invalid, 2));
    let Ok(AdminReply::Evaluated(done)) =
        rig.ask(RulesRequest::AuditedEval("print('hi') return 2".to_owned()))
    else {
        panic!()
    };
    assert_eq!((done.value, done.printed), (json!(2), vec!["hi".to_owned()]));
}

#[test]
fn a_trace_keeps_what_others_do_to_its_entity_however_busy_the_world_is() {
    let sweep = "function Chest:sweep() for _, chest in ipairs(dee.all('chest')) do chest.coins = 1 end end";
    let mut rig = Rig::new(&format!("{RULES}\n{sweep}"), WORLD);
    rig.eval("for n = 1, 40 do dee.spawn('chest', { name = 'c' .. n, at = { 10 * n, 1, 0 } }) end");
    let (quiet, busy) = (rig.id("c40"), rig.id("c1"));
    [quiet, busy].into_iter().for_each(|id| drop(rig.ask(RulesRequest::Trace(id, true)).unwrap()));
    rig.eval("dee.find('Old Chest'):after(1, 'sweep')");
    rig.advance(1.0);
    rig.eval("dee.find('c1'):every(0.1, 'add', 0)");
    (0..600).for_each(|_| rig.advance(0.1));

    let recording = rig.latest_recording(quiet);
    assert_eq!(recording.transaction.handler, "Chest:sweep");
    assert_eq!(
        recording.effects[..2],
        [r#"set coins of chest "c1" to 1"#, r#"set coins of chest "c40" to 1"#]
    );
    assert_eq!(rig.detail(RulesRequest::Entity(busy)).transactions.len(), 500);
    let untraced = rig.id("c39");
    assert_eq!(rig.detail(RulesRequest::Entity(untraced)).transactions[0].handler, "Chest:sweep");
}
