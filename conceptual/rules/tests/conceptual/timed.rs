//! Timed verbs: each `start` is followed by one `run` or one `interrupted`, whatever happens meanwhile.

use dee_client_protocol::message::ToClient;
use dee_cluster_protocol::message::{ToConceptual, ToGateway};
use dee_cluster_protocol::role::Core;
use dee_model::ids::{ConnectionId, EntityId};
use dee_model::interface::built_in::CANCEL;
use serde_json::{Value as Json, json};

use crate::rig::{NEAR, Rig};

const RULES: &str = r#"
local Bed = dee.class("Bed", { fields = { fails = { type = "string" } } })
local function timed(keys)
  for _, handler in ipairs({ "start", "run", "interrupted" }) do
    keys[handler] = function(self, actor, _, actors)
      if self.fails == handler then dee.refuse("No " .. handler .. ".") end
      table.insert(actor.notes, handler .. #actors)
    end
  end
  return keys
end
function Bed:located() end
Bed:verb("sleep", timed({ duration = 10, exclusive = true }))
Bed:verb("admire", timed({ duration = function() return 3 end, range = 5, cooldown = 4, hidden = true }))
Bed:verb("carry", timed({ duration = 10, actors = { min = 2, max = 3 } }))
dee.entity("bed", { extends = "crate", conceptual = "Bed" })
"#;

fn rig(players: &[&str]) -> (Rig, EntityId) {
    let mut rig = Rig::new(RULES, "dee.place('bed', 'bed', { at = { 2, 1, 2 } })");
    players.iter().zip(1..).for_each(|(name, connection)| _ = rig.join(connection, name));
    let bed = rig.id("bed");
    (rig, bed)
}

fn notes(rig: &mut Rig, player: &str) -> Json {
    rig.eval(&format!("table.concat(dee.player('{player}').notes, ' ')"))
}

#[test]
fn every_way_of_ending_early_calls_interrupted_once_and_never_run() {
    let ways: [fn(&mut Rig, EntityId); 7] = [
        |rig, bed| rig.act(1, bed, CANCEL, &[]).unwrap(),
        |rig, bed| rig.client(ToConceptual::OutOfRange(ConnectionId(1), bed)),
        |rig, _| rig.client(ToConceptual::Disconnect { connection: ConnectionId(1), quit: true }),
        |rig, _| _ = rig.eval("dee.interrupt(dee.player('ada'))"),
        |rig, _| _ = rig.eval("dee.find('bed'):destroy()"),
        |rig, _| _ = rig.eval("dee.find('bed'):put_in(dee.spawn('crate'))"),
        |rig, _| _ = rig.eval("dee.find('bed').fails = 'run'"),
    ];
    for (index, way) in ways.into_iter().enumerate() {
        let (mut rig, bed) = rig(&["ada"]);
        rig.act(1, bed, "sleep", &[]).unwrap();
        way(&mut rig, bed);
        rig.advance(11.0);
        assert_eq!(notes(&mut rig, "ada"), "start1 interrupted1", "way {index}");
        assert_eq!((rig.eval("dee.doing(dee.player('ada'))"), rig.rules.take_errors()), (Json::Null, vec![]));
    }
}

#[test]
fn another_timed_verb_interrupts_the_first_unless_its_start_refuses() {
    let (mut rig, bed) = rig(&["ada"]);
    rig.act(1, bed, "sleep", &[]).unwrap();
    rig.eval("dee.find('bed').fails = 'start'");
    assert_eq!(rig.act(1, bed, "admire", &[]), Err("No start.".into()));
    rig.refuses("dee.interrupt(dee.player('ada')) error('no')", "no");
    assert_eq!(rig.eval("dee.find('bed').fails = nil return dee.doing(dee.player('ada')).verb"), "sleep");
    rig.act(1, bed, "admire", &[]).unwrap();
    rig.advance(3.0);
    assert_eq!(notes(&mut rig, "ada"), "start1 interrupted1 start1 run1");
}

#[test]
fn a_broken_interrupted_does_not_trap_the_actor() {
    let (mut rig, bed) = rig(&["ada", "bob"]);
    rig.act(1, bed, "sleep", &[]).unwrap();
    assert_eq!(rig.act(2, bed, "sleep", &[]), Err("Someone else is using it.".into()));
    rig.eval("dee.find('bed').fails = 'interrupted'");
    rig.act(1, bed, CANCEL, &[]).unwrap();
    assert_eq!(rig.act(2, bed, "sleep", &[]), Ok(()));
}

#[test]
fn a_joint_verb_takes_latecomers_up_to_its_most_and_ends_below_its_least() {
    let (mut rig, bed) = rig(&["ada", "bob", "cy", "di"]);
    rig.act(1, bed, "carry", &[]).unwrap();
    rig.advance(60.0);
    rig.act(2, bed, "carry", &[]).unwrap();
    rig.advance(5.0);
    rig.act(3, bed, "carry", &[]).unwrap();
    assert_eq!(rig.act(4, bed, "carry", &[]), Err("There is no room for another.".into()));
    rig.act(1, bed, CANCEL, &[]).unwrap();
    rig.advance(5.0);
    let all = ["ada", "bob", "cy"].map(|name| notes(&mut rig, name));
    assert_eq!(all, ["start2 interrupted3", "start2 run2", "start3 run2"]);

    rig.act(4, bed, "carry", &[]).unwrap();
    rig.act(1, bed, "carry", &[]).unwrap();
    rig.act(1, bed, CANCEL, &[]).unwrap();
    assert_eq!(notes(&mut rig, "di"), "start2 interrupted2");
}

#[test]
fn a_restart_keeps_the_verb_and_sends_its_tether_and_cooldown_again() {
    let (mut rig, bed) = rig(&["ada"]);
    rig.act(1, bed, "admire", &[]).unwrap();
    rig.restart();
    rig.connect(2, "ada", 1, true);
    let tether =
        |message: &ToGateway| matches!(message, ToGateway::WatchRange(_, Some((to, 5.0))) if *to == bed);
    assert!(rig.to_gateway.iter().any(tether));
    assert!(
        rig.take_client_messages(2)
            .iter()
            .any(|it| matches!(it, ToClient::Cooldown(_, verb, _) if verb == "admire"))
    );
    rig.advance(5.0);
    assert_eq!((notes(&mut rig, "ada"), rig.rules.next_wake()), (json!("start1 run1"), None));
}

#[test]
fn a_reload_gives_it_the_newest_code_or_ends_it_with_its_verb() {
    let (mut rig, bed) = rig(&["ada", "bob"]);
    rig.act(1, bed, "sleep", &[]).unwrap();
    rig.act(2, bed, "admire", &[]).unwrap();
    rig.save("rules/game.lua", &RULES.replace("#actors", "'!'").replace("\"admire\"", "\"gaze\"")).unwrap();
    assert_eq!(rig.eval("dee.doing(dee.player('bob'))"), Json::Null);
    rig.advance(10.0);
    assert_eq!([notes(&mut rig, "ada"), notes(&mut rig, "bob")], ["start1 run!", "start1"]);
}

#[test]
fn run_waits_while_its_entity_awaits_an_answer() {
    let (mut rig, bed) = rig(&["ada"]);
    let mut record = rig.own(bed);
    rig.act(1, bed, "sleep", &[]).unwrap();
    rig.eval("dee.find('bed').body:locate('located')");
    rig.advance(11.0);
    assert_eq!(notes(&mut rig, "ada"), "start1");
    record.applied = 1;
    let position = record.pose.position;
    rig.report_done(&mut record, 1, position);
    assert_eq!(notes(&mut rig, "ada"), "start1 run1");
}

#[test]
fn a_menu_leaves_out_hidden_verbs() {
    let (mut rig, bed) = rig(&["ada"]);
    rig.client(ToConceptual::Menu(ConnectionId(1), bed, NEAR));
    let Some(ToGateway::Menu(_, _, entries)) = rig.to_gateway.last() else { panic!() };
    assert_eq!(Vec::from_iter(entries.iter().map(|entry| &*entry.verb)), ["carry", "sleep"]);
}
