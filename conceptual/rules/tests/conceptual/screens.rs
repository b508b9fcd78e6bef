//! Screens and signs: when they are drawn, and what is sent.

use std::collections::BTreeMap;
use std::sync::Arc;

use dee_client_protocol::message::ToClient;
use dee_cluster_protocol::message::{ReachInfo, ToConceptual, ToGateway};
use dee_model::ids::{ConnectionId, EntityId};
use dee_model::interface::built_in;
use dee_model::text::plain;
use dee_model::value::Value;
use dee_model::widget::{Screen, Widget, WidgetKind};
use dee_store::RowKind;

use crate::rig::{NEAR, Rig};

const THINGS: &str = r#"
local Thing = dee.class("Thing", { fields = {
  n = { default = 0, min = 0, max = 3 }, other = { default = 0 }, deep = { default = { a = { b = 1 } } },
  tag = { default = "", index = true },
} })
Thing:verb("add", { range = "any", args = { with = { type = "entity" } }, run = function(self) self.n = self.n + 1 end })
Thing:verb("wait", { range = "any", duration = 100, run = function() end })
function Thing:count() self.other = self.other + 1 end
dee.entity("thing", { conceptual = "Thing" })
dee.entity("post", { conceptual = "Thing", visual = { shape = { ball = 1 } } })
"#;
const WORLD: &str = r#"dee.place("box", "thing", {}) dee.place("post", "post", { at = { 0, 0, 0 } })"#;

/// What a client makes of the messages that it is sent.
#[derive(Default)]
pub(crate) struct Client(pub(crate) BTreeMap<String, Screen>);

impl Client {
    /// Returns the messages about screens.
    pub(crate) fn receive(&mut self, rig: &mut Rig, connection: u64) -> Vec<ToClient> {
        let mut messages = rig.take_client_messages(connection);
        messages.retain(|it| matches!(it, ToClient::Screen(..) | ToClient::ScreenPatches(..)));
        for message in messages.clone() {
            match message {
                ToClient::Screen(name, Some(screen)) => _ = self.0.insert(name, screen),
                ToClient::Screen(name, None) => _ = self.0.remove(&name),
                ToClient::ScreenPatches(name, patches) => {
                    let root = Arc::make_mut(&mut self.0.get_mut(&name).unwrap().root);
                    patches.into_iter().for_each(|patch| patch.apply(root));
                }
                _ => unreachable!(),
            }
        }
        messages
    }

    /// The texts of the first connection's screen "s", once a round has passed.
    pub(crate) fn read(&mut self, rig: &mut Rig) -> Option<String> {
        rig.advance(0.05);
        self.receive(rig, 1);
        self.0.get("s").map(|screen| texts(&screen.root))
    }
}

fn texts(root: &Widget) -> String {
    let text = |widget: &Widget| match &widget.kind {
        WidgetKind::Text(text, _) | WidgetKind::Button(text, _) => Some(plain(text).into_owned()),
        _ => None,
    };
    Vec::from_iter(root.descendants().filter_map(text)).join("|")
}

fn rules(draw: &str) -> String {
    format!("{THINGS}\ndee.screen('s', {{ title = 'S', draw = function(me, box)\n{draw}\nend }})")
}

/// A game in which Ada has the screen "s" open, on the box.
pub(crate) fn opened(draw: &str) -> (Rig, Client, EntityId) {
    let mut rig = Rig::with_settings("[worlds.cave]\ntemplate = true", &rules(draw), WORLD);
    let ada = rig.join(1, "ada");
    rig.eval("dee.open(dee.player('ada'), 's', dee.find('box'))");
    (rig, Client::default(), ada)
}

fn draws(rig: &mut Rig) -> u64 {
    let Ok(dee_admin_protocol::AdminReply::Profile(costs)) =
        rig.command(dee_admin_protocol::RulesRequest::Profile)
    else {
        panic!("no profile")
    };
    costs.iter().find(|cost| cost.handler == "screen s").map_or(0, |cost| cost.calls)
}

#[test]
fn a_screen_follows_everything_that_it_can_read() {
    let post = "dee.find('post')";
    for (shown, steps) in [
        ("box.n", &["box.n = 2"][..]),
        ("box.deep.a.b", &["box.deep.a.b = 2", "box.deep.a.b = 3", "box.deep = { a = { b = 4 } }"]),
        ("#box.deep", &["table.insert(box.deep, 1)", "table.remove(box.deep)"]),
        ("#box:contents()", &["post:put_in(box)", "post:put_in(me)", "post:put_in(box)", "post:destroy()"]),
        ("dee.find('post').holder", &["post:put_in(box)", "post:drop()"]),
        ("me.notes.e and me.notes.e:exists()", &["me.notes.e = post", "post:destroy()"]),
        ("#dee.all('Thing')", &["dee.spawn('thing')", "post:destroy()"]),
        ("dee.count('post')", &["post:destroy()"]),
        (
            "#dee.where('Thing', 'tag', 'x')",
            &["post.tag = 'x'", "post.tag = 'y'", "post.tag = 'x'", "post:destroy()"],
        ),
        ("#dee.where('Thing', 'tag', '')", &["dee.spawn('thing')", "post.tag = 'x'"]),
        ("dee.find('new')", &["dee.spawn('thing', { name = 'new' })", "dee.find('new'):destroy()"]),
        ("dee.account(me).role", &["dee.account(me):set_role('moderator')"]),
        ("dee.account(me).muted", &["dee.account(me):mute(9)", "dee.account(me):unmute()"]),
        ("#dee.account(me):chat_lines()", &["dee.account(me):log_chat('say', 'hi')"]),
        ("dee.team(box)", &["dee.team(box, 'red')", "dee.team(box, false)"]),
        ("dee.channel('c'):has(me)", &["dee.channel('c'):add(me)", "dee.channel('c'):remove(me)"]),
        ("#dee.channel('c'):members()", &["dee.channel('c'):add(me)"]),
        ("dee.find('post').look.label", &["post.look:set({ label = 'Pole' })"]),
        ("dee.text('{it}', { it = dee.find('post') })", &["post.look:set({ label = 'Pole' })"]),
        ("me.world:hour()", &["me.world:set_hour(3)"]),
        ("me.world.look.sky", &["me.world.look:set({ sky = '#102030' })"]),
        ("dee.world('cave#1')", &["dee.instance('cave')", "dee.world('cave#1'):destroy()"]),
        (
            "me.world:count('post')",
            &["post:put_in(box) post:drop({ world = dee.instance('cave'), at = { 0, 0, 0 } })"],
        ),
        ("(me.body:get('speed'))", &["me.body:set({ speed = 9 })"]),
    ] {
        let (mut rig, mut client, _) = opened(&format!("return tostring({shown})"));
        let names = format!("local me, box, post = dee.player('ada'), dee.find('box'), {post}");
        for step in steps {
            let before = client.read(&mut rig);
            rig.eval(&format!("{names} {step}"));
            let truth = rig.eval(&format!("{names} return tostring({shown})"));
            let after = client.read(&mut rig);
            assert_ne!(before, after, "{shown} after {step}");
            assert_eq!(after.as_deref(), truth.as_str().map(plain).as_deref(), "{shown} after {step}");
        }
    }
}

#[test]
fn a_screen_follows_players_and_what_they_are_doing() {
    let (mut rig, mut client, _) = opened(
        "local bob = dee.player('bob')
         return { row = { #dee.players(), bob and dee.account(bob).online and 'on' or 'off',
                          dee.doing(me) and 'busy', dee.account(me).locale } }",
    );
    assert_eq!(client.read(&mut rig).unwrap(), "1|off|en");
    rig.join(2, "bob");
    assert_eq!(client.read(&mut rig).unwrap(), "2|on|en");
    rig.client(ToConceptual::Disconnect { connection: ConnectionId(2), quit: true });
    assert_eq!(client.read(&mut rig).unwrap(), "1|off|en");
    let target = rig.id("box");
    rig.act(1, target, "wait", &[]).unwrap();
    assert_eq!(client.read(&mut rig).unwrap(), "1|off|busy|en");
    rig.client(ToConceptual::Locale(ConnectionId(1), "pl_pl".into()));
    assert_eq!(client.read(&mut rig).unwrap(), "1|off|busy|pl-PL");
}

#[test]
fn a_screen_is_drawn_only_for_what_it_read_and_once_a_round() {
    let (mut rig, mut client, _) = opened("return { column = { 'Fixed', box.n > 0 and box.other } }");
    client.read(&mut rig);
    rig.eval("dee.find('box'):every(0.001, 'count') dee.find('post').n = 1");
    rig.advance(1.0);
    assert_eq!(draws(&mut rig), 1);
    rig.eval("dee.find('box').n = 1");
    rig.advance(0.999);
    assert_eq!(draws(&mut rig), 21);
    let messages = client.receive(&mut rig, 1);
    assert!(
        messages.iter().all(|it| matches!(it, ToClient::ScreenPatches(_, patches) if patches.len() == 1))
    );

    rig.client(ToConceptual::Disconnect { connection: ConnectionId(1), quit: false });
    rig.advance(1.0);
    assert_eq!(draws(&mut rig), 21, "nobody is there to see it");
}

#[test]
fn the_clock_and_a_drifting_field_are_read_each_second_until_it_stops() {
    let (mut rig, mut client, _) = opened("return box.other > 0 and dee.now() or box.n");
    rig.eval("dee.find('box'):drift('n', 1)");
    rig.advance(2.02);
    assert_eq!(client.read(&mut rig).unwrap(), "2.05");
    rig.advance(60.0);
    assert_eq!((client.read(&mut rig).unwrap(), draws(&mut rig)), ("3".into(), 5));
    rig.eval("dee.find('box').other = 1");
    rig.advance(10.5);
    assert_eq!(draws(&mut rig), 16);
}

#[test]
fn nothing_is_sent_until_it_is_durable_and_a_failed_handler_opens_nothing() {
    let (mut rig, mut client, _) = opened("return box.n");
    client.read(&mut rig);
    rig.deliver_eval("dee.find('box').n = 2");
    assert_eq!(client.receive(&mut rig, 1), []);
    rig.restart();
    rig.connect(1, "ada", 1, true);
    assert_eq!(client.read(&mut rig).unwrap(), "0");
    rig.refuses("dee.close(dee.player('ada'), 's') error('no')", "no");
    assert_eq!(rig.eval("dee.is_open(dee.player('ada'), 's')"), true);

    // The rules die between the commit and its messages.
    rig.eval("dee.close(dee.player('ada'), 's')");
    rig.restart();
    rig.connect(1, "ada", 1, true);
    assert_eq!(client.read(&mut rig), None);
}

#[test]
fn a_screen_closes_with_its_argument_or_its_declaration_or_at_its_players_wish() {
    let (mut rig, mut client, ada) = opened("return 'Old'");
    rig.save("rules/game.lua", &rules("return 'New ' .. box.name")).unwrap();
    assert_eq!(client.read(&mut rig).unwrap(), "New box");
    rig.eval("dee.open(dee.player('ada'), 's', dee.find('post'))");
    assert_eq!(client.read(&mut rig).unwrap(), "New post");
    rig.eval("dee.find('post'):destroy()");
    assert_eq!(client.read(&mut rig), None);

    let (open, name) = ("dee.open(dee.player('ada'), 's', dee.find('box'))", [("screen", Value::from("s"))]);
    rig.eval(open);
    rig.act(1, ada, built_in::CLOSE, &name).unwrap();
    assert_eq!(client.read(&mut rig), None);

    rig.eval(open);
    rig.save("rules/game.lua", &rules("").replace("title = 'S'", "anchor = 'top'")).unwrap();
    assert_eq!(rig.act(1, ada, built_in::CLOSE, &name).unwrap_err(), "That cannot be closed.");
    assert_eq!(client.read(&mut rig).unwrap(), "");
    rig.save("rules/game.lua", THINGS).unwrap();
    assert_eq!((client.read(&mut rig), rig.rows_of(RowKind::Screen)), (None, 0));
    rig.refuses(open, "there is no screen \"s\"");
}

#[test]
fn a_reply_follows_the_screen_and_what_that_offers_counts_as_seen() {
    let (mut rig, mut client, _) = opened(
        "return { button = 'At ' .. box.n, verb = 'add', args = { with = box.n < 2 and dee.find('post') or box } }",
    );
    let (target, post) = (rig.id("box"), rig.id("post"));
    let add = |rig: &mut Rig| {
        let act = rig.next_act(target, "add", &[("with", Value::Entity(post))]);
        rig.act_from(1, act, ReachInfo { unseen: vec![post], ..NEAR })
    };
    assert_eq!((add(&mut rig), add(&mut rig)), (Ok(()), Ok(())));
    assert!(matches!(rig.to_gateway.last(), Some(ToGateway::Reply(..))));
    client.receive(&mut rig, 1);
    assert_eq!(texts(&client.0["s"].root), "At 2");
    assert_eq!(add(&mut rig).unwrap_err(), "with must be an entity that exists");
}

#[test]
fn a_hidden_name_is_hidden_on_screens_that_are_already_open() {
    let (mut rig, mut client, _) =
        opened("return { row = { me.name, dee.text('Hi {who}!', { who = box.tag }) } }");
    rig.join(2, "rude");
    rig.eval("dee.find('box').tag = 'rude'");
    assert_eq!(client.read(&mut rig).unwrap(), "ada|Hi rude!");
    let alias =
        rig.eval("local it = dee.account(dee.player('rude')) it:approve_name(false) return it.shown_name");
    assert_eq!(client.read(&mut rig).unwrap(), format!("ada|Hi {}!", alias.as_str().unwrap()));
}

#[test]
fn a_sign_is_drawn_once_for_all_while_it_is_seen() {
    let mut rig = Rig::new(&rules("return box.n < 3 and tostring(me) .. box.n"), WORLD);
    let post = rig.id("post");
    let sign = |rig: &mut Rig, change: &str| {
        rig.eval(&format!("local post = dee.find('post') {change}"));
        rig.advance(0.05);
        let latest = rig.to_gateway.iter().rev().find_map(|message| match message {
            ToGateway::VisualState(states) => states.iter().find(|(id, _)| *id == post),
            _ => None,
        });
        latest.and_then(|(_, state)| state.sign.as_deref().map(texts))
    };
    assert_eq!((sign(&mut rig, "post.look:set({ sign = 's' })"), draws(&mut rig)), (None, 0));
    rig.client(ToConceptual::Subscribe(vec![post]));
    assert_eq!(sign(&mut rig, "").unwrap(), "nil0");
    assert_eq!(sign(&mut rig, "post.n = 1").unwrap(), "nil1");
    assert_eq!(sign(&mut rig, "post.n = 3"), None);
    assert_eq!(sign(&mut rig, "post.n = 2").unwrap(), "nil2");
    assert_eq!(sign(&mut rig, "post.look:set({ sign = false })"), None);
    sign(&mut rig, "post.look:set({ sign = 's' })");
    rig.client(ToConceptual::Unsubscribe(vec![post]));
    let before = draws(&mut rig);
    sign(&mut rig, "post.n = 0");
    assert_eq!(draws(&mut rig), before);
    rig.refuses("dee.find('post').look:set({ sign = 'z' })", "there is no screen \"z\"");
}

/// Rows that vary in number, kind, depth and text with the box's `other`, most of them the same from step to step.
const SHIFTING_ROWS: &str = r#"
local step, rows = box.other, {}
for index = 1, 6 + step // 4 % 3 do
  local value = (step + index) // 5
  local cells = { "row " .. index, { text = value, grow = index == step % 7 } }
  cells[3] = value % 2 == 0 and { button = "Add", entity = box, verb = "add", content = { text = "+" .. value } }
  rows[index] = value % 3 == 0 and { column = cells } or { row = cells, gap = value }
end
if step % 11 == 10 then error("not now") end
return { tabs = { { title = "T" .. step // 6, column = rows }, { title = "Fixed", text = "fixed" } } }
"#;

#[test]
fn a_redraw_that_keeps_widgets_gives_the_tree_that_a_first_draw_gives() {
    let (mut rig, mut client, _) = opened(SHIFTING_ROWS);
    for step in 1..40 {
        rig.eval("dee.find('box'):count()");
        client.read(&mut rig);
        let (mut fresh_rig, mut fresh, _) = opened(SHIFTING_ROWS);
        fresh_rig.eval(&format!("dee.close(dee.player('ada'), 's') dee.find('box').other = {step}"));
        fresh.read(&mut fresh_rig);
        fresh_rig.eval("dee.open(dee.player('ada'), 's', dee.find('box'))");
        fresh.read(&mut fresh_rig);
        assert_eq!(client.0["s"].root, fresh.0["s"].root, "at step {step}");
    }
}
