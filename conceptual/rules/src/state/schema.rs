//! Content as entities see it: types by number, and the numbers that a store has given to names.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Display;
use std::rc::Rc;
use std::sync::Arc;

use dee_compiler::{Assets, Content, Field, Placement, Type};
use dee_model::catalog::Catalog;
use dee_model::ids::{ContentVersion, TypeId, WorldId};
use dee_model::interface::ValueKind;
use dee_model::service::Service;
use dee_model::time::Time;
use dee_model::value::{Drift, Value};
use dee_script::{describe, did_you_mean, module_names};
use serde::{Deserialize, Serialize};

use super::error::RuleError;

/// Every type and world that a store has known. A name's place is its number.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Numbering {
    pub(crate) types: Vec<Layout>,
    pub(crate) worlds: Vec<String>,
}

/// What the entities of a type conform to, which is all that a migration must know of older content.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Layout {
    pub(crate) name: String,
    pub(crate) fields: BTreeMap<String, FieldLayout>,
    /// The version and the fields of its class and of that class's ancestors.
    pub(crate) classes: BTreeMap<String, (u32, BTreeSet<String>)>,
    /// Fields that a rollback has hidden. Entities keep their values in case they are declared again.
    pub(crate) dormant: BTreeSet<String>,
    /// The name that each renamed field had before, so that a rollback can give it back.
    pub(crate) former_names: BTreeMap<String, String>,
    pub(crate) has_body: bool,
    /// Each pair of names that one method has had, so that a rollback can go from either to the other.
    #[serde(default)]
    pub(crate) renamed_methods: BTreeSet<(String, String)>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct FieldLayout {
    pub(crate) default: Value,
    pub(crate) saved: bool,
    /// Its type and bounds, in a form that is only ever compared.
    pub(crate) rule: String,
}

/// One field of one type.
pub(crate) struct Slot {
    pub(crate) name: Rc<str>,
    pub(crate) field: Field,
    /// What an entity that has not written it reads, after the type's own defaults and any tuning.
    pub(crate) default: Value,
}

impl Slot {
    pub(super) fn why_cannot_drift(&self) -> Option<&'static str> {
        match self.field.kind {
            ValueKind::Number | ValueKind::Integer if self.field.one_of.is_some() => Some("it has one_of"),
            ValueKind::Number | ValueKind::Integer => self.field.index.then_some("it has an index"),
            _ => Some("it is not a number"),
        }
    }

    /// A checked value that drifts from now at a rate, or the value itself if this field cannot. A drift is a value at
    /// one instant and a rate, so it costs nothing until it is read.
    pub(crate) fn drifting(&self, value: Value, rate: f64, earlier: Option<&Drift>, now: Time) -> Value {
        let Some(number) = value.number().filter(|_| rate != 0.0 && self.why_cannot_drift().is_none()) else {
            return value;
        };
        let (min, max) = (self.field.min.unwrap_or(f64::MIN), self.field.max.unwrap_or(f64::MAX));
        let whole = self.field.kind == ValueKind::Integer;
        let (min, max) = if whole { (min.ceil(), max.floor()) } else { (min, max) };
        // An integer keeps its progress toward the next, or frequent writes would hold it still.
        let earlier = earlier.filter(|earlier| whole && earlier.whole && earlier.rate * rate > 0.0);
        let progress = earlier.and_then(|it| Some(it.exact(now) - it.at(now).number()?)).unwrap_or(0.0);
        let value = (number + progress).min(max).max(min);
        Value::Drift(Box::new(Drift { value, since: now, rate, min, max, whole }))
    }
}

/// One entity type.
pub(crate) struct Blueprint {
    pub(crate) declared: Rc<Type>,
    /// Its fields, in order of declaration.
    pub(crate) slots: Vec<Slot>,
}

impl Blueprint {
    fn new(declared: &Rc<Type>) -> Self {
        let fields = declared.class.iter().flat_map(|class| class.fields.values());
        let slot = |(field, default): (&Field, &Value)| Slot {
            name: field.name.as_str().into(),
            field: field.clone(),
            default: default.clone(),
        };
        Self { declared: declared.clone(), slots: fields.zip(&declared.defaults).map(slot).collect() }
    }

    /// What errors and profiles call it: its class or, without one, its type.
    pub(crate) fn title(&self) -> &str {
        self.declared.class.as_ref().map_or(&self.declared.name, |class| &class.name)
    }

    /// A field as messages name it, such as `Door.open`.
    pub(crate) fn field_title(&self, slot: &Slot) -> String {
        format!("{}.{}", self.title(), slot.name)
    }

    pub(crate) fn slot_index(&self, name: &str) -> Option<usize> {
        self.declared.class.as_ref()?.fields.get_index_of(name)
    }

    pub(crate) fn slot(&self, name: &str) -> Option<&Slot> {
        self.slot_index(name).map(|index| &self.slots[index])
    }

    pub(crate) fn no_such_field(&self, name: &str) -> String {
        let methods = self.declared.class.iter().flat_map(|class| class.methods.keys()).map(String::as_str);
        let names = self.slots.iter().map(|slot| &*slot.name).chain(methods);
        let names = names.chain(dee_compiler::ENGINE_NAMES.iter().copied());
        format!("{} has no field \"{name}\"{}", self.title(), did_you_mean(name, names))
    }

    /// A value as one of its fields would hold it, or why it cannot.
    pub(crate) fn check(&self, slot: &Slot, value: Value) -> Result<Value, RuleError> {
        let refuse = |reason: &dyn Display| RuleError(format!("{} {reason}", self.field_title(slot)));
        if value == Value::Nil && slot.field.default != Value::Nil {
            let default = describe(&slot.field.default);
            return Err(refuse(&format_args!("has a default ({default}), so it cannot be nil")));
        }
        slot.field.check(value).map_err(|reason| refuse(&reason))
    }

    pub(crate) fn check_method(&self, name: &str) -> Result<(), RuleError> {
        let class = self.declared.class.as_ref();
        if class.is_some_and(|class| class.methods.contains_key(name)) {
            return Ok(());
        }
        let methods = class.iter().flat_map(|class| class.methods.keys()).map(String::as_str);
        Err(RuleError(format!("{} has no method \"{name}\"{}", self.title(), did_you_mean(name, methods))))
    }
}

/// One content version, numbered.
#[derive(Default)]
pub(crate) struct Schema {
    pub(crate) numbering: Numbering,
    /// By number; none for a type that the content no longer has.
    pub(crate) types: Vec<Option<Blueprint>>,
    pub(crate) type_ids: BTreeMap<String, TypeId>,
    /// The types that each name of a type or a class covers.
    families: BTreeMap<String, Vec<TypeId>>,
    pub(crate) avatar: Option<TypeId>,
    pub(crate) catalog: Arc<Catalog>,
    pub(crate) assets: Assets,
    /// What stands in each instance of each template.
    pub(crate) templates: BTreeMap<WorldId, Rc<[Placement]>>,
    pub(crate) screens: BTreeSet<String>,
    pub(crate) services: BTreeMap<String, Service>,
    /// The path of each brain file, by the names that `require` has for it.
    pub(crate) brain_modules: BTreeMap<String, String>,
}

impl Schema {
    /// What a store knows before any content is loaded.
    pub(crate) fn stored(numbering: Numbering) -> Self {
        Self { numbering, ..Self::default() }
    }

    /// Numbers new content, keeping the numbers that names already have.
    pub(crate) fn new(content: &Content, mut numbering: Numbering, version: ContentVersion) -> Self {
        let known = numbering.types.iter().zip(0..).map(|(layout, id)| (layout.name.clone(), TypeId(id)));
        let mut type_ids: BTreeMap<_, _> =
            known.filter(|(name, _)| content.types.contains_key(name)).collect();
        let mut families: BTreeMap<_, Vec<_>> =
            content.classes.keys().map(|class| (class.clone(), Vec::new())).collect();
        for (name, declared) in &content.types {
            let id = *type_ids.entry(name.clone()).or_insert_with(|| {
                numbering.types.push(Layout { name: name.clone(), ..Layout::default() });
                TypeId(numbering.types.len() as u32 - 1)
            });
            let classes = declared.class.iter().flat_map(|class| &class.lineage);
            for family in declared.lineage.iter().chain(classes).collect::<BTreeSet<_>>() {
                families.entry(family.clone()).or_default().push(id);
            }
        }
        for name in content.worlds.keys() {
            if !numbering.worlds.contains(name) {
                numbering.worlds.push(name.clone());
            }
        }
        let world_id = |name: &str| {
            WorldId(numbering.worlds.iter().position(|known| known == name).expect("numbered above") as u64)
        };
        let catalog = Arc::new(content.catalog(version, |name: &str| type_ids[name], world_id));
        let types = numbering.types.iter().map(|layout| content.types.get(&layout.name).map(Blueprint::new));
        let avatar = content.avatar.as_ref().map(|name| type_ids[name]);
        let templates = catalog
            .worlds
            .values()
            .filter(|world| world.template)
            .map(|world| (world.id, content.placements.of(&world.name)));
        let (templates, assets) = (templates.collect(), content.assets.clone());
        let (screens, services) = (content.screens.keys().cloned().collect(), content.services.clone());
        let brain_modules = content
            .brains
            .files
            .iter()
            .flat_map(|(path, _)| module_names(path).into_iter().map(move |name| (name, path.clone())));
        Self {
            types: types.collect(),
            numbering,
            type_ids,
            families,
            avatar,
            catalog,
            assets,
            templates,
            screens,
            services,
            brain_modules: brain_modules.collect(),
        }
    }

    pub(crate) fn blueprint(&self, id: TypeId) -> Option<&Blueprint> {
        self.types.get(id.0 as usize)?.as_ref()
    }

    pub(super) fn slot(&self, id: TypeId, slot: usize) -> &Slot {
        &self.blueprint(id).expect("a slot is of a type that the content has").slots[slot]
    }

    pub(crate) fn type_name(&self, id: TypeId) -> &str {
        &self.numbering.types[id.0 as usize].name
    }

    pub(crate) fn type_named(&self, name: &str) -> Result<TypeId, RuleError> {
        self.type_ids.get(name).copied().ok_or_else(|| {
            let hint = did_you_mean(name, self.type_ids.keys().map(String::as_str));
            RuleError(format!("there is no entity type \"{name}\"{hint}"))
        })
    }

    /// The types that are, or extend, a type or a class.
    pub(crate) fn family(&self, name: &str) -> Result<&[TypeId], RuleError> {
        self.families.get(name).map(Vec::as_slice).ok_or_else(|| {
            let hint = did_you_mean(name, self.families.keys().map(String::as_str));
            RuleError(format!("there is no entity type or class \"{name}\"{hint}"))
        })
    }

    pub(crate) fn check_screen(&self, name: &str) -> Result<(), RuleError> {
        if self.screens.contains(name) {
            return Ok(());
        }
        let hint = did_you_mean(name, self.screens.iter().map(String::as_str));
        Err(RuleError(format!("there is no screen \"{name}\"{hint}")))
    }

    pub(crate) fn has_numbered(&self, world: WorldId) -> bool {
        (world.declared().0 as usize) < self.numbering.worlds.len()
    }

    /// The world of this name, which may be an instance that has been destroyed.
    pub(crate) fn world_id(&self, name: &str) -> Result<WorldId, RuleError> {
        let catalog = &self.catalog;
        match catalog.world_named(name).map(|id| (id, catalog.worlds[&id.declared()].template)) {
            Some((id, template)) if template == id.serial().is_some() => Ok(id),
            Some((_, true)) => Err(RuleError(format!(
                "the world \"{name}\" is a template, so it exists only as instances; dee.instance(\"{name}\") makes one"
            ))),
            _ => {
                let hint = did_you_mean(name, catalog.worlds.values().map(|world| &*world.name));
                Err(RuleError(format!("there is no world \"{name}\"{hint}")))
            }
        }
    }

    pub(crate) fn world_name(&self, id: WorldId) -> String {
        let declared = &self.numbering.worlds[id.declared().0 as usize];
        id.serial().map_or_else(|| declared.clone(), |serial| format!("{declared}#{serial}"))
    }
}
