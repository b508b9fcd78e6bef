//! Verbs: the engine's checks, the class's own, and menus.

use dee_cluster_protocol::message::{Reach, ReachInfo, ToConceptual, ToGateway};
use dee_model::ids::{ConnectionId, EntityId};
use dee_model::value::Value;
use serde_json::json;

use crate::rig::{NEAR, Rig, assert_contains};

const DOOR: &str = r#"
local Door = dee.class("Door", { fields = { open = { default = false }, force = { default = 0 } } })
local function nothing() end
Door:verb("open", {
  label = "Open", args = { force = { type = "number", min = 0, max = 1, default = 1 } },
  when = function(self) return not self.open, "It is open." end,
  run = function(self, actor, args) self.open, self.force = true, args.force actor:tell("Creak.") end,
})
Door:verb("knock", { range = 10, through = true, cooldown = 5, run = nothing })
Door:verb("mark", { range = "any", args = { who = { type = "entity" }, notes = { default = {} } }, run = nothing })
Door:verb("cheat", { when = function(self) self.open = true return true end, run = nothing })
Door:verb("dream", { range = "self", run = nothing })
Door:verb("slam", { run = function(self, actor)
  self.force = 9 actor:tell("Bang.") pcall(dee.refuse, "Gently.")
end })
dee.entity("door", { conceptual = "Door", dynamic = { kind = "fixed", shape = { box = { 2, 3, 0.2 } } } })
"#;

fn door() -> (Rig, EntityId) {
    let mut rig = Rig::new(DOOR, r#"dee.place("d", "door", { at = { 0, 1.5, -8 } })"#);
    rig.join(1, "ada");
    let door = rig.id("d");
    (rig, door)
}

#[test]
fn range_and_sight_are_enforced_from_the_gateways_stamp() {
    let (mut rig, door) = door();
    let reach = |distance, in_sight| Some(Reach { distance, in_sight });
    for (verb, reach, allowed) in [
        ("open", None, false),
        ("open", reach(3.1, true), false),
        ("open", reach(f64::NAN, true), false),
        ("open", reach(1.0, false), false),
        ("dream", NEAR.reach, false),
        ("knock", reach(9.0, false), true),
        ("open", reach(3.0, true), true),
    ] {
        let act = rig.next_act(door, verb, &[]);
        assert_eq!(rig.act_from(1, act, ReachInfo { reach, ..NEAR }).is_ok(), allowed, "{verb} at {reach:?}");
    }
}

#[test]
fn when_is_checked_again_before_run_and_may_only_read() {
    let (mut rig, door) = door();
    assert!(rig.act(1, door, "cheat", &[]).is_err());
    assert_contains(&rig.rules.take_errors()[0], "read-only");
    assert_eq!(rig.act(1, door, "open", &[]), Ok(()));
    assert_eq!(rig.act(1, door, "open", &[]), Err("It is open.".into()));
    assert_eq!((rig.eval("dee.find('d').force"), rig.told()), (json!(1), vec!["Creak."]));
}

#[test]
fn bad_arguments_are_refused_before_any_rule_runs() {
    let (mut rig, door) = door();
    let (who, forged) = (("who", Value::Entity(door)), Value::Entity(EntityId(u64::MAX)));
    for (verb, args, reason) in [
        ("open", vec![("force", Value::Integer(2))], "force"),
        ("open", vec![("force", Value::Number(f64::NAN))], "force"),
        ("open", vec![("farce", Value::Integer(1))], "farce"),
        ("mark", vec![], "who"),
        ("mark", vec![("who", forged.clone())], "who must be an entity that exists"),
        ("mark", vec![who.clone(), ("notes", Value::list([forged]))], "notes must be an entity that exists"),
        ("fly", vec![], "You cannot do that"),
    ] {
        assert_contains(&rig.act(1, door, verb, &args).unwrap_err(), reason);
    }
    assert_eq!((rig.act(1, door, "mark", &[who]), rig.rules.take_errors()), (Ok(()), vec![]));
}

#[test]
fn a_refusal_undoes_everything_even_under_pcall() {
    let (mut rig, door) = door();
    assert_eq!(rig.act(1, door, "slam", &[]), Err("Gently.".into()));
    assert_eq!(
        (rig.eval("dee.find('d').force"), rig.told().len(), rig.rules.take_errors().len()),
        (json!(0), 0, 0)
    );
}

#[test]
fn a_cooldown_is_one_players_and_survives_a_restart() {
    let (mut rig, door) = door();
    rig.act(1, door, "knock", &[]).unwrap();
    rig.restart();
    rig.join(2, "ada");
    rig.join(3, "bob");
    assert_eq!(
        (rig.act(2, door, "knock", &[]), rig.act(3, door, "knock", &[])),
        (Err("Wait 5 s.".into()), Ok(()))
    );
    rig.advance(5.0);
    assert_eq!(rig.act(2, door, "knock", &[]), Ok(()));
}

#[test]
fn a_menu_gives_the_reason_for_each_verb_that_is_not_on_offer() {
    let (mut rig, door) = door();
    rig.client(ToConceptual::Menu(ConnectionId(1), door, ReachInfo::at(5.0)));
    let Some(ToGateway::Menu(_, _, entries)) = rig.to_gateway.last() else { panic!() };
    let entries: Vec<_> = entries.iter().map(|entry| (&*entry.verb, entry.refusal.as_deref())).collect();
    let far = Some("It is too far away.");
    assert_eq!(entries, [("cheat", far), ("knock", None), ("mark", None), ("open", far), ("slam", far)]);
}

#[test]
fn nothing_leaves_before_it_is_durable() {
    let (mut rig, door) = door();
    rig.clear_sent();
    let act = rig.next_act(door, "open", &[]);
    rig.deliver(crate::rig::GATEWAY, ToConceptual::Act(ConnectionId(1), act, NEAR));
    let in_flight = rig.rules.take_commit().unwrap();
    // This changes nothing, but its answer would show that the door has opened.
    rig.deliver(crate::rig::GATEWAY, ToConceptual::Menu(ConnectionId(1), door, NEAR));
    assert!(rig.to_gateway.is_empty() && !rig.rules.idle() && rig.rules.take_commit().is_none());
    drop(in_flight);
    rig.restart();
    assert_eq!(rig.eval("dee.find('d').open"), json!(false));
}
