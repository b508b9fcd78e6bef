//! Timers, requests and dialogues name the method that they will call. This has them follow a method that is renamed,
//! and refuses content that would leave one without its method.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use dee_compiler::{Class, Content, Diagnostic};
use dee_model::ids::{EntityId, TypeId};

use crate::state::{Callback, Layout, Schema, State};

/// What has become of a method.
#[derive(Clone)]
enum MethodChange {
    Renamed(Rc<str>),
    /// The class says that nothing is to be called in its place.
    Dropped,
    /// It has gone, and the class does not say so.
    Missing,
}

/// Where a callback is kept.
#[derive(Clone, Copy)]
enum CallbackSource {
    Timer(u64),
    Request(u64),
    Dialogue { avatar: EntityId },
    ServiceRequest(u64),
}

/// The methods that a change of content takes from each type.
pub(super) struct Redirection<'a> {
    schema: &'a Schema,
    method_changes: BTreeMap<TypeId, BTreeMap<&'a str, MethodChange>>,
    rollback: bool,
}

impl<'a> Redirection<'a> {
    /// A method that was missing before is no obstacle, so a world that has such a timer can start and take a fix.
    pub(super) fn between(previous: Option<&'a Content>, schema: &'a Schema, rollback: bool) -> Self {
        let mut method_changes = BTreeMap::new();
        for (name, id) in &schema.type_ids {
            let before = previous.and_then(|content| content.types.get(name)?.class.as_deref());
            let after = schema.blueprint(*id).and_then(|blueprint| blueprint.declared.class.as_deref());
            let has =
                |class: Option<&Class>, name| class.is_some_and(|it| it.methods.contains_key::<str>(name));
            let lost = before.into_iter().flat_map(|class| class.methods.keys()).filter(|it| !has(after, it));
            let is_news = |old: &&String| before.is_none_or(|class| !class.renamed.contains_key(*old));
            let declared = after.into_iter().flat_map(|class| class.renamed.keys()).filter(is_news);
            let change = |method: &'a String| {
                let layout = &schema.numbering.types[id.0 as usize];
                let crossed = || other_names(layout, method).into_iter().find(|name| has(after, name));
                let change = match after.and_then(|class| class.renamed.get(method)) {
                    Some(Some(new)) => MethodChange::Renamed(new.as_str().into()),
                    Some(None) => MethodChange::Dropped,
                    None if rollback => {
                        crossed().map_or(MethodChange::Missing, |name| MethodChange::Renamed(name.into()))
                    }
                    None => MethodChange::Missing,
                };
                (method.as_str(), change)
            };
            let of_type = BTreeMap::from_iter(lost.chain(declared).map(change));
            if !of_type.is_empty() {
                method_changes.insert(*id, of_type);
            }
        }
        Self { schema, method_changes, rollback }
    }

    /// Redirects the callbacks of all entities but the `removed_entities`, and gives what it did and what it could not do.
    /// Unless a type that has entities has lost a method, it looks at none.
    pub(super) fn apply(
        &self,
        state: &mut State,
        removed_entities: &BTreeSet<EntityId>,
    ) -> (Vec<String>, Vec<Diagnostic>) {
        if self.method_changes.keys().all(|id| state.entities.of_type(*id).len() == 0) {
            return Default::default();
        }
        let mut found = BTreeMap::<_, Vec<_>>::new();
        for (id, keeper, callback) in callbacks(state).filter(|(id, ..)| !removed_entities.contains(id)) {
            let Some(entity) = state.entities.get(id) else { continue };
            let method_changes = self.method_changes.get(&entity.entity_type);
            if let Some((method, _)) =
                method_changes.and_then(|method_changes| method_changes.get_key_value(&*callback.method))
            {
                found.entry((entity.entity_type, *method)).or_default().push((id, keeper));
            }
        }
        let (mut changes, mut errors) = (Vec::new(), Vec::new());
        for ((entity_type, method), calls) in found {
            let (name, count) = (self.schema.type_name(entity_type), calls.len());
            let new = match &self.method_changes[&entity_type][method] {
                MethodChange::Renamed(new) => Some(new),
                MethodChange::Dropped => None,
                MethodChange::Missing => {
                    errors.push(self.refusal(state, entity_type, method, &calls));
                    continue;
                }
            };
            let outcome = new.map_or("are dropped".to_owned(), |new| format!("go to {new}"));
            changes.push(format!("{name}: {count} saved calls of {method} {outcome}"));
            for (id, keeper) in calls {
                match keeper {
                    CallbackSource::Timer(number) => {
                        state.timers.redirect(&mut state.undo, number, new.cloned())
                    }
                    CallbackSource::Request(number) => {
                        state.requests.redirect(&mut state.undo, id, number, new.cloned())
                    }
                    CallbackSource::ServiceRequest(number) => {
                        state.services.redirect(&mut state.undo, number, new.cloned())
                    }
                    CallbackSource::Dialogue { avatar } => {
                        state.screens.redirect_dialog(&mut state.undo, avatar, new.cloned())
                    }
                }
            }
        }
        (changes, errors)
    }

    fn refusal(
        &self,
        state: &State,
        id: TypeId,
        method: &str,
        calls: &[(EntityId, CallbackSource)],
    ) -> Diagnostic {
        let blueprint = self.schema.blueprint(id).expect("only the new content's types have fates");
        let (declared, (first, keeper)) = (&blueprint.declared, calls[0]);
        let what = match keeper {
            CallbackSource::Timer(_) => "a timer",
            CallbackSource::Request(_) | CallbackSource::ServiceRequest(_) => "a waiting request",
            CallbackSource::Dialogue { .. } => "an open dialogue",
        };
        let others =
            if calls.len() > 1 { format!(", as do {} more", calls.len() - 1) } else { String::new() };
        let remedy = match keeper {
            _ if !self.rollback => format!(
                "give the class renamed = {{ {method} = \"new_name\" }}, or renamed = {{ {method} = false }} to drop them"
            ),
            CallbackSource::Timer(_) => format!("cancel them first, with e:cancel(\"{method}\")"),
            _ => "wait until they have been answered".to_owned(),
        };
        declared.class.as_ref().map_or(&declared.origin, |class| &class.origin).diagnostic(format!(
            "{} has no method \"{method}\", but {what} of {} names it{others}; {remedy}",
            blueprint.title(),
            state.entities.describe(first)
        ))
    }
}

/// Every saved callback, with the entity whose method it names.
fn callbacks(state: &State) -> impl Iterator<Item = (EntityId, CallbackSource, &Callback)> {
    let timers =
        state.timers.iter().map(|(number, it)| (it.entity, CallbackSource::Timer(number), &it.callback));
    let requests = state.requests.iter();
    let requests = requests.filter_map(|((id, number), it)| {
        Some((*id, CallbackSource::Request(*number), it.callback.as_ref()?))
    });
    let dialogues =
        state.screens.listeners().map(|(avatar, (id, it))| (*id, CallbackSource::Dialogue { avatar }, it));
    let services = state.services.iter().filter_map(|(number, pending)| {
        pending
            .listener
            .as_ref()
            .map(|(id, callback)| (*id, CallbackSource::ServiceRequest(number), callback))
    });
    timers.chain(requests).chain(dialogues).chain(services)
}

/// The names that a method has had, earlier or later, the nearest first.
fn other_names<'a>(layout: &'a Layout, method: &'a str) -> Vec<&'a str> {
    let (mut names, mut next) = (vec![method], 0);
    while let Some(&name) = names.get(next) {
        for (a, b) in layout.renamed_methods.iter().flat_map(|(from, to)| [(from, to), (to, from)]) {
            if a == name && !names.contains(&b.as_str()) {
                names.push(b);
            }
        }
        next += 1;
    }
    names
}
