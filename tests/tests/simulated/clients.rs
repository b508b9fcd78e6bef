//! What a gateway tells each client, and what it lets each do.

use std::time::Duration;

use dee_model::ids::EntityId;
use dee_sim::{Cluster, Conditions, Options};

use crate::yard::{POOR, at, json, seen_fields, spawn, start};

#[test]
fn a_client_hears_only_what_is_near_and_permitted() {
    let mut cluster = start(Options { gateways: 2, ..Options::default() });
    let (ada, _) = (cluster.join("ada").unwrap(), cluster.join("bob").unwrap());
    let near = spawn(&mut cluster, "post", "near", [4.0, 1.0, 30.0]);
    let far = spawn(&mut cluster, "post", "far", [4.0, 1.0, 40.0]);
    assert_eq!(cluster.act("ada", ada, "buy", vec![]).unwrap(), None);
    assert_eq!(seen_fields(&mut cluster, "ada", ada).unwrap(), r#"{"coins":999,"score":1}"#);
    assert_eq!(seen_fields(&mut cluster, "bob", ada).unwrap(), r#"{"score":1}"#);
    assert!(cluster.told("bob").is_empty());
    let sees = |cluster: &mut Cluster| [near, far].map(|post| seen_fields(cluster, "ada", post).is_some());
    assert_eq!(sees(&mut cluster), [true, false]);
    assert!(cluster.walk_to("ada", at(4.0, 12.0)).unwrap());
    assert_eq!(sees(&mut cluster), [true, true]);
    assert!(cluster.walk_to("ada", at(4.0, -6.0)).unwrap());
    assert_eq!(sees(&mut cluster), [false, false]);
}

#[test]
fn a_verb_needs_range_and_a_clear_line_of_sight() {
    let mut cluster = start(Options::default());
    let ada = cluster.join("ada").unwrap();
    let post = spawn(&mut cluster, "post", "post", [4.0, 1.0, 0.0]);
    assert!(cluster.act("ada", post, "poke", vec![]).unwrap().is_some(), "3.9 m is out of range");
    assert!(cluster.walk_to("ada", at(4.0, 2.5)).unwrap());
    assert_eq!(cluster.act("ada", post, "poke", vec![]).unwrap(), None);
    spawn(&mut cluster, "wall", "wall", [4.0, 1.5, 1.0]);
    assert!(cluster.act("ada", post, "poke", vec![]).unwrap().is_some(), "the wall is in the way");
    assert_eq!(cluster.act("ada", post, "wish", vec![]).unwrap(), None);
    assert_eq!(json(&mut cluster, "dee.find('post').mark"), "2");
    cluster.join("bob").unwrap();
    assert!(cluster.act("bob", ada, "buy", vec![]).unwrap().is_some(), "that verb is ada's own");
}

#[test]
fn a_flood_of_verbs_is_refused_past_the_rate_and_each_is_answered() {
    let mut cluster = start(Options::default());
    let ada = cluster.join("ada").unwrap();
    let numbers: Vec<u64> = (0..100).map(|_| cluster.replica("ada").act(ada, "buy", vec![])).collect();
    let done =
        numbers.into_iter().filter(|number| cluster.reply_to("ada", *number).unwrap().is_none()).count();
    assert_eq!(done, 60);
    assert_eq!(json(&mut cluster, "dee.player('ada').score"), "60");
}

#[test]
fn a_purchase_resent_on_a_new_connection_is_charged_once() {
    for seed in 0..8 {
        let mut cluster = start(Options { gateways: 2, conditions: POOR, seed, ..Options::default() });
        let ada = cluster.join("ada").unwrap();
        let number = cluster.replica("ada").act(ada, "buy", vec![]);
        cluster.advance(seed as f64 * 0.025);
        cluster.drop_connection("ada");
        assert_eq!(cluster.reply_to("ada", number).unwrap(), None);
        cluster.advance(1.0);
        assert_eq!(cluster.replica("ada").avatar(), Some(ada));
        assert_eq!(json(&mut cluster, "{ dee.player('ada').coins, dee.player('ada').joins }"), "[999,1]");
        assert_eq!(cluster.told("ada"), ["bought 1"]);
        assert!(cluster.walk_to("ada", at(-3.0, 4.0)).unwrap());
    }
}

#[test]
fn every_view_converges_after_churn_on_a_bad_connection() {
    let conditions = Conditions {
        delay: Duration::from_millis(30),
        jitter: Duration::from_millis(120),
        loss: 0.2,
        ..POOR
    };
    for seed in 0..3 {
        let mut cluster =
            start(Options { dynamic_nodes: 4, gateways: 2, conditions, seed, ..Options::default() });
        cluster.join("ada").unwrap();
        cluster.join("bob").unwrap();
        let churn = "
            local function spot() return { dee.random() * 24 - 12, 1 + dee.random() * 3, dee.random() * 24 - 12 } end
            local all = dee.all('Thing')
            local one, roll = all[dee.random(math.max(#all, 1))], dee.random()
            if not one or roll < 0.4 then return dee.spawn(roll < 0.1 and 'post' or 'crate', { at = spot() }) end
            one.mark = one.mark + 1
            if roll < 0.6 then one:destroy() else one.body:move_to(spot()) end";
        let mut made: Vec<EntityId> = Vec::new();
        for _ in 0..150 {
            if let dee_model::value::Value::Entity(id) = cluster.eval(churn).unwrap() {
                made.push(id);
            }
            cluster.advance(0.04);
        }
        cluster.advance(15.0);
        let alive = made.iter().filter(|id| cluster.body(**id).is_some()).count();
        assert!(alive > 10 && alive < made.len());
        for (id, name) in made.iter().flat_map(|id| [(*id, "ada"), (*id, "bob")]) {
            let seen = cluster.replica(name).entity(id).map(|seen| seen.motion().pose.position);
            match (seen, cluster.body(id)) {
                (Some(seen), Some(body)) => {
                    assert!((seen - body.position).norm() < 0.01, "{seen:?} {body:?}")
                }
                (seen, body) => assert!(seen.is_none() && body.is_none(), "seed {seed}: {seen:?} {body:?}"),
            }
        }
    }
}

#[test]
fn a_crowded_view_arrives_nearest_first_and_whole() {
    let mut cluster = start(Options::default());
    for batch in 0..5 {
        let lua = "for i = 0, 999 do local n = BATCH * 1000 + i
            dee.spawn('post', { at = { 4.25 + (n % 100 - 50) * 0.35, 5, 4.25 + (n // 100 - 25) * 0.7 } }) end";
        cluster.eval(&lua.replace("BATCH", &batch.to_string())).unwrap();
    }
    cluster.join("bob").unwrap();
    cluster.advance(3.0);
    cluster.join("ada").unwrap();
    let distances = |cluster: &mut Cluster| -> Vec<f64> {
        let seen = cluster.replica("ada").entities();
        seen.map(|(_, entity)| (entity.motion().pose.position - at(4.0, 4.0)).xz().norm()).collect()
    };
    let first = distances(&mut cluster);
    assert!(first.len() < 2500 && first.iter().all(|metres| *metres < 15.0), "{} came first", first.len());
    cluster.advance(3.0);
    assert_eq!(distances(&mut cluster).len(), 5002);
}

#[test]
fn a_still_world_costs_a_client_nothing_and_a_crate_that_slept_for_hours_is_seen_to_move() {
    let mut cluster = start(Options::default());
    cluster.join("ada").unwrap();
    let id = spawn(&mut cluster, "crate", "crate", [8.0, 0.5, 8.0]);
    cluster.advance(5.0);
    let before = cluster.received_bytes("ada");
    // Longer than a snapshot's tick counter takes to wrap.
    cluster.advance(5.0 * 3600.0);
    assert_eq!(cluster.received_bytes("ada"), before);
    cluster.eval("dee.find('crate').body:set_velocity({ 5, 0, 0 })").unwrap();
    cluster.advance(0.3);
    let now = cluster.now();
    assert!(cluster.replica("ada").drawn(id, now).unwrap().position.x > 8.3);
}

#[test]
fn a_player_sent_far_away_or_to_another_world_sees_only_what_is_there() {
    let mut cluster = start(Options::default());
    let ada = cluster.join("ada").unwrap();
    cluster.join("bob").unwrap();
    let here = spawn(&mut cluster, "post", "here", [6.0, 1.0, 6.0]);
    let yonder = spawn(&mut cluster, "post", "yonder", [1e6 + 3.0, 1.0, 1e6]);
    cluster.eval("dee.spawn('post', { name = 'below', world = 'cellar', at = { 6, 1, 6 } })").unwrap();
    for (place, goal, seen) in [
        ("{ 1e6, 1, 1e6 }", at(1e6 - 2.0, 1e6), Some(yonder)),
        ("{ at = { 1, 1, 1 }, world = 'cellar' }", at(-2.0, 1.0), None),
        ("{ at = { 1, 1, 1 }, world = 'main' }", at(-2.0, 1.0), Some(here)),
    ] {
        cluster.eval(&format!("dee.player('ada').body:move_to({place})")).unwrap();
        cluster.advance(1.0);
        for post in [here, yonder] {
            assert_eq!(cluster.replica("ada").entity(post).is_some(), seen == Some(post), "{place}");
        }
        assert_eq!(cluster.replica("bob").entity(ada).is_some(), seen == Some(here), "{place}");
        assert!(cluster.walk_to("ada", goal).unwrap(), "{place}");
    }
}

#[test]
fn a_client_on_32_kilobits_gets_fewer_but_fresh_updates_and_the_others_notice_nothing() {
    let run = |slow: Option<u32>| {
        let mut cluster = start(Options::default());
        cluster.join("ada").unwrap();
        cluster.join("bob").unwrap();
        let near = spawn(&mut cluster, "puck", "near", [4.0, 0.3, 1.0]);
        cluster
            .eval("for i = 0, 149 do dee.spawn('puck', { at = { i % 15 - 7, 0.3, 10 + i // 15 } }) end")
            .unwrap();
        cluster.advance(1.0);
        cluster.set_conditions("bob", Conditions { down_bytes_per_second: slow, ..Conditions::default() });
        let mut ages = Vec::new();
        for turn in 0..100 {
            let speed = if turn % 2 == 0 { 2 } else { -2 };
            let shake = format!(
                "for _, puck in ipairs(dee.all('puck')) do puck.body:set_velocity({{ {speed}, 0, 0 }}) end"
            );
            cluster.eval(&shake).unwrap();
            cluster.advance(0.2);
            let told = cluster.replica("bob").entity(near).unwrap().motion().tick.start();
            ages.push(cluster.now().seconds_after(told));
        }
        let stalest = ages[50..].iter().copied().fold(0.0, f64::max);
        (cluster.received_bytes("ada"), cluster.received_bytes("bob"), stalest)
    };
    let ((ada_before, bob_before, _), (ada, bob, stalest)) = (run(None), run(Some(4000)));
    assert_eq!(ada, ada_before);
    assert!(bob < bob_before / 2, "{bob} of {bob_before} bytes");
    assert!(stalest < 0.7, "the nearest puck was {stalest} s old");
}
