//! Placements: each is made once and then belongs to play, so only an edit to its line changes it again.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use dee_cluster_protocol::record::{Action, Join, Place};
use dee_model::ids::{EntityId, WorldId};

use super::adopt::Adoption;
use crate::Conceptual;
use crate::runtime::{self, Birth};
use crate::state::{Pending, Reseat, Schema, State, Step};
use dee_compiler::{Content, Diagnostic, Placement};
use dee_store::{Kind, RowKey};

/// The placements that have been made, by world and name, each with its entity, which may have been destroyed.
#[derive(Default)]
pub(crate) struct Placed(BTreeMap<String, BTreeMap<String, (EntityId, Placement)>>);

impl Placed {
    pub(crate) fn insert(&mut self, id: EntityId, placement: Placement) {
        self.0.entry(placement.world.clone()).or_default().insert(placement.name.clone(), (id, placement));
    }

    fn get(&self, placement: &Placement) -> Option<&(EntityId, Placement)> {
        self.0.get(&placement.world)?.get(&placement.name)
    }

    pub(super) fn entity(&self, placement: &Placement) -> Option<EntityId> {
        self.get(placement).map(|(id, _)| *id)
    }
}

/// The placements of new content, with a template's given once for each of its instances.
pub(super) struct Lines<'a> {
    lines: Vec<Cow<'a, Placement>>,
    /// The instances whose templates have not changed, which are left out.
    unchanged: BTreeSet<String>,
}

impl<'a> Lines<'a> {
    pub(super) fn new(content: &'a Content, old: &Schema, state: &State) -> Self {
        let new = &state.schema;
        let standing = content.placements.iter().filter(|it| !content.worlds[&it.world].template);
        let mut all = Self { lines: standing.map(Cow::Borrowed).collect(), unchanged: BTreeSet::new() };
        // An entity that gains a body needs its line, to know where.
        let embodied =
            old.numbering.types.iter().zip(&new.numbering.types).any(|(a, b)| a.has_body != b.has_body);
        let same =
            new.templates.iter().filter(|(id, lines)| !embodied && old.templates.get(id) == Some(lines));
        let same = BTreeSet::from_iter(same.map(|(id, _)| *id));
        for world in state.instances() {
            if same.contains(&world.declared()) {
                all.unchanged.insert(new.world_name(world));
            } else {
                all.lines.extend(lines_of(new, world).map(Cow::Owned));
            }
        }
        all
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = &Placement> {
        self.lines.iter().map(|line| &**line)
    }
}

fn lines_of(schema: &Schema, instance: WorldId) -> impl Iterator<Item = Placement> {
    let (lines, world) = (schema.templates.get(&instance.declared()), schema.world_name(instance));
    lines.into_iter().flatten().map(move |line| Placement { world: world.clone(), ..line.clone() })
}

/// Makes a template's placements in a new instance, without calling their `on_spawn`.
pub(crate) fn furnish(state: &mut State, instance: WorldId) -> Result<Vec<EntityId>, String> {
    let (lines, mut made) = (Vec::from_iter(lines_of(&state.schema, instance)), Placed::default());
    let ids = lines.iter().map(|line| place(state, line)).collect::<Result<Vec<_>, _>>()?;
    if lines.iter().any(|line| !line.joints.is_empty()) {
        ids.iter().zip(&lines).for_each(|(id, line)| made.insert(*id, line.clone()));
        lines.iter().try_for_each(|line| rejoin(state, line, &Placed::default(), &made))?;
    }
    state.steps.extend(ids.iter().zip(lines).map(|(id, line)| Step::Placed(*id, Box::new(line))));
    Ok(ids)
}

/// What to store of a placement: its new line, or that this old line has gone.
pub(crate) enum Outcome {
    Stands(Placement),
    Gone(Placement),
}

/// How the lines of new content differ from those that have been made.
pub(super) struct Plan<'a> {
    placed: &'a Placed,
    removed: Vec<&'a (EntityId, Placement)>,
    /// The entities of removed lines that play has picked up, which live on without their names.
    released: BTreeSet<EntityId>,
    added: Vec<&'a Placement>,
    edited: Vec<(EntityId, &'a Placement, &'a Placement)>,
}

impl Plan<'_> {
    /// The entities whose lines give other fields than they did.
    pub(super) fn with_new_fields(&self) -> BTreeSet<EntityId> {
        self.edited.iter().filter(|(_, old, new)| old.fields != new.fields).map(|(id, ..)| *id).collect()
    }
}

pub(super) fn place_of(placement: &Placement, world: WorldId) -> Place {
    Place { yaw: Some(placement.yaw_radians), ..runtime::exactly(world, placement.at.unwrap_or_default()) }
}

fn is_edited(old: &Placement, new: &Placement) -> bool {
    (&old.entity_type, old.at, old.yaw_radians, &old.fields, &old.joints)
        != (&new.entity_type, new.at, new.yaw_radians, &new.fields, &new.joints)
}

impl<'a> Adoption<'a> {
    pub(super) fn plan_placements(&mut self, placed: &'a Placed) -> Plan<'a> {
        let mut plan = Plan {
            placed,
            removed: Vec::new(),
            released: BTreeSet::new(),
            added: Vec::new(),
            edited: Vec::new(),
        };
        let mut kept = BTreeSet::new();
        for new in self.lines.iter() {
            match placed.get(new) {
                // An entity cannot change its type, so it is replaced, unless play has destroyed it.
                Some((id, old))
                    if old.entity_type == new.entity_type || self.state.borrow().get(*id).is_none() =>
                {
                    kept.insert(*id);
                    plan.edited.extend(is_edited(old, new).then_some((*id, old, new)));
                }
                _ => plan.added.push(new),
            }
        }
        let worlds = placed.0.iter().filter(|(world, _)| !self.lines.unchanged.contains(*world));
        plan.removed =
            worlds.flat_map(|(_, lines)| lines.values()).filter(|(id, _)| !kept.contains(id)).collect();
        let removed = plan.removed.iter().map(|(id, _)| *id);
        (plan.released, self.doomed) = removed.partition(|id| is_picked_up(&self.state.borrow(), *id));
        self.note("removed", plan.removed.iter().map(|(_, old)| old));
        let released = plan.removed.iter().filter(|(id, _)| plan.released.contains(id));
        self.note("left with whoever holds them", Vec::from_iter(released.map(|(_, old)| old)).into_iter());
        self.note("added", plan.added.iter().copied());
        self.note("edited", plan.edited.iter().map(|(.., new)| *new));
        plan
    }

    fn note<'p>(&mut self, what: &str, placements: impl ExactSizeIterator<Item = &'p Placement>) {
        const NAMED: usize = 5;
        let count = placements.len();
        let names: Vec<_> = placements.take(NAMED).map(|placement| placement.name.as_str()).collect();
        if count > 0 {
            let more = if count > NAMED { format!(" and {} more", count - NAMED) } else { String::new() };
            self.changes.push(format!("placements {what}: {}{more}", names.join(", ")));
        }
    }

    pub(super) fn carry_out(&mut self, plan: Plan) -> Vec<(EntityId, Outcome)> {
        let (mut outcomes, mut spared) = (Vec::new(), BTreeMap::new());
        for (id, old) in &plan.removed {
            if !plan.released.contains(id) {
                spared.insert((&old.world, &old.name), (*id, self.remove(*id)));
            } else if self.state.borrow().get(*id).is_some() {
                self.state.borrow_mut().rename(*id, None);
            }
            outcomes.push((*id, Outcome::Gone(old.clone())));
        }
        let mut made = Placed::default();
        let (mut born, mut adopted, first_born) = (Vec::new(), Vec::new(), self.state.borrow().next_id());
        for &new in &plan.added {
            // An `on_destroy` above may have destroyed its instance.
            if self.state.borrow().world_named(&new.world).is_err() {
                continue;
            }
            // An export that is put back into its own game must not double what was built there.
            let original = self.state.borrow().original_of(new);
            let outcome = match original {
                Some(id) => {
                    take_over(&mut self.state.borrow_mut(), id, new).map(|()| adopted.push((id, new)))
                }
                None => place(&mut self.state.borrow_mut(), new).map(|id| born.push((id, new))),
            };
            outcome.unwrap_or_else(|reason| self.refuse(&new.origin, reason));
        }
        born.iter().chain(&adopted).for_each(|(id, new)| made.insert(*id, (*new).clone()));
        for &(id, old, new) in &plan.edited {
            let edited = edit(&mut self.state.borrow_mut(), id, old, new);
            edited.unwrap_or_else(|reason| self.refuse(&new.origin, reason));
        }
        for new in self.lines.iter() {
            let joined = rejoin(&mut self.state.borrow_mut(), new, plan.placed, &made);
            joined.unwrap_or_else(|reason| self.refuse(&new.origin, reason));
        }
        for &(id, new) in born.iter().take(if self.errors.is_empty() { usize::MAX } else { 0 }) {
            if let Err(failure) = self.run(id, false, |runtime, _| runtime.call(id, "on_spawn", ())) {
                self.refuse_for(
                    failure,
                    &new.origin,
                    &format!("in on_spawn of the placement \"{}\"", new.name),
                );
                break;
            }
        }
        let mut state = self.state.borrow_mut();
        let stocked = born.iter().flat_map(|(id, _)| state.with_contents(*id)).filter(|id| *id >= first_born);
        let stocked = BTreeSet::from_iter(stocked);
        state.stock(stocked);
        for ((world, name), (old, goods)) in spared.into_iter().filter(|(_, (_, goods))| !goods.is_empty()) {
            let heir = made.0.get(world).and_then(|lines| lines.get(name)).map(|(id, _)| *id);
            let heir = heir.filter(|heir| is_alike(&state, self.old, old, *heir));
            let is_moved = heir.is_some_and(|heir| {
                goods.iter().all(|held| state.get(*held).is_none() || state.put_in(*held, heir).is_ok())
            });
            let fate = if is_moved { "are in the new one" } else { "are left in the world" };
            self.changes.push(format!("{} things that play put in {name} {fate}", goods.len()));
        }
        drop(state);
        let standing =
            born.into_iter().chain(adopted).chain(plan.edited.iter().map(|(id, _, new)| (*id, *new)));
        outcomes.extend(standing.map(|(id, new)| (id, Outcome::Stands(new.clone()))));
        self.touched.extend(outcomes.iter().map(|(id, _)| *id));
        outcomes
    }

    /// Destroys a placement's entity, and gives what play had put in it. A broken `on_destroy` must not keep a
    /// designer from removing it.
    fn remove(&mut self, id: EntityId) -> Vec<EntityId> {
        if self.state.borrow().get(id).is_none() {
            return Vec::new();
        }
        self.run(id, false, |runtime, _| runtime.dismantle(id)).unwrap_or_else(|failure| {
            let mut state = self.state.borrow_mut();
            self.changes
                .push(format!("{} is removed although its on_destroy failed: {failure}", state.describe(id)));
            let goods = runtime::let_out(&mut state, id).unwrap_or_else(|reason| {
                self.errors.push(Diagnostic::new("worlds", 0, reason));
                Vec::new()
            });
            state.destroy(id);
            goods
        })
    }
}

fn is_picked_up(state: &State, id: EntityId) -> bool {
    state.holder(id).is_some() && !state.is_stock(id)
}

/// Whether an entity can be expected to give access to what the one that it replaces held: one's class must be, or
/// build on, the other's.
fn is_alike(state: &State, old_schema: &Schema, old: EntityId, new: EntityId) -> bool {
    let before = state.type_of(old).and_then(|id| old_schema.numbering.types.get(id.0 as usize));
    let after = state.blueprint(new).and_then(|blueprint| blueprint.declared.class.as_ref());
    before.zip(after).is_some_and(|(before, after)| {
        let is_derived =
            !before.classes.is_empty() && before.classes.keys().all(|it| after.lineage.contains(it));
        is_derived || before.classes.contains_key(&after.name)
    })
}

/// Makes an entity the one that a line stands for. It keeps what it holds, and has had its `on_spawn`.
fn take_over(state: &mut State, id: EntityId, line: &Placement) -> Result<(), String> {
    state.rename(id, Some(line.name.as_str().into()));
    state.reseat(id, Reseat { yaw_radians: Some(line.yaw_radians), ..Reseat::default() });
    edit(state, id, &Placement { fields: BTreeMap::new(), ..line.clone() }, line)
}

pub(crate) fn place(state: &mut State, placement: &Placement) -> Result<EntityId, String> {
    let place = place_of(placement, state.world_named(&placement.world)?);
    let birth = Birth {
        name: Some(placement.name.as_str().into()),
        fields: placement.fields.clone().into_iter().collect(),
        ..Birth::new(state.schema.type_named(&placement.entity_type)?, place)
    };
    runtime::create(state, birth)
}

/// Applies the keys that differ between two lines, and leaves the rest as play has made it.
fn edit(state: &mut State, id: EntityId, old: &Placement, new: &Placement) -> Result<(), String> {
    let schema = state.schema.clone();
    let Some(blueprint) = state.get(id).and_then(|entity| schema.blueprint(entity.entity_type)) else {
        return Ok(());
    };
    for (index, slot) in blueprint.slots.iter().enumerate() {
        let before = old.fields.get(&*slot.name).or_else(|| old.fields.get(slot.field.was.as_ref()?));
        let after = new.fields.get(&*slot.name);
        // What a player has made of something in hand, such as a stack's count, is the player's.
        let is_players =
            || is_picked_up(state, id) && state.get(id).and_then(|it| it.written(&slot.name)) != before;
        if before != after && !is_players() {
            state.write(id, index, after.cloned())?;
        }
    }
    let position = new.at.filter(|_| old.at != new.at);
    let yaw_radians = Some(new.yaw_radians).filter(|yaw| *yaw != old.yaw_radians);
    if position.is_some() || yaw_radians.is_some() {
        state.reseat(id, Reseat { position, yaw_radians, place: None });
    }
    Ok(())
}

/// Asks for the joints that a line has gained or changed, or whose other end is new, and undoes those it has lost.
fn rejoin(state: &mut State, new: &Placement, placed: &Placed, made: &Placed) -> Result<(), String> {
    let find = |among: &Placed, name: &str| among.0.get(&new.world)?.get(name).map(|(id, _)| *id);
    let (id, before) = match (made.get(new), placed.get(new)) {
        (None, Some((id, old))) => (*id, &old.joints[..]),
        (Some((id, _)), _) => (*id, &[][..]),
        (None, None) => return Ok(()),
    };
    let lost = before.iter().filter(|(to, _)| !new.joints.iter().any(|(other, _)| other == to));
    let lost = lost.filter_map(|(to, _)| find(placed, to)).map(|other| (other, Action::Unjoin(Some(other))));
    let gained = new.joints.iter().filter(|joint| !before.contains(joint) || find(made, &joint.0).is_some());
    let gained = gained.filter_map(|(to, join)| {
        find(made, to)
            .or_else(|| find(placed, to))
            .map(|other| (other, Action::Join(Join { other, ..*join })))
    });
    for (other, action) in lost.chain(gained) {
        if state.body(id).is_some() && state.body(other).is_some() {
            state.request(id, Pending::unanswered(action))?;
        }
    }
    Ok(())
}

impl Conceptual {
    /// Forgets all about an instance, if it has been destroyed.
    pub(crate) fn follow_instance(&mut self, instance: WorldId) {
        let state = self.state.borrow();
        let Some(name) = state.is_razed(instance).then(|| state.schema.world_name(instance)) else { return };
        drop(state);
        for (id, _) in self.placed.0.remove(&name).unwrap_or_default().into_values() {
            self.journal.changes().put(RowKey::of(Kind::Placement, id), None::<()>);
        }
        self.forget_zones(instance);
    }

    /// Makes an entity the one that a line stands for, if `old` was and had the same name.
    pub(crate) fn pass_placement(&mut self, old: EntityId, new: EntityId) {
        let state = self.state.borrow();
        let lines =
            state.get(new).and_then(|_| self.placed.0.get(&state.schema.world_name(state.world_of(new))));
        let line = lines.and_then(|lines| lines.get(state.get(new)?.name.as_deref()?));
        let Some((_, line)) = line.filter(|(id, _)| *id == old).cloned() else { return };
        drop(state);
        self.store_placement(old, Outcome::Gone(line.clone()));
        self.store_placement(new, Outcome::Stands(line));
    }

    pub(crate) fn store_placement(&mut self, id: EntityId, outcome: Outcome) {
        let key = RowKey::of(Kind::Placement, id);
        match outcome {
            Outcome::Stands(placement) if self.state.borrow().world_named(&placement.world).is_err() => {}
            Outcome::Stands(placement) => {
                self.journal.changes().put(key, Some(&placement));
                self.placed.insert(id, placement);
            }
            Outcome::Gone(placement) => {
                self.journal.changes().put(key, None::<()>);
                self.placed.0.get_mut(&placement.world).map(|lines| lines.remove(&placement.name));
            }
        }
    }
}
