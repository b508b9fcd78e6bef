//! Finds which of a world's entities an `on_spawn` would make again, so that an export can leave them out.
//!
//! Nothing records who made an entity, and a spawner's latest creature was not made by its `on_spawn` anyway. So the
//! export is tried in a scratch world, and each thing that appears there stands for one in the real world.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use dee_model::ids::{EntityId, TypeId, WorldId};
use dee_model::space::{Vector, yaw_of};

use super::scene::{exported_fields, is_in_scene, placed_pose};
use crate::runtime;
use crate::runtime::{RunOptions, SharedState, Vm};
use crate::state::{EntitySpec, State};

/// Positions are compared to the centimetre.
const STEPS_PER_METRE: f64 = 100.0;

/// `lines` and `others` stand in `world`, and only the first have lines in its file.
pub(super) fn recreated_by_on_spawn(
    live: &State,
    vm: &Vm,
    world: WorldId,
    lines: &[EntityId],
    others: &[EntityId],
) -> BTreeSet<EntityId> {
    let Some(mut scratch_run) = ScratchRun::new(live, vm, world, others).filter(|_| !others.is_empty())
    else {
        return BTreeSet::new();
    };
    let elsewhere = vm.content.placements.iter().filter(|line| {
        !vm.content.worlds[&line.world].template && line.world != live.schema().world_name(world)
    });
    let mut created = Vec::from_iter(
        elsewhere.filter_map(|line| runtime::create_placed(&mut scratch_run.scratch.borrow_mut(), line).ok()),
    );
    created.extend(lines.iter().filter_map(|id| scratch_run.copy(*id)));
    scratch_run.spawn(&created);
    // A maker is older than what it makes, so each is known to be needed by the time that its turn comes.
    for &id in others {
        if scratch_run.take_unmatched(id) {
            let created = Vec::from_iter(scratch_run.copy(id));
            scratch_run.spawn(&created);
        }
    }
    scratch_run.claimed
}

struct ScratchRun<'a> {
    live: &'a State,
    vm: &'a Vm,
    scratch: SharedState,
    /// The exported world, as the scratch state numbers it.
    exported_world: WorldId,
    /// The real entities that nothing stands for yet, by type and place.
    unmatched: BTreeMap<(TypeId, [i64; 3]), BTreeSet<EntityId>>,
    claimed: BTreeSet<EntityId>,
}

impl<'a> ScratchRun<'a> {
    fn new(live: &'a State, vm: &'a Vm, world: WorldId, others: &[EntityId]) -> Option<Self> {
        let mut scratch = State::default();
        scratch.now = live.now;
        scratch.entities.set_schema(live.schema().clone());
        let exported_world = match world.serial() {
            Some(_) => scratch.add_instance(&live.schema().world_name(world.declared())).ok()?,
            None => world,
        };
        let mut unmatched = BTreeMap::<_, BTreeSet<_>>::new();
        for &id in others {
            unmatched.entry(spot(live, id)?).or_default().insert(id);
        }
        Some(Self {
            live,
            vm,
            scratch: Rc::new(scratch.into()),
            exported_world,
            unmatched,
            claimed: BTreeSet::new(),
        })
    }

    /// Makes an entity in the scratch world as its exported line would.
    fn copy(&self, id: EntityId) -> Option<EntityId> {
        let (entity, pose) = (self.live.entities.get(id)?, self.live.entities.body(id).map(placed_pose));
        let mut place = crate::state::exact_place(
            self.exported_world,
            pose.map(|pose| pose.position).unwrap_or_default(),
        );
        place.yaw = pose.map(|pose| yaw_of(pose.rotation));
        let fields = exported_fields(self.live, id).map(|(name, value)| (name.to_owned(), value)).collect();
        let spec =
            EntitySpec { name: entity.name.clone(), fields, ..EntitySpec::new(entity.entity_type, place) };
        self.scratch.borrow_mut().spawn(spec).ok()
    }

    /// Calls these entities' `on_spawn`, and claims a real entity for each thing that comes of it.
    fn spawn(&mut self, created: &[EntityId]) {
        let first = self.scratch.borrow().entities.next_id().0;
        for &id in created {
            let run = RunOptions { acting: Some(id), read_only: false, seed: id.0 };
            // One that fails makes nothing, so everything of its is exported.
            _ = self.vm.run(&self.scratch, run, |runtime, _| runtime.classes.call(id, "on_spawn", ()));
            self.scratch.borrow_mut().undo.take();
        }
        let scratch = self.scratch.clone();
        let scratch = scratch.borrow();
        let made = (first..scratch.entities.next_id().0).map(EntityId);
        let mut made = Vec::from_iter(made.filter(|id| {
            is_in_scene(&scratch, *id) && scratch.locations.world_of(*id) == self.exported_world
        }));
        // Exact matches go first, so that a nearest match cannot take their entities.
        made.retain(|id| !self.claim(self.exact_match(&scratch, *id)));
        for id in made {
            self.claim(self.nearest(&scratch, id));
        }
    }

    fn exact_match(&self, scratch: &State, made: EntityId) -> Option<EntityId> {
        match scratch.entities.name_of(made) {
            Some(name) => self.live.entities.named(name).iter().copied().find(|id| self.is_unmatched(*id)),
            None => self.nameless(self.unmatched.get(&spot(scratch, made)?)?),
        }
    }

    fn nearest(&self, scratch: &State, made: EntityId) -> Option<EntityId> {
        let (entity_type, at) = spot(scratch, made).filter(|_| scratch.entities.name_of(made).is_none())?;
        let alike = self.unmatched.range((entity_type, [i64::MIN; 3])..=(entity_type, [i64::MAX; 3]));
        let distance = |other: &[i64; 3]| (0..3).map(|axis| (at[axis] - other[axis]).pow(2)).sum::<i64>();
        alike
            .filter_map(|((_, other), ids)| Some((distance(other), self.nameless(ids)?)))
            .min()
            .map(|it| it.1)
    }

    fn nameless(&self, ids: &BTreeSet<EntityId>) -> Option<EntityId> {
        ids.iter().copied().find(|id| self.live.entities.name_of(*id).is_none())
    }

    fn is_unmatched(&self, id: EntityId) -> bool {
        spot(self.live, id).and_then(|spot| self.unmatched.get(&spot)).is_some_and(|ids| ids.contains(&id))
    }

    /// Removes an entity from the unmatched ones, and returns whether it was among them.
    fn take_unmatched(&mut self, id: EntityId) -> bool {
        spot(self.live, id).and_then(|spot| self.unmatched.get_mut(&spot)).is_some_and(|ids| ids.remove(&id))
    }

    fn claim(&mut self, id: Option<EntityId>) -> bool {
        id.is_some_and(|id| self.take_unmatched(id) && self.claimed.insert(id))
    }
}

fn spot(state: &State, id: EntityId) -> Option<(TypeId, [i64; 3])> {
    let position: Vector = state.entities.body(id).map(|body| placed_pose(body).position).unwrap_or_default();
    let steps = [position.x, position.y, position.z].map(|metres| (metres * STEPS_PER_METRE).round() as i64);
    Some((state.entities.get(id)?.entity_type, steps))
}
