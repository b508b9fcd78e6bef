//! `dee test`: each of a game's Lua tests against a fresh cluster.

use std::time::Duration;

use dee_admin_protocol::entities::BodyView;
use dee_brain::Target;
use dee_compiler::{Diagnostic, Folder};
use dee_conceptual::{TestCall, TestScript, TestStep, panel_value};
use dee_model::interface::{Button, Dialog};
use dee_model::value::Value;
use dee_replica::Replica;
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
        TestCall::Restart(downtime) => {
            cluster.restart(Duration::from_secs_f64(downtime)).map(|()| Value::Nil)?
        }
        TestCall::Body(entity) => cluster.body(entity).map(describe).unwrap_or_default(),
        TestCall::Join(player) => Value::Entity(cluster.join_with_pass(&player)?),
        TestCall::Quit(player) => cluster.quit(&player).map(|()| Value::Nil)?,
        TestCall::WalkTo(player, goal) => Value::Boolean(cluster.walk_to(&player, goal)?),
        TestCall::Act { player, target, verb, args } => outcome(cluster.act(&player, target, &verb, args)?),
        TestCall::Menu(player, target) => {
            let offered = cluster.menu(&player, target)?.into_iter().filter(|entry| entry.refusal.is_none());
            let mut verbs: Vec<String> = offered.map(|entry| entry.verb).collect();
            verbs.sort();
            Value::list(verbs.into_iter().map(Value::Text))
        }
        TestCall::Sees(player, entity) => {
            cluster.catch_up();
            cluster.seen_by(&player, entity).unwrap_or_default()
        }
        TestCall::Messages(player) => {
            cluster.catch_up();
            Value::list(cluster.told(&player).iter().cloned().map(Value::Text))
        }
        TestCall::JoinWithBrain(player, brain) => {
            let avatar = cluster.join_with_pass(&player)?;
            cluster.hand_to_brain(&player, &brain)?;
            Value::Entity(avatar)
        }
        TestCall::Fire(player, at) => Value::Boolean(cluster.fire(&player, target(&at)?)?),
        TestCall::GoTo(player, goal) => Value::Boolean(cluster.go_to(&player, target(&goal)?)?),
        TestCall::Dialog(player) => {
            cluster.catch_up();
            cluster.replica(&player).personal().dialog.as_ref().map(dialog_value).unwrap_or_default()
        }
        TestCall::Choose(player, choice) => outcome(cluster.request(&player, |it| choose(it, &choice))?),
        TestCall::Panel(player) => {
            cluster.catch_up();
            cluster.replica(&player).personal().panel.as_ref().map(panel_value).unwrap_or_default()
        }
        TestCall::Press(player, label) => outcome(cluster.request(&player, |it| press(it, &label))?),
        TestCall::Cancel(player) => outcome(cluster.request(&player, |it| Ok(it.cancel()))?),
        TestCall::Emote(player, emote) => cluster.emote(&player, &emote).map(|()| Value::Nil)?,
    })
}

fn outcome(refusal: Option<String>) -> Value {
    Value::record([
        ("ok", Value::Boolean(refusal.is_none())),
        ("reason", refusal.map(Value::Text).unwrap_or_default()),
    ])
}

fn target(value: &Value) -> Result<Target, SimError> {
    match *value {
        Value::Entity(entity) => Ok(Target::Entity(entity)),
        Value::Vector(position) => Ok(Target::Position(position)),
        _ => Err(SimError::Refused("a target is an entity or a position".to_owned())),
    }
}

fn dialog_value(Dialog { title, text, choices, .. }: &Dialog) -> Value {
    Value::record([
        ("title", title.as_deref().map(Value::from).unwrap_or_default()),
        ("text", text.as_str().into()),
        ("choices", Value::list(choices.iter().cloned().map(Value::Text))),
    ])
}

/// A choice that is not listed is still sent, for the rules to refuse.
fn choose(replica: &mut Replica, choice: &Value) -> Result<u64, String> {
    let dialog = replica.personal().dialog.as_ref().ok_or("There is no question to answer.")?;
    let choice = match choice {
        Value::Nil => None,
        Value::Text(text) => Some(text.clone()),
        place => {
            let listed =
                (1..).zip(&dialog.choices).find(|(number, _)| place.number() == Some(f64::from(*number)));
            Some(listed.ok_or("That is not one of the choices.")?.1.clone())
        }
    };
    Ok(replica.choose(choice.as_deref()))
}

fn press(replica: &mut Replica, label: &str) -> Result<u64, String> {
    let rows = &replica.personal().panel.as_ref().ok_or("No panel is open.")?.rows;
    let button = rows.iter().flat_map(|row| &row.buttons).find(|button| button.label == label);
    let Button { target, verb, args, .. } =
        button.ok_or(format!("The panel has no button {label:?}."))?.clone();
    Ok(replica.act(target, &verb.name, args))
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
