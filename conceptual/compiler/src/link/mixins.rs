//! Mixins: classes whose members another class takes on, besides its parent's.
//!
//! A member comes from the class that declares it, or else from the one parent or mixin whose declaration of it
//! is the most derived. A handler (a method named `on_...`) is different: every mixin's runs, and then the class's.
//! So it is with `may_act`, until one of them says no.

use std::collections::BTreeMap;
use std::rc::Rc;

use indexmap::{IndexMap, IndexSet};
use mlua::{Function, Lua, Value as LuaValue};

use crate::content::Class;
use crate::link::ancestry::{MAX_ANCESTORS, Parent, parents_first};
use crate::lua::declare::ClassDeclaration;
use crate::tree::node::ValueNode;
use crate::tree::report::Report;

/// Joins two handlers into one.
const CHAIN: &str = "
local first, second = ...
return function(self, ...)
  first(self, ...)
  if self:exists() then
    return second(self, ...)
  end
end
";

/// Joins two vetoes into one.
const CHAIN_VETOES: &str = "
local first, second = ...
return function(...)
  local allowed, reason = first(...)
  if not allowed then
    return allowed, reason
  end
  return second(...)
end
";

/// The method by which an actor can forbid any of its own verbs.
pub const MAY_ACT: &str = "may_act";

/// The classes that one builds on.
#[derive(Default)]
pub(crate) struct Bases<'a> {
    pub(crate) parent: Option<&'a str>,
    pub(crate) mixins: Vec<&'a str>,
    /// Whether any is missing, which has been reported.
    pub(crate) broken: bool,
}

impl<'a> Bases<'a> {
    pub(crate) fn all(&self) -> impl Iterator<Item = &'a str> {
        self.parent.into_iter().chain(self.mixins.iter().copied())
    }
}

/// Every class, each after those that it builds on.
pub(crate) fn bases_first<'a>(
    declared: &'a IndexMap<String, ClassDeclaration>,
    report: &'a Report,
) -> IndexMap<&'a str, Bases<'a>> {
    let nodes = declared.iter().map(|(name, class)| (name, &class.node)).collect();
    let parents = parents_first(&nodes, "class", report);
    let mut sorter =
        Sorter { declared, parents: &parents, report, path: IndexSet::new(), done: IndexMap::new() };
    parents.keys().for_each(|name| sorter.visit(name));
    sorter.done
}

struct Sorter<'a, 'b> {
    declared: &'a IndexMap<String, ClassDeclaration>,
    parents: &'b IndexMap<&'a str, Parent<'a>>,
    report: &'a Report,
    path: IndexSet<&'a str>,
    done: IndexMap<&'a str, Bases<'a>>,
}

impl<'a> Sorter<'a, '_> {
    fn visit(&mut self, name: &'a str) {
        if self.done.contains_key(name) {
            return;
        }
        self.path.insert(name);
        let node = &self.declared[name].node;
        let mut bases = Bases::default();
        if let Some(extends) = node.get("extends") {
            bases.parent =
                matches!(self.parents[name], Parent::Named(_)).then(|| self.base(extends)).flatten();
            bases.broken = bases.parent.is_none();
        }
        for mixin in node.items(self.report, "mixins", MAX_ANCESTORS) {
            let mixin = self.base(mixin);
            bases.broken |= mixin.is_none();
            bases.mixins.extend(mixin);
        }
        self.path.pop();
        self.done.insert(name, bases);
    }

    fn base(&mut self, node: &'a ValueNode) -> Option<&'a str> {
        let (name, report) = (node.text(self.report)?, self.report);
        if !self.declared.contains_key(name) {
            return report.unknown(&node.key_path, "class", name, self.declared.keys());
        } else if let Some(start) = self.path.get_index_of(name) {
            let cycle: Vec<_> = self.path[start..].iter().copied().chain([name]).collect();
            return report
                .error(&node.key_path, format!("mixins run in a cycle: {}", cycle.join(" builds on ")));
        } else if self.path.len() > MAX_ANCESTORS {
            return report
                .error(&node.key_path, format!("{} has more than {MAX_ANCESTORS} ancestors", self.path[0]));
        }
        self.visit(name);
        Some(name)
    }
}

/// One kind of a class's members, each with the name of the class that declared it.
pub(crate) type Members<T> = IndexMap<String, (String, T)>;

/// Decides which of its bases' members a class inherits.
pub(crate) struct MemberResolver<'a> {
    pub(crate) node: &'a ValueNode,
    pub(crate) linked: &'a IndexMap<String, Rc<Class>>,
    pub(crate) report: &'a Report,
}

impl MemberResolver<'_> {
    /// `declares` says whether the class declares the member itself, which resolves a conflict between its bases.
    pub(crate) fn inherit<'m, T: Clone + 'm>(
        &self,
        what: &str,
        bases: impl Iterator<Item = &'m Members<T>>,
        declares: impl Fn(&str) -> bool,
    ) -> Members<T> {
        let mut offers = IndexMap::<_, Vec<&(String, T)>>::new();
        bases.flatten().for_each(|(name, member)| offers.entry(name).or_default().push(member));
        let descends = |class: &str, from: &String| self.linked[class].lineage[1..].contains(from);
        let resolve = |(name, offers): (&String, Vec<&(String, T)>)| {
            let mut most_derived =
                offers.iter().filter(|(class, _)| !offers.iter().any(|(other, _)| descends(other, class)));
            let first = most_derived.next()?;
            if let Some((other, _)) = most_derived.find(|(other, _)| *other != first.0 && !declares(name)) {
                let (key_path, first) = (&self.node.get("mixins")?.key_path, &first.0);
                let why =
                    format!("both {first} and {other} have a {what} {name:?}; declare it here to choose");
                self.report.note(key_path, format!("{key_path}: {why}"));
            }
            Some((name.clone(), (*first).clone()))
        };
        offers.into_iter().filter_map(resolve).collect()
    }
}

/// A class's handlers, before they are chained.
#[derive(Clone, Default)]
pub(crate) struct Handlers {
    /// Those that it declares or has from its parent.
    pub(crate) own: BTreeMap<String, Function>,
    /// Its own name and those of the classes that it extends.
    extends: Vec<String>,
    /// Its mixins at any depth, in the order in which their handlers run.
    mixed: IndexSet<String>,
}

/// The function that a class's member is, if it is a handler.
pub(crate) fn as_handler<'a>(name: &str, member: &'a LuaValue) -> Option<&'a Function> {
    member.as_function().filter(|_| name.starts_with("on_") || name == MAY_ACT)
}

impl Handlers {
    pub(crate) fn of(
        name: &str,
        declared: impl Iterator<Item = (String, Function)>,
        bases: &Bases<'_>,
        all: &BTreeMap<String, Self>,
    ) -> Self {
        let mut handlers = bases.parent.map(|parent| all[parent].clone()).unwrap_or_default();
        handlers.own.extend(declared);
        handlers.extends.push(name.to_owned());
        for mixin in &bases.mixins {
            handlers.mixed.extend(all[*mixin].mixed.iter().cloned().chain([(*mixin).to_owned()]));
        }
        // A mixin that another class here extends runs its handlers through that class, and not a second time.
        let through = |mixin: &String| all[mixin].extends.iter().rev().skip(1);
        let extended: IndexSet<_> =
            handlers.mixed.iter().flat_map(through).chain(&handlers.extends).cloned().collect();
        handlers.mixed.retain(|mixin| !extended.contains(mixin));
        handlers
    }

    /// For each name, one function that calls every handler of that name once.
    pub(crate) fn chained(
        &self,
        lua: &Lua,
        all: &BTreeMap<String, Self>,
    ) -> mlua::Result<BTreeMap<String, Function>> {
        let mut lists = BTreeMap::<_, Vec<&Function>>::new();
        for (name, handler) in self.mixed.iter().flat_map(|mixin| &all[mixin].own).chain(&self.own) {
            let list = lists.entry(name).or_default();
            list.extend(Some(handler).filter(|handler| !list.contains(handler)));
        }
        let join = |(name, list): (&String, Vec<&Function>)| {
            let source = if name == MAY_ACT { CHAIN_VETOES } else { CHAIN };
            let chain = |first: Function, second: &&Function| {
                lua.load(source).set_name("=[dee]").call((first, *second))
            };
            Ok((name.clone(), list[1..].iter().try_fold(list[0].clone(), chain)?))
        };
        lists.into_iter().map(join).collect()
    }
}
