//! Follows `extends`, for classes and entity types alike.

use indexmap::{IndexMap, IndexSet};

use crate::tree::node::ValueNode;
use crate::tree::report::Report;

/// The most ancestors that a class or an entity type may have.
pub(crate) const MAX_ANCESTORS: usize = 64;

/// The names of declarations, each after the one that it extends. Those whose ancestry is broken come without a
/// parent, so that the rest of them is still checked.
pub(crate) fn parents_first<'a>(
    nodes: &IndexMap<&'a String, &'a ValueNode>,
    what: &str,
    report: &Report,
) -> IndexMap<&'a str, Parent<'a>> {
    let mut ordered: IndexMap<&str, Parent<'_>> = IndexMap::new();
    for start in nodes.keys() {
        let mut chain = IndexSet::new();
        let (mut name, mut parent) = (*start, Parent::Named(start));
        while !ordered.contains_key(name.as_str()) {
            chain.insert(name.as_str());
            parent = parent_of(nodes[&name], nodes, &chain, what, report);
            let Parent::Named(next) = parent else { break };
            name = next;
        }
        for name in chain.into_iter().rev() {
            ordered.insert(name, parent);
            parent = Parent::Named(
                nodes.get_key_value(&name.to_owned()).expect("the chain holds declared names").0,
            );
        }
    }
    ordered
}

/// What a declaration extends.
#[derive(Clone, Copy)]
pub(crate) enum Parent<'a> {
    Nothing,
    Named(&'a String),
    /// Something that is not there, which has been reported.
    Broken,
}

fn parent_of<'a>(
    node: &ValueNode,
    nodes: &IndexMap<&'a String, &ValueNode>,
    chain: &IndexSet<&str>,
    what: &str,
    report: &Report,
) -> Parent<'a> {
    let Some(extends) = node.get("extends") else { return Parent::Nothing };
    let parent = extends.text(report).and_then(|name| match nodes.get_key_value(&name.to_owned()) {
        None => report.unknown(&extends.key_path, what, name, nodes.keys().copied()),
        Some(_) if chain.contains(name) => {
            let cycle: Vec<_> =
                chain.iter().copied().skip_while(|link| *link != name).chain([name]).collect();
            report
                .error(&extends.key_path, format!("inheritance runs in a cycle: {}", cycle.join(" extends ")))
        }
        Some((parent, _)) => Some(*parent),
    });
    parent.map_or(Parent::Broken, Parent::Named)
}

/// A name followed by its parent's lineage, unless that is too long.
pub(crate) fn lineage(
    name: &str,
    node: &ValueNode,
    inherited: &[String],
    report: &Report,
) -> Option<Vec<String>> {
    if inherited.len() > MAX_ANCESTORS {
        return report.error(&node.key_path, format!("{name} has more than {MAX_ANCESTORS} ancestors"));
    }
    Some([&[name.to_owned()], inherited].concat())
}
