//! Timers, which are saved data.

use std::time::Duration;

use dee_cluster_protocol::role::Core;
use serde_json::json;

use crate::rig::Rig;

const CLOCK: &str = r#"
local Clock = dee.class("Clock", { fields = { rung = { default = {} }, start = { default = 0 } } })
function Clock:on_spawn() self.start = dee.now() end
function Clock:ring(word) table.insert(self.rung, (word or "") .. string.format("%g", dee.now() - self.start)) end
function Clock:jam() self:ring() error("jammed") end
function Clock:again() self:after(0, "again") end
dee.entity("clock", { conceptual = "Clock" })
"#;

fn clock(lua: &str) -> Rig {
    let mut rig = Rig::new(CLOCK, r#"dee.place("c", "clock", {})"#);
    rig.eval(&format!("local c = dee.find('c') {lua}"));
    rig
}

#[test]
fn after_adds_a_timer_and_every_replaces_one() {
    let mut rig = clock(
        "c:after(1, 'ring', 'a') c:after(1, 'ring', 'b') c:every(1, 'ring', 'x') c:every(2, 'ring', 'y')",
    );
    rig.advance(4.0);
    rig.eval("dee.find('c'):cancel('ring')");
    rig.advance(4.0);
    assert_eq!(rig.eval("dee.find('c').rung"), json!(["a1", "b1", "y2", "y4"]));
}

#[test]
fn after_downtime_an_overdue_timer_fires_once_and_every_keeps_its_phase() {
    let mut rig = clock("c:after(5, 'ring', 'once') c:every(10, 'ring')");
    rig.now += Duration::from_secs(7203);
    rig.restart();
    rig.advance(20.0);
    assert_eq!(rig.eval("dee.find('c').rung"), json!(["once7203", "7203", "7210", "7220"]));
}

#[test]
fn a_failed_after_is_spent_and_a_failed_every_goes_on() {
    for (timer, failures) in [("after", 1), ("every", 4)] {
        let mut rig = clock(&format!("c:{timer}(1, 'jam')"));
        rig.advance(2.0);
        let before = rig.rules.take_errors().len();
        rig.restart();
        rig.advance(2.0);
        assert_eq!(
            (before + rig.rules.take_errors().len(), rig.eval("#dee.find('c').rung")),
            (failures, json!(0))
        );
    }
}

#[test]
fn a_chain_of_immediate_timers_does_not_stop_the_clock() {
    let mut rig = clock("c:again() c:after(0.05, 'ring')");
    rig.advance(0.05);
    assert_eq!(rig.eval("dee.find('c').rung"), json!(["0.05"]));
}

#[test]
fn a_destroyed_entity_has_no_timers() {
    let mut rig = clock("c:every(1, 'jam') c:destroy()");
    rig.restart();
    assert_eq!(rig.rules.next_wake(), None);
}

#[test]
fn a_bad_timer_is_refused_when_it_is_made() {
    let mut rig = clock("");
    for (call, reason) in [
        ("after(1, 'rnig')", "Clock has no method \"rnig\""),
        ("after(-1, 'ring')", "a timer's seconds"),
        ("after(0/0, 'ring')", "NaN"),
        ("every(0, 'ring')", "a timer's seconds"),
        ("after(1, function() end)", "a method's name, not a function"),
        ("after(1, 'ring', print)", "a function is not data"),
    ] {
        rig.refuses(&format!("dee.find('c'):{call}"), reason);
    }
}
