//! Links entity types. A type inherits key by key, so it may change one key of a representative and keep the rest.

use std::collections::BTreeMap;
use std::rc::Rc;

use dee_model::catalog::{BodyKind, Dynamic, EntityType, HandledEvents};
use dee_model::value::Value;
use indexmap::{IndexMap, IndexSet};

use super::ancestry::{Parent, lineage, parents_first};
use super::bodies::{self, LayerNames};
use super::classes::Classes;
use super::fields::See;
use super::looks::{self, Reader};
use super::model::{Class, SourceLocation, Type};
use super::node::Node;
use super::report::Report;
use super::verbs::Verb;

const KEYS: &[&str] = &["extends", "conceptual", "dynamic", "visual", "fields", "brain"];

/// A type's keys, with its ancestors' beneath them.
#[derive(Clone, Default)]
struct Merged {
    lineage: Vec<String>,
    /// Whether an ancestor is missing.
    broken: bool,
    conceptual: Option<Node>,
    dynamic: Option<Node>,
    visual: Option<Node>,
    fields: Option<Node>,
    brain: Option<Node>,
}

/// The types that could be built. The others have been reported.
pub(super) fn link(
    declared: &IndexMap<String, Node>,
    classes: &Classes,
    brains: &IndexSet<String>,
    zone_size: f64,
    reader: Reader<'_>,
) -> IndexMap<String, Rc<Type>> {
    let report = reader.report;
    let layers = LayerNames::of(declared.values().filter_map(|node| node.get("dynamic")), report);
    let linker = Linker { classes, brains, layers, zone_size, reader, report };
    let (mut all_merged, mut types) = (BTreeMap::<&str, Merged>::new(), IndexMap::new());
    for (name, parent) in parents_first(&declared.iter().collect(), "entity type", report) {
        let inherited = match parent {
            Parent::Nothing => &Merged::default(),
            Parent::Named(parent) => &all_merged[parent.as_str()],
            Parent::Broken => &Merged { broken: true, ..Merged::default() },
        };
        let merged = merge(name, &declared[name], inherited, report);
        if !merged.broken {
            types.extend(
                linker.build(name, &declared[name], &merged).map(|built| (name.to_owned(), Rc::new(built))),
            );
        }
        all_merged.insert(name, merged);
    }
    types
}

fn merge(name: &str, node: &Node, inherited: &Merged, report: &Report) -> Merged {
    node.keys(report, KEYS);
    let key = |key, inherited: &Option<Node>, check: fn(&Node, &Report)| match node.get(key) {
        None => inherited.clone(),
        // A type may do without a representative that its parent has.
        Some(own) if own.is_false() => None,
        Some(own) => {
            check(own, report);
            Some(own.over(inherited.as_ref()))
        }
    };
    Merged {
        lineage: lineage(name, node, &inherited.lineage, report).unwrap_or_default(),
        broken: inherited.broken,
        conceptual: key("conceptual", &inherited.conceptual, |_, _| {}),
        dynamic: key("dynamic", &inherited.dynamic, bodies::check_keys),
        visual: key("visual", &inherited.visual, looks::check_keys),
        fields: key("fields", &inherited.fields, |_, _| {}),
        brain: key("brain", &inherited.brain, |_, _| {}),
    }
}

struct Linker<'a> {
    classes: &'a Classes,
    brains: &'a IndexSet<String>,
    layers: LayerNames,
    reader: Reader<'a>,
    /// That of the world with the largest zones.
    zone_size: f64,
    report: &'a Report,
}

impl Linker<'_> {
    fn build(&self, name: &str, node: &Node, merged: &Merged) -> Option<Type> {
        let report = self.report;
        // Each is `None` if it is absent, and `Some(None)` if it is wrong.
        let class = merged.conceptual.as_ref().map(|node| self.class(node));
        let dynamic = merged
            .dynamic
            .as_ref()
            .map(|merged| bodies::dynamic(merged, node.get("dynamic"), &self.layers, self.reader));
        let visual = merged.visual.as_ref().map(|node| self.reader.visual(node));
        let brain = merged.brain.as_ref().and_then(|node| self.brain(node, dynamic.as_ref()));

        if let (Some(node), Some(Some(dynamic))) = (&merged.dynamic, &dynamic)
            && let Some(why) = bodies::too_large(dynamic, self.zone_size)
        {
            let spot = &node.get("shape")?.spot;
            report.note(spot, format!("{spot} {why}"));
        }
        let class = class.map_or(Some(None), |class| class.map(Some))?;
        if let Some(visual) = &merged.visual
            && class.as_ref().is_none_or(|class| class.whole)
        {
            looks::check_fields(visual, class.as_deref(), report);
        }
        class.iter().for_each(|class| check_hotkeys(class, report));
        let written = field_values(merged.fields.as_ref(), class.as_deref(), report);
        let fields = class.iter().flat_map(|class| class.fields.values());
        Some(Type {
            name: name.to_owned(),
            origin: node.spot.origin().clone(),
            lineage: merged.lineage.clone(),
            defaults: fields
                .clone()
                .map(|field| written.get(&field.name).unwrap_or(&field.default).clone())
                .collect(),
            entity_type: EntityType {
                name: name.to_owned(),
                dynamic: dynamic.map_or(Some(None), |dynamic| dynamic.map(Some))?,
                visual: visual.map_or(Some(None), |visual| visual.map(Some))?,
                interest: class.as_deref().map(interest).unwrap_or_default(),
                has_visible_fields: fields.clone().any(|field| field.see != See::Nobody),
                verbs: class.iter().flat_map(|class| class.verbs.values()).map(Verb::interface).collect(),
                lineage: (merged.lineage.iter().skip(1))
                    .chain(class.iter().flat_map(|class| &class.lineage))
                    .cloned()
                    .collect(),
                brain,
                packaged: !is_games_own(node.spot.origin()),
            },
            class,
        })
    }

    fn brain(&self, node: &Node, dynamic: Option<&Option<Dynamic>>) -> Option<String> {
        let (name, spot) = (node.text(self.report)?, &node.spot);
        match dynamic {
            _ if !self.brains.contains(name) => self.report.unknown(spot, "brain", name, self.brains),
            Some(None | Some(Dynamic { kind: BodyKind::Character { .. }, .. })) => Some(name.to_owned()),
            _ => self.report.error(spot, format!("{spot} needs a body whose dynamic.kind is \"character\"")),
        }
    }

    fn class(&self, node: &Node) -> Option<Rc<Class>> {
        let (name, classes) = (node.text(self.report)?, &self.classes.linked);
        classes.get(name).cloned().or_else(|| self.report.unknown(&node.spot, "class", name, classes.keys()))
    }
}

fn is_games_own(origin: &SourceLocation) -> bool {
    ["rules/", "worlds/"].iter().any(|own| origin.file.starts_with(own))
}

/// A client can give a key to only one verb of an entity, so the other would silently have none.
fn check_hotkeys(class: &Class, report: &Report) {
    let mut taken = BTreeMap::new();
    for verb in class.verbs.values() {
        let Some((key, first)) = verb.key.as_ref().and_then(|key| Some((key, taken.insert(key, verb)?)))
        else {
            continue;
        };
        // A package changes with the engine, which must not stop a stored world from starting.
        let own = Vec::from_iter(
            [&verb.origin, &first.origin, &class.origin].into_iter().filter(|it| is_games_own(it)),
        );
        let message = format!(
            "the verbs {:?} and {:?} of {} are both on the key {key:?}; give one of them another",
            first.name, verb.name, class.name
        );
        let files = Vec::from_iter(own.iter().map(|origin| origin.file.as_str()));
        report.add_soft(own.first().unwrap_or(&&class.origin).diagnostic(message), &files);
    }
}

fn interest(class: &Class) -> HandledEvents {
    let handles = |event| class.methods.contains_key(event);
    HandledEvents {
        sensor: handles("on_enter") || handles("on_leave"),
        contact: handles("on_contact"),
        hit: handles("on_hit"),
        arrive: handles("on_arrive"),
        out_of_bounds: handles("on_out_of_bounds"),
        fire: handles("on_fire"),
    }
}

/// The `fields` of a type or a placement, checked against its class.
pub(super) fn field_values(
    node: Option<&Node>,
    class: Option<&Class>,
    report: &Report,
) -> BTreeMap<String, Value> {
    let value = |(name, node): (&str, &Node)| match class.map(|class| (class, class.fields.get(name))) {
        Some((_, Some(field))) => Some((name.to_owned(), field.accept(node, report)?)),
        Some((class, None)) if class.whole => report.error(&node.spot, class.no_such_field(name)),
        Some(_) => None,
        None => {
            report.error(&node.spot, format!("{} cannot be set: the type has no conceptual class", node.spot))
        }
    };
    node.map(|node| node.named(report)).unwrap_or_default().into_iter().filter_map(value).collect()
}
