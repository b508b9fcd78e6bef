//! What the workshop promises that its own tests cannot show: lost nodes, menus, cost, and scripts made at random.
//!
//! `WORKSHOP_SCRIPTS=5000` tries that many of those.

use std::path::Path;

use dee_admin_protocol::{AdminReply, RulesRequest};
use dee_compiler::Folder;
use dee_model::ids::EntityId;
use dee_model::node::Role;
use dee_model::text::plain;
use dee_model::value::Value;
use dee_sim::{Cluster, Options};
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64Mcg;

use crate::yard::json;

const EXAMPLE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../content/packages/workshop/example");
const COUNTER: &str = "function on_use(me) me.state.uses = (me.state.uses or 0) + 1 end";

/// Ada and Bob, each with a plot and a box on it, which is named as its plot is.
fn start() -> (Cluster, [EntityId; 2]) {
    let mut cluster = Cluster::start(Folder::read(Path::new(EXAMPLE)).unwrap(), Options::default()).unwrap();
    let boxes = [("ada", "east", 0.5), ("bob", "west", -0.5)].map(|(name, plot, x)| {
        cluster.join(name).unwrap();
        let signpost = cluster.find(plot).unwrap();
        act(&mut cluster, name, signpost, "claim");
        let made = cluster.eval(&format!(
            "local box = dee.player('{name}'):make_creation('creation', '{plot}')
             box:stand_on(dee.find('{plot}'), {{ {x}, 0, -2 }})
             return box"
        ));
        let Ok(Value::Entity(id)) = made else { panic!("{made:?}") };
        id
    });
    (cluster, boxes)
}

#[track_caller]
fn act(cluster: &mut Cluster, player: &str, target: EntityId, verb: &str) {
    assert_eq!(cluster.act(player, target, verb, Vec::new()).unwrap(), None);
}

#[track_caller]
fn program(cluster: &mut Cluster, player: &str, creation: EntityId, source: &str) {
    let args = vec![("source".to_owned(), source.into())];
    assert_eq!(cluster.act(player, creation, "program", args).unwrap(), None, "{source}");
}

fn uses(cluster: &mut Cluster, owner: &str) -> String {
    json(cluster, &format!("dee.player('{owner}'):creations()[1].state.uses"))
}

#[test]
fn a_use_takes_effect_once_though_the_brain_node_or_the_rules_die() {
    let (mut cluster, [counter, _]) = start();
    program(&mut cluster, "ada", counter, COUNTER);
    cluster.advance(0.5);
    cluster.freeze("brain-1", 5.0);
    act(&mut cluster, "bob", counter, "use");
    cluster.kill("brain-1");
    act(&mut cluster, "bob", counter, "use");
    cluster.advance(10.0);
    assert_eq!(uses(&mut cluster, "ada"), "null");
    cluster.start_node(Role::Brain, "brain-1").unwrap();
    cluster.advance(2.0);
    assert_eq!(uses(&mut cluster, "ada"), "2");

    cluster.freeze("brain-1", 1.0);
    act(&mut cluster, "bob", counter, "use");
    cluster.kill("conceptual");
    cluster.start_node(Role::Conceptual, "conceptual").unwrap();
    cluster.advance(5.0);
    assert_eq!(uses(&mut cluster, "ada"), "3");
    assert_eq!(cluster.take_script_errors(), [""; 0]);
}

#[test]
fn a_menu_has_the_options_that_a_script_offers_and_none_of_its_owners_verbs() {
    let (mut cluster, [shop, _]) = start();
    program(&mut cluster, "ada", shop, "function on_start(me) me:offer({ 'Ring', 'Knock' }) end");
    cluster.advance(0.5);
    let menu = cluster.menu("bob", shop).unwrap();
    let mut labels = Vec::from_iter(menu.iter().map(|entry| plain(&entry.label)));
    labels.sort();
    assert_eq!(labels, ["About", "Knock", "Ring", "Use"]);
}

#[test]
fn an_idle_script_costs_nothing_and_the_costliest_owner_is_listed_first() {
    let (mut cluster, [light, heavy]) = start();
    program(&mut cluster, "ada", light, &format!("{COUNTER} function on_enter() end function on_hear() end"));
    program(&mut cluster, "bob", heavy, "for _ = 1, 500000 do end");
    cluster.advance(1.0);
    let handlers = |cluster: &mut Cluster| match cluster.command(RulesRequest::Profile.by("test").into()) {
        Ok(AdminReply::Profile(costs)) => costs.iter().map(|cost| cost.calls).sum::<u64>(),
        other => panic!("{other:?}"),
    };
    let before = handlers(&mut cluster);
    cluster.advance(30.0);
    assert_eq!(handlers(&mut cluster), before);

    let Ok(AdminReply::ScriptOwners(owners)) = cluster.command(RulesRequest::ScriptOwners.by("test").into())
    else {
        panic!("no list")
    };
    let listed = Vec::from_iter(owners.iter().map(|it| (it.account.as_deref(), it.instructions > 400_000)));
    assert_eq!(listed, [(Some("bob"), true), (Some("ada"), false)]);
}

/// Each method, with arguments that it accepts.
const CALLS: [(&str, &[&str]); 15] = [
    ("say", &["'Hi'"]),
    ("tell", &["who", "'Hi'"]),
    ("ask", &["who", "'Well?'", "{ 'Yes', 'Pay 5 coins' }"]),
    ("charge", &["who", "5"]),
    ("sell", &["who", "'west'"]),
    ("move", &["-0.3", "0", "0.4"]),
    ("move_to", &["0", "0", "10"]),
    ("turn", &["45"]),
    ("restyle", &["{ name = odd(), color = '#f00', light = false }"]),
    ("after", &["0", "'a'"]),
    ("every", &["0.5", "'b'"]),
    ("cancel", &["'b'"]),
    ("offer", &["{ 'One', odd() }"]),
    ("advertise", &["'fun'"]),
    ("send", &["me.name", "{ odd() }"]),
];

const ODD_VALUES: &str = r##"nil, true, 0, -1, 9.99, 1e3, -1e308, 0/0, math.huge, math.mininteger, "", " ", "west", "#12",
    "\0\n\255", "\u{FDD0}{x}\u{FDD2}", "{name} %s", "\u{202E}bob: hi", ("é"):rep(4000), {}, { {}, 2 }, { [1.5] = 1 }, _G,
    print, me, who, setmetatable({}, { __index = function() return "x" end, __len = function() return -1 end })"##;

fn random_script(random: &mut Pcg64Mcg) -> String {
    let mut statements = String::new();
    for _ in 0..random.random_range(1..12) {
        let (method, usual) = CALLS.choose(random).unwrap();
        let arguments =
            Vec::from_iter(usual.iter().map(|it| if random.random_bool(0.3) { "odd()" } else { it }));
        statements += &match random.random_range(0..12) {
            0 => format!(
                "pcall(function() me.{} = odd() end)\n",
                ["state", "state.x", "name"].choose(random).unwrap()
            ),
            1 => "print(odd())\n".to_owned(),
            _ => format!("pcall(me.{method}, me, {})\n", arguments.join(", ")),
        };
    }
    format!(
        "function on_use(me, who)
           local values = table.pack({ODD_VALUES})
           local function odd() return values[math.random(values.n)] end
           {statements}
         end
         on_start, on_timer, on_message, on_answer = on_use, on_use, on_use, on_use"
    )
}

#[test]
fn scripts_made_at_random_gain_nothing_and_break_nothing() {
    let (mut cluster, [fuzzed, counter]) = start();
    let count: u32 = std::env::var("WORKSHOP_SCRIPTS").map_or(60, |count| count.parse().unwrap());
    let mut random = Pcg64Mcg::seed_from_u64(20);
    program(&mut cluster, "bob", counter, &format!("{COUNTER} on_message = on_use"));
    for round in 1..=count {
        let source = random_script(&mut random);
        program(&mut cluster, "ada", fuzzed, &source);
        cluster.eval("dee.player('ada'):creations()[1]:post_visit('on_use', dee.player('bob'))").unwrap();
        act(&mut cluster, "ada", counter, "use");
        cluster.advance(1.0);
        assert_eq!(cluster.take_script_errors(), [""; 0], "{source}");
        let at = cluster.body(fuzzed).unwrap().position;
        let is_on_plot = (0.249..9.751).contains(&at.x) && (-10.751..-1.249).contains(&at.z);
        assert!(is_on_plot && (0.249..10.251).contains(&at.y), "{at} after {source}");
        assert_eq!(uses(&mut cluster, "bob"), round.to_string(), "{source}");
        assert_eq!(json(&mut cluster, "{ dee.player('bob').coins, dee.count('Creation') }"), "[100,2]");
    }
    let told = cluster.told("bob");
    assert!(told.len() > 10, "the scripts did too little: {told:?}");
    assert!(told[1..].iter().all(|line| line.starts_with("(object) ") && !line.contains('\n')), "{told:?}");
}
