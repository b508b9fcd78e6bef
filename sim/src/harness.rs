//! `dee test`: each of a game's Lua tests against a fresh cluster.

use std::cell::RefCell;
use std::rc::Rc;
use std::time::Duration;

use dee_admin_protocol::entities::BodyView;
use dee_brain::Target;
use dee_compiler::{Diagnostic, Folder};
use dee_conceptual::{TestCall, TestCallError, TestInput, TestScript, TestStep, panel_value};
use dee_model::camera::CameraSettings;
use dee_model::ids::EntityId;
use dee_model::input::Controls;
use dee_model::space::Angles;
use dee_model::time::Time;
use dee_model::value::{Key, Value};
use dee_replica::Replica;
use serde::Serialize;

use crate::cluster::Cluster;
use crate::error::SimError;
use crate::network::Conditions;
use crate::options::Options;
use crate::player::{Player, seen_position};
use crate::screens::{self, ClientRefusal};

/// The most that one `t:advance` may run the world: a year.
const MAX_ADVANCE_S: f64 = 366.0 * 86_400.0;
/// How many of the errors that handlers raised are shown with a failure.
const ERRORS_SHOWN: usize = 5;

#[derive(Clone, Debug, Default)]
pub struct TestOptions {
    /// Only tests whose names contain this.
    pub filter: Option<String>,
    /// Seeds everything random.
    pub seed: u64,
}

#[derive(Clone, Debug, Serialize)]
pub struct TestOutcome {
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
                Ok(mut cluster) => run(script, &mut cluster).map(|failure| explain(failure, &mut cluster)),
                Err(SimError::Content(errors)) => return Err(errors),
                Err(error) => Some(error.to_string()),
            };
        report(&TestOutcome { name, failure });
    }
    Ok(())
}

/// Returns why the test failed, if it did.
fn run(script: TestScript, cluster: &mut Cluster) -> Option<String> {
    let script = Rc::new(RefCell::new(script));
    let serving = Rc::clone(&script);
    cluster
        .servers_mut()
        .set_services(Box::new(move |rules, now, request| serving.borrow_mut().serve(rules, now, request)));
    let mut result = Ok(Value::Nil);
    loop {
        let now = cluster.now();
        let Some(rules) = cluster.servers_mut().rules_mut() else {
            return result.err().map(|TestCallError(text)| text);
        };
        let step = script.borrow_mut().resume(rules, now, result);
        match step {
            TestStep::Passed => return None,
            TestStep::Failed(failure) => return Some(failure),
            TestStep::Call(call) => {
                result = perform(call, cluster).map_err(|error| TestCallError(error.to_string()))
            }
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
        TestCall::Join(player, options) => {
            let (delay, loss) =
                (Duration::from_secs_f64(options.delay_ms / 1000.0), options.loss_percent / 100.0);
            cluster.players().set_joining_conditions(Conditions { delay, loss, ..Conditions::default() });
            cluster.players().set_joining_locale(options.locale);
            let avatar = cluster.join_with_pass(&player)?;
            if let Some(brain) = options.brain {
                cluster.hand_to_brain(&player, &brain)?;
            }
            Value::Entity(avatar)
        }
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
            let now = cluster.now();
            let player = cluster.players().connected(&player).ok();
            player.and_then(|player| seen_value(&player.replica, now, entity)).unwrap_or_default()
        }
        TestCall::Messages(player) => {
            cluster.catch_up();
            Value::list(cluster.told(&player).iter().cloned().map(Value::Text))
        }
        TestCall::Fire(player, at) => Value::Boolean(cluster.fire(&player, target(&at)?)?),
        TestCall::GoTo(player, goal) => Value::Boolean(cluster.go_to(&player, target(&goal)?)?),
        TestCall::Dialog(player) => {
            cluster.catch_up();
            screens::dialog_value(cluster.replica(&player)).unwrap_or_default()
        }
        TestCall::Choose(player, choice) => {
            outcome(request(cluster, &player, |it| screens::choose(it, &choice))?)
        }
        TestCall::Panel(player) => {
            cluster.catch_up();
            screens::translated_panel(cluster.replica(&player)).as_ref().map(panel_value).unwrap_or_default()
        }
        TestCall::Press(player, label, inputs) => {
            outcome(request(cluster, &player, |it| screens::press(it, &label, &inputs))?)
        }
        TestCall::Drag(player, from, to) => {
            outcome(request(cluster, &player, |it| screens::drag(it, &from, &to))?)
        }
        TestCall::Close(player, screen) => {
            outcome(request(cluster, &player, |it| Ok(it.close_screen(&screen)))?)
        }
        TestCall::Texts(player, screen) => {
            cluster.catch_up();
            let now = cluster.now();
            screens::texts(cluster.replica(&player), now, &screen)
        }
        TestCall::Camera(player) => {
            cluster.catch_up();
            let now = cluster.now();
            camera_value(cluster.replica(&player), now)
        }
        TestCall::SetLocale(player, locale) => {
            cluster.players().connected(&player)?.replica.set_locale(&locale);
            cluster.catch_up();
            Value::Nil
        }
        TestCall::Cancel(player) => outcome(request(cluster, &player, |it| Ok(it.cancel()))?),
        TestCall::Emote(player, emote) => cluster.emote(&player, &emote).map(|()| Value::Nil)?,
        TestCall::Input(player, input) => change_input(cluster, &player, input).map(|()| Value::Nil)?,
        TestCall::HoldVerb(player, target, verb) => {
            cluster.catch_up();
            let player = cluster.players().connected(&player)?;
            player.replica.press(target, &verb);
            player.held_verb = Some((target, verb));
            Value::Nil
        }
        TestCall::Corrections(player) => {
            let corrections = cluster.players().connected(&player)?.replica.corrections();
            let count = Value::Integer(corrections.count as i64);
            Value::record([("count", count), ("largest", Value::Number(corrections.largest_m))])
        }
    })
}

fn change_input(cluster: &mut Cluster, name: &str, change: TestInput) -> Result<(), SimError> {
    // Nothing that a test presses is left to chance, so any seed will do.
    cluster.players().pilot(name, 0)?;
    let Player { replica, pilot: Some(pilot), is_pressing, .. } = cluster.players().connected(name)? else {
        unreachable!("it has just been given a pilot")
    };
    match &change {
        TestInput::Mode(mode, held) => {
            pilot.set_mode(replica, mode, *held).map_err(|error| SimError::Refused(error.to_string()))?
        }
        TestInput::Move(direction) => {
            let direction = direction.try_normalize(0.0);
            *is_pressing = direction.is_some();
            pilot.move_along(direction);
        }
        TestInput::Steer(controls) => {
            *is_pressing = *controls != Controls::default();
            pilot.steer(is_pressing.then_some(*controls));
        }
        TestInput::Aim(at) => pilot.aim((*at != Value::Nil).then(|| target(at)).transpose()?),
        TestInput::Jump => pilot.jump(),
    }
    // These take effect before the test goes on, so that a verb finds the avatar turned, and two jumps are two.
    if matches!(change, TestInput::Aim(_) | TestInput::Jump) {
        let tick = cluster.now().tick();
        cluster.advance_until(1.0, |cluster| cluster.now().tick() > tick);
    }
    Ok(())
}

/// Has a player's client send a numbered verb, and returns why that was refused, if it was.
fn request(
    cluster: &mut Cluster,
    name: &str,
    send: impl FnOnce(&mut Replica) -> Result<u64, ClientRefusal>,
) -> Result<Option<String>, SimError> {
    cluster.catch_up();
    match send(&mut cluster.players().connected(name)?.replica) {
        Ok(number) => cluster.reply_to(name, number),
        Err(refusal) => Ok(Some(refusal.to_string())),
    }
}

/// An entity as a client has it, in the form of `p:sees`.
fn seen_value(replica: &Replica, now: Time, entity: EntityId) -> Option<Value> {
    let mut fields = ("fields", Value::record(replica.fields(entity, now)?));
    screens::expand(&mut fields.1, &replica.personal().language);
    let Some(seen) = replica.entity(entity) else { return Some(Value::record([fields])) };
    let text = |text: Option<String>| text.map(Value::Text).unwrap_or_default();
    let look = replica.look(entity, now).unwrap_or_default();
    let label = look.label.map(|label| replica.personal().language.translate(&label).into_owned());
    let parts = look.parts.into_iter().filter_map(|(name, part)| {
        Some((Key::Text(name), part?.model.map_or(Value::Boolean(true), Value::Text)))
    });
    let look = Value::record([
        ("color", text(look.color.map(|[red, green, blue, _]| format!("#{red:02x}{green:02x}{blue:02x}")))),
        ("model", text(look.model)),
        ("label", text(label.or(replica.label(entity)))),
        ("parts", Value::Table(parts.collect())),
    ]);
    let playing = seen.visual_state.iter().flat_map(|visual_state| &visual_state.playing);
    let playing = playing.filter(|it| now.seconds_after(it.began) < it.timeline.seconds()).count();
    let position = Value::Vector(seen_position(replica, now, entity)?);
    Some(Value::record([
        fields,
        ("position", position),
        ("look", look),
        ("playing", Value::Integer(playing as i64)),
    ]))
}

fn camera_value(replica: &Replica, now: Time) -> Value {
    let CameraSettings { mode, distance, fov, locked } = replica.camera();
    let playback = replica.personal().camera_playback.as_ref();
    let is_playing = playback.is_some_and(|it| now.seconds_after(it.began) < it.timeline.seconds());
    Value::record([
        ("mode", mode.unwrap_or_default().name().into()),
        ("distance", distance.map(Value::Number).unwrap_or_default()),
        ("fov", fov.map(Value::Number).unwrap_or_default()),
        ("locked", Value::Boolean(locked.unwrap_or_default())),
        ("playing", if is_playing { Value::Boolean(true) } else { Value::Nil }),
    ])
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

fn describe(body: BodyView) -> Value {
    let Angles { yaw, pitch, roll } = Angles::of(body.rotation);
    Value::record([
        ("position", Value::Vector(body.position)),
        ("velocity", Value::Vector(body.velocity)),
        ("yaw", Value::Number(yaw.to_degrees())),
        ("pitch", Value::Number(pitch.to_degrees())),
        ("roll", Value::Number(roll.to_degrees())),
        ("spin", Value::Vector(body.spin.map(f64::to_degrees))),
        ("asleep", Value::Boolean(body.asleep)),
        ("zone", Value::Text(body.zone_name)),
        ("node", body.node.map(Value::Text).unwrap_or_default()),
    ])
}
