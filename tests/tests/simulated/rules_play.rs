//! Holding, timed verbs, looks, dialogues and instances on the whole engine: the Lua tests of `games/fair`.

use std::path::Path;

use dee_compiler::Folder;
use dee_conceptual::check;
use dee_sim::{TestOptions, TestOutcome, run_tests};

#[test]
fn the_fair_passes_its_tests() {
    let folder = Folder::read(&Path::new(env!("CARGO_MANIFEST_DIR")).join("games/fair")).unwrap();
    assert_eq!(check(&folder), []);
    let (mut count, mut failures) = (0, Vec::new());
    let mut note = |outcome: &TestOutcome| {
        count += 1;
        failures.extend(outcome.failure.iter().map(|failure| format!("{}: {failure}", outcome.name)));
    };
    run_tests(&folder, &TestOptions { filter: None, seed: 0 }, &mut note).unwrap();
    assert!(count > 0 && failures.is_empty(), "{failures:#?}");
}
