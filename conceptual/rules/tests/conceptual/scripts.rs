//! Scripts that run away or fail are stopped, undone and reported, without flooding the log.

use std::cell::Cell;
use std::time::Duration;

use dee_admin_protocol::debugging::LogEntry;
use dee_admin_protocol::{AdminReply, RulesRequest};
use dee_cluster_protocol::role::Core;
use serde_json::json;

use crate::rig::{Rig, assert_contains};

fn imp(body: &str) -> Rig {
    let rules = format!(
        "local Imp = dee.class('Imp', {{ fields = {{ n = {{ default = 0 }}, bag = {{ default = {{}} }} }} }})
         function Imp:act() self.n = 1
           {body}
         end
         function Imp:rest() end
         function Imp:on_spawn() if self.n == 2 then dee.spawn('imp', {{ fields = {{ n = 2 }} }}) end end
         dee.entity('imp', {{ extends = 'crate', conceptual = 'Imp' }})"
    );
    Rig::new(&rules, "dee.place('imp', 'imp', { at = { 1, 1, 1 } })")
}

fn logs(rig: &mut Rig, after: u64) -> Vec<LogEntry> {
    let Ok(AdminReply::Logs(lines)) = rig.command(RulesRequest::Logs(after)) else { panic!() };
    lines
}

#[test]
fn a_runaway_handler_is_stopped_undone_and_reported_with_its_line() {
    for (runaway, cause) in [
        ("while true do end", "budget"),
        ("while true do pcall(function() while true do end end) end", "budget"),
        ("return pcall(function() while true do end end)", "budget"),
        ("string.find(string.rep('a', 60), string.rep('a*', 30) .. 'b')", "budget"),
        ("local t = {} while true do t[#t + 1] = string.rep('x', 1000000) .. #t end", "budget"),
        ("while true do self.bag.x = { self.n } end", "budget"),
        ("while true do dee.spawn('imp') end", "10000 spawns"),
        ("while true do self.body:locate() end", "50000 requests"),
        ("while true do self:after(9, 'rest') end", "20000 timers"),
    ] {
        let mut rig = imp(runaway);
        rig.eval("dee.find('imp'):after(0, 'act')");
        rig.advance(1.0);
        let errors = rig.rules.take_errors();
        assert_contains(&errors[0], "rules/game.lua:3: ");
        assert_contains(&errors[0], cause);
        assert_eq!(
            (rig.eval("dee.find('imp').n, #dee.all('imp')"), rig.rules.next_wake()),
            (json!([0, 1]), None)
        );
    }
}

#[test]
fn spawns_that_nest_without_end_or_are_caught_still_fail() {
    let mut rig = imp("");
    rig.refuses("dee.spawn('imp', { fields = { n = 2 } })", "32 nested calls");
    rig.refuses("for _ = 1, 10001 do pcall(dee.spawn, 'wall') end", "10000 spawns");
}

#[test]
fn the_budget_allows_a_thousand_spawns_and_ten_thousand_requests_together() {
    let lua = "for _ = 1, 1000 do local e = dee.spawn('imp') for _ = 1, 10 do e.body:impulse({ 1, 0, 0 }) end end return #dee.all('imp')";
    assert_eq!(imp("").eval(lua), json!(1001));
}

#[test]
fn a_runaway_at_file_level_is_refused_and_the_old_rules_go_on() {
    let mut rig = imp("");
    assert_contains(&rig.save("rules/more.lua", "\nwhile true do end").unwrap_err(), "rules/more.lua:2: ");
    assert_eq!(rig.eval("dee.find('imp'):act() return dee.find('imp').n"), json!(1));
}

#[test]
fn a_handler_that_fails_every_tick_is_counted_and_does_not_flood_the_log() {
    let mut rig = imp("error('at ' .. dee.now())");
    rig.eval("dee.find('imp'):every(0.02, 'act')");
    rig.advance(70.0);
    let lines: Vec<_> = logs(&mut rig, 0).into_iter().filter(|line| line.error).collect();
    assert_eq!((lines.len(), rig.rules.report().script_errors), (2, 3500));
    assert_contains(&lines[0].text, "(in Imp:act)\n  rules/game.lua:3: in function");
    assert_contains(&lines[1].text, "3001 times");
    let Ok(AdminReply::Errors(groups)) = rig.command(RulesRequest::Errors) else { panic!() };
    assert_eq!(
        groups.iter().map(|group| (&*group.handler, group.count)).collect::<Vec<_>>(),
        [("Imp:act", 3500)]
    );
}

#[test]
fn a_reader_of_the_log_keeps_its_place_across_a_restart() {
    let mut rig = imp("");
    rig.eval("dee.log('old')");
    let last = logs(&mut rig, 0).pop().unwrap().number;
    rig.advance(1.0);
    rig.restart();
    rig.eval("dee.log('new', 1, dee.find('imp'))");
    assert_eq!(
        logs(&mut rig, last).iter().map(|line| &*line.text).collect::<Vec<_>>(),
        ["new 1 imp \"imp\""]
    );
}

#[test]
fn the_profile_lists_handlers_by_time() {
    let (mut rig, readings) = (imp(""), Cell::new(0));
    rig.rules.set_stopwatch(Box::new(move || Duration::from_millis(readings.replace(readings.get() + 1))));
    rig.eval("dee.find('imp'):after(1, 'act') dee.find('imp'):every(1, 'rest')");
    rig.advance(3.0);
    let Ok(AdminReply::Profile(costs)) = rig.command(RulesRequest::Profile) else { panic!() };
    let costs: Vec<_> = costs.iter().map(|cost| (&*cost.handler, cost.calls, cost.total_ms)).collect();
    assert_eq!(costs, [("Imp:rest", 3, 3.0), ("Imp:act", 1, 1.0)]);
}
