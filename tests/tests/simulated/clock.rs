//! The world's time: it never goes back, and a test can skip it.

use std::time::Duration;

use dee_sim::{Cluster, Options, TestOptions, run_tests};

use crate::yard::{folder, json};

const RULES: &str = r#"
local Clock = dee.class("Clock", { fields = { beats = { default = 0 }, sand = { default = 0 } } })
function Clock:on_spawn() self:every(0.5, "beat") self:drift("sand", 1) end
function Clock:beat() self.beats = self.beats + 1 end
dee.entity("clock", { conceptual = "Clock" })
"#;

#[test]
fn time_goes_on_after_a_run_on_a_fast_clock() {
    let mut cluster = Cluster::start(folder(&[("rules/clock.lua", RULES)]), Options::default()).unwrap();
    cluster.eval("dee.spawn('clock', { name = 'clock' })").unwrap();
    let avatar = cluster.join("ada").unwrap();
    let mut read_after_restart = |lead| {
        cluster.set_wall_clock_lead(lead);
        cluster.restart(Duration::ZERO).unwrap();
        cluster.advance(2.0);
        assert_eq!(cluster.act("ada", avatar, "buy", Vec::new()).unwrap(), None);
        ["sand", "beats"]
            .map(|it| json(&mut cluster, &format!("dee.find('clock').{it}")).parse::<f64>().unwrap())
    };
    let [[fast_sand, fast_beats], [sand, beats]] = [3600, 0].map(&mut read_after_restart);
    assert!(fast_sand > 3600.0 && (2.0..4.0).contains(&(sand - fast_sand)), "{fast_sand} then {sand}");
    assert!(beats >= fast_beats + 4.0, "{fast_beats} then {beats}");
}

#[test]
fn a_test_can_skip_a_year_and_its_players_stay() {
    let test = "dee.test('skip', function(t)
          local ada, clock, began = t:join('ada'), dee.spawn('clock'), dee.now()
          t:skip(365 * 86400)
          t:near(dee.now() - began, 365 * 86400, 0.5)
          t:near(clock.sand, 365 * 86400, 0.5)
          t:equal(clock.beats, 1)
          assert(ada:walk_to({ 8, 1, 4 }))
          assert(ada:act(ada.avatar, 'buy').ok)
          t:equal(ada.avatar.joins, 1)
        end)";
    let mut failures = Vec::new();
    let game = folder(&[("rules/clock.lua", RULES), ("tests/skip.lua", test)]);
    run_tests(&game, &TestOptions::default(), &mut |it| failures.push(it.failure.clone())).unwrap();
    assert_eq!(failures, [None]);
}
