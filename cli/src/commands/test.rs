//! `dee test`: a game's Lua tests, run once or after every save.

use anyhow::{Result, bail, ensure};
use dee_compiler::{Diagnostic, Folder};
use dee_sim::{TestOptions, TestOutcome, run_tests};
use serde_json::json;

use crate::args::TestArgs;
use crate::game::load_error;
use crate::output::{self, Output};
use crate::watch::Watcher;

pub(crate) fn run(args: &TestArgs, output: Output) -> Result<()> {
    if !args.watch {
        return run_once(Folder::read(&args.game), args, output);
    }
    ensure!(!output.json, "--watch never ends, so it cannot print one JSON value; leave out one of the two");
    dee_os::on_stop_signal(|| std::process::exit(0))?;
    let mut watcher = Watcher::new(&args.game)?;
    let mut reading = Folder::read(&args.game);
    loop {
        if let Err(error) = run_once(reading, args, output) {
            output::print_error(&error);
        }
        output::note(format_args!("watching {} (Ctrl-C ends)\n", args.game.display()));
        reading = watcher.next_change();
    }
}

fn run_once(reading: Result<Folder, Vec<Diagnostic>>, args: &TestArgs, output: Output) -> Result<()> {
    let options = TestOptions { filter: args.name.clone().or(args.filter.clone()), seed: args.seed };
    let (mut tests, mut failures) = (Vec::new(), Vec::new());
    let mut record = |TestOutcome { name, failure, .. }: &TestOutcome| {
        match failure {
            None => output.text(format_args!("ok      {name}")),
            Some(failure) => {
                output.text(format_args!("FAILED  {name}\n        {}", failure.replace('\n', "\n        ")));
                failures.push(format!("{name:?}"));
            }
        }
        tests.push(json!({ "name": name, "ok": failure.is_none(), "failure": failure }));
    };
    let ran = reading.and_then(|folder| run_tests(&folder, &options, &mut record));
    ran.map_err(|errors| load_error(&args.game, &errors))?;

    let (passed, failed, seed) = (tests.len() - failures.len(), failures.len(), args.seed);
    if let Some(filter) = options.filter.as_ref().filter(|_| tests.is_empty()) {
        bail!("no test has {filter:?} in its name");
    }
    // The count comes last, so that it ends the output however the two streams are joined.
    if failed > 0 {
        output::note(format_args!("dee: with --seed {seed}, these failed: {}", failures.join(", ")));
    }
    let report = json!({ "passed": passed, "failed": failed, "seed": seed, "tests": tests });
    output.report(&report, format_args!("{passed} passed, {failed} failed"));
    if failed > 0 { Err(output::AlreadyReported.into()) } else { Ok(()) }
}
