//! Brains: what they sense and do, what a fault in one costs, and how nodes share them.

use dee_admin_protocol::{AdminReply, AdminRequest, RulesRequest};
use dee_model::node::Role;
use dee_model::space::Vector;
use dee_sim::Cluster;

use crate::warren::{position, reload, start};
use crate::yard::{json, spawn};

const NOTE: &str =
    "local function note(me, ...) me:act(me, 'note', { text = table.concat({ ... }, ' ') }) end\n";

/// A world with the creature "c" at (10, 10), whose brain has these keys and can call `note(me, ...)`.
fn with_brain(keys: &str) -> Cluster {
    let mut cluster = start(&format!("{NOTE}dee.brain('critter', {{ {keys} }})"));
    spawn(&mut cluster, "critter", "c", [10.0, 0.9, 10.0]);
    cluster
}

#[track_caller]
fn notes(cluster: &mut Cluster, name: &str) -> Vec<String> {
    assert_eq!(cluster.take_script_errors(), [""; 0]);
    serde_json::from_str(&json(cluster, &format!("dee.find('{name}').notes"))).unwrap_or_default()
}

fn calls_in_the_rules(cluster: &mut Cluster) -> u64 {
    let AdminReply::Profile(costs) = cluster.command(RulesRequest::Profile.by("test").into()).unwrap() else {
        panic!()
    };
    costs.iter().map(|cost| cost.calls).sum()
}

#[test]
fn a_thousand_creatures_run_no_lua_in_the_rules_until_they_act() {
    let mut cluster = start(&format!(
        "{NOTE}dee.brain('critter', {{
            think = function(me) if not me:nearby('snack', 5)[1] then me:wander(4) end end,
            on_noise = function(me) note(me, 'heard') end,
        }})"
    ));
    let herd = "for i = 0, 999 do dee.spawn('critter', { name = 'c' .. i, at = { i % 40 * 2, 0.9, i // 40 * 2 } }) end";
    cluster.eval(herd).unwrap();
    let ids: Vec<_> =
        (0..1000).step_by(50).map(|index| cluster.find(&format!("c{index}")).unwrap()).collect();
    let places = |cluster: &Cluster| Vec::from_iter(ids.iter().map(|id| cluster.body(*id).unwrap().position));
    let (before, calls) = (places(&cluster), calls_in_the_rules(&mut cluster));
    cluster.advance(1.2);
    assert!(before.iter().zip(places(&cluster)).all(|(was, is)| (is - was).norm() > 0.1));
    assert_eq!(calls_in_the_rules(&mut cluster), calls);

    cluster.eval("dee.find('c0').body:noise(200, 'bell')").unwrap();
    cluster.advance(0.4);
    assert!(calls_in_the_rules(&mut cluster) >= calls + 999);
    assert_eq!(notes(&mut cluster, "c999"), ["heard"]);
}

#[test]
fn two_nodes_share_the_creatures_and_one_takes_over_when_the_other_is_killed() {
    let mut cluster = start(&format!(
        "{NOTE}dee.brain('critter', {{ think = function(me)
            if not me.memory.awake then note(me, 'woke') end
            me.memory.awake = true
        end }})"
    ));
    cluster.start_node(Role::Brain, "brain-2").unwrap();
    cluster.advance(1.0);
    cluster.eval("for i = 1, 40 do dee.spawn('critter', { at = { i * 8, 0.9, 0 } }) end").unwrap();
    cluster.advance(2.0);
    let woken = |cluster: &mut Cluster, times: u32| -> u32 {
        let count = format!(
            "local n = 0 for _, c in ipairs(dee.all('critter')) do n = n + (#c.notes == {times} and 1 or 0) end return n"
        );
        cluster.eval(&count).unwrap().number().unwrap() as u32
    };
    assert_eq!(woken(&mut cluster, 1), 40);
    cluster.kill("brain-1");
    cluster.advance(3.0);
    let (kept, taken_over) = (woken(&mut cluster, 1), woken(&mut cluster, 2));
    assert!(kept + taken_over == 40 && kept >= 8 && taken_over >= 8, "{kept} kept, {taken_over} taken over");
}

#[test]
fn a_saved_brain_runs_at_once_and_a_change_to_the_rules_alone_keeps_memories() {
    let brain = |word: &str| {
        format!(
            "{NOTE}dee.brain('critter', {{ think = function(me) if not me.memory.said then note(me, '{word}') end me.memory.said = true end }})"
        )
    };
    let mut cluster = start(&brain("old"));
    spawn(&mut cluster, "critter", "c", [10.0, 0.9, 10.0]);
    cluster.advance(1.5);
    reload(&mut cluster, &brain("old"), "dee.class('Unused', {})");
    cluster.advance(1.0);
    assert_eq!(notes(&mut cluster, "c"), ["old"]);
    reload(&mut cluster, &brain("new"), "dee.class('Unused', {})");
    cluster.advance(1.0);
    assert_eq!(notes(&mut cluster, "c"), ["old", "new"]);
}

#[test]
fn a_fault_in_one_creature_is_reported_with_its_line_and_stops_no_other() {
    let faults = [
        ("while true do pcall(function() while true do end end) end", "the script has spent its budget"),
        ("me:nerby()", "me has no \"nerby\"; did you mean \"nearby\"?"),
        ("local _ = me.hunger", "its fields are in .fields, as .fields.hunger"),
        ("me.nearby('snack')", "nearby: call it on `me`, with a colon"),
        ("me:nearby('pannel')", "no entity type is a \"pannel\"; did you mean \"panel\"?"),
        ("me:go_to({ 0 / 0, 0, 0 })", "NaN is not a valid number"),
        ("me:act(nil, 'eat')", "act: expected an entity, not nil"),
        ("me:become('asleep')", "this brain has no state \"asleep\""),
        ("me:emote('hip')", "its type has no emote \"hip\"; did you mean \"hop\"?"),
        ("shared.count = 1", "keep state in me.memory"),
        ("me:options({ need = {} })", "unknown key \"need\"; did you mean \"needs\"?"),
        ("for _ = 1, 40 do me:queue(me, 'note') end", "a queue holds at most 32 actions"),
    ];
    for (fault, message) in faults {
        let mut cluster = start(&format!(
            "{NOTE}local shared = {{}} dee.brain('critter', {{ think = function(me) if me.name == 'bad' then\n{fault}\nend note(me, 'fine') end }})"
        ));
        spawn(&mut cluster, "critter", "bad", [12.0, 0.9, 10.0]);
        spawn(&mut cluster, "critter", "good", [10.0, 0.9, 10.0]);
        cluster.advance(2.0);
        let errors = cluster.take_script_errors();
        let is_named = |error: &String| error.contains("brains/critter.lua:3: ") && error.contains(message);
        assert!(!errors.is_empty() && errors.iter().all(is_named), "{fault}: {errors:?}");
        assert!(json(&mut cluster, "#dee.find('good').notes >= 3") == "true", "{fault}");
    }
}

#[test]
fn a_memory_that_grows_without_end_is_emptied_and_reported() {
    let mut cluster =
        with_brain("interval = 0.05, think = function(me) table.insert(me.memory, ('x'):rep(50000)) end");
    cluster.advance(2.5);
    let errors = cluster.take_script_errors();
    assert!(
        !errors.is_empty() && errors[0].contains("brains/critter.lua:2: me.memory has grown past 1 MiB"),
        "{errors:?}"
    );
}

#[test]
fn a_brain_senses_what_a_player_would_and_no_more() {
    let mut cluster = with_brain(
        "on_noise = function(me)
            for _, e in ipairs(me:nearby('Dish', 20)) do
                note(me, e.name, e.type, ('%.2f'):format(e.distance), tostring(me:sees(e)), e.fields.eaten, tostring(e.fields.spoilt))
            end
            local other = me:nearby('Critter')[1]
            note(me, tostring(me.fields.hunger < 0), tostring(me.fields.secret), tostring(other.fields.hunger), me.world)
            note(me, me:held('Dish')[1].type, #me:held('feast'), tostring(other == me:nearby('critter', 40)[1]))
        end",
    );
    let scene = "dee.spawn('feast', { name = 'behind', at = { 10, 0.9, 14 } })
        dee.spawn('panel', { at = { 10, 1.5, 12 } })
        dee.spawn('snack', { name = 'open', at = { 10, 0.9, 1 } })
        dee.spawn('snack', { name = 'far', at = { 40, 0.9, 10 } })
        dee.spawn('critter', { at = { 20, 0.9, 10 } })
        dee.spawn('snack', { holder = dee.find('c') })
        dee.find('c'):drift('hunger', -1)";
    cluster.eval(scene).unwrap();
    cluster.advance(1.0);
    cluster.eval("dee.find('behind').body:noise(5)").unwrap();
    cluster.advance(0.5);
    let expected =
        ["behind feast 3.75 false 0 nil", "open snack 8.75 true 0 nil", "true nil nil main", "snack 0 true"];
    assert_eq!(notes(&mut cluster, "c"), expected);
}

#[test]
fn a_noise_is_heard_within_its_loudness_and_a_state_machine_flees_it() {
    let mut cluster = with_brain(
        "start = 'calm', states = {
            calm = {
                enter = function(me) note(me, 'enter', me.state) end,
                exit = function(me) note(me, 'exit', me.state) end,
                on_noise = function(me, noise)
                    note(me, noise.tag, noise.source.name)
                    me:flee(noise.position)
                    return 'scared'
                end,
            },
            scared = { think = function(me) return not me.moving and 'calm' or nil end },
        }",
    );
    spawn(&mut cluster, "snack", "bell", [10.0, 0.25, 4.0]);
    spawn(&mut cluster, "wall", "wall", [10.0, 1.5, 13.0]);
    cluster.advance(1.0);
    cluster.eval("dee.find('bell').body:noise(5, 'tinkle') dee.find('bell').body:noise(7, 'clang')").unwrap();
    cluster.advance(4.0);
    assert_eq!(notes(&mut cluster, "c"), ["enter calm", "clang bell", "exit calm", "enter calm"]);
    assert!((position(&mut cluster, "c") - Vector::new(10.0, 0.9, 4.0)).norm() > 12.0);
}

const FORAGER: &str = "think = function(me)
        local best = me:options({ needs = { hunger = 1 }, falloff = 10 })[1]
        if best and me:queued() == 0 then me:queue(best.entity, best.verb) end
    end,
    on_reply = function(me, reply) if reply.verb == 'eat' then note(me, reply.entity.name or reply.entity.type, reply.reason or 'ok') end end,
    on_noise = function(me) me:interrupt() end";

#[test]
fn the_best_offer_is_walked_to_and_one_that_is_refused_is_left_alone() {
    let mut cluster = with_brain(FORAGER);
    let scene = "dee.spawn('snack', { name = 'near', at = { 10, 0.25, 7 } })
        dee.spawn('snack', { name = 'far', at = { 10, 0.25, -9 } })
        dee.spawn('feast', { name = 'rich', at = { 10, 0.25, 14.5 }, fields = { spoilt = true } })
        dee.spawn('panel', { at = { 10, 1.5, 14 } })";
    cluster.eval(scene).unwrap();
    assert!(cluster.advance_until(12.0, |cluster| json(cluster, "dee.find('near').eaten") == "1"));
    assert_eq!(notes(&mut cluster, "c")[..2], ["rich It is off.", "near ok"]);

    cluster.advance(1.0);
    let (id, near) = (cluster.find("c").unwrap(), cluster.find("near").unwrap());
    let AdminReply::Mind(Some(mind)) = cluster.command(AdminRequest::Mind(id)).unwrap() else {
        panic!("no mind")
    };
    assert_eq!((&*mind.brain, &mind.queue[..]), ("critter", &[(near, "eat".to_owned())][..]));
    assert_eq!(Vec::from_iter(mind.options.iter().map(|it| &*it.entity_type)), ["snack", "snack"]);
    assert!(mind.options.iter().all(|it| (it.score - 10.0 / (1.0 + it.distance / 10.0)).abs() < 1e-9));
}

#[test]
fn an_interrupted_action_is_given_up_and_what_is_in_use_is_not_chosen() {
    let mut cluster = with_brain(FORAGER);
    spawn(&mut cluster, "feast", "rich", [10.0, 0.25, 12.0]);
    spawn(&mut cluster, "snack", "poor", [14.0, 0.25, 12.0]);
    assert!(cluster.advance_until(3.0, |cluster| json(cluster, "dee.doing(dee.find('c')) ~= nil") == "true"));
    spawn(&mut cluster, "critter", "d", [11.0, 0.9, 12.0]);
    cluster.advance(1.7);
    assert_eq!(notes(&mut cluster, "d"), ["poor ok"]);
    cluster.eval("dee.find('poor').body:noise(2)").unwrap();
    cluster.advance(0.3);
    assert_eq!(json(&mut cluster, "{ dee.find('poor').left, dee.find('poor').eaten }"), "[1,0]");
}

#[test]
fn a_creature_fires_at_what_it_sees_until_its_rounds_are_spent() {
    let brain = "dee.brain('critter', { interval = 0.1, think = function(me)
        if me.armed and me.armed > 0 then me:fire(me:nearby('feast')[1]) end
    end })";
    let mut cluster = start(brain);
    let dart = "local Dart = dee.class('Dart', {})
        function Dart:on_hit(other, hit) other.eaten = other.eaten + 1 table.insert(hit.shooter.notes, 'hit') end
        dee.entity('dart', { conceptual = 'Dart', dynamic = { kind = 'projectile', shape = { ball = 0.05 } } })";
    reload(&mut cluster, brain, dart);
    spawn(&mut cluster, "feast", "mark", [10.0, 0.9, 14.0]);
    spawn(&mut cluster, "critter", "c", [10.0, 0.9, 10.0]);
    cluster.advance(0.5);
    cluster
        .eval("dee.find('c').body:arm({ projectile = 'dart', speed = 80, interval = 0.3, rounds = 3 })")
        .unwrap();
    cluster.advance(3.0);
    assert_eq!(notes(&mut cluster, "c"), ["hit"; 3]);
}

#[test]
fn the_same_brain_plays_an_avatar_and_answers_its_dialogues() {
    let keys = format!(
        "{FORAGER}, on_message = function(me, text) note(me, text, me:dialog().text) me:choose(2) end"
    );
    let brain = format!("{NOTE}dee.brain('critter', {{ {keys} }})");
    let mut cluster = start(&brain);
    let oracle = "local Oracle = dee.class('Oracle', {})
        function Oracle:hear(avatar, choice) table.insert(avatar.notes, choice) end
        dee.entity('oracle', { conceptual = 'Oracle' })";
    reload(&mut cluster, &brain, oracle);
    cluster.eval("dee.spawn('wall', { at = { 0, 1.5, 5 } }) dee.spawn('feast', { name = 'rich', at = { 0, 0.25, 6 } })").unwrap();
    cluster.join("ada").unwrap();
    cluster.hand_to_brain("ada", "critter").unwrap();
    let ask = "local ada = dee.player('ada')
        ada:ask({ text = 'Tea?', choices = { 'Yes', 'No' } }, dee.spawn('oracle', {}), 'hear')";
    cluster.eval(ask).unwrap();
    cluster.advance(0.3);
    cluster.eval("dee.player('ada'):tell('Well:')").unwrap();
    assert!(cluster.advance_until(10.0, |cluster| json(cluster, "dee.find('rich').eaten") == "1"));
    assert_eq!(
        json(&mut cluster, "table.concat(dee.player('ada').notes, '|', 1, 3)"),
        "\"Well: Tea?|No|feast ok\""
    );
}

#[test]
fn a_dormant_creature_lets_its_zones_unload_and_starts_afresh_when_someone_comes() {
    let mut cluster = start(&format!(
        "{NOTE}dee.brain('critter', {{ think = function(me)
            if not me.memory.awake then note(me, 'woke') end
            me.memory.awake = true
            me:wander(3)
        end }})"
    ));
    let far_zones = |cluster: &mut Cluster| {
        let zones = cluster.status().unwrap().nodes.into_iter().flat_map(|node| node.zones);
        zones.filter(|zone| zone.split(':').nth(1).unwrap().parse::<i32>().unwrap() > 10).count()
    };
    spawn(&mut cluster, "critter", "c", [2000.0, 0.9, 0.0]);
    cluster.advance(5.0);
    assert!(far_zones(&mut cluster) >= 4);
    cluster.advance(135.0);
    assert_eq!(far_zones(&mut cluster), 0);

    cluster.join("ada").unwrap();
    cluster.eval("dee.player('ada').body:move_to({ 2000, 1, 5 })").unwrap();
    cluster.advance(3.0);
    assert_eq!(notes(&mut cluster, "c"), ["woke", "woke"]);
    let woken_at = position(&mut cluster, "c");
    assert!(cluster.advance_until(3.0, |cluster| (position(cluster, "c") - woken_at).norm() > 0.5));
}
