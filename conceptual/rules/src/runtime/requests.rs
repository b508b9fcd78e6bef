//! `e.body`: requests to an entity's dynamic representative, checked on entry, and the shape of their answers.

use std::rc::Rc;

use dee_cluster_protocol::record::{Action, MAX_OVERLAP_M, MAX_RAY_M, Probe, QueryHit, Sector, SpatialQuery};
use dee_compiler as content;
use dee_compiler::options::BODY_REQUESTS;
use dee_model::body::ModeId;
use dee_model::catalog::{BodyKind, Setting};
use dee_model::ids::EntityId;
use dee_model::limits::{MAX_COORDINATE_M, MAX_SPEED_M_S};
use dee_model::space::{Angles, Pose, Vector};
use dee_model::value::Value;
use dee_model::weapon::Weapon;
use mlua::{Lua, Value as LuaValue, Variadic};

use super::bindings::Bindings;
use super::context::HandlerContext;
use super::handles::{Handle, needs_colon};
use super::options::{self, Options};
use super::timers::callback;
use super::{body_settings, mounts, place};
use crate::limits::{MAX_ENTITY_NAME_BYTES, MAX_LOUDNESS_M, MAX_SECONDS};
use crate::state::{PendingRequest, RuleError, State};

const MIN_SHOT_SPEED_M_S: f64 = 0.1;
const DEFAULT_SHOT_SPEED_M_S: f64 = 50.0;
const DEFAULT_SHOT_INTERVAL_S: f64 = 0.5;

/// A request's own arguments.
type Args = [Value; 2];
type Parse = fn(&State, EntityId, Args) -> Result<Action, RuleError>;

/// What each of [`BODY_REQUESTS`] makes of its arguments, in the same order.
const PARSERS: [(&str, Parse); BODY_REQUESTS.len()] = [
    ("move_to", move_to),
    ("impulse", |_, _, [v, _]| options::vector(v, "an impulse").map(Action::Impulse)),
    ("set_velocity", |_, _, [v, _]| options::vector(v, "a velocity").map(Action::SetVelocity)),
    ("set", set),
    ("locate", |_, _, _| Ok(Action::Locate)),
    ("drive", drive),
    ("join", join),
    ("unjoin", unjoin),
    ("ray", ray),
    ("overlap", overlap),
    ("ground_height", ground_height),
    ("arm", arm),
    ("disarm", |_, _, _| Ok(Action::Arm(None))),
    ("noise", noise),
    ("torque", |_, _, [v, _]| options::vector(v, "a torque").map(Action::Torque)),
    ("set_spin", |_, _, [v, _]| {
        options::vector(v, "a spin").map(|v| Action::SetSpin(v.map(f64::to_radians)))
    }),
    ("allow", allow),
    ("sit", mounts::sit),
    ("stand", |_, _, _| Ok(Action::Dismount(None))),
    ("attach", mounts::attach),
    ("detach", mounts::detach),
];

pub(super) fn bind(bindings: &mut Bindings, context: &Rc<HandlerContext>) -> mlua::Result<()> {
    for ((name, count), (parsed, parse)) in BODY_REQUESTS.into_iter().zip(PARSERS) {
        assert_eq!(name, parsed, "the parsers are in the order of the requests");
        let entry = (name, count, parse);
        bindings.body.add(name, context, move |context, lua, args| request(context, lua, entry, args))?;
    }
    bindings.body.add("get", context, body_settings::get)?;
    bindings.body.add("modes", context, body_settings::modes)
}

fn request(
    context: &HandlerContext,
    lua: &Lua,
    (name, count, parse): (&str, usize, Parse),
    (this, args): (LuaValue, Variadic<LuaValue>),
) -> mlua::Result<()> {
    context.count_request()?;
    let Some(Handle::Body(id)) = Handle::of(&this) else { return Err(needs_colon("body", name)) };
    // Only these take a string of their own. Elsewhere one ends the arguments early, as in `unjoin("done")`.
    let is_own = |arg: &&LuaValue| !arg.is_string() || matches!(name, "noise" | "allow" | "sit");
    let (own, rest) = args.split_at(args.iter().take(count).take_while(is_own).count());
    let data = |index| own.get(index).map_or(Ok(Value::Nil), |arg| options::data(lua, arg, name));
    let own = [data(0)?, data(1)?];
    let action = context.read(|state| state.entities.require_body(id).and_then(|_| parse(state, id, own)))?;
    let answered = rest.iter().any(|arg| !arg.is_nil());
    let callback = answered.then(|| callback(context, lua, id, name, rest)).transpose()?;
    let request = PendingRequest { action, callback, actor: context.actor() };
    context.atomically(|| context.write(|state| submit(state, id, name, request)))
}

/// Queues a request, and makes whatever change it means to who is on what.
fn submit(state: &mut State, id: EntityId, name: &str, mut request: PendingRequest) -> Result<(), RuleError> {
    let is_answered = request.callback.is_some();
    if !is_answered {
        check_unanswered(state, id, name, &request.action)?;
    }
    match &request.action {
        Action::Mount(mount) => match mounts::check_mount(state, id, mount) {
            Ok(()) => state.mounts.set(&mut state.undo, id, Some((**mount).clone())),
            Err(reason) if is_answered => request.action = Action::Refuse(reason.0),
            Err(reason) => return Err(reason),
        },
        Action::Dismount(_) if state.mounts.get(id).is_some() => state.mounts.set(&mut state.undo, id, None),
        Action::Dismount(_) | Action::Refuse(_) if !is_answered => return Ok(()),
        Action::MoveTo(_) => state.unmount(id),
        _ => {}
    }
    state.requests.add(&mut state.undo, &state.entities, id, request)
}

/// Refuses a request that is sure to do nothing, when no method would hear the zone say so.
fn check_unanswered(state: &State, id: EntityId, name: &str, action: &Action) -> Result<(), RuleError> {
    let needs = match (action, state.entities.dynamic(id).map(|dynamic| dynamic.kind)) {
        (Action::Query(_), _) => {
            return Err(RuleError(format!("{name} needs the name of a method to take its answer")));
        }
        (Action::Arm(Some(_)), kind) if !matches!(kind, Some(BodyKind::Character { .. })) => "a character",
        (Action::Set(_) | Action::Arm(_) | Action::Dismount(_), _) => return Ok(()),
        _ if state.holdings.holder(id).is_some() => {
            return Err(RuleError(format!(
                "{name} needs a body in the world, but {} is held",
                state.entities.describe(id)
            )));
        }
        (Action::Drive { .. }, Some(BodyKind::Hinge { .. } | BodyKind::Slider { .. }))
        | (Action::Join(_), Some(BodyKind::Mobile { .. }))
        | (
            Action::Impulse(_) | Action::SetVelocity(_),
            Some(
                BodyKind::Mobile { .. }
                | BodyKind::Character { .. }
                | BodyKind::Projectile { .. }
                | BodyKind::Vehicle(_),
            ),
        )
        | (Action::Torque(_) | Action::SetSpin(_), Some(BodyKind::Mobile { .. } | BodyKind::Vehicle(_))) => {
            return Ok(());
        }
        (Action::Drive { .. }, _) => "a hinge or a slider",
        (Action::Join(_), _) => "a mobile body",
        (Action::Impulse(_) | Action::SetVelocity(_), _) => {
            "a mobile body, a character or a projectile, or a vehicle"
        }
        (Action::Torque(_) | Action::SetSpin(_), _) => "a mobile body or a vehicle",
        _ => return Ok(()),
    };
    Err(RuleError(format!("{name} needs {needs}, which {} is not", state.entities.describe(id))))
}

fn move_to(state: &State, id: EntityId, [to, _]: Args) -> Result<Action, RuleError> {
    place::resolve(state, to, state.locations.world_of(id), "the place to move to").map(Action::MoveTo)
}

fn set(state: &State, id: EntityId, [keys, _]: Args) -> Result<Action, RuleError> {
    let dynamic = state
        .entities
        .dynamic(id)
        .ok_or_else(|| format!("{} has no dynamic representative", state.entities.describe(id)))?;
    let keys = options::named(keys, "what set is given")?;
    let settings = keys.iter().map(|(key, value)| content::parse_setting(dynamic, key, value));
    Ok(Action::Set(settings.collect::<Result<_, _>>()?))
}

fn allow(state: &State, id: EntityId, [mode, allowed]: Args) -> Result<Action, RuleError> {
    let (mode, allowed) =
        (options::text(mode, "a mode's name")?, options::boolean(allowed, "whether a mode is allowed")?);
    let declared = state.entities.dynamic(id).into_iter().flat_map(|dynamic| dynamic.modes.iter());
    let declared = Vec::from_iter(declared.map(|mode| &*mode.name));
    if !declared.contains(&&*mode) {
        let hint = if declared.is_empty() {
            String::new()
        } else {
            options::hint(&mode, "its modes are", &declared)
        };
        return Err(RuleError(format!("{} has no mode \"{mode}\"{hint}", state.entities.describe(id))));
    }
    Ok(Action::Set(vec![Setting::Allow(ModeId::of(&mode), allowed)]))
}

fn drive(_: &State, _: EntityId, [target, seconds]: Args) -> Result<Action, RuleError> {
    Ok(Action::Drive {
        target: options::number(target, -MAX_COORDINATE_M..=MAX_COORDINATE_M, "a drive's target")?,
        seconds: options::number(seconds, 0.0..=MAX_SECONDS, "a drive's seconds")?,
    })
}

fn join(state: &State, id: EntityId, [other, given]: Args) -> Result<Action, RuleError> {
    let other = options::entity(other, "what a body is joined to")?;
    state.entities.require_body(other)?;
    if other == id {
        return Err("a body cannot be joined to itself".into());
    }
    Ok(Action::Join(content::parse_joint(&given, other)?))
}

fn unjoin(_: &State, _: EntityId, [other, _]: Args) -> Result<Action, RuleError> {
    let other = (other != Value::Nil).then(|| options::entity(other, "what a body is parted from"));
    other.transpose().map(Action::Unjoin)
}

fn ray(_: &State, _: EntityId, [given, _]: Args) -> Result<Action, RuleError> {
    let mut given = Options::new(given, "a ray", dee_compiler::options::RAY_KEYS)?;
    let direction = given.take("direction", options::direction)?.ok_or_else(|| given.missing("direction"))?;
    let max_m = given.number("max", 0.0..=MAX_RAY_M)?.unwrap_or(MAX_RAY_M);
    ask(given, Probe::Ray { direction, max_m })
}

fn overlap(_: &State, _: EntityId, [given, _]: Args) -> Result<Action, RuleError> {
    let mut given = Options::new(given, "an overlap", dee_compiler::options::OVERLAP_KEYS)?;
    let radius_m = given.number("radius", 0.0..=MAX_OVERLAP_M)?.ok_or_else(|| given.missing("radius"))?;
    let arc =
        given.number("arc", 0.0..=360.0)?.map(|degrees| Sector { width: degrees.to_radians(), yaw: 0.0 });
    let sight = given.take("sight", options::boolean)?.unwrap_or(false);
    ask(given, Probe::Overlap { radius_m, arc, sight })
}

fn ground_height(_: &State, _: EntityId, [given, _]: Args) -> Result<Action, RuleError> {
    ask(
        Options::new(given, "ground_height's table", dee_compiler::options::GROUND_HEIGHT_KEYS)?,
        Probe::Ground,
    )
}

fn arm(state: &State, _: EntityId, [given, _]: Args) -> Result<Action, RuleError> {
    let mut given = Options::new(given, "a weapon", dee_compiler::options::WEAPON_KEYS)?;
    let name = given.take("projectile", options::text)?.ok_or_else(|| given.missing("projectile"))?;
    let projectile = state.schema().type_named(&name)?;
    let dynamic = state.schema().catalog.types.get(&projectile).and_then(|it| it.dynamic.as_ref());
    if !dynamic.is_some_and(|dynamic| matches!(dynamic.kind, BodyKind::Projectile { .. })) {
        return Err(RuleError(format!(
            "a weapon cannot fire \"{name}\", since its dynamic.kind is not \"projectile\""
        )));
    }
    let rounds = given.number("rounds", 0.0..=f64::from(u32::MAX))?;
    if let Some(rounds) = rounds.filter(|rounds| rounds.fract() != 0.0) {
        return Err(RuleError(format!("\"rounds\" in a weapon must be a whole number, not {rounds}")));
    }
    let sound = given.take("sound", options::text)?;
    sound.iter().try_for_each(|sound| state.schema().assets.sound_named(sound))?;
    Ok(Action::Arm(Some(Box::new(Weapon {
        projectile,
        speed: given.number("speed", MIN_SHOT_SPEED_M_S..=MAX_SPEED_M_S)?.unwrap_or(DEFAULT_SHOT_SPEED_M_S),
        interval: given.number("interval", 0.0..=MAX_SECONDS)?.unwrap_or(DEFAULT_SHOT_INTERVAL_S),
        rounds: rounds.map(|rounds| rounds as u32),
        loudness: given.number("loudness", 0.0..=MAX_LOUDNESS_M)?.unwrap_or(0.0),
        sound,
    }))))
}

fn noise(_: &State, _: EntityId, [loudness, tag]: Args) -> Result<Action, RuleError> {
    let tag = if tag == Value::Nil { "noise".to_owned() } else { options::text(tag, "a noise's tag")? };
    if tag.len() > MAX_ENTITY_NAME_BYTES {
        return Err(RuleError(format!("a noise's tag is over the limit of {MAX_ENTITY_NAME_BYTES} bytes")));
    }
    Ok(Action::Noise(tag, options::number(loudness, 0.0..=MAX_LOUDNESS_M, "a noise's loudness")?))
}

fn ask(mut given: Options, probe: Probe) -> Result<Action, RuleError> {
    Ok(Action::Query(SpatialQuery { from: given.take("from", options::vector)?, probe }))
}

/// The table that a request's method is given.
pub(crate) fn answer(
    action: &Action,
    refusal: Option<&str>,
    pose: Pose,
    velocity: Vector,
    found: &[QueryHit],
) -> Value {
    let finding = |finding: &QueryHit| {
        Value::record([
            ("entity", finding.entity.map_or(Value::Nil, Value::Entity)),
            ("position", Value::Vector(finding.position)),
            ("normal", Value::Vector(finding.normal)),
            ("distance", Value::Number(finding.distance)),
        ])
    };
    let probe = if let Action::Query(question) = action { Some(question.probe) } else { None };
    let first = found.first().filter(|_| !matches!(probe, Some(Probe::Overlap { .. })));
    let overlaps =
        matches!(probe, Some(Probe::Overlap { .. })).then(|| Value::list(found.iter().map(finding)));
    let height =
        first.filter(|_| probe == Some(Probe::Ground)).map(|ground| Value::Number(ground.position.y));
    let Angles { yaw, pitch, roll } = Angles::of(pose.rotation);
    // Adding zero turns -0 into 0.
    let degrees = |radians: f64| Value::Number(radians.to_degrees() + 0.0);
    Value::record([
        ("ok", Value::Boolean(refusal.is_none())),
        ("reason", refusal.map_or(Value::Nil, Value::from)),
        ("position", Value::Vector(pose.position)),
        ("yaw", degrees(yaw)),
        ("pitch", degrees(pitch)),
        ("roll", degrees(roll)),
        ("velocity", Value::Vector(velocity)),
        ("hit", first.map_or(Value::Nil, finding)),
        ("found", overlaps.unwrap_or_default()),
        ("height", height.unwrap_or_default()),
    ])
}
