//! What the rules show to players besides fields: looks, dialogues, panels and channels.

use dee_client_protocol::message::{Notice, ToClient};
use dee_cluster_protocol::message::{ToConceptual, ToGateway};
use dee_model::ids::{ConnectionId, EntityId};
use dee_model::interface::built_in::{ANSWER, DRESS};
use dee_model::look::VisualState;
use dee_model::value::Value;
use serde_json::json;

use crate::rig::{Rig, assert_contains};

const RULES: &str = r##"
local Guide = dee.class("Guide", { fields = { heard = { default = {} } } })
function Guide:hear(avatar, choice, extra) table.insert(self.heard, avatar.name .. choice .. extra) end
Guide:verb("sulk", { when = function() return false, "No." end, run = function() end })
dee.entity("guide", { extends = "crate", conceptual = "Guide" })
local Dandy = dee.class("Dandy", { extends = "Player" })
function Dandy:on_refused(entity, verb, reason) self.notes = { entity.name, verb, reason } end
dee.entity("dandy", { extends = "player", conceptual = "Dandy", visual = {
  wardrobe = { colors = { "#f00", "#0f0" }, parts = { hat = { cone = { shape = { ball = 0.1 } } } } },
} })
"##;
const ASK: &str =
    "dee.player('ada'):ask({ text = 'Well?', choices = { 'A', 'B' } }, dee.find('guide'), 'hear', 1)";

fn rig() -> (Rig, EntityId, EntityId) {
    let mut rig = Rig::new(RULES, "dee.place('guide', 'guide', { at = { 2, 1, 2 } })");
    rig.save("game.toml", "avatar = 'dandy'").unwrap();
    let (ada, guide) = (rig.join(1, "ada"), rig.id("guide"));
    (rig, ada, guide)
}

/// What a gateway is sent on subscribing.
fn visual_state(rig: &mut Rig, id: EntityId) -> Option<VisualState> {
    rig.clear_sent();
    rig.client(ToConceptual::Subscribe(vec![id]));
    match &rig.to_gateway[..] {
        [ToGateway::VisualState(shown), ToGateway::Fields(_)] => Some((*shown[0].1).clone()),
        [ToGateway::Fields(_)] => None,
        other => panic!("{other:?}"),
    }
}

fn answer(rig: &mut Rig, ada: EntityId, dialog: i64, choice: Value) -> Result<(), String> {
    rig.act(1, ada, ANSWER, &[("dialog", Value::Integer(dialog)), ("choice", choice)])
}

#[test]
fn an_entity_whose_look_is_over_and_undone_leaves_no_rows() {
    let (mut rig, _, guide) = rig();
    let rows = rig.rows();
    rig.eval("local look = dee.find('guide').look look:set({ label = 'Al' }) look:play({ wait = 5 })");
    let began = rig.now;
    rig.advance(2.0);
    rig.restart();
    let shown = visual_state(&mut rig, guide).unwrap();
    assert_eq!((shown.look.label.as_deref(), shown.playing[0].began), (Some("Al"), began));
    assert_eq!(rig.eval("dee.find('guide').look.label"), "Al");
    rig.eval("dee.find('guide').look:set({ label = false })");
    rig.advance(5.0);
    assert_eq!((visual_state(&mut rig, guide), rig.rows()), (None, rows));
}

#[test]
fn a_flood_of_timelines_keeps_only_the_latest() {
    let (mut rig, _, guide) = rig();
    rig.eval("for seconds = 1, 100 do dee.find('guide').look:play({ wait = seconds }) end");
    let playing = visual_state(&mut rig, guide).unwrap().playing;
    assert_eq!((playing.len(), playing[31].timeline.seconds()), (32, 100.0));
}

#[test]
fn nothing_is_shown_of_a_failed_transaction() {
    let (mut rig, ada, guide) = rig();
    rig.client(ToConceptual::Subscribe(vec![ada, guide]));
    rig.clear_sent();
    let deeds = "local ada, c = dee.player('ada'), dee.channel('c') ada.look:set({ color = '#123' }) ada.look:say('Hi')
        ada:show({ title = 'T' }) c:add(ada) c:publish('Hi')";
    rig.refuses(&format!("{ASK} {deeds} error('no')"), "no");
    assert!(rig.to_gateway.is_empty(), "{:?}", rig.to_gateway);
    assert_eq!(rig.eval("#dee.channel('c'):members()"), 0);
    assert!(answer(&mut rig, ada, 1, "A".into()).is_err());
    assert_eq!(
        visual_state(&mut rig, ada),
        Some(VisualState { name: Some("ada".into()), ..VisualState::default() })
    );
}

#[test]
fn an_answer_counts_once_and_only_for_the_question_that_it_was_given_to() {
    let (mut rig, ada, _) = rig();
    rig.eval(ASK);
    rig.eval(ASK);
    assert_contains(&answer(&mut rig, ada, 1, "A".into()).unwrap_err(), "no longer open");
    assert_contains(&answer(&mut rig, ada, 2, "C".into()).unwrap_err(), "not one of the choices");
    answer(&mut rig, ada, 2, "B".into()).unwrap();
    assert_eq!(rig.take_client_messages(1).pop(), Some(ToClient::Dialog(None)));
    assert!(answer(&mut rig, ada, 2, "B".into()).is_err());
    rig.eval(ASK);
    answer(&mut rig, ada, 3, Value::Nil).unwrap();
    assert_eq!(rig.eval("dee.find('guide').heard"), json!(["adaB1"]));
    rig.eval(&format!("{ASK} dee.find('guide'):destroy()"));
    assert_contains(&answer(&mut rig, ada, 4, "A".into()).unwrap_err(), "not there any more");
}

#[test]
fn a_player_can_wear_only_what_the_wardrobe_offers() {
    let (mut rig, ada, _) = rig();
    let parts = |name: &str, choice: &str| ("parts", Value::record([(name, choice.into())]));
    for wrong in
        [("color", Value::Integer(3)), ("color", "#00f".into()), parts("hat", "crown"), parts("cape", "")]
    {
        assert_contains(&rig.act(1, ada, DRESS, &[wrong]).unwrap_err(), "wardrobe");
    }
    rig.act(1, ada, DRESS, &[("color", Value::Integer(2)), parts("hat", "cone")]).unwrap();
    rig.restart();
    let look = visual_state(&mut rig, ada).unwrap().look;
    assert!(look.color == Some([0, 255, 0, 255]) && look.parts["hat"].is_some());
}

#[test]
fn a_channel_reaches_only_members_who_are_online_and_forgets_the_destroyed() {
    let (mut rig, ..) = rig();
    rig.join(2, "bob");
    rig.join(3, "cy");
    rig.join(4, "di");
    rig.eval("for _, name in ipairs({ 'ada', 'bob', 'cy' }) do dee.channel('c'):add(dee.player(name)) end");
    rig.client(ToConceptual::Disconnect { connection: ConnectionId(2), quit: true });
    rig.eval("dee.player('cy'):destroy() dee.channel('c'):publish('Hi', dee.player('di'))");
    rig.join(5, "bob");
    let notices = rig.to_gateway.iter().filter_map(|message| match message {
        ToGateway::Notice(connection, _, notice) => Some((connection.0, notice.clone())),
        _ => None,
    });
    let line = Notice::Published { channel: "c".into(), from: Some("di".into()), text: "Hi".into() };
    assert_eq!(notices.collect::<Vec<_>>(), [(1, line)]);
    rig.restart();
    assert_eq!(
        rig.eval("{ #dee.channel('c'):members(), dee.channel('c') == dee.channel('c') }"),
        json!([2, true])
    );
}

#[test]
fn an_actor_hears_of_its_refused_verb() {
    let (mut rig, _, guide) = rig();
    assert!(rig.act(1, guide, "sulk", &[]).is_err());
    assert_eq!(rig.eval("dee.player('ada').notes"), json!(["guide", "sulk", "No."]));
}

#[test]
fn mistakes_are_named() {
    let (mut rig, ..) = rig();
    for (lua, reason) in [
        ("guide.look:sound('ding.wav')", "ding.wav"),
        ("guide.look.set({})", "colon"),
        ("guide.look:paly('wave')", "did you mean \"play\"?"),
        ("guide:show({})", "only a player's avatar"),
        ("ada:ask({ text = 'Well?', choices = { 'A' } }, guide, 'haer')", "did you mean \"hear\"?"),
        (
            "ada:show({ rows = { { text = 'A', buttons = { { label = 'B', entity = guide, verb = 'sluk' } } } } })",
            "\"sulk\"?",
        ),
        ("ada:show({ text = ('x'):rep(1 << 19) })", "over the limit"),
        ("dee.channel('c'):add(guide)", "is not one"),
        ("for n = 1, 257 do dee.channel('c' .. n):add(ada) end", "256 channels"),
        ("ada.body:arm({ projectile = 'crate' })", "is not \"projectile\""),
        ("ada.body:noise(-1)", "loudness"),
    ] {
        rig.refuses(&format!("local ada, guide = dee.player('ada'), dee.find('guide') {lua}"), reason);
    }
}
