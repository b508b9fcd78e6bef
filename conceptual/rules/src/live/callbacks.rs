//! Timers, requests and dialogues name the method that they will call. This has them follow a method that is renamed,
//! and refuses content that would leave one without its method.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use dee_compiler::{Class, Content, Diagnostic};
use dee_model::ids::{EntityId, TypeId};

use crate::state::{Callback, Layout, Schema, State};

/// What has become of a method.
#[derive(Clone)]
enum Fate {
    Renamed(Rc<str>),
    /// The class says that nothing is to be called in its place.
    Dropped,
    /// It has gone, and the class does not say so.
    Missing,
}

/// Where a callback is kept.
#[derive(Clone, Copy)]
enum Keeper {
    Timer(u64),
    Request(u64),
    Dialogue { avatar: EntityId },
}

/// The methods that a change of content takes from each type.
pub(super) struct Redirection<'a> {
    schema: &'a Schema,
    fates: BTreeMap<TypeId, BTreeMap<&'a str, Fate>>,
    rollback: bool,
}

impl<'a> Redirection<'a> {
    /// A method that was missing before is no obstacle, so a world that has such a timer can start and take a fix.
    pub(super) fn between(previous: Option<&'a Content>, schema: &'a Schema, rollback: bool) -> Self {
        let mut fates = BTreeMap::new();
        for (name, id) in &schema.type_ids {
            let before = previous.and_then(|content| content.types.get(name)?.class.as_deref());
            let after = schema.blueprint(*id).and_then(|blueprint| blueprint.declared.class.as_deref());
            let has =
                |class: Option<&Class>, name| class.is_some_and(|it| it.methods.contains_key::<str>(name));
            let lost = before.into_iter().flat_map(|class| class.methods.keys()).filter(|it| !has(after, it));
            let is_news = |old: &&String| before.is_none_or(|class| !class.renamed.contains_key(*old));
            let declared = after.into_iter().flat_map(|class| class.renamed.keys()).filter(is_news);
            let fate = |method: &'a String| {
                let layout = &schema.numbering.types[id.0 as usize];
                let crossed = || other_names(layout, method).into_iter().find(|name| has(after, name));
                let fate = match after.and_then(|class| class.renamed.get(method)) {
                    Some(Some(new)) => Fate::Renamed(new.as_str().into()),
                    Some(None) => Fate::Dropped,
                    None if rollback => crossed().map_or(Fate::Missing, |name| Fate::Renamed(name.into())),
                    None => Fate::Missing,
                };
                (method.as_str(), fate)
            };
            let of_type = BTreeMap::from_iter(lost.chain(declared).map(fate));
            if !of_type.is_empty() {
                fates.insert(*id, of_type);
            }
        }
        Self { schema, fates, rollback }
    }

    /// Redirects the callbacks of all entities but the `doomed`, and gives what it did and what it could not do.
    /// Unless a type that has entities has lost a method, it looks at none.
    pub(super) fn apply(
        &self,
        state: &mut State,
        doomed: &BTreeSet<EntityId>,
    ) -> (Vec<String>, Vec<Diagnostic>) {
        if self.fates.keys().all(|id| state.entities.of_type(*id).len() == 0) {
            return Default::default();
        }
        let mut found = BTreeMap::<_, Vec<_>>::new();
        for (id, keeper, callback) in callbacks(state).filter(|(id, ..)| !doomed.contains(id)) {
            let Some(entity) = state.entities.get(id) else { continue };
            let fates = self.fates.get(&entity.entity_type);
            if let Some((method, _)) = fates.and_then(|fates| fates.get_key_value(&*callback.method)) {
                found.entry((entity.entity_type, *method)).or_default().push((id, keeper));
            }
        }
        let (mut changes, mut errors) = (Vec::new(), Vec::new());
        for ((entity_type, method), calls) in found {
            let (name, count) = (self.schema.type_name(entity_type), calls.len());
            let new = match &self.fates[&entity_type][method] {
                Fate::Renamed(new) => Some(new),
                Fate::Dropped => None,
                Fate::Missing => {
                    errors.push(self.refusal(state, entity_type, method, &calls));
                    continue;
                }
            };
            let outcome = new.map_or("are dropped".to_owned(), |new| format!("go to {new}"));
            changes.push(format!("{name}: {count} saved calls of {method} {outcome}"));
            for (id, keeper) in calls {
                match keeper {
                    Keeper::Timer(number) => state.timers.redirect(&mut state.undo, number, new.cloned()),
                    Keeper::Request(number) => {
                        state.requests.redirect(&mut state.undo, id, number, new.cloned())
                    }
                    Keeper::Dialogue { avatar } => {
                        state.screens.redirect_dialog(&mut state.undo, avatar, new.cloned())
                    }
                }
            }
        }
        (changes, errors)
    }

    fn refusal(&self, state: &State, id: TypeId, method: &str, calls: &[(EntityId, Keeper)]) -> Diagnostic {
        let blueprint = self.schema.blueprint(id).expect("only the new content's types have fates");
        let (declared, (first, keeper)) = (&blueprint.declared, calls[0]);
        let what = match keeper {
            Keeper::Timer(_) => "a timer",
            Keeper::Request(_) => "a waiting request",
            Keeper::Dialogue { .. } => "an open dialogue",
        };
        let others =
            if calls.len() > 1 { format!(", as do {} more", calls.len() - 1) } else { String::new() };
        let remedy = match keeper {
            _ if !self.rollback => format!(
                "give the class renamed = {{ {method} = \"new_name\" }}, or renamed = {{ {method} = false }} to drop them"
            ),
            Keeper::Timer(_) => format!("cancel them first, with e:cancel(\"{method}\")"),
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
fn callbacks(state: &State) -> impl Iterator<Item = (EntityId, Keeper, &Callback)> {
    let timers = state.timers.iter().map(|(number, it)| (it.entity, Keeper::Timer(number), &it.callback));
    let requests = state.requests.iter();
    let requests = requests
        .filter_map(|((id, number), it)| Some((*id, Keeper::Request(*number), it.callback.as_ref()?)));
    let dialogues =
        state.screens.listeners().map(|(avatar, (id, it))| (*id, Keeper::Dialogue { avatar }, it));
    timers.chain(requests).chain(dialogues)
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
