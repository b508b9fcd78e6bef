//! Who is sent which fields, and how much of a table is sent when part of it changes.

use dee_client_protocol::message::ToClient;
use dee_cluster_protocol::message::{Audience, FieldUpdate, ToConceptual, ToGateway};
use dee_model::value::Value;
use dee_model::wire;

use crate::rig::Rig;

const RULES: &str = r#"
dee.class("Flag", { fields = { plan = { default = { "wait" }, see = "team" }, board = { default = {}, see = "all" } } })
dee.entity("flag", { conceptual = "Flag", visual = { shape = { ball = 1 } } })
"#;

fn rig() -> Rig {
    let mut rig = Rig::new(RULES, "dee.place('flag', 'flag', { at = { 0, 0, 0 } })");
    let flag = rig.id("flag");
    rig.client(ToConceptual::Subscribe(vec![flag]));
    rig
}

fn update(rig: &mut Rig, change: &str) -> FieldUpdate {
    rig.clear_sent();
    rig.eval(&format!("local flag = dee.find('flag') {change}"));
    let mut sent = rig
        .to_gateway
        .iter()
        .filter_map(|it| if let ToGateway::Fields(all) = it { all.first() } else { None });
    sent.next().expect(change).clone()
}

#[test]
fn team_fields_go_apart_and_only_once_there_is_a_team() {
    let mut rig = rig();
    assert_eq!(update(&mut rig, "flag.plan = { 'hide', 'and', 'wait' }").team_only, []);
    let joined = update(&mut rig, "dee.team(flag, 'red')");
    assert_eq!((joined.whole, joined.team.as_deref(), joined.team_only.len()), (true, Some("red"), 1));
    assert!(joined.public.iter().all(|(name, _)| name != "plan"));
    assert!(matches!(update(&mut rig, "flag.plan[1] = 'run'").edits[..], [(Audience::Team, _)]));
    rig.restart();
    assert_eq!(rig.eval("dee.team(dee.find('flag'))"), "red");
    rig.refuses("dee.team(dee.find('flag'), 3)", "a team is a name");
}

#[test]
fn a_holder_sees_team_fields_only_while_it_is_of_that_team() {
    let mut rig = rig();
    rig.join(1, "ada");
    let mut sees_plan = |change: &str| {
        rig.eval(&format!("local flag, ada = dee.find('flag'), dee.player('ada') {change}"));
        let Some(ToClient::Held(held)) = rig.take_client_messages(1).pop() else { panic!("{change}") };
        held.fields.iter().any(|(name, _)| name == "plan")
    };
    assert!(!sees_plan("dee.team(flag, 'red') flag:put_in(ada)"));
    assert!(sees_plan("dee.team(ada, 'red')"));
    assert!(!sees_plan("dee.team(flag, 'blue')"));
    rig.restart();
    rig.connect(1, "ada", 2, false);
    assert!(rig.to_gateway.iter().any(|it| matches!(it, ToGateway::Team(_, Some(team)) if team == "red")));
}

#[test]
fn a_change_within_a_table_sends_only_that() {
    let mut rig = rig();
    let mut copy = update(&mut rig, "for i = 1, 1000 do flag.board[i] = { n = i } end").public.remove(0).1;
    for change in [
        "flag.board[7].n = 0",
        "table.remove(flag.board, 1) table.insert(flag.board, 5, { n = 1 }) flag.board[5].n = 2",
        "flag.board.name = 'x' pcall(function() flag.board[9] = nil error('caught') end)",
    ] {
        let sent = update(&mut rig, change);
        assert!(sent.public.is_empty() && wire::encode(&sent).len() < 150, "{sent:?}");
        sent.edits.into_iter().for_each(|(_, edit)| edit.apply(&mut copy));
        assert_eq!(copy, rig.try_eval("dee.find('flag').board").unwrap());
    }
    let replaced = update(&mut rig, "flag.board[1] = 1 flag.board = { 2 } flag.board[2] = 3");
    assert_eq!(
        (replaced.public[0].1.clone(), replaced.edits),
        (Value::list([2, 3].map(Value::Integer)), vec![])
    );
    let churned = update(&mut rig, "for i = 1, 100 do flag.board[1] = i end");
    assert_eq!((churned.public.len(), churned.edits.len()), (1, 0));
}
