//! Brains in real processes, and bots that play by one.

use dee_tests::{World, failure, signal, until};
use nix::sys::signal::Signal;
use serde_json::json;

const RULES: &str = r##"
local BODY = { kind = "character", shape = { capsule = { 0.4, 1.8 } }, speed = 6 }
local Bell = dee.class("Bell", { fields = { rung = { default = {} } } })
Bell:verb("ring", { args = { word = { type = "string" } }, run = function(self, actor, args) self.rung[actor] = args.word end })
Bell:verb("polish", { run = function() end })
Bell:verb("steal", { when = function() return false end, run = function() end })
dee.entity("bell", { conceptual = "Bell", dynamic = { kind = "fixed", shape = { ball = 0.5 } }, visual = { color = "#ddaa00" } })
dee.entity("wall", { dynamic = { kind = "fixed", shape = { box = { 8, 3, 0.2 } } }, visual = { color = "#888888" } })
dee.entity("player", { dynamic = BODY, visual = { color = "#3d74d6" } })
dee.entity("ringer", { extends = "player", brain = "ringer" })
"##;
const WORLD: &str =
    "dee.place('bell', 'bell', { at = { 0, 1, -4 } }) dee.place('wall', 'wall', { at = { 0, 1.5, -3 } })";

fn brain(word: &str) -> String {
    format!(
        "dee.brain('ringer', {{ interval = 0.2, think = function(me)
            local bell = me:nearby('bell')[1]
            if bell and me:queued() == 0 then
                me:queue(bell, 'ring', {{ word = '{word}' }})
                me:queue(bell, 'steal')
            end
        end, on_reply = function(me, reply)
            assert(reply.ok, 'caught')
        end }})"
    )
}

fn start(settings: &str, options: &[&str]) -> World {
    let files = [
        ("game.toml", settings),
        ("rules/bell.lua", RULES),
        ("worlds/main.lua", WORLD),
        ("brains/ringer.lua", &brain("ding")),
    ];
    World::start(&files, options)
}

fn until_all_ring(world: &World, word: &str, count: usize) {
    let rung = format!(
        "local n = 0 for _, it in pairs(dee.find('bell').rung) do n = n + (it == '{word}' and 1 or 0) end return n"
    );
    until("every creature to ring", || (world.eval(&rung) == json!(count)).then_some(()));
}

#[test]
fn creatures_outlive_a_killed_brain_process_take_a_saved_brain_and_report_its_errors() {
    let world = start("", &["--brains", "2"]);
    world.eval("for x = 1, 12 do dee.spawn('ringer', { at = { x - 6, 0.9, 2 } }) end");
    until_all_ring(&world, "ding", 12);

    signal(world.pid("brain-1"), Signal::SIGKILL);
    world.save("brains/ringer.lua", &brain("dong"));
    until_all_ring(&world, "dong", 12);
    until("the brain's error", || {
        world.json(&["logs", "--errors"]).to_string().contains("brains/ringer.lua:8: caught").then_some(())
    });
}

#[test]
fn bots_play_by_a_brain_where_guests_are_off_and_report_what_they_did_not_reach() {
    let world = start("avatar = 'player'\nguests = false", &[]);
    let report = world.json(&["bots", "--count", "3", "--seconds", "5", "--brain", "ringer"]);
    assert_eq!(report["connected"], 3);
    assert!(report["verbs_used"]["ring"].as_u64() > Some(0), "{report}");
    assert_eq!(report["verbs_unreached"], json!(["bell.polish", "bell.steal"]));
    assert_eq!(report["errors"], json!({ "brains/ringer.lua:8: caught": report["script_errors"] }));

    let refusal = failure(&mut world.command(&["bots", "--brain", "ringr"]));
    assert!(refusal.contains("the game has no brain \"ringr\"; did you mean \"ringer\"?"), "{refusal}");
}
