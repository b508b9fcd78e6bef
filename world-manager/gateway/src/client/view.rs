//! Interest management for one client: which bodies it has been shown, and when that is searched again.

use std::collections::BTreeSet;
use std::time::Duration;

use bytes::Bytes;
use dee_client_protocol::message::ToClient;
use dee_client_protocol::snapshot::{Acks, SnapshotWriter};
use dee_model::ids::{EntityId, WorldId};
use dee_model::space::Vector;
use dee_model::time::Time;
use dee_model::wire;

use super::inputs::InputQueue;
use super::snapshots::SnapshotQueue;
use super::stream::ReliableStream;
use crate::admission::Shedding;
use crate::mirror::{Arrival, ArrivalEffect, Ball, Body, Eye, Mirror, Seen, Tier, ViewDiff, Viewer};
use crate::output::Outputs;
use crate::round::Round;
use crate::slot::{BodySlot, ClientSlot};
use crate::zones::FAST_M_S;

/// How far past the view distance something stays in view, so that it does not blink at the edge.
const KEEP_MARGIN_M: f64 = 2.0;
/// An avatar that has gone this far since its view was searched has it searched at once.
const SEARCH_AFTER_M: f64 = 3.0;
/// While things move, each client's view is searched again once in this many rounds.
const ROUNDS_PER_SEARCH: u64 = 5;
/// So many of the nearest players are always followed closely. It has some to spare, since they change.
const NEAREST_PLAYERS: usize = 24;
/// News of a body this close never waits beyond the round.
const CLOSE_M: f64 = 8.0;
/// With more arrivals than this in a round, every view is searched without asking which are near.
const MAX_ARRIVALS_CHECKED: usize = 256;
/// A client predicts its avatar ahead of the zone, and hears of things later than the gateway. So for each metre a
/// second above [`FAST_M_S`], its view is stretched ahead by this many metres, up to twice the view distance in all.
const STRETCH_S: f64 = 0.35;
/// A motion is older than the round that it arrives in, by this much at most.
const MAX_MOTION_AGE: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, Debug)]
pub(crate) struct Viewpoint {
    avatar: EntityId,
    pub(crate) world: WorldId,
    pub(crate) position: Vector,
    pub(crate) range_m: f64,
}

impl Viewpoint {
    /// A ball that is stretched ahead still holds all of the usual one.
    fn ball(&self, mirror: &Mirror) -> Ball {
        let velocity = mirror.get(self.avatar).map(|body| body.motion.velocity).unwrap_or_default();
        let level = Vector::new(velocity.x, 0.0, velocity.z);
        let shift_m = ((level.norm() - FAST_M_S) * STRETCH_S).clamp(0.0, self.range_m) / 2.0;
        let centre = self.position + level.try_normalize(1e-9).unwrap_or_default() * shift_m;
        let range_m = self.range_m + shift_m;
        Ball { world: self.world, centre, range_m, keep_m: range_m + KEEP_MARGIN_M }
    }
}

#[derive(Debug)]
pub(crate) struct View {
    client: ClientSlot,
    /// The world that the client has been told that it is in.
    world: Option<WorldId>,
    sees_avatar: bool,
    /// The avatar's team.
    team: Option<String>,
    /// Where the last search in that world was made from.
    viewpoint: Option<Viewpoint>,
    searched_at: Time,
    /// Whether the last search showed all that it found.
    complete: bool,
    /// Its position and its slope are set in each round.
    eye: Eye,
    seen: Seen,
    /// Bodies whose fields or outward changed while the stream was busy.
    stale: BTreeSet<BodySlot>,
    snapshots: SnapshotQueue,
}

impl View {
    pub(super) fn new(client: ClientSlot) -> Self {
        let (viewpoint, searched_at, complete, seen, stale, snapshots) = Default::default();
        Self {
            client,
            world: None,
            sees_avatar: false,
            team: None,
            viewpoint,
            searched_at,
            complete,
            eye: Eye { near_m: f64::INFINITY, ..Eye::default() },
            seen,
            stale,
            snapshots,
        }
    }

    pub(crate) fn viewpoint(&self) -> Option<Viewpoint> {
        self.viewpoint
    }

    pub(crate) fn bodies(&self) -> impl ExactSizeIterator<Item = BodySlot> {
        self.seen.keys().copied()
    }

    pub(crate) fn sees(&self, body: &Body) -> bool {
        self.seen.contains_key(&body.slot)
    }

    pub(super) fn sees_avatar(&self) -> bool {
        self.sees_avatar
    }

    pub(super) fn viewer(&self, avatar: Option<EntityId>) -> Viewer<'_> {
        Viewer { avatar, team: self.team.as_deref() }
    }

    /// Sends the fields of each body that the change shows more or less of.
    pub(super) fn set_team(
        &mut self,
        team: Option<String>,
        stream: &mut ReliableStream,
        mirror: &Mirror,
        outputs: &mut Outputs,
    ) {
        let before = std::mem::replace(&mut self.team, team);
        let Some(Viewpoint { avatar, .. }) = self.viewpoint.filter(|_| before != self.team) else { return };
        for body in Vec::from_iter(self.bodies().map(|slot| mirror.body(slot))) {
            let clearance = body.clearance(self.viewer(Some(avatar)));
            if clearance != body.clearance(Viewer { avatar: Some(avatar), team: before.as_deref() }) {
                let fields = body.fields_for(clearance);
                let message = wire::encode(&ToClient::Fields { entity: body.entity, whole: true, fields });
                self.send_change(body, &message, stream, outputs);
            }
        }
    }

    /// Whether the client has been shown its avatar and all that is round it.
    pub(super) fn is_whole(&self) -> bool {
        self.complete && self.sees_avatar
    }

    /// Says from where, and how closely, the client follows bodies in the next round.
    pub(super) fn look(&mut self, position: Vector, slope: f64, mirror: &mut Mirror) {
        self.eye = Eye { position, slope, ..self.eye };
        mirror.set_eye(self.client, self.eye);
    }

    pub(super) fn is_close(&self, position: Vector) -> bool {
        (position - self.eye.position).norm_squared() < CLOSE_M * CLOSE_M
    }

    /// Forces a search in the next round.
    pub(super) fn invalidate(&mut self) {
        self.complete = false;
    }

    /// Takes the client off every body's list of viewers.
    pub(super) fn release(self, mirror: &mut Mirror) {
        self.seen.into_iter().for_each(|(body, viewer)| mirror.remove_viewer(body, viewer));
    }

    /// Empties the view and tells the client, if its avatar has changed world. False if the catalog lacks the world.
    pub(super) fn enter(
        &mut self,
        world: WorldId,
        stream: &mut ReliableStream,
        mirror: &mut Mirror,
        outputs: &mut Outputs,
    ) -> bool {
        if self.world != Some(world) && mirror.view_distance_m(world).is_some() {
            for slot in Vec::from_iter(self.bodies()) {
                self.hide(slot, stream, mirror, outputs);
            }
            (self.world, self.viewpoint) = (Some(world), None);
            stream.send(&ToClient::World(world), outputs);
        }
        self.world == Some(world)
    }

    /// Searches the view again, if it may have changed. The client has [entered](Self::enter) this world.
    pub(super) fn update(
        &mut self,
        round: &Round,
        avatar: EntityId,
        (world, position): (WorldId, Vector),
        stream: &mut ReliableStream,
        mirror: &mut Mirror,
        outputs: &mut Outputs,
    ) {
        let Some(range_m) = mirror.view_distance_m(world) else { return };
        let viewpoint = Viewpoint { avatar, world, position, range_m };
        let has_moved =
            |last: Viewpoint| (last.position - position).norm_squared() > SEARCH_AFTER_M * SEARCH_AFTER_M;
        let rounds = if round.shedding == Shedding::None { ROUNDS_PER_SEARCH } else { 2 * ROUNDS_PER_SEARCH };
        let is_its_turn = (round.number + self.client.index() as u64).is_multiple_of(rounds);
        if !self.complete
            || !self.sees_avatar
            || self.viewpoint.is_none_or(has_moved)
            || is_its_turn && mirror.changed_at() + MAX_MOTION_AGE >= self.searched_at
            || !self.take_arrivals(&round.arrivals, viewpoint, stream, mirror, outputs)
        {
            self.search(round.now, viewpoint, stream, mirror, outputs);
        }
    }

    /// Shows the arrivals that have entered the view. False if it must be searched instead.
    fn take_arrivals(
        &mut self,
        arrivals: &[Arrival],
        from: Viewpoint,
        stream: &mut ReliableStream,
        mirror: &mut Mirror,
        outputs: &mut Outputs,
    ) -> bool {
        if arrivals.is_empty() || arrivals.len() > MAX_ARRIVALS_CHECKED {
            return arrivals.is_empty();
        }
        let (ball, mut entering) = (from.ball(mirror), Vec::new());
        for arrival in arrivals {
            match mirror.effect_of(arrival, &self.seen, &ball) {
                Some(ArrivalEffect::Enters(distance_squared)) => {
                    entering.push((distance_squared, arrival.slot))
                }
                Some(ArrivalEffect::NeedsSearch) => return false,
                None => {}
            }
        }
        self.show_entering(entering, from.avatar, stream, mirror, outputs);
        true
    }

    /// Hides what has gone out of range and shows what has come in.
    fn search(
        &mut self,
        now: Time,
        from: Viewpoint,
        stream: &mut ReliableStream,
        mirror: &mut Mirror,
        outputs: &mut Outputs,
    ) {
        let own = mirror.get(from.avatar).map(|body| body.slot);
        self.viewpoint = Some(from);
        let ViewDiff { leaving, entering } = mirror.diff_view(&self.seen, from.ball(mirror));
        self.eye.avatar = own;
        if let Some(own) = own.filter(|_| self.eye.slope > 0.0) {
            let of = mirror.body(own).entity_type;
            self.eye.near_m = mirror.distance_to_nearest(&self.seen, of, from.position, NEAREST_PLAYERS);
        }
        self.searched_at = now;
        leaving.into_iter().for_each(|slot| self.hide(slot, stream, mirror, outputs));
        self.show_entering(entering, from.avatar, stream, mirror, outputs);
    }

    /// Shows the avatar and then the nearest, until the stream is busy. Each body comes with its distance squared.
    fn show_entering(
        &mut self,
        mut entering: Vec<(f64, BodySlot)>,
        avatar: EntityId,
        stream: &mut ReliableStream,
        mirror: &mut Mirror,
        outputs: &mut Outputs,
    ) {
        let own = self.eye.avatar;
        entering.sort_unstable_by_key(|(distance_squared, slot)| {
            (Some(*slot) != own, distance_squared.to_bits(), *slot)
        });
        entering.dedup();
        self.complete = entering.into_iter().all(|(_, slot)| {
            let has_room = !stream.is_busy();
            if has_room {
                self.seen.insert(slot, mirror.add_viewer(slot, self.client));
                self.show(mirror.body(slot), avatar, stream, outputs);
            }
            has_room
        });
    }

    /// Tells the client of a body's new settings or mount, or that it has left the client's world.
    pub(super) fn show_again(
        &mut self,
        slot: BodySlot,
        stream: &mut ReliableStream,
        mirror: &mut Mirror,
        outputs: &mut Outputs,
    ) {
        let (Some(viewpoint), body) = (self.viewpoint, mirror.body(slot)) else { return };
        // Prediction needs the avatar and what it rides, so those are never put off.
        let is_own = || {
            let avatar = mirror.get(viewpoint.avatar);
            avatar.is_some_and(|it| it.slot == slot || mirror.carriers(it).any(|it| it.slot == slot))
        };
        if body.world == viewpoint.world && (!stream.is_busy() || is_own()) {
            self.show(body, viewpoint.avatar, stream, outputs);
            mirror.resync_viewer(slot, self.seen[&slot]);
        } else {
            // One that is still in this world is shown again once the stream has room.
            self.complete &= body.world != viewpoint.world;
            self.hide(slot, stream, mirror, outputs);
        }
    }

    fn show(&mut self, body: &Body, avatar: EntityId, stream: &mut ReliableStream, outputs: &mut Outputs) {
        stream.send_encoded(body.show_message(self.viewer(Some(avatar))), outputs);
        self.stale.remove(&body.slot);
        if body.entity == avatar {
            self.sees_avatar = true;
            self.snapshots.mark_steered();
        }
    }

    fn hide(
        &mut self,
        slot: BodySlot,
        stream: &mut ReliableStream,
        mirror: &mut Mirror,
        outputs: &mut Outputs,
    ) {
        mirror.remove_viewer(slot, self.seen[&slot]);
        self.forget(mirror.body(slot), stream, outputs);
    }

    /// Takes a body out of view, without changing its list of viewers.
    pub(super) fn forget(&mut self, body: &Body, stream: &mut ReliableStream, outputs: &mut Outputs) {
        self.seen.swap_remove(&body.slot);
        self.sees_avatar &= self.viewpoint.is_none_or(|viewpoint| viewpoint.avatar != body.entity);
        self.stale.remove(&body.slot);
        self.snapshots.body_left_view();
        stream.send(&ToClient::Hide(body.entity), outputs);
    }

    /// Passes on a change to a body's fields or outward, or marks the body as stale if the stream is busy.
    pub(super) fn send_change(
        &mut self,
        body: &Body,
        message: &Bytes,
        stream: &mut ReliableStream,
        outputs: &mut Outputs,
    ) {
        if stream.is_busy() || self.stale.contains(&body.slot) {
            self.stale.insert(body.slot);
        } else if self.viewpoint.is_some_and(|viewpoint| viewpoint.avatar == body.entity) {
            stream.send_encoded(message.clone(), outputs);
        } else {
            stream.defer_news(message, self.is_close(body.motion.pose.position), outputs);
        }
    }

    /// Shows again, as they now are, the bodies whose changes were skipped.
    pub(super) fn resend_stale(
        &mut self,
        stream: &mut ReliableStream,
        mirror: &mut Mirror,
        outputs: &mut Outputs,
    ) {
        while !stream.is_busy()
            && let Some(slot) = self.stale.pop_first()
            && let Some(viewpoint) = self.viewpoint
        {
            self.show(mirror.body(slot), viewpoint.avatar, stream, outputs);
            mirror.resync_viewer(slot, self.seen[&slot]);
        }
    }

    pub(super) fn mark_moved(&mut self, body: BodySlot, number: u32, tier: Tier) {
        self.snapshots.mark_moved(body, number, tier);
    }

    pub(super) fn mark_steered(&mut self) {
        self.snapshots.mark_steered();
    }

    pub(super) fn gateway_stalled(&mut self, now: Time) {
        self.snapshots.gateway_stalled(now);
    }

    /// Takes a client's acknowledgements, and says when the latest snapshot among them was sent.
    pub(super) fn acknowledged(&mut self, now: Time, acks: Acks, mirror: &mut Mirror) -> Option<Time> {
        self.snapshots.acknowledged(now, acks, &self.seen, mirror)
    }

    /// The next snapshot, if there is anything to say.
    pub(super) fn snapshot(
        &mut self,
        round: &Round,
        inputs: &InputQueue,
        mirror: &mut Mirror,
    ) -> Option<SnapshotWriter> {
        self.snapshots.snapshot(round, self.viewpoint?.position, inputs, &self.seen, mirror)
    }

    /// Takes the place of [`Self::snapshot`] in a round that sends none.
    pub(super) fn skip_snapshot(&mut self, mirror: &mut Mirror) {
        self.snapshots.hold_waiting(&self.seen, mirror);
    }
}
