//! Links classes: fields, methods and verbs with their ancestors' and mixins', and migrations.

use std::collections::BTreeMap;
use std::iter;
use std::rc::Rc;

use dee_model::value::{Key, Value};
use indexmap::{IndexMap, IndexSet};
use mlua::{Function, Lua, Value as LuaValue};

use crate::content::{Class, ENGINE_NAMES};
use crate::link::ancestry::lineage;
use crate::link::mixins::{Bases, Handlers, MemberResolver, Members, as_handler, bases_first};
use crate::lua::declare::ClassDeclaration;
use crate::parse::context::ParseContext;
use crate::parse::fields;
use crate::parse::fields::{FIELD_KEYS, Field};
use crate::parse::verbs::Verb;
use crate::tree::location::origin_of;
use crate::tree::node::{NodeData, ValueNode};
use crate::tree::report::Report;

const MAX_VERSION: u32 = 10_000;

/// A game's classes, and what linking one needs of those before it.
#[derive(Default)]
pub(crate) struct Classes {
    pub(crate) linked: IndexMap<String, Rc<Class>>,
    /// Each field's declaration, for a subclass to change some keys of.
    fields: BTreeMap<String, Members<ValueNode>>,
    verbs: BTreeMap<String, Members<(ValueNode, Verb)>>,
    /// What is in each class's table, apart from handlers.
    members: BTreeMap<String, Members<LuaValue>>,
    handlers: BTreeMap<String, Handlers>,
}

pub(crate) fn link(
    lua: &Lua,
    declared: &IndexMap<String, ClassDeclaration>,
    context: ParseContext<'_>,
) -> mlua::Result<Classes> {
    let mut classes = Classes::default();
    for (name, bases) in bases_first(declared, context.report) {
        let declaration = &declared[name];
        declaration
            .node
            .keys(context.report, &["extends", "mixins", "fields", "version", "migrate", "renamed"]);
        let resolver =
            MemberResolver { node: &declaration.node, linked: &classes.linked, report: context.report };
        let linker =
            ClassLinker { name, declared, declaration, bases: &bases, classes: &classes, resolver, context };
        let (fields, verbs, (members, handlers)) = (linker.fields(), linker.verbs(), linker.members(lua)?);
        let class = linker.build(&fields, &verbs, &handlers)?;
        classes.linked.insert(name.to_owned(), Rc::new(class));
        classes.fields.insert(name.to_owned(), fields);
        classes.verbs.insert(name.to_owned(), verbs);
        classes.members.insert(name.to_owned(), members);
        classes.handlers.insert(name.to_owned(), handlers);
    }
    Ok(classes)
}

/// Links one class, whose bases have been linked.
struct ClassLinker<'a> {
    name: &'a str,
    declared: &'a IndexMap<String, ClassDeclaration>,
    declaration: &'a ClassDeclaration,
    bases: &'a Bases<'a>,
    classes: &'a Classes,
    resolver: MemberResolver<'a>,
    context: ParseContext<'a>,
}

impl ClassLinker<'_> {
    fn inherit<T: Clone>(
        &self,
        what: &str,
        all: &BTreeMap<String, Members<T>>,
        declares: impl Fn(&str) -> bool,
    ) -> Members<T> {
        self.resolver.inherit(what, self.bases.all().map(|base| &all[base]), declares)
    }

    fn fields(&self) -> Members<ValueNode> {
        let report = self.context.report;
        let own = fields::declarations(self.declaration.node.get("fields"), FIELD_KEYS, report);
        let mut nodes =
            self.inherit("field", &self.classes.fields, |name| own.iter().any(|own| own.0 == name));
        for (name, node) in own {
            if ENGINE_NAMES.contains(&name) {
                let why = format!("{name:?} is the engine's own name on an entity, so it cannot be a field");
                report.note(&node.key_path, why);
            }
            let node = node.over(nodes.get(name).map(|(_, inherited)| inherited));
            nodes.insert(name.to_owned(), (self.name.to_owned(), node));
        }
        nodes
    }

    fn verbs(&self) -> Members<(ValueNode, Verb)> {
        let own = &self.declaration.verbs;
        let mut verbs = self.inherit("verb", &self.classes.verbs, |name| own.contains_key(name));
        let inherited = verbs.iter().map(|(name, (_, (_, verb)))| (name.clone(), verb.clone()));
        _ = self.declaration.parent_verbs.set(inherited.collect());
        for (name, node) in own {
            // With no `run` of its own, it changes only the keys given.
            let inherited = verbs.get(name).filter(|_| node.get("run").is_none());
            let node = node.over(inherited.map(|(_, (node, _))| node));
            if let Some(verb) = Verb::read(name, &node, self.context) {
                verbs.insert(name.clone(), (self.name.to_owned(), (node, verb)));
            }
        }
        verbs
    }

    /// Copies inherited members down, so that `Child.method` and `dee.super(Child).method` are plain look-ups.
    fn members(&self, lua: &Lua) -> mlua::Result<(Members<LuaValue>, Handlers)> {
        let ClassDeclaration { table, parent_members, .. } = self.declaration;
        parent_members.set_metatable(None)?;
        let mut own = BTreeMap::new();
        table.for_each(|name: LuaValue, member: LuaValue| {
            own.extend(name.as_string().map(|name| (name.to_string_lossy(), member)));
            Ok(())
        })?;
        let mut members = self.inherit("method", &self.classes.members, |name| own.contains_key(name));
        for (name, (_, member)) in &members {
            parent_members.raw_set(name.as_str(), member)?;
            if !own.contains_key(name) {
                table.raw_set(name.as_str(), member)?;
            }
        }
        self.inherit_unnamed()?;
        let all = &self.classes.handlers;
        for (name, handler) in self.bases.parent.iter().flat_map(|parent| &all[*parent].own) {
            parent_members.raw_set(name.as_str(), handler)?;
        }
        let declared =
            own.iter().filter_map(|(name, member)| Some((name.clone(), as_handler(name, member)?.clone())));
        let mut handlers = Handlers::of(self.name, declared, self.bases, all);
        own.retain(|name, member| as_handler(name, member).is_none());
        // Something else in a handler's place, such as `false`, switches an inherited one off.
        handlers.own.retain(|name, _| !own.contains_key(name));
        members.retain(|name, _| !handlers.own.contains_key(name));
        for (name, handler) in handlers.chained(lua, all)? {
            table.raw_set(name, handler)?;
        }
        members.extend(own.into_iter().map(|(name, member)| (name, (self.name.to_owned(), member))));
        Ok((members, handlers))
    }

    /// What a parent's table has under keys that are not names.
    fn inherit_unnamed(&self) -> mlua::Result<()> {
        let ClassDeclaration { table, parent_members, .. } = self.declaration;
        let Some(parent) = self.bases.parent else { return Ok(()) };
        self.declared[parent].table.for_each(|key: LuaValue, member: LuaValue| {
            if key.is_string() {
                return Ok(());
            } else if table.raw_get::<LuaValue>(&key)?.is_nil() {
                table.raw_set(&key, &member)?;
            }
            parent_members.raw_set(key, member)
        })
    }

    fn build(
        &self,
        nodes: &Members<ValueNode>,
        verbs: &Members<(ValueNode, Verb)>,
        handlers: &Handlers,
    ) -> mlua::Result<Class> {
        let (node, report) = (&self.declaration.node, self.context.report);
        let bases = || self.bases.all().map(|base| &self.classes.linked[base]);
        let ancestors: IndexSet<_> = bases().flat_map(|base| &base.lineage).cloned().collect();
        let read = |(name, (_, node)): (&String, &(_, ValueNode))| {
            Some((name.clone(), Field::read(name, node, report)?))
        };
        let fields: IndexMap<_, _> = nodes.iter().filter_map(read).collect();
        let version =
            node.get("version").map_or(Some(1), |version| version.whole_number(report, 1..=MAX_VERSION));
        let lineage = lineage(self.name, node, &Vec::from_iter(ancestors), report);
        let methods = methods(self.declaration)?;
        let inherited = bases().flat_map(|base| base.renamed.clone());
        let renamed = renamed_methods(node.get("renamed"), inherited, &methods, report);
        let class = Class {
            name: self.name.to_owned(),
            origin: node.key_path.origin().clone(),
            lineage: lineage.unwrap_or_else(|| vec![self.name.to_owned()]),
            parent: self.bases.parent.map(str::to_owned),
            mixins: self.bases.mixins.iter().map(|mixin| (*mixin).to_owned()).collect(),
            whole: !self.bases.broken && bases().all(|base| base.whole) && fields.len() == nodes.len(),
            fields,
            methods,
            renamed,
            own_handlers: handlers.own.clone(),
            verbs: verbs.iter().map(|(name, (_, (_, verb)))| (name.clone(), verb.clone())).collect(),
            version: version.unwrap_or(1),
            migrations: node
                .get("migrate")
                .map(|migrate| migrations(migrate, version, report))
                .unwrap_or_default(),
        };
        check_method_names(&class, report);
        check_renames(&class, nodes, report);
        Ok(class)
    }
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

fn check_renames(class: &Class, nodes: &Members<ValueNode>, report: &Report) {
    let mut claimed = BTreeMap::new();
    for (field, old) in class.fields.values().filter_map(|field| Some((field, field.was.as_ref()?))) {
        let node = &nodes[&field.name].1;
        let key_path = &node.get("was").unwrap_or(node).key_path;
        if class.fields.contains_key(old) {
            report.note(key_path, format!("{key_path} names {old:?}, which is still a field"));
        } else if let Some(other) = claimed.insert(old, &field.name) {
            report.note(
                key_path,
                format!("{key_path} names {old:?}, which has been renamed {other:?} already"),
            );
        }
    }
}

/// What has become of each former method: the method that it now is, after any number of renames, or nothing.
fn renamed_methods(
    own: Option<&ValueNode>,
    inherited: impl Iterator<Item = (String, Option<String>)>,
    methods: &IndexMap<String, Function>,
    report: &Report,
) -> BTreeMap<String, Option<String>> {
    let own = own.map(|node| node.named(report)).unwrap_or_default();
    let mut steps: BTreeMap<_, _> = inherited.filter(|(old, _)| !methods.contains_key(old)).collect();
    for (old, node) in &own {
        let new = match &node.data {
            _ if methods.contains_key(*old) => {
                report.error(&node.key_path, format!("{}: {old:?} is still a method", node.key_path))
            }
            _ if node.is_false() => Some(None),
            NodeData::Plain(Value::Text(new)) => Some(Some(new.clone())),
            _ => node.wrong(report, "the method's new name, or false"),
        };
        steps.extend(new.map(|new| ((*old).to_owned(), new)));
    }
    let end = |old: &str| {
        let chain = iter::successors(steps.get(old), |new| steps.get(new.as_ref()?));
        chain.take(steps.len()).last().cloned()
    };
    for (old, node) in own {
        if let Some(Some(new)) =
            end(old).filter(|new| new.as_ref().is_some_and(|it| !methods.contains_key(it)))
        {
            report.unknown::<()>(&node.key_path, "method", &new, methods.keys());
        }
    }
    let ends = steps.keys().filter_map(|old| Some((old.clone(), end(old)?)));
    ends.filter(|(_, new)| new.as_ref().is_none_or(|new| methods.contains_key(new))).collect()
}

fn migrations(node: &ValueNode, version: Option<u32>, report: &Report) -> BTreeMap<u32, Function> {
    const FORM: &str = "a table such as { [2] = function(old) return old end }";
    let NodeData::Table(entries) = &node.data else { return node.wrong(report, FORM).unwrap_or_default() };
    let latest = i64::from(version.unwrap_or(MAX_VERSION));
    let migration = |(key, node): (&Key, &ValueNode)| match *key {
        Key::Integer(to) if (2..=latest).contains(&to) => Some((to as u32, node.function(report)?)),
        Key::Integer(to) if to > latest => report.error(
            &node.key_path,
            format!("{} would never run: the class needs version = {to}", node.key_path),
        ),
        _ => report.error(
            &node.key_path,
            format!("{} is not a version to migrate to; the first is [2]", node.key_path),
        ),
    };
    entries.iter().filter_map(migration).collect()
}
