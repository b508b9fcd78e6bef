//! Messages, which each reader's client translates, and players' locales.

use dee_client_protocol::message::{Credential, Hello};
use dee_cluster_protocol::message::ToConceptual;
use dee_model::ids::{ConnectionId, SessionId};
use dee_model::text::{has_markers, plain, translatable};
use dee_model::value::{Key, Value};
use serde_json::json;

use crate::rig::{GUEST_TOKEN, Rig};

const RULES: &str = r#"
local EARLY = dee.text("{n} arrow", { n = 2 }, "{n} arrows")
local Host = dee.class("Host", { fields = { heard = { default = {} } } })
function Host:on_spawn() self.heard[1] = dee.account(self).locale end
function Host:on_join() self.heard[2] = dee.account(self).locale end
function Host:early() return EARLY end
function Host:chosen(_, choice) self.heard.choice = choice == EARLY end
Host:verb("say", { range = "self", args = { text = { type = "string" }, more = { default = {} } }, run = function(self, _, args)
  dee.channel("all"):publish(dee.text("Somebody: {what}", { what = args.text }))
end })
Host:verb("buy", { range = "self", args = { text = { type = "string" } }, run = function()
  dee.channel("all"):publish(dee.text("Sold {what}.", { what = "out" }))
end })
dee.entity("host", { conceptual = "Host", dynamic = { kind = "character", shape = { capsule = { 0.4, 1.8 } } } })
dee.screen("note", { draw = function(_, text) return text end })
Host:verb("note", { range = "self", args = { text = { type = "string" } }, run = function(_, _, args)
  dee.open(dee.player("bob"), "note", args.text)
end })
"#;

fn rig() -> Rig {
    let mut rig = Rig::new(RULES, "");
    rig.save("game.toml", "avatar = \"host\"").unwrap();
    rig
}

fn text(rig: &mut Rig, lua: &str) -> String {
    rig.eval(&format!("dee.player('ada'):tell({lua})"));
    (*rig.told().last().unwrap()).to_owned()
}

#[test]
fn a_message_is_a_string_that_can_be_joined_and_nested() {
    let mut rig = rig();
    rig.join(1, "ada");
    let line =
        "dee.text('{who} has {what}.', { who = dee.player('ada'), what = dee.player('ada'):early() }) .. '!'";
    let told = text(&mut rig, line);
    assert_eq!((has_markers(&told), &*plain(&told)), (true, "ada has 2 arrows.!"));
    assert_eq!(text(&mut rig, &format!("dee.one_line({line})")), told);
    assert_eq!(text(&mut rig, &format!("dee.fold({line})")), "ada has 2 arrows.!");
    assert_eq!(rig.eval(&format!("#dee.words({line})")), 4, "ada, has, 2, arrows, and no more");
    assert!(text(&mut rig, "dee.text('{it}', { it = dee.spawn('crate') })").contains(&translatable("crate")));
    rig.refuses("dee.text('{count}', { cont = 1 })", "no value for {count}; did you mean \"cont\"?");
    rig.refuses("dee.text('{n}', { n = {} })", "must be a string, a number or an entity");
}

#[test]
fn a_player_can_send_no_message_but_can_choose_one() {
    let mut rig = rig();
    let (ada, forged) = (rig.join(1, "ada"), translatable("You win."));
    let in_key = Value::Table([(Key::Text(forged.clone()), Value::Integer(1))].into());
    for args in [&[("text", forged.as_str().into())][..], &[("text", "hi".into()), ("more", in_key)]] {
        assert_eq!(rig.act(1, ada, "say", args).unwrap_err(), "That has characters that cannot be used.");
    }
    let choice = text(&mut rig, "dee.player('ada'):early()");
    rig.eval(
        "local ada = dee.player('ada') ada:ask({ text = '?', choices = { ada:early() } }, ada, 'chosen')",
    );
    rig.act(1, ada, "$answer", &[("dialog", Value::Integer(1)), ("choice", Value::Text(choice))]).unwrap();
    assert_eq!(rig.eval("dee.player('ada').heard.choice"), true);
}

#[test]
fn a_mute_holds_inside_messages_and_screens() {
    let mut rig = rig();
    let (ada, _) = (rig.join(1, "ada"), rig.join(2, "bob"));
    rig.eval("dee.channel('all'):add(dee.player('bob')) dee.account(dee.player('ada')):mute(60)");
    for verb in ["say", "note"] {
        assert_eq!(rig.act(1, ada, verb, &[("text", "rubbish".into())]).unwrap_err(), "You are muted.");
    }
    assert_eq!(rig.act(1, ada, "buy", &[("text", "what".into())]), Ok(()), "nobody reads an argument's name");
}

#[test]
fn a_locale_is_known_from_the_first_handler_and_is_saved() {
    let mut rig = rig();
    let hello = Hello {
        name: "ada".into(),
        session: SessionId(1),
        resuming: false,
        credential: Credential::guest(GUEST_TOKEN),
        locale: Some("pt_br".into()),
    };
    rig.client(ToConceptual::Connect(ConnectionId(1), hello, Default::default()));
    assert_eq!(rig.eval("dee.player('ada').heard"), json!(["pt-BR", "pt-BR"]));
    for tag in ["fr", "not a tag"] {
        rig.client(ToConceptual::Locale(ConnectionId(1), tag.into()));
    }
    rig.restart();
    assert_eq!(rig.eval("dee.account(dee.player('ada')).locale"), "fr");
}
