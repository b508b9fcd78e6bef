//! Links classes: fields, methods and verbs with their ancestors', and migrations.

use std::collections::BTreeMap;
use std::rc::Rc;

use dee_protocol::value::Key;
use indexmap::IndexMap;
use mlua::{Function, Value as LuaValue};

use super::ancestry::{Parent, lineage, parents_first};
use super::declare::ClassDeclaration;
use super::fields::{self, FIELD_KEYS, Field};
use super::model::{Class, ENGINE_NAMES, Origin};
use super::node::{Data, Node};
use super::report::Report;
use super::verbs::Verb;

const MAX_VERSION: u32 = 10_000;

/// A game's classes. One whose declaration lost something to a mistake is not whole, and nothing is said of names
/// that it seems to lack.
#[derive(Default)]
pub(super) struct Classes {
    pub(super) linked: IndexMap<String, Rc<Class>>,
    pub(super) whole: BTreeMap<String, bool>,
    /// Each field's declaration, for a subclass to change some keys of.
    field_nodes: BTreeMap<String, IndexMap<String, Node>>,
}

pub(super) fn link(declared: &IndexMap<String, ClassDeclaration>, report: &Report) -> mlua::Result<Classes> {
    let nodes = declared.iter().map(|(name, class)| (name, &class.node)).collect();
    let mut classes = Classes::default();
    for (name, parent) in parents_first(&nodes, "class", report) {
        let declaration = &declared[name];
        let (parent, whole) = match parent {
            Parent::Nothing => (None, true),
            Parent::Named(parent) => (Some(parent), classes.whole[parent]),
            Parent::Broken => (None, false),
        };
        declaration.node.keys(report, &["extends", "fields", "version", "migrate"], &[]);
        inherit_members(declaration, parent.map(|parent| &declared[parent]))?;
        let field_nodes =
            field_nodes(&declaration.node, parent.map(|parent| &classes.field_nodes[parent]), report);
        let class =
            build(name, declaration, parent.map(|parent| &*classes.linked[parent]), &field_nodes, report)?;
        classes.whole.insert(name.to_owned(), whole && class.fields.len() == field_nodes.len());
        classes.field_nodes.insert(name.to_owned(), field_nodes);
        classes.linked.insert(name.to_owned(), Rc::new(class));
    }
    Ok(classes)
}

/// Copies the parent's members down, so that `Child.method` and `dee.super(Child).method` are plain look-ups.
fn inherit_members(class: &ClassDeclaration, parent: Option<&ClassDeclaration>) -> mlua::Result<()> {
    class.parent_members.set_metatable(None)?;
    let Some(parent) = parent else { return Ok(()) };
    parent.table.for_each(|name: LuaValue, member: LuaValue| {
        if class.table.raw_get::<LuaValue>(&name)?.is_nil() {
            class.table.raw_set(&name, &member)?;
        }
        class.parent_members.raw_set(name, member)
    })
}

fn field_nodes(
    class: &Node,
    inherited: Option<&IndexMap<String, Node>>,
    report: &Report,
) -> IndexMap<String, Node> {
    let mut nodes = inherited.cloned().unwrap_or_default();
    for (name, node) in fields::declarations(class.get("fields"), FIELD_KEYS, report) {
        if ENGINE_NAMES.contains(&name) {
            report.note(
                &node.spot,
                format!("{name:?} is the engine's own name on an entity, so it cannot be a field"),
            );
        }
        nodes.insert(name.to_owned(), node.over(nodes.get(name)));
    }
    nodes
}

fn build(
    name: &str,
    declaration: &ClassDeclaration,
    parent: Option<&Class>,
    field_nodes: &IndexMap<String, Node>,
    report: &Report,
) -> mlua::Result<Class> {
    let node = &declaration.node;
    let fields =
        field_nodes.iter().filter_map(|(name, node)| Some((name.clone(), Field::read(name, node, report)?)));
    let mut verbs = parent.map(|parent| parent.verbs.clone()).unwrap_or_default();
    verbs.extend(
        declaration
            .verbs
            .iter()
            .filter_map(|(name, node)| Some((name.clone(), Verb::read(name, node, report)?))),
    );
    let version =
        node.get("version").map_or(Some(1), |version| version.whole_number(report, 1..=MAX_VERSION));
    let class = Class {
        name: name.to_owned(),
        origin: node.spot.origin().clone(),
        lineage: lineage(name, node, parent.map_or(&[], |parent| &parent.lineage), report)
            .unwrap_or_default(),
        fields: fields.collect(),
        methods: methods(declaration)?,
        verbs,
        version: version.unwrap_or(1),
        migrations: node
            .get("migrate")
            .map(|migrate| migrations(migrate, version, report))
            .unwrap_or_default(),
    };
    check_method_names(&class, report);
    check_renames(&class, field_nodes, report);
    Ok(class)
}

fn methods(declaration: &ClassDeclaration) -> mlua::Result<IndexMap<String, Function>> {
    let mut methods = IndexMap::new();
    declaration.table.for_each(|name: LuaValue, member: LuaValue| {
        if let (LuaValue::String(name), LuaValue::Function(method)) = (name, member) {
            methods.insert(name.to_string_lossy(), method);
        }
        Ok(())
    })?;
    methods.sort_keys();
    Ok(methods)
}

/// Where a function is written, if the game wrote it.
pub(super) fn origin_of(function: &Function) -> Option<Origin> {
    let info = function.info();
    Some(Origin { file: info.source?.strip_prefix('@')?.to_owned(), line: info.line_defined? as u32 })
}

fn check_method_names(class: &Class, report: &Report) {
    for (name, method) in &class.methods {
        let message = if ENGINE_NAMES.contains(&name.as_str()) {
            format!("{name:?} is the engine's own name on an entity, so it cannot be a method")
        } else if let Some(field) = class.fields.get(name) {
            format!("{name:?} cannot be a method, because it is a field (declared at {})", field.origin)
        } else {
            continue;
        };
        report.add(origin_of(method).as_ref().unwrap_or(&class.origin).diagnostic(message));
    }
}

fn check_renames(class: &Class, nodes: &IndexMap<String, Node>, report: &Report) {
    let mut claimed = BTreeMap::new();
    for (field, old) in class.fields.values().filter_map(|field| Some((field, field.was.as_ref()?))) {
        let spot = nodes[&field.name].get("was").map_or(&nodes[&field.name].spot, |was| &was.spot);
        if class.fields.contains_key(old) {
            report.note(spot, format!("{spot} names {old:?}, which is still a field"));
        } else if let Some(other) = claimed.insert(old, &field.name) {
            report.note(spot, format!("{spot} names {old:?}, which has been renamed {other:?} already"));
        }
    }
}

fn migrations(node: &Node, version: Option<u32>, report: &Report) -> BTreeMap<u32, Function> {
    const FORM: &str = "a table such as { [2] = function(old) return old end }";
    let Data::Table(entries) = &node.data else { return node.wrong(report, FORM).unwrap_or_default() };
    let latest = i64::from(version.unwrap_or(MAX_VERSION));
    let migration = |(key, node): (&Key, &Node)| match *key {
        Key::Integer(to) if (2..=latest).contains(&to) => Some((to as u32, node.function(report)?)),
        Key::Integer(to) if to > latest => {
            report.error(&node.spot, format!("{} would never run: the class needs version = {to}", node.spot))
        }
        _ => report
            .error(&node.spot, format!("{} is not a version to migrate to; the first is [2]", node.spot)),
    };
    entries.iter().filter_map(migration).collect()
}
