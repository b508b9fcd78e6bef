//! Finding, describing and changing entities.

use std::rc::Rc;

use dee_admin_protocol::entities::{
    Destination, EntityDetail, EntityFilter, EntitySummary, NewEntity, TimerInfo,
};
use dee_admin_protocol::paging::{Page, PageRequest};
use dee_admin_protocol::{AdminError, AdminErrorKind};
use dee_client_protocol::message::Act;
use dee_cluster_protocol::message::ReachInfo;
use dee_cluster_protocol::record::Place;
use dee_model::catalog::BodyKind;
use dee_model::ids::{EntityId, TypeId, WorldId};
use dee_model::interface::{AIM_ARGUMENT, ValueKind};
use dee_model::value::Value;
use serde_json::{Map, Value as Json};

use super::json;
use crate::admin_errors::{invalid, missing, page};
use crate::live::ON_FIELDS_EDITED;
use crate::runtime::options;
use crate::state::{Blueprint, Entity, EntitySpec, RuleError, State};
use crate::transaction::{Handler, Transactions};
use crate::verbs;

/// The most timers or held things that are listed.
const MAX_LISTED: usize = 100;
const MAX_ANGLE_DEGREES: f64 = 1e6;

pub(super) fn existing(state: &State, id: EntityId) -> Result<(&Entity, &Blueprint), AdminError> {
    state
        .entities
        .was_issued(id)
        .then_some(())
        .ok_or_else(|| missing(format!("there is no entity #{id}")))?;
    let entity = state.entities.require(id).map_err(missing)?;
    Ok((entity, state.entities.blueprint(id).expect("content that lacks an entity's type is refused")))
}

fn line(state: &State, id: EntityId, entity: &Entity) -> EntitySummary {
    let body = entity.body.as_ref().filter(|body| body.present);
    EntitySummary {
        id: id.0,
        name: entity.name.as_deref().map(str::to_owned),
        label: state.looks.label(id).map(|label| dee_model::text::plain(label).into_owned()),
        entity_type: state.schema().type_name(entity.entity_type).to_owned(),
        world: state.schema().world_name(state.locations.world_of(id)),
        position: body
            .map(|body| body.destination().map_or(body.record.pose.position, |to| to.position).into()),
    }
}

pub(super) fn search(
    state: &State,
    search: &EntityFilter,
    window: PageRequest,
) -> Result<Page<EntitySummary>, AdminError> {
    let family =
        search.is.as_ref().map(|family| state.schema().family(family)).transpose().map_err(missing)?;
    let world = search
        .world
        .as_ref()
        .map(|world| state.worlds.named(state.entities.schema(), world))
        .transpose()
        .map_err(missing)?;
    let text = search.text.as_deref().unwrap_or_default().trim().to_lowercase();
    let only = text.strip_prefix('#').and_then(|id| id.parse::<u64>().ok());
    let holds_text = |name: &str| only.is_some() || name.to_lowercase().contains(&text);
    // For each type: whether it passes the `is` filter, and whether its own names match the text.
    let judge = |id| {
        let is_called = state.schema().blueprint(id).is_some_and(|Blueprint { declared, .. }| {
            let classes = declared.class.iter().flat_map(|class| &class.lineage);
            declared.lineage.iter().chain(classes).any(|name| holds_text(name))
                || holds_text(&declared.entity_type.label())
        });
        (family.is_none_or(|family| family.contains(&id)), is_called)
    };
    let types: Vec<_> = (0..state.schema().types.len() as u32).map(TypeId).map(judge).collect();
    let first = window.from.max(only).unwrap_or(0);
    let entities = state
        .entities
        .starting_at(EntityId(first))
        .take_while(|(id, _)| only.is_none_or(|only| id.0 == only));
    let found = entities.filter(|(id, entity)| {
        let (wanted, named) = types[entity.entity_type.0 as usize];
        wanted
            && (named || entity.name.as_deref().into_iter().chain(state.looks.label(*id)).any(holds_text))
            && world.is_none_or(|world| state.locations.world_of(*id) == world)
    });
    Ok(page(found.map(|(id, entity)| (id.0, line(state, id, entity))), window))
}

fn place_at(state: &State, spot: &Destination, here: WorldId) -> Result<Place, AdminError> {
    let world = spot
        .world
        .as_ref()
        .map_or(Ok(here), |world| state.worlds.named(state.entities.schema(), world))
        .map_err(invalid)?;
    let place = match spot.at {
        Some(at) => {
            options::vector(Value::Vector(at.into()), "at").map(|at| crate::state::exact_place(world, at))
        }
        None => state.spawn_point(world),
    };
    let radians = |degrees: Option<f64>, key| {
        let checked = |it| options::number(Value::Number(it), -MAX_ANGLE_DEGREES..=MAX_ANGLE_DEGREES, key);
        degrees.map(|it| checked(it).map(f64::to_radians)).transpose().map_err(invalid)
    };
    Ok(Place {
        yaw: radians(spot.yaw, "yaw")?,
        pitch: radians(spot.pitch, "pitch")?,
        roll: radians(spot.roll, "roll")?,
        on_ground: spot.on_ground.unwrap_or(false),
        ..place.map_err(invalid)?
    })
}

/// A designer may put one thing through another, so no zone is asked. Only a character steps aside.
pub(super) fn move_entity(state: &mut State, id: EntityId, spot: &Destination) -> Result<(), AdminError> {
    let (entity, blueprint) = existing(state, id)?;
    let body = state.entities.require_body(id).map_err(invalid)?;
    if *spot == Destination::default() {
        return Err(invalid("say where it is to go, with `at` or `world`, or give a `yaw` to turn it"));
    }
    let mut spot = spot.clone();
    if let Destination { at: at @ None, world: None, on_ground, .. } = &mut spot {
        on_ground.get_or_insert(body.on_ground);
        *at = line(state, id, entity).position.or(Some(body.record.pose.position.into()));
    }
    let mut place = place_at(state, &spot, state.locations.world_of(id))?;
    let kind = blueprint.declared.entity_type.dynamic.as_ref().map(|dynamic| dynamic.kind);
    place.nearest_free |= matches!(kind, Some(BodyKind::Character { .. }));
    if state.holdings.holder(id).is_some() {
        return state.drop_at(id, place).map_err(invalid);
    }
    state.teleport(id, place);
    Ok(())
}

fn field_values(
    state: &State,
    of: &Blueprint,
    given: Map<String, Json>,
) -> Result<Vec<(String, Value)>, AdminError> {
    let value = |(name, json): (String, Json)| {
        let slot = of.slot(&name).ok_or_else(|| of.no_such_field(&name))?;
        let value = json::value_for(state, slot.field.kind, &json).map_err(|why| format!("{name}: {why}"))?;
        Ok((name, if value == Value::Nil { value } else { of.check(slot, value)? }))
    };
    given.into_iter().map(value).collect::<Result<_, RuleError>>().map_err(invalid)
}

pub(super) fn detail(tx: &Transactions, id: EntityId) -> Result<Box<EntityDetail>, AdminError> {
    let state = tx.state.borrow();
    let (entity, blueprint) = existing(&state, id)?;
    let declared = &blueprint.declared.entity_type;
    let fields =
        blueprint.slots.iter().map(|slot| (slot.name.to_string(), entity.read(slot).at(state.now).to_json()));
    let written = blueprint.slots.iter().filter(|slot| entity.written(&slot.name).is_some());
    let mut timers = Vec::from_iter(state.timers.of(id));
    timers.sort_by_key(|timer| timer.due);
    let timers = timers.into_iter().take(MAX_LISTED).map(|timer| TimerInfo {
        method: timer.callback.method.to_string(),
        due: timer.due.seconds(),
        every: timer.every.map(|period| period.as_secs_f64()),
    });
    let contents =
        state.holdings.contents(id).filter_map(|held| Some(line(&state, held, state.entities.get(held)?)));
    let overrides = entity.body.as_ref().map_or(&[][..], |body| &body.record.overrides);
    Ok(Box::new(EntityDetail {
        entity: line(&state, id, entity),
        class: blueprint.declared.class.as_ref().map(|class| class.name.clone()),
        fields: fields.filter(|(_, value)| !value.is_null()).collect(),
        written: written.map(|slot| slot.name.to_string()).collect(),
        timers: timers.collect(),
        team: state.teams.of(id).map(str::to_owned),
        holder: state.holdings.holder(id).map(|holder| holder.0),
        contents: contents.take(MAX_LISTED).collect(),
        dynamic: declared.dynamic.as_ref().map(|dynamic| json::dynamic(&dynamic.with(overrides))).into(),
        visual: declared.visual.as_ref().map(|visual| json::visual(visual, state.looks.get(id))).into(),
        brain: declared.brain.clone(),
        traced: tx.tracer().is_tracing(id, state.now),
        transactions: tx.tracer().transactions_of(id),
    }))
}

pub(super) fn set_fields(
    tx: &mut Transactions,
    id: EntityId,
    given: Map<String, Json>,
) -> Result<Box<EntityDetail>, AdminError> {
    tx.change_entity(id, "an edit from the console", |state| {
        let (entity, blueprint) = existing(state, id)?;
        let values = field_values(state, blueprint, given)?.into_iter().map(|(name, mut value)| {
            if let (Some(slot), Value::Table(_)) = (blueprint.slot(&name), &value) {
                json::keep_types(&mut value, &entity.read(slot).at(state.now));
            }
            (name, value)
        });
        let writes =
            Vec::from_iter(values.filter_map(|(name, value)| Some((blueprint.slot_index(&name)?, value))));
        let write = |(slot, value)| {
            state.entities.write(
                &mut state.undo,
                state.now,
                id,
                slot,
                Some(value).filter(|value| *value != Value::Nil),
            )
        };
        writes.into_iter().try_for_each(write).map_err(invalid).inspect_err(|_| state.undo_to(0))
    })?;
    _ = tx.notify(id, ON_FIELDS_EDITED, &[]);
    detail(tx, id)
}

pub(super) fn spawn_entity(tx: &mut Transactions, spawn: NewEntity) -> Result<Box<EntityDetail>, AdminError> {
    let state = tx.state.borrow();
    let entity_type = state.schema().type_named(&spawn.entity_type).map_err(invalid)?;
    let blueprint = state.schema().blueprint(entity_type).expect("it was found by name");
    let mut fields = field_values(&state, blueprint, spawn.fields)?;
    fields.retain(|(_, value)| *value != Value::Nil);
    let place = place_at(&state, &spawn.place, WorldId::MAIN)?;
    let spec = EntitySpec { name: spawn.name.map(Rc::from), fields, ..EntitySpec::new(entity_type, place) };
    drop(state);
    let id =
        tx.run(Handler::Other("a spawn from the console"), |runtime, _| runtime.lifecycle.spawn(spec))?;
    detail(tx, id)
        .map_err(|_| AdminError::new(AdminErrorKind::Conflict, "it was made, but its on_spawn destroyed it"))
}

pub(super) fn destroy(tx: &mut Transactions, id: EntityId) -> Result<(), AdminError> {
    existing(&tx.state.borrow(), id)?;
    Ok(tx.run(Handler::Method(id, "on_destroy"), |runtime, _| {
        runtime.lifecycle.destroy_sparing_contents(id).map(drop)
    })?)
}

pub(super) fn run_verb(
    tx: &mut Transactions,
    target: EntityId,
    name: String,
    actor: EntityId,
    args: Map<String, Json>,
) -> Result<(), AdminError> {
    let state = tx.state.borrow();
    existing(&state, actor)?;
    let blueprint = existing(&state, target)?.1;
    let verb = blueprint.declared.class.as_ref().and_then(|class| class.verbs.get(&name));
    let verb = verb.ok_or_else(|| missing(format!("{} has no verb {name:?}", blueprint.title())))?;
    let argument = |(name, json): (String, Json)| {
        let value = json::value_for(
            &state,
            verb.args.get(&name).map_or(ValueKind::Table, |argument| argument.kind),
            &json,
        )?;
        Ok((name, value))
    };
    let args = args.into_iter().map(argument).collect::<Result<Vec<_>, RuleError>>().map_err(invalid)?;
    let declared = args.iter().filter(|(name, _)| !(verb.aim && name == AIM_ARGUMENT));
    verb.check_args(&Value::record(declared.cloned())).map_err(invalid)?;
    if state.requests.awaits_answer(target) {
        return Err(AdminError::new(
            AdminErrorKind::Conflict,
            "it is waiting for its zone's answer; try again",
        ));
    }
    drop(state);
    let act = Act { number: 0, target, verb: name, args };
    verbs::run(tx, actor, act, &ReachInfo::at(0.0))
        .map(drop)
        .map_err(|reason| AdminError::new(AdminErrorKind::Conflict, reason.0))
}

pub(super) fn trace(tx: &mut Transactions, id: EntityId, on: bool) -> Result<(), AdminError> {
    let state = tx.state.clone();
    let state = state.borrow();
    existing(&state, id)?;
    if on {
        return tx.tracer_mut().start(id, &state);
    }
    tx.tracer_mut().stop(id, state.now);
    Ok(())
}
