//! Who is sent which fields, and how changes within tables travel.

use dee_client_protocol::message::ToClient;
use dee_cluster_protocol::message::{Audience, FieldUpdate, ToGateway};
use dee_model::ids::{ConnectionId, EntityId, WorldId};
use dee_model::table::{Edit, FieldEdit};
use dee_model::value::{Key, Value};

use crate::harness::{Harness, RULES, WALKER, catalog};

const OTHER: EntityId = EntityId(2);

fn two_walkers() -> Harness {
    let mut harness = Harness::new(catalog());
    harness.join(1);
    (1..=2).for_each(|entity| harness.put(entity, WALKER, WorldId::MAIN, [0.0, 0.0]));
    harness.ticks(3);
    harness
}

fn told(harness: &mut Harness, message: ToGateway) -> Vec<ToClient> {
    harness.sent_to_clients();
    harness.receive(RULES, message);
    harness.ticks(3);
    harness.sent_to_clients()
}

fn plan() -> Vec<(String, Value)> {
    vec![("plan".to_owned(), Value::record([("go", Value::Integer(1))]))]
}

fn in_team(entity: EntityId, team: &str) -> ToGateway {
    let team = Some(team.to_owned());
    ToGateway::Fields(vec![FieldUpdate {
        entity,
        whole: true,
        team,
        team_only: plan(),
        ..FieldUpdate::default()
    }])
}

fn joins(team: &str) -> ToGateway {
    ToGateway::Team(ConnectionId(1), Some(team.to_owned()))
}

#[test]
fn a_change_of_either_sides_team_shows_or_hides_team_fields_at_once() {
    let mut harness = two_walkers();
    let whole = |entity, fields| [ToClient::Fields { entity, whole: true, fields }];
    assert_eq!(told(&mut harness, in_team(OTHER, "red")), []);
    assert_eq!(told(&mut harness, joins("blue")), []);
    assert_eq!(told(&mut harness, joins("red")), whole(OTHER, plan()));
    assert_eq!(told(&mut harness, in_team(OTHER, "blue")), whole(OTHER, Vec::new()));
    assert_eq!(told(&mut harness, joins("blue")), whole(OTHER, plan()));
    // New rules grant a team afresh.
    assert_eq!(told(&mut harness, ToGateway::Admit(ConnectionId(1), EntityId(1))), whole(OTHER, Vec::new()));
    assert_eq!(told(&mut harness, in_team(EntityId(1), "green")), whole(EntityId(1), plan()));
}

#[test]
fn an_edit_goes_to_its_audience_alone_and_is_kept_for_later_viewers() {
    let mut harness = two_walkers();
    told(&mut harness, in_team(OTHER, "red"));
    let edit = |number| FieldEdit {
        field: "plan".to_owned(),
        path: Vec::new(),
        edit: Edit::Set(Key::Text("go".to_owned()), Value::Integer(number)),
    };
    let edited = |number| {
        let edits = vec![(Audience::Team, edit(number))];
        ToGateway::Fields(vec![FieldUpdate { entity: OTHER, edits, ..FieldUpdate::default() }])
    };
    assert_eq!(told(&mut harness, edited(2)), []);
    let fields = vec![("plan".to_owned(), Value::record([("go", Value::Integer(2))]))];
    assert_eq!(told(&mut harness, joins("red")), [ToClient::Fields { entity: OTHER, whole: true, fields }]);
    assert_eq!(told(&mut harness, edited(3)), [ToClient::FieldEdits(OTHER, vec![edit(3)])]);
}
