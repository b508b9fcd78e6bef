//! Writes what has been changed in a running world as files for the game's folder.

mod lua;
mod scene;
mod scratch_run;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use dee_admin_protocol::AdminError;
use dee_admin_protocol::content::TextFile;
use dee_cluster_protocol::record::{Join, JointKind};
use dee_compiler::Placement;
use dee_model::ids::{EntityId, TypeId};
use dee_model::space::{Angles, Vector};
use dee_model::terrain::Scatter;
use dee_model::value::Value;

use self::lua::quoted;
pub(crate) use self::lua::{is_identifier, literal};
pub(crate) use self::scene::{current_definition, original_of, placed_pose};
use self::scene::{exported_fields, is_in_scene};
use crate::admin_errors::missing;
use crate::runtime::Vm;
use crate::state::State;

/// A body that has come to rest is tilted by less than this, which is not worth writing down.
const LEVEL_DEGREES: f64 = 0.05;

/// To a tenth of a millimetre, or of a thousandth of a degree.
fn rounded(number: f64) -> Value {
    let rounded = (number * 1e4).round() / 1e4;
    if rounded.fract() == 0.0 { Value::Integer(rounded as i64) } else { Value::Number(rounded) }
}

fn point(vector: Vector) -> Value {
    Value::list(vector.iter().copied().map(rounded))
}

fn joint((other, join): &(String, Join)) -> Value {
    let (kind, own) = match join.kind {
        JointKind::Hinge { axis } => ("hinge", vec![("axis", point(axis))]),
        JointKind::Spring { stiffness, damping } => {
            ("spring", vec![("stiffness", rounded(stiffness)), ("damping", rounded(damping))])
        }
        JointKind::Rope => ("rope", Vec::new()),
        JointKind::Weld => ("weld", Vec::new()),
    };
    let common = [
        ("to", other.as_str().into()),
        ("kind", kind.into()),
        ("anchor", point(join.anchor)),
        ("other_anchor", join.other_anchor.map(point).unwrap_or_default()),
        ("length", join.length.map(rounded).unwrap_or_default()),
    ];
    Value::record(own.into_iter().chain(common))
}

fn scatter_line(scatter: &Scatter) -> String {
    let number = |number: Option<f64>| number.map(Value::Number).unwrap_or_default();
    let corner = |(x, z): (f64, f64)| Value::list([x, z].map(Value::Number));
    let clumps = scatter
        .clumps
        .map(|it| Value::record([("size", number(Some(it.size))), ("cover", number(Some(it.cover)))]));
    let options = Value::record([
        ("spacing", Value::Number(scatter.spacing)),
        ("seed", Value::Integer(scatter.seed)),
        ("above", number(scatter.filter.above)),
        ("below", number(scatter.filter.below)),
        ("min_slope", number(scatter.filter.min_slope)),
        ("max_slope", number(scatter.filter.max_slope)),
        ("area", scatter.area.map(|corners| Value::list(corners.map(corner))).unwrap_or_default()),
        ("clumps", clumps.unwrap_or_default()),
    ]);
    let options = literal(&options).expect("it has only numbers");
    format!("dee.scatter({}, {}, {options})\n", quoted(&scatter.name), quoted(&scatter.entity_type))
}

pub(crate) fn export_world(state: &State, name: &str, vm: &Vm) -> Result<TextFile, AdminError> {
    let world = state.worlds.named(state.entities.schema(), name).map_err(missing)?;
    let declared = state.schema().world_name(world.declared());
    let lines = vm.content.placements.iter().filter(|placement| placement.world == declared);
    let placed: BTreeMap<_, _> = lines.map(|placement| (&*placement.name, placement)).collect();
    let types = (0..state.schema().types.len() as u32).map(TypeId);
    let mut ids: BTreeSet<_> = types
        .flat_map(|id| state.entities.of_type(id))
        .filter(|id| state.locations.world_of(*id) == world && is_in_scene(state, *id))
        .collect();
    let has_line =
        |id: &EntityId| state.entities.name_of(*id).is_some_and(|name| placed.contains_key(&**name));
    let (with_lines, others): (Vec<_>, Vec<_>) = ids.iter().copied().partition(has_line);
    ids = &ids - &scratch_run::recreated_by_on_spawn(state, vm, world, &with_lines, &others);
    let given: BTreeSet<_> = ids.iter().filter_map(|id| Some(&**state.entities.name_of(*id)?)).collect();

    let (mut text, mut used) = (format!("-- What stood in the world {}.\n", quoted(name)), BTreeSet::new());
    if state.lands.edits_of(world).next().is_some() {
        text.push_str(
            "-- What has been sculpted, painted or felled there is not here: only the store has that.\n",
        );
    }
    text.extend(state.world_settings(world).map_err(missing)?.scatters.iter().map(scatter_line));
    for id in ids {
        let entity_type = state.entities.type_of(id).map_or("", |it| state.schema().type_name(it));
        let own = state.entities.name_of(id).map(|name| name.to_string()).filter(|name| !used.contains(name));
        let mut made_up = (0..).map(|more| format!("{entity_type}_{id}{}", "_".repeat(more)));
        let name = own.or_else(|| made_up.find(|name| !given.contains(&**name))).unwrap_or_default();
        let options = placement_options(state, id, placed.get(&*name).copied(), &given);
        _ = writeln!(text, "dee.place({}, {}, {options})", quoted(&name), quoted(entity_type));
        used.insert(name);
    }
    Ok(TextFile { path: format!("worlds/{declared}.lua"), text })
}

fn placement_options(
    state: &State,
    id: EntityId,
    placed: Option<&Placement>,
    names: &BTreeSet<&str>,
) -> String {
    let pose = state.entities.body(id).map(placed_pose);
    let Angles { yaw, pitch, roll } = pose.map(|pose| Angles::of(pose.rotation)).unwrap_or_default();
    let yaw = Some(rounded(yaw.to_degrees())).filter(|yaw| *yaw != Value::Integer(0));
    let [pitch, roll] = [pitch, roll]
        .map(|tilt| (tilt.to_degrees().abs() > LEVEL_DEGREES).then(|| rounded(tilt.to_degrees())));
    let on_ground =
        state.entities.body(id).is_some_and(|body| body.on_ground).then_some(Value::Boolean(true));
    let fields = Value::record(exported_fields(state, id));
    let joints =
        placed.iter().flat_map(|placed| &placed.joints).filter(|(other, _)| names.contains(&**other));
    let options = [
        ("at", pose.map(|pose| point(pose.position))),
        ("on_ground", on_ground),
        ("yaw", yaw),
        ("pitch", pitch),
        ("roll", roll),
        ("fields", Some(fields)),
        ("joints", Some(Value::list(joints.map(joint)))),
    ];
    let options = options.into_iter().filter_map(|(key, value)| Some((key, literal(&value?)?)));
    let options: Vec<_> =
        options.filter(|(_, text)| text != "{}").map(|(key, text)| format!("{key} = {text}")).collect();
    if options.is_empty() { "{}".to_owned() } else { format!("{{ {} }}", options.join(", ")) }
}
