//! However slow the content, the rules take turns, commit as they go and can be mended. Time here is virtual.

use std::time::Duration;

use dee_admin_protocol::AdminRequest;
use dee_model::node::Role;
use dee_sim::{Cluster, Options};

use crate::yard::{folder, json};

/// A thousand instructions take a millisecond.
const SLOW: Duration = Duration::from_micros(1);
const RULES: &str = r#"
local function burn(milliseconds) for _ = 1, milliseconds * 1000 do end end
local Slug = dee.class("Slug", { fields = { done = { default = 0 }, pounds = { default = 1 }, blob = { default = "" } } })
function Slug:toil() burn(5) self.done = self.done + 1 end
function Slug:write() self.blob = string.rep("x", 3500000) end
function Slug:earn() self.pounds = self.pounds + 1 end
Slug.on_enter, Slug.on_leave = Slug.toil, Slug.toil
dee.entity("slug", { conceptual = "Slug" })
dee.entity("swamp", { conceptual = "Slug", dynamic = { kind = "sensor", shape = { box = { 14, 4, 14 } } } })
"#;

fn start() -> Cluster {
    let options = Options { instruction_time: SLOW, ..Options::default() };
    let mut cluster = Cluster::start(folder(&[("rules/slugs.lua", RULES)]), options).unwrap();
    cluster.join("ada").unwrap();
    cluster
}

fn total(cluster: &mut Cluster, field: &str) -> String {
    let sum = format!(
        "local n = 0 for _, it in ipairs(dee.all('Slug')) do n = n + it.{field} end return math.floor(n)"
    );
    cluster.eval(&sum).unwrap().to_json().to_string()
}

/// Checks that a verb is answered within a few handlers' time.
#[track_caller]
fn assert_responsive(cluster: &mut Cluster) {
    let (began, avatar) = (cluster.now(), cluster.replica("ada").avatar().unwrap());
    let number = cluster.replica("ada").act(avatar, "buy", Vec::new());
    assert_eq!(cluster.reply_to("ada", number).unwrap(), None);
    assert!(cluster.now().seconds_after(began) < 0.3, "{:?}", cluster.now().since(began));
}

fn replace_rules(cluster: &mut Cluster) {
    cluster.kill("conceptual");
    cluster.start_node(Role::Conceptual, "conceptual").unwrap();
    assert!(cluster.advance_until(5.0, |cluster| cluster.ready()));
}

fn reload(rules: &str) -> AdminRequest {
    dee_sim::reload_command(&folder(&[("rules/slugs.lua", rules)]))
}

/// The rules with a migration that takes 20 ms for each slug.
fn migrating() -> String {
    let migration = "version = 2, migrate = { [2] = function(old) burn(20) old.pounds = old.pounds * 100 return old end },";
    RULES.replacen("{ fields", &format!("{{ {migration} fields"), 1)
}

#[test]
fn slow_timers_starve_neither_verbs_nor_their_fix_and_keep_their_progress() {
    let mut cluster = start();
    cluster.eval("for _ = 1, 500 do dee.spawn('slug'):after(0.1, 'toil') end").unwrap();
    cluster.advance(1.0);
    assert_responsive(&mut cluster);
    replace_rules(&mut cluster);
    let kept: u32 = total(&mut cluster, "done").parse().unwrap();
    assert!((50..400).contains(&kept), "{kept}");
    cluster.command(reload(&RULES.replace("burn(5)", ""))).unwrap();
    cluster.advance(0.1);
    assert_eq!(total(&mut cluster, "done"), "500");
}

#[test]
fn slow_events_wait_in_the_store_and_happen_once() {
    let mut cluster = start();
    let fill = "dee.spawn('swamp', { name = 'swamp', at = { 24, 2, 8 } })
                for i = 0, 143 do dee.spawn('puck', { at = { 18 + i % 12, 0.3, 2 + i // 12 } }) end";
    for (action, expected) in
        [(fill, "144"), ("for _, it in ipairs(dee.all('puck')) do it:destroy() end", "288")]
    {
        cluster.eval(action).unwrap();
        cluster.advance(0.3);
        assert_responsive(&mut cluster);
        assert_ne!(total(&mut cluster, "done"), expected);
        replace_rules(&mut cluster);
        cluster.advance(2.0);
        assert_eq!(total(&mut cluster, "done"), expected);
    }
}

#[test]
fn large_transactions_are_committed_a_few_at_a_time() {
    let options = Options { commit_delay: Duration::from_millis(500), ..Options::default() };
    let mut cluster = Cluster::start(folder(&[("rules/slugs.lua", RULES)]), options).unwrap();
    cluster.eval("for _ = 1, 16 do dee.spawn('slug'):after(1, 'write') end").unwrap();
    cluster.advance(10.0);
    assert_eq!(total(&mut cluster, "blob:len()"), "56000000");
    assert!(
        (7_000_000..30_000_000).contains(&cluster.largest_commit_bytes()),
        "{}",
        cluster.largest_commit_bytes()
    );
}

#[test]
fn a_slow_migration_takes_turns_and_loses_nothing_that_changes_meanwhile() {
    let mut cluster = start();
    cluster.eval("for _ = 1, 600 do dee.spawn('slug') end").unwrap();
    let number = cluster.send_command(reload(&migrating())).unwrap();
    cluster.advance(8.0);
    assert_responsive(&mut cluster);
    cluster.eval("for i, it in ipairs(dee.all('Slug')) do if i % 100 == 1 then it:earn() end end").unwrap();
    assert_eq!(total(&mut cluster, "pounds"), "606");
    cluster.answer_to(number).unwrap();
    assert_eq!(total(&mut cluster, "pounds"), "60600");
}

#[test]
fn a_slow_migration_ends_although_its_entities_never_stop_changing() {
    let mut cluster = start();
    cluster.eval("for _ = 1, 300 do dee.spawn('slug'):every(1, 'earn') end").unwrap();
    let number = cluster.send_command(reload(&migrating())).unwrap();
    cluster.advance(60.0);
    cluster.answer_to(number).unwrap();
    assert_eq!(json(&mut cluster, "dee.all('Slug')[300].pounds > 200"), "true");
}

#[test]
fn a_fix_overtakes_a_slow_load_or_migration() {
    let slow_files = Vec::from_iter((0..50).map(|number| format!("rules/slow{number}.lua")));
    let slow_files = slow_files.iter().map(|path| (path.as_str(), "for _ = 1, 20000 do end"));
    let slow_load = folder(&Vec::from_iter(slow_files.chain([("rules/slugs.lua", RULES)])));
    for (slow, seconds) in [(dee_sim::reload_command(&slow_load), 0.2), (reload(&migrating()), 6.0)] {
        let mut cluster = start();
        cluster.eval("for _ = 1, 600 do dee.spawn('slug') end").unwrap();
        let number = cluster.send_command(slow).unwrap();
        cluster.advance(seconds);
        assert_responsive(&mut cluster);
        cluster.command(reload(&RULES.replace("default = 1 }", "default = 2 }"))).unwrap();
        let refusal = cluster.answer_to(number).unwrap_err().to_string();
        assert!(refusal.contains("a later change went live"), "{refusal}");
        assert_eq!(total(&mut cluster, "pounds"), "1200");
    }
}
