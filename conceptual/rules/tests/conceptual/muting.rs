//! Mutes and hidden names, in a game whose rules heed neither.

use dee_admin_protocol::RulesRequest;
use dee_admin_protocol::accounts::{AccountRole, Moderation};
use dee_client_protocol::message::Notice;
use dee_cluster_protocol::message::{ToConceptual, ToGateway};
use dee_model::ids::EntityId;
use dee_model::look::VisualState;
use dee_model::value::Value;
use serde_json::json;

use crate::rig::Rig;

const RULES: &str = r##"
local square = dee.channel("square")
local Stall = dee.class("Stall", { fields = {
  sign = { type = "string", see = "all" }, letters = { default = {} }, sold = { default = 0 },
} })
dee.entity("stall", { conceptual = "Stall", visual = { shape = { ball = 1 } } })
function Stall:echo(text) square:publish(text) end

local function others(actor, call)
  for _, other in ipairs(dee.players()) do if other ~= actor then call(other) end end
end
local WAYS = {
  say = function(_, actor, text) actor.look:say(text:reverse()) end,
  play = function(_, actor, text) actor.look:play({ { wait = 1 }, { say = text } }) end,
  relay = function(self, _, text) self.look:say("They say: " .. text:upper()) end,
  publish = function(_, actor, text) square:publish(text, actor) end,
  announce = function(_, _, text) square:publish(text:sub(1, 6)) end,
  tell = function(_, actor, text) others(actor, function(other) other:tell("psst " .. text) end) end,
  caught = function(_, actor, text) pcall(square.publish, square, text, actor) end,
  label = function(_, actor, text) actor.look:set({ label = text }) end,
  sign = function(self, _, text) self.sign = text end,
  post = function(self, _, text) table.insert(self.letters, { body = text }) end,
  spawn = function(_, _, text) dee.spawn("stall", { fields = { sign = text } }) end,
  later = function(self, _, text) self:after(1, "echo", text) end,
  show = function(_, actor, text) others(actor, function(other) other:show({ rows = { text } }) end) end,
  ask = function(_, actor, text) others(actor, function(other) other:ask({ text = text, choices = { "OK" } }) end) end,
}
local TEXT = { text = { type = "string" } }
for way, pass_on in pairs(WAYS) do
  Stall:verb(way, { range = "any", args = TEXT, run = function(self, actor, args) pass_on(self, actor, args.text) end })
end
Stall:verb("carve", { range = "any", args = TEXT, duration = 2, run = function(self, _, args) self.sign = args.text end })
Stall:verb("buy", { range = "any", args = TEXT, run = function(self, actor, args)
  self.sold = self.sold + 1
  self.look:say("Thank you!")
  actor:tell("One " .. args.text)
  square:publish("Sold out.")
end })
Stall:verb("enter", { range = "any", run = function(self, actor)
  actor.look:say("Hello!")
  square:publish(actor.name .. " enters.")
end })
Stall:verb("wave", { range = "any", run = function(self, actor)
  others(actor, function(other) other:tell(actor.name .. " waves at adam.") end)
end })
Stall:verb("rent", { range = "any", run = function(self, actor)
  self.sign = actor.name
  self.look:set({ label = actor.name .. "'s stall" })
end })
"##;

const WAYS: &str = "say play relay publish announce tell caught label sign post spawn later show ask";

/// Ada is on connection 1 and Bob on 2. Gives the stall and Ada.
fn square() -> (Rig, EntityId, EntityId) {
    let mut rig = Rig::new(RULES, "dee.place('stall', 'stall', { at = { 0, 1, 0 } })");
    let (ada, _, stall) = (rig.join(1, "ada"), rig.join(2, "bob"), rig.id("stall"));
    rig.eval("dee.channel('square'):add(dee.player('bob'))");
    rig.client(ToConceptual::Subscribe(vec![ada, stall]));
    (rig, stall, ada)
}

impl Rig {
    fn judge_ada(&mut self, moderation: Moderation) {
        self.ask(RulesRequest::Moderate("ada".to_owned(), moderation, AccountRole::Operator)).unwrap();
    }

    fn bob_heard(&self) -> Vec<&str> {
        let lines = self.to_gateway.iter().filter_map(|message| match message {
            ToGateway::Notice(to, _, Notice::Tell(text) | Notice::Published { text, .. }) if to.0 == 2 => {
                Some(&**text)
            }
            _ => None,
        });
        lines.collect()
    }

    fn last_outward(&self, id: EntityId) -> &VisualState {
        let sent = self.to_gateway.iter().rev().find_map(|message| match message {
            ToGateway::VisualState(all) => all.iter().find(|(entity, _)| *entity == id),
            _ => None,
        });
        &sent.unwrap().1
    }
}

#[test]
fn a_muted_players_words_reach_nobody_by_any_way() {
    let (mut rig, stall, _) = square();
    let text = [("text", Value::from("zebras rule"))];
    rig.act(1, stall, "carve", &text).unwrap();
    rig.judge_ada(Moderation::Mute(60.0));
    rig.advance(3.0);
    for way in WAYS.split(' ') {
        assert_eq!(rig.act(1, stall, way, &text), Err("You are muted.".to_owned()), "{way}");
    }
    assert_eq!(rig.act(1, stall, "tell", &[("text", "🖕".into())]), Err("You are muted.".to_owned()));
    rig.advance(3.0);
    assert!(!format!("{:?}", rig.to_gateway).to_lowercase().contains("zebras"));

    rig.advance(60.0);
    WAYS.split(' ').for_each(|way| assert_eq!(rig.act(1, stall, way, &text), Ok(()), "{way}"));
}

#[test]
fn a_muted_player_still_plays_but_is_not_announced() {
    let (mut rig, stall, ada) = square();
    rig.judge_ada(Moderation::Mute(60.0));
    assert_eq!(rig.act(1, stall, "buy", &[("text", "pear".into())]), Ok(()));
    assert_eq!(rig.act(1, stall, "sign", &[("text", "crate".into())]), Ok(()));
    assert_eq!(rig.act(1, stall, "enter", &[]), Ok(()));
    rig.eval("dee.channel('square'):publish('from a timer', dee.player('ada'))");
    assert_eq!((rig.bob_heard(), rig.last_outward(stall).playing.len()), (vec!["Sold out."], 1));
    assert!(rig.last_outward(ada).playing.iter().all(|it| it.timeline.lines().next().is_none()));
    assert_eq!(rig.eval("dee.find('stall').sold"), json!(1));
}

#[test]
fn a_rejected_name_is_hidden_at_once_wherever_it_was_shown() {
    let (mut rig, stall, ada) = square();
    let alias = format!("Guest {}", ada.0);
    rig.act(1, stall, "rent", &[]).unwrap();
    rig.clear_sent();
    rig.judge_ada(Moderation::ApproveName(false));
    rig.act(1, stall, "wave", &[]).unwrap();
    assert_eq!(rig.last_outward(ada).name, Some(alias.clone()));
    assert_eq!(rig.last_outward(stall).look.label, Some(format!("{alias}'s stall")));
    assert_eq!(rig.bob_heard(), [format!("{alias} waves at adam.")]);
    let sent = format!("{:?}", rig.to_gateway);
    assert!(sent.contains(&format!("(\"sign\", Text({alias:?}))")) && !sent.contains("\"ada"), "{sent}");
    assert_eq!(
        rig.eval(&format!("dee.player('{alias}').name, dee.find('stall').sign")),
        json!(["ada", "ada"])
    );

    rig.judge_ada(Moderation::ApproveName(true));
    assert_eq!(rig.last_outward(ada).name.as_deref(), Some("ada"));
    assert_eq!(rig.last_outward(stall).look.label.as_deref(), Some("ada's stall"));
}

#[test]
fn a_name_that_awaits_approval_is_hidden_without_taking_that_word_from_the_game() {
    let (mut rig, stall, ada) = square();
    let alias = format!("Guest {}", ada.0);
    rig.eval("dee.account(dee.player('ada')):require_name_approval(true)");
    rig.act(1, stall, "wave", &[]).unwrap();
    rig.eval("dee.player('bob'):tell('You find an ada.')");
    assert_eq!(rig.bob_heard(), [&format!("{alias} waves at adam."), "You find an ada."]);
    assert_eq!(rig.last_outward(ada).name, Some(alias));
    assert_eq!(rig.eval("#dee.unapproved()"), json!(1));

    rig.judge_ada(Moderation::ApproveName(true));
    assert_eq!(
        (rig.eval("#dee.unapproved()"), rig.last_outward(ada).name.as_deref()),
        (json!(0), Some("ada"))
    );
}
