//! A client that tries every cheat gains nothing and loses trust, and an honest one on a bad line loses none.

use std::time::Duration;

use dee_client_protocol::input::InputPacket;
use dee_client_protocol::message::{Act, FromClient, ToClient};
use dee_compiler::Folder;
use dee_model::ids::EntityId;
use dee_model::input::{Input, MovementState};
use dee_model::space::Vector;
use dee_model::value::Value;
use dee_model::weapon::{Shot, SignalKind};
use dee_sim::{Cluster, Conditions, Options};

use crate::yard::{POOR, at, json, spawn};

const SETTINGS: &str = "avatar = 'player'\n[worlds.main]\nspawn = [4, 1, 4]\nview_distance = 30\n";
const RULES: &str = r##"
local Player = dee.class("Player", { fields = {
  score = { default = 0, see = "all" },
  pin = { default = "owners-eyes", see = "owner" },
  secret = { default = "nobodys-eyes" },
  shots = { default = 0 },
} })
function Player:on_fire() self.shots = self.shots + 1 end
Player:verb("win", { range = "self", run = function(self) self.score = self.score + 1 end })
dee.entity("player", {
  conceptual = "Player",
  dynamic = { kind = "character", shape = { capsule = { 0.4, 1.8 } }, speed = 4 },
  visual = { color = "#3b82f6", emotes = { jeer = { say = "Ha!" }, hop = { move = { 0, 1, 0 }, seconds = 0.2 } } },
})

local Safe = dee.class("Safe", { fields = { opened = { default = 0 }, label = { default = "", see = "all" } } })
local function open(self) self.opened = self.opened + 1 end
local function never() return false end
Safe:verb("open", { run = open })
Safe:verb("force", { when = never, run = open })
Safe:verb("backdoor", { hidden = true, when = never, run = open })
function Safe:spring() open(self) end
dee.entity("safe", { conceptual = "Safe", dynamic = { kind = "fixed", shape = { box = { 0.4, 2, 0.4 } } } })
dee.entity("wall", { dynamic = { kind = "fixed", shape = { box = { 6, 3, 0.2 } } } })
dee.entity("bullet", { dynamic = { kind = "projectile", shape = { ball = 0.05 }, lifetime = 0.5 } })
"##;
const ARM: &str =
    "dee.player('mal').body:arm({ projectile = 'bullet', speed = 50, interval = 0.5, rounds = 100 })";
const NORTH: Vector = Vector::new(0.0, 0.0, -1.0);

/// A world with "mal" in it, standing still.
fn start(more_settings: &str, conditions: Conditions) -> (Cluster, EntityId) {
    let files = [("game.toml", format!("{SETTINGS}{more_settings}")), ("rules/bank.lua", RULES.to_owned())];
    let folder = Folder::from_files(files.map(|(path, text)| (path.to_owned(), text.into_bytes())));
    let mut cluster =
        Cluster::start(folder, Options { gateways: 2, conditions, ..Options::default() }).unwrap();
    let mal = cluster.join("mal").unwrap();
    cluster.advance(2.0);
    (cluster, mal)
}

fn trust(cluster: &mut Cluster, name: &str) -> f64 {
    cluster.advance(0.5);
    json(cluster, &format!("dee.account(dee.player('{name}')).trust")).parse().unwrap()
}

fn fire(cluster: &mut Cluster) {
    let seen = cluster.now();
    cluster.send_raw("mal", FromClient::Fire(Shot { direction: NORTH, seen }));
}

/// Walks north for so many rounds, making `pace` inputs in each where an honest client makes three.
fn stride(
    cluster: &mut Cluster,
    rounds: usize,
    pace: usize,
    claim: impl Fn(MovementState) -> Option<MovementState>,
) {
    // Its own client takes a few honest steps, so that the zone's numbering is known.
    let (mut sent, movement) = (0, cluster.replica("mal").movement().unwrap());
    let first = loop {
        cluster.replica("mal").set_input(Input::toward(NORTH, 1.0));
        let now = cluster.now() + Duration::from_millis(50);
        cluster.replica("mal").advance(now);
        if let Some(datagram) = cluster.replica("mal").poll_datagram() {
            break InputPacket::decode(&datagram).unwrap();
        }
        cluster.advance(0.05);
    };
    cluster.replica("mal").set_input(Input::default());
    for _ in 0..rounds {
        sent += pace;
        let skipped = sent.saturating_sub(120);
        let inputs = std::iter::repeat_n(Input::toward(NORTH, 1.0), sent - skipped).collect();
        let packet =
            InputPacket { acks: None, first: first.first.plus(skipped), inputs, claim: claim(movement) };
        cluster.send_raw_datagram("mal", packet.encode());
        cluster.advance(0.05);
    }
}

#[test]
fn a_fast_input_clock_walks_no_further_and_loses_trust() {
    let (mut cluster, mal) = start("", Conditions::default());
    stride(&mut cluster, 60, 6, |_| None);
    // Three seconds at 4 m/s, and the half second that anyone may catch up on.
    let walked = 4.0 - cluster.body(mal).unwrap().position.z;
    assert!((11.0..=14.01).contains(&walked), "{walked} m");
    assert!(trust(&mut cluster, "mal") < 1.0);
}

#[test]
fn a_claimed_position_is_ignored_by_default_and_costs_a_trusted_client_its_trust() {
    let leap = |movement: MovementState| {
        Some(MovementState { position: movement.position + NORTH * 20.0, ..movement })
    };
    for (settings, caught) in [("", false), ("[trusted_movement]\nsample = 1", true)] {
        let (mut cluster, mal) = start(settings, Conditions::default());
        cluster.record_messages("mal");
        // A zone neither takes nor judges claims for two seconds after a handoff, and there is one on the way.
        stride(&mut cluster, 90, 3, leap);
        let walked = 4.0 - cluster.body(mal).unwrap().position.z;
        assert!((17.0..18.5).contains(&walked), "{walked} m with {settings:?}");
        assert_eq!(trust(&mut cluster, "mal") < 1.0, caught);
        assert_eq!(cluster.record_messages("mal").contains(&ToClient::Trusted(false)), caught);
    }
}

#[test]
fn a_client_cannot_act_as_another() {
    let (mut cluster, _) = start("", Conditions::default());
    let ada = cluster.join("ada").unwrap();
    for args in [vec![], vec![("actor".to_owned(), Value::Entity(ada))]] {
        assert!(cluster.act("mal", ada, "win", args).unwrap().is_some());
    }
    assert_eq!(json(&mut cluster, "{ dee.player('ada').score, dee.player('mal').score }"), "[0,0]");
}

#[test]
fn a_verb_that_is_hidden_unoffered_or_only_a_method_does_nothing_and_nor_does_one_through_a_wall() {
    let (mut cluster, _) = start("", Conditions::default());
    let safe = spawn(&mut cluster, "safe", "safe", [4.0, 1.0, 2.0]);
    assert_eq!(cluster.act("mal", safe, "open", vec![]).unwrap(), None);
    assert!(cluster.menu("mal", safe).unwrap().iter().all(|entry| entry.verb != "backdoor"));
    for verb in ["force", "backdoor", "spring", "destroy", "on_spawn"] {
        assert!(cluster.act("mal", safe, verb, vec![]).unwrap().is_some(), "{verb}");
    }
    spawn(&mut cluster, "wall", "wall", [4.0, 1.5, 3.0]);
    cluster.advance(0.2);
    cluster.send_raw(
        "mal",
        FromClient::Act(Act { number: 99, target: safe, verb: "open".into(), args: vec![] }),
    );
    cluster.advance(0.5);
    assert_eq!(json(&mut cluster, "dee.find('safe').opened"), "1");
}

#[test]
fn firing_unarmed_or_too_fast_shoots_no_more_and_loses_trust() {
    let (mut cluster, _) = start("", Conditions::default());
    fire(&mut cluster);
    let after_unarmed = trust(&mut cluster, "mal");
    assert!(after_unarmed < 1.0);
    assert_eq!(json(&mut cluster, "dee.player('mal').shots"), "0");

    cluster.eval(ARM).unwrap();
    // A zone forgives shots for a while after a change of weapon, which the client may not have heard of.
    cluster.advance(4.0);
    for _ in 0..40 {
        fire(&mut cluster);
        cluster.advance(0.05);
    }
    assert!(trust(&mut cluster, "mal") < after_unarmed);
    let shots: u32 = json(&mut cluster, "dee.player('mal').shots").parse().unwrap();
    assert!((1..=5).contains(&shots), "{shots} shots in two seconds, at two a second");
}

#[test]
fn nothing_that_a_client_may_not_see_reaches_it_whatever_it_asks() {
    let (mut cluster, _) = start("", Conditions::default());
    cluster.record_messages("mal");
    let ada = cluster.join("ada").unwrap();
    let far = spawn(&mut cluster, "safe", "far", [4.0, 1.0, 50.0]);
    let write = "local ada = dee.player('ada')
        ada.pin, ada.secret, ada.score = 'adas-pin', 'adas-secret', 4242
        dee.find('far').label = 'far-label'";
    cluster.eval(write).unwrap();
    for message in [FromClient::Overlay(true), FromClient::Menu(ada), FromClient::Menu(far)] {
        cluster.send_raw("mal", message);
    }
    cluster.advance(1.0);
    let heard = format!("{:?}", cluster.record_messages("mal"));
    assert!(heard.contains("4242"), "what all may see does arrive");
    for unseen in ["adas-pin", "adas-secret", "nobodys-eyes", "far-label"] {
        assert!(!heard.contains(unseen), "{unseen}");
    }
    assert!(cluster.replica("mal").entity(far).is_none());
}

#[test]
fn an_emote_reaches_those_in_view_while_the_rules_are_down_but_only_a_real_one_and_not_too_often() {
    let (mut cluster, mal) = start("", Conditions::default());
    cluster.join("ada").unwrap();
    cluster.join("far").unwrap();
    cluster.eval("dee.player('far').body:move_to({ 4, 1, 50 })").unwrap();
    cluster.advance(1.0);
    cluster.freeze("conceptual", 1.0);
    for emote in ["made-up"].into_iter().chain(["hop"; 50]) {
        cluster.send_raw("mal", FromClient::Emote(emote.to_owned()));
    }
    cluster.advance(0.3);
    let seen =
        Vec::from_iter(cluster.take_signals("ada").into_iter().map(|signal| (signal.source, signal.kind)));
    assert_eq!(seen, vec![(mal, SignalKind::Emote("hop".to_owned())); 6]);
    assert_eq!((cluster.take_signals("far"), cluster.take_signals("mal")), (vec![], vec![]));
}

#[test]
fn a_muted_player_can_use_only_the_emotes_that_say_nothing() {
    let (mut cluster, _) = start("", Conditions::default());
    cluster.join("ada").unwrap();
    cluster.eval("dee.account(dee.player('mal')):mute(2)").unwrap();
    for allowed in [&["hop"][..], &["jeer", "hop"]] {
        cluster.advance(1.0);
        for emote in ["jeer", "hop"] {
            cluster.send_raw("mal", FromClient::Emote(emote.to_owned()));
        }
        cluster.advance(0.5);
        let seen = Vec::from_iter(cluster.take_signals("ada").into_iter().map(|signal| signal.kind));
        assert_eq!(seen, Vec::from_iter(allowed.iter().map(|it| SignalKind::Emote((*it).to_owned()))));
    }
}

#[test]
fn an_honest_client_on_a_dreadful_line_keeps_all_its_trust() {
    let (mut cluster, mal) = start("[trusted_movement]\nsample = 1", POOR);
    cluster.eval(ARM).unwrap();
    for turn in 0..40 {
        // The delay builds up to two seconds and then drains at once, so that packets come in bursts.
        let (delay, jitter) = (Duration::from_millis(turn % 10 * 220), Duration::from_millis(150));
        cluster.set_conditions("mal", Conditions { delay, jitter, loss: 0.2, duplication: 0.1, ..POOR });
        cluster.replica("mal").set_input(Input::toward(at((turn as f64).sin(), (turn as f64).cos()), 1.0));
        cluster.replica("mal").act(mal, "win", vec![]);
        let now = cluster.now();
        cluster.replica("mal").fire(now, NORTH);
        cluster.advance(0.5);
        if turn == 25 {
            cluster.drop_connection("mal");
        }
    }
    assert!(cluster.advance_until(60.0, |cluster| {
        cluster.replica("mal").set_input(Input::default());
        cluster.replica("mal").settled()
    }));
    assert_eq!(trust(&mut cluster, "mal"), 1.0);
    assert_eq!(json(&mut cluster, "{ dee.player('mal').score, dee.player('mal').shots > 5 }"), "[40,true]");
}
