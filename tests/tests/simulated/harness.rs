//! `dee test` itself: it can fail, it says why, and a seed repeats a run.

use dee_sim::{TestOptions, run_tests};

use crate::yard::folder;

fn run(tests: &str, options: TestOptions) -> Vec<(String, Option<String>)> {
    let mut outcomes = Vec::new();
    let mut report =
        |outcome: &dee_sim::TestOutcome| outcomes.push((outcome.name.clone(), outcome.failure.clone()));
    run_tests(&folder(&[("tests/yard.lua", tests)]), &options, &mut report).unwrap();
    outcomes
}

#[test]
fn a_failure_shows_its_line_and_both_values_and_the_next_test_has_a_fresh_world() {
    let tests = "dee.test('wrong', function(t)
          dee.spawn('post', { name = 'post', at = { 0, 1, 0 } })
          t:equal(t:join('ada').avatar.coins, 7)
        end)
        dee.test('right', function(t) t:equal(dee.find('post'), nil) end)";
    let outcomes = run(tests, TestOptions::default());
    let failure = outcomes[0].1.as_deref().unwrap();
    assert!(["tests/yard.lua:3", "1000", "7"].iter().all(|part| failure.contains(part)), "{failure}");
    assert_eq!(outcomes[1], ("right".to_owned(), None));
    assert_eq!(run(tests, TestOptions { filter: Some("rig".into()), seed: 0 }), outcomes[1..]);
}

#[test]
fn the_same_seed_gives_the_same_run_and_another_does_not() {
    let tests = "dee.test('tumble', function(t)
          local last
          for i = 1, 20 do last = dee.spawn('crate', { at = { dee.random() - 0.5, i * 1.1, dee.random() - 0.5 } }) end
          t:advance(4)
          error(string.format('%a', t:body(last).position.x))
        end)";
    let with = |seed| run(tests, TestOptions { filter: None, seed });
    assert_eq!(with(1), with(1));
    assert_ne!(with(1), with(2));
}

#[test]
fn a_restart_takes_no_time_and_keeps_players_in() {
    let tests = "dee.test('restart', function(t)
          local ada = t:join('ada')
          assert(ada:walk_to({ -2, 1, 3 }))
          local before = dee.now()
          t:restart()
          t:equal(dee.now(), before)
          t:equal(ada.avatar.joins, 1)
          t:near(ada:sees(ada.avatar).position, { -2, 0.9, 3 }, 0.1)
          assert(ada:act(ada.avatar, 'buy').ok)
          t:equal(ada:messages(), { 'bought 1' })
          t:equal(ada:menu(ada.avatar), { 'buy' })
          ada:quit()
          t:equal(t:body(ada.avatar), nil)
        end)";
    assert_eq!(run(tests, TestOptions::default()), [("restart".to_owned(), None)]);
}
