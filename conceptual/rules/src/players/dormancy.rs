//! Which creatures are awake. One goes dormant once nobody has been near it for a minute, and wakes when someone comes.
//!
//! An awake creature is looked at once a minute, and a dormant one only when an avatar comes to a square near it.
//! None of this is stored.

use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

use dee_model::catalog::World;
use dee_model::ids::{EntityId, WorldId, ZoneId};
use dee_model::time::Time;
use rustc_hash::FxHashMap;

use crate::schedule::Deadlines;
use crate::spatial::{ZoneIndex, gap_between, square_at, squares_around};
use crate::state::State;

/// How long a creature stays awake with nobody near.
const LINGER: Duration = Duration::from_secs(60);
/// How far beyond its world's view distance an avatar keeps creatures awake. An avatar is saved only once a second.
const MARGIN_M: f64 = 16.0;

/// A square that avatars are in, or have lately left.
#[derive(Default)]
struct Visit {
    avatars: u32,
    last_left: Time,
}

#[derive(Clone, Copy, PartialEq)]
enum Condition {
    /// Its type or its place keeps it awake, whoever is near.
    Pinned,
    /// It is awake until its deadline, at least.
    Awake,
    Dormant(ZoneId),
}

#[derive(Default)]
pub(super) struct Dormancy {
    avatars: FxHashMap<EntityId, ZoneId>,
    visits: BTreeMap<ZoneId, Visit>,
    /// Each time that an avatar has left a square in the last minute, the oldest first.
    departures: VecDeque<(Time, ZoneId)>,
    creatures: FxHashMap<EntityId, Condition>,
    dormant: ZoneIndex<()>,
    deadlines: Deadlines,
}

fn reach_m(world: &World) -> f64 {
    world.view_distance + MARGIN_M
}

impl Dormancy {
    pub(super) fn next_deadline(&self) -> Option<Time> {
        self.deadlines.earliest()
    }

    /// A creature that must be reviewed, if any must.
    pub(super) fn first_due(&self, now: Time) -> Option<EntityId> {
        self.deadlines.first_due(now)
    }

    pub(super) fn knows(&self, creature: EntityId) -> bool {
        self.creatures.contains_key(&creature)
    }

    pub(super) fn is_dormant(&self, creature: EntityId) -> bool {
        matches!(self.creatures.get(&creature), Some(Condition::Dormant(_)))
    }

    /// Follows an entity that is an online avatar, or was one, and gives the dormant creatures that it has come near.
    pub(super) fn follow_avatar(&mut self, state: &State, id: EntityId) -> Vec<EntityId> {
        let record =
            state.entities.body(id).filter(|_| state.entities.is_online(id)).map(|body| &body.record);
        let square = record.map(|record| square_at(record.world, record.pose.position));
        let before = match square {
            Some(square) => self.avatars.insert(id, square),
            None => self.avatars.remove(&id),
        };
        if before == square {
            return Vec::new();
        }
        before.into_iter().for_each(|square| self.leave(square, state.now));
        let Some(square) = square else { return Vec::new() };
        let visit = self.visits.entry(square).or_default();
        visit.avatars += 1;
        let Some(world) =
            state.schema().catalog.worlds.get(&square.world.declared()).filter(|_| visit.avatars == 1)
        else {
            return Vec::new();
        };
        let (first, last) = squares_around(square, reach_m(world));
        let near = self
            .dormant
            .occupied(first, last)
            .into_iter()
            .filter(|it| gap_between(*it, square) <= reach_m(world));
        near.flat_map(|it| self.dormant.at(it)).map(|(id, ())| id).collect()
    }

    fn leave(&mut self, square: ZoneId, now: Time) {
        let visit = self.visits.entry(square).or_default();
        (visit.avatars, visit.last_left) = (visit.avatars - 1, now);
        self.departures.push_back((now, square));
        while let Some((_, old)) = self.departures.pop_front_if(|(left, _)| *left + LINGER <= now) {
            if self.visits.get(&old).is_some_and(|it| it.avatars == 0 && it.last_left + LINGER <= now) {
                self.visits.remove(&old);
            }
        }
    }

    /// Decides whether a creature that is in a world is awake. One that is new has a minute's grace, except that after
    /// a `restart` one whose body was asleep does not. So a start loads no zone that was not loaded before.
    pub(super) fn review(&mut self, state: &State, id: EntityId, restart: bool) -> bool {
        let record = &state.entities.body(id).expect("it is in a world").record;
        let (square, catalog) = (square_at(record.world, record.pose.position), &state.schema().catalog);
        let Some(world) = catalog.worlds.get(&record.world.declared()) else {
            self.forget(id);
            return false;
        };
        let is_pinned = catalog.types.get(&record.entity_type).is_some_and(|it| it.always_awake)
            || (record.world == WorldId::MAIN
                && gap_between(square, square_at(WorldId::MAIN, world.spawn)) <= reach_m(world));
        let before = self.creatures.get(&id).copied();
        if !is_pinned && before == Some(Condition::Awake) && !self.deadlines.has_passed(id, state.now) {
            return true;
        }
        self.forget(id);
        let has_grace = before.map_or(!(restart && record.asleep), |it| it == Condition::Pinned);
        let visited =
            if has_grace || is_pinned { Some(state.now) } else { self.last_visit(square, world, state.now) };
        let condition = match visited.map(|visited| visited + LINGER).filter(|until| *until > state.now) {
            _ if is_pinned => Condition::Pinned,
            Some(until) => {
                self.deadlines.insert(id, until);
                Condition::Awake
            }
            None => {
                self.dormant.insert(square, id, (), false);
                Condition::Dormant(square)
            }
        };
        self.creatures.insert(id, condition);
        !matches!(condition, Condition::Dormant(_))
    }

    /// When an avatar was last near a square, if that is still known.
    fn last_visit(&self, square: ZoneId, world: &World, now: Time) -> Option<Time> {
        let (first, last) = squares_around(square, reach_m(world));
        let column = |x| self.visits.range(ZoneId { x, ..first }..=ZoneId { x, ..last });
        let near =
            (first.x..=last.x).flat_map(column).filter(|(it, _)| gap_between(**it, square) <= reach_m(world));
        near.map(|(_, visit)| if visit.avatars > 0 { now } else { visit.last_left }).max()
    }

    pub(super) fn forget(&mut self, creature: EntityId) {
        self.deadlines.remove(creature);
        if let Some(Condition::Dormant(square)) = self.creatures.remove(&creature) {
            self.dormant.remove(square, creature);
        }
    }
}
