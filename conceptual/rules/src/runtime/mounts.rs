//! Seats and attachments: the requests `sit`, `stand`, `attach` and `detach`, and asking who is on what.

use std::rc::Rc;

use dee_cluster_protocol::record::Action;
use dee_compiler::options::{ATTACH_KEYS, DETACH_KEYS};
use dee_model::catalog::Dynamic;
use dee_model::ids::EntityId;
use dee_model::mount::{MAX_MOUNT_OFFSET_M, Mount, MountPoint, Seat};
use dee_model::value::Value;
use dee_store::RowKind;
use mlua::{Lua, Value as LuaValue};

use super::bindings::Bindings;
use super::context::HandlerContext;
use super::handles::{Handle, needs_colon};
use super::options::{self, Options, text_argument};
use super::place;
use crate::limits::MAX_ENTITY_NAME_BYTES;
use crate::state::{Read, RuleError, State};

pub(super) fn bind(bindings: &mut Bindings, context: &Rc<HandlerContext>) -> mlua::Result<()> {
    bindings.body.add("rider", context, rider)?;
    bindings.body.add("riders", context, riders)?;
    bindings.body.add("carrier", context, carrier)
}

fn receiver(this: &LuaValue, method: &str) -> mlua::Result<EntityId> {
    if let Some(Handle::Body(id)) = Handle::of(this) { Ok(id) } else { Err(needs_colon("body", method)) }
}

fn rider(
    context: &HandlerContext,
    lua: &Lua,
    (this, seat): (LuaValue, LuaValue),
) -> mlua::Result<Option<Handle>> {
    let (id, seat) = (receiver(&this, "rider")?, text_argument(lua, &seat, "a seat's name")?);
    context.note([Read::AnyRow(RowKind::Mount)])?;
    context
        .read(|state| Ok(state.mounts.rider_in(id, &seat_named(state, id, &seat)?.name).map(Handle::Entity)))
}

fn riders(context: &HandlerContext, lua: &Lua, this: LuaValue) -> mlua::Result<mlua::Table> {
    let id = receiver(&this, "riders")?;
    context.note([Read::AnyRow(RowKind::Mount)])?;
    context.list(lua, |state| state.entities.require_body(id).map(|_| state.mounts.riders(id).collect()))
}

fn carrier(
    context: &HandlerContext,
    _: &Lua,
    this: LuaValue,
) -> mlua::Result<(Option<Handle>, Option<String>)> {
    let id = receiver(&this, "carrier")?;
    context.note([Read::Rows(id, RowKind::Mount)])?;
    context.read(|state| {
        state.entities.require_body(id)?;
        let carrier = state.mounts.get(id).map(|mount| Handle::Entity(mount.carrier));
        Ok((carrier, state.mounts.seat_of(id).map(str::to_owned)))
    })
}

fn seats(state: &State, carrier: EntityId) -> Result<&[Seat], RuleError> {
    state.entities.require_body(carrier)?;
    let seats = state.entities.dynamic(carrier).map(|Dynamic { seats, .. }| &seats[..]);
    let none = || RuleError(format!("{} has no seats", state.entities.describe(carrier)));
    seats.filter(|seats| !seats.is_empty()).ok_or_else(none)
}

fn seat_named<'a>(state: &'a State, carrier: EntityId, name: &str) -> Result<&'a Seat, RuleError> {
    let seats = seats(state, carrier)?;
    seats.iter().find(|seat| seat.name == name).ok_or_else(|| {
        let hint = options::hint(name, "its seats are", &Vec::from_iter(seats.iter().map(|it| &*it.name)));
        RuleError(format!("{} has no seat \"{name}\"{hint}", state.entities.describe(carrier)))
    })
}

/// Without a seat's name it takes a free one, and one that steers if it can.
pub(super) fn sit(state: &State, id: EntityId, [other, seat]: [Value; 2]) -> Result<Action, RuleError> {
    let carrier = check_pair(state, id, options::entity(other, "what a body sits on")?, "sit")?;
    let is_free = |seat: &&Seat| state.mounts.rider_in(carrier, &seat.name).is_none_or(|rider| rider == id);
    let seat = match seat {
        Value::Nil => seats(state, carrier)?.iter().filter(is_free).min_by_key(|seat| !seat.steers),
        name => Some(seat_named(state, carrier, &options::text(name, "a seat's name")?)?).filter(is_free),
    };
    Ok(match seat {
        Some(seat) => Action::Mount(Box::new(Mount { carrier, point: MountPoint::Seat(seat.name.clone()) })),
        None => Action::Refuse("the seat is taken".to_owned()),
    })
}

pub(super) fn attach(state: &State, id: EntityId, [other, given]: [Value; 2]) -> Result<Action, RuleError> {
    let carrier = check_pair(state, id, options::entity(other, "what a body is attached to")?, "attach")?;
    let mut given = Options::new(given, "attach's table", ATTACH_KEYS)?;
    let offset = given.take("offset", options::vector)?.unwrap_or_default();
    let (yaw, bone) =
        (place::take_angle(&mut given, "yaw")?.unwrap_or(0.0), given.take("bone", options::text)?);
    if offset.amax() > MAX_MOUNT_OFFSET_M {
        let limit = format!("within {MAX_MOUNT_OFFSET_M} m along each axis");
        return Err(RuleError(format!("\"offset\" in attach's table must be {limit}")));
    } else if bone.as_ref().is_some_and(|bone| bone.len() > MAX_ENTITY_NAME_BYTES) {
        return Err(RuleError(format!("a bone's name is over the limit of {MAX_ENTITY_NAME_BYTES} bytes")));
    }
    Ok(Action::Mount(Box::new(Mount { carrier, point: MountPoint::Attached { offset, yaw, bone } })))
}

pub(super) fn detach(_: &State, _: EntityId, [given, _]: [Value; 2]) -> Result<Action, RuleError> {
    Options::new(given, "detach's table", DETACH_KEYS)?
        .take("velocity", options::vector)
        .map(Action::Dismount)
}

/// Refuses what no state of play could make right, and gives the carrier back.
fn check_pair(state: &State, rider: EntityId, carrier: EntityId, call: &str) -> Result<EntityId, RuleError> {
    state.entities.require_body(carrier)?;
    if rider == carrier {
        return Err("a body cannot carry itself".into());
    } else if !state.entities.can_ride(rider) {
        return Err(RuleError(format!(
            "{call} needs a character, a mobile body, a vehicle or a projectile, which {} is not",
            state.entities.describe(rider)
        )));
    }
    Ok(carrier)
}

/// Refuses a mount that the present state of play does not allow.
pub(super) fn check_mount(state: &State, rider: EntityId, mount: &Mount) -> Result<(), RuleError> {
    for id in [rider, mount.carrier] {
        if !state.entities.require_body(id)?.present {
            let why = if state.holdings.holder(id).is_some() { "is held" } else { "is not in the world" };
            return Err(RuleError(format!("{} {why}", state.entities.describe(id))));
        }
    }
    state.mounts.check_nesting(&state.entities, rider, mount.carrier)
}
