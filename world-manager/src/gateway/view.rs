//! What one client has been shown, and which motions it has yet to acknowledge.

use std::collections::{BTreeSet, VecDeque};
use std::time::Duration;

use bytes::Bytes;
use dee_protocol::client::{Shown, ToClient};
use dee_protocol::ids::{ConnectionId, EntityId, WorldId};
use dee_protocol::input::Steering;
use dee_protocol::snapshot::{Acks, SnapshotWriter};
use dee_protocol::space::{Bounds, Vector};
use dee_protocol::time::Time;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::client::{Line, Outputs};
use super::mirror::Mirror;
use super::pace::Pace;

/// How far past the view distance something stays in view, so that it does not blink at the edge.
const KEEP_MARGIN_M: f64 = 2.0;
/// An avatar that has gone this far since its view was searched has it searched at once.
const STRIDE_M: f64 = 3.0;
/// A motion is older than the round that it arrives in, by this much at most.
const MOTION_AGE: Duration = Duration::from_secs(1);
/// More than most motions take. A snapshot with this much room for each needs no ranking.
const MOTION_BYTES: usize = 32;

/// Where a client looks from.
#[derive(Clone, Copy, Debug)]
pub(super) struct Eye {
    pub(super) avatar: EntityId,
    pub(super) world: WorldId,
    pub(super) position: Vector,
    pub(super) range_m: f64,
}

impl Eye {
    pub(super) fn keeps(&self, world: WorldId, bounds: &Bounds) -> bool {
        world == self.world
            && bounds.distance_squared(self.position) <= (self.range_m + KEEP_MARGIN_M).powi(2)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Delivery {
    /// The client has its latest motion.
    Settled,
    /// It is in `waiting`, and has been passed over for this many rounds.
    Waiting(u16),
    /// Its latest motion is in this snapshot.
    Sent(u16),
}

#[derive(Debug)]
struct Seen {
    delivery: Delivery,
    /// The search that last found it.
    found: u32,
}

#[derive(Debug)]
struct Sent {
    sequence: u16,
    at: Time,
    entities: SmallVec<[EntityId; 6]>,
}

#[derive(Debug, Default)]
pub(super) struct View {
    eye: Option<Eye>,
    searched_at: Time,
    searches: u32,
    /// Whether the last search found all that there was to show.
    complete: bool,
    seen: FxHashMap<EntityId, Seen>,
    waiting: Vec<EntityId>,
    steering: Option<Delivery>,
    /// Entities whose fields changed while the line was busy.
    owed_fields: BTreeSet<EntityId>,
    sequence: u16,
    unacknowledged: VecDeque<Sent>,
    pace: Pace,
}

impl View {
    pub(super) fn eye(&self) -> Option<Eye> {
        self.eye
    }

    pub(super) fn entities(&self) -> impl Iterator<Item = EntityId> {
        self.seen.keys().copied()
    }

    pub(super) fn sees(&self, entity: EntityId) -> bool {
        self.seen.contains_key(&entity)
    }

    pub(super) fn look_again(&mut self) {
        self.complete = false;
    }

    pub(super) fn needs_search(&self, eye: &Eye, its_turn: bool, mirror: &Mirror) -> bool {
        let strode = |last: Eye| last.world != eye.world || (last.position - eye.position).norm() > STRIDE_M;
        !self.complete
            || self.eye.is_none_or(strode)
            || its_turn && mirror.changed_at() + MOTION_AGE >= self.searched_at
    }

    /// Hides what has gone out of range and shows what has come in, nearest first, until the line is busy.
    pub(super) fn search(
        &mut self,
        now: Time,
        eye: Eye,
        line: &mut Line,
        mirror: &mut Mirror,
        outputs: &mut Outputs,
    ) {
        let new_world = self.eye.replace(eye).is_none_or(|last| last.world != eye.world);
        self.searched_at = now;
        self.searches = self.searches.wrapping_add(1);
        let mut unseen = Vec::new();
        let mut kept = 0;
        for (entity, body) in
            mirror.near(eye.world, &Bounds::point(eye.position).grown(eye.range_m + KEEP_MARGIN_M))
        {
            let distance_squared = body.bounds.distance_squared(eye.position);
            if distance_squared > (eye.range_m + KEEP_MARGIN_M).powi(2) || !body.showable {
                continue;
            }
            if let Some(seen) = self.seen.get_mut(&entity).filter(|_| !new_world) {
                seen.found = self.searches;
                kept += 1;
            } else if distance_squared <= eye.range_m * eye.range_m {
                unseen.push((if entity == eye.avatar { -1.0 } else { distance_squared }, entity));
            }
        }
        if kept < self.seen.len() {
            let gone =
                self.seen.iter().filter(|(_, seen)| seen.found != self.searches).map(|(entity, _)| *entity);
            gone.collect::<Vec<_>>().into_iter().for_each(|entity| self.hide(entity, line, mirror, outputs));
        }
        if new_world {
            line.tell(&ToClient::World(eye.world), outputs);
        }
        unseen.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
        self.complete = unseen.into_iter().all(|(_, entity)| {
            let room = !line.is_busy();
            if room {
                mirror.viewers(entity).into_iter().for_each(|viewers| viewers.push(line.connection));
                self.show(entity, Some(eye.avatar), line, mirror, outputs);
            }
            room
        });
    }

    pub(super) fn show_again(
        &mut self,
        entity: EntityId,
        avatar: Option<EntityId>,
        line: &mut Line,
        mirror: &mut Mirror,
        outputs: &mut Outputs,
    ) {
        if mirror.get(entity).zip(self.eye).is_some_and(|(body, eye)| body.world == eye.world)
            && !line.is_busy()
        {
            self.show(entity, avatar, line, mirror, outputs);
        } else {
            self.hide(entity, line, mirror, outputs);
            self.look_again();
        }
    }

    fn show(
        &mut self,
        entity: EntityId,
        avatar: Option<EntityId>,
        line: &mut Line,
        mirror: &Mirror,
        outputs: &mut Outputs,
    ) {
        let Some(body) = mirror.get(entity) else { return };
        let (overrides, fields) = (body.overrides.clone(), body.fields_for(avatar));
        let shown = Shown { entity, entity_type: body.entity_type, overrides, motion: body.motion, fields };
        line.tell(&ToClient::Show(shown), outputs);
        self.seen.insert(entity, Seen { delivery: Delivery::Settled, found: self.searches });
        self.owed_fields.remove(&entity);
        if avatar == Some(entity) {
            self.mark_steered();
        }
    }

    fn hide(&mut self, entity: EntityId, line: &mut Line, mirror: &mut Mirror, outputs: &mut Outputs) {
        self.forget(entity);
        stop_viewing(entity, line.connection, mirror);
        line.tell(&ToClient::Hide(entity), outputs);
    }

    pub(super) fn forget(&mut self, entity: EntityId) {
        self.seen.remove(&entity);
        self.owed_fields.remove(&entity);
    }

    pub(super) fn clear(&mut self, connection: ConnectionId, mirror: &mut Mirror) {
        self.seen.drain().for_each(|(entity, _)| stop_viewing(entity, connection, mirror));
    }

    pub(super) fn owes_fields(&self, entity: EntityId) -> bool {
        self.owed_fields.contains(&entity)
    }

    pub(super) fn owe_fields(&mut self, entity: EntityId) {
        self.owed_fields.insert(entity);
    }

    /// Sends the present fields of entities whose changes were skipped.
    pub(super) fn pay_fields(
        &mut self,
        avatar: EntityId,
        line: &mut Line,
        mirror: &Mirror,
        outputs: &mut Outputs,
    ) {
        while !line.is_busy()
            && let Some(entity) = self.owed_fields.pop_first()
        {
            let fields = mirror.get(entity).map(|body| body.fields_for(Some(avatar))).unwrap_or_default();
            line.tell(&ToClient::Fields { entity, whole: true, fields }, outputs);
        }
    }

    pub(super) fn mark_moved(&mut self, entity: EntityId) {
        if let Some(seen) =
            self.seen.get_mut(&entity).filter(|seen| !matches!(seen.delivery, Delivery::Waiting(_)))
        {
            seen.delivery = Delivery::Waiting(0);
            self.waiting.push(entity);
        }
    }

    pub(super) fn mark_steered(&mut self) {
        self.steering = Some(Delivery::Waiting(0));
    }

    pub(super) fn acknowledged(&mut self, now: Time, acks: Acks) {
        while let Some(arrived) = self.unacknowledged.front().and_then(|sent| acks.has(sent.sequence)) {
            let Some(sent) = self.unacknowledged.pop_front() else { break };
            if arrived {
                self.pace.acknowledged(now.since(sent.at));
            } else {
                self.lost(&sent);
            }
        }
    }

    /// Queues again whatever a lost snapshot was the latest word on.
    fn lost(&mut self, sent: &Sent) {
        self.pace.shrink();
        let carried = Delivery::Sent(sent.sequence);
        for entity in &sent.entities {
            if self.seen.get(entity).is_some_and(|seen| seen.delivery == carried) {
                self.mark_moved(*entity);
            }
        }
        if self.steering == Some(carried) {
            self.mark_steered();
        }
    }

    /// The next snapshot, if there is anything to say.
    pub(super) fn snapshot(
        &mut self,
        now: Time,
        steering: Option<Steering>,
        mirror: &Mirror,
    ) -> Option<Bytes> {
        let patience = self.pace.patience();
        while let Some(sent) = self.unacknowledged.pop_front_if(|sent| now.since(sent.at) > patience) {
            self.pace.timed_out();
            self.lost(&sent);
        }
        let eye = self.eye?;
        let steering = steering.filter(|_| self.steering == Some(Delivery::Waiting(0)));
        if self.waiting.is_empty() && steering.is_none() {
            return None;
        }
        self.sequence = self.sequence.wrapping_add(1);
        let carried = Delivery::Sent(self.sequence);
        if steering.is_some() {
            self.steering = Some(carried);
        }
        let budget_bytes = self.pace.budget_bytes();
        if (self.waiting.len() + 1) * MOTION_BYTES > budget_bytes {
            self.rank(&eye, mirror);
        }
        let mut writer = SnapshotWriter::new(self.sequence, now.tick(), eye.position, steering.as_ref());
        let mut entities = SmallVec::new();
        self.waiting.retain(|entity| {
            let (Some(seen), Some(body)) = (self.seen.get_mut(entity), mirror.get(*entity)) else {
                return false;
            };
            let Delivery::Waiting(rounds) = seen.delivery else { return false };
            let sent = writer.push(*entity, &body.motion, budget_bytes);
            seen.delivery = if sent { carried } else { Delivery::Waiting(rounds.saturating_add(1)) };
            entities.extend(sent.then_some(*entity));
            !sent
        });
        self.unacknowledged.push_back(Sent { sequence: self.sequence, at: now, entities });
        Some(writer.finish())
    }

    /// Puts the nearest first. Each waits in proportion to its distance squared, so the furthest get their turn.
    fn rank(&mut self, eye: &Eye, mirror: &Mirror) {
        self.waiting.sort_by_cached_key(|entity| match (self.seen.get(entity), mirror.get(*entity)) {
            (Some(Seen { delivery: Delivery::Waiting(rounds), .. }), Some(body)) => {
                let remoteness = (body.bounds.distance_squared(eye.position) + 1.0) * 100.0;
                (remoteness / (f64::from(*rounds) + 1.0)) as u32
            }
            _ => 0,
        });
    }
}

fn stop_viewing(entity: EntityId, connection: ConnectionId, mirror: &mut Mirror) {
    let Some(viewers) = mirror.viewers(entity) else { return };
    if let Some(index) = viewers.iter().position(|viewer| *viewer == connection) {
        viewers.swap_remove(index);
    }
}
