//! Writes what has been changed in a running world as files for the game's folder.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use dee_admin_protocol::AdminError;
use dee_admin_protocol::content::TextFile;
use dee_cluster_protocol::record::{Join, JointKind, KindState};
use dee_model::catalog::Kind;
use dee_model::ids::{EntityId, TypeId};
use dee_model::space::{Pose, Vector, yaw_of};
use dee_model::value::{Key, Value};

use super::editing::text_file;
use super::{missing, rehearsal};
use crate::Conceptual;
use crate::runtime::Vm;
use crate::state::{Body, State};
use dee_compiler::{self as content, Placement};

const KEYWORDS: &str = "and break do else elseif end false for function goto if in local nil not or repeat return then true until while";

/// A value as Lua source; nothing if it refers to an entity.
pub(crate) fn literal(value: &Value) -> Option<String> {
    Some(match value {
        Value::Nil => "nil".to_owned(),
        Value::Entity(_) | Value::Drift(_) => return None,
        Value::Boolean(boolean) => boolean.to_string(),
        Value::Integer(i64::MIN) => "math.mininteger".to_owned(),
        Value::Integer(integer) => integer.to_string(),
        Value::Number(number) => format!("{number:?}"),
        Value::Text(text) => quoted(text),
        Value::Vector(vector) => format!("dee.vector({:?}, {:?}, {:?})", vector.x, vector.y, vector.z),
        Value::Table(table) if table.is_empty() => "{}".to_owned(),
        Value::Table(table) => {
            let entry = |((key, value), place): ((&Key, &Value), i64)| {
                let key = match key {
                    Key::Integer(index)
                        if *index == place && table.keys().next() == Some(&Key::Integer(1)) =>
                    {
                        return literal(value);
                    }
                    Key::Integer(index) => format!("[{index}]"),
                    Key::Text(name) if is_identifier(name) => name.clone(),
                    Key::Text(name) => format!("[{}]", quoted(name)),
                    Key::Boolean(boolean) => format!("[{boolean}]"),
                    Key::Entity(_) => return None,
                };
                Some(format!("{key} = {}", literal(value)?))
            };
            format!("{{ {} }}", table.iter().zip(1..).map(entry).collect::<Option<Vec<_>>>()?.join(", "))
        }
    })
}

pub(crate) fn is_identifier(name: &str) -> bool {
    name.starts_with(|first: char| !first.is_ascii_digit())
        && name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_')
        && !KEYWORDS.split(' ').any(|keyword| keyword == name)
}

fn quoted(text: &str) -> String {
    let escape = |character: char| match character {
        '"' | '\\' => format!("\\{character}"),
        control if control.is_control() => format!("\\u{{{:x}}}", control as u32),
        plain => plain.to_string(),
    };
    format!("\"{}\"", text.chars().map(escape).collect::<String>())
}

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

/// Where a body would be placed to be where it is: for a door, where it is when shut.
pub(super) fn placed_pose(body: &Body) -> Pose {
    let pose =
        if let KindState::Driven { home, .. } = &body.record.state { **home } else { body.record.pose };
    body.destination()
        .map_or(pose, |place| Pose::new(place.position, place.yaw.unwrap_or(yaw_of(pose.rotation))))
}

/// The saved fields that an entity has written, except those that refer to other entities.
pub(super) fn exported_fields(state: &State, id: EntityId) -> impl Iterator<Item = (&str, Value)> {
    let slots = state.blueprint(id).into_iter().flat_map(|blueprint| &blueprint.slots);
    let fields = slots.filter(|slot| slot.field.save).filter_map(move |slot| {
        Some((&*slot.name, state.get(id)?.written(&slot.name)?.at(state.now).into_owned()))
    });
    fields.filter(|(_, value)| literal(value).is_some())
}

impl State {
    pub(super) fn export_world(&self, name: &str, vm: &Vm) -> Result<TextFile, AdminError> {
        let world = self.world_named(name).map_err(missing)?;
        let declared = self.schema.world_name(world.declared());
        let lines = vm.content.placements.iter().filter(|placement| placement.world == declared);
        let placed: BTreeMap<_, _> = lines.map(|placement| (&*placement.name, placement)).collect();
        let types = (0..self.schema.types.len() as u32).map(TypeId);
        let mut ids: BTreeSet<_> = types
            .flat_map(|id| self.of_type(id))
            .filter(|id| self.world_of(*id) == world && self.stands(*id))
            .collect();
        let has_line = |id: &EntityId| self.name_of(*id).is_some_and(|name| placed.contains_key(&**name));
        let (with_lines, others): (Vec<_>, Vec<_>) = ids.iter().copied().partition(has_line);
        ids = &ids - &rehearsal::made_by_on_spawn(self, vm, world, &with_lines, &others);
        let given: BTreeSet<_> = ids.iter().filter_map(|id| Some(&**self.name_of(*id)?)).collect();

        let (mut text, mut used) =
            (format!("-- What stood in the world {}.\n", quoted(name)), BTreeSet::new());
        for id in ids {
            let entity_type = self.type_of(id).map_or("", |it| self.schema.type_name(it));
            let own = self.name_of(id).map(|name| name.to_string()).filter(|name| !used.contains(name));
            let mut made_up = (0..).map(|more| format!("{entity_type}_{id}{}", "_".repeat(more)));
            let name = own.or_else(|| made_up.find(|name| !given.contains(&**name))).unwrap_or_default();
            let options = self.placement_options(id, placed.get(&*name).copied(), &given);
            _ = writeln!(text, "dee.place({}, {}, {options})", quoted(&name), quoted(entity_type));
            used.insert(name);
        }
        Ok(TextFile { path: format!("worlds/{declared}.lua"), text })
    }

    /// Whether an entity is part of the scene. Players, what is held or in flight, and whatever has neither a name
    /// nor a fixed place in it, such as a spawner's creatures, belong to play.
    pub(super) fn stands(&self, id: EntityId) -> bool {
        let Some((entity, blueprint)) = self.get(id).zip(self.blueprint(id)) else { return false };
        match blueprint.declared.entity_type.dynamic.as_ref().map(|dynamic| dynamic.kind) {
            _ if entity.avatar || self.holder(id).is_some() => false,
            Some(Kind::Projectile { .. }) => false,
            Some(Kind::Character { .. }) => entity.name.is_some(),
            _ => entity.name.is_some() || entity.body.is_some(),
        }
    }

    fn placement_options(&self, id: EntityId, placed: Option<&Placement>, names: &BTreeSet<&str>) -> String {
        let pose = self.body(id).map(placed_pose);
        let yaw = pose
            .map(|pose| rounded(yaw_of(pose.rotation).to_degrees()))
            .filter(|yaw| *yaw != Value::Integer(0));
        let fields = Value::record(exported_fields(self, id));
        let joints =
            placed.iter().flat_map(|placed| &placed.joints).filter(|(other, _)| names.contains(&**other));
        let options = [
            ("at", pose.map(|pose| point(pose.position))),
            ("yaw", yaw),
            ("fields", Some(fields)),
            ("joints", Some(Value::list(joints.map(joint)))),
        ];
        let options = options.into_iter().filter_map(|(key, value)| Some((key, literal(&value?)?)));
        let options: Vec<_> =
            options.filter(|(_, text)| text != "{}").map(|(key, text)| format!("{key} = {text}")).collect();
        if options.is_empty() { "{}".to_owned() } else { format!("{{ {} }}", options.join(", ")) }
    }
}

impl Conceptual {
    /// The game's own text files that differ from its folder's. One that has been deleted is given as empty.
    pub(super) fn export_content(&self) -> Vec<TextFile> {
        let tuned = self.history.with_tunes(&self.rules.content);
        let rewritten = tuned.files().filter(|(path, bytes)| self.history.live().get(*path) != Some(bytes));
        let paths = BTreeSet::from_iter(
            rewritten.map(|(path, _)| path).chain(self.history.authors.apart_from_folder()),
        );
        let own = paths.into_iter().filter(|path| content::is_own_source(path));
        own.map(|path| text_file(path, tuned.get(path).map_or(&[], |bytes| bytes))).collect()
    }
}
