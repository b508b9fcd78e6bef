//! The list of worlds, the map of one, and statistics of a numeric field.

use dee_admin_protocol::AdminError;
use dee_admin_protocol::content::FieldStats;
use dee_admin_protocol::paging::{Page, PageRequest};
use dee_admin_protocol::worlds::{MapMarker, WorldMap, WorldSummary};
use dee_model::ids::TypeId;
use dee_model::interface::ValueKind;
use dee_model::space::yaw_of;

use crate::admin_errors::{invalid, missing, page};
use crate::state::State;

/// The most bodies on one map.
const MAX_MARKS: u32 = 20_000;
/// A field's statistics come from a sample of about this many entities.
const MAX_SAMPLED: usize = 10_000;

pub(super) fn list_worlds(state: &State, window: PageRequest) -> Page<WorldSummary> {
    let catalog = &state.schema().catalog;
    let ids = catalog.worlds.keys().copied().chain(state.worlds.instances());
    let lines = ids.filter(|id| Some(id.0) >= window.from).filter_map(|id| {
        let world = catalog.world(id)?;
        let (name, template) = (world.name.clone(), world.template && id.serial().is_none());
        let spawn = state.spawn_point(id).ok()?.position.into();
        Some((id.0, WorldSummary { name, template, zone_size: world.zone_size, spawn }))
    });
    page(lines, window)
}

pub(super) fn world_map(
    state: &State,
    world: &str,
    area: [f64; 4],
    most: u32,
) -> Result<WorldMap, AdminError> {
    let (world, [west, north, east, south]) =
        (state.worlds.named(state.entities.schema(), world).map_err(missing)?, area);
    let mut found = Vec::new();
    for (id, declared) in &state.schema().catalog.types {
        let (reach, moves) = (declared.shape().map_or(0.0, |shape| shape.reach()), !declared.is_scenery());
        for (id, entity) in state.entities.of_type(*id).filter_map(|id| Some((id, state.entities.get(id)?))) {
            let Some(body) = entity.body.as_ref().filter(|body| body.present && body.record.world == world)
            else {
                continue;
            };
            let at = body.record.pose.position;
            if at.x + reach >= west && at.x - reach <= east && at.z + reach >= north && at.z - reach <= south
            {
                // The id is scrambled, so that what is left out is spread evenly, and is the same each time.
                let scrambled = id.0.wrapping_mul(0x9e37_79b9_7f4a_7c15);
                let awake = moves && !body.record.asleep;
                found.push((
                    (!entity.avatar, !awake, std::cmp::Reverse(reach.to_bits()), scrambled),
                    id,
                    entity,
                    body,
                ));
            }
        }
    }
    let (total, most) = (found.len(), most.min(MAX_MARKS) as usize);
    if total > most {
        found.select_nth_unstable_by_key(most, |(rank, ..)| *rank);
        found.truncate(most);
    }
    found.sort_unstable_by_key(|(rank, ..)| *rank);
    let marks = found.iter().map(|((_, asleep, ..), id, entity, body)| MapMarker {
        id: id.0,
        name: entity.name.as_deref().map(str::to_owned),
        entity_type: state.schema().type_name(entity.entity_type).to_owned(),
        position: body.record.pose.position.into(),
        yaw: yaw_of(body.record.pose.rotation).to_degrees(),
        avatar: entity.avatar,
        asleep: *asleep,
    });
    Ok(WorldMap { bodies: marks.collect(), left_out: (total - found.len()) as u64 })
}

pub(super) fn field_stats(state: &State, family: &str, field: &str) -> Result<FieldStats, AdminError> {
    let types = state.schema().family(family).map_err(missing)?;
    let slot = |id: &TypeId| state.schema().blueprint(*id)?.slot(field).map(|slot| (*id, slot));
    let slots: Vec<_> = types.iter().filter_map(slot).collect();
    if slots.is_empty() && !types.is_empty() {
        return Err(missing(format!("{family} has no field {field:?}")));
    } else if slots.iter().any(|(_, slot)| !matches!(slot.field.kind, ValueKind::Number | ValueKind::Integer))
    {
        return Err(invalid(format!("{family}.{field} is not a number")));
    }
    let stride =
        slots.iter().map(|(id, _)| state.entities.of_type(*id).len()).sum::<usize>().div_ceil(MAX_SAMPLED);
    let entities = slots.iter().flat_map(|(id, slot)| state.entities.of_type(*id).map(move |id| (id, *slot)));
    let read = entities
        .step_by(stride.max(1))
        .filter_map(|(id, slot)| state.entities.get(id)?.read(slot).at(state.now).number());
    let numbers: Vec<_> = read.collect();
    Ok(FieldStats {
        count: numbers.len() as u64,
        min: numbers.iter().copied().reduce(f64::min),
        mean: numbers.iter().map(|number| number / numbers.len() as f64).reduce(|sum, share| sum + share),
        max: numbers.iter().copied().reduce(f64::max),
    })
}
