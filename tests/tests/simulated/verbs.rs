//! Whom a verb may name, from where it is judged, and what can stop it.

use dee_model::input::Input;
use dee_model::node::Role;
use dee_model::value::Value;
use dee_sim::{Cluster, Options, TestOptions, run_tests};

use crate::yard::{at, folder, json, spawn};

const RULES: &str = r#"
local Clerk = dee.class("Clerk", { fields = { noted = { default = 0 } } })
local function note(self) self.noted = self.noted + 1 end
Clerk:verb("name", { range = "any", args = { it = { type = "entity" } }, run = note })
Clerk:verb("list", { range = "any", args = { all = { type = "table" } }, run = note })
Clerk:verb("page", { range = "any", args = { it = { type = "entity", any = true } }, run = note })
Clerk:verb("bow", { run = note })
Clerk:verb("survey", { range = "any", run = function(self) self.body:locate("again") end })
function Clerk:again() self.body:locate("sited") end
function Clerk:sited() dee.refuse("Too steep.") end
dee.entity("clerk", { conceptual = "Clerk", dynamic = { kind = "fixed", shape = { box = { 1, 1, 1 } } } })

local Mortal = dee.class("Mortal", { fields = { dead = { default = false } } })
function Mortal:may_act() return not self.dead, "You are dead." end
local Shy = dee.class("Shy")
function Shy:may_act(entity, verb) return not (verb == "bow" and entity.noted > 0), "Once is enough." end
local Hero = dee.class("Hero", { extends = "Player", mixins = { "Mortal", "Shy" }, fields = { bound = { default = false } } })
function Hero:may_act() return not self.bound, "You are tied up." end
dee.entity("hero", { extends = "player", conceptual = "Hero" })

local Judge = dee.class("Judge", { extends = "Clerk", fields = { sitting = { default = true } } })
Judge:verb("bow", { when = function(self) return self.sitting, "The court has risen." end })
local Chief = dee.class("Chief", { extends = "Judge" })
Chief:verb("bow", { when = function(self, actor)
  if actor.coins < 10 then return false, "You are too poor." end
  return dee.super(Chief, "bow").when(self, actor)
end })
dee.entity("chief", { extends = "clerk", conceptual = "Chief" })
"#;

#[track_caller]
fn passes(body: &str) {
    let test = format!(
        "dee.test('it', function(t)
           local clerk = dee.spawn('clerk', {{ at = {{ 4, 0.5, 6 }} }})
           local far = dee.spawn('clerk', {{ at = {{ 400, 0.5, 6 }} }})
           local ada = t:join('ada')
           t:advance(0.5)
           {body}
         end)"
    );
    let settings = "avatar = 'hero'\n[worlds.main]\nspawn = [4, 1, 4]\nview_distance = 30";
    let game = folder(&[("game.toml", settings), ("rules/court.lua", RULES), ("tests/it.lua", &test)]);
    let mut failures = Vec::new();
    run_tests(&game, &TestOptions::default(), &mut |it| failures.push(it.failure.clone())).unwrap();
    assert_eq!(failures, [None]);
}

#[test]
fn an_argument_cannot_name_an_entity_that_the_actor_does_not_know() {
    passes(
        "local gone, bobs, own = dee.spawn('crate', { at = { 9, 1, 9 } }), dee.spawn('crate', { at = { 9, 3, 9 } }), dee.spawn('crate', { at = { 9, 5, 9 } })
         gone:destroy()
         bobs:put_in(t:join('bob').avatar)
         own:put_in(ada.avatar)
         t:advance(0.5)
         local missing = ada:act(clerk, 'name', { it = gone })
         assert(not missing.ok)
         t:equal(ada:act(clerk, 'name', { it = far }), missing)
         t:equal(ada:act(clerk, 'name', { it = bobs }), missing)
         assert(not ada:act(clerk, 'list', { all = { { [far] = 1 } } }).ok)
         t:equal(clerk.noted, 0)
         for _, known in ipairs({ clerk, own, ada.avatar }) do assert(ada:act(clerk, 'name', { it = known }).ok) end
         assert(ada:act(clerk, 'page', { it = far }).ok)
         ada.avatar:show({ rows = { { text = 'Far', buttons = { { label = 'Name', entity = clerk, verb = 'name', args = { it = far } } } } } })
         t:advance(0.2)
         assert(ada:press('Name').ok)
         ada.avatar:show(nil)
         t:equal(ada:act(clerk, 'name', { it = far }), missing)",
    );
}

#[test]
fn the_menu_of_an_unseen_entity_names_only_verbs_that_work_from_anywhere() {
    let mut cluster = Cluster::start(folder(&[("rules/court.lua", RULES)]), Options::default()).unwrap();
    let [near, far] =
        [("near", 20.0), ("far", 400.0)].map(|(name, x)| spawn(&mut cluster, "clerk", name, [x, 0.5, 4.0]));
    cluster.join("ada").unwrap();
    cluster.advance(0.5);
    let mut menu = |it| Vec::from_iter(cluster.menu("ada", it).unwrap().into_iter().map(|entry| entry.verb));
    assert_eq!(menu(near), ["bow", "list", "name", "page", "survey"]);
    assert_eq!(menu(far), ["list", "name", "page", "survey"]);
    assert_eq!(cluster.act("ada", far, "name", vec![("it".into(), Value::Entity(near))]).unwrap(), None);
}

#[test]
fn every_mixins_may_act_can_stop_a_verb() {
    passes(
        "for field, reason in pairs({ dead = 'You are dead.', bound = 'You are tied up.' }) do
           ada.avatar[field] = true
           t:equal({ ada:act(clerk, 'bow').reason, ada:act(ada.avatar, 'buy').reason }, { reason, reason })
           t:equal(ada:menu(clerk), {})
           ada.avatar[field] = false
         end
         assert(ada:act(clerk, 'bow').ok)
         t:equal({ ada:act(clerk, 'bow').reason, clerk.noted }, { 'Once is enough.', 1 })",
    );
}

#[test]
fn a_subclass_can_ask_the_when_that_it_replaces() {
    passes(
        "local chief = dee.spawn('chief', { at = { 6, 0.5, 4 } })
         chief.sitting = false
         t:advance(0.5)
         t:equal(ada:act(chief, 'bow').reason, 'The court has risen.')
         chief.sitting = true
         assert(ada:act(chief, 'bow').ok)",
    );
}

#[test]
fn a_refusal_in_an_answer_reaches_the_player_whose_verb_asked() {
    passes(
        "local bob = t:join('bob')
         assert(ada:act(clerk, 'survey').ok)
         t:restart()
         t:advance(1)
         t:equal({ ada:messages(), bob:messages() }, { { 'Too steep.' }, {} })",
    );
}

/// Ada pokes a post from beside it while `hold` keeps the verb from running, and walks off before `release`.
fn poke_and_leave(hold: impl FnOnce(&mut Cluster), release: impl FnOnce(&mut Cluster)) {
    let mut cluster = Cluster::start(folder(&[]), Options::default()).unwrap();
    let post = spawn(&mut cluster, "post", "post", [4.0, 1.0, 6.0]);
    cluster.join("ada").unwrap();
    cluster.advance(0.5);
    assert_eq!(cluster.act("ada", post, "poke", Vec::new()).unwrap(), None);
    hold(&mut cluster);
    let number = cluster.replica("ada").act(post, "poke", Vec::new());
    cluster.replica("ada").set_input(Input::toward(at(1.0, 0.0), 1.0));
    cluster.advance(2.0);
    release(&mut cluster);
    assert_eq!(cluster.reply_to("ada", number).unwrap().as_deref(), Some("It is too far away."));
    assert_eq!(json(&mut cluster, "dee.find('post').mark"), "1");
}

#[test]
fn a_verb_that_is_sent_again_is_judged_by_where_its_actor_is_now() {
    poke_and_leave(|it| it.kill("conceptual"), |it| it.start_node(Role::Conceptual, "conceptual").unwrap());
}

#[test]
fn a_verb_that_has_waited_for_an_answer_is_judged_by_where_its_actor_is_now() {
    let ask = |cluster: &mut Cluster| {
        cluster.eval("dee.find('post'):after(0.5, 'ask_zone')").unwrap();
        cluster.partition("conceptual", &["manager"], 5.0);
        cluster.advance(1.0);
    };
    poke_and_leave(ask, |_| {});
}
