//! `dee test`: each of a game's Lua tests against a fresh cluster.

use std::time::Duration;

use dee_conceptual::{Diagnostic, Folder, TestCall, TestScript, TestStep};
use dee_protocol::operator::BodyView;
use dee_protocol::value::Value;
use serde::Serialize;

use crate::cluster::{Cluster, Options, SimError};

/// The most that one `t:advance` may run the world: a year.
const MAX_ADVANCE_S: f64 = 366.0 * 86_400.0;
/// How many of the errors that handlers raised are shown with a failure.
const ERRORS_SHOWN: usize = 5;

/// Which tests to run, and how.
#[derive(Clone, Debug, Default)]
pub struct TestOptions {
    /// Only tests whose names contain this.
    pub filter: Option<String>,
    /// Decides everything random.
    pub seed: u64,
}

/// How one test went.
#[derive(Clone, Debug, Serialize)]
pub struct TestOutcome {
    /// Its name.
    pub name: String,
    /// Why it failed, if it did.
    pub failure: Option<String>,
}

/// Runs a game's tests in order, reporting each as it ends. Fails if the game does not load.
pub fn run_tests(
    folder: &Folder,
    options: &TestOptions,
    report: &mut dyn FnMut(&TestOutcome),
) -> Result<(), Vec<Diagnostic>> {
    let names = TestScript::load(folder, options.seed)?.names();
    let chosen = |name: &String| options.filter.as_ref().is_none_or(|filter| name.contains(filter));
    for (index, name) in names.into_iter().enumerate().filter(|(_, name)| chosen(name)) {
        // Loaded again for each test, so that none sees what another left in a file's locals.
        let mut script = TestScript::load(folder, options.seed)?;
        script.begin(index);
        let failure =
            match Cluster::start(folder.clone(), Options { seed: options.seed, ..Options::default() }) {
                Ok(mut cluster) => {
                    run(&mut script, &mut cluster).err().map(|failure| explain(failure, &mut cluster))
                }
                Err(SimError::Content(errors)) => return Err(errors),
                Err(error) => Some(error.to_string()),
            };
        report(&TestOutcome { name, failure });
    }
    Ok(())
}

fn run(script: &mut TestScript, cluster: &mut Cluster) -> Result<(), String> {
    let mut result = Ok(Value::Nil);
    loop {
        let now = cluster.now();
        let Some(rules) = cluster.rules_mut() else { return result.map(drop) };
        match script.resume(rules, now, result) {
            TestStep::Passed => return Ok(()),
            TestStep::Failed(failure) => return Err(failure),
            TestStep::Call(call) => result = perform(call, cluster).map_err(|error| error.to_string()),
        }
    }
}

/// A handler's error does not fail a test, since a test may provoke one; but it is often why a test fails.
fn explain(failure: String, cluster: &mut Cluster) -> String {
    let errors = cluster.take_script_errors().into_iter().take(ERRORS_SHOWN);
    errors.fold(failure, |text, error| format!("{text}\nearlier, a handler failed: {error}"))
}

fn perform(call: TestCall, cluster: &mut Cluster) -> Result<Value, SimError> {
    cluster.advance(0.0);
    Ok(match call {
        TestCall::Advance(seconds) if (0.0..=MAX_ADVANCE_S).contains(&seconds) => {
            cluster.advance(seconds);
            Value::Nil
        }
        TestCall::Advance(seconds) => {
            return Err(SimError::Refused(format!(
                "t:advance takes 0 to {MAX_ADVANCE_S} seconds, not {seconds}"
            )));
        }
        TestCall::Restart => cluster.restart(Duration::ZERO).map(|()| Value::Nil)?,
        TestCall::Body(entity) => cluster.body(entity).map(describe).unwrap_or_default(),
        TestCall::Join(player) => Value::Entity(cluster.join(&player)?),
        TestCall::Quit(player) => cluster.quit(&player).map(|()| Value::Nil)?,
        TestCall::WalkTo(player, goal) => Value::Boolean(cluster.walk_to(&player, goal)?),
        TestCall::Act { player, target, verb, args } => {
            let refusal = cluster.act(&player, target, &verb, args)?;
            Value::record([
                ("ok", Value::Boolean(refusal.is_none())),
                ("reason", refusal.map(Value::Text).unwrap_or_default()),
            ])
        }
        TestCall::Menu(player, target) => {
            let offered = cluster.menu(&player, target)?.into_iter().filter(|entry| entry.refusal.is_none());
            let mut verbs: Vec<String> = offered.map(|entry| entry.verb).collect();
            verbs.sort();
            Value::list(verbs.into_iter().map(Value::Text))
        }
        TestCall::Sees(player, entity) => {
            cluster.catch_up();
            let now = cluster.now();
            let connected = cluster.players[&player].closed.is_none();
            cluster.replica(&player).entity(entity).filter(|_| connected).map_or(Value::Nil, |seen| {
                let position = Value::Vector(seen.motion().position_at(now));
                Value::record([("position", position), ("fields", Value::record(seen.fields.clone()))])
            })
        }
        TestCall::Messages(player) => {
            cluster.catch_up();
            Value::list(cluster.told(&player).iter().cloned().map(Value::Text))
        }
    })
}

fn describe(body: BodyView) -> Value {
    Value::record([
        ("position", Value::Vector(body.position)),
        ("velocity", Value::Vector(body.velocity)),
        ("asleep", Value::Boolean(body.asleep)),
        ("zone", Value::Text(body.zone_name)),
        ("node", body.node.map(Value::Text).unwrap_or_default()),
    ])
}
