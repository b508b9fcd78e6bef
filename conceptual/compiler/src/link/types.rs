//! Links entity types. A type inherits key by key, so it may change one key of a representative and keep the rest.

use std::collections::BTreeMap;
use std::rc::Rc;

use dee_model::catalog::{BodyKind, Dynamic, EntityType, HandledEvents};
use dee_model::value::Value;
use indexmap::{IndexMap, IndexSet};

use crate::content::{Class, Type};
use crate::link::ancestry::{Parent, lineage, parents_first};
use crate::link::classes::Classes;
use crate::link::hotkeys;
use crate::link::visual_fields::{check_fields, check_modes};
use crate::parse::bodies::LayerNames;
use crate::parse::context::ParseContext;
use crate::parse::fields::See;
use crate::parse::verbs::Verb;
use crate::parse::visuals::read_visual;
use crate::parse::{bodies, visuals};
use crate::tree::node::ValueNode;
use crate::tree::report::Report;

const KEYS: &[&str] = &["extends", "conceptual", "dynamic", "visual", "fields", "brain", "always_awake"];

/// A type's keys, with its ancestors' beneath them.
#[derive(Clone, Default)]
struct Merged {
    lineage: Vec<String>,
    /// Whether an ancestor is missing.
    broken: bool,
    conceptual: Option<ValueNode>,
    dynamic: Option<ValueNode>,
    visual: Option<ValueNode>,
    fields: Option<ValueNode>,
    brain: Option<ValueNode>,
    always_awake: Option<ValueNode>,
}

/// The types that could be built. The others have been reported.
pub(crate) fn link(
    declared: &IndexMap<String, ValueNode>,
    classes: &Classes,
    brains: &IndexSet<String>,
    zone_size: f64,
    context: ParseContext<'_>,
) -> IndexMap<String, Rc<Type>> {
    let report = context.report;
    let layers = LayerNames::of(declared.values().filter_map(|node| node.get("dynamic")), report);
    let linker = TypeLinker { classes, brains, layers, zone_size, context, report };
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

fn merge(name: &str, node: &ValueNode, inherited: &Merged, report: &Report) -> Merged {
    node.keys(report, KEYS);
    let key = |key, inherited: &Option<ValueNode>, check: fn(&ValueNode, &Report)| match node.get(key) {
        None => inherited.clone(),
        // A type may do without a representative that its parent has.
        Some(own) if own.is_false() => None,
        Some(own) => {
            check(own, report);
            let named_tables = if key == "dynamic" { bodies::NAMED_TABLES } else { &[] };
            Some(own.over_with_entries(inherited.as_ref(), named_tables))
        }
    };
    Merged {
        lineage: lineage(name, node, &inherited.lineage, report).unwrap_or_default(),
        broken: inherited.broken,
        conceptual: key("conceptual", &inherited.conceptual, |_, _| {}),
        dynamic: key("dynamic", &inherited.dynamic, bodies::check_keys),
        visual: key("visual", &inherited.visual, visuals::check_keys),
        fields: key("fields", &inherited.fields, |_, _| {}),
        brain: key("brain", &inherited.brain, |_, _| {}),
        always_awake: key("always_awake", &inherited.always_awake, |_, _| {}),
    }
}

struct TypeLinker<'a> {
    classes: &'a Classes,
    brains: &'a IndexSet<String>,
    layers: LayerNames,
    context: ParseContext<'a>,
    /// That of the world with the largest zones.
    zone_size: f64,
    report: &'a Report,
}

impl TypeLinker<'_> {
    fn build(&self, name: &str, node: &ValueNode, merged: &Merged) -> Option<Type> {
        let report = self.report;
        // Each is `None` if it is absent, and `Some(None)` if it is wrong.
        let class = merged.conceptual.as_ref().map(|node| self.class(node));
        let dynamic = merged
            .dynamic
            .as_ref()
            .map(|merged| bodies::dynamic(merged, node.get("dynamic"), &self.layers, self.context));
        let visual = merged.visual.as_ref().map(|node| read_visual(self.context, node));
        let brain = merged.brain.as_ref().and_then(|node| self.brain(node, dynamic.as_ref()));

        if let (Some(node), Some(Some(dynamic))) = (&merged.dynamic, &dynamic)
            && let Some(why) = bodies::too_large(dynamic, self.zone_size)
        {
            let key_path = &node.get("shape")?.key_path;
            report.note(key_path, format!("{key_path} {why}"));
        }
        let class = class.map_or(Some(None), |class| class.map(Some))?;
        if let Some(visual) = &merged.visual
            && class.as_ref().is_none_or(|class| class.whole)
        {
            check_fields(visual, class.as_deref(), report);
        }
        class.iter().for_each(|class| hotkeys::check_verbs(class, report));
        if let (Some(table), Some(Some(dynamic))) = (&merged.dynamic, &dynamic) {
            hotkeys::check_modes(node, table, &dynamic.modes, class.as_deref(), report);
        }
        // An inherited state may follow a mode that this type has dropped.
        if let Some(visual) = node.given("visual").filter(|_| !matches!(dynamic, Some(None))) {
            check_modes(visual, merged.dynamic.as_ref(), report);
        }
        let written = field_values(merged.fields.as_ref(), class.as_deref(), report);
        let fields = class.iter().flat_map(|class| class.fields.values());
        Some(Type {
            name: name.to_owned(),
            origin: node.key_path.origin().clone(),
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
                always_awake: merged.always_awake.as_ref().and_then(|it| it.boolean(report)).unwrap_or(false),
                packaged: !node.key_path.origin().is_games_own(),
            },
            class,
        })
    }

    fn brain(&self, node: &ValueNode, dynamic: Option<&Option<Dynamic>>) -> Option<String> {
        let (name, key_path) = (node.text(self.report)?, &node.key_path);
        match dynamic {
            _ if !self.brains.contains(name) => self.report.unknown(key_path, "brain", name, self.brains),
            Some(None | Some(Dynamic { kind: BodyKind::Character { .. }, .. })) => Some(name.to_owned()),
            _ => self
                .report
                .error(key_path, format!("{key_path} needs a body whose dynamic.kind is \"character\"")),
        }
    }

    fn class(&self, node: &ValueNode) -> Option<Rc<Class>> {
        let (name, classes) = (node.text(self.report)?, &self.classes.linked);
        classes
            .get(name)
            .cloned()
            .or_else(|| self.report.unknown(&node.key_path, "class", name, classes.keys()))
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
        mode: handles("on_mode"),
    }
}

/// The `fields` of a type or a placement, checked against its class.
pub(crate) fn field_values(
    node: Option<&ValueNode>,
    class: Option<&Class>,
    report: &Report,
) -> BTreeMap<String, Value> {
    let value = |(name, node): (&str, &ValueNode)| match class.map(|class| (class, class.fields.get(name))) {
        Some((_, Some(field))) => Some((name.to_owned(), field.accept(node, report)?)),
        Some((class, None)) if class.whole => report.error(&node.key_path, class.no_such_field(name)),
        Some(_) => None,
        None => report.error(
            &node.key_path,
            format!("{} cannot be set: the type has no conceptual class", node.key_path),
        ),
    };
    node.map(|node| node.named(report)).unwrap_or_default().into_iter().filter_map(value).collect()
}
